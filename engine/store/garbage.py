"""Deletes the units that no recent audit needs, and the shared rows that no unit needs."""

from typing import Final

from kernvet.engine.store import audits
from kernvet.engine.store.driver import Driver
from kernvet.engine.store.units import add_to_counter
from kernvet.schema.tables import TABLES, Table, tables_of

_UNIT_TABLES: Final = tables_of("unit", "on demand")
"""The first column of each lies in the span of the row's unit."""

_OWNERS: Final = {"members": "owner_id", "type_lists": "list_id"}
"""The column by which others name a shared table's rows, where that is not its first."""

_LINKS_WITHIN_UNIT: Final = frozenset(
    f"{name}_id"
    for name in "container declaration definition file function input kernel launch module op param"
    " parent scope unit variable".split()
)

_SWEEP_SHARE: Final = 0.25
"""A sweep reads every row, so it waits until this share of the units has been deleted."""


def collect(driver: Driver) -> None:
    """An audit records the ids of its units before it stores them, so new ones are safe."""
    with driver.writing():
        if not driver.may_collect():
            return
        stored = {id_ for (id_,) in driver.run("SELECT id FROM units")}
        dead = stored - audits.forget_old(driver)
        if not dead:
            return
        for start, end in audits.runs(dead):
            for table in *_UNIT_TABLES, TABLES["results"]:
                key = table.columns[0].name
                driver.run(f"DELETE FROM {table.name} WHERE {key} >= ? AND {key} < ?", start, end)
        unswept = add_to_counter(driver, "unswept", len(dead))
        if unswept >= _SWEEP_SHARE * len(stored):
            _sweep(driver)
            add_to_counter(driver, "unswept", -unswept)


def _sweep(driver: Driver) -> None:
    driver.run("CREATE TEMPORARY TABLE needed (id BIGINT PRIMARY KEY)")
    for table in _UNIT_TABLES:
        _mark(driver, table)
    marked = None
    while marked != (marked := driver.run("SELECT count(*) FROM needed")):
        for table in tables_of("shared"):
            _mark(driver, table, f"{_owner(table)} IN (SELECT id FROM needed)")
    driver.analyze("needed")
    for table in tables_of("shared"):
        name, owner = table.name, f"{table.name}.{_owner(table)}"
        driver.run(
            f"DELETE FROM {name} WHERE NOT EXISTS (SELECT 1 FROM needed WHERE needed.id = {owner})"
        )
    driver.run("DROP TABLE needed")


def _mark(driver: Driver, table: Table, condition: str = "TRUE") -> None:
    for column in table.columns:
        if column.name.endswith("_id") and column.name not in _LINKS_WITHIN_UNIT:
            driver.run(
                f"INSERT INTO needed SELECT DISTINCT {column.name} FROM {table.name}"
                f" WHERE {column.name} IS NOT NULL AND {condition} ON CONFLICT DO NOTHING"
            )


def _owner(table: Table) -> str:
    return _OWNERS.get(table.name, table.columns[0].name)
