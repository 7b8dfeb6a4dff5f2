"""A cached plan serves only the rules that it was compiled from, and only where it was written."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from store_support import faulty

import kernvet
from kernvet.engine.rules import plan_cache, plans
from kernvet.engine.rules.diagnostics import Text
from kernvet.engine.rules.loading import load_rules
from kernvet.engine.rules.plan import Plan
from kernvet.engine.rules.ruleset import Definition
from kernvet.engine.rules.sql.planner import Planner
from kernvet.schema.tables import TABLES
from support import write

QUERY = "is_kernel(f) for f in functions"


@pytest.fixture
def compilations(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    seen, planner = [], plans._planner
    monkeypatch.setattr(plans, "_planner", lambda *args: seen.append(args) or planner(*args))
    return seen


def plan(ruleset=None):
    return plans.Plans(ruleset or load_rules(None)).queries("sqlite", [QUERY])


@pytest.mark.parametrize("section", ["definitions", "helpers"])
def test_a_changed_built_in_definition_is_compiled_again(section, compilations):
    assert plan() == plan()
    ruleset = load_rules(None)
    definitions = getattr(ruleset, section)
    old = definitions.get("is_kernel") or next(iter(definitions.values()))
    body = Text(f"({old.body.value})", old.body.span)
    definitions[old.name] = Definition(old.head, old.name, old.params, body)
    plan(ruleset)
    assert len(compilations) == 2


POLICY = """
    extends: []
    mappings: {{most: {{local: {most}}}, least: {{local: {least}}}}}
    define:
      limit: most["local"]
      is_long(f): len(f.name) > {length}
      {replacement}
    rules:
      direct: {{for: f in functions, require: not is_long(f), message: {message}}}
      indirect: {{for: f in functions, require: f.line < limit, message: m}}
      derived: {{for: k in kernels, require: 'k.line > least["local"]', message: m}}
      device: {{for: "f in functions, d in devices", require: d.local_mem_size, message: m}}
"""


def test_an_edit_compiles_only_the_rules_that_it_reaches(compilations, monkeypatch):
    added, add = [], Planner.add_rule
    monkeypatch.setattr(
        Planner, "add_rule", lambda p, rule, **o: added.append(rule.id) or add(p, rule, **o)
    )

    def compiled(profiles=(), **edits):
        values = {"most": 9, "least": 1, "length": 3, "message": "m", "replacement": ""} | edits
        added.clear()
        ruleset = load_rules(write("kernvet.yaml", POLICY.format(**values)), profiles)
        plans.Plans(ruleset).rules("sqlite")
        return set(added) - {"incomplete-read"}

    assert compiled() == {"direct", "indirect", "derived", "device"}
    assert compiled() == compiled(replacement="unused: '1'") == set()
    assert compiled(message="other") == compiled(length=4) == {"direct"}
    assert compiled(most=10) == compiled(most=9.0) == {"indirect"}
    assert compiled(least=2) == compiled(replacement="is_kernel(f): f.line > 1") == {"derived"}
    assert compiled(["opencl-1.2"]) == {"device"}
    assert compiled(["opencl-3.0"]) == set()


def test_an_edit_to_what_a_replacement_uses_reaches_built_in_rules_and_queries():
    write("a.mlir", "func.func @a() { return }\nfunc.func @bb() { call @bb() : () -> () return }")
    for length, recursions in (1, 0), (2, 1):
        definitions = f"is_kernel(f): is_ours(f), is_ours(f): len(f.name) <= {length}"
        write("kernvet.yaml", f"define: {{{definitions}}}")
        report = kernvet.audit("a.mlir", select=["recursion"])
        assert (report.kernels, len(report.findings)) == (length, recursions)


def test_hashes_are_the_same_in_every_process_and_beside_any_other_rule():
    write("kernvet.yaml", "rules: {own: {for: k in kernels, require: local_bytes(k), message: m}}")
    script = """if True:
        import json, pathlib
        from kernvet.engine.rules import loading, program
        ruleset = loading.load_rules(pathlib.Path("kernvet.yaml"))
        print(json.dumps(program.check_rules(ruleset).hashes()))
    """
    printed = subprocess.check_output([sys.executable, "-c", script])
    assert plans.Plans(load_rules(None)).program.hashes().items() < json.loads(printed).items()


def test_each_rule_is_cached_with_all_that_it_needs():
    cached = plans.Plans(load_rules(None, ["opencl-1.2"]))
    whole = cached.rules("sqlite")
    for name, hash_ in cached._hashes.items():
        part = plan_cache.PlanCache().read(("sqlite", hash_), Plan)
        steps = [step for procedure in part.procedures.values() for step in procedure.steps]
        tables = {table for step in steps for table in (*step.tables, *step.sources)}
        assert tables <= {*part.columns, *TABLES}, name
        assert tables & TABLES.keys() & whole.providers.keys() <= part.providers.keys(), name


def test_plans_that_a_checkout_brought_along_are_not_used(compilations, monkeypatch, tmp_path):
    plan()
    shutil.copytree("cache", "clone/.cache")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "clone/.cache"))
    plan(), plan()
    assert len(compilations) == 2


def test_a_relative_cache_folder_is_ignored(compilations, monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", "relative")
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    plan(), plan()
    assert (len(compilations), Path("relative").exists()) == (1, False)


def test_a_user_without_a_home_has_no_cache(monkeypatch):
    monkeypatch.delenv("XDG_CACHE_HOME")
    monkeypatch.setattr("os.path.expanduser", lambda path: path)
    assert plan().queries
    assert not Path("~").exists()


def test_only_plans_are_deleted_to_make_room(compilations, monkeypatch):
    monkeypatch.setattr(plan_cache, "_MOST_FILES", 1)
    other = faulty("cache/kernvet/plans/a.mlir")
    for query in "1", "2":
        plans.Plans(load_rules(None)).queries("sqlite", [query])
    assert other.exists()
    assert len(list(other.parent.glob("?" * 32))) == 1


def test_equal_definitions_for_two_kinds_of_row_do_not_share_a_table():
    Path("kernvet.yaml").write_text("extends: []\ndefine:\n  mapped_space(x): \"'local'\"\n")
    query = "(p.space, len([a.space for l in launches for a in l.args if a.space])) for p in params"
    assert kernvet.query(query, faulty("a.mlir")) == [("local", 0)] * 3
