"""The `math` dialect. Functions are computed with 64 bits, and then rounded."""

import math
from fractions import Fraction
from typing import Any, Final

import numpy as np

from kernvet.engine.ir.program import Op
from kernvet.engine.runtime.host.interpreter import Compute, elementwise
from kernvet.engine.runtime.host.machine import Fault
from kernvet.engine.runtime.host.values import bits_of, float_of, mask_of, wrapping


def _fused(a: Any, b: Any, c: Any) -> Any:
    rough = a * b + c
    exact = Fraction(a) * Fraction(b) + Fraction(c) if np.isfinite(rough) else 0
    return float(exact) if exact else rough


def _round(x: Any) -> Any:
    """Halves go away from zero."""
    return np.trunc(x) + np.copysign(abs(x - np.trunc(x)) >= 0.5, x)


_AS_IN_NUMPY: Final = """cbrt ceil copysign cos cosh exp exp2 expm1 floor log log10 log1p log2 sin
    sinh sqrt tan tanh trunc"""
_FUNCTIONS: Final[dict[str, Compute]] = {
    **{name: getattr(np, name) for name in _AS_IN_NUMPY.split()},
    **{f"a{f}": getattr(np, f"arc{f}") for f in "cos cosh sin sinh tan tan2 tanh".split()},
    "absf": np.abs,
    "clampf": np.clip,
    "erf": math.erf,
    "erfc": math.erfc,
    "fma": _fused,
    "fpowi": np.float_power,
    # np.power takes a square root for 0.5, which differs at -inf and -0.
    "powf": np.float_power,
    "round": _round,
    "roundeven": np.rint,
    "rsqrt": lambda x: 1 / np.sqrt(x),
}
_COUNTS: Final[dict[str, Compute]] = {
    "math.ctlz": lambda x, bits: bits - x.bit_length(),
    "math.cttz": lambda x, bits: (x & -x).bit_length() - 1 if x else bits,
    "math.ctpop": lambda x, _: x.bit_count(),
}


@elementwise(*(f"math.{name}" for name in _FUNCTIONS))
def _function(op: Op) -> Compute:
    function, rounded = _FUNCTIONS[op.name.removeprefix("math.")], float_of(op.result_types[0])
    return lambda *values: rounded(function(*map(np.float64, values)))


@elementwise("math.isfinite", "math.isinf", "math.isnan")
def _classify(op: Op) -> Compute:
    holds = getattr(math, op.name.removeprefix("math."))
    return lambda value: -holds(value)


@elementwise(*_COUNTS)
def _count(op: Op) -> Compute:
    [type_], count = op.result_types, _COUNTS[op.name]
    wrap, mask, bits = wrapping(type_), mask_of(type_), bits_of(type_)
    return lambda value: wrap(count(value & mask, bits))


@elementwise("math.ipowi")
def _integer_power(op: Op) -> Compute:
    wrap, modulus = wrapping(op.result_types[0]), mask_of(op.result_types[0]) + 1

    def power(base: int, exponent: int) -> int:
        if exponent < 0 and not base:
            raise Fault("it divides by zero")
        return wrap(pow(base, abs(exponent), modulus)) if exponent >= 0 or abs(base) == 1 else 0

    return power


@elementwise("math.absi")
def _absolute(op: Op) -> Compute:
    wrap = wrapping(op.result_types[0])
    return lambda value: wrap(abs(value))
