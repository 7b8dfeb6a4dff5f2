"""Memrefs: what their types say of their layout, and how their elements are reached."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import inf, prod
from typing import Final

from kernvet.engine.backend.builder import Id
from kernvet.engine.backend.lowering import Lowering, as_scalar
from kernvet.engine.backend.values import (
    MemRef,
    Scalar,
    Storage,
    Unsupported,
    Vector,
    expect_types,
    has_lanes,
    is_odd,
    lane_count,
    lane_type,
    lanes_of,
    unsupported_type,
)
from kernvet.engine.ir.interface import hidden_arguments
from kernvet.engine.ir.types import Strided, Type

_READ_ONLY: Final = ("UniformConstant", "Uniform", "PushConstant")
_MOST_ELEMENTS: Final = 2**31 - 1
_VIEW_ALIGNMENT: Final = 16


def element_of(memref: Type) -> Type:
    if memref.kind != "memref" or not memref.element:
        raise Unsupported(f"expected a memref, found {memref.spelling}")
    return memref.element


def shape_of(memref: Type) -> tuple[int | None, ...]:
    layout, shape = memref.layout, memref.shape
    if shape is None:
        raise unsupported_type(memref, " here: it has no rank")
    if isinstance(layout, str) or (layout and len(layout.strides) != len(shape)):
        raise unsupported_type(memref, ": its layout is not one stride a dimension")
    return shape


def described(code: Lowering, type_: Type, storage: Storage, dynamic: Iterator[Scalar]) -> MemRef:
    """`dynamic` supplies what the type leaves open, in the order of the kernel ABI."""

    def number(value: int | None) -> Scalar:
        return next(dynamic) if value is None else code.index(value)

    element = element_of(type_)
    held = (element, lane_type(element)) if element.kind == "vector" else (element,)
    if all(each.spelling != storage.element.spelling for each in held):
        raise Unsupported(f"{type_.spelling} cannot hold {storage.element.spelling}")
    sizes = [number(size) for size in shape_of(type_)]
    if isinstance(layout := type_.layout, Strided):
        strides = [number(stride) for stride in layout.strides]
        return MemRef(type_, storage, sizes, strides, number(layout.offset))
    return MemRef(type_, storage, sizes, row_major(code, sizes, number(1)), number(0))


def dynamic_parts(memref: MemRef) -> list[Scalar]:
    """What `described` needs to make the memref again."""
    shape_of(memref.type)
    parts = {"size": memref.sizes, "stride": memref.strides, "offset": [memref.offset]}
    return [parts[hidden.what][hidden.dimension] for hidden in hidden_arguments(0, memref.type)]


def settled(code: Lowering, view: MemRef) -> MemRef:
    """The same view, with the constants that its type states in place of computed values."""
    shape = shape_of(view.type)
    if len(shape) != len(view.sizes) or any(
        None not in (stated, size.known) and stated != size.known
        for stated, size in zip(shape, view.sizes, strict=True)
    ):
        raise Unsupported(f"its result does not have the shape of {view.type.spelling}")
    return described(code, view.type, view.storage, iter(dynamic_parts(view)))


def row_major(code: Lowering, sizes: Sequence[Scalar], innermost: Scalar) -> list[Scalar]:
    strides = [innermost] if sizes else []
    for size in reversed(sizes[1:]):
        strides.append(code.multiply(strides[-1], size))
    return strides[::-1]


def position(code: Lowering, memref: MemRef, indices: Sequence[Scalar]) -> Scalar:
    """Of an element in the storage."""
    if len(indices) != len(shape_of(memref.type)):
        raise Unsupported(f"it has {len(indices)} indices for {memref.type.spelling}")
    total = memref.offset
    for index, stride in zip(indices, memref.strides, strict=True):
        total = code.add(total, code.multiply(index, stride))
    return total


def _lane_positions(code: Lowering, memref: MemRef, indices: Sequence[Scalar]) -> list[Scalar]:
    """Of an element that is held whole, or of each of its lanes."""
    element, at = element_of(memref.type), position(code, memref, indices)
    if element.spelling == memref.storage.element.spelling:
        return [at]
    start = code.multiply(at, code.index(count := lane_count(element)))
    return [code.add(start, code.index(number)) for number in range(count)]


def load_element(code: Lowering, memref: MemRef, indices: Sequence[Scalar]) -> Scalar | Vector:
    element = element_of(memref.type)
    parts = [load(code, memref.storage, at) for at in _lane_positions(code, memref, indices)]
    is_whole = element.spelling == memref.storage.element.spelling
    return parts[0] if is_whole else Vector(element, list(map(as_scalar, parts)))


def store_element(
    code: Lowering, memref: MemRef, indices: Sequence[Scalar], value: Scalar | Vector
) -> None:
    expect_types([value], [element_of(memref.type)])
    is_whole = value.type.spelling == memref.storage.element.spelling
    parts = [value] if is_whole else lanes_of(value)
    for at, part in zip(_lane_positions(code, memref, indices), parts, strict=True):
        store(code, memref.storage, at, part)


def held_type(code: Lowering, element: Type) -> Type:
    """What the storage of such elements holds."""
    is_spread = element.kind == "vector" and not code.has_type(element)
    return lane_type(element) if is_spread else element


def held_count(code: Lowering, element: Type, count: int) -> int:
    """How many of the `held_type` that many elements are."""
    return count if held_type(code, element) is element else count * lane_count(element)


def shared_type(code: Lowering, element: Type) -> Type:
    """As `held_type`, where a host lays out the memory. It would pack or pad some vectors."""
    held, row = held_type(code, element), (element.shape or (1,))[-1] or 0
    if held is not element and (row.bit_count() != 1 or held.kind == "bool" or is_odd(held)):
        raise unsupported_type(element, " in memory or as a kernel's parameter")
    return held


def load(code: Lowering, storage: Storage, at: Scalar) -> Scalar | Vector:
    element = storage.element
    stored, pointer = code.stored_type(element), code.element_pointer(storage, at)
    loaded = code.result("OpLoad", code.type(stored), pointer, *code.access(stored))
    return unpacked(code, Scalar(loaded, stored), element)


def store(code: Lowering, storage: Storage, at: Scalar, value: Scalar | Vector) -> None:
    expect_types([value], [storage.element])
    stored = packed(code, value)
    code.emit("OpStore", writable(code, storage, at), stored.id, *code.access(stored.type))


def writable(code: Lowering, storage: Storage, at: Scalar) -> Id:
    if storage.storage_class in _READ_ONLY:
        raise Unsupported(f"it writes to {storage.storage_class} storage, which is read-only")
    return code.element_pointer(storage, at)


def packed(code: Lowering, value: Scalar | Vector) -> Scalar:
    """One SPIR-V value, as memory holds it."""
    stored = code.stored_type(value.type)
    if isinstance(value, Vector):
        return code.compute("OpCompositeConstruct", stored, *value.lanes)
    is_resized = value.type.kind == "bool" or is_odd(value.type)
    return code.resize(value, stored) if is_resized else code.bitcast(value, stored)


def unpacked(code: Lowering, stored: Scalar, type_: Type) -> Scalar | Vector:
    if type_.kind == "bool":
        return code.test("OpINotEqual", stored, code.constant(0, stored.type))
    if is_odd(type_):
        return code.resize(stored, type_)
    if not has_lanes(type_):
        return code.bitcast(stored, type_)
    lane = lane_type(type_)
    ids = [
        code.result("OpCompositeExtract", code.type(lane), stored.id, index)
        for index in range(lane_count(type_))
    ]
    return Vector(type_, [Scalar(id_, lane) for id_ in ids])


def array_type(code: Lowering, element: Type, count: int) -> Id:
    if count > _MOST_ELEMENTS:
        raise Unsupported(f"an array of {count} elements is too large")
    length = code.index(max(count, 1))
    return code.builder.declare("OpTypeArray", code.type(code.stored_type(element)), length.id)


def variable(
    code: Lowering, storage_class: str, element: Type, count: int, initializer: Id | None = None
) -> Id:
    """One that holds an array."""
    builder = code.builder
    pointer = code.pointer_type(storage_class, array_type(code, element, count))
    initial = [initializer] if initializer else []
    if storage_class == "Function":
        result = builder.new_id()
        code.variables += builder.encode("OpVariable", pointer, result, storage_class, *initial)
    else:
        result = builder.define("OpVariable", pointer, storage_class, *initial)
    if code.has_pointers and element.spelling == "i8" and not initializer:
        # `memref.view` may read the bytes as any other type.
        builder.add("decorations", "OpDecorate", result, "Alignment", _VIEW_ALIGNMENT)
    return result


def extent(type_: Type, sizes: Sequence[int]) -> int:
    """The elements that storage needs to hold a memref of these sizes."""
    layout, count = type_.layout, 1
    if not isinstance(layout, Strided):
        return prod(sizes)
    for size, stride in zip((2, *sizes), (layout.offset, *layout.strides), strict=True):
        if stride is None or stride < 0:
            raise unsupported_type(
                type_, " here: its strides and offset must be fixed and positive"
            )
        count += max(size - 1, 0) * stride
    return count


def allocated(
    code: Lowering,
    type_: Type,
    storage_class: str,
    dynamic: Sequence[Scalar] = (),
    most_bytes: float = inf,
) -> MemRef:
    shape, element = shape_of(type_), element_of(type_)
    if storage_class == "Private" and code.target == "opencl":
        storage_class = "Function"  # OpenCL has no other memory of a work-item's own.
    if storage_class not in ("Function", "Workgroup", "Private"):
        raise Unsupported(f"a kernel cannot allocate {storage_class} storage for {type_.spelling}")
    bounds = [size.most if size.known is None else size.known for size in dynamic]
    known = [bound for bound in bounds if bound is not None and bound >= 0]
    if not len(known) == len(dynamic) == shape.count(None):
        raise Unsupported(
            f"each size of {type_.spelling} must be a constant, or a minimum with one"
        )
    rest = iter(known)
    count = extent(type_, [next(rest) if size is None else size for size in shape])
    held, count = held_type(code, element), held_count(code, element, count)
    if count * held.size > most_bytes:
        raise Unsupported(f"{type_.spelling} is more than the {most_bytes} bytes allowed here")
    array = variable(code, storage_class, held, count)
    storage = replace(code.elements(array, storage_class, held), allocations={array})
    return described(code, type_, storage, iter(dynamic))


def reinterpreted(code: Lowering, pointer: Id, storage_class: str, element: Type) -> Storage:
    """Storage of another element type, which starts at a pointer."""
    if not code.has_pointers:
        raise Unsupported(f"{code.target} cannot read memory as another type")
    wanted = code.pointer_type(storage_class, code.type(code.stored_type(element)))
    return Storage(code.result("OpBitcast", wanted, pointer), storage_class, element)
