"""Ends a query that takes too long or asks too much. Time is that of the processor."""

import re
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from kernvet.engine.rules.answers import MOST_ROWS
from kernvet.engine.store.driver import Driver

_TOO_LARGE = re.compile(
    "tables in a join|parser stack overflow|too many (SQL variables|columns|terms|FROM)"
    "|tree is too large|stack depth limit|at most \\d+ (entries|columns)"
    "|number of parameters|recursion depth"
)
TOO_LARGE = "is too large for the database", "split it, or move parts into definitions"


class PastLimit(Exception):
    """Its arguments are the name of the query, what it did, and what to try."""


class TooManyRows(Exception):
    pass


class _TimeIsUp(Exception):
    pass


class Clock:
    """Runs while a query does, and not while files are read or analysed for it."""

    def __init__(self, driver: Driver, seconds: int) -> None:
        self._driver, self._seconds, self._deadline = driver, seconds, 0.0
        self._has_timer = threading.current_thread() is threading.main_thread()

    @contextmanager
    def running(self, query: str) -> Iterator[None]:
        self._deadline = time.thread_time() + self._seconds
        try:
            with self._driver.limited(self._seconds, self._is_up), self._timer():
                yield
        except TooManyRows:
            problem = f"gives more than {MOST_ROWS:,} rows"
            raise PastLimit(query, problem, "narrow it, or join its lists with ==") from None
        except (_TimeIsUp, self._driver.error) as error:
            if isinstance(error, _TimeIsUp) or self._is_up() or self._driver.is_timeout(error):
                hint = (
                    "look for nested repeats in a regular expression, and for lists that no =="
                    " joins; `time_limit` in the rules file allows more"
                )
                raise PastLimit(query, f"took more than {self._seconds} s", hint) from None
            if _TOO_LARGE.search(str(error)):
                raise PastLimit(query, *TOO_LARGE) from None
            raise

    @contextmanager
    def stopped(self) -> Iterator[None]:
        left, self._deadline = self._deadline - time.thread_time(), float("inf")
        self._set_timer(0)
        yield
        self._deadline = time.thread_time() + left
        self._set_timer(max(left, 0.001))

    def _is_up(self) -> bool:
        return time.thread_time() >= self._deadline

    @contextmanager
    def _timer(self) -> Iterator[None]:
        """Only a signal can stop `re`."""

        def stop(*_: object) -> None:
            # SQLite swallows the exception if it strikes in a callback.
            self._deadline = 0
            raise _TimeIsUp

        previous = signal.signal(signal.SIGVTALRM, stop) if self._has_timer else None
        self._set_timer(self._seconds)
        try:
            yield
        finally:
            self._set_timer(0)
            if previous is not None:
                signal.signal(signal.SIGVTALRM, previous)

    def _set_timer(self, seconds: float) -> None:
        if self._has_timer:
            signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
