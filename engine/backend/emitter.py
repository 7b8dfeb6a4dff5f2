"""Writes the instructions of one function, and knows how numbers are typed in SPIR-V."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import ClassVar, Final

from kernvet.engine.backend.builder import Builder, Id, Operand, words_of
from kernvet.engine.backend.values import (
    BFLOAT,
    BOOL,
    INDEX,
    WORD,
    Scalar,
    Unsupported,
    Vector,
    from_lanes,
    has_lanes,
    holder,
    is_odd,
    lane_count,
    lane_type,
    unsupported_type,
)
from kernvet.engine.ir.dense import scalar_bytes
from kernvet.engine.ir.types import Type

_INTEGER_NEEDS: Final = {8: ["Int8"], 16: ["Int16"], 32: [], 64: ["Int64"]}
_FLOAT_NEEDS: Final = {"f16": ["Float16"], "f32": [], "f64": ["Float64"]}


@dataclass(slots=True)
class BasicBlock:
    label: Id
    phis: list[list[Id]] = field(default_factory=list)
    """The operands of each. They grow as edges are added."""
    words: list[int] = field(default_factory=list)


class Emitter:
    target: ClassVar[str]
    index_bits: ClassVar[int]
    vector_lengths: ClassVar[Sequence[int]]
    math_library: ClassVar[str]

    def __init__(self, builder: Builder, has_halves: bool) -> None:
        self.builder = builder
        self._held_floats = (BFLOAT,) if has_halves else (BFLOAT, "f16")
        self.block = BasicBlock(builder.new_id())
        self.blocks = [self.block]
        self.variables: list[int] = []
        """They open the first block, wherever the source allocates them."""
        self._types: dict[str, Id] = {}

    # Types.

    def type(self, type_: Type) -> Id:
        if type_.spelling not in self._types:
            self._types[type_.spelling] = self._declare_type(type_)
        return self._types[type_.spelling]

    def _declare_type(self, type_: Type) -> Id:
        builder, bits = self.builder, self.bits(type_)
        if type_.kind == "bool":
            return builder.declare("OpTypeBool")
        if type_.kind in ("int", "index") and bits in _INTEGER_NEEDS:
            builder.need(*_INTEGER_NEEDS[bits])
            return builder.declare("OpTypeInt", bits, 0)
        if self.is_held(type_):
            return self.type(holder(type_))
        if type_.spelling in _FLOAT_NEEDS:
            builder.need(*_FLOAT_NEEDS[type_.spelling])
            return builder.declare("OpTypeFloat", bits)
        if not has_lanes(type_):
            raise unsupported_type(type_)
        lane, count = lane_type(type_), lane_count(type_)
        if not self.has_type(type_):
            raise unsupported_type(type_, " in memory or as a kernel's parameter")
        if count > 4:
            builder.need("Vector16")
        return builder.declare("OpTypeVector", self.type(lane), count)

    def is_held(self, type_: Type) -> bool:
        """Whether its bits lie in an integer of SPIR-V that is not the same kind of number."""
        return type_.spelling in self._held_floats or is_odd(type_)

    def _native(self, type_: Type) -> Type:
        if self.is_held(type_):
            raise unsupported_type(type_, " in this op")
        return type_

    def half_in_memory(self) -> Id:
        """What OpenCL lets any device point to."""
        self.builder.need("Float16Buffer")
        return self.builder.declare("OpTypeFloat", 16)

    def has_type(self, vector: Type) -> bool:
        lane = lane_type(vector)
        is_plain = lane.kind in ("int", "index", "float") and not is_odd(lane)
        return is_plain and len(vector.shape or ()) < 2 and vector.count in self.vector_lengths

    def bits(self, type_: Type) -> int:
        return self.index_bits if type_.kind == "index" else type_.bits or 0

    def pointer_type(self, storage_class: str, pointee: Id) -> Id:
        return self.builder.declare("OpTypePointer", storage_class, pointee)

    # Constants.

    def constant(self, value: int, type_: Type) -> Scalar:
        """An integer, wrapped to the type's width; or the bits of a float."""
        declared, bits = self.type(type_), self.bits(type_)
        value %= 1 << bits
        if type_.kind == "bool":
            return Scalar(self.builder.declare(f"OpConstant{bool(value)}", declared), type_, -value)
        words = words_of(value.to_bytes(4 if bits <= 32 else 8, "little"))
        known = None if type_.kind == "float" else value - (value >> bits - 1 << bits)
        return Scalar(self.builder.declare("OpConstant", declared, *words), type_, known)

    def zero(self, type_: Type) -> Scalar | Vector:
        count = lane_count(type_) if has_lanes(type_) else 1
        return from_lanes(type_, [self.constant(0, lane_type(type_))] * count)

    def literal(self, data: bytes, type_: Type) -> Scalar:
        value = int.from_bytes(data, "little", signed=True)
        return self.index(value) if type_.kind == "index" else self.constant(value, type_)

    def complex_literal(self, data: bytes, type_: Type) -> Vector:
        part = lane_type(type_)
        return Vector(
            type_, [self.literal(x, part) for x in (data[: part.size], data[part.size :])]
        )

    def real(self, value: float, type_: Type) -> Scalar:
        return self.literal(scalar_bytes(float(value), type_), type_)

    def index(self, value: int) -> Scalar:
        if not -(1 << self.index_bits - 1) <= value < 1 << self.index_bits:
            raise Unsupported(f"{value} does not fit an index of {self.index_bits} bits")
        return self.constant(value, INDEX)

    def enumerant(self, kind: str, *names: str) -> Id:
        """A scope or a mask of memory semantics, which instructions take as a constant."""
        return self.constant(sum(self.builder.use(kind, name).number for name in names), WORD).id

    # Instructions.

    def start_block(self, label: Id) -> None:
        self.block = BasicBlock(label)
        self.blocks.append(self.block)

    def emit(self, name: str, *operands: Operand) -> None:
        self.block.words += self.builder.encode(name, *operands)

    def result(self, name: str, type_id: Id, *operands: Operand) -> Id:
        self.emit(name, type_id, result := self.builder.new_id(), *operands)
        return result

    def compute(self, name: str, type_: Type, *operands: Scalar) -> Scalar:
        return Scalar(self.result(name, self.type(type_), *[o.id for o in operands]), type_)

    def apply(self, name: str, *operands: Scalar) -> Scalar:
        """An instruction whose result has the type of its first operand."""
        return self.compute(name, self._native(operands[0].type), *operands)

    def test(self, name: str, *operands: Scalar) -> Scalar:
        self._native(operands[0].type)
        return self.compute(name, BOOL, *operands)

    def library(self, name: str, *operands: Scalar) -> Scalar:
        """An instruction of the target's extended set."""
        type_, function = (
            self._native(operands[0].type),
            self.builder.extended(self.math_library, name),
        )
        ids = [operand.id for operand in operands]
        return Scalar(self.result("OpExtInst", self.type(type_), *function, *ids), type_)

    def select(self, condition: Scalar, chosen: Scalar, otherwise: Scalar) -> Scalar:
        if condition.known is not None:
            return chosen if condition.known else otherwise
        return self.compute("OpSelect", chosen.type, condition, chosen, otherwise)

    def pick(self, number: Scalar, choices: Sequence[Scalar]) -> Scalar:
        """A number that is out of range gives any of them."""
        if number.known is not None:
            return choices[number.known % len(choices)]
        picked = choices[0]
        for index, choice in enumerate(choices[1:], 1):
            picked = self.select(self.test("OpIEqual", number, self.index(index)), choice, picked)
        return picked

    def add(self, left: Scalar, right: Scalar) -> Scalar:
        if left.known is not None and right.known is not None:
            return self.constant(left.known + right.known, left.type)
        if 0 in (left.known, right.known):
            return right if left.known == 0 else left
        return self.apply("OpIAdd", left, right)

    def multiply(self, left: Scalar, right: Scalar) -> Scalar:
        if left.known is not None and right.known is not None:
            return self.constant(left.known * right.known, left.type)
        if left.known == 0 or right.known == 1:
            return left
        if left.known == 1 or right.known == 0:
            return right
        return self.apply("OpIMul", left, right)

    def resize(self, value: Scalar, type_: Type, signed: bool = False) -> Scalar:
        """Extend or truncate an integer of any width."""
        if value.known is not None:
            return self.constant(
                value.known % (1 << (64 if signed else self.bits(value.type))), type_
            )
        if self.bits(value.type) == self.bits(type_):
            return Scalar(value.id, type_, value.known)
        if value.type.kind == "bool":
            one = self.constant(-1 if signed else 1, type_)
            return self.select(value, one, self.constant(0, type_))
        if is_odd(value.type):
            return self.resize(self._unwrapped(value, signed), type_, signed)
        if is_odd(type_):
            held = self.resize(value, holder(type_), signed)
            mask = self.constant((1 << self.bits(type_)) - 1, held.type)
            return Scalar(self.apply("OpBitwiseAnd", held, mask).id, type_)
        if type_.kind == "bool":
            one = self.constant(1, value.type)
            return self.test("OpIEqual", self.apply("OpBitwiseAnd", value, one), one)
        return self.compute("OpSConvert" if signed else "OpUConvert", type_, value)

    def _unwrapped(self, odd: Scalar, signed: bool) -> Scalar:
        held = Scalar(odd.id, holder(odd.type))
        if not signed:
            return held
        spare = self.constant(self.bits(held.type) - self.bits(odd.type), held.type)
        return self.apply(
            "OpShiftRightArithmetic", self.apply("OpShiftLeftLogical", held, spare), spare
        )

    def bitcast(self, value: Scalar, type_: Type) -> Scalar:
        if self.bits(value.type) != self.bits(type_):
            raise Unsupported(f"{value.type.spelling} and {type_.spelling} differ in width")
        if self.type(value.type) == self.type(type_):
            return Scalar(value.id, type_, None if type_.kind == "float" else value.known)
        return self.compute("OpBitcast", type_, value)

    def write_function(self, parameters: Sequence[tuple[Id, Id]]) -> Id:
        """End the function and add it to the module. A parameter is its type and its id."""
        self.emit("OpReturn")
        builder = self.builder
        void, function = builder.declare("OpTypeVoid"), builder.new_id()
        signature = builder.declare("OpTypeFunction", void, *(type_ for type_, _ in parameters))
        builder.add("functions", "OpFunction", void, function, "None", signature)
        for parameter in parameters:
            builder.add("functions", "OpFunctionParameter", *parameter)
        self.blocks[0].words[:0] = self.variables
        for block in self.blocks:
            builder.add("functions", "OpLabel", block.label)
            for phi in block.phis:
                builder.add("functions", "OpPhi", *phi)
            builder.sections["functions"] += block.words
        builder.add("functions", "OpFunctionEnd")
        return function
