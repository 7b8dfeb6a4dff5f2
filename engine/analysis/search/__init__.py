"""A bounded search for witnesses of divergent barriers, data races and accesses out of bounds.

A few work-items of each kernel run on its body. What they meet is real; what they do not meet may
still be there.
"""

from collections import Counter
from collections.abc import Sequence
from typing import Final

from kernvet.engine.analysis.calls import CallGraph
from kernvet.engine.analysis.search.kernels import KernelSearch
from kernvet.engine.analysis.search.machine import Machine
from kernvet.engine.analysis.search.routines import Fork, Routines
from kernvet.engine.analysis.search.witnesses import Search
from kernvet.engine.analysis.uniformity import Uniformity
from kernvet.engine.ir.build import LaunchSize
from kernvet.engine.ir.program import Function, Place

__all__ = ["Searcher"]

_MOST_INSTRUCTIONS_PER_TEMPLATE: Final = 10_000


class Searcher:
    """Of one unit, whose kernels share their compiled helpers."""

    def __init__(self, graph: CallGraph, uniformity: Uniformity) -> None:
        self._graph, self._uniformity = graph, uniformity
        self._routines, self._machine = Routines(graph), Machine()
        self._sizes: Counter[Place] = Counter()
        """By template, of the instantiations so far and all that they call."""

    def search(self, kernel: Function, launches: Sequence[LaunchSize]) -> Search:
        # The kernel is looked at first, which often spares lowering any body.
        reason = self._obstacle(kernel)
        if self._sizes[kernel.place] > _MOST_INSTRUCTIONS_PER_TEMPLATE:
            reason = "earlier instantiations have used up its template's share of the search"
        for routine in () if reason else self._routines.reached_from(kernel):
            reason = reason or self._obstacle(routine.function)
            if _is_instantiation(kernel):
                self._sizes[kernel.place] += routine.size
        if reason:
            return Search(kernel, reason)
        return KernelSearch(kernel, self._routines, self._machine, self._varies).run(launches)

    def _obstacle(self, function: Function) -> str | None:
        if function.stand_ins:
            return f"it rests on stand-ins for {', '.join(function.stand_ins)}"
        is_incomplete = function in self._graph.incomplete
        return f"{function.name} was read only in part" if is_incomplete else None

    def _varies(self, fork: Fork) -> bool:
        function = fork.routine.function
        ssa = self._graph.ssa(function)
        condition = ssa.value(fork.branch.args[0])
        return fork.block in ssa.blocks and bool(
            self._uniformity.varies_with(function, condition, fork.block)
        )


def _is_instantiation(kernel: Function) -> bool:
    """Kernels that one macro defines share a place too, but may have nothing else in common."""
    return "<" in kernel.name
