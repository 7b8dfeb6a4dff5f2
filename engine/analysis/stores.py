"""Takes a store or a copy apart, so that the members of a private struct do not blur."""

from collections.abc import Iterator
from typing import Final, NamedTuple

from kernvet.engine.analysis.constants import Constants
from kernvet.engine.analysis.memory import Span, first_bytes, is_shared
from kernvet.engine.ir.body import Instruction, Opcode
from kernvet.engine.ir.types import UNKNOWN, Type

LARGEST_SPLIT: Final = 512
"""In bytes. What is larger counts as one piece."""
_WORD: Final = 4


class Piece(NamedTuple):
    span: Span
    """From the destination."""
    value: Instruction
    source: Span | None = None
    """If there is one, `value` is a pointer, and the piece is copied from this span behind it."""


def pieces(writer: Instruction, constants: Constants) -> Iterator[Piece]:
    """Of a `STORE` or a `COPY`."""
    destination, value = writer.args[:2]
    if writer.opcode is Opcode.COPY:
        yield from _copied(value, 0, constants.bits(writer.args[2]) or UNKNOWN)
        return
    pending = [(0, value)]
    is_split = 0 < value.type.size <= LARGEST_SPLIT and not is_shared(destination.type)
    while pending:
        start, value = pending.pop()
        offsets = offsets_of_parts(value.type) if is_split else []
        if offsets and value.opcode is Opcode.COMPOSE and len(offsets) == len(value.args):
            pending += zip([start + offset for offset in offsets], value.args, strict=True)
        elif offsets and value.opcode is Opcode.LOAD:
            yield from _copied(value.args[0], start, value.type.size)
        else:
            yield Piece(first_bytes(value.type.size).moved(start), value)


def _copied(source: Instruction, start: int, size: int) -> list[Piece]:
    """Word by word, since a copy has no type."""
    spans = [first_bytes(size)]
    if 0 < size <= LARGEST_SPLIT:
        spans = [Span(at, min(at + _WORD, size)) for at in range(0, size, _WORD)]
    return [Piece(span.moved(start), source, span) for span in spans]


def offsets_of_parts(whole: Type) -> list[int]:
    if whole.kind == "struct":
        offsets = [member.offset for member in whole.members]
        return [] if UNKNOWN in offsets else offsets
    if whole.kind in ("array", "vector") and whole.element and whole.element.size > 0:
        return [n * whole.element.size for n in range(min(whole.count or 0, LARGEST_SPLIT))]
    return []
