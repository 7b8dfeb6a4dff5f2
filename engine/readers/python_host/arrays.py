"""NumPy's scalars, dtypes and arrays, and pyopencl's vector types. NumPy lays out the structs."""

import re
import warnings
from dataclasses import replace
from typing import Any

import numpy as np

from kernvet.engine.ir.hosts import HostType
from kernvet.engine.readers.python_host.values import (
    UNKNOWN,
    Array,
    Call,
    Constant,
    DataType,
    External,
    Items,
    Value,
    constant,
    integer_of,
    integers_of,
    items_of,
    literal,
    one,
    only,
)

_NUMPY_TYPE = re.compile(
    r"numpy\.(u?int(?:8|16|32|64|c|p)|float(?:16|32|64)|complex(?:64|128)"
    r"|u?(?:byte|short|longlong)|half|single|double)"
)
_OPENCL_TYPES = {
    **{"char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2", "int": "i4", "uint": "u4"},
    **{"long": "i8", "ulong": "u8", "half": "f2", "float": "f4", "double": "f8"},
}
_OPENCL_TYPE = re.compile(
    rf"pyopencl\.(?:cltypes|array\.vec)\.(?:make_)?({'|'.join(_OPENCL_TYPES)})(2|3|4|8|16)?"
)
_LANE = "lane "
_KINDS = {"i": "int", "u": "int", "f": "float"}
_DEFAULT = one(DataType(np.dtype(float)))


def called(name: str, call: Call) -> Value | None:
    """`None` if the function is not one of these."""
    if (dtype := _named(name)) is not None:
        is_vector = dtype.names is not None
        return one(Array(dtype, ())) if is_vector else converted(call.get(0), dtype)
    match name.removeprefix("numpy.") if name.startswith("numpy.") else None:
        case "dtype":
            is_aligned = literal(call.get(1, "align", constant(False)), int)
            dtype = None if is_aligned is None else dtype_of(call.get(0), bool(is_aligned))
            return UNKNOWN if dtype is None else one(DataType(dtype))
        case "zeros" | "ones" | "empty":
            return one(shaped(call.get(0, "shape"), call.get(1, "dtype", _DEFAULT)))
        case "zeros_like" | "ones_like" | "empty_like" if len(call.args) == 1 and not call.keywords:
            return one(replace(only(call.get(0), Array) or Array(None, None), constant=None))
        case "array" | "asarray":
            dtype = dtype_of(call.get(1, "dtype"))
            return one(Array(dtype, _shape_of(call.get(0), dtype)))
    return None


def converted(value: Value, dtype: "np.dtype[Any]") -> Value:
    """As by `np.int32(value)`, which makes an array of an array."""
    if array := only(value, Array):
        shape = array.shape
    else:
        shape = _shape_of(value, dtype) if only(value, Items) else ()
    number = integer_of(value) if dtype.kind in "iu" else None
    fits = number is not None and np.iinfo(dtype).min <= number <= np.iinfo(dtype).max
    return one(Array(dtype, shape, number if fits else None))


def shaped(shape: Value, dtype: Value) -> Array:
    sizes = integers_of(shape)
    known = tuple(size for size in sizes or () if size is not None and size >= 0)
    return Array(dtype_of(dtype), known if known == sizes else None)


def attribute(array: Array, name: str) -> Value | None:
    match name:
        case "shape" if array.shape:
            return one(Items(tuple(map(constant, array.shape))))
        case "nbytes":
            return constant(array.buffer_size)
        case "dtype" if array.dtype is not None:
            return one(DataType(array.dtype))
    return None


def dtype_of(value: Value, is_aligned: bool = False) -> "np.dtype[Any] | None":
    # NumPy raises errors of several kinds for what is no dtype.
    try:
        with warnings.catch_warnings(action="error"):
            dtype: np.dtype[Any] = np.dtype(_specification(value), align=is_aligned)
    except (TypeError, ValueError, SyntaxError, OverflowError, Warning):
        return None
    return dtype


def host_type(dtype: "np.dtype[Any]") -> HostType | None:
    """`None` for what has no one counterpart in OpenCL C, such as a complex number."""
    if dtype.subdtype:
        element = host_type(dtype.subdtype[0])
        return element and HostType("array", str(dtype), dtype.itemsize, element)
    if not dtype.fields:
        kind = _KINDS.get(dtype.kind)
        return HostType(kind, f"numpy.{dtype.name}", dtype.itemsize) if kind else None
    fields = [(name, field[1], host_type(field[0])) for name, field in dtype.fields.items()]
    members = tuple((name, offset, type_) for name, offset, type_ in fields if type_)
    if len(members) < len(fields):
        return None
    if members[0][0].startswith(_LANE):
        lane = members[0][2]
        return HostType(
            "vector", f"a vector of {len(members)} {lane.spelling}", dtype.itemsize, lane
        )
    return HostType("struct", "a structured dtype", dtype.itemsize, None, members)


def _named(name: str) -> "np.dtype[Any] | None":
    if found := _NUMPY_TYPE.fullmatch(name):
        return np.dtype(found[1])
    if not (found := _OPENCL_TYPE.fullmatch(name)):
        return None
    element, lanes = _OPENCL_TYPES[found[1]], int(found[2] or 0)
    # Three lanes take the room of four.
    fields = [(f"{_LANE}{index}", element) for index in range(4 if lanes == 3 else lanes)]
    return np.dtype(fields or element)


def _specification(value: Value) -> Any:
    match only(value, object):
        case DataType(dtype):
            return dtype
        case External(name) if (named := _named(name)) is not None:
            return named
        case Constant(str() | int() as written):
            return written
        case Items(values, site):
            return (list if site else tuple)(map(_specification, values))
    raise TypeError


def _shape_of(value: Value, dtype: "np.dtype[Any] | None") -> tuple[int, ...] | None:
    """Of the array that is made from a number, a record, or a flat list of those."""

    def is_element(value: Value) -> bool:
        match only(value, object):
            case Constant(int() | float()) | Array(shape=()):
                return True
            case Items(site=None):
                return dtype is not None and dtype.names is not None
        return False

    if is_element(value):
        return ()
    items = items_of(value)
    return (len(items),) if items is not None and all(map(is_element, items)) else None
