"""What rules see inside kernels."""

import kernvet
from support import CASES, found, write

BODIES = CASES / "bodies"
TWINS = BODIES / "twins.cl"


def test_reads_and_writes_tell_kernels_apart():
    uses = "(k.name, p.is_read, p.is_written) for k in kernels for p in k.params if p.name == 'a'"
    assert {("reads_a", True, False), ("reads_b", False, True)} < set(kernvet.query(uses, TWINS))


def test_guards_tell_kernels_apart():
    stores = """(o.function.name, join(g.varies_with)) for o in ops for g in o.guards
        if o.kind == 'store' and o.param.name == 'a'"""
    assert kernvet.query(stores, TWINS) == [("guarded", "x"), ("unguarded", "")]


def test_an_access_names_its_memory():
    accesses = """(o.kind, o.param.name, o.space) for o in ops
        if o.function.name == 'wrong_fence' and o.param"""
    assert sorted(kernvet.query(accesses, TWINS)) == [
        ("load", "o", "global"),
        ("load", "t", "local"),
        ("store", "o", "global"),
        ("store", "t", "local"),
    ]


def test_each_occurrence_is_a_row():
    assert kernvet.query("count(o.kind == 'atomic' for o in ops)", BODIES / "atomics.spvasm") == [
        (5,)
    ]


def test_a_binding_is_an_attribute():
    assert kernvet.query("v.attrs['Binding'] for v in variables", BODIES / "bindings.mlir") == [
        ("1",),
        ("1",),
    ]


def test_a_launch_has_sizes():
    sizes = "(join(l.grid), join(l.block)) for l in launches"
    assert kernvet.query(sizes, BODIES / "six-faults.mlir") == [("64, 1, 1", "1, 1, 1")]


def test_a_rule_finds_a_leak_a_double_free_and_unregistered_memory():
    write(
        "kernvet.yaml",
        """
        extends: []
        rules:
          freed-once:
            for: o in ops
            where: o.name == "gpu.alloc"
            require: count(u.kind == "free" for u in o.users) == 1
            message: it is not freed once
          registered:
            for: o in ops, given in o.operands
            at: given.definition
            where: o.kind == "launch" and given.definition.name == "memref.alloc"
            require: any(u.name == "gpu.host_register" for u in given.definition.users)
            message: it is not registered
        """,
    )
    assert found(BODIES / "six-faults.mlir", rules="kernvet.yaml") == [
        ("freed-once", 22),
        ("freed-once", 23),
        ("registered", 24),
    ]
