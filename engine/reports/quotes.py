"""The source lines that explain a finding: each once, in the order of its steps."""

from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from kernvet.engine.findings import Finding, Location
from kernvet.engine.reports.excerpts import Excerpt, Excerpts


class Mark(NamedTuple):
    excerpt: Excerpt
    is_main: bool


@dataclass(slots=True, eq=False)
class QuotedLine:
    at: Location
    """The first place on it."""
    marks: list[Mark] = field(default_factory=list)
    """From left to right. A place in a binary has none."""
    steps: list[str] = field(default_factory=list)
    """Their messages, which are numbered if the finding has several."""
    needs_place: bool = False
    """It is in another file than the line before, or it has no text to stand for it."""

    @property
    def text(self) -> str | None:
        return self.marks[0].excerpt.text if self.marks else None


def quoted_lines(finding: Finding, excerpts: Excerpts) -> list[QuotedLine]:
    """The finding's own line comes first, unless a step stands on it."""
    lines: dict[object, QuotedLine] = {}
    line_of: dict[Location, QuotedLine] = {}
    for at in finding.places:
        excerpt = excerpts.at(at)
        # Places far apart on one long line have different excerpts.
        key = (at.file, at.line, excerpt.text) if excerpt else at
        line = line_of[at] = lines.setdefault(key, QuotedLine(at))
        if excerpt and all(excerpt != mark.excerpt for mark in line.marks):
            line.marks.append(Mark(excerpt, at == finding.at))
            line.marks.sort(key=lambda mark: len(mark.excerpt.before))
    for number, (at, message) in enumerate(finding.steps, 1):
        line_of[at].steps.append(f"{number}. {message}" if finding.steps[1:] else message)
    main = line_of[finding.at]
    of_steps = [line_of[step.at] for step in finding.steps]
    ordered = list(dict.fromkeys([*([] if main.steps else [main]), *of_steps, *lines.values()]))
    for before, line in pairwise([main, *ordered]):
        is_unquoted = not line.marks and line is not main
        line.needs_place = is_unquoted or line.at.file != before.at.file
    return ordered
