"""What callers may pass, and what happens when an array is too short."""

import array
import ctypes
import subprocess
import sys

import ml_dtypes
import numpy as np
import pytest

import kernvet
from kernvet import KernvetError
from kernvet.engine.runtime.foreign import type_code
from support import CASES, call, cli, write

pytestmark = pytest.mark.usefixtures("opencl")

X = np.arange(4, dtype=np.float32)


class Tensor:
    """Has DLPack and nothing else. `code` replaces that of the element type."""

    def __init__(self, content, code=None):
        self.content, self.code = content, code

    def __dlpack__(self, **options):
        capsule = self.content.__dlpack__(**options)
        if self.code:
            type_code(capsule).value = self.code
        return capsule

    def __dlpack_device__(self):
        return self.content.__dlpack_device__()


def test_an_array_may_have_dlpack_or_the_buffer_protocol():
    saxpy = kernvet.build(CASES / "run/saxpy.mlir", "saxpy")
    strided = Tensor(np.repeat(X, 2)[::2])
    for x in strided, array.array("f", X), memoryview(X), (ctypes.c_float * 4)(*X):
        assert saxpy(4, 2, x, x, grid=1, block=4).arrays[3].tolist() == [0, 3, 6, 9]
    assert X.tolist() == [0, 1, 2, 3]
    with pytest.raises(KernvetError, match="its dtype is uint8, not float32"):
        saxpy(4, 2, X.tobytes(), X, grid=1, block=4)
    with pytest.raises(KernvetError, match=r"argument 2 .* through DLPack"):
        saxpy(4, 2, Tensor(X, code=99), X, grid=1, block=4)


def adding(type_, add):
    text = f"""func.func @main(%m: memref<?x{type_}>, %x: {type_}) -> {type_} {{
        %c1 = arith.constant 1 : index
        %old = memref.load %m[%c1] : memref<?x{type_}>
        %new = {add} %old, %x : {type_}
        memref.store %new, %m[%c1] : memref<?x{type_}>
        return %old : {type_}
    }}"""
    return write("p.mlir", text)


@pytest.mark.parametrize(
    ("type_", "add", "given", "x", "expected"),
    [
        ("bf16", "arith.addf", np.array([1, 256], ml_dtypes.bfloat16), 3, 260),
        ("i4", "arith.addi", np.array([-1, 7], np.int8), 2, -7),
        ("i4", "arith.addi", np.array([15, 7], np.uint8), 2, 9),
        ("i4", "arith.addi", np.array([-1, 7], ml_dtypes.int4), -8, -1),
        ("i24", "arith.addi", np.array([0, 2**23 - 1], np.int32), 1, -(2**23)),
        ("complex<f32>", "complex.add", np.array([0, 1 + 2j], np.complex64), 3j, 1 + 5j),
    ],
)
def test_an_entry_takes_arrays_and_numbers_of_each_type(type_, add, given, x, expected):
    before = given.tolist()
    finished = kernvet.run_program(adding(type_, add), args=[given, x])
    assert finished.arrays[0].dtype == given.dtype
    assert finished.arrays[0].tolist() == [before[0], expected]
    assert (finished.results, given.tolist()) == ([before[1]], before)


def test_a_number_must_fit_an_odd_width():
    path, fitting = adding("i4", "arith.addi"), np.zeros(2, np.int8)
    for args in [np.array([0, 16], np.int8), 1], [fitting, 16]:
        with pytest.raises(KernvetError, match="16 does not fit"):
            kernvet.run_program(path, args=args)


def test_bfloats_come_through_dlpack_and_files():
    path, given = adding("bf16", "arith.addf"), np.array([1, 2], ml_dtypes.bfloat16)
    tensor = Tensor(given.view(np.uint16), code=4)
    assert kernvet.run_program(path, args=[tensor, 0.5]).arrays[0].tolist() == [1, 2.5]
    np.save("m.npy", given)
    result = cli("run", path, "--arg", "m.npy", "--arg", "0.5", "--out", "out")
    assert result.stdout == "2.000000e+00\n"
    assert np.load("out/arg0.npy").view(ml_dtypes.bfloat16).tolist() == [1, 2.5]
    assert "main takes 2 arguments" in cli("run", path).stderr
    with pytest.raises(KernvetError, match="its dtype is float16, not bfloat16"):
        kernvet.run_program(path, args=[given.astype(np.float16), 1])


def test_an_entry_may_return_a_memref():
    text = "func.func @main(%m: memref<4xf32>) -> memref<4xf32> { return %m : memref<4xf32> }"
    finished = kernvet.run_program(write("p.mlir", text), args=[X])
    assert (finished.output, finished.results[0].tolist()) == ("[0,  1,  2,  3]\n", X.tolist())


LOAD = "%v = memref.load %a[{}] : memref<?xf32>"
NEEDS_SIX = {
    "constant": LOAD.format("%c5"),
    "argument": "%i = arith.subi %n, %c1 : index\n" + LOAD.format("%i"),
    "loop": f"scf.for %i = %c0 to %n step %c1 {{\n{LOAD.format('%i')}\n}}",
    "branch": f"%b = arith.cmpi ult, %c5, %n : index\nscf.if %b {{\n{LOAD.format('%c5')}\n}}",
    "store": LOAD.format("%id") + "\nmemref.store %v, %a[%c5] : memref<?xf32>",
    "vector": "%v = vector.load %a[%id] : memref<?xf32>, vector<6xf32>",
    "cast": "%v = memref.cast %a : memref<?xf32> to memref<6xf32>",
    "subview": "%v = memref.subview %a[1][3][2] : memref<?xf32> to "
    "memref<3xf32, strided<[2], offset: 1>>",
    "reinterpret": "%v = memref.reinterpret_cast %a to offset: [0], sizes: [2, 3], strides: [3, 1]"
    " : memref<?xf32> to memref<2x3xf32>",
}


def accessing(body):
    return f"""gpu.module @m {{ gpu.func @k(%n: index, %a: memref<?xf32>) kernel {{
        %c0 = arith.constant 0 : index
        %c1 = arith.constant 1 : index
        %c5 = arith.constant 5 : index
        %id = gpu.thread_id x
        {body}
        gpu.return
    }} }}"""


@pytest.mark.parametrize("name", NEEDS_SIX)
def test_an_array_too_short_for_a_certain_access_is_refused(name):
    kernel = kernvet.build(write("k.mlir", accessing(NEEDS_SIX[name])), "k")
    assert kernel(6, np.zeros(6, "f4"), grid=1, block=1).arrays[1].shape == (6,)
    with pytest.raises(KernvetError, match=r"argument 1 .* does not suit the '\S+' on line [678]:"):
        kernel(6, np.zeros(5, "f4"), grid=1, block=1)


def test_an_access_that_may_not_happen_is_no_reason_to_refuse():
    body = f"""{NEEDS_SIX["branch"]}
        {NEEDS_SIX["loop"]}
        %is_far = arith.cmpi ugt, %id, %c5 : index
        scf.if %is_far {{ {NEEDS_SIX["constant"]} }}
        %pad = arith.constant 0.0 : f32
        %padded = vector.transfer_read %a[%c0], %pad : memref<?xf32>, vector<8xf32>"""
    kernel = kernvet.build(write("k.mlir", accessing(body)), "k")
    for size in 0, 2:
        assert kernel(size, X[:size], grid=1, block=1).arrays[1].size == size


def test_a_program_cannot_launch_on_too_short_a_memref():
    text = f"""module attributes {{gpu.container_module}} {{
        {accessing(NEEDS_SIX["reinterpret"])}
        func.func @main(%a: memref<?xf32>) {{
          %c = arith.constant 1 : index
          gpu.launch_func @m::@k blocks in (%c, %c, %c) threads in (%c, %c, %c)
              args(%c : index, %a : memref<?xf32>)
          return
        }}
    }}"""
    with pytest.raises(KernvetError, match="reaches outside its allocation of 16 bytes"):
        kernvet.run_program(write("p.mlir", text), args=[X])


def test_raw_bytes_must_hold_a_struct():
    source = "typedef struct { int a[8]; } S; kernel void k(global S *s) { s->a[0] = s->a[7]; }"
    with pytest.raises(KernvetError, match="its 8 bytes make no whole"):
        kernvet.run(write("k.cl", source), "k", [bytes(8)], grid=1, block=1)


def test_the_command_outlives_a_kernel_that_crashes():
    write("k.cl", "kernel void k(global float *a, long n) { a[n * get_global_id(0)] = 7; }")
    np.save("a.npy", X)

    def run(step):
        options = f"--kernel k --grid 1 --block 2 --arg a.npy --arg {step} --out out --device cpu"
        command = [sys.executable, "-m", "kernvet.cli", "run", "k.cl", *options.split()]
        return subprocess.run(command, capture_output=True, text=True)

    crashed = run(2**44)
    assert (crashed.returncode, crashed.stdout) == (2, "")
    assert "error: a kernel or its driver crashed (SIGSEGV)" in crashed.stderr
    assert run(2).returncode == 0
    assert np.load("out/arg0.npy").tolist() == [7, 1, 7, 3]


@pytest.mark.parametrize("name", ["k.cl", "k.spv"])
def test_a_pointer_must_reach_its_constant_offsets(name):
    source = """typedef struct { int a, b; } Pair;
        kernel void k(global Pair *p, global float *out, int n) {
          global float *next = out + 1;
          next[2] = p[1].b;
          if (n) out[99] = 0;
        }"""
    write("k.cl", source)
    compiled = call("clang-22", "-target", "spirv64", "-c", "k.cl", "-o", "k.spv")
    assert compiled.returncode == 0, compiled.stderr
    kernel, pairs = kernvet.build(name, "k"), np.int32([1, 2, 3, 4]).view(np.uint8)
    assert kernel(pairs, X, 0, grid=1, block=1).arrays[1].tolist() == [0, 1, 2, 4]
    for args, index in ([pairs[:8], X], 0), ([pairs, X[:3]], 1):
        with pytest.raises(KernvetError, match=f"argument {index} .* but the kernel reaches 16"):
            kernel(*args, 0, grid=1, block=1)
