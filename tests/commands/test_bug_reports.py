"""Faults from public bug reports, each beside a twin in which it is mended."""

import json
import shutil

import pytest

from support import CASES, cli

REPORTS = CASES / "reports"
EXPECTED = json.loads((REPORTS / "expected.json").read_text())
NAMES = sorted(folder.name for folder in REPORTS.glob("*/"))


def faults(name, twin):
    shutil.copytree(REPORTS / name, ".", dirs_exist_ok=True)
    report = json.loads(cli("audit", twin, "--format", "json", *EXPECTED[name]["args"]).stdout)
    return [finding for finding in report["findings"] if finding["severity"] != "note"]


def test_there_are_twins():
    assert NAMES


@pytest.mark.parametrize("name", NAMES)
def test_the_fault_is_found(name):
    expected = EXPECTED[name]
    lines = [fault["line"] for fault in faults(name, "bad") if fault["rule"] == expected["rule"]]
    assert lines
    assert lines == expected.get("lines", lines)


@pytest.mark.parametrize("name", NAMES)
def test_the_mended_twin_is_clean(name):
    assert faults(name, "ok") == []
