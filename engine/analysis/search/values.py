"""What a work-item computes with: numbers where they are known, and terms where they are not."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Final, Literal, NamedTuple, TypeAlias

from kernvet.engine.analysis import integers
from kernvet.engine.ir.body import Opcode
from kernvet.engine.ir.types import Type

# The bits of a term's `origins`. Each scalar of a launch has one of its own, above these.
DATA: Final = 1
"""The kernel's input, which may be anything."""
INEXACT: Final = 2
"""Something that is not computed here. Equal terms may stand for different values."""
UNSURE: Final = 4 | INEXACT
"""Different terms may also stand for one value."""
ATOMIC: Final = 8
FIRST_SCALAR: Final = 16

_INDEX_BITS: Final = 32


class Term:
    """A value that is not known. An integer is `base` plus `offset`; a `sample` is tried for it."""

    __slots__ = ("base", "offset", "origins", "sample")

    def __init__(self, origins: int, sample: int | None = None) -> None:
        self.origins, self.sample, self.base, self.offset = origins, sample, self, 0


@dataclass(slots=True, eq=False)
class Memory:
    """A variable or a buffer. Two of them never overlap."""

    name: str
    space: Literal["private", "local", "global"]
    size: int | None
    element: Type | None
    origins: int
    """Of what it holds at the start."""
    holds_scalars: bool = False
    """It is how the host passes numbers, as a struct by value or push constants are."""


class Pointer(NamedTuple):
    memory: Memory
    base: Term | None
    offset: int
    bad_index: tuple[int, int] | None = None
    """An index on the way here that was outside its array, and the length of that."""


class Parts(tuple["Value", ...]):
    """Of a vector, an array or a struct."""

    __slots__ = ()


Value: TypeAlias = int | float | Term | Pointer | Parts
"""An int is its bits."""

ANYTHING: Final = Term(UNSURE)


def origins_of(values: Iterable[Value]) -> int:
    found = 0
    for value in values:
        if isinstance(value, Term):
            found |= value.origins
        elif isinstance(value, Pointer):
            found |= value.base.origins if value.base else 0
        elif isinstance(value, Parts):
            found |= origins_of(value)
    return found


def sample_of(value: Value) -> int | None:
    if isinstance(value, Term):
        return value.sample
    return value if isinstance(value, int) else None


def surely_differ(left: Value, right: Value) -> bool:
    """For some input."""
    if isinstance(left, Parts) and isinstance(right, Parts):
        return any(map(surely_differ, left, right))
    is_same = left is right or left == right  # A NaN does not equal itself.
    return not is_same and origins_of((left, right)) & UNSURE != UNSURE


class Terms:
    """Makes each term once, so that they compare by identity."""

    def __init__(self) -> None:
        self._known: dict[Hashable, Term] = {}
        self.tested: dict[tuple[Term, int], None] = {}
        """The terms with samples that were compared for equality, and with what."""

    def leaf(self, key: Hashable, origins: int, sample: int | None = None) -> Term:
        term = self._known.get(key)
        if term is None:
            term = self._known[key] = Term(origins, sample)
        return term

    def apply(
        self, name: Hashable, args: tuple[Value, ...], origins: int = 0, sample: int | None = None
    ) -> Term:
        """A function of known numbers alone has one value, so a branch on it is not free."""
        term = self._known.get(key := (name, args))
        if term is None:
            term = self._known[key] = Term(origins | origins_of(args) or INEXACT, sample)
        return term

    def binary(self, opcode: Opcode, left: Value, right: Value, bits: int) -> Value:
        first, second, sample = sample_of(left), sample_of(right), None
        if first is not None and second is not None:
            sample = integers.binary(opcode, first, second, bits)
            if sample is None:
                return ANYTHING
            if isinstance(left, int) and isinstance(right, int):
                return sample
        if opcode in (Opcode.MUL, Opcode.AND) and 0 in (left, right):
            return 0
        if isinstance(left, Pointer) or isinstance(right, Pointer):
            return self.apply(opcode, (left, right), INEXACT)
        if bits >= _INDEX_BITS and (linear := self._linear(opcode, left, right, bits)):
            return self._sum(*linear, sample)
        return self.apply((opcode, bits), (left, right), sample=sample)

    def compare(self, predicate: str, left: Value, right: Value, bits: int) -> Value:
        if isinstance(left, Pointer) or isinstance(right, Pointer):
            return self._compare_pointers(predicate, left, right)
        first, second = sample_of(left), sample_of(right)
        if first is None or second is None:
            return self.apply(predicate, (left, right))
        sample = int(integers.compare(predicate, first, second, bits))
        if isinstance(left, int) and isinstance(right, int):
            return sample
        if predicate in ("eq", "ne") and isinstance(left, Term) and isinstance(right, int):
            self.tested[left, right] = None
        return self.apply((predicate, bits), (left, right), sample=sample)

    def resize(self, value: Value, given: int, bits: int, is_signed: bool) -> Value:
        """An index is taken not to overflow, so it is the same term at any width."""
        sample = sample_of(value)
        is_small = (sample or 0) < 1 << _INDEX_BITS - 1
        if sample is not None:
            sample = integers.wrapped(integers.signed(sample, given) if is_signed else sample, bits)
            if isinstance(value, int):
                return sample
        if is_small and min(given, bits) >= _INDEX_BITS:
            return value
        return self.apply((given, bits, is_signed), (value,), sample=sample)

    def moved(self, pointer: Pointer, index: Term, stride: int) -> Pointer:
        base = self._added(pointer.base, self._scaled(index.base, stride))
        return Pointer(pointer.memory, base, pointer.offset + index.offset * stride)

    def _compare_pointers(self, predicate: str, left: Value, right: Value) -> Value:
        is_equality = predicate in ("eq", "ne")
        if isinstance(left, Pointer) and isinstance(right, Pointer):
            if left[:2] == right[:2]:
                gap = integers.wrapped(left.offset - right.offset, 64)
                return int(integers.compare(f"s{predicate[-2:]}", gap, 0, 64))
            if is_equality and left.memory is not right.memory:
                return int(predicate == "ne")
        elif is_equality and 0 in (left, right):
            return int(predicate == "ne")
        return self.apply(predicate, (left, right), INEXACT)

    def _linear(
        self, opcode: Opcode, left: Value, right: Value, bits: int
    ) -> tuple[Term, int] | None:
        """The result as a base and an offset, if it has that form."""
        if opcode in (Opcode.ADD, Opcode.MUL) and isinstance(left, int):
            left, right = right, left
        if not isinstance(left, Term):
            return None
        if isinstance(right, Term) and opcode is Opcode.ADD:
            return self._added(left.base, right.base), left.offset + right.offset
        if not isinstance(right, int):
            return None
        number = integers.signed(right, bits)
        if opcode in (Opcode.ADD, Opcode.SUB):
            return left.base, left.offset + (number if opcode is Opcode.ADD else -number)
        if opcode is Opcode.MUL or (opcode is Opcode.SHL and right < bits):
            factor = number if opcode is Opcode.MUL else 1 << right
            offset = integers.wrapped(left.offset * factor, bits)
            return self._scaled(left.base, factor), integers.signed(offset, bits)
        return None

    def _sum(self, base: Term, offset: int, sample: int | None) -> Term:
        term = self.leaf((base, offset, sample), base.origins, sample)
        term.base, term.offset = base, offset
        return term

    def _added(self, left: Term | None, right: Term) -> Term:
        return self.apply("+", (left, right)) if left else right

    def _scaled(self, base: Term, factor: int) -> Term:
        return base if factor == 1 else self.apply("*", (base, factor))
