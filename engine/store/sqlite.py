"""The store in one SQLite file. Audits write in turn, and read while others write."""

import sqlite3
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from itertools import chain
from operator import itemgetter
from pathlib import Path

from kernvet.engine.errors import KernvetError
from kernvet.engine.store.driver import Driver, Row, marks, target

_WAIT_SECONDS = 600
_BUSY = sqlite3.SQLITE_BUSY, sqlite3.SQLITE_BUSY_RECOVERY
_SMALLEST_DATABASE = 512
_ROWS_PER_STATEMENT = 32
_PREPARED_STATEMENTS = 4096
"""A worker runs the same plan on each batch, so all its statements stay prepared."""
_STEPS_BETWEEN_TIME_CHECKS = 100_000
_SETTINGS = (
    "synchronous = NORMAL",
    "page_size = 16384",
    "cache_size = -64000",
    "temp.cache_size = -64000",
    # Shared rows land on the same pages again and again, so the log is copied back seldom.
    "wal_autocheckpoint = 4000",
    "journal_size_limit = 64000000",
    "journal_mode = WAL",
)


class Sqlite(Driver):
    dialect = "sqlite"
    error = sqlite3.Error
    bad_row_errors = (sqlite3.IntegrityError, sqlite3.DataError, OverflowError, UnicodeError)
    most_audits = 100
    # A transaction that begins as a reader cannot wait for its turn to write.
    begin_writing = "BEGIN IMMEDIATE"

    def __init__(self, name: str, file: Path) -> None:
        try:
            # SQLite would take a file of one byte for an empty database, and hang on a pipe.
            if file.exists() and (
                not file.is_file() or 0 < file.stat().st_size < _SMALLEST_DATABASE
            ):
                raise KernvetError(f"{name} is not a kernvet database; choose another with --db")
            raw = sqlite3.connect(
                file, timeout=1, isolation_level=None, cached_statements=_PREPARED_STATEMENTS
            )
        except (OSError, sqlite3.Error) as error:
            raise KernvetError(f"cannot open {name}: {error}; choose a place with --db") from error
        super().__init__(name, raw)

    def run(self, statement: str, *values: object) -> list[Row]:
        """Waits its turn here: SQLite's own wait is deaf to Ctrl-C, and does not cover the switch
        to a write-ahead log.
        """
        deadline = time.monotonic() + _WAIT_SECONDS
        while True:
            try:
                return list(self.raw.execute(statement, values))
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode not in _BUSY or time.monotonic() > deadline:
                    raise
                time.sleep(0.01)

    def run_many(self, statement: str, rows: Sequence[Row]) -> None:
        self.raw.executemany(statement, rows)

    def count_changes(self, statement: str, values: Sequence[object]) -> int:
        count: int = self.raw.execute(statement, values).rowcount
        return count

    def table_names(self) -> set[str]:
        return {name for (name,) in self.run("SELECT tbl_name FROM sqlite_master")}

    def configure(self) -> None:
        for setting in _SETTINGS:
            self.run(f"PRAGMA {setting}")

    def insert(self, table: str, rows: Sequence[Row], on_conflict: str = "") -> None:
        """Many rows a statement take a third less time than one each.

        `OR FAIL` spares SQLite a journal for each statement: the transaction is undone anyway.
        """
        if not rows:
            return
        table, row, step = target(table), marks(len(rows[0])), _ROWS_PER_STATEMENT
        whole = len(rows) - len(rows) % step
        if whole:
            self.raw.executemany(
                f"INSERT OR FAIL INTO {table} VALUES {', '.join([row] * step)} {on_conflict}",
                ([*chain.from_iterable(rows[i : i + step])] for i in range(0, whole, step)),
            )
        self.raw.executemany(
            f"INSERT OR FAIL INTO {table} VALUES {row} {on_conflict}", rows[whole:]
        )

    def insert_missing(self, table: str, rows: Sequence[Row]) -> None:
        self.insert(table, sorted(rows, key=itemgetter(0)), "ON CONFLICT DO NOTHING")

    def store(self, own: dict[str, list[Row]], shared: dict[str, list[Row]]) -> None:
        with self.writing():
            for table, rows in shared.items():
                self.insert_missing(table, rows)
            for table, rows in own.items():
                self.insert(table, rows)

    def defining(self) -> AbstractContextManager[None]:
        return self.writing()

    def may_collect(self) -> bool:
        return True

    def release(self) -> None:
        """SQLite holds no locks on temporary tables."""

    def analyze(self, table: str) -> None:
        """SQLite needs no statistics, since it is told the order of joins."""

    @contextmanager
    def limited(self, seconds: int, is_up: Callable[[], bool]) -> Iterator[None]:
        self.raw.set_progress_handler(is_up, _STEPS_BETWEEN_TIME_CHECKS)
        try:
            yield
        finally:
            self.raw.set_progress_handler(None, 0)

    def is_timeout(self, error: Exception) -> bool:
        return False
