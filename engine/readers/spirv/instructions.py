"""What each instruction lowers to. Words are counted as in the specification's tables."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import TYPE_CHECKING, Final

from kernvet.engine.ir.body import Instruction, Opcode, Step, constant
from kernvet.engine.ir.types import UNKNOWN, UNKNOWN_TYPE, Type
from kernvet.engine.readers.linked_builtins import add_call
from kernvet.engine.readers.spirv import types
from kernvet.engine.readers.spirv.annotations import number_of
from kernvet.engine.readers.spirv.forms import shape_of
from kernvet.engine.readers.spirv.scope import EXTENDED, VARIABLES
from kernvet.engine.readers.ssa import INDEX, part_types, wrapped
from kernvet.engine.spirv.binary import Words
from kernvet.engine.spirv.literals import pattern_of

if TYPE_CHECKING:
    from kernvet.engine.readers.spirv.lowering import Lowering

CASTS: Final = (
    "OpBitcast OpConvertPtrToU OpConvertUToPtr OpCopyLogical OpCopyObject OpGenericCastToPtr "
    "OpGenericCastToPtrExplicit OpPtrCastToGeneric OpExpectKHR "
    "OpCrossWorkgroupCastToPtrINTEL OpPtrCastToCrossWorkgroupINTEL"
).split()
BINARIES: Final = {
    "OpIAdd": Opcode.ADD,
    "OpISub": Opcode.SUB,
    "OpIMul": Opcode.MUL,
    "OpSDiv": Opcode.SDIV,
    "OpUDiv": Opcode.UDIV,
    "OpSRem": Opcode.SREM,
    "OpUMod": Opcode.UREM,
    "OpShiftLeftLogical": Opcode.SHL,
    "OpShiftRightLogical": Opcode.LSHR,
    "OpShiftRightArithmetic": Opcode.ASHR,
    "OpBitwiseAnd": Opcode.AND,
    "OpBitwiseOr": Opcode.OR,
    "OpBitwiseXor": Opcode.XOR,
    "OpLogicalAnd": Opcode.AND,
    "OpLogicalOr": Opcode.OR,
}
_DIRECT: Final = BINARIES | {
    "OpSelect": Opcode.SELECT,
    "OpUndef": Opcode.UNDEFINED,
    "OpVectorExtractDynamic": Opcode.EXTRACT,
}
"""The instructions that are one opcode with the same operands."""
PREDICATES: Final = {
    **dict.fromkeys(("OpIEqual", "OpLogicalEqual", "OpPtrEqual"), "eq"),
    **dict.fromkeys(("OpINotEqual", "OpLogicalNotEqual", "OpPtrNotEqual"), "ne"),
    "OpSLessThan": "slt",
    "OpSLessThanEqual": "sle",
    "OpSGreaterThan": "sgt",
    "OpSGreaterThanEqual": "sge",
    "OpULessThan": "ult",
    "OpULessThanEqual": "ule",
    "OpUGreaterThan": "ugt",
    "OpUGreaterThanEqual": "uge",
}
_PURE: Final = re.compile(
    r"Op(?:F(?:Add|Sub|Mul|Div|Rem|Mod|Negate|Convert|Ord.*|Unord.*)|Convert.To.|SatConvert.*"
    r"|Bit(?:Field.*|Count|Reverse)|Is(?:Nan|Inf|Finite|Normal)|(?:Matrix|Vector)Times.*"
    r"|[SU]*Dot.*|.MulExtended|IAddCarry|ISubBorrow|OuterProduct|Transpose|QuantizeToF16|SignBitSet"
    r"|Ordered|Unordered|LessOrGreater|PtrDiff|SizeOf|Constant.*|SpecConstant.*)"
)
_HINTS: Final = (
    "OpLoopMerge OpSelectionMerge OpLifetimeStart OpLifetimeStop OpAssumeTrueKHR".split()
)
_EXITS: Final = (
    "OpAbortKHR OpEmitMeshTasksEXT OpIgnoreIntersectionKHR OpKill OpTerminateInvocation "
    "OpTerminateRayKHR"
).split()
"""They end the work-item, and so their block."""
_NON_SEMANTIC: Final = ("NonSemantic.", "DebugInfo", "OpenCL.DebugInfo", "SPIRV.debug")

_Lower = Callable[["Lowering", Words, Type], object]
"""Takes an instruction's words and the type of its result."""

_LOWERINGS: dict[str, _Lower] = {}


def lower_instruction(to: Lowering, words: Words, operands: Sequence[Instruction]) -> None:
    """Its result, if it has one, is what it adds last."""
    shape = shape_of(words[0])
    name, type_ = shape.name, to.scope.types.get(words[1]) if shape.is_value else None
    type_ = UNKNOWN_TYPE if type_ is None or type_ is types.VOID else type_
    if name in _LOWERINGS:
        _LOWERINGS[name](to, words, type_)
    elif name in _DIRECT:
        to.add(_DIRECT[name], to.args(words[3 : shape.least]), type_)
    elif name in PREDICATES:
        to.add(Opcode.COMPARE, to.args(words[3:5]), type_, PREDICATES[name])
    elif _PURE.fullmatch(name):
        to.add(Opcode.PURE, operands, type_)
    else:
        to.add(Opcode.BUILTIN, operands, type_, name)
        if name in _EXITS:
            to.end_block(Opcode.UNREACHABLE)


def _lowers(*names: str) -> Callable[[_Lower], _Lower]:
    def register(lower: _Lower) -> _Lower:
        _LOWERINGS.update(dict.fromkeys(names, lower))
        return lower

    return register


@_lowers(*_HINTS)
def _hint(to: Lowering, words: Words, type_: Type) -> None:
    to.add(Opcode.PURE)


@_lowers(*CASTS)
def _cast(to: Lowering, words: Words, type_: Type) -> None:
    to.add(Opcode.CAST, to.args(words[3:4]), type_)


@_lowers("OpSConvert", "OpUConvert")
def _resize(to: Lowering, words: Words, type_: Type) -> None:
    value = to.value(words[3])
    if any(each.name == "SaturatedConversion" for each in to.scope.annotations.of(words[2])):
        to.add(Opcode.PURE, (value,), type_)
    else:
        to.resize(value, type_, is_signed=shape_of(words[0]).name == "OpSConvert")


@_lowers("OpSNegate")
def _negate(to: Lowering, words: Words, type_: Type) -> None:
    to.add(Opcode.SUB, (to.filled(0, type_), to.value(words[3])), type_)


@_lowers("OpNot", "OpLogicalNot")
def _not(to: Lowering, words: Words, type_: Type) -> None:
    to.add(Opcode.XOR, (to.value(words[3]), to.filled(-1, type_)), type_)


@_lowers("OpSMod")
def _modulo(to: Lowering, words: Words, type_: Type) -> None:
    """The remainder that has the divisor's sign."""
    dividend, divisor = to.args(words[3:5])
    zero, truth = to.filled(0, type_), types.boolean(True)
    truth = types.vector(truth, type_.count, True) if type_.count else truth
    rest = to.add(Opcode.SREM, (dividend, divisor), type_)
    signs = to.add(Opcode.XOR, (rest, divisor), type_)
    signs_differ = to.add(Opcode.COMPARE, (signs, zero), truth, "slt")
    is_inexact = to.add(Opcode.COMPARE, (rest, zero), truth, "ne")
    wraps = to.add(Opcode.AND, (signs_differ, is_inexact), truth)
    to.add(Opcode.SELECT, (wraps, to.add(Opcode.ADD, (rest, divisor), type_), rest), type_)


@_lowers("OpAny", "OpAll")
def _any_or_all(to: Lowering, words: Words, type_: Type) -> None:
    opcode = Opcode.OR if shape_of(words[0]).name == "OpAny" else Opcode.AND
    if lanes := to.lanes(to.value(words[3])):
        reduce(lambda left, right: to.add(opcode, (left, right), type_), lanes)
    else:
        to.add(Opcode.PURE, to.args(words[3:4]), type_)


@_lowers("OpCompositeConstruct", "OpConstantComposite", "OpSpecConstantComposite")
def _construct(to: Lowering, words: Words, type_: Type) -> None:
    parts = to.args(words[3:])
    # A vector may be put together from shorter ones.
    if type_.kind == "vector" and sum(p.type.count or 1 for p in parts) == len(part_types(type_)):
        parts = [x for p in parts for x in (to.lanes(p) if p.type.kind == "vector" else [p])]
    to.compose(parts, type_)


@_lowers(
    "OpCompositeConstructReplicateEXT",
    "OpConstantCompositeReplicateEXT",
    "OpSpecConstantCompositeReplicateEXT",
)
def _replicate(to: Lowering, words: Words, type_: Type) -> None:
    to.compose(to.args(words[3:4]) * max(len(part_types(type_)), 1), type_)


@_lowers("OpCompositeExtract")
def _extract(to: Lowering, words: Words, type_: Type) -> None:
    to.extract(to.value(words[3]), words[4:]).type = type_


@_lowers("OpCompositeInsert")
def _insert(to: Lowering, words: Words, type_: Type) -> None:
    to.insert(to.value(words[4]), words[5:], to.value(words[3]))


@_lowers("OpVectorInsertDynamic")
def _insert_dynamic(to: Lowering, words: Words, type_: Type) -> None:
    to.add(Opcode.INSERT, to.args((words[3], words[5], words[4])), type_)


@_lowers("OpVectorShuffle")
def _shuffle(to: Lowering, words: Words, type_: Type) -> None:
    to.shuffle(to.value(words[3]), to.value(words[4]), words[5:], type_)


@_lowers(*VARIABLES)
def _variable(to: Lowering, words: Words, type_: Type) -> None:
    to.add(Opcode.VARIABLE, (), type_, to.scope.variables.get(words[2]))


@_lowers("OpLoad")
def _load(to: Lowering, words: Words, type_: Type) -> None:
    to.load(to.value(words[3]), type_)


@_lowers("OpStore")
def _store(to: Lowering, words: Words, type_: Type) -> None:
    to.add(Opcode.STORE, to.args(words[1:3]))


@_lowers("OpCopyMemory")
def _copy(to: Lowering, words: Words, type_: Type) -> None:
    target, source = to.args(words[1:3])
    size = (target.type.element or source.type.element or UNKNOWN_TYPE).size
    count = to.add(Opcode.PURE, (), INDEX) if size == UNKNOWN else constant(size, INDEX)
    to.add(Opcode.COPY, (target, source, count))


@_lowers("OpCopyMemorySized")
def _copy_sized(to: Lowering, words: Words, type_: Type) -> None:
    to.add(Opcode.COPY, to.args(words[1:4]))


@_lowers(
    *(
        f"Op{untyped}{bounds}{ptr}AccessChain{'KHR' if untyped else ''}"
        for untyped in ("", "Untyped")
        for bounds in ("", "InBounds")
        for ptr in ("", "Ptr")
    )
)
def _access_chain(to: Lowering, words: Words, type_: Type) -> None:
    scope, name = to.scope, shape_of(words[0]).name
    base_id, *index_ids = words[4:] if "Untyped" in name else words[3:]
    pointer, indices = to.value(base_id), to.args(index_ids)
    pointee = scope.types.get(words[3]) if "Untyped" in name else pointer.type.element
    pointee = pointee or UNKNOWN_TYPE
    if "Ptr" in name:
        base_type = scope.definitions.get(base_id, (0, 0))[1]
        stated = number_of(scope.annotations.of(base_type), "ArrayStride")
        step = Step(stated or types.padded_size(pointee))
        pointer = to.offset(pointer, indices.pop(0), step, type_)
    elif not indices:
        to.add(Opcode.CAST, (pointer,), type_)
    to.descend(pointer, pointee, indices, type_, partial(types.stride, pointer=type_))


@_lowers("OpFunctionCall")
def _call(to: Lowering, words: Words, type_: Type) -> None:
    callee, is_opencl = to.scope.functions.get(words[3]), "Kernel" in to.scope.module.capabilities
    add_call(to, callee.name if callee else "", callee, to.args(words[4:]), type_, is_opencl)


@_lowers("OpFunctionPointerCallINTEL")
def _call_through_pointer(to: Lowering, words: Words, type_: Type) -> None:
    to.add(Opcode.CALL, to.args(words[4:]), type_)


@_lowers(*EXTENDED)
def _extended(to: Lowering, words: Words, type_: Type) -> None:
    attrs = to.scope.form(words).attrs
    if attrs["set"].startswith(_NON_SEMANTIC):
        to.add(Opcode.PURE, (), type_)
    elif attrs["instruction"].isdecimal():
        to.add(Opcode.UNKNOWN, to.possible_operands(words[5:]), type_)
    else:
        to.add(Opcode.BUILTIN, to.operands(words), type_, attrs["instruction"])


@_lowers("OpPhi")
def _phi(to: Lowering, words: Words, type_: Type) -> None:
    blocks = [to.labelled(label) for label in words[4::2]]
    to.add(Opcode.PHI, to.args(words[3::2][: len(blocks)]), type_, blocks)


@_lowers("OpBranch")
def _jump(to: Lowering, words: Words, type_: Type) -> None:
    to.jump(to.labelled(words[1]))


@_lowers("OpBranchConditional")
def _branch(to: Lowering, words: Words, type_: Type) -> None:
    to.end_block(Opcode.BRANCH, to.args(words[1:2]), [to.labelled(label) for label in words[2:4]])


@_lowers("OpSwitch")
def _switch(to: Lowering, words: Words, type_: Type) -> None:
    selector = to.value(words[1])
    width = ((selector.type.bits or 32) + 31) // 32
    starts = range(3, len(words) - width, width + 1)
    cases = [wrapped(pattern_of(words[at : at + width]), selector.type) for at in starts]
    labels = [*(words[at + width] for at in starts), words[2]]
    to.end_block(Opcode.SWITCH, (selector,), [to.labelled(label) for label in labels], cases)


@_lowers("OpReturn", "OpReturnValue")
def _return(to: Lowering, words: Words, type_: Type) -> None:
    to.end_block(Opcode.RETURN, to.args(words[1:2]))


@_lowers("OpUnreachable")
def _unreachable(to: Lowering, words: Words, type_: Type) -> None:
    to.end_block(Opcode.UNREACHABLE)
