"""A warm audit does the least work, and equals a cold one."""

import os
from pathlib import Path
from random import Random

import pytest
from store_support import faulty, on_both_databases, sql, start, units_read

import kernvet
from kernvet.engine import readers
from kernvet.engine.commands.audit.reporting import report_of
from kernvet.engine.project import Options, locate
from kernvet.engine.store import audits
from kernvet.engine.workspace import inputs, snapshot
from kernvet.engine.workspace.session import Request, Session, load_plans, open_session
from kernvet.schema.tables import tables_of
from support import write

TILE = '#include "size.h"\nkernel void k(global int *p) { local int t[SIZE]; p[0] = t[1]; }\n'
TILE_SIZES = "v.type.size for v in variables if v.name == 't'"


def tile_sizes(db, path="a.cl", **options):
    return [size for (size,) in kernvet.query(TILE_SIZES, path, db=db, **options)]


def rule(name, limit):
    return f"  {name}: {{for: k in kernels, require: len(k.params) > {limit}, message: few}}\n"


class Tree:
    """A project that changes at random."""

    def __init__(self, random):
        self.random = random
        for change in self.rules, self.definition, self.profile, self.header, *[self.kernel] * 6:
            change()
        faulty("kept.mlir")

    def change(self):
        files = [self.kernel, self.header, self.rename, self.delete, self.swap]
        self.random.choice([*files, *files, self.rules, self.definition, self.profile])()

    def pick(self, *choices):
        return self.random.choice(choices)

    def files(self):
        return sorted(p for p in Path().rglob("*.*") if p.suffix in (".cl", ".h", ".ll", ".mlir"))

    def kernel(self):
        stem, number = self.pick("a", "b", "sub/a"), self.pick(1, 2, 3)
        caller, callee = self.pick("f", "g"), self.pick("f", "g")
        if (suffix := self.pick("mlir", "cl", "ll")) == "mlir":
            faulty(f"{stem}.mlir", number)
        elif suffix == "cl":
            write(f"{stem}.cl", f"#define OWN {number}\n{TILE}")
        else:
            call = f"{{\n  call spir_func void @{callee}()\n  ret void\n}}\n"
            text = f"define spir_kernel void @k() {call}define spir_func void @{caller}() {call}"
            write(f"{stem}.ll", text + f"declare spir_func void @{callee}()\n" * (caller != callee))

    def header(self):
        size = self.pick("16", "OWN * 8", "WIDTH")
        write(Path(self.pick(".", "sub", "first", "second"), "size.h"), f"#define SIZE {size}\n")

    def movable(self):
        return self.pick(*[p for p in self.files() if p.name != "kept.mlir"], Path("none.h"))

    def rename(self):
        if (path := self.movable()).exists():
            Path("sub").mkdir(exist_ok=True)
            path.replace(Path(self.pick(".", "sub"), self.pick(path.name, f"b{path.suffix}")))

    def delete(self):
        self.movable().unlink(missing_ok=True)

    def swap(self):
        """An edit that keeps the size and the time."""
        path = self.pick(*self.files())
        before = path.stat()
        path.write_text(path.read_text().translate(str.maketrans("1246", "2164")))
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))

    def rules(self):
        defines = self.pick("{WIDTH: 4}", "{WIDTH: 9}", "{WIDTH: 4}, {WIDTH: 9}")
        write(
            "kernvet.yaml",
            f"""
            extends: [shared.yaml]
            profiles: [device.yaml]
            target: {self.pick("opencl", "vulkan")}
            exclude: [{self.pick("sub", "nothing", "nothing")}]
            sources: [{{glob: "*.cl", include: [first, second], defines: [{defines}]}}]
            mappings: {{sizes: {{least: {self.pick(20, 90)}}}}}
            rules:
              launch-arity: {{severity: {self.pick("error", "note", "off")}}}
              barriers:
                for: o in ops
                require: o.kind != "{self.pick("store", "load", "call")}"
                message: "{{o.name}}"
              tile:
                for: k in kernels, f in k.reachable, v in f.variables
                require: v.type.size {self.pick("<", ">")} sizes["least"] + extra(k)
                message: "{{v.type.size}} bytes, {{len(types)}} types, {{k.module.target}}"
            """,
        )

    def definition(self):
        write("shared.yaml", f"define:\n  extra(k): {self.pick(0, 50)} * len(k.params)\n")

    def profile(self):
        write("device.yaml", f"name: small\nlocal_mem_size: {self.pick(8, 40, 200)}\n")


@on_both_databases
@pytest.mark.parametrize("seed", range(int(os.environ.get("KERNVET_TEST_SEEDS", 1))))
def test_warm_equals_cold_whatever_changes(db, seed):
    tree, reports = Tree(Random(f"{db[:4]} {seed}")), set()
    for _ in range(14):
        tree.change()
        options = {"ignore": tree.pick((), (), ["tile"]), "target": tree.pick(None, None, "vulkan")}
        warm = kernvet.audit(".", db=db, **options)
        assert warm == kernvet.audit(".", db=":memory:", **options)
        assert warm == kernvet.audit(".", db=db, **options)
        reports.add(tuple(warm.findings))
    assert len(reports) > 3


@on_both_databases
def test_only_a_changed_file_is_read_again(db):
    for name in "abc":
        faulty(f"{name}.mlir")
    kernvet.audit(".", db=db)
    Path("a.mlir").touch()
    faulty("b.mlir", 8)
    kernvet.audit(".", db=db)
    assert units_read(db) == 4


@on_both_databases
def test_editing_a_rule_reads_no_file_and_runs_no_other_rule(db, monkeypatch):
    faulty("a.mlir")
    write("kernvet.yaml", f"rules:\n{rule('one', 0)}{rule('two', 0)}")
    kernvet.audit(".", db=db)
    ran, run = [], Session._run
    monkeypatch.setattr(Session, "_run", lambda s, *a: ran.append(a[1]) or run(s, *a))
    write("kernvet.yaml", f"# moved down\nrules:\n{rule('one', 0)}{rule('two', 5)}")
    assert [f.rule for f in kernvet.audit(".", db=db).findings] == ["two", "launch-arity"]
    assert (ran, units_read(db)) == (["two:"], 1)


def test_an_unchanged_audit_loads_neither_sqlalchemy_nor_a_reader():
    faulty("a.mlir")
    heavy = "sqlalchemy", "kernvet.engine.rules.program", "kernvet.engine.readers.mlir"
    cold = start("audit").communicate()
    warm = start("audit", before=f"import sys; sys.modules |= dict.fromkeys({heavy})").communicate()
    assert warm == cold
    assert "launch-arity" in warm[0]


def test_a_new_reader_reads_all_again(db, monkeypatch):
    faulty("a.mlir")
    kernvet.audit(".", db=db)
    monkeypatch.setattr(inputs, "reader_version", lambda: "next")
    kernvet.audit(".", db=db)
    assert units_read(db) == 2


def test_a_header_counts_when_it_changes_arrives_or_hides_another(db):
    write("a.cl", TILE)
    write("plain.cl", "kernel void k() {}")
    options = {"db": db, "path": ".", "include": ["include"]}
    assert tile_sizes(**options) != [8]
    for header, size in ("include/size.h", 2), ("include/size.h", 3), ("size.h", 4):
        write(header, f"#define SIZE {size}")
        assert tile_sizes(**options) == [4 * size]
    assert units_read(db) == 5


@on_both_databases
def test_two_checkouts_do_not_borrow_each_others_headers(db, monkeypatch, tmp_path):
    for size in 2, 3:
        write(tmp_path / f"{size}/kernels/size.h", f"#define SIZE {size}")
        monkeypatch.chdir(write(tmp_path / f"{size}/kernels/a.cl", TILE).parent)
        assert tile_sizes(db) == [4 * size]


def test_a_file_that_changes_after_it_was_hashed_is_stored_under_what_was_read(db, monkeypatch):
    write("size.h", "#define SIZE 1")
    write("a.cl", TILE)
    tile_sizes(db)
    hashed, read = TILE.replace("SIZE", "2"), TILE.replace("SIZE", "3")
    write("a.cl", hashed)
    with monkeypatch.context() as patch:
        content_of = snapshot.content_of
        patch.setattr(snapshot, "content_of", lambda p: [content_of(p), write(p, read)][0])
        assert tile_sizes(db) == [12]
    write("a.cl", hashed)
    assert tile_sizes(db) == [8]


def test_a_header_that_changes_while_it_is_read_is_read_again(db, monkeypatch):
    write("a.cl", TILE)
    write("size.h", "#define SIZE 2")
    read = readers.read
    monkeypatch.setattr(
        readers, "read", lambda *a: [read(*a), write("size.h", "#define SIZE 3")][0]
    )
    assert tile_sizes(db) == [12]


def row_counts(db):
    names = [table.name for table in tables_of("unit", "on demand", "shared", "cache")]
    return {name: sql(db, f"SELECT count(*) FROM {name}")[0][0] for name in names}


@on_both_databases
def test_the_database_does_not_grow_with_edits_renames_or_new_rules(db):
    counts = []
    for step in range(12):
        path = faulty(f"a{step}.mlir", extent=100 + step, functions=5)
        write("kernvet.yaml", f"extends: []\nrules:\n{rule(f'rule{step}', 1)}")
        kernvet.audit(".", db=db)
        path.unlink()
        counts.append(row_counts(db))
    assert counts[-1] == counts[5]
    assert counts[-1]["units"] == audits.MOST_PER_SCOPE


@on_both_databases
def test_a_sweep_leaves_exactly_the_shared_rows_that_a_cold_audit_stores(db, monkeypatch):
    monkeypatch.setattr(audits, "MOST_PER_SCOPE", 1)
    monkeypatch.setattr("kernvet.engine.store.garbage._SWEEP_SHARE", 0)
    cases = Path(__file__).parents[1] / "cases"
    faulty("a.mlir", 77, functions=5)
    kernvet.query("len(types) + len(ops)", [cases, "a.mlir"], db=db)
    faulty("a.mlir", 78)
    for place in db, "cold.db":
        kernvet.query("len(types) + len(ops)", [cases, "a.mlir"], db=place)
    for table in (table.name for table in tables_of("shared")):
        assert set(sql(db, f"SELECT * FROM {table}")) == set(
            sql("cold.db", f"SELECT * FROM {table}")
        )


def test_audits_of_single_files_are_bounded_and_keep_the_whole_tree(db, monkeypatch):
    monkeypatch.setattr("kernvet.engine.store.sqlite.Sqlite.most_audits", 2)
    for name in "abc":
        faulty(f"tree/{name}.mlir")
    kernvet.query("1", "tree", db=db)
    for step in range(6):
        kernvet.query("1", faulty(f"{step}.mlir"), db=db)
    assert row_counts(db)["units"] == 3 + 2


def test_units_that_were_not_used_for_long_are_deleted(db):
    kernvet.query("1", faulty("a.mlir"), db=db)
    sql(db, "UPDATE audits SET used_at = 0")
    kernvet.query("1", faulty("b.mlir"), db=db)
    assert sql(db, "SELECT path FROM files") == [("b.mlir",)]


def displace(db, first=50):
    for extent in range(first, first + 1 + audits.MOST_PER_SCOPE):
        faulty("a.mlir", extent)
        kernvet.query("1", ".", db=db)
    faulty("a.mlir")


@on_both_databases
def test_a_running_audit_keeps_seeing_units_that_another_collects(db):
    faulty("a.mlir")
    project = locate(".", Options(db=db))
    with open_session(project, load_plans(project), Request()) as session:
        displace(db)
        assert [finding.rule for finding in report_of(session, ["launch-arity"]).findings] == [
            "launch-arity"
        ]
        assert session.query("k.params[0].type.spelling for k in kernels") == [("memref<4xf32>",)]
    displace(db, 60)
    assert not sql(db, "SELECT 1 FROM types WHERE spelling = 'memref<4xf32>'")


@on_both_databases
def test_units_collected_just_after_they_were_found_are_read_again(db, monkeypatch):
    faulty("a.mlir")
    kernvet.audit(".", db=db)
    record = snapshot.Snapshot._record

    def displaced(found):
        record(found)
        monkeypatch.setattr(snapshot.Snapshot, "_record", record)
        displace(db)

    monkeypatch.setattr(snapshot.Snapshot, "_record", displaced)
    assert [finding.rule for finding in kernvet.audit(".", db=db).findings] == ["launch-arity"]
    assert units_read(db) == 3 + audits.MOST_PER_SCOPE


def test_a_small_audit_whose_plan_is_cached_loads_no_compiler():
    faulty("a.mlir")
    first = start("audit", "--db=:memory:").communicate()
    heavy = "sqlalchemy", "networkx", "kernvet.engine.rules.program"
    before = f"import sys; sys.modules |= dict.fromkeys({heavy})"
    assert start("audit", "--db=:memory:", before=before).communicate() == first


@on_both_databases
def test_facts_are_stored_once_a_query_asks_for_them(db, monkeypatch):
    faulty("a.mlir"), faulty("b.mlir")
    kernvet.audit(".", db=db)
    assert row_counts(db)["ops"] == 0
    kinds = "o.kind for f in functions if f.file.name == 'a.mlir' for o in f.ops"
    found = kernvet.query(kinds, ".", db=db)
    assert ("launch",) in found
    counts = row_counts(db)
    assert (counts["unit_facts"], counts["op_guards"]) == (2, 0)
    monkeypatch.setattr(readers, "read", None)
    assert kernvet.query(kinds, ".", db=db) == found


def test_a_file_that_changes_before_its_facts_are_made_is_an_error(db):
    project = locate(faulty("a.mlir"), Options(db=db))
    with open_session(project, load_plans(project), Request()) as session:
        faulty("a.mlir", 9)
        with pytest.raises(kernvet.KernvetError, match=r"a\.mlir changed meanwhile"):
            session.query("o.name for o in ops")


def test_a_damaged_or_unwritable_plan_cache_costs_only_time(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    write("kernvet.yaml", f"extends: []\nrules:\n{rule('one', 5)}")
    expected = kernvet.audit(faulty("a.mlir"))
    assert expected.findings
    for plan in Path("cache/kernvet/plans").iterdir():
        plan.write_bytes(plan.read_bytes()[:99])
    assert kernvet.audit("a.mlir") == expected
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "a.mlir"))
    assert kernvet.audit("a.mlir") == expected


@on_both_databases
def test_a_set_is_in_the_order_of_paths_whatever_was_read_first(db):
    files = "join({k.file for k in kernels})"
    operands = "v.op.file.name for v in {v for o in ops for v in o.operands}"
    for name in "ba":
        faulty(f"{name}.mlir")
        answers = [kernvet.query(query, ".", db=db) for query in (files, operands)]
    assert answers == [[("a.mlir, b.mlir",)], [("a.mlir",)] * 6 + [("b.mlir",)] * 6]
