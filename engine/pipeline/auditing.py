"""Makes the report of an audit: the rules' findings, less the suppressed, and what frames them."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace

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
from kernvet.engine.pipeline import settings
from kernvet.engine.pipeline.selection import TURNED_OFF, chosen_ids, runnable_ids
from kernvet.engine.pipeline.session import Session, chosen_rules
from kernvet.engine.review import suppressions
from kernvet.engine.review.fingerprints import digest
from kernvet.engine.review.suppressions import Comment, Suppressions, suppress
from kernvet.engine.review.wording import wording_of
from kernvet.engine.rules.nodes import AllRows, Constant
from kernvet.engine.rules.program import Program, Rule
from kernvet.engine.rules.ruleset import RuleSet

_NO_DEVICE = "no device profile; pass --profile"
_OWN_RULES = {
    "suppression_severity": suppressions.HELP,
    "setting_severity": {settings.UNUSED_SETTING: settings.HELP},
}
"""The help of the rules that are no queries, by the mapping that holds their severities."""

_COMMENTS = """
    (d.file.path, d.line, d.column, d.file.is_old, d.text, d.applies_to) for d in directives
"""
_ERRORS = """
    (p.file.origin.path, p.file.variant, problem_text(p), p.file.path, p.line, p.column, p.function)
    for p in problems if p.file.format == "opencl-c" and rule_of_problem(p) is None
"""
_KERNELS = "(k.file.path, k.line, k.column, k.label, k.name, k.file.variant"
_LOCAL_BYTES = f"{_KERNELS}, local_bytes(k)) for k in kernels"
_PARAMS = f"{_KERNELS}, p.index, p.spelling, p.name) for k in kernels for p in k.params"


def full_report(
    session: Session,
    select: Collection[str] = (),
    ignore: Collection[str] = (),
    inventory: bool = False,
    later_errors: bool = False,
) -> Report:
    program, project = session.program, session.project
    own = list(_own_rules(program))
    known = [*program.rules, *(rule.id for rule in own)]
    obstacles = _obstacles(session) | {r.id: TURNED_OFF for r in own if r.severity == "off"}
    ids = runnable_ids(known, select, ignore, obstacles)
    rules = chosen_rules(program, ids)
    report = session.report(rules)
    report = replace(
        report,
        findings=_with_later_errors(report.findings, session) if later_errors else report.findings,
        rules=[*(_worded(r, program.ruleset) for r in rules), *(r for r in own if r.id in ids)],
        scope=[str(path) for path in project.paths],
        unchecked=[
            *report.unchecked,
            *_not_run(chosen_ids(known, select, ignore), obstacles),
            *settings.unused_options(project),
        ],
    )
    report = _with_unused_settings(report, session)
    excuses = Suppressions(report, comments_of(session), program.ruleset.suppress)
    report = suppress(
        excuses, [*known, *program.ruleset.diff_rules], ids - suppressions.HELP.keys()
    )
    return _with_inventory(report, session) if inventory else report


def summary_of(rule: Rule) -> RuleSummary:
    """Help that differs from finding to finding is left out, and so is such a severity."""
    checks = rule.checks.values()
    severities = {c.severity.value if isinstance(c.severity, Constant) else None for c in checks}
    helps = [c.help[0] for c in checks if len(c.help) == 1 and isinstance(c.help[0], str)]
    severity = next((name for name in SEVERITIES if severities == {name}), None)
    return RuleSummary(rule.id, severity, " ".join(dict.fromkeys(helps)) or None)


def comments_of(session: Session) -> Collection[Comment]:
    return dict.fromkeys(
        (Location(path, line, column, is_old=is_old), text, applies_to)
        for path, line, column, is_old, text, applies_to in session.query(_COMMENTS)
    )


def _worded(rule: Rule, ruleset: RuleSet) -> RuleSummary:
    return summary_of(rule)._replace(wording=digest(*wording_of(rule.source, ruleset)))


def _own_rules(program: Program) -> Iterator[RuleSummary]:
    for mapping, helps in _OWN_RULES.items():
        table = program.ruleset.mappings.get(mapping)
        for id_, help_ in helps.items():
            severity = table.get(id_) if isinstance(table, dict) else None
            if severity not in (*SEVERITIES, "off"):
                raise KernvetError(f"`{mapping}` must give {id_} {', '.join(SEVERITIES)} or off")
            yield RuleSummary(id_, str(severity), help_)


def _obstacles(session: Session) -> dict[str, str]:
    """Why each rule that cannot run cannot."""
    [(has_devices,)] = session.query("len(devices) > 0")
    return {
        id_: TURNED_OFF if rule.is_off else _NO_DEVICE
        for id_, rule in session.program.rules.items()
        if rule.is_off or (not has_devices and _needs_devices(rule))
    }


def _needs_devices(rule: Rule) -> bool:
    return all(
        any(isinstance(c.node, AllRows) and c.node.row == "device" for c in check.clauses)
        for check in rule.checks.values()
        if not check.is_off
    )


def _not_run(chosen: Collection[str], obstacles: Mapping[str, str]) -> Iterator[Omission]:
    """A rule that is turned off was not chosen."""
    if ids := sorted(id_ for id_ in chosen if obstacles.get(id_) == _NO_DEVICE):
        yield Omission("rule", ids, _NO_DEVICE)


def _with_unused_settings(report: Report, session: Session) -> Report:
    unused = [
        Finding(rule.id, str(rule.severity), message, at, rule.help)
        for rule in report.rules
        if rule.id == settings.UNUSED_SETTING
        for message, at in settings.unused_settings(
            session.project, session.program.ruleset, session.survey
        )
    ]
    findings = sorted([*report.findings, *unused], key=Finding.sort_key) if unused else None
    return replace(report, findings=findings or report.findings)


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
    limits = session.query("(d.name, d.local_mem_size) for d in devices if d.local_mem_size")
    inventory = [kernel._replace(args=list(args[key].values())) for key, kernel in kernels.items()]
    return replace(report, inventory=inventory, local_limits=dict(limits))
