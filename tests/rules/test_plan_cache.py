"""A cached plan serves only the rules that it was compiled from, and only where it was written."""

import shutil
from pathlib import Path

import pytest
from store_support import faulty

import kernvet
from kernvet.engine.rules import plans
from kernvet.engine.rules.diagnostics import Text
from kernvet.engine.rules.loading import load_rules
from kernvet.engine.rules.ruleset import Definition

QUERY = "is_kernel(f) for f in functions"


@pytest.fixture
def compilations(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    seen, compiled = [], plans._compiled
    monkeypatch.setattr(plans, "_compiled", lambda *args: seen.append(args) or compiled(*args))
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
    monkeypatch.setattr(plans, "_MOST_PLANS", 1)
    other = faulty("cache/kernvet/plans/a.mlir")
    for query in "1", "2":
        plans.Plans(load_rules(None)).queries("sqlite", [query])
    assert other.exists()
    assert len(list(other.parent.glob("?" * 32))) == 1


def test_equal_definitions_for_two_kinds_of_row_do_not_share_a_table():
    Path("kernvet.yaml").write_text("extends: []\ndefine:\n  mapped_space(x): \"'local'\"\n")
    query = "(p.space, len([a.space for l in launches for a in l.args if a.space])) for p in params"
    assert kernvet.query(query, faulty("a.mlir")) == [("local", 0)] * 3
