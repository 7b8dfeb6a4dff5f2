"""Fingerprints: hashes of a finding's rule, its function and the code that it points at.

They stay the same when lines move, code is reformatted, SPIR-V is renumbered, files are renamed
or messages are reworded.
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


def normalized_code(finding: Finding, excerpts: Excerpts) -> str:
    """On a function's name, only related places in the function count, not its whole signature."""
    code = excerpts.statement(finding.at)
    if finding.function and re.match(rf"[^(]*?(?<!\w){re.escape(finding.function)}\s*\(", code):
        code = " ".join(map(excerpts.statement, finding.own_places[1:]))
    return unnumbered(code)


def digest(*texts: str) -> str:
    """Ignores whitespace."""
    data = "".join("\0".join(texts).split()).encode(errors="backslashreplace")
    return blake2b(data, digest_size=8).hexdigest()


def fingerprints(report: Report, findings: Sequence[Finding]) -> Iterator[str]:
    """Equal hashes in one file are numbered in their order."""
    excerpts, seen = Excerpts(report), Counter[tuple[str, str]]()
    for finding in findings:
        code = normalized_code(finding, excerpts)
        hash_ = digest(finding.rule, unnumbered(finding.function), code)
        seen[finding.path, hash_] += 1
        yield f"{hash_}:{seen[finding.path, hash_]}"
