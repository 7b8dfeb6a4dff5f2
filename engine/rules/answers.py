"""What a query gives."""

import json
from dataclasses import dataclass, field
from enum import Enum
from typing import Any, Final


class _Unknown(Enum):
    VALUE = b""
    """How it is cached. No other value of a row is bytes."""

    def __repr__(self) -> str:
        return "?"

    __str__ = __repr__


MOST_ROWS: Final = 2_000_000
"""The most rows that one step may fetch into memory."""

UNDECIDED: Final = _Unknown.VALUE
"""An unknown value, once it has been fetched."""


def with_lists(cell: Any, depth: int) -> Any:
    if depth and isinstance(cell, str):
        return [with_lists(item, depth - 1) for item in json.loads(cell)]
    return cell


@dataclass(slots=True)
class Answer:
    """The rows are in the order of the query's loops."""

    columns: list[str]
    rows: list[tuple[Any, ...]] = field(default_factory=list)
    undecided: list[tuple[Any, ...]] = field(default_factory=list)
    """Rows whose filter is unknown."""

    def warning(self) -> str | None:
        if not self.undecided:
            return None
        return f"rows left out because their filter is unknown: {len(self.undecided):,}"
