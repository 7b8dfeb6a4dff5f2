"""The layout of a host's values."""

import re
from typing import Final

from kernvet.engine.ir.hosts import HostType
from kernvet.engine.ir.types import UNKNOWN
from kernvet.engine.readers.c_host.syntax import is_plain
from kernvet.engine.readers.opencl_c import libclang as clang
from kernvet.engine.readers.opencl_c.libclang import ClangType, Kind, Node

_DEEPEST: Final = 16
_VECTOR = re.compile(r"cl_[a-z]+\d+")
_WHERE_UNNAMED = re.compile(r" at .*:\d+:\d+(?=\))")


def host_type(written: ClangType, depth: int = 0) -> HostType:
    type_ = clang.unqualified(clang.canonical(written))
    spelling = _WHERE_UNNAMED.sub("", clang.spelling(type_))
    kind = _kind(type_) if depth < _DEEPEST else None
    if not kind:
        return HostType("opaque", spelling)
    size = max(clang.size_of(type_), UNKNOWN)
    if kind in ("array", "vector"):
        return HostType(kind, spelling, size, host_type(clang.element(type_), depth + 1))
    if kind not in ("struct", "union"):
        return HostType(kind, spelling, size)
    members = tuple(
        (
            clang.name(f),
            max(clang.field_offset(f) // 8, UNKNOWN),
            host_type(clang.type_of(f), depth + 1),
        )
        for f in clang.fields(type_)
    )
    if kind == "union" and members and _VECTOR.fullmatch(spelling):
        return HostType("vector", spelling, size, members[0][2].element)
    return HostType(kind, spelling, size, members=members if is_plain(type_) else ())


def items_of(element: HostType) -> HostType:
    """What a pointer leads to if nothing says that it is a single object."""
    return HostType("array", f"{element.spelling}[]", element=element)


def _kind(type_: ClangType) -> str | None:
    if type_.kind == Kind.RECORD:
        declaration = clang.type_declaration(type_)
        if clang.is_invalid(declaration):
            return None
        return "union" if declaration.kind == Node.UNION else "struct"
    kinds = {
        "int": (*Kind.SIGNED, *Kind.UNSIGNED, Kind.ENUM),
        "float": Kind.FLOATS,
        "bool": (Kind.BOOL,),
        "pointer": (Kind.POINTER,),
        "array": Kind.ARRAYS,
        "vector": Kind.VECTORS,
    }
    return next((name for name, among in kinds.items() if type_.kind in among), None)
