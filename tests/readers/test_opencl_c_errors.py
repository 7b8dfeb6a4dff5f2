"""How clang's errors become findings, and that its guesses do not."""

import json
from pathlib import Path

import pytest

import kernvet
from support import CASES, found, write

EXPECTED = json.loads((CASES / "core/expected.json").read_text())


def messages(text, **options):
    return [(f.rule, f.message) for f in kernvet.audit(write("k.cl", text), **options).findings]


@pytest.mark.parametrize("std", [[], ["CL2.0"], ["CL2.0", "CL3.0"]])
def test_cases(std):
    cases = [name for name in EXPECTED if name.endswith(".cl")]
    findings = kernvet.audit([CASES / "core" / name for name in cases], std=std).findings
    assert [(Path(f.path).name, f.rule, f.line) for f in findings] == [
        (Path(name).name, f["rule"], f["line"])
        for name in sorted(cases)
        for f in EXPECTED[name]["findings"]
    ]


FORBIDDEN = """
    bool a; size_t a; Size a; ptrdiff_t a; event_t a; struct Flagged a; half a; float *a;
    float a[2]; private int *a; global int a; global image2d_t *a; read_only int a;
    restrict int a; read_only write_only image2d_t a; global int *private *a; float *
"""
ONLY_LATER = "global int *global *a; struct Linked a; read_write image2d_t a"
ALLOWED = "global bool *a; global half *a; global struct Flagged *a; const image2d_t a"


@pytest.mark.parametrize(
    ("std", "forbidden", "allowed"),
    [
        ("CL1.2", f"{FORBIDDEN}; {ONLY_LATER}", ALLOWED),
        ("CL3.0", f"{FORBIDDEN}; ndrange_t a; read_write pipe int a", f"{ALLOWED}; {ONLY_LATER}"),
    ],
    ids=["1.2", "3.0"],
)
def test_each_forbidden_parameter_is_one_finding(std, forbidden, allowed):
    params = [param.strip() for param in f"{forbidden}; {allowed}".split(";")]
    head = "typedef size_t Size; struct Flagged { bool b; }; struct Linked { global int *p; };\n"
    kernels = "".join(f"kernel void k{i}(int n, {param}) {{}}\n" for i, param in enumerate(params))
    assert found(write("k.cl", head + kernels), std=[std]) == [
        ("kernel-param", line + 2) for line in range(forbidden.count(";") + 1)
    ]


def test_parameters_of_a_macro_are_told_apart():
    text = """
        #define KERNEL(name) kernel void name(bool first, global int *fine, float *last)
        KERNEL(k);
        KERNEL(k) {}
    """
    assert [message.split(" of ")[0] for _, message in messages(text)] == [
        "parameter 0 (first)",
        "parameter 2 (last)",
    ]


def test_a_kernel_returns_nothing_and_a_helper_is_no_kernel():
    assert found(write("k.cl", "kernel int k(void) { return 0; }")) == [("kernel-param", 1)]
    assert found(write("k.cl", "void f(global int n) {}")) == [("incomplete-read", 1)]


@pytest.mark.parametrize(
    "text",
    [
        "void f(float *p) {} kernel void k(global float *p) { f(p); }",
        "void f(int *p) {} kernel void k(global float *p) { f((int *)p); }",
        "kernel void k(global float *p) { local float *q = p; }",
        "kernel void k(global float *p, local float *q) { p[0] = p == q; }",
        "float *f(constant float *p) { return p; }",
        "kernel void k(global char *p) { local float *q = p; }",
        "int counter = 0;",
        "void f(void) { local int tile[4]; }",
        "kernel void k(int n) { if (n) { local int tile[4]; } }",
        "kernel void k(void) { global int x; }",
        "kernel void k(void) { static int calls; }",
    ],
)
def test_address_space_errors_are_that_finding_alone(text):
    assert found(write("k.cl", text), std=["CL1.2"]) == [("pointer-address-space", 1)]


def test_a_file_with_more_errors_than_clang_reports_is_still_read():
    text = "\n".join(f"kernel void k{i}(int *p) {{}}" for i in range(1100))
    rules = [rule for rule, _ in found(write("k.cl", text))]
    assert (rules.count("kernel-param"), rules.count("incomplete-read")) == (1000, 1)


def test_what_older_compilers_only_warn_of_is_read():
    text = "kernel void k(global char *p) { global float *q = p; ulong address = q; }"
    assert found(write("k.cl", text)) == [("compiler-warning", 1)] * 2


def test_a_fault_under_one_configured_version_is_found():
    path = CASES / "field/pointer-address-space.bad.cl"
    assert found(path) == []
    assert found(path, std=["CL1.2", "CL3.0"]) == [("pointer-address-space", 5)]


def test_a_private_module_variable_in_llvm_ir():
    text = """
        target triple = "spir64"
        @wrong = global i32 0
        @right = private addrspace(2) constant i32 0
        @llvm.used = appending global [1 x ptr] [ptr @wrong], section "llvm.metadata"
    """
    assert found(write("m.ll", text)) == [("pointer-address-space", 2)]


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("kernel void k(GLOBAL float *x, LOCAL float *y) {}", "`-D GLOBAL=...`"),
        ("kernel void k(REAL *x) {}", "`-D REAL=...`"),
        ("kernel void k(ARGUMENTS(float)) {}", "`-D ARGUMENTS=...`"),
        ("typedef GLOBAL float *Floats; kernel void k(Floats x) {}", "`-D GLOBAL=...`"),
        ("typedef SPACE_AND_TYPE *Some; kernel void k(Some x) {}", "`-D SPACE_AND_TYPE=...`"),
        ("KERNEL void k(void) { local float tile[4]; }", "`-D KERNEL=...`"),
        ("KERNEL(k) { local float tile[4]; int i = 0; }", "`-D KERNEL=...`"),
        ("#define DECLARE(name) name(void);\nDECLARE(k)", "type specifier missing"),
        ("kernel void k(read_only IMAGE picture, POINTER restrict p) {}", "`-D IMAGE=...`"),
        ("CONSTANT float table[2] = {1, 2};", "`-D CONSTANT=...`"),
        ("void f(GLOBAL float *p) {} kernel void k(global float *p) { f(p); }", "`-D GLOBAL=...`"),
        (
            "typedef GLOBAL_FLOAT G; void f(G *p) {} kernel void k(global int *p) { f(p); }",
            "`-D GLOBAL_FLOAT=...`",
        ),
        (
            '#include "real.h"\nkernel void k(global real *x) {}',
            "`real.h` was not found: pass `-I`",
        ),
        ("kernel void k(global atomic_int *x) {}", "`--std CL2.0`"),
        ("#error choose a precision", "choose a precision"),
    ],
)
def test_a_missing_setting_is_one_finding_that_names_it(text, advice):
    [(rule, message)] = messages(text, std=["CL1.2"], ignore=["assumed-setting"])
    assert rule == "incomplete-read"
    assert advice in message


def test_true_faults_survive_beside_a_missing_setting():
    text = """
        kernel void a(global REAL *x, bool flag) {}
        kernel void b(global int *p) { local int *q = p; }
    """
    assert sorted(found(write("k.cl", text))) == [
        ("assumed-setting", 1),
        ("kernel-param", 1),
        ("pointer-address-space", 2),
    ]


@pytest.mark.parametrize(
    "declaration",
    ["REAL v[4]", "real v[4]", "float v[TILE]", "Pair v", "Pair v[2]", "Sized v", "real4 v"],
)
def test_a_guessed_size_is_unknown(declaration):
    text = f"""
        typedef REAL real;
        typedef real real4 __attribute__((ext_vector_type(4)));
        typedef struct {{ int n; real x; }} Pair;
        typedef struct {{ float x[TILE]; }} Sized;
        kernel void k(void) {{ local {declaration}; }}
    """
    path = write("k.cl", text)
    assert kernvet.query("known(local_bytes(k)) for k in kernels", path) == [(False,)]


def test_a_header_fault_is_reported_once(tmp_path):
    write("common.h", "kernel void shared(bool flag) {}\nint broken(void) { return missing; }")
    write("kernvet.yaml", "version: 1\nsources: [{glob: '*.cl', defines: [{N: 1}, {N: 2}]}]")
    write("a.cl", '#include "common.h"')
    write("deep/b.cl", '#include "../common.h"')
    findings = kernvet.audit(tmp_path).findings
    assert [(f.path, f.line, f.rule) for f in findings] == [
        ("common.h", 1, "kernel-param"),
        ("common.h", 2, "incomplete-read"),
    ]


@pytest.mark.parametrize(
    "data",
    [
        b'#include "k.cl"\n',
        b'R"(\nkernel void k(void) {',
        bytes(range(256)) * 40,
        "kernel void k(void) {}".encode("utf-16"),
        b"void f(void) { x; }\n" * 3000,
        b"int x = " + b"(" * 5000,
    ],
    ids=["include-cycle", "truncated", "binary", "utf-16", "many-errors", "deep"],
)
def test_damage_is_one_finding(tmp_path, data):
    (tmp_path / "k.cl").write_bytes(data)
    assert [rule for rule, _ in found(tmp_path)] == ["incomplete-read"]
