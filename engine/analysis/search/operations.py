"""Compiles an instruction that touches only values and memory to a function, once."""

from collections.abc import Callable, Hashable
from itertools import repeat
from typing import Final, TypeAlias

from kernvet.engine.analysis import integers
from kernvet.engine.analysis.search.routines import Register, literal
from kernvet.engine.analysis.search.state import GaveUp, WorkItem
from kernvet.engine.analysis.search.values import (
    ANYTHING,
    INEXACT,
    Parts,
    Pointer,
    Term,
    Value,
    sample_of,
)
from kernvet.engine.ir.body import Instruction, Opcode
from kernvet.engine.ir.types import POINTER_BYTES, UNKNOWN, Type

_MOST_PARTS: Final = 64
_EVENT: Final = Type("event", "event", size=POINTER_BYTES)
"""The device chooses its size, and any will do here."""


class Registers(dict[Register, Value]):
    def __missing__(self, register: Register) -> Value:
        return ANYTHING


Step: TypeAlias = Callable[[Registers, WorkItem], Value]
_Lanewise: TypeAlias = Callable[[WorkItem, Value, Value], Value]


def compile_operation(instruction: Instruction) -> Step:
    op = instruction.op
    if op and not op.understood and instruction.opcode in (Opcode.LOAD, Opcode.STORE):
        return _unknown(instruction)  # It may be atomic.
    return _COMPILERS.get(instruction.opcode, _binary)(instruction)


def opaque(instruction: Instruction, name: Hashable, origins: int = 0) -> Step:
    args = instruction.args
    return lambda values, item: item.terms.apply(
        name, tuple(map(values.__getitem__, args)), origins
    )


def refusal(reason: str) -> Step:
    def step(values: Registers, item: WorkItem) -> Value:
        raise GaveUp(reason)

    return step


def where(instruction: Instruction) -> str:
    place = instruction.op.place if instruction.op else None
    return f" on line {place.line}" if place and place.line else ""


def _unknown(instruction: Instruction) -> Step:
    name = instruction.op.name if instruction.op else "an op"
    return refusal(f"{name}{where(instruction)} is not understood")


def _pure(instruction: Instruction) -> Step:
    """Two ops that do the same to floats give one term, so that equal stores are seen to be."""
    op = instruction.op
    if instruction.type.kind == "event" and instruction.args:  # It is made from 0.
        return lambda values, item: values[instruction.args[0]]
    if op and op.understood and instruction.args and instruction.type.lane.kind == "float":
        return opaque(instruction, (op.name, op.attrs.get("operator"), instruction.type.spelling))
    has_pointer = any(arg.type.kind in ("pointer", "memref") for arg in instruction.args)
    is_exact = not has_pointer and (not op or op.understood)
    return opaque(instruction, instruction, 0 if is_exact else INEXACT)


def _constant(instruction: Instruction) -> Step:
    value = literal(instruction)
    return lambda values, item: value


def _lanewise(instruction: Instruction, compute: _Lanewise) -> Step:
    first, second = instruction.args[0], instruction.args[-1]
    if first.type.kind != "vector":
        return lambda values, item: compute(item, values[first], values[second])
    whole = opaque(instruction, instruction)

    def step(values: Registers, item: WorkItem) -> Value:
        left, right = values[first], values[second]
        if isinstance(left, Parts) and isinstance(right, Parts):
            return Parts(map(compute, repeat(item), left, right))
        return whole(values, item)

    return step


def _binary(instruction: Instruction) -> Step:
    opcode, bits = instruction.opcode, integers.width(instruction.type.lane)
    if not bits:
        return opaque(instruction, instruction, INEXACT)
    first, second = instruction.args
    general = _lanewise(instruction, lambda item, a, b: item.terms.binary(opcode, a, b, bits))
    if not (total := integers.TOTAL.get(opcode)):
        return general
    mask = (1 << bits) - 1

    def step(values: Registers, item: WorkItem) -> Value:
        left, right = values[first], values[second]
        if type(left) is int and type(right) is int:
            return total(left, right) & mask
        return general(values, item)

    return step


def _compare(instruction: Instruction) -> Step:
    predicate, bits = instruction.detail, integers.width(instruction.args[0].type.lane) or 64
    return _lanewise(instruction, lambda item, a, b: item.terms.compare(predicate, a, b, bits))


def _resize(instruction: Instruction) -> Step:
    given, bits = (integers.width(i.type.lane) for i in (instruction.args[0], instruction))
    if not given or not bits:
        return opaque(instruction, instruction, INEXACT)
    is_signed = instruction.opcode is Opcode.SEXT
    return _lanewise(instruction, lambda item, a, _: item.terms.resize(a, given, bits, is_signed))


def _cast(instruction: Instruction) -> Step:
    [source] = instruction.args
    old, new = source.type, instruction.type
    is_same = old.count == new.count and (old.lane.kind == "float") == (new.lane.kind == "float")
    if not is_same and new.kind not in ("pointer", "memref"):
        return opaque(instruction, ("bits", new.spelling))
    if (given := integers.width(old)) and (bits := integers.width(new)) and bits < given:
        return _resize(instruction)
    return lambda values, item: values[source]


def _select(instruction: Instruction) -> Step:
    condition, chosen, other = instruction.args

    def choose(item: WorkItem, test: Value, first: Value, second: Value) -> Value:
        if isinstance(test, Parts) and isinstance(first, Parts) and isinstance(second, Parts):
            return Parts(map(choose, repeat(item), test, first, second))
        if (sample := sample_of(test)) is None:
            return first if first == second else item.terms.apply("select", (test, first, second))
        if isinstance(test, Term):
            item.tried |= test.origins
        return first if sample else second

    return lambda values, item: choose(item, values[condition], values[chosen], values[other])


def _compose(instruction: Instruction) -> Step:
    args = instruction.args
    return lambda values, item: Parts(map(values.__getitem__, args))


def _part(item: WorkItem, whole: Value, index: Value) -> Value:
    if isinstance(whole, Parts) and isinstance(index, int):
        return whole[index] if index < len(whole) else ANYTHING
    return item.terms.apply("part", (whole, index))


def _extract(instruction: Instruction) -> Step:
    whole, index = instruction.args
    return lambda values, item: _part(item, values[whole], values[index])


def _insert(instruction: Instruction) -> Step:
    whole, index, part = instruction.args
    count, general = len(whole.type.members) or whole.type.count or 0, opaque(instruction, "insert")

    def step(values: Registers, item: WorkItem) -> Value:
        old, at = values[whole], values[index]
        if not isinstance(at, int) or not at < count <= _MOST_PARTS:
            return general(values, item)
        return Parts(values[part] if n == at else _part(item, old, n) for n in range(count))

    return step


def _offset(instruction: Instruction) -> Step:
    (source, distance), (stride, extent) = instruction.args, instruction.detail
    bits, general = integers.width(distance.type) or 64, opaque(instruction, instruction, INEXACT)
    if instruction.type.element and instruction.type.element.kind == "event":
        stride = _EVENT.size
    # A pointer may leave its array and come back. An array of one may stand for a longer one.
    is_inward = bool(extent) or (stride == 1 and distance.opcode is Opcode.CONSTANT)
    limit = extent if extent and extent > (source.type.kind != "memref") else None

    def step(values: Registers, item: WorkItem) -> Value:
        pointer, index = values[source], values[distance]
        if not isinstance(pointer, Pointer):
            return general(values, item)
        if stride == UNKNOWN or not isinstance(index, int | Term):
            return Pointer(pointer.memory, ANYTHING, 0)
        if isinstance(index, Term):
            return item.terms.moved(pointer, index, stride)
        index = integers.signed(index, bits)
        memory, base, offset, bad_index = pointer
        if limit and not 0 <= index < limit:
            bad_index = index, limit
        return Pointer(memory, base, offset + index * stride, bad_index if is_inward else None)

    return step


def _load(instruction: Instruction) -> Step:
    address, type_ = instruction.args[0], _laid_out(instruction.type)
    size = _bytes(type_)
    return lambda values, item: item.load(instruction, values[address], type_, size)


def _store(instruction: Instruction) -> Step:
    address, value = instruction.args
    size = _bytes(type_ := _laid_out(value.type))

    def step(values: Registers, item: WorkItem) -> Value:
        item.store(instruction, values[address], type_, size, values[value])
        return 0

    return step


def _laid_out(type_: Type) -> Type:
    return _EVENT if type_.kind == "event" else type_


def _bytes(type_: Type) -> int:
    """A vector of three is padded, but the padding may be the next element of a packed array."""
    is_three = type_.kind == "vector" and type_.count == 3
    return 3 * type_.lane.size if is_three else type_.size


def _copy(instruction: Instruction) -> Step:
    def step(values: Registers, item: WorkItem) -> Value:
        target, source, size = (values[arg] for arg in instruction.args)
        if isinstance(target, Pointer) and isinstance(source, Pointer) and isinstance(size, int):
            _copy_bytes(item, instruction, target, source, size)
        elif isinstance(target, Pointer):
            item.forget(target.memory)
        return 0

    return step


def _copy_bytes(
    item: WorkItem, by: Instruction, target: Pointer, source: Pointer, size: int
) -> None:
    item.touch(by, source, size, "read")
    is_shared = source.memory.space != "private"
    whole = item.held(source, size) if is_shared else ANYTHING
    cells = None if is_shared or source.base else item.private.get(source.memory)
    parts = sorted(cells.within(source.offset, size)) if cells else []
    if target.memory.space != "private":
        item.write(by, target, size, Parts(value for _, _, value in parts) or whole)
    elif target.base:
        item.forget(target.memory)
    else:
        item.touch(by, target, size, "write")
        for offset, length, value in [(0, size, whole), *parts]:
            item.cells(target.memory).put(target.offset + offset, length, value)


_COMPILERS: Final[dict[Opcode, Callable[[Instruction], Step]]] = {
    Opcode.CONSTANT: _constant,
    Opcode.OFFSET: _offset,
    Opcode.LOAD: _load,
    Opcode.STORE: _store,
    Opcode.COPY: _copy,
    Opcode.COMPARE: _compare,
    Opcode.ZEXT: _resize,
    Opcode.SEXT: _resize,
    Opcode.TRUNC: _resize,
    Opcode.CAST: _cast,
    Opcode.SELECT: _select,
    Opcode.COMPOSE: _compose,
    Opcode.EXTRACT: _extract,
    Opcode.INSERT: _insert,
    Opcode.PURE: _pure,
    Opcode.UNKNOWN: _unknown,
}
