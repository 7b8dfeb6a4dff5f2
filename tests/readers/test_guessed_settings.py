"""Build settings that nobody states: headers elsewhere, neighbours, and stand-ins."""

from dataclasses import replace
from pathlib import Path

import pytest
import yaml

import kernvet
from kernvet.engine.ir.build import Build
from kernvet.engine.ir.types import UNKNOWN, UNKNOWN_TYPE
from kernvet.engine.project import Options, locate
from kernvet.engine.rules.loading import load_rules
from kernvet.engine.workspace.builds import Builds
from support import CASES, cli, found, read_unit, write


def read(text, path="k.cl"):
    build = Build(may_guess=True, folders=(str(Path.cwd()),))
    return read_unit(write(path, text).absolute(), "opencl-c", build)


def causes(unit):
    return {(p.cause, p.subject) for p in unit.problems}


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("kernel void k(global T *x) { T y = x[0]; x[1] = sqrt(y) * SCALE; }", "T SCALE"),
        ("kernel void k(global int *x, I i) { x[i] = i % 2; }", "I"),
        ("kernel void k(global V *x) { x[0].x = x[1].w; }", "V"),
        ("kernel void k(global int *x, Info a) { x[a.dims[1]] = a.offset; }", "Info"),
        ("kernel void k(global T *x) { x[0] = combine(x[1], init); }", "T combine init"),
        ("INLINE int f(void) { return lane(); }", "INLINE lane"),
        ("SUB_GROUPS(16)\nkernel void k(void) {}", "SUB_GROUPS"),
        ("void f(int n) { switch (n) { case ADD: break; case MUL: break; } }", "ADD MUL"),
        ("void f(void) { const float c[] = TABLE;\n BODY\n }", "TABLE BODY"),
        ("#if W != 4 && W != 8\n#error W is 4 or 8\n#endif", "W"),
        ("#if BITS == 32\ntypedef float real;\n#endif\nreal f(real x) { return x; }", "BITS"),
        ("#define TILE_X 4\nint f(void) { return TILE_X * TILE_Y; }", "TILE_Y"),
    ],
)
def test_stand_ins_make_a_file_whole(text, names):
    assert causes(read(text)) == {("assumed-setting", name) for name in names.split()}


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("int f(int count) { return countt; }", "did you mean 'count'?"),
        ("T f(T count) { return cuont * N; }", "undeclared identifier 'cuont'"),
        ("void f(void) { oops oops; }", "undeclared identifier 'oops'"),
        ("void f(flaot x) {}", "unknown type name 'flaot'"),
        ("int f(void) { return get_globl_id(0); }", "undeclared identifier 'get_globl_id'"),
        ("#define BLOCK_SIZE 4\nint f(void) { return BLOCK_SZIE; }", "identifier 'BLOCK_SZIE'"),
        ("int f(void) { return offset; }", "undeclared identifier 'offset'"),
        ("T f(void) { for (int i = 0; i < 2; i++) {} return i; }", "undeclared identifier 'i'"),
        ("kernel void k(global T *x);\n{ x[0] = 1; }", "expected identifier or '('"),
        ("kernel void k(global T *x) { x[0] = 1 }", "expected ';'"),
    ],
)
def test_a_mistake_keeps_clangs_advice(text, advice):
    errors = [p for p in read(text).problems if p.cause != "assumed-setting"]
    assert errors[0].cause in (None, "unknown-name")
    assert advice in errors[0].message


def test_what_rests_on_a_stand_in_is_unknown():
    text = """
        #define TWICE (2 * N)
        enum { COUNT = N };
        typedef T real;
        typedef struct { real x; } Pair;
        #if N > 8
        #define WIDE long
        #else
        #define WIDE int
        #endif
        __attribute__((reqd_work_group_size(TWICE, 1, 1)))
        kernel void a(real r, WIDE w, global T *p, int fine) {
          local int m[TWICE], e[COUNT]; local Pair s; local real t[2];
          local int plain[4];
          int scalar = N;
        }
        __attribute__((reqd_work_group_size(8, 1, 1)))
        kernel void b(global T *p) {}
        kernel void c(global int *p) {}
    """
    unit = read(text)
    a, b, c = unit.functions
    sizes = {v.name: v.type.size for v in unit.variables}
    assert sizes == dict.fromkeys("mest", UNKNOWN) | {"plain": 16, "scalar": 4}
    assert [p.type.size for p in a.params] == [UNKNOWN, UNKNOWN, 8, 4]
    assert a.params[2].type.element is UNKNOWN_TYPE
    assert (a.work_group_size, b.work_group_size) == ((UNKNOWN,) * 3, (8, 1, 1))
    assert (a.stand_ins, b.stand_ins, c.stand_ins) == (("N", "T"), ("T",), ())


def test_rules_are_undecided_on_stand_ins_and_still_find_the_rest():
    text = """
        __attribute__((reqd_work_group_size(N, N, N)))
        kernel void a(global T *x) { local float tile[N * 4096]; int t[4]; t[N] = 0; }
        kernel void b(global T *x, bool flag, float *p) {}
        kernel void c(global double *x) { x[0] *= N; }
    """
    write(
        "kernvet.yaml",
        "version: 1\nsources: [{glob: k.cl, std: [CL1.2], defines: [{A: 1}, {A: 2}]}]",
    )
    report = kernvet.audit(write("k.cl", text), profiles=["opencl-1.2"])
    assert {(f.rule, f.line) for f in report.findings} == {
        ("assumed-setting", 1),
        ("kernel-param", 3),
        ("device-feature", 4),
    }
    assert [f.rule for f in report.findings].count("assumed-setting") == 1
    undecided = {f.rule for f in report.undecided if f.line == 2}
    assert undecided >= {"device-local-memory", "device-work-group-size", "device-feature"}


def test_headers_and_neighbours_are_found():
    write("include/util/half.h", "#define HALF 0.5f")
    write("src/z_types.cl", "typedef float real;")
    write("src/blas/a_helpers.cl", "real twice(real x) { return 2 * x; }")
    write("src/blas/other.cl", "#define TILE 4\nkernel void o(global int *x) { *x = TILE; }")
    text = '#include "util/half.h"\nkernel void k(global real *x) { *x = twice(HALF) * TILE; }'
    assert [
        (p.cause, p.subject) for p in read(text, "src/blas/k.cl").problems if not p.function
    ] == [
        ("found-setting", "../../include"),
        ("found-setting", "../z_types.cl"),
        ("found-setting", "a_helpers.cl"),
        ("assumed-setting", "TILE"),
    ]


def test_a_header_whose_name_the_host_must_make():
    write("types.h", "typedef uint u32;")
    unit = read("#ifdef STATIC\n#include STR(FOLDER/types.h)\n#endif\nkernel void k(u32 n) {}")
    assert causes(unit) == {("assumed-setting", name) for name in ("STATIC", "STR", "FOLDER")}
    assert unit.functions[0].params[0].type.spelling == "uint"


def test_nothing_is_looked_for_without_need_or_outside_the_project(monkeypatch):
    write("secret.cl", "#define N 4")
    write("elsewhere/a.h", "")
    Path("project").mkdir()
    Path("project/link.cl").symlink_to("../secret.cl")
    monkeypatch.chdir("project")
    assert read("kernel void k(void) {}").consulted == []
    assert causes(read('#include "a.h"')) == {("missing-header", "a.h")}
    assert causes(read("int f(void) { return N; }")) == {("assumed-setting", "N")}


def test_a_warm_audit_sees_neighbours_come_change_and_go():
    path = write("src/k.cl", "kernel void k(real x) {}")
    note = [("assumed-setting", 1)]
    assert found(path) == note
    write("src/a.cl", "typedef bool real;")
    assert found(path) == [("kernel-param", 1)]
    rival = write("src/b.cl", "typedef int other;")
    assert found(path) == [("kernel-param", 1)]
    write(rival, "typedef int real;")
    assert found(path) == note
    Path("src/a.cl").unlink()
    assert found(path) == []


def test_a_part_is_read_only_within_its_whole():
    write(
        "main.cl",
        'kernel void k(global int *x) {\n#include "body.cl"\n}\n#if 0\n#include "own.cl"\n#endif',
    )
    write("body.cl", "x[0] = 1;")
    write("own.cl", "kernel void own(bool flag) {}")
    report = kernvet.audit(".")
    assert [(f.path, f.rule) for f in report.findings] == [("own.cl", "kernel-param")]
    assert [each.names for each in report.unchecked if each.kind == "path"] == [["body.cl"]]


def test_a_build_that_is_to_run_has_no_stand_in():
    rules = write(
        "kernvet.yaml", "version: 1\nsources: [{glob: k.cl, defines: [{N: 16}], assumed: [N]}]"
    )
    path = write("k.cl", "kernel void k(global int *x) { *x = N; }").absolute()
    project = replace(locate(path, Options()), may_guess=False)
    [build] = Builds(project, load_rules(rules, ()).sources).of(path, "opencl-c")
    assert causes(read_unit(path, "opencl-c", build)) == {("undefined-name", "N")}


def test_run_refuses_a_file_that_lacks_a_name(opencl):
    result = cli("run", write("k.cl", "kernel void k(global int *x) { *x = N; }"))
    assert "`-D N=...`" in result.output


def test_init_writes_what_worked():
    write("inc/half.h", "#define HALF 0.5f")
    write("common.cl", "typedef float real;")
    write(
        "a [1]/k.cl", '#include "half.h"\nkernel void k(global real *x) { *x = HALF * SCALE(N); }'
    )
    write("broken.cl", "kernel void b(T x) { x = }")
    before = found(".")
    kernvet.init()
    [entry] = yaml.safe_load(Path("kernvet.yaml").read_text())["sources"]
    assert entry == {
        "glob": r"/a \[1\]/k.cl",
        "include": ["inc"],
        "prelude": ["common.cl"],
        "defines": [{"N": "16", "SCALE(...)": "(__VA_ARGS__)"}],
        "assumed": ["N", "SCALE"],
    }
    assert found(".") == before


def test_init_imports_the_intercept_layers_dumps():
    common, kernel = "typedef REAL real;\n", "kernel void k(real x) { local int t[TILE * N]; }\n"
    write("repo/common.cl", common)
    write("repo/k.cl", kernel)
    write("dump/app/CLI_0000_1A2B3C4D_source.cl", f"#define REAL float\n{common}{kernel}")
    write("dump/app/CLI_0000_1A2B3C4D_0000_options.txt", '-cl-std=CL1.2 -D TILE="2 + 2" -DN -w')
    write("dump/app/CLI_0000_1A2B3C4D_0001_00FF00FF_options.txt", "-D TILE=8 -D N=2")
    assert cli("init", "repo", "--dumps", "dump").exit_code == 0
    assert yaml.safe_load(Path("repo/kernvet.yaml").read_text())["sources"][-1] == {
        "glob": "/k.cl",
        "prelude": ["common.cl"],
        "std": ["CL1.2"],
        "defines": [
            {"TILE": "2 + 2", "N": "1", "REAL": "float"},
            {"TILE": "8", "N": "2", "REAL": "float"},
        ],
    }


def test_the_warnings_that_mean_a_fault():
    lines = [
        line for rule, line in found(CASES / "bodies/warnings.cl") if rule == "compiler-warning"
    ]
    assert lines == [1, 4, 5, 5, 6, 7, 8]


def test_no_warning_rests_on_a_stand_in_or_an_error():
    text = """
        int assumed(int x) { return x / (N - 16); }
        int damaged(int x) { return x / 0 }
        int faulty(int x) { return x / 0; }
    """
    assert [(w.function.name, w.option) for w in read(text).warnings] == [
        ("faulty", "division-by-zero")
    ]
