"""The binary operations and comparisons of `arith`, by name, for all dialects that have them."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from math import inf, nan
from typing import Final

from kernvet.engine.backend.conversions import computable, convert_float
from kernvet.engine.backend.lowering import Lowering
from kernvet.engine.backend.values import (
    BOOL,
    INTEGERS,
    WORD,
    Scalar,
    Unsupported,
    expect_types,
    is_odd,
)
from kernvet.engine.ir.types import Type

Operation = Callable[[Lowering, Scalar, Scalar], Scalar]

_ORDERS: Final = {
    "lt": "LessThan",
    "le": "LessThanEqual",
    "gt": "GreaterThan",
    "ge": "GreaterThanEqual",
}
_INTEGER_COMPARISONS: Final = {
    "eq": "OpIEqual",
    "ne": "OpINotEqual",
    **{s + key: f"Op{s.upper()}{order}" for s in "su" for key, order in _ORDERS.items()},
}
_FLOAT_RELATIONS: Final = {"eq": "Equal", "ne": "NotEqual", **_ORDERS}
_LOGICAL: Final = {"andi": "OpLogicalAnd", "ori": "OpLogicalOr", "xori": "OpLogicalNotEqual"}


def widened(code: Lowering, value: Scalar, signed: bool = False) -> Scalar:
    """An integer, in a type that SPIR-V computes with."""
    if value.type.kind != "bool" and not is_odd(value.type):
        return value
    return code.resize(value, WORD if code.bits(value.type) < 32 else INTEGERS[64], signed)


def compare_integers(code: Lowering, predicate: str, left: Scalar, right: Scalar) -> Scalar:
    left, right = (widened(code, side, predicate[0] == "s") for side in (left, right))
    return code.test(_INTEGER_COMPARISONS[predicate], left, right)


def compare_floats(code: Lowering, predicate: str, left: Scalar, right: Scalar) -> Scalar:
    if predicate in ("false", "true"):
        return code.constant(predicate == "true", BOOL)
    left, right = computable(code, left), computable(code, right)
    if predicate in ("ord", "uno"):
        either = code.test("OpLogicalOr", code.test("OpIsNan", left), code.test("OpIsNan", right))
        return either if predicate == "uno" else code.test("OpLogicalNot", either)
    order = "Ord" if predicate[0] == "o" else "Unord"
    return code.test(f"OpF{order}{_FLOAT_RELATIONS[predicate[1:]]}", left, right)


def holds(code: Lowering, value: Scalar, predicate: str, number: float) -> Scalar:
    """Compares a float with a constant."""
    return compare_floats(code, predicate, value, code.real(number, value.type))


def _instruction(name: str) -> Operation:
    return lambda code, left, right: code.apply(name, left, right)


def _extreme(predicate: str, code: Lowering, left: Scalar, right: Scalar) -> Scalar:
    chosen = code.select(compare_integers(code, predicate, left, right), left, right)
    bounds = [left.known, right.known, *([left.most, right.most] if predicate == "slt" else [])]
    if predicate.endswith("lt") and (known := [n for n in bounds if n is not None and n >= 0]):
        return replace(chosen, most=min(known))
    return chosen


def _rounded_division(direction: int, code: Lowering, left: Scalar, right: Scalar) -> Scalar:
    """`OpSDiv` truncates, so an inexact quotient whose sign is `direction` takes one more step."""
    zero, quotient = code.constant(0, left.type), code.apply("OpSDiv", left, right)
    is_inexact = code.test("OpINotEqual", code.multiply(quotient, right), left)
    signs = code.apply("OpBitwiseXor", left, right)
    has_sign = compare_integers(code, "sge" if direction > 0 else "slt", signs, zero)
    steps = code.test("OpLogicalAnd", is_inexact, has_sign)
    return code.add(quotient, code.resize(steps, left.type, signed=direction < 0))


def _unsigned_ceiling(code: Lowering, left: Scalar, right: Scalar) -> Scalar:
    quotient = code.apply("OpUDiv", left, right)
    is_inexact = code.test("OpINotEqual", code.multiply(quotient, right), left)
    return code.add(quotient, code.resize(is_inexact, left.type))


def _extreme_float(
    predicate: str, bitwise: str, code: Lowering, left: Scalar, right: Scalar
) -> Scalar:
    """IEEE 754's `minimum` and `maximum`: a NaN wins, and -0 is less than +0."""
    bits = INTEGERS[code.bits(left.type)]
    # Equal numbers have the same bits, but for the sign of a zero.
    merged = code.apply(bitwise, code.bitcast(left, bits), code.bitcast(right, bits))
    wins = compare_floats(code, predicate, left, right)
    picked = code.select(code.test("OpLogicalOr", wins, code.test("OpIsNan", left)), left, right)
    are_equal = compare_floats(code, "oeq", left, right)
    return code.select(are_equal, code.bitcast(merged, left.type), picked)


def _extreme_number(predicate: str, code: Lowering, left: Scalar, right: Scalar) -> Scalar:
    """A NaN loses."""
    wins = compare_floats(code, predicate, left, right)
    return code.select(code.test("OpLogicalOr", wins, code.test("OpIsNan", right)), left, right)


INTEGER_OPERATIONS: Final[dict[str, Operation]] = {
    "addi": lambda code, left, right: code.add(left, right),
    "subi": _instruction("OpISub"),
    "muli": lambda code, left, right: code.multiply(left, right),
    "divsi": _instruction("OpSDiv"),
    "divui": _instruction("OpUDiv"),
    "remsi": _instruction("OpSRem"),
    "remui": _instruction("OpUMod"),
    "ceildivsi": partial(_rounded_division, 1),
    "floordivsi": partial(_rounded_division, -1),
    "ceildivui": _unsigned_ceiling,
    "andi": _instruction("OpBitwiseAnd"),
    "ori": _instruction("OpBitwiseOr"),
    "xori": _instruction("OpBitwiseXor"),
    "shli": _instruction("OpShiftLeftLogical"),
    "shrsi": _instruction("OpShiftRightArithmetic"),
    "shrui": _instruction("OpShiftRightLogical"),
    "minsi": partial(_extreme, "slt"),
    "minui": partial(_extreme, "ult"),
    "maxsi": partial(_extreme, "sgt"),
    "maxui": partial(_extreme, "ugt"),
}
FLOAT_OPERATIONS: Final[dict[str, Operation]] = {
    "addf": _instruction("OpFAdd"),
    "subf": _instruction("OpFSub"),
    "mulf": _instruction("OpFMul"),
    "divf": _instruction("OpFDiv"),
    "remf": _instruction("OpFRem"),
    "minimumf": partial(_extreme_float, "olt", "OpBitwiseOr"),
    "maximumf": partial(_extreme_float, "ogt", "OpBitwiseAnd"),
    "minnumf": partial(_extreme_number, "olt"),
    "maxnumf": partial(_extreme_number, "ogt"),
}


def operate(code: Lowering, name: str, left: Scalar, right: Scalar) -> Scalar:
    type_ = left.type
    expect_types([right], [type_])
    operations = FLOAT_OPERATIONS if type_.kind == "float" else INTEGER_OPERATIONS
    if name not in operations:
        raise Unsupported(f"{name} does not apply to {type_.spelling}")
    if type_.kind == "float":
        result = operations[name](code, computable(code, left), computable(code, right))
        return convert_float(code, result, type_)
    if type_.kind == "bool" and name in _LOGICAL:
        return code.test(_LOGICAL[name], left, right)
    left, right = (widened(code, side, name.endswith("si")) for side in (left, right))
    result = operations[name](code, left, right)
    return result if left.type.spelling == type_.spelling else code.resize(result, type_)


def product(code: Lowering, left: Scalar, right: Scalar) -> Scalar:
    """Of integers, or of floats; that is never fused into a sum."""
    is_float = left.type.kind == "float"
    result = operate(code, "mulf" if is_float else "muli", left, right)
    if is_float and not code.is_held(result.type):
        code.keep_rounding(result)
    return result


def both(code: Lowering, left: Scalar, right: Scalar) -> Scalar:
    """`and` of conditions, which is known if they are."""
    if left.known is not None:
        return right if left.known else left
    return (
        both(code, right, left) if right.known is not None else operate(code, "andi", left, right)
    )


def reduce(code: Lowering, kind: str, left: Scalar, right: Scalar) -> Scalar:
    if kind == "mul":
        return product(code, left, right)
    suffix = "" if len(kind) > 3 else "f" if left.type.kind == "float" else "i"
    return operate(code, kind + suffix, left, right)


def identity(code: Lowering, kind: str, type_: Type) -> Scalar:
    """What `reduce` may combine with any value, and leave that as it is."""
    if type_.kind == "float":
        reals = {"add": -0.0, "mul": 1.0, "minimumf": inf, "maximumf": -inf}
        return code.real(reals.get(kind, nan), type_)
    code.type(type_)
    sign = 1 << code.bits(type_) - 1
    integers = {"mul": 1, "and": -1, "minui": -1, "minsi": sign - 1, "maxsi": sign}
    return code.constant(integers.get(kind, 0), type_)
