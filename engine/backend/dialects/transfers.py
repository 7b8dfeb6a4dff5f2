"""The loads and stores of the `vector` dialect.

They go lane by lane, so they assume no more than an element's alignment, and never touch a lane
that is masked off or out of bounds.
"""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from kernvet.engine.backend import flow
from kernvet.engine.backend.arithmetic import both
from kernvet.engine.backend.dialects.vector import below
from kernvet.engine.backend.flow import Values
from kernvet.engine.backend.lowering import Lowering, as_scalar
from kernvet.engine.backend.memory import (
    element_of,
    load,
    load_element,
    position,
    store,
    store_element,
)
from kernvet.engine.backend.registry import lowers
from kernvet.engine.backend.values import (
    BOOL,
    INDEX,
    MemRef,
    Scalar,
    Unsupported,
    Value,
    Vector,
    every_index,
    expect_shape,
    expect_types,
    extents,
    lane_type,
)
from kernvet.engine.ir.decoding import minor_dimensions, transfer
from kernvet.engine.ir.program import Op
from kernvet.engine.ir.types import Type


class _Lane(NamedTuple):
    position: Scalar
    is_active: Scalar


def _box(
    code: Lowering,
    memref: MemRef,
    indices: Sequence[Scalar],
    type_: Type,
    dimensions: Sequence[int | None] | None = None,
    in_bounds: Sequence[bool] | None = None,
) -> list[_Lane]:
    """Each axis of the vector runs along a dimension, by default the last ones, or along none."""
    shape, rank = extents(type_), len(memref.sizes)
    if element_of(memref.type).spelling != lane_type(type_).spelling:
        raise Unsupported(
            f"the elements of {memref.type.spelling} are not the lanes of {type_.spelling}"
        )
    if dimensions is None:
        dimensions = minor_dimensions(rank, len(shape))
        if any(d is None and size > 1 for d, size in zip(dimensions, shape, strict=True)):
            raise Unsupported(f"{memref.type.spelling} has too few dimensions")
    lanes = [_Lane(position(code, memref, indices), code.constant(1, BOOL))]
    for axis, (size, dimension) in enumerate(zip(shape, dimensions, strict=True)):
        stride = code.index(0) if dimension is None else memref.strides[dimension]
        room = code.index(size)
        if dimension is not None and in_bounds and not in_bounds[axis]:
            room = code.add(
                memref.sizes[dimension], code.multiply(indices[dimension], code.index(-1))
            )
        steps = [code.multiply(code.index(number), stride) for number in range(size)]
        inside = below(code, size, room)
        lanes = [
            _Lane(code.add(at, step), both(code, is_active, is_inside))
            for at, is_active in lanes
            for step, is_inside in zip(steps, inside, strict=True)
        ]
    return lanes


def _masked(code: Lowering, lanes: Sequence[_Lane], mask: Sequence[Scalar]) -> list[_Lane]:
    expect_types(mask, [BOOL] * len(lanes))
    return [
        _Lane(at, both(code, is_active, bit))
        for (at, is_active), bit in zip(lanes, mask, strict=True)
    ]


def _read(
    code: Lowering, memref: MemRef, lanes: Sequence[_Lane], fallback: Sequence[Scalar]
) -> list[Scalar]:
    def one(lane: _Lane, other: Scalar) -> Scalar:
        def fetch() -> Values:
            return [load(code, memref.storage, lane.position)]

        return as_scalar(flow.only_if(code, lane.is_active, fetch, [other])[0])

    return list(map(one, lanes, fallback))


def _write(code: Lowering, memref: MemRef, lanes: Sequence[_Lane], vector: Vector) -> Values:
    for lane, value in zip(lanes, vector.lanes, strict=True):
        flow.only_if(
            code, lane.is_active, partial(store, code, memref.storage, lane.position, value)
        )
    return []


def load_lanes(code: Lowering, memref: MemRef, indices: Sequence[Scalar], type_: Type) -> Value:
    if element_of(memref.type).kind == "vector":
        return load_element(code, memref, indices)
    lanes = _box(code, memref, indices, type_)
    return Vector(type_, [as_scalar(load(code, memref.storage, lane.position)) for lane in lanes])


def store_lanes(code: Lowering, memref: MemRef, indices: Sequence[Scalar], vector: Vector) -> None:
    if element_of(memref.type).kind == "vector":
        store_element(code, memref, indices, vector)
    else:
        _write(code, memref, _box(code, memref, indices, vector.type), vector)


@lowers("vector.load", "mx*>v")
def _load(code: Lowering, op: Op, memref: MemRef, *indices: Scalar) -> Values:
    return [load_lanes(code, memref, indices, op.result_types[0])]


@lowers("vector.store", "vmx*>")
def _store(code: Lowering, op: Op, vector: Vector, memref: MemRef, *indices: Scalar) -> Values:
    store_lanes(code, memref, indices, vector)
    return []


def _split(operands: Values) -> tuple[list[Scalar], list[Vector]]:
    indices = [value for value in operands if isinstance(value, Scalar)]
    return indices, [value for value in operands if isinstance(value, Vector)]


def _moved(
    code: Lowering, op: Op, memref: MemRef, lanes: Sequence[_Lane], vector: Vector
) -> Values:
    """An op with a result reads, and `vector` fills its inactive lanes. One without writes it."""
    expect_types(vector.lanes, [element_of(memref.type)] * len(lanes))
    if op.result_types:
        return [Vector(vector.type, _read(code, memref, lanes, vector.lanes))]
    return _write(code, memref, lanes, vector)


@lowers("vector.maskedload", "mx*vv>v")
@lowers("vector.maskedstore", "mx*vv>")
def _masked_access(code: Lowering, op: Op, memref: MemRef, *rest: Value) -> Values:
    indices, (mask, vector) = _split(rest)
    lanes = _masked(code, _box(code, memref, indices, vector.type), mask.lanes)
    return _moved(code, op, memref, lanes, vector)


@lowers("vector.expandload", "mx+vv>v")
@lowers("vector.compressstore", "mx+vv>")
def _packed_access(code: Lowering, op: Op, memref: MemRef, *rest: Value) -> Values:
    indices, (mask, vector) = _split(rest)
    expect_types(mask.lanes[:1], [BOOL])
    at, lanes = position(code, memref, indices), []
    for bit in mask.lanes:
        lanes.append(_Lane(at, bit))
        at = code.add(at, code.select(bit, memref.strides[-1], code.index(0)))
    return _moved(code, op, memref, lanes, vector)


@lowers("vector.gather", "mx+vvv>v")
@lowers("vector.scatter", "mx+vvv>")
def _gather_or_scatter(
    code: Lowering, op: Op, memref: MemRef, *rest: Value, mask: Vector | None = None
) -> Values:
    indices, (offsets, own_mask, vector) = _split(rest)
    start, always = position(code, memref, indices), code.constant(1, BOOL)
    if lane_type(offsets.type).kind not in ("int", "index") or offsets.shape != vector.shape:
        raise Unsupported("it needs one integer offset a lane")
    if memref.strides[-1].known != 1:
        raise Unsupported(f"the innermost stride of {memref.type.spelling} is not 1")
    lanes = [
        _Lane(code.add(start, code.resize(x, INDEX, signed=True)), always) for x in offsets.lanes
    ]
    for each in filter(None, (own_mask, mask)):
        lanes = _masked(code, lanes, each.lanes)
    return _moved(code, op, memref, lanes, vector)


def _transferred(
    code: Lowering,
    op: Op,
    memref: MemRef,
    indices: Sequence[Scalar],
    masks: Sequence[Vector | None],
    type_: Type,
) -> list[_Lane]:
    shape = extents(type_)
    layout = transfer(op, len(memref.sizes), len(shape))
    lanes, axes = _box(code, memref, indices, type_, *layout), layout.mask_axes
    for mask in filter(None, masks):
        if axes:
            expect_shape(mask.type, [shape[axis] for axis in axes])
        bits = [
            mask.at([i[axis] for axis in axes]) if axes else mask.lanes[0]
            for i in every_index(shape)
        ]
        lanes = _masked(code, lanes, bits)
    return lanes


@lowers("vector.transfer_read", "mx*[bixf]v?>v", "permutation_map in_bounds")
def _transfer_read(
    code: Lowering, op: Op, memref: MemRef, *rest: Value, mask: Vector | None = None
) -> Values:
    [type_], ([*indices, padding], masks) = op.result_types, _split(rest)
    lanes = _transferred(code, op, memref, indices, [*masks, mask], type_)
    return _moved(code, op, memref, lanes, Vector(type_, [padding] * len(lanes)))


@lowers("vector.transfer_write", "vmx*v?>", "permutation_map in_bounds")
def _transfer_write(
    code: Lowering, op: Op, vector: Vector, memref: MemRef, *rest: Value, mask: Vector | None = None
) -> Values:
    indices, masks = _split(rest)
    lanes = _transferred(code, op, memref, indices, [*masks, mask], vector.type)
    return _moved(code, op, memref, lanes, vector)
