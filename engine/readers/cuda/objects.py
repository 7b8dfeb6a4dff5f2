"""Lowers what C++ adds to C, for objects: references, classes, and templates' constants."""

from abc import abstractmethod
from collections.abc import Callable
from functools import cached_property
from itertools import pairwise
from typing import Any, ClassVar, Final

from kernvet.engine.ir.body import Instruction, Opcode, Step, constant
from kernvet.engine.ir.program import Op
from kernvet.engine.ir.types import UNKNOWN_TYPE, Member, Type
from kernvet.engine.readers.cuda.builtins import CudaArithmetic
from kernvet.engine.readers.cuda.expressions import CASTS
from kernvet.engine.readers.cuda.references import id_named
from kernvet.engine.readers.cuda.types import CxxTypes, base_offset, is_reference
from kernvet.engine.readers.opencl_c import libclang as clang
from kernvet.engine.readers.opencl_c.arithmetic import LONG, literal
from kernvet.engine.readers.opencl_c.expressions import Operand, handle_of, target_of
from kernvet.engine.readers.opencl_c.libclang import Cursor, Node
from kernvet.engine.readers.opencl_c.memory import Lvalue, member_named
from kernvet.engine.readers.opencl_c.statements import Statements
from kernvet.engine.readers.opencl_c.syntax import (
    Syntax,
    Unexposed,
    class_of,
    is_object,
)
from kernvet.engine.readers.opencl_c.types import pointer_to, qualifiers_of

_CREATORS: Final = (Node.CALL, Node.INITIALIZERS, Node.LAMBDA)
_RECORDS: Final = ("struct", "union")


class Objects(Statements):
    arithmetic: CudaArithmetic
    types: CxxTypes

    def _type(self, node: Syntax) -> Type:
        """An array stays one."""
        type_ = self.types.of(clang.type_of(node.cursor))
        self.types.finish()
        return type_

    def evaluate(self, node: Syntax) -> Operand:
        """What a new object does unseen, such as in its destructor, is not understood."""
        operand = super().evaluate(node)
        is_new = node.kind in _CREATORS and not is_object(node)
        if is_new and self.types.has_implicit_calls(clang.type_of(node.cursor)):
            self.emit.unknown(self.emit.begin("cl.unknown", node.cursor), (handle_of(operand),))
        return operand

    # Names

    def _reference(self, node: Syntax) -> Operand:
        if class_of(node.cursor) == Unexposed.TEMPLATE_ARGUMENT:
            return self.evaluate(node.children[-1])
        return self._variable_named(node, clang.referenced(node.cursor))

    def _variable_named(self, node: Syntax, declaration: Cursor) -> Operand:
        known = self.named.get(declaration.declaration)
        if known is None:
            return self._captured(node, declaration) or self._outside(node, declaration)
        if known.type.kind == "pointer" and is_reference(clang.type_of(declaration)):
            return target_of(self._read(node, known) if isinstance(known, Lvalue) else known)
        return known

    @abstractmethod
    def _captured(self, node: Syntax, declaration: Cursor) -> Operand | None:
        """The variable as a lambda holds it, if this function is one and has captured it."""

    def _outside(self, node: Syntax, declaration: Cursor) -> Operand:
        """What the function does not declare."""
        type_, variable = self._type(node), self.symbols.variables.get(declaration.declaration)
        if variable and variable.pointer.space != "private":
            return self.variable(declaration)
        if name := id_named(declaration):
            op = self.emit.begin("cl.value", node.cursor)
            return self.emit.result(op, (), self.arithmetic.ids(name, type_))
        if type_.bits and (number := clang.number(node.cursor)) is not None:
            return literal(number, type_)
        op = self.emit.begin("cl.unknown", node.cursor)
        if declaration.kind in Node.FUNCTIONS:
            return self.emit.result(op, (), self.emit.add(Opcode.PURE, (), type_))
        return self._anywhere(op, type_)

    def _anywhere(self, op: Op, type_: Type) -> Lvalue:
        return Lvalue(self.emit.unknown(op, (), pointer_to(type_, "generic", ())), type_)

    def _is_fixed(self, address: Type) -> bool:
        """The host can write to `__constant__` memory."""
        return address.qualifiers == ("const",)

    def _this(self, node: Syntax, _: Type = UNKNOWN_TYPE) -> Instruction:
        if self._own_object:
            return self._own_object
        pointer = pointer_to(UNKNOWN_TYPE, "generic", ())
        return self.emit.unknown(self.emit.begin("cl.unknown", node.cursor), (), pointer)

    @cached_property
    def _own_object(self) -> Instruction | None:
        """In a lambda, `this` is a capture."""
        function = self.emit.function
        is_method = function.params and function.params[0].name == "this"
        return self.emit.body.params[0] if is_method and not self._is_lambda else None

    @cached_property
    def _is_lambda(self) -> bool:
        return clang.name(clang.scope_of(self._cursor)).startswith("(lambda")

    def _zero(self, node: Syntax, type_: Type) -> Instruction:
        return literal(0, type_)

    def _default(self, node: Syntax, type_: Type) -> Instruction:
        """libclang does not show the expression of a default argument."""
        number = clang.number(node.cursor) if type_.bits else None
        return self.emit.add(Opcode.PURE, (), type_) if number is None else literal(number, type_)

    # Conversions

    def value(self, node: Syntax) -> Instruction:
        """A choice between two objects that is only read needs neither's address."""
        if node.kind == Node.CONDITIONAL and (type_ := self._type(node)).kind != "array":
            return self._conditional(node, type_)
        return super().value(node)

    def _choice_of_objects(self, node: Syntax, type_: Type) -> Operand:
        if not is_object(node):
            return self._conditional(node, type_)
        op, (test, *arms) = self.emit.begin("cl.select", node.cursor), node.children
        pointer = pointer_to(self._type(node), "generic", qualifiers_of(clang.type_of(node.cursor)))

        def address(arm: Syntax) -> Instruction:
            return self.arithmetic.convert(self.lvalue(arm).pointer, pointer)

        return target_of(self._either(op, self.value(test), arms, address))

    def _conversion(self, node: Syntax, type_: Type) -> Operand:
        inner = node.children[-1]
        if is_object(node):
            return self._viewed(node, self.evaluate(inner), self._type(node))
        if inner.kind == Node.CONDITIONAL and self._type(inner) is type_:
            return self.value(inner)
        if node.kind == Unexposed.IMPLICIT:
            return self._implicit(node, type_)
        if type_.kind == "void":
            self.evaluate(inner)
            return self.emit.add(Opcode.UNDEFINED, (), type_)
        return self._cast(node, type_)

    def _bit_cast(self, node: Syntax, type_: Type) -> Instruction:
        op = self.emit.begin("cl.cast", node.cursor)
        operand = self.value(node.children[-1])
        return self.emit.computed(op, (operand,), self.emit.add(Opcode.CAST, (operand,), type_))

    def _viewed(self, node: Syntax, operand: Operand, type_: Type) -> Operand:
        """The same object, or its base, as another type."""
        if operand.type is type_ and node.kind not in CASTS:
            return operand
        op = self.emit.begin("cl.cast", node.cursor)
        whole = self._in_memory(operand).pointer
        pointer = pointer_to(type_, whole.type.space, qualifiers_of(clang.type_of(node.cursor)))
        return target_of(self.emit.result(op, (whole,), self._convert(whole, pointer)))

    def _convert(self, value: Instruction, type_: Type) -> Instruction:
        source, target = value.type.element, type_.element
        if source and target and source.kind in _RECORDS and target.kind in _RECORDS:
            self.types.finish()
            if offset := base_offset(source, target) or -(base_offset(target, source) or 0):
                return self.emit.add(Opcode.OFFSET, (value, constant(offset, LONG)), type_, Step(1))
        return super()._convert(value, type_)

    # Members

    def _field(self, node: Syntax, type_: Type) -> Operand:
        field = clang.referenced(node.cursor)
        if field.kind != Node.FIELD:
            return self._outside(node, field)
        name = clang.name(field)
        op = self.emit.begin("cl.member", node.cursor, {"member": name})
        if id_ := self._id_before(node):
            return self.emit.result(op, (), self.arithmetic.id(id_, "xyz".index(name)))
        part = self._member_of(op, self.object_of(node), field)
        if part.type.kind == "pointer" and is_reference(clang.type_of(field)):
            return target_of(self._read(node, part))
        return part

    def _id_before(self, member: Syntax) -> str | None:
        if not member.children or member.children[0].kind != Node.REFERENCE:
            return None
        return id_named(clang.referenced(member.children[0].cursor))

    def _member_of(self, op: Op, record: Lvalue, field: Cursor) -> Lvalue:
        """libclang leaves out the way from `this` to a base, and into an anonymous union."""
        owner = self.types.of(clang.type_of(clang.scope_of(field)))
        self.types.finish()
        start = base_offset(record.type, owner)
        member = None if clang.is_bit_field(field) else member_named(owner, clang.name(field))
        if not clang.name(field).isidentifier():
            member = Member(self.types.declared(field), None, 0)
            start = base_offset(record.type, member.type)
        if start is None or member is None:
            return self._somewhere(op, (record.pointer,), self.types.declared(field))
        offset = constant(start + member.offset, LONG)
        part = self.memory.part(record.pointer, offset, Step(1), member.type)
        return self._designate(op, (record.pointer,), part)

    def object_of(self, member: Syntax) -> Lvalue:
        """What stands before `.` or `->`, which may be an unwritten `this`."""
        written = [child for child in member.children[:1] if child.is_expression]
        if written and self._type(written[0]).kind not in ("int", "bool", "enum"):
            return self._in_memory(self._accessed(member))
        return target_of(self._this(member))

    def _braces(self, node: Syntax, type_: Type) -> Instruction:
        """libclang shows neither the constructors that a list calls nor members' own defaults."""
        whole = self._type(node)
        parts = [self._type(child) for child in node.children]
        if whole.innermost.kind not in (*_RECORDS, "void") or _fits(whole, parts):
            return self._list(node, type_)
        op = self.emit.begin("cl.init", node.cursor)
        if any(member.type.kind == "pointer" for member in whole.innermost.members):
            return self.emit.unknown(
                op, [handle_of(self.evaluate(c)) for c in node.children], whole
            )
        values = [self._item(child).value for child in node.children]
        return self.emit.computed(op, values, self.emit.add(Opcode.PURE, values, whole))

    # Constructors

    def _definition(self, function: Syntax) -> None:
        if function.cursor.kind == Node.CONSTRUCTOR and self._own_object:
            self._initialize(target_of(self._own_object), function.children)
        super()._definition(function)

    def _initialize(self, this: Lvalue, parts: list[Syntax]) -> None:
        # For the members with defaults, which libclang does not show.
        self.memory.store(this, self.emit.add(Opcode.PURE, (), this.type))
        for before, node in pairwise(parts):
            if before.kind == Node.MEMBER_NAME and node.is_expression:
                field = clang.referenced(before.cursor)
                target = self._member_of(self.emit.begin("cl.member", before.cursor), this, field)
                op = self.emit.begin("cl.init", node.cursor)
                value = self.arithmetic.convert(self._initial(node, field), target.type)
            elif node.kind in (Node.CALL, Node.INITIALIZERS):
                op = self.emit.begin("cl.init", node.cursor)
                value = self.value(node)
                base = pointer_to(value.type, "generic", ())
                target = target_of(self._convert(this.pointer, base))
            else:
                continue
            self.memory.store(target, value)
            self.emit.finish(op, (target.pointer, value))

    def _initial(self, node: Syntax, declaration: Cursor) -> Instruction:
        written = clang.type_of(declaration)
        if declaration.kind in Node.FUNCTIONS:
            written = clang.result_type(written)
        return self.lvalue(node).pointer if is_reference(written) else self.value(node)

    EXPRESSIONS: ClassVar[dict[int, Callable[[Any, Syntax, Type], Operand]]] = {
        **Statements.EXPRESSIONS,
        **dict.fromkeys((Unexposed.IMPLICIT, *CASTS), _conversion),
        **dict.fromkeys((Unexposed.ZERO, Node.NULLPTR, Node.GNU_NULL), _zero),
        Unexposed.DEFAULT_ARGUMENT: _default,
        Unexposed.FUNCTION_NAME: Statements._string,
        Node.BIT_CAST: _bit_cast,
        Node.CONDITIONAL: _choice_of_objects,
        Node.INITIALIZERS: _braces,
        Node.MEMBER: _field,
        Node.THIS: _this,
    }


def _fits(whole: Type, parts: list[Type]) -> bool:
    """Whether each member or element has an item of its own kind, so that C's rules apply."""
    if whole.kind == "array" and whole.element:
        return whole.count == len(parts) and all(part is whole.element for part in parts)
    members = [member.type for member in whole.members]
    return (
        bool(members)
        and len(members) == len(parts)
        and all(
            member is part or (member.bits and part.bits)
            for member, part in zip(members, parts, strict=True)
        )
    )
