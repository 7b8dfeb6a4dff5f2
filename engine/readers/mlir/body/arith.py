"""The `arith`, `index`, `math`, `complex` and `ub` dialects."""

from typing import Final

from kernvet.engine.ir.attributes import Tagged, Value
from kernvet.engine.ir.body import Instruction, Opcode
from kernvet.engine.ir.dense import dense_elements
from kernvet.engine.ir.enumerations import INTEGER_PREDICATES
from kernvet.engine.ir.program import Op
from kernvet.engine.ir.types import Type
from kernvet.engine.readers.mlir.body.attributes import integer_in, keyword_in
from kernvet.engine.readers.mlir.body.lowering import Lowering, Number, Values, lowers, result_type
from kernvet.engine.readers.mlir.form import SYNTAXES
from kernvet.engine.readers.ssa import MOST_PARTS, integer

_BINARIES: Final = {
    Opcode.ADD: "arith.addi index.add llvm.add",
    Opcode.SUB: "arith.subi index.sub llvm.sub",
    Opcode.MUL: "arith.muli index.mul llvm.mul",
    Opcode.SDIV: "arith.divsi index.divs llvm.sdiv",
    Opcode.UDIV: "arith.divui index.divu llvm.udiv",
    Opcode.SREM: "arith.remsi index.rems llvm.srem",
    Opcode.UREM: "arith.remui index.remu llvm.urem",
    Opcode.SHL: "arith.shli index.shl llvm.shl",
    Opcode.LSHR: "arith.shrui index.shru llvm.lshr",
    Opcode.ASHR: "arith.shrsi index.shrs llvm.ashr",
    Opcode.AND: "arith.andi index.and llvm.and",
    Opcode.OR: "arith.ori index.or llvm.or",
    Opcode.XOR: "arith.xori index.xor llvm.xor",
    Opcode.SMIN: "arith.minsi index.mins llvm.intr.smin spirv.CL.s_min spirv.GL.SMin",
    Opcode.SMAX: "arith.maxsi index.maxs llvm.intr.smax spirv.CL.s_max spirv.GL.SMax",
    Opcode.UMIN: "arith.minui index.minu llvm.intr.umin spirv.CL.u_min spirv.GL.UMin",
    Opcode.UMAX: "arith.maxui index.maxu llvm.intr.umax spirv.CL.u_max spirv.GL.UMax",
}
_OPCODES: Final = {name: opcode for opcode, names in _BINARIES.items() for name in names.split()}
_SIGNED_RESIZES: Final = "arith.extsi arith.index_cast index.casts llvm.sext spirv.SConvert".split()
_UNSIGNED_RESIZES: Final = (
    "arith.extui arith.index_castui arith.trunci index.castu llvm.trunc llvm.zext spirv.UConvert"
).split()
_COMPLEX: Final = "add conj constant create div mul neg sub"


@lowers(*(name for name in SYNTAXES if name.startswith(("arith.", "math.", "index."))))
def pure(to: Lowering, op: Op, args: Values) -> Values:
    """Also the default of these dialects, for the ops that nothing below lowers exactly."""
    types = op.result_types if op.understood else [result_type(op)] * len(op.results)
    return [to.add(Opcode.PURE, args, type_) for type_ in types]


lowers(*(f"complex.{name}" for name in _COMPLEX.split()), skimmed=True)(pure)


@lowers(*_OPCODES, skimmed=True)
def _binary(to: Lowering, op: Op, args: Values) -> Values:
    left, right = args
    return [to.add(_OPCODES[op.name], (left, right), result_type(op))]


@lowers("arith.constant", "index.constant", "index.bool.constant", "spirv.Constant")
def constant(to: Lowering, op: Op, args: Values) -> Values:
    return [literal(to, op.attrs["value"], result_type(op))]


def literal(to: Lowering, value: Value, type_: Type) -> Instruction:
    if isinstance(value, int) and type_.kind in ("bool", "int", "index"):
        return to.add(Opcode.CONSTANT, (), type_, to.filled(int(value), type_).detail)
    if isinstance(value, float):
        return to.add(Opcode.CONSTANT, (), type_, value)
    lane = type_.element
    is_short = type_.kind == "vector" and 0 < (type_.count or 0) <= MOST_PARTS
    is_dense = isinstance(value, Tagged) and value.name == "dense"
    if is_dense and is_short and lane and lane.kind != "float":
        numbers = [int.from_bytes(item, "little") for item in dense_elements(value, type_)]
        return to.compose([integer(number, lane) for number in numbers], type_)
    return to.add(Opcode.PURE, (), type_)


@lowers("ub.poison", "llvm.mlir.undef", "llvm.mlir.poison", "spirv.Undef", skimmed=True)
def _undefined(to: Lowering, op: Op, args: Values) -> Values:
    return [to.add(Opcode.UNDEFINED, (), result_type(op))]


@lowers("arith.cmpi")
def compare(to: Lowering, op: Op, args: Values) -> Values:
    left, right = args
    predicate = INTEGER_PREDICATES[integer_in(op.attrs["predicate"])]
    return [to.add(Opcode.COMPARE, (left, right), result_type(op), predicate)]


@lowers("index.cmp")
def _compare_indices(to: Lowering, op: Op, args: Values) -> Values:
    left, right = args
    position = INTEGER_PREDICATES.index(keyword_in(op.attrs["pred"]))
    return [to.compare(INTEGER_PREDICATES[position], left, right)]


@lowers("arith.select", "llvm.select", "spirv.Select", skimmed=True)
def _select(to: Lowering, op: Op, args: Values) -> Values:
    condition, chosen, other = args
    return [to.add(Opcode.SELECT, (condition, chosen, other), result_type(op))]


@lowers(*_SIGNED_RESIZES, *_UNSIGNED_RESIZES, skimmed=True)
def _resize(to: Lowering, op: Op, args: Values) -> Values:
    [value] = args
    return [to.resize(value, result_type(op), is_signed=op.name in _SIGNED_RESIZES)]


@lowers("arith.bitcast", "builtin.unrealized_conversion_cast")
def cast(to: Lowering, op: Op, args: Values) -> Values:
    [value] = args
    return [to.add(Opcode.CAST, (value,), result_type(op))]


@lowers("arith.floordivsi", "index.floordivs")
def _floor_divide(to: Lowering, op: Op, args: Values) -> Values:
    dividend, divisor = args
    return pure(to, op, args) if dividend.type.element else [floor_divide(to, dividend, divisor)]


@lowers("arith.ceildivsi", "index.ceildivs")
def _ceil_divide(to: Lowering, op: Op, args: Values) -> Values:
    dividend, divisor = args
    return pure(to, op, args) if dividend.type.element else [ceil_divide(to, dividend, divisor)]


@lowers("arith.ceildivui", "index.ceildivu")
def _ceil_divide_unsigned(to: Lowering, op: Op, args: Values) -> Values:
    dividend, divisor = args
    if dividend.type.element:
        return pure(to, op, args)
    is_inexact = to.compare("ne", to.binary(Opcode.UREM, dividend, divisor), 0)
    return [_adjusted(to, to.binary(Opcode.UDIV, dividend, divisor), is_inexact, 1)]


def floor_divide(to: Lowering, dividend: Number, divisor: Number) -> Instruction:
    return _rounded(to, dividend, divisor, "slt", -1)


def ceil_divide(to: Lowering, dividend: Number, divisor: Number) -> Instruction:
    return _rounded(to, dividend, divisor, "sge", 1)


def modulo(to: Lowering, dividend: Number, divisor: Number) -> Instruction:
    """The remainder that has the divisor's sign."""
    whole = to.binary(Opcode.MUL, floor_divide(to, dividend, divisor), divisor)
    return to.binary(Opcode.SUB, dividend, whole)


def _rounded(to: Lowering, dividend: Number, divisor: Number, sign: str, step: int) -> Instruction:
    """An inexact quotient moves by `step` if its sign compares so with zero."""
    rest = to.binary(Opcode.SREM, dividend, divisor)
    has_sign = to.compare(sign, to.binary(Opcode.XOR, rest, divisor), 0)
    moves = to.binary(Opcode.AND, to.compare("ne", rest, 0), has_sign)
    return _adjusted(to, to.binary(Opcode.SDIV, dividend, divisor), moves, step)


def _adjusted(to: Lowering, value: Instruction, condition: Instruction, step: int) -> Instruction:
    return to.add(Opcode.SELECT, (condition, to.binary(Opcode.ADD, value, step), value), value.type)
