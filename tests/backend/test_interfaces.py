"""What a binary asks of its host and of its device."""

import runpy

import lavapipe
import numpy as np
import pytest
from backend.harness import ROUTES, Kernels, assert_same, device_for

import kernvet
from support import CASES, disassembled, found, write

BUILDERS = runpy.run_path(CASES / "run/cases.py")["CASES"]
COPY = """gpu.module @m {
  gpu.func @k(%from: FROM, %scale: f32, %to: TO) kernel {
    %i = gpu.global_id x
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %columns = memref.dim %from, %c1 : FROM
    scf.for %j = %c0 to %columns step %c1 {
      %x = memref.load %from[%i, %j] : FROM
      %y = arith.mulf %x, %scale : f32
      memref.store %y, %to[%i, %j] : TO
    }
    gpu.return
  }
}"""
GRID = np.arange(120, dtype=np.float32).reshape(10, 12)
VIEWS = {
    "memref<?x?xf32>": GRID[:4, :3].copy(),
    "memref<?x3xf32>": GRID[:4, :3].copy(),
    "memref<4x?xf32, strided<[12, 1], offset: ?>>": GRID[2:6, 5:8],
    "memref<4x3xf32, strided<[?, ?]>>": GRID.T[:4, :3],
    "memref<?x?xf32, strided<[?, ?], offset: ?>>": GRID[9:1:-2, 1::4],
}
HALVES = """gpu.module @m {
  gpu.func @k(%halves: memref<?xf16>, %singles: memref<?xf32>, %doubles: memref<?xf64>,
              %pairs: memref<?xvector<2xf16>>) kernel {
    %i = gpu.global_id x
    %half = memref.load %halves[%i] : memref<?xf16>
    %single = memref.load %singles[%i] : memref<?xf32>
    %double = memref.load %doubles[%i] : memref<?xf64>
    %wide = arith.extf %half : f16 to f32
    memref.store %wide, %singles[%i] : memref<?xf32>
    %one = arith.truncf %single : f32 to f16
    %other = arith.truncf %double : f64 to f16
    %both = vector.broadcast %one : f16 to vector<2xf16>
    %pair = vector.insert %other, %both[1] : f16 into vector<2xf16>
    memref.store %pair, %pairs[%i] : memref<?xvector<2xf16>>
    gpu.return
  }
}"""


@pytest.mark.parametrize("source", VIEWS)
@pytest.mark.parametrize("target", list(VIEWS)[1::3])
def test_vulkan_takes_dynamic_sizes_strides_and_offsets(source, target):
    kernels = Kernels(COPY.replace("FROM", source).replace("TO", target), "vulkan")
    _, result = kernels.run("k", VIEWS[source], 2.0, VIEWS[target], grid=2, block=2)
    assert_same(result, 2 * VIEWS[source])


@pytest.mark.parametrize("name", sorted(set(BUILDERS) - {"lower_bound"}))
def test_the_execution_cases_equal_numpy_on_vulkan(name):
    """`lower_bound` has a loop of `cf` blocks."""
    [binary] = kernvet.emit(CASES / f"run/{name}.mlir", target="vulkan")
    case = BUILDERS[name](np.random.default_rng(0))
    arrays = lavapipe.run(binary, *case.args, grid=case.grid, block=case.block)
    indices = [i for i, p in enumerate(binary.kernels[0].params) if p.type.kind == "memref"]
    error = max(case.atol, 2**-21)  # What Vulkan allows a logarithm near 1.
    for index, expected in case.expected.items():
        np.testing.assert_allclose(arrays[indices.index(index)], expected, case.rtol, error)


def test_vulkan_binds_the_layouts_after_all_parameters():
    abi = "%scale: f32 {spirv.interface_var_abi = #spirv.interface_var_abi<(0, 7), StorageBuffer>}"
    text = COPY.replace("FROM", "memref<?x?xf32>").replace("TO", "memref<?x?xf32>")
    binary = Kernels(text.replace("%scale: f32", abi), "vulkan").binary("k")
    assert "OpDecorate %layouts Binding 8" in disassembled(binary.data)


@pytest.mark.parametrize("route", [*ROUTES, "vulkan"])
def test_halves_that_are_only_moved_and_converted(route):
    halves = np.arange(2**16, dtype=np.uint16).view(np.float16)
    with np.errstate(all="ignore"):
        # Just past a tie, where rounding twice would go wrong.
        doubles = (halves.astype(float) + np.roll(halves, 1)) / 2 * (1 + 2.0**-40)
        singles = doubles.astype(np.float32)
        expected = np.stack([singles.astype(np.float16), doubles.astype(np.float16)], 1)
    kernels = Kernels(HALVES, "vulkan" if route == "vulkan" else "opencl")
    assert "OpCapability Float16\n" not in disassembled(kernels.binary("k").data)
    device = None if route == "vulkan" else device_for(route)
    args = halves, singles, doubles, np.zeros_like(expected)
    _, wide, _, pairs = kernels.run("k", *args, grid=1024, block=64, device=device)
    assert_same(wide, halves.astype(np.float32))
    assert_same(pairs, expected)


@pytest.mark.parametrize("computes", [False, True])
def test_source_and_binary_agree_on_halves(computes):
    write("device.yaml", "name: no halves\nextensions: [cl_khr_fp64]")
    sum_ = "%sum = arith.addf %half, %half : f16\n" * computes
    [binary] = kernvet.emit(write("k.mlir", HALVES.replace("gpu.return", sum_ + "gpu.return")))
    for source in "k.mlir", kernvet.Source(binary.data, "k.spv"):
        rules = [rule for rule, _ in found(source, profiles="device.yaml")]
        assert rules == ["device-feature"] * computes


@pytest.mark.parametrize("size", ["", "attributes {known_block_size = array<i32: 8, 5, 1>}"])
@pytest.mark.parametrize(
    "ops",
    [
        "%s, %ok = gpu.shuffle xor %x, %n, %n : f32\n%t, %fine = gpu.shuffle up %s, %n, %n : f32",
        "%s = gpu.subgroup_reduce add %x : (f32) -> f32\n%t, %ok = gpu.rotate %n, 1, 4 : i32",
        "%v = vector.broadcast %x : f32 to vector<4xf32>\n"
        "%s = gpu.subgroup_broadcast %v, specific_lane %n : vector<4xf32>",
        "%s = gpu.subgroup_broadcast %x, first_active_lane : f32\n"
        "%t = gpu.all_reduce add %n {} : (i32) -> i32",
    ],
)
def test_source_and_binary_take_the_same_local_memory(ops, size):
    text = (
        f"gpu.module @m {{ gpu.func @k(%x: f32, %n: i32) kernel {size} {{\n{ops}\ngpu.return }} }}"
    )
    sources = (
        kernvet.Source(text, "k.mlir"),
        kernvet.Source(Kernels(text).binary("k").data, "k.spv"),
    )
    [ours], [theirs] = (
        kernvet.query("local_bytes(k) for k in kernels", each, target="opencl") for each in sources
    )
    assert ours == theirs != (0,)


def test_a_declared_function_is_imported():
    text = """gpu.module @m {
      func.func private @scaled(f32, i32) -> f32
      gpu.func @k(%x: f32, %n: i32, %out: memref<f32>) kernel {
        %y = func.call @scaled(%x, %n) : (f32, i32) -> f32
        %z = func.call @scaled(%y, %n) : (f32, i32) -> f32
        memref.store %z, %out[] : memref<f32>
        gpu.return
      }
    }"""
    assert disassembled(Kernels(text).binary("k").data).count('"scaled" Import') == 1
