"""Wrappers of launches, lambdas, ranges, and the toolkit's preloaded headers."""

import ctypes
import os
import struct
from pathlib import Path

import pytest
from body_evaluator import Machine

import kernvet
from kernvet.engine.ir.build import Build
from kernvet.engine.readers.cuda import preamble
from kernvet.engine.workspace.toolkits import toolkit_folders
from support import CHECKOUT, call, read_unit, write

CLOSURES = CHECKOUT / "tests/programs/closures.cu"


@pytest.fixture(autouse=True)
def no_toolkit(monkeypatch):
    monkeypatch.setattr("kernvet.engine.workspace.builds.toolkit_folders", tuple)


def read(text, **settings):
    return read_unit(write("k.cu", text).absolute(), "cuda", Build(**settings))


def test_lambdas_and_ranges_compute_what_a_host_compiler_does():
    flags = "-x", "c++", "-D__device__=", "-D__global__=", "-shared", "-fPIC", "-nostdlib"
    assert call("clang-22", *flags, CLOSURES, "-o", "closures.so").returncode == 0
    given, expected = struct.pack("2i", 1234, -77), ctypes.create_string_buffer(36)
    ctypes.CDLL(str(Path("closures.so").absolute())).compute(given, expected)
    unit = read_unit(CLOSURES, "cuda")
    assert not unit.problems
    assert [op.place for op in unit.bodies.ops() if not op.understood] == []
    machine = Machine(unit.bodies)
    pointers = [machine.allocate(given), machine.allocate(bytes(36))]
    machine.call(next(f for f in unit.functions if f.name == "compute"), pointers)
    assert struct.unpack("9i", machine.read(pointers[1], 36)) == struct.unpack("9i", expected)


def test_what_libclang_hides_is_not_understood():
    unit = read("""struct Range { int n; __device__ int *begin(), *end(); __device__ int get(); };
        __device__ int Range::get() { return [&] { return n; }(); }
        __global__ void initializer(int x) { [x = x + 1] { return x; }(); }
        __global__ void iterator(Range r) { for (int &x : r) x = 1; }""")
    assert {op.place.line for op in unit.bodies.ops() if not op.understood} == {2, 3, 4}


def test_a_launch_through_wrappers_stands_at_their_call():
    unit = read("""__global__ void k(int) {}
        __global__ void own() {}
        struct Sizes { dim3 grid, block; Sizes(const dim3 &g, int n) : grid(g), block(n, 2) {} };
        struct Changed { dim3 grid, block; Changed(int n) : grid(n), block(n) { block.x = 1; } };
        template <class K, class S, class... A> void launch(K kernel, const S &s, A &&...args) {
          kernel<<<s.grid, s.block>>>(std::forward<A>(args)...);
        }
        void outer(void (*kernel)(int), int warps) {
          own<<<1, warps>>>();
          if (warps < 9) launch(kernel, Sizes(1, 32 * warps), 5);
        }
        void endless(void (*kernel)(int)) { endless(kernel); }
        void direct() { Sizes sizes(3, 64); launch(k, sizes, 7); }
        void nested() { auto *const pointer = &k; outer(pointer, 4); }
        void ruled_out() { outer(k, 64); endless(k); }
        void changed() { launch(k, Changed(4), 7); }
        void assigned(int n) { Sizes sizes(3, 64); if (n) sizes.block.x = 1; launch(k, sizes, n); }
        """)
    launches = [x for x in unit.launches if x.kernel]
    nothing = None, None, None
    assert [(x.kernel.name, x.place.line, x.grid, x.block) for x in launches] == [
        ("own", 9, (1, 1, 1), (None, 1, 1)),
        ("k", 13, (3, 1, 1), (64, 2, 1)),
        ("k", 14, (1, 1, 1), (128, 2, 1)),
        ("k", 15, nothing, nothing),
        ("k", 16, nothing, nothing),
        ("k", 17, nothing, nothing),
    ]
    given = [(a.place.line, a.constant) for a in unit.arguments if a.launch.kernel]
    assert given[:2] == [(13, 7), (14, 5)]


def test_a_fault_in_a_template_is_reported_once():
    write("k.cu", """template <int N> __global__ void races(int *p) { p[0] = threadIdx.x + N; }
        template <int N> __global__ void parts() { if (threadIdx.x < N) __syncthreads(); }
        template <int N> __global__ void overruns() { __shared__ int s[N]; s[threadIdx.x] = 1; }
        template <int N> void all(int *p) {
          races<N><<<1, 64>>>(p); parts<N><<<1, 64>>>(); overruns<N><<<1, 64>>>();
        }
        template <class F> __global__ void each(F f) { f(threadIdx.x); }
        void host(int *p) {
          all<64>(p); all<1>(p); all<2>(p);
          each<<<1, 64>>>([=] __device__(int i) { p[i] = i; });
          each<<<1, 64>>>([=] __device__(int i) { p[i / 2] = i; });
        }""")  # fmt: skip
    report = kernvet.audit("k.cu")
    assert [(f.rule, f.line) for f in report.findings] == [
        ("data-race", 1),
        ("divergent-barrier", 2),
        ("out-of-bounds", 3),
        ("data-race", 11),
    ]
    assert not report.undecided


def test_a_file_may_use_the_names_of_headers_that_it_does_not_include():
    if not (toolkit := toolkit_folders()):
        pytest.skip("needs NVIDIA's headers")
    unit = read("typedef double half;\n__global__ void k(half) {}", toolkit=toolkit)
    assert not unit.problems and unit.functions[0].params[0].type.size == 8


def test_a_wrapper_that_clang_drops_does_not_look_clean():
    unit = read("""__global__ void k() {}
        template <class K> void launch(K kernel) {
        #if 1
          Absent absent;
          if (absent.flag) kernel(absent);
        #endif
          kernel<<<1, 1>>>();
        }
        void host() { launch(k); }""")
    assert not unit.launches
    assert [p.place.line for p in unit.problems if p.cause == "unread-launch"] == [2]


def test_a_variable_may_be_named_as_an_id():
    unit = read("""namespace own { __device__ struct { int w; } blockDim; }
        __global__ void k(int *p) { *p = own::blockDim.w; }""")
    assert all(op.understood for op in unit.bodies.ops())
    assert [variable.name for variable in unit.functions[0].globals] == ["blockDim"]


def test_the_constructor_of_a_part_may_be_a_barrier():
    unit = read("""struct Waits { __device__ Waits() { __syncthreads(); } };
        struct Plain { int n; __device__ Plain() { n = 0; } };
        struct Derived : Waits {}; struct Holder { Waits w[2]; }; struct Quiet { Plain p; };
        __global__ void base() { Derived d; }
        __global__ void member() { Holder h; }
        __global__ void seen() { Waits w; Quiet q; }""")
    assert {op.place.line for op in unit.bodies.ops() if not op.understood} == {4, 5}


def test_a_preamble_that_another_audit_may_need_is_kept(tmp_path):
    for number in range(12):
        path = write(tmp_path / f"{number}.pch", "")
        os.utime(path, (0, 0) if number < 2 else None)
    preamble._evict(tmp_path)
    assert sorted(int(path.stem) for path in tmp_path.glob("*.pch")) == [*range(2, 12)]


def test_a_kernel_is_known_however_it_is_named():
    unit = read("""__global__ void k() {}
        template <void (*K)()> void by_pointer() { K<<<1, 1>>>(); }
        template <void (&K)()> void by_reference() { K<<<1, 2>>>(); }
        template <auto K> void deduced() { (*K)<<<1, 3>>>(); }
        void erased(const void *kernel) { cudaLaunchKernel(kernel, 1, 4, 0); }
        struct Runner { void run(void (&kernel)()) { kernel<<<1, 5>>>(); } };
        void host() {
          by_pointer<k>(); by_reference<k>(); deduced<&k>(); erased((void *)k); Runner().run(k);
          (&k)<<<1, 6>>>();
        }""")
    assert sorted(x.block[0] for x in unit.launches if x.kernel) == [1, 2, 3, 4, 5, 6]


def test_one_cause_is_one_finding():
    write("k.cu", """__global__ void first(real *p) {}
        __global__ void second(real *p) {}
        __global__ void leaves(int n) {
          if (threadIdx.x >= n) return;
          __syncthreads();
          __syncthreads();
        }
        __global__ void signals(volatile int *flag) { if (!threadIdx.x) *flag += blockIdx.x; }
        """)  # fmt: skip
    findings = kernvet.audit("k.cu").findings
    assert [(f.rule, f.severity, f.line) for f in findings] == [
        ("incomplete-read", "warning", 1),
        ("divergent-barrier", "note", 5),
        ("data-race", "note", 8),
    ]
    assert findings[0].message.startswith("this function and 1 more were")


def test_a_large_template_is_not_searched_without_end():
    calls = "".join(f"k<{n}><<<1, 2>>>(p);" for n in range(40))
    body = "p[threadIdx.x] += N;" * 100
    write(
        "k.cu", f"template <int N> __global__ void k(int *p) {{{body}}} void f(int *p) {{{calls}}}"
    )
    [row] = kernvet.audit("k.cu", select="data-race").undecided
    assert "earlier instantiations" in row.message


def test_hip_is_known_by_what_a_header_includes():
    write("own.h", "#include <hip/hip_runtime.h>")
    unit = read("""#include "own.h"
        __global__ void k(uint4 *p) { *p += *p; }
        void f() { k<<<1, 1, 0, hipStreamDefault>>>(nullptr); }""")
    assert not unit.problems
    assert (unit.modules[0].attrs["arch"], len(unit.launches)) == ("gfx942", 1)
