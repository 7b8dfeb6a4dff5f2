"""Takes apart the tokens of a constant."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Final

from kernvet.engine.ir.types import Type
from kernvet.engine.readers.llvm_ir.parser import Parser, Written
from kernvet.engine.readers.llvm_ir.types import TypeTable
from kernvet.engine.readers.syntax import Unreadable
from kernvet.engine.spirv.literals import float_value

_TRUTH: Final = {"false": 0, "true": 1}


def number(token: str, type_: Type) -> int | float | None:
    """`None` for what is no number, and for the bits of an unusual kind of float."""
    with suppress(ValueError):
        if type_.kind in ("int", "bool"):
            if token in _TRUTH:
                return _TRUTH[token]
            value = int(token[1:], 16) if token[:3] in ("u0x", "s0x") else int(token)
            # After `s0x`, the highest bit that is set is the sign.
            return value - (1 << value.bit_length()) if token[0] == "s" and value else value
        if type_.kind == "float":
            if token.startswith("0xH"):
                return float_value(int(token[3:], 16), 16)
            # Whatever its type, plain hexadecimal gives the bits of a double.
            return float_value(int(token, 16), 64) if token.startswith("0x") else float(token)
    return None


def as_instruction(tokens: Sequence[str]) -> list[str]:
    """A constant expression without the parentheses around its operands."""
    openers = (
        at for at, token in enumerate(tokens) if token == "(" and tokens[at - 1] != "inrange"
    )
    at = next(openers, 0)
    return [*tokens[:at], *tokens[at + 1 : -1]]


def parts(table: TypeTable, tokens: Sequence[str]) -> list[Written]:
    """Of a vector, array or struct, or the one part of a `splat`. Anything else has none."""
    inside = tokens[1:-1] if tokens[:2] == ("<", "{") else tokens[tokens[0] == "splat" :]
    if inside[0] not in ("<", "[", "{", "("):
        return []
    parser = Parser(table, list(inside[1:-1]))
    try:
        return parser.separated(lambda: parser.written(parser.type()))
    except Unreadable:
        return []
