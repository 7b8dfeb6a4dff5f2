"""What an MLIR value is while its kernel is lowered.

Only a scalar is one SPIR-V value. A vector is its lanes in row-major order, so it may have any
shape on any target. A memref is its storage with the numbers that address it.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import Final

from kernvet.engine.backend.builder import Id
from kernvet.engine.ir.program import Op
from kernvet.engine.ir.types import Type, scalar_size

MOST_LANES: Final = 65_536


def _number(kind: str, spelling: str, bits: int) -> Type:
    size = scalar_size(bits)
    return Type(kind, spelling, bits=bits, size=size, align=size)


BOOL: Final = _number("bool", "i1", 1)
INDEX: Final = _number("index", "index", 64)
INTEGERS: Final = {bits: _number("int", f"i{bits}", bits) for bits in (8, 16, 32, 64)}
FLOATS: Final = {bits: _number("float", f"f{bits}", bits) for bits in (16, 32, 64)}
BYTE: Final = INTEGERS[8]
WORD: Final = INTEGERS[32]
BFLOAT: Final = "bf16"

Index = tuple[int, ...]


class Unsupported(Exception):
    """Something that is malformed, or that cannot be lowered. The op is set on the way out."""

    op: Op | None = None


@dataclass(slots=True)
class Scalar:
    id: Id
    type: Type
    known: int | None = None
    """The value of an integer constant, read as signed."""
    most: int | None = None
    """A bound of a minimum, such as the size of a tile that may be cut short."""


@dataclass(frozen=True, slots=True)
class Vector:
    """Also a complex number, whose two lanes are its real and its imaginary part."""

    type: Type
    lanes: Sequence[Scalar]

    def __post_init__(self) -> None:
        expect_types(self.lanes, [lane_type(self.type)] * lane_count(self.type))

    @property
    def shape(self) -> Index:
        return extents(self.type)

    def at(self, index: Sequence[int]) -> Scalar:
        number = 0
        for size, entry in zip(self.type.shape or (), index, strict=True):
            number = number * (size or 0) + entry
        return self.lanes[number]


@dataclass(frozen=True, slots=True)
class Storage:
    """Elements in memory. Its class is where they really are, whatever a cast has claimed since."""

    pointer: Id
    storage_class: str
    element: Type
    """What the pointer leads to. Vectors that SPIR-V has no type for are held as their lanes."""
    is_block: bool = False
    """Vulkan: the array is the one member of a block."""
    row: int = 1
    """Vulkan: how many elements share a vector, to fill the 16-byte stride of a uniform array."""
    allocations: set[Id] = field(default_factory=set)
    """The variables of `alloc` and `alloca` ops that the pointer may lead to."""


@dataclass(frozen=True, slots=True)
class MemRef:
    type: Type
    storage: Storage
    sizes: Sequence[Scalar]
    strides: Sequence[Scalar]
    offset: Scalar


Value = Scalar | Vector | MemRef


def unsupported_type(type_: Type, reason: str = "") -> Unsupported:
    return Unsupported(f"the type {type_.spelling} is not supported{reason}")


def integer_type(bits: int) -> Type:
    return BOOL if bits == 1 else INTEGERS.get(bits) or _number("int", f"i{bits}", bits)


def is_odd(type_: Type) -> bool:
    """An integer of a width that SPIR-V lacks. It lies in its `holder`, extended with zeros."""
    return type_.kind == "int" and type_.bits not in INTEGERS


def holder(type_: Type) -> Type:
    """The narrowest integer of SPIR-V that has room for a number."""
    if not 0 < (type_.bits or 0) <= 64:
        raise unsupported_type(type_)
    return INTEGERS[8 * scalar_size(type_.bits or 0)]


def has_lanes(type_: Type) -> bool:
    return type_.kind in ("vector", "complex")


def lane_type(type_: Type) -> Type:
    return type_.element if has_lanes(type_) and type_.element else type_


def lane_count(vector: Type) -> int:
    if not has_lanes(vector):
        raise Unsupported(f"expected a vector, found {vector.spelling}")
    if not vector.count or not 0 < vector.count <= MOST_LANES:
        raise unsupported_type(vector, f": a vector has a fixed shape of 1 to {MOST_LANES} lanes")
    return vector.count


def extents(type_: Type) -> Index:
    """Of a vector. A number has none."""
    if type_.kind == "vector":
        lane_count(type_)
    return tuple([size or 0 for size in type_.shape or ()])


def every_index(shape: Sequence[int]) -> Iterator[Index]:
    """In row-major order."""
    return product(*map(range, shape))


def generated(type_: Type, lane: Callable[[Index], Scalar]) -> Scalar | Vector:
    return from_lanes(type_, [lane(index) for index in every_index(extents(type_))])


def expect_shape(type_: Type, shape: Sequence[int]) -> None:
    if extents(type_) != tuple(shape):
        raise Unsupported(f"expected the shape {list(shape)}, found {type_.spelling}")


def vector_of(lane: Type, count: int) -> Type:
    spelling, size = f"vector<{count}x{lane.spelling}>", lane.size * count
    return Type(
        "vector", spelling, count=count, size=size, align=size, element=lane, shape=(count,)
    )


def lanes_of(value: Scalar | Vector) -> Sequence[Scalar]:
    return value.lanes if isinstance(value, Vector) else [value]


def from_lanes(type_: Type, lanes: Sequence[Scalar]) -> Scalar | Vector:
    return Vector(type_, lanes) if has_lanes(type_) else lanes[0]


def spelled(types: Sequence[Type]) -> str:
    return f"({', '.join([type_.spelling for type_ in types])})"


def expect_types(values: Sequence[Value], types: Sequence[Type]) -> None:
    if [value.type.spelling for value in values] != [type_.spelling for type_ in types]:
        found = spelled([value.type for value in values])
        raise Unsupported(f"expected values of the types {spelled(types)}, found {found}")
