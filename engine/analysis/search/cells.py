"""What one work-item knows of the contents of a memory."""

from collections.abc import Iterator

from kernvet.engine.analysis.search.values import ANYTHING, INEXACT, Parts, Terms, Value
from kernvet.engine.analysis.stores import offsets_of_parts
from kernvet.engine.ir.types import Type


class Cells:
    """Values by their offset, each with its size. No two overlap."""

    def __init__(self, terms: Terms) -> None:
        self._terms = terms
        self._cells: dict[int, tuple[int, Value]] = {}
        self._widest = 0

    def load(self, offset: int, type_: Type) -> Value | None:
        size, value = self._cells.get(offset, (None, None))
        if size == type_.size:
            return value
        if parts := _parts(type_):
            values = [self.load(offset + at, part) for at, part in parts]
            if values.count(None) == len(values):
                return None
            return Parts(ANYTHING if value is None else value for value in values)
        for start in self._overlapping(offset, type_.size):
            return self._piece(start, offset, type_.size)
        return None

    def store(self, offset: int, type_: Type, value: Value) -> None:
        if isinstance(value, Parts) and len(parts := _parts(type_)) == len(value):
            for (at, part), each in zip(parts, value, strict=True):
                self.store(offset + at, part, each)
        else:
            self.put(offset, type_.size, value)

    def put(self, offset: int, size: int, value: Value) -> None:
        if size <= 0:
            self._cells.clear()
            return
        if self._cells.get(offset, (0,))[0] != size:
            self._erase(offset, size)
            self._widest = max(self._widest, size)
        self._cells[offset] = size, value

    def within(self, offset: int, size: int) -> Iterator[tuple[int, int, Value]]:
        """The cells that lie wholly there, counted from the offset."""
        for start in self._overlapping(offset, size):
            length, value = self._cells[start]
            if offset <= start <= offset + size - length:
                yield start - offset, length, value

    def _erase(self, offset: int, size: int) -> None:
        """What a cell holds beside these bytes is kept."""
        for start in self._overlapping(offset, size):
            end = start + self._cells[start][0]
            rests = [(a, b - a) for a, b in ((start, offset), (offset + size, end)) if a < b]
            kept = {at: (length, self._piece(start, at, length)) for at, length in rests}
            del self._cells[start]
            self._cells.update(kept)

    def _piece(self, start: int, offset: int, size: int) -> Value:
        length, whole = self._cells[start]
        if offset < start or offset + size > start + length:
            return self._terms.apply("bytes", (whole, offset - start, size), INEXACT)
        if isinstance(whole, int):
            return whole >> 8 * (offset - start) & (1 << 8 * min(size, 16)) - 1
        return self._terms.apply("piece", (whole, offset - start, size))

    def _overlapping(self, offset: int, size: int) -> list[int]:
        cells, first, end = self._cells, offset - self._widest + 1, offset + size
        starts = cells if len(cells) < end - first else cells.keys() & range(first, end)
        return [start for start in starts if start < end and start + cells[start][0] > offset]


def _parts(whole: Type) -> list[tuple[int, Type]]:
    offsets = offsets_of_parts(whole)
    if whole.element:
        return [(offset, whole.element) for offset in offsets]
    return [(offset, member.type) for offset, member in zip(offsets, whole.members, strict=False)]
