"""Hides the findings that a comment or the rules file suppresses, and reports bad suppressions."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Final

from kernvet.engine.findings import INCOMPLETE_READ, Finding, Location, Report
from kernvet.engine.globs import compile_globs, fixed_part
from kernvet.engine.paths import absolute, project_path
from kernvet.engine.rules.diagnostics import suggestion
from kernvet.engine.rules.suppress import SuppressEntry

UNKNOWN, UNUSED = "unknown-suppression", "unused-suppression"
HELP: Final = {
    UNKNOWN: "Write `kernvet: ignore[RULE] reason`, with ids from `kernvet rules list`.",
    UNUSED: "Delete it, or move it to the line of the finding or just above that.",
}

_IGNORE = re.compile(r"kernvet:\s*ignore\s*\[[\s,]*+([^][]+)\]")
_ATTEMPT = re.compile(r"kernvet:\s*(?:ignore|disable|suppress|noqa|[\w-]+\[)", re.IGNORECASE)

Comment = tuple[Location, str, int]
"""Its place, its text, and the line that it applies to."""


@dataclass(slots=True, eq=False)
class Suppression:
    """Of one rule. A comment that names several gives one for each, as each may be unused."""

    rule: str | None
    """`None` if the comment is malformed."""
    at: Location
    paths: Sequence[str]
    """The files or folders in which it can hide something."""
    functions: Collection[str] = ()
    is_used: bool = False


class Suppressions:
    def __init__(
        self,
        report: Report,
        comments: Iterable[Comment],
        entries: Iterable[SuppressEntry],
        folder: str = "",
    ) -> None:
        """`folder` is where the findings' paths start, if that is below the rules file."""
        self.report, self.folder = report, folder
        self.all: list[Suppression] = []
        self._by_line: dict[tuple[object, ...], list[Suppression]] = {}
        self._by_rule: dict[str, list[tuple[Callable[[str], bool], Suppression]]]
        self._by_rule = defaultdict(list)
        # A comment beside a string may apply to many lines, and is used if one of them uses it.
        written: dict[object, Suppression] = {}
        for at, text, line in comments:
            for rule in _rules_in(text):
                suppression = written.setdefault((rule, at), Suppression(rule, at, [at.path]))
                self._by_line.setdefault((rule, at.path, at.is_old, line), []).append(suppression)
        self.all += written.values()
        for entry in entries:
            self._add_entry(entry)

    def _add_entry(self, entry: SuppressEntry) -> None:
        span, matches = entry.span, cache(compile_globs(entry.globs).match_file)
        at = Location(project_path(absolute(span.path), self.report.root), span.line, span.column)
        paths = [fixed_part(glob) for glob in entry.globs if not glob.startswith("!")]
        for rule in entry.rules:
            self.all.append(suppression := Suppression(rule, at, paths, entry.functions))
            self._by_rule[rule].append((matches, suppression))

    def unsuppressed(self, findings: Iterable[Finding]) -> list[Finding]:
        return [finding for finding in findings if not self._hide(finding)]

    def _hide(self, finding: Finding) -> bool:
        hiding = [
            suppression
            for at in finding.own_places
            for suppression in self._by_line.get((finding.rule, at.path, at.is_old, at.line), ())
        ] + [
            suppression
            for rule in (finding.rule, "*")
            for matches, suppression in self._by_rule.get(rule, ())
            if (matches(finding.path) or matches(self.folder + finding.path))
            and (not suppression.functions or finding.function in suppression.functions)
        ]
        for suppression in hiding:
            suppression.is_used = True
        return bool(hiding)

    def faults(
        self, known: Collection[str], ran: Collection[str]
    ) -> Iterator[tuple[str, str, Location]]:
        """One is unused only if its rule ran, and ran on all that it could have applied to."""
        in_part = {f.path for f in self.report.findings if f.rule == INCOMPLETE_READ}
        for suppression in self.all:
            rule, at = suppression.rule, suppression.at
            if rule is None:
                yield UNKNOWN, "this suppression names no rule", at
            elif rule not in known and rule != "*":
                yield UNKNOWN, f"there is no rule '{rule}'; {suggestion(rule, known)}", at
            elif (
                not suppression.is_used
                and rule in ran
                and at.path not in in_part
                and all(map(self.report.covers, suppression.paths))
            ):
                yield UNUSED, f"this suppression of {rule} hides nothing", at


def suppress(suppressions: Suppressions, known: Collection[str], ran: Collection[str]) -> Report:
    """Bad suppressions are findings only if their rule is among the report's rules."""
    report = suppressions.report
    findings = suppressions.unsuppressed(report.findings)
    undecided = suppressions.unsuppressed(report.undecided)
    severities = {rule.id: rule.severity for rule in report.rules}
    faults = {
        Finding(rule, severity, message, at, HELP[rule])
        for rule, message, at in suppressions.faults({*known, *HELP}, ran)
        if (severity := severities.get(rule))
    }
    return replace(
        report,
        findings=sorted([*findings, *suppressions.unsuppressed(faults)], key=Finding.sort_key)
        if faults
        else findings,
        undecided=undecided,
        suppressed=len(report.findings) - len(findings),
    )


def _rules_in(comment: str) -> Sequence[str | None]:
    """Prose that only mentions kernvet gives none."""
    if match := _IGNORE.match(comment):
        return [None if rule == "*" else rule for rule in match[1].replace(",", " ").split()]
    return [None] if _ATTEMPT.match(comment) else []
