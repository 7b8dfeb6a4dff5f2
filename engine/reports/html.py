"""The whole audit as one page that needs no network.

The project's text enters the page only as JSON, and the scripts show it only as text nodes. The
page's content security policy allows no other script or style, and no request.
"""

import json
import os
from base64 import b64encode
from collections.abc import Iterator, Sequence
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path
from string import Template

from kernvet.engine.findings import Finding, Report
from kernvet.engine.reports.concise import place
from kernvet.engine.reports.excerpts import Excerpts
from kernvet.engine.reports.fingerprints import digest, fingerprints
from kernvet.engine.reports.quotes import QuotedLine, quoted_lines
from kernvet.engine.reports.summary import counted, what_was_found, what_was_read
from kernvet.engine.reports.terminal import harmless

_FOLDER = Path(__file__).parent / "page"
_SCRIPTS = "dom.js view.js table.js charts.js findings.js kernels.js report.js".split()


def render(report: Report) -> str:
    style, script = _part("report.css"), "\n".join(map(_part, _SCRIPTS))
    data = json.dumps(_harmless(_data(report)), separators=(",", ":"))
    return Template(_part("report.html")).substitute(
        style=style,
        style_hash=_hash(style),
        script=script,
        script_hash=_hash(script),
        data=data.replace("<", "\\u003c"),
    )


def _part(name: str) -> str:
    return (_FOLDER / name).read_text(encoding="utf-8")


def _hash(text: str) -> str:
    return f"sha256-{b64encode(sha256(text.encode()).digest()).decode()}"


def _harmless(value: object) -> object:
    if isinstance(value, dict):
        return {key: _harmless(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_harmless, value))
    return harmless(value) if isinstance(value, str) else value


def _data(report: Report) -> dict[str, object]:
    helps: dict[str | None, int] = {}
    return {
        "title": report.root.name,
        "summary": f"{what_was_read(report)} {what_was_found(report)}",
        "coverage": _coverage(report),
        "findings": list(_rows(report, report.findings, helps)),
        "undecided": list(_rows(report, report.undecided, helps)),
        "helps": list(helps),
        "kernels": [
            [k.at.function, place(report, k.at), k.variant, k.args, k.local_bytes]
            for k in report.inventory
        ],
        "limits": sorted(report.local_limits.items(), key=lambda limit: limit[1]),
    }


def _coverage(report: Report) -> dict[str, object]:
    """Each fact is a term, some names and a remark."""
    ran = sorted(report.rules_run)
    headline = f"{counted(len(ran), 'rule')} ran on {counted(report.files, 'file')}."
    if rules := report.left_out("rule"):
        headline += f" {counted(len(rules), 'rule')} could not run."
    if paths := report.left_out("path"):
        headline += f" Not checked: {counted(len(paths), 'path')}."
    scope = [os.path.relpath(path, report.root) for path in report.scope]
    facts = [
        ("Paths", scope, f"in {report.root.name}"),
        ("Profiles", report.profiles, None if report.profiles else "none"),
        ("Rules run", ran, None),
        *((each.heading, each.names, each.reason) for each in report.unchecked),
        ("Version", [], f"kernvet {version('kernvet')}"),
    ]
    return {"headline": headline, "facts": facts}


def _rows(
    report: Report, findings: Sequence[Finding], helps: dict[str | None, int]
) -> Iterator[list[object]]:
    """An id follows from the fingerprint, so a link still works in the next report."""
    excerpts = Excerpts(report)
    for finding, fingerprint in zip(findings, fingerprints(report, findings), strict=True):
        yield [
            digest(finding.path, fingerprint),
            finding.severity,
            finding.rule,
            report.shown(finding.at),
            place(report, finding.at),
            finding.function,
            finding.message,
            helps.setdefault(finding.help, len(helps)),
            [_line(report, line) for line in quoted_lines(finding, excerpts)],
        ]


def _line(report: Report, line: QuotedLine) -> list[object]:
    heading = place(report, line.at) if line.needs_place else None
    return [heading, line.at.line, _spans(line), line.steps]


def _spans(line: QuotedLine) -> list[tuple[str, str | None]]:
    """The line without its indent, cut into pieces, each with its kind of mark."""
    if not (text := line.text):
        return []
    spans: list[tuple[str, str | None]] = []
    done = len(text) - len(text.lstrip())
    for excerpt, is_main in line.marks:
        start = max(done, len(excerpt.before))
        end = max(start, len(excerpt.before + excerpt.token))
        spans += (text[done:start], None), (text[start:end], "main" if is_main else "other")
        done = end
    return [*spans, (text[done:], None)]
