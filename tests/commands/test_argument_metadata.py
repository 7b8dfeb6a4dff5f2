"""The six lists, against clang and against the cases, and the formats of `kernvet kernels`."""

import csv
import io
import json
import re

import pytest

import kernvet
from support import CASES, call, cli, corpus, write

LISTS = ("addr_space", "access_qual", "type", "base_type", "type_qual", "name")
EXPECTED = json.loads((CASES / "core/expected.json").read_text())

AWKWARD = """
    #pragma OPENCL EXTENSION cl_khr_fp16 : enable
    typedef const float Fixed;
    typedef unsigned int Index;
    typedef signed char Tiny;
    typedef global float *Floats;
    typedef float Row[4];
    typedef global Row GlobalRow;
    typedef global float GlobalFloat;
    typedef volatile int4 Shared;
    typedef struct { int a; } Plain;
    typedef const struct Tagged { int a; } Sealed;
    typedef enum { LEFT } Side;
    typedef write_only image2d_t Canvas;
    typedef Canvas Easel;
    union Either { int i; float f; };
    enum Mode { FAST };
    kernel void values(unsigned a, signed char b, unsigned long int c, half d, uint2 e, Fixed f,
                       const Plain g, Sealed h, Side i, enum Mode j, union Either k, Tiny l) {}
    kernel void pointers(global Fixed *a, global Index *global *b, global Floats *c,
                         GlobalFloat *d, global Shared *e, global const Plain *f, Floats g,
                         const Floats h, global void *i, global long long *j, global size_t *k,
                         constant Index *const global *l, global Sealed *m,
                         global unsigned long long *n, global atomic_int *o,
                         global __typeof__(1u) *q,
                         global struct { int z; } *r, restrict Floats s, global struct Later *t) {}
    kernel void arrays(global float a[4], global float (*b)[4], global Row *c, global Row d,
                       const global float e[restrict 3][2], GlobalRow f, global Index g[],
                       global const Index (*h)[3], global Index *global (*i)[2],
                       local volatile unsigned j[const 2], global unsigned (k)[2]) {}
    kernel void handles(image2d_t a, read_write image3d_t b, Canvas c, sampler_t d, queue_t e,
                        read_only pipe Index f, write_only pipe float4 g, pipe Plain h,
                        read_only image2d_array_depth_t i, const sampler_t j, clk_event_t k,
                        pipe unsigned char l) {}
    kernel void nothing(void) {}
"""


def source_name(symbol):
    mangled = re.match(r"_Z(\d+)(.*)", symbol)
    return mangled[2][: int(mangled[1])] if mangled else symbol


def clang_lists(path, *options):
    """By kernel, or `None` if clang rejects the file."""
    flags = "-x cl -target spir64 -cl-kernel-arg-info -O0 -emit-llvm -S -o -".split()
    result = call("clang-22", *flags, *options, path)
    if result.returncode:
        return None
    text = result.stdout.decode()
    nodes = {
        number: [int(n) if n else s for n, s in re.findall(r'i32 (\d+)|!"([^"]*)"', operands)]
        for number, operands in re.findall(r"^!(\d+) = !\{(.*)\}$", text, re.MULTILINE)
    }
    return {
        source_name(name): {
            key: nodes[number] for key, number in re.findall(r"!kernel_arg_(\w+) !(\d+)", rest)
        }
        for name, rest in re.findall(r"^define .*spir_kernel void @(\w+)(.*)", text, re.MULTILINE)
        if "_block_invoke" not in name
    }


def lists(path, **options):
    return {k.name: k.args for k in kernvet.kernels(path, db=":memory:", **options)}


@pytest.mark.parametrize("case", [name for name in EXPECTED if "kernel_args" in EXPECTED[name]])
def test_case_has_its_expected_lists(case):
    assert lists(CASES / "core" / case) == EXPECTED[case]["kernel_args"]


@pytest.mark.parametrize("std", ["CL2.0", "CL3.0"])
def test_awkward_declarations_match_clang(tmp_path, std):
    path = write(tmp_path / "awkward.cl", AWKWARD)
    theirs = clang_lists(path, f"-cl-std={std}")
    assert len(theirs) == 5
    assert lists(path, std=[std]) == theirs


@pytest.mark.parametrize("std", ["CL1.2", "CL3.0"])
def test_corpus_matches_clang(std):
    files = [path for path in corpus("*.cl", "clang") if b"kernel" in path.read_bytes()]
    ours = {}
    for kernel in kernvet.kernels(files, std=[std], db=":memory:"):
        ours[kernel.path.rpartition("clang/")[2], kernel.name] = kernel.args
    compared = 0
    for path in files:
        for name, theirs in (clang_lists(path, f"-cl-std={std}") or {}).items():
            assert ours[path.as_posix().rpartition("clang/")[2], name] == theirs, (path, name)
            compared += 1
    assert compared > 50


def test_lists_are_derived_for_mlir(tmp_path):
    path = write(
        tmp_path / "k.mlir",
        """
        gpu.module @m {
          gpu.func @k(%a: memref<?x4xf32>, %b: memref<4xi8, #gpu.address_space<workgroup>>,
                      %c: memref<4xvector<4xi32>, #gpu.address_space<constant>>,
                      %n: index, %x: f64, %u: ui16) kernel { gpu.return }
        }
        """,
    )
    args = lists(path, target="opencl")["k"]
    assert args["addr_space"] == [1, 3, 2, 0, 0, 0]
    assert args["type"] == ["float*", "char*", "int4*", "ulong", "double", "ushort"]
    assert args["base_type"][2] == "int __attribute__((ext_vector_type(4)))*"
    assert args["type_qual"] == ["", "", "const", "", "", ""]
    assert args["access_qual"] == ["none"] * 6


def test_a_rules_file_can_change_a_derivation(tmp_path):
    path = write(tmp_path / "k.cl", "kernel void k(global int *out) {}")
    write(tmp_path / "kernvet.yaml", "version: 1\ndefine:\n  arg_name(p): p.name.upper()\n")
    assert lists(path)["k"]["name"] == ["OUT"]


def test_a_derivation_that_looks_at_all_files_stays_with_its_kernel(tmp_path):
    write(tmp_path / "z.h", "kernel void last(int z) {}")
    write(tmp_path / "a.cl", '#include "z.h"')
    write(tmp_path / "b.cl", "kernel void first(int b) {}")
    write(tmp_path / "kernvet.yaml", "define:\n  arg_name(p): p.name + str(len(kernels))\n")
    names = {kernel: args["name"] for kernel, args in lists(tmp_path).items()}
    assert names == {"first": ["b2"], "last": ["z2"]}


def test_declared_lists_win_even_if_wrong():
    args = lists(CASES / "core/metadata/bad_address_space_disagrees.ll")["axpy"]
    assert args["addr_space"] == [0, 1, 1, 1]
    assert args["name"] == []


HINTED = """
    #define SIDE 4
    enum { DEPTH = 2 };
    typedef int4 Lanes;
    __attribute__((reqd_work_group_size(SIDE * SIDE, DEPTH, sizeof(char))))
    __attribute__((work_group_size_hint(8, 1, 1), vec_type_hint(Lanes)))
    __attribute__((intel_reqd_sub_group_size(16)))
    kernel void hinted(global float *größe) {}
"""


@pytest.mark.parametrize(("format_", "suffix"), [("llvm", ".ll"), ("cir", ".cir")])
def test_output_reads_back_the_same(tmp_path, format_, suffix):
    source, output = tmp_path / "k.cl", tmp_path / f"out{suffix}"
    write(source, AWKWARD + HINTED)
    assert cli("kernels", source, "--format", format_, "-o", output).exit_code == 0
    before, after = (kernvet.kernels(path, db=":memory:") for path in (source, output))
    assert before[-1].metadata == {
        "reqd_work_group_size": [16, 2, 1],
        "work_group_size_hint": [8, 1, 1],
        "intel_reqd_sub_group_size": [16],
        "vec_type_hint": ["int4"],
    }
    assert [(k.name, k.args, k.metadata, k.opencl_version) for k in after] == [
        (k.name, k.args, k.metadata, (3, 0)) for k in before
    ]
    assert kernvet.audit(output, select=["arg-metadata"], db=":memory:").findings == []


def test_llvm_as_accepts_the_kernels_of_every_case(tmp_path):
    write(tmp_path / 'odd "name".cl', HINTED + "kernel void axpy(global REAL *x, REAL a) {}")
    result = cli("kernels", CASES, tmp_path, "--format", "llvm", "--db", ":memory:")
    assert "!{<4 x i32> poison, i32 1}" in result.stdout
    assert "@axpy.1(" in result.stdout
    assembled = call("llvm-as-22", "-o", tmp_path / "out.bc", stdin=result.stdout.encode())
    assert assembled.returncode == 0, assembled.stderr.decode()


def test_json_and_text(tmp_path):
    path = write(tmp_path / "k.cl", "\nkernel void k(constant int *table, image2d_t picture) {}")
    [kernel] = json.loads(cli("kernels", path, "--format", "json").stdout)["kernels"]
    assert (kernel["name"], kernel["line"], tuple(kernel["args"])) == ("k", 1, LISTS)
    assert kernel["path"].endswith("k.cl")
    rows = [line.split() for line in cli("kernels", path).stdout.splitlines()]
    assert ["0", "table", "2", "constant", "none", "const", "int*", "int*"] in rows


def test_csv_has_no_formula_and_keeps_a_kernel_without_arguments(tmp_path):
    path = write(
        tmp_path / "k.ll",
        """
        define spir_kernel void @"=1+1"(i32 %"@sum") { ret void }
        define spir_kernel void @idle() { ret void }
        """,
    )
    rows = list(csv.DictReader(io.StringIO(cli("kernels", path, "--format", "csv").stdout)))
    assert [(row["kernel"], row["name"], row["type"]) for row in rows] == [
        ("'=1+1", "'@sum", "int"),
        ("idle", "", ""),
    ]


def test_an_undefined_type_is_unknown_and_warned_of(tmp_path):
    path = write(tmp_path / "k.cl", "kernel void k(global const REAL *x, REAL a, int n) {}")
    result = cli("kernels", path, "--format", "json")
    args = json.loads(result.stdout)["kernels"][0]["args"]
    assert args["type"] == [None, None, "int"]
    assert args["addr_space"] == [1, None, 0]
    assert "1 file could not be read in full" in result.stderr
