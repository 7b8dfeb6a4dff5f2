"""The `arith` dialect, and `ub.poison`."""

import re

from kernvet.engine.backend import flow
from kernvet.engine.backend.arithmetic import (
    FLOAT_OPERATIONS,
    INTEGER_OPERATIONS,
    compare_floats,
    compare_integers,
    operate,
    product,
)
from kernvet.engine.backend.conversions import (
    computable,
    convert_float,
    float_to_integer,
    integer_to_float,
)
from kernvet.engine.backend.elementwise import elementwise
from kernvet.engine.backend.lowering import Lowering
from kernvet.engine.backend.registry import lowers
from kernvet.engine.backend.values import (
    BOOL,
    INTEGERS,
    WORD,
    MemRef,
    Scalar,
    Unsupported,
    Value,
    Vector,
    expect_types,
    from_lanes,
    is_odd,
    lane_count,
    lane_type,
    lanes_of,
    unsupported_type,
)
from kernvet.engine.ir.decoding import keyword, literal_errors
from kernvet.engine.ir.dense import dense_elements, scalar_bytes
from kernvet.engine.ir.enumerations import FLOAT_PREDICATES, INTEGER_PREDICATES, ROUNDING_MODES
from kernvet.engine.ir.program import Op
from kernvet.engine.ir.types import Type

_IS_SIGNED = {
    "arith.extsi": True,
    "arith.extui": False,
    "arith.trunci": False,
    "arith.index_cast": True,
    "arith.index_castui": False,
    "index.casts": True,
    "index.castu": False,
}
_MAY_CONTRACT = re.compile(r"\b(?:contract|fast)\b(?!math)")


def _result(op: Op) -> Type:
    return lane_type(op.result_types[0])


def _name(op: Op) -> str:
    return op.name.removeprefix("arith.")


@lowers("arith.constant index.constant index.bool.constant", ">[bixfv]", "value")
def _constant(code: Lowering, op: Op) -> list[Value]:
    [type_], value = op.result_types, op.attrs.get("value", "nothing")
    code.type(lane := lane_type(type_))
    with literal_errors():
        is_vector = type_.kind == "vector" and lane_count(type_)
        items = dense_elements(value, type_) if is_vector else [scalar_bytes(value, type_)]
    return [from_lanes(type_, [code.literal(item, lane) for item in items])]


@lowers("ub.poison", ">[bixfcv]", "value")
def _poison(code: Lowering, op: Op) -> list[Value]:
    return [code.zero(op.result_types[0])]


@elementwise([f"arith.{name}" for name in INTEGER_OPERATIONS], "[bix]{2}>.")
@elementwise([f"arith.{name}" for name in FLOAT_OPERATIONS], "ff>.")
def _binary(code: Lowering, op: Op, left: Scalar, right: Scalar) -> Scalar:
    if op.name == "arith.mulf" and not _MAY_CONTRACT.search(str(op.attrs.get("fastmath"))):
        return product(code, left, right)
    return operate(code, _name(op), left, right)


@elementwise("arith.negf", "f>.")
def _negate(code: Lowering, op: Op, value: Scalar) -> Scalar:
    return convert_float(code, code.apply("OpFNegate", computable(code, value)), value.type)


@elementwise("arith.cmpi", "[bix]{2}>.", "predicate")
def _compare_integers(code: Lowering, op: Op, left: Scalar, right: Scalar) -> Scalar:
    return compare_integers(code, keyword(op, "predicate", INTEGER_PREDICATES), left, right)


@elementwise("arith.cmpf", "ff>.", "predicate")
def _compare_floats(code: Lowering, op: Op, left: Scalar, right: Scalar) -> Scalar:
    return compare_floats(code, keyword(op, "predicate", FLOAT_PREDICATES), left, right)


@lowers("arith.select", "b..>.|vvv>v")
def _select(
    code: Lowering, op: Op, condition: Scalar | Vector, one: Value, other: Value
) -> list[Value]:
    expect_types([one, other], [op.result_types[0]] * 2)
    conditions = lanes_of(condition)
    if isinstance(one, MemRef) or isinstance(other, MemRef):
        return flow.choose(code, conditions[0], lambda: [one], lambda: [other], op.result_types)
    lanes = lanes_of(one)
    conditions = conditions if isinstance(condition, Vector) else [condition] * len(lanes)
    expect_types(conditions, [BOOL] * len(lanes))
    return [from_lanes(one.type, list(map(code.select, conditions, lanes, lanes_of(other))))]


@elementwise("arith.addui_extended", "[bix]{2}>..")
def _add_with_carry(code: Lowering, op: Op, left: Scalar, right: Scalar) -> list[Scalar]:
    total = operate(code, "addi", left, right)
    return [total, compare_integers(code, "ult", total, left)]


@elementwise("arith.mulsi_extended arith.mului_extended", "[bix]{2}>..")
def _multiply_in_full(code: Lowering, op: Op, left: Scalar, right: Scalar) -> list[Scalar]:
    type_, bits, is_signed = left.type, code.bits(left.type), op.name == "arith.mulsi_extended"
    low = operate(code, "muli", left, right)
    if bits < 32:
        wide = WORD if bits <= 16 else INTEGERS[64]
        whole = code.multiply(*(code.resize(side, wide, is_signed) for side in (left, right)))
        return [low, code.resize(operate(code, "shrui", whole, code.constant(bits, wide)), type_)]
    if is_odd(type_):
        raise unsupported_type(type_, " in this op")
    if code.target == "opencl":
        return [low, code.library("s_mul_hi" if is_signed else "u_mul_hi", left, right)]
    half = code.type(INTEGERS[bits])
    name = "OpSMulExtended" if is_signed else "OpUMulExtended"
    both = code.result(name, code.builder.declare("OpTypeStruct", half, half), left.id, right.id)
    return [low, Scalar(code.result("OpCompositeExtract", half, both, 1), type_)]


@elementwise(_IS_SIGNED, "[bix]>[bix]")
def _resize(code: Lowering, op: Op, value: Scalar) -> Scalar:
    return code.resize(value, _result(op), _IS_SIGNED[op.name])


@elementwise("arith.extf arith.truncf", "f>f", "roundingmode")
def _convert_float(code: Lowering, op: Op, value: Scalar) -> Scalar:
    if op.attrs.get("roundingmode"):
        mode = keyword(op, "roundingmode", ROUNDING_MODES)
        raise Unsupported(f"the rounding mode {mode} is not supported")
    if value.type.spelling == _result(op).spelling:
        raise Unsupported("it does not change the width")
    return convert_float(code, value, _result(op))


@elementwise("arith.sitofp arith.uitofp", "[bi]>f")
def _to_float(code: Lowering, op: Op, value: Scalar) -> Scalar:
    return integer_to_float(code, value, _result(op), op.name == "arith.sitofp")


@elementwise("arith.fptosi arith.fptoui", "f>[bi]")
def _to_integer(code: Lowering, op: Op, value: Scalar) -> Scalar:
    return float_to_integer(code, value, _result(op), op.name == "arith.fptosi")


@elementwise("arith.bitcast", "[bif]>[bif]")
def _bitcast(code: Lowering, op: Op, value: Scalar) -> Scalar:
    return code.bitcast(value, _result(op))
