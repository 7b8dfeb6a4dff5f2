"""Gives the plan for a rule set, from the user's cache if it was compiled before.

Like Python's bytecode, a plan depends on the rules and on kernvet's version, and on no repository.
The built-in rules are compiled apart from the others, so editing a rules file leaves them as
they are. The compiler and SQLAlchemy are loaded only on a miss.
"""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import fields, is_dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Final

from msgspec import MsgspecError, msgpack

from kernvet.engine.errors import KernvetError
from kernvet.engine.hashing import digest, engine_version
from kernvet.engine.output import write_file
from kernvet.engine.paths import cache_folder
from kernvet.engine.rules.diagnostics import Diagnostic, RulesError, Text
from kernvet.engine.rules.limits import TOO_LARGE
from kernvet.engine.rules.plan import Plan
from kernvet.engine.rules.ruleset import BUILTIN, RuleSet, RuleSource, is_builtin

if TYPE_CHECKING:
    from kernvet.engine.rules.program import Program
    from kernvet.engine.rules.sql.planner import Planner

_MOST_PLANS: Final = 200


def plans_folder() -> Path:
    return cache_folder() / "plans"


class Plans:
    def __init__(self, ruleset: RuleSet) -> None:
        self.ruleset = ruleset
        self._rules: dict[str, Plan] = {}
        if ruleset.mistakes:
            self.program  # noqa: B018 - raises them, together with those in expressions

    @cached_property
    def program(self) -> "Program":
        from kernvet.engine.rules.program import check_rules

        return check_rules(self.ruleset)

    def rules(self, dialect: str) -> Plan:
        """All rules, in the order of the rule set, and the query for links."""
        if dialect not in self._rules:
            self._rules[dialect] = self._all_rules(dialect)
        return self._rules[dialect]

    def _all_rules(self, dialect: str) -> Plan:
        ruleset = self.ruleset
        own = {id_: rule for id_, rule in ruleset.rules.items() if not _is_unchanged(rule)}
        plan = Plan()
        # It is only there if the whole rule set was found free of mistakes.
        if ruleset.path:
            changed_diff = [rule for rule in ruleset.diff_rules.values() if not _is_unchanged(rule)]
            subject = own, list(ruleset.rules), changed_diff, self._own_context
            plan = self._plan(dialect, subject, lambda planner: self._add_rules(planner, own))
        originals = ruleset.originals
        plan = self._plan(dialect, originals, lambda p: self._add_originals(p, originals)) | plan
        plan.rules = {id_: plan.rules[id_] for id_ in ruleset.rules}
        return plan

    def queries(self, dialect: str, texts: Sequence[str], is_users: bool = False) -> Plan:
        """Each is named by its text. kernvet's own see the built-in helpers."""

        def add(planner: "Planner") -> None:
            for text in texts:
                written = Text.of(text, "query" if is_users else str(BUILTIN))
                with _within_limits("the query", written):
                    planner.add_query(text, self.program.query(written))

        return (
            self._plan(dialect, (texts, is_users and self._own_context), add) if texts else Plan()
        )

    def _add_rules(self, planner: "Planner", ids: Mapping[str, RuleSource]) -> None:
        for rule in (rule for id_, rule in self.program.rules.items() if id_ in ids):
            with _within_limits(f"the rule '{rule.id}'", rule.source.id):
                planner.add_rule(rule)

    def _add_originals(self, planner: "Planner", originals: Mapping[str, RuleSource]) -> None:
        from kernvet.engine.rules.program import check_rules

        program = check_rules(replace(self.ruleset, rules=dict(originals), path=None))
        planner.add_links(program)
        for rule in program.rules.values():
            planner.add_rule(rule)

    @cached_property
    def _builtin_context(self) -> str:
        """What a rules file can change of that which built-in expressions see."""
        ruleset = self.ruleset
        mappings = [ruleset.mappings[name] for name in ruleset.builtin_mappings]
        replaced = [ruleset.definitions[name] for name in ruleset.replaced]
        return digest(engine_version(), mappings, _plain(replaced))

    @cached_property
    def _own_context(self) -> str:
        own = [d for d in self.ruleset.definitions.values() if not is_builtin(d.head.span)]
        return digest(self.ruleset.mappings, _plain(own))

    def _plan(self, dialect: str, subject: object, add: Callable[["Planner"], None]) -> Plan:
        path = plans_folder() / digest(dialect, self._builtin_context, _plain(subject))
        return _read(path) or _written(path, _compiled(dialect, add))


def _is_unchanged(rule: RuleSource) -> bool:
    return all(is_builtin(text.span) for keys in rule.expanded().values() for text in keys.values())


def _compiled(dialect: str, add: Callable[["Planner"], None]) -> Plan:
    from kernvet.engine.rules.sql.planner import Planner

    add(planner := Planner(dialect))
    return planner.plan


def _read(path: Path) -> Plan | None:
    try:
        return msgpack.decode(path.read_bytes(), type=Plan)
    except (OSError, MsgspecError):
        return None


def _written(path: Path, plan: Plan) -> Plan:
    """A cache that cannot be written costs only time."""
    with suppress(KernvetError, OSError):
        if path.is_absolute():
            write_file(path, msgpack.encode(plan))
            for old in sorted(path.parent.iterdir(), key=os.path.getatime)[:-_MOST_PLANS]:
                old.unlink()
    return plan


def _plain(value: Any) -> object:
    """What a rules file says, without where it says it."""
    if isinstance(value, Text):
        return value.value, is_builtin(value.span)
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if is_dataclass(value):
        return {field.name: _plain(getattr(value, field.name)) for field in fields(value)}
    return value


@contextmanager
def _within_limits(what: str, text: Text) -> Iterator[None]:
    try:
        yield
    except RecursionError:
        raise RulesError([Diagnostic(text.span, f"{what} {TOO_LARGE[0]}", TOO_LARGE[1])]) from None
