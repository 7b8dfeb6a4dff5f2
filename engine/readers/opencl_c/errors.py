"""clang's errors and warnings, and the name or header whose absence an error is about.

libclang gives errors no ids, so they are known by their text.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from kernvet.engine.readers.opencl_c import libclang as clang

_WARNING_SEVERITY, _ERROR_SEVERITY = 2, 3
_CAUSES = {
    "undefined-name": re.compile(r"(?:unknown type name|use of undeclared identifier) '(\w+)'"),
    "missing-header": re.compile(r"'(.+)' file not found"),
}
# clang takes an undefined macro in a declaration for a name that is being declared.
_MISREAD_DECLARATION = re.compile(
    "type specifier missing|parameter '.*' was not declared|a parameter list without types"
    "|expected (identifier$|parameter declarator)"
)
_ILLEGAL_MEMBER = re.compile("field of illegal (?:pointer )?type (.*) declared here")
_MACRO_HERE = re.compile(rb"[A-Z][A-Z0-9_]+\b")
_MACRO_AROUND = re.compile(rb"\b([A-Z][A-Z0-9_]+)\([^()]*$")
_LOOK_BACK = 200


class Error(NamedTuple):
    message: str
    location: clang.Location
    cause: str | None = None
    subject: str | None = None
    is_syntax: bool = False

    @property
    def is_misread(self) -> bool:
        """Whether clang took an undefined macro for a name that is being declared."""
        return bool(self.cause and _MISREAD_DECLARATION.match(self.message))


def error_diagnostics(unit: int) -> list[int]:
    return [d for d in each(clang.diagnostics(unit)) if clang.severity(d) >= _ERROR_SEVERITY]


def errors_of(unit: int) -> list[Error]:
    errors = [_error(unit, diagnostic) for diagnostic in error_diagnostics(unit)]
    if errors and (macro := _misread_macro(unit, errors[0])):
        errors[0] = errors[0]._replace(cause="undefined-name", subject=macro)
    return errors


def warnings_of(unit: int) -> Iterator[tuple[str, str, clang.Location]]:
    """Each with the name of its option, such as `return-type`."""
    for warning in each(clang.diagnostics(unit)):
        if clang.severity(warning) == _WARNING_SEVERITY:
            option = clang.diagnostic_option(warning, None).removeprefix("-W")
            yield option, clang.message(warning), clang.diagnostic_location(warning)


def _error(unit: int, diagnostic: int) -> Error:
    message, location = clang.message(diagnostic), clang.diagnostic_location(diagnostic)
    for cause, pattern in _CAUSES.items():
        if match := pattern.match(message):
            return Error(message, location, cause, match[1])
    is_syntax = clang.diagnostic_category(diagnostic) == "Parse Issue"
    return Error(message + _member_at_fault(unit, diagnostic), location, is_syntax=is_syntax)


def _member_at_fault(unit: int, error: int) -> str:
    """Of a struct that is no kernel's parameter. clang's notes lead there, member by member."""
    notes = each(clang.notes(error))
    illegal = _ILLEGAL_MEMBER.fullmatch(clang.message(notes[-1])) if notes else None
    if not illegal:
        return ""
    members = (clang.cursor_at(unit, clang.diagnostic_location(note)) for note in notes[1:])
    path = ".".join(filter(str.isidentifier, map(clang.name, members)))
    return f", since its member {path} is {illegal[1]}"


def each(diagnostics: int) -> list[int]:
    return [clang.diagnostic(diagnostics, i) for i in range(clang.diagnostic_count(diagnostics))]


def _misread_macro(unit: int, error: Error) -> str | None:
    """The name in capitals whose arguments hold the error, or at which it stands."""
    file, line, column = clang.position(error.location)
    if not (file and _MISREAD_DECLARATION.match(error.message)) or error.location.is_in_macro():
        return None
    text = b"".join(clang.contents(unit, file).splitlines()[line - 1 : line])
    if around := _MACRO_AROUND.search(text, max(0, column - _LOOK_BACK), column - 1):
        return around[1].decode()
    here = _MACRO_HERE.match(text, column - 1)
    return here[0].decode() if here else None
