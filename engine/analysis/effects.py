"""What a function, with all that it calls, does to the memory behind its parameters."""

from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from kernvet.engine.analysis.calls import CallGraph, Summaries, argument_for, callee_of
from kernvet.engine.analysis.memory import Root, may_hold_pointer
from kernvet.engine.analysis.pointers import Pointers, Targets, merge
from kernvet.engine.analysis.unsure import UNSURE, Unsure
from kernvet.engine.ir.body import Instruction, Opcode
from kernvet.engine.ir.program import Function, Param


class Use(Enum):
    READ = auto()
    WRITE = auto()
    ESCAPE = auto()


class _Summary(NamedTuple):
    uses: frozenset[tuple[Param, Use]]
    returned: Targets


class Effects:
    def __init__(self, graph: CallGraph) -> None:
        self._graph = graph
        self._summaries = Summaries(graph, self._summarise, _Summary(frozenset(), {}))
        self._pointers: dict[Function, Pointers] = {}

    def pointers(self, function: Function) -> Pointers:
        self._summaries[function]
        return self._pointers[function]

    def has_use(self, function: Function, param: Param, use: Use) -> bool | Unsure:
        uses, returned = self._summaries[function]
        if (param, use) in uses:
            return True
        return UNSURE if (param, Use.ESCAPE) in uses or param in returned else False

    def uses_by(self, instruction: Instruction) -> Iterator[tuple[Instruction, Use]]:
        """The arguments through which it touches memory, those that it writes through first."""
        opcode, args = instruction.opcode, instruction.args
        if opcode is Opcode.LOAD:
            yield args[0], Use.READ
        elif opcode is Opcode.STORE:
            yield args[0], Use.WRITE
        elif opcode is Opcode.COPY:
            yield from ((args[0], Use.WRITE), (args[1], Use.READ))
        elif opcode is Opcode.BUILTIN and any(may_hold_pointer(arg.type) for arg in args):
            builtin = self._graph.builtins.called_by(instruction)
            for use, positions in (Use.WRITE, builtin.writes), (Use.READ, builtin.reads):
                yield from ((args[n], use) for n in positions if -len(args) <= n < len(args))
        elif callee := callee_of(instruction):
            for param, use in self._summaries[callee].uses:
                # The callee works on a copy of a struct that is passed by value.
                yield argument_for(param, instruction), Use.READ if param.by_value else use

    def _summarise(self, function: Function) -> _Summary:
        ssa = self._graph.ssa(function)
        pointers = self._pointers[function] = Pointers(
            function, ssa, self._graph.builtins, lambda callee: self._summaries[callee].returned
        )
        escaped = function.params if function in self._graph.incomplete else pointers.escaped
        uses: set[tuple[Root, Use]] = {(root, Use.ESCAPE) for root in escaped}
        returned = dict(self._summaries[function].returned)
        for instruction in ssa:
            for pointer, use in self.uses_by(instruction):
                uses.update((root, use) for root in pointers.targets(pointer))
            if instruction.opcode is Opcode.RETURN:
                for result in instruction.args:
                    merge(returned, pointers.targets(result))
        return _Summary(frozenset((r, use) for r, use in uses if isinstance(r, Param)), returned)
