"""A project's files as they are now, as units in the database. Only what changed is read."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path

from kernvet.engine.errors import KernvetError
from kernvet.engine.hashing import number
from kernvet.engine.pipeline.builds import Builds
from kernvet.engine.pipeline.discovery import find_files, nothing_found
from kernvet.engine.pipeline.inputs import Input, content_of, header_digest, headers_match
from kernvet.engine.project import Project
from kernvet.engine.rules.ruleset import RuleSet
from kernvet.engine.store import audits, units
from kernvet.engine.store.database import Database, open_database

_ATTEMPTS = 5


class Snapshot:
    def __init__(
        self, project: Project, files: dict[Path, str], inputs: Sequence[Input], database: Database
    ) -> None:
        self.project, self.files, self.inputs = project, files, inputs
        self.database, self.driver = database, database.driver
        self.workers = ExitStack()
        self.digests: dict[int, str] = {}
        """Of the units that are stored so far, by id."""
        self.ids: dict[Input, int] = {}
        self._arriving: Iterator[units.StoredUnit] = iter(())
        options = project.options
        # Machines that share a server often have different checkouts at one path.
        host = None if self.driver.dialect == "sqlite" else os.uname().nodename
        self._scope = number(
            *(host, project.root, project.paths, project.rules_path),
            *(options.include, options.define, options.undefine, options.std),
        )

    @property
    def is_stored(self) -> bool:
        return len(self.digests) == len(self.inputs)

    def start(self) -> None:
        """Find the units that still hold, and set workers to read the others."""
        found = self._still_holding() if self.database.is_ready else {}
        self.ids = {input_: unit.id for input_, unit in found.items()}
        self.digests = {unit.id: unit.digest for unit in found.values()}
        if not self.is_stored:
            from kernvet.engine.pipeline.dispatch import dispatch
            from kernvet.engine.pipeline.ingest import Job

            missing = [input_ for input_ in self.inputs if input_ not in found]
            jobs = list(map(Job, units.reserve_ids(self.driver, len(missing)), missing))
            self.ids |= {job.input: job.unit_id for job in jobs}
            reading = dispatch(self.driver, jobs, self.project.options)
            self._arriving = self.workers.enter_context(reading)

    def _still_holding(self) -> dict[Input, units.StoredUnit]:
        keys = [input_.key(content_of(input_.path)) for input_ in self.inputs]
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

    def record(self) -> int:
        """Note that the units are in use. The id is the same for all audits of equal units."""
        audit_id = number(self._scope, sorted(self.digests.values()))
        audits.record(self.driver, audit_id, self._scope, self.digests)
        return audit_id

    @contextmanager
    def selected(self) -> Iterator[int]:
        """A transaction in which rules see these units and no others. Gives the audit's id."""
        from kernvet.engine.store.garbage import collect

        self.driver.connection  # noqa: B018 - must be opened outside the transaction
        for _ in range(_ATTEMPTS):
            audit_id = self.record() if self.is_stored else self._store_the_rest()
            collect(self.driver)
            old_ids = {id_ for input_, id_ in self.ids.items() if input_.is_old}
            with self.driver.reading():
                if units.select_units(self.driver, self.digests, old_ids):
                    yield audit_id
                    return
            self.start()
        raise KernvetError(f"other audits keep clearing {self.driver.name}; try again")

    def _store_the_rest(self) -> int:
        """Until then the ids stand under a passing name, which a killed audit leaves behind."""
        self.database.prepare()
        lease, known = number(os.urandom(16)), len(self.digests)
        audits.record(self.driver, lease, self._scope, self.ids.values())
        progress = self.project.options.progress
        with self.workers:
            for unit in self._arriving:
                self.digests[unit.id] = unit.digest
                if progress:
                    progress("Reading", len(self.digests) - known, len(self.inputs) - known)
        units.refresh_statistics(self.driver, len(self.digests) - known)
        with self.driver.writing():
            audits.forget(self.driver, lease)
            return self.record()


@contextmanager
def open_snapshot(
    project: Project, ruleset: RuleSet, previous: Project | None = None
) -> Iterator[Snapshot]:
    """Workers are reading when this returns. `previous` is the old side of a comparison."""
    files, inputs = _inputs(project, ruleset, is_old=False, is_diff=bool(previous))
    if previous:
        inputs += _inputs(previous, ruleset, is_old=True, is_diff=True)[1]
    if not inputs:
        raise nothing_found(project.paths)
    with open_database(project.database) as database:
        snapshot = Snapshot(project, files, inputs, database)
        with snapshot.workers:
            snapshot.start()
            yield snapshot


def _inputs(
    project: Project, ruleset: RuleSet, is_old: bool, is_diff: bool
) -> tuple[dict[Path, str], list[Input]]:
    files = find_files(project.paths, project.root, ruleset.exclude)
    builds = Builds(project, ruleset.sources, ruleset.devices, shares_readings=not is_diff)
    return files, [
        Input(path, project.root, format_, build, is_old)
        for path, format_ in files.items()
        for build in dict.fromkeys(builds.of(path, format_))
    ]
