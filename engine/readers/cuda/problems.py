"""What could not be read, and why. An error costs only the functions that depend on it."""

import re
from collections.abc import Container, Iterator, Mapping, Sequence
from typing import NamedTuple

from kernvet.engine.ir.attributes import abridged
from kernvet.engine.ir.program import Function, Place, Problem, Unit
from kernvet.engine.readers import strings
from kernvet.engine.readers.c_text import conditions_within_guard, definitions_in
from kernvet.engine.readers.cuda.outline import Outline
from kernvet.engine.readers.cuda.translation import CudaTranslation, Span, span_of
from kernvet.engine.readers.opencl_c import libclang as clang
from kernvet.engine.readers.opencl_c.errors import Error
from kernvet.engine.readers.opencl_c.libclang import Cursor, Location
from kernvet.engine.readers.source import Lines, Source

_OPEN_ASSEMBLY = re.compile(rb'\b(?:__)?asm(?:__)?\b(?:"(?:[^"\\]|\\.)*+"|[^;"])*+\Z')
_LOOK_BACK = 2000
_FUNCTION = re.compile(rb"[^;{}#]*+\{(?:(?!\n\}).)*+", re.DOTALL)
"""The rest of a head, and its body up to a brace in the first column."""
_DEFINING_MACRO = re.compile(rb"^[A-Z][A-Z\d_]*\s*\([^;{}]*+\{", re.MULTILINE)
_CONDITION_OR_LAUNCH = re.compile(rb"#[ \t]*(?:end)?if|<<<")
_THREAD_ID = re.compile(rb"\b(?:threadIdx|blockIdx)\b")


class _Placed(NamedTuple):
    error: Error
    location: Location
    """In the project: where the error is, or else what led to it."""
    file: int | None
    offset: int


class Problems:
    def __init__(self, translation: CudaTranslation) -> None:
        self._translation = translation
        self._errors = list(self._placed())
        missing = (e.subject for e in translation.errors if e.cause == "missing-header")
        self._missing = next(missing, None)
        self.damage: dict[Function, list[Location]] = {}
        """Where clang may have dropped some of each function."""

    def _placed(self) -> Iterator[_Placed]:
        translation, conditions = self._translation, _conditions_of_definitions(self._translation)
        for error, trail in zip(translation.errors, translation.trails(), strict=True):
            for location in trail:
                file, offset = clang.expansion(location)
                if not translation.is_library(file):
                    if _is_in_assembly(translation.contents(file or 0), offset):
                        error = error._replace(message=f"{error.message} (in inline assembly)")
                    elif error.cause == "undefined-name" and (
                        test := conditions.get(error.subject)
                    ):
                        error = error._replace(message=f"{error.message}, defined under {test}")
                    yield _Placed(error, location, file, offset)
                    break

    def in_functions(
        self, definitions: Mapping[Function, Cursor], damaged: Mapping[Function, Cursor]
    ) -> Iterator[Problem]:
        """One for each function that was not read whole, and the first error outside them."""
        if not self._translation.errors:
            return
        outside = dict.fromkeys(range(len(self._errors)))
        for function, definition in definitions.items():
            span = span_of(definition)
            inside = [i for i, e in enumerate(self._errors) if span.holds(e.file, e.offset)]
            for index in inside:
                outside.pop(index, None)
            if errors := [self._errors[index] for index in inside]:
                self.damage[function] = [e.location for e in sorted(errors, key=lambda e: e.offset)]
                yield self._problem(errors[0].error, errors[0].location, function)
            elif function in damaged:
                self.damage[function] = [clang.location(damaged[function])]
                yield self._consequence(function, self.damage[function][0])
        for index in list(outside)[:1]:
            error, location, *_ = self._errors[index]
            yield Problem(abridged(error.message), self._place(location), cause="host-code")

    def _problem(self, error: Error, location: Location, function: Function) -> Problem:
        cause = "missing-header" if self._missing else error.cause
        subject = self._missing or error.subject
        message, place = abridged(error.message), self._place(location, function.place)
        return Problem(message, place, function, None, cause, subject)

    def _consequence(self, function: Function, location: Location) -> Problem:
        first = self._translation.errors[0]
        message = f"it uses a declaration that has an error, perhaps {first.message}"
        return self._problem(first._replace(message=message), location, function)

    def _place(self, location: Location, otherwise: Place = Place()) -> Place:  # noqa: B008
        is_own = not self._translation.is_library(clang.position(location)[0])
        return self._translation.place(location) if is_own else otherwise

    def lost_launches(
        self, spans: Sequence[Span], unit: Unit, outline: Outline
    ) -> Iterator[Problem]:
        """Of the functions at `spans`, those with an error and with more `<<<` than launches."""
        places = [launch.place for launch in unit.launches]
        for span in dict.fromkeys(spans) if self._errors else ():
            file, start, end = span
            code, header = outline.code(file or 0), self._translation.header(file or 0)
            first, last = code.count(b"\n", 0, start) + 1, code.count(b"\n", 0, end) + 1
            lines = {p[:2] for p in places if p.header == header and first <= (p.line or 0) <= last}
            text = code[start:end]
            if text.count(b"<<<") > len(lines) and not _is_conditional(text):
                inside = (e for e in self._errors if span.holds(e.file, e.offset))
                message = abridged(next(inside, self._errors[0]).error.message)
                yield Problem(message, Place(first, 1, header), cause="unread-launch")

    def lost_code(self, unit: Unit, read: Sequence[Span], outline: Outline) -> Iterator[Problem]:
        """The first error that may hide a kernel, as one does where a missing macro declares it.

        It stands at a macro that starts a definition, or before code that uses a thread's id.
        """
        is_reported = any(p.cause in ("unread-kernel", "unread-launch") for p in unit.problems)
        for error, location, file, offset in () if is_reported else self._errors:
            if any(span.holds(file, offset) for span in read):
                continue
            code = outline.code(file or 0)
            rest = _FUNCTION.match(code, offset)
            signs = [offset] if _DEFINING_MACRO.match(code, offset) else []
            signs += (
                [id_.start() for id_ in _THREAD_ID.finditer(code, *rest.span())] if rest else []
            )
            if any(not any(span.holds(file, sign) for span in read) for sign in signs):
                yield Problem(abridged(error.message), self._place(location), cause="unread-code")
                return

    def unread_kernels(
        self, unit: Unit, templates: Container[tuple[str | None, int | None]], outline: Outline
    ) -> Iterator[Problem]:
        """`templates` has the header and line of each function template."""
        read = {(f.place.header, f.place.line) for f in unit.functions if f.has_body}
        for file, line, name in outline.kernels():
            if (where := (self._translation.header(file), line)) not in read:
                why = "a condition of the preprocessor hides it"
                if where in templates:
                    why = "nothing that was read instantiates this template"
                elif any(error.file == file for error in self._errors):
                    why += ", or an error before it"
                yield Problem(why, Place(line, 1, where[0]), cause="unread-kernel", subject=name)


def unread_strings(source: Source) -> Iterator[Problem]:
    """A file has one format, so the OpenCL C in its strings is left out."""
    for program in strings.programs_in(".cpp", source.data):
        lines = Lines(source.text())
        for name, offset in program.kernels:
            why = "this file is read as CUDA or HIP"
            yield Problem(why, lines.place(offset), cause="unread-string", subject=name)


def _conditions_of_definitions(translation: CudaTranslation) -> dict[str | None, str]:
    """For each name that clang has missed and the project defines, the directives around that."""
    missed = {error.subject for error in translation.errors if error.cause == "undefined-name"}
    return {
        name: ", ".join(conditions_within_guard(text, offset))
        for text in (translation.sources().values() if missed else ())
        for name, offset in definitions_in(text).items()
        if name in missed
    }


def _is_conditional(function: bytes) -> bool:
    """Whether the preprocessor may hide one of its launches."""
    depth = 0
    for mark in _CONDITION_OR_LAUNCH.findall(function):
        if mark != b"<<<":
            depth += -1 if mark.endswith(b"endif") else 1
        elif depth:
            return True
    return False


def _is_in_assembly(text: bytes, offset: int) -> bool:
    """There nvcc is more lenient than clang."""
    return bool(_OPEN_ASSEMBLY.search(text, max(0, offset - _LOOK_BACK), offset))
