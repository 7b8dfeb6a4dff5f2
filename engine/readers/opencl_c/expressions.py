"""Lowers C's expressions. Operands are evaluated from left to right, and all come from clang with
their conversions spelt out."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, ClassVar, Final, TypeVar

from kernvet.engine.ir.body import Instruction, Opcode, Step
from kernvet.engine.ir.program import Op
from kernvet.engine.ir.types import UNKNOWN, UNKNOWN_TYPE, Type
from kernvet.engine.readers.opencl_c import libclang as clang
from kernvet.engine.readers.opencl_c.arithmetic import (
    INT,
    LONG,
    Arithmetic,
    computation_type,
    literal,
    promoted,
)
from kernvet.engine.readers.opencl_c.emitter import Emitter, is_constant
from kernvet.engine.readers.opencl_c.initializers import Initializers, Item
from kernvet.engine.readers.opencl_c.libclang import Cursor, Node
from kernvet.engine.readers.opencl_c.memory import (
    Lvalue,
    Memory,
    address_of,
    lanes_named,
    member_named,
)
from kernvet.engine.readers.opencl_c.references import Symbols
from kernvet.engine.readers.opencl_c.syntax import Syntax, Unexposed, accessor, makes_mask
from kernvet.engine.readers.opencl_c.types import Types, pointer_to

Operand = Instruction | Lvalue
Arm = TypeVar("Arm")

_HIDES_CODE: Final = frozenset({Node.BLOCK_LITERAL, Node.GENERIC, Node.LAMBDA})


class Expressions(ABC):
    def __init__(
        self, emitter: Emitter, arithmetic: Arithmetic, types: Types, symbols: Symbols
    ) -> None:
        self.emit, self.arithmetic, self.types, self.symbols = emitter, arithmetic, types, symbols
        self.memory = Memory(emitter)
        self.named: dict[int, Operand] = {}
        """What each declaration that has been met stands for."""
        self._initializers = Initializers(arithmetic, self.memory)
        self._constants: dict[Instruction, Instruction] = {}
        """By address, the value of each constant variable that clang can work out."""

    @abstractmethod
    def block(self, node: Syntax) -> Instruction:
        """Lower a compound statement, and give the value of its last statement."""

    def evaluate(self, node: Syntax) -> Operand:
        if node.kind == Node.REFERENCE:
            return self._reference(node)
        # libclang gives what comes from a parameter `a[]` the type of an array.
        type_ = self.types.passed(clang.type_of(node.cursor))
        lower = None if type_ is UNKNOWN_TYPE else self.EXPRESSIONS.get(node.kind)
        return lower(self, node, type_) if lower else self._other(node, type_)

    def value(self, node: Syntax) -> Instruction:
        operand = self.evaluate(node)
        return self._read(node, operand) if isinstance(operand, Lvalue) else operand

    def lvalue(self, node: Syntax) -> Lvalue:
        return self._in_memory(self.evaluate(node))

    def _in_memory(self, operand: Operand) -> Lvalue:
        return operand if isinstance(operand, Lvalue) else self.memory.spill(operand)

    def _read(self, node: Syntax, source: Lvalue) -> Instruction:
        return self._load(self.emit.begin("cl.value", node.cursor), source)

    def _load(self, op: Op, source: Lvalue) -> Instruction:
        if known := self._constants.get(source.pointer):
            return self.emit.computed(op, (known,), known)
        return self.emit.result(op, (source.pointer,), self.memory.load(source))

    def unknown(self, node: Syntax, type_: Type, name: str = "cl.unknown") -> Instruction:
        """What hides code may touch any variable; anything else, only its operands."""
        op = self.emit.begin(name, node.cursor)
        if node.kind in _HIDES_CODE or any(c.kind in Node.STATEMENTS for c in node.children):
            return self.emit.unknown(op, self.addresses(), type_)
        operands = [self.evaluate(child) for child in node.children if child.is_expression]
        return self.emit.unknown(op, [handle_of(operand) for operand in operands], type_)

    def addresses(self) -> list[Instruction]:
        """Of every variable so far. A parameter that is not in memory gives its value."""
        return [handle_of(operand) for operand in self.named.values()]

    # Names and literals

    def _reference(self, node: Syntax) -> Operand:
        declaration = clang.referenced(node.cursor)
        if known := self.named.get(declaration.declaration):
            return known
        if declaration.declaration in self.symbols.variables:
            return self.variable(declaration)
        if declaration.kind == Node.ENUMERATOR:
            return self._other(node, self.types.of(clang.type_of(node.cursor)))
        # libclang crashes if it is asked the size of a built-in's type.
        return self.emit.unknown(self.emit.begin("cl.unknown", node.cursor), ())

    def variable(self, declaration: Cursor) -> Lvalue:
        variable = self.symbols.variables[declaration.declaration]
        address = self.named[declaration.declaration] = address_of(variable)
        is_fixed = variable.type.bits and self._is_fixed(variable.pointer)
        if is_fixed and (number := clang.number(declaration)) is not None:
            self._constants[address.pointer] = literal(number, variable.type)
        return address

    def _is_fixed(self, address: Type) -> bool:
        """Whether a variable keeps the value of its initializer."""
        is_read_only = "const" in address.qualifiers or address.space == "constant"
        return is_read_only and "volatile" not in address.qualifiers

    def _other(self, node: Syntax, type_: Type) -> Instruction:
        """A literal, an enumerator, `sizeof` and the like; or else what is not understood."""
        number = clang.number(node.cursor) if type_.bits else None
        return self.unknown(node, type_) if number is None else literal(number, type_)

    def _string(self, node: Syntax, pointer: Type) -> Operand:
        array = self.types.of(clang.type_of(node.cursor))
        address = pointer_to(array, pointer.space, pointer.qualifiers)
        return Lvalue(self.emit.add(Opcode.PURE, (), address), array)

    def _list(self, node: Syntax, _: Type) -> Instruction:
        op = self.emit.begin("cl.init", node.cursor)
        type_ = self.types.of(clang.type_of(node.cursor))
        self.types.finish()
        items = [self._item(child) for child in node.children]
        values = [item.value for item in items]
        return self.emit.computed(op, values, self._initializers.value(type_, items))

    def _item(self, node: Syntax) -> Item:
        if node.kind != Unexposed.DESIGNATED:
            return Item((), self.value(node))
        *steps, value = node.children
        designators = [
            clang.name(step.cursor) if step.kind == Node.MEMBER_NAME else clang.number(step.cursor)
            for step in steps
        ]
        return Item(designators, self.value(value))

    def _compound_literal(self, node: Syntax, _: Type) -> Operand:
        """It gets a temporary only if its address is needed."""
        return self.evaluate(node.children[-1])

    # Conversions

    def _implicit(self, node: Syntax, type_: Type) -> Instruction:
        op = self.emit.begin("cl.value", node.cursor)
        operand = self.evaluate(node.children[0])
        if operand.type.kind == "array":
            array = self._in_memory(operand).pointer
            return self.emit.result(op, (array,), self.emit.add(Opcode.CAST, (array,), type_))
        if isinstance(operand, Lvalue):
            return self._load(op, operand)
        value = self._convert(operand, type_)
        if operand.type.kind == "bool" and makes_mask(node):
            value = self.arithmetic.unary("-", value, type_)
        return self.emit.computed(op, (operand,), value)

    def _cast(self, node: Syntax, type_: Type) -> Instruction:
        op = self.emit.begin("cl.cast", node.cursor)
        operand = self.value(node.children[-1])
        if node.kind == Unexposed.AS_TYPE or operand.type.kind == type_.kind == "vector":
            return self.emit.computed(op, (operand,), self.emit.add(Opcode.CAST, (operand,), type_))
        return self.emit.computed(op, (operand,), self._convert(operand, type_))

    def _convert(self, value: Instruction, type_: Type) -> Instruction:
        if type_.kind == "void":
            return self.emit.add(Opcode.UNDEFINED, (), type_)
        return self.arithmetic.convert(value, type_)

    # Parts of objects

    def _subscript(self, node: Syntax, type_: Type) -> Operand:
        op = self.emit.begin("cl.index", node.cursor)
        base, index = self.evaluate(node.children[0]), self.value(node.children[1])
        if isinstance(base, Lvalue) and not base.lanes:
            step = Step(type_.size, base.type.count)
            part = self.memory.part(base.pointer, self.arithmetic.convert(index, LONG), step, type_)
            return self._designate(op, (base.pointer, index), part)
        if isinstance(base, Lvalue):
            return self._somewhere(op, (base.pointer, index), type_)
        if base.type.kind == "vector":
            return self.emit.computed(
                op, (base, index), self.emit.add(Opcode.EXTRACT, (base, index), type_)
            )
        if index.type.kind == "pointer":
            base, index = index, base
        element = self.arithmetic.offset(base, index, _extent(base))
        return self._designate(op, (base, index), target_of(element))

    def _member(self, node: Syntax, type_: Type) -> Operand:
        field = clang.referenced(node.cursor)
        name = clang.name(field)
        op = self.emit.begin("cl.member", node.cursor, {"member": name})
        record = self._in_memory(self._accessed(node))
        self.types.finish()
        member = None if clang.is_bit_field(field) else member_named(record.type, name)
        if member:
            return self._designate(
                op, (record.pointer,), self.memory.member(record.pointer, member)
            )
        return self._somewhere(op, (record.pointer,), type_)

    def _swizzle(self, node: Syntax, type_: Type) -> Operand:
        name = accessor(node)
        op = self.emit.begin("cl.member", node.cursor, {"member": name})
        vector = self._accessed(node)
        lanes = lanes_named(name, vector.type.count or 0)
        if isinstance(vector, Lvalue):
            return self._designate(op, (vector.pointer,), self.memory.swizzle(vector, lanes, type_))
        parts = [self.memory.extract(vector, index) for index in lanes]
        picked = self.emit.add(Opcode.COMPOSE, parts, type_) if len(parts) > 1 else parts[0]
        return self.emit.computed(op, (vector,), picked)

    def _accessed(self, node: Syntax) -> Operand:
        """What stands before `.`, or is pointed to by what stands before `->`."""
        base = self.evaluate(node.children[0])
        return (
            target_of(base)
            if isinstance(base, Instruction) and base.type.kind == "pointer"
            else base
        )

    def _designate(self, op: Op, operands: Sequence[Instruction], part: Lvalue) -> Lvalue:
        """Finish an op whose result is an address."""
        return Lvalue(self.emit.result(op, operands, part.pointer), part.type, part.lanes)

    def _somewhere(self, op: Op, operands: Sequence[Instruction], type_: Type) -> Lvalue:
        """A part of the first operand whose place is not known."""
        address = pointer_to(type_, operands[0].type.space, ())
        return Lvalue(self.emit.unknown(op, operands, address), type_)

    # Operators

    def _unary(self, node: Syntax, type_: Type) -> Operand:
        kind, child = clang.unary_operator(node.cursor), node.children[0]
        operator = clang.unary_spelling(kind)
        if operator == "__extension__":
            return self.evaluate(child)
        if operator in ("__real", "__imag"):
            return self.unknown(node, type_)
        op = self.emit.begin("cl.unary", node.cursor, {"operator": operator})
        if operator in ("++", "--"):
            return self._increment(op, child, operator[0], kind in clang.POSTFIX_OPERATORS)
        if operator == "&":
            address = self.lvalue(child).pointer
            return self.emit.result(op, (address,), self.emit.add(Opcode.CAST, (address,), type_))
        operand = self.value(child)
        if operator == "*":
            return self._designate(op, (operand,), target_of(operand))
        return self.emit.computed(op, (operand,), self.arithmetic.unary(operator, operand, type_))

    def _increment(self, op: Op, child: Syntax, operator: str, is_postfix: bool) -> Instruction:
        target = self.lvalue(child)
        old = self._read(child, target)
        one = self.arithmetic.number(1, INT if old.type.kind == "pointer" else promoted(old.type))
        new = self.arithmetic.updated(operator, old, one)
        self.memory.store(target, new)
        return self.emit.result(op, (target.pointer, old), old if is_postfix else new)

    def _binary(self, node: Syntax, type_: Type) -> Instruction:
        operator = clang.binary_spelling(clang.binary_operator(node.cursor))
        op = self.emit.begin("cl.binary", node.cursor, {"operator": operator})
        first, second = node.children
        if operator == "=":
            target, value = self.lvalue(first), self.value(second)
            self.memory.store(target, value)
            return self.emit.result(op, (target.pointer, value), value)
        if operator in ("&&", "||") and type_.kind != "vector":
            return self._short_circuit(op, node, type_, decisive=operator == "||")
        left, right = self.value(first), self.value(second)
        value = right if operator == "," else self.arithmetic.binary(operator, left, right, type_)
        return self.emit.computed(op, (left, right), value)

    def _compound_assignment(self, node: Syntax, _: Type) -> Instruction:
        operator = clang.binary_spelling(clang.binary_operator(node.cursor))
        op = self.emit.begin("cl.binary", node.cursor, {"operator": operator})
        first, second = node.children
        target = self.lvalue(first)
        # Ops are in source order, so the read is begun now, though clang does it last.
        read = self.emit.begin("cl.value", first.cursor)
        self.emit.op = op
        right = self.value(second)
        self.emit.op = read
        old = self._load(read, target)
        new = self.arithmetic.updated(operator[:-1], old, right)
        self.memory.store(target, new)
        result = self.emit.result(op, (target.pointer, right, old), new)
        op.types = (computation_type(operator[:-1], old.type, right.type),)
        return result

    def _short_circuit(self, op: Op, node: Syntax, type_: Type, decisive: bool) -> Instruction:
        """The right operand is skipped if the truth of the left is `decisive`."""
        emit = self.emit
        left = self.arithmetic.condition(self.value(node.children[0]))
        start, rest, end = emit.block, emit.new_block(), emit.new_block()
        emit.end_block(Opcode.BRANCH, (left,), (end, rest) if decisive else (rest, end))
        emit.block = rest
        right = self.value(node.children[1])
        values = literal(decisive, type_), self.arithmetic.is_true(right, type_)
        sources = [start, emit.block]
        emit.jump(end)
        emit.block = end
        return emit.computed(op, (left, right), emit.add(Opcode.PHI, values, type_, sources))

    def _conditional(self, node: Syntax, type_: Type) -> Instruction:
        emit, is_short = self.emit, node.kind == Unexposed.SHORT_CONDITIONAL
        op = emit.begin("cl.select", node.cursor)
        first = self.value(node.children[0])
        arms = (None, node.children[-1]) if is_short else node.children[1:]

        def value_of(arm: Syntax | None) -> Instruction:
            return self._convert(self.value(arm) if arm else first, type_)

        if first.type.kind != "vector":
            return self._either(op, first, arms, value_of)
        values = [value_of(arm) for arm in arms]
        return emit.computed(op, (first, *values), self.arithmetic.select(first, *values))

    def _either(
        self, op: Op, first: Instruction, arms: Sequence[Arm], lower: Callable[[Arm], Instruction]
    ) -> Instruction:
        emit, test = self.emit, self.arithmetic.condition(first)
        blocks, end = (emit.new_block(), emit.new_block()), emit.new_block()
        emit.end_block(Opcode.BRANCH, (test,), blocks)
        values, sources = [], []
        for arm, block in zip(arms, blocks, strict=True):
            emit.block = block
            values.append(lower(arm))
            sources.append(emit.block)
            emit.jump(end)
        emit.block = end
        chosen = emit.add(Opcode.PHI, values, values[0].type, sources)
        return emit.computed(op, (test, *values), chosen)

    # Calls, and what the compiler chooses

    def _call(self, node: Syntax, type_: Type) -> Instruction:
        name, function, *_ = self.symbols.callees[node.cursor.statement]
        op = self.emit.begin("cl.call", node.cursor, {"callee": name} if name else {})
        if name is None:
            self.evaluate(node.children[0])
        args = [self.value(child) for child in node.children[1:]]
        if function or name is None:
            return self.emit.result(op, args, self.emit.add(Opcode.CALL, args, type_, function))
        if name == "printf":
            _mark_promotions(args)
        is_foldable = name.startswith("__builtin_") and type_.bits and all(map(is_constant, args))
        if is_foldable and (number := clang.number(node.cursor)) is not None:
            return self.emit.computed(op, args, literal(number, type_))
        return self.emit.result(op, args, self.arithmetic.builtin(name, args, type_))

    def _statements(self, node: Syntax, _: Type) -> Instruction:
        return self.block(node.children[0])

    def _choice(self, node: Syntax, _: Type) -> Operand:
        test, chosen, other = node.children
        return self.evaluate(chosen if clang.number(test.cursor) else other)

    def _generic(self, node: Syntax, type_: Type) -> Operand:
        """libclang does not tell which association was chosen, unless its type does."""
        key = clang.type_of(node.cursor).key
        fitting = [arm for arm in node.children[1:] if clang.type_of(arm.cursor).key == key]
        return self.evaluate(fitting[0]) if len(fitting) == 1 else self._other(node, type_)

    EXPRESSIONS: ClassVar[dict[int, Callable[[Any, Syntax, Type], Operand]]] = {
        Node.STRING: _string,
        Node.INITIALIZERS: _list,
        Node.COMPOUND_LITERAL: _compound_literal,
        Unexposed.IMPLICIT: _implicit,
        Node.CAST: _cast,
        Unexposed.AS_TYPE: _cast,
        Node.SUBSCRIPT: _subscript,
        Node.MEMBER: _member,
        Unexposed.SWIZZLE: _swizzle,
        Node.UNARY: _unary,
        Node.BINARY: _binary,
        Node.COMPOUND_ASSIGNMENT: _compound_assignment,
        Node.CONDITIONAL: _conditional,
        Unexposed.SHORT_CONDITIONAL: _conditional,
        Node.CALL: _call,
        Node.STATEMENT_EXPRESSION: _statements,
        Unexposed.CHOICE: _choice,
        Node.GENERIC: _generic,
    }


def handle_of(operand: Operand) -> Instruction:
    return operand.pointer if isinstance(operand, Lvalue) else operand


def target_of(pointer: Instruction) -> Lvalue:
    return Lvalue(pointer, pointer.type.element or UNKNOWN_TYPE)


def _extent(pointer: Instruction) -> int | None:
    """The length of the array that has just decayed to this pointer, if one has."""
    if pointer.opcode is not Opcode.CAST or not pointer.op or pointer.op.name != "cl.value":
        return None
    array = target_of(pointer.args[0]).type
    has_decayed = array.kind == "array" and array.element is pointer.type.element
    # GNU C writes a flexible array member with the length 0.
    return array.count if has_decayed and array.count not in (0, UNKNOWN) else None


def _mark_promotions(args: Sequence[Instruction]) -> None:
    """A float that is passed to `...` becomes a double, where the device has doubles."""
    for arg in args:
        op = arg.op
        is_implicit = op and op.name == "cl.value" and arg.type.spelling == "double"
        if op and is_implicit and op.operand_types[0].kind == "float" and arg.opcode is Opcode.PURE:
            op.attrs = {**op.attrs, "promoted": True}
