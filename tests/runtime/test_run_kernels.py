"""One launch: the three formats, the kinds of argument, and the checks before it."""

from pathlib import Path

import numpy as np
import pytest

import kernvet
from kernvet import KernvetError, Local
from support import CASES, call, cli, write

pytestmark = pytest.mark.usefixtures("opencl")

SAXPY = CASES / "run/saxpy.mlir"
X = np.arange(4, dtype=np.float32)


def built(name, text, **options):
    return kernvet.build(write(name, text), "k", **options)


def mlir_kernel(params, body, attributes=""):
    text = f"gpu.func @k({params}) kernel {attributes} {{\n{body}\ngpu.return\n}}"
    return built("k.mlir", f"gpu.module @m {{\n{text}\n}}")


@pytest.fixture(scope="module")
def saxpy(opencl):
    return kernvet.build(SAXPY, "saxpy", db=":memory:")


def test_command_line_writes_buffers_and_keeps_its_inputs():
    np.save("x.npy", X)
    launch = ["run", SAXPY, "--kernel", "saxpy", "--grid", "1", "--block", "4"]
    args = ["--arg", "3", "--arg", "-2", "--arg", "x.npy", "--arg"]
    result = cli(*launch, *args, "x.npy", "--out", "out")
    assert result.exit_code == 0, result.output
    assert " ms on " in result.stdout
    assert ", from SPIR-V" in result.stdout
    assert np.load("out/arg3.npy").tolist() == [0, -1, -2, 3]
    assert np.load("x.npy").tolist() == [0, 1, 2, 3]
    assert "would be overwritten" in cli(*launch, *args, "out/arg3.npy", "--out", "out").stderr
    for text in "nothing.npy", "local:x", SAXPY:
        assert cli(*launch, *args, text).exit_code == 2


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ([4, 1.0, X], r"takes 4 arguments \(.*\), not 3"),
        ([4.5, 1.0, X, X], "argument 0 .* but it is 4.5"),
        ([2**64, 1.0, X, X], "does not fit"),
        ([4, 1e39, X, X], "1e.39 does not fit"),
        ([4, X, X, X], "argument 1 .* but it is an array of float32"),
        ([4, 1.0, 2.0, X], "it is 2.0, not an array"),
        ([4, 1.0, Local(16), X], "a size of local memory, not an array"),
        ([4, 1.0, X, X.astype(float)], "argument 3 .* its dtype is float64, not float32"),
        ([4, 1.0, X, X.reshape(2, 2)], r"its shape is \(2, 2\)"),
    ],
)
def test_a_wrong_argument_is_explained(saxpy, args, message):
    with pytest.raises(KernvetError, match=message):
        saxpy(*args, grid=1, block=4)


@pytest.mark.parametrize(
    ("grid", "block", "message"),
    [
        (0, 4, "the grid must be one to three positive integers"),
        (1, [1, 1, 1, 1], "the block must be"),
        (1, 2.0, "the block must be"),
        (1, [1024, 1024], "has 1048576 work-items, but .* allows"),
        (2**70, 4, "is too large"),
    ],
)
def test_a_wrong_size_is_explained(saxpy, grid, block, message):
    with pytest.raises(KernvetError, match=message):
        saxpy(4, 1.0, X, X, grid=grid, block=block)


def test_an_overrun_is_reported(saxpy):
    with pytest.raises(KernvetError, match="wrote past the 16 bytes of argument 3"):
        saxpy(64, 1.0, np.full(64, 1e30, np.float32), X, grid=1, block=64)


def test_arrays_may_be_strided_read_only_swapped_or_empty(saxpy):
    reversed_, fixed = np.arange(8, dtype=">f4")[::-2], np.broadcast_to(np.float32(1), 4)
    assert saxpy(4, 2, reversed_, fixed, grid=1, block=4).arrays[3].tolist() == [15, 11, 7, 3]
    assert saxpy(0, 2, X[:0], X[:0], grid=1, block=4).arrays[3].shape == (0,)


def test_the_required_block_is_enforced():
    kernel = mlir_kernel("", "", "attributes {known_block_size = array<i32: 8, 2, 1>}")
    assert kernel(grid=1, block=[8, 2]).arrays == {}
    with pytest.raises(KernvetError, match="requires the block 8,2,1, not 16,1,1"):
        kernel(grid=1, block=16)


@pytest.mark.parametrize(
    "type_",
    [
        "memref<?x?xf32, strided<[?, ?], offset: ?>>",
        "memref<2x3xf32, strided<[1, 4], offset: 5>>",
        "memref<?x3xf32, strided<[?, -2], offset: ?>>",
    ],
)
def test_a_strided_memref_gets_the_layout_that_it_states(type_):
    body = f"""%i = gpu.thread_id x
        %j = gpu.thread_id y
        %v = memref.load %a[%i, %j] : {type_}
        memref.store %v, %b[%j, %i] : memref<3x2xf32>
        %n = arith.negf %v : f32
        memref.store %n, %a[%i, %j] : {type_}"""
    a = np.arange(6, dtype=np.float32).reshape(2, 3)
    kernel = mlir_kernel(f"%a: {type_}, %b: memref<3x2xf32>", body)
    arrays = kernel(a, np.zeros((3, 2), np.float32), grid=1, block=[2, 3]).arrays
    assert (arrays[0].tolist(), arrays[1].tolist()) == ((-a).tolist(), a.T.tolist())


def test_a_local_memref_takes_its_size_from_the_bytes():
    body = """%c0 = arith.constant 0 : index
        %n = memref.dim %a, %c0 : memref<?x2xf32, 3>
        memref.store %n, %b[] : memref<index>"""
    kernel = mlir_kernel("%a: memref<?x2xf32, 3>, %b: memref<index>", body)
    assert kernel(Local(40), np.array(0), grid=1, block=1).arrays[1] == 5
    for size, message in (12, "no multiple of 8"), (2**32, "the local_mem_size of"):
        with pytest.raises(KernvetError, match=message):
            kernel(Local(size), np.array(0), grid=1, block=1)


def test_dynamic_shared_memory_has_the_size_given():
    type_ = "memref<?xi8, #gpu.address_space<workgroup>>"
    body = f"""%c0 = arith.constant 0 : index
        %a = gpu.dynamic_shared_memory : {type_}
        %n = memref.dim %a, %c0 : {type_}
        memref.store %n, %b[] : memref<index>"""
    kernel = mlir_kernel("%b: memref<index>", body)
    assert kernel(np.array(0), grid=1, block=1, shared_memory=48).arrays[0] == 48
    with pytest.raises(KernvetError, match="uses dynamic shared memory, but is given none"):
        kernel(np.array(0), grid=1, block=1)


def test_a_global_variable_lasts_from_call_to_call():
    text = """gpu.module @m {
      memref.global "private" @counts : memref<2xi16> = dense<[5, -7]>
      gpu.func @k(%out: memref<2xi16>) kernel {
        %i = gpu.thread_id x
        %counts = memref.get_global @counts : memref<2xi16>
        %old = memref.load %counts[%i] : memref<2xi16>
        %new = arith.addi %old, %old : i16
        memref.store %new, %counts[%i] : memref<2xi16>
        memref.store %old, %out[%i] : memref<2xi16>
        gpu.return
      }
    }"""
    kernel = built("k.mlir", text)
    for expected in [5, -7], [10, -14]:
        assert kernel(np.zeros(2, "i2"), grid=1, block=2).arrays[0].tolist() == expected


def test_a_binary_and_its_assembly_run_with_every_argument_given():
    [binary] = kernvet.emit(SAXPY)
    Path("k.spv").write_bytes(binary.data)
    Path("k.spvasm").write_bytes(call("spirv-dis", "k.spv").stdout)
    for name in "k.spv", "k.spvasm":
        launched = kernvet.run(name, "saxpy", [4, 2.0, X, X, 4, 4], grid=1, block=4)
        assert launched.arrays[3].tolist() == [0, 3, 6, 9]


def test_opencl_c_is_built_as_it_was_audited():
    write("my headers/scale.h", "#define SCALE (FACTOR * BASE)")
    write("common.cl", 'R"(\ntypedef REAL real;\n)"')
    write("src/own.h", "#define BASE 3")
    source = """#include "own.h"
        #include <scale.h>
        kernel void k(global real *a) { a[get_global_id(0)] = SCALE + get_work_dim(); }"""
    rules = """version: 1
sources:
  - glob: "src/*.cl"
    include: [my headers]
    prelude: [common.cl]
    defines: [{REAL: float}, {REAL: int}]"""
    write("kernvet.yaml", rules)
    with pytest.raises(KernvetError, match=r"several kernels 'k'.*'REAL=float'.*'REAL=int'"):
        built("src/k.cl", source, define=["FACTOR=1 + 1"])
    for base, choice in (3, {"module": "REAL=float"}), (5, {"module": "REAL=float"}):
        write("src/own.h", f"#define BASE {base}")
        launched = built("src/k.cl", source, define=["FACTOR=1 + 1"], **choice)(X, grid=1, block=4)
        assert (launched.route, launched.arrays[0].tolist()) == ("OpenCL C", [base + 2] * 4)
    with pytest.raises(KernvetError, match="its dtype is float32, not int32"):
        built("src/k.cl", source, define=["FACTOR=1", "REAL=int"])(X, grid=1, block=4)


def test_vectors_structs_and_local_memory_in_opencl_c():
    source = """typedef struct { char tag; float2 at; long id; } Point;
        kernel void k(float3 v, Point p, global Point *points, global float3 *out, local int *t) {
          size_t i = get_local_id(0);
          t[i] = points[i].tag;
          barrier(CLK_LOCAL_MEM_FENCE);
          points[i].id += p.id;
          out[i] += v * p.at.y + (float)t[1 - i];
        }"""
    kernel = built("k.cl", source)
    packed = np.dtype([("tag", "i1"), ("at", "f4", 2), ("id", "i8")])
    points, out = np.array([(1, (0, 0), 10), (2, (0, 0), 20)], packed), np.ones((2, 3), "f4")
    for point in (0, (0, 2), 5), np.array((0, (0, 2), 5), packed):
        arrays = kernel([1, 2, 3], point, points, out, Local(8), grid=1, block=2).arrays
        assert arrays[2]["id"].tolist() == [15, 25]
        assert arrays[3].tolist() == [[5, 7, 9], [4, 6, 8]]
    with pytest.raises(KernvetError, match="it is a list of 2, not 3 values"):
        kernel([1, 2], point, points, out, Local(8), grid=1, block=2)
    with pytest.raises(KernvetError, match=r"argument 2 .* its dtype is float32"):
        kernel([1, 2, 3], point, out, out, Local(8), grid=1, block=2)


SIZE = [("h", "i4"), ("w", "i4")]


@pytest.fixture(scope="module")
def boxes(opencl, tmp_path_factory):
    source = """typedef struct { int w; int h; } Size;
        typedef struct { char tag; Size sizes[2]; union { int i; float f; } id; int2 at; } Box;
        kernel void k(Size s, global Box *b) { b->sizes[1].w += 10 * s.w + b->tag + b->id.i; }"""
    return built(tmp_path_factory.mktemp("boxes") / "k.cl", source, db=":memory:")


def box(**changed):
    fields = {"at": ("i4", 2), "sizes": (SIZE, 2), "id": [("i", "i4")], "tag": "i1"} | changed
    return np.zeros(1, [(name, dtype) for name, dtype in fields.items() if dtype])


def test_fields_are_matched_by_name_at_any_depth(boxes):
    given = box()
    given["tag"], given["id"]["i"], given["sizes"]["w"], given["sizes"]["h"] = 1, 2, 100, 200
    for size in np.array((7, 3), SIZE), np.array((3, 7), "i4,i4"), (3, 7):
        [sizes] = boxes(size, given, grid=1, block=1).arrays[1]["sizes"]
        assert (sizes["w"].tolist(), sizes["h"].tolist()) == ([100, 133], [200, 200])


@pytest.mark.parametrize(
    ("changed", "message"),
    [
        ({"tag": None}, "it has no field 'tag', only at, sizes, id"),
        ({"more": "i4"}, "its field 'more' is no member"),
        ({"sizes": ([("w", "i4"), ("height", "i4")], 2)}, "no field 'sizes.h', only sizes.w, "),
        ({"sizes": ([("w", "i4"), ("h", "f4")], 2)}, "its field 'sizes.h' is float32, not int32"),
        ({"sizes": (SIZE, 3)}, r"its field 'sizes' has the shape \(3,\), not \(2,\)"),
        ({"id": [("i", "i4"), ("f", "f4")]}, "is not laid out as the union"),
        ({"at": [("y", "i4"), ("x", "i4")]}, "lanes in the order y, x"),
    ],
)
def test_a_field_that_does_not_match_is_named(boxes, changed, message):
    with pytest.raises(KernvetError, match=message):
        boxes((1, 2), box(**changed), grid=1, block=1)


def test_a_file_with_errors_is_refused():
    write("k.cl", "kernel void k(bool flag) {}")
    result = cli("run", "k.cl", "--kernel", "k", "--grid", "1", "--block", "1", "--arg", "1")
    assert result.exit_code == 1
    assert "kernel-param" in result.stderr


def test_an_unknown_kernel_lists_the_choices():
    with pytest.raises(KernvetError, match=r"no kernel 'sax' in .*; choose from: saxpy"):
        kernvet.build(SAXPY, "sax")


@pytest.mark.parametrize("layout", ["(i, j) -> (j * 2 + i)", "(i, j)[s, o] -> (i + s * j + o)"])
def test_a_linear_affine_map_is_a_strided_layout(layout, opencl):
    text = f"""
        !columns = memref<2x3xi32, affine_map<{layout}>>
        gpu.module @m {{
          gpu.func @k(%in: memref<6xi32>, %out: memref<2x3xi32>) kernel {{
            %plain = memref.reinterpret_cast %in to offset: [0], sizes: [2, 3], strides: [1, 2]
                : memref<6xi32> to memref<2x3xi32, strided<[1, 2]>>
            %view = memref.cast %plain : memref<2x3xi32, strided<[1, 2]>> to !columns
            memref.copy %view, %out : !columns to memref<2x3xi32>
            gpu.return
          }}
        }}
    """
    args = [np.arange(6, dtype=np.int32), np.zeros((2, 3), np.int32)]
    launched = kernvet.run(write("k.mlir", text), "k", args, grid=1, block=1)
    assert launched.arrays[1].tolist() == [[0, 2, 4], [1, 3, 5]]
