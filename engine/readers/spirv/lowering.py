"""Lowers the instructions of one function, and the constants that they use, to a body."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from typing import Final

from kernvet.engine.ir.body import Body, Instruction, Opcode, Step, constant
from kernvet.engine.ir.program import Op
from kernvet.engine.ir.types import UNKNOWN, UNKNOWN_TYPE, Type
from kernvet.engine.readers.linked_builtins import add_call
from kernvet.engine.readers.spirv import types
from kernvet.engine.readers.spirv.annotations import number_of, values_of
from kernvet.engine.readers.spirv.forms import shape_of
from kernvet.engine.readers.spirv.scope import Scope
from kernvet.engine.readers.ssa import INDEX, SsaBuilder, integer, part_type, part_types, wrapped
from kernvet.engine.spirv.binary import Words
from kernvet.engine.spirv.literals import float_value, pattern_of

_CASTS: Final = (
    "OpBitcast OpConvertPtrToU OpConvertUToPtr OpCopyLogical OpCopyObject OpGenericCastToPtr "
    "OpGenericCastToPtrExplicit OpPtrCastToGeneric OpExpectKHR "
    "OpCrossWorkgroupCastToPtrINTEL OpPtrCastToCrossWorkgroupINTEL"
).split()
_BINARIES: Final = {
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
_DIRECT: Final = _BINARIES | {
    "OpSelect": Opcode.SELECT,
    "OpUndef": Opcode.UNDEFINED,
    "OpVectorExtractDynamic": Opcode.EXTRACT,
}
"""The instructions that are one opcode with the same operands."""
_PREDICATES: Final = {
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
    "OpKill OpTerminateInvocation OpIgnoreIntersectionKHR OpTerminateRayKHR OpEmitMeshTasksEXT"
).split()
_NON_SEMANTIC: Final = ("NonSemantic.", "DebugInfo", "OpenCL.DebugInfo", "SPIRV.debug")


class Lowering(SsaBuilder):
    def __init__(self, scope: Scope, param_ids: Sequence[int]) -> None:
        super().__init__([scope.type_of(id_) or UNKNOWN_TYPE for id_ in param_ids], param_ids)
        self.scope = scope

    def lower(self, span: range, ops: Mapping[int, Op]) -> Body:
        for index in span:
            words, shape = self.scope.instructions[index], self.scope.shapes[index]
            if shape.name == "OpLabel":
                self.begin(words[1])
            elif op := ops.get(index):
                if not self.is_open:
                    self.begin(None)
                self.op, self.body.operands[op] = op, self.operands(words)
                if not shape.is_known:
                    self.unknown(words)
                    continue
                self.instruction(words, self.body.operands[op])
                if shape.is_value:
                    self.define(words[2])
                if shape.name == "OpVariable" and words[4:]:
                    self.add(Opcode.STORE, (self.value(words[2]), self.value(words[4])))
        return self.finish()

    def operands(self, words: Words) -> list[Instruction]:
        ids = [words[at] for at in self.scope.form(words).ids]
        return [self.value(id_) for id_ in ids if self.scope.type_of(id_)]

    def value(self, id_: int) -> Instruction:
        if id_ in self.values:
            return self.values[id_]
        type_ = self.scope.type_of(id_) or UNKNOWN_TYPE
        if id_ not in self.scope.constants:
            return self.named(id_, type_)
        return self.hoisted(id_, type_, lambda: self.constant(self.scope.constants[id_], type_))

    def constant(self, words: Words, type_: Type) -> Instruction:
        """A value that is declared outside the functions."""
        match shape_of(words[0]).name:
            case "OpConstant" if type_.kind == "int":
                return integer(pattern_of(words[3:]), type_)
            case "OpConstant" if type_.spelling in ("f16", "f32", "f64"):
                return constant(float_value(pattern_of(words[3:]), type_.bits or 0), type_)
            case "OpConstantTrue":
                return constant(1, type_)
            case "OpConstantFalse" | "OpConstantNull":
                return self.filled(0, type_)
            case "OpVariable" | "OpUntypedVariableKHR":
                return self.global_variable(words[2], type_)
            case "OpSpecConstantOp":
                inner = (len(words) - 1 << 16 | words[3] & 0xFFFF, *words[1:3], *words[4:])
                shape = shape_of(inner[0])
                if not (shape.is_whole and shape.is_value):
                    return self.add(Opcode.UNKNOWN, (), type_)
                words = inner
        self.instruction(words, self.operands(words))
        return self.block.instructions[-1]

    def global_variable(self, id_: int, pointer: Type) -> Instruction:
        variable = self.scope.variables[id_]
        address = Instruction(Opcode.VARIABLE, (), pointer, None, variable)
        is_plain = variable.type.kind in ("bool", "int", "float", "vector")
        for name in values_of(self.scope.annotations.of(id_), "BuiltIn"):
            if is_plain and pointer.storage_class != "Output":
                self.builtins[address] = str(name)
        return address

    def instruction(self, words: Words, args: Sequence[Instruction]) -> None:
        """Its result, if it has one, is what it adds last."""
        shape = shape_of(words[0])
        name, type_ = shape.name, self.scope.types.get(words[1]) if shape.is_value else None
        type_ = UNKNOWN_TYPE if type_ is None or type_ is types.VOID else type_
        if name in _LOWERINGS:
            _LOWERINGS[name](self, words, type_)
        elif name in _DIRECT:
            self.add(_DIRECT[name], self.at(words[3 : shape.least]), type_)
        elif name in _PREDICATES:
            self.add(Opcode.COMPARE, self.at(words[3:5]), type_, _PREDICATES[name])
        elif _PURE.fullmatch(name):
            self.add(Opcode.PURE, args, type_)
        else:
            self.add(Opcode.BUILTIN, args, type_, name)
            if name in _EXITS:
                self.end_block(Opcode.UNREACHABLE)

    def at(self, ids: Words) -> list[Instruction]:
        return [self.value(id_) for id_ in ids]

    def unknown(self, words: Words) -> None:
        """Any of its words may be an operand, and either of the first two its result."""
        defined = self.scope.definitions
        values = [id_ for id_ in words[1:] if id_ in defined and self.scope.type_of(id_)]
        self.add(Opcode.UNKNOWN, self.at(values))
        for id_ in [id_ for id_ in words[1:3] if id_ not in defined][:1]:
            self.define(id_)


_Lower = Callable[[Lowering, Words, Type], object]
"""Takes an instruction's words and the type of its result."""

_LOWERINGS: dict[str, _Lower] = {}


def _lowers(*names: str) -> Callable[[_Lower], _Lower]:
    def register(lower: _Lower) -> _Lower:
        _LOWERINGS.update(dict.fromkeys(names, lower))
        return lower

    return register


@_lowers(*_HINTS)
def _hint(to: Lowering, words: Words, type_: Type) -> None:
    to.add(Opcode.PURE)


@_lowers(*_CASTS)
def _cast(to: Lowering, words: Words, type_: Type) -> None:
    to.add(Opcode.CAST, to.at(words[3:4]), type_)


@_lowers("OpSConvert", "OpUConvert")
def _resize(to: Lowering, words: Words, type_: Type) -> None:
    value = to.value(words[3])
    old, new = [(each.element or each).bits or 0 for each in (value.type, type_)]
    widen = Opcode.SEXT if shape_of(words[0]).name == "OpSConvert" else Opcode.ZEXT
    opcode = widen if new > old else Opcode.TRUNC if new < old else Opcode.CAST
    saturates = any(d.name == "SaturatedConversion" for d in to.scope.annotations.of(words[2]))
    to.add(Opcode.PURE if saturates else opcode, (value,), type_)


@_lowers("OpSNegate")
def _negate(to: Lowering, words: Words, type_: Type) -> None:
    to.add(Opcode.SUB, (to.filled(0, type_), to.value(words[3])), type_)


@_lowers("OpNot", "OpLogicalNot")
def _not(to: Lowering, words: Words, type_: Type) -> None:
    to.add(Opcode.XOR, (to.value(words[3]), to.filled(-1, type_)), type_)


@_lowers("OpSMod")
def _modulo(to: Lowering, words: Words, type_: Type) -> None:
    """The remainder that has the divisor's sign."""
    dividend, divisor = to.at(words[3:5])
    zero, truth = to.filled(0, type_), types.boolean(True)
    truth = types.vector(truth, type_.count, True) if type_.count else truth
    rest = to.add(Opcode.SREM, (dividend, divisor), type_)
    differ = to.add(
        Opcode.COMPARE, (to.add(Opcode.XOR, (rest, divisor), type_), zero), truth, "slt"
    )
    wraps = to.add(Opcode.AND, (differ, to.add(Opcode.COMPARE, (rest, zero), truth, "ne")), truth)
    to.add(Opcode.SELECT, (wraps, to.add(Opcode.ADD, (rest, divisor), type_), rest), type_)


@_lowers("OpAny", "OpAll")
def _any_or_all(to: Lowering, words: Words, type_: Type) -> None:
    opcode = Opcode.OR if shape_of(words[0]).name == "OpAny" else Opcode.AND
    if lanes := to.lanes(to.value(words[3])):
        reduce(lambda left, right: to.add(opcode, (left, right), type_), lanes)
    else:
        to.add(Opcode.PURE, to.at(words[3:4]), type_)


@_lowers("OpCompositeConstruct", "OpConstantComposite", "OpSpecConstantComposite")
def _construct(to: Lowering, words: Words, type_: Type) -> None:
    parts = to.at(words[3:])
    if type_.kind == "vector":  # It may be put together from shorter ones.
        parts = [x for p in parts for x in (to.lanes(p) if p.type.kind == "vector" else [p])]
    to.compose(parts, type_)


@_lowers(
    "OpCompositeConstructReplicateEXT",
    "OpConstantCompositeReplicateEXT",
    "OpSpecConstantCompositeReplicateEXT",
)
def _replicate(to: Lowering, words: Words, type_: Type) -> None:
    to.compose(to.at(words[3:4]) * max(len(part_types(type_)), 1), type_)


@_lowers("OpCompositeExtract")
def _extract(to: Lowering, words: Words, type_: Type) -> None:
    to.extract(to.value(words[3]), words[4:]).type = type_


@_lowers("OpCompositeInsert")
def _insert(to: Lowering, words: Words, type_: Type) -> None:
    to.insert(to.value(words[4]), words[5:], to.value(words[3]))


@_lowers("OpVectorInsertDynamic")
def _insert_dynamic(to: Lowering, words: Words, type_: Type) -> None:
    to.add(Opcode.INSERT, to.at((words[3], words[5], words[4])), type_)


@_lowers("OpVectorShuffle")
def _shuffle(to: Lowering, words: Words, type_: Type) -> None:
    to.shuffle(to.value(words[3]), to.value(words[4]), words[5:], type_)


@_lowers("OpVariable", "OpUntypedVariableKHR")
def _variable(to: Lowering, words: Words, type_: Type) -> None:
    to.add(Opcode.VARIABLE, (), type_, to.scope.variables.get(words[2]))


@_lowers("OpLoad")
def _load(to: Lowering, words: Words, type_: Type) -> None:
    to.load(to.value(words[3]), type_)


@_lowers("OpStore")
def _store(to: Lowering, words: Words, type_: Type) -> None:
    to.add(Opcode.STORE, to.at(words[1:3]))


@_lowers("OpCopyMemory")
def _copy(to: Lowering, words: Words, type_: Type) -> None:
    target, source = to.at(words[1:3])
    size = (target.type.element or part_type(source.type, 0)).size
    count = to.add(Opcode.PURE, (), INDEX) if size == UNKNOWN else constant(size, INDEX)
    to.add(Opcode.COPY, (target, source, count))


@_lowers("OpCopyMemorySized")
def _copy_sized(to: Lowering, words: Words, type_: Type) -> None:
    to.add(Opcode.COPY, to.at(words[1:4]))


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
    pointer, indices = to.value(base_id), to.at(index_ids)
    pointee = scope.types.get(words[3]) if "Untyped" in name else pointer.type.element
    pointee = pointee or UNKNOWN_TYPE
    if "Ptr" in name:
        base_type = scope.definitions.get(base_id, (0, 0))[1]
        stated = number_of(scope.annotations.of(base_type), "ArrayStride")
        step = Step(stated or types.padded_size(pointee))
        pointer = to.offset(pointer, indices.pop(0), step, type_)
    elif not indices:
        to.add(Opcode.CAST, (pointer,), type_)
    to.descend(pointer, pointee, indices, type_, lambda t, marks: types.stride(t, marks, type_))


@_lowers("OpFunctionCall")
def _call(to: Lowering, words: Words, type_: Type) -> None:
    callee, is_opencl = to.scope.functions.get(words[3]), "Kernel" in to.scope.module.capabilities
    add_call(to, callee.name if callee else "", callee, to.at(words[4:]), type_, is_opencl)


@_lowers("OpFunctionPointerCallINTEL")
def _call_through_pointer(to: Lowering, words: Words, type_: Type) -> None:
    to.add(Opcode.CALL, to.at(words[4:]), type_)


@_lowers("OpExtInst", "OpExtInstWithForwardRefsKHR")
def _extended(to: Lowering, words: Words, type_: Type) -> None:
    attrs = to.scope.form(words).attrs
    if attrs["set"].startswith(_NON_SEMANTIC):
        to.add(Opcode.PURE, (), type_)
    elif attrs["instruction"].isdecimal():
        to.add(Opcode.UNKNOWN, to.at([id_ for id_ in words[5:] if to.scope.type_of(id_)]), type_)
    else:
        to.add(Opcode.BUILTIN, to.operands(words), type_, attrs["instruction"])


@_lowers("OpPhi")
def _phi(to: Lowering, words: Words, type_: Type) -> None:
    blocks = [to.labelled(label) for label in words[4::2]]
    to.add(Opcode.PHI, to.at(words[3::2][: len(blocks)]), type_, blocks)


@_lowers("OpBranch")
def _jump(to: Lowering, words: Words, type_: Type) -> None:
    to.jump(to.labelled(words[1]))


@_lowers("OpBranchConditional")
def _branch(to: Lowering, words: Words, type_: Type) -> None:
    to.end_block(Opcode.BRANCH, to.at(words[1:2]), [to.labelled(label) for label in words[2:4]])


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
    to.end_block(Opcode.RETURN, to.at(words[1:2]))


@_lowers("OpUnreachable")
def _unreachable(to: Lowering, words: Words, type_: Type) -> None:
    to.end_block(Opcode.UNREACHABLE)
