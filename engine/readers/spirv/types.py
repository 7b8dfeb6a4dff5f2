"""The types of a module. Equal ones are shared between modules, so each is hashed once."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Final

from kernvet.engine.ir.attributes import abridged
from kernvet.engine.ir.types import (
    POINTER_BYTES,
    UNKNOWN,
    UNKNOWN_TYPE,
    Member,
    Type,
    natural_layout,
    product,
    scalar_size,
    vector_size,
)
from kernvet.engine.readers.spirv.annotations import Decorations, number_of
from kernvet.engine.readers.spirv.forms import CACHED
from kernvet.engine.spirv.binary import spelled
from kernvet.engine.spirv.grammar import SPACES

VOID: Final = Type("void", "void")

_ACCESS: Final = {0: "read_only", 1: "write_only", 2: "read_write"}
_OPENCL_DIMS: Final = {"1D": "1d", "2D": "2d", "3D": "3d", "Buffer": "1d_buffer"}
_HANDLES: Final = {
    "OpTypeSampler": ("sampler", "sampler_t"),
    "OpTypeEvent": ("event", "event_t"),
    "OpTypeDeviceEvent": ("event", "clk_event_t"),
    "OpTypeQueue": ("queue", "queue_t"),
    "OpTypeReserveId": ("opaque", "reserve_id_t"),
}
"""Their kinds, and their names in OpenCL C."""

Written = tuple[Type, str | None, Decorations]
"""A member's type, name and decorations."""


@lru_cache(CACHED)
def boolean(is_kernel: bool) -> Type:
    # SPIR-V gives it no size. These are the bytes that OpenCL C and Vulkan count for it.
    size = 1 if is_kernel else 4
    return Type("bool", "bool", bits=1, size=size, align=size)


@lru_cache(CACHED)
def integer(bits: int, signed: bool | None) -> Type:
    size, letter = scalar_size(bits), "u" if signed is False else "i"
    return Type("int", f"{letter}{bits}", bits=bits, signed=signed, size=size, align=size)


@lru_cache(CACHED)
def floating(bits: int, encoding: Sequence[int]) -> Type:
    name = spelled("FPEncoding", encoding[0]) if encoding else f"f{bits}"
    size, spelling = scalar_size(bits), "bf16" if name == "BFloat16KHR" else name
    return Type("float", spelling, bits=bits, size=size, align=size)


@lru_cache(CACHED)
def vector(lane: Type, count: int, is_kernel: bool) -> Type:
    padded = vector_size(lane, count)
    size = padded if is_kernel else product(lane.size, count)
    spelling = abridged(f"vector<{count} x {lane.spelling}>")
    return Type("vector", spelling, count=count, size=size, align=padded, element=lane)


@lru_cache(CACHED)
def array(kind: str, held: Type, count: int | None, decorations: Decorations) -> Type:
    """An array or a matrix. `None` is the count of a runtime array."""
    stride = number_of(decorations, "ArrayStride") or padded_size(held)
    length = "" if count is None else "? x " if count == UNKNOWN else f"{count} x "
    return Type(
        kind,
        abridged(f"{kind}<{length}{held.spelling}>"),
        count=product(count),
        size=product(count, stride),
        align=held.align,
        element=held,
        decorations=tuple(map(str, decorations)),
    )


def padded_size(type_: Type) -> int:
    return natural_layout([type_])[1]


def stride(whole: Type, of_member: tuple[str, ...], pointer: Type) -> int:
    """The bytes between two elements, given the decorations of the member that holds them."""
    element = whole.element or UNKNOWN_TYPE
    stated = dict(each.partition("=")[::2] for each in whole.decorations + of_member)
    if whole.kind != "array" and "RowMajor" in stated:
        return UNKNOWN  # A column is scattered, so no offset would tell what a load reads.
    if whole.kind == "vector":
        return element.size
    number = stated.get("MatrixStride" if whole.kind == "matrix" else "ArrayStride", "")
    if number.isdecimal():
        return int(number)
    is_laid_out = whole.kind == "matrix" and pointer.space in ("global", "constant")
    return UNKNOWN if is_laid_out else padded_size(element)


@lru_cache(CACHED)
def pointer(storage_class: int, pointee: Type | None, size: int) -> Type:
    name = spelled("StorageClass", storage_class)
    size = POINTER_BYTES if name == "PhysicalStorageBuffer" else size
    return Type(
        "pointer",
        abridged(f"ptr<{pointee.spelling}, {name}>" if pointee else f"ptr<{name}>"),
        size=size,
        align=size,
        element=pointee,
        space=SPACES.get(name),
        storage_class=name,
    )


@lru_cache(CACHED)
def struct(name: str | None, decorations: Decorations, written: tuple[Written, ...]) -> Type:
    inside = ", ".join(type_.spelling for type_, _, _ in written[:1000])
    type_ = empty_struct(name, decorations, inside)
    fill(type_, decorations, written)
    return type_


def empty_struct(name: str | None, decorations: Decorations, inside: str = "...") -> Type:
    name = name and name.removeprefix("struct.")  # As LLVM names it.
    spelling = abridged(f"struct {name}" if name else f"struct<{inside}>")
    return Type("struct", spelling, name=name, decorations=tuple(map(str, decorations)))


def fill(empty: Type, decorations: Decorations, written: Sequence[Written]) -> None:
    """Stated offsets count if every member has one; otherwise the layout is C's."""
    is_packed = any(each.name == "CPacked" for each in decorations)
    offsets, size, align = natural_layout([type_ for type_, _, _ in written], is_packed)
    stated = [at for _, _, marks in written if (at := number_of(marks, "Offset")) is not None]
    if written and len(stated) == len(written):
        offsets, sizes = stated, [_member_size(type_, marks) for type_, _, marks in written]
        ends = map(sum, zip(offsets, sizes, strict=True))
        size = UNKNOWN if UNKNOWN in sizes else product(max(ends))
    members = [
        Member(type_, name, offset, tuple(str(each) for each in marks if each.name != "Offset"))
        for (type_, name, marks), offset in zip(written, offsets, strict=True)
    ]
    empty.complete(members, size, align)


def _member_size(type_: Type, decorations: Decorations) -> int:
    """The layout of a matrix is stated on the member that holds it."""
    stride = number_of(decorations, "MatrixStride")
    if type_.kind != "matrix" or stride is None:
        return type_.size
    by_rows = any(each.name == "RowMajor" for each in decorations)
    return product(stride, (type_.element or UNKNOWN_TYPE).count if by_rows else type_.count)


@lru_cache(CACHED)
def image(texel: Type, operands: Sequence[int], size: int) -> Type:
    dim_number, depth, arrayed, multisampled, sampled, format_, *qualifier = operands
    dim, access = spelled("Dim", dim_number), _ACCESS.get(qualifier[0]) if qualifier else None
    flags = {"array": arrayed, "msaa": multisampled, "depth": depth == 1}
    traits = [name for name, is_set in flags.items() if is_set]
    name = "_".join([f"image{_OPENCL_DIMS.get(dim, dim)}", *traits, "t"])
    parts = [texel.spelling, dim, *traits, {1: "sampled", 2: "storage"}.get(sampled)]
    parts += [spelled("ImageFormat", format_) if format_ else None, access]
    spelling = abridged(f"image<{', '.join(filter(None, parts))}>")
    return Type("image", spelling, name=name, size=size, align=size, access=access)


@lru_cache(CACHED)
def sampled_image(held: Type) -> Type:
    return Type("image", abridged(f"sampled_{held.spelling}"), name=held.name, element=held)


@lru_cache(CACHED)
def pipe(qualifier: int, size: int) -> Type:
    access = _ACCESS.get(qualifier)
    return Type("pipe", f"pipe<{access}>", size=size, align=size, access=access)


@lru_cache(CACHED)
def handle(op: str, size: int) -> Type:
    kind, name = _HANDLES[op]
    return Type(kind, name.removesuffix("_t"), name=name, size=size, align=size)


def is_handle(op: str) -> bool:
    return op in _HANDLES


@lru_cache(CACHED)
def opaque(name: str, parts: tuple[Type, ...] = ()) -> Type:
    """Such as a cooperative matrix, whose first part is its element."""
    inside = f"<{', '.join(part.spelling for part in parts[:100])}>" if parts else ""
    return Type("opaque", abridged(name + inside), name=name, element=parts[0] if parts else None)
