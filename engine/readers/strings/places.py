"""Turns places in a program's text into places in the file that holds its string."""

import re
from bisect import bisect_right
from collections.abc import Sequence

from kernvet.engine.ir.body import Body
from kernvet.engine.ir.program import Bodies, Function, Op, Place
from kernvet.engine.readers.strings.text import Text

_LINE_BREAK = re.compile(r"\r\n?|\n")


class Places:
    def __init__(self, file: str, code: Text) -> None:
        self._offsets = code.offsets
        self._file_lines, self._code_lines = line_starts(file), line_starts(code.chars)

    def at(self, offset: int) -> Place:
        """Of an offset in the file."""
        line = bisect_right(self._file_lines, offset)
        return Place(line, offset - self._file_lines[line - 1] + 1)

    def moved(self, place: Place) -> Place:
        if place.header or not place.line:
            return place
        return self.at(self._offset(place.line, place.column or 1))

    def move(self, op: Op) -> None:
        """The parts of a program need not be written in its order, so an op may lose its end."""
        if not op.place.header and op.place.line:
            start = self._offset(op.place.line, op.place.column or 1)
            last = self._offset(op.end[0], op.end[1] - 1) if op.end else -1
            line, column, *_ = self.at(max(last, 0))
            op.end = (line, column + 1) if last >= start and line and column else None
            op.place = self.at(start)

    def _offset(self, line: int, column: int) -> int:
        index = self._code_lines[min(line, len(self._code_lines)) - 1] + column - 1
        return self._offsets[min(index, len(self._offsets) - 1)]


class MovedBodies:
    def __init__(self, bodies: Bodies, places: Places) -> None:
        self._bodies, self._places = bodies, places
        self._ops: Sequence[Op] | None = None

    def ops(self) -> Sequence[Op]:
        if self._ops is None:
            self._ops = self._bodies.ops()
            for op in self._ops:
                self._places.move(op)
        return self._ops

    def body(self, function: Function) -> Body:
        self.ops()
        return self._bodies.body(function)

    def close(self) -> None:
        self._bodies.close()


def line_starts(text: str) -> list[int]:
    return [0, *(match.end() for match in _LINE_BREAK.finditer(text))]
