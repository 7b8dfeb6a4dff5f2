"""The whole audit as one page that needs no network.

Foreign text enters the page only as JSON, and the script shows it only as text nodes. The page's
content security policy allows no other script or style, and no request.
"""

import json
from base64 import b64encode
from hashlib import sha256
from pathlib import Path
from string import Template

from kernvet.engine.findings import Location, Report
from kernvet.engine.reports.concise import place
from kernvet.engine.reports.excerpts import Excerpts
from kernvet.engine.reports.summary import what_was_found, what_was_left, what_was_read
from kernvet.engine.reports.terminal import harmless

_PARTS = Path(__file__).parent / "page"


def render(report: Report) -> str:
    page, style, script = (
        (_PARTS / f"report.{kind}").read_text(encoding="utf-8") for kind in ("html", "css", "js")
    )
    return Template(page).substitute(
        style=style,
        style_hash=_hash(style),
        script=script,
        script_hash=_hash(script),
        data=json.dumps(_data(report), separators=(",", ":")).replace("<", "\\u003c"),
    )


def _hash(text: str) -> str:
    return f"sha256-{b64encode(sha256(text.encode()).digest()).decode()}"


def _data(report: Report) -> dict[str, object]:
    excerpts = Excerpts(report)
    helps: dict[str | None, int] = {}

    def source(at: Location) -> list[object]:
        return [harmless(place(report, at)), at.line, *map(harmless, excerpts.at(at) or ())]

    findings = [
        [
            *(severity or f.severity, f.rule, report.shown(f.at), f.function, harmless(f.message)),
            helps.setdefault(f.help, len(helps)),
            [source(at) for at in dict.fromkeys((f.at, *f.related))],
        ]
        for severity, group in ((None, report.findings), ("undecided", report.undecided))
        for f in group
    ]
    return {
        "title": report.root.name,
        "summary": f"{what_was_read(report)} {what_was_found(report)}",
        "unchecked": list(map(harmless, what_was_left(report))),
        "files": report.files,
        "findings": findings,
        "helps": list(helps),
        "kernels": [
            [k.at.function, harmless(place(report, k.at)), k.variant, k.args, k.local_bytes]
            for k in report.inventory
        ],
        "limits": sorted(report.local_limits.items(), key=lambda limit: limit[1]),
    }
