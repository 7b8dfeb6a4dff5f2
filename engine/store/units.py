"""Which units the database holds, and which of them make up the audit."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Final, NamedTuple

from kernvet.engine.store.database import COUNTERS
from kernvet.engine.store.driver import Driver, Row, marks
from kernvet.schema import UNIT_SPAN
from kernvet.schema.tables import tables_of

_VALUES_PER_STATEMENT: Final = 500


class StoredUnit(NamedTuple):
    """A row of the table `units`."""

    id: int
    digest: str
    source: str | None
    includes: str


def stored_units(driver: Driver, sources: Sequence[str]) -> list[StoredUnit]:
    """Oldest first, so that all audits choose the same of two equal units."""
    statement = "SELECT id, digest, source, includes FROM units WHERE source"
    return list(map(StoredUnit._make, sorted(rows_among(driver, statement, sources))))


def rows_among(driver: Driver, statement: str, among: Iterable[object]) -> Iterator[Row]:
    """The statement ends with the column that must have one of the values."""
    values = list(among)
    for start in range(0, len(values), _VALUES_PER_STATEMENT):
        some = values[start : start + _VALUES_PER_STATEMENT]
        yield from driver.run(f"{statement} IN {marks(len(some))}", *some)


def add_to_counter(driver: Driver, name: str, amount: int) -> int:
    """Call it in a transaction, which keeps other writers out until the total is read."""
    # RETURNING needs SQLite 3.35, and RHEL 9 has 3.34.
    driver.run(
        f"INSERT INTO {COUNTERS} VALUES (?, ?) ON CONFLICT (name)"
        f" DO UPDATE SET value = {COUNTERS}.value + excluded.value",
        name,
        amount,
    )
    [(total,)] = driver.run(f"SELECT value FROM {COUNTERS} WHERE name = ?", name)
    return int(total)


def reserve_ids(driver: Driver, count: int) -> range:
    """Unit ids that no other writer will use."""
    with driver.writing():
        end = add_to_counter(driver, "units", count) + 1
    return range((end - count) * UNIT_SPAN, end * UNIT_SPAN, UNIT_SPAN)


def audit_files(driver: Driver, digests: Mapping[int, str], old_ids: Collection[int]) -> list[Row]:
    """The rows of that table for these units."""
    statement = "SELECT path, variant, unit_id, id FROM files WHERE unit_id"
    files = sorted(
        (path, variant, digests[unit_id], id_, unit_id)
        for path, variant, unit_id, id_ in rows_among(driver, statement, digests)
    )
    return [(id_, rank, unit_id in old_ids) for rank, (*_, id_, unit_id) in enumerate(files)]


def lacking(driver: Driver, table: str, unit_ids: Collection[int]) -> set[int]:
    """The units for which a table on demand is not filled."""
    facts = rows_among(driver, "SELECT unit_id, name FROM unit_facts WHERE unit_id", unit_ids)
    return set(unit_ids) - {unit_id for unit_id, name in facts if name == table}


def refresh_statistics(driver: Driver, added: int) -> None:
    """Plans go wrong once the tables have grown much since the planner last looked."""
    [(held,)] = driver.run("SELECT count(*) FROM units")
    if added * 10 >= held:
        for table in tables_of("unit", "on demand", "shared"):
            driver.analyze(table.name)
