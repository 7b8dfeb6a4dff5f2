"""The syntax tree of C and C++, with what libclang hides of it.

As in `opencl_c/syntax.py`, the class of a node and the kind of a cast are read from clang's own.
"""

from ctypes import CFUNCTYPE, c_int, c_size_t, c_uint, c_uint32, c_void_p
from typing import Final, NamedTuple

from kernvet.engine.readers.opencl_c import libclang as clang
from kernvet.engine.readers.opencl_c.libclang import ClangType, Cursor, Node, _bind, _bind_text


class Cxx:
    """More values of `CXCursorKind`."""

    CLASS, FIELD, METHOD, NAMESPACE, LINKAGE, CONSTRUCTOR, DESTRUCTOR = 4, 6, 21, 22, 23, 24, 25
    CONVERSION, CASTS, NULL_POINTER, GNU_NULL = 26, range(124, 129), 131, 123
    THIS, THROW, NEW, PACK_SIZE, LAMBDA, TRY, RANGE_FOR = 132, 133, 134, 143, 144, 224, 225
    METHODS = (METHOD, CONSTRUCTOR, DESTRUCTOR, CONVERSION)
    FUNCTIONS = (Node.FUNCTION, *METHODS)
    RECORDS = (Node.STRUCT, Node.UNION, CLASS)


class Cast:
    """Values of `CastKind`."""

    BITS, LOAD, ARRAY_TO_POINTER, NULL, TO_FLOAT = 1, 4, 11, 13, 29
    TO_BOOLEAN = (23, 28)


REFERENCES: Final = (103, 104)
"""Values of `CXTypeKind`."""

parent_of = _bind("getCursorSemanticParent", Cursor, Cursor)
is_static_method = _bind("CXXMethod_isStatic", c_uint, Cursor)
is_const_method = _bind("CXXMethod_isConst", c_uint, Cursor)
is_virtual = _bind("CXXMethod_isVirtual", c_uint, Cursor)
is_defaulted = _bind("CXXMethod_isDefaulted", c_uint, Cursor)
is_copier = _bind("CXXConstructor_isCopyConstructor", c_uint, Cursor)
is_mover = _bind("CXXConstructor_isMoveConstructor", c_uint, Cursor)
is_plain = _bind("isPODType", c_uint, ClangType)
symbol_of = _bind_text("getCursorUSR", Cursor)

_Visitor = CFUNCTYPE(c_int, Cursor, Cursor)
_visit = _bind("visitChildren", c_uint, Cursor, _Visitor, c_void_p)
_NEXT, _INTO = 1, 2
_KEPT = frozenset({Node.VARIABLE, Node.PARAMETER, Node.MEMBER_NAME})
_bits = c_uint32.from_address


class Syntax(NamedTuple):
    kind: int
    cursor: Cursor
    children: "list[Syntax]"
    bits: int = 0
    """The first word of a statement's or an expression's node."""

    @property
    def is_lvalue(self) -> bool:
        return bool(self.bits >> 9 & 3)

    @property
    def is_dependent(self) -> bool:
        """On a template's parameter, or on an error."""
        return bool(self.bits >> 14 & 0x1F)

    @property
    def cast(self) -> int:
        return self.bits >> 19 & 0x7F

    @property
    def has_else(self) -> bool:
        """By way of `IfStmtBits.HasElse`."""
        return bool(self.bits >> 12 & 1)

    @property
    def expressions(self) -> "list[Syntax]":
        return [child for child in self.children if child.kind not in _KEPT]

    def has_part(self, index: int) -> bool:
        """Whether a word of its node is set."""
        return bool(c_size_t.from_address(self.cursor.statement + 8 * index).value)


def tree_of(declaration: Cursor) -> tuple[Syntax, int]:
    """With its size. An unexposed node's kind is its negated `StmtClass`."""
    root = Syntax(declaration.kind, declaration, [])
    lists = {declaration.declaration: root.children}

    def collect(cursor: Cursor, above: Cursor) -> int:
        kind = cursor.kind
        siblings = lists.get(above.declaration if above.kind < Node.UNEXPOSED else above.statement)
        if siblings is None:
            return _NEXT
        if kind == above.kind >= Node.UNEXPOSED and cursor.statement == above.statement:
            # libclang shows a constant expression as the one that it holds, and then that again.
            return _INTO
        if kind == Node.PARENTHESES:
            lists[cursor.statement] = siblings
        elif Node.UNEXPOSED <= kind < Node.STATEMENTS.stop:
            bits = _bits(key := cursor.statement).value
            children = lists[key] = []
            is_hidden = kind == Node.UNEXPOSED
            siblings.append(Syntax(-(bits & 0x1FF) if is_hidden else kind, cursor, children, bits))
        elif kind in _KEPT:
            siblings.append(Syntax(kind, cursor, children := []))
            lists[cursor.declaration] = children
        else:
            return _NEXT
        return _NEXT if kind == Node.SIZEOF else _INTO

    # ctypes swallows what a callback raises, and only a signal can raise in this one.
    if _visit(declaration, _Visitor(collect), None):
        raise KeyboardInterrupt
    return root, len(lists)


def qualified_name(declaration: Cursor) -> str:
    """Without template arguments, and without the inline namespaces of the standard library."""
    names = [clang.name(declaration)]
    while (declaration := parent_of(declaration)).kind in (Cxx.NAMESPACE, *Cxx.RECORDS):
        if (name := clang.name(declaration)).isidentifier() and not name.startswith("__"):
            names.append(name)
    if not names[0].startswith("operator"):
        names[0] = names[0].partition("<")[0]
    return "::".join(reversed(names))
