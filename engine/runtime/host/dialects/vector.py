"""The ops of the `vector` dialect that make vectors and move their lanes."""

from collections.abc import Sequence
from math import prod
from typing import Any

import numpy as np

from kernvet.engine.ir.decoding import integers, merged, permutation
from kernvet.engine.ir.program import Op
from kernvet.engine.ir.types import Type
from kernvet.engine.runtime.dtypes import Array
from kernvet.engine.runtime.host.interpreter import Compute, computes
from kernvet.engine.runtime.host.machine import Fault
from kernvet.engine.runtime.host.values import (
    from_bytes,
    lane_type,
    lanes_of,
    shape_of,
    to_bytes,
    vector_of,
    wrapping,
)


@computes("vector.broadcast", "vector.splat")
def _broadcast(op: Op) -> Compute:
    shape = shape_of(op.result_types[0])
    return lambda value: np.broadcast_to(lanes_of(value), shape)


@computes("vector.from_elements")
def _from_elements(op: Op) -> Compute:
    shape = shape_of(op.result_types[0])
    return lambda *lanes: vector_of(lanes, shape)


@computes("vector.to_elements")
def _to_elements(op: Op) -> Compute:
    return lambda vector: vector.item() if len(op.results) == 1 else list(vector.flat)


@computes("vector.step")
def _step(op: Op) -> Compute:
    [type_] = op.result_types
    [count] = shape_of(type_)
    return lambda: vector_of(map(wrapping(lane_type(type_)), range(count)), [count])


@computes("vector.create_mask", "vector.constant_mask")
def _mask(op: Op) -> Compute:
    shape = shape_of(op.result_types[0])
    static = integers(op, "mask_dim_sizes") if op.name == "vector.constant_mask" else []

    def compute(*dynamic: int) -> Array:
        mask = np.zeros(shape or 1, object)
        mask[tuple(slice(max(size, 0)) for size in static or dynamic)] = -1
        return mask.reshape(shape)

    return compute


def _place(op: Op, vector: Array, dynamic: Sequence[int]) -> tuple[Any, ...]:
    position = merged(integers(op, "static_position"), dynamic, int)
    if not all(0 <= at < size for at, size in zip(position, vector.shape, strict=False)):
        raise Fault(f"the position {position} is out of bounds for the sizes {list(vector.shape)}")
    return (*position, ...)


@computes("vector.extract")
def _extract(op: Op) -> Compute:
    def compute(vector: Array, *dynamic: int) -> Any:
        part = vector[_place(op, vector, dynamic)]
        return part if op.result_types[0].kind == "vector" else part.item()

    return compute


def _with(vector: Array, place: tuple[Any, ...], part: Any) -> Array:
    result = vector.copy()
    result[place] = lanes_of(part)
    return result


@computes("vector.insert")
def _insert(op: Op) -> Compute:
    return lambda part, vector, *dynamic: _with(vector, _place(op, vector, dynamic), part)


def _slices(offsets: Sequence[int], sizes: Sequence[int]) -> tuple[slice, ...]:
    return tuple(slice(at, at + size) for at, size in zip(offsets, sizes, strict=True))


@computes("vector.extract_strided_slice")
def _extract_slice(op: Op) -> Compute:
    place = _slices(integers(op, "offsets"), integers(op, "sizes"))
    return lambda vector: vector[place].reshape(shape_of(op.result_types[0]))


@computes("vector.insert_strided_slice")
def _insert_slice(op: Op) -> Compute:
    offsets, shape = integers(op, "offsets"), shape_of(op.operand_types[0])
    place = _slices(offsets, (1,) * (len(offsets) - len(shape)) + shape)
    return lambda part, vector: _with(vector, place, part)


@computes("vector.shape_cast")
def _shape_cast(op: Op) -> Compute:
    shape = shape_of(op.result_types[0])
    return lambda vector: vector.reshape(shape)


@computes("vector.transpose")
def _transpose(op: Op) -> Compute:
    order = permutation(op, "permutation", len(shape_of(op.result_types[0])))
    return lambda vector: vector.transpose(order)


@computes("vector.shuffle")
def _shuffle(op: Op) -> Compute:
    mask = integers(op, "mask")
    return lambda *vectors: np.concatenate(list(map(np.atleast_1d, vectors)))[mask]


@computes("vector.interleave")
def _interleave(op: Op) -> Compute:
    shape = shape_of(op.result_types[0])
    return lambda *vectors: np.stack(vectors, -1).reshape(shape)


@computes("vector.deinterleave")
def _deinterleave(_op: Op) -> Compute:
    return lambda vector: (vector[..., ::2], vector[..., 1::2])


@computes("vector.bitcast")
def _bitcast(op: Op) -> Compute:
    """In a vector, unlike in memory, lanes of an odd width have no bits between them."""
    old, new = lane_type(op.operand_types[0]), lane_type(op.result_types[0])
    shape, old_bits, new_bits = shape_of(op.result_types[0]), old.bits or 0, new.bits or 0

    def compute(vector: Array) -> Array:
        whole = sum(_bits(lane, old) << n * old_bits for n, lane in enumerate(vector.flat))
        parts = ((whole >> n * new_bits) % (1 << new_bits) for n in range(prod(shape)))
        return vector_of((from_bytes(p.to_bytes(new.size, "little"), new) for p in parts), shape)

    return compute


def _bits(value: Any, type_: Type) -> int:
    return int.from_bytes(to_bytes(value, type_), "little")
