"""The tables. Those of rows follow from the catalog; the others hold lists or the cache.

A *unit* is one file under one configuration. Its rows never change, and they link only to each
other and to shared rows. *Shared* rows (types, lists, attributes) have a hash of their content as
their id, so each is stored once. *Temporary* tables hold what belongs to one audit.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Final, Literal, NamedTuple

from kernvet.schema.catalog import ROWS, SETTINGS
from kernvet.schema.model import Field, ValueType

ColumnType = Literal["number", "real", "text", "flag", "bytes"]
Scope = Literal["unit", "on demand", "shared", "cache", "temporary"]
"""Rows of a unit that are made `on demand` exist only once a rule has asked for them."""

DECLARED_TYPES: Final[dict[str, dict[ColumnType, str]]] = {
    # SQLite keeps rows in the order of their key only if that key is spelled INTEGER.
    "sqlite": {
        "number": "INTEGER",
        "real": "DOUBLE",
        "text": "TEXT",
        "flag": "BOOLEAN",
        "bytes": "BLOB",
    },
    "postgresql": {
        "number": "BIGINT",
        "real": "DOUBLE PRECISION",
        "text": 'TEXT COLLATE "C"',
        "flag": "BOOLEAN",
        "bytes": "BYTEA",
    },
}
_COLUMN_TYPES: Final[dict[str, ColumnType]] = {
    "bool": "flag",
    "float": "real",
    "text": "text",
    "none": "text",
}


class Column(NamedTuple):
    name: str
    type: ColumnType = "number"
    is_optional: bool = False


class Table(NamedTuple):
    name: str
    scope: Scope
    columns: Sequence[Column]
    key: int = 1
    """So many of the first columns are its key."""
    indexed: Sequence[str] = ()

    @property
    def column_names(self) -> list[str]:
        return [column.name for column in self.columns]


def column_type(type_: ValueType) -> ColumnType:
    """Rows, lists and mappings are their ids."""
    return _COLUMN_TYPES.get(type_.base, "number")


@cache
def stored_fields(kind: str, table: str) -> dict[str, tuple[str, Field]]:
    """By column, the first field of a kind of row that stands in this table, with its name."""
    found: dict[str, tuple[str, Field]] = {}
    for name, field in ROWS[kind].fields.items():
        if not field.definition and (field.table or ROWS[kind].table) == table:
            found.setdefault(field.column or name, (name, field))
    found.pop("id", None)
    return found


def _column(name: str, type_: ValueType) -> Column:
    """An unknown truth value is NULL, since a flag has no room for `UNKNOWN`."""
    return Column(
        name, column_type(type_), type_.optional or (type_.uncertain and type_.base == "bool")
    )


_LISTINGS: Final = {
    field.type.listing for row in ROWS.values() for field in row.fields.values()
} - {None}
_SCOPES: Final[dict[str, Scope]] = {
    "type": "shared",
    "member": "shared",
    "op": "on demand",
    "operand": "on demand",
    **dict.fromkeys(("search", "divergence", "conflict", "overrun", "event"), "on demand"),
    "device": "temporary",
}

_OTHERS: Final = [
    Table(
        "units",
        "unit",
        [
            Column("id"),
            Column("digest", "text"),
            # A hash of the file and its settings, or NULL if the unit must not be used again.
            Column("source", "text", is_optional=True),
            # The hash of each header, as JSON. `digest` is a hash of both.
            Column("includes", "text"),
        ],
        indexed=["source"],
    ),
    Table("module_scopes", "unit", [*map(Column, ["module_id", "position", "scope_id"])], key=2),
    Table(
        "function_metadata",
        "unit",
        [Column("function_id"), Column("key", "text"), Column("kind", "text"), Column("list_id")],
        key=2,
    ),
    Table("variable_uses", "unit", [Column("function_id"), Column("variable_id")], key=2),
    # What the reader of a host gave, until hosts are linked.
    Table("hosts", "unit", [Column("id"), Column("data", "bytes")]),
    # The tables on demand that are filled for a unit.
    Table("unit_facts", "unit", [Column("unit_id"), Column("name", "text")], key=2),
    Table("unit_types", "on demand", [Column("unit_id"), Column("type_id")], key=2),
    Table("op_inputs", "on demand", [Column("op_id"), Column("input_id")], key=2),
    Table(
        "type_parts",
        "shared",
        [Column("type_id"), Column("part_id"), Column("by_value", "flag")],
        key=2,
    ),
    Table(
        "type_lists",
        "shared",
        [*map(Column, ["id", "list_id", "position", "type_id"])],
        indexed=["list_id"],
    ),
    Table(
        "value_lists",
        "shared",
        [Column("list_id"), Column("position"), Column("text", "text"), Column("number")],
        key=2,
    ),
    Table(
        "attributes",
        "shared",
        [Column("set_id"), Column("key", "text"), Column("value", "text")],
        key=2,
    ),
    # The recent audits. A unit is kept while one of them lists it.
    Table(
        "audits", "cache", [*map(Column, ["id", "scope", "used_at"]), Column("unit_runs", "text")]
    ),
    # The queries that ran on a unit or on an audit, by its id, and the rows that they gave.
    Table("results", "cache", [Column("id"), Column("queries", "bytes"), Column("data", "bytes")]),
    # The files of the audit's units. `rank` is their order by path.
    Table("audit_files", "temporary", [Column("id"), Column("rank"), Column("is_old", "flag")]),
    # The types that those files mention, each with the rank of the first.
    Table("audit_types", "temporary", [Column("id"), Column("rank"), Column("file_id")]),
    # The calls whose callee is not what their own file declares.
    Table("links", "temporary", [Column("id"), Column("callee_id", is_optional=True)]),
    Table(
        "call_edges",
        "temporary",
        [Column("caller_id"), Column("callee_id")],
        key=2,
        indexed=["callee_id"],
    ),
    # The functions that can call themselves, by strongly connected component.
    Table("cycles", "temporary", [Column("id"), Column("cycle_id")], indexed=["cycle_id"]),
    # The entries of mappings and literal lists. `number` also links to a nested one.
    Table(
        "constants",
        "temporary",
        [
            Column("owner_id"),
            Column("position"),
            Column("key", "text", is_optional=True),
            Column("text", "text", is_optional=True),
            Column("number", is_optional=True),
            Column("real", "real", is_optional=True),
            Column("flag", "flag", is_optional=True),
        ],
        key=2,
        indexed=["owner_id, key"],
    ),
    Table("settings", "temporary", [_column(name, s.type) for name, s in SETTINGS.items()], key=0),
]


def _of_rows() -> Iterator[tuple[str, Table]]:
    """A field that stands in a table of its own is there because it is costly to find out."""
    others = {table.name for table in _OTHERS}
    for kind, row in ROWS.items():
        for name in dict.fromkeys(field.table or row.table for field in row.fields.values()):
            if name not in others:
                fields = stored_fields(kind, name).items()
                columns = [Column("id"), *(_column(c, field.type) for c, (_, field) in fields)]
                scope = _SCOPES.get(kind, "unit") if name == row.table else "on demand"
                owners = {each.owner for each in _LISTINGS if each and each.table == name}
                indexed = ["unit_id"] if name == "files" else sorted(owners)
                yield kind, Table(name, scope, columns, indexed=indexed)


_ROW_TABLES: Final = list(_of_rows())

TABLES: Final = {table.name: table for table in (*_OTHERS, *(t for _, t in _ROW_TABLES))}
KINDS_OF_ROW: Final = {table.name: kind for kind, table in _ROW_TABLES}
"""Of the tables that follow from the catalog."""


def tables_of(*scopes: Scope) -> list[Table]:
    return [table for table in TABLES.values() if table.scope in scopes]


def is_on_demand(name: str) -> bool:
    return name in TABLES and TABLES[name].scope == "on demand"


def belongs_to_unit(kind: str) -> bool:
    """The id of such a row tells its unit, and depends on what the database held before."""
    return TABLES[ROWS[kind].table].scope in ("unit", "on demand")
