"""What a running program has outside itself: the device, and somewhere to print."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from kernvet.engine.ir.attributes import Symbol
from kernvet.engine.ir.program import Op
from kernvet.engine.runtime.building import Built, Route
from kernvet.engine.runtime.code import KernelCode
from kernvet.engine.runtime.devices import choose_device
from kernvet.engine.runtime.output import watching
from kernvet.engine.runtime.queue import Queue
from kernvet.engine.spirv.binary import decode


class Fault(Exception):
    """An op cannot be run, or went wrong. The op is set on the way out."""

    op: Op | None = None


@dataclass(slots=True)
class KernelTime:
    name: str
    route: Route
    launches: int = 0
    seconds: float = 0
    """Of all its launches."""


class Loaded(NamedTuple):
    code: KernelCode
    built: Built
    time: KernelTime
    watched: Callable[[], AbstractContextManager[None]]


class Machine:
    def __init__(
        self,
        code_for: Callable[[Op], KernelCode],
        device: str | None,
        write: Callable[[str], object],
    ) -> None:
        self._code_for, self._wanted_device, self.write = code_for, device, write
        self._kernels: dict[object, Loaded] = {}
        self._holders_of_variables: set[object] = set()

    @cached_property
    def queue(self) -> Queue:
        return Queue(choose_device(self._wanted_device))

    @cached_property
    def random(self) -> "np.random.Generator":
        """Seeded, so that a run can be repeated."""
        return np.random.default_rng(0)

    @property
    def device_name(self) -> str | None:
        return str(self.queue.device) if self._kernels else None

    @property
    def times(self) -> list[KernelTime]:
        return [kernel.time for kernel in self._kernels.values()]

    def kernel(self, launch: Op) -> Loaded:
        reference = launch.attrs["kernel"]
        if (key := (launch.module, reference)) not in self._kernels:
            code = self._code_for(launch)
            if _has_global_variable(code) and isinstance(reference, Symbol):
                if (holder := (launch.module, reference.path[0])) in self._holders_of_variables:
                    raise Fault(
                        "another kernel of its module also has a global that is not constant, "
                        "and they could not share it; pass it as an argument"
                    )
                self._holders_of_variables.add(holder)
            built = self.queue.build(code)
            time = KernelTime(str(reference), built.route)
            self._kernels[key] = Loaded(code, built, time, watching(code, self.write))
        return self._kernels[key]


def _has_global_variable(code: KernelCode) -> bool:
    """Each kernel is a program of its own on the device, with its own copy of any."""
    instructions = decode(code.program) if isinstance(code.program, bytes) else []
    return any(i.name == "OpVariable" and i.operands[0] == "CrossWorkgroup" for i in instructions)
