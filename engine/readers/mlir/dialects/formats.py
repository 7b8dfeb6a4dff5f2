"""Syntax that the upstream dialects share, read into the attributes of the generic form."""

from collections.abc import Sequence

from kernvet.engine.ir.attributes import Tagged, Value
from kernvet.engine.ir.enumerations import DYNAMIC, ROUNDING_MODES
from kernvet.engine.ir.types import UNKNOWN_TYPE, Type
from kernvet.engine.readers.mlir.dialects.builtin_types import BOOL, INDEX
from kernvet.engine.readers.mlir.dialects.unknown import trailing_types
from kernvet.engine.readers.mlir.form import OpParser, syntax
from kernvet.engine.readers.mlir.tokens import Unreadable

_FLAGS: dict[str, tuple[str, Value]] = {
    "exact": ("isExact", True),
    "nneg": ("nonNeg", True),
    **{mode: ("roundingmode", number) for number, mode in enumerate(ROUNDING_MODES)},
}
_FLAG_SETS = {"fastmath": "fastmath", "overflow": "overflowFlags"}
_BETWEEN_OPERANDS = frozenset([*",()[]", "to"])


def regular(signature: str, dialect: str, names: str) -> None:
    """Register ops written `%a, %b[%i] flags {attributes} : types`. See `apply_signature`."""

    @syntax(*(f"{dialect}.{name}" for name in names.split()))
    def read(parser: OpParser) -> None:
        operands_and_flags(parser)
        apply_signature(parser, signature)


def operands_and_flags(parser: OpParser) -> None:
    attrs = parser.form.attrs
    while (token := parser.next) not in (":", ""):
        if token[0] == "%":
            parser.operand()
        elif token in _BETWEEN_OPERANDS:
            parser.take()
        elif token in _FLAGS:
            key, attrs[key] = _FLAGS[parser.take()]
        elif token in _FLAG_SETS:
            parser.take()
            flags = parser.context.canonical(parser.group() or "")
            attrs[_FLAG_SETS[token]] = Tagged(f"#arith.{token}", flags)
        else:
            attrs.update(parser.dictionary())


def apply_signature(parser: OpParser, signature: str) -> None:
    """Read the types after the colon, and deal them out to the first operands and the results.

    In a signature such as `e0 0 -> b1`, a digit is the type at that position, `e` takes its
    element and `b` its shape with `i1` for the element. `i` is `index`, `_` is not stated, and
    `*` stands for the first type on every operand.
    """
    form = parser.form
    operands, results = (side.split() for side in signature.split("->"))
    if operands and not form.operands:
        raise parser.unexpected("a value")
    types = trailing_types(parser) if any(map(str.isdigit, signature)) else []
    if operands == ["*"]:
        operands = ["0"] * len(form.operands)
    for slot, code in zip(form.operands, operands, strict=False):
        if code != "_":
            form.operand_types[slot] = _dealt(parser, code, types)
    form.results = tuple([_dealt(parser, code, types) for code in results])
    parser.attr_dict()


def _dealt(parser: OpParser, code: str, types: Sequence[Type]) -> Type:
    if code in "ib":
        return INDEX if code == "i" else BOOL
    if int(code[-1]) >= len(types):
        raise parser.unexpected("another type")
    type_ = types[int(code[-1])]
    if code[0] == "e":
        return type_.element or UNKNOWN_TYPE
    if code[0] != "b":
        return type_
    if type_.kind not in ("vector", "tensor") or not type_.element:
        return BOOL
    element = type_.element.spelling
    return parser.context.type(type_.spelling.replace(element, "i1", 1))


def keyword_number(parser: OpParser, keywords: Sequence[str]) -> int:
    keyword = parser.take().strip('"')
    if keyword not in keywords:
        raise Unreadable(f"expected one of {', '.join(keywords)}; found '{keyword[:40]}'")
    return keywords.index(keyword)


def mixed_list(parser: OpParser, key: str, brackets: str = "[]") -> int:
    """`[%a, 4]`: numbers and operands. Gives the count of the operands."""

    def entry() -> int:
        if not parser.at_value():
            return parser.integer()
        parser.operand()
        return DYNAMIC

    entries = parser.form.attrs[key] = tuple(parser.enclosed(brackets, entry))
    return entries.count(DYNAMIC)


def dimensions_and_symbols(parser: OpParser) -> tuple[int, int]:
    """`(%a, %b)[%c]`, whose second list may be missing. Gives their lengths."""
    dimensions = parser.enclosed("()", parser.operand)
    symbols = parser.enclosed("[]", parser.operand) if parser.next == "[" else []
    return len(dimensions), len(symbols)
