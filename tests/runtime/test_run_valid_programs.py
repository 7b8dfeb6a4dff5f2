"""Valid programs that look faulty, or ambiguous."""

import numpy as np
import pytest

import kernvet
from kernvet import KernvetError
from support import write

pytestmark = pytest.mark.usefixtures("opencl")


def test_results_need_no_names():
    text = """func.func @main(%a: memref<32xf32>) {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c32 = arith.constant 32 : index
      %zero = arith.constant 0.0 : f32
      %zeros = arith.constant dense<0.0> : vector<4xf32>
      %all = arith.constant dense<true> : vector<4xi1>
      scf.for %i = %c0 to %c32 step %c1 {
        memref.load %a[%i] : memref<32xf32>
      }
      scf.for %i = %c0 to %c32 step %c1 iter_args(%sum = %zero) -> f32 {
        %next = arith.addf %sum, %sum : f32
        scf.yield %next : f32
      }
      vector.maskedload %a[%c0], %all, %zeros
          : memref<32xf32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
      affine.delinearize_index %c32 into (8, 8) : index, index
      return
    }"""
    ones = np.ones(32, "f4")
    assert (kernvet.run_program(write("p.mlir", text), args=[ones]).arrays[0] == 1).all()


@pytest.mark.parametrize(("start", "runs"), [("%n", True), ("%id", False)])
def test_a_view_may_be_too_long_if_its_subviews_fit(start, runs):
    tile = "memref<2xf32, strided<[1], offset: ?>>"
    text = f"""gpu.module @m {{
      gpu.func @k(%n: index, %a: memref<?xf32>, %b: memref<2xf32>) kernel {{
      %id = gpu.thread_id x
      %long = memref.reinterpret_cast %a to offset: [0], sizes: [8], strides: [1]
          : memref<?xf32> to memref<8xf32>
      %cast = memref.cast %long : memref<8xf32> to memref<?xf32>
      %tile = memref.subview %cast[{start}] [2] [1] : memref<?xf32> to {tile}
      memref.copy %tile, %b : {tile} to memref<2xf32>
      gpu.return
    }} }}"""
    kernel = kernvet.build(write("k.mlir", text), "k")
    arrays = np.arange(4, dtype="f4"), np.zeros(2, "f4")
    if runs:
        assert kernel(2, *arrays, grid=1, block=1).arrays[2].tolist() == [2, 3]
    with pytest.raises(KernvetError, match=r"'memref\.subview' .* outside its allocation"):
        kernel(3, *arrays, grid=1, block=1)


def test_a_converted_kernel_goes_before_its_empty_placeholder():
    text = """module attributes {gpu.container_module} {
      spirv.module @__spv__m Physical64 OpenCL requires #spirv.vce<v1.0, [Kernel, Addresses], []> {
        spirv.func @k(%a: !spirv.ptr<i32, CrossWorkgroup>) "None" {
          %seven = spirv.Constant 7 : i32
          spirv.Store "CrossWorkgroup" %a, %seven : i32
          spirv.Return
        }
        spirv.EntryPoint "Kernel" @k
      }
      gpu.module @m { gpu.func @k(%a: memref<1xi32>) kernel { gpu.return } }
    }"""
    launched = kernvet.run(write("k.mlir", text), "k", [np.zeros(1, "i4")], grid=1, block=1)
    assert launched.arrays[0].tolist() == [7]
