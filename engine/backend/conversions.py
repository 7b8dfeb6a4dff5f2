"""Conversions to and from floats.

A `bf16` is an integer that holds the upper half of an `f32`, so it needs nothing of a device.
"""

from typing import Final

from kernvet.engine.backend.emitter import Emitter
from kernvet.engine.backend.values import BFLOAT, FLOATS, INTEGERS, WORD, Scalar, holder, is_odd
from kernvet.engine.ir.types import Type

_SINGLE: Final = FLOATS[32]
_QUIET_BIT: Final = 1 << 22


def convert_float(code: Emitter, value: Scalar, type_: Type) -> Scalar:
    """To the nearest, and to the even one of two."""
    if value.type.spelling == type_.spelling:
        return value
    if value.type.spelling == BFLOAT:
        word = code.resize(code.bitcast(value, INTEGERS[16]), WORD)
        single = code.bitcast(_with(code, "OpShiftLeftLogical", word, 16), _SINGLE)
        return convert_float(code, single, type_)
    if type_.spelling != BFLOAT:
        return code.compute("OpFConvert", type_, value)
    is_double = value.type.bits == 64
    single = _odd_single(code, value) if is_double else convert_float(code, value, _SINGLE)
    return code.bitcast(_upper_half(code, single), type_)


def computable(code: Emitter, value: Scalar) -> Scalar:
    """A `bf16` as an `f32`, which has so many more digits that rounding twice does no harm."""
    return convert_float(code, value, _SINGLE) if value.type.spelling == BFLOAT else value


def integer_to_float(code: Emitter, value: Scalar, type_: Type, signed: bool) -> Scalar:
    value = code.resize(value, _convertible(value.type), signed)
    name = "OpConvertSToF" if signed else "OpConvertUToF"
    if type_.spelling != BFLOAT:
        return code.compute(name, type_, value)
    single = code.compute(name, _SINGLE, _odd_integer(code, value, signed))
    return convert_float(code, single, type_)


def float_to_integer(code: Emitter, value: Scalar, type_: Type, signed: bool) -> Scalar:
    name = "OpConvertFToS" if signed else "OpConvertFToU"
    return code.resize(code.compute(name, _convertible(type_), computable(code, value)), type_)


def _convertible(integer: Type) -> Type:
    return WORD if integer.kind == "bool" else holder(integer) if is_odd(integer) else integer


def _with(code: Emitter, name: str, value: Scalar, number: int) -> Scalar:
    return code.apply(name, value, code.constant(number, value.type))


def _upper_half(code: Emitter, single: Scalar) -> Scalar:
    word = code.bitcast(single, WORD)
    parity = _with(code, "OpBitwiseAnd", _with(code, "OpShiftRightLogical", word, 16), 1)
    rounded = code.add(word, _with(code, "OpIAdd", parity, 0x7FFF))
    quiet = _with(code, "OpBitwiseOr", word, _QUIET_BIT)
    chosen = code.select(code.test("OpIsNan", single), quiet, rounded)
    return code.resize(_with(code, "OpShiftRightLogical", chosen, 16), INTEGERS[16])


def _odd_single(code: Emitter, double: Scalar) -> Scalar:
    """Rounded to the odd neighbour, so that a second rounding gives what a single one would."""
    word = code.bitcast(nearest := code.compute("OpFConvert", _SINGLE, double), WORD)
    back = code.compute("OpFConvert", double.type, nearest)
    is_inexact = code.test("OpFOrdNotEqual", back, double)
    is_positive = code.test("OpFOrdGreaterThan", double, code.real(0, double.type))
    is_outward = code.test(
        "OpLogicalEqual", code.test("OpFOrdGreaterThan", back, double), is_positive
    )
    truncated = code.apply("OpISub", word, code.resize(is_outward, WORD))
    odd = _with(code, "OpBitwiseOr", truncated, 1)
    return code.bitcast(code.select(is_inexact, odd, word), _SINGLE)


def _odd_integer(code: Emitter, value: Scalar, signed: bool) -> Scalar:
    """Likewise: low bytes are folded into the bit above them until an `f32` holds the rest."""
    size = value
    if signed:
        is_negative = code.test("OpSLessThan", value, code.constant(0, value.type))
        size = code.select(is_negative, code.apply("OpSNegate", value), value)
    for dropped in range(8, code.bits(value.type) - 16, 8):
        low = (1 << dropped) - 1
        carry = _with(code, "OpIAdd", _with(code, "OpBitwiseAnd", value, low), low)
        folded = _with(code, "OpBitwiseAnd", code.apply("OpBitwiseOr", value, carry), ~low)
        is_large = code.test("OpUGreaterThan", size, code.constant(1 << dropped + 16, size.type))
        value = code.select(is_large, folded, value)
    return value
