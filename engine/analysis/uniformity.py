"""Along which dimensions a value can differ within a work-group.

Summaries pass up from callees, so each call has a result of its own. Arguments pass down from all
the callers in the unit, so a function that has none has uniform parameters.
"""

from collections.abc import Iterable, Sequence
from typing import TypeAlias

from kernvet.engine.analysis.calls import CallGraph, Summaries
from kernvet.engine.analysis.dependence import DIMENSIONS, Cause, Cell, Dependence, Summary
from kernvet.engine.analysis.effects import Effects
from kernvet.engine.analysis.graphs import Closure
from kernvet.engine.analysis.unsure import UNSURE, Unsure
from kernvet.engine.ir.body import BasicBlock, Instruction
from kernvet.engine.ir.program import Function, Param

_CauseIn: TypeAlias = tuple[Function, Cause]


class Uniformity:
    def __init__(self, graph: CallGraph, effects: Effects) -> None:
        self._graph, self._effects = graph, effects
        self._summaries = Summaries(
            graph, lambda function: self._analyse(function).summary(), Summary(frozenset(), {})
        )
        self._dependence: dict[Function, Dependence] = {}
        self._from_callers: Closure[_CauseIn, Cause] = Closure(self._expand)

    def varies_with(
        self, function: Function, value: Instruction, used_in: BasicBlock | None
    ) -> tuple[str, ...] | Unsure:
        """Of a value of the function's SSA form."""
        causes = self._of(function).of_use(value, used_in)
        found = self._from_callers.of([(function, cause) for cause in causes])
        dimensions = tuple(dimension for dimension in DIMENSIONS if dimension in found)
        return UNSURE if UNSURE in found and dimensions != DIMENSIONS else dimensions

    def _expand(self, node: _CauseIn) -> tuple[Iterable[Cause], Sequence[_CauseIn]]:
        function, cause = node
        if not isinstance(cause, Param | Cell):
            return [cause], ()
        return (), [
            (caller, given)
            for caller, call in self._graph.calls_of(function)
            for given in self._of(caller).of_input(cause, call)
        ]

    def _of(self, function: Function) -> Dependence:
        return self._dependence.get(function) or self._analyse(function)

    def _analyse(self, function: Function) -> Dependence:
        """Afresh, since in a recursion the summaries that it reads may have grown."""
        dependence = Dependence(function, self._graph, self._effects, self._summaries.__getitem__)
        self._dependence[function] = dependence
        return dependence
