"""The ops that combine values: reductions, products of vectors, and atomics."""

from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np

from kernvet.engine.ir.decoding import contraction, integers, keyword
from kernvet.engine.ir.enumerations import ATOMIC_KINDS, COMBINING_KINDS
from kernvet.engine.ir.program import Op
from kernvet.engine.ir.types import Type
from kernvet.engine.runtime.dtypes import Array
from kernvet.engine.runtime.host.dialects.memref import loader, storer
from kernvet.engine.runtime.host.interpreter import COMPUTATIONS, Compute, computes
from kernvet.engine.runtime.host.memory import MemRef
from kernvet.engine.runtime.host.values import lane_type, lanes_of, reader, shape_of, vector_of


def _operation(op: Op, name: str, type_: Type) -> Compute:
    """Another op, on values of one type."""
    return COMPUTATIONS[name](replace(op, name=name, operand_types=(type_,), result_types=(type_,)))


def _combining(op: Op, kind: str, type_: Type) -> Compute:
    if kind in ("add", "mul", "and", "or", "xor"):
        kind += "f" if lane_type(type_).kind == "float" else "i"
    return _operation(op, f"arith.{kind}", type_)


def _kind(op: Op) -> str:
    return keyword(op, "kind", COMBINING_KINDS, "add")


def _result(lanes: Array, op: Op) -> Any:
    return lanes if op.result_types[0].kind == "vector" else lanes.item()


@computes("vector.reduction")
def _reduction(op: Op) -> Compute:
    combine = _combining(op, _kind(op), op.result_types[0])
    return lambda vector, *initial: reduce(combine, [*initial, *vector.flat])


@computes("vector.multi_reduction")
def _multi_reduction(op: Op) -> Compute:
    combine = _combining(op, _kind(op), lane_type(op.result_types[0]))
    axes = sorted(integers(op, "reduction_dims"))

    def compute(vector: Array, initial: Any) -> Any:
        totals = lanes_of(initial)
        rows = np.moveaxis(vector, axes, range(-len(axes), 0)).reshape(totals.size, -1)
        lanes = (reduce(combine, row, total) for row, total in zip(rows, totals.flat, strict=True))
        return _result(vector_of(lanes, totals.shape), op)

    return compute


@computes("vector.contract")
def _contract(op: Op) -> Compute:
    shapes = [shape_of(type_) if type_.kind == "vector" else () for type_ in op.operand_types]
    extents, subscripts = contraction(op, shapes)
    lane = lane_type(op.result_types[0])
    multiply, combine = _combining(op, "mul", lane), _combining(op, _kind(op), lane)
    widen = reader(lane)

    def compute(left: Array, right: Array, initial: Any) -> Any:
        totals = lanes_of(initial).copy()
        for point in np.ndindex(*extents):
            i, j, k = (tuple(point[loop] for loop in loops) for loops in subscripts)
            totals[k] = combine(totals[k], multiply(widen(left[i]), widen(right[j])))
        return _result(totals, op)

    return compute


@computes("vector.outerproduct")
def _outer_product(op: Op) -> Compute:
    [type_], kind = op.result_types, _kind(op)
    multiply, combine = _combining(op, "mul", type_), _combining(op, kind, type_)
    is_fused = kind == "add" and lane_type(type_).kind == "float"
    fused = _operation(op, "math.fma", type_) if is_fused else None

    def compute(left: Array, right: Any, *initial: Array) -> Any:
        factors = left[:, None] if isinstance(right, np.ndarray) else left, right
        if not initial:
            return multiply(*factors)
        return fused(*factors, *initial) if fused else combine(multiply(*factors), *initial)

    return compute


@computes("vector.fma")
def _fma(op: Op) -> Compute:
    return _operation(op, "math.fma", op.result_types[0])


@computes("memref.atomic_rmw")
def _atomic(op: Op) -> Compute:
    [type_], kind = op.result_types, keyword(op, "kind", ATOMIC_KINDS)
    name = f"{kind}i" if kind in ("maxs", "maxu", "mins", "minu") else kind
    combine = None if kind == "assign" else _combining(op, name, type_)
    load, store = loader(type_), storer(op.operand_types[1])

    def compute(value: Any, memref: MemRef, *indices: int) -> Any:
        old = load(memref, *indices)
        store(combine(old, value) if combine else value, memref, *indices)
        return old

    return compute
