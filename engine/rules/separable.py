"""Tells the queries whose rows for a unit depend on no other unit, except through its calls."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

from kernvet.engine.rules.nodes import (
    AllRows,
    Apply,
    Attribute,
    Clause,
    Comprehension,
    Node,
    Operation,
    Variable,
    is_in_file,
)
from kernvet.engine.rules.walks import nodes_in


def stays_in_file(clauses: Sequence[Clause], whole: object) -> bool:
    """The first loop is over rows of units, and every other loop stays in the unit at hand."""
    if first_loop(clauses) is None or any(map(_spans_audit, clauses[1:])):
        return False
    nodes = list(nodes_in(whole))
    if any(isinstance(n, Attribute) and n.source.table == "audit_types" for n in nodes):
        return False
    nulls = _Nulls(clauses, nodes)
    return all(
        clause.variable in set(_tied_variables(node, nulls))
        for node in nodes
        if isinstance(node, Comprehension)
        for clause in node.clauses
        if _spans_audit(clause)
    )


def first_loop(clauses: Sequence[Clause]) -> Variable | None:
    """The variable of the first loop, if that is over the rows of units."""
    match clauses:
        case [Clause("for", AllRows(row=row), variable), *_] if is_in_file(row):
            return variable
    return None


def _spans_audit(clause: Clause) -> bool:
    return isinstance(clause.node, AllRows) and clause.node.row != "device"


class _Nulls:
    """Which values can be absent or unknown. A node's type tells that only of its last step."""

    def __init__(self, clauses: Sequence[Clause], nodes: Iterable[Node]) -> None:
        self._bindings: dict[Node | None, list[Clause]] = defaultdict(list)
        every = list(clauses)
        for node in nodes:
            if isinstance(node, Comprehension):
                every += node.clauses
            elif isinstance(node, Apply):
                passed = zip(node.args, node.instance.params, strict=True)
                every += [Clause("let", arg, param) for arg, param in passed]
        for clause in dict.fromkeys(every):
            self._bindings[clause.variable].append(clause)

    def may_be(self, state: Literal["optional", "uncertain"], value: Node) -> bool:
        pending, seen = [value], {value}
        while pending:
            node = pending.pop()
            origins = self._origins(node, state == "uncertain")
            if origins is None or getattr(node.type, state):
                return True
            pending += [origin for origin in origins if origin not in seen]
            seen.update(origins)
        return False

    def _origins(self, node: Node, through_lists: bool) -> list[Node] | None:
        """An absent list has no items, but an unknown list has an unknown one."""
        match node:
            case AllRows():
                return []
            case Attribute():
                return [node.base]
            case Apply():
                return [node.instance.body]
            case Comprehension():
                return [node.element]
            case Variable():
                return [
                    clause.node
                    for clause in self._bindings[node]
                    if through_lists or clause.kind == "let" or not clause.node.type.listing
                ]
        return None


def _tied_variables(loops: Comprehension, nulls: _Nulls) -> Iterator[Node]:
    """Those that `==` keeps in the unit at hand, as in `e for e in problems if e.function == f`."""
    tests = [test for c in loops.clauses if c.kind == "if" for test in _required(c.node)]
    outside = _outer_variables(loops)
    present = {_access_path(test.args[0]) for test in tests if test.name == "truth"}
    for sides in (test.args for test in tests if test.name == "=="):
        if any(not is_in_file(side.type.row) or nulls.may_be("uncertain", side) for side in sides):
            continue
        # Two absent rows would be equal, in whatever units they are absent.
        if any(
            _access_path(side) in present or not nulls.may_be("optional", side) for side in sides
        ):
            for inner, outer in sides, sides[::-1]:
                if outer.free.keys() <= outside and (start := _start_of_links(inner)):
                    yield start


def _outer_variables(loops: Comprehension) -> set[Variable | None]:
    """With the parameters of a definition whose list the loops run over."""
    outside: set[Variable | None] = {*loops.free}
    for clause in loops.clauses:
        if clause.kind == "let" and clause.node.free.keys() <= outside:
            outside.add(clause.variable)
    return outside


def _access_path(node: Node) -> object:
    """Equal for two mentions of one field."""
    return (_access_path(node.base), node.name) if isinstance(node, Attribute) else node


def _required(test: Node) -> list[Operation]:
    """The tests that must all hold for this one to hold."""
    if not isinstance(test, Operation):
        return []
    return [part for arg in test.args for part in _required(arg)] if test.name == "and" else [test]


def _start_of_links(node: Node) -> Node | None:
    """Stored links never leave a unit."""
    while isinstance(node, Attribute):
        if node.derivation or node.source.table:
            return None
        node = node.base
    return node
