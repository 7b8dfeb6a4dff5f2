"""Gives a kernel the buffers behind its memrefs."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import combinations

import numpy as np

from kernvet.engine.runtime.host.machine import Fault
from kernvet.engine.runtime.host.memory import Allocation, MemRef
from kernvet.engine.runtime.queue import Buffer, Queue


@contextmanager
def buffers_for(queue: Queue, memrefs: Mapping[int, MemRef]) -> Iterator[dict[int, Buffer]]:
    """OpenCL cannot point at any byte of a buffer, so a `memref.view` goes as a copy and back."""
    _check_apart(list(memrefs.values()))
    ends: dict[tuple[Allocation, int], int] = {}
    for memref in memrefs.values():
        if memref.start:
            key = memref.allocation, memref.start
            ends[key] = max(ends.get(key, 0), memref.end)
    copies = {key: _copy(queue, *key, end) for key, end in ends.items()}
    yield {
        index: copies[m.allocation, m.start] if m.start else m.allocation.to_device(queue)
        for index, m in memrefs.items()
    }
    for memref in memrefs.values():
        if memref.start and not memref.allocation.is_constant:
            buffer = copies[memref.allocation, memref.start]
            queue.download(buffer, storage := np.empty(buffer.size, np.uint8))
            memref.write()[...] = memref.layout.view(storage, memref.element)


def _copy(queue: Queue, allocation: Allocation, start: int, end: int) -> Buffer:
    allocation.to_host(is_write=False)
    buffer = queue.allocate("a memref", end - start)
    queue.upload(buffer, allocation.storage[start:end])
    return buffer


def _check_apart(memrefs: Sequence[MemRef]) -> None:
    """A write to one copy would not show in the other."""
    for one, other in combinations(memrefs, 2):
        are_copied_apart = one.allocation is other.allocation and one.start != other.start
        if are_copied_apart and np.shares_memory(one.read(), other.read()):
            raise Fault(
                "two of its memrefs overlap, and one is a memref.view that starts inside its "
                "allocation; pass one of them, and take the view in the kernel"
            )
