"""Python's own operators and functions, as far as sizes, options and sources are made with them."""

import ast
import operator
import re
from collections.abc import Callable, Hashable, Iterable
from itertools import count
from typing import Any

from kernvet.engine.ir.hosts import HOLE, SourceFile
from kernvet.engine.readers.python_host.values import (
    NONE,
    UNKNOWN,
    Call,
    Code,
    Constant,
    External,
    Items,
    Method,
    OpenFile,
    Value,
    constant,
    integer_of,
    items_of,
    literal,
    one,
    only,
    text_of,
)

MOST_ITEMS = 64
_LONGEST_TEXT, _LARGEST_NUMBER = 4096, 2**64
_ARITHMETIC: dict[type, Callable[[int, int], int | None]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.FloorDiv: lambda a, b: a // b if b else None,
    ast.Mod: lambda a, b: a % b if b else None,
    ast.Pow: lambda a, b: a**b if 0 <= b <= 64 else None,
    ast.LShift: lambda a, b: a << b if 0 <= b <= 64 else None,
}
_EQUALITIES: dict[type, Callable[[Any, Any], bool]] = {
    **dict.fromkeys((ast.Eq, ast.Is), operator.eq),
    **dict.fromkeys((ast.NotEq, ast.IsNot), operator.ne),
}
_BUILT_IN_TYPE = re.compile(r"\s*(?:u?(?:char|short|int|long)|half|float|double)\d*\s*")
_PERCENT_FIELD = re.compile(r"%[-+ #0-9.]*[a-zA-Z]|%\(\w+\)[-+ #0-9.]*[a-zA-Z]")
_BRACE_FIELD = re.compile(r"\{([^{}]*)\}")


def binary(op: ast.operator, left: Value, right: Value) -> Value:
    a, b = literal(left, int), literal(right, int)
    if a is not None and b is not None:
        result = _ARITHMETIC[type(op)](a, b) if type(op) in _ARITHMETIC else None
        return constant(result) if result is None or abs(result) <= _LARGEST_NUMBER else UNKNOWN
    first, second = items_of(left), items_of(right)
    match op, only(left, object), only(right, object):
        case ast.Add(), Items(), Items() if first is not None and second is not None:
            return sequence([*first, *second])
        case ast.Mult(), Items(values), _ if b is not None and b <= MOST_ITEMS:
            return sequence(values * b)
        case ast.Mult(), Constant(int()), Items():
            return binary(op, right, left)
        case (ast.Add(), Code() | Constant(str()), _) | (ast.Add(), _, Code() | Constant(str())):
            return concatenated([left, right])
        case ast.Mod(), Code(), _:
            return concatenated([left, UNKNOWN])
        case ast.Mod(), Constant(str(text)), _:
            return _percent_formatted(text, second or [right])
        case ast.Div(), _, Constant(str()):
            return concatenated([left, constant("/"), right])
    return UNKNOWN


def compared(op: ast.cmpop, left: Value, right: Value) -> Value:
    if type(op) not in _EQUALITIES:
        return UNKNOWN
    a, b = only(left, Constant), only(right, Constant)
    if a and b and HOLE not in f"{a.value}{b.value}":
        return constant(_EQUALITIES[type(op)](a.value, b.value))
    is_object = left and not any(isinstance(each, Constant | External | Method) for each in left)
    return constant(_EQUALITIES[type(op)](True, None)) if is_object and right == NONE else UNKNOWN


def truth(value: Value) -> bool | None:
    known = only(value, Constant)
    return bool(known.value) if known and HOLE not in str(known.value) else None


def sequence(values: Iterable[Value], site: ast.AST | None = None) -> Value:
    items = tuple(values)
    return one(Items(items, site)) if len(items) <= MOST_ITEMS else UNKNOWN


def concatenated(parts: Iterable[Value]) -> Value:
    """Text beside a program is an unknown source of it, unless it is blank."""
    parts = list(parts)
    codes = [only(part, Code) for part in parts]
    if not any(codes):
        text = "".join(map(text_of, parts))
        return constant(text if len(text) <= _LONGEST_TEXT else HOLE)
    pairs = ((code, text_of(part).strip()) for code, part in zip(codes, parts, strict=True))
    sources = [s for code, text in pairs for s in (code.sources if code else [None] * bool(text))]
    is_retyped = any(code.is_retyped for code in codes if code)
    return one(Code(tuple(sources), is_retyped)) if len(sources) <= MOST_ITEMS else UNKNOWN


def called(name: str, call: Call) -> Value | None:
    """`None` if the function is not one of these."""
    first = call.get(0)
    items = items_of(first)
    match name:
        case "open" | "io.open" | "codecs.open":
            return one(OpenFile(text_of(call.get(0, "file"))))
        case "os.path.join" | "pathlib.Path" if call.is_complete:
            return _joined("/", call.args)
        case "str" | "textwrap.dedent" | "os.path.abspath" | "os.path.realpath":
            return concatenated([first])
        case "int":
            return constant(integer_of(first))
        case "len":
            return constant(None if items is None else len(items))
        case "tuple" if items is not None:
            return sequence(items)
        case "enumerate" if items is not None:
            start = literal(call.get(1, "start", constant(0)), int)
            pairs = enumerate(items, start or 0)
            return (
                UNKNOWN if start is None else sequence(sequence([constant(i), v]) for i, v in pairs)
            )
        case "print" | "isinstance" | "range":
            return UNKNOWN
    return None


def method(owner: Hashable, name: str, call: Call) -> Value | None:
    match owner, name:
        case OpenFile(path), "read" | "readlines" if not call.args:
            return one(Code((SourceFile(path),)))
        case Constant(str(path)), "read_text" | "read_bytes":
            return one(Code((SourceFile(path),)))
        case Constant(str(path)), "open":
            return one(OpenFile(path))
        case Code() | Constant(str()), "strip" | "encode" | "decode" | "resolve" | "absolute":
            return UNKNOWN if name == "strip" and call.args else one(owner)
        case Code(sources), "replace" if _BUILT_IN_TYPE.fullmatch(text_of(call.get(0))):
            return one(Code(sources, is_retyped=True))
        case Code(), "format" | "replace":
            return concatenated([one(owner), UNKNOWN])
        case Constant(str(text)), "format":
            return _brace_formatted(text, call)
        case Constant(str(separator)), "join":
            items = items_of(given := call.get(0))
            is_lines = only(given, Code) and not separator.strip()
            return given if is_lines else UNKNOWN if items is None else _joined(separator, items)
        case Constant(str(text)), "split" if not call.args:
            return sequence(map(constant, text.split()), call.site[-1])
        case _, "with_name":
            return _joined("/", [UNKNOWN, call.get(0)])
    return None


def subscripted(value: Value, index: Value) -> Value:
    items, position = items_of(value), literal(index, int)
    is_inside = items and position is not None and -len(items) <= position < len(items)
    return items[position or 0] if items and is_inside else UNKNOWN


def options_of(value: Value) -> str:
    """`build` takes a text or a list."""
    items = () if value == NONE else items_of(value)
    return text_of(value if items is None else _joined(" ", items))


def _joined(separator: str, items: Iterable[Value]) -> Value:
    return concatenated([part for item in items for part in (constant(separator), item)][1:])


def _percent_formatted(text: str, values: Iterable[Value]) -> Value:
    given = iter(values)

    def filled(field: re.Match[str]) -> str:
        value = next(given, UNKNOWN)
        is_plain = field[0] == "%s" or (field[0] in ("%d", "%i") and integer_of(value) is not None)
        return text_of(value) if is_plain else HOLE

    return concatenated([constant(_PERCENT_FIELD.sub(filled, text))])


def _brace_formatted(text: str, call: Call) -> Value:
    positions = count()

    def filled(field: re.Match[str]) -> str:
        name, has_format, _ = field[1].partition(":")
        value = call.keywords.get(name, UNKNOWN) if name else call.get(next(positions))
        return HOLE if has_format else text_of(value)

    return concatenated([constant(_BRACE_FIELD.sub(filled, text))])
