"""The functions and variables of device code."""

import re
from collections import deque
from collections.abc import Iterator
from itertools import accumulate

from kernvet.engine.ir.attributes import abridged
from kernvet.engine.ir.program import Function, Module, Param, Place, Unit, Variable
from kernvet.engine.ir.types import UNKNOWN_TYPE
from kernvet.engine.readers.cuda.translation import CudaTranslation
from kernvet.engine.readers.cuda.types import CxxTypes
from kernvet.engine.readers.opencl_c import libclang as clang
from kernvet.engine.readers.opencl_c.declarations import defining
from kernvet.engine.readers.opencl_c.libclang import Cursor, Kind, Node
from kernvet.engine.readers.opencl_c.syntax import most_threads
from kernvet.engine.readers.opencl_c.types import pointer_to, qualifiers_of, typedef_chain

SCOPES = frozenset({Node.NAMESPACE, Node.STRUCT, Node.CLASS, Node.UNION})
_LAMBDA = re.compile(r"\(lambda at .*?:\d+:\d+\)")
_SPACES = {Node.SHARED: "local", Node.CONSTANT: "constant"}


def attributes(declaration: Cursor) -> dict[int, list[Cursor]]:
    """By kind."""
    found: dict[int, list[Cursor]] = {}
    for child in clang.children(declaration):
        if child.kind >= Node.OTHER_ATTRIBUTE:
            found.setdefault(child.kind, []).append(child)
    return found


def scopes(declaration: Cursor) -> Iterator[Cursor]:
    """From the innermost."""
    while (declaration := clang.scope_of(declaration)).kind in (*SCOPES, Node.LINKAGE):
        if declaration.kind != Node.LINKAGE:
            yield declaration


def has_this(function: Cursor) -> bool:
    return function.kind != Node.FUNCTION and not clang.is_static_method(function)


def _name(function: Cursor) -> str:
    """With its scopes and template arguments, since these tell instantiations apart."""
    name = clang.name(function)
    if clang.display_name(function).startswith(f"{name}<"):
        name += _template_arguments(clang.printed_head(function).rpartition(f"{name}<")[2])
    outer = [clang.display_name(scope) for scope in scopes(function)]
    # clang names a lambda's class after its place, which differs between two checkouts.
    named = ["lambda" if scope.startswith("(") else scope for scope in reversed(outer) if scope]
    return _LAMBDA.sub("(lambda)", "::".join([*named, name]))


def _template_arguments(rest: str) -> str:
    """`rest` starts after their `<`."""
    depths = accumulate((mark == "<") - (mark == ">") for mark in rest)
    end = next((index for index, depth in enumerate(depths) if depth < 0), 0)
    return f"<{rest[:end]}>"


class Declarations:
    """Adds a declaration to the unit when it is first asked for."""

    def __init__(self, translation: CudaTranslation, types: CxxTypes, module: Module) -> None:
        self.translation, self.types, self.module = translation, types, module
        self.unit = Unit(modules=[module])
        self.unread_bodies: deque[tuple[Function, Cursor]] = deque()
        self.variables: dict[int, Variable] = {}
        self._functions: dict[int, Function] = {}

    def function(self, cursor: Cursor) -> Function:
        key = clang.first_declaration(cursor).declaration
        if key not in self._functions:
            self._functions[key] = self._read_function(defining(cursor))
        return self._functions[key]

    def _read_function(self, cursor: Cursor) -> Function:
        found = attributes(cursor)
        # An instantiation that fails is left without its body.
        has_body = bool(clang.is_definition(cursor) or clang.is_invalid(cursor))
        is_kernel, place = Node.GLOBAL in found, self.translation.place_of(cursor)
        params = [self._param(param, is_kernel) for param in clang.arguments(cursor)]
        if has_this(cursor):
            this = pointer_to(self.types.of(clang.type_of(clang.scope_of(cursor))), "generic", ())
            params.insert(0, Param(this, place, this.spelling, "this"))
        result = self.types.of(clang.result_type(clang.type_of(cursor)))
        function = Function(
            *(_name(cursor), "cl.function", self.module, place, params),
            results=() if result.kind == "void" else (result,),
            has_body=has_body,
            variadic=bool(clang.is_variadic(clang.type_of(cursor))),
            calling_convention=self.translation.target.convention
            if is_kernel and has_body
            else None,
        )
        for bound in filter(None, map(most_threads, found.get(Node.OTHER_ATTRIBUTE, ()))):
            # To nvcc, zero is no bound.
            function.max_work_items = int(clang.number(bound) or 0) or None
        self.unit.functions.append(function)
        if has_body:
            self.unread_bodies.append((function, cursor))
        return function

    def _param(self, cursor: Cursor, is_of_kernel: bool) -> Param:
        written = clang.type_of(cursor)
        name, place = clang.name(cursor) or None, self.translation.place_of(cursor)
        if clang.is_invalid(cursor):
            return Param(UNKNOWN_TYPE, place, UNKNOWN_TYPE.spelling, name)
        type_, (chain, resolved) = self.types.passed(written), typedef_chain(written)
        if is_of_kernel and type_.kind == "pointer" and type_.element:
            type_ = pointer_to(type_.element, "global", type_.qualifiers, is_spelt=False)
        return Param(
            *(type_, place, abridged(clang.spelling(written)), name),
            qualifiers=() if resolved.kind in Kind.ARRAYS else qualifiers_of(written),
            typedefs=tuple(map(clang.name, chain)),
        )

    def global_variable(self, cursor: Cursor) -> Variable:
        key = clang.first_declaration(cursor).declaration
        if key not in self.variables:
            self.variables[key] = self.variable(defining(cursor), None)
        return self.variables.setdefault(cursor.declaration, self.variables[key])

    def variable(self, cursor: Cursor, function: Function | None) -> Variable:
        held, written = self.types.declared(cursor), clang.type_of(cursor)
        space = _space(cursor) if clang.is_static(cursor) else "private"
        pointer = pointer_to(held, space, qualifiers_of(written), is_spelt=False)
        is_own = not self.translation.is_in_library(cursor)
        place = self.translation.place_of(cursor) if is_own else Place()
        variable = Variable(
            clang.name(cursor), "cl.variable", held, pointer, self.module, function, place
        )
        if space == "local" and clang.is_external(cursor):
            variable.attrs = {"dynamic": True}
        self.unit.variables.append(variable)
        self.variables[cursor.declaration] = variable
        return variable


def _space(variable: Cursor) -> str:
    """clang marks each `constexpr` variable as `__constant__`, with an attribute of no place."""
    for kind, found in attributes(variable).items():
        if kind in _SPACES and any(clang.extent(attribute).begin for attribute in found):
            return _SPACES[kind]
    return "global"
