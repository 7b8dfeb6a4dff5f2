"""The part of libclang's C interface that the reader uses.

The wheel's own `clang.cindex` wraps every result in checks that cost more than clang's parse, so
the functions are bound here directly. Handles are valid only while their translation unit lives.
"""

import ctypes
from collections.abc import Callable, Container, Iterator
from ctypes import (
    CFUNCTYPE,
    POINTER,
    Structure,
    addressof,
    byref,
    c_char_p,
    c_int,
    c_uint,
    c_void_p,
)
from ctypes import c_longlong as c_int64
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any, Final

_NATIVE = Path(str(files("clang.native")))
HEADERS: Final = _NATIVE / "resource" / "include"
_LIBRARY = ctypes.CDLL(str(next(_NATIVE.glob("libclang.*"))))


class Cursor(Structure):
    _fields_ = (
        ("kind", c_int),
        ("extra", c_int),
        ("declaration", c_void_p),
        ("statement", c_void_p),
        ("unit", c_void_p),
    )


class ClangType(Structure):
    """`key` is equal for types that are written alike, qualifiers included."""

    _fields_ = (("kind", c_int), ("key", c_void_p), ("unit", c_void_p))


class Location(Structure):
    """`encoding` is zero for no location."""

    _fields_ = (("manager", c_void_p), ("options", c_void_p), ("encoding", c_uint))

    def is_in_macro(self) -> bool:
        return bool(self.encoding >> 31)


class Range(Structure):
    _fields_ = (("manager", c_void_p), ("options", c_void_p), ("begin", c_uint), ("end", c_uint))


class UnsavedFile(Structure):
    _fields_ = (("name", c_char_p), ("contents", c_char_p), ("length", ctypes.c_ulong))


class _String(Structure):
    _fields_ = (("data", c_void_p), ("flags", c_uint))


class _Position(Structure):
    _fields_ = (("file", c_void_p), ("line", c_uint), ("column", c_uint))


_LINE, _COLUMN = _Position.line.offset, _Position.column.offset


class Node:
    """Values of `CXCursorKind`."""

    STRUCT, UNION, ENUM, ENUMERATOR, FUNCTION, VARIABLE, PARAMETER = 2, 3, 5, 7, 8, 9, 10
    FIELD, TYPEDEF, MEMBER_NAME = 6, 20, 47
    OTHER_DECLARATION, CLASS, METHOD, NAMESPACE, LINKAGE, CONSTRUCTOR = 1, 4, 21, 22, 23, 24
    DESTRUCTOR, CONVERSION, FUNCTION_TEMPLATE = 25, 26, 30
    CLASS_TEMPLATES = (31, 32)
    FUNCTIONS = frozenset({FUNCTION, METHOD, CONSTRUCTOR, DESTRUCTOR, CONVERSION})
    UNEXPOSED, REFERENCE, MEMBER, CALL, BLOCK_LITERAL = 100, 101, 102, 103, 105
    INTEGER, FLOAT, STRING, CHARACTER, PARENTHESES, UNARY = 106, 107, 109, 110, 111, 112
    SUBSCRIPT, BINARY, COMPOUND_ASSIGNMENT, CONDITIONAL, CAST = 113, 114, 115, 116, 117
    COMPOUND_LITERAL, INITIALIZERS, STATEMENT_EXPRESSION, GENERIC = 118, 119, 121, 122
    STATIC_CAST, REINTERPRET_CAST, CONST_CAST, FUNCTIONAL_CAST = 124, 126, 127, 128
    GNU_NULL, BOOLEAN, NULLPTR, THIS, NEW, SIZEOF, LAMBDA = 123, 130, 131, 132, 134, 136, 144
    THROW, BIT_CAST = 133, 280
    ATTRIBUTED, LABEL, BLOCK, CASE, DEFAULT, IF, SWITCH, WHILE, DO, FOR, GOTO = range(200, 211)
    CONTINUE, BREAK, RETURN, ASM, EMPTY, DECLARATIONS = 212, 213, 214, 215, 230, 231
    EXPRESSIONS, STATEMENTS = range(100, 200), range(200, 280)
    OTHER_ATTRIBUTE, CONSTANT, DEVICE, GLOBAL, HOST, SHARED = 400, 412, 413, 414, 415, 416


class Kind:
    """Values of `CXTypeKind`."""

    INVALID, VOID, BOOL, COMPLEX, POINTER, RECORD, ENUM, TYPEDEF = 0, 2, 3, 100, 101, 105, 106, 107
    PIPE, SAMPLER, EVENT, QUEUE, ATOMIC = 120, 157, 158, 159, 177
    UNSIGNED, SIGNED = range(4, 13), range(13, 21)
    FLOATS = (21, 22, 23, 30, 31, 32, 39)
    FUNCTIONS = (110, 111)
    ARRAYS = (112, 114, 115)
    VECTORS = (113, 176)
    IMAGES = range(121, 157)
    UNEXPOSED, NULLPTR, OVERLOADED, DEPENDENT = 1, 24, 25, 26
    REFERENCES = (103, 104)


def _bind(name: str, result: Any, *params: Any) -> Callable[..., Any]:
    function = _LIBRARY[f"clang_{name}"]
    function.restype, function.argtypes = result, params
    return function


_characters = _bind("getCString", c_char_p, _String)
_dispose_string = _bind("disposeString", None, _String)


def _bind_text(name: str, *params: Any, errors: str = "replace") -> Callable[..., str]:
    function = _bind(name, _String, *params)

    def text(*args: object) -> str:
        string = function(*args)
        data: bytes = _characters(string) or b""
        _dispose_string(string)
        return data.decode(errors=errors)

    return text


# Each visitor leaves out the trailing arguments that it has no use for: ctypes would copy them.
_Visitor = CFUNCTYPE(c_int, Cursor)
_InclusionVisitor = CFUNCTYPE(None, c_void_p, POINTER(Location), c_uint)
_ParentVisitor = CFUNCTYPE(c_int, Cursor, Cursor)
_NEXT, _INTO = 1, 2
_UNEVALUATED = frozenset({Node.SIZEOF, Node.LAMBDA})
"""What is within these does not run where they stand."""

create_index = _bind("createIndex", c_void_p, c_int, c_int)
parse = _bind(
    "parseTranslationUnit",
    *(c_void_p, c_void_p, c_char_p, POINTER(c_char_p), c_int, POINTER(UnsavedFile), c_uint, c_uint),
)
dispose_unit = _bind("disposeTranslationUnit", None, c_void_p)
save_unit = _bind("saveTranslationUnit", c_int, c_void_p, c_char_p, c_uint)
root = _bind("getTranslationUnitCursor", Cursor, c_void_p)

diagnostics = _bind("getDiagnosticSetFromTU", c_void_p, c_void_p)
diagnostic_count = _bind("getNumDiagnosticsInSet", c_uint, c_void_p)
diagnostic = _bind("getDiagnosticInSet", c_void_p, c_void_p, c_uint)
severity = _bind("getDiagnosticSeverity", c_int, c_void_p)
message = _bind_text("getDiagnosticSpelling", c_void_p)
diagnostic_location = _bind("getDiagnosticLocation", Location, c_void_p)
diagnostic_option = _bind_text("getDiagnosticOption", c_void_p, c_void_p)
diagnostic_category = _bind_text("getDiagnosticCategoryText", c_void_p)
notes = _bind("getChildDiagnostics", c_void_p, c_void_p)
cursor_at = _bind("getCursor", Cursor, c_void_p, Location)

location = _bind("getCursorLocation", Location, Cursor)
extent = _bind("getCursorExtent", Range, Cursor)
start = _bind("getRangeStart", Location, Range)
end = _bind("getRangeEnd", Location, Range)
_is_before = _bind("isBeforeInTranslationUnit", c_uint, Location, Location)
is_in_system_header = _bind("Location_isInSystemHeader", c_int, Location)
file_name = _bind_text("getFileName", c_void_p, errors="surrogateescape")

name = _bind_text("getCursorSpelling", Cursor)
display_name = _bind_text("getCursorDisplayName", Cursor)
scope_of = _bind("getCursorSemanticParent", Cursor, Cursor)
type_of = _bind("getCursorType", ClangType, Cursor)
referenced = _bind("getCursorReferenced", Cursor, Cursor)
first_declaration = _bind("getCanonicalCursor", Cursor, Cursor)
definition = _bind("getCursorDefinition", Cursor, Cursor)
is_definition = _bind("isCursorDefinition", c_uint, Cursor)
is_invalid = _bind("isInvalidDeclaration", c_uint, Cursor)
is_inline = _bind("Cursor_isFunctionInlined", c_uint, Cursor)
linkage = _bind("getCursorLinkage", c_int, Cursor)
field_offset = _bind("Cursor_getOffsetOfField", c_int64, Cursor)
base_offset = _bind("getOffsetOfBase", c_int64, Cursor, Cursor)
aliased_type = _bind("getTypedefDeclUnderlyingType", ClangType, Cursor)
enum_type = _bind("getEnumDeclIntegerType", ClangType, Cursor)
enum_value = _bind("getEnumConstantDeclValue", c_int64, Cursor)
initializer = _bind("Cursor_getVarDeclInitializer", Cursor, Cursor)
is_static = _bind("Cursor_hasVarDeclGlobalStorage", c_int, Cursor)
is_external = _bind("Cursor_hasVarDeclExternalStorage", c_int, Cursor)
is_bit_field = _bind("Cursor_isBitField", c_uint, Cursor)
is_static_method = _bind("CXXMethod_isStatic", c_uint, Cursor)
is_const_method = _bind("CXXMethod_isConst", c_uint, Cursor)
is_inline_namespace = _bind("Cursor_isInlineNamespace", c_uint, Cursor)
is_virtual = _bind("CXXMethod_isVirtual", c_uint, Cursor)
is_defaulted = _bind("CXXMethod_isDefaulted", c_uint, Cursor)
unary_operator = _bind("getCursorUnaryOperatorKind", c_int, Cursor)
binary_operator = _bind("getCursorBinaryOperatorKind", c_int, Cursor)
unary_spelling = cache(_bind_text("getUnaryOperatorKindSpelling", c_int))
binary_spelling = cache(_bind_text("getBinaryOperatorKindSpelling", c_int))
POSTFIX_OPERATORS: Final = (1, 2)

spelling = _bind_text("getTypeSpelling", ClangType)
canonical = _bind("getCanonicalType", ClangType, ClangType)
unqualified = _bind("getUnqualifiedType", ClangType, ClangType)
type_declaration = _bind("getTypeDeclaration", Cursor, ClangType)
pointee = _bind("getPointeeType", ClangType, ClangType)
element = _bind("getElementType", ClangType, ClangType)
atomic_value = _bind("Type_getValueType", ClangType, ClangType)
element_count = _bind("getNumElements", c_int64, ClangType)
size_of = _bind("Type_getSizeOf", c_int64, ClangType)
align_of = _bind("Type_getAlignOf", c_int64, ClangType)
address_space = _bind("getAddressSpace", c_uint, ClangType)
is_const = _bind("isConstQualifiedType", c_uint, ClangType)
is_volatile = _bind("isVolatileQualifiedType", c_uint, ClangType)
is_restrict = _bind("isRestrictQualifiedType", c_uint, ClangType)
is_variadic = _bind("isFunctionTypeVariadic", c_uint, ClangType)
result_type = _bind("getResultType", ClangType, ClangType)

argument_count = _bind("Cursor_getNumArguments", c_int, Cursor)
_argument = _bind("Cursor_getArgument", Cursor, Cursor, c_uint)
_visit_children = _bind("visitChildren", c_uint, Cursor, _Visitor, c_void_p)
_visit_with_parents = _bind("visitChildren", c_uint, Cursor, _ParentVisitor, c_void_p)
_visit_inclusions = _bind("getInclusions", None, c_void_p, _InclusionVisitor, c_void_p)
_file_location = _bind("getFileLocation", None, Location, *[c_void_p] * 4)
_expansion_location = _bind("getExpansionLocation", None, Location, *[c_void_p] * 4)
_spelling_location = _bind("getSpellingLocation", None, Location, *[c_void_p] * 4)
_file_contents = _bind("getFileContents", c_void_p, c_void_p, c_void_p, c_void_p)
_evaluate = _bind("Cursor_Evaluate", c_void_p, Cursor)
_value_kind = _bind("EvalResult_getKind", c_int, c_void_p)
_VALUE_READERS = {
    1: _bind("EvalResult_getAsLongLong", c_int64, c_void_p),
    2: _bind("EvalResult_getAsDouble", ctypes.c_double, c_void_p),
}
_dispose_value = _bind("EvalResult_dispose", None, c_void_p)
_policy = _bind("getCursorPrintingPolicy", c_void_p, Cursor)
_set_policy = _bind("PrintingPolicy_setProperty", None, c_void_p, c_int, c_uint)
_dispose_policy = _bind("PrintingPolicy_dispose", None, c_void_p)
_printed = _bind_text("getCursorPrettyPrinted", Cursor, c_void_p)
_TERSE_OUTPUT = 17


def arguments(cursor: Cursor) -> list[Cursor]:
    """A function's parameters, or a call's arguments."""
    return [_argument(cursor, index) for index in range(argument_count(cursor))]


def children(parent: Cursor) -> list[Cursor]:
    found: list[Cursor] = []
    _walk(parent, _collector(found))
    return found


def _bind_parts(name: str) -> Callable[[ClangType], list[Cursor]]:
    visit = _bind(name, c_uint, ClangType, _Visitor, c_void_p)

    def parts(record: ClangType) -> list[Cursor]:
        found: list[Cursor] = []
        visit(record, _Visitor(_collector(found)), None)
        return found

    return parts


fields = _bind_parts("Type_visitFields")
bases = _bind_parts("visitCXXBaseClasses")
methods = _bind_parts("visitCXXMethods")


def _collector(found: list[Cursor]) -> Callable[[Cursor], int]:
    def collect(cursor: Cursor) -> int:
        found.append(cursor)
        return _NEXT

    return collect


def evaluated_nodes(parent: Cursor, kinds: Container[int]) -> list[Cursor]:
    """Those of some kinds, at any depth and in source order."""
    found: list[Cursor] = []
    append = found.append

    def collect(cursor: Cursor) -> int:
        kind = cursor.kind
        if kind in kinds:
            append(cursor)
        return _NEXT if kind in _UNEVALUATED else _INTO

    _walk(parent, collect)
    return found


def descendants(root: Cursor) -> list[tuple[Cursor, Cursor]]:
    """Those that are evaluated, each with its parent, in source order."""
    found: list[tuple[Cursor, Cursor]] = []
    append = found.append

    def collect(cursor: Cursor, parent: Cursor) -> int:
        append((cursor, parent))
        return _NEXT if cursor.kind in _UNEVALUATED else _INTO

    if _visit_with_parents(root, _ParentVisitor(collect), None):
        raise KeyboardInterrupt
    return found


def _walk(parent: Cursor, visit: Callable[[Cursor], int]) -> None:
    # ctypes swallows what a callback raises, and only a signal can raise in these.
    if _visit_children(parent, _Visitor(visit), None):
        raise KeyboardInterrupt


def position(where: Location) -> tuple[int | None, int, int]:
    """The file, line and column. In a macro, those of the argument or else of the macro's use."""
    found = _Position()
    start = addressof(found)
    _file_location(where, start, start + _LINE, start + _COLUMN, None)
    return found.file, found.line, found.column


def expansion(where: Location) -> tuple[int | None, int]:
    """The file and offset. In a macro, those at which its outermost use starts."""
    file, offset = c_void_p(), c_uint()
    _expansion_location(where, byref(file), None, None, byref(offset))
    return file.value, offset.value


def offsets(where: Location) -> Iterator[tuple[int, int]]:
    """The file and offset that `position` gives, and those in the definition of a macro."""
    for locate in (_file_location, _spelling_location)[: 1 + where.is_in_macro()]:
        file, offset = c_void_p(), c_uint()
        locate(where, byref(file), None, None, byref(offset))
        if file.value:
            yield file.value, offset.value


def inclusions(unit: int) -> list[tuple[int, int | None]]:
    """Each file that was read, with the file that includes it."""
    found = []

    def collect(file: int, stack: Any, depth: int) -> None:
        found.append((file, position(stack[0])[0] if depth else None))

    _visit_inclusions(unit, _InclusionVisitor(collect), None)
    return found


def contents(unit: int, file: int) -> bytes:
    size = ctypes.c_size_t()
    data = _file_contents(unit, file, byref(size))
    return ctypes.string_at(data, size.value) if data else b""


def number(cursor: Cursor) -> int | float | None:
    """The value of an expression or of a variable's initializer. An integer is taken as signed."""
    result = _evaluate(cursor)
    if not result:
        return None
    read = _VALUE_READERS.get(_value_kind(result))
    value: int | float | None = read(result) if read else None
    _dispose_value(result)
    return value


def printed_head(function: Cursor) -> str:
    """A declaration without its body, with macros expanded."""
    policy = _policy(function)
    _set_policy(policy, _TERSE_OUTPUT, 1)
    text = _printed(function, policy)
    _dispose_policy(policy)
    return text


def is_before(first: Location, second: Location) -> bool:
    """False if either is nowhere, as the error "too many errors" is. libclang would crash."""
    return bool(first.encoding and second.encoding and _is_before(first, second))
