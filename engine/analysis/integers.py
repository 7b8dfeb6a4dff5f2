"""What the integer opcodes compute. A value is its bits, held as an int that is not negative."""

import operator
from collections.abc import Callable, Sequence
from typing import Final

from kernvet.engine.ir.body import Instruction, Opcode
from kernvet.engine.ir.types import POINTER_BYTES, Type

_WIDEST: Final = 1024


def width(type_: Type) -> int | None:
    """`None` unless a value of the type is one integer."""
    if type_.kind == "bool":
        return 1
    if type_.kind in ("int", "index"):
        bits = type_.bits or 8 * POINTER_BYTES
        return bits if 0 < bits <= _WIDEST else None
    return None


def wrapped(value: int, bits: int) -> int:
    return value & (1 << bits) - 1


def signed(value: int, bits: int) -> int:
    return value - (1 << bits) if value >> bits - 1 else value


def as_written(value: int, type_: Type) -> int:
    """The number that people mean: signed, unless the type is unsigned or a truth value."""
    bits = width(type_) or 1
    return value if bits == 1 or type_.signed is False else signed(value, bits)


def _quotient(left: int, right: int) -> int:
    """Rounded toward zero."""
    return left // right if (left < 0) == (right < 0) else -(-left // right)


_Binary = Callable[[int, int], int]
_UNSIGNED: Final[dict[Opcode, _Binary]] = {
    Opcode.ADD: operator.add,
    Opcode.SUB: operator.sub,
    Opcode.MUL: operator.mul,
    Opcode.UDIV: operator.floordiv,
    Opcode.UREM: operator.mod,
    Opcode.SHL: operator.lshift,
    Opcode.LSHR: operator.rshift,
    Opcode.AND: operator.and_,
    Opcode.OR: operator.or_,
    Opcode.XOR: operator.xor,
    Opcode.UMIN: min,
    Opcode.UMAX: max,
}
_SIGNED: Final[dict[Opcode, _Binary]] = {
    Opcode.SDIV: _quotient,
    Opcode.SREM: lambda left, right: left - right * _quotient(left, right),
    Opcode.ASHR: operator.rshift,
    Opcode.SMIN: min,
    Opcode.SMAX: max,
}
_DIVISIONS: Final = frozenset({Opcode.SDIV, Opcode.UDIV, Opcode.SREM, Opcode.UREM})
_SHIFTS: Final = frozenset({Opcode.SHL, Opcode.LSHR, Opcode.ASHR})
_CONVERSIONS: Final = frozenset({Opcode.ZEXT, Opcode.SEXT, Opcode.TRUNC, Opcode.CAST})

TOTAL: Final = {op: f for op, f in _UNSIGNED.items() if op not in _DIVISIONS | _SHIFTS}
"""Those that are defined for all bits. Their results have yet to be wrapped."""
OPCODES: Final = frozenset({*_UNSIGNED, *_SIGNED, *_CONVERSIONS, Opcode.COMPARE})
"""Those that `evaluate` knows."""


def evaluate(instruction: Instruction, values: Sequence[int]) -> int | None:
    """Its result for these arguments, or `None` if that is undefined or not one integer."""
    bits, given = width(instruction.type), width(instruction.args[0].type)
    if bits is None or given is None:
        return None
    opcode, left, right = instruction.opcode, values[0], values[-1]
    if opcode in _CONVERSIONS:
        return wrapped(signed(left, given) if opcode is Opcode.SEXT else left, bits)
    if opcode is Opcode.COMPARE:
        return int(compare(instruction.detail, left, wrapped(right, given), given))
    return binary(opcode, wrapped(left, bits), wrapped(right, bits), bits)


def binary(opcode: Opcode, left: int, right: int, bits: int) -> int | None:
    if (opcode in _DIVISIONS and not right) or (opcode in _SHIFTS and right >= bits):
        return None
    if opcode in _SIGNED:
        return wrapped(_SIGNED[opcode](signed(left, bits), signed(right, bits)), bits)
    return wrapped(_UNSIGNED[opcode](left, right), bits)


def compare(predicate: str, left: int, right: int, bits: int) -> bool:
    if predicate[0] == "s":
        left, right = signed(left, bits), signed(right, bits)
    return bool(getattr(operator, predicate[-2:])(left, right))
