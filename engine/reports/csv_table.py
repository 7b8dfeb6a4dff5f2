"""CSV whose cells stay text in a spreadsheet and on a terminal."""

import csv
import io
from collections.abc import Iterable, Sequence

from kernvet.engine.reports.terminal import harmless_block

_FORMULA_STARTS = ("=", "+", "-", "@")


def render_csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """`None` is an empty cell. Text that a spreadsheet would evaluate gets a leading `'`."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(map(_escaped, header))
    writer.writerows(map(_escaped, row) for row in rows)
    return text.getvalue()


def _escaped(cell: object) -> object:
    if cell is None or isinstance(cell, int | float):
        return cell
    text = harmless_block(str(cell))
    is_formula = text.lstrip().startswith(_FORMULA_STARTS) or text.startswith("\t")
    return f"'{text}" if is_formula else text
