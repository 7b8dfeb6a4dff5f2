"""The `affine` dialect."""

import operator
from collections.abc import Callable, Mapping, Sequence
from itertools import product
from typing import Final

from kernvet.engine.ir.affine import AffineMap, Sum
from kernvet.engine.ir.decoding import (
    affine_map,
    affine_set,
    integer,
    integers,
    merged,
    segments,
    split,
)
from kernvet.engine.ir.program import Op
from kernvet.engine.runtime.host.dialects.control_flow import counted, loop
from kernvet.engine.runtime.host.dialects.memref import loader, storer
from kernvet.engine.runtime.host.interpreter import (
    Compute,
    Frame,
    Interpreter,
    Step,
    computes,
    define,
    interprets,
)
from kernvet.engine.runtime.host.machine import Fault

Applied = Callable[[Sequence[int]], list[int]]

_OPERATORS: Final[dict[str, Compute]] = {
    "*": operator.mul,
    "mod": operator.mod,
    "floordiv": operator.floordiv,
    "ceildiv": lambda a, b: -(-a // b),
}


def _value(expression: Sum, known: Mapping[str, int]) -> int:
    total = expression.constant
    for atom, factor in expression.terms:
        if isinstance(atom, str):
            total += factor * known[atom]
            continue
        left, right = _value(atom.left, known), _value(atom.right, known)
        if atom.operator != "*" and right < 1:
            raise Fault(f"the divisor of {atom.operator} is {right}, which is not positive")
        total += factor * _OPERATORS[atom.operator](left, right)
    return total


def _map_of(op: Op, key: str) -> Applied:
    return _applied(affine_map(op, key))


def _applied(map_: AffineMap) -> Applied:
    names = [*(f"d{i}" for i in range(map_.dimensions)), *(f"s{i}" for i in range(map_.symbols))]

    def apply(values: Sequence[int]) -> list[int]:
        known = dict(zip(names, values, strict=True))
        return [_value(result, known) for result in map_.results]

    return apply


@computes("affine.apply", "affine.min", "affine.max")
def _apply(op: Op) -> Compute:
    apply, pick = _map_of(op, "map"), max if op.name == "affine.max" else min
    return lambda *values: pick(apply(values))


@computes("affine.load")
def _load(op: Op) -> Compute:
    apply, load = _map_of(op, "map"), loader(op.result_types[0])
    return lambda memref, *values: load(memref, *apply(values))


@computes("affine.store")
def _store(op: Op) -> Compute:
    apply, store = _map_of(op, "map"), storer(op.operand_types[1])
    return lambda value, memref, *values: store(value, memref, *apply(values))


@interprets("affine.for")
def _for(interpreter: Interpreter, op: Op) -> Step:
    lower, upper = _map_of(op, "lowerBoundMap"), _map_of(op, "upperBoundMap")
    body, stride = interpreter.region(op.regions[0]), integer(op, "step")

    def step(frame: Frame) -> None:
        lows, highs, initial = segments(op, [frame[name] for name in op.operands], 3)
        loop(frame, op, body, counted(max(lower(lows)), min(upper(highs)), stride), initial)

    return step


@interprets("affine.parallel")
def _parallel(interpreter: Interpreter, op: Op) -> Step:
    if op.result_types:
        raise Fault("the host does not support its reductions")
    lower, upper = affine_map(op, "lowerBoundsMap"), affine_map(op, "upperBoundsMap")
    body, steps = interpreter.region(op.regions[0]), integers(op, "steps")
    taken = lower.dimensions + lower.symbols

    def grouped(side: str, map_: AffineMap, values: Sequence[int]) -> list[Sequence[int]]:
        return split(_applied(map_)(values), integers(op, f"{side}BoundsGroups"), len(steps))

    def step(frame: Frame) -> None:
        values = [frame[name] for name in op.operands]
        starts = map(max, grouped("lower", lower, values[:taken]))
        stops = map(min, grouped("upper", upper, values[taken:]))
        for indices in product(*map(counted, starts, stops, steps)):
            body(frame, indices)

    return step


def _inner_basis(op: Op, dynamic: Sequence[int], count: int) -> list[int]:
    """The sizes of all but the outermost index, which never counts."""
    basis = merged(integers(op, "static_basis"), dynamic, int)
    if count - len(basis) not in (0, 1) or min(basis, default=1) < 1:
        raise Fault(f"{basis} is no basis for {count} indices")
    return basis[len(basis) - count + 1 :]


@computes("affine.delinearize_index")
def _delinearize(op: Op) -> Compute:
    def compute(linear: int, *dynamic: int) -> int | list[int]:
        indices: list[int] = []
        for size in reversed(_inner_basis(op, dynamic, len(op.result_types))):
            linear, index = divmod(linear, size)
            indices.insert(0, index)
        return [linear, *indices] if indices else linear

    return compute


@computes("affine.linearize_index")
def _linearize(op: Op) -> Compute:
    def compute(*values: int) -> int:
        [linear, *indices], dynamic = segments(op, values, 2)
        for index, size in zip(indices, _inner_basis(op, dynamic, len(indices) + 1), strict=True):
            linear = linear * size + index
        return linear

    return compute


@interprets("affine.if")
def _if(interpreter: Interpreter, op: Op) -> Step:
    constraints, are_equalities = affine_set(op, "condition")
    apply, (then, otherwise) = _applied(constraints), map(interpreter.region, op.regions)

    def step(frame: Frame) -> None:
        rows = zip(apply([frame[name] for name in op.operands]), are_equalities, strict=True)
        holds = all(value == 0 if is_equality else value >= 0 for value, is_equality in rows)
        define(frame, op, (then if holds else otherwise)(frame, ()))

    return step
