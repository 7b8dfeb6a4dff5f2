import ctypes
import os
import random
import re
import shutil
import struct
from pathlib import Path

import pytest
from body_evaluator import Machine

import kernvet
from kernvet.engine.ir.body import Opcode
from kernvet.engine.ir.build import Build
from kernvet.engine.readers.cuda import preamble
from kernvet.engine.readers.cuda.target import OWN_HEADERS, Target
from kernvet.engine.readers.cuda.translation import including
from kernvet.engine.workspace.toolkits import toolkit_folders
from support import CASES, CHECKOUT, call, found, read_unit, write

OBJECTS = CHECKOUT / "tests/programs/objects.cu"
LAUNCHES = CHECKOUT / "tests/programs/launches.cu"
MUTANTS = int(os.environ.get("KERNVET_MUTANTS", "15"))
"""Of each of those."""


class Objects(Machine):
    def _run(self, instruction, args):
        """An object that no constructor has filled yet is opaque."""
        is_opaque = instruction.opcode is Opcode.PURE and not args
        return b"\xaa" * instruction.type.size if is_opaque else super()._run(instruction, args)


@pytest.fixture(autouse=True)
def no_toolkit(monkeypatch):
    monkeypatch.setattr("kernvet.engine.workspace.builds.toolkit_folders", tuple)


def read(text, name="k.cu", **settings):
    return read_unit(write(name, text).absolute(), "cuda", Build(**settings))


def marked(path):
    """The rule and line of each `// rule` that ends a line."""
    lines = enumerate(Path(path).read_text().split("\n"), 1)
    return [(m[1], n) for n, line in lines if (m := re.search(r"// ([a-z-]+)$", line))]


def faults(path, **options):
    findings = kernvet.audit(path, **options).findings
    return sorted(((f.rule, f.line) for f in findings if f.severity != "note"), key=lambda f: f[1])


def test_bodies_compute_what_a_host_compiler_does():
    flags = "-x", "c++", "-D__device__=", "-D__global__=", "-shared", "-fPIC", "-nostdlib"
    assert call("clang-22", *flags, OBJECTS, "-o", "objects.so").returncode == 0
    compute = ctypes.CDLL(str(Path("objects.so").absolute())).compute
    unit = read_unit(OBJECTS, "cuda")
    assert not unit.problems and all(op.understood for op in unit.bodies.ops())
    kernel = next(f for f in unit.functions if f.name == "compute")
    for numbers in (3, 9), (1234, -77):
        expected, given = ctypes.create_string_buffer(36), struct.pack("2i", *numbers)
        compute(given, expected)
        machine = Objects(unit.bodies)
        pointers = [machine.allocate(given), machine.allocate(bytes(36))]
        machine.call(kernel, pointers)
        assert struct.unpack("9i", machine.read(pointers[1], 36)) == struct.unpack("9i", expected)


@pytest.mark.parametrize("arch", ["sm_80", "gfx942"])
def test_our_headers_compile(arch):
    text = "".join(f"#include <{header.name}>\n" for header in OWN_HEADERS.glob("*.h"))
    assert not read(text, arch=arch).problems


def test_sizes_are_those_of_nvidias_headers():
    if not (toolkit := toolkit_folders()):
        pytest.skip("needs NVIDIA's headers")
    types = [f"{t}{n}" for t in "char short int long float double".split() for n in (1, 2, 3, 4)]
    types += "dim3 half half2 nv_bfloat162 __nv_fp8x4_e4m3 cuDoubleComplex cudaPitchedPtr".split()
    text = "#include <cuda_fp8.h>\n#include <cuComplex.h>\n"
    text += f"__global__ void k({', '.join(types)}) {{}}"
    ours, theirs = (read(text, toolkit=folders).functions[0] for folders in ((), toolkit))
    assert [(p.type.size, p.type.align) for p in ours.params] == [
        (p.type.size, p.type.align) for p in theirs.params
    ]
    assert all(p.type.size > 0 for p in ours.params)


def test_a_librarys_version_is_no_part_of_a_name():
    if not (toolkit := toolkit_folders()):
        pytest.skip("needs NVIDIA's headers")
    text = "#include <cub/util_ptx.cuh>\n__global__ void k() { cub::RowMajorTid(1, 1, 1); }"
    assert len(calls := read(text, toolkit=toolkit).calls) == 1
    assert calls[0].name == "cub::RowMajorTid"


@pytest.mark.parametrize("suffix", [".cu", ".hip"])
def test_reported_faults_and_their_twins(suffix):
    for case in "block-over-launch-bounds", "static-shared-over-48k", "syncthreads-in-branch":
        for path in (CASES / "reports" / case).glob("*/*.cu"):
            text = path.read_text()
            if suffix == ".hip":
                text = text.replace("cuda_runtime", "hip/hip_runtime").replace("cuda", "hip")
                text = re.sub(r"(\w+<\w*>)<<<(.*)>>>\(", r"hipLaunchKernelGGL(\1, \2, ", text)
            write(Path(path.parent.name, path.stem + suffix), text)
    profile = write("device.yaml", "local_mem_size: 49152")
    assert faults("ok", profiles=[profile]) == []
    assert [fault for fault in faults("bad", profiles=[profile]) if fault[0] != "data-race"] == [
        ("device-local-memory", 4),
        ("divergent-barrier", 9),
        ("launch-size", 14),
    ]


def test_launches_have_the_sizes_that_follow_from_constants():
    unit = read("""
        __global__ void k() {}
        void change(int &);
        #define GO(n) k<<<n, 1>>>()
        template <int N> void generic() { if (N < 9) k<<<1, N>>>(); else k<<<2, N>>>(); }
        void host(int n) {
          int threads = 64, escapes = 1, late = 2;
          dim3 block(threads / 2, 2), grid;
          grid.y = n;
          grid.z = min(threads, 5);
          k<<<grid, block, sizeof(int) * threads>>>();
          change(escapes);
          if (n) threads = 32;
          k<<<escapes, threads>>>();
          for (; n; late++) k<<<late, 1>>>();
          GO(6);
          [=] { k<<<7, 1>>>(); (void)grid; }();
          cudaLaunchKernel((void *)k, 8, block, 0, n, 0);
          generic<10>();
        }""")
    nothing = None, None, None
    assert [(x.grid, x.block, x.local_bytes) for x in unit.launches] == [
        ((1, None, 5), (32, 2, 1), 256),
        ((None, 1, 1), (None, 1, 1), 0),
        ((None, 1, 1), (1, 1, 1), 0),
        ((6, 1, 1), (1, 1, 1), 0),
        ((7, 1, 1), (1, 1, 1), 0),
        ((8, 1, 1), (32, 2, 1), -1),
        (nothing, nothing, -1),
        ((2, 1, 1), (10, 1, 1), 0),
    ]
    assert {launch.kernel.name for launch in unit.launches} == {"k"}


def test_a_long_expression_is_read():
    text = "__global__ void k() {}\nvoid f() { int n = 1; k<<<n" + "+n" * 1499 + ", 1>>>(); }"
    assert read(text).launches[0].grid == (1500, 1, 1)


def test_a_launch_that_cannot_run_is_not_judged():
    path = write("k.cu", """
        __global__ void __launch_bounds__(128) k() {}
        template <int N> void generic() { if (N > 128) return; k<<<1, N>>>(); }
        void returns() { generic<256>(); int t = 256; if (t > 128) { return; } k<<<1, t>>>(); }
        void exits(int n) { int t = 256; if (n < 0 || t > 128) exit(1); k<<<1, t>>>(); }
        void throws() { int t = 256; if (!(t <= 128)) throw 1; k<<<1, t>>>(); }
        void both(int n) { int t = 256; if (n && t <= 128) k<<<1, t>>>(); }
        void chooses() { int t = 256; t <= 128 ? k<<<1, t>>>() : (void)0; }
        void loops() { int t = 256; while (t < 128) k<<<1, t>>>(); for (; t < 9;) k<<<1, t>>>(); }
        void declares() { int a = 256, b = (a = 64), c = a; k<<<b, c>>>(); }
        void may_return(int n) { if (n) return; k<<<1, 256>>>(); } // launch-size
        void stays() { int t = 256; if (t < 0) return; k<<<1, t>>>(); } // launch-size
        void cases(int n) { switch (n) { case 0: break; case 1: k<<<1, 256>>>(); } } // launch-size
        void over_two_limits() { k<<<1, 2048>>>(); } // launch-size
        """)  # fmt: skip
    assert faults(path) == marked(path)


def test_a_case_knows_the_variable_that_chose_it():
    unit = read("""
        __global__ void k() {}
        void f(int n, int &shared, int changed) {
          dim3 block(n, 2);
          switch (n) {
            case 8: k<<<1, n>>>(); break;
            case 16: { k<<<1, block>>>(); return; }
            case 32: case 64: k<<<1, n>>>(); break;
            case 128: k<<<1, n>>>();
            case 256: k<<<1, n>>>(); break;
            default: k<<<1, n>>>();
          }
          k<<<1, block>>>();
          switch (shared) { case 8: k<<<1, shared>>>(); }
          switch (changed) { case 8: changed = n; k<<<1, changed>>>(); }
          switch ((char)n) { case 8: k<<<1, n>>>(); }
        }""")
    widths = [launch.block[0] for launch in unit.launches]
    assert widths == [8, 16] + [None] * 8


def test_a_name_that_a_condition_hides_is_told_once_with_that_condition():
    write("sizes.h", "#ifndef SIZES\n#define SIZES\n#ifdef GPU\n#define BLOCK 64\n#endif\n#endif")
    launchers = "".join(f"void f{n}() {{ k<<<1, BLOCK>>>(); }}\n" for n in range(3))
    write("k.cu", f'#include "sizes.h"\n__global__ void k() {{}}\n{launchers}')
    [note] = kernvet.audit(".").findings
    assert "this function and of 2 more" in note.message
    assert note.message.endswith("'BLOCK', defined under `#ifdef GPU`")
    assert not kernvet.audit(".", define="GPU").findings


def test_limits_and_host_memory():
    path = write("k.cu", """
        __constant__ char table[65537];
        constexpr char literal[65537] = {1};
        struct Large { char bytes[32765]; };
        __global__ void tables(int *p) { atomicOr(p, table[1]); } // device-constant-memory
        __global__ void literals(int *p) { p[threadIdx.x] = literal[p[threadIdx.x]]; }
        __global__ void large(Large) {} // device-argument-bytes
        template <int N> __global__ void k(int *p) {
          extern __shared__ int more[];
          __shared__ char own[N];
          p[threadIdx.x] = own[0] + more[0];
        }
        void host(int *device, int &reference) {
          k<1><<<1, 1024, 49151>>>(device);
          k<2><<<1, 1024, 49151>>>(device); // device-local-memory
          cudaFuncSetAttribute(k<3>, cudaFuncAttributeMaxDynamicSharedMemorySize, 65536);
          k<3><<<1, 1024, 60000>>>(device);
          k<1><<<1, 1025>>>(device); // launch-size
          int stack[1], *heap = (int *)malloc(4), *reused = (int *)malloc(4);
          cudaMalloc(&reused, 4);
          k<1><<<1, 1>>>(stack); // launch-address-space
          k<1><<<1, 1>>>(heap); // launch-address-space
          k<1><<<1, 1>>>(reused);
          k<1><<<1, 1>>>(&reference);
        }""")  # fmt: skip
    assert faults(path) == marked(path)


def test_barriers_and_races():
    path = write("k.cu", """
        #include <cooperative_groups.h>
        namespace cg = cooperative_groups;
        #define KERNEL(name) __global__ void name(int *p, int n)
        #define START __shared__ int s[65]; int t = threadIdx.x; auto b = cg::this_thread_block()
        KERNEL(races) { START; s[t] = t; p[t] = s[t + 1]; } // data-race
        KERNEL(waits) { START; s[t] = t; __syncthreads(); p[t] = s[t + 1]; }
        KERNEL(group) { START; s[b.thread_rank()] = t; cg::sync(b); p[t] = s[t + 1]; }
        KERNEL(warp) { START; s[t] = t; __syncwarp(); p[t] = s[t ^ 1]; }
        KERNEL(tile) { START; s[t] = t; cg::tiled_partition<32>(b).sync(); p[t] = s[t ^ 1]; }
        KERNEL(grid) { if (!blockIdx.x) p[threadIdx.x] = 1; cg::this_grid().sync(); n = p[0]; }
        KERNEL(atomic) { atomicAdd(p, threadIdx.x); }
        KERNEL(parts) { START; if (t & 1) b.sync(); p[t] = 1; } // divergent-barrier
        KERNEL(leaves) { START; if (t >= n) return; __syncthreads(); p[t] = 1; }
        """)  # fmt: skip
    assert faults(path) == marked(path)
    text = " ".join(f"{f.message} {f.help}" for f in kernvet.audit(path).findings)
    assert "threadIdx.x" in text and not re.search("work-|local memory", text)


def test_a_grids_sync_needs_every_block():
    path = write("k.cu", """
        #include <cooperative_groups.h>
        namespace cg = cooperative_groups;
        #define KERNEL(name) __global__ void name(int *p, int n)
        #define START auto g = cg::this_grid(); int b = blockIdx.x
        KERNEL(odd) { START; if (b % 2) g.sync(); } // divergent-barrier
        KERNEL(leaves) { START; g.sync(); if (b) return; cg::sync(g); } // divergent-barrier
        KERNEL(loop) { START; for (int i = b; i < 3; i++) g.sync(); } // divergent-barrier
        KERNEL(all) { START; if (!b) __syncthreads(); g.sync(); if (b) return; __syncthreads(); }
        KERNEL(rounds) { START; for (int i = 0; i < n; i++) { if (b) __syncthreads(); g.sync(); } }
        KERNEL(data) { START; do { g.sync(); if (!b) p[1] = 0; g.sync(); } while (p[0]); }
        """)  # fmt: skip
    assert faults(path) == marked(path)
    message = kernvet.audit(path).findings[0].message
    assert message.startswith("in odd, thread 0 of block 1 waits here while thread 0 returns first")
    assert "`b % 2` depends on blockIdx.x" in message


def test_a_destructor_may_be_a_barrier():
    makers = "{ Guard g; }", "{ Derived d; }", "{ Holder h = {}; }", "{ Guard g[2]; }", "Guard();"
    text = """
        struct Guard { __device__ ~Guard() { __syncthreads(); } };
        struct Derived : Guard {};
        struct Holder { Guard member; };
        #define KERNEL(name, guard) __global__ void name(int *p) { \\
          __shared__ int s[1025]; int t = threadIdx.x; s[t] = t; guard p[t] = s[t + 1]; }
        """
    write("k.cu", text + "".join(f"KERNEL(k{n}, {x})\n" for n, x in enumerate(makers)))
    report = kernvet.audit("k.cu")
    assert not report.findings
    assert sum(f.rule == "data-race" for f in report.undecided) == len(makers)


def test_a_note_on_a_template_is_given_once():
    write("k.cu", """
        template <int N> __global__ void lacks(int *p) { p[threadIdx.x] = cublasAbsent(N); }
        template <int N> __global__ void leaves() { if (threadIdx.x >= N) return; __syncthreads(); }
        template <int N> __global__ void w(volatile int *p) { p[threadIdx.x] = p[threadIdx.x ^ N]; }
        template <int N> void both(int *p) { lacks<N><<<1, 64>>>(p); leaves<N><<<1, 64>>>(); }
        void host(int *p) { both<1>(p); both<2>(p); w<1><<<1, 32>>>(p); w<2><<<1, 32>>>(p); }
        """)  # fmt: skip
    assert found("k.cu") == [("not-audited", 1), ("divergent-barrier", 2), ("data-race", 3)]


def test_kernels_that_are_lost_do_not_look_clean():
    write("a.cu", "#include <absent.h>\nDEFINE_KERNEL(k) { p[0] = 1; }")
    write("b.cu", "__global__ void k() {}\nKERNEL void lost(int *p) { p[threadIdx.x] = 1; }")
    write("c.cpp", '__global__ void k() {}\n\nauto text = "__kernel void other() {}";')
    write("empty.cu", "#include <absent.h>\nvoid f(Absent a) { CHECK(a); }")
    write("host.cu", "void f() { Absent a; }\n__global__ void k(int *p) { p[threadIdx.x] = 1; }")
    assert found(".") == [("not-audited", line) for line in (2, 2, 3)]


def test_an_error_costs_only_what_depends_on_it():
    write("k.cu", """
        #include <absent/library.h>
        struct Held { absent::Handle handle; int n; };
        __device__ int helper() { return absent::value(); }
        __global__ void whole(int *p) { p[threadIdx.x] = 1; }
        __global__ void calls(int *p) { p[threadIdx.x] = helper(); }
        __global__ void holds(Held *h) { h[threadIdx.x].n = 1; }
        template <class T> __global__ void unused(T) {}
        void host(int *p) { absent::start(); whole<<<1, 2>>>(p); }
        """)  # fmt: skip
    assert faults("k.cu") == []
    assert found("k.cu") == [("not-audited", line) for line in (3, 6, 7)]
    answers = kernvet.query("{k.name for k in kernels if k.is_whole}", "k.cu")
    assert "whole" in str(answers) and len(answers) == 1


def test_an_error_in_a_kernel_shows():
    write("syntax.cu", "__global__ void k(int *p) { p[0] = 1 }")
    write("name.cu", "__global__ void k(int *p) { p[0] = typo; }")
    write("macro.cu", "__global__ void k(int *p) { p[0] = CAST(int, 1.5); }")
    findings = kernvet.audit(".").findings
    assert sorted((f.at.path, f.rule, f.severity) for f in findings) == [
        ("macro.cu", "incomplete-read", "warning"),
        ("name.cu", "incomplete-read", "warning"),
        ("syntax.cu", "incomplete-read", "error"),
    ]


def test_each_kernel_is_read_with_its_project():
    write("include/lib/size.h", "#define SIZE 4")
    write("src/main.cu", '#include <lib/size.h>\n#include "part.cu"\n#include "used.cuh"')
    write("src/part.cu", "__global__ void part(int) { int a[SIZE]; }")
    write("src/used.cuh", "__global__ void used() { int a[SIZE]; }")
    write("src/alone.cuh", "__global__ void alone() {}")
    write("src/port.cpp", "#include <hip/hip_runtime.h>\n__global__ void port() {}")
    write("src/plain.cpp", 'auto text = "__global__ void quoted() {}";')
    report = kernvet.audit(".")
    assert (report.findings, report.files, report.kernels) == ([], 3, 4)


def test_a_header_that_arrives_elsewhere_is_seen():
    write("src/k.cu", "#include <size.h>\n__global__ void k() { __shared__ char s[SIZE]; }")
    write("far/deep/other.h", "")
    assert found(".") == [("not-audited", 2)]
    write("far/deep/size.h", "#define SIZE 65536")
    assert found(".") == [("device-local-memory", 2)]
    write("src/include/size.h", "#define SIZE 1")
    assert found(".") == []


def test_a_header_is_found_from_the_root_of_a_large_project(monkeypatch):
    monkeypatch.setattr("kernvet.engine.readers.neighbours._MOST_FOLDERS", 1)
    write("include/lib/size.h", "#define SIZE 4")
    text = "#include <lib/size.h>\n__global__ void k() { int a[SIZE]; }"
    assert not read(text, "src/ops/k.cu", folders=(str(Path.cwd()),)).problems


def test_a_lambda_is_not_named_after_its_place():
    text = "template <class F> __global__ void k(F) {}\nvoid f() { k<<<1, 1>>>([] __device__ {}); }"
    assert [function.name for function in read(text).functions] == ["k<(lambda)>"]


def test_arch_chooses_the_code():
    write("k.cu", "__global__ void k() { __shared__ char s[__CUDA_ARCH__ * 60]; }")
    assert faults("k.cu") == []
    assert faults("k.cu", arch="sm_90") == [("device-local-memory", 1)]
    write("kernvet.yaml", "sources: [{glob: k.cu, arch: [sm_80, sm_90]}]")
    assert faults("k.cu") == [("device-local-memory", 1)]
    with pytest.raises(kernvet.KernvetError, match="such as sm_80"):
        kernvet.audit("k.cu", arch="-o")


def test_a_diff_tells_instantiations_apart():
    text = "template <int N> __global__ void k(%s) {}\nvoid f() { k<1><<<1, 1>>>(0); %s }"
    write("old/k.cu", text % ("int n", "k<2><<<1, 1>>>(0);"))
    write("new/k.cu", text % ("long n", ""))
    findings = kernvet.diff("old", "new").findings
    assert sorted((f.rule, re.search(r"k<\d>", f.message)[0]) for f in findings) == [
        ("kernel-removed", "k<2>"),
        ("param-retyped", "k<1>"),
    ]


def test_a_file_outside_the_project_is_not_quoted():
    write("private/keys.h", "__global__ void k() { hunter2; }")
    [problem] = read('#include "../private/keys.h"', "project/k.cu").problems
    assert "outside the project" in problem.message and "hunter2" not in problem.message


def test_no_path_through_a_library_leads_out():
    secret = write("private/keys.h", "__global__ void k() { hunter2; }").absolute()
    text = f"#include <{os.path.relpath(secret, OWN_HEADERS)}>"
    [problem] = read(text, "project/k.cu").problems
    assert "outside the project" in problem.message


def test_a_library_may_have_links(monkeypatch):
    """As the system's `asm/` has on some distributions."""
    write("elsewhere/linked.h", "#define SIZE 4")
    Path("system").mkdir()
    Path("system/linked.h").symlink_to("../elsewhere/linked.h")
    folders = (*Target("sm_80").libraries, str(Path("system").absolute()))
    monkeypatch.setattr(Target, "libraries", folders)
    monkeypatch.setattr("kernvet.engine.readers.cuda.preamble_for", without_cache)
    assert not read("#include <linked.h>\n__device__ int a[SIZE];", "project/k.cu").problems


def without_cache(target):
    return target, including(OWN_HEADERS / "kernvet/language.h")


def test_a_damaged_preamble_is_built_again(tmp_path):
    path = preamble._precompiled(Target("sm_80"), tmp_path / "cache")
    shutil.copy(OBJECTS, path)
    assert preamble._precompiled(Target("sm_80"), path.parent).read_bytes().startswith(b"CPCH")


def mutant(text, seed):
    """A word mostly gives way to a word, so that clang keeps much of the program."""
    chance, tokens = random.Random(seed), re.findall(r"\s*(?:\w+|<<<|>>>|\S)", text)
    for _ in range(chance.randint(1, 3)):
        token = tokens[index := chance.randrange(len(tokens))]
        alike = [other for other in tokens if other[-1].isalnum() == token[-1].isalnum()]
        others = " ", f"{token} {token}", chance.choice(tokens), f" {chance.choice(alike)}"
        [tokens[index]] = chance.choices(others, weights=(2, 1, 1, 4))
    return "".join(tokens)


def test_every_mutant_is_read():
    for program in LAUNCHES, OBJECTS:
        for seed in range(MUTANTS):
            write(f"{program.stem}{seed}.cu", mutant(program.read_text(), seed))
    report = kernvet.audit(".")
    # Only a file whose reader failed has a finding with no line.
    assert [(f.path, f.message) for f in report.findings if f.line is None] == []
    assert report.files == 2 * MUTANTS
    assert any(f.rule == "incomplete-read" for f in report.findings)


def test_correct_kernels_are_clean():
    assert kernvet.audit(write("k.cu", LAUNCHES.read_text())).findings == []
