"""Conversions to and from floats.

A `bf16` is an integer that holds the upper half of an `f32`, so it needs nothing of a device.
Nor does an `f16` in a module that only moves and converts them: it is held in an integer too.
"""

from typing import Final

from kernvet.engine.backend.builder import Id
from kernvet.engine.backend.lowering import Lowering
from kernvet.engine.backend.memory import variable
from kernvet.engine.backend.values import (
    BFLOAT,
    FLOATS,
    INTEGERS,
    WORD,
    Scalar,
    holder,
    is_odd,
    vector_of,
)
from kernvet.engine.ir.types import Type

_SINGLE: Final = FLOATS[32]
_QUIET_BIT: Final = 1 << 22


def convert_float(code: Lowering, value: Scalar, type_: Type) -> Scalar:
    """To the nearest, and to the even one of two."""
    if value.type.spelling == type_.spelling:
        return value
    if code.is_held(value.type):
        bits = code.bitcast(value, INTEGERS[16])
        widen = _from_upper_half if value.type.spelling == BFLOAT else _from_half
        return convert_float(code, widen(code, bits), type_)
    if not code.is_held(type_):
        return code.compute("OpFConvert", type_, value)
    is_double = value.type.bits == 64
    single = _odd_single(code, value) if is_double else convert_float(code, value, _SINGLE)
    narrow = _upper_half if type_.spelling == BFLOAT else _to_half
    return code.bitcast(narrow(code, single), type_)


def computable(code: Lowering, value: Scalar) -> Scalar:
    """A held float as an `f32`, which has so many more digits that rounding twice does no harm."""
    return convert_float(code, value, _SINGLE) if code.is_held(value.type) else value


def integer_to_float(code: Lowering, value: Scalar, type_: Type, signed: bool) -> Scalar:
    value = code.resize(value, _convertible(value.type), signed)
    name = "OpConvertSToF" if signed else "OpConvertUToF"
    if not code.is_held(type_):
        return code.compute(name, type_, value)
    single = code.compute(name, _SINGLE, _odd_integer(code, value, signed))
    return convert_float(code, single, type_)


def float_to_integer(code: Lowering, value: Scalar, type_: Type, signed: bool) -> Scalar:
    name = "OpConvertFToS" if signed else "OpConvertFToU"
    return code.resize(code.compute(name, _convertible(type_), computable(code, value)), type_)


def _convertible(integer: Type) -> Type:
    return WORD if integer.kind == "bool" else holder(integer) if is_odd(integer) else integer


def _with(code: Lowering, name: str, value: Scalar, number: int) -> Scalar:
    return code.apply(name, value, code.constant(number, value.type))


def _from_half(code: Lowering, bits: Scalar) -> Scalar:
    if code.target == "opencl":
        cell, pointer = _half_cell(code)
        code.emit("OpStore", cell, bits.id)
        return _call(code, "vload_half", _SINGLE, code.index(0).id, pointer)
    pair = _call(code, "UnpackHalf2x16", vector_of(_SINGLE, 2), code.resize(bits, WORD).id)
    return Scalar(code.result("OpCompositeExtract", code.type(_SINGLE), pair.id, 0), _SINGLE)


def _to_half(code: Lowering, single: Scalar) -> Scalar:
    bits = INTEGERS[16]
    if code.target == "opencl":
        (cell, pointer), void = _half_cell(code), code.builder.declare("OpTypeVoid")
        function = code.builder.extended(code.math_library, "vstore_half")
        code.result("OpExtInst", void, *function, single.id, code.index(0).id, pointer)
        return Scalar(code.result("OpLoad", code.type(bits), cell), bits)
    pair = code.compute("OpCompositeConstruct", vector_of(_SINGLE, 2), single, single)
    return code.resize(_call(code, "PackHalf2x16", WORD, pair.id), bits)


def _half_cell(code: Lowering) -> tuple[Id, Id]:
    """OpenCL converts halves only in memory: a private integer, and its address as a half's."""
    cell = variable(code, "Function", INTEGERS[16], 1)
    as_half = code.result("OpBitcast", code.pointer_type("Function", code.half_in_memory()), cell)
    return code.elements(cell, "Function", INTEGERS[16]).pointer, as_half


def _call(code: Lowering, name: str, type_: Type, *operands: Id) -> Scalar:
    function = code.builder.extended(code.math_library, name)
    return Scalar(code.result("OpExtInst", code.type(type_), *function, *operands), type_)


def _from_upper_half(code: Lowering, bits: Scalar) -> Scalar:
    return code.bitcast(_with(code, "OpShiftLeftLogical", code.resize(bits, WORD), 16), _SINGLE)


def _upper_half(code: Lowering, single: Scalar) -> Scalar:
    word = code.bitcast(single, WORD)
    parity = _with(code, "OpBitwiseAnd", _with(code, "OpShiftRightLogical", word, 16), 1)
    rounded = code.add(word, _with(code, "OpIAdd", parity, 0x7FFF))
    quiet = _with(code, "OpBitwiseOr", word, _QUIET_BIT)
    chosen = code.select(code.test("OpIsNan", single), quiet, rounded)
    return code.resize(_with(code, "OpShiftRightLogical", chosen, 16), INTEGERS[16])


def _odd_single(code: Lowering, double: Scalar) -> Scalar:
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


def _odd_integer(code: Lowering, value: Scalar, signed: bool) -> Scalar:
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
