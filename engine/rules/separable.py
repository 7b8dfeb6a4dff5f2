"""Tells the queries whose rows for a unit depend on no other unit, except through its calls."""

from collections.abc import Iterator, Sequence

from kernvet.engine.rules.nodes import (
    AllRows,
    Attribute,
    Clause,
    Comprehension,
    Node,
    Operation,
    Variable,
    nodes_in,
)
from kernvet.schema.catalog import ROWS


def stays_in_file(clauses: Sequence[Clause], whole: object) -> bool:
    """The first loop is over rows of units, and every other loop stays in the unit at hand."""
    if first_loop(clauses) is None:
        return False
    nodes = list(nodes_in(whole))
    harmless = {clauses[0].node, *(loop for node in nodes for loop in _tied_loops(node))}
    return not any(_spans_audit(node) for node in nodes if node not in harmless)


def first_loop(clauses: Sequence[Clause]) -> Variable | None:
    """The variable of the first loop, if that is over the rows of units."""
    match clauses:
        case [Clause("for", AllRows(row=row), variable), *_] if _is_in_unit(row):
            return variable
    return None


def _is_in_unit(row: str | None) -> bool:
    return row == "file" or (row is not None and "file" in ROWS[row].fields)


def _spans_audit(node: Node) -> bool:
    if isinstance(node, AllRows):
        return node.row != "device"
    return isinstance(node, Attribute) and node.source.table == "audit_types"


def _tied_loops(node: Node) -> Iterator[Node]:
    """Such as that over `problems` in `[e for e in problems if e.function == f]`."""
    if not isinstance(node, Comprehension):
        return
    tests = [test for c in node.clauses if c.kind == "if" for test in _required(c.node)]
    present = {_spelled(test.args[0]) for test in tests if test.name == "truth"}
    for sides in (test.args for test in tests if test.name == "=="):
        are_rows = all(_is_in_unit(side.type.row) and not side.type.uncertain for side in sides)
        # Two absent rows would be equal, in whatever units they are absent.
        if are_rows and any(_spelled(side) in present or not side.type.optional for side in sides):
            for inner, outer in sides, sides[::-1]:
                if outer.free.keys() <= node.free.keys() and (start := _start_of_links(inner)):
                    yield from (c.node for c in node.clauses if c.variable is start and _is_all(c))


def _spelled(node: Node) -> object:
    """Equal for two mentions of one field."""
    return (_spelled(node.base), node.name) if isinstance(node, Attribute) else node


def _is_all(clause: Clause) -> bool:
    return clause.kind == "for" and isinstance(clause.node, AllRows)


def _required(test: Node) -> list[Operation]:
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
