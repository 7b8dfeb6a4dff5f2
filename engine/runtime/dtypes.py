"""Types as NumPy holds them. What it cannot hold raises `Mismatch`."""

from typing import Any, Final, TypeAlias

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

from kernvet.engine.ir.types import UNKNOWN, Type

Array: TypeAlias = NDArray[Any]
DType: TypeAlias = np.dtype[Any]

UNNAMED: Final = "#"
"""Starts the name of a field whose member has none."""
_DEEPEST = 100
_FLOATS: Final[dict[str, type[np.generic]]] = dict.fromkeys(
    ("bf16", "bfloat"), ml_dtypes.bfloat16
) | {
    f"f8{name}": getattr(ml_dtypes, f"float8_{name.lower()}")
    for name in "E4M3FN E4M3FNUZ E4M3B11FNUZ E5M2 E5M2FNUZ".split()
}


class Mismatch(Exception):
    """A value does not suit a type. The text completes a sentence that ends in "but"."""


def dtype_of(type_: Type, depth: int = 0) -> DType:
    """With the type's own size and offsets. A vector or array becomes a sub-array."""
    if type_.kind == "bool":
        return np.dtype(bool)
    if type_.kind in ("int", "index", "enum") and type_.size in (1, 2, 4, 8):
        return np.dtype(f"{'u' if type_.signed is False else 'i'}{type_.size}")
    if type_.kind == "float" and type_.spelling in _FLOATS:
        return np.dtype(_FLOATS[type_.spelling])
    if type_.kind == "complex" and type_.element and type_.element.spelling in ("f32", "f64"):
        return np.dtype(f"c{type_.size}")
    if type_.kind == "float" and type_.bits in (16, 32, 64):
        return np.dtype(f"f{type_.size}")
    if 0 < type_.size < 2**31 and depth < _DEEPEST:
        if type_.element and type_.kind in ("vector", "array", "atomic", "complex"):
            lane = dtype_of(type_.element, depth + 1)
            count = type_.size // lane.itemsize
            return lane if type_.kind == "atomic" else np.dtype((lane.base, (count, *lane.shape)))
        if type_.members and all(member.offset != UNKNOWN for member in type_.members):
            return _record(type_, depth)
    raise Mismatch(f"NumPy has no type for {type_.spelling}")


def _record(struct: Type, depth: int) -> DType:
    members = struct.members
    return np.dtype(
        {
            "names": [member.name or f"{UNNAMED}{index}" for index, member in enumerate(members)],
            "formats": [dtype_of(member.type, depth + 1) for member in members],
            "offsets": [member.offset for member in members],
            "itemsize": struct.size,
        }
    )


def is_signless(type_: Type) -> bool:
    """MLIR and SPIR-V leave an integer's sign to the ops, so either of NumPy's will do."""
    while type_.element:
        type_ = type_.element
    return type_.signed is None or type_.kind in ("index", "enum")


def narrowed(array: Array, bits: int | None) -> Array:
    """Integers of an odd width lie in wider ones, whose other bits this sets by the sign."""
    spare = 8 * array.itemsize - bits if bits and array.dtype.kind in "iu" else 0
    return np.asarray(array << spare >> spare, array.dtype) if spare else array
