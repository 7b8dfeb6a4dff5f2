"""The `complex` dialect."""

from collections.abc import Callable
from math import inf

from kernvet.engine.backend.arithmetic import compare_floats, holds, operate, product
from kernvet.engine.backend.conversions import convert_float
from kernvet.engine.backend.elementary import evaluate
from kernvet.engine.backend.flow import Values
from kernvet.engine.backend.lowering import Lowering
from kernvet.engine.backend.registry import lowers
from kernvet.engine.backend.values import (
    FLOATS,
    Scalar,
    Vector,
    expect_types,
    lane_type,
    unsupported_type,
)
from kernvet.engine.ir.decoding import literal_errors
from kernvet.engine.ir.dense import scalar_bytes
from kernvet.engine.ir.program import Op

Pair = tuple[Scalar, Scalar]


@lowers("complex.constant", ">c", "value")
def _constant(code: Lowering, op: Op) -> Values:
    [type_] = op.result_types
    code.type(lane_type(type_))
    with literal_errors():
        data = scalar_bytes(op.attrs.get("value", "nothing"), type_)
    return [code.complex_literal(data, type_)]


@lowers("complex.create", "ff>c")
def _create(code: Lowering, op: Op, *parts: Scalar) -> Values:
    return [Vector(op.result_types[0], parts)]


@lowers("complex.re complex.im", "c>f")
def _part(code: Lowering, op: Op, z: Vector) -> Values:
    return [z.lanes[op.name == "complex.im"]]


@lowers("complex.eq complex.neq", "cc>b")
def _compare(code: Lowering, op: Op, z: Vector, w: Vector) -> Values:
    _expect_floats(z, w)
    predicate, joint = ("oeq", "andi") if op.name == "complex.eq" else ("une", "ori")
    real, imaginary = (
        compare_floats(code, predicate, *pair) for pair in zip(z.lanes, w.lanes, strict=True)
    )
    return [operate(code, joint, real, imaginary)]


def _expect_floats(*operands: Vector) -> None:
    expect_types(operands, [operands[0].type] * len(operands))
    if lane_type(operands[0].type).kind != "float":
        raise unsupported_type(operands[0].type, " here: its parts must be floats")


def _negated(code: Lowering, x: Scalar) -> Scalar:
    return code.apply("OpFNegate", x)


def _chosen(code: Lowering, condition: Scalar, one: Pair, other: Pair) -> Pair:
    return code.select(condition, one[0], other[0]), code.select(condition, one[1], other[1])


def _sum(code: Lowering, a: Scalar, b: Scalar, c: Scalar, d: Scalar) -> Pair:
    return operate(code, "addf", a, c), operate(code, "addf", b, d)


def _difference(code: Lowering, a: Scalar, b: Scalar, c: Scalar, d: Scalar) -> Pair:
    return operate(code, "subf", a, c), operate(code, "subf", b, d)


def _product(code: Lowering, a: Scalar, b: Scalar, c: Scalar, d: Scalar) -> Pair:
    real = operate(code, "subf", product(code, a, c), product(code, b, d))
    return real, operate(code, "addf", product(code, b, c), product(code, a, d))


def _quotient(code: Lowering, a: Scalar, b: Scalar, c: Scalar, d: Scalar) -> Pair:
    """Smith's method, which squares nothing that could overflow."""
    is_steep = compare_floats(code, "olt", evaluate(code, "absf", c), evaluate(code, "absf", d))
    # Dividing both numbers by i makes the divisor's real part the larger one.
    p, q = _chosen(code, is_steep, (b, _negated(code, a)), (a, b))
    r, s = _chosen(code, is_steep, (d, _negated(code, c)), (c, d))
    is_zero = holds(code, r, "oeq", 0)
    ratio = code.select(is_zero, s, _ratio(code, s, r))
    scale = code.select(is_zero, r, operate(code, "addf", r, product(code, s, ratio)))
    real = operate(code, "addf", p, product(code, q, ratio))
    imaginary = operate(code, "subf", q, product(code, p, ratio))
    return operate(code, "divf", real, scale), operate(code, "divf", imaginary, scale)


def _ratio(code: Lowering, small: Scalar, large: Scalar) -> Scalar:
    """That of two zeros, or of two infinities, is 1 or -1."""
    sizes = [evaluate(code, "absf", x) for x in (small, large)]
    unit = evaluate(code, "copysign", code.real(1, small.type), small)
    unit = product(code, unit, evaluate(code, "copysign", code.real(1, small.type), large))
    return code.select(
        compare_floats(code, "oeq", *sizes), unit, operate(code, "divf", small, large)
    )


def _magnitude(code: Lowering, a: Scalar, b: Scalar) -> Scalar:
    x, y = evaluate(code, "absf", a), evaluate(code, "absf", b)
    large = operate(code, "maximumf", x, y)
    ratio = _ratio(code, operate(code, "minimumf", x, y), large)
    squared = operate(code, "addf", product(code, ratio, ratio), code.real(1, a.type))
    is_infinite = operate(code, "ori", holds(code, x, "oeq", inf), holds(code, y, "oeq", inf))
    return code.select(
        is_infinite, code.real(inf, a.type), product(code, large, evaluate(code, "sqrt", squared))
    )


def _exponential(code: Lowering, a: Scalar, b: Scalar) -> Pair:
    """`exp(a)` is taken as two halves, since it may overflow where the result does not."""
    half = evaluate(code, "exp", product(code, a, code.real(0.5, a.type)))
    real, imaginary = (
        product(code, product(code, half, evaluate(code, name, b)), half) for name in ("cos", "sin")
    )
    return real, code.select(holds(code, b, "oeq", 0), b, imaginary)


def _logarithm(code: Lowering, a: Scalar, b: Scalar) -> Pair:
    return evaluate(code, "log", _magnitude(code, a, b)), evaluate(code, "atan2", b, a)


def _root(code: Lowering, a: Scalar, b: Scalar) -> Pair:
    half = code.real(0.5, a.type)
    x, y = product(code, a, half), product(code, b, half)
    large = evaluate(
        code, "sqrt", operate(code, "addf", _magnitude(code, x, y), evaluate(code, "absf", x))
    )
    small = operate(code, "divf", evaluate(code, "absf", y), large)
    small = code.select(holds(code, large, "oeq", 0), large, small)
    small = code.select(holds(code, evaluate(code, "absf", b), "oeq", inf), large, small)
    real, imaginary = _chosen(code, holds(code, a, "olt", 0), (small, large), (large, small))
    return real, evaluate(code, "copysign", imaginary, b)


def _sign(code: Lowering, a: Scalar, b: Scalar) -> Pair:
    size = _magnitude(code, a, b)
    unit = operate(code, "divf", a, size), operate(code, "divf", b, size)
    return _chosen(code, holds(code, size, "oeq", 0), (a, b), unit)


def _sine(code: Lowering, a: Scalar, b: Scalar) -> Pair:
    real = product(code, evaluate(code, "sin", a), evaluate(code, "cosh", b))
    return real, product(code, evaluate(code, "cos", a), evaluate(code, "sinh", b))


def _cosine(code: Lowering, a: Scalar, b: Scalar) -> Pair:
    real = product(code, evaluate(code, "cos", a), evaluate(code, "cosh", b))
    return real, _negated(code, product(code, evaluate(code, "sin", a), evaluate(code, "sinh", b)))


_OF_TWO = {
    "complex.add": _sum,
    "complex.sub": _difference,
    "complex.mul": _product,
    "complex.div": _quotient,
}
_OF_ONE: dict[str, Callable[[Lowering, Scalar, Scalar], Pair]] = {
    "complex.neg": lambda code, a, b: (_negated(code, a), _negated(code, b)),
    "complex.conj": lambda code, a, b: (a, _negated(code, b)),
    "complex.exp": _exponential,
    "complex.log": _logarithm,
    "complex.sqrt": _root,
    "complex.sign": _sign,
    "complex.sin": _sine,
    "complex.cos": _cosine,
}


def _parts(code: Lowering, *operands: Vector) -> list[Scalar]:
    """Those of 16 bits are computed in `f32`."""
    _expect_floats(*operands)
    type_ = lane_type(operands[0].type)
    wide = FLOATS[32] if type_.bits == 16 else type_
    return [convert_float(code, part, wide) for operand in operands for part in operand.lanes]


@lowers(_OF_ONE, "c>c")
@lowers(_OF_TWO, "cc>c")
def _function(code: Lowering, op: Op, *operands: Vector) -> Values:
    type_, function = operands[0].type, _OF_TWO.get(op.name) or _OF_ONE[op.name]
    parts = function(code, *_parts(code, *operands))
    return [Vector(type_, [convert_float(code, part, lane_type(type_)) for part in parts])]


@lowers("complex.abs complex.angle", "c>f")
def _polar(code: Lowering, op: Op, z: Vector) -> Values:
    a, b = _parts(code, z)
    result = _magnitude(code, a, b) if op.name == "complex.abs" else evaluate(code, "atan2", b, a)
    return [convert_float(code, result, lane_type(z.type))]
