"""The `memref` dialect, but for its views. Every access is checked against its bounds."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from kernvet.engine.ir.attributes import Tagged
from kernvet.engine.ir.decoding import merged
from kernvet.engine.ir.dense import dense_bytes
from kernvet.engine.ir.enumerations import DYNAMIC
from kernvet.engine.ir.program import Op
from kernvet.engine.ir.types import Strided, Type
from kernvet.engine.runtime.host.interpreter import (
    Compute,
    Interpreter,
    Step,
    applying,
    computes,
    interprets,
)
from kernvet.engine.runtime.host.machine import Fault
from kernvet.engine.runtime.host.memory import Allocation, MemRef, OutOfBounds, element_of
from kernvet.engine.runtime.host.values import reader, writer
from kernvet.engine.runtime.layouts import fits_shape, layout_for


def sizes_of(type_: Type, dynamic: Sequence[int]) -> list[int]:
    if min(dynamic, default=0) < 0:
        raise Fault(f"{type_.spelling} cannot have the dynamic sizes {list(dynamic)}")
    return merged([DYNAMIC if size is None else size for size in type_.shape or ()], dynamic, int)


def allocate(type_: Type, dynamic: Sequence[int]) -> MemRef:
    element, layout = element_of(type_), layout_for(type_, sizes_of(type_, dynamic))
    return MemRef(Allocation(layout.span.stop * element.itemsize), element, layout)


@computes("memref.alloc", "memref.alloca")
def _alloc(op: Op) -> Compute:
    element_of(type_ := op.result_types[0])
    return lambda *sizes: allocate(type_, sizes)


@computes("memref.dealloc")
def _dealloc(_op: Op) -> Compute:
    return lambda memref: memref.allocation.free()


@computes("memref.realloc")
def _realloc(op: Op) -> Compute:
    def compute(old: MemRef, *size: int) -> MemRef:
        new = allocate(op.result_types[0], size)
        kept = min(old.layout.sizes + new.layout.sizes)
        new.write()[:kept] = old.read()[:kept]
        old.allocation.free()
        return new

    return compute


@interprets("memref.get_global")
def _get_global(interpreter: Interpreter, op: Op) -> Step:
    definition = interpreter.global_named(op)
    if definition not in interpreter.globals:
        type_, initial = definition.attrs["type"], definition.attrs.get("initial_value")
        if not isinstance(type_, Type) or initial is None:
            raise Fault(f"{op.attrs['name']} is declared, but not defined")
        memref = interpreter.globals[definition] = allocate(type_, ())
        if isinstance(initial, Tagged):
            _initialize(memref, initial, type_)
        memref.allocation.is_constant = "constant" in definition.attrs
    memref = conforming(interpreter.globals[definition], op.result_types[0])
    return applying(lambda: memref, op)


def _initialize(memref: MemRef, initial: Tagged, type_: Type) -> None:
    try:
        data = dense_bytes(initial, type_)
    except ValueError as error:
        raise Fault(f"its initial value cannot be read: {error}") from None
    memref.write()[...] = np.frombuffer(data, memref.element).reshape(memref.read().shape)


def loader(element: Type) -> Compute:
    convert = reader(element)

    def load(memref: MemRef, *indices: int) -> Any:
        place = memref.checked(indices)
        return convert(memref.read()[place])

    return load


def storer(memref_type: Type) -> Compute:
    element_of(memref_type)
    assert memref_type.element
    convert = writer(memref_type.element)

    def store(value: Any, memref: MemRef, *indices: int) -> None:
        place = memref.checked(indices)
        array = memref.write()
        array[place] = convert(value)

    return store


@computes("memref.load")
def _load(op: Op) -> Compute:
    return loader(op.result_types[0])


@computes("memref.store")
def _store(op: Op) -> Compute:
    return storer(op.operand_types[1])


def copy(source: MemRef, target: MemRef) -> None:
    if source.layout.sizes != target.layout.sizes or source.element != target.element:
        raise OutOfBounds(f"it copies {described(source)} to {described(target)}")
    target.write()[...] = source.read()


def described(memref: MemRef) -> str:
    return f"{memref.element} with the sizes {list(memref.layout.sizes)}"


@computes("memref.copy")
def _copy(_op: Op) -> Compute:
    return copy


@computes("memref.dim")
def _dim(_op: Op) -> Compute:
    def size(memref: MemRef, dimension: int) -> int:
        if not 0 <= dimension < len(memref.layout.sizes):
            raise Fault(f"{described(memref)} has no dimension {dimension}")
        return memref.layout.sizes[dimension]

    return size


@computes("memref.rank")
def _rank(_op: Op) -> Compute:
    return lambda memref: len(memref.layout.sizes)


def conforming(memref: MemRef, type_: Type) -> MemRef:
    """A kernel trusts what a memref's type states, so that must be true."""
    layout = memref.layout
    if memref.element == element_of(type_) and type_.shape is None:
        return memref
    if memref.element == element_of(type_) and fits_shape(type_, layout.sizes):
        stated = type_.layout if isinstance(type_.layout, Strided) else None
        stated = stated or Strided(layout_for(type_, layout.sizes).strides)
        steps = zip(layout.sizes, layout.strides, stated.strides, strict=True)
        is_alike = all(size < 2 or wanted in (None, step) for size, step, wanted in steps)
        if 0 in layout.sizes or (is_alike and stated.offset in (None, layout.offset)):
            return memref
    raise OutOfBounds(
        f"{described(memref)}, the strides {list(layout.strides)} and the offset {layout.offset} "
        f"is no {type_.spelling}"
    )
