"""Numbers, as text and as words."""

import re
import struct
from collections.abc import Sequence
from typing import Final, NamedTuple

_INTEGER: Final = re.compile(r"[-+]?(?:0[xX][0-9a-fA-F]{1,300}|[0-9]{1,300})")
_NOT_FINITE: Final = re.compile(r"(-?)0x1(?:\.([0-9a-f]{0,13}))?p\+?(\d{1,4})", re.IGNORECASE)
_IEEE: Final = {16: ("e", 10), 32: ("f", 23), 64: ("d", 52)}
"""By width: the code of `struct`, and the bits of the fraction."""

WIDEST: Final = 4096


class Number(NamedTuple):
    """What the encoding of a literal depends on."""

    bits: int = 32
    is_float: bool = False
    signed: bool = False


def number_words(text: str, number: Number) -> list[int]:
    """Raises `ValueError` if the text is no such number."""
    pattern = _float_bits(text, number.bits) if number.is_float else _integer(text, number.bits)
    return pattern_words(pattern, number)


def pattern_words(pattern: int, number: Number) -> list[int]:
    """The low word comes first. Only a signed integer's sign fills the rest of its last word."""
    pattern &= (1 << number.bits) - 1
    if number.signed and pattern >> number.bits - 1:
        pattern -= 1 << number.bits
    return [pattern >> shift & 0xFFFFFFFF for shift in range(0, number.bits, 32)]


def pattern_of(words: Sequence[int]) -> int:
    return sum(word << 32 * at for at, word in enumerate(words[: WIDEST // 32]))


def float_value(pattern: int, bits: int) -> float:
    data = (pattern & (1 << bits) - 1).to_bytes(bits // 8, "little")
    return float(struct.unpack(f"<{_IEEE[bits][0]}", data)[0])


def float_pattern(value: float, bits: int) -> int:
    """Raises `ValueError` if the value is out of range."""
    try:
        return int.from_bytes(struct.pack(f"<{_IEEE[bits][0]}", value), "little")
    except OverflowError as error:
        raise ValueError(value) from error


def _integer(text: str, bits: int) -> int:
    if not _INTEGER.fullmatch(text):
        raise ValueError(text)
    digits = text.lstrip("+-").lower()
    value = int(text, 16 if digits.startswith("0x") else 8 if digits.startswith("0") else 10)
    if not -(1 << bits - 1) <= value < 1 << bits:
        raise ValueError(text)
    return value


def _float_bits(text: str, bits: int) -> int:
    fraction = _IEEE[bits][1]
    exponent = bits - 1 - fraction
    # Infinities and NaNs are written as hexadecimal numbers one power past the largest.
    special = _NOT_FINITE.fullmatch(text)
    if special and int(special[3]) == 1 << exponent - 1:
        payload = int((special[2] or "").ljust(13, "0"), 16) >> 52 - fraction
        return len(special[1]) << bits - 1 | (1 << exponent) - 1 << fraction | payload
    try:
        return float_pattern(float.fromhex(text) if "x" in text.lower() else float(text), bits)
    except OverflowError as error:
        raise ValueError(text) from error


def is_encodable(number: Number) -> bool:
    return number.bits in _IEEE if number.is_float else 0 < number.bits <= WIDEST
