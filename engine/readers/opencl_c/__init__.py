"""Reads OpenCL C through libclang, as clang compiles it for `spir64` and a device."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from kernvet.engine.ir.program import Module, Place, Problem, Unit
from kernvet.engine.readers.opencl_c import libclang as clang
from kernvet.engine.readers.opencl_c.attempts import Attempts, Reading
from kernvet.engine.readers.opencl_c.attributes import add_kernel_metadata, is_kernel
from kernvet.engine.readers.opencl_c.bodies import ClangBodies
from kernvet.engine.readers.opencl_c.conditionals import skipped_kernels
from kernvet.engine.readers.opencl_c.declarations import Declarations
from kernvet.engine.readers.opencl_c.libclang import Cursor, Node
from kernvet.engine.readers.opencl_c.opencl import OpenCLArithmetic
from kernvet.engine.readers.opencl_c.params import Params
from kernvet.engine.readers.opencl_c.problems import read_problems
from kernvet.engine.readers.opencl_c.references import References
from kernvet.engine.readers.opencl_c.translation import is_in_clangs_file, unwrapped
from kernvet.engine.readers.opencl_c.types import DEEPEST, Types
from kernvet.engine.readers.source import Source

_TYPE_DECLARATIONS = (Node.STRUCT, Node.UNION, Node.ENUM, Node.TYPEDEF)


def read(source: Source) -> Unit:
    preludes = list(source.build.prelude)
    try:
        texts = {name: unwrapped(Path(name).read_bytes()) for name in preludes}
    except OSError as error:
        message = f"cannot read the prelude {error.filename}: {error.strerror}"
        return Unit(problems=[Problem(message, Place())], includes=preludes)
    texts[str(source.path)] = unwrapped(source.data)
    with ExitStack() as stack:
        attempts = Attempts(source, texts, stack)
        reading, trespass = attempts.reading(), attempts.trespass
        unit = Unit(problems=[Problem(trespass, Place())]) if trespass else _unit(reading, stack)
    unit.includes = sorted(attempts.includes)
    return unit


def _unit(reading: Reading, stack: ExitStack) -> Unit:
    """The unit's bodies take over what `stack` would free."""
    translation = reading.translation
    module = Module("cl.program", Place(1, 1), language_version=translation.version)
    types = Types(has_errors=bool(translation.errors))
    rejected = {error.location.encoding for error in translation.errors if not error.cause}
    declarations = Declarations(translation, types, Params(translation, types, rejected), module)
    unit, cursors = declarations.unit, translation.declarations()

    _declare_roots(cursors, declarations)
    functions = [cursor for cursor in cursors if cursor.kind == Node.FUNCTION]
    unit.problems += read_problems(functions, declarations)
    unit.problems += [*reading.problems, *skipped_kernels(translation, functions)]
    symbols = References(declarations, cursors).read()
    add_kernel_metadata(unit.functions, translation)
    types.finish()
    if types.is_cut_short:
        unit.problems.append(Problem(f"a type is more than {DEEPEST} levels deep", Place()))
    unit.bodies = ClangBodies(translation, types, symbols, OpenCLArithmetic, stack.pop_all().close)
    return unit


def _declare_roots(cursors: Sequence[Cursor], declarations: Declarations) -> None:
    """All that the file itself declares, and its headers' kernels. The rest must be reached."""
    for cursor in cursors:
        location = clang.location(cursor)
        if not location.encoding or is_in_clangs_file(location):
            continue
        is_own = declarations.translation.place(location).header is None
        if cursor.kind == Node.FUNCTION and (is_own or is_kernel(cursor)):
            declarations.function(cursor)
        elif cursor.kind == Node.VARIABLE and is_own:
            declarations.global_variable(cursor)
        elif cursor.kind in _TYPE_DECLARATIONS and is_own:
            declarations.unit.named_types.append(declarations.types.declared(cursor))
