"""The `gpu` dialect."""

from collections.abc import Callable
from functools import partial
from math import prod

from kernvet.engine.backend import arithmetic, flow
from kernvet.engine.backend.arithmetic import compare_integers, operate
from kernvet.engine.backend.flow import Values
from kernvet.engine.backend.lowering import Lowering, as_scalar
from kernvet.engine.backend.memory import described, load, shape_of, store, variable
from kernvet.engine.backend.registry import lowers
from kernvet.engine.backend.values import (
    Scalar,
    Storage,
    Unsupported,
    expect_types,
    unsupported_type,
)
from kernvet.engine.backend.workgroup import place_in_group, scratch, synchronise
from kernvet.engine.ir.attributes import Tagged
from kernvet.engine.ir.decoding import keyword
from kernvet.engine.ir.enumerations import COMBINING_KINDS
from kernvet.engine.ir.program import Op

_BUILT_INS = {
    "gpu.thread_id": "LocalInvocationId",
    "gpu.block_id": "WorkgroupId",
    "gpu.global_id": "GlobalInvocationId",
    "gpu.block_dim": "WorkgroupSize",
    "gpu.grid_dim": "NumWorkgroups",
}
_AXES = ("x", "y", "z")
_BRANCHING = 16
_MOST_SLOTS = _BRANCHING**2


@lowers(_BUILT_INS, ">x", "dimension")
def _id(code: Lowering, op: Op) -> Values:
    return [code.built_in(_BUILT_INS[op.name], _AXES.index(keyword(op, "dimension", _AXES)))]


@lowers("gpu.barrier", ">", "address_spaces")
def _barrier(code: Lowering, op: Op) -> Values:
    spaces = op.attrs.get("address_spaces")
    is_local = spaces == (Tagged("#gpu.address_space", "workgroup"),)
    synchronise(code, *([] if is_local else [code.global_memory]))
    return []


@lowers("gpu.dynamic_shared_memory", ">m")
def _dynamic_shared_memory(code: Lowering, op: Op) -> Values:
    [type_] = op.result_types
    if shape_of(type_) != (None,) or type_.layout:
        raise unsupported_type(type_, " here: dynamic shared memory is memref<?xi8>")
    storage, size = code.dynamic_shared_memory()
    return [described(code, type_, storage, iter([size]))]


@lowers("gpu.all_reduce", "[bixf]>.", "op", regions=1)
def _all_reduce(code: Lowering, op: Op, value: Scalar) -> Values:
    def by_region(left: Scalar, right: Scalar) -> Scalar:
        expect_types(given := code.region(op.regions[0], [left, right], "gpu.yield"), [value.type])
        return as_scalar(given[0])

    if "op" not in op.attrs:
        return [_reduced(code, value, by_region)]
    if any(block.ops for block in op.regions[0]):
        raise Unsupported("it has both an operation and a body")
    return [
        _reduced(code, value, partial(arithmetic.reduce, code, keyword(op, "op", COMBINING_KINDS)))
    ]


def _reduced(code: Lowering, value: Scalar, combine: Callable[[Scalar, Scalar], Scalar]) -> Scalar:
    """A tree in work-group memory, for a group of any size. Group instructions are optional.

    The tree is wide, since a barrier costs more than a few loads do.
    """
    slots = min(prod(code.work_group_size or [_MOST_SLOTS]), _MOST_SLOTS)
    shared, (own, size) = scratch(code, "reduction", value.type, slots), place_in_group(code)
    limit = code.index(slots)

    def read(slot: Scalar) -> Scalar:
        return as_scalar(load(code, shared, slot))

    def update(
        slot: Scalar, below: Scalar, new: Callable[[], Scalar], into: Storage = shared
    ) -> None:
        takes_part = compare_integers(code, "ult", slot, below)
        flow.choose(code, takes_part, lambda: store(code, into, slot, new()))
        synchronise(code)

    def overflow(start: Scalar, _: Values) -> None:
        slot = operate(code, "subi", own, start)
        update(slot, limit, lambda: combine(read(slot), value))

    def gathered(width: int, filled: Scalar) -> Scalar:
        """All take as many turns, which lets a CPU run work-items side by side."""

        def add(row: Scalar, total: Values) -> Values:
            slot = code.add(row, own)

            def more() -> Values:
                return [combine(as_scalar(total[0]), read(slot))]

            if width == 1 or (filled.known and filled.known % width == 0):
                return more()
            is_filled = compare_integers(code, "ult", slot, filled)
            return flow.choose(code, is_filled, more, lambda: total, [value.type])

        step = code.index(width)
        totals: Values = [read(own)]
        if filled.known is None:
            return as_scalar(flow.count(code, [step, filled, step], add, totals)[0])
        for row in range(width, filled.known, width):
            totals = add(code.index(row), totals)
        return as_scalar(totals[0])

    if size.known == slots:
        store(code, shared, own, value)
        synchronise(code)
    else:
        update(own, limit, lambda: value)
        flow.count(code, [limit, size, limit], overflow)
    filled = limit if size.known else operate(code, "minui", size, limit)
    if slots > _BRANCHING:
        step = code.index(_BRANCHING)
        update(own, step, partial(gathered, _BRANCHING, filled))
        filled = step if size.known else operate(code, "minui", size, step)
    # The total has a variable of its own. That saves a barrier, and PoCL may repeat a load later
    # instead of keeping its value, by when the next reduction has changed the scratch.
    total = code.elements(variable(code, "Workgroup", value.type, 1), "Workgroup", value.type)
    update(own, code.index(1), partial(gathered, 1, filled), total)
    return as_scalar(load(code, total, code.index(0)))
