import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from kernvet.engine.spirv.generate import condensed
from support import CHECKOUT, TOOLS, missing

PACKAGED = ("__init__.py", "cli.py", "py.typed", "rules.yaml", "engine", "migrations", "schema")


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """Built from a copy, so that nothing stale in the checkout can fill a gap."""
    source = tmp_path_factory.mktemp("source")
    for name in (*PACKAGED, "pyproject.toml", "README.md"):
        (shutil.copytree if (CHECKOUT / name).is_dir() else shutil.copy)(
            CHECKOUT / name, source / name
        )
    subprocess.run(
        [sys.executable, "-m", "build", "--wheel", source], check=True, capture_output=True
    )
    return zipfile.ZipFile(next(source.glob("dist/*.whl")))


def test_the_wheel_holds_all_of_the_source(wheel):
    paths = [path for name in PACKAGED for path in (CHECKOUT / name, *(CHECKOUT / name).rglob("*"))]
    source = {
        f"kernvet/{p.relative_to(CHECKOUT)}" for p in paths if p.is_file() and p.suffix != ".pyc"
    }
    assert {name for name in wheel.namelist() if ".dist-info" not in name} == source


def test_the_wheel_audits_outside_the_checkout(wheel):
    wheel.extractall("site")
    script = (
        "import kernvet, sys; print(kernvet.__file__, len(kernvet.audit(sys.argv[1]).findings))"
    )
    command = [sys.executable, "-c", script, CHECKOUT / "examples/kernels/blur.mlir"]
    output = subprocess.check_output(command, env=os.environ | {"PYTHONPATH": "site"}, text=True)
    assert output == f"{Path('site/kernvet/__init__.py').resolve()} 2\n"


def test_the_installed_command_audits_cuda_and_an_opencl_host(wheel):
    install = [sys.executable, "-m", "pip", "install", "--no-deps", "--no-index", "--target=site"]
    subprocess.run([*install, wheel.filename], check=True, capture_output=True)
    shutil.copytree(CHECKOUT / "examples/faults", "project")
    audit = subprocess.run(
        ["site/bin/kernvet", "audit", "project", "--format=json"],
        env=os.environ | {"PYTHONPATH": str(Path("site").resolve())},
        capture_output=True,
    )
    assert audit.returncode == 1, audit.stderr
    findings = json.loads(audit.stdout)["findings"]
    assert [each["rule"] for each in findings] == ["data-race", "divergent-barrier", "launch-type"]


def test_the_grammar_is_what_the_khronos_files_give():
    folder = TOOLS / "spirv-headers/include/spirv/unified1"
    if not folder.is_dir():
        missing("spirv-headers")
    assert (CHECKOUT / "engine/spirv/grammar.json").read_text() == condensed(folder)
