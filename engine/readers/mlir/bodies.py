"""The bodies of an MLIR file. Its ops are there already; their ends and instructions are not."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from kernvet.engine.ir.body import Body
from kernvet.engine.ir.program import Function, Op, Place, Unit
from kernvet.engine.readers.mlir.patterns import BLANK
from kernvet.engine.readers.mlir.scanner import Scan, Statement
from kernvet.engine.readers.source import Lines

if TYPE_CHECKING:
    from kernvet.engine.readers.mlir.body import Symbols

_BLANK = re.compile(BLANK)
_REGION = re.compile(r" \{\^(\d+)\}")


class MlirBodies:
    def __init__(self, unit: Unit, text: str, scan: Callable[[str], list[Scan]]) -> None:
        self._unit, self._text, self._scan = unit, text, scan

    def ops(self) -> Sequence[Op]:
        return self._ops_with_ends

    def body(self, function: Function) -> Body:
        from kernvet.engine.readers.mlir.body import Lowering

        return Lowering(function, self._symbols).lower()

    def close(self) -> None:
        """Python frees all that is held here."""

    @cached_property
    def _symbols(self) -> "Symbols":
        from kernvet.engine.readers.mlir.body import Symbols

        return Symbols(self._unit)

    @cached_property
    def _ops_with_ends(self) -> Sequence[Op]:
        ends = _Ends(self._text)
        for scanned in self._scan(self._text):
            ends.note(scanned.statements)
        for op in self._unit.ops:
            op.end = ends.by_start.get(op.place)
        return self._unit.ops


class _Ends:
    """Finds the pieces of each statement in the text again."""

    def __init__(self, text: str) -> None:
        self.text, self.lines = text, Lines(text)
        self.position = 0
        self.by_start: dict[Place, tuple[int, int]] = {}

    def note(self, statements: Iterable[Statement]) -> None:
        for statement in statements:
            start, self.position = self.lines.place(statement.start), statement.start
            for piece in statement.pieces or [statement.text]:
                if statement.regions and (region := _REGION.fullmatch(piece)):
                    self.pass_over("{")
                    self.note(statement.regions[int(region[1])])
                    self.pass_over("}")
                else:
                    self.pass_over(piece.strip())
            self.by_start[start] = self.lines.line_and_column(self.position)

    def pass_over(self, piece: str) -> None:
        blank = _BLANK.match(self.text, self.position)
        if blank and self.text.startswith(piece, blank.end()):
            self.position = blank.end() + len(piece)
