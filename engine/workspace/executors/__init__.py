"""Runs tasks in other processes, so that a task that crashes or hangs harms no other."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Protocol, TypeVar

Task = TypeVar("Task")
Result = TypeVar("Result")


@dataclass(frozen=True, slots=True)
class Lost:
    """Stands for the result of a task that gave none."""

    reason: str


Outcomes = Iterator[tuple[int, Result | Lost]]
"""Each with the index of its task, in the order in which they finish."""


class Executor(Protocol):
    def start(
        self, function: Callable[[Task], Result], tasks: Sequence[Task]
    ) -> AbstractContextManager[Outcomes[Result]]:
        """Work begins on entry and is abandoned on exit. It runs only a little ahead of the
        caller, so results do not pile up.
        """
