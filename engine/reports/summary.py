"""The counts that close a report."""

from collections import Counter
from collections.abc import Iterable, Iterator

from kernvet.engine.findings import SEVERITIES, Comparison, Finding, Report


def counted(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def by_severity(findings: Iterable[Finding]) -> str:
    counts = Counter(finding.severity for finding in findings)
    return ", ".join(counted(counts[name], name) for name in reversed(SEVERITIES) if counts[name])


def what_was_read(report: Report) -> str:
    partial = f", {report.partial_files:,} only in part" if report.partial_files else ""
    partial += f", {report.unread_files:,} not at all" if report.unread_files else ""
    kernels = counted(report.kernels, "kernel")
    if isinstance(report, Comparison):
        old, new = report.old, report.new
        before = counted(report.old_kernels, "kernel")
        return f"Compared {old.name} ({before}) with {new.name} ({kernels})."
    formats = ", ".join(f"{count:,} {name}" for name, count in report.formats.items())
    launches = counted(report.launches, "launch", "launches")
    return f"Read {counted(report.files, 'file')} ({formats}){partial}: {kernels}, {launches}."


def what_was_not_checked(report: Report) -> list[str]:
    return list(map(str, report.unchecked))


def coverage_gaps(report: Report) -> Iterator[str]:
    """All that was not checked, for the formats that have no summary."""
    if report.partial_files or report.unread_files:
        yield what_was_read(report)
    yield from what_was_not_checked(report)


def summary_lines(report: Report) -> list[str]:
    return [*what_was_not_checked(report), what_was_read(report), what_was_found(report)]


def what_was_found(report: Report) -> str:
    noun = "changes" if isinstance(report, Comparison) else "faults"
    nothing = f"no new {noun}" if report.baselined else f"no {noun}"
    others = {
        "undecided": len(report.undecided),
        "suppressed": report.suppressed,
        "in the baseline": report.baselined,
        "mended since the baseline": report.mended,
    }
    parts = [f"{count:,} {name}" for name, count in others.items() if count]
    return f"Found {'; '.join([by_severity(report.findings) or nothing, *parts])}."
