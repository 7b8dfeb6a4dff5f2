"""The sub-group ops of the `gpu` dialect.

A sub-group is a run of work-items that exchange values through local memory. So it has the size
that the kernel was written for on every device, whatever sub-groups that has, if any.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Final

from kernvet.engine.backend import arithmetic, flow, lockstep
from kernvet.engine.backend.arithmetic import both, compare_integers, operate
from kernvet.engine.backend.dialects.printing import report
from kernvet.engine.backend.flow import Values
from kernvet.engine.backend.lowering import Lowering, as_scalar
from kernvet.engine.backend.memory import load, store
from kernvet.engine.backend.registry import lowers
from kernvet.engine.backend.values import (
    BOOL,
    INDEX,
    WORD,
    Scalar,
    Unsupported,
    Vector,
    expect_types,
    from_lanes,
    lanes_of,
)
from kernvet.engine.backend.workgroup import place_in_group, scratch, synchronise
from kernvet.engine.ir.attributes import as_text
from kernvet.engine.ir.decoding import integer, keyword
from kernvet.engine.ir.enumerations import COMBINING_KINDS
from kernvet.engine.ir.program import Module, Op

Read = Callable[[Scalar], Sequence[Scalar]]
"""Gives what the lane of this number has offered."""

_DEFAULT_SIZE: Final = 32
_MOST_LANES: Final = 128
_MOST_WORK_ITEMS: Final = 1024
"""In a group whose size is not stated. No GPU has more."""
_STATED_SIZE = re.compile(r"\bsubgroup_size\s*=\s*(\d{1,9})")
_SOURCES: Final = {"xor": "xori", "up": "subi", "down": "addi", "idx": None}


def _size(code: Lowering) -> int:
    statements = [code.kernel.attrs.get("spirv.entry_point_abi")]
    module: Module | None = code.kernel.module
    while module:
        statements += module.attrs.get("targets"), module.attrs.get("spirv.target_env")
        module = module.parent
    stated = _STATED_SIZE.search(" ".join([as_text(each) for each in statements if each]))
    size = int(stated[1]) if stated else _DEFAULT_SIZE
    if size.bit_count() != 1 or size > _MOST_LANES:
        raise Unsupported(f"the sub-group size {size} is not a power of two up to {_MOST_LANES}")
    return size


def _expect_within(code: Lowering, lanes: int) -> None:
    if lanes > (size := _size(code)):
        raise Unsupported(
            f"it spans {lanes} lanes of a sub-group of {size}; "
            "state a subgroup_size in the kernel's spirv.entry_point_abi"
        )


def _lane(code: Lowering) -> Scalar:
    return operate(code, "andi", place_in_group(code)[0], code.index(_size(code) - 1))


@lowers("gpu.lane_id", ">x")
def _lane_id(code: Lowering, op: Op) -> Values:
    return [_lane(code)]


@lowers("gpu.subgroup_size", ">x")
def _subgroup_size(code: Lowering, op: Op) -> Values:
    return [code.index(_size(code))]


@lowers("gpu.subgroup_id", ">x")
def _subgroup_id(code: Lowering, op: Op) -> Values:
    return [operate(code, "divui", place_in_group(code)[0], code.index(_size(code)))]


@lowers("gpu.num_subgroups", ">x")
def _subgroup_count(code: Lowering, op: Op) -> Values:
    return [operate(code, "ceildivui", place_in_group(code)[1], code.index(_size(code)))]


def limit_group(code: Lowering) -> None:
    """At the start of a kernel that exchanges values, for which each work-item needs a slot."""
    if not code.work_group_size:
        code.most_work_items = _MOST_WORK_ITEMS
        fits = compare_integers(code, "ule", place_in_group(code)[1], code.index(_MOST_WORK_ITEMS))
        message = f"{code.kernel.name} allows at most {_MOST_WORK_ITEMS} work-items a group"
        flow.return_unless(code, fits, partial(report, code, message))


@contextmanager
def _offering(code: Lowering, *offered: Scalar) -> Iterator[Read]:
    (own, group), size = place_in_group(code), _size(code)
    slots = group.known or _MOST_WORK_ITEMS
    buffers = [scratch(code, f"exchange {n}", x.type, slots) for n, x in enumerate(offered)]
    first = operate(code, "andi", own, code.index(-size))

    def read(lane: Scalar) -> list[Scalar]:
        at = code.add(first, operate(code, "andi", lane, code.index(size - 1)))
        if slots % size:  # The last sub-group is short.
            at = operate(code, "minui", at, code.index(slots - 1))
        return [as_scalar(load(code, buffer, at)) for buffer in buffers]

    for buffer, value in zip(buffers, offered, strict=True):
        store(code, buffer, own, value)
    synchronise(code)
    yield read
    synchronise(code)


def _from_lane(code: Lowering, value: Scalar | Vector, lane: Scalar) -> Scalar | Vector:
    lanes: list[Scalar] = []
    for own in lanes_of(value):
        with _offering(code, own) as read:
            lanes += read(lane)
    return from_lanes(value.type, lanes)


@lowers("gpu.shuffle", "[bifv]ii>.b", "mode")
def _shuffle(
    code: Lowering, op: Op, value: Scalar | Vector, offset: Scalar, width: Scalar
) -> Values:
    """A lane whose source is out of range keeps its own value, as on NVIDIA's devices."""
    expect_types([offset, width], [WORD, WORD])
    _expect_within(code, width.known or 0)
    lane, operation = code.resize(_lane(code), WORD), _SOURCES[keyword(op, "mode", list(_SOURCES))]
    source = operate(code, operation, lane, offset) if operation else offset
    limit = operate(code, "minui", width, code.constant(_size(code), WORD))
    is_valid = compare_integers(code, "ult", source, limit)
    return [
        _from_lane(code, value, code.resize(code.select(is_valid, source, lane), INDEX)),
        is_valid,
    ]


@lowers("gpu.rotate", "[bifv]>.b", "offset width")
def _rotate(code: Lowering, op: Op, value: Scalar | Vector) -> Values:
    lane, width = _lane(code), integer(op, "width")
    _expect_within(code, width)
    moved = operate(
        code, "andi", code.add(lane, code.index(integer(op, "offset"))), code.index(width - 1)
    )
    source = code.add(operate(code, "andi", lane, code.index(-width)), moved)
    return [_from_lane(code, value, source), compare_integers(code, "ult", lane, code.index(width))]


@lowers("gpu.subgroup_broadcast", "[bixfv]i?>.", "broadcast_type")
def _broadcast(code: Lowering, op: Op, value: Scalar | Vector, *lane: Scalar) -> Values:
    keyword(op, "broadcast_type", ["specific_lane" if lane else "first_active_lane"])
    if lane:
        return [_from_lane(code, value, code.resize(lane[0], INDEX))]
    firsts = [_reduced(code, x, lambda first, _: first, _size(code), 1) for x in lanes_of(value)]
    return [from_lanes(value.type, firsts)]


@lowers("gpu.subgroup_reduce", "[bifv]>.", "op cluster_size cluster_stride")
def _reduce(code: Lowering, op: Op, value: Scalar | Vector) -> Values:
    count, stride = integer(op, "cluster_size", _size(code)), integer(op, "cluster_stride", 1)
    if min(count, stride) < 1 or (count * stride).bit_count() != 1:
        raise Unsupported("the size and the stride of its clusters must be powers of two")
    _expect_within(code, count * stride)
    combine = partial(arithmetic.reduce, code, keyword(op, "op", COMBINING_KINDS))
    return [
        from_lanes(value.type, [_reduced(code, x, combine, count, stride) for x in lanes_of(value)])
    ]


def _reduced(
    code: Lowering,
    value: Scalar,
    combine: Callable[[Scalar, Scalar], Scalar],
    count: int,
    stride: int,
) -> Scalar:
    """Over the active lanes of a cluster. All go in one order, and so agree on the rounding."""
    (own, group), lane = place_in_group(code), _lane(code)
    present = code.add(operate(code, "subi", group, own), lane)
    first = operate(code, "andi", lane, code.index(~((count - 1) * stride)))

    def add(read: Read, step: Scalar, state: Values) -> Values:
        (total, has_total), other = map(as_scalar, state), code.add(first, step)
        term, is_active = read(other)
        counts = both(
            code, compare_integers(code, "ult", other, present), code.resize(is_active, BOOL)
        )
        new = code.select(has_total, combine(total, term), term)
        return [code.select(counts, new, total), operate(code, "ori", has_total, counts)]

    bounds = list(map(code.index, (0, count * stride, stride)))
    with _offering(code, value, code.resize(lockstep.activity(code), WORD)) as read:
        total, _ = flow.count(code, bounds, partial(add, read), [value, code.constant(0, BOOL)])
    return as_scalar(total)
