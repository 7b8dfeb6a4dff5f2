"""No finding is lost, repeated or called mended on its way into a report."""

import json
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest
from samples import outcome

import kernvet
from support import CHECKOUT, cli, found, write

RELEASED = CHECKOUT / "tests/released"


def test_a_rule_that_needed_no_profile_for_its_finding_has_run():
    write(
        "k.mlir",
        """
        module attributes {ttg.shared = 300000 : i32, ttg.target = "cuda:80"} {
          tt.func public @k() { tt.return }
        }
        """,
    )
    result = cli("audit", "--format", "junit", "--select", "device-local-memory")
    suite = ElementTree.fromstring(result.stdout).find("testsuite[@name='device-local-memory']")
    assert (result.exit_code, suite.get("failures"), suite.get("skipped")) == (1, "1", "0")


def test_the_findings_of_a_rule_that_could_not_run_are_not_mended():
    write("k.cl", "kernel void k(global int *p) { local int t[100000]; *p = *t; }")
    assert kernvet.audit(".", profiles="opencl-1.2", write_baseline="base.json").baselined == 1
    assert kernvet.audit(".", baseline="base.json").mended == 0


def test_an_access_out_of_bounds_is_reported_once():
    write(
        "k.cl",
        """
        kernel void k(global int *p) {
          int t[4] = {0};
          t[7] = 1;
          t[8] += 1;
          t[0] = t[9];
        }
        """,
    )
    assert [line for rule, line in found(".") if rule == "out-of-bounds"] == [3, 4, 5]


def test_version_1_excuses_no_error_that_it_did_not_record():
    shutil.copy(RELEASED / "project/unset.cl", ".")
    gate = "audit", "--baseline", RELEASED / "baseline.json", "-U", "REAL"
    assert outcome(*gate) == (0, [])
    write("unset.cl", Path("unset.cl").read_text() + "kernel void added(void) { int x = ; }")
    assert outcome(*gate) == (1, [("incomplete-read", "unset.cl", 3)])


def test_version_1_excuses_doubles_only_on_its_own_device():
    shutil.copytree(RELEASED / "project", ".", dirs_exist_ok=True)
    write("watch.yaml", "extensions: []")
    report = kernvet.audit(
        "faults.cl",
        select="device-feature",
        profiles="watch.yaml",
        baseline=RELEASED / "baseline.json",
    )
    assert [finding.message.split()[0] for finding in report.findings] == ["watch"]


def test_the_baseline_of_a_diff_outlasts_rewording():
    write("old/k.cl", "kernel void k(int a) {}")
    write("new/k.cl", "kernel void k(int a, int b) {}")
    cli("diff", "old", "new", "--write-baseline", "base.json")
    write("kernvet.yaml", "diff: {param-added: {message: 'hosts must now set {p}'}}")
    result = cli("diff", "old", "new", "--baseline", "base.json")
    assert "Found no new changes; 1 in the baseline." in result.stdout


def test_cuda_has_its_own_words_but_paths_keep_theirs():
    write("work-item/k.cu", "__global__ void k(int *p) { *p = threadIdx.x; }")
    [finding] = json.loads(cli("audit", "--format", "json").stdout)["findings"]
    assert "thread 0 writes" in finding["message"]
    assert "at work-item/k.cu:1" in finding["message"]


def test_a_negative_number_of_jobs_is_refused():
    with pytest.raises(kernvet.KernvetError, match="jobs"):
        kernvet.audit(".", jobs=-1)
