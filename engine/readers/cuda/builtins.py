"""The built-ins of CUDA and HIP that are plain arithmetic, or plain loads and stores."""

import re
from collections.abc import Sequence
from typing import Final

from kernvet.engine.ir.body import Instruction, Opcode, constant
from kernvet.engine.ir.types import Type
from kernvet.engine.readers.opencl_c.arithmetic import INT, INTEGERS, Arithmetic

UINT: Final = Type("int", "uint", bits=32, signed=False, size=4, align=4)

_LOADS: Final = frozenset("__ldg __ldca __ldcg __ldcs __ldlu".split())
_STORES: Final = frozenset("__stcg __stcs __stwb __stwt".split())
_MAKER: Final = re.compile(r"make_u?(char|short|int|long|longlong|float|double)[1-4]|dim3::dim3")
_TILE: Final = re.compile(r"thread_block_tile<(\d+)")
_BOUNDS: Final = {
    **dict.fromkeys(("min", "umin", "llmin", "std::min"), (Opcode.UMIN, Opcode.SMIN)),
    **dict.fromkeys(("max", "umax", "llmax", "std::max"), (Opcode.UMAX, Opcode.SMAX)),
}
_IDS_OF_GROUP: Final = {
    "thread_block::thread_index": "threadIdx",
    "thread_block::group_index": "blockIdx",
    "thread_block::group_dim": "blockDim",
    "thread_block::dim_threads": "blockDim",
}


class CudaArithmetic(Arithmetic):
    def id(self, name: str, dimension: int) -> Instruction:
        return self.add(Opcode.BUILTIN, (constant(dimension, INT),), UINT, name)

    def ids(self, name: str, type_: Type) -> Instruction:
        return self.add(Opcode.COMPOSE, [self.id(name, axis) for axis in range(3)], type_)

    def builtin(self, name: str, args: Sequence[Instruction], type_: Type) -> Instruction:
        value = self._memory(name, args, type_) or self._group(name, args, type_)
        if not value and all(t.kind in INTEGERS for t in (type_, *(arg.type for arg in args))):
            value = self._integral(name, [self.convert(arg, type_) for arg in args], type_)
        return value or super().builtin(name, args, type_)

    def _memory(self, name: str, args: Sequence[Instruction], type_: Type) -> Instruction | None:
        match args:
            case [pointer] if name in _LOADS:
                return self.add(Opcode.LOAD, (pointer,), type_)
            case [_, _] if name in _STORES:
                return self.add(Opcode.STORE, args, type_)
            case [destination, _, _] if name in ("memcpy", "std::memcpy", "__builtin_memcpy"):
                self.add(Opcode.COPY, args)
                return destination
            case _ if _MAKER.fullmatch(name) and len(args) == len(type_.members):
                return self.add(Opcode.COMPOSE, args, type_)
        return None

    def _integral(self, name: str, args: Sequence[Instruction], type_: Type) -> Instruction | None:
        match args:
            case [_, _] if name in _BOUNDS:
                return self.add(_BOUNDS[name][bool(type_.signed)], args, type_)
            case [x, y] if name in ("__mul24", "__umul24"):
                return self.binary("*", x, y, type_)
            case [x, _] if name == "__builtin_expect":
                return x
            case [x] if name in ("abs", "std::abs"):
                return self.add(Opcode.SMAX, (x, self.unary("-", x, type_)), type_)
        return None

    def _group(self, name: str, args: Sequence[Instruction], type_: Type) -> Instruction | None:
        """A tile is a run of threads that follow each other in their block."""
        if name in _IDS_OF_GROUP:
            return self.ids(_IDS_OF_GROUP[name], type_)
        group, _, member = name.partition("::")
        if group != "thread_block_tile" or not (tile := _TILE.search(args[0].type.spelling)):
            return None
        size = constant(int(tile[1]), UINT)
        if member in ("size", "num_threads"):
            return self.convert(size, type_)
        # Only a tile that was cut from the block knows its place there.
        is_of_block = args[0].type.spelling.endswith(("thread_block>", "void>", f"<{tile[1]}>"))
        if member == "thread_rank":
            operator, whole = "%", "thread_block::thread_rank"
        elif member == "meta_group_rank" and is_of_block:
            operator, whole = "/", "thread_block::thread_rank"
        elif member == "meta_group_size" and is_of_block:
            operator, whole = "/", "thread_block::size"
        else:
            return None
        part = self.binary(operator, self.add(Opcode.BUILTIN, (), UINT, whole), size, UINT)
        return self.convert(part, type_)
