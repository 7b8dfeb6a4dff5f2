"""Runs the steps of a plan on some units of a database."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass
from itertools import groupby
from typing import Any

from kernvet.engine.rules import plan
from kernvet.engine.rules.answers import MOST_ROWS, UNDECIDED
from kernvet.engine.rules.call_graph import Chains, cycle_members
from kernvet.engine.rules.computations import FUNCTIONS, result_of
from kernvet.engine.rules.constants import add_constant
from kernvet.engine.rules.limits import Clock, TooManyRows
from kernvet.engine.rules.plan import Output, Plan, Unknowns
from kernvet.engine.rules.ruleset import Device
from kernvet.engine.store.driver import Driver, Row
from kernvet.schema.tables import TABLES, stored_fields

Supply = Callable[[str, Sequence[int]], None]
"""Fills a table on demand for some units, unless it is filled."""

_FUNCTION_NAMES = (
    "SELECT f.id, f.name FROM functions f JOIN audit_files a ON a.id = f.file_id"
    " ORDER BY a.rank, f.id"
)
_INDEPENDENT_OF_FILES = ("constants", "devices", "settings")


@dataclass(frozen=True, slots=True)
class Settings:
    """All that a plan's results depend on, beside the units."""

    requested_target: str | None = None
    forced_target: str | None = None
    devices: Sequence[Device] = ()
    time_limit: int = 60


class Runner:
    """A temporary table is created when a step that has rows first names it."""

    def __init__(self, driver: Driver, settings: Settings, supply: Supply) -> None:
        self.driver, self.supply = driver, supply
        self.clock = Clock(driver, settings.time_limit)
        self.plan = Plan()
        self._created: set[str] = set()
        self._filled: set[str] = set()
        self._provided: set[str] = set()
        self._have_constants: set[str] = set()
        self._stored_rows: dict[str, bool] = {}
        self._chains: Chains | None = None
        self._load("settings", [(settings.requested_target, settings.forced_target)])
        self._load_devices(settings.devices)

    def select(self, files: Sequence[Row], links: Sequence[Row] = ()) -> None:
        """Queries see these rows of `audit_files`, and what was computed for others is dropped."""
        self._empty(self._filled.difference(_INDEPENDENT_OF_FILES))
        self._provided, self._stored_rows, self._chains = set(), {}, None
        self._load("audit_files", files)
        self._load("links", links)

    def rows(self, whole: Plan, query: str) -> list[Row]:
        self.plan = whole
        with self.clock.running(query):
            rows = self._run(whole.queries[query].procedure)
        self.driver.release()
        return rows

    def provide(self, table: str) -> None:
        """Create a temporary table and, if all rules share it, fill it."""
        if table not in self._created:
            self._created.add(table)
            if table in TABLES:
                self.driver.create(TABLES[table])
            else:
                self.driver.run(f"CREATE TEMPORARY TABLE {table} ({self.plan.columns[table]})")
        if table not in self._provided and table in self.plan.providers:
            self._provided.add(table)
            self._run(self.plan.providers[table])

    def _run(self, name: str) -> list[Row]:
        procedure, rows = self.plan.procedures[name], []
        for step in procedure.steps:
            if self._all_have_rows(step.sources):
                if procedure.constants and name not in self._have_constants:
                    self._have_constants.add(name)
                    self._add_constants(procedure.constants)
                for table in step.tables:
                    self.provide(table)
                rows = self._execute(step) or []
        self._empty(self._filled.intersection(procedure.scratch))
        return rows

    def _all_have_rows(self, tables: Sequence[str]) -> bool:
        """The cheap test comes first, so that no table is filled for a step that is skipped."""
        return all(map(self._may_have_rows, tables)) and all(map(self._has_rows, tables))

    def _may_have_rows(self, table: str) -> bool:
        if table in self._filled or (table in self.plan.providers and table not in self._provided):
            return True
        if table not in TABLES or TABLES[table].scope == "temporary":
            return False
        if table not in self._stored_rows:
            is_lazy = TABLES[table].scope != "unit"
            self._stored_rows[table] = is_lazy or bool(
                self.driver.run(f"SELECT 1 FROM {table} LIMIT 1")
            )
        return self._stored_rows[table]

    def _has_rows(self, table: str) -> bool:
        if table not in self.plan.providers:
            return True
        self.provide(table)
        return table in self._filled

    def _execute(self, step: plan.AnyStep) -> list[Row] | None:
        match step:
            case plan.Fill():
                if self.driver.count_changes(step.sql, step.values):
                    self._filled.add(step.table)
                    self.driver.analyze(step.table)
            case plan.Call():
                self._run(step.procedure)
            case plan.Compute():
                self._load(step.table, list(self._computed(step)))
            case plan.Demand():
                if units := [unit for (unit,) in self.driver.run(step.sql, *step.values)]:
                    with self.clock.stopped():
                        self.supply(step.table, units)
            case plan.FindCycles():
                self._load("cycles", cycle_members(self.driver.run(step.sql)))
            case plan.Fetch():
                return self._fetch(step)
        return None

    def _fetch(self, step: plan.Fetch | plan.Compute) -> list[Row]:
        rows = self.driver.run(step.sql, *step.values)
        if len(rows) > MOST_ROWS:
            raise TooManyRows
        return _decoded(rows, step.outputs)

    def _computed(self, step: plan.Compute) -> Iterator[Row]:
        width = 1 + (step.result.unknowns is Unknowns.BY_NEXT_COLUMN)
        results = self._joined(step) if step.function in ("join", "json") else self._applied(step)
        for key, value in results:
            yield *key, *(None if value is UNDECIDED else value, value is UNDECIDED)[:width]

    def _joined(self, step: plan.Compute) -> Iterator[tuple[Row, object]]:
        for key, group in groupby(self._fetch(step), lambda row: row[:-1]):
            items = [row[-1] for row in group]
            if UNDECIDED in items:
                yield key, UNDECIDED
            elif step.function == "json":
                yield key, json.dumps(items)
            else:
                yield key, step.constants[0].join(map(str, items))

    def _applied(self, step: plan.Compute) -> Iterator[tuple[Row, object]]:
        function = self._chain if step.function == "chain" else FUNCTIONS[step.function]
        for row in self._fetch(step):
            args = list(row[step.key :])
            for position, constant in step.constants.items():
                args.insert(position, constant)
            yield row[: step.key], result_of(function, args)

    def _chain(self, start: int | None, end: int | None) -> str | None:
        if self._chains is None:
            edges = self.driver.run("SELECT caller_id, callee_id FROM call_edges")
            self._chains = Chains(edges, dict(self.driver.run(_FUNCTION_NAMES)))
        return self._chains.text(start, end)

    def _load(self, table: str, rows: Sequence[Row]) -> None:
        self.provide(table)
        if rows:
            self._filled.add(table)
            self.driver.insert(table, rows)
            self.driver.analyze(table)

    def _empty(self, tables: set[str]) -> None:
        for table in tables:
            self.driver.run(f"DELETE FROM {table}")
        self._filled -= tables

    def _add_constants(self, rows: Sequence[Row]) -> None:
        self.provide("constants")
        self._filled.add("constants")
        self.driver.insert_missing("constants", rows)

    def _load_devices(self, devices: Sequence[Device]) -> None:
        constants: list[Row] = []

        def stored(value: Any) -> object:
            is_container = isinstance(value, dict | tuple)
            return add_constant(value, constants) if is_container else value

        names = [name for name, _ in stored_fields("device", "devices").values()]
        described = [asdict(d) | {**d.limits, "macros": dict(d.macros)} for d in devices]
        rows = [
            (id_, *(stored(fields.get(name)) for name in names))
            for id_, fields in enumerate(described, 1)
        ]
        self._load("devices", rows)
        self._add_constants(constants)


def _decoded(rows: list[Row], outputs: Sequence[Output]) -> list[Row]:
    """A column at a time, since most need nothing done."""
    stored, columns = iter(zip(*rows, strict=True)), list[Sequence[object]]()
    for output in outputs if rows else ():
        column: Sequence[object] = next(stored)
        if output.is_truth:
            column = [value if value is None else bool(value) for value in column]
        if output.unknowns is Unknowns.IF_NULL:
            column = [UNDECIDED if value is None else value for value in column]
        elif output.unknowns is Unknowns.BY_NEXT_COLUMN:
            flagged = zip(column, next(stored), strict=True)
            column = [UNDECIDED if is_unknown else value for value, is_unknown in flagged]
        columns.append(column)
    return list(zip(*columns, strict=True))
