"""The variables and calls of device functions. The rest of a body is lowered only on demand."""

from typing import Final

from kernvet.engine.ir.program import Call, Function
from kernvet.engine.ir.types import UNKNOWN
from kernvet.engine.readers.cuda.declarations import Declarations, scopes
from kernvet.engine.readers.opencl_c import libclang as clang
from kernvet.engine.readers.opencl_c.libclang import Cursor, Node
from kernvet.engine.readers.opencl_c.references import Callee, Symbols
from kernvet.engine.readers.opencl_c.syntax import Unexposed, class_of, contains_errors

_IDS: Final = ("threadIdx", "blockIdx", "blockDim", "gridDim")
_FILE_SCOPE: Final = 350
"""`CXCursor_TranslationUnit`."""
_INTRINSICS: Final = ("__builtin_", "__nvvm_", "__atomic_", "__hip_atomic_", "__sync")
"""clang declares these where they are first used."""
_WRAPPERS: Final = frozenset({Node.UNEXPOSED, Node.PARENTHESES, Node.UNARY, Node.REFERENCE})


def id_named(variable: Cursor) -> str | None:
    """Its name, if it is `threadIdx` or the like, and not a namesake in some scope."""
    is_global = clang.is_static(variable) == 1 and clang.scope_of(variable).kind == _FILE_SCOPE
    return name if is_global and (name := clang.name(variable)) in _IDS else None


def _function_named(expression: Cursor) -> Cursor | None:
    """Through parentheses, `&` and a template's parameter. Of a call, what it calls."""
    is_call = expression.kind == Node.CALL
    named: Cursor
    while (named := clang.referenced(expression)).kind not in Node.FUNCTIONS:
        inner = clang.children(expression)
        if not inner or not (is_call or expression.kind in _WRAPPERS):
            return None
        expression, is_call = inner[0], False
    return named


def library_name(function: Cursor) -> str:
    """Without template arguments, and without the namespaces that only give a version."""
    outer = [scope for scope in scopes(function) if not _is_version(scope)]
    return "::".join(map(clang.name, [*reversed(outer), function]))


def _is_version(scope: Cursor) -> bool:
    is_reserved = scope.kind == Node.NAMESPACE and clang.name(scope).startswith("__")
    return is_reserved or bool(clang.is_inline_namespace(scope))


class References:
    def __init__(self, declarations: Declarations) -> None:
        self._declarations, self._types = declarations, declarations.types
        self._translation = declarations.translation
        self._kinds = {Node.CALL, Node.VARIABLE, Node.REFERENCE}
        if self._translation.errors:
            self._kinds |= {Node.UNEXPOSED, Node.PARAMETER}
        self._by_declaration: dict[int | None, Callee] = {None: Callee(None)}
        self._by_call: dict[int, Callee] = {}
        self._is_global: dict[int, bool] = {}
        self.damaged: dict[Function, Cursor] = {}
        """The first node that clang has rejected, which it may do without a new error."""

    def read(self) -> Symbols:
        """Go through the unread bodies, and those that they reach."""
        definitions = {}
        while self._declarations.unread_bodies:
            function, definition = self._declarations.unread_bodies.popleft()
            definitions[function] = definition
            self._body(function, definition)
        return Symbols(definitions, self._declarations.variables, self._by_call)

    def _body(self, function: Function, definition: Cursor) -> None:
        if clang.is_invalid(definition):
            self.damaged[function] = definition
        for node in clang.evaluated_nodes(definition, self._kinds):
            kind = node.kind
            if kind == Node.UNEXPOSED:
                if contains_errors(node):
                    self.damaged.setdefault(function, node)
            elif kind == Node.REFERENCE:
                if self._is_in_memory(named := clang.referenced(node)):
                    function.globals.append(self._declarations.global_variable(named))
            elif kind == Node.CALL:
                self._call(function, node)
            else:
                if kind == Node.VARIABLE:
                    self._is_global[node.declaration] = False
                    self._declarations.variable(node, function)
                if self._translation.errors and self._is_rejected(node):
                    self.damaged.setdefault(function, node)

    def _is_rejected(self, variable: Cursor) -> bool:
        """Itself, or the struct that it holds or points to."""
        if clang.is_invalid(variable):
            return True
        type_ = self._types.declared(variable)
        while type_.element:
            type_ = type_.element
        return type_ in self._types.rejected or bool(type_.members and type_.align == UNKNOWN)

    def _is_in_memory(self, named: Cursor) -> bool:
        """Whether it is a variable outside all functions, and is more than a name for a number."""
        if named.kind != Node.VARIABLE:
            return False
        if named.declaration not in self._is_global:
            is_const = clang.is_const(clang.canonical(clang.type_of(named)))
            self._is_global[named.declaration] = bool(
                clang.is_static(named)
                and not (is_const and clang.number(named) is not None)
                and not id_named(named)
            )
        return self._is_global[named.declaration]

    def _call(self, caller: Function, node: Cursor) -> None:
        if class_of(node) == Unexposed.KERNEL_CALL:
            return
        target = _function_named(node)
        key = target.declaration if target else None
        if target and key not in self._by_declaration:
            self._by_declaration[key] = self._callee(target)
        callee = self._by_call[node.statement] = self._by_declaration[key]
        # The source shows no call where a class is copied or constructed by default.
        if callee.cursor and clang.is_defaulted(callee.cursor):
            return
        place, function = self._translation.place_of(node), callee.declaration
        results = function.results if function else None
        self._declarations.unit.calls.append(
            Call(callee.name, caller.module, caller, place, callee.params, results, None, function)
        )

    def _callee(self, target: Cursor) -> Callee:
        if clang.is_virtual(target):
            return Callee(None)
        is_built_in = (
            clang.is_defaulted(target)
            or self._translation.is_in_library(clang.first_declaration(target))
            or (clang.name(target).startswith(_INTRINSICS) and not clang.is_definition(target))
        )
        if is_built_in:
            return Callee(library_name(target), cursor=target)
        function = self._declarations.function(target)
        params = None if function.variadic else tuple(param.type for param in function.params)
        return Callee(function.name, function, params, target)
