"""Findings for a person: by file, each with its source lines, its steps and its help.

A long report shows only each rule's first findings in full. The rest get one line each, or, on a
terminal, where they would scroll all else away, only a count.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from math import inf
from textwrap import wrap
from unicodedata import combining, east_asian_width

from kernvet.engine.findings import SEVERITIES, Finding, Report
from kernvet.engine.reports.concise import one_line, place
from kernvet.engine.reports.excerpts import Excerpts
from kernvet.engine.reports.quotes import Mark, QuotedLine, quoted_lines
from kernvet.engine.reports.summary import (
    by_severity,
    counted,
    what_was_found,
    what_was_not_checked,
    what_was_read,
)
from kernvet.engine.reports.terminal import PLAIN, Terminal

_LONG_REPORT = 100
_FULL_PER_RULE = 5
_WORST_FILES = 5
_BAR_CELLS = 20
_MARGIN = " " * 6


def render(report: Report, terminal: Terminal = PLAIN) -> str:
    return "".join(f"{line}\n" for line in _Writer(report, terminal).lines())


class _Writer:
    def __init__(self, report: Report, terminal: Terminal) -> None:
        self.report, self.terminal, self.paint = report, terminal, terminal.paint
        self.excerpts = Excerpts(report, max(40, (terminal.columns or 174) - 14))
        self.is_long = len(report.findings) > _LONG_REPORT
        self.seen: Counter[tuple[str, str]] = Counter()
        self.left_out = 0

    def lines(self) -> Iterator[str]:
        report = self.report
        for _, findings in groupby(report.findings, lambda finding: finding.path):
            yield from self.file(list(findings))
        if self.left_out:
            more = counted(self.left_out, "more finding")
            yield f"{more} of the same rules; --format concise or html has them all."
            yield ""
        if len(report.findings) > 1:
            yield from self.counts(self.by_rule())
        if self.is_long:
            files = Counter(report.shown(finding.at) for finding in report.findings)
            yield from self.counts(
                [(n, path, "dim") for path, n in files.most_common(_WORST_FILES)]
            )
        yield from (self.paint(line, "dim") for line in what_was_not_checked(report))
        yield self.paint(what_was_read(report))
        yield self.paint(what_was_found(report), "bold" if report.findings else "good")

    def file(self, findings: Sequence[Finding]) -> Iterator[str]:
        body: list[str] = []
        for finding in findings:
            kind = finding.rule, finding.severity
            self.seen[kind] += 1
            if not self.is_long or self.seen[kind] <= _FULL_PER_RULE:
                body += [*self.finding(finding), ""]
            elif self.terminal.columns:
                self.left_out += 1
            else:
                body.append(one_line(self.report, finding, self.terminal))
        if body:
            undecided = f"{len(findings):,} undecided"
            name = self.paint(self.report.shown(findings[0].at), "heading")
            yield f"== {name} {self.paint(f'({by_severity(findings) or undecided})', 'dim')}"
            yield from [*body, ""] if body[-1] else body

    def finding(self, finding: Finding) -> Iterator[str]:
        verdict = self.paint(f"{finding.severity}[{finding.rule}]", finding.severity)
        head = f"{self.paint(place(self.report, finding.at))}: {verdict}"
        if self.terminal.columns:
            yield head
            yield from (f"  {self.paint(line, 'bold')}" for line in self.wrap(finding.message, 2))
        else:
            yield f"{head}: {self.paint(finding.message)}"
        yield from self.sources(finding)
        if finding.help:
            yield from self.remark("help", finding.help)

    def sources(self, finding: Finding) -> Iterator[str]:
        for line in quoted_lines(finding, self.excerpts):
            if line.needs_place:
                yield from self.remark(
                    "was" if line.at.is_old else "see", place(self.report, line.at)
                )
            if line.text is not None:
                yield from self.quoted(line, line.text, finding.severity)
            else:
                yield from self.steps(line.steps, _MARGIN)

    def quoted(self, line: QuotedLine, text: str, severity: str) -> Iterator[str]:
        number = f"{line.at.line:>5}"
        indent = " " * (len(number) + 1)
        yield f"{self.paint(f'{number} |', 'margin')} {self.paint(text)}"
        underlines, end = self.underlines(line.marks, severity)
        marked = f"{indent}{self.paint('|', 'margin')} {underlines}"
        room = (self.terminal.columns or inf) - len(f"{indent}|  ") - end
        if len(line.steps) == 1 and len(line.steps[0]) <= room:
            yield f"{marked} {self.paint(line.steps[0])}"
        else:
            yield marked
            yield from self.steps(line.steps, indent)

    def steps(self, messages: Sequence[str], indent: str) -> Iterator[str]:
        for message in messages:
            for part in self.wrap(message, len(f"{indent}| ")):
                yield f"{indent}{self.paint('|', 'margin')} {self.paint(part)}"

    def underlines(self, marks: Sequence[Mark], severity: str) -> tuple[str, int]:
        """With the width that they take."""
        line, end = "", 0
        for excerpt, is_main in marks:
            start, width = max(end, _width(excerpt.before)), max(1, _width(excerpt.token))
            mark, style = ("^", severity) if is_main else ("-", "margin")
            line += " " * (start - end) + self.paint(mark * width, style)
            end = start + width
        return line, end

    def remark(self, label: str, text: str) -> Iterator[str]:
        indent = len(f"{_MARGIN}= {label}: ")
        first, *rest = self.wrap(text, indent)
        yield f"{_MARGIN}{self.paint(f'= {label}:', 'margin')} {self.paint(first)}"
        yield from (" " * indent + self.paint(line) for line in rest)

    def wrap(self, text: str, indent: int) -> list[str]:
        if not self.terminal.columns:
            return [text]
        width = max(20, self.terminal.columns - indent)
        return wrap(text, width, break_long_words=False, break_on_hyphens=False) or [""]

    def by_rule(self) -> list[tuple[int, str, str]]:
        order = {name: rank for rank, name in enumerate(reversed(SEVERITIES))}
        kinds = sorted(self.seen.items(), key=lambda k: (order.get(k[0][1], 3), -k[1], k[0][0]))
        return [(count, f"{severity:<7} {rule}", severity) for (rule, severity), count in kinds]

    def counts(self, rows: Sequence[tuple[int, str, str]]) -> Iterator[str]:
        most, widest = max(row[0] for row in rows), max(len(row[1]) for row in rows)
        for count, label, style in rows:
            line = f"{count:>7,}  {self.paint(label)}"
            if self.terminal.columns:
                bar = self.paint("━" * -(-count * _BAR_CELLS // most), style)
                line += f"{' ' * (widest - len(label))}  {bar}"
            yield line
        yield ""


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(0 if combining(char) else 1 + (east_asian_width(char) in "WF") for char in text)
