"""What the text of a C-like source shows before it is preprocessed. It needs no compiler."""

import os
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Final, NamedTuple

_COMMENT = rb"//(?:\\\r?\n|[^\n])*+|/\*.*?(?:\*/|\Z)"
_LITERAL = rb""""(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.){1,8}'"""
_REST_OF_LINE = rb"(?:\\\r?\n|[^\n])*+"
_COMMENT_OR_LITERAL = re.compile(_LITERAL + b"|" + _COMMENT, re.DOTALL)
_LINE = re.compile(rb"(?:[^\\\r\n]++|\\(?!\r?\n))++")
_DEFINE = re.compile(rb"#[ \t]*define[ \t]+(\w+)(" + _REST_OF_LINE + b")")
_DIRECTIVE = re.compile(rb"#[ \t]*(if|elif|else|endif)(n?def)?\b(" + _REST_OF_LINE + b")")
_GUARD = re.compile(
    rb"\s*(?:#[ \t]*pragma.*\s*)?#[ \t]*ifndef[ \t]+(\w+)\s*#[ \t]*define[ \t]+\1\b"
)
_INCLUDE = re.compile(
    rb'#[ \t]*(?:include[ \t]*(["<])([^">\n\0]+)'
    rb"|(?:include|define[ \t]+\w+)[ \t]+(\w+)\([ \t]*([\w./-]+\.[a-z]+)[ \t]*\))"
)
_WORD = re.compile(rb"\b[A-Za-z_]\w*+")
_FUNCTION = re.compile(
    rb"^[\w \t*]{0,200}?(\w++)\s*+\((?:[^;{}()]|\([^;{}()]*+\))*+\)\s*+\{", re.MULTILINE
)
_TYPE_OR_CONSTANT = re.compile(
    rb"typedef\b[^;{}]{1,200}?(\w++)\s*+(?:__attribute__[^;]*+|\[[^;]*+)?;|\}\s*+(\w++)\s*+;"
    rb"|constant\s[\w \t]{1,200}?(\w++)\s*+[=\[]"
)
_ENUMERATORS = re.compile(rb"enum\b[\w\s]{0,200}\{([^{}]*+)\}")

# Projects that also build as CUDA write a macro such as KERNEL_FQ for the keyword.
KERNEL: Final = re.compile(
    rb"(?:kernel|KERNEL)\w*+\s[^;{}#]{0,200}?\bvoid\s++(?:__attribute__\s*\(\([^;{}]{0,200}?\)\)\s*)?"
    rb"(\w++)\s*+\((?=[^;{}]*+\{)"
)
_KERNEL_MACRO = re.compile(rb"^[ \t]*\w*KERNEL\w*\(", re.MULTILINE)


class Macro(NamedTuple):
    offset: int
    body: bytes
    """With its parameters."""


class Inclusion(NamedTuple):
    offset: int
    name: str
    is_angled: bool
    quoter: str | None
    """The macro that is to put the name in quotes, as in `#include STR(FOLDER/a.h)`."""


def words_in(text: bytes) -> set[str]:
    return {word.decode() for word in set(_WORD.findall(text))}


@lru_cache(maxsize=256)
def uncommented(text: bytes) -> bytes:
    """With blanks for comments, strings and character literals. Every line keeps its number."""
    return _COMMENT_OR_LITERAL.sub(_blank_lines, text)


@lru_cache(maxsize=64)
def code_of(text: bytes) -> bytes:
    """With blanks for the definitions of macros too."""
    return _DEFINE.sub(_blanks, uncommented(text))


def _blanks(part: re.Match[bytes]) -> bytes:
    return b" " * len(part[0])


def _blank_lines(part: re.Match[bytes]) -> bytes:
    """A splice stays, so that a macro goes on past a comment of several lines."""
    return _LINE.sub(_blanks, part[0]) if b"\n" in part[0] else _blanks(part)


@lru_cache(maxsize=256)
def macros_in(text: bytes) -> Mapping[str, Sequence[Macro]]:
    """In every branch."""
    macros = defaultdict(list)
    for definition in _DEFINE.finditer(uncommented(text)):
        macros[definition[1].decode()].append(Macro(definition.start(), definition[2]))
    return dict(macros)


@lru_cache(maxsize=256)
def functions_in(text: bytes) -> Mapping[str, int]:
    return {each[1].decode(): each.start(1) for each in _FUNCTION.finditer(code_of(text))}


@lru_cache(maxsize=256)
def definitions_in(text: bytes) -> Mapping[str, int]:
    """The macros, types, constants and functions, each with the offset of its first definition."""
    code = code_of(text)
    found = [(each[0].offset, name) for name, each in macros_in(text).items()]
    found += [(offset, name) for name, offset in functions_in(text).items()]
    for each in _TYPE_OR_CONSTANT.finditer(code):
        found.append((each.start(), each[each.lastindex or 0].decode()))
    for each in _ENUMERATORS.finditer(code):
        heads = (item.partition(b"=")[0] for item in each[1].split(b","))
        found += [(each.start(), name) for head in heads for name in words_in(head)]
    return {name: offset for offset, name in sorted(found, reverse=True)}


@lru_cache(maxsize=256)
def inclusions_in(text: bytes) -> Sequence[Inclusion]:
    """In every branch. One whose name a macro holds stands at that macro's definition."""
    found = list(_INCLUDE.finditer(text))
    # Most files have them all at the top, and the rest need not be lexed.
    end = (text.find(b"\n", found[-1].end()) + 1 or len(text)) if found else 0
    code = _COMMENT_OR_LITERAL.sub(_blanks, text[:end])
    return [
        Inclusion(each.start(), os.fsdecode(name or made), opening == b"<", quoter.decode() or None)
        for each in found
        if code.startswith(b"#", each.start())
        for opening, name, quoter, made in [each.groups(b"")]
    ]


def has_kernel(text: bytes) -> bool:
    return bool(KERNEL.search(code_of(text)) or _KERNEL_MACRO.search(code_of(text)))


def conditions_at(text: bytes, offset: int) -> tuple[str, ...]:
    """The directives under which this part is compiled, outermost first."""
    offsets, conditions = _branches(text)
    return conditions[bisect_right(offsets, offset) - 1]


def conditions_within_guard(text: bytes, offset: int) -> tuple[str, ...]:
    """Without the file's include guard."""
    guard, conditions = _GUARD.match(uncommented(text)), conditions_at(text, offset)
    is_guarded = guard and conditions[:1] == conditions_at(text, guard.end())
    return conditions[1:] if is_guarded else conditions


def is_conditional(text: bytes, offset: int) -> bool:
    return bool(conditions_within_guard(text, offset))


def conditions_within(text: bytes, start: int, end: int) -> set[str]:
    offsets, conditions = _branches(text)
    inside = conditions[bisect_right(offsets, start) - 1 : bisect_right(offsets, end)]
    return {condition for each in inside for condition in each}


def is_tested(macro: str, text: bytes) -> bool:
    return macro.encode() in text and any(macro in " ".join(each) for each in _branches(text)[1])


@lru_cache(maxsize=256)
def _branches(text: bytes) -> tuple[list[int], list[tuple[str, ...]]]:
    """Where the conditions change, and what they are from there on."""
    offsets, conditions = zip((0, ()), *_changes(code_of(text)), strict=True)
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
