"""The `complex` dialect. Functions are computed with 64 bits a part, and then rounded."""

import operator
from typing import Final

import numpy as np

from kernvet.engine.ir.program import Op
from kernvet.engine.runtime.host.interpreter import Compute, computes
from kernvet.engine.runtime.host.values import float_of

_AS_IN_NUMPY: Final = "abs angle conj cos exp expm1 log log1p sin sqrt tan tanh"
_FUNCTIONS: Final[dict[str, Compute]] = {
    **{name: getattr(np, name) for name in _AS_IN_NUMPY.split()},
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "div": operator.truediv,
    "neg": operator.neg,
    "pow": operator.pow,
    "re": np.real,
    "im": np.imag,
    "rsqrt": lambda z: 1 / np.sqrt(z),
    "sign": lambda z: z / abs(z) if z else z,
}


@computes(*(f"complex.{name}" for name in _FUNCTIONS))
def _function(op: Op) -> Compute:
    function, rounded = _FUNCTIONS[op.name.removeprefix("complex.")], float_of(op.result_types[0])
    return lambda *values: rounded(function(*map(np.complex128, values)))


@computes("complex.create")
def _create(op: Op) -> Compute:
    rounded = float_of(op.result_types[0])
    return lambda real, imaginary: rounded(complex(real, imaginary))


@computes("complex.eq", "complex.neq")
def _compare(op: Op) -> Compute:
    holds = operator.eq if op.name == "complex.eq" else operator.ne
    return lambda a, b: -int(holds(a, b))
