"""Tells what rests on a stand-in, so that the reader states it as unknown.

It goes by the text: whatever names a stand-in rests on it, and so does whatever names such a macro,
type or constant, or stands under an `#if` that does. That is more often than needed.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property

from kernvet.engine.ir.program import Place
from kernvet.engine.ir.types import UNKNOWN_TYPE, Type
from kernvet.engine.readers.c_text import (
    code_of,
    conditions_at,
    conditions_within,
    macros_in,
    words_in,
)
from kernvet.engine.readers.opencl_c import libclang as clang
from kernvet.engine.readers.opencl_c.libclang import ClangType, Cursor, Kind, Node
from kernvet.engine.readers.opencl_c.translation import Translation, is_in_clangs_file
from kernvet.engine.readers.opencl_c.types import Types, typedef_chain

_INITIALIZER = re.compile(rb"(?<![=!<>])=(?!=)")


class Assumptions:
    def __init__(self, translation: Translation, names: Collection[str]) -> None:
        self._translation, self.names = translation, frozenset(names)
        self._macros, self._all = _Closure(self.names), _Closure(self.names)
        self._texts = (
            {translation.header(f): text for f, text in translation.sources().items()}
            if names
            else {}
        )
        for text in self._texts.values():
            for name, definitions in macros_in(text).items():
                for offset, body in definitions:
                    words = words_in(body + " ".join(conditions_at(text, offset)).encode())
                    self._macros.add(name, words)
                    self._all.add(name, words)
        for head, value in translation.build.defines if names else ():
            for closure in self._macros, self._all:
                closure.add(head.partition("(")[0], words_in(value.encode(errors="replace")))
        for cursor in translation.declarations() if names else ():
            if cursor.kind != Node.FUNCTION and not is_in_clangs_file(clang.location(cursor)):
                words = self._words(cursor)
                for each in cursor, *(clang.children(cursor) if cursor.kind == Node.ENUM else ()):
                    self._all.add(clang.name(each), words)

    def within(self, declaration: Cursor) -> set[str]:
        """The stand-ins on which any part of it rests, such as a function's body."""
        return self._all.of(self._words(declaration)) if self.names else set()

    def named_by(self, words: Iterable[str]) -> set[str]:
        return self._all.of(words)

    def at(self, place: Place) -> set[str]:
        """Those on which a line rests."""
        text = self._texts.get(place.header, b"")
        lines = text.splitlines(keepends=True)[: place.line or 0]
        end = sum(map(len, lines))
        return self._all.of(_words_of(text, end - len(lines[-1]), end - 1)) if lines else set()

    def decides_type(self, declaration: Cursor) -> bool:
        """Typedefs and members are left to `AssumedTypes`: a pointer to a struct is still one."""
        if not self.names:
            return False
        if clang.name(declaration) in self.names:
            return True
        span = self._span(declaration)
        if not span:
            return False
        text, start, end = span
        if declaration.kind == Node.VARIABLE and (
            sign := _INITIALIZER.search(code_of(text), start, end)
        ):
            end = sign.start()
        type_ = clang.type_of(declaration)
        closure = self._all if type_.kind in (*Kind.ARRAYS, *Kind.VECTORS) else self._macros
        if clang.canonical(type_).kind == Kind.RECORD and b"{" in code_of(text)[start:end]:
            return False
        return bool(closure.of(_words_of(text, start, end)))

    def decides_head(self, function: Cursor) -> bool:
        """Whether its attributes or its result rest on one."""
        if not self.names:
            return False
        declarations = (function, clang.first_declaration(function))
        return any(self._all.of(self._head_words(each)) for each in declarations)

    def _head_words(self, function: Cursor) -> Iterator[str]:
        if span := self._span(function):
            text, start, end = span
            code = code_of(text)
            start = max(code.rfind(b";", 0, start), code.rfind(b"}", 0, start)) + 1
            end = body if (body := code.find(b"{", start, end)) >= 0 else end
            params = [self._span(p) for p in clang.arguments(function)]
            is_written_out = not clang.location(function).is_in_macro()
            if is_written_out and params and params[0] and params[-1]:
                yield from _words_of(text, start, params[0][1])
                start = params[-1][2]
            yield from _words_of(text, start, end)

    def _words(self, cursor: Cursor) -> set[str]:
        span = self._span(cursor)
        return _words_of(*span) if span else set()

    def _span(self, cursor: Cursor) -> tuple[bytes, int, int] | None:
        """Where a macro makes a part of it, the whole use of the macro is within."""
        extent = clang.extent(cursor)
        file, start = clang.expansion(clang.start(extent))
        last, end = clang.expansion(clang.end(extent))
        if not file:
            return None
        text = self._translation.contents(file)
        if clang.end(extent).is_in_macro() or last != file:
            end = stop if (stop := text.find(b"\n", max(start, end))) >= 0 else len(text)
        return text, start, end


def _words_of(text: bytes, start: int, end: int) -> set[str]:
    conditions = " ".join(conditions_within(text, start, end))
    return words_in(code_of(text)[start:end] + b" " + conditions.encode())


class _Closure:
    """From a name to the stand-ins that its definitions lead to."""

    def __init__(self, stand_ins: Collection[str]) -> None:
        self._stand_ins = stand_ins
        self._users: dict[str, set[str]] = defaultdict(set)

    def add(self, name: str, words: Iterable[str]) -> None:
        for word in words:
            self._users[word].add(name)

    def of(self, words: Iterable[str]) -> set[str]:
        return {stand_in for word in words for stand_in in self._reached.get(word, ())}

    @cached_property
    def _reached(self) -> dict[str, set[str]]:
        reached: dict[str, set[str]] = defaultdict(set)
        for stand_in in self._stand_ins:
            pending = [stand_in]
            for name in pending:
                if stand_in not in reached[name]:
                    reached[name].add(stand_in)
                    pending += self._users.get(name, ())
        return reached


class AssumedTypes(Types):
    """A declaration that rests on a stand-in is trusted no more than one that clang rejected."""

    def __init__(self, assumptions: Assumptions) -> None:
        super().__init__(has_errors=True)
        self._assumptions = assumptions
        self._is_assumed: dict[int, bool] = {}

    def of(self, type_: ClangType, depth: int = 0) -> Type:
        if type_.key not in self._is_assumed:
            chain = typedef_chain(type_)[0] if type_.kind == Kind.TYPEDEF else []
            self._is_assumed[type_.key] = any(map(self._assumptions.decides_type, chain))
        return UNKNOWN_TYPE if self._is_assumed[type_.key] else super().of(type_, depth)

    def declared(self, declaration: Cursor, depth: int = 0) -> Type:
        if self._assumptions.decides_type(declaration):
            return self.guessed(clang.type_of(declaration))
        return super().declared(declaration, depth)
