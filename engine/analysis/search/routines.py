"""What must be known of a function before it runs: its registers, and what its branches decide."""

from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from typing import Final, TypeAlias

from kernvet.engine.analysis import graphs, integers, memory
from kernvet.engine.analysis.builtins import Builtins
from kernvet.engine.analysis.calls import CallGraph, callee_of
from kernvet.engine.analysis.constants import Constants
from kernvet.engine.analysis.search import memories
from kernvet.engine.analysis.search.values import ANYTHING, Memory, Pointer, Value
from kernvet.engine.ir.body import BasicBlock, Instruction, Opcode
from kernvet.engine.ir.program import Function, Variable

Register: TypeAlias = Instruction | Variable

END: Final = BasicBlock()
"""Where all paths through a function meet."""
_CONVERSIONS: Final = (Opcode.CAST, Opcode.TRUNC, Opcode.ZEXT, Opcode.SEXT)
_ACCESSES: Final = (Opcode.LOAD, Opcode.STORE)


class Routines:
    def __init__(self, graph: CallGraph) -> None:
        self.graph = graph
        self._routines: dict[Function, Routine] = {}
        self._memories: dict[Register, Memory] = {}
        self._reached: dict[Function, list[Routine]] = {}

    def __getitem__(self, function: Function) -> "Routine":
        if function not in self._routines:
            self._routines[function] = Routine(function, self)
        return self._routines[function]

    def reached_from(self, function: Function) -> "list[Routine]":
        if function not in self._reached:
            functions = graphs.reachable([function], lambda each: self[each].callees)
            self._reached[function] = [self[each] for each in functions]
        return self._reached[function]

    def has_barrier(self, function: Function) -> bool:
        return any(routine.barriers for routine in self.reached_from(function))

    def memory(self, root: Register) -> Memory:
        if root not in self._memories:
            self._memories[root] = memories.of_variable(root)
        return self._memories[root]


class Routine:
    def __init__(self, function: Function, routines: Routines) -> None:
        self.function, self.routines = function, routines
        self.body = routines.graph.body(function)
        self.builtins: Builtins = routines.graph.builtins
        self.fixed: dict[Register, Value] = {}
        """The constants, and the addresses of variables."""
        self.variables: dict[Instruction, Register] = {}
        """By address, the private variables that are only ever loaded and stored whole."""
        self.callees: dict[Function, None] = {}
        self.barriers: set[Instruction] = set()
        self._queries: list[Instruction] = []
        """The calls that ask for an id or a size."""
        self._forks: dict[BasicBlock, Fork] = {}
        self._scan()

    def __iter__(self) -> Iterator[Instruction]:
        return (instruction for block in self.body.blocks for instruction in block.instructions)

    @property
    def size(self) -> int:
        return sum(len(block.instructions) for block in self.body.blocks)

    def fork(self, block: BasicBlock) -> "Fork":
        if block not in self._forks:
            self._forks[block] = Fork(self, block, self._joins.get(block, END))
        return self._forks[block]

    def asked(self) -> Iterator[tuple[Instruction, str, int]]:
        """Each query whose answer is used, with its dimension."""
        for call in self._queries:
            if call not in self._unused:
                axis = Constants().bits(call.args[0]) if call.args else 0
                yield call, self.builtins.called_by(call).query or "", axis or 0

    def special_ids(self) -> Iterator[int]:
        """The constants that may single out a work-item: those in comparisons and indices."""
        constants = Constants()
        for user in self:
            if user.opcode is Opcode.COMPARE or (
                user.opcode is Opcode.OFFSET and user.detail.stride > 1
            ):
                yield from filter(None, map(constants.bits, user.args))

    @cached_property
    def crossing(self) -> set[Instruction]:
        """The values that may be used in another block than their own."""
        found: set[Instruction] = set()
        for block in self.body.blocks:
            used = {arg for user in block.instructions for arg in user.args}
            found |= used.difference(block.instructions)
            found.update(i for i in block.instructions if i.opcode is Opcode.PHI)
        return found

    @cached_property
    def _unused(self) -> set[Instruction]:
        """The queries that only fill a variable that nobody reads, or a lane beside the first."""
        sources = {call: call for call in self._queries}
        used, loaded = set[Instruction](), set[Register]()
        stored: list[tuple[Register, Instruction]] = []
        for user in self if sources else ():
            if (source := _passed_on(user)) in sources:
                sources[user] = sources[source]
            elif user.opcode is Opcode.LOAD and user.args[0] in self.variables:
                loaded.add(self.variables[user.args[0]])
            elif source is user:
                calls = [sources[arg] for arg in user.args if arg in sources]
                if user.opcode is Opcode.STORE and user.args[0] in self.variables:
                    stored += [(self.variables[user.args[0]], call) for call in calls]
                else:
                    used.update(calls)
        used.update(call for variable, call in stored if variable in loaded)
        return set(self._queries) - used

    @cached_property
    def _joins(self) -> dict[BasicBlock, BasicBlock]:
        """The immediate post-dominators. A block that cannot reach the end has none."""
        forward = {block: block.successors or [END] for block in self.body.blocks}
        forward[END] = []
        order = graphs.reverse_postorder(END, graphs.reversed_edges(forward).__getitem__)
        ending = set(order)
        successors = {block: [s for s in forward[block] if s in ending] for block in order}
        return graphs.immediate_dominators(order, successors)

    def _scan(self) -> None:
        addresses: dict[Instruction, Register] = {}
        shapes: dict[Register, set[object]] = {}
        variable, constant = Opcode.VARIABLE, Opcode.CONSTANT
        for user in self:
            opcode = user.opcode
            for arg in user.args:
                if arg.opcode is constant:
                    self.fixed[arg] = literal(arg)
                elif arg.opcode is variable:
                    root = addresses[arg] = memory.root_of(arg)
                    shapes.setdefault(root, set()).add(_shape(user, arg))
            if opcode is Opcode.BUILTIN:
                builtin = self.builtins.called_by(user)
                if builtin.kind == "barrier" or builtin.group_step:
                    self.barriers.add(user)
                elif builtin.query:
                    self._queries.append(user)
            elif opcode is Opcode.CALL and (callee := callee_of(user)):
                self.callees[callee] = None
        whole = {r for r, s in shapes.items() if len(s) == 1 and None not in s}
        whole = set(filter(memory.is_automatic, whole))
        for address, root in addresses.items():
            if root in whole:
                self.variables[address] = root
            else:
                self.fixed[address] = Pointer(self.routines.memory(root), None, 0)


class Fork:
    """A branch, and its region: the blocks that run before its paths join again."""

    def __init__(self, routine: Routine, block: BasicBlock, join: BasicBlock) -> None:
        self.routine, self.block, self.join = routine, block, join
        self.branch = block.instructions[-1]

    @cached_property
    def decides_barrier(self) -> bool:
        has_any = self.routine.routines.has_barrier(self.routine.function)
        return has_any and any(map(self._is_barrier, self._region))

    @cached_property
    def is_loop(self) -> bool:
        return self.branch in self._region

    @cached_property
    def stores_locally(self) -> bool:
        stores = (each for each in self._region if each.opcode is Opcode.STORE)
        return any(memories.is_local(store.args[0].type) for store in stores)

    def encloses(self, instructions: Collection[Instruction]) -> bool:
        return any(each in instructions for each in self._region)

    @cached_property
    def largest_arm(self) -> int:
        """The successor that leads to a barrier, or else to the most code."""

        def weight(n: int) -> tuple[bool, int]:
            region = self._instructions(self.block.successors[n])
            return any(map(self._is_barrier, region)), len(region)

        return max(range(len(self.block.successors)), key=weight)

    @cached_property
    def assigned(self) -> list[Register]:
        """The registers whose values after the join depend on the path."""
        variables, region = self.routine.variables, self._region
        found: list[Register] = [i for i in self.join.instructions if i.opcode is Opcode.PHI]
        found += filter(self.routine.crossing.__contains__, region)
        found += [
            variables[i.args[0]]
            for i in region
            if i.opcode is Opcode.STORE and i.args[0] in variables
        ]
        return [each for each in dict.fromkeys(found) if each not in self.routine.fixed]

    @cached_property
    def written(self) -> set[Memory] | None:
        """The private memories that the region may change; `None` if it may be any."""
        found: set[Memory] = set()
        for derived in self._written_pointers():
            pointer = graphs.reachable([derived], _derived_from)[-1]
            if isinstance(address := self.routine.fixed.get(pointer), Pointer):
                found.add(address.memory)
            elif pointer not in self.routine.variables and pointer.opcode is not Opcode.CONSTANT:
                return None
        return found

    def _written_pointers(self) -> Iterator[Instruction]:
        for user in self._region:
            if user.opcode in (Opcode.STORE, Opcode.COPY, Opcode.CALL, Opcode.BUILTIN):
                for arg in user.args[:1] if user.opcode is Opcode.STORE else user.args:
                    if arg.type.kind in ("pointer", "memref") and not memory.is_shared(arg.type):
                        yield arg

    @cached_property
    def _region(self) -> list[Instruction]:
        return self._instructions(*self.block.successors)

    def _instructions(self, *starts: BasicBlock) -> list[Instruction]:
        blocks = graphs.reachable(starts, lambda b: () if b is self.join else b.successors)
        return [i for block in blocks if block is not self.join for i in block.instructions]

    def _is_barrier(self, instruction: Instruction) -> bool:
        if instruction.opcode is Opcode.CALL and (callee := callee_of(instruction)):
            return self.routine.routines.has_barrier(callee)
        return instruction in self.routine.barriers


def _passed_on(user: Instruction) -> Instruction:
    """The value that it only converts, picks from a vector or puts first in one; or else itself."""
    opcode, args = user.opcode, user.args
    if opcode is Opcode.EXTRACT and args[0].opcode is Opcode.COMPOSE:
        lane = Constants().bits(args[1]) or 0
        return next(iter(args[0].args[lane:]), user)
    is_one_query = opcode is Opcode.COMPOSE and args and all(arg.op is user.op for arg in args)
    return args[0] if opcode in _CONVERSIONS or is_one_query else user


def _derived_from(pointer: Instruction) -> Sequence[Instruction]:
    return pointer.args[:1] if pointer.opcode in (Opcode.OFFSET, Opcode.CAST) else ()


def literal(constant: Instruction) -> Value:
    if isinstance(constant.detail, int):
        return integers.wrapped(constant.detail, integers.width(constant.type) or 64)
    return constant.detail if isinstance(constant.detail, float) else ANYTHING


def _shape(user: Instruction, address: Instruction) -> object:
    """Equal for the accesses that see a variable alike, and `None` for any other use."""
    if user.opcode not in _ACCESSES or address in user.args[1:]:
        return None
    type_ = user.args[1].type if user.opcode is Opcode.STORE else user.type
    return type_.size, type_.count, type_.kind == "float"
