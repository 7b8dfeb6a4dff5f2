"""Why a rule's result can be unknown, and what would settle it."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass

from kernvet.engine.rules import functions
from kernvet.engine.rules.expression import Expression, Scope
from kernvet.engine.rules.nodes import BROKEN, Attribute, Constant, Node, Operation
from kernvet.engine.rules.typing_rules import is_list
from kernvet.engine.rules.walks import nodes_in

_OTHERWISE = "a value that it computes with is absent or out of range"


@dataclass(frozen=True, slots=True)
class Reason:
    """A part of a condition that may be unknown."""

    value: Node
    written: str

    @property
    def text(self) -> str:
        return _stated_cause(self.value) or f"`{self.written}` is unknown: {_causes(self.value)}"


def reasons(expression: Expression, scope: Scope) -> Iterator[Reason]:
    for tree in _compared(expression.tree):
        node = expression.check(tree, scope)
        if node is not BROKEN and not isinstance(node, Constant):
            value = functions.FUNCTIONS["len"](node) if is_list(node) else node
            yield Reason(value, expression.written(tree))


def _compared(tree: ast.expr) -> Iterator[ast.expr]:
    """The values that a condition tests or compares."""
    match tree:
        case ast.BoolOp(_, parts):
            for part in parts:
                yield from _compared(part)
        case ast.UnaryOp(ast.Not(), part):
            yield from _compared(part)
        case ast.Compare(left, _, rights):
            yield from (left, *rights)
        case _:
            yield tree


def _causes(node: Node) -> str:
    """The cause that any file can have comes last."""
    parts = list(nodes_in(node))
    fields = [part.source for part in parts if isinstance(part, Attribute)]
    fields.sort(key=lambda field: field.type.row == "type")
    causes = [*map(_stated_cause, parts), *(field.unknown_when for field in fields)]
    return "; or ".join(dict.fromkeys(filter(None, causes))) or _OTHERWISE


def _stated_cause(node: Node) -> str | None:
    match node:
        case Operation(name="undecided", args=[Constant(value=str(reason))]):
            return reason
    return None
