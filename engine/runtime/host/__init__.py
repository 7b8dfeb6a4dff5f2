"""Runs the host function of an MLIR program, and launches its kernels on a device."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from kernvet.engine.errors import op_error
from kernvet.engine.ir.program import Function, Op, Unit
from kernvet.engine.runtime.arguments import Argument
from kernvet.engine.runtime.code import KernelCode
from kernvet.engine.runtime.dtypes import Array
from kernvet.engine.runtime.host import dialects
from kernvet.engine.runtime.host.entry import Arguments, result_text, result_value
from kernvet.engine.runtime.host.interpreter import Interpreter
from kernvet.engine.runtime.host.machine import Fault, KernelTime, Machine

__all__ = ["Finished", "KernelTime", "dialects", "run_function"]


@dataclass(frozen=True, slots=True)
class Finished:
    output: str
    """What the host function printed, unless that went to `write`."""
    device: str | None
    """`None` if the program has no launch."""
    kernels: list[KernelTime]
    results: list[Any]
    """What the host function returned: numbers, and arrays for memrefs and vectors."""
    arrays: dict[int, Array]
    """Each array argument as the program left it, by index. Those given are not changed."""

    def summary(self) -> str:
        return "\n".join(
            f"{k.name} ran {'once' if k.launches == 1 else f'{k.launches} times'} "
            f"in {k.seconds * 1000:.3f} ms on {self.device}, from {k.route}"
            for k in self.kernels
            if k.launches
        )


def run_function(
    path: str,
    unit: Unit,
    entry: Function,
    args: Sequence[Argument],
    code_for: Callable[[Op], KernelCode],
    device: str | None = None,
    write: Callable[[str], object] | None = None,
) -> Finished:
    """`code_for` gives a launch's kernel. All is prepared and built before anything runs."""
    printed: list[str] = []
    machine = Machine(code_for, device, write or printed.append)
    try:
        with np.errstate(all="ignore"):
            given = Arguments(entry, args)
            values = Interpreter(unit, machine).program(entry)(*given.values)
            results = list(map(result_value, values, entry.results))
            for text in map(result_text, values, entry.results):
                machine.write(f"{text}\n")
    except Fault as fault:
        place, name = (fault.op.place, fault.op.name) if fault.op else (entry.place, entry.op)
        raise op_error("run", name, fault, path, place.line, place.column) from None
    return Finished("".join(printed), machine.device_name, machine.times, results, given.arrays())
