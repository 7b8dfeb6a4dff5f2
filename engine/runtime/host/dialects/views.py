"""The casts and views of the `memref` dialect. Each is checked against its bounds."""

from collections.abc import Sequence
from math import prod
from typing import Any

import numpy as np

from kernvet.engine.ir.decoding import integers, merged, permutation, reassociation, segments
from kernvet.engine.ir.program import Op
from kernvet.engine.ir.types import Strided, Type
from kernvet.engine.runtime.host.dialects.memref import conforming, described, sizes_of
from kernvet.engine.runtime.host.interpreter import (
    Compute,
    computes,
)
from kernvet.engine.runtime.host.machine import Fault
from kernvet.engine.runtime.host.memory import MemRef, OutOfBounds, element_of
from kernvet.engine.runtime.layouts import Layout, layout_for, row_major


@computes("memref.cast", "memref.memory_space_cast", "memref.assume_alignment")
def _cast(op: Op) -> Compute:
    return lambda memref: conforming(memref, op.result_types[0]) if op.result_types else None


def _view_lists(op: Op, dynamic: Sequence[int]) -> list[tuple[int, ...]]:
    rows = zip(("offsets", "sizes", "strides"), segments(op, [0, *dynamic], 4)[1:], strict=True)
    return [tuple(merged(integers(op, f"static_{key}"), values, int)) for key, values in rows]


@computes("memref.reinterpret_cast")
def _reinterpret(op: Op) -> Compute:
    def compute(memref: MemRef, *dynamic: int) -> MemRef:
        [offset], sizes, strides = _view_lists(op, dynamic)
        return conforming(memref.with_layout(Layout(sizes, strides, offset)), op.result_types[0])

    return compute


@computes("memref.subview")
def _subview(op: Op) -> Compute:
    [type_] = op.result_types

    def compute(memref: MemRef, *dynamic: int) -> MemRef:
        starts, sizes, steps = _view_lists(op, dynamic)
        if 0 not in sizes:
            memref.checked(starts)
            rows = zip(starts, sizes, steps, strict=True)
            memref.checked(tuple([start + (size - 1) * step for start, size, step in rows]))
        old = memref.layout
        offset = old.offset + sum(map(prod, zip(starts, old.strides, strict=True)))
        strides = tuple(map(prod, zip(steps, old.strides, strict=True)))
        kept = _kept_dimensions(integers(op, "static_sizes"), strides, type_)
        layout = Layout(tuple(sizes[d] for d in kept), tuple(strides[d] for d in kept), offset)
        return conforming(memref.with_layout(layout), type_)

    return compute


def _kept_dimensions(sizes: Sequence[int], strides: Sequence[int], result: Type) -> list[int]:
    """A subview may drop dimensions of size 1. Among several, the strides tell which."""
    shape, kept = result.shape or (), list[int]()
    stated = result.layout.strides if isinstance(result.layout, Strided) else [None] * len(shape)
    for dimension, size in enumerate(sizes):
        at = len(kept)
        is_needed = size != 1 or len(sizes) - dimension <= len(shape) - at
        is_next = at < len(shape) and shape[at] == 1 and stated[at] in (None, strides[dimension])
        if is_needed or is_next:
            kept.append(dimension)
    return kept


@computes("memref.collapse_shape", "memref.expand_shape")
def _reassociate(op: Op) -> Compute:
    def compute(memref: MemRef, *dynamic: int) -> MemRef:
        if op.name == "memref.expand_shape":
            sizes = tuple(merged(integers(op, "static_output_shape"), dynamic, int))
        else:
            old = memref.layout.sizes
            groups = reassociation(op, len(op.result_types[0].shape or ()), len(old))
            sizes = tuple(prod(old[d] for d in group) for group in groups)
        return conforming(_reshaped(memref, sizes), op.result_types[0])

    return compute


@computes("memref.reshape")
def _reshape(op: Op) -> Compute:
    return lambda memref, shape: conforming(
        _reshaped(memref, tuple(shape.read().tolist())), op.result_types[0]
    )


def _reshaped(memref: MemRef, sizes: tuple[int, ...]) -> MemRef:
    old = memref.layout
    if prod(sizes) != prod(old.sizes) or min(sizes, default=0) < 0:
        raise OutOfBounds(f"{described(memref)} cannot have the sizes {list(sizes)}")
    # NumPy knows when strides can express a new shape: it does so without a copy.
    before = old.view(memref.allocation.storage[memref.start :], np.dtype("u1"))
    after = before.reshape(sizes)
    if after.size and not np.may_share_memory(before, after):
        raise Fault("the dimensions that it merges are not contiguous")
    strides = after.strides if after.size else row_major(sizes)
    return memref.with_layout(Layout(sizes, strides, old.offset))


@computes("memref.transpose")
def _transpose(op: Op) -> Compute:
    order = permutation(op, "permutation", len(op.result_types[0].shape or ()))

    def compute(memref: MemRef) -> MemRef:
        old = memref.layout
        sizes, strides = (tuple(listed[d] for d in order) for listed in (old.sizes, old.strides))
        return memref.with_layout(Layout(sizes, strides, old.offset))

    return compute


@computes("memref.view")
def _view(op: Op) -> Compute:
    [type_] = op.result_types

    def compute(memref: MemRef, shift: int, *dynamic: int) -> MemRef:
        layout = layout_for(type_, sizes_of(type_, dynamic))
        return MemRef(memref.allocation, element_of(type_), layout, memref.start + shift)

    return compute


@computes("memref.extract_strided_metadata")
def _metadata(_op: Op) -> Compute:
    def compute(memref: MemRef) -> list[Any]:
        layout = memref.layout
        # An empty allocation lacks even the one element of a memref of no dimensions.
        base = Layout((), ()) if layout.span else Layout((0,), (1,))
        return [memref.with_layout(base), layout.offset, *layout.sizes, *layout.strides]

    return compute
