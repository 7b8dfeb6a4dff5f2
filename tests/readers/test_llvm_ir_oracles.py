"""clang and `llvm-as` judge the LLVM IR reader, and the rules that read its facts."""

import re
from pathlib import Path

import pytest

import kernvet
from kernvet.engine import readers
from kernvet.engine.readers.source import Source
from support import call, corpus, found, write

TARGETS = ["spir", "spir64", "spirv64", "amdgcn-amd-amdhsa", "nvptx64", "x86_64-linux-gnu"]

KERNELS = """
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
typedef struct { char tag; float3 position; double mass[3]; } Body;
typedef struct { int only; } Wrapped;
typedef struct { global int *cell; } Link;
typedef struct __attribute__((packed)) { char a; long b; } Tight;
typedef union { int i; float f; } Either;
typedef enum { RED, GREEN } Colour;
typedef image2d_t Picture;
constant float table[5] = {1, 2, 3, 4, 5};
global Body a_Body; constant ulong size_Body = sizeof(Body);
global Link a_Link; constant ulong size_Link = sizeof(Link);
global Tight a_Tight; constant ulong size_Tight = sizeof(Tight);
global short3 a_short3; constant ulong size_short3 = sizeof(short3);

__attribute__((noinline)) Body moved(Body b, int i) { b.position.x += table[i]; return b; }

kernel void numbers(char a, uchar3 b, ushort c, uint16 d, ulong e, half f, double2 g, Colour h,
                    const int i, signed char j, char2 k, double16 l, long long m, global int *out) {
  switch (a) { case 1: *out = c; break; case 7: *out = d.s3; break; default: printf("%d;", i); }
}
kernel void structs(Body a, Wrapped b, Link c, Tight d, Either e, global Body *out) {
  *out = moved(a, b.only);
}
kernel __attribute__((reqd_work_group_size(8, 4, 1), vec_type_hint(uint4)))
void pointers(global const float4 *restrict a, local volatile int *b, constant half *c,
              global void *d, global size_t *e, global bool *f, global int *global *g,
              global atomic_int *h, global float (*i)[4]) {
  local float tile[64];
  tile[*b] = a->y;
  barrier(CLK_LOCAL_MEM_FENCE);
  atomic_fetch_add(h, (int)tile[get_local_id(0)]);
}
kernel void handles(read_only Picture a, write_only image3d_t b, read_write image1d_buffer_t c,
                    sampler_t d, read_only pipe int e, write_only pipe Body f, queue_t g,
                    clk_event_t h, global float4 *out) {
  *out = read_imagef(a, d, (float2)(0));
  enqueue_kernel(g, 0, ndrange_1D(1), ^{ *out = 1; });
}
"""


def compiled(source, target, *options, name="k"):
    flags = "-cl-std=CL2.0", "-cl-kernel-arg-info", "-nogpulib", "-S", "-emit-llvm", "-o-"
    if target == "nvptx64":
        flags += "-Xclang", "-cl-ext=+all"
    result = call("clang-22", "-target", target, *flags, *options, source)
    return result.returncode == 0 and write(f"{target}/{name}.ll", result.stdout.decode())


def read(path):
    return readers.read("llvm-ir", Source(Path(path), Path(path).read_bytes()))


def assert_facts_fit_the_printed_text(path):
    """LLVM prints one instruction a line, and repeats a value's type where the value is used."""
    unit, lines = read(path), Path(path).read_text().split("\n")
    assert [(p.place.line, p.message) for p in unit.problems] == [], path
    headers = [n for n, line in enumerate(lines, 1) if re.match("define|declare", line)]
    assert [function.place.line for function in unit.functions] == headers, path
    starts = [n for n, line in enumerate(lines, 1) if re.match(r"  [%a-z]", line)]
    assert [op.place.line for op in unit.bodies.ops()] == starts, path
    checked = 0
    for op in unit.bodies.ops():
        name = re.match(r'  (%[-\w.$]+|%".*?") = ', lines[op.place.line - 1])
        assert len(op.result_types) == bool(name), (path, op.place)
        for line in lines[op.place.line : op.place.line + 3] if name else ():
            if use := re.match(
                rf"  (?:store(?: volatile)?|ret) ([^,]*) {re.escape(name[1])}(,|$)", line
            ):
                assert op.result_types[0].spelling == use[1], (path, op.place)
                checked += 1
    return checked


@pytest.mark.parametrize("options", [["-O0", "-g"], ["-O2"]], ids=" ".join)
@pytest.mark.parametrize("target", TARGETS)
def test_what_clang_emits_is_read_whole_and_is_clean(target, options):
    path = compiled(write("k.cl", KERNELS), target, *options)
    assert assert_facts_fit_the_printed_text(path)
    report = kernvet.audit(path)
    assert {finding.rule for finding in report.findings} <= {"struct-layout"}
    assert all("was not searched to its end" in row.message for row in report.undecided)


@pytest.mark.parametrize("target", TARGETS)
def test_sizes_are_clangs(target):
    path = compiled(write("k.cl", KERNELS), target)
    theirs = dict(re.findall(r"@size_(\w+) = .* i64 (\d+)", path.read_text()))
    ours = {v.name[2:]: str(v.type.size) for v in read(path).variables if v.name.startswith("a_")}
    assert ours == theirs
    assert len(ours) == 4


@pytest.mark.parametrize("target", TARGETS[:-1])
def test_spaces_have_one_meaning_on_every_gpu_target(target):
    path = compiled(write("k.cl", KERNELS), target, "-O0")
    spaces = 'p.space for k in kernels for p in k.params if k.name == "pointers" and p.index < 3'
    assert kernvet.query(spaces, path) == [("global",), ("local",), ("constant",)]
    sizes = '(local_bytes(k), join(k.work_group_size), k.metadata["vec_type_hint"][0])'
    assert kernvet.query(f'{sizes} for k in kernels if k.name == "pointers"', path) == [
        (256, "8, 4, 1", "uint4")
    ]
    assert kernvet.query('{v.space for v in variables if v.op == "alloca"}', path) == [("private",)]


def test_a_cuda_kernel_is_not_held_to_opencls_limits():
    source = write("k.cu", 'extern "C" __attribute__((global)) void k(bool b, float **p) {}')
    flags = "--cuda-device-only", "-nogpuinc", "-nogpulib", "-S", "-emit-llvm", "-ok.ll"
    assert call("clang-22", *flags, source).returncode == 0
    assert kernvet.query("k.name for k in kernels", "k.ll") == [("k",)]
    assert found("k.ll") == []


def test_the_translators_tests_are_read_whole_and_as_llvm_reprints_them():
    def facts(unit):
        # LLVM renames and upgrades intrinsics, and turns those for debugging into records.
        return [
            (f.name, f.calling_convention, f.exported, len(f.params), f.metadata)
            for f in unit.functions
            if not f.name.startswith("llvm.")
        ], [(v.type.size, v.pointer.address_space) for v in unit.variables]

    accepted = checked = 0
    for path in corpus("*.ll", "spirv-llvm-translator"):
        if call("llvm-as-22", path, "-o", "k.bc").returncode == 0:
            accepted += 1
            assert call("llvm-dis-22", "k.bc").returncode == 0
            assert read(path).problems == [], path
            checked += assert_facts_fit_the_printed_text("k.ll")
            assert facts(read(path)) == facts(read("k.ll")), path
    assert accepted > 150
    assert checked > 500
    print(f"{accepted} files accepted, {checked} result types checked")


@pytest.mark.parametrize("target", TARGETS[1:])
def test_clangs_own_tests_give_no_finding_about_calls_or_arguments(target):
    sources = corpus("*.cl", "clang/CodeGenOpenCL")
    paths = list(filter(None, (compiled(s, target, "-O0", name=s.stem) for s in sources)))
    assert len(paths) > 60
    assert sum(map(assert_facts_fit_the_printed_text, paths)) > 200
    rules = ["arg-metadata-", "call", "kernel-param", "pointer-address-space", "recursion"]
    assert [rule for rule, _ in found(target) if rule.startswith(tuple(rules))] == []


@pytest.mark.parametrize("target", ["spir64", "amdgcn-amd-amdhsa"])
def test_the_llvm_dialect_gives_the_facts_of_the_ir_that_it_was_imported_from(target):
    path = compiled(write("k.cl", KERNELS), target, "-O0")
    assert call("mlir-translate-22", "--import-llvm", path, "-o", "k.mlir").returncode == 0
    facts = (
        "(k.name, join(p.space or '' for p in k.params), local_bytes(k), constant_bytes(k),"
        " join(k.work_group_size), k.metadata['vec_type_hint'][0]) for k in kernels"
    )
    assert kernvet.query(facts, "k.mlir") == kernvet.query(facts, path)
    assert found("k.mlir", select=["call", "incomplete-read"]) == []
