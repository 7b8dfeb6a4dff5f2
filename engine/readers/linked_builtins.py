"""Calls in LLVM IR and SPIR-V, where a built-in is a function that the module only declares."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Final

from kernvet.engine.ir.body import BodyBuilder, Instruction, Opcode, constant
from kernvet.engine.ir.program import Function
from kernvet.engine.ir.types import Type
from kernvet.engine.readers.ssa import INDEX

SPIRV_BUILTIN: Final = "__spirv_BuiltIn"
"""How LLVM IR starts the name of a built-in variable, or of the function that reads it."""

_MANGLED: Final = re.compile(r"_Z(\d{1,4})(.*)", re.DOTALL)
_OVERLOADS: Final = re.compile(r"(?:\.(?:(?:nx)?v\d+)?(?:[if]\d+|bf16|p\d\w*))+$")
_WITH_DIMENSION: Final = re.compile(r"(llvm\..*)\.([xyz])|__spirv_(\w+)_([xyz])")
_EXTENDED: Final = re.compile(r"__spirv_ocl_(\w+?)(?:_R[a-z]+\d*)?")
"""An instruction of `OpenCL.std`, perhaps with the type of its result."""
# Only the mangling tells whether these compare with a sign.
_MIN_OR_MAX: Final = re.compile(r"_Z3(min|max)(?:([acsil])\2|([htjm])\3)")

_OPCODES: Final = {
    "llvm.smin": (Opcode.SMIN, 2),
    "llvm.smax": (Opcode.SMAX, 2),
    "llvm.umin": (Opcode.UMIN, 2),
    "llvm.umax": (Opcode.UMAX, 2),
    "llvm.memcpy": (Opcode.COPY, 3),
    "llvm.memcpy.inline": (Opcode.COPY, 3),
    "llvm.memmove": (Opcode.COPY, 3),
    "llvm.expect": (Opcode.CAST, 1),
    "llvm.ptr.annotation": (Opcode.CAST, 1),
    "llvm.assume": (Opcode.PURE, 0),
    "llvm.dbg.assign": (Opcode.PURE, 0),
    "llvm.dbg.declare": (Opcode.PURE, 0),
    "llvm.dbg.label": (Opcode.PURE, 0),
    "llvm.dbg.value": (Opcode.PURE, 0),
    "llvm.experimental.noalias.scope.decl": (Opcode.PURE, 0),
    "llvm.lifetime.end": (Opcode.PURE, 0),
    "llvm.lifetime.start": (Opcode.PURE, 0),
    "llvm.var.annotation": (Opcode.PURE, 0),
}
"""The intrinsics that are one opcode, and how many of their arguments it takes."""


def add_call(
    builder: BodyBuilder,
    symbol: str,
    callee: Function | None,
    args: Sequence[Instruction],
    type_: Type,
    is_opencl: bool,
) -> Instruction:
    name = None if callee and callee.has_body else _builtin_name(symbol, is_opencl)
    if name is None:
        return builder.add(Opcode.CALL, args, type_, callee)
    if name in _OPCODES and len(args) >= _OPCODES[name][1]:
        opcode, count = _OPCODES[name]
        return builder.add(opcode, args[:count], type_)
    if not args and (found := _WITH_DIMENSION.fullmatch(name)):
        name, axis = filter(None, found.groups())
        args = (constant("xyz".index(axis), INDEX),)
    return builder.add(Opcode.BUILTIN, args, type_, name)


@lru_cache(4096)
def _builtin_name(symbol: str, is_opencl: bool) -> str | None:
    if symbol.startswith("llvm."):
        return _OVERLOADS.sub("", symbol[:200])
    if is_opencl and (found := _MIN_OR_MAX.fullmatch(symbol)):
        return f"llvm.{'s' if found[2] else 'u'}{found[1]}"
    mangled = _MANGLED.fullmatch(symbol)
    name = mangled[2][: int(mangled[1])] if mangled else symbol
    if extended := _EXTENDED.fullmatch(name):
        return extended[1]
    if name.startswith("__spirv_"):
        return name.removeprefix(SPIRV_BUILTIN)
    # OpenCL C overloads its built-ins, apart from `printf` and those that clang itself calls.
    return name if is_opencl and (mangled or name == "printf" or name[:2] == "__") else None
