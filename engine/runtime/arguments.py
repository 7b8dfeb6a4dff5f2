"""Checks the values that a caller gives against a kernel's parameters, and lays them out."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import isfinite, prod
from numbers import Integral, Real
from typing import Any, Final, TypeAlias

import numpy as np

from kernvet.engine.errors import KernvetError
from kernvet.engine.ir.interface import KernelInterface, Parameter
from kernvet.engine.ir.types import Type
from kernvet.engine.runtime.code import Local
from kernvet.engine.runtime.dtypes import Array, DType, Mismatch, dtype_of, is_signless, narrowed
from kernvet.engine.runtime.foreign import as_numpy
from kernvet.engine.runtime.layouts import Layout, fits_shape, layout_for, row_major
from kernvet.engine.runtime.records import arranged

Argument: TypeAlias = Any
"""A number, a sequence, a `Local`, or an array with DLPack or the buffer protocol."""

_USER_DEFINED: Final = 2
"""The `isbuiltin` of the dtypes of ml_dtypes."""
_STORED_AS: Final[dict[tuple[str, int | None], str]] = {("int4", 4): "int8", ("uint4", 4): "uint8"}


@dataclass(frozen=True, slots=True)
class Memory:
    """An argument for a pointer or memref."""

    layout: Layout
    element: DType
    content: Array | None
    """`None` for local memory."""
    bits: int | None = None
    """Of its numbers."""

    @property
    def size(self) -> int:
        return self.layout.span.stop * self.element.itemsize

    def view(self, storage: Array) -> Array:
        """The part of the buffer's bytes that the caller's array stands for."""
        assert self.content is not None
        view = self.layout.view(storage, self.element)
        return view[..., :3] if view.shape != self.content.shape else view

    def unpacked(self, storage: Array) -> Array:
        """The buffer's bytes, as an array like the caller's."""
        assert self.content is not None
        array = narrowed(self.view(storage), self.bits)
        return array.astype(self.content.dtype, order="C", copy=False)


def checked(kernel: KernelInterface, args: Sequence[Argument]) -> list[Memory | bytes]:
    if len(args) != len(kernel.params):
        listed = ", ".join(f"{p.type.spelling} {p.name or ''}".strip() for p in kernel.params)
        wanted = f"{len(kernel.params)} argument{'s' * (len(kernel.params) != 1)}"
        raise KernvetError(f"{kernel.name} takes {wanted} ({listed}), not {len(args)}")
    values = []
    for index, (param, arg) in enumerate(zip(kernel.params, args, strict=True)):
        try:
            values.append(_checked(param, as_numpy(arg)))
        except Mismatch as error:
            raise KernvetError(
                f"{argument_name(kernel, index)} must be {param.type.spelling}, but {error}"
            ) from None
    return values


def argument_name(kernel: KernelInterface, index: int) -> str:
    name = kernel.params[index].name
    return f"argument {index}{f' ({name})' if name else ''} of {kernel.name}"


def _checked(param: Parameter, arg: Argument) -> Memory | bytes:
    if param.storage_class is None:
        return value_bytes(param.type, arg)
    if param.storage_class == "Workgroup":
        return _local(param.type, arg)
    if not isinstance(arg, np.ndarray):
        raise Mismatch(f"it is {_shown(arg)}, not an array")
    if arg.dtype.hasobject:
        raise Mismatch("it holds Python objects")
    array = arg.astype(arg.dtype.newbyteorder("="), copy=False)
    return (
        _memref(param.type, array) if param.type.kind == "memref" else _pointee(param.type, array)
    )


def _local(type_: Type, arg: Argument) -> Memory:
    if not isinstance(arg, Local):
        raise Mismatch(f"it is {_shown(arg)}; give a size: local:BYTES, or kernvet.Local(BYTES)")
    if not isinstance(arg.size, Integral) or arg.size < 1:
        raise Mismatch(f"its size is {arg.size!r}, not a positive number of bytes")
    if type_.kind != "memref" or not type_.element or type_.shape is None:
        return Memory(Layout((arg.size,), (1,)), np.dtype("u1"), None)
    element = dtype_of(type_.element)
    if type_.shape.count(None) > 1:
        raise Mismatch("a number of bytes cannot tell several dynamic sizes")
    step = element.itemsize * prod(size for size in type_.shape if size)
    if None in type_.shape and arg.size % step:
        raise Mismatch(f"its {arg.size} bytes are no multiple of {step}")
    sizes = [arg.size // step if size is None else size for size in type_.shape]
    memory = Memory(layout_for(type_, sizes), element, None)
    if memory.size > arg.size:
        raise Mismatch(f"it has {arg.size} bytes, not the {memory.size} needed")
    return memory


def _memref(memref: Type, array: Array) -> Memory:
    """A memref of vectors is an array with one more dimension."""
    if not memref.element or memref.shape is None:
        raise Mismatch("an unranked memref cannot be passed")
    element = dtype_of(memref.element)
    array, bits = _retyped(array, element.base), (memref.element.element or memref.element).bits
    stored = np.dtype(_STORED_AS.get((array.dtype.name, bits), array.dtype))
    _check_numbers(stored, element.base, is_signless(memref))
    _check_width(array, bits)
    rank = len(memref.shape)
    sizes, lanes = array.shape[:rank], array.shape[rank:]
    if not fits_shape(memref, sizes) or lanes != ((memref.element.count,) if element.shape else ()):
        raise Mismatch(f"its shape is {array.shape}")
    memory = Memory(layout_for(memref, sizes), np.dtype((stored, element.shape)), array, bits)
    if memref.layout and _overlaps(memory):
        raise Mismatch("the layout puts different values of it in one place")
    return memory


def _retyped(array: Array, wanted: DType) -> Array:
    """A `.npy` file keeps only the size of a type that is not NumPy's own."""
    is_raw = array.dtype == np.dtype((np.void, wanted.itemsize))
    return array.view(wanted) if is_raw and wanted.isbuiltin == _USER_DEFINED else array


def _check_width(array: Array, bits: int | None) -> None:
    held = narrowed(array, bits)
    if held is not array and (lost := array[held != array]).size:
        raise Mismatch(f"{lost[0]} does not fit in {bits} bits")


def _overlaps(memory: Memory) -> bool:
    assert memory.content is not None
    view = memory.view(np.empty(memory.size, np.uint8))
    view[...] = memory.content
    return view.tobytes() != memory.content.astype(view.dtype).tobytes()


def _pointee(pointer: Type, array: Array) -> Memory:
    """A pointer says nothing of a shape, so only the elements are checked."""
    pointee, element, sizes = pointer.element, array.dtype, array.shape
    if pointee and not _is_untyped(pointee):
        wanted = dtype_of(pointee)
        if wanted.base.names or element.names:
            element = _record_for(element, wanted)
            if element == np.uint8 and 0 < array.nbytes < wanted.itemsize:
                raise Mismatch(f"its {array.nbytes} bytes make no whole {pointee.spelling}")
        else:
            _check_numbers(element, wanted.base, is_signless(pointee))
        if pointee.kind == "vector" and pointee.count == 3 and sizes[-1:] == (3,):
            element, sizes = np.dtype((element, wanted.shape)), sizes[:-1]
        elif pointee.kind == "vector" and array.nbytes % wanted.itemsize:
            raise Mismatch(f"its {array.size} numbers make no whole {pointee.spelling}s")
        elif pointee.kind == "array" and array.nbytes < wanted.itemsize:
            raise Mismatch(f"it has only {array.size} elements")
    return Memory(Layout(sizes, row_major(sizes)), element, array)


def _is_untyped(pointee: Type) -> bool:
    """`void`, and the signless bytes that compilers write for an opaque pointer."""
    return pointee.size < 1 or (
        pointee.kind == "int" and pointee.size == 1 and is_signless(pointee)
    )


def _check_numbers(given: DType, wanted: DType, signless: bool) -> None:
    are_integers = {given.kind, wanted.kind} <= {"i", "u"} and given.itemsize == wanted.itemsize
    if given != wanted and not (signless and are_integers):
        raise Mismatch(f"its dtype is {given}, not {wanted}")


def _record_for(given: DType, wanted: DType) -> DType:
    """The dtype that the device gets. Plain bytes are taken on trust."""
    if given == np.uint8:
        return given
    is_vector = not wanted.base.names and given.itemsize == wanted.itemsize
    return arranged(given, wanted if is_vector else wanted.base)


def value_bytes(type_: Type, arg: Argument) -> bytes:
    """A number, vector or struct that is passed by value."""
    dtype = dtype_of(type_)
    if isinstance(arg, np.ndarray | np.void) and arg.dtype.names and arg.size == 1:
        record = np.asarray(arg, arg.dtype.newbyteorder("="))
        return record.astype(arranged(record.dtype, dtype)).tobytes()
    value = arg.tolist() if isinstance(arg, np.ndarray | np.generic) else arg
    if type_.kind == "complex" and isinstance(value, int | float | complex):
        value = value.real, value.imag
    if not (dtype.shape or dtype.names or type_.kind == "complex"):
        if isinstance(value, list | tuple):
            raise Mismatch(f"it is {_shown(arg)}")
        return _number(type_, value)
    if not dtype.names:
        assert type_.element
        parts = [(type_.element, i * type_.element.size) for i in range(type_.count or 2)]
    else:
        parts = [(member.type, member.offset) for member in type_.members]
    values = value if isinstance(value, list | tuple) else [value]
    if len(values) != len(parts):
        raise Mismatch(f"it is {_shown(arg)}, not {len(parts)} values")
    data = bytearray(dtype.itemsize)
    for (part, offset), item in zip(parts, values, strict=True):
        data[offset : offset + part.size] = value_bytes(part, as_numpy(item))
    return bytes(data)


def _number(type_: Type, value: object) -> bytes:
    dtype, signless = dtype_of(type_), is_signless(type_)
    if type_.kind == "float" and isinstance(value, int | float):
        try:
            with np.errstate(over="ignore"):
                number = np.array(float(value), dtype)
        except OverflowError:
            raise Mismatch(f"{value} does not fit") from None
        if isfinite(value) and not np.isfinite(number):
            raise Mismatch(f"{value} does not fit")
        return number.tobytes()
    if not isinstance(value, int):
        raise Mismatch(f"it is {_shown(value)}")
    bits = type_.bits or 8 * dtype.itemsize
    least = -(2 ** (bits - 1)) if dtype.kind == "i" else 0
    bound = 2 if dtype.kind == "b" else 2**bits + (0 if signless else least)
    if not least <= value < bound:
        raise Mismatch(f"{value} does not fit")
    return np.array(value % 2**bits, f"u{dtype.itemsize}").tobytes()


def _shown(arg: object) -> str:
    if isinstance(arg, np.ndarray):
        return f"an array of {arg.dtype} with the shape {arg.shape}"
    if isinstance(arg, Local):
        return "a size of local memory"
    if isinstance(arg, list | tuple):
        return f"a list of {len(arg)}"
    return str(arg) if isinstance(arg, Real) else f"a {type(arg).__name__}"
