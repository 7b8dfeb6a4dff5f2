"""A baseline lists the findings that a team has accepted, so that only new ones show.

Each entry matches one finding at most: a second fault of the same kind is new. An entry matches by
its message or, once its rule has been reworded, by the code that it points at.
"""

import json
import os
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Final, NamedTuple, TypeVar

from kernvet.engine.errors import KernvetError
from kernvet.engine.findings import Finding, Report
from kernvet.engine.output import write_file
from kernvet.engine.reports.excerpts import Excerpts
from kernvet.engine.reports.fingerprints import digest, normalized_code, unnumbered
from kernvet.engine.reports.wording import may_be_reworded, normalized_message

AnyReport = TypeVar("AnyReport", bound=Report)

VERSION: Final = 2
"""Version 1 has no wordings and no later errors, and its `code` is of the whole line."""

_LACK_IN_KERNEL = r", but (?P<device>.+) lacks (?P<extension>cl_khr_fp\d+)"
_LACK_AT_FIRST_USE = r"^(?P<device>.+?) cannot build this.* lacks (?P<extension>cl_khr_fp\d+)"


class Entry(NamedTuple):
    path: str
    function: str
    rule: str
    message: str
    code: str
    """A hash of the source that the finding points at."""


class Baseline(NamedTuple):
    version: int
    wordings: dict[str, str]
    """By rule, a hash of all that its messages were made from."""
    entries: list[Entry]


def write_baseline(report: Report, path: Path) -> Baseline:
    """JSON with one entry a line, in an order that moving code does not change."""
    entries = sorted(_entries(report, _with_later_errors(report, VERSION), VERSION))
    wordings = _wordings(report, {entry.rule for entry in entries})
    listed = ",".join(f"\n  {json.dumps(entry._asdict())}" for entry in entries)
    head = f'"kernvet_baseline": {VERSION}, "wordings": {json.dumps(wordings, sort_keys=True)}'
    write_file(path, f'{{{head}, "findings": [{listed}\n]}}\n'.encode())
    return Baseline(VERSION, wordings, entries)


def load_baseline(path: Path) -> Baseline:
    try:
        document = json.loads(path.read_bytes())
        version = document["kernvet_baseline"]
        if version not in (1, VERSION):
            raise KernvetError(f"the baseline {path} has version {version!r}, not 1 or {VERSION}")
        entries = [Entry(**entry) for entry in document["findings"]]
        if not all(isinstance(value, str) for entry in entries for value in entry):
            raise TypeError
        return Baseline(version, dict(document.get("wordings", {})), entries)
    except OSError as error:
        raise KernvetError(f"cannot read the baseline {path}: {error.strerror}") from error
    except json.JSONDecodeError as error:
        message = f"{path}:{error.lineno}:{error.colno}: this baseline is not JSON: {error.msg}"
        raise KernvetError(message, str(path), error.lineno, error.colno) from error
    except (ValueError, LookupError, TypeError, RecursionError) as error:
        raise KernvetError(f"{path} is not a baseline; --write-baseline writes one") from error


def without_known(report: AnyReport, baseline: Baseline) -> AnyReport:
    """If a file's first error is accepted, the first of its later ones that is not is reported."""
    findings = _with_later_errors(report, baseline.version)
    accepted = dict(enumerate(baseline.entries))
    current = dict(enumerate(_entries(report, findings, baseline.version)))
    wordings = _wordings(report, {entry.rule for entry in accepted.values()})
    reworded = {rule for rule, now in wordings.items() if baseline.wordings.get(rule) != now}
    matching = _Matching(accepted, current, report.root)
    matching.match_all(reworded)
    if baseline.version == 1:
        matching.match_missing_floats()
    new = {id(findings[index]) for index in current}
    firsts = [
        next((f for f in (first, *first.later) if id(f) in new), None) for first in report.findings
    ]
    ran, covers = report.rules_run, cache(report.covers)
    return replace(
        report,
        findings=sorted(dict.fromkeys(filter(None, firsts)), key=Finding.sort_key),
        baselined=sum(id(finding) not in new for finding in report.findings),
        mended=sum(entry.rule in ran and covers(entry.path) for entry in accepted.values()),
    )


class _Matching:
    """Removes the pairs of an accepted and a current entry that are the same finding."""

    def __init__(self, accepted: dict[int, Entry], current: dict[int, Entry], root: Path) -> None:
        self.accepted, self.current = accepted, current
        self.listed = {entry.path for entry in accepted.values()}
        self.is_gone = cache(lambda path: not os.path.lexists(root / path))

    def match_all(self, reworded: Collection[str]) -> None:
        """The strictest comparison goes first: same path, then same name, then any new file."""
        for file_key in str, self.file_name, self.any_file:
            self.match(file_key, lambda entry: (digest(entry.message), entry.code))
            self.match(file_key, lambda entry: digest(entry.message))
            self.match(
                file_key,
                lambda entry: entry.code,
                lambda old, new: old.rule in reworded and may_be_reworded(old.message, new.message),
            )

    def match_missing_floats(self) -> None:
        """Version 1 reported a missing float type on each kernel. Now its first use has it."""

        def lacks(entries: dict[int, Entry], pattern: str) -> dict[int, Hashable]:
            return {
                index: (entry.path, found["device"], found["extension"])
                for index, entry in entries.items()
                if entry.rule == "device-feature" and (found := re.search(pattern, entry.message))
            }

        old, new = lacks(self.accepted, _LACK_IN_KERNEL), lacks(self.current, _LACK_AT_FIRST_USE)
        moved = {*old.values()} & {*new.values()}
        for entries, found in (self.accepted, old), (self.current, new):
            for index, lack in found.items():
                if lack in moved:
                    del entries[index]

    def file_name(self, path: str) -> str | None:
        return path.rpartition("/")[2] if self.any_file(path) else None

    def any_file(self, path: str) -> str | None:
        """A file that is gone may have been renamed to any file that the baseline lacks."""
        return "renamed" if path not in self.listed or self.is_gone(path) else None

    def match(
        self,
        file_key: Callable[[str], str | None],
        content_key: Callable[[Entry], Hashable],
        fits: Callable[[Entry, Entry], bool] = lambda _old, _new: True,
    ) -> None:
        def keyed(entries: dict[int, Entry]) -> list[tuple[Hashable, int]]:
            return [
                ((place, entry.rule, entry.function, content_key(entry)), index)
                for index, entry in entries.items()
                if (place := file_key(entry.path)) is not None
            ]

        candidates = defaultdict(list)
        for key, index in keyed(self.accepted):
            candidates[key].append(index)
        for key, index in keyed(self.current):
            for old in candidates[key]:
                if fits(self.accepted[old], self.current[index]):
                    candidates[key].remove(old)
                    del self.accepted[old], self.current[index]
                    break


def _with_later_errors(report: Report, version: int) -> list[Finding]:
    """In version 1 a file's first error stands for those with its message or on its line."""

    def repeats(first: Finding, later: Finding) -> bool:
        return later.message == first.message or later.at[:2] == first.at[:2]

    return [
        each
        for first in report.findings
        for each in (first, *(f for f in first.later if version > 1 or not repeats(first, f)))
    ]


def _wordings(report: Report, ids: Collection[str]) -> dict[str, str]:
    """Some messages come from the readers, so any release may reword them."""
    from importlib.metadata import version  # It is slow to load.

    release = version("kernvet")
    return {r.id: digest(release, r.wording)[:8] for r in report.rules if r.id in ids}


def _entries(report: Report, findings: Sequence[Finding], version: int) -> list[Entry]:
    excerpts = Excerpts(report)

    def code(finding: Finding) -> str:
        if version == 1:
            return digest(line.text)[:8] if (line := excerpts.at(finding.at)) else ""
        return digest(normalized_code(finding, excerpts))[:8]

    return [
        Entry(f.path, unnumbered(f.function), f.rule, normalized_message(f), code(f))
        for f in findings
    ]
