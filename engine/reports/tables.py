"""A query's answer as text, JSON or CSV."""

import json
from collections.abc import Sequence
from math import isfinite
from typing import Any

from kernvet.engine.reports.csv_table import render_csv
from kernvet.engine.reports.terminal import harmless
from kernvet.engine.rules.answers import UNDECIDED, Answer

_WIDEST_PADDING = 60


def render(format_: str, answer: Answer) -> str:
    """Only JSON has room for the undecided rows beside the others."""
    rows, undecided = (
        [[*map(_joined, row)] for row in part] for part in (answer.rows, answer.undecided)
    )
    if format_ == "json":
        rows, undecided = ([[*map(_plain, row)] for row in part] for part in (rows, undecided))
        document = {"version": 1, "columns": answer.columns, "rows": rows, "undecided": undecided}
        return json.dumps(document, indent=2) + "\n"
    if format_ == "csv":
        return render_csv(answer.columns, rows)
    return aligned([answer.columns, *rows] if answer.columns[1:] else rows)


def aligned(rows: Sequence[Sequence[object]]) -> str:
    cells = [[harmless(str(cell)) for cell in row] for row in rows]
    widths = [min(max(map(len, column)), _WIDEST_PADDING) for column in zip(*cells, strict=True)]
    return "".join("  ".join(map(str.ljust, row, widths)).rstrip() + "\n" for row in cells)


def _joined(cell: object) -> object:
    return ", ".join(str(_joined(item)) for item in cell) if isinstance(cell, list) else cell


def _plain(cell: Any) -> object:
    is_unknown = cell is UNDECIDED or (isinstance(cell, float) and not isfinite(cell))
    return {"unknown": True} if is_unknown else cell
