"""One audit: a project's files in the database, and the rules to run on them."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from sqlalchemy import Connection

from kernvet.engine.errors import KernvetError
from kernvet.engine.findings import Finding, Report
from kernvet.engine.pipeline.discovery import Survey
from kernvet.engine.pipeline.memo import Memo, inputs_digest
from kernvet.engine.pipeline.snapshot import Snapshot, open_snapshot
from kernvet.engine.project import Project
from kernvet.engine.rules.diagnostics import suggestion
from kernvet.engine.rules.evaluation import Evaluator, Verdicts
from kernvet.engine.rules.loading import load_rules
from kernvet.engine.rules.program import Program, Rule, check_rules
from kernvet.engine.rules.ruleset import TARGETS
from kernvet.engine.store.driver import Driver

_SUMMARY = """
    len({p.file.origin.path for p in problems if rule_of_problem(p) is None}),
    len({p.file.origin.path for p in problems
         if rule_of_problem(p) is None and is_wholly_unread(p.file.origin)}),
    len({f"{k.file.path}:{k.line}:{k.column}:{k.label}:{k.name}" for k in kernels}),
    len(launches)
"""


@dataclass(frozen=True, slots=True)
class Session:
    project: Project
    program: Program
    survey: Survey
    driver: Driver
    evaluator: Evaluator
    new_evaluator: Callable[[], Evaluator]
    memo: Memo
    context: str
    """A hash of all that any rule may use, beside the units."""

    @property
    def files(self) -> Mapping[Path, str]:
        return self.survey.supported

    @property
    def connection(self) -> Connection:
        return self.driver.connection

    def query(self, expression: str) -> list[tuple[Any, ...]]:
        return self.evaluator.rows(self.program.query(expression))

    def inputs_of(self, rule: Rule) -> str:
        return inputs_digest(self.context, rule.source, list(rule.checks))

    def verdicts(self, rule: Rule) -> Verdicts:
        inputs = self.inputs_of(rule)
        verdicts = self.memo.recall(rule.id, inputs, Verdicts)
        if verdicts is None:
            verdicts = self.evaluator.verdicts(rule)
            self.memo.remember(rule.id, inputs, verdicts)
            self.driver.release()
        return verdicts

    def report(self, rules: Collection[Rule] | None = None) -> Report:
        """Equal findings are one, as when several variants of a file have the same fault."""
        findings: set[Finding] = set()
        undecided: set[Finding] = set()
        rules = chosen_rules(self.program, self.program.rules) if rules is None else rules
        for done, rule in enumerate(rules, 1):
            verdicts = self.verdicts(rule)
            findings.update(verdicts.findings)
            undecided.update(verdicts.undecided)
            if progress := self.project.options.progress:
                progress("Checking", done, len(rules))
        [(faulty_files, unread_files, kernels, launches)] = self.query(_SUMMARY)
        return Report(
            self.project.root,
            sorted(findings, key=Finding.sort_key),
            sorted(undecided, key=Finding.sort_key),
            dict(sorted(Counter(self.files.values()).items())),
            faulty_files - unread_files,
            kernels,
            launches,
            unread_files=unread_files,
            unchecked=self.survey.omissions(),
        )


def load_program(project: Project) -> Program:
    return check_rules(load_rules(project.rules_path, project.options.profiles))


@contextmanager
def open_session(
    project: Project,
    program: Program,
    default_target: str | None = None,
    forced_target: str | None = None,
    previous: Project | None = None,
) -> Iterator[Session]:
    """`previous` is the old side of a comparison."""
    with (
        open_snapshot(project, program.ruleset, previous) as snapshot,
        session_over(snapshot, program, default_target, forced_target) as session,
    ):
        yield session


@contextmanager
def session_over(
    snapshot: Snapshot,
    program: Program,
    default_target: str | None = None,
    forced_target: str | None = None,
) -> Iterator[Session]:
    project, ruleset = snapshot.project, program.ruleset
    target = project.options.target or ruleset.target or default_target
    if target not in (None, *TARGETS):
        raise KernvetError(f"unknown target '{target}'; {suggestion(target or '', TARGETS)}")
    settings = {"requested_target": target, "forced_target": forced_target}
    context = inputs_digest(settings, replace(ruleset, rules={}, diff_rules={}, suppress=[]))
    with snapshot.selected() as audit_id:
        driver, memo = snapshot.driver, Memo(snapshot.driver, audit_id)
        new = partial(Evaluator, driver.connection, program, settings, ruleset.devices)
        yield Session(project, program, snapshot.survey, driver, new(), new, memo, context)
    memo.save(program.rules)


def chosen_rules(program: Program, ids: Collection[str]) -> list[Rule]:
    """Those with these ids that are not turned off."""
    return [rule for id_, rule in program.rules.items() if id_ in ids and not rule.is_off]
