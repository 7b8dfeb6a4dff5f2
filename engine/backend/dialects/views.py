"""The casts and reshapes of the `memref` dialect. They compute new numbers for the same storage."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

from kernvet.engine.backend.flow import Values
from kernvet.engine.backend.lowering import Lowering, as_scalar
from kernvet.engine.backend.memory import (
    described,
    element_of,
    load,
    position,
    reinterpreted,
    row_major,
    settled,
    shape_of,
    shared_type,
)
from kernvet.engine.backend.registry import lowers
from kernvet.engine.backend.values import INDEX, MemRef, Scalar, Unsupported, Value, extents
from kernvet.engine.ir.decoding import integers, merged, permutation, reassociation, segments
from kernvet.engine.ir.enumerations import DYNAMIC
from kernvet.engine.ir.program import Op
from kernvet.engine.ir.types import Strided, Type

_RANGES = "static_offsets static_sizes static_strides"


@lowers("memref.cast memref.memory_space_cast memref.assume_alignment", "m>m?")
def _cast(code: Lowering, op: Op, source: MemRef) -> Values:
    views = [replace(source, type=type_) for type_ in op.result_types]
    if any(element_of(view.type).spelling != element_of(source.type).spelling for view in views):
        raise Unsupported("it cannot change the type of the elements")
    return [view if view.type.shape is None else _checked(code, view) for view in views]


def _ranges(code: Lowering, op: Op, operands: Values) -> list[list[Scalar]]:
    """The offsets, sizes and strides."""
    _, *dynamic = segments(op, operands, 4)
    return [
        merged(integers(op, key), list(map(as_scalar, given)), code.index)
        for key, given in zip(_RANGES.split(), dynamic, strict=True)
    ]


@lowers("memref.subview", "mx*>m", _RANGES)
def _subview(code: Lowering, op: Op, source: MemRef, *rest: Value) -> Values:
    [type_], (offsets, sizes, steps) = op.result_types, _ranges(code, op, [source, *rest])
    if not len(sizes) == len(steps) == len(source.sizes):
        raise Unsupported(
            f"it needs a size and a stride for each dimension of {source.type.spelling}"
        )
    kept = _kept_dimensions(integers(op, "static_sizes"), type_)
    strides = [code.multiply(source.strides[d], steps[d]) for d in kept]
    offset = position(code, source, offsets)
    view = MemRef(type_, source.storage, [sizes[d] for d in kept], strides, offset)
    return [_checked(code, view, is_exact=True)]


def _kept_dimensions(sizes: Sequence[int], result: Type) -> list[int]:
    """A subview may drop dimensions of size 1. Which of several it drops changes no address."""
    wanted, kept = [DYNAMIC if size is None else size for size in shape_of(result)], list[int]()
    for dimension, size in enumerate(sizes):
        if wanted[len(kept) : len(kept) + 1] == [size]:
            kept.append(dimension)
        elif size != 1:
            raise Unsupported(f"its sizes are not those of {result.spelling}")
    return kept


def _checked(code: Lowering, view: MemRef, is_exact: bool = False) -> MemRef:
    """Refuse a type that contradicts the view; if exact, also one that fixes what is not known."""
    result, layout = settled(code, view), view.type.layout
    pairs = [(result.offset, view.offset)] + [
        (stated, actual)
        for stated, actual, size in zip(result.strides, view.strides, result.sizes, strict=True)
        if size.known != 1 and (isinstance(layout, Strided) or None not in shape_of(view.type))
    ]
    for stated, actual in pairs:
        if stated.known not in (None, actual.known) and (is_exact or actual.known is not None):
            raise Unsupported(f"its result does not have the layout of {view.type.spelling}")
    return result


@lowers("memref.reinterpret_cast", "mx*>m", _RANGES)
def _reinterpret(code: Lowering, op: Op, source: MemRef, *rest: Value) -> Values:
    offsets, sizes, strides = _ranges(code, op, [source, *rest])
    if len(offsets) != 1 or len(sizes) != len(strides):
        raise Unsupported("it needs one offset, and one stride a size")
    return [_checked(code, MemRef(op.result_types[0], source.storage, sizes, strides, offsets[0]))]


@lowers("memref.collapse_shape", "m>m", "reassociation")
def _collapse(code: Lowering, op: Op, source: MemRef) -> Values:
    [type_], sizes, strides = op.result_types, [], []
    for group in reassociation(op, len(shape_of(type_)), len(source.sizes)):
        sizes.append(reduce(code.multiply, [source.sizes[d] for d in group]))
        # The stride of a dimension of size 1 means nothing, so the innermost other one counts.
        stride = source.strides[group[0]]
        for size, inner in ((source.sizes[d], source.strides[d]) for d in group[1:]):
            if size.known is None and source.type.layout:
                stride = code.select(code.test("OpIEqual", size, code.index(1)), stride, inner)
            elif size.known != 1:
                stride = inner
        strides.append(stride)
    return [_checked(code, MemRef(type_, source.storage, sizes, strides, source.offset))]


@lowers("memref.expand_shape", "mx*>m", "reassociation static_output_shape")
def _expand(code: Lowering, op: Op, source: MemRef, *dynamic: Scalar) -> Values:
    [type_], strides = op.result_types, []
    if "static_output_shape" in op.attrs:
        static = integers(op, "static_output_shape")
    else:
        static = [DYNAMIC if size is None else size for size in shape_of(type_)]
    sizes = merged(static, dynamic, code.index)
    groups = reassociation(op, len(source.sizes), len(sizes))
    for group, stride in zip(groups, source.strides, strict=True):
        strides += row_major(code, [sizes[d] for d in group], stride)
    strides = strides or [code.index(1)] * len(sizes)
    return [_checked(code, MemRef(type_, source.storage, sizes, strides, source.offset))]


@lowers("memref.reshape", "mm>m")
def _reshape(code: Lowering, op: Op, source: MemRef, shape: MemRef) -> Values:
    [type_] = op.result_types
    if source.type.layout or type_.layout or element_of(shape.type).kind not in ("int", "index"):
        raise Unsupported("it needs dense memrefs, and a shape of integers")
    sizes = [
        as_scalar(load(code, shape.storage, position(code, shape, [code.index(dimension)])))
        for dimension, size in enumerate(shape_of(type_))
        if size is None
    ]
    return [described(code, type_, source.storage, (code.resize(size, INDEX) for size in sizes))]


@lowers("memref.transpose", "m>m", "permutation")
def _transpose(code: Lowering, op: Op, source: MemRef) -> Values:
    order = permutation(op, "permutation", len(source.sizes))
    sizes, strides = [source.sizes[d] for d in order], [source.strides[d] for d in order]
    view = MemRef(op.result_types[0], source.storage, sizes, strides, source.offset)
    return [_checked(code, view, is_exact=True)]


@lowers("memref.view", "mx+>m")
def _view(code: Lowering, op: Op, source: MemRef, shift: Scalar, *sizes: Scalar) -> Values:
    [type_], storage = op.result_types, source.storage
    if (
        element_of(source.type).spelling != "i8"
        or type_.layout
        or shape_of(type_).count(None) != len(sizes)
    ):
        raise Unsupported(
            "it needs a memref of i8, and a dense result with an operand for each '?'"
        )
    start = code.element_pointer(storage, position(code, source, [shift]))
    viewed = reinterpreted(code, start, storage.storage_class, shared_type(code, element_of(type_)))
    return [described(code, type_, replace(viewed, allocations=storage.allocations), iter(sizes))]


@lowers("vector.type_cast", "m>m")
def _type_cast(code: Lowering, op: Op, source: MemRef) -> Values:
    """The lanes stay where they are; only how many of their dimensions the memref has changes."""
    [type_] = op.result_types
    shapes = [(*shape_of(each), *extents(element_of(each))) for each in (source.type, type_)]
    if source.type.layout or type_.layout or None in shapes[0] or shapes[0] != shapes[1]:
        raise Unsupported("it needs static, dense memrefs with the same lanes")
    return [described(code, type_, source.storage, iter(()))]


@lowers("memref.extract_strided_metadata", "m>mx+")
def _metadata(code: Lowering, op: Op, source: MemRef) -> Values:
    base = settled(code, MemRef(op.result_types[0], source.storage, [], [], code.index(0)))
    return [base, source.offset, *source.sizes, *source.strides]
