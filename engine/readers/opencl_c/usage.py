"""How the text of a translation uses a name that is undefined."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from string import ascii_letters

from kernvet.engine.readers.c_text import (
    conditions_at,
    definitions_in,
    is_conditional,
    macros_in,
    uncommented,
    words_in,
)
from kernvet.engine.readers.opencl_c import libclang as clang
from kernvet.engine.readers.opencl_c.reserved import KEYWORDS, TYPES, built_ins, is_reserved
from kernvet.engine.readers.opencl_c.translation import Translation

_DECLARATORS = rb"(?:[\s*]|\b(?:const|(?:__)?restrict(?:__)?)\b)++(\w[^;(){}]*+)"
_NEXT_DECLARATOR = re.compile(rb",[\s*]*+(\w++)(?=\s*+(?:[,=\[]|\Z))")
_ENDS_IN_TYPE = re.compile(rb"^[^#]*\b(?!(?:return|else|case|sizeof)\b)[^\W\d]\w*\Z")
_OPENS_CAST = re.compile(rb"(?:[=,(?:*/+-]|return)\s*\(\Z")
_SHORTEST_TYPO = 4


class Usage:
    def __init__(self, translation: Translation) -> None:
        self._translation = translation
        self._texts = list(translation.sources().values())
        self._variables: dict[str, set[str]] = {}

    @cached_property
    def _code(self) -> bytes:
        return b"\n".join(map(uncommented, self._texts))

    def after(self, name: str, pattern: bytes) -> Iterator[re.Match[bytes]]:
        """Each use of the name that the pattern follows."""
        # A pattern that starts with plain text is found many times faster than one with `\b`.
        word = name.encode()
        return re.finditer(word + rb"(?<!\w" + word + rb")\b" + pattern, self._code)

    def before(self, use: re.Match[bytes]) -> bytes:
        return self._code[max(0, use.start() - 80) : use.start()].rstrip()

    def is_called(self, name: str) -> bool:
        return any(self.after(name, rb"\s*+\("))

    def is_type(self, name: str) -> bool:
        """It declares something, or is the type of a cast."""
        declarations = self.after(name, rb"[ \t]++([^\W\d]\w*)")
        casts = self.after(name, rb"\s*+\)[ \t]*+[\w(]")
        return (
            any(
                use[1].decode() not in KEYWORDS and not self.before(use).endswith(b"define")
                for use in declarations
            )
            or any(_OPENS_CAST.search(self.before(use)) for use in casts)
            or any(self.after(name, rb"\s*+\*\s*+(?:\)|\w++\s*+=[^=])"))
        )

    def is_specifier(self, name: str) -> bool:
        """It stands before a whole declaration, as `static` would."""
        uses = self.after(name, rb"[ \t]++(\w++)[\s*]++(\w++)")
        return any(
            use[1] not in (b"const", b"restrict") or use[2].decode() in TYPES for use in uses
        )

    def starts_lines(self, name: str) -> bool:
        return all(
            self.before(use)[-1:] not in b"(," or not self.before(use)
            for use in self.after(name, b"")
        )

    def is_variable(self, name: str) -> bool:
        """It is assigned or declared somewhere, so no macro can have its name."""
        if any(self.after(name, rb"\s*+(?:[-+*/|&^]?=[^=]|\+\+|--)")):
            return True
        contexts = (self.before(use) for use in self.after(name, rb"\s*+[;,)\[]"))
        return any(_ENDS_IN_TYPE.search(text.rpartition(b"\n")[2]) for text in contexts)

    def variables_of(self, type_: str) -> set[str]:
        if type_ not in self._variables:
            lists = [use[1] for use in self.after(type_, rb"(?=" + _DECLARATORS + b")")]
            names = [re.split(rb"\W", each)[0] for each in lists]
            names += [name for each in lists for name in _NEXT_DECLARATOR.findall(each)]
            self._variables[type_] = words_in(b" ".join(names)) - KEYWORDS
        return self._variables[type_]

    def members_of(self, type_: str) -> dict[str, bool]:
        """Those that its variables are asked for, each with whether it is indexed."""
        access = rb"(?:\[[^\[\]]*+\])*+\s*+(?:\.|->)\s*+([^\W\d]\w*+)(\s*+\[)?"
        members: dict[str, bool] = {}
        for variable in sorted(self.variables_of(type_)):
            for use in self.after(variable, access):
                members[use[1].decode()] = members.get(use[1].decode(), False) or bool(use[2])
        return members

    def compared_with(self, name: str) -> list[str]:
        """The numbers that it is tested for."""
        uses = self.after(name, rb"[ \t]*+[=!]=[ \t]*+(\d++)\b(?!\.)")
        return list(dict.fromkeys(use[1].decode() for use in uses))

    def is_misspelt(self, name: str, as_type: bool) -> bool:
        """It is rare, and one slip away from a name that the code or the language defines."""
        if len(name) < _SHORTEST_TYPO or len(list(self.after(name, b""))) > 2:
            return False
        slips = set(_slips(name)) - {error.subject for error in self._translation.errors}
        if slips & TYPES:
            return as_type
        return any(
            not slips.isdisjoint(names)
            for names in (KEYWORDS, built_ins(), *map(_names_in, self._texts))
        )

    def is_defined(self, name: str) -> bool:
        """Under no condition, so that it is undefined only where it is used too early."""
        return any(not is_conditional(text, offset) for text, offset in self._definitions(name))

    def conditions_of_definition(self, name: str) -> Iterator[Sequence[str]]:
        return (conditions_at(text, offset) for text, offset in self._definitions(name))

    def conditions_around(self, location: clang.Location) -> Sequence[str]:
        return next((conditions_at(*at) for at in self._translation.texts_at(location)), ())

    def _definitions(self, name: str) -> Iterator[tuple[bytes, int]]:
        for text in self._texts:
            if name.encode() in text and name in definitions_in(text):
                yield text, definitions_in(text)[name]

    def is_from_host(self, name: str) -> bool:
        return name in self._translation.build.run_time_macros

    def is_free(self, macro: str) -> bool:
        """Nothing defines it, in any branch, so only a host can."""
        build = self._translation.build
        stated = {*(head.partition("(")[0] for head, _ in build.defines), *build.undefine}
        is_taken = macro in stated or any(macro in macros_in(text) for text in self._texts)
        return not (is_taken or is_reserved(macro))

    def expanded(self, words: Iterable[str]) -> set[str]:
        """With all that the macros among them may expand to."""
        found = set(pending := list(words))
        for word in pending:
            bodies = (macro.body for text in self._texts for macro in macros_in(text).get(word, ()))
            pending += (new := words_in(b" ".join(bodies)) - found)
            found |= new
        return found


def _slips(name: str) -> Iterator[str]:
    """Not the names of its family, as `TILE_Y` is of `TILE_X`, or `WGS1` of `WGS`."""
    for index, letter in enumerate(name):
        head, tail = name[:index], name[index + 1 :]
        if tail and not (name.isupper() and len(name) < 2 * _SHORTEST_TYPO):
            yield head + tail[0] + letter + tail[1:]
        if letter.islower() or (letter.isupper() and head[-2:].isalpha() and tail[:2].isalpha()):
            others = [other for other in ascii_letters if other.islower() == letter.islower()]
            yield head + tail
            yield from (head + other + tail for other in others if other != letter)
            yield from (head + other + letter + tail for other in others)
    if name.islower():
        yield from (name + other for other in ascii_letters)


@lru_cache(maxsize=64)
def _names_in(text: bytes) -> set[str]:
    return words_in(uncommented(text))
