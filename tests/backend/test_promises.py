"""What a binary must keep of its source, though most devices would hide the loss."""

import re

import numpy as np
from backend.harness import Kernels

from support import disassembled


def kernel(params, body, target, rest=""):
    text = f"gpu.func @k({params}) kernel {{\n%i = gpu.global_id x\n{body}\ngpu.return\n}}"
    return Kernels(f"gpu.module @m {{\n{rest}\n{text}\n}}", target)


def listing(kernels):
    return disassembled(kernels.binary("k").data)


def test_the_product_of_a_reduction_is_not_fused():
    body = """%v = vector.load %a[%i] : memref<4xf32>, vector<2xf32>
        %product = vector.reduction <mul>, %v : vector<2xf32> into f32
        %sum = arith.addf %product, %x : f32
        memref.store %sum, %a[%i] : memref<4xf32>"""
    for target, mark in ("opencl", "ContractionOff"), ("vulkan", "NoContraction"):
        assert mark in listing(kernel("%a: memref<4xf32>, %x: f32", body, target))


def test_a_barrier_in_a_block_stays_behind_its_condition_on_vulkan():
    helper = """func.func @wait(%waits: i1) {
          cf.cond_br %waits, ^wait, ^end
        ^wait:
          gpu.barrier
          cf.br ^end
        ^end:
          return
        }"""
    text = listing(kernel("%waits: i1", "func.call @wait(%waits) : (i1) -> ()", "vulkan", helper))
    assert re.search(r"OpBranchConditional \S+ (\S+) \S+\s+\1 = OpLabel\s+OpControlBarrier", text)


def test_the_composed_power_at_the_edges():
    body = """%x = memref.load %a[%i] : memref<?xf32>
        %y = memref.load %b[%i] : memref<?xf32>
        %power = math.powf %x, %y : f32
        memref.store %power, %a[%i] : memref<?xf32>"""
    edges = np.float32([0, -0.0, 1, -1, 0.5, -0.5, 2, -2, 3, -3, np.inf, -np.inf, np.nan])
    x, y = (grid.flatten() for grid in np.meshgrid(edges, edges))
    kernels = kernel("%a: memref<?xf32>, %b: memref<?xf32>", body, "vulkan")
    with np.errstate(all="ignore"):
        expected = np.float_power(x, y)
    np.testing.assert_allclose(kernels.run("k", x, y, grid=x.size)[0], expected, rtol=1e-5)


def test_hidden_arguments_are_named_after_their_memref():
    text = listing(kernel("%offset0: memref<?xf32, strided<[1], offset: ?>>", "", "opencl"))
    assert '"offset0_size0"' in text
    assert '"offset0_offset"' in text
