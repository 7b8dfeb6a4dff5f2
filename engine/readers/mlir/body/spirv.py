"""The `spirv` dialect. An op that is no opcode is a built-in, under its instruction's name."""

from typing import Final

from kernvet.engine.ir.body import Instruction, Opcode, Step, constant
from kernvet.engine.ir.program import Op
from kernvet.engine.ir.types import UNKNOWN_TYPE, Type
from kernvet.engine.readers.mlir.body import arith
from kernvet.engine.readers.mlir.body.attributes import integers_in
from kernvet.engine.readers.mlir.body.lowering import (
    Lowering,
    Values,
    is_registered,
    lowers,
    result_type,
)
from kernvet.engine.readers.mlir.dialects.builtin_types import INDEX
from kernvet.engine.readers.mlir.facts import text_of
from kernvet.engine.readers.mlir.form import SYNTAXES
from kernvet.engine.readers.spirv.instructions import BINARIES, CASTS, PREDICATES
from kernvet.engine.readers.spirv.types import stride
from kernvet.engine.spirv.dialect import ENUMERATED, enumerant_text, instruction_of
from kernvet.engine.spirv.grammar import table


def _op_of(instruction: str) -> str:
    return f"spirv.{instruction.removeprefix('Op')}"


_PREDICATES: Final = {_op_of(name): predicate for name, predicate in PREDICATES.items()}
_OPCODES: Final = {_op_of(name): opcode for name, opcode in BINARIES.items()}

lowers(*map(_op_of, CASTS))(arith.cast)
lowers("spirv.mlir.referenceof")(arith.pure)


@lowers(*_OPCODES, skimmed=True)
def _binary(to: Lowering, op: Op, args: Values) -> Values:
    left, right = args
    return [to.add(_OPCODES[op.name], (left, right), result_type(op))]


@lowers(*_PREDICATES)
def _compare(to: Lowering, op: Op, args: Values) -> Values:
    left, right = args
    return [to.add(Opcode.COMPARE, (left, right), result_type(op), _PREDICATES[op.name])]


@lowers("spirv.SNegate")
def _negate(to: Lowering, op: Op, args: Values) -> Values:
    return [to.binary(Opcode.SUB, to.filled(0, args[0].type), args[0])]


@lowers("spirv.Not", "spirv.LogicalNot")
def _not(to: Lowering, op: Op, args: Values) -> Values:
    return [to.binary(Opcode.XOR, args[0], -1)]


@lowers("spirv.SMod")
def _modulo(to: Lowering, op: Op, args: Values) -> Values:
    dividend, divisor = args
    if dividend.type.element:
        return arith.pure(to, op, args)
    return [arith.modulo(to, dividend, divisor)]


@lowers("spirv.Variable")
def _variable(to: Lowering, op: Op, args: Values) -> Values:
    variable = to.symbols.declared_by(op, op.results[0])
    address = to.add(Opcode.VARIABLE, (), result_type(op), variable)
    for initial in args:
        to.add(Opcode.STORE, (address, initial))
    return [address]


@lowers("spirv.mlir.addressof")
def _address(to: Lowering, op: Op, args: Values) -> Values:
    variable, type_ = to.symbols.named_by(op), result_type(op)
    builtin = text_of(variable.attrs.get("BuiltIn")) if type_.storage_class == "Input" else None
    return [to.address(variable, type_, builtin)]


@lowers("spirv.Load")
def _load(to: Lowering, op: Op, args: Values) -> Values:
    [pointer] = args
    return [to.load(pointer, result_type(op))]


@lowers("spirv.Store")
def _store(to: Lowering, op: Op, args: Values) -> Values:
    pointer, value = args
    to.add(Opcode.STORE, (pointer, value))
    return ()


@lowers("spirv.CopyMemory")
def _copy(to: Lowering, op: Op, args: Values) -> Values:
    target, source = args
    to.add(Opcode.STORE, (target, to.load(source, _pointee(source))))
    return ()


def _pointee(pointer: Instruction) -> Type:
    return pointer.type.element or UNKNOWN_TYPE


@lowers("spirv.AccessChain", "spirv.PtrAccessChain", "spirv.InBoundsPtrAccessChain")
def _access_chain(to: Lowering, op: Op, args: Values) -> Values:
    (pointer, *indices), type_ = args, result_type(op)
    pointee = _pointee(pointer)
    if "Ptr" in op.name:
        pointer = to.offset(pointer, indices.pop(0), Step(pointee.size), type_)
    return [to.descend(pointer, pointee, indices, type_, lambda t, marks: stride(t, marks, type_))]


@lowers("spirv.CompositeConstruct")
def _construct(to: Lowering, op: Op, args: Values) -> Values:
    return [to.compose(args, result_type(op))]


@lowers("spirv.CompositeExtract")
def _extract(to: Lowering, op: Op, args: Values) -> Values:
    return [to.extract(args[0], integers_in(op.attrs["indices"]))]


@lowers("spirv.CompositeInsert")
def _insert(to: Lowering, op: Op, args: Values) -> Values:
    part, whole = args
    return [to.insert(whole, integers_in(op.attrs["indices"]), part)]


@lowers("spirv.VectorExtractDynamic")
def _extract_dynamic(to: Lowering, op: Op, args: Values) -> Values:
    whole, index = args
    return [to.add(Opcode.EXTRACT, (whole, index), result_type(op))]


@lowers("spirv.VectorInsertDynamic")
def _insert_dynamic(to: Lowering, op: Op, args: Values) -> Values:
    whole, part, index = args
    return [to.add(Opcode.INSERT, (whole, index, part), result_type(op))]


@lowers("spirv.VectorShuffle")
def _shuffle(to: Lowering, op: Op, args: Values) -> Values:
    left, right = args
    return [to.shuffle(left, right, integers_in(op.attrs["components"]), result_type(op))]


@lowers(*(name for name in SYNTAXES if name.startswith("spirv.") and not is_registered(name)))
def _instruction(to: Lowering, op: Op, args: Values) -> Values:
    """As in a binary, scopes and semantics are arguments: after the pointer, or else first."""
    instruction = instruction_of(op.name)
    if not instruction or op.regions:
        raise ValueError("it is not one instruction")
    enumerants = [
        constant(_number(kind, enumerant_text(op.attrs[key])), INDEX)
        for key, kind in ENUMERATED.items()
        if key in op.attrs and kind in ("Scope", "MemorySemantics")
    ]
    at = 1 if "Atomic" in op.name else 0
    given = [*args[:at], *enumerants, *args[at:]]
    return [to.builtin(instruction.entry.name, given, result_type(op))]


def _number(kind: str, text: str) -> int:
    entries = table(kind).by_name
    return sum(entries[name].number for name in text.split("|") if name != "None")
