"""Decodes MLIR's numbers, `dense<...>` and `dense_resource<...>` to little-endian bytes.

An integer takes a power of two of bytes, whose spare bits are zero. A complex number is its real
part, then its imaginary one. Whatever does not fit its type raises `ValueError`.
"""

import math
import re
import struct
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Final

from kernvet.engine.ir.attributes import Tagged, Value
from kernvet.engine.ir.types import Type

MOST_BYTES: Final = 2**31

_FLOAT_FORMATS: Final = {"f16": "<e", "f32": "<f", "f64": "<d"}
_TOKEN = re.compile(r"[\[\],]|\([^()]*\)|[^\s\[\],]+")
_INTEGER = re.compile(r"-?(?:0x[0-9a-fA-F]+|\d+)")
_FLOAT = re.compile(r"-?\d+\.\d*(?:[eE][-+]?\d+)?")
_BFLOAT_DIGITS: Final = 8
_LEAST_BFLOAT_EXPONENT: Final = -133
_ALIGNMENT_DIGITS: Final = 8


@dataclass(frozen=True, slots=True)
class Resource(Tagged):
    """A `dense_resource<name>` whose file has its blob."""

    blob: str = ""
    """In hexadecimal: an alignment of 32 bits, then the elements."""


def scalar_bytes(value: Value, type_: Type) -> bytes:
    """An integer given for a float is its bits. A complex number is given as a pair."""
    if isinstance(value, tuple) and len(value) == 2 and type_.kind == "complex" and type_.element:
        return b"".join([scalar_bytes(part, type_.element) for part in value])
    if isinstance(value, float) and type_.spelling == "bf16":
        return _packed("<f", _nearest_bfloat(value))[2:]
    if isinstance(value, float) and type_.spelling in _FLOAT_FORMATS:
        return _packed(_FLOAT_FORMATS[type_.spelling], value)
    if isinstance(value, int) and type_.bits:
        lowest = 0 if type_.kind == "float" else -(1 << type_.bits - 1)
        if lowest <= value < 1 << type_.bits:
            return (value % (1 << type_.bits)).to_bytes(type_.size, "little")
    raise ValueError(f"{str(value)[:40]} is not a value of {type_.spelling}")


def _packed(format_: str, value: float) -> bytes:
    try:
        return struct.pack(format_, value)
    except OverflowError:
        return struct.pack(format_, math.copysign(math.inf, value))


def _nearest_bfloat(value: float) -> float:
    """In one step: by way of `f32`, a number would be rounded twice."""
    if not math.isfinite(value):
        return value
    unit = 2.0 ** max(math.frexp(value)[1] - _BFLOAT_DIGITS, _LEAST_BFLOAT_EXPONENT)
    return math.copysign(round(value / unit) * unit, value)


def dense_bytes(value: Value, shaped: Type) -> bytes:
    """All the elements of a vector, tensor or memref, in row-major order."""
    element, count = shaped.element, shaped.count
    if not (isinstance(value, Tagged) and value.name in ("dense", "dense_resource")):
        raise ValueError(f"expected dense<...>, found {str(value)[:40]}")
    if not (element and _part(element).bits and count is not None and count >= 0):
        raise ValueError(f"{shaped.spelling} cannot have dense elements")
    if count * element.size > MOST_BYTES:
        raise ValueError(f"{shaped.spelling} is too large for a literal")
    body = (value.body or "").strip()
    if isinstance(value, Resource):
        return _padded(bytes.fromhex(value.blob[_ALIGNMENT_DIGITS:]), element, count)
    if value.name == "dense_resource":
        raise ValueError(f"the file does not have the resource {body[:40]}")
    if body.startswith('"'):
        return _raw(body, element, count)
    if not body.startswith("["):
        return _number(body, element) * count if count else b""
    tokens = _TOKEN.findall(body)
    if not _has_shape(tokens, shaped.shape or ()):
        raise ValueError(f"the elements do not have the shape of {shaped.spelling}")
    return b"".join([_number(token, element) for token in tokens if token not in "[],"])


def dense_elements(value: Value, shaped: Type) -> list[bytes]:
    data = dense_bytes(value, shaped)
    assert shaped.element
    size = shaped.element.size
    return [data[start : start + size] for start in range(0, len(data), size)]


def dense_integers(value: Value, shaped: Type) -> list[int]:
    """Read as signed."""
    if not (shaped.element and shaped.element.kind in ("bool", "int", "index")):
        raise ValueError(f"{shaped.spelling} does not hold integers")
    sign = 1 << (shaped.element.bits or 1) - 1
    numbers = (int.from_bytes(item, "little") for item in dense_elements(value, shaped))
    return [(number % (2 * sign) ^ sign) - sign for number in numbers]


def _part(type_: Type) -> Type:
    return type_.element if type_.kind == "complex" and type_.element else type_


def _number(text: str, type_: Type) -> bytes:
    if type_.kind == "complex" and text.startswith("(") and text.count(",") == 1:
        return b"".join([_number(part.strip(), _part(type_)) for part in text[1:-1].split(",")])
    if _FLOAT.fullmatch(text):
        return scalar_bytes(float(text), type_)
    if _INTEGER.fullmatch(text) and (type_.kind != "float" or "x" in text):
        return scalar_bytes(int(text, 16 if "x" in text else 10), type_)
    if text in ("true", "false") and type_.kind == "bool":
        return bytes([text == "true"])
    raise ValueError(f"'{text[:40]}' is not a value of {type_.spelling}")


def _has_shape(tokens: Sequence[str], shape: Sequence[int | None]) -> bool:
    counts = [0]
    for token in tokens:
        if token == "]":
            if not 1 < len(counts) <= len(shape) + 1 or counts.pop() != shape[len(counts) - 1]:
                return False
        elif token != ",":
            counts[-1] += 1
            if token == "[":
                counts.append(0)
            elif len(counts) != len(shape) + 1:
                return False
    return counts == [1]


def _raw(string: str, element: Type, count: int) -> bytes:
    """`"0x..."` holds the elements' own bytes, or those of one; but `i1`s are packed."""
    data = bytes.fromhex(string.removeprefix('"0x').removesuffix('"'))
    if element.kind == "bool" and len(data) == -(-count // 8):
        return bytes(data[i // 8] >> i % 8 & 1 for i in range(count))
    if element.kind == "bool" and data in (b"\0", b"\xff"):
        return bytes([data[0] & 1]) * count
    if element.kind == "bool":
        raise ValueError(f"{len(data)} bytes are not {count} packed values of i1")
    is_splat = len(data) <= element.size
    return _padded(data, element, 1) * count if is_splat else _padded(data, element, count)


def _padded(data: bytes, element: Type, count: int) -> bytes:
    """MLIR gives a number only the bytes that its bits reach: three for an `i24`."""
    part = _part(element)
    width = -(-(part.bits or 0) // 8)
    if len(data) * part.size != width * element.size * count:
        raise ValueError(f"{len(data)} bytes are not {count} values of {element.spelling}")
    if width == part.size:
        return data
    starts = range(0, len(data), width)
    return b"".join([data[start : start + width].ljust(part.size, b"\0") for start in starts])
