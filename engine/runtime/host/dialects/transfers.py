"""The loads and stores of the `vector` dialect. A lane that is masked off is never touched."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from kernvet.engine.ir.decoding import segments, transfer
from kernvet.engine.ir.program import Op
from kernvet.engine.ir.types import Type
from kernvet.engine.runtime.dtypes import Array
from kernvet.engine.runtime.host.dialects.memref import loader, storer
from kernvet.engine.runtime.host.interpreter import Compute, computes
from kernvet.engine.runtime.host.machine import Fault
from kernvet.engine.runtime.host.memory import MemRef, OutOfBounds
from kernvet.engine.runtime.host.values import (
    lane_type,
    lanes_of,
    reader,
    shape_of,
    vector_of,
    writer,
)
from kernvet.engine.runtime.layouts import Layout


class _Lanes(NamedTuple):
    """Where those of a vector lie in a memref."""

    memref: MemRef
    positions: Array
    is_active: Array

    def read(self, type_: Type, fallback: Any = None) -> Array:
        flat, positions = self._checked()
        vector = np.broadcast_to(lanes_of(fallback), self.positions.shape).copy()
        lanes = map(reader(lane_type(type_)), flat.read()[positions])
        vector[self.is_active] = vector_of(lanes, positions.shape)
        return vector

    def write(self, type_: Type, vector: Array) -> None:
        flat, positions = self._checked()
        flat.write()[positions] = list(map(writer(lane_type(type_)), vector[self.is_active]))

    def _checked(self) -> tuple[MemRef, Array]:
        """A vector may run on into the next row, but not out of the memref."""
        layout, positions = self.memref.layout, self.positions[self.is_active]
        span = layout.span
        if ((positions < span.start) | (positions >= span.stop)).any():
            raise OutOfBounds(f"a lane is out of bounds for the sizes {list(layout.sizes)}")
        if self.memref.element.shape:
            raise Fault("the host does not support it on a memref of vectors")
        return self.memref.with_layout(Layout((span.stop,), (1,))), positions


def _lanes(memref: MemRef, indices: Sequence[Any], shape: Sequence[int], mask: Any) -> _Lanes:
    """An index is one for all lanes, or an array with one each."""
    steps = zip(indices, memref.layout.strides, strict=True)
    positions = memref.layout.offset + sum(np.asarray(at, int) * stride for at, stride in steps)
    is_active = np.asarray(mask, bool)
    return _Lanes(memref, np.broadcast_to(positions, shape), np.broadcast_to(is_active, shape))


def _spread(
    starts: Sequence[int], dimensions: Sequence[int | None], shape: Sequence[int]
) -> list[Any]:
    """The indices of the lanes, if each axis of the vector runs along one of these dimensions."""
    indices: list[Any] = list(starts)
    for dimension, steps in zip(dimensions, np.indices(shape), strict=True):
        if dimension is not None:
            indices[dimension] = indices[dimension] + steps
    return indices


def _block(memref: MemRef, starts: Sequence[int], type_: Type, mask: Any = True) -> _Lanes:
    shape = shape_of(type_)
    dimensions = [None if size == 1 else axis - len(shape) for axis, size in enumerate(shape)]
    return _lanes(memref, _spread(starts, dimensions, shape), shape, mask)


def _holds_vectors(memref: Type) -> bool:
    return memref.element is not None and memref.element.kind == "vector"


@computes("vector.load")
def _load(op: Op) -> Compute:
    [type_] = op.result_types
    if _holds_vectors(op.operand_types[0]):
        return loader(type_)
    return lambda memref, *starts: _block(memref, starts, type_).read(type_)


@computes("vector.store")
def _store(op: Op) -> Compute:
    type_, memref_type = op.operand_types[:2]
    if _holds_vectors(memref_type):
        return storer(memref_type)
    return lambda vector, memref, *starts: _block(memref, starts, type_).write(type_, vector)


@computes(
    *("vector.maskedload", "vector.gather", "vector.expandload"),
    *("vector.maskedstore", "vector.scatter", "vector.compressstore"),
)
def _masked(op: Op) -> Compute:
    """The last operand is what to store, or what a lane that is masked off gets."""
    type_ = op.result_types[0] if op.result_types else op.operand_types[-1]

    def compute(memref: MemRef, *operands: Any) -> Array | None:
        *starts, mask, vector = operands
        if op.name in ("vector.maskedload", "vector.maskedstore"):
            lanes = _block(memref, starts, type_, mask)
        else:
            is_packed = op.name in ("vector.expandload", "vector.compressstore")
            steps = (mask != 0).cumsum().reshape(mask.shape) - 1 if is_packed else starts.pop()
            lanes = _lanes(memref, [*starts[:-1], starts[-1] + steps], mask.shape, mask)
        if op.result_types:
            return lanes.read(type_, vector)
        lanes.write(type_, vector)
        return None

    return compute


def _transferred(
    op: Op, type_: Type, memref: MemRef, starts: Sequence[int], masks: Sequence[Array]
) -> _Lanes:
    shape = shape_of(type_)
    layout = transfer(op, len(starts), len(shape))
    indices = _spread(starts, layout.dimensions, shape)
    is_active = np.ones(shape, bool)
    for dimension, is_in_bounds in zip(layout.dimensions, layout.in_bounds, strict=True):
        if dimension is not None and not is_in_bounds:
            is_active &= indices[dimension] < memref.layout.sizes[dimension]
    for mask in masks:
        is_active &= mask[tuple(np.indices(shape)[layout.mask_axes])] != 0
    return _lanes(memref, indices, shape, is_active)


@computes("vector.transfer_read")
def _transfer_read(op: Op) -> Compute:
    [type_] = op.result_types

    def compute(*values: Any) -> Array:
        [memref], starts, [padding], masks = segments(op, values, 4)
        return _transferred(op, type_, memref, starts, masks).read(type_, padding)

    return compute


@computes("vector.transfer_write")
def _transfer_write(op: Op) -> Compute:
    type_ = op.operand_types[0]

    def compute(*values: Any) -> None:
        [vector], [memref], starts, masks = segments(op, values, 4)
        _transferred(op, type_, memref, starts, masks).write(type_, vector)

    return compute
