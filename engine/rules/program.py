"""Checks a whole rule set, and gives what the planner compiles."""

import ast
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import takewhile

from kernvet.engine.findings import SEVERITIES, RuleSummary
from kernvet.engine.rules import functions
from kernvet.engine.rules import typing_rules as typing
from kernvet.engine.rules.checker import Checker
from kernvet.engine.rules.checks import Check, checked
from kernvet.engine.rules.diagnostics import Diagnostic, RulesError, Text, collecting
from kernvet.engine.rules.expression import Expression, Scope
from kernvet.engine.rules.messages import Template
from kernvet.engine.rules.names import name_mistakes, own_mistakes
from kernvet.engine.rules.nodes import BROKEN, LINK, AllRows, Apply, Clause, Node
from kernvet.engine.rules.plan import LINKS
from kernvet.engine.rules.ruleset import RuleSet, RuleSource, is_builtin
from kernvet.engine.rules.walks import structural_hash
from kernvet.schema.catalog import ROWS
from kernvet.schema.model import listed, row


@dataclass(frozen=True, slots=True)
class Rule:
    id: str
    source: RuleSource
    checks: dict[str, Check]

    @property
    def is_off(self) -> bool:
        return all(check.is_off for check in self.checks.values())

    @property
    def summary(self) -> RuleSummary:
        """What differs from finding to finding is left out of its help and its severity."""
        checks = self.checks.values()
        severities = {getattr(check.severity, "value", None) for check in checks}
        helps = filter(None, (_fixed_sentences(check.help) for check in checks))
        severity = next((name for name in SEVERITIES if severities == {name}), None)
        return RuleSummary(self.id, severity, " ".join(dict.fromkeys(helps)) or None)

    @property
    def device_checks(self) -> int:
        return sum(check.needs_device for check in self.checks.values() if not check.is_off)


def _fixed_sentences(help_: Template) -> str:
    """Those before the first expression."""
    text = "".join(map(str, takewhile(lambda piece: isinstance(piece, str), help_)))
    if all(isinstance(piece, str) for piece in help_):
        return text
    sentences = re.match(r".*[.!?](?= |$)", text)
    return sentences[0] if sentences else ""


@dataclass(frozen=True, slots=True)
class Query:
    clauses: Sequence[Clause]
    columns: Sequence[tuple[str, Node]]
    is_distinct: bool = False
    list_depths: Sequence[int] = ()


@dataclass(slots=True)
class Program:
    ruleset: RuleSet
    checker: Checker
    rules: dict[str, Rule]

    @classmethod
    def without_rules(cls, ruleset: RuleSet) -> "Program":
        """For queries, which need only the definitions that they use."""
        return cls(ruleset, Checker(ruleset), {})

    def hashes(self) -> dict[str, str]:
        """Of all that is compiled: for each rule, and for the query for links."""
        has_devices = bool(self.ruleset.devices)
        return {LINKS: structural_hash(self.links())} | {
            id_: structural_hash([id_, rule.checks, has_devices and rule.device_checks > 0])
            for id_, rule in self.rules.items()
        }

    def links(self) -> Query:
        clauses, call = typing.iteration("call", AllRows(listed(row("call"), None), "call"))
        definition = self.checker.derivation("call", LINK)
        callee = Apply(ROWS["call"].fields[LINK].type, definition, [call])
        own = self.checker.attribute(call, "declaration")
        differs = Clause("if", typing.negation(typing.equality(callee, own)))
        return Query([*clauses, differs], [("", call), ("", callee)])

    def query(self, text: Text) -> Query:
        """A single value, a list, or a generator whose items may be tuples."""
        with self.checking() as checker:
            return _query(Expression(checker, text))

    @contextmanager
    def checking(self) -> Iterator[Checker]:
        """For more expressions. Raises their mistakes, and stays fit for use."""
        checker = self.checker
        with collecting(checker.mistakes):
            yield checker
        if checker.mistakes:
            self.checker = Checker(self.ruleset)
            raise RulesError(checker.mistakes)


def check_rules(ruleset: RuleSet, skipped: Collection[str] = ()) -> Program:
    """The `skipped` rules are known to be sound, and are left out."""
    rules = {id_: rule for id_, rule in ruleset.rules.items() if id_ not in skipped}
    program = _program(ruleset, rules)
    mistakes = {*ruleset.mistakes, *program.checker.mistakes}
    if ruleset.path:
        mistakes.update(name_mistakes(ruleset))
        used = {each for each, types in program.checker.instances if BROKEN.type not in types}
        for definition in ruleset.definitions.values():
            if definition not in used and not is_builtin(definition.head.span):
                mistakes.update(own_mistakes(ruleset, definition))
        _blame_replacements(ruleset, mistakes)
    if mistakes:
        raise RulesError(mistakes)
    return program


def _program(ruleset: RuleSet, sources: Mapping[str, RuleSource]) -> Program:
    checker = Checker(ruleset)
    for name in ruleset.mappings:
        with collecting(checker.mistakes):
            checker.mapping(name)
    # Commands read derived fields even if no rule does.
    for kind in ROWS if ruleset.path else ():
        for name, field in ROWS[kind].fields.items():
            if field.definition in ruleset.definitions:
                with collecting(checker.mistakes):
                    checker.derivation(kind, name)
    rules = {name: Rule(name, source, {}) for name, source in sources.items()}
    for rule in rules.values():
        for case, keys in rule.source.expanded().items():
            with collecting(checker.mistakes):
                if check := checked(checker, keys, rule.source.steps(case)):
                    rule.checks[case] = check
    return Program(ruleset, checker, rules)


def _blame_replacements(ruleset: RuleSet, mistakes: set[Diagnostic]) -> None:
    """If a sound definition breaks the built-in rules, it has taken a public name by accident."""
    builtin = {name: rule for name, rule in ruleset.rules.items() if is_builtin(rule.id.span)}
    for name, original in ruleset.replaced.items():
        definition = ruleset.definitions[name]
        caused: set[Diagnostic] = set()
        if mistakes and not own_mistakes(ruleset, definition):
            restored = replace(ruleset, definitions=ruleset.definitions | {name: original})
            with_it, without = (_program(r, builtin).checker.mistakes for r in (ruleset, restored))
            caused = set(with_it) - set(without)
        if caused or len(definition.params) != len(original.params):
            mistakes -= caused
            message = f"this replaces the built-in {original.head.value}, but does not fit its uses"
            hint = f"choose another name, or follow the original: kernvet rules show {name}"
            mistakes.add(Diagnostic(definition.head.span, message, hint))


def _query(expression: Expression) -> Query:
    tree, clauses = expression.tree, list[Clause]()
    scope: Scope = {}
    is_distinct = isinstance(tree, ast.SetComp)
    match tree:
        case (
            ast.GeneratorExp(element, loops)
            | ast.ListComp(element, loops)
            | ast.SetComp(ast.Tuple() as element, loops)
        ):
            clauses, scope = expression.loops(loops, scope)
            tree = element
    parts = tree.elts if isinstance(tree, ast.Tuple) and tree.elts else [tree]
    nodes = [expression.check(part, scope) for part in parts]
    if expression.checker.mistakes:
        return Query((), ())
    if not clauses and len(nodes) == 1 and typing.is_list(nodes[0]):
        clauses, nodes[0] = typing.iteration("item", nodes[0])
    names = [expression.written(part) for part in parts]
    is_own = is_builtin(expression.text.span)
    values, depths = zip(*((n, 0) if is_own else functions.fetched(n) for n in nodes), strict=True)
    return Query(clauses, list(zip(names, values, strict=True)), is_distinct, depths)
