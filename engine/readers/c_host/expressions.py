"""Outlines expressions. One that clang could not make sense of may write all that it names."""

import re
from collections.abc import Callable, Sequence
from typing import ClassVar, Final, Literal

from kernvet.engine.ir import outline as o
from kernvet.engine.ir.hosts import SourceString
from kernvet.engine.readers.c_host import syntax
from kernvet.engine.readers.c_host.symbols import Symbols
from kernvet.engine.readers.c_host.syntax import Cast, Cxx, Syntax
from kernvet.engine.readers.c_sources import PLACEHOLDERS
from kernvet.engine.readers.opencl_c import libclang as clang
from kernvet.engine.readers.opencl_c.libclang import Cursor, Kind, Node
from kernvet.engine.readers.opencl_c.syntax import Unexposed

_MOST_ITEMS: Final = 256
_LONGEST_TEXT: Final = 4096
_KERNEL = re.compile(r"kernel\b[^;{}]*\bvoid\b")
_NOWHERE: Final = ("", 0, 0)


class Expressions:
    def __init__(self, symbols: Symbols) -> None:
        self.symbols = symbols
        self.callees: set[int] = set()
        self.has_handles = False

    def of(self, node: Syntax) -> o.Node:
        return self.HANDLERS.get(node.kind, Expressions._other)(self, node)

    def value(self, node: Syntax) -> o.Node:
        """Around an error, clang leaves out the conversions."""
        return o.Load(self.of(node)) if node.is_lvalue else self.of(node)

    def initialized(self, address: o.Node, node: Syntax) -> o.Node:
        """A constructor works in place, so that the fields that it sets are this object's."""
        while node.kind < 0 and node.kind != Unexposed.IMPLICIT and len(node.children) == 1:
            if node.is_lvalue or node.is_dependent:
                break
            node = node.children[0]
        if (
            node.kind == Node.CALL
            and (constructor := clang.referenced(node.cursor)).kind == Cxx.CONSTRUCTOR
        ):
            return self._construction(address, node, constructor)
        return o.Store(address, self.of(node))

    def _other(self, node: Syntax) -> o.Node:
        parts = node.expressions
        if node.is_dependent:
            return self._broken(node, parts)
        if len(parts) == 1 and node.kind < 0:
            return self.of(parts[0])
        return o.Block((*map(self.of, parts), None)) if parts else None

    def _broken(self, node: Syntax, parts: Sequence[Syntax]) -> o.Node:
        if parts and (called := self._function_in(parts[0])):
            receiver = self._receiver(parts[0]) if called.kind in Cxx.METHODS else []
            args = [self.value(part) for part in parts[1:]]
            return self._invocation(node, called, [*receiver, *args])
        return o.Call(0, tuple(map(self.of, parts)), _NOWHERE) if parts else None

    def _function_in(self, node: Syntax) -> Cursor | None:
        is_name = node.kind in (Node.REFERENCE, Node.MEMBER, Unexposed.IMPLICIT)
        found = clang.referenced(node.cursor) if is_name else None
        return found if found and found.kind in Cxx.FUNCTIONS else None

    def _constant(self, node: Syntax) -> o.Node:
        number = None if node.is_dependent else clang.number(node.cursor)
        return number if isinstance(number, int) and number not in PLACEHOLDERS else None

    def _string(self, node: Syntax) -> o.Node:
        spelt = clang.name(node.cursor).partition('"')[2][:-1]
        text = spelt.encode().decode("unicode_escape").encode("latin-1", "replace")
        if _KERNEL.search(decoded := text.decode(errors="replace")):
            path, line, _ = self.symbols.site(clang.location(node.cursor))
            return o.Code(SourceString(path, line))
        return decoded.partition("\0")[0] if len(decoded) <= _LONGEST_TEXT else None

    def _name(self, node: Syntax) -> o.Node:
        declaration = clang.referenced(node.cursor)
        if declaration.kind == Node.ENUMERATOR:
            return int(clang.enum_value(declaration))
        if declaration.kind not in (Node.VARIABLE, Node.PARAMETER):
            return None
        named = self.symbols.named(declaration)
        self.has_handles |= named.holds_handles
        return named.address

    def _member(self, node: Syntax) -> o.Node:
        field = clang.referenced(node.cursor)
        if field.kind != Cxx.FIELD:
            return self._other(node) if node.is_dependent else self._name(node)
        named, [base] = self.symbols.named(field), self._receiver(node)
        self.has_handles |= named.holds_handles
        member = o.Member(base, named.name)
        return o.Load(member) if named.is_reference else member

    def _receiver(self, member: Syntax) -> list[o.Node]:
        """libclang leaves out an implicit `this`."""
        return [self.of(member.children[0]) if member.children else o.Load(o.Local(o.THIS))]

    def _subscript(self, node: Syntax) -> o.Node:
        base, index = node.expressions
        return o.Item(self.of(base), self.value(index))

    def _temporary(self, node: Syntax) -> o.Node:
        return self._object(node, node.children[0])

    def _new(self, node: Syntax) -> o.Node:
        parts = node.expressions
        is_initialized = parts and parts[-1].kind in (Node.CALL, Node.INITIALIZERS)
        return self._object(node, parts[-1] if is_initialized else None)

    def _object(self, node: Syntax, initializer: Syntax | None) -> o.Node:
        name = self.symbols.temporary()
        return o.Allocation(name, initializer and self.initialized(o.Local(name), initializer))

    def _cast(self, node: Syntax) -> o.Node:
        if not node.children:
            return None
        operand, cast = node.children[-1], node.cast
        if cast == Cast.LOAD:
            return self._load(node, operand)
        inner = self.of(operand)
        if cast == Cast.BITS and not node.is_dependent:
            return self._typed(inner, operand)
        if cast == Cast.TO_FLOAT or node.is_dependent:
            return o.Block((inner, None))
        return o.Operation("!=", inner, 0) if cast in Cast.TO_BOOLEAN else inner

    def _is_handle_array(self, node: Syntax) -> bool:
        if node.kind not in (Node.REFERENCE, Node.MEMBER):
            return False
        declaration = clang.referenced(node.cursor)
        is_named = declaration.kind in (Node.VARIABLE, Cxx.FIELD)
        return is_named and self.symbols.named(declaration).is_handle_array

    def _load(self, node: Syntax, operand: Syntax) -> o.Node:
        if self._is_handle_array(operand):
            return self.of(operand)
        if operand.kind != Node.REFERENCE:
            return o.Load(self.of(operand))
        address = self._name(operand)
        number = self._constant(node) if isinstance(address, o.Global) else None
        return o.Load(address) if number is None else number

    def _reference(self, node: Syntax) -> o.Node:
        """A variable that is named for more than its value may be written."""
        if isinstance(address := self._name(node), o.Global):
            self.symbols.outline.changed.add(address.name)
        return address

    def _typed(self, pointer: o.Node, node: Syntax) -> o.Node:
        is_array = node.kind == Unexposed.IMPLICIT and node.cast == Cast.ARRAY_TO_POINTER
        is_address = node.kind == Node.UNARY and self._operator(node) == "&"
        if is_array or is_address:
            [target] = node.children
            is_single = is_array or not self._is_item(target)
            return o.Typed(pointer, self.symbols.type(clang.type_of(target.cursor), is_single))
        target_type = clang.pointee(clang.canonical(clang.type_of(node.cursor)))
        # A pointer to bytes says nothing of what they are.
        if target_type.kind in (Kind.INVALID, Kind.VOID) or clang.size_of(target_type) <= 1:
            return pointer
        return o.Typed(pointer, self.symbols.type(target_type, is_single=False))

    def _is_item(self, node: Syntax) -> bool:
        if node.kind == Node.CALL:
            return self.symbols.is_in_library(clang.referenced(node.cursor))
        return node.kind in (Node.SUBSCRIPT, Node.UNARY)

    def _operator(self, node: Syntax) -> str:
        return clang.unary_spelling(clang.unary_operator(node.cursor))

    def _unary(self, node: Syntax) -> o.Node:
        code, operand = clang.unary_operator(node.cursor), self.of(node.children[0])
        match clang.unary_spelling(code):
            case "++" | "--" as step:
                is_postfix = code in clang.POSTFIX_OPERATORS
                return o.Store(operand, 1, step[0], "old" if is_postfix else _result(node))
            case _ if node.is_dependent:
                return o.Call(0, (operand,), _NOWHERE)
            case "!":
                return o.Operation("==", operand, 0)
            case "-":
                return o.Operation("-", 0, operand)
            case "~":
                return o.Operation("-", -1, operand)
        return operand

    def _binary(self, node: Syntax) -> o.Node:
        operator = clang.binary_spelling(clang.binary_operator(node.cursor))
        if operator == "=" or node.kind == Node.COMPOUND_ASSIGNMENT:
            target, value = self.of(node.children[0]), self.value(node.children[1])
            if self._is_handle_array(node.children[0]):
                return value if _allocates(node.children[1]) else o.Store(target, None)
            return o.Store(target, value, operator[:-1] or None, _result(node))
        left, right = map(self.of, node.children)
        if operator == ",":
            return o.Block((left, right))
        if node.is_dependent:
            return o.Call(0, (left, right), _NOWHERE)
        if operator == "&&":
            return o.If(left, o.Operation("!=", right, 0), 0)
        if operator == "||":
            return o.If(left, 1, o.Operation("!=", right, 0))
        return o.Operation(operator, left, right)

    def _conditional(self, node: Syntax) -> o.Node:
        return self._other(node) if node.is_dependent else o.If(*map(self.of, node.children))

    def _initializers(self, node: Syntax) -> o.Node:
        """libclang gives the list as it is written: without conversions, and perhaps designated."""
        type_, parts = clang.canonical(clang.type_of(node.cursor)), node.children
        if len(parts) > _MOST_ITEMS:
            return None
        if type_.kind == Kind.RECORD:
            return self._record(parts, clang.fields(type_))
        if type_.kind not in Kind.ARRAYS:
            return self._item(parts[0]) if len(parts) == 1 else None
        if any(part.kind == Unexposed.DESIGNATED for part in parts):
            return self._other(node)
        return o.Aggregate(tuple(enumerate(map(self._item, parts))))

    def _record(self, parts: Sequence[Syntax], fields: Sequence[Cursor]) -> o.Node:
        names = [self.symbols.named(field).name for field in fields]
        items: list[tuple[int | str, o.Node]] = []
        for name, field, part in zip(names, fields, parts, strict=False):
            if part.kind == Unexposed.DESIGNATED:
                if len(part.children) == 2 and part.children[0].kind == Node.MEMBER_NAME:
                    named = self.symbols.named(clang.referenced(part.children[0].cursor))
                    items.append((named.name, self._item(part.children[1])))
            elif _omits_braces(field, part):
                break
            else:
                items.append((name, self._item(part)))
        return o.Aggregate(tuple(items))

    def _item(self, node: Syntax) -> o.Node:
        is_array = clang.canonical(clang.type_of(node.cursor)).kind in Kind.ARRAYS
        return self.of(node) if is_array else self.value(node)

    def _literal(self, node: Syntax) -> o.Node:
        return self._object(node, node.children[-1])

    def _lambda(self, node: Syntax) -> o.Node:
        closure = clang.type_declaration(clang.type_of(node.cursor))
        methods = [c for c in clang.children(closure) if c.kind == Cxx.METHOD]
        return o.Lambda(self.symbols.function(methods[0])) if methods else None

    def _call(self, node: Syntax) -> o.Node:
        parts, called = node.expressions, clang.referenced(node.cursor)
        if node.is_dependent:
            return self._broken(node, parts)
        if called.kind == Cxx.CONSTRUCTOR:
            return o.Load(self._object(node, node))
        if called.kind not in Cxx.FUNCTIONS:
            return self._indirect(node, called, parts)
        if parts[0].kind == Node.MEMBER and not parts[0].is_lvalue:
            return self._invocation(
                node, called, [*self._receiver(parts[0]), *self._arguments(called, parts[1:])]
            )
        # The name of an overloaded operator comes after its first operand.
        second = self._function_in(parts[1]) if parts[1:] else None
        if second and second.declaration == called.declaration:
            return self._invocation(node, called, [*map(self.of, (parts[0], *parts[2:]))])
        return self._invocation(node, called, self._arguments(called, parts[1:]))

    def _indirect(self, node: Syntax, pointer: Cursor, parts: Sequence[Syntax]) -> o.Node:
        """A host that loads OpenCL at run time calls it through pointers of the same names."""
        index = self.symbols.pointer(clang.name(pointer))
        self.callees.add(index)
        site = self.symbols.site(clang.location(node.cursor))
        return o.Call(index, tuple(map(self.of, parts[1:])), site)

    def _arguments(self, function: Cursor, parts: Sequence[Syntax]) -> list[o.Node]:
        return [
            self._default(function, index) if part.kind < 0 and not part.children else self.of(part)
            for index, part in enumerate(parts)
        ]

    def _default(self, function: Cursor, index: int) -> o.Node:
        params = clang.arguments(function)[index:]
        written = syntax.tree_of(params[0])[0].expressions if params else []
        return self.of(written[-1]) if written else None

    def _construction(self, address: o.Node, node: Syntax, constructor: Cursor) -> o.Node:
        args = self._arguments(constructor, node.expressions)
        if syntax.is_copier(constructor) or syntax.is_mover(constructor):
            return o.Store(address, o.Load(args[0]))
        return self._invocation(node, constructor, [address, *args])

    def _invocation(self, node: Syntax, function: Cursor, args: Sequence[o.Node]) -> o.Node:
        index = self.symbols.callee(function)
        name = self.symbols.outline.callees[index].name
        if name.endswith("operator=") and syntax.is_defaulted(function):
            return o.Store(args[0], o.Load(args[1]), gives="address")
        self.callees.add(index)
        call = o.Call(index, tuple(args), self.symbols.site(clang.location(node.cursor)))
        return o.Block((call, o.Jump("throw"))) if index in self.symbols.never_returning else call

    HANDLERS: ClassVar[dict[int, Callable[..., o.Node]]] = {
        **dict.fromkeys((Node.INTEGER, Node.CHARACTER, Node.BOOLEAN), _constant),
        **dict.fromkeys((Node.SIZEOF, Cxx.PACK_SIZE), _constant),
        **dict.fromkeys((Unexposed.IMPLICIT, Node.CAST, *Cxx.CASTS), _cast),
        **dict.fromkeys((Node.BINARY, Node.COMPOUND_ASSIGNMENT), _binary),
        **dict.fromkeys((Cxx.NULL_POINTER, Cxx.GNU_NULL), lambda *_: 0),
        Node.STRING: _string,
        Node.REFERENCE: _reference,
        Node.MEMBER: _member,
        Node.SUBSCRIPT: _subscript,
        Node.UNARY: _unary,
        Node.CONDITIONAL: _conditional,
        Node.INITIALIZERS: _initializers,
        Node.COMPOUND_LITERAL: _literal,
        Node.CALL: _call,
        Unexposed.TEMPORARY: _temporary,
        Cxx.NEW: _new,
        Cxx.LAMBDA: _lambda,
        Cxx.THIS: lambda *_: o.Load(o.Local(o.THIS)),
        Cxx.THROW: lambda *_: o.Jump("throw"),
    }


def _allocates(node: Syntax) -> bool:
    """Or gives a null pointer."""
    while node.kind in (Unexposed.IMPLICIT, Node.CAST, *Cxx.CASTS) and node.children:
        node = node.children[-1]
    if node.kind == Node.CALL:
        return clang.name(node.cursor).endswith("alloc")
    return node.kind in (Cxx.NEW, Cxx.NULL_POINTER, Cxx.GNU_NULL, Node.INTEGER)


def _result(assignment: Syntax) -> Literal["address", "new"]:
    return "address" if assignment.is_lvalue else "new"


def _omits_braces(field: Cursor, item: Syntax) -> bool:
    kind = clang.canonical(clang.type_of(field)).kind
    is_scalar = clang.canonical(clang.type_of(item.cursor)).kind not in (Kind.RECORD, *Kind.ARRAYS)
    return kind in (Kind.RECORD, *Kind.ARRAYS) and is_scalar
