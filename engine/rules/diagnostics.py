"""Mistakes in a rules file, each with its place and what to try."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path

from kernvet.engine.errors import KernvetError
from kernvet.engine.paths import shown_path


@dataclass(frozen=True, slots=True)
class Span:
    """A place in a text, by offset."""

    path: str
    source: str
    start: int
    end: int

    @property
    def line(self) -> int:
        return self.source.count("\n", 0, self.start) + 1

    @property
    def column(self) -> int:
        return self.start - self.source.rfind("\n", 0, self.start)

    def narrowed(self, word: str) -> "Span":
        """To the first place within it that has this word, if there is one."""
        found = re.compile(rf"\b{re.escape(word)}\b").search(self.source, self.start, self.end)
        return Span(self.path, self.source, *found.span()) if found else self


@dataclass(frozen=True, slots=True)
class Text:
    """A scalar of a rules file: its value, and where it was written."""

    value: str
    span: Span

    @classmethod
    def of(cls, value: str, origin: str) -> "Text":
        return cls(value, Span(origin, value, 0, len(value)))

    def part(self, start: int, end: int) -> Span:
        """Where `value[start:end]` was written. YAML folds blanks and adds quotes and escapes."""
        source, limit = self.span.source, self.span.end
        position = self.span.start
        if source[position : position + 1] in ("|", ">") and source[position:limit] != self.value:
            position = source.find("\n", position) + 1
        first = None
        for index, char in enumerate(self.value[: max(end, start + 1)]):
            found = -1 if char.isspace() else source.find(char, position, limit)
            if found >= 0:
                position = found + 1
                first = found if first is None and index >= start else first
        return Span(self.span.path, source, position if first is None else first, position)


@dataclass(frozen=True, slots=True)
class Diagnostic:
    span: Span
    message: str
    hint: str | None = None

    def __str__(self) -> str:
        span = self.span
        written = span.source.split("\n")[span.line - 1].expandtabs(1)
        width = max(1, min(span.end - span.start, len(written) - span.column + 1))
        lines = [
            f"{shown_path(Path(span.path))}:{span.line}:{span.column}: {self.message}",
            f"    {written}",
            f"    {' ' * (span.column - 1)}{'^' * width}",
        ]
        return "\n".join([*lines, f"    help: {self.hint}"] if self.hint else lines)


class Mistake(Exception):
    """Ends the checking of one entry; the others go on."""

    def __init__(self, span: Span, message: str, hint: str | None = None) -> None:
        super().__init__(message)
        self.diagnostic = Diagnostic(span, message, hint)


class RulesError(KernvetError):
    """All the mistakes of a rules file."""

    def __init__(self, diagnostics: Iterable[Diagnostic]) -> None:
        self.diagnostics = sorted(
            set(diagnostics), key=lambda d: (d.span.path, d.span.start, d.message)
        )
        first = next(((d.span.path, d.span.line, d.span.column) for d in self.diagnostics), ())
        super().__init__("\n\n".join(map(str, self.diagnostics)), *first)


@contextmanager
def collecting(mistakes: list[Diagnostic]) -> Iterator[None]:
    try:
        yield
    except Mistake as mistake:
        mistakes.append(mistake.diagnostic)


def near_miss(name: str, choices: Iterable[str], closeness: float = 0.8) -> str | None:
    by_folded = {choice.casefold(): choice for choice in sorted(choices)}
    close = get_close_matches(name.casefold(), by_folded, n=1, cutoff=closeness)
    return by_folded[close[0]] if close else None


def suggestion(name: str, choices: Iterable[str]) -> str:
    listed = sorted(set(choices))
    if close := near_miss(name, listed, closeness=0.6):
        return f"did you mean '{close}'?"
    return (
        f"choose from: {', '.join(listed[:40])}{', ...' * (len(listed) > 40)}"
        if listed
        else "there are none"
    )
