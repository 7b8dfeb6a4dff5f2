"""Matches the fields of a NumPy record with the members of a struct, by name and at any depth."""

from itertools import pairwise
from typing import Final

import numpy as np

from kernvet.engine.runtime.dtypes import UNNAMED, Array, DType, Mismatch

_PADDING: Final = 0
_LANES: Final = "xyzw"


def arranged(given: DType, wanted: DType, path: str = "") -> DType:
    """The fields of `given` at the offsets of `wanted`.

    They keep their order, because NumPy copies one record to another by position.
    """
    subject = f"its field '{path}'" if path else "its dtype"
    if not (given.base.names and wanted.base.names):
        if not _has_layout(given, wanted):
            raise Mismatch(f"{subject} is {given}, not {wanted}")
        lanes = [name for name in given.base.names or () if name in tuple(_LANES)]
        if lanes != sorted(lanes, key=_LANES.index):
            raise Mismatch(f"{subject} has a vector's lanes in the order {', '.join(lanes)}")
        return given
    if given.shape != wanted.shape:
        raise Mismatch(f"{subject} has the shape {given.shape}, not {wanted.shape}")
    record = _arranged_record(given.base, wanted.base, f"{path}." if path else "")
    return np.dtype((record, given.shape))


def _arranged_record(given: DType, wanted: DType, prefix: str) -> DType:
    fields, members = _offsets(given), _offsets(wanted)
    if all(name.startswith(UNNAMED) for name in members) and _has_layout(given, wanted):
        return given
    pairs = _pairs(list(fields), list(members))
    formats = {f: arranged(given[f], wanted[member], prefix + f) for f, member in pairs.items()}
    missing = [member for member in members if member not in pairs.values()]
    extra = [field for field in fields if field not in pairs]
    is_in_place = given.itemsize == wanted.itemsize and all(
        (fields[f], given[f]) == (members[member], formats[f]) for f, member in pairs.items()
    )
    if _is_union(wanted):
        if pairs and is_in_place:
            return given
        raise Mismatch(f"its dtype {given} is not laid out as the union {wanted}")
    if missing:
        names = ", ".join(prefix + field for field in fields)
        raise Mismatch(f"it has no field '{prefix}{missing[0]}', only {names}")
    if is_in_place:
        # Any other field names padding.
        return given
    if extra:
        raise Mismatch(f"its field '{prefix}{extra[0]}' is no member of the struct")
    return np.dtype(
        {
            "names": list(fields),
            "formats": [formats[field] for field in fields],
            "offsets": [members[pairs[field]] for field in fields],
            "itemsize": wanted.itemsize,
        }
    )


def _pairs(fields: list[str], members: list[str]) -> dict[str, str]:
    """Each field's member. Where one of them has no name, position decides."""
    pairs = {field: field for field in fields if field in members}
    if len(pairs) < len(members) and fields == [f"f{index}" for index in range(len(fields))]:
        # NumPy's names for the fields of a dtype such as "i4,f4".
        return dict(zip(fields, members, strict=False))
    unnamed = [member for member in members if member.startswith(UNNAMED) and member not in pairs]
    return pairs | dict(zip([f for f in fields if f not in pairs], unnamed, strict=False))


def _offsets(record: DType) -> dict[str, int]:
    assert record.names and record.fields
    return {name: record.fields[name][1] for name in record.names}


def _is_union(record: DType) -> bool:
    places = _offsets(record).items()
    return any(start + record[name].itemsize > at for (name, start), (_, at) in pairwise(places))


def _has_layout(given: DType, wanted: DType) -> bool:
    """Whether each number of `wanted` is in its place. `given` may name the padding."""
    if given.itemsize != wanted.itemsize:
        return False
    theirs, ours = _byte_map(given), _byte_map(wanted)
    return bool(((theirs == ours) | (ours == _PADDING)).all())


def _byte_map(dtype: DType) -> Array:
    """For each byte, the kind and size of the number that it belongs to."""
    if dtype.shape:
        return np.tile(_byte_map(dtype.base), int(np.prod(dtype.shape)))
    if not dtype.fields:
        kind = {"i": 1, "u": 1, "b": 1, "f": 2}.get(dtype.kind, 3)
        return np.full(dtype.itemsize, 16 * kind + min(dtype.itemsize, 15), np.uint8)
    codes = np.full(dtype.itemsize, _PADDING, np.uint8)
    for member, offset, *_ in dtype.fields.values():
        codes[offset : offset + member.itemsize] = _byte_map(member)
    return codes
