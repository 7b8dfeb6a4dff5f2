"""A bounded search for witnesses of divergent barriers, data races and accesses out of bounds.

A few work-items of each kernel run on its body. What they meet is real; what they do not meet may
still be there.
"""

from collections.abc import Sequence

from kernvet.engine.analysis.calls import CallGraph
from kernvet.engine.analysis.search.kernels import KernelSearch
from kernvet.engine.analysis.search.machine import Machine
from kernvet.engine.analysis.search.routines import Fork, Routines
from kernvet.engine.analysis.search.witnesses import Search
from kernvet.engine.analysis.uniformity import Uniformity
from kernvet.engine.ir.build import LaunchSize
from kernvet.engine.ir.program import Function

__all__ = ["Searcher"]


class Searcher:
    """Of one unit, whose kernels share their compiled helpers."""

    def __init__(self, graph: CallGraph, uniformity: Uniformity) -> None:
        self._graph, self._uniformity = graph, uniformity
        self._routines, self._machine = Routines(graph), Machine()

    def search(self, kernel: Function, launches: Sequence[LaunchSize]) -> Search:
        for routine in self._routines.reached_from(kernel):
            if names := routine.function.stand_ins:
                return Search(kernel, f"it rests on stand-ins for {', '.join(names)}")
            if routine.function in self._graph.incomplete:
                return Search(kernel, f"{routine.function.name} was read only in part")
        return KernelSearch(kernel, self._routines, self._machine, self._varies).run(launches)

    def _varies(self, fork: Fork) -> bool:
        function = fork.routine.function
        ssa = self._graph.ssa(function)
        condition = ssa.value(fork.branch.args[0])
        return fork.block in ssa.blocks and bool(
            self._uniformity.varies_with(function, condition, fork.block)
        )
