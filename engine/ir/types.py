"""Types of every format, and the arithmetic of their layout.

A type holds only what its text states. What a mapping decides is computed by the rules.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from math import prod
from typing import Final

UNKNOWN: Final = -1
"""A number that exists but is not known, such as a dynamic extent. `None` means absent."""

LARGEST: Final = 2**63 - 1
POINTER_BYTES: Final = 8


@dataclass(frozen=True, slots=True)
class Member:
    type: "Type"
    name: str | None = None
    offset: int = UNKNOWN
    decorations: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Strided:
    """A memref layout, in elements. `None` is a value that is given at run time."""

    strides: tuple[int | None, ...]
    offset: int | None = 0


@dataclass(frozen=True, slots=True, eq=False)
class Type:
    """Compare types by `identity.type_id`: equal types need not be one object."""

    kind: str
    spelling: str
    name: str | None = None
    bits: int | None = None
    signed: bool | None = None
    count: int | None = None
    size: int = UNKNOWN
    align: int = UNKNOWN
    element: "Type | None" = None
    members: tuple[Member, ...] = ()
    """A struct's or tuple's members, or a function type's parameters."""
    results: tuple["Type", ...] = ()
    variadic: bool = False
    space: str | None = None
    storage_class: str | None = None
    address_space: int | None = None
    memory_space: str | None = None
    spaceless: "Type | None" = None
    """The same memref without its memory space, if it has one."""
    shape: tuple[int | None, ...] | None = None
    layout: Strided | str | None = None
    access: str | None = None
    qualifiers: tuple[str, ...] = ()
    """Of a pointer: `const` and `volatile`, as they apply to what it points to."""
    decorations: tuple[str, ...] = ()
    id: int = field(default=0, init=False, repr=False)
    """Zero until `identity.type_id` has been asked."""

    def __repr__(self) -> str:
        return f"Type({self.spelling})"

    @property
    def dynamic_values(self) -> int:
        layout = self.layout
        placement = (*layout.strides, layout.offset) if isinstance(layout, Strided) else ()
        return (*(self.shape or ()), *placement).count(None)

    @property
    def lane(self) -> "Type":
        """A vector's element, or else the type itself."""
        return self.element if self.kind == "vector" and self.element else self

    @property
    def innermost(self) -> "Type":
        """With its arrays stripped."""
        type_ = self
        while type_.kind == "array":
            type_ = type_.element or UNKNOWN_TYPE
        return type_

    def complete(self, members: Sequence[Member], size: int, align: int) -> None:
        """Give a struct the members that had to wait, because they may point back at it."""
        assert not self.id, "a type cannot change once it has an id"
        for name, value in ("members", tuple(members)), ("size", size), ("align", align):
            object.__setattr__(self, name, value)

    def parts(self) -> Iterator[tuple["Type", bool]]:
        """Each type that this one names directly, and whether it is held by value."""
        if self.element:
            yield self.element, self.kind in _HOLDS_ELEMENT
        for member in self.members:
            yield member.type, self.kind != "function"
        for result in self.results:
            yield result, False


_HOLDS_ELEMENT = frozenset({"array", "atomic", "complex", "matrix", "tensor", "vector"})

UNKNOWN_TYPE: Final = Type("unknown", "?")
"""Stands where a reader cannot tell the type. Rules see it as unknown; it has no row."""
object.__setattr__(UNKNOWN_TYPE, "id", UNKNOWN)


def product(*factors: int | None) -> int:
    """A count or size, which is unknown if a factor is, or if it overflows."""
    known = [factor for factor in factors if factor is not None and factor != UNKNOWN]
    if len(known) < len(factors):
        return UNKNOWN
    total = prod(known)
    return total if total <= LARGEST else UNKNOWN


def scalar_size(bits: int) -> int:
    """The bytes that a number takes in memory: a power of two."""
    return 1 << (max(bits, 8) - 1).bit_length() - 3


def vector_size(lane: Type, lanes: int) -> int:
    # OpenCL C, "Alignment of Types": three lanes take the room of four.
    return product(lane.size, 4 if lanes == 3 else lanes)


def natural_layout(types: Sequence[Type], packed: bool = False) -> tuple[list[int], int, int]:
    """The offsets, size and alignment that C gives a struct of these types."""
    offsets: list[int] = []
    end, align = 0, 1
    for member in types:
        step = 1 if packed else member.align
        if member.size == UNKNOWN or step < 1 or end + member.size + step > LARGEST:
            return offsets + [UNKNOWN] * (len(types) - len(offsets)), UNKNOWN, UNKNOWN
        offsets.append(end + -end % step)
        end = offsets[-1] + member.size
        align = max(align, step)
    return offsets, end + -end % align, align
