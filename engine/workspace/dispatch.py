"""Hands files to workers in batches, and stores each batch's rows while they read the next."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial

from kernvet.engine.errors import KernvetError
from kernvet.engine.project import Options
from kernvet.engine.readers import CUDA_FORMATS
from kernvet.engine.workspace.executors import Executor, Lost
from kernvet.engine.workspace.executors.local import LocalExecutor, cores
from kernvet.engine.workspace.ingest import Worker, load_readers
from kernvet.engine.workspace.inputs import content_of, header_digest, headers_match
from kernvet.engine.workspace.jobs import Job, Outcome, Work

_SMALLEST_BATCH, _USUAL_BATCH, _LARGEST_BATCH = 60_000, 1_200_000, 5_000_000
"""In bytes of source."""

_MOST_BATCHES = 50
"""Each batch rewrites pages all over the shared tables, so a larger audit takes larger ones."""

_BYTES_PER_FILE = 2000
_BYTES_PER_COMPILATION = 30_000
_BYTES_PER_CUDA_FILE = 500_000
"""What a file costs, however short it is."""


def dispatch(
    work: Work, jobs: Sequence[Job], options: Options, accept: Callable[[Outcome], Lost | None]
) -> None:
    """The files of a batch that failed, or that `accept` refuses, are read again: here, and one by
    one. If that fails too, the file's unit holds only the reason.
    """
    if not work.has_own_process:
        _run_here(work, jobs, accept)
        return
    preload = partial(
        load_readers, {job.input.format for job in jobs if not job.input.build.linked}
    )
    local = LocalExecutor(options.jobs or cores(), preload)

    def failures(
        executor: Executor, batches: Sequence[Sequence[Job]], take: Callable[[Outcome], Lost | None]
    ) -> Iterator[tuple[Job, str]]:
        with executor.start(Worker(work), batches) as outcomes:
            for index, outcome in outcomes:
                if lost := outcome if isinstance(outcome, Lost) else take(outcome):
                    yield from ((job, lost.reason) for job in batches[index])

    def accept_remote(outcome: Outcome) -> Lost | None:
        """A worker on another machine may lack the checkout, or have another state of it."""
        is_same = all(headers_match(unit.includes, header_here) for unit in outcome.units)
        return accept(outcome) if is_same else Lost("its headers differ")

    header_here, batches = cache(header_digest), _batches(jobs, local.workers)
    if options.scheduler:
        first = failures(_cluster(options.scheduler, local), batches, accept_remote)
    else:
        first = failures(local, batches, accept)
    second = failures(local, [[job] for job, _ in first], accept)
    if unread := [job._replace(failure=reason) for job, reason in second]:
        _run_here(replace(work, has_own_process=False), unread, accept)


def _run_here(work: Work, jobs: Sequence[Job], accept: Callable[[Outcome], Lost | None]) -> None:
    if lost := accept(Worker(work)(jobs)):
        raise KernvetError(lost.reason)


def _cluster(address: str, local: LocalExecutor) -> Executor:
    try:
        from kernvet.engine.workspace.executors.cluster import ClusterExecutor
    except ImportError as error:
        raise KernvetError("--scheduler needs kernvet's extra [dask]") from error
    return ClusterExecutor(address, local.preload, _with_contents)


def _with_contents(jobs: Sequence[Job]) -> list[Job]:
    return [job._replace(content=content_of(job.input.path)) for job in jobs]


def _batches(jobs: Sequence[Job], workers: int) -> list[list[Job]]:
    """Huge files come first and the last batches are small, so that workers finish together."""
    weighed = [(_weight(job), job) for job in jobs]
    weighed.sort(key=lambda pair: -(pair[0] // _USUAL_BATCH))
    remaining = sum(weight for weight, _ in weighed)
    largest = min(max(remaining // _MOST_BATCHES, _USUAL_BATCH), _LARGEST_BATCH)
    batches: list[list[Job]] = []
    room = 0
    for weight, job in weighed:
        if room <= 0:
            batches.append([])
            room = min(max(remaining // (3 * workers), _SMALLEST_BATCH), largest)
        batches[-1].append(job)
        room, remaining = room - weight, remaining - weight
    return batches


def _weight(job: Job) -> int:
    is_compiled = job.input.format in ("opencl-c", "c", "c++") and not job.input.build.linked
    fixed = _BYTES_PER_COMPILATION if is_compiled else _BYTES_PER_FILE
    if job.input.format in CUDA_FORMATS:
        fixed = _BYTES_PER_CUDA_FILE
    try:
        return fixed + job.input.path.stat().st_size
    except OSError:
        return fixed
