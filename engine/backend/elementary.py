"""Functions of floats: from the target's library, or composed where that lacks them."""

import math
from collections.abc import Callable, Sequence
from typing import Final

from kernvet.engine.backend.arithmetic import both, compare_floats, holds
from kernvet.engine.backend.conversions import convert_float
from kernvet.engine.backend.lowering import Lowering
from kernvet.engine.backend.values import FLOATS, INTEGERS, Scalar, Unsupported

_ALIKE: Final = """acos acosh asin asinh atan atan2 atanh ceil cos cosh exp exp2 floor fma log log2
    sin sinh sqrt tan tanh trunc""".split()
LIBRARIES: Final = {
    "OpenCL.std": {
        **{name: name for name in _ALIKE},
        **{name: name for name in "cbrt copysign erf erfc expm1 log10 log1p round rsqrt".split()},
        **{"absf": "fabs", "roundeven": "rint", "powf": "pow", "positive_power": "powr"},
    },
    "GLSL.std.450": {
        **{name: name.title() for name in _ALIKE},
        **{"absf": "FAbs", "roundeven": "RoundEven", "rsqrt": "InverseSqrt"},
        **{"positive_power": "Pow"},
    },
}
_GLSL_DOUBLES: Final = "FAbs Ceil Floor Fma InverseSqrt RoundEven Sqrt Trunc".split()

# Abramowitz and Stegun, 7.1.26: within 1.5e-7 of erfc for any positive argument.
_ERFC_SCALE: Final = 0.3275911
_ERFC: Final = (0, 0.254829592, -0.284496736, 1.421413741, -1.453152027, 1.061405429)
_ERF_SERIES: Final = [
    2 / math.sqrt(math.pi) * (-1) ** n / (math.factorial(n) * (2 * n + 1)) for n in range(7)
]
_EXPM1_SERIES: Final = [1 / math.factorial(n + 1) for n in range(9)]
_ATANH_SERIES: Final = [2 / (2 * n + 1) for n in range(7)]
_SERIES_BELOW: Final = 0.5


def evaluate(code: Lowering, name: str, *operands: Scalar) -> Scalar:
    """`name` is that of an op of the `math` dialect."""
    type_, function = operands[0].type, LIBRARIES[code.math_library].get(name)
    if type_.bits == 16:
        # Devices that compute with halves do not all have a library for them.
        widened = [convert_float(code, operand, FLOATS[32]) for operand in operands]
        return convert_float(code, evaluate(code, name, *widened), type_)
    if function is None:
        return COMPOSED[name](code, *operands)
    if type_.bits == 64 and code.target == "vulkan" and function not in _GLSL_DOUBLES:
        raise Unsupported(f"Vulkan has no {function} of f64")
    return code.library(function, *operands)


def _with(code: Lowering, instruction: str, value: Scalar, number: float) -> Scalar:
    return code.apply(instruction, value, code.real(number, value.type))


def _polynomial(code: Lowering, x: Scalar, coefficients: Sequence[float]) -> Scalar:
    total = code.real(coefficients[-1], x.type)
    for coefficient in reversed(coefficients[:-1]):
        total = _with(code, "OpFAdd", code.apply("OpFMul", total, x), coefficient)
    return total


def _odd_series(code: Lowering, x: Scalar, coefficients: Sequence[float]) -> Scalar:
    return code.apply("OpFMul", x, _polynomial(code, code.apply("OpFMul", x, x), coefficients))


def _near_zero(code: Lowering, x: Scalar, series: Scalar, elsewhere: Scalar) -> Scalar:
    """The plain formulas lose all precision for a small argument."""
    return code.select(
        holds(code, evaluate(code, "absf", x), "olt", _SERIES_BELOW), series, elsewhere
    )


def _copysign(code: Lowering, magnitude: Scalar, sign: Scalar) -> Scalar:
    bits = INTEGERS[code.bits(sign.type)]
    mask = 1 << code.bits(bits) - 1
    parts = [
        code.apply("OpBitwiseAnd", code.bitcast(value, bits), code.constant(kept, bits))
        for value, kept in ((magnitude, mask - 1), (sign, mask))
    ]
    return code.bitcast(code.apply("OpBitwiseOr", *parts), sign.type)


def _round(code: Lowering, x: Scalar) -> Scalar:
    size = evaluate(code, "absf", x)
    whole = evaluate(code, "floor", size)
    goes_up = holds(code, code.apply("OpFSub", size, whole), "oge", 0.5)
    return _copysign(code, code.select(goes_up, _with(code, "OpFAdd", whole, 1), whole), x)


def _tail(code: Lowering, x: Scalar) -> Scalar:
    """erfc of the magnitude."""
    denominator = _polynomial(code, evaluate(code, "absf", x), (1, _ERFC_SCALE))
    t = code.apply("OpFDiv", code.real(1, x.type), denominator)
    decay = evaluate(code, "exp", code.apply("OpFNegate", code.apply("OpFMul", x, x)))
    return code.apply("OpFMul", _polynomial(code, t, _ERFC), decay)


def _erf(code: Lowering, x: Scalar) -> Scalar:
    far = _copysign(code, _with(code, "OpFSub", _tail(code, x), 1), x)
    return _near_zero(code, x, _odd_series(code, x, _ERF_SERIES), far)


def _erfc(code: Lowering, x: Scalar) -> Scalar:
    tail = _tail(code, x)
    return code.select(holds(code, x, "olt", 0), _polynomial(code, tail, (2, -1)), tail)


def _expm1(code: Lowering, x: Scalar) -> Scalar:
    series = code.apply("OpFMul", x, _polynomial(code, x, _EXPM1_SERIES))
    return _near_zero(code, x, series, _with(code, "OpFSub", evaluate(code, "exp", x), 1))


def _log1p(code: Lowering, x: Scalar) -> Scalar:
    series = _odd_series(code, code.apply("OpFDiv", x, _with(code, "OpFAdd", x, 2)), _ATANH_SERIES)
    return _near_zero(code, x, series, evaluate(code, "log", _with(code, "OpFAdd", x, 1)))


def _log10(code: Lowering, x: Scalar) -> Scalar:
    return _with(code, "OpFMul", evaluate(code, "log2", x), math.log10(2))


def _cbrt(code: Lowering, x: Scalar) -> Scalar:
    root = evaluate(code, "positive_power", evaluate(code, "absf", x), code.real(1 / 3, x.type))
    return _copysign(code, root, x)


def _power(code: Lowering, base: Scalar, exponent: Scalar) -> Scalar:
    """GLSL's `Pow` is undefined for a negative base, and for zero unless the power is positive."""

    def number(value: float) -> Scalar:
        return code.real(value, base.type)

    def is_fraction(value: Scalar) -> Scalar:
        return compare_floats(code, "one", value, evaluate(code, "floor", value))

    size = evaluate(code, "absf", base)
    result = evaluate(code, "positive_power", size, exponent)
    of_zero = code.select(holds(code, exponent, "olt", 0), number(math.inf), number(0))
    result = code.select(holds(code, base, "oeq", 0), of_zero, result)
    result = code.select(holds(code, size, "oeq", 1), size, result)
    is_odd = is_fraction(_with(code, "OpFMul", exponent, 0.5))
    signed = code.select(is_odd, _copysign(code, result, base), result)
    has_no_root = both(code, holds(code, base, "olt", 0), holds(code, base, "ogt", -math.inf))
    of_fraction = code.select(has_no_root, number(math.nan), result)
    result = code.select(is_fraction(exponent), of_fraction, signed)
    result = code.select(compare_floats(code, "uno", base, exponent), number(math.nan), result)
    is_one = code.test("OpLogicalOr", holds(code, exponent, "oeq", 0), holds(code, base, "oeq", 1))
    return code.select(is_one, number(1), result)


COMPOSED: Final[dict[str, Callable[..., Scalar]]] = {
    "cbrt": _cbrt,
    "copysign": _copysign,
    "erf": _erf,
    "erfc": _erfc,
    "expm1": _expm1,
    "log10": _log10,
    "log1p": _log1p,
    "powf": _power,
    "round": _round,
}
