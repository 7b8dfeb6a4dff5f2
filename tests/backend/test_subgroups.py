"""Sub-group ops and `scf.forall`, for groups of any size and under branches that diverge."""

import numpy as np
import pytest
from backend.harness import ROUTES, Kernels, device_for, reprinted
from backend.model import module

from kernvet import KernvetError

ROWS = "memref<?x?xi32>"
KERNELS = {
    "shuffles": """
      %c3 = arith.constant 3 : i32
      %w = arith.constant 32 : i32
      %r0, %p0 = gpu.shuffle xor %x, %c3, %w : i32
      %r1, %p1 = gpu.shuffle up %x, %c3, %w : i32
      %r2, %p2 = gpu.shuffle down %x, %c3, %w : i32
      %r3, %p3 = gpu.shuffle idx %x, %c3, %w : i32
      %r4 = arith.extui %p1 : i1 to i32
      %r5 = arith.extui %p2 : i1 to i32
      %r6, %p6 = gpu.rotate %x, 5, 32 : i32
      %r7 = gpu.subgroup_broadcast %x, specific_lane %c3 : i32""",
    "reductions": """
      %r0 = gpu.subgroup_reduce add %x : (i32) -> i32
      %r1 = gpu.subgroup_reduce maxsi %x cluster(size = 4, stride = 2) : (i32) -> i32
      %count = gpu.num_subgroups : index
      %r2 = arith.index_cast %lane : index to i32
      %r3 = arith.index_cast %group : index to i32
      %r4 = arith.index_cast %count : index to i32""",
    "branch": """
      %is_odd = arith.trunci %x : i32 to i1
      %r0, %r1 = scf.if %is_odd -> (i32, i32) {
        %sum = func.call @sum(%x) : (i32) -> i32
        %first = gpu.subgroup_broadcast %x, first_active_lane : i32
        scf.yield %sum, %first : i32, i32
      } else {
        %least = gpu.subgroup_reduce minsi %x : (i32) -> i32
        %one = arith.constant 1 : i32
        %divisor = arith.extui %is_odd : i1 to i32
        %safe = arith.subi %one, %divisor : i32
        %same = arith.divsi %x, %safe : i32
        scf.yield %least, %same : i32, i32
      }""",
    "loop": """
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c3 = arith.constant 3 : index
      %turns = arith.remui %group, %c3 : index
      %r0 = scf.for %k = %c0 to %turns step %c1 iter_args(%value = %x) -> i32 {
        %sum = gpu.subgroup_reduce add %value : (i32) -> i32
        %next = arith.addi %sum, %value : i32
        memref.store %next, %out[%c1, %i] : ROWS
        scf.yield %next : i32
      }""",
}
EXCHANGING = """gpu.func @NAME(%in: memref<?xi32>, %out: ROWS) kernel ATTRIBUTES {
  %row = gpu.global_id y
  %column = gpu.thread_id x
  %width = gpu.block_dim x
  %i = affine.apply affine_map<(r, c)[w] -> (r * w + c)>(%row, %column)[%width]
  %x = memref.load %in[%i] : memref<?xi32>
  %lane = gpu.lane_id
  %group = gpu.subgroup_id : index
  BODY
  gpu.return
}"""
SUM = """func.func @sum(%x: i32) -> i32 {
  %sum = gpu.subgroup_reduce add %x : (i32) -> i32
  return %sum : i32
}"""
FIXED = "attributes {known_block_size = array<i32: 32, 3, 1>}"


def exchanging(name, body, attributes=""):
    stores = [
        f"%at{n} = arith.constant {n} : index\nmemref.store %r{n}, %out[%at{n}, %i] : ROWS"
        for n in range(8)
        if f"%r{n}" in body
    ]
    text = EXCHANGING.replace("BODY", "\n".join([body, *stores])).replace("ROWS", ROWS)
    return text.replace("NAME", name).replace("ATTRIBUTES", attributes)


@pytest.fixture(scope="module")
def kernels():
    texts = [exchanging(name, body) for name, body in KERNELS.items()]
    texts += [exchanging(f"{name}_fixed", body, FIXED) for name, body in KERNELS.items()]
    return Kernels(module([SUM, *texts]))


def shuffles(x, group, count):
    lane = np.arange(32)
    up, down = np.where(lane < 3, lane, lane - 3), np.where(lane > 28, lane, lane + 3)
    return x[lane ^ 3], x[up], x[down], x[3], lane >= 3, lane <= 28, np.roll(x, -5), x[3]


def reductions(x, group, count):
    cluster = (lane := np.arange(len(x))) & ~6
    return x.sum(), [x[cluster == own].max() for own in cluster], lane, group, count


def branch(x, group, count):
    odd, even = x[x % 2 == 1], x[x % 2 == 0]
    return np.where(x % 2, odd.sum(), even.min(initial=999)), np.where(x % 2, [*odd, 0][0], x)


def loop(x, group, count):
    for _ in range(group % 3):
        x = x + x.sum()
    return x, x if group % 3 else 0


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize("model", [shuffles, reductions, branch, loop])
def test_sub_groups_have_32_lanes_on_any_device(model, route, kernels):
    name, device = model.__name__, device_for(route)
    launches = [(f"{name}_fixed", (32, 3)), (name, (320, 2) if model is shuffles else (150, 2))]
    for kernel, block in launches:
        size = block[0] * block[1]
        x = np.random.default_rng(size).integers(-99, 99, 2 * size, np.int32)
        expected = np.zeros((8, 2 * size), np.int32)
        _, out = kernels.run(kernel, x, expected, grid=(1, 2), block=block, device=device)
        for first in 0, size:
            for group, start in enumerate(starts := range(first, first + size, 32)):
                lanes = slice(start, min(start + 32, first + size))
                for row, values in enumerate(model(x[lanes], group, len(starts))):
                    expected[row, lanes] = values
        np.testing.assert_array_equal(out, expected, err_msg=kernel)


def test_a_group_too_large_for_the_exchange_is_refused(kernels, opencl):
    x = np.zeros(2048, np.int32)
    with pytest.raises(KernvetError, match="2048 work-items, but shuffles allows 1024"):
        kernels.run("shuffles", x, np.stack([x] * 8), block=2048)


def test_sub_group_ops_are_valid_for_vulkan():
    texts = [exchanging(name, body) for name, body in KERNELS.items()]
    kernels = Kernels(module([SUM, *texts]).replace(ROWS, "memref<8x640xi32>"), "vulkan")
    assert {kernels.binary(name).target for name in KERNELS} == {"vulkan"}


# As MLIR's own lowering of gpu.all_reduce writes it: one sub-group goes a way of its own.
BLOCKS = """gpu.func @k(%data: memref<128xf32>) kernel attributes {ABI} {
  %i = gpu.thread_id x
  %x = memref.load %data[%i] : memref<128xf32>
  %group = gpu.subgroup_id : index
  %number = arith.index_cast %group : index to i32
  cf.switch %number : i32, [default: ^end(%x : f32), 0: ^sum, 1: ^leave]
^end(%result: f32):
  memref.store %result, %data[%i] : memref<128xf32>
  gpu.return
^sum:
  %sum = gpu.subgroup_reduce add %x : (f32) -> f32
  cf.br ^end(%sum : f32)
^leave:
  gpu.return
}"""


@pytest.mark.parametrize("route", ROUTES)
def test_a_stated_size_holds_among_blocks(route):
    abi = "spirv.entry_point_abi = #spirv.entry_point_abi<subgroup_size = 16>"
    kernels, x = Kernels(module([BLOCKS.replace("ABI", abi)])), np.arange(128, dtype=np.float32)
    [out] = kernels.run("k", x, block=128, device=device_for(route))
    np.testing.assert_array_equal(out, np.where(x < 16, x[:16].sum(), x))


@pytest.mark.parametrize("route", ROUTES)
def test_the_shuffles_that_mlir_makes_of_a_reduction_give_its_result(route):
    text = """gpu.func @k(%data: memref<?xi32>) kernel {
      %i = gpu.thread_id x
      %x = memref.load %data[%i] : memref<?xi32>
      %sum = gpu.all_reduce add %x uniform {} : (i32) -> i32
      memref.store %sum, %data[%i] : memref<?xi32>
      gpu.return
    }"""
    rewritten = reprinted(module([text]), "--test-gpu-rewrite")
    assert "gpu.shuffle" in rewritten
    x = np.arange(100, dtype=np.int32)
    [out] = Kernels(rewritten).run("k", x, block=100, device=device_for(route))
    np.testing.assert_array_equal(out, x.sum())


COUNTING = """gpu.func @NAME(%counts: memref<6x20xi32>, %rows: index) kernel {
  %one = arith.constant 1 : i32
  LOOPS
  gpu.return
}"""
COUNT = "memref.atomic_rmw addi %one, %counts[%i, %j] : (i32, memref<6x20xi32>) -> i32"
LOOPS = {
    "unmapped": f"scf.forall (%i, %j) = (0, 1) to (%rows, 20) step (1, 3) {{ {COUNT} }}",
    "affine": f"affine.parallel (%i, %j) = (0, 1) to (symbol(%rows), 20) step (1, 3) {{ {COUNT} }}",
    "mapped": f"""scf.forall (%i) in (%rows) {{
        scf.forall (%j) = (1) to (20) step (3) {{ {COUNT} }} {{mapping = [#gpu.thread<x>]}}
      }} {{mapping = [#gpu.block<y>]}}""",
}


@pytest.mark.parametrize("route", ROUTES)
def test_a_parallel_loop_runs_each_iteration_once(route):
    texts = [
        COUNTING.replace("NAME", name).replace("LOOPS", loops) for name, loops in LOOPS.items()
    ]
    kernels, expected = Kernels(reprinted(module(texts))), np.zeros((6, 20), np.int32)
    expected[:5, 1::3] = 1
    launches = [(name, 1, 1) for name in LOOPS] + [("mapped", (1, 5), 7), ("mapped", 2, (3, 4))]
    for name, grid, block in launches:
        [out] = kernels.run(name, 0 * expected, 5, grid=grid, block=block, device=device_for(route))
        np.testing.assert_array_equal(out, expected, err_msg=name)
