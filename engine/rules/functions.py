"""The functions and methods of the rule language."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Literal

from kernvet.engine.rules import bounds, lists
from kernvet.engine.rules import typing_rules as rules
from kernvet.engine.rules.document import GLOB_HINT, check_glob
from kernvet.engine.rules.nodes import (
    Aggregate,
    Apply,
    Attribute,
    Computed,
    Constant,
    Mixed,
    Node,
    Operation,
)
from kernvet.engine.rules.typing_rules import IllTyped, comprehension, constant, require
from kernvet.schema.catalog import ROWS
from kernvet.schema.model import BOOL, INT, TEXT, ValueType, optional

Function = Callable[..., Node]


def shown(node: Node) -> Node:
    """What stands for a value in text: a row's name, or a list's items with commas between."""
    if isinstance(node, Mixed):
        *firsts, last = node.operands
        stops = rules.truth if node.name == "or" else rules.negation
        return rules.choice([(stops(operand), _str(operand)) for operand in firsts], _str(last))
    if isinstance(node, Apply) and node.type.base == "bool":
        body = shown(node.instance.body)
        if body is not node.instance.body:
            return Apply(body.type, replace(node.instance, body=body), node.args)
    while node.type.row:
        row = ROWS[node.type.row]
        field = row.fields[row.shown_as]
        node = Attribute(field.type, node, row.shown_as, field)
    return _join(node) if rules.is_list(node) else node


def fetched(node: Node) -> tuple[Node, int]:
    """As `shown`, but a list is JSON. Also gives how deep its lists nest."""
    if not rules.is_list(node) or isinstance(node, Mixed):
        return shown(node), 0
    rows = comprehension(node)
    item, depth = fetched(rows.element)
    return Aggregate(TEXT, "json", rules.listing_of(rows.clauses, item), constant("[]")), depth + 1


def _any(items: Node) -> Node:
    rows = comprehension(items)
    return rules.exists(rules.filtered(rows, rules.truth(rows.element)))


def _all(items: Node) -> Node:
    rows = comprehension(items)
    return rules.negation(rules.exists(rules.filtered(rows, rules.negation(rows.element))))


def _count(items: Node) -> Node:
    rows = comprehension(items)
    counts_truths = rows.element.type.base == "bool"
    return rules.count(rules.filtered(rows, rules.truth(rows.element)) if counts_truths else rows)


def _len(value: Node) -> Node:
    if value.type.base == "text":
        return Operation(INT, "length", [value])
    return rules.count(comprehension(value))


def _sum(items: Node) -> Node:
    rows = comprehension(items)
    element = rules.number(rows.element)
    return Aggregate(element.type, "sum", rules.listing_of(rows.clauses, element), constant(0))


def _extreme(kind: Literal["min", "max"]) -> Function:
    def extreme(first: Node, *others: Node, default: Node = rules.ABSENT) -> Node:
        for other in others:
            beats = rules.ordering("<" if kind == "min" else ">", other, first)
            first = rules.choice([(beats, other)], first)
        if others:
            return first
        rows = comprehension(first)
        element = require(rows.element, "int", "float", "text")
        return Aggregate(rules.common_type([element, default]), kind, rows, default)

    return extreme


def _next(items: Node, default: Node = rules.ABSENT) -> Node:
    rows = comprehension(items)
    return Aggregate(rules.common_type([rows.element, default]), "next", rows, default)


def _join(items: Node, separator: Node | None = None) -> Node:
    if separator is not None and not rules.is_list(items):
        items, separator = separator, items
    between = _literal(separator, "the separator") if separator else ", "
    rows = comprehension(items)
    texts = rules.listing_of(rows.clauses, shown(rows.element))
    return Aggregate(TEXT, "join", texts, constant(""), between)


def _literal(node: Node, what: str) -> str:
    if not (isinstance(node, Constant) and isinstance(node.value, str)):
        raise IllTyped(f"{what} must be text in quotes", culprit=node)
    return node.value


def _pattern(node: Node) -> Node:
    if isinstance(node, Constant) and isinstance(node.value, str):
        try:
            re.compile(node.value)
        except (re.error, OverflowError, RecursionError) as error:
            raise IllTyped(f"bad regular expression: {error}", culprit=node) from None
    return require(node, "text")


def _matches(text: Node, pattern: Node) -> Node:
    return Computed(BOOL, "matches", [require(text, "text"), _pattern(pattern)])


def _extract(text: Node, pattern: Node) -> Node:
    return Computed(optional(TEXT), "extract", [require(text, "text"), _pattern(pattern)])


def _substitute(text: Node, pattern: Node, replacement: Node) -> Node:
    args = [_pattern(pattern), require(replacement, "text"), require(text, "text")]
    return Computed(TEXT, "sub", args)


def _glob(path: Node, pattern: Node) -> Node:
    if isinstance(pattern, Constant) and isinstance(pattern.value, str):
        try:
            check_glob(pattern.value)
        except ValueError as error:
            raise IllTyped(str(error), GLOB_HINT, pattern) from None
    args = [require(path, "text"), require(pattern, "text")]
    return Computed(BOOL, "glob", args)


def _int(value: Node) -> Node:
    if value.type.base in ("int", "bool"):
        return rules.number(value)
    return Computed(INT, "int", [require(value, "text", "float")])


def _str(value: Node) -> Node:
    value = shown(value)
    if value.type.base in ("int", "text"):
        return Operation(TEXT, "str", [value])
    return Computed(TEXT, "str", [value])


def _abs(value: Node) -> Node:
    value = rules.number(value)
    return Operation(value.type, "abs", [value])


def _known(value: Node) -> Node:
    return Operation(BOOL, "known", [_len(value) if rules.is_list(value) else value])


def _undecided(reason: Node) -> Node:
    if not (isinstance(reason, Constant) and isinstance(reason.value, str)):
        raise IllTyped("'undecided' takes its reason as a text in quotes", culprit=reason)
    return Operation(BOOL, "undecided", [reason])


def _chain(start: Node, end: Node) -> Node:
    for node in start, end:
        if node.type.row != "function":
            raise IllTyped(f"expected a function, found {node.type}", culprit=node)
    return Computed(optional(TEXT), "chain", [start, end])


FUNCTIONS: dict[str, Function] = {
    "abs": _abs,
    "all": _all,
    "any": _any,
    "at_least": lambda value: bounds.at_least(rules.number(value)),
    "bool": rules.truth,
    "chain": _chain,
    "count": _count,
    "extract": _extract,
    "float": lambda value: rules.arithmetic("/", value, constant(1)),
    "glob": _glob,
    "int": _int,
    "join": _join,
    "known": _known,
    "len": _len,
    "list": comprehension,
    "matches": _matches,
    "max": _extreme("max"),
    "min": _extreme("min"),
    "next": _next,
    "set": lambda items: lists.arranged(items, "set"),
    "sorted": lambda items: lists.arranged(items, "sorted"),
    "str": _str,
    "sub": _substitute,
    "sum": _sum,
    "undecided": _undecided,
}


def _affix(name: str) -> Function:
    def test(text: Node, affix: Node) -> Node:
        options = [affix]
        if isinstance(affix, Constant) and isinstance(affix.value, tuple):
            options = [constant(value) for value in affix.value]
        tests = [
            Operation(BOOL, name, [require(text, "text"), require(o, "text")]) for o in options
        ]
        return rules.junction("or", tests or [rules.FALSE])

    return test


def _text_method(name: str, result: ValueType, counts: Sequence[int]) -> Function:
    def call(text: Node, *args: Node) -> Node:
        if len(args) not in counts:
            raise IllTyped(f"'{name}' takes {' or '.join(map(str, counts))} arguments")
        return Computed(result, name, [require(arg, "text") for arg in (text, *args)])

    return call


def _get(mapping: Node, key: Node, default: Node = rules.ABSENT) -> Node:
    value = rules.lookup(require(mapping, "map"), key)
    return rules.choice([(rules.equality(value, rules.ABSENT), default)], value)


METHODS: dict[str, Function] = {
    "endswith": _affix("endswith"),
    "startswith": _affix("startswith"),
    "get": _get,
    "join": lambda separator, items: _join(items, separator),
    **{name: _text_method(name, TEXT, [0]) for name in ("lower", "upper", "title", "capitalize")},
    **{name: _text_method(name, TEXT, [0, 1]) for name in ("strip", "lstrip", "rstrip")},
    **{name: _text_method(name, TEXT, [1]) for name in ("removeprefix", "removesuffix")},
    **{name: _text_method(name, INT, [1]) for name in ("count", "find", "rfind")},
    **{
        name: _text_method(name, BOOL, [0])
        for name in ("isalnum", "isalpha", "isdigit", "isidentifier", "islower", "isupper")
    },
    "replace": _text_method("replace", TEXT, [2]),
}


def text_index(text: Node, index: Node) -> Node:
    return Computed(TEXT, "index", [text, require(index, "int")])


def text_slice(text: Node, start: Node, stop: Node) -> Node:
    ends = [require(end, "int", "none") for end in (start, stop)]
    return Computed(TEXT, "slice", [require(text, "text"), *ends])


def text_part(text: Node, method: str, args: Sequence[Node], index: Node) -> Node:
    """`text.split(...)[index]` and its kin. The parts themselves are no value of the language."""
    given = [constant(method), require(index, "int"), require(text, "text")]
    return Computed(TEXT, "part", given + [require(arg, "text", "int", "none") for arg in args])


def formatted(pieces: Sequence[str | tuple[Node, str]]) -> Node:
    """An f-string: literal text, and values with their format specifications."""
    values = [shown(piece[0]) for piece in pieces if not isinstance(piece, str)]
    return Computed(TEXT, "format", [constant(format_string(pieces)), *values])


def format_string(pieces: Sequence[str | tuple[Node, str]]) -> str:
    return "".join(
        re.sub("[{}]", r"\g<0>\g<0>", piece) if isinstance(piece, str) else f"{{:{piece[1]}}}"
        for piece in pieces
    )


def check_format(value: Node, specification: str) -> tuple[Node, str]:
    value = shown(value)
    sample = {"int": 0, "bool": False, "float": 0.0}.get(value.type.base, "")
    try:
        if re.search(r"\d{4}", specification):
            raise ValueError("it is too wide")
        if specification.endswith("c"):
            raise ValueError("not every number is a character")
        if re.search("[{}]", specification):
            raise ValueError("a brace cannot fill")
        format(sample, specification)
    except ValueError as error:
        raise IllTyped(f"bad format '{specification}' for {value.type}: {error}") from None
    return value, specification
