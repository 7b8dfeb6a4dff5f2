"""The stored tables.

A *unit* is one file under one configuration. Its rows never change, and they link only to each
other and to shared rows. *Shared* rows (types, lists, attributes) have a hash of their content as
their id, so each is stored once. `catalog` describes the columns that rules can see.
"""

from typing import Any

from sqlalchemy import BigInteger, Boolean, Column, Integer, LargeBinary, MetaData, Table, Text

stored = MetaData()

# SQLite keeps rows in the order of their key only if that key is spelled INTEGER.
NUMBER = BigInteger().with_variant(Integer(), "sqlite")
TEXT = Text().with_variant(Text(collation="C"), "postgresql")


def key(name: str = "id") -> Column[int]:
    return Column(name, NUMBER, primary_key=True, autoincrement=False)


def number(name: str, optional: bool = False, index: bool = False) -> Column[int]:
    return Column(name, NUMBER, nullable=optional, index=index)


def text(name: str, optional: bool = False) -> Column[str]:
    return Column(name, TEXT, nullable=optional)


def flag(name: str, optional: bool = False) -> Column[bool]:
    return Column(name, Boolean, nullable=optional)


def _placed(name: str, *columns: Column[Any]) -> Table:
    place = (
        number("line", optional=True),
        number("col", optional=True),
        text("label", optional=True),
    )
    return Table(name, stored, key(), number("file_id"), *place, *columns)


units = Table(
    "units", stored, key(), text("digest"), Column("source", TEXT, index=True), text("includes")
)
"""`source` is a hash of the file and its settings, or NULL if the unit must not be used again.
`includes` has the hash of each header, as JSON. `digest` is a hash of both."""

audits = Table("audits", stored, key(), number("scope"), number("used_at"), text("unit_runs"))
"""The recent audits. A unit is kept while one of them lists it."""

results = Table(
    "results",
    stored,
    key("audit_id"),
    Column("name", TEXT, primary_key=True),
    text("inputs"),
    Column("data", LargeBinary, nullable=False),
)
"""What an audit computed from its units, with a hash of all else that went into it."""

files = Table(
    "files",
    stored,
    key(),
    number("unit_id", index=True),
    text("path"),
    text("name"),
    text("folder"),
    text("format"),
    text("variant"),
    flag("is_header"),
    number("other_devices_id"),
)

modules = _placed(
    "modules",
    text("name", optional=True),
    text("op"),
    number("ordinal"),
    number("parent_id", optional=True),
    number("attrs_id"),
    text("environment", optional=True),
    number("capabilities_id"),
    number("extensions_id"),
    text("triple", optional=True),
    number("language_version", optional=True),
)

module_scopes = Table(
    "module_scopes", stored, key("module_id"), key("position"), number("scope_id")
)

functions = _placed(
    "functions",
    text("name"),
    text("op"),
    number("module_id", index=True),
    number("result_id", optional=True),
    number("results_id"),
    number("attrs_id"),
    flag("has_body"),
    flag("exported"),
    flag("is_variadic"),
    text("calling_convention", optional=True),
    text("execution_model", optional=True),
    number("work_group_size_id"),
)

function_metadata = Table(
    "function_metadata",
    stored,
    key("function_id"),
    Column("key", TEXT, primary_key=True),
    text("kind"),
    number("list_id"),
)

params = _placed(
    "params",
    number("function_id", index=True),
    number("position"),
    text("name", optional=True),
    number("type_id"),
    text("spelling"),
    number("attrs_id"),
    number("decorations_id"),
    number("qualifiers_id"),
    number("typedefs_id"),
    text("written_type", optional=True),
    flag("by_value"),
)

variables = _placed(
    "variables",
    text("name", optional=True),
    text("op"),
    number("type_id"),
    number("pointer_id"),
    number("module_id", index=True),
    number("function_id", optional=True, index=True),
    number("decorations_id"),
    number("attrs_id"),
)

variable_uses = Table("variable_uses", stored, key("function_id"), key("variable_id"))

calls = _placed(
    "calls",
    text("name", optional=True),
    number("module_id"),
    number("function_id", optional=True, index=True),
    number("declaration_id", optional=True),
    number("args_id"),
    number("results_id"),
    text("calling_convention", optional=True),
)

launches = _placed(
    "launches",
    text("reference"),
    number("module_id", index=True),
    number("container_id"),
    number("function_id", optional=True),
    text("holder", optional=True),
    number("kernel_id", optional=True, index=True),
)

launch_args = _placed(
    "launch_args",
    number("launch_id", index=True),
    number("position"),
    number("type_id"),
    number("param_id", optional=True),
)

ops = _placed(
    "ops",
    text("name"),
    number("module_id", index=True),
    number("function_id", optional=True, index=True),
    number("parent_id", optional=True),
    number("attrs_id"),
    number("types_id"),
    number("operands_id"),
    number("results_id"),
    number("introduces_id"),
)

problems = _placed(
    "problems",
    text("message"),
    number("function_id", optional=True),
    number("param_id", optional=True),
    text("cause", optional=True),
    text("subject", optional=True),
    text("device", optional=True),
)

requirements = _placed(
    "requirements",
    text("what"),
    number("capabilities_id"),
    number("module_id"),
    number("function_id", optional=True),
)

directives = _placed("directives", text("text"), number("applies_to"))

unit_types = Table("unit_types", stored, key("unit_id"), key("type_id"))

types = Table(
    "types",
    stored,
    key(),
    text("kind"),
    text("spelling"),
    text("name", optional=True),
    number("bits", optional=True),
    flag("is_signed", optional=True),
    number("count", optional=True),
    number("size"),
    number("align"),
    number("element_id", optional=True),
    text("space", optional=True),
    text("storage_class", optional=True),
    number("address_space", optional=True),
    text("memory_space", optional=True),
    number("spaceless_id"),
    number("innermost_id"),
    number("shape_id"),
    number("dynamic_values"),
    text("access", optional=True),
    number("qualifiers_id"),
    number("decorations_id"),
)

members = Table(
    "members",
    stored,
    key(),
    number("owner_id", index=True),
    number("position"),
    text("name", optional=True),
    number("type_id"),
    number("byte_offset"),
    number("decorations_id"),
)

type_parts = Table("type_parts", stored, key("type_id"), key("part_id"), flag("by_value"))

type_lists = Table(
    "type_lists",
    stored,
    key(),
    number("list_id", index=True),
    number("position"),
    number("type_id"),
)

value_lists = Table(
    "value_lists",
    stored,
    key("list_id"),
    key("position"),
    text("text"),
    number("number"),
    sqlite_with_rowid=False,
)

attributes = Table(
    "attributes",
    stored,
    key("set_id"),
    Column("key", TEXT, primary_key=True),
    text("value"),
    sqlite_with_rowid=False,
)
