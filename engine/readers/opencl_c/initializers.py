"""Puts the values of a braced list in their places (C99 6.7.8)."""

from collections import deque
from collections.abc import Sequence
from typing import Final, NamedTuple

from kernvet.engine.ir.body import Instruction, Opcode
from kernvet.engine.ir.types import UNKNOWN_TYPE, Type
from kernvet.engine.readers.opencl_c.arithmetic import Arithmetic
from kernvet.engine.readers.opencl_c.memory import Memory

_AGGREGATES: Final = frozenset({"array", "struct", "union", "vector"})
_MOST_PARTS: Final = 1 << 16
"""`int a[1 << 30] = {0}` must not take a list of that length."""


class Item(NamedTuple):
    designators: Sequence[int | float | str | None]
    value: Instruction


class Initializers:
    def __init__(self, arithmetic: Arithmetic, memory: Memory) -> None:
        self._arithmetic, self._memory, self._add = arithmetic, memory, arithmetic.add

    def value(self, type_: Type, items: Sequence[Item]) -> Instruction:
        """It is opaque if a designator has several steps or a range."""
        if type_.kind not in _AGGREGATES:
            return self._arithmetic.convert(items[0].value, type_) if items else self._zero(type_)
        if type_.kind == "vector":
            items = [Item((), part) for item in items for part in self._lanes(item.value)]
        rest = deque(items)
        whole = self._aggregate(type_, rest, is_braced=True)
        if any(item.designators for item in rest):
            return self._add(Opcode.PURE, [item.value for item in items], type_)
        return whole

    def _lanes(self, value: Instruction) -> list[Instruction]:
        if value.type.kind != "vector":
            return [value]
        return [self._memory.extract(value, index) for index in range(value.type.count or 0)]

    def _aggregate(self, type_: Type, items: deque[Item], is_braced: bool) -> Instruction:
        """Take as many items as it has room for. Designators belong to the nearest braces."""
        parts: dict[int, Instruction] = {}
        index, count = 0, _count(type_)
        while items:
            if items[0].designators:
                if not is_braced or (designated := _position(type_, items[0])) is None:
                    break
                index, items[0] = designated, Item((), items[0].value)
            elif index >= count or (parts and type_.kind == "union"):
                break
            parts[index] = self._part(_part_type(type_, index), items)
            index += 1
        return self._compose(type_, parts)

    def _part(self, type_: Type, items: deque[Item]) -> Instruction:
        given = items[0].value.type
        if type_.kind in _AGGREGATES and (given.kind, given.size) != (type_.kind, type_.size):
            return self._aggregate(type_, items, is_braced=False)
        return self._arithmetic.convert(items.popleft().value, type_)

    def _compose(self, type_: Type, parts: dict[int, Instruction]) -> Instruction:
        if type_.kind == "union":
            return self._union(type_, list(parts.values()))
        count = _count(type_)
        if not 0 <= count <= _MOST_PARTS:
            return self._add(Opcode.PURE, list(parts.values()), type_)
        types = [_part_type(type_, index) for index in range(count)]
        lacking = dict.fromkeys(t for index, t in enumerate(types) if index not in parts)
        zeros = {t: self._zero(t) for t in lacking}
        args = [parts.get(index) or zeros[t] for index, t in enumerate(types)]
        return self._add(Opcode.COMPOSE, args, type_)

    def _union(self, type_: Type, given: list[Instruction]) -> Instruction:
        """Its bits are known if one member has them all."""
        widest = [member.type for member in type_.members if member.type.size == type_.size]
        given = given or [self._zero(member) for member in widest[:1]]
        is_whole = len(given) == 1 and given[0].type.size == type_.size
        return self._add(Opcode.CAST if is_whole else Opcode.PURE, given, type_)

    def _zero(self, type_: Type) -> Instruction:
        is_aggregate = type_.kind in _AGGREGATES
        return self._compose(type_, {}) if is_aggregate else self._arithmetic.number(0, type_)


def _count(aggregate: Type) -> int:
    return len(aggregate.members) if aggregate.count is None else aggregate.count


def _part_type(aggregate: Type, index: int) -> Type:
    return aggregate.members[index].type if aggregate.members else aggregate.element or UNKNOWN_TYPE


def _position(aggregate: Type, item: Item) -> int | None:
    match item.designators:
        case [int(index)] if 0 <= index < _count(aggregate):
            return index
        case [str(name)]:
            return next((i for i, m in enumerate(aggregate.members) if m.name == name), None)
    return None
