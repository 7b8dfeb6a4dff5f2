"""Opens the type database, and brings it to the current revision."""

import re
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Final

from kernvet import migrations
from kernvet.engine.errors import KernvetError
from kernvet.engine.store.driver import Driver
from kernvet.engine.store.folder import database_file
from kernvet.engine.store.sqlite import Sqlite
from kernvet.migrations import VERSION_TABLE
from kernvet.schema import REVISION
from kernvet.schema.tables import tables_of

if TYPE_CHECKING:
    from sqlalchemy import Connection

COUNTERS: Final = "kernvet_counters"
"""Stands outside the schema: no migration may let an id be used again."""


class Database:
    def __init__(self, driver: Driver) -> None:
        self.driver = driver
        self.is_ready = self._revision() == REVISION
        driver.configure()
        if COUNTERS not in driver.table_names():
            with driver.defining():
                columns = "name TEXT PRIMARY KEY, value BIGINT NOT NULL"
                driver.run(f"CREATE TABLE IF NOT EXISTS {COUNTERS} ({columns})")

    def prepare(self) -> None:
        """Create the tables, or migrate them."""
        if self.is_ready:
            return
        if self._revision() is None:
            self._create()
        if self._revision() != REVISION:
            connection = sqlalchemy_connection(self.driver)
            with self.driver.defining():
                migrate(connection)
        self.is_ready = True

    def _create(self) -> None:
        """The same as running every migration, without the time that Alembic takes to load."""
        with self.driver.defining():
            if self._revision() is None:
                for table in tables_of("unit", "on demand", "shared", "cache"):
                    self.driver.create(table)
                self.driver.run(f"CREATE TABLE {VERSION_TABLE} (version_num TEXT PRIMARY KEY)")
                self.driver.insert(VERSION_TABLE, [(REVISION,)])

    def _revision(self) -> str | None:
        name, tables = self.driver.name, self.driver.table_names() - {COUNTERS}
        if not tables:
            return None
        rows = self.driver.run(f"SELECT * FROM {VERSION_TABLE}") if VERSION_TABLE in tables else []
        if len(rows) != 1:
            raise KernvetError(f"{name} is not a kernvet database; choose another with --db")
        revision = str(rows[0][0])
        if not revision.isdecimal() or int(revision) > int(REVISION):
            raise KernvetError(
                f"{name} was written by a newer kernvet; upgrade, or choose another with --db"
            )
        return revision


@contextmanager
def open_database(location: str | Path) -> Iterator[Database]:
    """A file, a folder, `:memory:` or a URL. What is not ours is refused and left untouched."""
    driver = _driver(str(location))
    try:
        with closing(driver.raw):
            yield Database(driver)
    except Exception as error:
        cause = _driver_error(error)
        if not isinstance(cause, driver.error):
            raise
        code = getattr(cause, "sqlite_errorname", None)
        # Ctrl-C fails the statement if it strikes in a callback, and elsewhere the clean-up.
        if code == "SQLITE_INTERRUPT" or isinstance(error.__context__, KeyboardInterrupt):
            raise KeyboardInterrupt from error
        if code == "SQLITE_NOTADB":
            message = f"{driver.name} is not a kernvet database; choose another with --db"
            raise KernvetError(message) from error
        raise KernvetError(f"the database {driver.name} failed: {str(cause).strip()}") from error


def _driver_error(error: Exception) -> BaseException | None:
    """SQLAlchemy wraps the errors of the statements that it runs."""
    wrappers = sys.modules.get("sqlalchemy.exc")
    return error.__cause__ if wrappers and isinstance(error, wrappers.DBAPIError) else error


def _driver(location: str) -> Driver:
    url = re.fullmatch(r"(?s)(\w+)(?:\+\w+)?://?(.*)", location)
    if not url:
        return Sqlite(location, database_file(location))
    scheme, address = url.groups()
    if scheme == "sqlite":
        return _driver(address.removeprefix("/") or ":memory:")
    if scheme not in ("postgresql", "postgres"):
        raise KernvetError("--db takes a path, or a URL that starts with postgresql://")
    try:
        from kernvet.engine.store.postgres import Postgres
    except ImportError as error:
        raise KernvetError("PostgreSQL needs kernvet's extra [postgres]") from error
    return Postgres(address)


def sqlalchemy_connection(driver: Driver) -> "Connection":
    """The driver's own connection, for Alembic. Ask for it outside a transaction."""
    from sqlalchemy import StaticPool, create_engine

    engine = create_engine(
        "sqlite://" if driver.dialect == "sqlite" else "postgresql+psycopg://",
        creator=lambda: driver.raw,
        poolclass=StaticPool,
        pool_reset_on_return=None,
        isolation_level="AUTOCOMMIT",
    )
    connection = engine.connect()
    # Sends nothing, but tells Alembic that transactions are not its to commit.
    connection.begin()
    return connection


def migrate(connection: "Connection", revision: str = "head") -> None:
    from alembic import command, config

    settings = config.Config(attributes={"connection": connection})
    folder = str(Path(migrations.__file__).parent)
    settings.set_main_option("script_location", folder.replace("%", "%%"))
    command.upgrade(settings, revision)
