"""The value of a string expression, in which each character knows where it is written."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Final

HOLE: Final = "\ue000"
"""Stands on both sides of a name for text that is known only when the host runs."""

_LONGEST = 2**23
"""Each of a few lines can double a string."""


@dataclass(frozen=True, slots=True, eq=False)
class Text:
    chars: str
    offsets: Sequence[int]
    """Of each character, in the file that holds it."""
    parts: "Sequence[Text]" = ()
    """Those that it was made from."""
    span: tuple[int, int] | None = None
    """Of a literal, with its quotes."""

    @staticmethod
    def written(file: str, start: int, end: int, span: tuple[int, int] | None = None) -> "Text":
        return Text(file[start:end], range(start, end), (), span)

    @staticmethod
    def at(offset: int, chars: str) -> "Text":
        return Text(chars, [offset] * len(chars))

    @staticmethod
    def joined(parts: "Sequence[Text]") -> "Text":
        if len(parts) == 1:
            return parts[0]
        if sum(len(part.chars) for part in parts) > _LONGEST:
            return Text.at(0, hole("long"))
        offsets: list[int] = []
        for part in parts:
            offsets += part.offsets
        return Text("".join(part.chars for part in parts), offsets, parts)

    def sub(self, pattern: re.Pattern[str], by: "Callable[[re.Match[str]], str | Text]") -> "Text":
        """What replaces a match stands where the match starts, unless it has its own place."""
        pieces, inserted, end = [], [], 0
        for match in pattern.finditer(self.chars):
            if (new := by(match)) == match[0]:
                continue
            if isinstance(new, Text):
                inserted.append(new)
            else:
                new = Text.at(self.offsets[match.start()], new)
            pieces += [self._slice(end, match.start()), new]
            end = match.end()
        if not pieces:
            return self
        whole = Text.joined([*pieces, self._slice(end, len(self.chars))])
        return Text(whole.chars, whole.offsets, [self, *inserted])

    def origins(self) -> "Iterator[Text]":
        """All that went into it, at any depth."""
        seen, pending = set[Text](), list(self.parts)
        while pending:
            if (part := pending.pop()) not in seen:
                seen.add(part)
                pending += part.parts
                yield part

    def _slice(self, start: int, end: int) -> "Text":
        return Text(self.chars[start:end], self.offsets[start:end])


def hole(expression: str) -> str:
    """Equal expressions give equal names, so that a type stays one type."""
    return HOLE + "_".join(re.findall(r"[A-Za-z0-9]+", expression))[:40] + HOLE
