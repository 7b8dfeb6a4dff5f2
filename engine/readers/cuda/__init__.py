"""Reads CUDA and HIP through libclang, as clang compiles them for one device.

A unit has the device's functions. Of the host's it has only the launches.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack

from kernvet.engine.errors import KernvetError
from kernvet.engine.ir.program import Function, Module, Place, Problem, Unit
from kernvet.engine.readers.cuda.builtins import CudaArithmetic
from kernvet.engine.readers.cuda.declarations import SCOPES, Declarations, attributes
from kernvet.engine.readers.cuda.headers import guessed_folders
from kernvet.engine.readers.cuda.launches import Launches
from kernvet.engine.readers.cuda.outline import Outline
from kernvet.engine.readers.cuda.preamble import preamble_for
from kernvet.engine.readers.cuda.problems import Problems, unread_strings
from kernvet.engine.readers.cuda.references import References
from kernvet.engine.readers.cuda.statements import CxxStatements
from kernvet.engine.readers.cuda.target import Target, target_of
from kernvet.engine.readers.cuda.translation import CudaTranslation, Span, span_of
from kernvet.engine.readers.cuda.types import CxxTypes
from kernvet.engine.readers.neighbours import Neighbourhood
from kernvet.engine.readers.opencl_c import libclang as clang
from kernvet.engine.readers.opencl_c.bodies import ClangBodies
from kernvet.engine.readers.opencl_c.includes import includes_of, refusal_of
from kernvet.engine.readers.opencl_c.libclang import Cursor, Location, Node
from kernvet.engine.readers.opencl_c.references import Symbols
from kernvet.engine.readers.source import Source


def read(source: Source) -> Unit:
    near = Neighbourhood(source.path, source.build.folders)
    try:
        translation = _translated(source, target_of(source), near)
    except KernvetError as error:
        return Unit(problems=[Problem(str(error), Place())])
    with ExitStack() as stack:
        stack.enter_context(translation)
        includes = includes_of(translation)
        refusal = refusal_of(translation)
        unit = Unit(problems=[Problem(refusal, Place())]) if refusal else _unit(translation, stack)
    unit.problems += unread_strings(source)
    unit.includes, unit.consulted = includes, near.consulted
    return unit


def _translated(source: Source, target: Target, near: Neighbourhood) -> CudaTranslation:
    target, options = preamble_for(target)
    guessed = guessed_folders(source, target, near)
    options = [*options, *(f"-idirafter{folder}" for folder in guessed)]
    translation = CudaTranslation(source.path, source.data, source.build, target, options)
    if not target.is_hip and (hip := target_of(source, translation.includes_hip())).is_hip:
        translation.close()
        return _translated(source, hip, near)
    if target.preloads_libraries and translation.clashes_with_toolkit():
        # A file may have other uses for the names of a header that it does not include.
        translation.close()
        return _translated(source, target._replace(preloads_libraries=False), near)
    return translation


def _unit(translation: CudaTranslation, stack: ExitStack) -> Unit:
    """The unit's bodies take over what `stack` would free."""
    target = translation.target
    module = Module("cl.program", Place(1, 1), attrs={"arch": target.arch}, triple=target.triple)
    types = CxxTypes(translation.errors)
    declarations, outline = Declarations(translation, types, module), Outline(translation)
    unit, cursors = declarations.unit, list(_own(translation.declarations(), translation))

    launching = _declare_roots(cursors, declarations, outline)
    references, problems = References(declarations), Problems(translation)
    symbols = references.read()
    unit.problems += problems.in_functions(symbols.definitions, references.damaged)
    unit.problems += problems.lost_launches(launching, unit, outline)
    places = map(translation.place_of, _templates(cursors))
    unit.problems += problems.unread_kernels(unit, {(p.header, p.line) for p in places}, outline)
    spans = [*map(span_of, symbols.definitions.values())]
    unit.problems += problems.lost_code(unit, spans, outline)
    types.finish()
    unit.bodies = _Bodies(translation, types, symbols, problems.damage, stack.pop_all().close)
    return unit


def _templates(cursors: Sequence[Cursor]) -> Iterator[Cursor]:
    """Of functions, and the members of those of classes."""
    for cursor in cursors:
        if cursor.kind == Node.FUNCTION_TEMPLATE:
            yield cursor
        elif cursor.kind in Node.CLASS_TEMPLATES:
            yield from clang.children(cursor)


def _own(cursors: Sequence[Cursor], translation: CudaTranslation) -> Iterator[Cursor]:
    """The project's declarations, also within namespaces and classes."""
    for cursor in cursors:
        if not translation.is_in_library(cursor):
            yield cursor
            if cursor.kind in SCOPES or cursor.kind == Node.LINKAGE:
                yield from _own(clang.children(cursor), translation)


def _declare_roots(
    cursors: Sequence[Cursor], declarations: Declarations, outline: Outline
) -> list[Span]:
    """All kernels and launches, and the device functions of the file itself. The rest must be
    reached. Gives the functions that may launch."""
    launches, launching, seen = Launches(declarations, outline), [], set()
    templates = {clang.location(c).encoding: c for c in cursors if c.kind == Node.FUNCTION_TEMPLATE}
    for cursor in cursors:
        if cursor.kind not in Node.FUNCTIONS or cursor.declaration in seen:
            continue
        seen.add(cursor.declaration)
        if not (clang.is_definition(cursor) or clang.is_invalid(cursor)):
            continue
        if clang.scope_of(cursor).kind in Node.CLASS_TEMPLATES:
            continue
        span, found, function = span_of(cursor), attributes(cursor), None
        is_own = span.file and declarations.translation.header(span.file) is None
        if Node.GLOBAL in found or (is_own and Node.DEVICE in found and Node.HOST not in found):
            function = declarations.function(cursor)
        if clang.is_invalid(cursor):  # An instantiation that fails is left without its body.
            span = span_of(templates.get(clang.location(cursor).encoding, cursor))
        if outline.may_launch(span, clang.name(cursor)):
            launches.read(cursor, function)
            launching.append(span)
    return launching


class _Bodies(ClangBodies):
    _LANGUAGE = CxxStatements

    def __init__(
        self,
        translation: CudaTranslation,
        types: CxxTypes,
        symbols: Symbols,
        damage: Mapping[Function, list[Location]],
        release: Callable[[], None],
    ) -> None:
        super().__init__(translation, types, symbols, CudaArithmetic, release)
        self._known_damage = damage

    def _damage(self, function: Function) -> list[Location]:
        return self._known_damage.get(function, [])
