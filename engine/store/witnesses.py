"""The rows of what the search of a unit's kernels has found."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Final

from kernvet.engine.ir.program import Place
from kernvet.engine.store.rows import Reading

if TYPE_CHECKING:
    from kernvet.engine.analysis.search.witnesses import Event, Search

TABLES: Final = ("searches", "divergences", "conflicts", "overruns", "events")
_LONGEST_TEXT: Final = 80


def records_of(reading: Reading, searches: "Sequence[Search]") -> dict[str, list[Any]]:
    """By table."""
    records: dict[str, list[Any]] = {table: [] for table in TABLES}
    records["searches"] += searches
    for witness in (witness for search in searches for witness in search.witnesses):
        records[witness.table].append(witness)
        for event in witness.events():
            _settle(reading, event, witness.kernel.place)
        records["events"] += witness.events()[1:]
    return records


def _settle(reading: Reading, event: "Event", fallback: Place) -> None:
    if event.place.header not in reading.files:
        event.place = fallback
    elif event.action == "branch" and not event.place.header and reading.unit.bodies:
        reading.unit.bodies.ops()  # It sets their ends.
        event.text = _text(reading.data, event)


def _text(data: bytes, event: "Event") -> str | None:
    (line, column, *_), end = event.place, event.op.end
    if not (line and column and end):
        return None
    lines = [each.decode(errors="replace") for each in data.splitlines()[line - 1 : end[0]]]
    lines[-1:] = [last[: end[1] - 1] for last in lines[-1:]]
    text = " ".join("\n".join(lines)[column - 1 :].split())
    return text if len(text) <= _LONGEST_TEXT else f"{text[:_LONGEST_TEXT]}..."
