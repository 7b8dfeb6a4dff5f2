"""The values of a running program.

An integer is a Python `int` in the signed range of its type, so `true` is -1. A float or a complex
number is a NumPy scalar of its type. A vector is a NumPy array of such objects, and never changes.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from kernvet.engine.ir.dense import scalar_bytes
from kernvet.engine.ir.types import Type
from kernvet.engine.runtime.dtypes import Array, dtype_of
from kernvet.engine.runtime.host.machine import Fault


def bits_of(type_: Type) -> int:
    if type_.kind not in ("int", "index", "bool") or not type_.bits:
        raise Fault(f"{type_.spelling} is not an integer type")
    return type_.bits


def mask_of(type_: Type) -> int:
    return (1 << bits_of(type_)) - 1


def wrapping(type_: Type) -> Callable[[Any], int]:
    """From any integer to the type's signed range."""
    half, mask = 1 << bits_of(type_) - 1, mask_of(type_)
    return lambda value: (int(value) + half & mask) - half


def float_of(type_: Type) -> Callable[[Any], Any]:
    """Rounds to a floating-point type, or to a complex one."""
    if type_.kind not in ("float", "complex") or dtype_of(type_).shape:
        raise Fault(f"the host cannot compute with {type_.spelling} as a floating-point type")
    convert: Callable[[Any], Any] = dtype_of(type_).type
    return convert


def lane_type(type_: Type) -> Type:
    return type_.element if type_.kind == "vector" and type_.element else type_


def shape_of(vector: Type) -> tuple[int, ...]:
    if vector.kind != "vector" or vector.shape is None or None in vector.shape:
        raise Fault(f"{vector.spelling} is not a vector of a fixed size")
    return tuple(size or 0 for size in vector.shape)


def vector_of(lanes: Iterable[Any], shape: Sequence[int]) -> Array:
    return np.fromiter(lanes, object).reshape(shape)


def lanes_of(value: Any) -> Array:
    """A vector as it is, and a scalar as a vector of no dimensions."""
    return value if isinstance(value, np.ndarray) else vector_of([value], ())


def reader(type_: Type) -> Callable[[Any], Any]:
    """From an element of a NumPy array to a value."""
    if type_.kind == "vector":
        lane, shape = reader(lane_type(type_)), shape_of(type_)
        return lambda element: vector_of(map(lane, element[: type_.count]), shape)
    return float_of(type_) if type_.kind in ("float", "complex") else wrapping(type_)


def writer(type_: Type) -> Callable[[Any], Any]:
    """From a value to what a NumPy array takes as an element."""
    dtype = dtype_of(type_)
    if type_.kind == "vector":
        lane, padding = writer(lane_type(type_)), [0] * (dtype.shape[0] - (type_.count or 0))
        return lambda vector: np.array([*map(lane, vector.flat), *padding], dtype.base)
    return mask_of(type_).__and__ if dtype.kind == "u" else lambda value: value


def from_bytes(data: bytes, type_: Type) -> Any:
    if type_.kind == "vector":
        lane = lane_type(type_)
        starts = range(0, lane.size * (type_.count or 0), lane.size)
        lanes = (from_bytes(data[at : at + lane.size], lane) for at in starts)
        return vector_of(lanes, shape_of(type_))
    if type_.kind in ("float", "complex"):
        return float_of(type_)(np.frombuffer(data, dtype_of(type_))[0])
    return wrapping(type_)(int.from_bytes(data, "little"))


def to_bytes(value: Any, type_: Type) -> bytes:
    if type_.kind == "vector":
        lanes = [to_bytes(lane, lane_type(type_)) for lane in value.flat]
        return b"".join(lanes).ljust(type_.size, b"\0")
    return scalar_bytes(value, type_) if isinstance(value, int) else bytes(value.tobytes())


def number_text(value: Any) -> str:
    """As C and C++ print it by default."""
    if isinstance(value, int):
        return str(value)
    if isinstance(value, complex | np.complexfloating):
        return f"({number_text(value.real)},{number_text(value.imag)})"
    return "-nan" if math.isnan(value) and math.copysign(1, value) < 0 else f"{float(value):g}"
