"""What a caller gives to a program's entry, and what it gets back."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from kernvet.engine.ir.interface import KernelInterface, Parameter
from kernvet.engine.ir.program import Function
from kernvet.engine.ir.types import Type
from kernvet.engine.runtime.arguments import Argument, Memory, checked
from kernvet.engine.runtime.dtypes import Array, narrowed
from kernvet.engine.runtime.host.library import memref_text
from kernvet.engine.runtime.host.memory import Allocation, MemRef, element_of
from kernvet.engine.runtime.host.values import from_bytes, lane_type, writer


class Arguments:
    def __init__(self, entry: Function, args: Sequence[Argument]) -> None:
        params = tuple(
            Parameter(p.name, p.type, "CrossWorkgroup" if p.type.kind == "memref" else None)
            for p in entry.params
        )
        self._given = checked(KernelInterface(entry.name, params, ()), args)
        self.values = [_value(p.type, arg) for p, arg in zip(params, self._given, strict=True)]

    def arrays(self) -> dict[int, Array]:
        """Each array as it is now, unless the program has deallocated it."""
        arrays = {}
        for index, (given, value) in enumerate(zip(self._given, self.values, strict=True)):
            if isinstance(given, Memory) and not value.allocation.is_freed:
                value.allocation.to_host(is_write=False)
                arrays[index] = given.unpacked(value.allocation.storage)
        return arrays


def _value(type_: Type, given: Memory | bytes) -> Any:
    if isinstance(given, bytes):
        return from_bytes(given, type_)
    allocation = Allocation(given.size)
    given.view(allocation.storage)[...] = given.content
    return MemRef(allocation, element_of(type_), given.layout)


def result_value(value: Any, type_: Type) -> Any:
    """A number, or an array for a memref or a vector."""
    if isinstance(value, MemRef):
        assert type_.element
        return narrowed(value.read().copy(), lane_type(type_.element).bits)
    if isinstance(value, np.ndarray):
        return writer(type_)(value)[: value.size].reshape(value.shape)
    return bool(value) if type_.kind == "bool" else value


def result_text(value: Any, type_: Type) -> str:
    """A number is as mlir-runner prints it."""
    if isinstance(value, MemRef):
        return memref_text(value)
    if isinstance(value, np.ndarray):
        return str(result_value(value, type_).tolist())
    if isinstance(value, int):
        return str(value)
    return f"{complex(value) if type_.kind == 'complex' else float(value):e}"
