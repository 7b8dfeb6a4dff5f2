"""The store in PostgreSQL, in a schema of its own. Audits write and read side by side."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress

import psycopg
from psycopg.conninfo import conninfo_to_dict
from psycopg.types.numeric import Int8Dumper

from kernvet.engine.errors import KernvetError
from kernvet.engine.store.driver import Driver, Row, quoted, target
from kernvet.schema.tables import TABLES

SCHEMA = "kernvet"

_DEFINING, _USING_ROWS = (int.from_bytes(b"kernvet" + bytes([number])) for number in range(2))
"""The keys of advisory locks."""

_DROPPED_AT_ONCE = 50

_SETTINGS = {
    "search_path": SCHEMA,
    "client_encoding": "UTF8",
    # Compiling a rule's large expressions takes longer than running them.
    "jit": "off",
    # Joins are written in the order of their links. The planner misjudges those on expressions.
    "join_collapse_limit": "1",
    # What a crash of the server loses is read again.
    "synchronous_commit": "off",
    "default_transaction_isolation": "'read committed'",
    "temp_buffers": "'64MB'",
    "work_mem": "'32MB'",
}


class Postgres(Driver):
    dialect = "postgresql"
    error = psycopg.Error
    bad_row_errors = (psycopg.IntegrityError, psycopg.DataError, UnicodeError)
    most_audits = 2000
    begin_writing = "BEGIN"

    def __init__(self, address: str) -> None:
        """`address` is a URL without its scheme."""
        parts = {"connect_timeout": "20", "application_name": "kernvet"} | _parsed(address)
        host = ":".join(parts[key] for key in ("host", "port") if key in parts)
        name = f"postgresql://{host}/{parts.get('dbname', '')}"
        try:
            raw = psycopg.connect(psycopg.conninfo.make_conninfo("", **parts), autocommit=True)
        except psycopg.Error as error:
            raise KernvetError(f"cannot connect to {name}: {str(error).strip()}") from None
        raw.prepare_threshold = None
        # Otherwise a small number is a smallint, and a product of two overflows.
        raw.adapters.register_dumper(int, Int8Dumper)
        super().__init__(name, raw)
        self.run("; ".join(f"SET {key} = {value}" for key, value in _SETTINGS.items()))

    def run(self, statement: str, *values: object) -> list[Row]:
        cursor = self.raw.execute(_with_own_marks(statement), values)
        return cursor.fetchall() if cursor.description else []

    def run_many(self, statement: str, rows: Sequence[Row]) -> None:
        self.raw.cursor().executemany(_with_own_marks(statement), rows)

    def count_changes(self, statement: str, values: Sequence[object]) -> int:
        count: int = self.raw.execute(_with_own_marks(statement), values).rowcount
        return count

    def table_names(self) -> set[str]:
        tables = self.run("SELECT tablename FROM pg_tables WHERE schemaname = ?", SCHEMA)
        return {name for (name,) in tables}

    def configure(self) -> None:
        if not self._has_schema():
            with self.defining():
                self.run(f"CREATE SCHEMA IF NOT EXISTS {SCHEMA}")

    def _has_schema(self) -> bool:
        """A user who may not create a schema may still have been given one."""
        return bool(self.run("SELECT 1 FROM pg_namespace WHERE nspname = ?", SCHEMA))

    def insert(self, table: str, rows: Sequence[Row]) -> None:
        if rows:
            with self.raw.cursor().copy(f"COPY {target(table)} FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)

    def store(self, own: dict[str, list[Row]], shared: dict[str, list[Row]]) -> None:
        with self._using_rows():
            for table, rows in shared.items():
                self.insert_missing(table, rows)
            with self.writing():
                for table, rows in own.items():
                    self.insert(table, rows)

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Not one transaction: it would hold a lock on each of a thousand temporary tables, and
        a few audits at once would use up those of the server. So would dropping them all at once.
        """
        with self._using_rows():
            try:
                with super().reading():
                    yield
            finally:
                with suppress(psycopg.Error):
                    self._drop_temporary_tables()

    def _drop_temporary_tables(self) -> None:
        own = "relnamespace = pg_my_temp_schema() AND relkind = 'r'"
        listing = f"SELECT oid::regclass::text FROM pg_class WHERE {own} LIMIT {_DROPPED_AT_ONCE}"
        while tables := self.run(listing):
            self.run(f"DROP TABLE {', '.join(name for (name,) in tables)} CASCADE")

    def release(self) -> None:
        self.run("COMMIT AND CHAIN")

    @contextmanager
    def _using_rows(self) -> Iterator[None]:
        """Shared by all audits. It keeps out only the garbage collector, which does not wait."""
        self.run("SELECT pg_advisory_lock_shared(?)", _USING_ROWS)
        try:
            yield
        finally:
            with suppress(psycopg.Error):
                self.run("SELECT pg_advisory_unlock_shared(?)", _USING_ROWS)

    def insert_missing(self, table: str, rows: Sequence[Row]) -> None:
        """One sorted statement that commits itself, so that two writers cannot deadlock."""
        if rows:
            staged, columns = f"staged_{table}", quoted(TABLES[table].column_names)
            self.run(
                f"CREATE TEMPORARY TABLE IF NOT EXISTS {staged}"
                f" AS SELECT {columns} FROM {table} WITH NO DATA"
            )
            self.run(f"TRUNCATE {staged}")
            self.insert(staged, rows)
            self.run(
                f"INSERT INTO {target(table)} SELECT * FROM {staged} ORDER BY 1, 2"
                " ON CONFLICT DO NOTHING"
            )

    @contextmanager
    def defining(self) -> Iterator[None]:
        # Taken before the transaction begins, which then sees what the last holder created.
        self.run("SELECT pg_advisory_lock(?)", _DEFINING)
        with self.writing():
            yield
        self.run("SELECT pg_advisory_unlock(?)", _DEFINING)

    def may_collect(self) -> bool:
        [(is_locked,)] = self.run("SELECT pg_try_advisory_xact_lock(?)", _USING_ROWS)
        return bool(is_locked)

    def analyze(self, table: str) -> None:
        self.run(f"ANALYZE (SKIP_LOCKED) {table}")

    @contextmanager
    def limited(self, seconds: int, is_up: Callable[[], bool]) -> Iterator[None]:
        """The server tells no processor time, so here each statement has the limit by the clock."""
        self.run(f"SET statement_timeout = {seconds * 1000}")
        yield
        self.run("RESET statement_timeout")

    def is_timeout(self, error: Exception) -> bool:
        return isinstance(error, psycopg.errors.QueryCanceled)


def _with_own_marks(statement: str) -> str:
    return statement.replace("%", "%%").replace("?", "%s")


def _parsed(address: str) -> dict[str, str]:
    """libpq quotes what it cannot parse, and takes parts of an unescaped password for the host."""
    with suppress(psycopg.Error, ValueError):
        parts = {k: str(v) for k, v in conninfo_to_dict(f"postgresql://{address}").items()}
        if not re.search(r"[/@?].*@", address) and re.fullmatch(r"[\d,]*", parts.get("port", "")):
            return parts
    raise KernvetError(
        "the database URL is malformed; write postgresql://USER:PASSWORD@HOST:PORT/NAME, "
        "with any of @ / ? % in the password percent-encoded"
    )
