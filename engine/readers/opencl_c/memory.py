"""Lvalues: where an object lies, and how it is read and written."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Final

from kernvet.engine.ir.body import BodyBuilder, Instruction, Opcode, Step, constant
from kernvet.engine.ir.program import Variable
from kernvet.engine.ir.types import UNKNOWN, Member, Type
from kernvet.engine.readers.opencl_c.arithmetic import INT, LONG
from kernvet.engine.readers.opencl_c.types import pointer_to

_LANE_NAMES: Final = {name: index % 4 for index, name in enumerate("xyzwrgba")}
_BYTES: Final = Step(1)


@dataclass(slots=True, eq=False)
class Lvalue:
    pointer: Instruction
    type: Type
    lanes: Sequence[int] = ()
    """Those that a swizzle of several picks from the vector at `pointer`."""


def lanes_named(accessor: str, count: int) -> Sequence[int]:
    """OpenCL C, "Vector Components". Three lanes have halves as if they were four."""
    count += count == 3
    halves = {
        "lo": range(count // 2),
        "hi": range(count // 2, count),
        "even": range(0, count, 2),
        "odd": range(1, count, 2),
    }
    if accessor in halves:
        return halves[accessor]
    if accessor[0] in "sS":
        return [int(digit, 16) for digit in accessor[1:]]
    return [_LANE_NAMES[name] for name in accessor]


def member_named(record: Type, name: str) -> Member | None:
    """Also within anonymous structs and unions, with its offset in `record`."""
    for member in record.members:
        if member.offset == UNKNOWN:
            break
        if member.name == name:
            return member
        if member.name is None and (inner := member_named(member.type, name)):
            return Member(inner.type, name, member.offset + inner.offset)
    return None


def address_of(variable: Variable) -> Lvalue:
    return Lvalue(Instruction(Opcode.VARIABLE, (), variable.pointer, None, variable), variable.type)


class Memory:
    def __init__(self, builder: BodyBuilder) -> None:
        self._add = builder.add
        self._pointers: dict[tuple[Type, Type], Type] = {}

    def spill(self, value: Instruction) -> Lvalue:
        """Put a value in a new temporary."""
        pointer = Instruction(Opcode.VARIABLE, (), pointer_to(value.type, "private", ()), None)
        self._add(Opcode.STORE, (pointer, value))
        return Lvalue(pointer, value.type)

    def load(self, source: Lvalue) -> Instruction:
        if not source.lanes:
            return self._add(Opcode.LOAD, (source.pointer,), source.type)
        parts = [self.load(self._lane(source, index)) for index in source.lanes]
        return self._add(Opcode.COMPOSE, parts, source.type)

    def store(self, target: Lvalue, value: Instruction) -> None:
        if not target.lanes:
            self._add(Opcode.STORE, (target.pointer, value))
        for position, index in enumerate(target.lanes):
            self.store(self._lane(target, index), self.extract(value, position))

    def extract(self, vector: Instruction, index: int) -> Instruction:
        if index >= (vector.type.count or 0):
            return Instruction(Opcode.UNDEFINED, (), vector.type.lane, None)
        return self._add(Opcode.EXTRACT, (vector, constant(index, INT)), vector.type.lane)

    def member(self, pointer: Instruction, member: Member) -> Lvalue:
        return self.part(pointer, constant(member.offset, LONG), _BYTES, member.type)

    def swizzle(self, vector: Lvalue, lanes: Sequence[int], type_: Type) -> Lvalue:
        if vector.lanes:
            # The upper half of three lanes ends in one that is undefined.
            lanes = [vector.lanes[min(index, len(vector.lanes) - 1)] for index in lanes]
        if len(lanes) == 1:
            return self._lane(vector, lanes[0])
        return Lvalue(vector.pointer, type_, lanes)

    def _lane(self, vector: Lvalue, index: int) -> Lvalue:
        element = vector.type.lane
        return self.part(vector.pointer, constant(index * element.size, LONG), _BYTES, element)

    def part(self, whole: Instruction, index: Instruction, step: Step, type_: Type) -> Lvalue:
        key = whole.type, type_
        if key not in self._pointers:
            self._pointers[key] = pointer_to(type_, whole.type.space, whole.type.qualifiers)
        return Lvalue(self._add(Opcode.OFFSET, (whole, index), self._pointers[key], step), type_)
