"""Keeps a device from meeting code that was read for other devices."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from kernvet.engine.rules import typing_rules as rules
from kernvet.engine.rules.nodes import Clause, Node
from kernvet.schema.catalog import ROWS

if TYPE_CHECKING:
    from kernvet.engine.rules.checker import Checker


def pairings(checker: "Checker", new: Node, outer: Iterable[Node]) -> list[Clause]:
    """The conditions on a loop's variable, given those that are already in scope."""
    if new.type.row == "device":
        pairs = [(new, node) for node in outer if _is_read(node)][:1]
    else:
        pairs = [(node, new) for node in outer if node.type.row == "device" and _is_read(new)]
    return [rules.condition(_belong_together(checker, *pair)) for pair in pairs]


def _is_read(node: Node) -> bool:
    kind = node.type.row
    return kind == "file" or (kind is not None and "file" in ROWS[kind].fields)


def _belong_together(checker: "Checker", device: Node, row: Node) -> Node:
    file = row if row.type.row == "file" else checker.attribute(row, "file")
    name, others = checker.attribute(device, "name"), checker.attribute(file, "other_devices")
    return rules.negation(rules.membership(name, others))
