"""A rule runs where its file is read, if that gives the same findings."""

import os
from pathlib import Path
from random import Random

import pytest
from store_support import faulty, on_both_databases

import kernvet
from kernvet.engine.project import Options, locate
from kernvet.engine.workspace.session import Session, load_plans
from support import write


def planned():
    return load_plans(locate(".", Options(profiles=["opencl-1.2"]))).rules("sqlite")


def write_rules(**rules):
    entries = "".join(
        f"  {name}:\n    for: {loops}\n    require: {test}\n    message: broken\n"
        for name, (loops, test) in rules.items()
    )
    definitions = (
        "define:\n  has_problems(f): any(e.function == f for e in problems)\n"
        "  problems_of(f): '[e for e in problems if e.function == f]'\n"
    )
    write("kernvet.yaml", f"extends: []\n{definitions}rules:\n{entries}")


@pytest.mark.parametrize(
    ("loops", "test", "expected"),
    [
        ("k in kernels, p in k.params", "p.type.size < 4", True),
        ("k in kernels, d in devices", "len(k.reachable) < 3", True),
        ("c in calls", "c.callee.has_body", True),
        ("f in functions", "any(e.function == f and e.line == 1 for e in problems)", True),
        ("o in ops", "any(o.line > 1 and m.file.origin == o.file for m in modules)", True),
        ("f in functions", "any(e.function == f or e.line == 1 for e in problems)", False),
        ("o in ops", "any(e.function == o.function for e in problems)", False),
        ("o in ops", "any(e.function == o.function for e in problems if e.function)", True),
        ("o in ops", "any(e.function == o.function for e in problems if e.param)", False),
        ("f in functions", "any(g.name == f.name for g in functions)", False),
        ("f in functions", "any(g.result == f.result for g in functions)", False),
        ("f in functions", "any(g == h for g in functions for h in functions)", False),
        ("f in functions, g in functions", "f == g", False),
        ("f in functions", "len(types) < 9", False),
        ("p in params", "p.type.first_file == p.file", False),
        ("f in functions", "set(f.reachable) == [g for g in functions]", False),
        ("o in ops", "any(e.function.module == o.function.module for e in problems)", False),
        ("o in ops", "any(e.function.module == o.module for e in problems)", True),
        ("o in ops", "any(e.function == next(o.module.functions) for e in problems)", False),
        ("p in params", "has_problems(p.function)", True),
        ("o in ops", "has_problems(o.param.function)", False),
        ("f in functions", "len({e.line for e in problems_of(f)}) < 2", True),
        ("f in functions", "any(e.line > 1 for g in functions for e in problems_of(g))", False),
    ],
)
def test_which_rules_stay_in_their_file(loops, test, expected):
    write_rules(tried=(loops, test))
    assert planned().queries["tried:"].stays_in_file == expected


def test_the_built_in_rules_stay_in_their_file():
    across = {name for name, q in planned().queries.items() if not q.stays_in_file}
    # These join a host with its kernels, or one reading of a file with the others.
    joining = "(links)", "launch-", "not-audited", "assumed-setting"
    assert {name for name in across if not name.startswith(joining)} == {
        "device-local-memory:launch",
        "device-local-memory:dynamic",
    }
    assert not [name for name in across if name.startswith("launch-") and name.endswith(":launch")]


@pytest.fixture
def files_seen(monkeypatch):
    """The most units on which the main process ran each rule."""
    seen, run = {}, Session._run

    def counted(session, plan, name, unit_ids, links):
        if name.endswith(":"):
            seen[name[:-1]] = max(seen.get(name[:-1], 0), len(unit_ids))
        return run(session, plan, name, unit_ids, links)

    monkeypatch.setattr(Session, "_run", counted)
    return seen


@on_both_databases
def test_the_main_process_runs_only_the_rule_that_crosses_files(db, files_seen):
    write_rules(own=("p in params", "p.type.size != 16"), wide=("k in kernels", "len(kernels) < 3"))
    for name in range(6):
        faulty(f"{name}.mlir")
    kernvet.audit(".", db=db)
    for name in range(2):
        faulty(f"{name}.mlir", extent=5)
        files_seen.clear()
        warm = kernvet.audit(".", db=db)
        assert files_seen == {"wide": 6}
        assert warm == kernvet.audit(".", db=":memory:")


def test_a_finding_in_a_header_stays_while_any_file_includes_it():
    write_rules(named=("f in functions", "f.name != 'helper'"))
    write("shared.h", "int helper(void) { return 1; }")
    for name in "ab":
        write(f"{name}.cl", '#include "shared.h"\nkernel void k() { helper(); }')
    for name in range(4):
        faulty(f"{name}.mlir")
    for name in "ab":
        assert [finding.path for finding in kernvet.audit(".").findings] == ["shared.h"]
        Path(f"{name}.cl").unlink()
    assert not kernvet.audit(".").findings


def llvm_file(random):
    own, other = random.sample("fghijkl", 2)
    call = f"call spir_func void @{other}()" * (random.random() < 0.5)
    definition = f"define spir_func void @{own}() {{\n{call}\nret void\n}}"
    return f"declare spir_func void @{other}()\n{definition}"


@on_both_databases
@pytest.mark.parametrize("seed", range(int(os.environ.get("KERNVET_TEST_SEEDS", 1))))
def test_warm_equals_cold_while_calls_come_and_go_between_files(db, seed, files_seen):
    random, reaches = Random(f"{db[:4]} {seed}"), set()
    write_rules(
        unresolved=("c in calls", "c.callee.has_body"),
        uncalled=("f in functions", "f.callers or not f.has_body"),
        deep=("f in functions", "len(f.reachable) < 3 and not f.in_cycle"),
    )
    for name in range(3):
        write(f"{name}.ll", llvm_file(random))
    for _ in range(20):
        path = write(f"{random.randrange(9)}.ll", llvm_file(random))
        if random.random() < 0.15:
            path.unlink()
        files_seen.clear()
        warm = kernvet.audit(".", db=db)
        reaches.add(files_seen.get("deep", 0) > 1)
        assert warm == kernvet.audit(".", db=":memory:")
        unresolved = kernvet.query(
            "(c.file.path, c.line) for c in calls if not c.callee.has_body", "."
        )
        assert [(f.path, f.line) for f in warm.findings if f.rule == "unresolved"] == unresolved
    assert reaches == {True, False}


def test_files_that_share_a_batch_are_not_linked_by_that():
    """Of two definitions neither is the callee, though a worker may see only one."""
    write_rules(unresolved=("c in calls", "c.callee.has_body"))
    write("a.ll", "declare void @f()\ndefine void @g() {\n  call void @f()\n  ret void\n}")
    for name in "bc":
        write(f"{name}.ll", "define void @f() {\n  ret void\n}")
        assert len(kernvet.audit(".").findings) == (name == "c")
