"""The `vector` ops that multiply and combine lanes. They go in row-major order, as loops would."""

from collections.abc import Iterable, Sequence
from itertools import repeat
from math import prod

from kernvet.engine.backend import arithmetic
from kernvet.engine.backend.conversions import convert_float
from kernvet.engine.backend.elementary import evaluate
from kernvet.engine.backend.elementwise import elementwise
from kernvet.engine.backend.flow import Values
from kernvet.engine.backend.lowering import Lowering
from kernvet.engine.backend.registry import lowers
from kernvet.engine.backend.values import (
    BOOL,
    Index,
    Scalar,
    Unsupported,
    Vector,
    every_index,
    expect_shape,
    expect_types,
    extents,
    from_lanes,
    generated,
    lane_type,
    lanes_of,
)
from kernvet.engine.ir.decoding import contraction, integer, integers, keyword
from kernvet.engine.ir.enumerations import COMBINING_KINDS
from kernvet.engine.ir.program import Op
from kernvet.engine.ir.types import Type

_MOST_PRODUCTS = 2**18


def _combined(code: Lowering, op: Op, left: Scalar, right: Scalar) -> Scalar:
    return arithmetic.reduce(code, keyword(op, "kind", COMBINING_KINDS, "add"), left, right)


def _activity(code: Lowering, mask: Vector | None, shape: Index) -> Sequence[Scalar]:
    if mask is None:
        return [code.constant(1, BOOL)] * prod(shape)
    expect_shape(mask.type, shape)
    return mask.lanes


def _accumulated(
    code: Lowering, op: Op, start: Scalar | Vector, terms: Iterable[tuple[Index, Scalar, Scalar]]
) -> Values:
    """Each term has the index of the total that it goes into, its value, and whether it counts."""
    totals = dict(zip(every_index(extents(start.type)), lanes_of(start), strict=True))
    for index, term, is_active in terms:
        totals[index] = code.select(
            is_active, _combined(code, op, totals[index], term), totals[index]
        )
    return [from_lanes(start.type, list(totals.values()))]


@elementwise("vector.fma", "fff>.")
def _fma(code: Lowering, op: Op, *operands: Scalar) -> Scalar:
    return evaluate(code, "fma", *operands)


@lowers("vector.reduction", "v[bixf]?>.", "kind")
def _reduction(
    code: Lowering, op: Op, source: Vector, *start: Scalar, mask: Vector | None = None
) -> Values:
    code.type(lane := lane_type(source.type))
    lanes = list(source.lanes)
    if mask and not start:
        start = (arithmetic.identity(code, keyword(op, "kind", COMBINING_KINDS), lane),)
    first = start[0] if start else lanes.pop(0)
    activity = _activity(code, mask, (len(lanes),))
    return _accumulated(code, op, first, zip(repeat(()), lanes, activity))


@lowers("vector.multi_reduction", "v[bixfv]>.", "kind reduction_dims")
def _multi_reduction(
    code: Lowering, op: Op, source: Vector, start: Scalar | Vector, mask: Vector | None = None
) -> Values:
    shape, reduced = source.shape, integers(op, "reduction_dims")
    kept = [axis for axis in range(len(shape)) if axis not in reduced]
    expect_shape(start.type, [shape[axis] for axis in kept])
    targets = (_picked(index, kept) for index in every_index(shape))
    terms = zip(targets, source.lanes, _activity(code, mask, shape), strict=True)
    return _accumulated(code, op, start, terms)


def _picked(index: Index, axes: Sequence[int]) -> Index:
    return tuple([index[axis] for axis in axes])


@lowers("vector.contract", "vv[bixfv]>.", "indexing_maps iterator_types kind")
def _contract(
    code: Lowering,
    op: Op,
    left: Vector,
    right: Vector,
    start: Scalar | Vector,
    mask: Vector | None = None,
) -> Values:
    loops, (of_left, of_right, of_total) = contraction(
        op, [left.shape, right.shape, extents(start.type)]
    )
    if prod(loops) > _MOST_PRODUCTS:
        raise Unsupported(f"it has more than {_MOST_PRODUCTS} products; tile it")
    rows, columns = (_promoted(code, side, lane_type(start.type)) for side in (left, right))

    def term(index: Index, is_active: Scalar) -> tuple[Index, Scalar, Scalar]:
        factors = rows[_picked(index, of_left)], columns[_picked(index, of_right)]
        return _picked(index, of_total), arithmetic.product(code, *factors), is_active

    activity = _activity(code, mask, tuple(loops))
    return _accumulated(code, op, start, map(term, every_index(loops), activity))


def _promoted(code: Lowering, factor: Vector, type_: Type) -> dict[Index, Scalar]:
    """A contraction computes in the type of its result, and takes integers as signed."""
    own = lane_type(factor.type)
    if (own.kind == "float") != (type_.kind == "float") or code.bits(own) > code.bits(type_):
        raise Unsupported(f"it cannot extend {own.spelling} to {type_.spelling}")
    lanes = [
        convert_float(code, x, type_) if own.kind == "float" else code.resize(x, type_, signed=True)
        for x in factor.lanes
    ]
    return dict(zip(every_index(factor.shape), lanes, strict=True))


@lowers("vector.outerproduct", "v[bixfv]v?>v", "kind")
def _outer_product(
    code: Lowering,
    op: Op,
    left: Vector,
    right: Scalar | Vector,
    *start: Vector,
    mask: Vector | None = None,
) -> Values:
    [type_], pairs = op.result_types, [(x, y) for x in left.lanes for y in lanes_of(right)]
    expect_shape(type_, shape := (*left.shape, *extents(right.type)))
    expect_types(pairs[0], [lane_type(type_)] * 2)
    if not start:
        return [Vector(type_, [arithmetic.product(code, *pair) for pair in pairs])]
    expect_types(start, [type_])
    is_fused = (
        lane_type(type_).kind == "float" and keyword(op, "kind", COMBINING_KINDS, "add") == "add"
    )

    def lane(pair: tuple[Scalar, Scalar], total: Scalar, is_active: Scalar) -> Scalar:
        if is_fused:  # MLIR promises this.
            return code.select(is_active, evaluate(code, "fma", *pair, total), total)
        return code.select(
            is_active, _combined(code, op, total, arithmetic.product(code, *pair)), total
        )

    return [Vector(type_, list(map(lane, pairs, start[0].lanes, _activity(code, mask, shape))))]


@lowers("vector.scan", "vv>vv", "kind inclusive reduction_dim")
def _scan(code: Lowering, op: Op, source: Vector, start: Vector) -> Values:
    """As MLIR lowers it: an inclusive scan ignores `start`, and a total is the last lane."""
    shape, axis, is_inclusive = source.shape, integer(op, "reduction_dim"), integer(op, "inclusive")
    kept = [other for other in range(len(shape)) if other != axis]
    if len(kept) == len(shape):
        raise Unsupported(f"{source.type.spelling} has no dimension {axis}")
    expect_shape(start.type, _picked(shape, kept))
    lanes, totals, previous = [], dict[Index, Scalar](), dict[Index, Scalar]()
    for index, lane in zip(every_index(shape), source.lanes, strict=True):
        line = _picked(index, kept)
        if index[axis]:
            totals[line] = _combined(
                code, op, totals[line], lane if is_inclusive else previous[line]
            )
        else:
            totals[line] = lane if is_inclusive else start.at(line)
        previous[line] = lane
        lanes.append(totals[line])
    return [Vector(source.type, lanes), generated(start.type, totals.__getitem__)]
