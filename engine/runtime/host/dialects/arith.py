"""The `arith` and `index` dialects. What MLIR leaves undefined, such as x / 0, is a fault."""

import operator
from typing import Any, Final

import numpy as np

from kernvet.engine.ir.decoding import keyword
from kernvet.engine.ir.dense import dense_bytes, scalar_bytes
from kernvet.engine.ir.enumerations import FLOAT_PREDICATES, INTEGER_PREDICATES, ROUNDING_MODES
from kernvet.engine.ir.program import Op
from kernvet.engine.runtime.host.interpreter import Compute, computes, elementwise
from kernvet.engine.runtime.host.machine import Fault
from kernvet.engine.runtime.host.values import (
    bits_of,
    float_of,
    from_bytes,
    mask_of,
    to_bytes,
    wrapping,
)


def _quotient(a: int, b: int) -> int:
    return a // b if (a < 0) == (b < 0) else -(-a // b)


def _ceiling(a: int, b: int) -> int:
    return -(-a // b)


_SIGNED: Final[dict[str, Compute]] = {
    "addi": operator.add,
    "subi": operator.sub,
    "muli": operator.mul,
    "andi": operator.and_,
    "ori": operator.or_,
    "xori": operator.xor,
    "divsi": _quotient,
    "remsi": lambda a, b: a - b * _quotient(a, b),
    "floordivsi": operator.floordiv,
    "ceildivsi": _ceiling,
    "minsi": min,
    "maxsi": max,
}
_UNSIGNED: Final[dict[str, Compute]] = {
    "divui": operator.floordiv,
    "remui": operator.mod,
    "ceildivui": _ceiling,
    "minui": min,
    "maxui": max,
}
_SHIFTS: Final = ("shli", "shrsi", "shrui")
_INTEGER_OPS: Final = {
    spelled: name
    for name in (*_SIGNED, *_UNSIGNED, *_SHIFTS)
    for spelled in (f"arith.{name}", f"index.{name.removesuffix('i')}")
}


def _least(a: Any, b: Any) -> Any:
    return a if a != a or a < b or (a == b and np.signbit(a)) else b


def _greatest(a: Any, b: Any) -> Any:
    return a if a != a or a > b or (a == b and np.signbit(b)) else b


_FLOAT_OPS: Final[dict[str, Compute]] = {
    "arith.addf": operator.add,
    "arith.subf": operator.sub,
    "arith.mulf": operator.mul,
    "arith.divf": operator.truediv,
    "arith.remf": np.fmod,
    "arith.negf": operator.neg,
    "arith.minimumf": _least,
    "arith.maximumf": _greatest,
    "arith.minnumf": np.fmin,
    "arith.maxnumf": np.fmax,
}


@computes("arith.constant", "complex.constant", "index.constant", "index.bool.constant")
def _constant(op: Op) -> Compute:
    [type_] = op.result_types
    decode = dense_bytes if type_.kind == "vector" else scalar_bytes
    value = from_bytes(decode(op.attrs["value"], type_), type_)
    return lambda: value


@computes("index.sizeof")
def _index_bits(op: Op) -> Compute:
    return lambda: bits_of(op.result_types[0])


@computes("ub.poison")
def _poison(op: Op) -> Compute:
    [type_] = op.result_types
    value = from_bytes(bytes(type_.size), type_)
    return lambda: value


@elementwise(*_INTEGER_OPS)
def _integer(op: Op) -> Compute:
    name, type_ = _INTEGER_OPS[op.name], op.result_types[0]
    wrap, mask = wrapping(type_), -1 if name in _SIGNED or name == "shrsi" else mask_of(type_)
    formula = _shift(name, bits_of(type_)) if name in _SHIFTS else (_SIGNED | _UNSIGNED)[name]

    def compute(a: int, b: int) -> int:
        try:
            return wrap(formula(a & mask, b & mask))
        except ZeroDivisionError:
            raise Fault("it divides by zero") from None

    return compute


def _shift(name: str, bits: int) -> Compute:
    # Too long a shift gives poison, which is no fault while a select discards it.
    move = operator.lshift if name == "shli" else operator.rshift
    return lambda value, places: move(value, places if 0 <= places < bits else bits)


@elementwise("arith.addui_extended", "arith.mului_extended", "arith.mulsi_extended")
def _extended(op: Op) -> Compute:
    (low, high), bits = map(wrapping, op.result_types), bits_of(op.result_types[0])
    mask = -1 if op.name == "arith.mulsi_extended" else mask_of(op.result_types[0])
    combine = operator.add if op.name == "arith.addui_extended" else operator.mul
    return lambda a, b: (low(whole := combine(a & mask, b & mask)), high(whole >> bits))


@elementwise(*_FLOAT_OPS)
def _float(op: Op) -> Compute:
    float_of(op.result_types[0])
    return _FLOAT_OPS[op.name]


@elementwise("arith.cmpi", "index.cmp")
def _compare_integers(op: Op) -> Compute:
    predicate = keyword(op, "pred" if op.name == "index.cmp" else "predicate", INTEGER_PREDICATES)
    mask = mask_of(op.operand_types[0]) if predicate[0] == "u" else -1
    holds = getattr(operator, predicate[-2:])
    return lambda a, b: -holds(a & mask, b & mask)


@elementwise("arith.cmpf")
def _compare_floats(op: Op) -> Compute:
    predicate = keyword(op, "predicate", FLOAT_PREDICATES)
    if_unordered = predicate[0] == "u" or predicate == "true"
    holds = getattr(operator, predicate[1:], lambda _a, _b: predicate in ("ord", "true"))
    return lambda a, b: -int(if_unordered if a != a or b != b else holds(a, b))


@elementwise("arith.select")
def _select(_op: Op) -> Compute:
    return lambda condition, first, second: first if condition else second


@elementwise("arith.extsi", "arith.trunci", "arith.index_cast", "index.casts")
def _signed_cast(op: Op) -> Compute:
    return wrapping(op.result_types[0])


@elementwise("arith.extui", "arith.index_castui", "index.castu")
def _unsigned_cast(op: Op) -> Compute:
    wrap, mask = wrapping(op.result_types[0]), mask_of(op.operand_types[0])
    return lambda value: wrap(value & mask)


@elementwise("arith.fptosi", "arith.fptoui")
def _to_integer(op: Op) -> Compute:
    wrap = wrapping(op.result_types[0])
    return lambda value: wrap(value) if np.isfinite(value) else 0


@elementwise("arith.sitofp", "arith.uitofp")
def _to_float(op: Op) -> Compute:
    convert, mask = float_of(op.result_types[0]), mask_of(op.operand_types[0])
    # By way of a Python float, a long integer would be rounded twice.
    if op.name == "arith.sitofp":
        return lambda value: convert(np.int64(value))
    return lambda value: convert(np.uint64(value & mask))


@elementwise("arith.extf", "arith.truncf")
def _resize_float(op: Op) -> Compute:
    if keyword(op, "roundingmode", ROUNDING_MODES, ROUNDING_MODES[0]) != ROUNDING_MODES[0]:
        raise Fault("the host rounds to the nearest only")
    convert = float_of(op.result_types[0])
    return lambda value: convert(float(value))


@elementwise("arith.bitcast", "complex.bitcast")
def _bitcast(op: Op) -> Compute:
    [source], [result] = op.operand_types, op.result_types
    return lambda value: from_bytes(to_bytes(value, source), result)
