"""Which units the database holds, and which of them make up the audit."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Final, NamedTuple

from kernvet.engine.store.database import COUNTERS
from kernvet.engine.store.driver import Driver, Row, marks
from kernvet.schema import UNIT_SPAN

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
    return list(map(StoredUnit._make, sorted(_rows_among(driver, statement, sources))))


def digests_of(driver: Driver, unit_ids: Collection[int]) -> dict[int, str]:
    return dict(_rows_among(driver, "SELECT id, digest FROM units WHERE id", list(unit_ids)))


def _rows_among(driver: Driver, statement: str, values: Sequence[object]) -> Iterator[Row]:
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


def select_units(driver: Driver, digests: Mapping[int, str], old_ids: Collection[int]) -> bool:
    """Make these units the audit: rules see no others. False if one has been collected."""
    from kernvet.schema.scratch import audit_files

    audit_files.create(driver.connection)
    return _list_files(driver, digests, old_ids)


@contextmanager
def narrowed(driver: Driver, digests: Mapping[int, str]) -> Iterator[None]:
    """Let other units be the audit for a while. The temporary tables of that while end with it."""
    driver.run("SAVEPOINT narrowed")
    driver.run("DELETE FROM audit_files")
    _list_files(driver, digests, ())
    yield
    driver.run("ROLLBACK TO narrowed")


def _list_files(driver: Driver, digests: Mapping[int, str], old_ids: Collection[int]) -> bool:
    statement = "SELECT path, variant, unit_id, id FROM files WHERE unit_id"
    files = sorted(
        (path, variant, digests[unit_id], id_, unit_id)
        for path, variant, unit_id, id_ in _rows_among(driver, statement, list(digests))
    )
    driver.insert(
        "audit_files",
        [(id_, rank, unit_id in old_ids) for rank, (*_, id_, unit_id) in enumerate(files)],
    )
    driver.analyze("audit_files")
    return len({file[-1] for file in files}) == len(digests)


def refresh_statistics(driver: Driver, added: int) -> None:
    """Plans go wrong once the tables have grown much since the planner last looked."""
    from kernvet.schema.tables import stored

    [(held,)] = driver.run("SELECT count(*) FROM units")
    if added * 10 >= held:
        for table in stored.tables:
            driver.analyze(table)
