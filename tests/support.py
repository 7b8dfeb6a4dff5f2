"""What the tests share: the cases, the outside tools that judge us, and the command line."""

import os
import re
import shutil
import subprocess
import textwrap
from functools import cache
from pathlib import Path

import pytest
from click.testing import CliRunner

import kernvet
from kernvet.cli import commands
from kernvet.engine import readers
from kernvet.engine.ir.build import NO_SETTINGS
from kernvet.engine.readers.source import Source

CHECKOUT = Path(__file__).parents[1]
CASES = CHECKOUT / "tests/cases"
TOOLS = Path(os.environ.get("KERNVET_TOOLS", Path.home() / ".cache/kernvet-tools"))
OLDEST_SPIRV_TOOLS = 2026
"""Earlier releases lack instructions and checks that the tests rely on."""


def missing(what):
    """Skip the test; in CI, where everything is installed, fail it."""
    (pytest.fail if os.environ.get("KERNVET_REQUIRE_TOOLS") else pytest.skip)(f"needs {what}")


def tool(name):
    path = shutil.which(name, path=TOOLS / "spirv-tools/bin") or shutil.which(name) or missing(name)
    if name.startswith("spirv-") and release_year(path) < OLDEST_SPIRV_TOOLS:
        missing(f"{name} of {OLDEST_SPIRV_TOOLS} or later")
    return path


@cache
def release_year(path):
    banner = subprocess.run([path, "--version"], capture_output=True, text=True).stdout
    year = re.search(r"SPIRV-Tools v?(\d{4})", banner)
    return int(year[1]) if year else 0


def call(name, *args, stdin=None):
    return subprocess.run([tool(name), *map(str, args)], input=stdin, capture_output=True)


def corpus(pattern, *folders):
    """Other projects' test files, from the folder that KERNVET_CORPUS names."""
    if not os.environ.get("KERNVET_CORPUS"):
        pytest.skip("needs KERNVET_CORPUS")
    root = Path(os.environ["KERNVET_CORPUS"]).resolve()
    files = sorted(path for folder in folders for path in (root / folder).rglob(pattern))
    assert files
    # CI fails if no test has asked for the files of some folder.
    with Path(os.environ.get("KERNVET_CORPUS_LOG", os.devnull)).open("a") as log:
        log.writelines({f"{path.relative_to(root).parts[0]}\n" for path in files})
    return files


def write(path, text):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(textwrap.dedent(text).lstrip("\n"))
    return path


def read_unit(path, format_, build=NO_SETTINGS):
    return readers.read(format_, Source(path, path.read_bytes(), build))


def cli(*args):
    return CliRunner().invoke(commands, list(map(str, args)), catch_exceptions=False)


def found(paths, **options):
    """The rule and line of each finding."""
    return [(finding.rule, finding.line) for finding in kernvet.audit(paths, **options).findings]


def assert_valid_spirv(binary, environment="opencl2.0"):
    result = call("spirv-val", "--target-env", environment, "-", stdin=binary)
    assert result.returncode == 0, (result.stdout + result.stderr).decode()


def disassembled(binary):
    return call("spirv-dis", "-", stdin=binary).stdout.decode()
