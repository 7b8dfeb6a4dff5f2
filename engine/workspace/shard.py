"""A few units in a database of their own, in memory, with their IR at hand.

This is where the rules that stay within a file run, and where facts are made on demand.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from kernvet.engine.rules.plan import Plan
from kernvet.engine.rules.runner import Runner, Settings
from kernvet.engine.store.columns import Columns, Rows
from kernvet.engine.store.driver import Row
from kernvet.engine.store.facts import Facts
from kernvet.engine.store.rows import Reading, add_declarations
from kernvet.engine.store.sqlite import Sqlite
from kernvet.schema import UNIT_SPAN
from kernvet.schema.tables import tables_of

Guard = Callable[[Reading], AbstractContextManager[object]]
"""Puts the work on one unit under the limits for a file."""


class Shard:
    """It serves one batch after another, so that its statements stay prepared."""

    def __init__(
        self, plan: Plan, settings: Settings, mappings: Mapping[str, Any], guard: Guard
    ) -> None:
        self.plan, self._mappings, self._guard = plan, mappings, guard
        self.driver = Sqlite("a worker's database", Path(":memory:"))
        self.driver.run("PRAGMA temp_store = MEMORY")
        # One transaction that never ends spares each statement one of its own.
        self.driver.run("BEGIN")
        for table in tables_of("unit", "on demand", "shared"):
            self.driver.create(table)
        self.runner = Runner(self.driver, settings, self.supply)
        self.readings: dict[int, Reading] = {}
        self.rows: Rows = {}
        """All that it holds."""

    def load(self, readings: Sequence[Reading]) -> None:
        """In place of the last batch."""
        for table in self.rows:
            self.driver.run(f"DELETE FROM {table}")
        self.readings, self.rows = {reading.id: reading for reading in readings}, defaultdict(list)
        self._columns = Columns()
        self._facts = {r.id: Facts(self._columns, r, self._mappings) for r in readings}
        self._supplied: set[tuple[int, str]] = set()
        add_declarations(self._columns, readings)
        self._insert()
        files = [(f.path, f.id, r.is_old) for r in readings for f in r.files.values()]
        self.runner.select([(id_, rank, old) for rank, (_, id_, old) in enumerate(sorted(files))])

    def supply(self, table: str, unit_ids: Collection[int]) -> None:
        for id_ in unit_ids:
            if (id_, table) not in self._supplied:
                self._supplied.add((id_, table))
                with self._guard(self.readings[id_]):
                    self._facts[id_].add(table)
        self._insert()

    def _insert(self) -> None:
        for table, rows in self._columns.take().items():
            self.driver.insert(table, rows)
            self.rows[table] += rows

    def query(self, name: str) -> list[Row]:
        """Each row starts with the id of its unit, and whether its filter is unknown."""
        return self.runner.rows(self.plan, name)

    def values(self, name: str) -> list[Row]:
        """Of the rows whose filter holds."""
        return [row[2:] for row in self.query(name) if not row[1]]

    def record(self, table: str, id_: int) -> Any:
        """The record of the IR that a row was made of."""
        return getattr(self.readings[id_ - id_ % UNIT_SPAN].unit, table)[id_ % UNIT_SPAN]
