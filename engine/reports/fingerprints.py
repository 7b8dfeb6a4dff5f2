"""What a finding is, apart from where it stands and how it is worded.

Its essence is its rule, its function and the code that it points at. So it outlasts moved lines,
reformatting, renumbered SPIR-V, renamed files and reworded messages.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from hashlib import blake2b

from kernvet.engine.findings import Finding, Report
from kernvet.engine.reports.excerpts import Excerpts

_NUMBERED_VALUE = re.compile(r"(?<=%)\d+\b")


def unnumbered(text: str | None) -> str:
    return _NUMBERED_VALUE.sub("_", text or "")


def lasting_code(finding: Finding, excerpts: Excerpts) -> str:
    """A finding on a function's name is about all of it, or about the related place within it."""
    code = excerpts.phrase(finding.at)
    if finding.function and re.match(rf"[^(]*?(?<!\w){re.escape(finding.function)}\s*\(", code):
        code = " ".join(map(excerpts.phrase, finding.own_places[1:]))
    return unnumbered(code)


def digest(*texts: str) -> str:
    """Blind to blanks."""
    data = "".join("\0".join(texts).split()).encode(errors="backslashreplace")
    return blake2b(data, digest_size=8).hexdigest()


def fingerprints(report: Report, findings: Sequence[Finding]) -> Iterator[str]:
    """Findings of one essence in one file are told apart by their order."""
    excerpts, seen = Excerpts(report), Counter[tuple[str, str]]()
    for finding in findings:
        code = lasting_code(finding, excerpts)
        essence = digest(finding.rule, unnumbered(finding.function), code)
        seen[finding.path, essence] += 1
        yield f"{essence}:{seen[finding.path, essence]}"
