"""Workers on this machine.

They are forked, so they start at once and already hold the tasks. Each takes the number of its
next task from a pipe that all share. The standard pools do not serve: they cannot tell which task
a dead worker had, and a Dask worker may not start them.
"""

import faulthandler
import fcntl
import gc
import os
import resource
import signal
import sys
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import Any, NoReturn

from kernvet.engine import limits
from kernvet.engine.errors import KernvetError
from kernvet.engine.workspace.executors import Lost, Outcomes, Result, Task

_TICKET_BYTES = 4
_MOST_TICKETS = 1024
"""So many fit in any pipe."""
_PIPE_BYTES = 2**20
_MOST_GROWTH_BYTES = 400 * 2**20
_OUT_OF_MEMORY = Lost("the reader ran past its memory limit")


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@dataclass(frozen=True, slots=True)
class LocalExecutor:
    workers: int
    preload: Callable[[], None]
    """Loads what all workers need, once, before they are forked."""

    @contextmanager
    def start(
        self, function: Callable[[Task], Result], tasks: Sequence[Task]
    ) -> Iterator[Outcomes[Result]]:
        self.preload()
        pool = _Pool(lambda index: function(tasks[index]), len(tasks))
        try:
            for _ in range(min(self.workers, len(tasks))):
                pool.fork()
            yield pool.outcomes()
        finally:
            pool.close()


@dataclass(slots=True)
class _Worker:
    pid: int
    task: int | None = None
    """The last that it took."""


class _Pool:
    def __init__(self, work: Callable[[int], object], count: int) -> None:
        self.work = work
        self.unfinished, self.unissued = set(range(count)), iter(range(count))
        self.workers: dict[Connection, _Worker] = {}
        self.tickets, issuing = os.pipe()
        self.issuing = os.fdopen(issuing, "wb", buffering=0)
        for _ in range(min(count + 1, _MOST_TICKETS)):
            self.issue()

    def issue(self) -> None:
        index = next(self.unissued, None)
        if index is None:
            self.issuing.close()
        else:
            self.issuing.write(index.to_bytes(_TICKET_BYTES))

    def fork(self) -> None:
        # Ctrl-C stays blocked in the worker: this process ends it.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        try:
            receiving, sending = os.pipe()
            with suppress(AttributeError, OSError):
                fcntl.fcntl(sending, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
            if not (pid := os.fork()):
                _serve(self.work, self.tickets, sending)
            os.close(sending)
            self.workers[Connection(receiving, writable=False)] = _Worker(pid)
        except OSError as error:
            raise KernvetError(f"cannot start a worker: {error.strerror}") from error
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)

    def outcomes(self) -> Outcomes[Any]:
        while self.unfinished and self.workers:
            for pipe in wait(self.workers):
                assert isinstance(pipe, Connection)
                yield from self.receive(pipe)
        for index in sorted(self.unfinished):
            yield index, Lost("its worker was killed")

    def receive(self, pipe: Connection) -> Outcomes[Any]:
        """A worker sends the number of each task that it takes, and later a list of the outcome."""
        worker = self.workers[pipe]
        try:
            message = pipe.recv()
        except (EOFError, OSError):
            message = [Lost(_cause_of_death(self.end(pipe)))]
        if isinstance(message, int):
            worker.task = message
            return
        if worker.task in self.unfinished:
            self.unfinished.remove(worker.task)
            self.issue()
            yield worker.task, message[0]
        if pipe.closed and worker.task is not None and len(self.unfinished) > len(self.workers):
            self.fork()

    def end(self, pipe: Connection) -> int:
        pid = self.workers.pop(pipe).pid
        pipe.close()
        # A program that ignores SIGCHLD has its children reaped for it.
        with suppress(ChildProcessError, ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
            return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        return 0

    def close(self) -> None:
        for pipe in list(self.workers):
            self.end(pipe)
        self.issuing.close()
        os.close(self.tickets)


def _cause_of_death(status: int) -> str:
    if status == -signal.SIGALRM:
        return "the reader ran past its time limit"
    return f"the reader crashed ({signal.strsignal(-status) if status < 0 else f'exit {status}'})"


def _serve(work: Callable[[int], object], tickets: int, sending: int) -> NoReturn:
    """Collecting garbage would take a fifth of a worker's time, so one that has grown ends, and is
    replaced. So does one that failed, which may have left a reader's caches half made.
    """
    try:
        _isolate(kept=sorted([tickets, sending]))
        pipe = Connection(sending, readable=False)
        most = _peak_bytes() + _MOST_GROWTH_BYTES
        while _peak_bytes() <= most and (ticket := os.read(tickets, _TICKET_BYTES)):
            pipe.send(index := int.from_bytes(ticket))
            if failure := _attempt(work, index, pipe):
                pipe.send([failure])
                break
    finally:
        os._exit(0)


def _peak_bytes() -> int:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak if sys.platform == "darwin" else peak * 1024


def _attempt(work: Callable[[int], object], index: int, pipe: Connection) -> Lost | None:
    try:
        pipe.send([work(index)])
    except MemoryError:
        return _OUT_OF_MEMORY
    except KernvetError as error:
        return Lost(str(error))
    except Exception as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        place = f"{Path(frame.filename).name}:{frame.lineno}"
        return Lost(f"kernvet has a bug ({type(error).__name__} at {place}: {error!s:.200})")
    return None


def _isolate(kept: Sequence[int]) -> None:
    """Let go of the parent's files, and come under the limits."""
    gc.disable()
    faulthandler.disable()
    for start, end in zip([2, *kept], [*kept, os.sysconf("SC_OPEN_MAX")], strict=True):
        os.closerange(max(start, 2) + 1, end)
    for number in signal.SIGALRM, signal.SIGTERM:
        signal.signal(number, signal.SIG_DFL)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # Only Linux has this file, and only Linux enforces the limit. A lower one stays.
    with suppress(OSError, ValueError):
        pages = int(Path("/proc/self/statm").read_bytes().split()[0])
        most = pages * resource.getpagesize() + limits.READER_MEMORY_BYTES
        resource.setrlimit(resource.RLIMIT_AS, (most, most))
