"""The functions that a program may declare and call: those of MLIR's runner libraries, and IMEX's.

They print as the originals do.
"""

import re
import time
from collections.abc import Callable
from functools import partial
from typing import Any, Final

import numpy as np

from kernvet.engine.runtime.dtypes import Array
from kernvet.engine.runtime.host.machine import Fault, Machine
from kernvet.engine.runtime.host.memory import MemRef
from kernvet.engine.runtime.host.values import number_text

_FLOAT: Final = "(?:BF16|F16|F32)"
_ELEMENT: Final = "(?:BF16|F16|F32|F64|C32|C64|I8|I16|I32|I64|Ind)"
_RELATIVE_ERROR, _ABSOLUTE_ERROR = 1e-3, 1e-4
"""Those that IMEX, where `printAllclose` comes from, allows."""


def _description(memref: MemRef) -> str:
    layout, address = memref.layout, memref.allocation.storage.ctypes.data + memref.start
    return (
        f"Memref base@ = {address:#x} rank = {len(layout.sizes)} offset = {layout.offset} "
        f"sizes = {list(layout.sizes)} strides = {list(layout.strides)}"
    )


def memref_text(memref: MemRef, printer: str = "") -> str:
    array = np.atleast_1d(memref.read())
    if printer.endswith("I8"):
        # C++ streams take bytes for characters.
        return _rows(array.view(np.uint8), chr)
    return _rows(array.view(np.uint64) if printer.endswith("Ind") else array, number_text)


def _rows(array: Array, text: Callable[[Any], str], depth: int = 1) -> str:
    if array.ndim == 1:
        return f"[{(', ' + ' ' * depth).join(map(text, array.tolist()))}]"
    separator = ", \n" + " " * depth
    return f"[{separator.join(_rows(row, text, depth + 1) for row in array)}]"


def _numbers(memref: MemRef) -> Array:
    return memref.read().astype(float).ravel()


def _is_close(actual: MemRef, expected: MemRef) -> bool:
    """Unlike in IMEX, a NaN is not close to a number, nor a memref to a longer one."""
    ours, theirs = _numbers(actual), _numbers(expected)
    return ours.size == theirs.size and np.allclose(
        ours, theirs, _RELATIVE_ERROR, _ABSOLUTE_ERROR, equal_nan=True
    )


def _greatest_errors(first: MemRef, second: MemRef) -> str:
    ours, theirs = _numbers(first), _numbers(second)
    if ours.size != theirs.size or not ours.size:
        raise Fault(f"it compares {ours.size} numbers with {theirs.size}")
    absolute = np.where(ours == theirs, 0, abs(ours - theirs))
    relative = np.where(absolute, absolute / np.maximum(abs(ours), abs(theirs)), 0)
    lines = []
    for kind, errors in ("absolute", absolute), ("relative", relative):
        at = errors.argmax()
        i, j = (ours[at], theirs[at]) if errors[at] else (np.inf, np.inf)
        lines.append(f"Max {kind} error {errors[at]:g} at idx={at} (i={i:g}, j={j:g})\n")
    return "".join(lines)


def _fill(memref: MemRef, value: Any) -> None:
    memref.write()[...] = value


def _fill_randomly(machine: Machine, memref: MemRef, low: Any, high: Any, whole: int) -> None:
    numbers = low + (high - low) * machine.random.random(memref.layout.sizes)
    _fill(memref, numbers.astype(int) if whole else numbers)


def _multiply_add(rounded: type, left: MemRef, right: MemRef, total: MemRef) -> None:
    a, b, c = (memref.read().astype(np.float32) for memref in (left, right, total))
    if (a.ndim, b.ndim) != (2, 2) or (*c.shape, len(b)) != (len(a), b.shape[1], a.shape[1]):
        raise Fault(f"it adds the product of {a.shape} and {b.shape} to {c.shape}")
    # One term at a time, to round as IMEX does.
    for column, row in zip(a.T, b, strict=True):
        c += np.outer(column, row)
    _fill(total, c.astype(rounded))


_PRINTERS: Final[dict[str, Callable[..., str]]] = {
    f"printMemref{_ELEMENT}": lambda name, m: (
        f"Unranked {_description(m)} data = \n{memref_text(m, name)}\n"
    ),
    rf"printMemref\dd{_ELEMENT}": lambda name, m: (
        f"{_description(m)} data = \n{memref_text(m, name)}\n"
    ),
    f"printMemrefShape{_ELEMENT}": lambda _, m: f"Unranked {_description(m)}\n",
    f"printAllclose{_FLOAT}": lambda _, a, b: f"[ALLCLOSE: {str(_is_close(a, b)).upper()}]\n",
    f"printMaxError{_FLOAT}": lambda _, a, b: _greatest_errors(a, b),
    f"print(?:{_FLOAT}|F64|I64)": lambda _, value: number_text(value),
    "printU64": lambda _, value: str(value % 2**64),
    "printOpen": lambda _: "( ",
    "printClose": lambda _: " )",
    "printComma": lambda _: ", ",
    "printNewline": lambda _: "\n",
}
_OTHERS: Final[dict[str, Callable[..., Any]]] = {
    f"allclose{_FLOAT}": lambda a, b: -_is_close(a, b),
    "rtclock": lambda: np.float64(time.time()),
    "nanoTime": time.time_ns,
    rf"fillResource\dD(?:{_FLOAT}|Float|Int|Int8)|fillI32Buffer|fillF32Buffer\dD": _fill,
    # The host and the device already see the same memory.
    "mgpuMemGetDeviceMemRef1d(?:Float|Int32)": lambda memref: memref,
    "gemm(?:F16F16|BF16BF16)F32": partial(_multiply_add, np.float32),
    "gemmF16F16F16": partial(_multiply_add, np.float16),
}


def library_function(name: str, machine: Machine) -> Callable[..., Any] | None:
    name = name.removeprefix("_mlir_ciface_")
    if re.fullmatch(f"fillResource1DRandom{_FLOAT}", name):
        return partial(_fill_randomly, machine)
    for pattern, printer in _PRINTERS.items():
        if re.fullmatch(pattern, name):
            return lambda *args, printer=printer: machine.write(printer(name, *args))
    return next((f for pattern, f in _OTHERS.items() if re.fullmatch(pattern, name)), None)
