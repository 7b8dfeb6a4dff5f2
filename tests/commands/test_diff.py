import os
from pathlib import Path

import pytest
from repositories import commit, git
from samples import launcher, outcome

import kernvet
from support import CASES, CHECKOUT, call, cli, write

TRIPLE = 'target triple = "spir64"\n'


def changes(old, new, name="k.cl", **options):
    write(f"old/{name}", old)
    write(f"new/{name}", new)
    comparison = kernvet.diff("old", "new", **options)
    assert comparison.undecided == []
    return [finding.rule for finding in comparison.findings]


def kernel(params, before="", body=""):
    return f"{before}\nkernel void k({params}) {{ {body} }}\n"


@pytest.mark.parametrize(
    ("old", "new", "rules"),
    [
        ("int a, global float *b", "int a,\n const global float *restrict b", []),
        ("int a", "int a, int b", ["param-added"]),
        ("int a, float b", "long c, int a, float b", ["param-added"]),
        ("int a, float b, int c", "int a, int c", ["param-removed"]),
        ("int a, int b", "int b, int a", ["param-reordered"]),
        ("int a, int b", "int a, int c", ["param-renamed"]),
        ("int a", "uint a", ["param-retyped"]),
        ("int a", "global int *a", ["param-retyped"]),
        ("global float *a", "global float4 *a", ["param-retyped"]),
        ("read_only image2d_t a", "write_only image2d_t a", ["param-retyped"]),
        ("global float *a", "constant float *a", ["param-space-changed"]),
        ("global float *a", "local int *a", ["param-retyped", "param-space-changed"]),
    ],
)
def test_parameters(old, new, rules):
    assert changes(kernel(old), kernel(new)) == rules


@pytest.mark.parametrize(
    ("old", "new", "is_changed"),
    [
        ("int a; float b;", "int a;\n float b; ", False),
        ("int a; float b;", "int a; float renamed;", False),
        ("int a; float b;", "int a; float b; char c;", True),
        ("int a; float b;", "int a; int b;", True),
        ("int a; int b;", "int b; int a;", True),
        ("char a; int b;", "char a; char hidden_in_padding; int b;", True),
        ("struct { int x; } a;", "\n\nstruct { int x; } a;", False),
        ("struct { int x; } a;", "struct { float x; } a;", True),
        ("struct In { int x; } a[2];", "struct In { float x; } a[2];", True),
    ],
)
def test_struct_layouts(old, new, is_changed):
    params = "S by_value, global S *by_pointer"
    old, new = (kernel(params, f"typedef struct {{ {members} }} S;") for members in (old, new))
    assert changes(old, new) == ["struct-layout-changed"] * 2 * is_changed


def test_a_type_that_changed_behind_a_typedef_is_named():
    changes(*(kernel("global real *a", f"typedef {type_} real;") for type_ in ("float", "int")))
    [finding] = kernvet.diff("old", "new").findings
    assert "int" in finding.message.partition("and was")[0]
    assert "float" in finding.message.partition("and was")[2]


def test_only_growth_of_local_memory_is_reported():
    small, large = (kernel("", body=f"local float tile[{size}];") for size in (16, 32))
    assert changes(large, small) == []
    assert changes(small, large) == ["local-memory-grew"]
    assert cli("diff", "old", "new").exit_code == 0
    assert "takes 128 bytes of local memory, and took 64" in cli("diff", "old", "new").stdout


def test_a_new_capability_in_a_binary():
    text = (CASES / "core/metadata/ok_struct_by_value.spvasm").read_text()
    for side, assembly in ("old", text), ("new", f"OpCapability Float64\n{text}"):
        Path(side).mkdir()
        call("spirv-as", "-", "-o", f"{side}/k.spv", stdin=assembly.encode())
    assert outcome("diff", "old", "new") == (1, [("capability-added", "new/k.spv", None)])
    assert outcome("diff", "new", "old") == (0, [])


@pytest.mark.parametrize(
    ("old", "new", "rules"),
    [
        ("global float *a", "global int *a", ["param-retyped"]),
        ("global float *a", "local float *a", ["param-space-changed"]),
        ("S a", "S a", ["struct-layout-changed"]),
        ("int a", "int a", []),
    ],
)
def test_llvm_ir_that_clang_made(old, new, rules):
    def compiled(params, member):
        source = kernel(params, f"typedef struct {{ {member} x; }} S;").encode()
        options = "-x cl -target spir64 -cl-kernel-arg-info -S -emit-llvm - -o -".split()
        return call("clang-22", *options, stdin=source).stdout.decode()

    assert changes(compiled(old, "int"), compiled(new, "long"), "k.ll") == rules


@pytest.mark.parametrize(
    ("new", "rules"),
    [
        ("memref<4xf32>", []),
        ("memref<8xf32>", ["param-retyped"]),
        ("memref<4xf32, 3>", ["local-memory-grew", "param-space-changed"]),
    ],
)
def test_memrefs(new, rules):
    assert changes(launcher(takes="memref<4xf32>"), launcher(takes=new), "k.mlir") == rules


def test_a_removed_kernel_breaks_and_is_shown_from_the_old_tree():
    assert changes("kernel void a() {}\nkernel void b(int n) {}", "kernel void a() {}")
    result = cli("diff", "old", "new")
    assert result.exit_code == 1
    assert "old/k.cl:2:13: error[kernel-removed]" in result.stdout
    assert "kernel void b(int n)" in result.stdout
    assert "Compared old (2 kernels) with new (1 kernel)." in result.stdout
    assert outcome("diff", "new", "old") == (0, [("kernel-added", "old/k.cl", 2)])


def test_kernels_of_one_name_are_not_confused():
    for side, folder in ("old", "src"), ("new", "moved"):
        write(f"{side}/twice.mlir", f"{launcher()}// -----\n{launcher(takes='i64')}")
        write(f"{side}/{folder}/a.mlir", launcher(takes="i32"))
        write(f"{side}/{folder}/b.mlir", launcher(takes="i8"))
    write("old/dropped.mlir", launcher(takes="i16"))
    assert outcome("diff", "old", "new") == (1, [("kernel-removed", "old/dropped.mlir", 3)])


def test_a_kernel_that_several_files_include_is_compared_in_each():
    for side in "old", "new":
        write(f"{side}/template.h", kernel("REAL a"))
        for type_ in "float", "int":
            write(f"{side}/{type_}.cl", f'#define REAL {type_}\n#include "template.h"\n')
    assert outcome("diff", "old", "new") == (0, [])


def test_a_call_reaches_only_its_own_side():
    caller = "declare void @f()\ndefine spir_kernel void @k() {\n  call void @f()\n  ret void\n}"
    for side, size in ("old", 4), ("new", 8):
        tile = f"@tile = addrspace(3) global [{size} x i8] undef"
        body = "store i8 0, ptr addrspace(3) @tile\n  ret void"
        write(f"{side}/f.ll", f"{TRIPLE}{tile}\ndefine void @f() {{\n  {body}\n}}")
    assert changes(TRIPLE + caller, TRIPLE + caller, "k.ll") == ["local-memory-grew"]


def test_each_side_has_its_own_headers():
    for side, type_ in ("old", "int"), ("new", "long"):
        write(f"{side}/include/size.h", f"typedef {type_} extent;")
    text = kernel("extent n", "#include <size.h>")
    assert changes(text, text, include=["new/include"]) == ["param-retyped"]
    write("new/kernvet.yaml", "sources: [{glob: '*.cl', include: [include]}]")
    assert changes(text, text) == ["param-retyped"]


def test_what_cannot_be_read_is_never_called_unchanged():
    changes(launcher(), launcher() + "module {", "k.mlir")
    assert outcome("diff", "old", "new") == (1, [("incomplete-read", "new/k.mlir", 11)])
    assert outcome("diff", "new", "new") == (0, [("incomplete-read", "new/k.mlir", 11)])


def test_a_team_changes_what_is_breaking():
    write(
        "kernvet.yaml",
        """
        diff:
          param-added: {severity: note}
          const-dropped:
            for: k in kernels, p in k.params
            where: p.previous and "const" in p.previous.type.qualifiers
            require: '"const" in p.type.qualifiers'
            message: "{p.name} may now be written"
        """,
    )
    old = kernel("global const int *a")
    assert changes(old, kernel("global const int *a, int b")) == ["param-added"]
    assert cli("diff", "old", "new").exit_code == 0
    assert changes(old, kernel("global int *a")) == ["const-dropped"]
    assert cli("diff", "old", "new").exit_code == 1
    assert outcome("audit") == (0, [])


def test_the_rules_in_the_manual_work():
    page = (CHECKOUT / "docs/diff.md").read_text()
    write("kernvet.yaml", page.partition("```yaml\n")[2].partition("```")[0])
    sized = "__attribute__((reqd_work_group_size({}, 1, 1))) kernel void k() {{}}\n".format
    old = sized(8) + "kernel void debug_dump() {}"
    assert changes(old, sized(16)) == ["work-group-size-changed"]


def test_revisions_are_read_with_their_headers_from_any_folder(monkeypatch):
    write("kernvet.yaml", "sources: [{glob: 'src/*.cl', include: [include]}]")
    commit("Nothing yet")
    write("src/k.cl", kernel("extent n", "#include <size.h>"))
    write("other/j.cl", "kernel void j() {}")
    write("include/real.h", "typedef int extent;")
    Path("include/size.h").symlink_to("real.h")
    commit("First")
    git("tag", "--annotate", "v1", "--message", "v1")
    write("include/real.h", "typedef long extent;")
    Path("other/j.cl").unlink()
    commit("Second")
    removed, retyped = ("kernel-removed", "v1:other/j.cl", 1), ("param-retyped", "src/k.cl", 2)
    assert outcome("diff", "v1", "HEAD") == outcome("diff", "v1") == (1, [removed, retyped])
    assert outcome("diff", "v1", "src") == (1, [retyped])
    assert outcome("diff", "HEAD~2", "src") == (0, [("kernel-added", "src/k.cl", 2)])
    assert "kernel void j()" in cli("diff", "v1", "HEAD").stdout
    assert git("status", "--porcelain") == ""
    monkeypatch.chdir("src")
    assert outcome("diff", "v1", "HEAD") == (1, [("param-retyped", "k.cl", 2)])


@pytest.mark.parametrize(
    "name", ["nowhere", "", "x" * 300, "--output=written", "HEAD\nHEAD", "HEAD:k.mlir"]
)
def test_a_bad_revision_is_refused(name):
    write("k.mlir", launcher())
    assert "no git repository" in cli("diff", "--", name, ".").stderr
    commit("First")
    result = cli("diff", "--", name, "HEAD")
    assert result.exit_code == 2
    assert "neither a folder nor a revision" in result.stderr
    assert not Path("written").exists()


def test_a_repository_cannot_make_git_run_commands():
    write("k.mlir", launcher())
    write(".gitattributes", "* filter=spy diff=spy export-ignore")
    commit("First")
    blob = git("rev-parse", "HEAD:k.mlir")
    spy = write(".git/spy", f"#!/bin/sh\ntouch '{Path.cwd()}/ran'\nexit 1\n").absolute()
    spy.chmod(0o755)
    for key in "core.fsmonitor core.pager filter.spy.smudge diff.spy.textconv".split():
        git("config", key, spy)
    assert outcome("diff", "HEAD", "HEAD") == (0, [])
    # A partial clone fetches what it lacks, with the program that its config names.
    git("config", "remote.origin.url", Path.cwd())
    git("config", "remote.origin.promisor", "true")
    git("config", "remote.origin.uploadpack", spy)
    git("config", "protocol.file.allow", "always")
    Path(".git/objects", blob[:2], blob[2:]).unlink()
    assert cli("diff", "HEAD", "HEAD").exit_code == 2
    assert not Path("ran").exists()


def test_a_revision_cannot_write_outside_its_folder():
    write("k.mlir", launcher())
    commit("First")
    Path("outside").mkdir()
    inner = git("rev-parse", "HEAD^{tree}")
    link = git("hash-object", "-w", "--stdin", stdin=os.fsencode(Path("outside").absolute()))
    for listing in f"040000 tree {inner}\t..", f"120000 blob {link}\td\n040000 tree {inner}\td":
        assert cli("diff", git("mktree", stdin=listing.encode()), "HEAD").exit_code == 2
    assert list(Path("outside").iterdir()) == []


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ("@a", "@renamed", []),
        ("@a bind(0, 1)", "@a bind(0, 2)", ["binding-changed"]),
        ("f32", "i32", ["binding-changed"]),
        ("StorageBuffer", "Uniform", ["binding-changed"]),
    ],
)
def test_descriptors(before, after, expected):
    shader = (CASES / "bodies/bindings.mlir").read_text().replace("@b bind(0, 1)", "@b bind(1, 1)")
    write("old/s.mlir", shader)
    write("new/s.mlir", shader.replace(before, after))
    assert {finding.rule for finding in kernvet.diff("old", "new").findings} == set(expected)
