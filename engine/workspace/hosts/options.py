"""The options of a compiler's command line that kernvet applies. All others are passed over."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from kernvet.engine.ir.build import MACRO_HEAD, MACRO_NAME, STANDARDS
from kernvet.engine.ir.hosts import HOLE

Flag = tuple[str, str]

_FLAG = re.compile(r"(-[DUI]|-isystem|-iquote|-std=|-cl-std=)([^\0\n\r]*)")
_WORD = re.compile(r'(?:"[^"]*"|\S)+')


class ProgramOptions(NamedTuple):
    std: str | None
    include: tuple[str, ...]
    defines: tuple[tuple[str, str], ...]
    undefine: tuple[str, ...]
    run_time_macros: tuple[str, ...]
    is_whole: bool
    """Whether no unknown part can define a macro."""


def flags_in(words: Iterable[str]) -> list[Flag]:
    flags, rest = [], iter(words)
    for word in rest:
        if flag := _FLAG.fullmatch(word):
            value = flag[2] or next(rest, "")
            flags += [(flag[1], value)] * value.isprintable()
    return flags


def macros_of(flags: Sequence[Flag]) -> tuple[dict[str, str], tuple[str, ...]]:
    """Those that are defined in the end, and those that are undefined."""
    macros: dict[str, str | None] = {}
    for flag, text in flags:
        head, has_value, value = text.partition("=")
        if flag == "-D" and MACRO_HEAD.fullmatch(head):
            macros[head] = value if has_value else "1"
        elif flag == "-U" and MACRO_NAME.fullmatch(text):
            macros[text] = None
    undefined = tuple(name for name, value in macros.items() if value is None)
    return {name: value for name, value in macros.items() if value is not None}, undefined


def program_options(text: str) -> ProgramOptions:
    """Those that a host gives `clBuildProgram`. A macro of unknown value stays undefined."""
    words = [word.replace('"', "") for word in _WORD.findall(text)]
    flags = flags_in(words)
    defines, undefine = macros_of(flags)
    standards = [value.upper() for flag, value in flags if flag == "-cl-std="]
    return ProgramOptions(
        standards[-1] if standards and standards[-1] in STANDARDS else None,
        tuple(value for flag, value in flags if flag == "-I" and HOLE not in value),
        tuple((name, value) for name, value in defines.items() if HOLE not in value),
        undefine,
        tuple(name for name, value in defines.items() if HOLE in value),
        all(HOLE not in word or word.startswith(("-cl-std=", "-I")) for word in words),
    )
