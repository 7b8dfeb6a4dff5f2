"""Launches a kernel on arrays, which it never changes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kernvet.engine.errors import KernvetError
from kernvet.engine.runtime.arguments import Argument, Memory, argument_name, checked
from kernvet.engine.runtime.building import Route
from kernvet.engine.runtime.code import KernelCode, Local
from kernvet.engine.runtime.devices import choose_device
from kernvet.engine.runtime.dtypes import Array
from kernvet.engine.runtime.host.dry_run import check_bounds
from kernvet.engine.runtime.output import watching, write_as_driver
from kernvet.engine.runtime.queue import Buffer, Passed, Queue


@dataclass(frozen=True, slots=True)
class Launched:
    arrays: dict[int, Array]
    """Each array argument as the kernel left it, by index. Those given are not changed."""
    kernel: str
    device: str
    route: Route
    """What the device was given."""
    seconds: float
    """Of the kernel alone, by the device's clock."""

    def summary(self) -> str:
        time = f"{self.seconds * 1000:.3f} ms"
        return f"{self.kernel} ran in {time} on {self.device}, from {self.route}"


class Kernel:
    """Built once; call it as often as you like."""

    def __init__(self, code: KernelCode, device: str | None = None) -> None:
        self.interface, self.device = code.interface, choose_device(device)
        self._code, self._queue = code, Queue(self.device)
        self._built = self._queue.build(code)
        self._watched = watching(code, write_as_driver)
        self.route = self._built.route

    def __call__(
        self,
        *args: Argument,
        grid: int | Sequence[int],
        block: int | Sequence[int],
        shared_memory: int = 0,
    ) -> Launched:
        """`grid` counts work-groups and `block` the work-items of each, x first.

        `shared_memory` is the size in bytes of `gpu.dynamic_shared_memory`.
        """
        values = checked(self.interface, args)
        memories = {i: value for i, value in enumerate(values) if isinstance(value, Memory)}
        for index, least in enumerate(self._code.least_bytes):
            if index in memories and memories[index].size < least:
                raise KernvetError(
                    f"{argument_name(self.interface, index)} has {memories[index].size} bytes, "
                    f"but the kernel reaches {least}"
                )
        passed = [self._passed(index, value) for index, value in enumerate(values)]
        layouts = {index: memory.layout for index, memory in memories.items()}
        check_bounds(self._code, passed, layouts)
        with self._watched():
            seconds = self._queue.launch(
                self._built, passed, layouts, _sizes(grid), _sizes(block), shared_memory
            )
        arrays = {
            index: self._result(memory, buffer)
            for index, memory in memories.items()
            if isinstance(buffer := passed[index], Buffer)
        }
        return Launched(arrays, self.interface.name, str(self.device), self.route, seconds)

    def _passed(self, index: int, value: Memory | bytes) -> Passed:
        if isinstance(value, bytes):
            return value
        if value.content is None:
            return Local(value.size)
        buffer = self._queue.allocate(argument_name(self.interface, index), value.size)
        storage = np.zeros(value.size, np.uint8)
        value.view(storage)[...] = value.content
        self._queue.upload(buffer, storage)
        return buffer

    def _result(self, memory: Memory, buffer: Buffer) -> Array:
        self._queue.download(buffer, storage := np.empty(memory.size, np.uint8))
        return memory.unpacked(storage)


def _sizes(sizes: int | Sequence[int]) -> Sequence[int]:
    return tuple(np.atleast_1d(np.asarray(sizes, object)))
