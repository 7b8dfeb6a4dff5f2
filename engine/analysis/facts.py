"""Answers about ops, operands and parameters, from the analyses of their instructions."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from functools import cached_property
from typing import TYPE_CHECKING, Any, Final, TypeAlias

from kernvet.engine.analysis import graphs, integers, memory
from kernvet.engine.analysis.builtins import KINDS, Builtins
from kernvet.engine.analysis.calls import CallGraph
from kernvet.engine.analysis.effects import Effects, Use
from kernvet.engine.analysis.memory import ANYWHERE, Root, Span
from kernvet.engine.analysis.ssa import Ssa
from kernvet.engine.analysis.uniformity import Uniformity
from kernvet.engine.analysis.unsure import UNSURE, Unsure
from kernvet.engine.ir.body import BasicBlock, Body, Instruction, Opcode
from kernvet.engine.ir.build import LaunchSize
from kernvet.engine.ir.program import Extent, Function, Launch, Op, Param, Unit, Variable
from kernvet.engine.ir.types import Type

if TYPE_CHECKING:
    from kernvet.engine.analysis.search.witnesses import Search

Operand: TypeAlias = tuple[Op, int]

_KIND_OF_OPCODE: Final = {
    Opcode.CALL: "call",
    Opcode.STORE: "store",
    Opcode.COPY: "store",
    Opcode.LOAD: "load",
    Opcode.BRANCH: "branch",
    Opcode.SWITCH: "branch",
    Opcode.RETURN: "return",
    Opcode.COMPARE: "compare",
}
_ACCESSES: Final = ("load", "store", "atomic")


class _Index:
    """The way from the ops of a function to its instructions."""

    def __init__(self, body: Body) -> None:
        self.operands = body.operands
        self.block_of = {i: block for block in body.blocks for i in block.instructions}
        self.instructions: dict[Op | None, list[Instruction]] = defaultdict(list)
        for instruction in self.block_of:
            self.instructions[instruction.op].append(instruction)

    @cached_property
    def users(self) -> dict[Op | None, dict[Op, None]]:
        users: dict[Op | None, dict[Op, None]] = defaultdict(dict)
        for user, values in self.operands.items():
            for value in values:
                users[value.op][user] = None
        return users


_OUTSIDE_FUNCTIONS: Final = Body((), [], {})


class Analysis:
    """Nothing is computed before it is asked for, and then only for the functions concerned."""

    def __init__(self, unit: Unit, mappings: Mapping[str, Any]) -> None:
        self._unit, self._mappings, self._builtins = unit, mappings, Builtins(mappings)
        self._graph = CallGraph(unit, self._builtins)
        self._effects = Effects(self._graph)
        self._uniformity = Uniformity(self._graph, self._effects)
        self._indexes: dict[Function | None, _Index] = {}
        self._guards: dict[BasicBlock, list[Operand] | Unsure] = {}
        self._writers: dict[Function, dict[Root, list[tuple[Span, Instruction]]]] = {}

    def kind(self, op: Op) -> str:
        if kind := self._builtins.kind_of_op(op.name):
            return kind
        main = self._main_instruction(op)
        if main and main.opcode is not Opcode.UNKNOWN:
            return self._kind_of(main)
        return self._builtins.named(op.name).kind

    def guards(self, op: Op) -> list[Operand] | Unsure:
        """The conditions that decide whether or how often it runs in its function."""
        index = self._index(op.function)
        if not op.function or not (instructions := index.instructions[op]):
            return []
        flow = self._graph.ssa(op.function).flow
        blocks = [index.block_of[i] for i in instructions if index.block_of[i] in flow.number]
        if not blocks:
            return []
        # The first block of a structured op runs as often as the op, and the others may not.
        block = min(blocks, key=flow.number.__getitem__)
        if block not in self._guards:
            conditions = [_condition(b.instructions[-1], index) for b in flow.guards(block)]
            known = [c for operands in conditions if operands is not UNSURE for c in operands]
            self._guards[block] = UNSURE if UNSURE in conditions else list(dict.fromkeys(known))
        return self._guards[block]

    def users(self, op: Op) -> list[Op]:
        if op.function:
            return list(self._index(op.function).users.get(op, ()))
        return self._users_of_globals.get(op, []) if op.result_types else []

    def inputs(self, op: Op) -> list[Op]:
        """The ops on which its results depend in one step."""
        index = self._index(op.function)

        def depends_on(value: Instruction) -> Sequence[Instruction]:
            if value.op not in (op, None):
                return ()
            if value.opcode is Opcode.LOAD and op.function:
                return [*value.args, *self._private_stores(op.function, value)]
            return value.args

        values = graphs.reachable(
            [*index.operands.get(op, ()), *index.instructions[op]], depends_on
        )
        return list(dict.fromkeys(v.op for v in values if v.op and v.op is not op))

    def accessed(self, op: Op) -> Param | Variable | Unsure | None:
        """The memory that a load, a store or an atomic touches."""
        if self.kind(op) not in _ACCESSES:
            return None
        _, roots = self._access(op)
        if len(roots) > 1:
            return UNSURE
        return roots[0] if roots and not isinstance(roots[0], Instruction) else None

    def accessed_pointer(self, op: Op) -> Type | None:
        """The type that tells the space of that memory: the root's, or else the address's."""
        root = self.accessed(op)
        if isinstance(root, Param | Variable):
            return root.type if isinstance(root, Param) else root.pointer
        address = self._access(op)[0] if self.kind(op) in _ACCESSES else None
        return address.type if address else None

    def definition(self, op: Op, position: int) -> Op | None:
        value = self._operand(op, position)
        return value.op if value else None

    def constant(self, op: Op, position: int) -> int | None:
        value = self._operand(op, position)
        if not value or not op.function:
            return None
        ssa = self._graph.ssa(op.function)
        bits = ssa.constants.bits(ssa.value(value))
        if bits is None or not (width := integers.width(value.type)):
            return None
        return integers.as_written(integers.wrapped(bits, width), value.type)

    def varies_with(self, op: Op, position: int) -> tuple[str, ...] | Unsure:
        value = self._operand(op, position)
        if not value or not op.function:
            return UNSURE
        index, ssa = self._index(op.function), self._graph.ssa(op.function)
        user = next((i for i in index.instructions[op] if value in i.args), value)
        block = index.block_of.get(user)
        if block and block not in ssa.blocks:
            return ()
        return self._uniformity.varies_with(op.function, ssa.value(value), block)

    def grid(self, launch: Launch) -> tuple[int | None, ...]:
        return tuple(map(self._extent, launch.grid))

    def block(self, launch: Launch) -> tuple[int | None, ...]:
        return tuple(map(self._extent, launch.block))

    def _extent(self, extent: Extent) -> int | None:
        return self.constant(*extent) if isinstance(extent, tuple) else extent

    def searches(self, stated: Sequence[LaunchSize]) -> "list[Search]":
        """One for each kernel, under the unit's own launches and those that are stated for it."""
        kernels = list(filter(self._is_searched, self._unit.functions))
        if not kernels:
            return []
        from kernvet.engine.analysis.search import Searcher

        launches: dict[Function | None, list[LaunchSize]] = defaultdict(list)
        for launch in self._unit.launches:
            launches[launch.kernel].append(self._size_of(launch))
        for kernel in kernels:
            launches[kernel] += [size for size in stated if fnmatchcase(kernel.name, size.kernel)]
        searcher = Searcher(self._graph, self._uniformity)
        return [searcher.search(kernel, launches[kernel]) for kernel in kernels]

    def _is_searched(self, function: Function) -> bool:
        mappings = self._mappings
        if not function.has_body or not self._unit.bodies:
            return False
        if function.execution_model:
            return function.execution_model in mappings["kernel_models_with_groups"]
        return bool(
            mappings["kernel_op"].get(function.op)
            or mappings["kernel_convention"].get(function.calling_convention)
            or any(map(mappings["kernel_attribute"].get, function.attrs))
        )

    def _size_of(self, launch: Launch) -> LaunchSize:
        """The arguments are the last operands of the op that gives the sizes."""
        scalars = []
        if isinstance(extent := launch.grid[0], tuple):
            op = extent[0]
            first = len(op.operand_types) - len(launch.args)
            if op.operand_types[first:] == launch.args:
                scalars = [self.constant(op, first + n) for n in range(len(launch.args))]
        given = [(a.index, a.constant) for a in self._unit.arguments if a.launch is launch]
        known = tuple((n, v) for n, v in (*enumerate(scalars), *given) if v is not None)
        return LaunchSize(launch.reference, self.block(launch), self.grid(launch), scalars=known)

    def is_read(self, param: Param) -> bool | Unsure:
        return self._has_use(param, Use.READ)

    def is_written(self, param: Param) -> bool | Unsure:
        return self._has_use(param, Use.WRITE)

    def least_bytes(self, param: Param) -> int:
        """How far its function is sure to reach into what it points to, at constant offsets."""
        function, ends = self._owners[param], [0]
        ssa, pointers = self._graph.ssa(function), self._effects.pointers(function)
        for block in ssa.flow.order:
            for access in () if ssa.flow.guards(block) else block.instructions:
                if access.opcode in (Opcode.LOAD, Opcode.STORE):
                    value = access if access.opcode is Opcode.LOAD else access.args[1]
                    span = memory.first_bytes(value.type.size)
                    [(root, part), *others] = pointers.places(ssa.value(access.args[0]), span)
                    if root is param and part != ANYWHERE and not others:
                        ends.append(part.end)
        return max(ends)

    def _has_use(self, param: Param, use: Use) -> bool | Unsure:
        if param.by_value or not memory.is_handle(param.type):
            return False
        function = self._owners[param]
        if not function.has_body or not self._unit.bodies:
            return UNSURE
        return self._effects.has_use(function, param, use)

    @cached_property
    def _owners(self) -> dict[Param, Function]:
        return {param: function for function in self._unit.functions for param in function.params}

    @cached_property
    def _users_of_globals(self) -> dict[Op | None, list[Op]]:
        found: dict[Op | None, list[Op]] = defaultdict(list)
        for function in self._unit.functions:
            for op, users in self._index(function).users.items():
                found[op] += users
        return found

    def _index(self, function: Function | None) -> _Index:
        if function not in self._indexes:
            body = self._graph.body(function) if function and function.has_body else None
            self._indexes[function] = _Index(body or _OUTSIDE_FUNCTIONS)
        return self._indexes[function]

    def _operand(self, op: Op, position: int) -> Instruction | None:
        values = self._index(op.function).operands.get(op, ())
        return values[position] if position < len(values) else None

    def _kind_of(self, instruction: Instruction) -> str:
        opcode = instruction.opcode
        if opcode is Opcode.BUILTIN:
            return self._builtins.called_by(instruction).kind
        if opcode in (Opcode.LOAD, Opcode.STORE, Opcode.COPY):
            address = instruction.args[0]
            if address.opcode is Opcode.VARIABLE and address.detail is None:
                return "other"  # A reader's temporary is no part of the program.
        return _KIND_OF_OPCODE.get(opcode, "other")

    def _main_instruction(self, op: Op) -> Instruction | None:
        instructions = self._index(op.function).instructions[op]
        if unknown := [i for i in instructions if i.opcode is Opcode.UNKNOWN]:
            instructions = [i for i in instructions if i.opcode is Opcode.CALL] or unknown
        return min(instructions, key=lambda i: KINDS.index(self._kind_of(i)), default=None)

    def _access(self, op: Op) -> tuple[Instruction | None, Sequence[Root]]:
        """Its address and the roots of that. Code that never runs touches nothing."""
        main = self._main_instruction(op)
        address = next((a for a, _ in self._effects.uses_by(main)), None) if main else None
        if not main or not address or not op.function:
            return None, [UNSURE]
        ssa = self._graph.ssa(op.function)
        if self._index(op.function).block_of[main] not in ssa.blocks:
            return address, []
        places = self._effects.pointers(op.function).places(ssa.value(address), ANYWHERE)
        return address, [root for root, _ in places]

    def _private_stores(self, function: Function, load: Instruction) -> list[Instruction]:
        ssa = self._graph.ssa(function)
        if load in ssa.promotion.reaching:
            return ssa.promotion.stores_reaching(load)
        pointers = self._effects.pointers(function)
        if function not in self._writers:
            self._writers[function] = self._private_writers(function, ssa)
        places = pointers.places(ssa.value(load.args[0]), memory.first_bytes(load.type.size))
        writers = self._writers[function]
        return [i for root, span in places for at, i in writers[root] if at.overlaps(span)]

    def _private_writers(
        self, function: Function, ssa: Ssa
    ) -> dict[Root, list[tuple[Span, Instruction]]]:
        pointers = self._effects.pointers(function)
        writers: dict[Root, list[tuple[Span, Instruction]]] = defaultdict(list)
        for writer in ssa:
            size = writer.args[1].type.size if writer.opcode is Opcode.STORE else None
            for pointer, use in self._effects.uses_by(writer):
                for root, span in pointers.places(pointer, memory.first_bytes(size)):
                    if use is Use.WRITE and memory.is_private(root):
                        writers[root].append((span, writer))
        return writers


def _condition(branch: Instruction, index: _Index) -> list[Operand] | Unsure:
    """The operands of the branch's op from which its condition is computed."""
    op = branch.op
    if not op:
        return UNSURE
    operands = list(index.operands.get(op, ()))

    def computed_from(value: Instruction) -> Sequence[Instruction]:
        return value.args if value.op in (op, None) and value not in operands else ()

    values = graphs.reachable(branch.args, computed_from)
    for value in values:
        is_opaque = value.opcode is Opcode.UNKNOWN or value.op not in (op, None)
        if is_opaque and value not in operands and value.opcode is not Opcode.CONSTANT:
            return UNSURE
    return [(op, n) for n in sorted(operands.index(v) for v in values if v in operands)]
