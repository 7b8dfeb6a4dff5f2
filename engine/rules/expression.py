"""Checks the names and types of one expression, and gives its nodes.

A faulty part is reported and comes out `BROKEN`. The parts beside it are still checked.
"""

import ast
import inspect
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import TYPE_CHECKING, Final

from kernvet.engine.rules import bounds, functions, lists
from kernvet.engine.rules import typing_rules as rules
from kernvet.engine.rules.diagnostics import Diagnostic, Mistake, Text, suggestion
from kernvet.engine.rules.nodes import (
    BROKEN,
    Apply,
    Clause,
    Constant,
    Mixed,
    Node,
    Operation,
    Setting,
)
from kernvet.engine.rules.pairing import pairings
from kernvet.engine.rules.parsing import Parsed
from kernvet.engine.rules.ruleset import Definition, is_builtin
from kernvet.engine.rules.typing_rules import IllTyped
from kernvet.schema.catalog import COLLECTIONS, SETTINGS

if TYPE_CHECKING:
    from kernvet.engine.rules.checker import Checker

Scope = Mapping[str, Node]

MOST_WORK: Final = 20_000
YAML_WORDS: Final = {"true": True, "false": False, "null": None, "none": None}

_DEEPEST: Final = 60
_ARITHMETIC = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.Div: "/",
    ast.FloorDiv: "//",
    ast.Mod: "%",
    ast.BitAnd: "&",
    ast.BitOr: "|",
    ast.Pow: "**",
    ast.LShift: "<<",
}
_ORDERINGS = {ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="}
_SPLITTERS = ("split", "rsplit", "partition", "rpartition")
_signature = cache(inspect.signature)


class Expression(Parsed):
    def __init__(
        self, checker: "Checker", text: Text, start: int = 0, end: int | None = None
    ) -> None:
        super().__init__(text, start, end)
        self.checker, self.spelling = checker, checker.spelling
        self.origins: dict[Node, ast.expr] = {}

    def value(self, scope: Scope) -> Node:
        return self.check(self.tree, scope)

    def condition(self, scope: Scope) -> Node:
        return self.test(self.tree, scope)

    def bindings(self) -> tuple[list[Clause], dict[str, Node]]:
        """A rule's `for`: `k in kernels, p in k.params`."""
        clauses: list[Clause] = []
        scope: dict[str, Node] = {}
        parts = self.tree.elts if isinstance(self.tree, ast.Tuple) else None
        for part in parts or [self.tree]:
            match part:
                case ast.Compare(ast.Name(name), [ast.In()], [source]) if name not in scope:
                    scope[name] = self.bind(name, source, scope, clauses)
                case _:
                    hint = "such as `k in kernels, p in k.params`; conditions go under `where`"
                    raise Mistake(self.span(part), "expected a new name, `in`, and a list", hint)
        return clauses, scope

    def loops(self, loops: Sequence[ast.comprehension], scope: Scope) -> tuple[list[Clause], Scope]:
        clauses: list[Clause] = []
        for loop in loops:
            if not isinstance(loop.target, ast.Name):
                raise Mistake(self.span(loop.target), "expected one name")
            scope = {**scope, loop.target.id: self.bind(loop.target.id, loop.iter, scope, clauses)}
            clauses += [Clause("if", self.test(test, scope)) for test in loop.ifs]
        return clauses, scope

    def bind(self, name: str, source: ast.expr, scope: Scope, clauses: list[Clause]) -> Node:
        def variable() -> Node:
            more, variable = rules.iteration(name, self.check(source, scope))
            clauses.extend([*more, *pairings(self.checker, variable, scope.values())])
            return variable

        return self.attempt(source, variable)

    def test(self, tree: ast.expr, scope: Scope) -> Node:
        """Where only truth matters, the operands of `and` and `or` may differ in type."""
        if not isinstance(tree, ast.BoolOp):
            node = self.check(tree, scope)
            return node if node is BROKEN else self.attempt(tree, lambda: rules.truth(node))
        name = "and" if isinstance(tree.op, ast.And) else "or"
        return self.attempt(
            tree, lambda: rules.junction(name, [self.test(value, scope) for value in tree.values])
        )

    def check(self, tree: ast.expr, scope: Scope) -> Node:
        node = self.attempt(tree, lambda: self.dispatch(tree, scope))
        self.origins[node] = tree
        if isinstance(node, Constant):
            self.spelling.origins.setdefault(node, lambda: self.span(tree))
        return node

    def attempt(self, tree: ast.expr, build: Callable[[], Node]) -> Node:
        """What `build` gives for this part, or `BROKEN` if it or a part within has a mistake."""
        checker, node = self.checker, BROKEN
        before = checker.broken_parts
        checker.depth += 1
        try:
            node = _within_limits(checker.depth, build)
        except Mistake as mistake:
            checker.mistakes.append(mistake.diagnostic)
        except IllTyped as error:
            if checker.broken_parts == before:
                culprit = self.origins.get(error.culprit, tree) if error.culprit else tree
                checker.mistakes.append(Diagnostic(self.span(culprit), str(error), error.hint))
        finally:
            checker.depth -= 1
        if node.type is BROKEN.type or checker.broken_parts > before:
            checker.broken_parts += 1
            return BROKEN
        return node

    def dispatch(self, tree: ast.expr, scope: Scope) -> Node:
        match tree:
            case ast.Constant(value) if isinstance(value, str | int | float | None):
                return rules.literal(value)
            case ast.Name(name):
                return self.name(name, scope)
            case ast.Attribute(base, name):
                return self.checker.attribute(self.check(base, scope), name)
            case ast.Subscript(base, index):
                return self.subscript(base, index, scope)
            case ast.Call():
                return self.call(tree, scope)
            case ast.Compare(left, operators, rights):
                pairs = zip([left, *rights], operators, rights, strict=False)
                return rules.junction("and", [self.compare(*pair, scope) for pair in pairs])
            case ast.BoolOp():
                return self.junction(tree, scope)
            case ast.UnaryOp(ast.Not(), operand):
                return rules.negation(self.test(operand, scope))
            case ast.UnaryOp(ast.USub(), ast.Constant(int() | float() as value)):
                return rules.literal(0 - value)  # Unlike `-value`, never -0.0.
            case ast.UnaryOp(ast.USub(), operand):
                return rules.arithmetic("-", rules.constant(0), self.check(operand, scope))
            case ast.BinOp(left, operator, right) if type(operator) in _ARITHMETIC:
                sides = self.sides(left, right, scope)
                combine = lists.combined if all(map(rules.is_list, sides)) else rules.arithmetic
                return combine(_ARITHMETIC[type(operator)], *sides)
            case ast.IfExp():
                return self.choice(tree, scope)
            case ast.List(items) | ast.Tuple(items) | ast.Set(items):
                return lists.literal([self.check(item, scope) for item in items])
            case (
                ast.GeneratorExp(element, loops)
                | ast.ListComp(element, loops)
                | ast.SetComp(element, loops)
            ):
                clauses, inner = self.loops(loops, scope)
                item = self.check(element, inner)
                if not clauses:
                    return BROKEN
                return rules.listing_of(
                    clauses, item, "set" if type(tree) is ast.SetComp else "list"
                )
            case ast.JoinedStr(parts):
                return functions.formatted([self.piece(part, scope) for part in parts])
        raise IllTyped("the rule language does not have this part of Python")

    def name(self, name: str, scope: Scope) -> Node:
        ruleset = self.checker.ruleset
        if name in scope:
            return scope[name]
        is_own = name in ruleset.definitions or name in ruleset.mappings
        if name in COLLECTIONS and (is_builtin(self.text.span) or not is_own):
            return self.checker.collection(name)
        if name in SETTINGS:
            return Setting(SETTINGS[name].type, name)
        if definition := ruleset.definition(name, self.text.span):
            return self.apply(definition, [])
        if name in ruleset.mappings:
            return self.checker.mapping(name)
        if name in YAML_WORDS:
            return rules.constant(YAML_WORDS[name])
        names = [*scope, *COLLECTIONS, *ruleset.mappings, *ruleset.definitions, *SETTINGS]
        raise IllTyped(f"unknown name '{name}'", suggestion(name, names))

    def subscript(self, base: ast.expr, index: ast.expr, scope: Scope) -> Node:
        match base, index:
            case ast.Call(ast.Attribute(text, method), args, []), _ if method in _SPLITTERS:
                whole, part, *given = (self.check(tree, scope) for tree in (text, index, *args))
                return functions.text_part(whole, method, given, part)
            case _, ast.Slice(start, stop, None):
                ends = [self.check(end, scope) if end else rules.ABSENT for end in (start, stop)]
                return functions.text_slice(self.check(base, scope), *ends)
        container, key = self.check(base, scope), self.check(index, scope)
        if container.type.base == "text":
            return functions.text_index(container, key)
        self.spelling.sought(key, container)
        return rules.lookup(container, key)

    def call(self, tree: ast.Call, scope: Scope) -> Node:
        ruleset = self.checker.ruleset
        receiver = [tree.func.value] if isinstance(tree.func, ast.Attribute) else []
        given = [self.check(arg, scope) for arg in (*receiver, *tree.args)]
        named = {keyword.arg or "**": self.check(keyword.value, scope) for keyword in tree.keywords}
        match tree.func:
            case ast.Name(name) if name in functions.FUNCTIONS:
                function = functions.FUNCTIONS[name]
            case ast.Name(name) if definition := ruleset.definition(name, self.text.span):
                if named:
                    raise IllTyped(f"'{name}' takes its arguments by position")
                return self.apply(definition, given)
            case ast.Attribute(_, name) if name in functions.METHODS:
                function = functions.METHODS[name]
            case ast.Name(name):
                hint = suggestion(name, [*functions.FUNCTIONS, *ruleset.definitions])
                raise Mistake(self.span(tree.func), f"unknown function '{name}'", hint)
            case ast.Attribute(_, name) if name in _SPLITTERS:
                raise IllTyped(f"pick one part of '{name}'", f"as in text.{name}(...)[0]")
            case ast.Attribute(_, name):
                hint = suggestion(name, functions.METHODS)
                raise Mistake(self.span(tree.func), f"unknown method '{name}'", hint)
            case _:
                raise IllTyped("only functions and methods can be called")
        try:
            _signature(function).bind(*given, **named)
        except TypeError as error:
            raise IllTyped(f"wrong arguments for '{name}': {error}") from None
        if name == "get" and given[1:]:
            self.spelling.sought(given[1], given[0])
        return function(*given, **named)

    def apply(self, definition: Definition, args: Sequence[Node]) -> Node:
        if len(args) != len(definition.params):
            raise IllTyped(f"wrong number of arguments: it is defined as {definition.head.value}")
        for arg in args:
            if rules.is_computed_list(arg):
                hint = "pass the row that it is computed from"
                raise IllTyped("a computed list cannot be passed to a definition", hint, arg)
        mistakes, before = self.checker.mistakes, len(self.checker.mistakes)
        instance = self.checker.instance(definition, [arg.type for arg in args])
        inner = mistakes[before:]
        if inner and all(is_builtin(m.span) for m in inner) and not is_builtin(self.text.span):
            del mistakes[before:]
            types = ", ".join(str(arg.type) for arg in args)
            message = f"{definition.head.value} does not work on ({types}): {inner[0].message}"
            raise Mistake(self.text.span.narrowed(definition.name), message)
        if not args:
            return instance.body
        self.spelling.passed(call := Apply(instance.body.type, instance, args))
        return call

    def sides(self, left: ast.expr, right: ast.expr, scope: Scope) -> tuple[Node, Node]:
        """An operator's operands. Only here does a set in braces differ from a list."""
        one, other = self.check(left, scope), self.check(right, scope)
        self.spelling.paired(one, other)
        return (
            lists.arranged(one, "set") if isinstance(left, ast.Set) else one,
            lists.arranged(other, "set") if isinstance(right, ast.Set) else other,
        )

    def compare(self, left: ast.expr, operator: ast.cmpop, right: ast.expr, scope: Scope) -> Node:
        name = _ORDERINGS.get(type(operator), "==")
        if isinstance(operator, ast.In | ast.NotIn):
            test = self.membership(self.check(left, scope), right, scope)
        elif all(map(rules.is_list, sides := self.sides(left, right, scope))):
            test = lists.compared(name, *sides)
        else:
            self.spelling.compared(*sides)
            test = rules.equality(*sides) if name == "==" else bounds.ordering(name, *sides)
        is_negated = isinstance(operator, ast.NotEq | ast.IsNot | ast.NotIn)
        return rules.negation(test) if is_negated else test

    def membership(self, item: Node, tree: ast.expr, scope: Scope) -> Node:
        if not isinstance(tree, ast.List | ast.Tuple | ast.Set):
            self.spelling.sought(item, container := self.check(tree, scope))
            return rules.membership(item, container)
        options = [self.check(option, scope) for option in tree.elts]
        for option in options:
            self.spelling.compared(item, option)
        return rules.one_of(item, options)

    def junction(self, tree: ast.BoolOp, scope: Scope) -> Node:
        """As in Python, `a or b` is one of its operands, if they have one type."""
        operands = [self.check(value, scope) for value in tree.values]
        is_or = isinstance(tree.op, ast.Or)
        kinds = {(node.type.base, node.type.row) for node in operands} - {("none", None)}
        is_number = kinds == {("int", None), ("float", None)}
        is_value = is_number or (len(kinds) == 1 and ("bool", None) not in kinds)
        if not is_value or any(map(rules.is_list, operands)):
            test = rules.junction("or" if is_or else "and", operands)
            assert isinstance(test, Operation)
            is_mixed = bool(kinds - {("bool", None)})
            return Mixed(test.type, test.name, test.args, operands) if is_mixed else test
        return Operation(
            rules.common_type(operands), "first_true" if is_or else "first_false", operands
        )

    def choice(self, tree: ast.expr, scope: Scope) -> Node:
        arms = []
        while isinstance(tree, ast.IfExp):
            arms.append((self.test(tree.test, scope), self.check(tree.body, scope)))
            tree = tree.orelse
        return rules.choice(arms, self.check(tree, scope))

    def piece(self, tree: ast.expr, scope: Scope) -> str | tuple[Node, str]:
        match tree:
            case ast.Constant(str(text)):
                rules.literal(text)
                return text
            case ast.FormattedValue(value, -1, None):
                return self.check(value, scope), ""
            case ast.FormattedValue(value, -1, ast.JoinedStr([ast.Constant(str(specification))])):
                return functions.check_format(self.check(value, scope), specification)
        raise IllTyped("an f-string takes no conversion, and only a literal format")


def _within_limits(depth: int, build: Callable[[], Node]) -> Node:
    if depth > _DEEPEST:
        raise IllTyped(f"this nests more than {_DEEPEST} deep, with its definitions")
    node = build()
    if node.work > MOST_WORK:
        raise IllTyped(f"this has more than {MOST_WORK} parts, with its definitions")
    return node
