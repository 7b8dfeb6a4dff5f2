"""Reads OpenCL C through libclang, as clang compiles it for `spir64` and a device."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from kernvet.engine.ir.program import Module, Place, Problem, Unit
from kernvet.engine.readers.opencl_c import guesses
from kernvet.engine.readers.opencl_c import libclang as clang
from kernvet.engine.readers.opencl_c.assumptions import AssumedTypes, Assumptions
from kernvet.engine.readers.opencl_c.attempts import Attempts, Reading
from kernvet.engine.readers.opencl_c.attributes import add_kernel_metadata, forget_head, is_kernel
from kernvet.engine.readers.opencl_c.bodies import ClangBodies
from kernvet.engine.readers.opencl_c.conditionals import skipped_kernels
from kernvet.engine.readers.opencl_c.declarations import Declarations
from kernvet.engine.readers.opencl_c.libclang import Cursor, Node
from kernvet.engine.readers.opencl_c.opencl import OpenCLArithmetic
from kernvet.engine.readers.opencl_c.params import Params
from kernvet.engine.readers.opencl_c.problems import read_problems
from kernvet.engine.readers.opencl_c.references import References
from kernvet.engine.readers.opencl_c.settling import Guess
from kernvet.engine.readers.opencl_c.translation import is_in_clangs_file
from kernvet.engine.readers.opencl_c.types import DEEPEST, Types
from kernvet.engine.readers.opencl_c.warnings import read_warnings
from kernvet.engine.readers.opencl_c.wrappers import unwrapped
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
        reading = attempts.reading()
        if attempts.refusal:
            unit = Unit(problems=[Problem(attempts.refusal, Place())])
        else:
            unit = _unit(reading, attempts.guess, stack)
    unit.includes, unit.consulted = sorted(attempts.includes), attempts.near.consulted
    return unit


def _unit(reading: Reading, guess: Guess, stack: ExitStack) -> Unit:
    """The unit's bodies take over what `stack` would free."""
    translation = reading.translation
    module = Module("cl.program", Place(1, 1), language_version=translation.version)
    names = [*translation.build.assumed, *reading.unsure, *(each.name for each in guess.stand_ins)]
    assumed = Assumptions(translation, names)
    if translation.errors and translation.build.may_guess:
        translation.errors = guesses.explained(guess, translation, assumed)
    types = AssumedTypes(assumed) if names else Types(has_errors=bool(translation.errors))
    rejected = {error.location.encoding for error in translation.errors if not error.cause}
    params = Params(translation, types, rejected, assumed.decides_type)
    declarations = Declarations(translation, types, params, module)
    unit, cursors = declarations.unit, translation.declarations()

    _declare_roots(cursors, declarations)
    functions = [cursor for cursor in cursors if cursor.kind == Node.FUNCTION]
    unit.problems += read_problems(functions, declarations)
    unit.problems += [problem for problem in reading.problems if not assumed.at(problem.place)]
    unit.problems += skipped_kernels(translation, functions)
    symbols = References(declarations, cursors).read()
    add_kernel_metadata(unit.functions, translation)
    for function, cursor in symbols.definitions.items():
        if assumed.decides_head(cursor):
            forget_head(function)
    unit.problems += guesses.settings_found(guess, translation)
    unit.problems += guesses.settings_assumed(guess, translation, assumed, symbols.definitions)
    unit.warnings = read_warnings(translation, functions, unit, assumed)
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
