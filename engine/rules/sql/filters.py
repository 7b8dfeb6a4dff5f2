"""Takes a filter apart, so that the database can use each part as early as it can."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

from kernvet.engine.rules import nodes
from kernvet.engine.rules.nodes import Clause, Node, Variable


def conjuncts(test: Node) -> Sequence[Node]:
    """Apart, they let the database join by an equality, and drop a row before the next join."""
    match test:
        case nodes.Operation(name="and"):
            return [part for arg in test.args for part in conjuncts(arg)]
        case nodes.Operation(name="truth", args=[nodes.Apply(keyed=False) as call]):
            body = call.instance.body
            if isinstance(body, nodes.Operation) and body.type.base == "bool":
                return [_called(call, part) for part in conjuncts(body)]
    return [test]


def cheap_part(test: Node) -> Node | None:
    """The first conjunct of a large definition, if it can filter rows before the call."""
    match test:
        case nodes.Operation(name="truth", args=[nodes.Apply(keyed=True) as call]):
            first, *rest = conjuncts(call.instance.body)
            if rest and not any(part.needs_tables for part in (first, *call.args)):
                return _called(call, first)
    return None


def _called(call: nodes.Apply, part: Node) -> Node:
    """A part of a definition's body, with those of the call's arguments that it reads."""
    pairs = [
        pair for pair in zip(call.instance.params, call.args, strict=True) if pair[0] in part.free
    ]
    instance = replace(call.instance, params=[param for param, _ in pairs], body=part)
    return nodes.Apply(part.type, instance, [arg for _, arg in pairs])


def indexable(tests: Sequence[Node]) -> list[Node]:
    """The tests that may use an index: those on a row's own column, or else any equijoin."""
    equalities = {test: sides for test in tests if (sides := _varying_sides(test))}
    direct = [test for test, sides in equalities.items() if any(map(_is_column, sides))]
    if any(equalities[test][1:] for test in direct):
        return direct
    return direct + [test for test, sides in equalities.items() if sides[1:]]


def single_tests(clauses: Sequence[Clause]) -> list[Clause]:
    """The same clauses, with one for each conjunct of a filter."""
    return [
        single
        for clause in clauses
        for single in (
            [Clause("if", test) for test in conjuncts(clause.node)]
            if clause.kind == "if"
            else [clause]
        )
    ]


def before_demands(clauses: Sequence[Clause], bound: Collection[Variable]) -> list[Clause]:
    """Filters move ahead of a loop over rows that are made on demand, so that fewer are."""
    ordered, pending, known = list[Clause](), list(clauses), set(bound)
    while pending:
        clause = pending.pop(0)
        if (
            clause.kind == "for"
            and isinstance(clause.node, nodes.Attribute)
            and clause.node.demands
        ):
            ready = [c for c in pending if c.kind == "if" and c.node.free.keys() <= known]
            pending = [c for c in pending if c not in ready]
            ordered += ready
        ordered.append(clause)
        known.update([clause.variable] if clause.variable else [])
    return ordered


class Narrowing(NamedTuple):
    """What later clauses ask of a loop's variable, by which its rows can be looked up."""

    own: list[Clause]
    """The clauses that need no other variable."""
    sides: list[tuple[Node, Node]]
    """Of equalities: the side that needs only this variable, and the one that is known before."""

    @property
    def filters(self) -> bool:
        return any(clause.kind == "if" for clause in self.own)

    @property
    def has_loops(self) -> bool:
        """Then a row has a key for each item of its lists."""
        return any(clause.kind == "for" for clause in self.own)


def narrowing(
    variable: Variable, later: Sequence[Clause], bound: Collection[Variable]
) -> Narrowing:
    """It goes through the row's own lists only if that gives more equalities."""
    direct = _narrowing(variable, [clause for clause in later if clause.kind != "for"], bound)
    clauses = [clause for clause in later if clause.kind != "for" or _is_stored_list(clause.node)]
    nested = _narrowing(variable, clauses, bound)
    return nested if len(nested.sides) > len(direct.sides) else direct


def _is_stored_list(node: Node) -> bool:
    listing = node.type.listing
    return isinstance(node, nodes.Attribute) and not (node.demands or (listing and listing.closure))


def _narrowing(
    variable: Variable, later: Sequence[Clause], bound: Collection[Variable]
) -> Narrowing:
    found, inner = Narrowing([], []), {variable}

    def is_inner(node: Node) -> bool:
        return bool(node.free) and node.free.keys() <= inner

    def is_outer(node: Node) -> bool:
        return bool(node.free) and node.free.keys() <= set(bound) - inner

    for clause in later:
        if is_inner(clause.node):
            found.own.append(clause)
            inner.update([clause.variable] if clause.variable else [])
        elif clause.kind == "if" and (sides := _equated(clause.node)):
            pairs = [(sides[0], sides[1]), (sides[1], sides[0])]
            found.sides.extend(pair for pair in pairs if is_inner(pair[0]) and is_outer(pair[1]))
    return found


def _equated(test: Node) -> Sequence[Node]:
    """The sides of an equality between values of one type."""
    match test:
        case nodes.Apply():
            return [_called(test, side) for side in _equated(test.instance.body)]
        case nodes.Operation(name="truth", args=[nodes.Apply() as call]):
            return _equated(call)
        case nodes.Operation(name="==", args=[left, right]) if left.type.base == right.type.base:
            return left, right
    return ()


def _varying_sides(test: Node) -> list[Node]:
    while isinstance(test, nodes.Apply):
        test = test.instance.body
    if isinstance(test, nodes.Operation) and test.name in ("==", "in"):
        return [arg for arg in test.args if not isinstance(arg, nodes.Constant)]
    return []


def _is_column(node: Node) -> bool:
    match node:
        case nodes.Attribute(base=nodes.Variable(), derivation=None):
            return True
    return False
