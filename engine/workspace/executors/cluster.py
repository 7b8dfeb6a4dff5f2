"""Workers on other machines, through Dask.

Each task runs in a process that its Dask worker forks, so the limits are those of a local run,
and a crash does not take the worker down.
"""

# Much of Dask's client has no annotations.
# mypy: allow-untyped-calls

import pickle
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any

from distributed import Client, Future, KilledWorker, wait

from kernvet.engine.errors import KernvetError
from kernvet.engine.hashing import engine_version
from kernvet.engine.workspace.executors import Lost, Outcomes, Result, Task
from kernvet.engine.workspace.executors.local import LocalExecutor

CONNECT_SECONDS = 10
WORKERLESS_SECONDS = 60
_TASKS_PER_THREAD = 3


@dataclass(frozen=True, slots=True)
class ClusterExecutor:
    address: str
    preload: Callable[[], None]
    pack: Callable[[Any], Any]
    """Adds to a task what only this machine has, just before it is sent."""

    @contextmanager
    def start(
        self, function: Callable[[Task], Result], tasks: Sequence[Task]
    ) -> Iterator[Outcomes[Result]]:
        try:
            client = Client(self.address, set_as_default=False, timeout=CONNECT_SECONDS)
        except (OSError, ValueError) as error:
            raise KernvetError(f"cannot reach the scheduler {self.address}: {error}") from error

        def submit(task: Task) -> "Future[Any]":
            # As bytes, which Dask does not search for futures.
            work = pickle.dumps((self.preload, function, self.pack(task)))
            return client.submit(_isolated, engine_version(), work, pure=False)

        with client:
            yield self._outcomes(client, enumerate(map(submit, tasks)))

    def _outcomes(
        self, client: Client, unsent: Iterator[tuple[int, "Future[Any]"]]
    ) -> Outcomes[Any]:
        running: dict[Future[Any], int] = {}
        try:
            while True:
                client.wait_for_workers(1, timeout=WORKERLESS_SECONDS)
                room = _TASKS_PER_THREAD * sum(client.nthreads().values()) - len(running)
                running |= {future: index for index, future in islice(unsent, max(room, 1))}
                if not running:
                    return
                with suppress(TimeoutError), client.as_current():
                    wait(list(running), timeout=5, return_when="FIRST_COMPLETED")
                for future in [future for future in running if future.done()]:
                    yield running.pop(future), _outcome(future)
        except Exception as error:
            raise KernvetError(f"the cluster at {self.address} failed: {error}") from error


def _outcome(future: "Future[Any]") -> Any:
    """Dask runs again elsewhere what a dead worker had, or had finished and not yet sent."""
    try:
        return future.result(timeout=WORKERLESS_SECONDS)
    except (KilledWorker, TimeoutError):
        return Lost("its worker was killed")


def _isolated(version: str, work: bytes) -> Any:
    if version != engine_version():
        raise KernvetError("a worker has another version of kernvet, libclang or Python")
    preload, function, task = pickle.loads(work)
    with LocalExecutor(1, preload).start(function, [task]) as outcomes:
        return next(outcomes)[1]
