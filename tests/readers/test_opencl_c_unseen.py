"""OpenCL C that could pass without having been looked at."""

import shutil

import pytest

import kernvet
from support import CASES, found, write


def test_the_environment_does_not_reach_clang(monkeypatch):
    shutil.copytree(CASES / "unseen/environment", "case")
    for variable, folder in ("CPATH", "x"), ("C_INCLUDE_PATH", "y"):
        monkeypatch.setenv(variable, f"case/{folder}")
        assert found("case", db=f"{folder}.db") == [("incomplete-read", 1)]


def test_a_header_cannot_hide_as_a_system_header():
    write("marked.cl", '# 1 "sys.h" 3\nkernel void marked(void) { marked(); }')
    assert found([CASES / "unseen/system-header", "marked.cl"]) == [("recursion", 2)] * 2


def test_a_skipped_kernel_is_named_with_its_macro():
    [finding] = kernvet.audit(CASES / "unseen/skipped-kernel").findings
    assert (finding.rule, finding.severity, finding.line) == ("not-audited", "note", 3)
    assert "kernel bad" in finding.message
    assert "WITH_EXTRAS" in finding.message


def test_only_a_kernel_that_every_reading_skips_is_noted():
    text = """
        #define KERNEL_FQ kernel
        #if N == 1
        kernel void one(void) {}
        kernel void declared(void);
        #elif N == 2
        kernel void two(void) {} // kernel void commented(void) {}
        #else
        KERNEL_FQ __attribute__((reqd_work_group_size(1, 1, 1)))
        void other(void) {}
        #endif
    """
    write("k.cl", text)
    write("kernvet.yaml", "sources: [{glob: k.cl, defines: [{N: 1}, {N: 2}]}]")
    [finding] = kernvet.audit(".").findings
    assert finding.line == 9
    assert finding.message.endswith("`#else` of `#if N == 1`")


@pytest.mark.parametrize(
    ("name", "expected", "words"),
    [
        ("generic-to-array-param", ("pointer-address-space", "warning", 17), "as OpenCL C 1.2"),
        ("size_t-in-struct", ("kernel-param", "error", 3), "its member offset is 'extent_t'"),
    ],
)
def test_reported_faults(name, expected, words):
    [finding] = kernvet.audit(CASES / "reports" / name).findings
    assert "/bad/" in finding.path or finding.path.startswith("bad/")
    assert (finding.rule, finding.severity, finding.line) == expected
    assert words in finding.message


def test_a_stated_version_is_no_warning():
    assert found(CASES / "reports/generic-to-array-param", std=["CL1.2"]) == []


def test_a_nested_member_is_named_by_its_path():
    text = "struct A { int n; bool on; }; struct B { struct A a[2]; }; kernel void k(struct B b) {}"
    [finding] = kernvet.audit(write("k.cl", text)).findings
    assert "its member a.on is 'bool'" in finding.message


def test_a_macro_may_write_the_default_space_anywhere():
    text = """
        #ifdef CUDA
        #define NOTHING __private
        #else
        #define NOTHING
        #endif
        #define OWN __private
        void f(const OWN int *a, const NOTHING int *b) {}
    """
    query = 'p.attrs["written_space"] for p in params'
    assert kernvet.query(query, write("k.cl", text), std=["CL1.2"]) == [("private",), (None,)]
