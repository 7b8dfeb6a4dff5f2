"""The functions of a unit in SSA form, and summaries that pass from callees to callers."""

from collections import defaultdict
from collections.abc import Callable
from functools import cached_property
from typing import Generic, TypeVar

from kernvet.engine.analysis.builtins import Builtins
from kernvet.engine.analysis.graphs import components
from kernvet.engine.analysis.ssa import Ssa
from kernvet.engine.ir.body import Body, Instruction, Opcode
from kernvet.engine.ir.program import Function, Param, Unit

Summary = TypeVar("Summary")


def callee_of(call: Instruction) -> Function | None:
    """`None` unless there is a body to look into, with a parameter for each argument."""
    callee: Function | None = call.detail if call.opcode is Opcode.CALL else None
    return callee if callee and callee.has_body and len(callee.params) == len(call.args) else None


def argument_for(param: Param, call: Instruction) -> Instruction:
    position: int = call.detail.params.index(param)
    return call.args[position]


class CallGraph:
    """A body is asked of the reader only when it is needed."""

    def __init__(self, unit: Unit, builtins: Builtins) -> None:
        self.unit, self.builtins = unit, builtins
        self._bodies: dict[Function, Body] = {}
        self._forms: dict[Function, Ssa] = {}
        self._calls: dict[Function, dict[Function, list[Instruction]]] = {}

    def body(self, function: Function) -> Body:
        if function not in self._bodies:
            assert self.unit.bodies
            self._bodies[function] = self.unit.bodies.body(function)
        return self._bodies[function]

    def ssa(self, function: Function) -> Ssa:
        if function not in self._forms:
            self._forms[function] = Ssa(self.body(function), self.builtins)
        return self._forms[function]

    def calls_in(self, function: Function) -> dict[Function, list[Instruction]]:
        """By callee."""
        if function not in self._calls:
            calls = self._calls[function] = {}
            for instruction in self.ssa(function):
                if instruction.opcode is Opcode.CALL and (callee := callee_of(instruction)):
                    calls.setdefault(callee, []).append(instruction)
        return self._calls[function]

    def calls_of(self, callee: Function) -> list[tuple[Function, Instruction]]:
        return [
            (caller, call)
            for caller in self._callers[callee.name]
            for call in self.calls_in(caller).get(callee, ())
        ]

    @cached_property
    def incomplete(self) -> set[Function | None]:
        """The functions of which the reader may have lost a part."""
        return {problem.function for problem in self.unit.problems}

    @cached_property
    def _callers(self) -> dict[str, dict[Function, None]]:
        callers: dict[str, dict[Function, None]] = defaultdict(dict)
        for call in self.unit.calls:
            if call.declaration and call.caller and call.caller.has_body:
                callers[call.declaration.name][call.caller] = None
        return callers


class Summaries(Generic[Summary]):
    """`summarise` finds those of its callees ready. In a recursion they grow from `empty`."""

    def __init__(
        self, graph: CallGraph, summarise: Callable[[Function], Summary], empty: Summary
    ) -> None:
        self._graph, self._summarise, self._empty = graph, summarise, empty
        self._known: dict[Function, Summary] = {}

    def __getitem__(self, function: Function) -> Summary:
        if function not in self._known:
            for component in components([function], self._graph.calls_in, self._known):
                self._solve(component[::-1])
        return self._known[function]

    def _solve(self, functions: list[Function]) -> None:
        known = self._known
        known.update(dict.fromkeys(functions, self._empty))
        is_recursive = len(functions) > 1 or functions[0] in self._graph.calls_in(functions[0])
        while True:
            before = [known[function] for function in functions]
            for function in functions:
                known[function] = self._summarise(function)
            if not is_recursive or before == [known[function] for function in functions]:
                return
