"""Makes the report of an audit: the rules' findings, less the suppressed, and the summary."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Final

from kernvet.engine.commands.audit import unused_settings
from kernvet.engine.commands.audit.reporting import COUNTS, report_of
from kernvet.engine.commands.audit.selection import TURNED_OFF, chosen_ids, runnable_ids
from kernvet.engine.errors import KernvetError
from kernvet.engine.findings import (
    INCOMPLETE_READ,
    SEVERITIES,
    Finding,
    KernelSummary,
    Location,
    Omission,
    Report,
    RuleSummary,
)
from kernvet.engine.project import Project
from kernvet.engine.reports import suppressions
from kernvet.engine.reports.suppressions import Comment, Suppressions, suppress
from kernvet.engine.rules.plans import Plans
from kernvet.engine.rules.ruleset import RuleSet
from kernvet.engine.workspace.session import Request, Session, load_plans, open_session

_NO_DEVICE = "no device profile; pass --profile"
_OWN_RULES = {
    "suppression_severity": suppressions.HELP,
    "setting_severity": {unused_settings.RULE: unused_settings.HELP},
}
"""The help of the rules that are no queries, by the mapping that holds their severities."""

COMMENTS: Final = """
    (d.file.path, d.line, d.column, d.file.is_old, d.text, d.applies_to) for d in directives
"""
_STATES_DEVICE = """
    (m.environment == "target_env" or is_cuda(m), any(f.is_kernel for f in m.functions))
    for m in modules
"""
_ERRORS = """
    (p.file.origin.path, p.file.variant, problem_text(p), p.file.path, p.line, p.column,
     p.function.name)
    for p in problems if p.file.format == "opencl-c" and rule_of_problem(p) is None
"""
_KERNELS = "(k.file.path, k.line, k.column, k.label, k.name, k.file.variant"
_LOCAL_BYTES = f"{_KERNELS}, local_bytes(k)) for k in kernels"
_PARAMS = f"{_KERNELS}, p.index, p.spelling, p.name) for k in kernels for p in k.params"


@dataclass(frozen=True)
class Audit:
    """What an audit is asked for."""

    plans: Plans
    select: Collection[str] = ()
    ignore: Collection[str] = ()
    inventory: bool = False
    later_errors: bool = False

    @property
    def request(self) -> Request:
        queries = [*COUNTS, COMMENTS, _STATES_DEVICE]
        queries += [_LOCAL_BYTES, _PARAMS] * self.inventory + [_ERRORS] * self.later_errors
        rules = [id_ for id_ in self.plans.ruleset.rules if id_ in self._ids]
        return Request(rules=rules, queries=queries)

    def report(self, session: Session) -> Report:
        ruleset, report = session.ruleset, report_of(session, self._ids)
        findings, not_run = report.findings, self._not_run(session, report)
        report = replace(
            report,
            findings=_with_later_errors(findings, session) if self.later_errors else findings,
            rules=[*report.rules, *(rule for rule in _own_rules(ruleset) if rule.id in self._ids)],
            scope=[str(path) for path in session.project.paths],
            profiles=[device.name for device in ruleset.devices],
            unchecked=[
                *report.unchecked,
                *([Omission("rule", not_run, _NO_DEVICE)] if not_run else []),
                *unused_settings.unused_options(session.project),
            ],
        )
        report = _with_unused_settings(report, session)
        suppressing = Suppressions(report, comments_of(session), ruleset.suppress)
        known = [*self._known, *ruleset.diff_rules]
        report = suppress(suppressing, known, self._ids - {*suppressions.HELP, *not_run})
        return _with_inventory(report, session) if self.inventory else report

    @cached_property
    def _known(self) -> list[str]:
        return [*self.plans.ruleset.rules, *(rule.id for rule in _own_rules(self.plans.ruleset))]

    @cached_property
    def _ids(self) -> set[str]:
        return runnable_ids(self._known, self.select, self.ignore, self._obstacles)

    @cached_property
    def _obstacles(self) -> dict[str, str]:
        """Why each rule that cannot run cannot."""
        ruleset = self.plans.ruleset
        return {
            id_: _NO_DEVICE if rule.checks else TURNED_OFF
            for id_, rule in self.plans.rules("sqlite").rules.items()
            if len(rule.checks) == (0 if ruleset.devices else rule.device_checks)
        } | {rule.id: TURNED_OFF for rule in _own_rules(ruleset) if rule.severity == "off"}

    def _not_run(self, session: Session, report: Report) -> list[str]:
        """The chosen rules that lack a device for some kernel. A module may state its own."""
        obstacles = self._obstacles
        modules = () if session.ruleset.devices else session.query(_STATES_DEVICE)
        has_any = session.ruleset.devices or any(is_stated for is_stated, _ in modules)
        if not has_any or any(has_kernel and not is_stated for is_stated, has_kernel in modules):
            # A rule may also have cases that need no device.
            reported = {row.rule for row in (*report.findings, *report.undecided)}
            obstacles = {
                id_: _NO_DEVICE
                for id_, rule in self.plans.rules("sqlite").rules.items()
                if rule.device_checks and id_ not in reported
            } | obstacles
        if not has_any:
            runnable_ids(self._known, self.select, self.ignore, obstacles)  # For its error.
        chosen = chosen_ids(self._known, self.select, self.ignore)
        return sorted(id_ for id_ in chosen if obstacles.get(id_) == _NO_DEVICE)


def audit(
    project: Project,
    select: Collection[str] = (),
    ignore: Collection[str] = (),
    inventory: bool = False,
    later_errors: bool = False,
) -> Report:
    wanted = Audit(load_plans(project), select, ignore, inventory, later_errors)
    with open_session(project, wanted.plans, wanted.request) as session:
        return wanted.report(session)


def comments_of(session: Session) -> Collection[Comment]:
    return dict.fromkeys(
        (Location(path, line, column, is_old=is_old), text, applies_to)
        for path, line, column, is_old, text, applies_to in session.query(COMMENTS)
    )


def _own_rules(ruleset: RuleSet) -> Iterator[RuleSummary]:
    for mapping, helps in _OWN_RULES.items():
        table = ruleset.mappings.get(mapping)
        for id_, help_ in helps.items():
            severity = table.get(id_) if isinstance(table, dict) else None
            if severity not in (*SEVERITIES, "off"):
                raise KernvetError(f"`{mapping}` must give {id_} {', '.join(SEVERITIES)} or off")
            yield RuleSummary(id_, str(severity), help_)


def _with_unused_settings(report: Report, session: Session) -> Report:
    unused = [
        Finding(rule.id, str(rule.severity), message, at, rule.help)
        for rule in report.rules
        if rule.id == unused_settings.RULE
        for message, at in unused_settings.unused_settings(
            session.project, session.ruleset, session.survey
        )
    ]
    if not unused:
        return report
    return replace(report, findings=sorted([*report.findings, *unused], key=Finding.sort_key))


def _with_later_errors(findings: list[Finding], session: Session) -> list[Finding]:
    """Only a file's first error is a finding. A baseline must know the others too."""
    if all(finding.rule != INCOMPLETE_READ for finding in findings):
        return findings
    by_unit = defaultdict(list)
    for origin, variant, text, path, line, column, function in session.query(_ERRORS):
        by_unit[origin, variant].append((Location(path, line, column, None, function), str(text)))
    later: dict[Location, list[tuple[Location, str, str]]] = defaultdict(list)
    for (first, first_text), *rest in by_unit.values():
        later[first] += [(at, first_text, text) for at, text in rest]

    def followed(first: Finding) -> Finding:
        others = dict.fromkeys(
            replace(first, at=at, message=first.message.replace(first_text, text))
            for at, first_text, text in later[first.at]
        )
        return replace(first, later=tuple(others))

    return [followed(f) if f.rule == INCOMPLETE_READ else f for f in findings]


def _with_inventory(report: Report, session: Session) -> Report:
    kernels = {
        (*place, variant): KernelSummary(
            Location(*place), variant, [], size if isinstance(size, int) else None
        )
        for *place, variant, size in session.query(_LOCAL_BYTES)
    }
    args: dict[tuple[object, ...], dict[int, str]] = {key: {} for key in kernels}
    for *key, index, spelling, name in session.query(_PARAMS):
        args[tuple(key)][index] = f"{spelling} {name or ''}".replace("* ", "*").strip()
    limits = {d.name: n for d in session.ruleset.devices if (n := d.limits.get("local_mem_size"))}
    inventory = [kernel._replace(args=list(args[key].values())) for key, kernel in kernels.items()]
    return replace(report, inventory=inventory, local_limits=limits)
