"""A project's files as they are now, as units in the database. Only what changed is read."""

import os
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from kernvet.engine.errors import KernvetError
from kernvet.engine.hashing import number
from kernvet.engine.ir.build import Build
from kernvet.engine.paths import project_path, shown_path
from kernvet.engine.project import Project
from kernvet.engine.readers import HOST_FORMATS, unsupported
from kernvet.engine.rules.ruleset import RuleSet
from kernvet.engine.store import audits, units
from kernvet.engine.store.database import Database
from kernvet.engine.store.driver import Row
from kernvet.engine.store.garbage import collect
from kernvet.engine.store.units import StoredUnit
from kernvet.engine.workspace import parts
from kernvet.engine.workspace.builds import Builds
from kernvet.engine.workspace.discovery import Survey, nothing_found, survey
from kernvet.engine.workspace.executors import Lost
from kernvet.engine.workspace.inputs import Input, content_of, header_digest, headers_match
from kernvet.engine.workspace.jobs import Job, Outcome, Work
from kernvet.engine.workspace.stated_launches import StatedLaunches
from kernvet.schema import UNIT_SPAN
from kernvet.schema.tables import TABLES

if TYPE_CHECKING:
    from kernvet.engine.store.columns import Rows

_ATTEMPTS = 5


class Snapshot:
    def __init__(
        self,
        project: Project,
        inputs: Sequence[Input],
        database: Database,
        work: Work,
        purpose: str = "audit",
    ) -> None:
        self.project, self.inputs, self.work = project, inputs, work
        self.database, self.driver = database, database.driver
        self.units: dict[Input, StoredUnit] = {}
        self.visited: list[Any] = []
        """What `Work.visit` gave for each batch."""
        self.id = 0
        """The same for all audits of these units."""
        options = project.options
        # Machines that share a server often have different checkouts at one path.
        host = None if self.driver.dialect == "sqlite" else os.uname().nodename
        self._scope = number(
            *(purpose, host, project.root, project.paths, project.rules_path),
            *(options.include, options.define, options.undefine, options.std, options.arch),
        )

    @contextmanager
    def held(self) -> Iterator[None]:
        """Reads the files that changed. Within, no other audit's clean-up takes a unit away."""
        self.database.prepare()
        for _ in range(_ATTEMPTS):
            self.units = self._still_holding()
            if missing := [input_ for input_ in self.inputs if input_ not in self.units]:
                self._read(missing)
                collect(self.driver)
            else:
                self._record()
            with self.driver.reading():
                if self._is_whole():
                    yield
                    return
        raise self._cleared()

    def files(self, unit_ids: Collection[int]) -> list[Row]:
        """The rows of `audit_files` for some of the units."""
        chosen = [(i, unit) for i, unit in self.units.items() if unit.id in unit_ids]
        old_ids = {unit.id for input_, unit in chosen if input_.is_old}
        return units.audit_files(self.driver, {unit.id: unit.digest for _, unit in chosen}, old_ids)

    def supply(self, table: str, unit_ids: Collection[int], more: Collection[str] = ()) -> None:
        """Fill a table on demand, and `more` that may follow, by reading its units again."""
        lacking = units.lacking(self.driver, table, unit_ids)
        # A unit that could not be read has no such rows.
        again = {u.id: (i, u) for i, u in self.units.items() if u.id in lacking and u.source}
        if not again:
            return

        def accept(outcome: Outcome) -> Lost | None:
            for unit in outcome.units:
                input_, stored = again[unit.id]
                if unit.digest != stored.digest:
                    cause = "changed meanwhile; try again" if unit.source else "cannot be analysed"
                    raise KernvetError(f"{shown_path(input_.path)} {cause}")
            # Another audit may be adding the same rows. `unit_facts` says that they are whole.
            facts = _of(outcome.rows, "shared") | _of(outcome.rows, "on demand")
            self.driver.store({}, facts | {"unit_facts": outcome.rows["unit_facts"]})
            return None

        work = replace(self.work, queries={}, facts={table, *more}, visit=None)
        with self.driver.pausing():
            self._record()
            self._dispatch(work, [Job(id_, input_) for id_, (input_, _) in again.items()], accept)
        self.driver.analyze(table)
        if not self._is_whole():
            raise self._cleared()

    def _still_holding(self) -> dict[Input, StoredUnit]:
        if not self.driver.run("SELECT 1 FROM units LIMIT 1"):
            return {}
        mappings = self.work.mappings_digest
        keys = [input_.key(content_of(input_.path), mappings) for input_ in self.inputs]
        candidates = defaultdict(list)
        for unit in units.stored_units(self.driver, keys):
            candidates[unit.source].append(unit)
        current, found = cache(header_digest), {}
        for input_, key in zip(self.inputs, keys, strict=True):
            for unit in candidates[key]:
                if headers_match(unit.includes, current):
                    found[input_] = unit
                    break
        return found

    def _read(self, inputs: Sequence[Input]) -> None:
        """A provisional audit keeps the new units from being collected until all are stored."""
        driver, progress = self.driver, self.project.options.progress
        by_id = dict(zip(units.reserve_ids(driver, len(inputs)), inputs, strict=True))
        provisional, known = number(os.urandom(16)), len(self.units)
        audits.record(driver, provisional, self._scope, [*self._ids(), *by_id])

        def accept(outcome: Outcome) -> Lost | None:
            if outcome.past_limit:
                raise outcome.past_limit
            own = _of(outcome.rows, "unit", "on demand", "cache")
            own["units"] = [*outcome.units]
            try:
                driver.store(own, _of(outcome.rows, "shared"))
            except driver.bad_row_errors as error:
                return Lost(
                    f"the database refuses one of its values ({str(error).splitlines()[0]})"
                )
            self.units |= {by_id[unit.id]: unit for unit in outcome.units}
            self.visited.append(outcome.visited)
            if progress:
                progress("Reading", len(self.units) - known, len(inputs))
            return None

        self._dispatch(self.work, [Job(*pair) for pair in by_id.items()], accept)
        units.refresh_statistics(driver, len(inputs))
        with driver.writing():
            audits.forget(driver, provisional)
            self._record()

    def _dispatch(
        self, work: Work, jobs: Sequence[Job], accept: Callable[[Outcome], Lost | None]
    ) -> None:
        from kernvet.engine.workspace.dispatch import dispatch

        dispatch(work, jobs, self.project.options, accept)

    def _ids(self) -> list[int]:
        return sorted(unit.id for unit in self.units.values())

    def _record(self) -> None:
        self.id = number(self._scope, ids := self._ids())
        audits.record(self.driver, self.id, self._scope, ids)

    def _is_whole(self) -> bool:
        counting = "SELECT count(*) FROM units WHERE id >= ? AND id < ?"
        return all(
            self.driver.run(counting, start, end) == [((end - start) // UNIT_SPAN,)]
            for start, end in audits.runs(self._ids())
        )

    def _cleared(self) -> KernvetError:
        return KernvetError(f"other audits keep clearing {self.driver.name}; try again")


def _of(rows: "Rows", *scopes: str) -> "Rows":
    return {table: some for table, some in rows.items() if TABLES[table].scope in scopes}


def inputs_of(
    project: Project,
    ruleset: RuleSet,
    database: Callable[[], Database],
    work: Work,
    previous: Project | None = None,
) -> tuple[Survey, list[Input]]:
    """`previous` is the old side of a comparison. The database is asked for if there are hosts."""

    def of_hosts(side: Project, hosts: Sequence[Input]) -> Snapshot:
        reader = replace(work, queries={}, facts=(), visit=None, has_own_process=True)
        return Snapshot(side, hosts, database(), reader, "hosts")

    found, inputs = _inputs(project, ruleset, "new" if previous else None, of_hosts)
    if previous:
        inputs += _inputs(previous, ruleset, "old", of_hosts)[1]
    if all(input_.format == unsupported.FORMAT for input_ in inputs):
        raise nothing_found(project.paths, found.omissions())
    return found, inputs


def _inputs(
    project: Project,
    ruleset: RuleSet,
    side: Literal["old", "new"] | None,
    of_hosts: Callable[[Project, Sequence[Input]], Snapshot],
) -> tuple[Survey, list[Input]]:
    found = survey(project.paths, project.root, ruleset.exclude)
    builds = Builds(project, ruleset.sources, ruleset.devices, side)
    hosts = {}
    if found.maybe_hosts:
        from kernvet.engine.workspace.hosts import stated_by_hosts

        base = Build(include=builds.include, folders=builds.folders)
        stated = stated_by_hosts(project, ruleset, found, base, of_hosts)
        builds.completed, hosts = stated.completed, stated.host_builds()
        found.maybe_hosts.clear()  # The texts of a large project would weigh on every worker.
    by_path = {path: builds.of(path, format_) for path, format_ in found.files.items()}
    sources = {path: some for path, some in by_path.items() if found.files[path] == "opencl-c"}
    for path in parts.parts_of_opencl_c(sources, project.paths):
        found.skipped[parts.REASON].add(project_path(path, project.root))
        del by_path[path]
    sizes = StatedLaunches(project.root, ruleset.launches)
    readings = [
        (path, found.files[path], sizes.added_to(build, path))
        for path, some in by_path.items()
        for build in dict.fromkeys(some)
    ]
    for name, build in hosts.items():
        format_ = HOST_FORMATS.get((path := Path(name)).suffix.lower(), "c++")
        found.files.setdefault(path, format_)
        readings.append((path, format_, build))
    return found, [
        Input(path, project.root, kind, build, side == "old") for path, kind, build in readings
    ]
