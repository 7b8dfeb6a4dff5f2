"""The names that belong to OpenCL C. If one is undefined, a version or an extension is missing."""

import re
from functools import cache
from typing import Final

from kernvet.engine.readers.c_text import conditions_at, macros_in, uncommented, words_in
from kernvet.engine.readers.opencl_c import libclang as clang

TYPES: Final = frozenset(
    f"{name}{lanes}"
    for name in "char uchar short ushort int uint long ulong half float double".split()
    for lanes in ("", 2, 3, 4, 8, 16)
) | {"void", "bool", "unsigned", "signed", "size_t", "ptrdiff_t", "sampler_t", "event_t"}
KEYWORDS: Final = frozenset(
    """break case const constant continue default defined do else enum extern for generic global
    goto if inline kernel local pipe private read_only read_write restrict return sizeof static
    struct switch typedef union volatile while write_only""".split()
)
_PATTERN = re.compile(
    r"(?!__builtin_)_[_A-Z].*|(cl|cles|CL|CLK|atomic|memory_order|memory_scope|work_group|sub_group)_.*"
    r"|(queue|clk_event|ndrange|reserve_id|image[123]d\w*)_t|to_(global|local|private)"
    r"|enqueue_kernel|get_kernel_\w+|\w+_pipe(_\w+)?|printf|NULL"
)
_FUNCTION = re.compile(rb"__ovld(?: __\w++)*+ (\w++)\(")
_DECLARED = re.compile(rb"\b(\w++)(?:\(| __attribute__|;)")


def is_reserved(name: str) -> bool:
    return (
        name in TYPES or name in KEYWORDS or bool(_PATTERN.fullmatch(name)) or name in built_ins()
    )


@cache
def built_ins() -> frozenset[str]:
    """Of all versions and extensions."""
    base = _header("opencl-c-base.h")
    functions = _FUNCTION.findall(_header("opencl-c.h"))
    names = words_in(b" ".join({*functions, *_DECLARED.findall(uncommented(base))}))
    return frozenset({*names, *macros_in(base)})


@cache
def conditions_of(function: str) -> tuple[str, ...]:
    """The directives under which clang's header first declares a built-in."""
    header = _header("opencl-c.h")
    offset = header.find(f" {function}(".encode()) if function in built_ins() else -1
    return conditions_at(header, offset) if offset >= 0 else ()


@cache
def _header(name: str) -> bytes:
    return (clang.HEADERS / name).read_bytes()
