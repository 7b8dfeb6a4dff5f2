"""A function's syntax tree, copied out of clang in one pass.

libclang hides some things that a body needs: which construct an "unexposed" expression is, the
kind of a cast, the lanes of a swizzle, and which parts a `for` has. The source text cannot tell
them where a macro wrote it, so they are read from clang's own nodes. LLVM keeps their layout within
a major version, and the dependency is pinned to one; nothing else in the reader knows that layout.
"""

from ctypes import c_size_t, c_uint16, c_uint32, sizeof, string_at
from typing import Final, NamedTuple

from kernvet.engine.readers.opencl_c import libclang as clang
from kernvet.engine.readers.opencl_c.libclang import Cursor, Node

_WORD: Final = sizeof(c_size_t)
_CLASS_MASK: Final = 0x1FF
_CAST_KIND_SHIFT, _CAST_KIND_MASK, _BOOLEAN_TO_SIGNED_INTEGRAL = 19, 0x7F, 38


class Unexposed:
    """Values of `Stmt::StmtClass`, negated so that none is also a cursor's kind."""

    TEMPORARY, CLEANUPS, SWIZZLE, DESIGNATED, CHOICE = -49, -61, -65, -69, -78
    IMPLICIT, AS_TYPE, SHORT_CONDITIONAL = -80, -122, -130


_TRANSPARENT: Final = frozenset({Node.PARENTHESES, Unexposed.TEMPORARY, Unexposed.CLEANUPS})


class Syntax(NamedTuple):
    kind: int
    cursor: Cursor
    children: "list[Syntax]"

    @property
    def is_expression(self) -> bool:
        return self.kind < 0 or self.kind in Node.EXPRESSIONS


class Tree(NamedTuple):
    root: Syntax
    """Parentheses and the like are left out."""
    size: int
    addressed: set[int]
    """The declarations that are named for more than their value, as to be assigned."""


def tree_of(function: Cursor) -> Tree:
    root = Syntax(Node.FUNCTION, function, [])
    nodes = {function.declaration: root}
    addressed = set()
    descendants = clang.descendants(function)
    for cursor, above in descendants:
        parent = nodes[above.declaration if above.kind < Node.UNEXPOSED else above.statement]
        kind = cursor.kind
        key = cursor.declaration if kind < Node.UNEXPOSED else cursor.statement
        if kind == Node.UNEXPOSED:
            kind = -(c_uint16.from_address(key).value & _CLASS_MASK)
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


def makes_mask(cast: Syntax) -> bool:
    """Whether true becomes -1, as on its way into a vector, by way of `CastExprBits.Kind`."""
    bits = c_uint32.from_address(cast.cursor.statement).value
    return bits >> _CAST_KIND_SHIFT & _CAST_KIND_MASK == _BOOLEAN_TO_SIGNED_INTEGRAL


def accessor(swizzle: Syntax) -> str:
    """The `xy` of `v.xy`, by way of `ExtVectorElementExpr::Accessor` and its table entry."""
    entry = _word(_word(swizzle.cursor.statement, 3), 2)
    return string_at(entry + 2 * _WORD, _word(entry, 0)).decode()


def loop_parts(loop: Syntax) -> list[Syntax | None]:
    """The start, condition, step and body of a `for`, by way of `ForStmt::SubExprs`."""
    written = iter(loop.children)
    return [next(written, None) if _word(loop.cursor.statement, i) else None for i in (1, 3, 4, 5)]
