"""A function's syntax tree, copied out of clang in one pass.

libclang hides some things that a body needs: which construct an "unexposed" expression is, the
kind of a cast, the lanes of a swizzle, which parts a `for` has, and more in C++. The source text
cannot tell them where a macro wrote it, so they are read from clang's own nodes. LLVM keeps their
layout within a major version, and the dependency is pinned to one. Nothing else in the readers
knows that layout, and test_clang_layout.py checks each assumption made here.
"""

from ctypes import c_size_t, c_uint32, sizeof, string_at
from dataclasses import dataclass
from typing import Final, NamedTuple

from kernvet.engine.readers.opencl_c import libclang as clang
from kernvet.engine.readers.opencl_c.libclang import Cursor, Node

_WORD: Final = sizeof(c_size_t)
_CLASS_MASK: Final = 0x1FF
_CAST_KIND_SHIFT, _CAST_KIND_MASK, _BOOLEAN_TO_SIGNED_INTEGRAL = 19, 0x7F, 38
_VALUE_KIND, _DEPENDENT, _CONTAINS_ERRORS = 0b11 << 9, 0b11111 << 14, 1 << 18
_IF_KIND, _IF_HAS_INIT = 0b111 << 9, 1 << 14


class Unexposed:
    """Values of `Stmt::StmtClass`, negated so that none is also a cursor's kind."""

    TEMPORARY, CLEANUPS, SWIZZLE, DESIGNATED, CHOICE = -49, -61, -65, -69, -78
    IMPLICIT, AS_TYPE, SHORT_CONDITIONAL = -80, -122, -130
    TEMPLATE_ARGUMENT, OPERATOR_CALL, KERNEL_CALL = -8, -92, -94
    FUNCTION_NAME, ZERO, DEFAULT_ARGUMENT, BOUND = -18, -101, -113, -117


_TRANSPARENT: Final = frozenset(
    {Node.PARENTHESES, Unexposed.TEMPORARY, Unexposed.CLEANUPS, Unexposed.BOUND}
)


@dataclass(slots=True, eq=False)
class Syntax:
    kind: int
    cursor: Cursor
    children: "list[Syntax]"

    @property
    def is_expression(self) -> bool:
        return self.kind < 0 or self.kind in Node.EXPRESSIONS or self.kind == Node.BIT_CAST


class Tree(NamedTuple):
    root: Syntax
    """Parentheses and the like are left out."""
    size: int
    addressed: set[int]
    """The declarations that are named for more than their value, such as to be assigned."""


def tree_of(function: Cursor) -> Tree:
    """Also of a lambda, which is a leaf of the function around it."""
    root = Syntax(function.kind, function, [])
    nodes = {function.statement if function.kind == Node.LAMBDA else function.declaration: root}
    addressed = set()
    descendants = clang.descendants(function)
    for cursor, above in descendants:
        parent = nodes.get(above.declaration if above.kind < Node.UNEXPOSED else above.statement)
        if parent is None:  # Of what copies a lambda's capture, libclang shows only the parts.
            continue
        kind = cursor.kind
        key = cursor.declaration if kind < Node.UNEXPOSED else cursor.statement
        if kind == Node.UNEXPOSED:
            kind = class_of(cursor)
        elif kind == Node.REFERENCE and parent.kind != Unexposed.IMPLICIT:
            addressed.add(clang.referenced(cursor).declaration)
        if kind in _TRANSPARENT:
            nodes[key] = parent
        else:
            node = nodes[key] = Syntax(kind, cursor, [])
            parent.children.append(node)
    return Tree(root, len(descendants), addressed)


def _word(address: int, index: int) -> int:
    return c_size_t.from_address(address + index * _WORD).value


def _bits(cursor: Cursor) -> int:
    return c_uint32.from_address(cursor.statement).value


def _identifier(address: int) -> str:
    """The text of an `IdentifierInfo`, by way of its table entry."""
    entry = _word(address, 2)
    return string_at(entry + 2 * _WORD, _word(entry, 0)).decode()


def class_of(statement: Cursor) -> int:
    """As in `Unexposed`."""
    return -(_bits(statement) & _CLASS_MASK)


def is_object(expression: Syntax) -> bool:
    """Whether it is a glvalue, by way of `ExprBits.ValueKind`."""
    return bool(_bits(expression.cursor) & _VALUE_KIND)


def contains_errors(expression: Cursor) -> bool:
    """Whether clang has put a stand-in for some part, by way of `ExprBits.Dependent`."""
    return bool(_bits(expression) & _CONTAINS_ERRORS)


def is_dependent(expression: Cursor) -> bool:
    """On an error, or on a template's parameter."""
    return bool(_bits(expression) & _DEPENDENT)


def is_constexpr_if(choice: Syntax) -> bool:
    return bool(_bits(choice.cursor) & _IF_KIND)


def has_init(choice: Syntax) -> bool:
    """Whether an `if` has a statement before its condition, by way of `IfStmtBits`."""
    return bool(_bits(choice.cursor) & _IF_HAS_INIT)


def most_threads(attribute: Cursor) -> Cursor | None:
    """The first argument, if it is `launch_bounds`, by way of `CUDALaunchBoundsAttr`."""
    name = _word(attribute.statement, 0)
    if not name or _identifier(name).strip("_") != "launch_bounds":
        return None
    argument = _word(attribute.statement, 5)
    return Cursor(Node.UNEXPOSED, 0, attribute.declaration, argument, attribute.unit)


def makes_mask(cast: Syntax) -> bool:
    """Whether true becomes -1, as on its way into a vector, by way of `CastExprBits.Kind`."""
    return _bits(cast.cursor) >> _CAST_KIND_SHIFT & _CAST_KIND_MASK == _BOOLEAN_TO_SIGNED_INTEGRAL


def accessor(swizzle: Syntax) -> str:
    """The `xy` of `v.xy`, by way of `ExtVectorElementExpr::Accessor`."""
    return _identifier(_word(swizzle.cursor.statement, 3))


def loop_parts(loop: Syntax) -> list[Syntax | None]:
    """The start, condition, step and body of a `for`, by way of `ForStmt::SubExprs`."""
    written = iter(loop.children)
    return [next(written, None) if _word(loop.cursor.statement, i) else None for i in (1, 3, 4, 5)]
