"""Lowers the instructions of one function, and the constants that they use, to a body."""

from collections.abc import Mapping, Sequence
from typing import Final

from kernvet.engine.ir.body import Body, Instruction, Opcode, Step, constant
from kernvet.engine.ir.enumerations import INTEGER_PREDICATES
from kernvet.engine.ir.program import Function, Op, Variable
from kernvet.engine.ir.types import UNKNOWN_TYPE, Type
from kernvet.engine.readers.linked_builtins import SPIRV_BUILTIN, add_call
from kernvet.engine.readers.llvm_ir import constants
from kernvet.engine.readers.llvm_ir.definitions import Definition, Symbols
from kernvet.engine.readers.llvm_ir.instructions import Form, read_form
from kernvet.engine.readers.llvm_ir.parser import Written
from kernvet.engine.readers.llvm_ir.scanner import (
    EXPRESSIONS,
    LABEL,
    Statement,
    tokenize,
    unquote,
)
from kernvet.engine.readers.llvm_ir.types import TypeTable
from kernvet.engine.readers.ssa import SsaBuilder, integer, part_types
from kernvet.engine.readers.syntax import Unreadable

_BINARIES: Final = "add sub mul sdiv udiv srem urem shl lshr ashr and or xor".split()
_CASTS: Final = "addrspacecast bitcast freeze inttoptr ptrtoaddr ptrtoint".split()
_DIRECT: Final = {
    **{name: (Opcode(name), 2) for name in _BINARIES},
    **{name: (Opcode(name), 1) for name in ("zext", "sext", "trunc")},
    **dict.fromkeys(_CASTS, (Opcode.CAST, 1)),
    "select": (Opcode.SELECT, 3),
    "extractelement": (Opcode.EXTRACT, 2),
}
"""The instructions that are one opcode with the same operands, and how many these are."""
_TERMINATORS: Final = frozenset(
    "br callbr catchret catchswitch cleanupret indirectbr invoke resume ret switch "
    "unreachable".split()
)


class Lowering(SsaBuilder):
    def __init__(self, definition: Definition, table: TypeTable, symbols: Symbols) -> None:
        self.definition, self.table, self.symbols = definition, table, symbols
        self.next_number = 0
        function, module = definition.function, definition.function.module
        self.is_opencl = bool(module.language_version) or (module.triple or "").startswith("spir")
        names = [self.name(written) for written in definition.param_names]
        super().__init__([param.type for param in function.params], names)

    def name(self, written: str | None) -> str:
        """Parameters, blocks and results that have no name are numbered in one sequence."""
        name = str(self.next_number) if written is None else written
        if name.isdecimal() and len(name) < 20:
            self.next_number = int(name) + 1
        return name

    def lower(self, ops: Mapping[Statement, Op]) -> Body:
        for statement in self.definition.statements:
            written = unquote(statement.name) if statement.name else None
            if statement.name[:1] == LABEL:
                self.begin(self.name(written))
                continue
            if not self.is_open:
                self.begin(self.name(None))
            self.op = ops.get(statement)
            if self.op:
                self.statement(statement, self.op, written)
            else:
                self.unreadable(statement, written)
        return self.finish()

    def unreadable(self, statement: Statement, written: str | None) -> None:
        """Any earlier value or global variable that it names may be an operand."""
        args = []
        for token in tokenize(statement.text):
            if token[0] == "%" and self.is_defined(unquote(token)):
                args.append(self.values[unquote(token)])
            elif variable := self.variable(token):
                args.append(self.global_variable(variable, variable.pointer or UNKNOWN_TYPE))
        self.add(Opcode.UNKNOWN, args)
        if written is not None:
            self.define(self.name(written))

    def statement(self, statement: Statement, op: Op, written: str | None) -> None:
        # The form that the module keeps is shared, and so has lost the names of its values.
        form = self.form(tokenize(statement.text))
        if form is None or len(form.values) != len(op.operand_types):
            self.body.operands[op] = [self.named(object(), type_) for type_ in op.operand_types]
            self.unreadable(statement, written)
            return
        args = self.body.operands[op] = [self.value(each) for each in form.values]
        if form.allocated:
            self.add(Opcode.VARIABLE, (), form.results[0], self.definition.variables.get(statement))
        elif form.name not in _TERMINATORS or form.calling_convention or form.results:
            self.instruction(form, args)
        if form.results:
            self.define(self.name(written))
        if form.name in _TERMINATORS:
            self.terminator(form, args)

    def form(self, tokens: list[str], is_constant: bool = False) -> Form | None:
        try:
            return read_form(self.table, tokens, is_constant)
        except Unreadable:
            return None

    def value(self, written: Written) -> Instruction:
        type_, tokens = written
        if tokens[0][0] == "%":
            return self.named(unquote(tokens[0]), type_)
        return self.hoisted(written, type_, lambda: self.constant(type_, tokens))

    def constant(self, type_: Type, tokens: Sequence[str]) -> Instruction:
        first = tokens[0]
        if variable := self.variable(first):
            return self.global_variable(variable, type_)
        if first in ("undef", "poison"):
            return self.add(Opcode.UNDEFINED, (), type_)
        if first in ("null", "zeroinitializer"):
            return self.filled(0, type_)
        if (number := constants.number(first, type_)) is not None:
            return integer(number, type_) if isinstance(number, int) else constant(number, type_)
        if first in EXPRESSIONS:
            form = self.form(constants.as_instruction(tokens), is_constant=True)
            if form is None:
                return self.add(Opcode.UNKNOWN, (), type_)
            return self.instruction(form, [self.value(each) for each in form.values])
        parts = [self.value(each) for each in constants.parts(self.table, tokens)]
        return self.compose(parts * len(part_types(type_)) if first == "splat" else parts, type_)

    def variable(self, token: str) -> Variable | None:
        found = self.symbols.resolve(unquote(token)) if token[0] == "@" else None
        return found if isinstance(found, Variable) else None

    def global_variable(self, variable: Variable, pointer: Type) -> Instruction:
        before, _, builtin = (variable.name or "").partition(SPIRV_BUILTIN)
        return self.address(variable, pointer, None if before else builtin)

    def instruction(self, form: Form, args: Sequence[Instruction]) -> Instruction:
        """Gives its result, which is what it adds last."""
        name, type_ = form.name, form.results[0] if form.results else UNKNOWN_TYPE
        if name in _DIRECT and len(args) == _DIRECT[name][1]:
            return self.add(_DIRECT[name][0], args, type_)
        is_atomic = "atomic" in form.attrs
        match name, args:
            case "load", [pointer] if not is_atomic:
                return self.load(pointer, type_)
            case "load", _:
                return self.add(Opcode.BUILTIN, args, type_, "load atomic")
            case "store", [value, pointer] if not is_atomic:
                return self.add(Opcode.STORE, (pointer, value))
            case "store", [value, pointer]:
                return self.add(Opcode.BUILTIN, (pointer, value), type_, "store atomic")
            case "atomicrmw" | "cmpxchg" | "fence", _:
                return self.add(Opcode.BUILTIN, args, type_, name)
            case "getelementptr", [base, *indices] if type_.kind != "vector":
                return self.element_pointer(base, form.types[0], indices, type_)
            case "call" | "callbr" | "invoke", _:
                return self.call(form, args, type_)
            case "icmp", _ if predicates := [p for p in INTEGER_PREDICATES if p in form.attrs]:
                return self.add(Opcode.COMPARE, args, type_, predicates[0])
            case "phi", _:
                return self.add(Opcode.PHI, args, type_, [self.labelled(b) for b in form.labels])
            case "insertelement", [vector, part, index]:
                return self.add(Opcode.INSERT, (vector, index, part), type_)
            case "extractvalue", [whole]:
                return self.extract(whole, form.path)
            case "insertvalue", [whole, part]:
                return self.insert(whole, form.path, part)
            case "shufflevector", [left, right, mask] if mask.opcode is Opcode.COMPOSE:
                picks = [p.detail if isinstance(p.detail, int) else -1 for p in mask.args]
                return self.shuffle(left, right, picks, type_)
        return self.add(Opcode.PURE if name in EXPRESSIONS else Opcode.UNKNOWN, args, type_)

    def element_pointer(
        self, base: Instruction, pointee: Type, indices: Sequence[Instruction], type_: Type
    ) -> Instruction:
        if not indices:
            return self.add(Opcode.CAST, (base,), type_)
        pointer = self.offset(base, indices[0], Step(pointee.size), type_)
        return self.descend(pointer, pointee, indices[1:], type_)

    def call(self, form: Form, args: Sequence[Instruction], type_: Type) -> Instruction:
        if form.is_assembly:
            return self.add(Opcode.UNKNOWN, args, type_)
        found = self.symbols.resolve(form.callee) if form.callee else None
        callee = found if isinstance(found, Function) else None
        return add_call(self, form.callee or "", callee, args, type_, self.is_opencl)

    def terminator(self, form: Form, args: Sequence[Instruction]) -> None:
        targets = [self.labelled(label) for label in form.labels]
        cases = [self.value(each).detail for each in form.cases]
        match form.name, args, targets:
            case "ret", _, _:
                self.end_block(Opcode.RETURN, args)
            case "br", [_], [_, _]:
                self.end_block(Opcode.BRANCH, args, targets)
            case ("br", [], [target]) | ("invoke" | "callbr", _, [target, *_]):
                self.jump(target)  # A device never unwinds.
            case "switch", [_], [default, *others] if all(isinstance(c, int) for c in cases):
                self.end_block(Opcode.SWITCH, args, [*others, default], cases)
            case "indirectbr", [_], [_, *others]:
                # The address of a block is no known number, so these cases decide nothing.
                self.end_block(Opcode.SWITCH, args, targets, list(range(len(others))))
            case _:
                if form.name != "unreachable":
                    self.add(Opcode.UNKNOWN, args)
                self.end_block(Opcode.UNREACHABLE)
