"""A kernel is a kernel however it is written: as a `gpu.launch`, for IREE, or in Triton."""

import numpy as np
import pytest

import kernvet
from kernvet import KernvetError, Source
from support import CASES, assert_valid_spirv, call, found, write

BACKEND = CASES / "backend"
GRID = "blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)"
LAUNCHES = f"""func.func private @main_kernel_0()
func.func @twice(%x: i32) -> i32 {{
  %y = arith.addi %x, %x : i32
  return %y : i32
}}
func.func @main(%a: memref<?xi32>, %n: index) {{
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %pair = arith.constant dense<[[10, 20]]> : vector<1x2xi32>
  gpu.launch {GRID} threads(%tx, %ty, %tz) in (%sx = %c4, %sy = %c1, %sz = %c1)
      workgroup(%tile: memref<4xi32>) private(%own: memref<1xi32>) {{
    %v = memref.load %a[%tx] : memref<?xi32>
    memref.store %v, %tile[%tx] : memref<4xi32>
    gpu.barrier
    %rest = arith.subi %sx, %tx : index
    %other = arith.subi %rest, %c1 : index
    %w = memref.load %tile[%other] : memref<4xi32>
    %r = func.call @twice(%w) : (i32) -> i32
    memref.store %r, %a[%tx] : memref<?xi32>
    gpu.terminator
  }}
  scf.for %turn = %c1 to %n step %c1 {{
    gpu.launch {GRID} threads(%tx, %ty, %tz) in (%sx = %turn, %sy = %c1, %sz = %c1) {{
      %is_last = arith.cmpi eq, %tx, %c1 : index
      cf.cond_br %is_last, ^add, ^end
    ^add:
      %v = memref.load %a[%turn] : memref<?xi32>
      %more = vector.extract %pair[0, 1] : i32 from vector<1x2xi32>
      %sum = arith.addi %v, %more : i32
      memref.store %sum, %a[%turn] : memref<?xi32>
      gpu.terminator
    ^end:
      gpu.terminator
    }}
  }}
  return
}}"""


def reprinted(text, *options):
    result = call("mlir-opt-22", *options, stdin=text.encode())
    assert result.returncode == 0, result.stderr.decode()
    return result.stdout.decode()


@pytest.mark.parametrize("options", [[], ["--mlir-print-op-generic"]], ids=["custom", "generic"])
def test_a_launch_has_the_kernel_that_outlining_gives(options):
    described = """(k.work_group_size, [p.type for p in k.params], local_bytes(k), k.callees,
        [l.block for l in k.launches]) for k in kernels"""
    inline = Source(reprinted(LAUNCHES, *options), "k.mlir")
    passes = "--gpu-launch-sink-index-computations", "--gpu-kernel-outlining"
    outlined = Source(reprinted(LAUNCHES, *passes), "k.mlir")
    assert kernvet.query(described, inline) == kernvet.query(described, outlined)
    assert kernvet.query("local_bytes(k) for k in kernels", inline) == [(16,), (0,)]
    assert [binary.module for binary in kernvet.emit(inline)] == ["main_kernel", "main_kernel_1"]


def test_launches_run(opencl):
    finished = kernvet.run_program(Source(LAUNCHES, "k.mlir"), "main", [np.int32([1, 2, 3, 4]), 4])
    assert finished.arrays[0].tolist() == [8, 6, 24, 22]


def test_a_launch_has_the_errors_that_outlining_gives():
    inline = BACKEND / "launch-region-local.mlir"
    outlined = write("k.mlir", reprinted(inline.read_text(), "--gpu-kernel-outlining"))
    ours, theirs = (
        [f.message for f in kernvet.audit(path, profiles="opencl-3.0", select="device").findings]
        for path in (inline, outlined)
    )
    assert ours == theirs
    assert len(ours) == 3


def test_a_launch_with_garbled_operands_is_no_kernel_and_not_clean():
    text = (
        '"gpu.launch"() <{operandSegmentSizes = array<i32: 0, 1>}> ({ gpu.terminator }) : () -> ()'
    )
    assert found(write("k.mlir", text)) == [("incomplete-read", 1)]


@pytest.mark.parametrize("target", ['<"rocm", "rocm-hsaco-fb", {info = #info}>', "#target"])
def test_an_iree_export_is_held_against_its_target(target):
    text = f"""#info = #iree_gpu.target<wgp = <max_workgroup_sizes = [1024, 1024, 8],
          max_thread_count_per_workgroup = 1024, max_workgroup_memory_bytes = 65536>>
        #target = #hal.executable.target<"rocm", "rocm-hsaco-fb", {{info = #info}}>
        hal.executable @e {{
          hal.executable.variant public @v target({target}) {{
            hal.executable.export public @k layout(#hal.pipeline.layout<>)
              attributes {{workgroup_size = [1 : index, 1 : index, 16 : index]}}
            builtin.module {{
              func.func @helper() {{ return }}
              func.func @k() {{
                %tile = memref.alloc() : memref<65537xi8, #gpu.address_space<workgroup>>
                return
              }}
            }}
          }}
        }}"""
    assert kernvet.query("k for k in kernels", write("k.mlir", text)) == [("k",)]
    assert found("k.mlir") == [("device-local-memory", 10), ("device-work-group-size", 10)]


@pytest.mark.parametrize(
    ("target", "warps", "rules"),
    [
        ("cuda:90", 32, []),
        ("cuda:86", 32, ["device-local-memory"]),
        ("cuda:90", 64, ["device-work-group-size"]),
    ],
)
def test_a_public_triton_function_is_held_against_its_target(target, warps, rules):
    text = f"""module attributes {{"ttg.num-warps" = {warps} : i32, ttg.shared = 131072 : i32,
            ttg.target = "{target}", "ttg.threads-per-warp" = 32 : i32}} {{
          tt.func public @k(%x: !tt.ptr<f32>) attributes {{noinline = false}} {{ tt.return }}
          tt.func private @helper() {{ tt.return }}
        }}"""
    assert kernvet.query("k for k in kernels", write("k.mlir", text)) == [("k",)]
    assert [rule for rule, _ in found("k.mlir")] == rules


def test_an_attribution_is_where_its_keyword_says():
    assert found(BACKEND / "attribution-space.mlir") == [("attribution-space", 4)]
    text = (BACKEND / "attribution-space.mlir").read_text()
    with pytest.raises(KernvetError, match="its workgroup attribution %w maps to Function"):
        kernvet.emit(Source(text.replace("#gpu.address_space<private>", "6"), "k.mlir"))


def test_map_refuses_what_mlir_would_not_accept():
    with pytest.raises(KernvetError, match=r"4:12: cannot map 'gpu\.dynamic_shared_memory'"):
        kernvet.map_spaces(BACKEND / "map-attribution.mlir", target="opencl")


@pytest.mark.parametrize("vendor", ["nvvm", "rocdl", "xevm"])
def test_space_1_is_global_on_a_gpu(vendor):
    text = (BACKEND / "space1-kernel.mlir").read_text()
    source = Source(text.replace("nvvm", vendor), "k.mlir")
    assert kernvet.query("p.space for p in params", source) == [("global",)]
    [binary] = kernvet.emit(source)
    assert_valid_spirv(binary.data)
    with pytest.raises(kernvet.Refused, match="Generic"):
        kernvet.emit(Source(text.replace("[#nvvm.target]", ""), "k.mlir"))
