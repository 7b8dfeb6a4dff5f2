"""Gives the plan for a rule set, from the user's cache as far as it was compiled before.

Like Python's bytecode, a plan depends on the rules and on kernvet's version, and on no repository.
Each rule is cached under a hash of its checked nodes, which hold all the definitions and mappings
that it uses, so an edit recompiles only the rules that it reaches. Those hashes are cached in turn,
under the rule set's text, so the checker and SQLAlchemy are loaded only on a miss.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import fields, is_dataclass
from functools import cached_property, reduce
from operator import or_
from typing import TYPE_CHECKING, Any

from kernvet.engine.hashing import digest
from kernvet.engine.rules.diagnostics import Diagnostic, RulesError, Text
from kernvet.engine.rules.limits import TOO_LARGE
from kernvet.engine.rules.plan import LINKS, Plan
from kernvet.engine.rules.plan_cache import PlanCache
from kernvet.engine.rules.ruleset import BUILTIN, RuleSet, is_builtin

if TYPE_CHECKING:
    from kernvet.engine.rules.program import Program
    from kernvet.engine.rules.sql.planner import Planner


class Plans:
    def __init__(self, ruleset: RuleSet) -> None:
        self.ruleset = ruleset
        self._rules: dict[str, Plan] = {}
        if ruleset.mistakes:
            self.check()

    def check(self) -> None:
        """Raises all the mistakes of the rule set."""
        self._hashes  # noqa: B018

    @cached_property
    def program(self) -> "Program":
        from kernvet.engine.rules.program import check_rules

        return check_rules(self.ruleset)

    def rules(self, dialect: str) -> Plan:
        """All rules, in the order of the rule set, and the query for links."""
        if dialect not in self._rules:
            keys = {name: (dialect, hash_) for name, hash_ in self._hashes.items()}
            parts = {name: self._cache.read(key, Plan) for name, key in keys.items()}
            if missing := [name for name, part in parts.items() if not part]:
                parts |= self._compile_rules(dialect, missing)
                self._cache.write({keys[name]: parts[name] for name in missing})
            self._rules[dialect] = reduce(or_, filter(None, parts.values()))
        return self._rules[dialect]

    def queries(self, dialect: str, texts: Sequence[str], is_users: bool = False) -> Plan:
        """Each is named by its text. kernvet's own see the built-in helpers."""
        if not texts:
            return Plan()
        key = dialect, tuple(texts), self._builtin_context, is_users and self._own_context
        if not (plan := self._cache.read(key, Plan)):
            plan = self._compile_queries(dialect, texts, "query" if is_users else str(BUILTIN))
            self._cache.write({key: plan})
        return plan

    @cached_property
    def _cache(self) -> PlanCache:
        return PlanCache()

    @cached_property
    def _hashes(self) -> dict[str, str]:
        """Of each rule, and of the query for links. Only a rule set without mistakes has them."""
        ruleset = self.ruleset
        written = ruleset.rules, ruleset.diff_rules
        key = digest(self._builtin_key, self._own_context, _plain(written))
        if ruleset.mistakes or not (hashes := self._cache.read(key, dict[str, str])):
            found = self._builtin_hashes | self._new_rules.hashes()
            hashes = {name: found[name] for name in (LINKS, *ruleset.rules)}
            builtin = self._builtin_hashes | {id_: found[id_] for id_ in _untouched(ruleset)}
            self._cache.write({key: hashes, self._builtin_key: builtin})
        return hashes

    @cached_property
    def _builtin_key(self) -> str:
        ruleset = self.ruleset
        return digest(self._builtin_context, _plain(ruleset.originals), bool(ruleset.devices))

    @cached_property
    def _builtin_hashes(self) -> dict[str, str]:
        """Of the built-in rules that were checked before, as they stand."""
        return self._cache.read(self._builtin_key, dict[str, str]) or {}

    @cached_property
    def _new_rules(self) -> "Program":
        """All but the built-in rules that were checked before."""
        from kernvet.engine.rules.program import check_rules

        skipped = self._builtin_hashes.keys() & _untouched(self.ruleset)
        return check_rules(self.ruleset, skipped) if skipped else self.program

    def _compile_rules(self, dialect: str, names: Sequence[str]) -> dict[str, Plan]:
        """With one planner, so that a definition that many of them use is lowered once."""
        planner, parts = _planner(dialect), {}
        program = self._new_rules if {*names} <= {LINKS, *self._new_rules.rules} else self.program
        for name in names:
            if rule := program.rules.get(name):
                with _within_limits(f"the rule '{name}'", rule.source.id):
                    planner.add_rule(rule, has_devices=bool(self.ruleset.devices))
                checks = planner.plan.rules[name].checks
                parts[name] = planner.plan.part(check.query for check in checks)
                parts[name].rules[name] = planner.plan.rules[name]
            else:
                planner.add_links(program.links())
                parts[name] = planner.plan.part([LINKS])
        return parts

    def _compile_queries(self, dialect: str, texts: Sequence[str], origin: str) -> Plan:
        from kernvet.engine.rules.program import Program

        self.check()
        planner, program = _planner(dialect), Program.without_rules(self.ruleset)
        for text in texts:
            written = Text.of(text, origin)
            with _within_limits("the query", written):
                planner.add_query(text, program.query(written))
        return planner.plan

    @cached_property
    def _builtin_context(self) -> str:
        """All that built-in expressions can see, with what a rules file has changed of it."""
        ruleset = self.ruleset
        mappings = [ruleset.mappings[name] for name in ruleset.builtin_mappings]
        public = [
            definition
            for definition in ruleset.definitions.values()
            if is_builtin(definition.head.span) and not definition.is_helper
        ]
        texts = [(d.head.value, d.body.value) for d in (*ruleset.helpers.values(), *public)]
        # A replacement can use any other definition or mapping.
        return digest(mappings, texts, ruleset.replaced and self._own_context)

    @cached_property
    def _own_context(self) -> str:
        own = [d for d in self.ruleset.definitions.values() if not is_builtin(d.head.span)]
        return digest(self.ruleset.mappings, _plain(own))


def _untouched(ruleset: RuleSet) -> list[str]:
    """The built-in rules that the rules file can affect only through built-in mappings."""
    if ruleset.replaced:
        return []
    return [id_ for id_, rule in ruleset.rules.items() if rule is ruleset.originals.get(id_)]


def _planner(dialect: str) -> "Planner":
    from kernvet.engine.rules.sql.planner import Planner

    return Planner(dialect)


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
