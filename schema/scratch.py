"""Temporary tables that hold what belongs to one audit and not to any unit."""

from sqlalchemy import Column, Double, Index, MetaData, Table

from kernvet.schema.tables import flag, key, number, text

scratch = MetaData()
_TEMPORARY = ["TEMPORARY"]

audit_files = Table(
    "audit_files", scratch, key(), number("rank"), flag("is_old"), prefixes=_TEMPORARY
)
"""The files of the audit's units. `rank` is their order by path."""

audit_types = Table(
    "audit_types",
    scratch,
    key(),
    number("rank"),
    number("file_id", optional=True),
    prefixes=_TEMPORARY,
)
"""The types that those files mention, each with the rank of the first."""

call_edges = Table("call_edges", scratch, key("caller_id"), key("callee_id"), prefixes=_TEMPORARY)
Index("call_edges_by_callee", call_edges.c.callee_id)

cycles = Table("cycles", scratch, key(), number("cycle_id", index=True), prefixes=_TEMPORARY)
"""The functions that can call themselves, by strongly connected component."""

constants = Table(
    "constants",
    scratch,
    key("owner_id"),
    key("position"),
    text("key", optional=True),
    text("text", optional=True),
    number("number", optional=True),
    Column("real", Double),
    flag("flag", optional=True),
    prefixes=_TEMPORARY,
)
"""The entries of mappings and literal lists. `number` also links to a nested one."""
Index("constants_by_key", constants.c.owner_id, constants.c.key)

devices = Table(
    "devices",
    scratch,
    key(),
    text("name"),
    text("profile", optional=True),
    number("local_mem_size", optional=True),
    number("max_constant_buffer_size", optional=True),
    number("max_constant_args", optional=True),
    number("max_parameter_size", optional=True),
    number("max_work_group_size", optional=True),
    number("extensions_id", optional=True),
    number("opencl_c_version", optional=True),
    number("features_id", optional=True),
    number("macros_id"),
    prefixes=_TEMPORARY,
)
