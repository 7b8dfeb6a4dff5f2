"""The findings of some rules, with the counts of what they ran on."""

from collections import Counter
from collections.abc import Collection
from typing import Final

from kernvet.engine.findings import Report, distinct
from kernvet.engine.rules.verdicts import findings_of
from kernvet.engine.workspace.session import Session

NOT_WHOLLY_READ: Final = """
    {(p.file.origin.path, is_wholly_unread(p.file.origin))
     for p in problems if rule_of_problem(p) is None}
"""
KERNELS: Final = "(k.file.is_old, k.file.path, k.line, k.column, k.label, k.name) for k in kernels"
_LAUNCHES = "len(m.launches) for m in modules if m.launches"

COUNTS: Final = NOT_WHOLLY_READ, KERNELS, _LAUNCHES
"""The queries that a report needs beside its rules."""


def report_of(session: Session, rule_ids: Collection[str]) -> Report:
    """Equal findings are one, as when several variants of a file have the same fault."""
    rules = [rule for id_, rule in session.plan.rules.items() if id_ in rule_ids and rule.checks]
    rows = session.rows([check.query for rule in rules for check in rule.checks])
    verdicts = [
        verdict
        for rule in rules
        for check in rule.checks
        for verdict in findings_of(rule.summary.id, check, rows[check.query])
    ]
    is_unread = dict[str, bool](sorted(session.query(NOT_WHOLLY_READ)))
    return Report(
        session.project.root,
        distinct(f for f, is_decided in verdicts if is_decided),
        distinct(f for f, is_decided in verdicts if not is_decided),
        dict(sorted(Counter(session.files.values()).items())),
        len(is_unread) - sum(is_unread.values()),
        len({kernel for kernel in session.query(KERNELS) if not kernel[0]}),
        sum(count for (count,) in session.query(_LAUNCHES)),
        rules=[rule.summary for rule in rules],
        unread_files=sum(is_unread.values()),
        unchecked=session.survey.omissions(),
    )
