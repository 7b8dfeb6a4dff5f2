"""Whose memory is whose, and which parts of it overlap."""

from typing import Final, NamedTuple, TypeAlias

from kernvet.engine.analysis.unsure import Unsure
from kernvet.engine.ir.body import Instruction
from kernvet.engine.ir.program import Param, Variable
from kernvet.engine.ir.types import Type

Root: TypeAlias = Param | Variable | Instruction | Unsure
"""What a pointer is derived from. An instruction is the `VARIABLE` of a reader's temporary."""

_PLAIN: Final = frozenset({"bool", "int", "index", "float", "complex", "sampler", "void"})
_AGGREGATES: Final = frozenset({"array", "matrix", "struct", "tuple", "vector"})
_SHARED_ADDRESS_SPACES: Final = (1, 2, 3)  # All GPU targets agree on these.


class Span(NamedTuple):
    """The bytes from `start` up to `end`, counted from a root."""

    start: int
    end: int

    def overlaps(self, other: "Span") -> bool:
        return self.start < other.end and other.start < self.end

    def moved(self, offset: int | None) -> "Span":
        if offset is None or self == ANYWHERE:
            return ANYWHERE
        return Span(self.start + offset, self.end + offset)


ANYWHERE: Final = Span(-(2**63), 2**63)


def first_bytes(size: int | None) -> Span:
    return Span(0, size) if size and size > 0 else ANYWHERE


def root_of(address: Instruction) -> Variable | Instruction:
    """Of a `VARIABLE`."""
    variable: Variable | None = address.detail
    return variable or address


def is_shared(pointer: Type) -> bool:
    """Whether the type alone tells that all work-items see one memory through it."""
    if pointer.storage_class:
        return pointer.storage_class not in ("Function", "Private", "Generic", "Input", "Output")
    if pointer.space:
        return pointer.space in ("global", "local", "constant")
    return pointer.address_space in _SHARED_ADDRESS_SPACES


def is_private(root: Root) -> bool:
    """Whether each work-item has its own."""
    if not isinstance(root, Variable):
        return isinstance(root, Instruction)
    pointer = root.pointer
    if pointer.space == "private" or pointer.storage_class in ("Function", "Private"):
        return True
    return root.op.endswith("alloca") and not is_shared(pointer)


def is_automatic(root: Root) -> bool:
    """Whether it is private to one call of one function."""
    return is_private(root) and not (isinstance(root, Variable) and root.function is None)


def is_handle(type_: Type) -> bool:
    """Whether a value may itself stand for memory, as a pointer, a memref or an image does."""
    return type_.kind not in _PLAIN and type_.kind not in _AGGREGATES


def may_hold_pointer(type_: Type) -> bool:
    while type_.kind in _AGGREGATES and type_.element:
        type_ = type_.element
    return type_.kind not in _PLAIN
