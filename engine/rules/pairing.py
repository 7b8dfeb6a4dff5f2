"""Keeps a device from meeting code that was read for other devices."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from kernvet.engine.rules import typing_rules as rules
from kernvet.engine.rules.nodes import Clause, Node, is_in_file

if TYPE_CHECKING:
    from kernvet.engine.rules.checker import Checker


def pairings(checker: "Checker", new: Node, outer: Iterable[Node]) -> list[Clause]:
    """The conditions on a loop's variable, given those that are already in scope."""
    if new.type.row == "device":
        pairs = [(new, node) for node in outer if is_in_file(node.type.row)][:1]
    elif is_in_file(new.type.row):
        pairs = [(node, new) for node in outer if node.type.row == "device"]
    else:
        return []
    return [rules.condition(_belong_together(checker, *pair)) for pair in pairs]


def _belong_together(checker: "Checker", device: Node, row: Node) -> Node:
    file = row if row.type.row == "file" else checker.attribute(row, "file")
    name, others = checker.attribute(device, "name"), checker.attribute(file, "other_devices")
    return rules.negation(rules.membership(name, others))
