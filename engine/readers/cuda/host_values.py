"""The values of a host's expressions, where they follow from constants and known variables."""

import operator
from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise
from typing import Final, TypeAlias

from kernvet.engine.ir.program import Function
from kernvet.engine.readers.cuda.declarations import Declarations, attributes
from kernvet.engine.readers.cuda.expressions import CASTS, arguments_of, without_casts
from kernvet.engine.readers.cuda.types import is_reference
from kernvet.engine.readers.cuda.uses import is_forwarding, operator_of
from kernvet.engine.readers.opencl_c import libclang as clang
from kernvet.engine.readers.opencl_c.arithmetic import wrapped
from kernvet.engine.readers.opencl_c.declarations import defining
from kernvet.engine.readers.opencl_c.libclang import Cursor, Kind, Node
from kernvet.engine.readers.opencl_c.syntax import Syntax, Unexposed, is_dependent, tree_of

Value: TypeAlias = "int | str | Function | Mapping[str, Value] | None"
"""A number; where a pointer's memory lies, `heap` or `stack`; a kernel; or a struct's members."""
Values: TypeAlias = dict[int, Value]
"""By declaration."""

AXES: Final = ("x", "y", "z")

_INTEGERS: Final = frozenset({Kind.BOOL, Kind.ENUM, *Kind.SIGNED, *Kind.UNSIGNED})
_ADDRESSES: Final = (Kind.POINTER, *Kind.FUNCTIONS)
_ALLOCATORS: Final = ("malloc", "calloc", "aligned_alloc")
_OPERATORS: Final[dict[str, Callable[[int, int], int]]] = {
    **{"+": operator.add, "-": operator.sub, "*": operator.mul, "min": min, "max": max},
    **{"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge},
    **{"==": operator.eq, "!=": operator.ne, "&": operator.and_, "|": operator.or_},
    **{"&&": operator.and_, "||": operator.or_},
    **{"/": operator.floordiv, "%": operator.mod, "<<": operator.lshift, ">>": operator.rshift},
}


class Evaluator:
    def __init__(self, declarations: Declarations) -> None:
        self._declarations, self._types = declarations, declarations.types
        self._translation = declarations.translation
        self._initializers: dict[int, dict[str, Syntax]] = {}

    def value(self, node: Syntax, values: Values) -> Value:
        if not node.is_expression or is_dependent(node.cursor):
            return None
        type_ = clang.canonical(clang.type_of(node.cursor))
        if type_.kind in _INTEGERS:
            number = clang.number(node.cursor)
            value = self._computed(node, values) if number is None else number
            return wrapped(value, self._types.of(type_)) if isinstance(value, int) else None
        if type_.kind in _ADDRESSES:
            return self._pointer(without_casts(node), values)
        return self._computed(node, values) if type_.kind == Kind.RECORD else None

    def kernel(self, node: Syntax, values: Values) -> Function | None:
        is_address = (
            node.is_expression and clang.canonical(clang.type_of(node.cursor)).kind in _ADDRESSES
        )
        value = self.value(node, values) if is_address else None
        return value if isinstance(value, Function) else None

    def parameters(self, callee: Cursor, call: Syntax, values: Values) -> Values:
        pairs = zip(clang.arguments(callee), arguments_of(call), strict=False)
        return {param.declaration: self.value(arg, values) for param, arg in pairs}

    def _computed(self, node: Syntax, values: Values) -> Value:
        if node.kind == Node.REFERENCE:
            return values.get(clang.referenced(node.cursor).declaration)
        if node.kind in (Unexposed.IMPLICIT, *CASTS):
            return self.value(node.children[-1], values)
        if node.kind == Node.MEMBER and node.children:
            whole = self.value(node.children[0], values)
            return whole.get(clang.name(node.cursor)) if isinstance(whole, Mapping) else None
        if node.kind in (Node.UNARY, Node.BINARY):
            return _applied(operator_of(node), [self.value(c, values) for c in node.children])
        if node.kind == Node.CONDITIONAL:
            test = self.value(node.children[0], values)
            return None if test is None else self.value(node.children[1 if test else 2], values)
        return self._result(node, values) if node.kind == Node.CALL else None

    def _result(self, call: Syntax, values: Values) -> Value:
        callee = clang.referenced(call.cursor)
        if callee.kind == Node.CONSTRUCTOR:
            return self._constructed(defining(callee), call, values)
        if is_forwarding(call):
            return self.value(call.children[-1], values)
        if self._is_library_function(callee) and (name := clang.name(callee)) in ("min", "max"):
            return _applied(name, [self.value(arg, values) for arg in arguments_of(call)])
        return None

    def _constructed(self, constructor: Cursor, call: Syntax, values: Values) -> Value:
        args = arguments_of(call)
        if clang.is_defaulted(constructor):
            return self.value(args[0], values) if args else None
        if self._translation.is_in_library(constructor):
            if len(args) != len(AXES) or clang.name(constructor) != "dim3":
                return None
            return {axis: self.value(arg, values) for axis, arg in zip(AXES, args, strict=True)}
        given = self.parameters(constructor, call, values)
        members = self._initializers_of(constructor).items()
        return {name: self.value(initializer, given) for name, initializer in members}

    def _initializers_of(self, constructor: Cursor) -> dict[str, Syntax]:
        """By member. There are none if its body may change the members."""
        if constructor.declaration not in self._initializers:
            root, _, changed = tree_of(constructor)
            parts = root.children
            is_plain = parts and parts[-1].kind == Node.BLOCK and not parts[-1].children
            params = (p for p in clang.arguments(constructor) if p.declaration in changed)
            is_plain = is_plain and all(clang.is_const(_referred(param)) for param in params)
            self._initializers[constructor.declaration] = {
                clang.name(member.cursor): initializer
                for member, initializer in (pairwise(parts) if is_plain else ())
                if member.kind == Node.MEMBER_NAME
                and not is_reference(clang.type_of(clang.referenced(member.cursor)))
            }
        return self._initializers[constructor.declaration]

    def _pointer(self, node: Syntax, values: Values) -> Value:
        if node.kind == Node.UNARY and operator_of(node) == "*":
            return self.kernel(node.children[0], values)
        is_address = node.kind == Node.UNARY and operator_of(node) == "&"
        subject = node.children[0] if is_address else node
        named = clang.referenced(subject.cursor)
        if subject.kind == Node.REFERENCE:
            if named.kind == Node.FUNCTION:
                return self._as_kernel(named)
            if subject.children and subject.children[-1].is_expression:  # A template's argument.
                return self.value(subject.children[-1], values)
            if is_address or clang.canonical(clang.type_of(named)).kind in Kind.ARRAYS:
                # A reference may stand for any memory.
                is_local = named.kind == Node.VARIABLE and not clang.is_static(named)
                return "stack" if is_local and not is_reference(clang.type_of(named)) else None
        if node.kind == Node.NEW:
            # A class may have an `operator new` that gives managed memory.
            element = self._types.of(clang.type_of(node.cursor)).element
            return "heap" if element and element.innermost.bits else None
        if node.kind == Node.CALL and clang.name(named) in _ALLOCATORS:
            return "heap" if self._is_library_function(named) else None
        return None if node.kind in (Node.UNARY, Node.BINARY) else self._computed(node, values)

    def _as_kernel(self, function: Cursor) -> Function | None:
        if self._translation.is_in_library(function) or Node.GLOBAL not in attributes(function):
            return None
        return self._declarations.function(function)

    def _is_library_function(self, named: Cursor) -> bool:
        return named.kind in Node.FUNCTIONS and self._translation.is_in_library(named)


def _referred(param: Cursor) -> clang.ClangType:
    type_: clang.ClangType = clang.canonical(clang.type_of(param))
    return clang.pointee(type_) if is_reference(type_) else type_


def _applied(name: str, args: Sequence[Value]) -> int | None:
    """On natural numbers, Python computes as C does."""
    match args:
        case [int(operand)] if name == "!":
            return int(not operand)
        case [0, _] | [_, 0] if name == "&&":
            return 0
        case [1, _] | [_, 1] if name == "||":
            return 1
        case [int(left), int(right)] if name in _OPERATORS and min(left, right) >= 0:
            is_undefined = (name in ("/", "%") and not right) or (name == "<<" and right >= 64)
            return None if is_undefined else int(_OPERATORS[name](left, right))
    return None
