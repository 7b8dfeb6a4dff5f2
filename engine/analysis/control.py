"""The control flow of one body: dominance, loops and control dependence.

Only blocks that can run are here. As in a C compiler, a branch on a constant is a jump.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from kernvet.engine.analysis import graphs, integers
from kernvet.engine.analysis.constants import Constants
from kernvet.engine.ir.body import BasicBlock, Body, Opcode


@dataclass(slots=True, eq=False)
class Loop:
    header: BasicBlock
    blocks: set[BasicBlock]
    parent: "Loop | None"
    exits: list[BasicBlock]
    """The target of each edge that leaves it."""


class ControlFlow:
    def __init__(self, body: Body, constants: Constants) -> None:
        taken = {block: _possible_successors(block, constants) for block in body.blocks}
        self.order = graphs.reverse_postorder(body.blocks[0], lambda block: taken[block][::-1])
        self.number = {block: n for n, block in enumerate(self.order)}
        self.successors = {block: taken[block] for block in self.order}
        self.predecessors = graphs.reversed_edges(self.successors)

    @cached_property
    def dominator(self) -> dict[BasicBlock, BasicBlock]:
        return graphs.immediate_dominators(self.order, self.predecessors)

    @cached_property
    def frontier(self) -> dict[BasicBlock, list[BasicBlock]]:
        return graphs.dominance_frontiers(self.dominator, self.predecessors)

    @cached_property
    def loops(self) -> list[Loop]:
        """Outer ones first. A cycle with several entries has the earliest as its header."""
        loops = list(self._loops_among(set(self.order), None))
        for loop in loops:
            loops += self._loops_among(loop.blocks - {loop.header}, loop)
        return loops

    @cached_property
    def innermost_loop(self) -> dict[BasicBlock, Loop]:
        return {block: loop for loop in self.loops for block in loop.blocks}

    @cached_property
    def controllers(self) -> dict[BasicBlock, list[BasicBlock]]:
        """The blocks on whose branch each depends directly: its post-dominance frontier."""
        end = BasicBlock()
        # An endless loop is taken to end with each iteration, so that its blocks reach the end.
        endless = {b: loop.header for loop in self.loops if not loop.exits for b in loop.blocks}
        forward = {
            block: [end if s is endless.get(block) else s for s in successors] or [end]
            for block, successors in self.successors.items()
        }
        forward[end] = []
        order = graphs.reverse_postorder(end, graphs.reversed_edges(forward).__getitem__)
        return graphs.dominance_frontiers(graphs.immediate_dominators(order, forward), forward)

    def guards(self, block: BasicBlock, within: Loop | None = None) -> list[BasicBlock]:
        """The blocks whose branches decide whether or how often this one runs."""

        def controllers(block: BasicBlock) -> list[BasicBlock]:
            return [b for b in self.controllers[block] if not within or b in within.blocks]

        return sorted(
            graphs.reachable(controllers(block), controllers), key=self.number.__getitem__
        )

    def _loops_among(self, blocks: set[BasicBlock], parent: Loop | None) -> Iterator[Loop]:
        successors, position = self.successors, self.number.__getitem__
        starts = sorted(blocks, key=position)
        for cycle in graphs.components(starts, lambda b: (s for s in successors[b] if s in blocks)):
            if len(cycle) > 1 or cycle[0] in successors[cycle[0]]:
                inside = set(cycle)
                exits = [s for block in cycle for s in successors[block] if s not in inside]
                yield Loop(min(cycle, key=position), inside, parent, exits)


def _possible_successors(block: BasicBlock, constants: Constants) -> Sequence[BasicBlock]:
    successors = block.successors
    if len(successors) < 2:
        return successors
    branch = block.instructions[-1]
    value = constants.bits(branch.args[0])
    if value is None:
        distinct = list(dict.fromkeys(successors))
        return [s for s in distinct if not _is_ruled_out(s)] or distinct
    if branch.opcode is Opcode.BRANCH:
        return [successors[0 if value else 1]]
    width = integers.width(branch.args[0].type) or 1
    cases = [integers.wrapped(case, width) for case in branch.detail]
    return [successors[cases.index(value) if value in cases else -1]]


def _is_ruled_out(block: BasicBlock) -> bool:
    """A compiler says so of the default of a switch whose cases cover all values."""
    return [instruction.opcode for instruction in block.instructions[:1]] == [Opcode.UNREACHABLE]
