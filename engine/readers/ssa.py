"""Builds a body from numbered or named values and labelled blocks, as LLVM IR and SPIR-V have.

The body is well formed whatever the input: a name or a terminator that is missing is `UNKNOWN`.
"""

from collections.abc import Callable, Hashable, Sequence
from typing import Final

from kernvet.engine.ir.body import (
    BasicBlock,
    Body,
    BodyBuilder,
    Instruction,
    Opcode,
    Step,
    constant,
)
from kernvet.engine.ir.program import Variable
from kernvet.engine.ir.types import UNKNOWN, UNKNOWN_TYPE, Type
from kernvet.engine.readers.syntax import DEEPEST

INDEX: Final = Type("int", "i64", bits=64, size=8, align=8)
"""Of the indices and sizes that an op implies."""

MOST_PARTS: Final = 1024
"""A few words can describe a constant with billions."""

_TERMINATORS: Final = frozenset(
    {Opcode.JUMP, Opcode.BRANCH, Opcode.SWITCH, Opcode.RETURN, Opcode.UNREACHABLE}
)


def _element_size(whole: Type, _: tuple[str, ...]) -> int:
    return (whole.element or UNKNOWN_TYPE).size


class SsaBuilder(BodyBuilder):
    """The entry block holds the constants that have to be computed, and nothing else."""

    def __init__(self, param_types: Sequence[Type], param_names: Sequence[Hashable]) -> None:
        super().__init__(param_types)
        self.values = dict(zip(param_names, self.body.params, strict=True))
        self._builtins: dict[Instruction, str] = {}
        """The addresses of SPIR-V's built-in variables, with their names."""
        self._entry = self.block
        self._forward_references: dict[Hashable, Instruction] = {}
        self._labelled: dict[Hashable, BasicBlock] = {}
        self._hoisted: dict[Hashable, Instruction] = {}
        self._depth = 0

    def named(self, name: Hashable, type_: Type) -> Instruction:
        """The value of a name, which may be defined further on."""
        found = self.values.get(name)
        if found is None:
            found = Instruction(Opcode.UNKNOWN, (), type_, None)
            self.values[name] = self._forward_references[name] = found
        return found

    def is_defined(self, name: Hashable) -> bool:
        return name in self.values and name not in self._forward_references

    def define(self, name: Hashable) -> None:
        """Gives the last instruction a name."""
        last = self.block.instructions[-1]
        if placeholder := self._forward_references.pop(name, None):
            placeholder.opcode, placeholder.args = last.opcode, last.args
            placeholder.type, placeholder.op, placeholder.detail = last.type, last.op, last.detail
            self.block.instructions[-1] = placeholder
        else:
            self.values[name] = last

    def labelled(self, label: Hashable) -> BasicBlock:
        return self._labelled.setdefault(label, BasicBlock())

    @property
    def is_open(self) -> bool:
        """Whether an instruction may follow without a label."""
        last = self.block.instructions[-1:]
        return self.block is not self._entry and not (last and last[0].opcode in _TERMINATORS)

    def begin(self, label: Hashable) -> None:
        self._terminate()
        block = self.labelled(label)
        self.block = BasicBlock() if block.instructions else block  # A label may be there twice.
        self.body.blocks.append(self.block)

    def _terminate(self) -> None:
        """Ends a block that has no terminator."""
        if self.is_open:
            self.op = None
            self.add(Opcode.UNKNOWN)
            self.end_block(Opcode.UNREACHABLE)

    def finish(self) -> Body:
        if self.block is self._entry:
            self.begin(None)
        self._terminate()
        for label, block in self._labelled.items():
            if not block.instructions:
                self.begin(label)
                self._terminate()
        self.block, self.op = self._entry, None
        self.block.instructions[:0] = self._forward_references.values()
        self.jump(self.body.blocks[1])
        return self.body

    def hoisted(self, key: Hashable, type_: Type, make: Callable[[], Instruction]) -> Instruction:
        """A constant, which is made once, in the entry block."""
        if key not in self._hoisted:
            outer, self.block, self.op = (self.block, self.op), self._entry, None
            self._depth += 1
            is_too_deep = self._depth > DEEPEST
            self._hoisted[key] = self.add(Opcode.UNKNOWN, (), type_) if is_too_deep else make()
            self._depth -= 1
            self.block, self.op = outer
        return self._hoisted[key]

    def filled(self, number: int, type_: Type) -> Instruction:
        """A constant with this number in each lane and member."""
        if type_.kind in ("int", "bool", "pointer"):
            return integer(number, type_)
        if type_.kind == "float":
            return constant(float(number), type_)

        def composed() -> Instruction:
            return self.compose([self.filled(number, part) for part in part_types(type_)], type_)

        return self.hoisted((number, type_), type_, composed)

    def resize(self, value: Instruction, type_: Type, is_signed: bool) -> Instruction:
        old, new = ((each.element or each).bits or 0 for each in (value.type, type_))
        widen = Opcode.SEXT if is_signed else Opcode.ZEXT
        opcode = widen if new > old else Opcode.TRUNC if new < old else Opcode.CAST
        return self.add(opcode, (value,), type_)

    def compose(self, parts: Sequence[Instruction], type_: Type) -> Instruction:
        count = len(type_.members) if type_.kind == "struct" else type_.count
        return self.add(Opcode.COMPOSE if len(parts) == count else Opcode.PURE, parts, type_)

    def extract(self, whole: Instruction, path: Sequence[int]) -> Instruction:
        for index in path:
            args = whole, constant(index, INDEX)
            whole = self.add(Opcode.EXTRACT, args, part_type(whole.type, index))
        return whole if path else self.add(Opcode.CAST, (whole,), whole.type)

    def insert(self, whole: Instruction, path: Sequence[int], part: Instruction) -> Instruction:
        levels = [whole]
        for index in path[:-1]:
            levels.append(self.extract(levels[-1], (index,)))
        for level, index in reversed(list(zip(levels, path, strict=False))):
            part = self.add(Opcode.INSERT, (level, constant(index, INDEX), part), level.type)
        return part if path else self.add(Opcode.CAST, (part,), part.type)

    def lanes(self, vector: Instruction) -> list[Instruction]:
        return [self.extract(vector, (lane,)) for lane in range(len(part_types(vector.type)))]

    def shuffle(
        self, left: Instruction, right: Instruction, picks: Sequence[int], type_: Type
    ) -> Instruction:
        """A pick that is out of range leaves its lane undefined."""

        def lane(pick: int) -> Instruction:
            for vector in left, right:
                if 0 <= pick < (vector.type.count or 0):
                    return self.extract(vector, (pick,))
                pick -= vector.type.count or 0
            return self.add(Opcode.UNDEFINED, (), part_type(type_, 0))

        return self.compose([lane(pick) for pick in picks], type_)

    def offset(self, base: Instruction, index: Instruction, step: Step, type_: Type) -> Instruction:
        return self.add(Opcode.OFFSET, (base, index), type_, step)

    def descend(
        self,
        pointer: Instruction,
        pointee: Type,
        indices: Sequence[Instruction],
        type_: Type,
        stride_of: Callable[[Type, tuple[str, ...]], int] = _element_size,
    ) -> Instruction:
        """The address of a part. `stride_of` is also given the decorations of the last member."""
        decorations: tuple[str, ...] = ()
        for index in indices:
            number = index.detail if index.opcode is Opcode.CONSTANT else None
            if isinstance(number, int) and 0 <= number < len(pointee.members):
                member = pointee.members[number]
                pointee, decorations = member.type, member.decorations
                if member.offset == UNKNOWN:
                    pointer = self.offset(pointer, index, Step(UNKNOWN), type_)
                else:
                    pointer = self.offset(pointer, constant(member.offset, INDEX), Step(1), type_)
            else:
                # An array of no elements stands for one whose length is settled later.
                extent = pointee.count if (pointee.count or 0) > 0 else None
                step = Step(stride_of(pointee, decorations), extent)
                pointer = self.offset(pointer, index, step, type_)
                pointee = pointee.element or UNKNOWN_TYPE
        return pointer

    def address(self, variable: Variable, type_: Type, builtin: str | None) -> Instruction:
        """Of a global. A built-in that is an array or a struct is left as plain memory."""
        address = Instruction(Opcode.VARIABLE, (), type_, None, variable)
        if builtin and variable.type.kind in ("bool", "int", "float", "vector"):
            self._builtins[address] = builtin
        return address

    def load(self, pointer: Instruction, type_: Type) -> Instruction:
        """Reading a built-in variable is asking for each of its dimensions."""
        variable, offsets = _root(pointer) if self._builtins else (pointer, [])
        name = self._builtins.get(variable)
        if name is None:
            return self.add(Opcode.LOAD, (pointer,), type_)
        if variable.detail.type.kind != "vector":
            return self.add(Opcode.BUILTIN, (), type_, name)
        lane = part_type(variable.detail.type, 0)
        first = self._dimension(offsets, lane)
        if type_ == lane:
            return self.add(Opcode.BUILTIN, (first,), type_, name)
        if type_.kind != "vector" or type_.element != lane or first.opcode != Opcode.CONSTANT:
            return self.add(Opcode.LOAD, (pointer,), type_)
        dimensions = [constant(first.detail + n, INDEX) for n in range(len(part_types(type_)))]
        parts = [self.add(Opcode.BUILTIN, (d,), lane, name) for d in dimensions]
        return self.compose(parts, type_)

    def _dimension(self, offsets: Sequence[Instruction], lane: Type) -> Instruction:
        """The lane that these offsets lead to."""
        steps = [(offset.args[1], offset.detail.stride) for offset in offsets]
        variable = [(index, stride) for index, stride in steps if index.opcode != Opcode.CONSTANT]
        fixed = sum(i.detail * stride for i, stride in steps if i.opcode is Opcode.CONSTANT)
        if not variable:
            return constant(fixed // max(lane.size, 1), INDEX)
        if not fixed and [stride for _, stride in variable] == [lane.size]:
            return variable[0][0]
        return self.add(Opcode.PURE, [index for index, _ in variable], INDEX)


def _root(pointer: Instruction) -> tuple[Instruction, list[Instruction]]:
    """What a pointer is made from, and the offsets on the way."""
    offsets = []
    for _ in range(DEEPEST):
        if pointer.opcode is Opcode.OFFSET:
            offsets.append(pointer)
        elif pointer.opcode is not Opcode.CAST:
            break
        pointer = pointer.args[0]
    return pointer, offsets


def integer(pattern: int, type_: Type) -> Instruction:
    return constant(wrapped(pattern, type_), type_)


def wrapped(pattern: int, type_: Type) -> int:
    """The value of these bits. An integer that states no sign has one, as when LLVM prints it."""
    bits = min(type_.bits or 64, 4096)
    value = pattern & ((1 << bits) - 1)
    is_negative = value >> (bits - 1) and type_.kind == "int" and type_.signed is not False
    return value - (1 << bits) if is_negative else value


def part_type(whole: Type, index: int) -> Type:
    if 0 <= index < len(whole.members):
        return whole.members[index].type
    return whole.element or UNKNOWN_TYPE


def part_types(whole: Type) -> list[Type]:
    """Empty if there are too many to spell out."""
    count = len(whole.members) or whole.count or 0
    return [part_type(whole, index) for index in range(count if count <= MOST_PARTS else 0)]
