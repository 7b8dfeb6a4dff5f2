"""Turns what compilers record about an OpenCL kernel back into the terms of OpenCL C."""

from collections.abc import Sequence

from kernvet.engine.ir.types import Type

_NAMES = {
    ("int", 8): "char",
    ("int", 16): "short",
    ("int", 32): "int",
    ("int", 64): "long",
    ("float", 16): "half",
    ("float", 32): "float",
    ("float", 64): "double",
}


def language_version(numbers: Sequence[object]) -> int | None:
    """120 for the major and minor version 1 and 2."""
    match numbers:
        case [int(major), int(minor)] if 0 < major < 10_000 and 0 <= minor < 10:
            return 100 * major + 10 * minor
    return None


def hinted_name(type_: Type, signed: bool) -> str | None:
    """The name for `vec_type_hint`, such as `uint4`; `None` if OpenCL C has no such type."""
    lane = type_.lane
    name = _NAMES.get((lane.kind, lane.bits or 0))
    prefix = "u" if lane.kind == "int" and not signed else ""
    return name and f"{prefix}{name}{'' if lane is type_ else type_.count}"
