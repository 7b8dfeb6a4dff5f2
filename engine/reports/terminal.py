"""What a stream can show, and text that is safe to show there."""

import os
import re
import shutil
from collections.abc import Iterable
from typing import Final, NamedTuple, TextIO

_UNPRINTABLE = re.compile(
    r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
_STYLES = {"error": "1;31", "warning": "1;33", "note": "1;36", "undecided": "1;35"} | {
    "bold": "1",
    "dim": "2",
    "good": "1;32",
    "heading": "1;4",
    "margin": "34",
}


def harmless(text: str) -> str:
    """Without control characters and direction overrides, which a terminal would obey."""
    return _UNPRINTABLE.sub("\ufffd", text)


def harmless_block(text: str) -> str:
    """Line feeds and tabs stay."""
    return re.sub(r"[^\n\t]+", lambda part: harmless(part[0]), text)


def harmless_lines(lines: Iterable[str]) -> str:
    return "".join(f"{harmless(line)}\n" for line in lines)


class Terminal(NamedTuple):
    columns: int | None = None
    """`None` for a pipe or a file."""
    has_colour: bool = False

    @classmethod
    def of(cls, stream: TextIO) -> "Terminal":
        if not stream.isatty() or os.environ.get("TERM") == "dumb":
            return PLAIN
        return cls(shutil.get_terminal_size().columns or 80, not os.environ.get("NO_COLOR"))

    def paint(self, text: str, style: str | None = None) -> str:
        """All text from the audited project goes through here."""
        text = harmless(text)
        return f"\x1b[{_STYLES[style]}m{text}\x1b[0m" if style and self.has_colour else text


PLAIN: Final = Terminal()
