"""Suppressions, baselines, and a module with `render` for each format."""

from collections.abc import Iterator
from dataclasses import replace
from importlib import import_module
from typing import Final

from kernvet.engine.findings import Finding, Report
from kernvet.engine.reports.summary import summary_lines
from kernvet.engine.reports.terminal import PLAIN, Terminal

FORMATS: Final = ("text", "concise", "json", "sarif", "junit", "html")


def render(
    format_: str, report: Report, terminal: Terminal = PLAIN, undecided: bool = False
) -> str:
    """The formats for people list the undecided rows only on request."""
    module = import_module(f"{__name__}.{format_}")
    is_for_people = format_ in ("text", "concise")
    if is_for_people and undecided:
        rows = [replace(row, severity="undecided") for row in report.undecided]
        report = replace(report, findings=sorted([*report.findings, *rows], key=Finding.sort_key))
    rendered: str = module.render(report, terminal) if is_for_people else module.render(report)
    return rendered


def notices(format_: str, report: Report, goes_to_file: bool) -> Iterator[str]:
    """For standard error: the summary, if the user will not see it, and what did not fit."""
    if goes_to_file or format_ == "concise":
        yield from summary_lines(report)
    if format_ == "sarif":
        from kernvet.engine.reports.sarif import overflow_warning

        if left_out := overflow_warning(report):
            yield f"warning: {left_out}"
