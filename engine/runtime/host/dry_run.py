"""Before a launch, follows a `gpu.func` as far as its arguments decide, to find a short array.

What memory holds and which work-item runs are unknown. An op that needs either is skipped, and so
is a region that may not run. A view that reaches outside its array is a fault, unless the kernel
only cuts smaller ones from it.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any, Final, NamedTuple

import numpy as np

from kernvet.engine.errors import KernvetError
from kernvet.engine.ir.interface import KernelInterface
from kernvet.engine.ir.program import Function, Op, Region, ops_in
from kernvet.engine.runtime.arguments import argument_name
from kernvet.engine.runtime.code import KernelCode
from kernvet.engine.runtime.dtypes import Mismatch
from kernvet.engine.runtime.host.interpreter import COMPUTATIONS, MALFORMED, Frame, applying
from kernvet.engine.runtime.host.machine import Fault
from kernvet.engine.runtime.host.memory import Allocation, MemRef, OutOfBounds, element_of
from kernvet.engine.runtime.host.values import from_bytes
from kernvet.engine.runtime.layouts import Layout
from kernvet.engine.runtime.queue import Passed

_DIALECTS: Final = ("affine.", "arith.", "index.", "memref.", "vector.")
_SKIPPED: Final = ("memref.alloc", "memref.alloca", "memref.dealloc")
_ACCESSES: Final = ("memref.load", "memref.store", "vector.load", "vector.store")
_NARROWING: Final = ("memref.cast", "memref.dim", "memref.subview")


class _Placed(NamedTuple):
    size: int
    layout: Layout


class _Unread(Allocation):
    """An argument's buffer, of which only the size is known."""

    allows_overhang = True

    def __init__(self, size: int, name: str) -> None:
        super().__init__(size)
        self.name = name

    def to_host(self, is_write: bool) -> None:
        raise Fault("its content is unknown")


def check_bounds(code: KernelCode, args: Sequence[Passed], layouts: Mapping[int, Layout]) -> None:
    if code.function:
        given = [
            arg if isinstance(arg, bytes) else _Placed(arg.size, layouts[index])
            for index, arg in enumerate(args)
        ]
        _check(code.function, code.interface, *given)


@lru_cache
def _check(function: Function, kernel: KernelInterface, *args: bytes | _Placed) -> None:
    frame: Frame = {}
    for index, ((name, type_), arg) in enumerate(zip(function.body[0].args, args, strict=False)):
        with suppress(Fault, Mismatch):
            if isinstance(arg, bytes):
                frame[name] = from_bytes(arg, type_)
            else:
                buffer = _Unread(arg.size, argument_name(kernel, index))
                frame[name] = MemRef(buffer, element_of(type_), arg.layout)
    with np.errstate(all="ignore"):
        _follow(function.body, frame, _only_narrowed(function.body))


def _only_narrowed(body: Region) -> set[str]:
    uses = [(name, op.name in _NARROWING) for op in ops_in(body) for name in op.operands]
    return {name for name, _ in uses} - {name for name, narrows in uses if not narrows}


def _follow(region: Region, frame: Frame, narrowed: Collection[str]) -> None:
    for op in region[0].ops if region else ():
        if op.name == "scf.if" and op.operands[0] in frame:
            _follow(op.regions[0 if frame[op.operands[0]] else 1], dict(frame), narrowed)
        elif op.name == "scf.for":
            for index in _first_and_last(op, frame):
                _follow(op.regions[0], frame | {op.regions[0][0].args[0][0]: index}, narrowed)
        elif op.name in COMPUTATIONS and op.name.startswith(_DIALECTS) and op.name not in _SKIPPED:
            _try(op, frame, narrowed)


def _first_and_last(loop: Op, frame: Frame) -> list[int]:
    start, stop, step = (frame.get(name) for name in loop.operands[:3])
    if start is None or stop is None or (step or 0) < 1 or loop.attrs.get("unsignedCmp"):
        return []
    counter = range(start, stop, step or 1)
    return sorted({*counter[:1], *counter[-1:]})


def _try(op: Op, frame: Frame, narrowed: Collection[str]) -> None:
    # If an access is out of bounds with 0 for the unknown indices, it is with any.
    known: dict[str, Any] = {name: frame.get(name, 0) for name in op.operands}
    try:
        if op.name not in _ACCESSES and not all(name in frame for name in op.operands):
            _check_inside(known.values())
            return
        applying(COMPUTATIONS[op.name](op), op)(known)
        _check_inside(known[name] for name in op.results if name not in narrowed)
    except OutOfBounds as fault:
        memref = next(value for value in known.values() if isinstance(value, MemRef))
        assert isinstance(memref.allocation, _Unread)
        raise KernvetError(
            f"{memref.allocation.name} does not suit the '{op.name}' on line {op.place.line}: "
            f"{fault}"
        ) from None
    except (Fault, Mismatch, *MALFORMED):
        return
    frame.update({name: known[name] for name in op.results})


def _check_inside(values: Iterable[object]) -> None:
    for value in values:
        if isinstance(value, MemRef) and value.overhangs:
            raise value.overhang_fault()
