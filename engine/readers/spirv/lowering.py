"""Walks the instructions of one function, and gives each id that they use its value."""

from collections.abc import Mapping, Sequence
from typing import Final

from kernvet.engine.ir.body import Body, Instruction, Opcode, constant
from kernvet.engine.ir.program import Op
from kernvet.engine.ir.types import UNKNOWN_TYPE, Type
from kernvet.engine.readers.spirv.annotations import values_of
from kernvet.engine.readers.spirv.forms import shape_of
from kernvet.engine.readers.spirv.instructions import lower_instruction
from kernvet.engine.readers.spirv.scope import Scope
from kernvet.engine.readers.ssa import SsaBuilder, integer
from kernvet.engine.spirv.binary import Words
from kernvet.engine.spirv.literals import float_value, pattern_of

_INITIALISER_AT: Final = {"OpVariable": 4, "OpUntypedVariableKHR": 5}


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
                self.op = op
                self.instruction(words, op)
        return self.finish()

    def instruction(self, words: Words, op: Op) -> None:
        shape = shape_of(words[0])
        operands = self.body.operands[op] = self.operands(words)
        if not shape.is_known:
            self.unknown(words)
            return
        lower_instruction(self, words, operands)
        if shape.is_value:
            self.define(words[2])
        if (at := _INITIALISER_AT.get(shape.name)) and words[at:]:
            self.add(Opcode.STORE, self.args((words[2], words[at])))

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
                # It names an opcode, and is that instruction with one more word.
                inner = ((len(words) - 1) << 16 | words[3] & 0xFFFF, *words[1:3], *words[4:])
                shape = shape_of(inner[0])
                if not (shape.is_whole and shape.is_value):
                    return self.add(Opcode.UNKNOWN, (), type_)
                words = inner
        lower_instruction(self, words, self.operands(words))
        return self.block.instructions[-1]

    def global_variable(self, id_: int, pointer: Type) -> Instruction:
        variable = self.scope.variables[id_]
        names = values_of(self.scope.annotations.of(id_), "BuiltIn")
        is_input = names and pointer.storage_class != "Output"
        return self.address(variable, pointer, str(names[0]) if is_input else None)

    def args(self, ids: Words) -> list[Instruction]:
        return [self.value(id_) for id_ in ids]

    def unknown(self, words: Words) -> None:
        """Its result is the first or second word, if that is an id which nothing else defines."""
        self.add(Opcode.UNKNOWN, self.possible_operands(words[1:]))
        for id_ in words[1:3]:
            if id_ not in self.scope.definitions and not self.is_defined(id_):
                self.define(id_)
                break

    def possible_operands(self, words: Words) -> list[Instruction]:
        """Without a grammar, any word that is the id of an earlier value may be an operand."""
        return [self.value(w) for w in words if self.is_defined(w) or w in self.scope.constants]
