"""Answers a work-item's questions about itself and its launch."""

from collections.abc import Callable
from typing import Final

from kernvet.engine.analysis.search.state import WorkItem
from kernvet.engine.analysis.search.values import UNSURE, Value
from kernvet.engine.ir.body import Opcode

_NARROWEST_SUBGROUP: Final = 4


def _local_id(item: WorkItem, axis: int) -> Value:
    return item.position.local[axis]


def _local_size(item: WorkItem, axis: int) -> Value:
    item.has_assumed_size |= item.trial.grid.known.block[axis] is None
    return item.trial.grid.block[axis]


def _group_id(item: WorkItem, axis: int) -> Value:
    """Beside an assumed size it is a term, so that two groups cannot overlap by coincidence."""
    id_ = item.position.group[axis]
    item.knows_its_group = True
    if id_ and None in item.trial.grid.known.block:
        name = "the work-group" if id_ == 1 else f"work-group {id_}"
        return item.trial.scalar(f"{name}'s {'xyz'[axis]}", 64, id_)
    return id_


def _group_count(item: WorkItem, axis: int) -> Value:
    grid = item.trial.grid
    return grid.known.grid[axis] or item.trial.scalar(
        f"work-groups along {'xyz'[axis]}", 64, grid.groups[axis]
    )


def _global_id(item: WorkItem, axis: int) -> Value:
    if not item.position.group[axis]:
        return _local_id(item, axis)
    start = item.terms.binary(Opcode.MUL, _group_id(item, axis), _local_size(item, axis), 64)
    return item.terms.binary(Opcode.ADD, start, _local_id(item, axis), 64)


def _global_size(item: WorkItem, axis: int) -> Value:
    return item.terms.binary(Opcode.MUL, _group_count(item, axis), _local_size(item, axis), 64)


def _local_linear_id(item: WorkItem, _: int) -> Value:
    local = item.position.local
    item.has_assumed_size |= any(local[1:]) and None in item.trial.grid.known.block
    return item.trial.grid.linear(local)


def _global_linear_id(item: WorkItem, _: int) -> Value:
    total: Value = 0
    for axis in 2, 1, 0:
        total = item.terms.binary(Opcode.MUL, total, _global_size(item, axis), 64)
        total = item.terms.binary(Opcode.ADD, total, _global_id(item, axis), 64)
    return total


def _in_first_subgroup(item: WorkItem, name: str, answer: int) -> Value:
    """The device chooses the width, so only the first few work-items know where they are."""
    if item.trial.grid.linear(item.position.local) < _NARROWEST_SUBGROUP:
        return answer
    return item.terms.leaf((name, item.position), UNSURE)


QUERIES: Final[dict[str, Callable[[WorkItem, int], Value]]] = {
    "local_id": _local_id,
    "local_size": _local_size,
    "group_id": _group_id,
    "group_count": _group_count,
    "global_id": _global_id,
    "global_size": _global_size,
    "global_offset": lambda item, _: 0,
    "local_linear_id": _local_linear_id,
    "global_linear_id": _global_linear_id,
    "lane": lambda item, _: _in_first_subgroup(
        item, "lane", item.trial.grid.linear(item.position.local)
    ),
    "subgroup_id": lambda item, _: _in_first_subgroup(item, "subgroup", 0),
}
