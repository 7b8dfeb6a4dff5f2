"""What a worker does with a batch of files: read them, make their rows, and run the rules."""

import json
import os
import signal
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from kernvet.engine import limits, readers
from kernvet.engine.hashing import digest
from kernvet.engine.ir.build import Build
from kernvet.engine.ir.program import Place, Problem, Unit
from kernvet.engine.readers.source import Source
from kernvet.engine.rules.limits import PastLimit
from kernvet.engine.store import results
from kernvet.engine.store.driver import Row
from kernvet.engine.store.rows import Reading
from kernvet.engine.store.units import StoredUnit
from kernvet.engine.workspace.inputs import Content, Input, content_of, header_digest
from kernvet.engine.workspace.jobs import Job, Outcome, Work
from kernvet.engine.workspace.shard import Shard

_CLOCK_SLACK_SECONDS = 3
"""File systems keep time coarsely."""

_ATTEMPTS = 3


@dataclass(frozen=True)
class Worker:
    work: Work

    def __call__(self, jobs: Sequence[Job]) -> Outcome:
        with ExitStack() as stack:
            read = [self._read(job, stack) for job in jobs]
            units, shard = [unit for unit, _ in read], self._shard
            shard.load([reading for _, reading in read])
            for table in self.work.facts:
                shard.supply(table, shard.readings)
            rows = {table: some[:] for table, some in shard.rows.items()}
            rows["unit_facts"] = [(unit.id, table) for unit in units for table in self.work.facts]
            try:
                rows["results"] = self._results(shard)
                return Outcome(units, rows, self.work.visit and self.work.visit(shard))
            except PastLimit as error:
                return Outcome(units, {}, past_limit=error)

    def _results(self, shard: Shard) -> list[Row]:
        found = results.by_unit(
            shard.readings, {k: shard.query(n) for n, k in self.work.queries.items()}
        )
        return results.rows_of(found, self.work.queries.values())

    @cached_property
    def _shard(self) -> Shard:
        plan, settings, mappings = self.work.plan, self.work.settings, self.work.mappings
        return Shard(plan, settings, mappings, lambda reading: self._limited(len(reading.data)))

    def _read(self, job: Job, stack: ExitStack) -> tuple[StoredUnit, Reading]:
        """A unit's key comes from the very bytes that were read, whatever the file holds by now."""
        input_ = job.input
        content = job.failure or (content_of(input_.path) if job.content is None else job.content)
        with self._limited(len(content)):
            unit, headers = _unit_and_headers(input_, content)
        if unit.bodies:
            stack.callback(unit.bodies.close)
        key = input_.key(content, self.work.mappings_digest)
        source = None if job.failure or headers is None else key
        where = input_.path, input_.root, input_.format, input_.build
        data = content if isinstance(content, bytes) else b""
        return (
            StoredUnit(job.unit_id, digest(key, headers), source, json.dumps(headers or {})),
            Reading(job.unit_id, unit, *where, data, input_.is_old),
        )

    @contextmanager
    def _limited(self, size: int) -> Iterator[None]:
        """An alarm enforces the limit on time, even inside libclang, by ending the process."""
        if self.work.has_own_process:
            signal.alarm(limits.FILE_SECONDS + limits.SECONDS_PER_MEGABYTE * size // 10**6)
        yield
        if self.work.has_own_process:
            signal.alarm(0)


def load_readers(formats: Iterable[str]) -> None:
    for format_ in formats:
        readers.load(format_)


def _unit_and_headers(input_: Input, content: Content) -> tuple[Unit, dict[str, str] | None]:
    """A header is hashed after the reader has read it, so it must not have changed in between.

    Either it is older than the reading, or the file is read again between two equal hashes.
    """
    before: dict[str, str] = {}
    for _ in range(_ATTEMPTS):
        settled = time.time() - _CLOCK_SLACK_SECONDS
        unit = _unit(content, input_.path, input_.format, input_.build)
        after = {path: header_digest(path) for path in sorted(unit.includes + unit.consulted)}
        if all(before.get(path) == now or _changed(path) < settled for path, now in after.items()):
            return unit, after
        before = after
    return _unread("its headers keep changing"), None


def _changed(path: str) -> float:
    """For a missing file, that is when its nearest folder changed."""
    try:
        return max(os.lstat(path).st_ctime, os.stat(path).st_ctime)  # noqa: PTH116 - speed
    except OSError:
        return time.time() if path == "/" else _changed(str(Path(path).parent))


def _unit(content: Content, path: Path, format_: str, build: Build) -> Unit:
    if isinstance(content, str):
        return _unread(content)
    return readers.read(format_, Source(path, content, build))


def _unread(reason: str) -> Unit:
    return Unit(problems=[Problem(f"cannot read the file: {reason}", Place())])
