"""The functions and variables of a translation unit, each stated once however often declared."""

from collections import deque

from kernvet.engine.ir.program import Function, Module, Unit, Variable
from kernvet.engine.ir.types import UNKNOWN_TYPE, Type
from kernvet.engine.readers.opencl_c import libclang as clang
from kernvet.engine.readers.opencl_c.attributes import attributes_of, is_kernel
from kernvet.engine.readers.opencl_c.libclang import Cursor
from kernvet.engine.readers.opencl_c.params import Params
from kernvet.engine.readers.opencl_c.translation import Translation
from kernvet.engine.readers.opencl_c.types import Types, pointer_to

_EXTERNAL_LINKAGE = 4


class Declarations:
    """Adds a declaration to the unit when it is first asked for."""

    def __init__(
        self, translation: Translation, types: Types, params: Params, module: Module
    ) -> None:
        self.translation, self.types, self.module = translation, types, module
        self.unit = Unit(modules=[module])
        self.unread_bodies: deque[tuple[Function, Cursor]] = deque()
        self.variables: dict[int, Variable] = {}
        """By each declaration that has been asked for."""
        self._params = params
        self._functions: dict[int, Function] = {}

    def function(self, cursor: Cursor) -> Function:
        first = clang.first_declaration(cursor)
        if first.declaration not in self._functions:
            self._functions[first.declaration] = self._read_function(first, defining(cursor))
        return self._functions[first.declaration]

    def _read_function(self, first: Cursor, cursor: Cursor) -> Function:
        attrs = attributes_of(cursor)
        if first.declaration != cursor.declaration:
            attrs = attributes_of(first) | attrs
        has_body = bool(clang.is_definition(cursor))
        # A linker knows an overload by another name, and an inline definition not at all.
        is_hidden = "overloadable" in attrs or (has_body and clang.is_inline(cursor))
        function = Function(
            clang.name(cursor),
            "cl.function",
            self.module,
            self.translation.place_of(cursor),
            [self._params.read(param) for param in clang.arguments(cursor)],
            self.results(cursor),
            attrs,
            has_body,
            exported=clang.linkage(cursor) == _EXTERNAL_LINKAGE and not is_hidden,
            variadic=bool(clang.is_variadic(clang.type_of(cursor))),
            calling_convention="spir_kernel" if is_kernel(cursor) else "spir_func",
        )
        self.unit.functions.append(function)
        if has_body:
            self.unread_bodies.append((function, cursor))
        return function

    def results(self, function: Cursor) -> tuple[Type, ...]:
        result = self.types.of(clang.result_type(clang.type_of(function)))
        if result.spelling == "int" and clang.is_invalid(function):
            return (UNKNOWN_TYPE,)
        return () if result.kind == "void" else (result,)

    def global_variable(self, cursor: Cursor) -> Variable:
        key = clang.first_declaration(cursor).declaration
        if key not in self.variables:
            self.variables[key] = self.variable(defining(cursor), None)
        return self.variables.setdefault(cursor.declaration, self.variables[key])

    def variable(self, cursor: Cursor, function: Function | None) -> Variable:
        held, pointer = self.types.declared(cursor), self.types.address_of(clang.type_of(cursor))
        if held is not pointer.element:
            pointer = pointer_to(held, pointer.space, pointer.qualifiers)
        place = self.translation.place_of(cursor)
        variable = Variable(
            clang.name(cursor), "cl.variable", held, pointer, self.module, function, place
        )
        self.unit.variables.append(variable)
        self.variables[cursor.declaration] = variable
        return variable


def defining(cursor: Cursor) -> Cursor:
    definition: Cursor = clang.definition(cursor)
    return definition if definition.kind == cursor.kind else cursor
