"""A module's instructions, and where each one stands in a binary or in a text."""

from collections.abc import Mapping
from functools import cached_property
from itertools import accumulate

from kernvet.engine.ir.program import Place, Problem
from kernvet.engine.readers.source import Lines
from kernvet.engine.spirv.binary import (
    HEADER_WORDS,
    MalformedError,
    Words,
    name_of,
    split,
    words_of,
)


class Listing:
    def __init__(self) -> None:
        self.instructions: list[Words] = []
        self.unknown_names: Mapping[int, str] = {}
        self.problems: list[Problem] = []

    def report_loss(self, message: str, place: Place) -> None:
        self.problems.append(Problem(message, place, cause="lost-instructions"))

    def spelled(self, id_: int) -> str:
        return f"%{id_}"

    def place(self, index: int, id_: int = 0, origin: str = "") -> Place:
        """Of an instruction, which is known by the id that it defines, if any."""
        raise NotImplementedError

    def end(self, index: int) -> tuple[int, int] | None:
        """The line and column just past an instruction's text."""
        return None

    def name(self, index: int) -> str:
        return self.unknown_names.get(index) or name_of(self.instructions[index][0] & 0xFFFF)


class BinaryListing(Listing):
    def __init__(self, data: bytes) -> None:
        super().__init__()
        try:
            self.instructions.extend(split(words_of(data)))  # What precedes a fault is kept.
            if not self.instructions:
                raise MalformedError("the binary is truncated: it ends after its header")
        except MalformedError as error:
            self.report_loss(str(error), Place())

    @cached_property
    def _offsets(self) -> list[int]:
        return list(accumulate(map(len, self.instructions), initial=HEADER_WORDS))

    def place(self, index: int, id_: int = 0, origin: str = "") -> Place:
        label = f"%{id_}" if id_ else f"byte {4 * self._offsets[index]:#x}"
        return Place(None, None, None, label + origin)


class TextListing(Listing):
    def __init__(self, text: str) -> None:
        from kernvet.engine.spirv.assembler import assemble  # Binaries do without it.

        super().__init__()
        assembly = assemble(text)
        self.instructions, self.unknown_names = assembly.instructions, assembly.unknown_names
        self._ids = ["", *assembly.ids]
        self._starts, self._ends, self._lines = assembly.offsets, assembly.ends, Lines(text)
        for fault in assembly.faults:
            self.report_loss(fault.message, self._lines.place(fault.offset))

    def spelled(self, id_: int) -> str:
        return self._ids[id_] if 0 < id_ < len(self._ids) else f"%{id_}"

    def place(self, index: int, id_: int = 0, origin: str = "") -> Place:
        line, column = self._lines.line_and_column(self._starts[index])
        return Place(line, column, None, self.spelled(id_) + origin if id_ else None)

    def end(self, index: int) -> tuple[int, int] | None:
        return self._lines.line_and_column(self._ends[index])
