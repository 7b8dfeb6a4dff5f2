"""Reads OpenCL C through libclang, as clang compiles it for `spir64` with every extension."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from kernvet.engine.ir.program import Module, Place, Problem, Unit
from kernvet.engine.readers.opencl_c import libclang as clang
from kernvet.engine.readers.opencl_c.attributes import add_kernel_metadata, is_kernel
from kernvet.engine.readers.opencl_c.bodies import ClangBodies
from kernvet.engine.readers.opencl_c.declarations import Declarations
from kernvet.engine.readers.opencl_c.includes import includes_of, trespass_of
from kernvet.engine.readers.opencl_c.libclang import Cursor, Node
from kernvet.engine.readers.opencl_c.opencl import OpenCLArithmetic
from kernvet.engine.readers.opencl_c.params import Params
from kernvet.engine.readers.opencl_c.problems import read_problems
from kernvet.engine.readers.opencl_c.references import References
from kernvet.engine.readers.opencl_c.translation import Translation, unwrapped
from kernvet.engine.readers.opencl_c.types import DEEPEST, Types
from kernvet.engine.readers.source import Source

_USUAL_STANDARDS = ("CL3.0", "CL1.2")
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
        attempts = _translate(source, texts, stack)
        includes = sorted({path for attempt in attempts for path in includes_of(attempt)})
        trespass = next(filter(None, map(trespass_of, attempts)), None)
        unit = Unit(problems=[Problem(trespass, Place())]) if trespass else _unit(attempts, stack)
    unit.includes = includes
    return unit


def _translate(source: Source, texts: dict[str, bytes], stack: ExitStack) -> list[Translation]:
    """Under the stated version, or else under the usual ones until one accepts the file."""
    attempts = []
    for std in [source.build.std] if source.build.std else _USUAL_STANDARDS:
        attempts.append(stack.enter_context(Translation(source.path, texts, source.build, std)))
        if not attempts[-1].errors:
            break
    return attempts


def _best(attempts: Sequence[Translation]) -> Translation:
    """The older version only if it spares some errors and adds none."""
    newer, older = attempts[0], attempts[-1]
    if newer is older or not older.errors:
        return older
    places = [{t.place(error.location) for error in t.errors} for t in (older, newer)]
    return older if places[0] < places[1] else newer


def _unit(attempts: Sequence[Translation], stack: ExitStack) -> Unit:
    """The unit's bodies take over what `stack` would free."""
    translation = _best(attempts)
    module = Module("cl.program", Place(1, 1), language_version=translation.version)
    types = Types(has_errors=bool(translation.errors))
    rejected = {error.location.encoding for error in translation.errors if not error.cause}
    declarations = Declarations(translation, types, Params(translation, types, rejected), module)
    unit, cursors = declarations.unit, translation.declarations()

    _declare_roots(cursors, declarations)
    functions = [cursor for cursor in cursors if cursor.kind == Node.FUNCTION]
    unit.problems += read_problems(functions, declarations)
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
        if not location.encoding or clang.is_in_system_header(location):
            continue
        is_own = declarations.translation.place(location).header is None
        if cursor.kind == Node.FUNCTION and (is_own or is_kernel(cursor)):
            declarations.function(cursor)
        elif cursor.kind == Node.VARIABLE and is_own:
            declarations.global_variable(cursor)
        elif cursor.kind in _TYPE_DECLARATIONS and is_own:
            declarations.unit.named_types.append(declarations.types.declared(cursor))
