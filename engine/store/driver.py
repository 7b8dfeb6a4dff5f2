"""What the store asks of a database.

Statements go straight to the driver, as text: those of rules come compiled in a plan, and the
store's own are few and fixed. Loading SQLAlchemy would take as long as all of a small audit.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import Any, ClassVar

from kernvet.schema.tables import DECLARED_TYPES, TABLES, Table

Row = tuple[Any, ...]


class Driver(ABC):
    """Each statement is committed at once, except inside `writing` and `reading`."""

    dialect: ClassVar[str]
    error: ClassVar[type[Exception]]
    bad_row_errors: ClassVar[tuple[type[Exception], ...]]
    """The errors that a value in a row causes, as against those of the database."""
    most_audits: ClassVar[int]
    """How many recent audits keep their units."""
    begin_writing: ClassVar[str]

    def __init__(self, name: str, raw: Any) -> None:
        """`name` is for messages, so it holds no password."""
        self.name, self.raw = name, raw

    @abstractmethod
    def run(self, statement: str, *values: object) -> list[Row]:
        """Each `?` in the statement takes a value."""

    @abstractmethod
    def run_many(self, statement: str, rows: Sequence[Row]) -> None: ...

    @abstractmethod
    def count_changes(self, statement: str, values: Sequence[object]) -> int:
        """Run an INSERT into a temporary table."""

    @abstractmethod
    def table_names(self) -> set[str]: ...

    @abstractmethod
    def configure(self) -> None:
        """Called only once the database is known to be ours."""

    @abstractmethod
    def insert(self, table: str, rows: Sequence[Row]) -> None: ...

    @abstractmethod
    def insert_missing(self, table: str, rows: Sequence[Row]) -> None:
        """Insert the rows whose key is not there yet."""

    @abstractmethod
    def store(self, own: dict[str, list[Row]], shared: dict[str, list[Row]]) -> None:
        """Add all of `own` or none of it, and before it those of `shared` that are missing."""

    @abstractmethod
    def defining(self) -> AbstractContextManager[None]:
        """A transaction in which no other audit creates or changes tables."""

    @abstractmethod
    def may_collect(self) -> bool:
        """Whether this transaction can delete rows without harm to other audits."""

    @abstractmethod
    def analyze(self, table: str) -> None:
        """Refresh what the query planner knows of a table."""

    @abstractmethod
    def release(self) -> None:
        """Between two steps of `reading`, let go of the locks on temporary tables."""

    @abstractmethod
    def limited(self, seconds: int, is_up: Callable[[], bool]) -> AbstractContextManager[None]:
        """Statements within fail once the time is up."""

    @abstractmethod
    def is_timeout(self, error: Exception) -> bool:
        """Whether the server ended a statement by its own clock."""

    def create(self, table: Table) -> None:
        types, is_temporary = DECLARED_TYPES[self.dialect], table.scope == "temporary"
        parts = [
            f'"{column.name}" {types[column.type]}{" NOT NULL" * (not column.is_optional)}'
            for column in table.columns
        ]
        if table.key:
            parts.append(f"PRIMARY KEY ({quoted(table.column_names[: table.key])})")
        options = " WITHOUT ROWID" if self.dialect == "sqlite" and table.key > 1 else ""
        self.run(
            f"CREATE {'TEMPORARY ' * is_temporary}TABLE {table.name} ({', '.join(parts)}){options}"
        )
        for columns in table.indexed:
            name = f"ix_{table.name}_{columns.replace(', ', '_')}"
            self.run(f"CREATE INDEX {name} ON {table.name} ({columns})")

    def writing(self) -> AbstractContextManager[None]:
        return self._transaction(self.begin_writing, "COMMIT")

    def reading(self) -> AbstractContextManager[None]:
        """Within, no stored row vanishes, whatever other audits do."""
        return self._transaction("BEGIN", None)

    @contextmanager
    def pausing(self) -> Iterator[None]:
        """Suspend `reading`, so that this audit can write. Temporary tables are kept."""
        self.run("COMMIT")
        yield
        self.run("BEGIN")

    @contextmanager
    def _transaction(self, begin: str, end: str | None) -> Iterator[None]:
        self.run(begin)
        try:
            yield
            if end:
                self.run(end)
        finally:
            # A failure to roll back must not hide the failure that led here.
            with suppress(self.error):
                self.raw.rollback()


def marks(count: int) -> str:
    return f"({', '.join('?' * count)})"


def quoted(names: Sequence[str]) -> str:
    return ", ".join(f'"{name}"' for name in names)


def target(table: str) -> str:
    """The target of an INSERT. It names the columns, since a migration may reorder them."""
    return f"{table} ({quoted(TABLES[table].column_names)})" if table in TABLES else table
