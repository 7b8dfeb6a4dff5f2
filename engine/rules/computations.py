"""What Python computes for a plan, because databases disagree on it."""

import re
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, Final

from kernvet.engine.globs import compile_globs
from kernvet.engine.rules.answers import UNDECIDED

TEXT_METHODS: Final = """lower upper title capitalize strip lstrip rstrip removeprefix removesuffix
    count find rfind isalnum isalpha isdigit isidentifier islower isupper replace""".split()

_ERRORS = (ArithmeticError, AttributeError, IndexError, TypeError, ValueError, re.error)


class _Plain(str):
    """Text that stands for a missing value, whatever format that value would have had."""

    def __format__(self, _specification: str) -> str:
        return str(self)


def fill(template: str, *values: object) -> str:
    return template.format(*(_Plain(v) if v is None or v is UNDECIDED else v for v in values))


def _extract(text: str, pattern: str) -> str | None:
    match = re.search(pattern, text)
    return match[min(1, match.re.groups)] if match else None


_glob = cache(lambda pattern: compile_globs([pattern]))

FUNCTIONS: Final[dict[str, Callable[..., object]]] = {
    "extract": _extract,
    "format": fill,
    "glob": lambda path, pattern: _glob(pattern).match_file(path),
    "index": lambda text, index: text[index],
    "int": int,
    "matches": lambda text, pattern: bool(re.search(pattern, text)),
    "part": lambda method, index, text, *args: getattr(str, method)(text, *args)[index],
    "slice": lambda text, start, stop: text[start:stop],
    "str": str,
    "sub": re.sub,
    **{name: getattr(str, name) for name in TEXT_METHODS},
}


def result_of(function: Callable[..., Any], args: Sequence[object]) -> object:
    """Where Python would raise, the result is unknown."""
    try:
        result = UNDECIDED if UNDECIDED in args else function(*args)
    except _ERRORS:
        return UNDECIDED
    if isinstance(result, str) and "\0" in result:  # The databases cannot hold it.
        return UNDECIDED
    return UNDECIDED if isinstance(result, int) and abs(result) >= 2**63 else result
