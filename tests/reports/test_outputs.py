"""No output replaces an input."""

import shutil
from pathlib import Path

import pytest
from samples import launcher

from support import CASES, cli, write

RUN = "run a.cl --kernel k --grid 1 --block 1"


@pytest.fixture(autouse=True)
def project(own_folder):
    shutil.copytree(CASES / "unseen/overwrite", ".", dirs_exist_ok=True)
    write("k.mlir", launcher("f32"))
    write("c.cl", '#include "types.h"')
    write("types.h", '#include "table.txt"')
    write("table.txt", "// A header by another name.")
    write("kernvet.yaml", "version: 1")
    write("device.json", '{"local_mem_size": 1}')
    write("base.json", '{"kernvet_baseline": 1, "findings": []}')
    write("blur.metal", "kernel void blur() {}")
    Path("soft.txt").symlink_to("a.cl")
    Path("hard.txt").hardlink_to("b.cl")
    Path("here").symlink_to(".")


def contents():
    return {path: path.is_file() and path.read_bytes() for path in Path().iterdir()}


@pytest.mark.parametrize(
    "command",
    [
        "audit --write-baseline a.cl b.cl",
        "audit a.cl -o a.cl",
        "audit a.cl -o here/./a.cl",
        "audit b.cl -o soft.txt",
        "audit -o hard.txt",
        "audit a.cl -o types.h",
        "audit -o table.txt",
        "audit a.cl -o blur.metal",
        "audit -o kernvet.yaml",
        "audit --profile device.json -o device.json",
        "audit --baseline base.json -o base.json",
        "audit --write-baseline new.json -o new.json",
        "audit --db new.db -o new.db",
        "diff a.cl b.cl -o a.cl",
        "kernels -o a.cl",
        "query kernels -o a.cl",
        "emit k.mlir -o k.mlir",
        "emit k.mlir -o a.cl",
        "map k.mlir -o k.mlir",
        "map k.mlir -o a.cl",
        f"{RUN} --out b.cl",
        "devices --export a.cl",
        "devices --export kernvet.yaml",
    ],
)
def test_it_is_refused_before_any_work(command):
    before = contents()
    result = cli(*command.split())
    assert (result.exit_code, "would be overwritten" in result.stderr) == (2, True)
    assert contents() == before


def test_a_database_is_kept():
    cli("audit", "k.mlir", "--db", "kept")
    assert "is a database" in cli("audit", "k.mlir", "-o", "kept").stderr


def test_a_binary_of_another_tool_is_kept_if_it_is_an_input():
    cli("emit", "k.mlir", "-o", "k.spv")
    emitted = Path("k.spv").read_bytes()
    Path("k.spv").write_bytes(emitted[:10] + b"\x08" + emitted[11:])
    assert "is an input" in cli("emit", ".", "-o", "k.spv").stderr


def test_a_link_in_an_output_folder_leads_to_no_source():
    Path("k.kernels.spv").symlink_to("a.cl")
    before = Path("a.cl").read_bytes()
    assert cli("emit", "k.mlir", "-o", ".").exit_code == 2
    assert Path("a.cl").read_bytes() == before


@pytest.mark.parametrize(
    "command",
    [
        "emit sub -o sub/k.spv",
        "map k.mlir -o mapped.mlir",
        "kernels k.mlir --format llvm -o list.ll",
        "audit k.mlir -o report.txt",
        "audit k.mlir --write-baseline base.json",
    ],
)
def test_an_earlier_output_is_replaced(command):
    write("sub/k.mlir", launcher("f32"))
    assert [cli(*command.split()).exit_code for _ in range(2)] == [0, 0]
