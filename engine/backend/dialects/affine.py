"""The `affine` dialect."""

from collections.abc import Mapping, Sequence
from functools import partial, reduce

from kernvet.engine.backend import arithmetic, lockstep
from kernvet.engine.backend.arithmetic import compare_integers, operate
from kernvet.engine.backend.dialects.transfers import load_lanes, store_lanes
from kernvet.engine.backend.flow import Values
from kernvet.engine.backend.lowering import Lowering, as_scalar
from kernvet.engine.backend.memory import load_element, row_major, store_element
from kernvet.engine.backend.registry import lowers
from kernvet.engine.backend.values import (
    BOOL,
    INDEX,
    MemRef,
    Scalar,
    Unsupported,
    Value,
    Vector,
    expect_types,
)
from kernvet.engine.ir.affine import AffineMap, Atom, Sum
from kernvet.engine.ir.decoding import (
    affine_map,
    affine_set,
    integers,
    merged,
    segments,
    split,
)
from kernvet.engine.ir.enumerations import ATOMIC_KINDS, COMBINING_KINDS
from kernvet.engine.ir.program import Op

_OPERATIONS = {"*": "muli", "floordiv": "floordivsi", "ceildiv": "ceildivsi"}
_REDUCTIONS = {
    ATOMIC_KINDS.index(atomic): kind
    for kind in COMBINING_KINDS
    for atomic in (kind, f"{kind}f", f"{kind}i", kind.removesuffix("i"))
    if atomic in ATOMIC_KINDS
}
"""`affine.parallel` numbers its reductions as atomics are."""


def _applied(code: Lowering, op: Op, key: str, operands: Values) -> list[Scalar]:
    return _results(code, affine_map(op, key), operands)


def _results(code: Lowering, map_: AffineMap, operands: Values) -> list[Scalar]:
    names = [f"d{i}" for i in range(map_.dimensions)] + [f"s{i}" for i in range(map_.symbols)]
    expect_types(operands, [INDEX] * len(names))
    inputs = dict(zip(names, map(as_scalar, operands), strict=True))
    return [_sum(code, result, inputs) for result in map_.results]


def _sum(code: Lowering, expression: Sum, inputs: Mapping[str, Scalar]) -> Scalar:
    terms = [
        code.multiply(_atom(code, atom, inputs), code.index(factor))
        for atom, factor in expression.terms
    ]
    return reduce(code.add, [*terms, code.index(expression.constant)])


def _atom(code: Lowering, atom: Atom, inputs: Mapping[str, Scalar]) -> Scalar:
    if isinstance(atom, str):
        return inputs[atom]
    left, right = _sum(code, atom.left, inputs), _sum(code, atom.right, inputs)
    if atom.operator == "mod":
        return _modulo(code, left, right)
    return operate(code, _OPERATIONS[atom.operator], left, right)


def _modulo(code: Lowering, left: Scalar, right: Scalar) -> Scalar:
    """Never negative; the divisor is positive."""
    if right.known and right.known > 0 and right.known.bit_count() == 1:
        return operate(code, "andi", left, code.index(right.known - 1))
    remainder = operate(code, "remsi", left, right)
    is_negative = compare_integers(code, "slt", remainder, code.index(0))
    return code.select(is_negative, code.add(remainder, right), remainder)


def _extreme(code: Lowering, operation: str, candidates: Sequence[Scalar]) -> Scalar:
    if not candidates:
        raise Unsupported("its map has no results")
    return reduce(partial(operate, code, operation), candidates)


@lowers("affine.apply", "x*>x", "map")
def _apply(code: Lowering, op: Op, *operands: Scalar) -> Values:
    return _applied(code, op, "map", operands)


@lowers("affine.min affine.max", "x*>x", "map")
def _min_or_max(code: Lowering, op: Op, *operands: Scalar) -> Values:
    operation = "minsi" if op.name == "affine.min" else "maxsi"
    return [_extreme(code, operation, _applied(code, op, "map", operands))]


@lowers("affine.load", "mx*>.", "map")
def _load(code: Lowering, op: Op, memref: MemRef, *operands: Scalar) -> Values:
    return [load_element(code, memref, _applied(code, op, "map", operands))]


@lowers("affine.store", "[^m]mx*>", "map")
def _store(
    code: Lowering, op: Op, value: Scalar | Vector, memref: MemRef, *operands: Scalar
) -> Values:
    store_element(code, memref, _applied(code, op, "map", operands), value)
    return []


@lowers("affine.vector_load", "mx*>v", "map")
def _vector_load(code: Lowering, op: Op, memref: MemRef, *operands: Scalar) -> Values:
    return [load_lanes(code, memref, _applied(code, op, "map", operands), op.result_types[0])]


@lowers("affine.vector_store", "vmx*>", "map")
def _vector_store(code: Lowering, op: Op, value: Vector, memref: MemRef, *rest: Scalar) -> Values:
    store_lanes(code, memref, _applied(code, op, "map", rest), value)
    return []


@lowers("affine.for", ".*>.*", "lowerBoundMap upperBoundMap step", regions=1)
def _for(code: Lowering, op: Op, *operands: Value) -> Values:
    lower, upper, initial = segments(op, operands, 3)
    step = op.attrs.get("step")
    if not isinstance(step, int) or step < 1:
        raise Unsupported("its step is not a positive integer")
    start = _extreme(code, "maxsi", _applied(code, op, "lowerBoundMap", lower))
    stop = _extreme(code, "minsi", _applied(code, op, "upperBoundMap", upper))

    def body(counter: Scalar, carried: Values) -> Values:
        return code.region(op.regions[0], [counter, *carried], "affine.yield")

    return lockstep.count(code, [start, stop, code.index(step)], body, initial)


@lowers(
    "affine.parallel",
    "x*>[bixf]*",
    "lowerBoundsGroups lowerBoundsMap mapping reductions steps upperBoundsGroups upperBoundsMap",
    regions=1,
)
def _parallel(code: Lowering, op: Op, *operands: Scalar) -> Values:
    """One work-item runs all the iterations, in order."""
    lower = affine_map(op, "lowerBoundsMap")
    taken, steps = lower.dimensions + lower.symbols, integers(op, "steps")
    kinds = [_REDUCTIONS.get(number) for number in integers(op, "reductions")]
    if min(steps, default=1) < 1 or None in kinds or len(kinds) != len(op.result_types):
        raise Unsupported("it needs positive steps, and a known reduction for each result")
    reductions = list(filter(None, kinds))

    def bounds(side: str, operation: str, inputs: Values) -> list[Scalar]:
        results = _applied(code, op, f"{side}BoundsMap", inputs)
        groups = split(results, integers(op, f"{side}BoundsGroups"), len(steps))
        return [_extreme(code, operation, group) for group in groups]

    def body(counters: Sequence[Scalar], totals: Values) -> Values:
        expect_types(terms := code.region(op.regions[0], counters, "affine.yield"), op.result_types)
        combine = partial(arithmetic.reduce, code)
        return list(map(combine, reductions, map(as_scalar, totals), map(as_scalar, terms)))

    starts, stops = (
        bounds("lower", "maxsi", operands[:taken]),
        bounds("upper", "minsi", operands[taken:]),
    )
    identities = list(map(partial(arithmetic.identity, code), reductions, op.result_types))
    return lockstep.nest(
        code, list(zip(starts, stops, map(code.index, steps), strict=True)), body, identities
    )


@lowers("affine.if", "x*>.*", "condition", regions=2)
def _if(code: Lowering, op: Op, *operands: Scalar) -> Values:
    constraints, equalities = affine_set(op, "condition")
    tests = [
        compare_integers(code, "eq" if is_equality else "sge", value, code.index(0))
        for value, is_equality in zip(
            _results(code, constraints, operands), equalities, strict=True
        )
    ]
    holds = reduce(partial(operate, code, "andi"), tests or [code.constant(1, BOOL)])
    then, otherwise = (partial(code.region, region, (), "affine.yield") for region in op.regions)
    return lockstep.choose(code, holds, then, otherwise, op.result_types)


def _basis(code: Lowering, op: Op, dynamic: Values, count: int) -> list[Scalar]:
    """One size an index. The outermost, which may be left out, never counts."""
    basis = merged(integers(op, "static_basis"), list(map(as_scalar, dynamic)), code.index)
    if count - len(basis) not in (0, 1):
        raise Unsupported(f"it has a basis of {len(basis)} for {count} indices")
    return [code.index(1), *basis][-count:]


@lowers("affine.delinearize_index", "x+>x+", "static_basis")
def _delinearize(code: Lowering, op: Op, linear: Scalar, *dynamic: Scalar) -> Values:
    indices = []
    for size in reversed(_basis(code, op, dynamic, len(op.result_types))[1:]):
        indices.append(_modulo(code, linear, size))
        linear = operate(code, "floordivsi", linear, size)
    return [linear, *reversed(indices)]


@lowers("affine.linearize_index", "x+>x", "static_basis")
def _linearize(code: Lowering, op: Op, *operands: Scalar) -> Values:
    indices, dynamic = segments(op, operands, 2)
    strides = row_major(code, _basis(code, op, dynamic, len(indices)), code.index(1))
    return [reduce(code.add, map(code.multiply, indices, strides), code.index(0))]
