import sqlite3

import pytest
from postgres_server import new_database
from sqlalchemy import inspect
from store_support import on_both_databases

import kernvet
from kernvet.engine.ir.identity import type_id
from kernvet.engine.ir.types import Member, Type
from kernvet.engine.store.database import migrate, open_database, sqlalchemy_connection
from kernvet.migrations import VERSION_TABLE
from kernvet.schema import REVISION
from kernvet.schema.catalog import ROWS
from kernvet.schema.tables import TABLES
from support import CASES, CHECKOUT, write


def layout(connection):
    """A migration adds its columns at the end, so their order does not count."""
    built = inspect(connection)
    return {
        table: (
            {(c["name"], str(c["type"]), c["nullable"]) for c in built.get_columns(table)},
            built.get_pk_constraint(table)["constrained_columns"],
            {(index["name"], *index["column_names"]) for index in built.get_indexes(table)},
        )
        for table in set(built.get_table_names()) - {VERSION_TABLE}
    }


@on_both_databases
def test_the_migrations_build_the_live_tables(db):
    with open_database(db) as created:
        created.prepare()
        expected = layout(sqlalchemy_connection(created.driver))
    with open_database(new_database() if "://" in db else "migrated.db") as migrated:
        migrate(connection := sqlalchemy_connection(migrated.driver))
        assert layout(connection) == expected
        assert migrated.driver.run(f"SELECT * FROM {VERSION_TABLE}") == [(REVISION,)]


def test_each_list_of_the_catalog_names_real_columns():
    listings = [field.type.listing for row in ROWS.values() for field in row.fields.values()]
    for listing in filter(None, listings):
        assert {listing.owner, listing.value, listing.order} <= {
            *TABLES[listing.table].column_names
        }


def test_every_field_can_be_queried():
    paths = {"member": "t in types for x in t.members", "argument": "l in launches for x in l.args"}
    paths |= {"operand": "o in ops for x in o.operands", "launch": "x in launches"}
    paths |= {"search": "x in searches", "event": "c in conflicts for x in [c.other]"}
    paths |= {"call_argument": "c in calls for x in c.args"}
    write("cut.mlir", "module {")
    write("warned.cl", "kernel void k(global int *x) { int a[2]; a[2] = 1; *x = a[0] / 0; }")
    folders = [CASES / "core", CASES / "run", CHECKOUT / "examples/faults", "."]
    for kind, row in ROWS.items():
        columns = ", ".join(f"x.{name}" for name in row.fields)
        query = f"({columns}) for {paths.get(kind, f'x in {kind}s')}"
        assert kernvet.query(query, folders) or kind in (
            "device",
            "requirement",
            "directive",
        )


def test_equal_types_of_two_files_are_stored_once():
    write("a.mlir", "func.func private @f(memref<4xf32, 0>)")
    write("b.mlir", "!t = memref<4 x f32>\nfunc.func private @g(!t)")
    kernvet.audit(".", db="types.db")
    rows = sqlite3.connect("types.db").execute("SELECT spelling FROM types WHERE kind = 'memref'")
    assert rows.fetchall() == [("memref<4xf32>",)]


def linked_list(payload):
    node = Type("struct", "struct node", name="node")
    pointer = Type("pointer", "struct node *", element=node)
    node.complete([Member(pointer, "next"), Member(Type("int", payload))], 16, 8)
    return node, pointer


@pytest.mark.parametrize("names", ["abc", "aaa", "aab"])
def test_a_ring_of_structs_has_the_same_ids_from_any_start(names):
    def ids(start):
        structs = [Type("struct", name) for name in names]
        for struct, following in zip(structs, [*structs[1:], structs[0]], strict=True):
            struct.complete([Member(Type("pointer", "*", element=following))], 8, 8)
        type_id(structs[start])
        return [struct.id for struct in structs]

    assert ids(0) == ids(1) == ids(2)
    assert len(set(ids(0))) == (1 if names == "aaa" else 3)


def test_the_id_of_a_recursive_type_does_not_depend_on_the_order_of_visits():
    forward, backward = linked_list("int"), linked_list("int")
    assert [type_id(t) for t in forward] == [type_id(t) for t in reversed(backward)][::-1]
    assert type_id(linked_list("long")[1]) != type_id(forward[1])
