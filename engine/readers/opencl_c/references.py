"""What the bodies of functions declare, name and call: all that is read of them unasked."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from kernvet.engine.ir.program import Call, Function, Variable
from kernvet.engine.ir.types import Type
from kernvet.engine.readers.opencl_c import libclang as clang
from kernvet.engine.readers.opencl_c.declarations import Declarations
from kernvet.engine.readers.opencl_c.libclang import Cursor, Node
from kernvet.engine.readers.opencl_c.translation import is_in_clangs_file


class Callee(NamedTuple):
    name: str | None
    """`None` for a pointer or a block."""
    declaration: Function | None = None
    """`None` for a built-in too."""
    params: tuple[Type, ...] | None = None
    """`None` if each call has argument types of its own."""
    cursor: Cursor | None = None


class Symbols(NamedTuple):
    """What clang's nodes stand for in the unit."""

    definitions: Mapping[Function, Cursor]
    variables: Mapping[int, Variable]
    """By declaration."""
    callees: Mapping[int, Callee]
    """By call."""


class References:
    def __init__(self, declarations: Declarations, top_level: Sequence[Cursor]) -> None:
        self._declarations, self._types = declarations, declarations.types
        self._globals = {c.declaration for c in top_level if c.kind == Node.VARIABLE}
        self._kinds = {Node.CALL, Node.VARIABLE, *([Node.REFERENCE] if self._globals else [])}
        self._by_declaration: dict[int | None, Callee] = {}
        self._by_call: dict[int, Callee] = {}

    def read(self) -> Symbols:
        """Go through the unread bodies, and those that they reach."""
        definitions = {}
        while self._declarations.unread_bodies:
            function, definition = self._declarations.unread_bodies.popleft()
            definitions[function] = definition
            self._body(function, definition)
        return Symbols(definitions, self._declarations.variables, self._by_call)

    def _body(self, function: Function, definition: Cursor) -> None:
        for node in clang.evaluated_nodes(definition, self._kinds):
            kind = node.kind
            if kind == Node.CALL:
                self._call(function, node)
            elif kind == Node.VARIABLE:
                self._declarations.variable(node, function)
            elif (named := clang.referenced(node)).declaration in self._globals:
                function.globals.append(self._declarations.global_variable(named))

    def _call(self, caller: Function, node: Cursor) -> None:
        target = clang.referenced(node)
        if target.declaration not in self._by_declaration:
            self._by_declaration[target.declaration] = self._callee(target)
        callee = self._by_call[node.statement] = self._by_declaration[target.declaration]
        name, declaration, args, _ = callee
        if args is None:
            args = tuple(self._types.of(clang.type_of(arg)) for arg in clang.arguments(node))
        result = self._types.of(clang.type_of(node))
        results = () if result.kind == "void" else (result,)
        convention = declaration.calling_convention if declaration else None
        place = self._declarations.translation.place_of(node)
        self._declarations.unit.calls.append(
            Call(name, caller.module, caller, place, args, results, convention, declaration)
        )

    def _callee(self, target: Cursor) -> Callee:
        if target.kind != Node.FUNCTION:
            return Callee(None)
        name, is_variadic = clang.name(target), clang.is_variadic(clang.type_of(target))
        if _is_built_in(target):
            return Callee(name)
        function = self._declarations.function(target)
        params = None if is_variadic else tuple(param.type for param in function.params)
        return Callee(name, function, params)


def _is_built_in(function: Cursor) -> bool:
    """clang declares most built-ins where they are first used, as a name with no type before it."""
    location = clang.location(function)
    starts_at_name = clang.start(clang.extent(function)).encoding == location.encoding
    return is_in_clangs_file(location) or (starts_at_name and not clang.is_definition(function))
