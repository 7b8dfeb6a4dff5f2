"""Where work-items that took different sides of a branch meet again (sync dependence)."""

from collections import defaultdict
from collections.abc import Sequence
from heapq import heappop, heappush

from kernvet.engine.analysis.control import ControlFlow, Loop
from kernvet.engine.ir.body import BasicBlock


def forks_by_join(flow: ControlFlow) -> dict[BasicBlock, list[BasicBlock | Loop]]:
    """For a block, the branches and loops that reach it by two paths with nothing in common.

    Seen from outside, a loop is one branch, which chooses among its exits.
    """
    forks: dict[BasicBlock, list[BasicBlock | Loop]] = defaultdict(list)
    for block, successors in flow.successors.items():
        if len(successors) > 1:
            for join in _joins(flow, successors, flow.innermost_loop.get(block)):
                forks[join].append(block)
    for loop in flow.loops:
        for join in _joins(flow, loop.exits, loop.parent):
            forks[join].append(loop)
    return forks


def _joins(flow: ControlFlow, targets: Sequence[BasicBlock], loop: Loop | None) -> set[BasicBlock]:
    """Labels each path, for one iteration of the loop. Where two labels meet, a new one starts."""
    joins: set[BasicBlock] = set()
    labels: dict[BasicBlock, object] = {}
    pending: list[int] = []

    def reach(block: BasicBlock, label: object) -> None:
        if loop and block not in loop.blocks:
            return
        if block not in labels:
            labels[block] = label
            if not loop or block is not loop.header:
                heappush(pending, flow.number[block])
        elif labels[block] != label:
            labels[block] = block
            joins.add(block)

    for label, target in enumerate(targets):
        reach(target, label)
    while len(pending) > 1 or (pending and loop and loop.header in labels):
        block = flow.order[heappop(pending)]
        for beyond in flow.frontier[block]:  # All that a block dominates has its label.
            reach(beyond, labels[block])
    return joins
