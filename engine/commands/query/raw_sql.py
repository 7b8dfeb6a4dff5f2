"""`kernvet query --sql`: one SELECT, over this audit's rows, that can do nothing but read them.

It always runs in SQLite, whose authorizer sees each thing that a statement would do. PostgreSQL
has no such guard against functions that write files, so its rows are copied out first.
"""

import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from kernvet.engine.errors import KernvetError
from kernvet.engine.project import Project
from kernvet.engine.rules.answers import MOST_ROWS, Answer
from kernvet.engine.rules.limits import Clock, TooManyRows
from kernvet.engine.store.driver import Driver, Row, marks, quoted
from kernvet.engine.store.sqlite import Sqlite
from kernvet.engine.workspace.session import Request, Session, load_plans, open_session
from kernvet.schema import UNIT_SPAN
from kernvet.schema.catalog import ROWS
from kernvet.schema.tables import TABLES, is_on_demand, tables_of

_READING = (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_RECURSIVE)
_LONGEST_VALUE = 100_000_000
_OF_TYPES = {"types": "id", "members": "owner_id", "type_parts": "type_id"}
_LISTS = {"attributes": "set_id", "type_lists": "list_id", "value_lists": "list_id"}
_HIDDEN = ("units", "unit_facts", "unit_types")
_NAMES = sorted(
    {"kernels", *(table.name for table in tables_of("unit", "on demand", "shared"))} - {*_HIDDEN}
)
_KERNELS, _TYPES = "k for k in kernels", "t for t in types"


def select(project: Project, statement: str) -> Answer:
    if re.search("[\0\ud800-\udfff]", statement):
        raise KernvetError("the SQL is not valid text")
    names = {*_NAMES} & {*re.findall(r"\w+", statement.lower())}
    facts = {*filter(is_on_demand, names), *["ops"] * bool(names & {*_LISTS})}
    with (
        open_session(project, load_plans(project), Request(facts=facts)) as session,
        _sqlite_with(_views(session, names, facts), session.driver) as driver,
    ):
        return _run(driver, statement, session.ruleset.time_limit)


def _run(driver: Driver, statement: str, seconds: int) -> Answer:
    try:
        with Clock(driver, seconds).running(statement), _read_only(driver.raw):
            cursor = driver.raw.execute(statement)
            if not cursor.description:
                raise KernvetError("--sql takes one SELECT")
            if len(rows := cursor.fetchmany(MOST_ROWS + 1)) > MOST_ROWS:
                raise TooManyRows
    except sqlite3.Error as error:
        problem = str(error)
        if re.search("not authorized|prohibited|authorization denied|cannot modify", problem):
            problem = "--sql takes one SELECT, which may only read the audit's tables"
        raise KernvetError(f"bad SQL: {problem}; the tables are {', '.join(_NAMES)}") from None
    rows = [tuple(c.hex() if isinstance(c, bytes) else c for c in row) for row in rows]
    return Answer([column[0] for column in cursor.description], rows)


def _views(session: Session, names: set[str], facts: set[str]) -> dict[str, str]:
    """The SELECT for each table that the statement names."""
    driver = session.driver
    schema = "main." if driver.dialect == "sqlite" else ""
    for table in facts:
        session.snapshot.supply(table, session.unit_ids, facts)

    def listing(name: str, ids: list[Row]) -> None:
        driver.run(f"CREATE TEMPORARY TABLE {name} (id BIGINT PRIMARY KEY)")
        driver.insert(name, ids)

    def rows(table: str, columns: str = "") -> str:
        first = TABLES[table].columns[0].name
        column, ids = f"{first} - {first} % {UNIT_SPAN}", "SELECT id FROM own_units"
        if table in _OF_TYPES:
            column, ids = _OF_TYPES[table], "SELECT id FROM own_types"
        elif table in _LISTS:
            column, ids = _LISTS[table], " UNION ".join(rows(*user) for user in _users_of(table))
        columns = columns or quoted(TABLES[table].column_names)
        return f"SELECT {columns} FROM {schema}{table} WHERE {column} IN ({ids})"

    listing("own_units", [(id_,) for id_ in session.unit_ids])
    listing("own_types", session.query(_TYPES) if names & {*_OF_TYPES, *_LISTS} else [])
    listing("own_kernels", session.query(_KERNELS) if "kernels" in names else [])
    kernels = f"{rows('functions')} AND id IN (SELECT id FROM own_kernels)"
    return {name: kernels if name == "kernels" else rows(name) for name in names}


def _users_of(lists: str) -> Iterator[tuple[str, str]]:
    """The tables and columns that hold ids of these shared lists."""
    if lists == "value_lists":
        yield "function_metadata", "list_id"
    for row in ROWS.values():
        for field in row.fields.values():
            if field.column and field.type.listing and field.type.listing.table == lists:
                yield field.table or row.table, field.column


@contextmanager
def _sqlite_with(views: dict[str, str], source: Driver) -> Iterator[Driver]:
    if source.dialect == "sqlite":
        for name, rows in views.items():
            source.run(f"CREATE TEMPORARY VIEW {name} AS {rows}")
        yield source
        return
    copy = Sqlite("a copy", Path(":memory:"))
    with closing(copy.raw):
        for name, rows in views.items():
            columns = TABLES.get(name, TABLES["functions"]).column_names
            copy.run(f"CREATE TEMPORARY TABLE {name} ({quoted(columns)})")
            copy.run_many(f"INSERT INTO {name} VALUES {marks(len(columns))}", source.run(rows))
        yield copy


@contextmanager
def _read_only(connection: sqlite3.Connection) -> Iterator[None]:
    longest = connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, _LONGEST_VALUE)
    connection.set_authorizer(_authorize)
    try:
        yield
    finally:
        connection.set_authorizer(None)
        connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, longest)


def _authorize(
    action: int, _table: str | None, name: str | None, database: str | None, view: str | None
) -> int:
    if action == sqlite3.SQLITE_READ:
        is_allowed = database != "main" or view is not None or not name
    elif action == sqlite3.SQLITE_FUNCTION:
        is_allowed = name not in ("load_extension", "fts3_tokenizer")
    else:
        is_allowed = action in _READING
    return sqlite3.SQLITE_OK if is_allowed else sqlite3.SQLITE_DENY
