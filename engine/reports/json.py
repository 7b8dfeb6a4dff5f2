"""Findings as JSON."""

import json
from collections.abc import Sequence

from kernvet.engine.findings import Comparison, Finding, Location, Report
from kernvet.engine.reports.fingerprints import fingerprints


def render(report: Report) -> str:
    document = {
        "version": 1,
        "findings": _findings(report, report.findings),
        "undecided": _findings(report, report.undecided),
        "unchecked": [omission._asdict() for omission in report.unchecked],
        "summary": {
            "files": report.files,
            "formats": report.formats,
            "partial_files": report.partial_files,
            "unread_files": report.unread_files,
            "kernels": report.kernels,
            "launches": report.launches,
            "undecided": len(report.undecided),
            "suppressed": report.suppressed,
            "baselined": report.baselined,
            "mended": report.mended,
        },
    }
    return json.dumps(document, indent=2) + "\n"


def _findings(report: Report, findings: Sequence[Finding]) -> list[dict[str, object]]:
    return [
        {
            "rule": finding.rule,
            "severity": finding.severity,
            "message": finding.message,
            **_location(report, finding.at),
            "help": finding.help,
            "related": [_location(report, location) for location in finding.related],
            "steps": [{**_location(report, at), "message": text} for at, text in finding.steps],
            "fingerprint": fingerprint,
        }
        for finding, fingerprint in zip(findings, fingerprints(report, findings), strict=True)
    ]


def _location(report: Report, at: Location) -> dict[str, object]:
    side = {"side": "old" if at.is_old else "new"} if isinstance(report, Comparison) else {}
    return {
        "path": report.shown(at),
        "line": at.line,
        "column": at.column,
        "function": at.function,
        "label": at.label,
        **side,
    }
