"""Each file and each chosen rule ends as checked, or as not checked with a reason."""

import json
import shutil
from pathlib import Path

import junitparser
import pytest
from repositories import commit, git
from samples import launcher, outcome

import kernvet
from kernvet.engine.reports import FORMATS
from support import CASES, cli, found, write

FAULTY = launcher("i32")


def enter(case):
    shutil.copytree(CASES / "unseen" / case, ".", dirs_exist_ok=True)


def faulty_paths(*paths):
    return [finding.path for finding in kernvet.audit(paths or ".").findings]


def left_out(*paths):
    unchecked = kernvet.audit(paths or ".").unchecked
    return {name: each.reason for each in unchecked if each.kind == "path" for name in each.names}


def test_incomplete_read_is_turned_off_only_by_name():
    enter("select")
    assert {rule for rule, _ in found(".", select="kernel-param")} == {"incomplete-read"}
    assert found(".", ignore="in*")
    assert not found(".", ignore="incomplete-read")
    write("kernvet.yaml", "extends: []")
    assert {rule for rule, _ in found(".")} == {"incomplete-read"}
    write("kernvet.yaml", "{extends: [], rules: {incomplete-read: {severity: off}}}")
    assert not found(".")


def test_an_accepted_error_excuses_no_later_one():
    enter("baseline")
    now = Path("k.cl").read_text()
    gate = "audit", "--select", "incomplete-read", "--baseline", "base.json"
    shutil.copy("k.cl.before", "k.cl")
    cli("audit", "--write-baseline", "base.json")
    write("k.cl", now)
    assert outcome(*gate) == (1, [("incomplete-read", "k.cl", 2)])
    cli("audit", "--write-baseline", "base.json")
    assert outcome(*gate) == (0, [])
    write("k.cl", now.replace("oops oops;", "oops oops; p[0] = ;"))
    assert outcome(*gate) == (1, [("incomplete-read", "k.cl", 2)])
    write("k.cl", now.replace("REAL", "float"))
    assert outcome(*gate) == (0, [])


@pytest.mark.parametrize("has_git", [True, False])
def test_a_file_that_is_taken_back_in_is_read(has_git):
    enter("gitignore")
    Path("dot-gitignore").rename(".gitignore")
    if has_git:
        commit("All")
    assert faulty_paths() == ["src/bad.cl"]


def test_all_that_git_tracks_is_read():
    for name in "build/kept", "build/made", "venv/kept", "node_modules/other", "inner/made":
        write(f"{name}.mlir", FAULTY)
    write(".gitignore", "build/")
    write("inner/.gitignore", "*.mlir")
    git("init", "--quiet")
    git("add", "--force", "build/kept.mlir", "venv/kept.mlir")
    git("-C", "inner", "init", "--quiet")
    git("-C", "inner", "add", "--force", "made.mlir")
    assert faulty_paths() == ["build/kept.mlir", "inner/made.mlir", "venv/kept.mlir"]
    assert left_out().keys() == {"build/made.mlir", "node_modules/"}
    assert faulty_paths("build") == ["build/kept.mlir"]


def test_an_ignored_folder_is_read_if_it_is_named():
    write("build/sub/k.mlir", FAULTY)
    write(".gitignore", "build/")
    commit("None")
    assert faulty_paths("build") == faulty_paths("build/sub") == ["build/sub/k.mlir"]


def test_without_git_the_ignore_files_apply(monkeypatch):
    write("a.mlir", FAULTY), write("b.mlir", FAULTY), write(".gitignore", "b.mlir")
    commit("One")
    monkeypatch.setenv("PATH", "")
    assert (faulty_paths(), left_out()) == (["a.mlir"], {"b.mlir": "ignored by git"})


def test_the_config_of_a_repository_runs_nothing():
    write("a.mlir", FAULTY), write("venv/b.mlir", FAULTY), write(".gitattributes", "* filter=spy")
    commit("One")
    spy = write(".git/spy", f"#!/bin/sh\ntouch '{Path.cwd()}/ran'\n").absolute()
    spy.chmod(0o700)
    for key in "core.fsmonitor", "core.pager", "filter.spy.clean":
        git("config", key, spy)
    write("a.mlir", FAULTY + "\n")
    assert faulty_paths() == ["a.mlir", "venv/b.mlir"]
    assert not Path("ran").exists()
    git("status")
    assert Path("ran").exists()


def test_linked_folders_and_absent_submodules_are_named():
    write("src/a.mlir", FAULTY), write("outside/b.mlir", FAULTY)
    git("update-index", "--add", "--cacheinfo", f"160000,{commit('One')},src/module")
    Path("src/module").mkdir(), Path("src/empty").mkdir()
    Path("src/linked").symlink_to("../outside")
    assert left_out("src").keys() == {"src/linked/", "src/module/"}
    assert left_out().keys() == {"src/module/"}
    assert faulty_paths("src/linked") == ["src/linked/b.mlir"]


@pytest.mark.parametrize("rule", ["device-local-memory", "device-", "recursion"])
def test_to_select_what_cannot_run_is_an_error(rule):
    enter("never-ran")
    write("kernvet.yaml", "rules: {recursion: {severity: off}}")
    result = cli("audit", "--select", rule)
    assert (result.exit_code, "could not run" in result.stderr) == (2, True)


def test_a_rule_that_did_not_run_has_not_passed():
    enter("never-ran")
    cli("audit", "--format", "junit", "-o", "out.xml")
    suites = {suite.name: suite for suite in junitparser.JUnitXml.fromfile("out.xml")}
    assert [case.is_skipped for case in suites["device-local-memory"]] == [True]


def test_a_kernel_with_a_device_does_not_speak_for_one_without():
    write("k.cu", "__global__ void k() {}")
    assert "device-local-memory" in kernvet.audit(".").rules_run
    write("k.cl", "kernel void k() {}")
    assert "device-local-memory" in kernvet.audit(".").left_out("rule")


@pytest.mark.parametrize("format_", FORMATS)
def test_every_format_says_what_was_left_out(format_):
    write("ok.mlir", launcher()), write("vendor/k.mlir", FAULTY), write("k.wgsl", "")
    Path("gone.cl").symlink_to("nowhere")
    write("kernvet.yaml", "exclude: [vendor/]")
    args = "--format", format_, "-I", "nosuch", "--ignore", "incomplete-read,not-audited"
    output = cli("audit", *args).output
    for part in "vendor/", "`exclude`", "k.wgsl", "WGSL", "no device profile", "-I nosuch":
        assert part in output
    assert ('"unread_files": 1' if format_ == "json" else "1 not at all") in output


def test_a_file_that_was_not_read_was_not_read_in_part():
    Path("wide.cl").write_text("kernel void k() {}", encoding="utf-16")
    write("part.cl", "kernel void k(GLOBAL float *p) {}")
    report = kernvet.audit(".", select="incomplete-read")
    assert (report.partial_files, report.unread_files) == (1, 1)
    assert ["in part" in finding.message for finding in report.findings] == [True, False]


def test_a_rules_file_may_end_in_yml():
    enter("rules-file-name")
    assert found(".") == [("never", 1)]
    write("kernvet.yaml", "version: 1")
    assert outcome("audit")[1] == [("unused-setting", "kernvet.yml", None)]


def test_a_rules_file_that_was_not_applied_is_named():
    enter("rules-file-below")
    for paths in ["."], ["sub", "other"], ["sub/ok.cl", "other/ok.cl"]:
        assert outcome("audit", *paths)[1] == [("unused-setting", "sub/kernvet.yaml", None)]
    assert found("other") == []
    write("kernvet.yaml", "extends: [sub/kernvet.yaml]")
    assert found(".") == [("never", 1)] * 2


def test_settings_without_effect_are_named():
    enter("dead-setting")
    glob, folder = kernvet.audit(".").findings
    assert ("kernals/*.cl" in glob.message, "nosuch" in folder.message) == (True, True)
    assert (glob.severity, glob.path, glob.line) == ("warning", "kernvet.yaml", 2)
    Path("nosuch").mkdir()
    assert len(found(".")) == 1
    assert found("ok.cl") == []
    write("kernvet.yaml", "sources:\n- {glob: '*.cl'}\n- {glob: ok.cl}")
    assert found(".") == [("unused-setting", 3)]


def test_other_languages_get_one_note_each():
    enter("other-languages")
    write("more.metal", ""), write("teapot.mesh", "v 0 0 0"), write("sum.bc", "1 + 1")
    report = kernvet.audit(".")
    assert [(f.rule, f.severity, f.path) for f in report.findings] == [
        ("not-audited", "note", path) for path in ("blur.metal", "k.bc", "tile.comp")
    ]
    assert (report.files, report.partial_files, report.unread_files) == (1, 0, 0)
    assert kernvet.query("f.path for f in files", ".") == [("ok.cl",)]
    Path("ok.cl").unlink()
    result = cli("audit")
    assert (result.exit_code, "does not read Metal" in result.stderr) == (2, True)


def test_a_makefile_is_no_kernel():
    enter("not-a-kernel")
    assert found(".") == []


def test_the_old_side_may_lack_a_prelude():
    enter("diff-prelude")
    assert outcome("diff", "old", "new") == (0, [])


def test_suppressions_apply_to_a_diff():
    enter("diff-suppress")
    assert outcome("diff", "old", "new") == (0, [])
    write("kernvet.yaml", "suppress: [{glob: new/k.cl, rules: '*'}]")
    assert outcome("diff", "old", "new") == (0, [])
    write("new/k.cl", "// kernvet: ignore[kernel-added]\nkernel void b() {}")
    assert outcome("diff", "old", "new") == (1, [("kernel-removed", "old/k.cl", 1)])


def test_a_comment_hides_only_its_own_line():
    enter("suppress-one")
    assert set(found(".", select="no-double")) == {("no-double", 3)}


def test_columns_count_characters():
    enter("wide-characters")
    [run] = json.loads(cli("audit", "--format", "sarif").stdout)["runs"]
    [result] = run["results"]
    assert run["columnKind"] == "unicodeCodePoints"
    assert result["locations"][0]["physicalLocation"]["region"]["startColumn"] == 30
    assert "primaryLocationLineHash" not in result["partialFingerprints"]
    assert 'void ",null],["k","main"],["(bool' in cli("audit", "--format", "html").stdout
    # Two of the characters before it are two cells wide.
    assert f"| {' ' * 31}^ " in cli("audit").stdout


def test_all_readers_count_characters():
    lines = {
        "a.cl": ("\ufeff/* 大小 */ kernel void k() {}", "k()"),
        "b.mlir": ('module attributes {a.b = "大小"} { func.func private @k() }', "func.func"),
        "c.ll": ("/* 大小 */ declare void @k()", "@k"),
    }
    for name, (text, _) in lines.items():
        write(name, text)
    assert dict(kernvet.query("(f.file.path, f.column) for f in functions", ".")) == {
        name: text.lstrip("\ufeff").index(word) + 1 for name, (text, word) in lines.items()
    }


@pytest.mark.parametrize("format_", FORMATS)
def test_undecided_rows_can_fail_and_every_format_explains_them(format_):
    write("k.mlir", "gpu.module @m { gpu.func @k(%x: !other.type) kernel { gpu.return } }")
    rule = "{for: p in params, require: p.type.size < 4, message: big, help: a reason}"
    write("kernvet.yaml", f"rules: {{small: {rule}}}")
    [row] = [row for row in kernvet.audit(".").undecided if row.rule == "small"]
    assert cli("audit", "--fail-on", "note").exit_code == 0
    result = cli("audit", "--fail-on", "undecided", "--format", format_)
    assert result.exit_code == 1
    assert max(row.help.split("`"), key=len) in result.stdout


def test_an_unknown_part_does_not_hide_a_total_that_is_past_the_limit():
    enter("lower-bound")
    [finding] = kernvet.audit(".", target="opencl", profiles="opencl-1.2").findings
    assert finding.rule == "device-local-memory"
    assert "at least 4000000 bytes" in finding.message


def test_a_total_whose_known_part_fits_is_undecided_and_says_why():
    enter("lower-bound")
    write("large.yaml", "local_mem_size: 8000000")
    report = kernvet.audit("k.mlir", target="opencl", profiles="large.yaml")
    [row] = report.undecided
    assert not report.findings
    assert "make it static" in row.help
    options = "k.mlir", "--target=opencl", "--profile=large.yaml"
    assert cli("audit", *options).exit_code == 0
    assert cli("audit", *options, "--fail-on=undecided").exit_code == 1


def test_a_definition_replaces_no_private_one():
    enter("shadowed-helper")
    assert found(".") == [("psb-aliasing", 3)]
