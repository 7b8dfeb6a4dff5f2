"""The piece of source that a finding points at."""

import re
from functools import lru_cache
from itertools import takewhile
from typing import NamedTuple

from kernvet.engine.findings import Location, Report

_TOKEN = re.compile(r'"[^"]*"|[\w.%@$!#]+|.?')
_CUT = "..."
_PUNCTUATION = re.compile(r"[][(){};,]|//|/\*")
_LONGEST_STATEMENT = 1000
_MOST_LINES = 20


class Excerpt(NamedTuple):
    before: str
    token: str
    after: str

    @property
    def text(self) -> str:
        return "".join(self)


class Excerpts:
    def __init__(self, report: Report, widest: int = 160) -> None:
        self.report, self.widest = report, widest
        self._lines = lru_cache(maxsize=32)(self._read)

    def at(self, place: Location) -> Excerpt | None:
        """One line, cut to the part around the column if it is long."""
        lines = self._lines(place.file) if place.line else []
        if not place.line or place.line > len(lines):
            return None
        line, column = lines[place.line - 1], (place.column or 1) - 1
        start = max(0, min(column - self.widest // 2, len(line) - self.widest))
        end = start + self.widest
        token = _TOKEN.findall(line[column:end])[0]
        parts = (
            _CUT * (start > 0) + line[start:column],
            token,
            line[column + len(token) : end].rstrip() + _CUT * (end < len(line)),
        )
        return Excerpt(*(part.replace("\t", "  ") for part in parts))

    def statement(self, place: Location) -> str:
        """From the place to the end of its statement, argument or parameter."""
        if not place.line:
            return ""
        lines = self._lines(place.file)
        first, *below = lines[place.line - 1 : place.line + _MOST_LINES] or [""]
        continued = takewhile(lambda line: _indent(line) > _indent(first), below)
        parts = first[(place.column or 1) - 1 :], *continued
        text, depth = "\n".join(part[:_LONGEST_STATEMENT] for part in parts), 0
        for mark in _PUNCTUATION.finditer(text):
            if mark[0] in "([":
                depth += 1
            elif depth == 0:
                return text[: mark.start()]
            elif mark[0] in ")]":
                depth -= 1
        return text

    def _read(self, file: Location) -> list[str]:
        from kernvet.engine.readers.source import decoded  # It loads the IR, which is slow.

        text = decoded(self.report.content(file))
        return text.replace("\r\n", "\n").split("\n") if text else []


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
