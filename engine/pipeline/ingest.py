"""Turns files into rows. This is what worker processes do."""

import json
import signal
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from kernvet.engine import limits, readers
from kernvet.engine.hashing import digest
from kernvet.engine.ir.build import NO_SETTINGS, Build
from kernvet.engine.ir.program import Place, Problem, Unit
from kernvet.engine.pipeline.inputs import Content, Input, content_of, header_digest
from kernvet.engine.readers.source import Source
from kernvet.engine.store.rows import Batch, Origin
from kernvet.engine.store.shared_rows import Rows

_CLOCK_SLACK_SECONDS = 3
"""File systems keep time coarsely."""

_ATTEMPTS = 3


class Job(NamedTuple):
    unit_id: int
    input: Input
    content: Content | None = None
    """Sent along to a worker on another machine."""


def read_unit(path: Path, format_: str, build: Build = NO_SETTINGS) -> Unit:
    """In this process, and so without limits on time and memory."""
    return _unit(content_of(path), path, format_, build)


def load_readers(formats: Iterable[str]) -> None:
    for format_ in formats:
        readers.load(format_)


def read_batch(jobs: Sequence[Job]) -> Rows:
    """A unit's key comes from the very bytes that were read, whatever the file holds by now.

    An alarm enforces the limit on time, even inside libclang, by ending the process.
    """
    batch = Batch()
    for unit_id, input_, sent in jobs:
        content = content_of(input_.path) if sent is None else sent
        signal.alarm(limits.FILE_SECONDS + limits.SECONDS_PER_MEGABYTE * len(content) // 10**6)
        unit, headers = _unit_and_headers(input_, content)
        _add(batch, unit_id, input_, unit, input_.key(content), headers)
        if unit.bodies:
            unit.bodies.close()
    signal.alarm(0)
    return batch.rows


def unread_rows(job: Job, reason: str) -> Rows:
    """For a file whose worker failed. The next audit tries it again."""
    batch = Batch()
    _add(batch, job.unit_id, job.input, _unread(reason), job.input.key(reason), None)
    return batch.rows


def _add(
    batch: Batch, unit_id: int, input_: Input, unit: Unit, key: str, headers: dict[str, str] | None
) -> None:
    source, includes = None if headers is None else key, json.dumps(headers or {})
    where = input_.path, input_.root, input_.format, input_.build
    batch.add(unit, Origin(unit_id, digest(key, headers), *where, source, includes))


def _unit_and_headers(input_: Input, content: Content) -> tuple[Unit, dict[str, str] | None]:
    """A header is hashed after the reader has read it, so it must not have changed in between.

    Either it is older than the reading, or the file is read again between two equal hashes.
    """
    before: dict[str, str] = {}
    for _ in range(_ATTEMPTS):
        settled = time.time() - _CLOCK_SLACK_SECONDS
        unit = _unit(content, input_.path, input_.format, input_.build)
        after = {path: header_digest(path) for path in sorted(unit.includes)}
        if all(before.get(path) == now or _changed(path) < settled for path, now in after.items()):
            return unit, after
        before = after
    return _unread("its headers keep changing"), None


def _changed(path: str) -> float:
    """For a missing file, that is when its nearest folder changed."""
    for place in Path(path), *Path(path).parents:
        try:
            return max(place.lstat().st_ctime, place.stat().st_ctime)
        except OSError:
            continue
    return time.time()


def _unit(content: Content, path: Path, format_: str, build: Build) -> Unit:
    if isinstance(content, str):
        return _unread(content)
    return readers.read(format_, Source(path, content, build))


def _unread(reason: str) -> Unit:
    return Unit(problems=[Problem(f"cannot read the file: {reason}", Place())])
