"""Operands as rows, facts on demand, and results by unit."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.types import TypeEngine

revision = "0002"
down_revision = "0001"

NUMBER = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
TEXT = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
UNIT_SPAN = 2**28


def upgrade() -> None:
    # The results are a cache that only the code that filled it can read.
    op.drop_table("results")
    _create_tables()
    _add_columns()
    _move_operands()


def _key(name: str, type_: TypeEngine[int] | TypeEngine[str] = NUMBER) -> sa.schema.SchemaItem:
    return sa.Column(name, type_, primary_key=True, autoincrement=False)


def _create_tables() -> None:
    op.create_table("hosts", _key("id"), sa.Column("data", sa.LargeBinary, nullable=False))
    op.create_table("unit_facts", _key("unit_id"), _key("name", TEXT), sqlite_with_rowid=False)
    op.create_table("op_inputs", _key("op_id"), _key("input_id"), sqlite_with_rowid=False)
    op.create_table(
        "results",
        _key("id"),
        sa.Column("queries", sa.LargeBinary, nullable=False),
        sa.Column("data", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "param_uses",
        _key("id"),
        sa.Column("is_read", sa.Boolean),
        sa.Column("is_written", sa.Boolean),
    )
    op.create_table(
        "launch_sizes",
        _key("id"),
        sa.Column("grid_id", NUMBER, nullable=False),
        sa.Column("block_id", NUMBER, nullable=False),
    )
    op.create_table(
        "handles",
        _key("id"),
        sa.Column("name", TEXT),
        sa.Column("sources_id", NUMBER, nullable=False),
        sa.Column("options", TEXT),
        sa.Column("is_exact", sa.Boolean, nullable=False),
        sa.Column("is_fixed", sa.Boolean, nullable=False),
        sa.Column("file_id", NUMBER, nullable=False),
        sa.Column("line", NUMBER),
        sa.Column("col", NUMBER),
        sa.Column("label", TEXT),
    )
    op.create_table("op_kinds", _key("id"), sa.Column("kind", TEXT, nullable=False))
    op.create_table("op_guards", _key("id"), sa.Column("guards_id", NUMBER, nullable=False))
    op.create_table("op_users", _key("id"), sa.Column("users_id", NUMBER, nullable=False))
    op.create_table(
        "op_accesses",
        _key("id"),
        sa.Column("param_id", NUMBER),
        sa.Column("variable_id", NUMBER),
        sa.Column("pointer_id", NUMBER),
    )
    op.create_table(
        "operands",
        _key("id"),
        sa.Column("op_id", NUMBER, nullable=False, index=True),
        sa.Column("position", NUMBER, nullable=False),
        sa.Column("type_id", NUMBER, nullable=False),
    )
    op.create_table("operand_definitions", _key("id"), sa.Column("definition_id", NUMBER))
    op.create_table("operand_constants", _key("id"), sa.Column("constant", NUMBER))
    op.create_table(
        "operand_variation", _key("id"), sa.Column("varies_with_id", NUMBER, nullable=False)
    )
    op.create_table(
        "searches",
        _key("id"),
        sa.Column("kernel_id", NUMBER, nullable=False),
        sa.Column("is_finished", sa.Boolean),
        sa.Column("reason", TEXT),
        sa.Column("file_id", NUMBER, nullable=False),
        sa.Column("line", NUMBER),
        sa.Column("col", NUMBER),
        sa.Column("label", TEXT),
    )
    op.create_table(
        "divergences",
        _key("id"),
        sa.Column("kernel_id", NUMBER, nullable=False),
        sa.Column("function_id", NUMBER),
        sa.Column("work_item", TEXT, nullable=False),
        sa.Column("action", TEXT, nullable=False),
        sa.Column("block_id", NUMBER, nullable=False),
        sa.Column("is_block_known", sa.Boolean, nullable=False),
        sa.Column("assumed_dimensions_id", NUMBER, nullable=False),
        sa.Column("tried_id", NUMBER, nullable=False),
        sa.Column("depends_on_data", sa.Boolean, nullable=False),
        sa.Column("file_id", NUMBER, nullable=False),
        sa.Column("line", NUMBER),
        sa.Column("col", NUMBER),
        sa.Column("label", TEXT),
        sa.Column("other_id", NUMBER, nullable=False),
        sa.Column("ids_id", NUMBER, nullable=False),
        sa.Column("has_exited", sa.Boolean, nullable=False),
        sa.Column("is_early_return", sa.Boolean, nullable=False),
        sa.Column("is_loop", sa.Boolean, nullable=False),
        sa.Column("is_rounded_up", sa.Boolean, nullable=False),
    )
    op.create_table(
        "conflicts",
        _key("id"),
        sa.Column("kernel_id", NUMBER, nullable=False),
        sa.Column("function_id", NUMBER),
        sa.Column("work_item", TEXT, nullable=False),
        sa.Column("action", TEXT, nullable=False),
        sa.Column("block_id", NUMBER, nullable=False),
        sa.Column("is_block_known", sa.Boolean, nullable=False),
        sa.Column("assumed_dimensions_id", NUMBER, nullable=False),
        sa.Column("tried_id", NUMBER, nullable=False),
        sa.Column("depends_on_data", sa.Boolean, nullable=False),
        sa.Column("file_id", NUMBER, nullable=False),
        sa.Column("line", NUMBER),
        sa.Column("col", NUMBER),
        sa.Column("label", TEXT),
        sa.Column("other_id", NUMBER, nullable=False),
        sa.Column("element", TEXT, nullable=False),
        sa.Column("space", TEXT, nullable=False),
        sa.Column("subgroup_width", NUMBER),
        sa.Column("has_subgroup_barrier", sa.Boolean, nullable=False),
        sa.Column("has_barrier", sa.Boolean, nullable=False),
        sa.Column("is_volatile", sa.Boolean, nullable=False),
    )
    op.create_table(
        "overruns",
        _key("id"),
        sa.Column("kernel_id", NUMBER, nullable=False),
        sa.Column("function_id", NUMBER),
        sa.Column("work_item", TEXT, nullable=False),
        sa.Column("action", TEXT, nullable=False),
        sa.Column("block_id", NUMBER, nullable=False),
        sa.Column("is_block_known", sa.Boolean, nullable=False),
        sa.Column("assumed_dimensions_id", NUMBER, nullable=False),
        sa.Column("tried_id", NUMBER, nullable=False),
        sa.Column("depends_on_data", sa.Boolean, nullable=False),
        sa.Column("file_id", NUMBER, nullable=False),
        sa.Column("line", NUMBER),
        sa.Column("col", NUMBER),
        sa.Column("label", TEXT),
        sa.Column("memory", TEXT, nullable=False),
        sa.Column("position", NUMBER, nullable=False),
        sa.Column("length", NUMBER, nullable=False),
        sa.Column("unit", TEXT, nullable=False),
        sa.Column("is_outside", sa.Boolean, nullable=False),
    )
    op.create_table(
        "events",
        _key("id"),
        sa.Column("work_item", TEXT, nullable=False),
        sa.Column("action", TEXT, nullable=False),
        sa.Column("text", TEXT),
        sa.Column("function_id", NUMBER),
        sa.Column("file_id", NUMBER, nullable=False),
        sa.Column("line", NUMBER),
        sa.Column("col", NUMBER),
        sa.Column("label", TEXT),
    )
    op.create_table(
        "warnings",
        _key("id"),
        sa.Column("option_name", TEXT, nullable=False),
        sa.Column("message", TEXT, nullable=False),
        sa.Column("function_id", NUMBER),
        sa.Column("file_id", NUMBER, nullable=False),
        sa.Column("line", NUMBER),
        sa.Column("col", NUMBER),
        sa.Column("label", TEXT),
    )


def _add_columns() -> None:
    op.add_column("files", sa.Column("host_options", TEXT))
    op.add_column("files", sa.Column("dialects_id", NUMBER, nullable=False, server_default="0"))
    op.add_column(
        "files", sa.Column("is_supported", sa.Boolean, nullable=False, server_default=sa.true())
    )
    op.add_column(
        "files", sa.Column("other_devices_id", NUMBER, nullable=False, server_default="0")
    )
    op.add_column("functions", sa.Column("occurrence", NUMBER, nullable=False, server_default="0"))
    op.add_column("functions", sa.Column("max_work_items", NUMBER))
    op.add_column("functions", sa.Column("is_settled", sa.Boolean))
    op.add_column("launches", sa.Column("local_bytes", NUMBER, nullable=False, server_default="0"))
    op.add_column("launches", sa.Column("handles_id", NUMBER, nullable=False, server_default="0"))
    op.add_column("launches", sa.Column("given_id", NUMBER, nullable=False, server_default="0"))
    op.add_column("launch_args", sa.Column("size", NUMBER, nullable=False, server_default="-1"))
    op.add_column("launch_args", sa.Column("passing", TEXT))
    op.add_column(
        "launch_args", sa.Column("handles_id", NUMBER, nullable=False, server_default="0")
    )
    op.add_column("ops", sa.Column("end_line", NUMBER))
    op.add_column("ops", sa.Column("end_col", NUMBER))
    op.add_column("problems", sa.Column("device", TEXT))
    with op.batch_alter_table("launch_args") as table:
        table.alter_column("launch_id", existing_type=NUMBER, nullable=True)


def _move_operands() -> None:
    unit = f"ops.id / {UNIT_SPAN} * {UNIT_SPAN}"
    op.execute(
        f"""INSERT INTO operands (id, op_id, position, type_id)
        SELECT {unit} + row_number() OVER (PARTITION BY {unit} ORDER BY ops.id, position) - 1,
            ops.id, position, type_id
        FROM ops JOIN type_lists ON list_id = operands_id"""
    )
    with op.batch_alter_table("ops") as table:
        table.drop_column("operands_id")
    for name in "operands", "ops", "unit_types":
        op.execute(f"INSERT INTO unit_facts (unit_id, name) SELECT id, '{name}' FROM units")
