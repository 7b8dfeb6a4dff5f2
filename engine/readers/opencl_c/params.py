"""A function's parameters, with the names and the space that the source gives their types."""

import os
import re
from collections.abc import Callable, Container
from functools import cached_property

from kernvet.engine.ir.attributes import abridged
from kernvet.engine.ir.program import Param, Place
from kernvet.engine.ir.types import UNKNOWN_TYPE
from kernvet.engine.readers.opencl_c import libclang as clang
from kernvet.engine.readers.opencl_c.libclang import ClangType, Cursor, Kind
from kernvet.engine.readers.opencl_c.translation import Translation
from kernvet.engine.readers.opencl_c.types import Types, pipe_packet, qualifiers_of, typedef_chain

_OWN_SPACE = re.compile(r" ?__private(?!.*__private)")
_ARRAY_QUALIFIERS = re.compile(r"\[([a-z ]*)")
_SPECIFIERS = re.compile(rb"[\w \t*]{0,200}")
_SPACE_MACRO = re.compile(rb"#[ \t]*define[ \t]+(\w+)[ \t]+\w*(?i:private|generic)")


class Params:
    def __init__(
        self,
        translation: Translation,
        types: Types,
        rejected: Container[int],
        is_assumed: Callable[[Cursor], bool] = lambda _: False,
    ) -> None:
        """`rejected` has the locations of errors that are not about an undefined name."""
        self._translation, self._types, self._rejected = translation, types, rejected
        self._is_assumed = is_assumed
        self._alike: dict[tuple[int, bool], Param] = {}
        self._expansions: dict[tuple[str, str], bool] = {}

    def read(self, cursor: Cursor) -> Param:
        type_ = clang.type_of(cursor)
        name, place = clang.name(cursor) or None, self._translation.place_of(cursor)
        if self._is_assumed(cursor) or (self._translation.errors and self._is_guess(cursor, type_)):
            guessed = self._types.guessed(type_)
            return Param(guessed, place, guessed.spelling, name, qualifiers=qualifiers_of(type_))
        is_implied = self._has_implied_space(cursor, type_)
        if (type_.key, is_implied) not in self._alike:
            self._alike[type_.key, is_implied] = self._describe(type_, is_implied)
        like = self._alike[type_.key, is_implied]
        return Param(
            *(like.type, place, like.spelling, name, like.attrs, ()),
            *(like.qualifiers, like.typedefs, like.written_type),
        )

    def _is_guess(self, cursor: Cursor, type_: ClangType) -> bool:
        """clang also marks as invalid a parameter whose type it knows, and forbids."""
        if not clang.is_invalid(cursor):
            return False
        stated = self._types.of(type_)
        if (stated.element or stated).kind in ("image", "sampler", "pipe"):
            return False
        return type_.kind == Kind.POINTER or clang.location(cursor).encoding not in self._rejected

    def _has_implied_space(self, cursor: Cursor, type_: ClangType) -> bool:
        """clang's types do not tell a default space from the same one spelt out; the text does."""
        held = self._types.of(type_)
        if held.kind not in ("pointer", "array"):
            return False
        has_generic = self._translation.version >= 200 and held.kind == "pointer"
        default = "generic" if has_generic else "private"
        if (held.space or self._types.passed(type_).space) != default:
            return False
        chain, written = typedef_chain(type_)
        declarations = [cursor, *chain, *typedef_chain(_target(written))[0]]
        return not any(self._spells(declaration, default) for declaration in declarations)

    def _spells(self, declaration: Cursor, space: str) -> bool:
        for text, offset in self._translation.texts_at(clang.start(clang.extent(declaration))):
            specifiers = _SPECIFIERS.match(text, offset)
            words = specifiers[0].decode().split("*")[-2:][0].split() if specifiers else []
            if space in words or f"__{space}" in words:
                return True
            # Where a macro comes first, `texts_at` has led into its definition.
            if any(self._expands_to(word, space) for word in words[1:]):
                return True
        return False

    @cached_property
    def _space_macros(self) -> set[str]:
        """Those that name a default space in any of their definitions."""
        lines = [os.fsencode(f"#define {n} {v}") for n, v in self._translation.build.defines]
        texts = [*self._translation.sources().values(), *lines]
        return {name.decode() for text in texts for name in _SPACE_MACRO.findall(text)}

    def _expands_to(self, word: str, space: str) -> bool:
        """Only clang knows which definition holds, so it is shown the macro in first place."""
        if word not in self._space_macros:
            return False
        if (word, space) not in self._expansions:
            with self._translation.followed_by(f"{word} int *__kernvet_pointer;") as probe:
                start = clang.start(clang.extent(probe.declarations()[-1]))
                self._expansions[word, space] = any(
                    text.startswith((space.encode(), f"__{space}".encode()), offset)
                    for text, offset in probe.texts_at(start)
                )
        return self._expansions[word, space]

    def _describe(self, type_: ClangType, is_implied: bool) -> Param:
        chain, written = typedef_chain(type_)
        ours, spelling = self._types.passed(type_), clang.spelling(type_)
        if written.kind in Kind.ARRAYS:
            inside = _ARRAY_QUALIFIERS.search(clang.spelling(written))
            qualifiers = tuple(sorted(set(inside[1].split()) - {"static"})) if inside else ()
        else:
            qualifiers, spelling = qualifiers_of(type_), _OWN_SPACE.sub("", spelling)
        attrs, written_type = {}, None
        if UNKNOWN_TYPE not in (ours, ours.element):
            written_type, attrs["canonical_type"] = map(abridged, _names(type_, written))
        if is_implied:
            spelling = spelling.replace(f"__{ours.space} ", "")
        elif ours.space:
            attrs["written_space"] = ours.space
        return Param(
            *(ours, Place(), abridged(spelling.strip()), None, attrs, ()),
            *(qualifiers, tuple(map(clang.name, chain)), written_type),
        )


def _target(written: ClangType) -> ClangType:
    target: ClangType = (clang.pointee if written.kind == Kind.POINTER else clang.element)(written)
    return target


def _names(type_: ClangType, written: ClangType) -> tuple[str, str]:
    """What a parameter is, points to or carries: as written, and with its typedefs resolved."""
    if written.kind == Kind.PIPE:
        return pipe_packet(written), pipe_packet(clang.canonical(written))
    if written.kind == Kind.POINTER or written.kind in Kind.ARRAYS:
        type_ = _target(written)
    resolved = clang.canonical(type_)
    return clang.spelling(clang.unqualified(type_)), clang.spelling(clang.unqualified(resolved))
