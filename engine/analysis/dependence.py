"""What the values of one function depend on, in terms of ids and of what its callers give it.

Shared memory holds the same for all work-items, so a load from it depends on its address alone.
Private memory that is not in SSA form holds whatever is stored there, at any time.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Final, NamedTuple, TypeAlias

from kernvet.engine.analysis import memory
from kernvet.engine.analysis.calls import CallGraph, argument_for, callee_of
from kernvet.engine.analysis.control import Loop
from kernvet.engine.analysis.effects import Effects, Use
from kernvet.engine.analysis.graphs import Closure
from kernvet.engine.analysis.joins import forks_by_join
from kernvet.engine.analysis.memory import ANYWHERE, Root, Span, first_bytes
from kernvet.engine.analysis.stores import LARGEST_SPLIT, pieces
from kernvet.engine.analysis.unsure import UNSURE, Unsure
from kernvet.engine.ir.body import BasicBlock, Instruction, Opcode
from kernvet.engine.ir.program import Function, Param, Variable

DIMENSIONS: Final = ("x", "y", "z")


class Cell(NamedTuple):
    root: Root
    span: Span


class Execution(NamedTuple):
    """Whether and how often a block runs."""

    block: BasicBlock


Cause: TypeAlias = str | Unsure | Param | Cell
"""A dimension, or what only the callers know: a parameter's value, or memory of theirs."""
Node: TypeAlias = Cause | Instruction | BasicBlock | Loop | Execution
"""A block stands for its branch, and a loop for the number of its iterations."""
_Write: TypeAlias = tuple[Cell, Sequence[Node]]


class Summary(NamedTuple):
    result: frozenset[Cause]
    stored: Mapping[Cell, frozenset[Cause]]


class Dependence:
    def __init__(
        self,
        function: Function,
        graph: CallGraph,
        effects: Effects,
        summary_of: Callable[[Function], Summary],
    ) -> None:
        self._function, self._effects, self._summary_of = function, effects, summary_of
        self._ssa, self._builtins = graph.ssa(function), graph.builtins
        self._flow = self._ssa.flow
        self._closure: Closure[Node, Cause] = Closure(self._expand)

    def of_use(self, value: Instruction, block: BasicBlock | None) -> frozenset[Cause]:
        return self._closure.of(self._use(value, block))

    def of_input(self, cause: Param | Cell, call: Instruction) -> frozenset[Cause]:
        """What a call in this function gives its callee for this."""
        return self._closure.of(list(self._given([cause], call)))

    def summary(self) -> Summary:
        returns = [i for i in self._ssa if i.opcode is Opcode.RETURN and i.args]
        result: list[Node] = [*returns]
        if self._differ([arg for i in returns for arg in i.args]) and len(returns) > 1:
            result += [Execution(self._ssa.block_of[i]) for i in returns]
        stored: dict[Cell, list[Node]] = defaultdict(list)
        for root, spans in self._stored.items():
            if not memory.is_automatic(root) and not (isinstance(root, Param) and root.by_value):
                for span, nodes in spans.items():
                    stored[_bounded(root, span)] += nodes
        of = self._closure.of
        return Summary(of(result), {cell: of(nodes) for cell, nodes in stored.items()})

    def _expand(self, node: Node) -> tuple[Iterable[Cause], Sequence[Node]]:
        if isinstance(node, Instruction):
            return (), self._operation(node)
        if isinstance(node, BasicBlock):
            return (), self._arguments(self._ssa.blocks[node][-1])
        if isinstance(node, Loop):
            return (), self._flow.guards(node.header, node)
        if isinstance(node, Execution):
            branches = self._flow.controllers[node.block]
            return (), [*branches, *map(Execution, branches)]
        if isinstance(node, Cell):
            return self._contents(*node)
        return (node,), ()

    def _operation(self, value: Instruction) -> Sequence[Node]:
        opcode = value.opcode
        if opcode is Opcode.PARAM:
            return self._function.params[value.detail : value.detail + 1] or [UNSURE]
        if self._ssa.constants.bits(value) is not None:
            return ()
        if opcode is Opcode.BUILTIN:
            return self._builtin(value)
        if callee := callee_of(value):
            return list(self._given(self._summary_of(callee).result, value))
        if opcode in (Opcode.CALL, Opcode.UNKNOWN):
            return [UNSURE]
        nodes = self._arguments(value)
        if opcode is Opcode.LOAD:
            nodes += self._cells(value.args[0], first_bytes(value.type.size))
        elif opcode is Opcode.PHI and self._differ([a for a in value.args if a is not value]):
            nodes += self._forks.get(self._ssa.block_of.get(value, BasicBlock()), ())
        return nodes

    def _builtin(self, call: Instruction) -> Sequence[Node]:
        builtin = self._builtins.called_by(call)
        if builtin.is_uniform:
            return ()
        nodes = self._arguments(call)
        for dimension in builtin.varies_with:
            if dimension == "argument":
                n = self._ssa.constants.bits(call.args[0]) if call.args else None
                nodes += DIMENSIONS if n is None else DIMENSIONS[n : n + 1]
            else:
                nodes.append(dimension if dimension in DIMENSIONS else UNSURE)
        if not any(arg.type.kind == "pointer" for arg in call.args):
            return nodes
        if not builtin.has_known_effects and not builtin.varies_with:
            nodes.append(UNSURE)
        for pointer, use in self._effects.uses_by(call):
            if use is Use.READ and pointer.type.kind == "pointer":
                nodes += self._cells(pointer, ANYWHERE)
        return nodes

    def _arguments(self, user: Instruction) -> list[Node]:
        block = self._ssa.block_of.get(user)
        return [node for arg in user.args for node in self._use(arg, block)]

    def _use(self, value: Instruction, block: BasicBlock | None) -> list[Node]:
        """Work-items that leave a loop at different times take different values out of it."""
        nodes: list[Node] = [value]
        defined_in = self._ssa.block_of.get(value)
        loop = self._flow.innermost_loop.get(defined_in) if block and defined_in else None
        while loop and block not in loop.blocks and self._ssa.constants.bits(value) is None:
            nodes.append(loop)
            loop = loop.parent
        return nodes

    def _differ(self, values: Iterable[Instruction]) -> bool:
        defined = {v: self._ssa.constants.bits(v) for v in values if v.opcode != Opcode.UNDEFINED}
        return len({value if bits is None else bits for value, bits in defined.items()}) > 1

    @cached_property
    def _forks(self) -> dict[BasicBlock, list[BasicBlock | Loop]]:
        return forks_by_join(self._flow)

    def _given(self, causes: Iterable[Cause], call: Instruction) -> Iterator[Node]:
        """A callee's causes, in the terms of this function."""
        for cause in causes:
            if isinstance(cause, Param):
                yield from self._use(argument_for(cause, call), self._ssa.block_of[call])
            elif isinstance(cause, Cell) and isinstance(cause.root, Param):
                yield from self._cells(argument_for(cause.root, call), cause.span)
            else:
                yield cause

    def _cells(self, pointer: Instruction, span: Span) -> list[Cell]:
        """Those that may be private."""
        if memory.is_shared(pointer.type):
            return []
        places = self._effects.pointers(self._function).places(pointer, span)
        return [Cell(root, part) for root, part in places if not _is_shared(root)]

    def _contents(self, root: Root, span: Span) -> tuple[Iterable[Cause], Sequence[Node]]:
        if isinstance(root, Param) and not root.by_value:
            # Only the callers know whether it is private. They learn of the stores here too.
            return [_bounded(root, span)], ()
        if not isinstance(root, Param) and not memory.is_private(root):
            return [UNSURE], ()
        stored = [n for at, nodes in self._stored[root].items() if at.overlaps(span) for n in nodes]
        return () if memory.is_automatic(root) else [_bounded(root, span)], stored

    @cached_property
    def _stored(self) -> dict[Root, dict[Span, list[Node]]]:
        stored: dict[Root, dict[Span, list[Node]]] = defaultdict(lambda: defaultdict(list))
        for instruction, block in self._ssa.block_of.items():
            for (root, span), nodes in self._writes(instruction, block):
                if root is not UNSURE:
                    stored[root][span] += *nodes, Execution(block)
        for root in self._effects.pointers(self._function).escaped:
            if root is not UNSURE and not _is_shared(root):
                stored[root][ANYWHERE].append(UNSURE)
        return stored

    def _writes(self, writer: Instruction, block: BasicBlock) -> Iterator[_Write]:
        if writer.opcode in (Opcode.STORE, Opcode.COPY):
            for span, value, source in pieces(writer, self._ssa.constants):
                copied: list[Node] = (
                    [*self._cells(value, source), *writer.args[2:]] if source else []
                )
                nodes = self._use(value, block) + copied
                yield from self._through(writer.args[0], span, nodes, block)
        elif callee := callee_of(writer):
            for cell, causes in self._summary_of(callee).stored.items():
                given = list(self._given(causes, writer))
                if isinstance(cell.root, Param):
                    yield from self._through(
                        argument_for(cell.root, writer), cell.span, given, block
                    )
                else:
                    yield cell, given
        elif writer.opcode is Opcode.BUILTIN:
            for pointer, use in self._effects.uses_by(writer):
                if use is Use.WRITE:
                    yield from self._through(pointer, ANYWHERE, [writer], block)

    def _through(
        self, pointer: Instruction, span: Span, nodes: Sequence[Node], block: BasicBlock
    ) -> list[_Write]:
        return [(cell, [*nodes, *self._use(pointer, block)]) for cell in self._cells(pointer, span)]


def _is_shared(root: Root) -> bool:
    if isinstance(root, Variable):
        return not memory.is_private(root) and root.pointer.storage_class not in ("Input", "Output")
    return isinstance(root, Param) and memory.is_shared(root.type)


def _bounded(root: Root, span: Span) -> Cell:
    """Of memory far from its root, callers learn only as a whole. That bounds a summary."""
    return Cell(root, span if span.start >= 0 and span.end <= LARGEST_SPLIT else ANYWHERE)
