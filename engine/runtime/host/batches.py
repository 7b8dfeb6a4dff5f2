"""Runs all iterations of a simple loop at once. Programs fill and check large memrefs with those.

Such a loop only loads floats, does arithmetic on them and stores them, each iteration in places
of its own.
"""

from collections.abc import Callable
from typing import Any, Final

import numpy as np

from kernvet.engine.ir.program import Op
from kernvet.engine.runtime.dtypes import Array
from kernvet.engine.runtime.host.interpreter import COMPUTATIONS, Frame, applying, define
from kernvet.engine.runtime.host.machine import Fault

_ARITHMETIC: Final = {f"arith.{name}" for name in "constant addf subf mulf divf negf".split()}
_ACCESSES: Final = {"memref.load", "memref.store"}
_FEWEST: Final = 16
"""Iterations, to be worth the checks."""


def batched(loop: Op) -> Callable[[Frame, range], bool]:
    """The function tells whether it ran the loop. If not, it has changed nothing."""
    block = loop.regions[0][0]
    counter, ops = block.args[0][0], [op for op in block.ops if op.name != "scf.yield"]
    if loop.result_types or not all(map(_is_simple, ops)):
        return lambda _frame, _indices: False
    accesses = [op for op in ops if op.name in _ACCESSES]
    steps = {op: applying(COMPUTATIONS[op.name](op), op) for op in ops if op not in accesses}

    def run(frame: Frame, indices: range) -> bool:
        if len(indices) < _FEWEST:
            return False
        try:
            places = {op: _elements(op, frame, counter, indices) for op in accesses}
        except Fault:
            return False
        stored = [place for op, place in places.items() if not op.result_types]
        if not all(_are_independent(one, other) for one in stored for other in places.values()):
            return False
        for op in ops:
            if op in steps:
                steps[op](frame)
            elif op.result_types:
                define(frame, op, [places[op].copy()])
            else:
                places[op][...] = frame[op.operands[0]]
        return True

    return run


def _is_simple(op: Op) -> bool:
    is_known = op.name in _ARITHMETIC or op.name in _ACCESSES
    return is_known and (op.result_types or op.operand_types)[0].kind == "float"


def _elements(access: Op, frame: Frame, counter: str, indices: range) -> Array:
    """Those that it touches, one an iteration, or one in all."""
    name, *subscripts = access.operands if access.result_types else access.operands[1:]
    if subscripts.count(counter) > 1:
        raise Fault("it runs along a diagonal")

    def place(index: Any) -> tuple[Any, ...]:
        return tuple(index if each == counter else frame[each] for each in subscripts)

    memref = frame[name]
    memref.checked(place(indices[0]))
    memref.checked(place(indices[-1]))
    array: Array = memref.read() if access.result_types else memref.write()
    return array[(*place(slice(indices.start, indices.stop, indices.step)), ...)]


def _are_independent(stored: Array, other: Array) -> bool:
    """Whether no iteration touches in `other` what another one stores."""
    is_same = stored.__array_interface__ == other.__array_interface__
    return any(stored.strides) if is_same else not np.may_share_memory(stored, other)
