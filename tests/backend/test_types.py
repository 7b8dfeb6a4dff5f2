"""Complex numbers, rounding to `bf16`, globals, allocations and assertions."""

from fractions import Fraction

import numpy as np
import pytest
from backend.harness import ROUTES, Kernels, device_for
from backend.model import module
from ml_dtypes import bfloat16

from kernvet import KernvetError

pytestmark = pytest.mark.parametrize("route", ROUTES)

Z = "complex<f32>"
COMPLEX = {
    **{f"complex.{n} %z": getattr(np, n) for n in "conj cos exp log sin sqrt".split()},
    "complex.neg %z": np.negative,
    "complex.sign %z": lambda z: z / np.where(z == 0, 1, abs(z)),
    "complex.add %z, %w": lambda z: z + (3 - 4j),
    "complex.sub %z, %w": lambda z: z - (3 - 4j),
    "complex.mul %z, %w": lambda z: z * (3 - 4j),
    "complex.div %z, %w": lambda z: z / (3 - 4j),
    "complex.div %w, %z": lambda z: (3 - 4j) / z,
    "complex.create %abs, %angle": lambda z: abs(z) + 1j * np.angle(z),
    "arith.select %same, %w, %z": lambda z: z,
}


def test_complex_ops_are_close_to_numpy(route):
    table = f"memref<{len(COMPLEX)}x64x{Z}>"
    rows = "\n".join(
        f"%r{n} = {text} : {Z}\naffine.store %r{n}, %out[{n}, %i] : {table}"
        for n, text in enumerate(COMPLEX)
    )
    text = f"""gpu.func @k(%in: memref<64x{Z}>, %out: {table}) kernel {{
      %i = gpu.global_id x
      %z = memref.load %in[%i] : memref<64x{Z}>
      %w = complex.constant [3.0 : f32, -4.0 : f32] : {Z}
      %abs = complex.abs %z : {Z}
      %angle = complex.angle %z : {Z}
      %same = complex.eq %z, %w : {Z}
      {rows}
      gpu.return
    }}"""
    z = np.random.default_rng(0).normal(0, 3, 128).astype(np.float32).view(np.complex64)
    z[:8] = 0, -4, 2j, 3 - 4j, 3 + 1j, 2 + 2j, 1e-30 - 3e-30j, 1e30 + 1j
    zeros = np.zeros((len(COMPLEX), 64), np.complex64)
    _, out = Kernels(module([text])).run("k", z, zeros, block=64, device=device_for(route))
    for row, (op, function) in zip(out, COMPLEX.items(), strict=True):
        with np.errstate(all="ignore"):
            expected = function(z.astype(complex)).astype(np.complex64)
        np.testing.assert_array_equal(is_finite := np.isfinite(row), np.isfinite(expected), op)
        np.testing.assert_allclose(row[is_finite], expected[is_finite], 2e-6, err_msg=op)
    Kernels(module([text]), "vulkan").binary("k")


def nearest_bfloat(number):
    unit = Fraction(2) ** (int(np.frexp(float(number))[1]) - 8)
    return float(round(Fraction(number) / unit) * unit)


def test_wide_numbers_are_rounded_to_bf16_once(route):
    """These lie so near a tie that an `f32` on the way would be the tie itself."""
    ties = [sign * tie << shift for sign in (1, -1) for tie in (257, 259) for shift in (20, 33, 50)]
    numbers = [tie + nudge for tie in ties for nudge in (-1, 0, 1)]
    text = """gpu.func @k(%n: memref<36xi64>, %out: memref<2x36xbf16>) kernel {
      %i = gpu.global_id x
      %integer = memref.load %n[%i] : memref<36xi64>
      %double = arith.sitofp %integer : i64 to f64
      %a = arith.sitofp %integer : i64 to bf16
      %b = arith.truncf %double : f64 to bf16
      affine.store %a, %out[0, %i] : memref<2x36xbf16>
      affine.store %b, %out[1, %i] : memref<2x36xbf16>
      gpu.return
    }"""
    args = np.array(numbers), np.zeros((2, 36), bfloat16)
    _, out = Kernels(module([text])).run("k", *args, block=36, device=device_for(route))
    expected = [[nearest_bfloat(kind(n)) for n in numbers] for kind in (int, float)]
    np.testing.assert_array_equal(out.astype(float), expected)


WEIGHTS = np.arange(70_000, dtype=np.int16) % 251
TABLES = {
    "f32": (
        "dense<[1.0, 0x7FC00123, 0xFF800001, 0xFF800000]>",
        [0x3F800000, 0x7FC00123, 0xFF800001, 0xFF800000],
        "u4",
    ),
    "bf16": ("dense_resource<small>", [0x3F80, 0x4000], "u2"),
    "i16": ('dense_resource<"a large one">', WEIGHTS, "u2"),
    "i4": ("dense<[1, 7]>", [1, 7], "u1"),
    Z: ("dense<[(1.0, 2.0), (0.0, -2.0)]>", [0x40000000_3F800000, 0xC0000000_00000000], "u8"),
}


def test_globals_keep_their_bits(route):
    texts = []
    for number, (element, (literal, bits, _)) in enumerate(TABLES.items()):
        type_ = f"memref<{len(bits)}x{element}>"
        texts.append(f"""memref.global "private" constant @t{number} : {type_} = {literal}
          gpu.func @k{number}(%out: {type_}) kernel {{
            %table = memref.get_global @t{number} : {type_}
            memref.copy %table, %out : {type_} to {type_}
            gpu.return
          }}""")
    blobs = f'small: "0x02000000803F0040", "a large one": "0x02000000{WEIGHTS.tobytes().hex()}"'
    kernels = Kernels(f"{module(texts)}\n{{-# dialect_resources: {{ builtin: {{ {blobs} }} }} #-}}")
    dtypes = np.float32, bfloat16, np.int16, np.int8, np.complex64
    for number, (dtype, (_, bits, raw)) in enumerate(zip(dtypes, TABLES.values(), strict=True)):
        [out] = kernels.run(f"k{number}", np.zeros(len(bits), dtype), device=device_for(route))
        np.testing.assert_array_equal(out.view(raw), bits)


def test_each_work_item_has_its_own_allocations(route):
    text = """gpu.func @k(%data: memref<64xi32>) private(%own: memref<1xi32, 5>) kernel {
      %i = gpu.thread_id x
      %size = affine.min affine_map<(i) -> (i + 1, 4)>(%i)
      %heap = memref.alloc(%size) : memref<?xi32>
      %x = memref.load %data[%i] : memref<64xi32>
      affine.store %x, %heap[symbol(%size) - 1] : memref<?xi32>
      affine.store %x, %own[0] : memref<1xi32, 5>
      gpu.barrier
      %y = affine.load %heap[symbol(%size) - 1] : memref<?xi32>
      %z = affine.load %own[0] : memref<1xi32, 5>
      %sum = arith.addi %y, %z : i32
      memref.store %sum, %data[%i] : memref<64xi32>
      memref.dealloc %heap : memref<?xi32>
      gpu.return
    }"""
    x = np.arange(64, dtype=np.int32)
    [out] = Kernels(module([text])).run("k", x, block=64, device=device_for(route))
    np.testing.assert_array_equal(out, 2 * x)


def test_a_failed_assertion_is_printed_and_ends_its_work_item(route, capfd):
    text = """gpu.func @k(%data: memref<4xindex>, %bad: index) kernel {
      %i = gpu.thread_id x
      %holds = arith.cmpi ne, %i, %bad : index
      cf.assert %holds, "not 100%d sure"
      memref.store %i, %data[%i] : memref<4xindex>
      gpu.return
    }"""
    printing = Kernels(module([text.replace("gpu.return", 'gpu.printf "." gpu.return')]))
    with pytest.raises(KernvetError, match="line 5: assertion failed: not 100%d sure"):
        printing.run("k", np.full(4, 9), 2, block=4, device=device_for(route))
    assert capfd.readouterr().out.count(".") == 3
    Kernels(module([text]), "vulkan").binary("k")


def test_narrow_atomics_leave_their_neighbours_alone(route):
    text = """gpu.func @k(%n: memref<4xi4>, %x: memref<4xbf16>) kernel {
      %c1 = arith.constant 1 : index
      %one = arith.constant 1 : i4
      %half = arith.constant 0.5 : bf16
      %a = memref.atomic_rmw addi %one, %n[%c1] : (i4, memref<4xi4>) -> i4
      %b = memref.atomic_rmw addf %half, %x[%c1] : (bf16, memref<4xbf16>) -> bf16
      gpu.return
    }"""
    args = np.ones(4, np.int8), np.ones(4, bfloat16)
    n, x = Kernels(module([text])).run("k", *args, grid=2, block=10, device=device_for(route))
    assert (n.tolist(), x.astype(float).tolist()) == ([1, 21 % 16, 1, 1], [1, 11, 1, 1])
