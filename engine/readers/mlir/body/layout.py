"""The sizes and strides of memrefs, and the addresses of their elements."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import prod
from typing import Final

from kernvet.engine.ir.body import Instruction, Opcode, Step
from kernvet.engine.ir.types import UNKNOWN, UNKNOWN_TYPE, Strided, Type, product
from kernvet.engine.readers.mlir.body.lowering import Lowering, Number, View, as_index
from kernvet.engine.readers.mlir.dialects.builtin_types import INDEX

_MOST_ROWS: Final = 64


def element_of(memref: Instruction) -> Type:
    return memref.type.element or UNKNOWN_TYPE


def view_of(to: Lowering, memref: Instruction) -> View:
    """From its type, else from the op that made it; else it is asked for at run time."""
    type_, view = memref.type, to.views.get(memref)
    if type_.kind != "memref" or type_.shape is None:
        raise ValueError("expected a memref of known rank")
    if view and len(view.sizes) != len(type_.shape):
        view = None

    def filled(stated: Sequence[int | None], known: Sequence[Number], name: str) -> list[Number]:
        return [
            n if n is not None else known[d] if known else to.builtin(name, (memref, d), INDEX)
            for d, n in enumerate(stated)
        ]

    sizes = filled(type_.shape, view.sizes if view else (), "memref.dim")
    if type_.layout is None:
        return contiguous(to, sizes)
    layout = type_.layout if isinstance(type_.layout, Strided) else Strided((None,) * len(sizes))
    [offset] = filled([layout.offset], [view.offset] if view else (), "memref.offset")
    return View(
        offset, sizes, filled(layout.strides, view.strides if view else (), "memref.stride")
    )


def contiguous(to: Lowering, sizes: Sequence[Number], innermost: Number = 1) -> View:
    strides = [innermost]
    for size in reversed(sizes[1:]):
        strides.append(to.times(strides[-1], size))
    return View(0, sizes, strides[::-1] if sizes else [])


def moved(
    to: Lowering, pointer: Instruction, index: Number, stride: Number, extent: int | None = None
) -> Instruction:
    """By `index` times `stride` elements."""
    size, type_ = element_of(pointer).size, pointer.type
    if not isinstance(stride, int):
        if extent is not None:  # A step that goes nowhere still states the bound.
            pointer = to.offset(pointer, as_index(index), Step(0, extent), type_)
        index, stride, extent = to.times(index, stride), 1, None
    step = Step(UNKNOWN if size == UNKNOWN else stride * size, extent)
    return to.offset(pointer, as_index(index), step, type_)


def address(to: Lowering, memref: Instruction, indices: Sequence[Number]) -> Instruction:
    view, pointer = view_of(to, memref), memref
    for index, size, stride in zip(indices, view.sizes, view.strides, strict=True):
        extent = size if isinstance(size, int) else None
        if isinstance(memref.type.layout, str):
            pointer = to.offset(pointer, as_index(index), Step(UNKNOWN, extent), memref.type)
        else:
            pointer = moved(to, pointer, index, stride, extent)
    return pointer


def load(to: Lowering, memref: Instruction, indices: Sequence[Number], type_: Type) -> Instruction:
    if not _spans_rows(type_, memref):
        return to.add(Opcode.LOAD, (address(to, memref, indices),), type_)
    rows = [to.add(Opcode.LOAD, (at,), row) for at, row in _rows(to, memref, indices, type_)]
    return to.add(Opcode.PURE, rows, type_)


def store(to: Lowering, memref: Instruction, indices: Sequence[Number], value: Instruction) -> None:
    if not _spans_rows(value.type, memref):
        to.add(Opcode.STORE, (address(to, memref, indices), value))
        return
    for n, (at, row) in enumerate(_rows(to, memref, indices, value.type)):
        to.add(Opcode.STORE, (at, to.add(Opcode.PURE, (value, as_index(n)), row)))


def _spans_rows(value: Type, memref: Instruction) -> bool:
    is_slice = value.kind == "vector" and element_of(memref).kind != "vector"
    return is_slice and len(value.shape or ()) > 1


def _rows(
    to: Lowering, memref: Instruction, indices: Sequence[Number], vector: Type
) -> Iterator[tuple[Instruction, Type]]:
    """The address and type of each row. A vector lies along the memref's last dimensions."""
    *outer, lanes = [extent or 0 for extent in vector.shape or ()]
    if not (lanes and 0 < prod(outer) <= _MOST_ROWS):
        raise ValueError("the vector is scalable, or has too many rows")
    size = product(lanes, element_of(memref).size)
    row = replace(vector, count=lanes, size=size, shape=(lanes,))
    for position in itertools.product(*map(range, outer)):
        steps = [0] * (len(indices) - len(outer) - 1) + [*position, 0]
        yield (
            address(to, memref, [to.plus(*pair) for pair in zip(indices, steps, strict=True)]),
            row,
        )
