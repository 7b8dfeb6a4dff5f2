import json
from pathlib import Path

import pytest
from samples import launcher, outcome

from kernvet import Finding, Location
from kernvet.engine.reports.fingerprints import digest
from kernvet.engine.reports.wording import normalized_message
from support import cli, write


def accept():
    assert cli("audit", "--write-baseline", "base.json").exit_code == 0
    return Path("base.json").read_text()


def new_faults(*args):
    return [(path, line) for _, path, line in outcome("audit", *args, "--baseline", "base.json")[1]]


def test_the_file_has_one_sorted_entry_a_line_and_no_line_numbers():
    write("b.mlir", launcher("i64", "i32"))
    write("a.mlir", launcher("i32"))
    before = accept()
    entries = json.loads(before)["findings"]
    assert [entry["path"] for entry in entries] == ["a.mlir", "b.mlir", "b.mlir"]
    assert len(before.splitlines()) == 5
    write("b.mlir", "// Moved.\n" + launcher("i32", "i64").replace("  ", "\t"))
    assert accept() == before


def test_of_two_like_faults_the_added_one_is_shown():
    write("a.mlir", launcher("i32"))
    accept()
    write("a.mlir", launcher("i32", "i32").replace("(%n, %n, %n)", "(%m, %n, %n)", 1))
    assert new_faults() == [("a.mlir", 8)]


def test_a_mended_fault_excuses_no_other():
    write("a.mlir", launcher("i32"))
    accept()
    write("a.mlir", launcher("i64"))
    write("b.mlir", launcher("i32"))
    assert new_faults() == [("a.mlir", 8), ("b.mlir", 8)]


def test_a_copy_is_new_and_a_renamed_file_is_not():
    write("my kernels/a b.mlir", launcher("i32"))
    accept()
    write("a copy.mlir", launcher("i32"))
    assert new_faults() == new_faults("a copy.mlir") == [("a copy.mlir", 8)]
    Path("my kernels").rename("z")
    assert new_faults() == [("a copy.mlir", 8)]
    Path("z/a b.mlir").unlink()
    assert new_faults() == []


def test_what_was_not_audited_is_not_called_mended():
    write("a.mlir", launcher("i32"))
    write("b.mlir", launcher("i64"))
    accept()
    write("b.mlir", launcher("f32"))
    assert "1 mended" in cli("audit", "--baseline", "base.json").stdout
    assert "mended" not in cli("audit", "a.mlir", "--baseline", "base.json").stdout
    assert "mended" not in cli("audit", "--ignore", "launch", "--baseline", "base.json").stdout


def test_entries_that_can_match_nothing_do_no_harm():
    write("a.mlir", launcher("i32"))
    document = json.loads(accept())
    document["findings"][0] |= {"path": "x" * 5000, "message": "\ud800"}
    write("base.json", json.dumps(document))
    assert new_faults() == [("a.mlir", 8)]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (None, "cannot read the baseline"),
        ("", "base.json:1:1: this baseline is not JSON"),
        ('{"kernvet_baseline": 1, "findings": [\n<<<<<<< HEAD', "base.json:2:1"),
        ('{"version": 1, "findings": []}', "not a baseline"),
        ('{"kernvet_baseline": 1, "findings": [{"path": "a"}]}', "not a baseline"),
        ('{"kernvet_baseline": 3, "findings": []}', "version 3"),
        pytest.param("[" * 100_000, "not a baseline", id="deep"),
    ],
)
def test_a_bad_baseline_is_refused(text, said):
    write("a.mlir", launcher())
    if text is not None:
        write("base.json", text)
    result = cli("audit", "--baseline", "base.json")
    assert result.exit_code == 2
    assert said in result.stderr


@pytest.mark.parametrize(
    ("one", "other", "alike"),
    [
        ("declared at k.mlir:4, takes f32", "declared at src/j-1.MLIR:90, takes f32", True),
        ("(unnamed struct at /a/b.h:3:9)", "(unnamed struct at c.h:1:1)", True),
        ("defined in a.spv", "defined in lib/b.spv", True),
        ("the variable %12 holds", "the variable %407 holds", True),
        ("is global float *", "is global float*", True),
        ("parameter 1 (flag) is bool", "parameter 2 (flag) is bool", True),
        ("parameter 1 is bool", "parameter 2 is bool", False),
        ("takes 40000 bytes", "takes 50000 bytes", False),
        ("lacks 'a.h'", "lacks 'b.h'", False),
        ("uses memref.load", "uses memref.store", False),
    ],
)
def test_entries_see_the_fault_and_not_its_place(one, other, alike):
    prints = [
        digest(normalized_message(Finding("rule", "error", message, Location(path, line))))
        for message, path, line in [(one, "a.cl", 1), (other, "b.cl", 2)]
    ]
    assert (prints[0] == prints[1]) == alike


def kernel(size, name="flag"):
    return (
        f"kernel void k(global int *p,\n  bool {name}) {{\n  local int t[{size}];\n  *p = *t;\n}}"
    )


def prints():
    findings = json.loads(cli("audit", "--format", "json", *RULES).stdout)["findings"]
    return [finding["fingerprint"] for finding in findings]


RULES = "--select", "kernel-param,device-local-memory", "--profile", "opencl-1.2"
REWORDED = """
    rules:
      kernel-param: {message: "a host cannot set this"}
      device-local-memory: {message: "{d} has {d.local_mem_size} bytes; {k} wants {local_bytes(k)}"}
"""


def test_rewording_makes_no_finding_new():
    write("k.cl", kernel(10_000))
    cli("audit", "--write-baseline", "base.json", *RULES)
    before = prints()
    write("kernvet.yaml", REWORDED)
    write("k.cl", "// Moved.\n" + kernel(10_000).replace(",\n ", ","))
    assert (new_faults(*RULES), prints(), len(before)) == ([], before, 2)


@pytest.mark.parametrize("rules", ["version: 1", REWORDED], ids=["same", "reworded"])
def test_a_different_fault_in_the_same_place_is_new(rules):
    write("k.cl", kernel(10_000))
    cli("audit", "--write-baseline", "base.json", *RULES)
    write("kernvet.yaml", rules)
    write("k.cl", kernel(20_000, "other"))
    assert len(new_faults(*RULES)) == 2


def test_while_the_wording_stands_every_word_counts():
    rule = "{for: 'k in kernels, p in k.params', require: p.index == 0, message: '{p} is extra'}"
    write("kernvet.yaml", f"rules: {{extra: {rule}}}")
    write("k.cl", kernel(1))
    accept()
    write("k.cl", kernel(1, "other"))
    assert new_faults("--select", "extra") == [("k.cl", 1)]
