"""The findings of some rules, with the counts of what they ran on."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import replace
from typing import Final

from kernvet.engine.findings import Finding, Report, RuleSummary, Step, distinct
from kernvet.engine.reports.wording import wording_of
from kernvet.engine.rules.ruleset import RuleSet
from kernvet.engine.rules.verdicts import findings_of
from kernvet.engine.workspace.session import Session

NOT_WHOLLY_READ: Final = """
    {(p.file.origin.path, is_wholly_unread(p.file.origin))
     for p in problems if rule_of_problem(p) is None}
"""
KERNELS: Final = "(k.file.is_old, k.file.path, k.line, k.column, k.label, k.name) for k in kernels"
_LAUNCHES = "len(m.launches) for m in modules if m.launches"

_CUDA_PATHS = '{f.path for f in files if f.format in ["cuda", "hip"]}'

COUNTS: Final = NOT_WHOLLY_READ, KERNELS, _LAUNCHES, _CUDA_PATHS
"""The queries that a report needs beside its rules."""

_CODE_OR_PATH = re.compile(r"(`[^`]*`|(?<!\S)\S*(?:/|\.\w+:\d)\S*)")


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
    if paths := {path for (path,) in session.query(_CUDA_PATHS)}:
        verdicts = [(_in_cuda_terms(f, paths, session.ruleset), sure) for f, sure in verdicts]
    is_unread = dict[str, bool](sorted(session.query(NOT_WHOLLY_READ)))
    return Report(
        session.project.root,
        distinct(f for f, is_decided in verdicts if is_decided),
        distinct(f for f, is_decided in verdicts if not is_decided),
        dict(sorted(Counter(session.files.values()).items())),
        len(is_unread) - sum(is_unread.values()),
        len({kernel for kernel in session.query(KERNELS) if not kernel[0]}),
        sum(count for (count,) in session.query(_LAUNCHES)),
        rules=[_with_wording(rule.summary, session.ruleset) for rule in rules],
        unread_files=sum(is_unread.values()),
        unchecked=session.survey.omissions(),
    )


def _with_wording(rule: RuleSummary, ruleset: RuleSet) -> RuleSummary:
    return rule._replace(wording=wording_of(ruleset.rules[rule.id], ruleset))


def _in_cuda_terms(finding: Finding, cuda_paths: Collection[str], ruleset: RuleSet) -> Finding:
    """The built-in rules speak as OpenCL does."""
    if finding.at.path not in cuda_paths or finding.rule not in ruleset.originals:
        return finding
    words = ruleset.mappings.get("cuda_word")

    def reworded(text: str) -> str:
        parts = _CODE_OR_PATH.split(text)
        for word, own in words.items() if isinstance(words, dict) else ():
            parts[::2] = [prose.replace(str(word), str(own)) for prose in parts[::2]]
        return "".join(parts)

    return replace(
        finding,
        message=reworded(finding.message),
        help=finding.help and reworded(finding.help),
        steps=tuple(Step(at, reworded(message)) for at, message in finding.steps),
    )
