"""What a function's body declares, names, calls and computes with.

A function has one op for each kind of operation and type that it uses, at the first such use.
"""

from collections.abc import Collection
from typing import NamedTuple

from kernvet.engine.ir.program import Call, Function, Op
from kernvet.engine.ir.types import UNKNOWN_TYPE, Type
from kernvet.engine.readers.opencl_c import libclang as clang
from kernvet.engine.readers.opencl_c.declarations import Declarations
from kernvet.engine.readers.opencl_c.libclang import ClangType, Cursor, Node
from kernvet.engine.readers.opencl_c.translation import is_in_clangs_file

_EXPRESSIONS = {
    Node.IMPLICIT: "cl.value",
    Node.UNARY: "cl.unary",
    Node.BINARY: "cl.binary",
    Node.COMPOUND_ASSIGNMENT: "cl.binary",
    Node.CONDITIONAL: "cl.select",
    Node.CAST: "cl.cast",
    Node.CALL: "cl.call",
}
_STATEMENTS = {
    Node.SWITCH: "cl.switch",
    Node.WHILE: "cl.loop",
    Node.DO: "cl.loop",
    Node.FOR: "cl.loop",
    Node.GOTO: "cl.goto",
    Node.ASM: "cl.asm",
}
_OP_NAMES = _EXPRESSIONS | _STATEMENTS


class _Callee(NamedTuple):
    name: str | None
    declaration: Function | None = None
    params: tuple[Type, ...] | None = None
    """`None` if each call has argument types of its own."""


class Bodies:
    def __init__(self, declarations: Declarations, globals_: Collection[int]) -> None:
        """`globals_` has the declarations of the program-scope variables."""
        self._declarations, self._globals = declarations, globals_
        self._types, self._unit = declarations.types, declarations.unit
        self._place_of = declarations.translation.place_of
        self._kinds = {*_OP_NAMES, Node.VARIABLE, *([Node.REFERENCE] if globals_ else [])}
        self._callees: dict[int | None, _Callee] = {}
        self._promoted: set[int] = set()

    def read(self, function: Function, definition: Cursor) -> None:
        """This loop sees every expression, so most must leave it at the first test of `seen`."""
        ops: dict[tuple[str, tuple[Type, ...]], Cursor] = {}
        seen: set[tuple[int, int | None]] = set()
        type_of = clang.type_of
        for node in clang.evaluated_nodes(definition, self._kinds):
            kind = node.kind
            if kind == Node.REFERENCE:
                if (named := clang.referenced(node)).declaration in self._globals:
                    function.globals.append(self._declarations.global_variable(named))
            elif kind == Node.VARIABLE:
                self._declarations.variable(node, function)
            else:
                if kind == Node.CALL:
                    self._call(function, node)
                # In `x *= y`, clang converts y to the type that the product is computed in.
                type_ = type_of(
                    clang.children(node)[-1] if kind == Node.COMPOUND_ASSIGNMENT else node
                )
                if (kind, type_.key) not in seen and not self._is_notional(node, type_):
                    seen.add((kind, type_.key))
                    if (types := self._op_types(kind, type_)) is not None:
                        ops.setdefault((_OP_NAMES[kind], types), node)
        self._unit.ops += [
            Op(name, self._place_of(node), function.module, function, None, {}, types, (), types)
            for (name, types), node in ops.items()
        ]

    def _op_types(self, kind: int, type_: ClangType) -> tuple[Type, ...] | None:
        """`None` for what is no value: a function's name, or what clang could not type."""
        if kind in _STATEMENTS:
            return ()
        value = self._types.of(type_)
        if value is UNKNOWN_TYPE or (value.element or value).kind == "function":
            return None
        return () if value.kind == "void" else (value,)

    def _is_notional(self, node: Cursor, type_: ClangType) -> bool:
        """Whether this is a double or half that a device without the type never has to compute."""
        value = self._types.of(type_)
        if value.kind != "float" or value.bits == 32:
            return False
        return node.statement in self._promoted or clang.is_constant(node)

    def _call(self, caller: Function, node: Cursor) -> None:
        target = clang.referenced(node)
        if target.declaration not in self._callees:
            self._callees[target.declaration] = self._callee(target)
        name, declaration, args = self._callees[target.declaration]
        if args is None:
            args = tuple(map(self._argument, clang.arguments(node)))
        result = self._types.of(clang.type_of(node))
        results = () if result.kind == "void" else (result,)
        convention = declaration.calling_convention if declaration else None
        place = self._place_of(node)
        self._unit.calls.append(
            Call(name, caller.module, caller, place, args, results, convention, declaration)
        )

    def _callee(self, target: Cursor) -> _Callee:
        if target.kind != Node.FUNCTION:
            return _Callee(None)
        name, is_variadic = clang.name(target), clang.is_variadic(clang.type_of(target))
        if _is_built_in(target):
            return _Callee(name)
        function = self._declarations.function(target)
        params = None if is_variadic else tuple(param.type for param in function.params)
        return _Callee(name, function, params)

    def _argument(self, node: Cursor) -> Type:
        type_ = self._types.of(clang.type_of(node))
        if type_.spelling == "double" and node.kind == Node.IMPLICIT and self._is_widened(node):
            self._promoted.add(node.statement)
        return type_

    def _is_widened(self, conversion: Cursor) -> bool:
        """`printf` takes a float as a double only on devices that have doubles."""
        operands = clang.children(conversion)
        return any(self._types.of(clang.type_of(o)).spelling == "float" for o in operands)


def _is_built_in(function: Cursor) -> bool:
    """clang declares most built-ins where they are first used, as a name with no type before it."""
    location = clang.location(function)
    starts_at_name = clang.start(clang.extent(function)).encoding == location.encoding
    return is_in_clangs_file(location) or (starts_at_name and not clang.is_definition(function))
