"""OpenCL C in the strings of C, C++ and Python. Each program is a unit of the file that holds it.

Most files hold none, so this module tells that without loading the rest.
"""

import re
from functools import lru_cache
from importlib import import_module
from typing import TYPE_CHECKING, Final

if TYPE_CHECKING:
    from collections.abc import Sequence

    from kernvet.engine.readers.strings.programs import Program

LANGUAGES: Final = {
    **dict.fromkeys(".c .cc .cpp .cxx .h .hh .hpp .hxx".split(), "c"),
    ".py": "python",
}
"""The module that finds a file's strings, by its extension in lower case."""

_KERNEL = re.compile(
    rb"""kernel(?:(?<=__kernel)[\s"'\\]"""
    rb"""|(?<![^\Wnt]kernel)[\s"'\\][\s"'\\+,ntr]{0,200}+(?:void|__attribute))"""
)


def may_hold_program(data: bytes) -> bool:
    return bool(_KERNEL.search(data))


def programs_in(extension: str, data: bytes) -> "Sequence[Program]":
    """In the order of their first kernels. `Build.string` is an index into these."""
    return _found(LANGUAGES[extension.lower()], data) if may_hold_program(data) else ()


@lru_cache(maxsize=256)
def _found(language: str, data: bytes) -> "Sequence[Program]":
    """Workers are forked after the search, and so inherit what it found."""
    from kernvet.engine.readers.source import decoded

    finder = import_module(f"{__name__}.{language}")
    programs: Sequence[Program] = finder.programs_in(decoded(data))
    return programs
