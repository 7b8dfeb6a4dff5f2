"""`kernvet rules test`: compares findings with the `kernvet-expect:` comments of sample files."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from kernvet.engine.commands.audit.reporting import COUNTS, report_of
from kernvet.engine.commands.audit.selection import chosen_ids
from kernvet.engine.errors import KernvetError
from kernvet.engine.findings import Finding, Location, Report
from kernvet.engine.globs import compile_globs
from kernvet.engine.paths import project_path
from kernvet.engine.project import Project, locate
from kernvet.engine.reports.concise import place
from kernvet.engine.reports.summary import counted
from kernvet.engine.reports.terminal import harmless_lines
from kernvet.engine.rules.diagnostics import suggestion
from kernvet.engine.rules.plans import Plans
from kernvet.engine.rules.program import Program
from kernvet.engine.rules.ruleset import is_builtin
from kernvet.engine.workspace.discovery import find_files, nothing_found
from kernvet.engine.workspace.session import Request, load_plans, open_session

MARK = "kernvet-expect:"
_COMMENTS = (
    f'(d.file.path, d.applies_to, d.text) for d in directives if d.text.startswith("{MARK}")'
)

_Expectation = tuple[str, int, str]
"""A path, a line and a rule."""


@dataclass(slots=True)
class Outcome:
    files: int = 0
    expectations: int = 0
    failures: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def text(self) -> str:
        tested = f"{counted(self.expectations, 'expectation')} in {counted(self.files, 'file')}"
        verdict = counted(len(self.failures), "failure") if self.failures else "all met"
        lines = [*self.failures, *self.notes, f"Tested {tested}: {verdict}."]
        return harmless_lines(lines)


def run_samples(project: Project, select: Collection[str] = ()) -> Outcome:
    """The files under one rules file are audited together, and apart from all others."""
    outcome, groups = Outcome(), list(_groups(project))
    known = list(dict.fromkeys(id_ for _, plans in groups for id_ in plans.program.rules))
    selected = chosen_ids(known, select, ())
    for group, plans in groups:
        program = plans.program
        rules = [rule for id_, rule in program.rules.items() if id_ in selected and not rule.is_off]
        request = Request(rules=[rule.id for rule in rules], queries=COUNTS)
        with open_session(group, plans, request) as session:
            report, comments = report_of(session, request.rules), session.query(_COMMENTS)
        expected = {
            (path, line, name)
            for path, line, text in comments
            for name in re.findall(r"[^\s,]+", text.removeprefix(MARK).split(" --")[0]) or [""]
            if name in selected or name not in program.rules
        }
        outcome.files += report.files
        outcome.expectations += len(expected)
        outcome.failures += _failures(program, report, expected)
        outcome.notes += [_line(report, row, "undecided") for row in report.undecided]
        tested = {name for *_, name in expected}
        for rule in rules:
            if rule.id not in tested and not is_builtin(rule.source.id.span):
                outcome.notes.append(f"note: no sample expects {rule.id}")
    if not outcome.expectations:
        files = counted(outcome.files, "file")
        raise KernvetError(f"no test ran: no comment in {files} says `{MARK} RULE`")
    return outcome


def _groups(project: Project) -> Iterator[tuple[Project, Plans]]:
    """Audits often exclude samples, so a pattern that matches a named path is ignored."""
    options = replace(project.options, db=project.options.db or ":memory:")
    by_rules: dict[Path | None, list[Path]] = defaultdict(list)
    for file in find_files(project.paths, project.root, ()):
        by_rules[locate(file, options).rules_path].append(file)
    if not by_rules:
        raise nothing_found(project.paths)
    for rules_path, files in sorted(by_rules.items(), key=lambda item: str(item[0])):
        group = locate(files, replace(options, rules=rules_path)) if rules_path else project
        plans = load_plans(group)
        named = [project_path(path, group.root) + "/" * path.is_dir() for path in project.paths]
        patterns = plans.ruleset.exclude
        hiding = compile_globs(
            p for p in patterns if not any(compile_globs([p]).match_files(named))
        )
        if kept := [f for f in files if not hiding.match_file(project_path(f, group.root))]:
            yield replace(group, paths=kept, database=str(options.db)), plans


def _failures(program: Program, report: Report, expected: set[_Expectation]) -> list[str]:
    """A finding that has no line meets an expectation anywhere in its file."""
    found = {(f.path, f.line, f.rule) for f in report.findings}
    undecided = {(f.path, f.line, f.rule) for f in report.undecided}
    wanted = {(path, at, rule) for path, line, rule in expected for at in (line, None)}
    failures = [
        (f.path, f.line or 0, _line(report, f, "extra"))
        for f in report.findings
        if (f.path, f.line, f.rule) not in wanted
    ]
    for path, line, rule in expected:
        if found.isdisjoint([(path, line, rule), (path, None, rule)]):
            reason = "it is undecided" if (path, line, rule) in undecided else _why(program, rule)
            at = place(report, Location(path, line))
            failures.append((path, line, f"{at}: missed[{rule}]: {reason}"))
    return [text for *_, text in sorted(failures)]


def _why(program: Program, rule: str) -> str:
    if rule not in program.rules:
        return f"there is no such rule; {suggestion(rule, program.rules)}"
    if program.rules[rule].is_off:
        return "the rule is off"
    return "the rule finds nothing here; `kernvet rules explain` tells why"


def _line(report: Report, finding: Finding, verdict: str) -> str:
    return f"{place(report, finding.at)}: {verdict}[{finding.rule}]: {finding.message}"
