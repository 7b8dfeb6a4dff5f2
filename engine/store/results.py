"""The cache of queries: the rows that each gave for a unit, or for a whole audit.

Units never change and their ids are never used again, so an entry cannot go stale. A query is
known by a hash of its plan and its settings.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Final

from msgspec import MsgspecError, msgpack

from kernvet.engine.store.driver import Driver, Row
from kernvet.engine.store.units import rows_among

_MOST_QUERIES: Final = 250
"""In one entry. The oldest are evicted, so editing rules does not grow it for ever."""

_DECODER: Final = msgpack.Decoder(dict[int, list[tuple[Any, ...]]])


@dataclass(slots=True)
class Results:
    queries: tuple[int, ...] = ()
    """The keys of the queries that ran, oldest first."""
    rows: dict[int, list[Row]] = field(default_factory=dict)
    """By key, for the queries that gave any."""

    def __or__(self, other: "Results") -> "Results":
        return Results(_merged(self.queries, other.queries), self.rows | other.rows)


@cache
def _merged(old: tuple[int, ...], new: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(dict.fromkeys((*old, *new)))


def by_unit(unit_ids: Collection[int], rows: Mapping[int, list[Row]]) -> dict[int, Results]:
    """`rows` has those of each query, which start with the id of their unit."""
    queries = tuple(rows)
    found = {id_: Results(queries) for id_ in unit_ids}
    for query, of_query in rows.items():
        for row in of_query:
            found[row[0]].rows.setdefault(query, []).append(row[1:])
    return found


def load(driver: Driver, ids: Collection[int]) -> dict[int, Results]:
    """MessagePack is checked against a type as it is read, and can run no code."""
    found, listed = {}, cache(msgpack.Decoder(tuple[int, ...]).decode)
    for id_, queries, data in rows_among(
        driver, "SELECT id, queries, data FROM results WHERE id", ids
    ):
        try:
            found[id_] = Results(listed(bytes(queries)), _DECODER.decode(data))
        except MsgspecError:
            continue
    return found


def rows_of(results: Mapping[int, Results], in_use: Collection[int]) -> list[Row]:
    """For the table `results`. No query that is `in_use` is evicted."""

    @cache
    def kept(queries: tuple[int, ...]) -> tuple[set[int], bytes]:
        recent = set(queries[-_MOST_QUERIES:]).union(in_use).intersection(queries)
        return recent, msgpack.encode([query for query in queries if query in recent])

    return [
        (id_, listed, msgpack.encode({q: rows for q, rows in each.rows.items() if q in recent}))
        for id_, each in sorted(results.items())
        for recent, listed in [kept(each.queries)]
    ]


def save(driver: Driver, results: Mapping[int, Results], in_use: Collection[int]) -> None:
    """Of two audits at once the later wins, which costs the other only time."""
    statement = (
        "INSERT INTO results (id, queries, data) VALUES (?, ?, ?) ON CONFLICT (id)"
        " DO UPDATE SET queries = excluded.queries, data = excluded.data"
    )
    if rows := rows_of(results, in_use):
        with driver.writing():
            driver.run_many(statement, rows)
