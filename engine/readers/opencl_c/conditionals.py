"""The `#if` directives around a piece of text, and the kernels that they kept from clang."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import lru_cache

from kernvet.engine.ir.attributes import abridged
from kernvet.engine.ir.program import Place, Problem
from kernvet.engine.readers.opencl_c import libclang as clang
from kernvet.engine.readers.opencl_c.translation import Translation

_NOT_CODE = re.compile(
    rb'"(?:[^"\\\n]|\\.)*+"|//(?:\\\r?\n|[^\n])*+|/\*.*?(?:\*/|\Z)'
    rb"|#[ \t]*define\b(?:\\\r?\n|/(?!\*)|[^\n/])*+",
    re.DOTALL,
)
_DIRECTIVE = re.compile(rb"#[ \t]*(if|elif|else|endif)(n?def)?\b((?:\\\r?\n|[^\n])*+)")
# Projects that also build as CUDA write a macro such as KERNEL_FQ for the keyword.
_KERNEL = re.compile(
    rb"(?:kernel|KERNEL)\w*+\s[^;{}#]{0,200}?\bvoid\s++(?:__attribute__\s*\(\([^;{}]{0,200}?\)\)\s*)?"
    rb"(\w++)\s*+\((?=[^;{}]*+\{)"
)


def skipped_kernels(translation: Translation, functions: Sequence[clang.Cursor]) -> list[Problem]:
    """`functions` has every declaration of a function that clang saw."""
    written = [
        (name, Place(line, column, translation.header(file)), conditions)
        for file, text in translation.sources().items()
        for name, line, column, conditions in _conditional_kernels(text)
    ]
    seen = {(p.header, p.line) for p in map(translation.place_of, functions if written else ())}
    return [
        Problem(abridged(", ".join(conditions)), place, cause="skipped-kernel", subject=name)
        for name, place, conditions in written
        if (place.header, place.line) not in seen
    ]


def conditions_at(text: bytes, offset: int) -> tuple[str, ...]:
    """The directives under which this part is compiled, outermost first."""
    offsets, conditions = _branches(text)
    return conditions[bisect_right(offsets, offset) - 1]


def is_tested(macro: str, text: bytes) -> bool:
    return macro.encode() in text and any(macro in " ".join(each) for each in _branches(text)[1])


@lru_cache(maxsize=64)
def _conditional_kernels(text: bytes) -> list[tuple[str, int, int, tuple[str, ...]]]:
    if not (_DIRECTIVE.search(text) and _KERNEL.search(text)):
        return []
    kernels, line, counted = [], 1, 0
    for kernel in _KERNEL.finditer(_code(text)):
        if conditions := conditions_at(text, start := kernel.start(1)):
            line, counted = line + text.count(b"\n", counted, start), start
            column = start - text.rfind(b"\n", 0, start)
            kernels.append((kernel[1].decode(), line, column, conditions))
    return kernels


@lru_cache(maxsize=8)
def _branches(text: bytes) -> tuple[list[int], list[tuple[str, ...]]]:
    """Where the conditions change, and what they are from there on."""
    offsets, conditions = zip((0, ()), *_changes(_code(text)), strict=True)
    return list(offsets), list(conditions)


def _changes(code: bytes) -> Iterator[tuple[int, tuple[str, ...]]]:
    opened: list[str] = []
    for directive in _DIRECTIVE.finditer(code):
        keyword = directive[1]
        words = directive[0].decode(errors="replace").replace("\0", " ").split()
        shown = "`" + " ".join(word for word in words if word != "\\") + "`"
        before = opened.pop() if keyword != b"if" and opened else None
        if keyword != b"endif":
            opened.append(f"{shown} of {before.rpartition(' of ')[2]}" if before else shown)
        yield directive.start(), tuple(opened)


@lru_cache(maxsize=1)
def _code(text: bytes) -> bytes:
    """With blanks for comments, strings and the definitions of macros."""
    return _NOT_CODE.sub(lambda part: b" " * len(part[0]), text)
