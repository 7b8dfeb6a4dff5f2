"""Memrefs of a running program.

An allocation moves to the device with its first launch, and stays there until the host reads or
writes it. So host and device always see the same values, whoever allocated them.
"""

from dataclasses import dataclass, field

import numpy as np

from kernvet.engine.ir.types import Type
from kernvet.engine.runtime.dtypes import Array, DType, dtype_of
from kernvet.engine.runtime.host.machine import Fault
from kernvet.engine.runtime.layouts import Layout
from kernvet.engine.runtime.queue import Buffer, Queue


class OutOfBounds(Fault):
    """A memref does not have the elements that an op expects of it."""


class Allocation:
    allows_overhang = False
    """Whether a view may reach outside it."""

    def __init__(self, size: int) -> None:
        try:
            self.storage = np.zeros(size, np.uint8)
        except (MemoryError, ValueError):
            raise Fault(f"there is no room for {size} bytes") from None
        self.is_constant = self.is_freed = False
        self._device: tuple[Queue, Buffer] | None = None
        self._is_host_current, self._is_device_current = True, False

    def to_host(self, is_write: bool) -> None:
        self._check_is_live()
        if not self._is_host_current and self._device:
            queue, buffer = self._device
            queue.download(buffer, self.storage)
            self._is_host_current = True
        if is_write:
            if self.is_constant:
                raise Fault("it writes to a constant global")
            self._is_device_current = False

    def to_device(self, queue: Queue) -> Buffer:
        """For a kernel, which may write to it."""
        self._check_is_live()
        self._device = self._device or (queue, queue.allocate("a memref", self.storage.size))
        if not self._is_device_current:
            queue.upload(self._device[1], self.storage)
        self._is_host_current, self._is_device_current = False, True
        return self._device[1]

    def free(self) -> None:
        self._check_is_live()
        self.is_freed, self._device = True, None

    def _check_is_live(self) -> None:
        if self.is_freed:
            raise Fault("the memref was deallocated")


@dataclass(slots=True)
class MemRef:
    allocation: Allocation
    element: DType
    layout: Layout
    start: int = 0
    """The byte of the allocation that the layout counts from."""
    _array: Array = field(init=False)

    def __post_init__(self) -> None:
        if any(size < 0 for size in self.layout.sizes):
            raise Fault(f"a size is negative: {list(self.layout.sizes)}")
        if not self.overhangs:
            self._array = self.layout.view(self.allocation.storage[self.start :], self.element)
        elif not self.allocation.allows_overhang:
            raise self.overhang_fault()

    @property
    def overhangs(self) -> bool:
        size = self.allocation.storage.size
        return self.start < 0 or self.layout.span.start < 0 or self.end > size

    def overhang_fault(self) -> OutOfBounds:
        size = self.allocation.storage.size
        return OutOfBounds(f"the view reaches outside its allocation of {size} bytes")

    @property
    def end(self) -> int:
        """The byte of the allocation just past its last element."""
        return self.start + self.layout.span.stop * self.element.itemsize

    def read(self) -> Array:
        self.allocation.to_host(is_write=False)
        return self._array

    def write(self) -> Array:
        self.allocation.to_host(is_write=True)
        return self._array

    def checked(self, indices: tuple[int, ...]) -> tuple[int, ...]:
        for index, size in zip(indices, self.layout.sizes, strict=True):
            if not 0 <= index < size:
                raise OutOfBounds(
                    f"the index {list(indices)} is out of bounds for the sizes "
                    f"{list(self.layout.sizes)}"
                )
        return indices

    def with_layout(self, layout: Layout) -> "MemRef":
        return MemRef(self.allocation, self.element, layout, self.start)


def element_of(memref: Type) -> DType:
    if memref.kind != "memref" or not memref.element:
        raise Fault(f"{memref.spelling} is not a memref")
    return dtype_of(memref.element)
