"""One line a finding, in the form that compilers use and editors jump from."""

from kernvet.engine.findings import Finding, Location, Report
from kernvet.engine.reports.terminal import PLAIN, Terminal


def render(report: Report, terminal: Terminal = PLAIN) -> str:
    return "".join(f"{one_line(report, finding, terminal)}\n" for finding in report.findings)


def one_line(report: Report, finding: Finding, terminal: Terminal) -> str:
    verdict = terminal.paint(f"{finding.severity}:", finding.severity)
    rule = terminal.paint(f"[{finding.rule}]", "dim")
    where = terminal.paint(place(report, finding.at))
    reason = f" ({finding.help})" if finding.severity == "undecided" and finding.help else ""
    return f"{where}: {verdict} {terminal.paint(finding.message + reason)} {rule}"


def place(report: Report, at: Location) -> str:
    numbers = "".join(f":{number}" for number in (at.line, at.column) if number)
    inside = ", ".join(filter(None, [at.function and f"in {at.function}", at.label]))
    return report.shown(at) + (numbers or (f" ({inside})" if inside else ""))
