"""What a reader is given, and the places in it."""

import re
from dataclasses import dataclass
from pathlib import Path

from kernvet.engine.ir.build import NO_SETTINGS, Build
from kernvet.engine.ir.program import Place

_LONE_RETURN = re.compile(r"\r(?!\n)")


@dataclass(frozen=True, slots=True)
class Source:
    path: Path
    data: bytes
    build: Build = NO_SETTINGS

    def text(self) -> str:
        return decoded(self.data)


def decoded(data: bytes) -> str:
    return as_read(data.decode("utf-8-sig", errors="replace"))


def as_read(text: str) -> str:
    """Text as compilers take it, with every character in its old place."""
    # A lone CR ends a line, and so a comment.
    text = _LONE_RETURN.sub("\n", text)
    # Databases refuse NUL. One is a blank, but a run of them is damage.
    return text.replace("\0\0", "\ufffd\ufffd").replace("\0", " ")


class Lines:
    """Turns offsets into places, in time proportional to the distance from the last one."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.offset, self.line, self.line_start = 0, 1, 0

    def place(self, offset: int) -> Place:
        text = self.text
        if offset >= self.offset:
            moved = text.count("\n", self.offset, offset)
        else:
            moved = -text.count("\n", offset, self.offset)
        if moved:
            self.line += moved
            self.line_start = text.rfind("\n", 0, offset) + 1
        self.offset = offset
        return Place(self.line, offset - self.line_start + 1)

    def line_and_column(self, offset: int) -> tuple[int, int]:
        self.place(offset)
        return self.line, offset - self.line_start + 1
