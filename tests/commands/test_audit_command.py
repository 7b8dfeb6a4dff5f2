import json
import shutil
from pathlib import Path

import pytest

import kernvet
from support import CASES, cli, write

FAULTY = CASES / "core/launch/bad_several_faults.mlir"


def audited(*paths):
    return [path for (path,) in kernvet.query("f.path for f in files", paths)]


def test_text_shows_source_caret_help_and_summary():
    shutil.copy(CASES / "core/launch/bad_global_with_other_shape.mlir", "k.mlir")
    result = cli("audit")
    assert result.exit_code == 1
    for part in (
        "error[launch-type]: argument 0 of the launch of @kernels::@sum is memref<256xf32>",
        "declared at k.mlir:4, takes memref<?xf32, #gpu.address_space<global>>",
        "   10 |     gpu.launch_func @kernels::@sum",
        "|     ^^^^^^^^^^^^^^^",
        "help: Cast the argument",
        "Read 1 file (1 mlir): 1 kernel, 1 launch.",
    ):
        assert part in result.stdout


def test_json_has_the_documented_shape():
    shutil.copy(FAULTY, "k.mlir")
    write("cut.mlir", "module {")
    report = json.loads(cli("audit", ".", "--format", "json").stdout)
    assert report["version"] == 1
    assert {
        "files": 2,
        "kernels": 4,
        "launches": 5,
        "undecided": 0,
        "partial_files": 1,
    }.items() <= report["summary"].items()
    expected = {
        "rule": "launch-arity",
        "severity": "error",
        "path": "k.mlir",
        "line": 21,
        "column": 5,
        "function": "host",
    }
    assert expected.items() <= report["findings"][1].items()


@pytest.mark.parametrize(
    ("options", "status"),
    [
        ([], 1),
        (["--fail-on", "never"], 0),
        (["--select", "psb-"], 0),
        (["--ignore", "launch-type,launch-arity"], 1),
        (["--ignore", "launch"], 0),
        (["--select", "lunch-type"], 2),
        (["--select", "launch-type", "--ignore", "launch"], 2),
        (["missing.mlir"], 2),
    ],
)
def test_exit_status(options, status):
    assert cli("audit", FAULTY, *options).exit_code == status


def test_no_input_is_an_error():
    assert "found no" in cli("audit").stderr


def test_files_are_found_as_ruff_finds_them():
    for name in (
        "a.mlir B.MLIR out/x.mlir src/gen.mlir src/keep.mlir src/in/gen.mlir vendor/v.mlir".split()
    ):
        write(name, "")
    write(".gitignore", "out/\ngen.mlir\nkeep.mlir")
    write("src/.gitignore", "!keep.mlir")
    write("kernvet.yaml", "exclude: ['vendor/**']")
    Path(".git").mkdir()
    Path("src/loop").symlink_to("..")
    assert audited(".") == ["B.MLIR", "a.mlir", "src/keep.mlir"]
    assert audited("src") == ["src/keep.mlir"]
    assert audited("out", "vendor/v.mlir") == ["out/x.mlir", "vendor/v.mlir"]


def test_a_second_audit_sees_edits_and_deletions():
    shutil.copy(FAULTY, "a.mlir")
    shutil.copy(FAULTY, "b.mlir")
    assert len(kernvet.audit(".").findings) == 8
    write("a.mlir", "")
    assert len(kernvet.audit(".").findings) == 4
    Path("b.mlir").unlink()
    assert kernvet.audit(".").findings == []
