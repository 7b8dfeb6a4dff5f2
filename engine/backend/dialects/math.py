"""The `math` dialect."""

from kernvet.engine.backend import flow
from kernvet.engine.backend.arithmetic import compare_integers, operate, widened
from kernvet.engine.backend.conversions import computable, convert_float
from kernvet.engine.backend.elementary import evaluate
from kernvet.engine.backend.elementwise import elementwise
from kernvet.engine.backend.lowering import Lowering, as_scalar
from kernvet.engine.backend.values import BOOL, FLOATS, INTEGERS, WORD, Scalar, is_odd
from kernvet.engine.ir.program import Op

_UNARY = """absf acos acosh asin asinh atan atanh cbrt ceil cos cosh erf erfc exp exp2 expm1 floor
    log log10 log1p log2 round roundeven rsqrt sin sinh sqrt tan tanh trunc"""
_FRACTION_BITS = {16: 10, 32: 23, 64: 52}


@elementwise([f"math.{name}" for name in _UNARY.split()], "f>.")
@elementwise("math.atan2 math.copysign math.powf", "ff>.")
@elementwise("math.fma", "fff>.")
def _function(code: Lowering, op: Op, *operands: Scalar) -> Scalar:
    return evaluate(code, op.name.removeprefix("math."), *operands)


@elementwise("math.sincos", "f>..")
def _sincos(code: Lowering, op: Op, x: Scalar) -> list[Scalar]:
    return [evaluate(code, "sin", x), evaluate(code, "cos", x)]


@elementwise("math.clampf", "fff>.")
def _clamp(code: Lowering, op: Op, x: Scalar, least: Scalar, most: Scalar) -> Scalar:
    return operate(code, "maximumf", operate(code, "minimumf", x, most), least)


@elementwise("math.fpowi", "f[bi]>.", is_uniform=False)
def _integral_power(code: Lowering, op: Op, base: Scalar, exponent: Scalar) -> Scalar:
    """A large exponent rounds to an even float, so the sign is taken from the integer."""
    type_ = base.type
    if type_.bits == 16:
        wide = _integral_power(code, op, convert_float(code, base, FLOATS[32]), exponent)
        return convert_float(code, wide, type_)
    exponent = _at_least_a_word(code, exponent, signed=True)
    rounded = code.compute("OpConvertSToF", type_, exponent)
    size = evaluate(code, "powf", evaluate(code, "absf", base), rounded)
    return code.select(_lowest_bit(code, exponent), evaluate(code, "copysign", size, base), size)


@elementwise("math.isnan", "f>.")
def _is_nan(code: Lowering, op: Op, x: Scalar) -> Scalar:
    return code.test("OpIsNan", computable(code, x))


@elementwise("math.isinf math.isfinite math.isnormal", "f>.")
def _classify(code: Lowering, op: Op, x: Scalar) -> Scalar:
    """By the bits of the magnitude, which are ordered as the numbers are."""
    x = computable(code, x)
    width = code.bits(x.type)
    bits, smallest, sign = INTEGERS[width], 1 << _FRACTION_BITS[width], 1 << width - 1
    size = operate(code, "andi", code.bitcast(x, bits), code.constant(sign - 1, bits))
    predicate = "eq" if op.name == "math.isinf" else "ult"
    verdict = compare_integers(code, predicate, size, code.constant(sign - smallest, bits))
    if op.name != "math.isnormal":
        return verdict
    is_large = compare_integers(code, "uge", size, code.constant(smallest, bits))
    return operate(code, "andi", verdict, is_large)


@elementwise("math.absi", "[bix]>.")
def _magnitude(code: Lowering, op: Op, x: Scalar) -> Scalar:
    return operate(code, "maxsi", x, operate(code, "subi", code.constant(0, x.type), x))


@elementwise("math.ctpop", "[bix]>.")
def _population(code: Lowering, op: Op, x: Scalar) -> Scalar:
    return _ones(code, x)


@elementwise("math.cttz", "[bix]>.")
def _trailing_zeros(code: Lowering, op: Op, x: Scalar) -> Scalar:
    below = operate(code, "subi", x, code.constant(1, x.type))
    return _ones(code, operate(code, "andi", _inverted(code, x), below))


@elementwise("math.ctlz", "[bix]>.")
def _leading_zeros(code: Lowering, op: Op, x: Scalar) -> Scalar:
    if code.target == "opencl" and x.type.kind != "bool" and not is_odd(x.type):
        return code.library("clz", x)
    for power in range((code.bits(x.type) - 1).bit_length()):
        x = operate(code, "ori", x, operate(code, "shrui", x, code.constant(1 << power, x.type)))
    return _ones(code, _inverted(code, x))


@elementwise("math.ipowi", "[bix]{2}>.")
def _integer_power(code: Lowering, op: Op, base: Scalar, exponent: Scalar) -> Scalar:
    """By squaring. A negative exponent gives 0, unless the base is 1 or -1."""
    type_ = base.type
    zero, one = code.constant(0, type_), code.constant(1, type_)

    def test(state: flow.Values) -> tuple[Scalar, flow.Values]:
        return compare_integers(code, "ne", as_scalar(state[2]), zero), state

    def square(state: flow.Values) -> flow.Values:
        product, factor, rest = map(as_scalar, state)
        product = code.select(
            _lowest_bit(code, rest), operate(code, "muli", product, factor), product
        )
        return [product, operate(code, "muli", factor, factor), operate(code, "shrui", rest, one)]

    power = as_scalar(flow.loop(code, [one, base, exponent], test, square)[0])
    is_unit = compare_integers(code, "eq", _magnitude(code, op, base), one)
    is_whole = operate(code, "ori", is_unit, compare_integers(code, "sge", exponent, zero))
    return code.select(is_whole, power, zero)


def _at_least_a_word(code: Lowering, x: Scalar, signed: bool = False) -> Scalar:
    return code.resize(x, WORD, signed) if code.bits(x.type) < 32 else widened(code, x, signed)


def _lowest_bit(code: Lowering, x: Scalar) -> Scalar:
    return code.resize(x, BOOL)


def _inverted(code: Lowering, x: Scalar) -> Scalar:
    return operate(code, "xori", x, code.constant(-1, x.type))


def _ones(code: Lowering, x: Scalar) -> Scalar:
    """Word by word, since Vulkan counts the bits of no other width."""
    total = code.apply("OpBitCount", code.resize(x, WORD))
    if code.bits(x.type) > 32:
        high = operate(code, "shrui", x, code.constant(32, x.type))
        total = code.add(total, code.apply("OpBitCount", code.resize(high, WORD)))
    return code.resize(total, x.type)
