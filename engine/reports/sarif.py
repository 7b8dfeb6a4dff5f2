"""Findings as SARIF 2.1.0, in the shape that GitHub code scanning takes.

Suppressed and baselined findings are left out, since GitHub would open an alert for each.
"""

import json
import os
import re
from collections.abc import Iterator, Sequence
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Final
from urllib.parse import quote

from kernvet.engine.findings import SEVERITIES, Finding, Location, Report, RuleSummary, Step
from kernvet.engine.git import checkout_of
from kernvet.engine.reports.fingerprints import fingerprints
from kernvet.engine.reports.summary import coverage_gaps

MOST_RESULTS: Final = 25_000
"""GitHub refuses a run with more."""

_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
_LONGEST_DESCRIPTION = 1024

Json = dict[str, object]


def render(report: Report) -> str:
    run = _Run(report)
    document = {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run.json()]}
    return json.dumps(document, separators=(",", ":")) + "\n"


def overflow_warning(report: Report) -> str | None:
    if (excess := len(report.findings) - MOST_RESULTS) <= 0:
        return None
    return f"SARIF holds the {MOST_RESULTS:,} most severe findings; {excess:,} more are left out"


class _Run:
    def __init__(self, report: Report) -> None:
        self.report, self.base = report, _repository(report.root)
        unlisted = {f.rule: RuleSummary(f.rule, None) for f in report.findings}
        self.rules = dict(sorted((unlisted | {rule.id: rule for rule in report.rules}).items()))
        self.indexes = {id_: index for index, id_ in enumerate(self.rules)}
        self.uri = cache(self._uri)

    def json(self) -> Json:
        notices = list(self.notifications())
        rules = list(map(_rule, self.rules.values()))
        return {
            "tool": {"driver": {"name": "kernvet", "version": version("kernvet"), "rules": rules}},
            "invocations": [{"executionSuccessful": True, "toolExecutionNotifications": notices}],
            "columnKind": "unicodeCodePoints",
            "results": list(self.results()),
        }

    def notifications(self) -> Iterator[Json]:
        """An undecided row is no result, since GitHub would open an alert for it."""
        if left_out := overflow_warning(self.report):
            yield {"level": "warning", "message": _message(left_out)}
        for gap in coverage_gaps(self.report):
            yield {"level": "note", "message": _message(gap)}
        for row in self.report.undecided[:MOST_RESULTS]:
            yield {
                "level": "note",
                "message": _message(f"Undecided: {row.message}\n{row.help or ''}".rstrip()),
                "associatedRule": {"id": row.rule},
                "locations": [self.location(row.at)],
            }

    def results(self) -> Iterator[Json]:
        findings = self.report.findings
        ranked = sorted(range(len(findings)), key=lambda i: -SEVERITIES.index(findings[i].severity))
        prints = list(fingerprints(self.report, findings))
        for index in sorted(ranked[:MOST_RESULTS]):
            yield self.result(findings[index], prints[index])

    def result(self, finding: Finding, fingerprint: str) -> Json:
        related = [
            {"id": number, **self.location(at), "message": _message(at.function or "related")}
            for number, at in enumerate(finding.related, 1)
        ]
        # A rule's help stands once, with the rule, unless it differs from finding to finding.
        is_own_help = finding.help and finding.help not in (self.rules[finding.rule].help or "")
        return {
            "ruleId": finding.rule,
            "ruleIndex": self.indexes[finding.rule],
            "level": finding.severity,
            "message": _message(finding.message + f"\n{finding.help}" * bool(is_own_help)),
            "locations": [self.location(finding.at)],
            **({"relatedLocations": related} if related else {}),
            **({"codeFlows": [self.code_flow(finding.steps)]} if finding.steps else {}),
            # GitHub's upload action adds its `primaryLocationLineHash`, and warns of any other.
            "partialFingerprints": {"kernvet/v2": fingerprint},
        }

    def code_flow(self, steps: Sequence[Step]) -> Json:
        locations = [
            {"location": {**self.location(at), "message": _message(text)}} for at, text in steps
        ]
        return {"threadFlows": [{"locations": locations}]}

    def location(self, at: Location) -> Json:
        # GitHub wants a line, even in a binary.
        region = {"startLine": at.line or 1} | ({"startColumn": at.column} if at.column else {})
        uri = self.uri(at.file)
        artifact = {"uri": uri, "uriBaseId": "%SRCROOT%"}
        names = {"function": at.function, "element": None if at.line else at.label}
        logical = [{"name": name, "kind": kind} for kind, name in names.items() if name]
        return {
            "physicalLocation": {"artifactLocation": artifact, "region": region},
            **({"logicalLocations": logical} if logical else {}),
        }

    def _uri(self, file: Location) -> str:
        return quote(
            os.fsencode(Path(os.path.relpath(self.report.file(file), self.base)).as_posix())
        )


def _repository(root: Path) -> Path:
    """URIs start at the top of the checkout, wherever the command was run."""
    here = Path.cwd()
    return checkout_of(root) or (here if root.is_relative_to(here) else root)


def _rule(rule: RuleSummary) -> Json:
    title = rule.id.replace("-", " ").capitalize()
    help_ = rule.help or title
    return {
        "id": rule.id,
        "name": title.title().replace(" ", ""),
        "shortDescription": {"text": title},
        "fullDescription": {"text": help_[:_LONGEST_DESCRIPTION]},
        "help": {"text": help_},
        "defaultConfiguration": {"level": rule.severity or "warning"},
        "properties": {"tags": ["correctness", "gpu"]},
    }


def _message(text: str) -> Json:
    """Even in plain text, `[words](target)` is a link (SARIF 3.11.6)."""
    return {"text": re.sub(r"[][\\]", r"\\\g<0>", text) if "](" in text else text or "(no message)"}
