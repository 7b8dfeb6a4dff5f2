"""Memory, control flow, vectors and the `gpu` dialect, on the kernels of programs.mlir."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from backend import model
from backend.harness import Kernels, assert_same, device_has, modules_of, reprinted

from kernvet import KernvetError

TEXT = Path(__file__).with_name("programs.mlir").read_text()
pytestmark = pytest.mark.usefixtures("opencl")


@pytest.fixture(scope="module")
def kernels():
    return Kernels(TEXT)


def ints(*shape, dtype=np.int32):
    return np.arange(1, np.prod(shape, dtype=int) + 1, dtype=dtype).reshape(shape)


def test_globals(kernels):
    table, i = np.array([[1, -2, 3], [4, 5, -6]]), np.arange(8)[::-1]
    assert_same(*kernels.run("globals", ints(8), block=8), table[i % 2, i % 3])


def test_a_global_that_is_not_constant_outlasts_a_launch(kernels):
    kernel = kernels.built("mutable_global")
    assert [kernel(ints(), grid=1, block=1).arrays[0] for _ in range(3)] == [40, 41, 42]


def test_views(kernels):
    x, outputs = ints(4, 6) * 10, [ints(6, 4), ints(2, 3), ints(3, 8), ints(3, 2), ints(8), ints(4)]
    _, _, *arrays = kernels.run("views", x, np.array([3, 8]), *outputs)
    corner = [[1, 2], x.flat[[9, 21]], x.flat[[11, 23]]]
    expected = [x.T, x.reshape(4, 2, 3)[1::2, 1], x.reshape(3, 8), corner, x.flat[1::3], x[:, 5]]
    for array, wanted in zip(arrays, expected, strict=True):
        assert_same(array, wanted)


def test_dynamic_strides(kernels):
    x = ints(7, 9)[1::2, 2::3][:, :2]
    _, copy, sizes = kernels.run("strided", x, ints(3, 2), ints(3, dtype=np.int64))
    assert_same(copy, x)
    assert sizes.tolist() == [3, 2, 2]


def test_memrefs_carried_by_a_loop(kernels):
    from kernvet.engine.runtime.code import Local

    assert_same(*kernels.run("ping_pong", ints(16), Local(64), block=16), np.cumsum(ints(16)))


def test_a_callee_follows_its_argument_into_any_storage(kernels):
    assert kernels.run("private_array", ints(4), ints(2))[1].tolist() == [20, 10]


def test_dynamic_shared_memory(kernels):
    x, size = ints(12, dtype=np.float64), np.array(0)
    x_after, size = kernels.run("dynamic_shared", x, size, block=12, shared_memory=112)
    assert_same(x_after, x[::-1])
    assert size == 112


def test_switches(kernels):
    keys = np.array([-2, 5, 0, 2, -5, 5 + 2**32, 5, -2])
    assert kernels.run("switches", keys, ints(8), block=8)[1].tolist() == [
        10,
        20,
        1,
        1,
        1,
        1,
        20,
        10,
    ]


def test_branches(kernels):
    keys = np.array([0, -3, 4, 7, 3, 7, 4, -3], np.int8)
    assert kernels.run("branches", keys, ints(8), block=8)[1].tolist() == [1, 2, 3, 64, 1, 64, 7, 2]


def test_affine(kernels):
    def row(t, i, n=3):
        inside = n * (-4 <= i <= n and i % 2 == 0)
        turns = sum(range(max(i, -2), min(2 * n, 5), 2))
        return [
            i // n,
            -(-i // 3),
            i % 3 * 10 + i % 4,
            min(i, n, 2 - i),
            turns,
            inside,
            *divmod(t, n),
        ]

    [out] = kernels.run("affine", 3, ints(16, 8, dtype=np.int64), block=16)
    assert out.tolist() == [row(t, t - 8) for t in range(16)]


def test_lanes(kernels):
    a, b, c, d, e = v = np.array([-70000, 2, 300000, 4, -5], np.int32)
    rotated = v.view(np.int16).reshape(5, 2)[:, ::-1].copy().view(np.int32).ravel()
    expected = [[50, a, e, 10, c], [10, 20, 30, d, 50], [a, b, c, 40, 50], [10, b, b, c, c]]
    expected += [rotated, range(5), [v.sum() + c] * 5, v * 3]
    assert_same(kernels.run("lanes", 3, v, ints(8, 5))[1], expected)


def test_transfers_leave_other_lanes_alone(kernels):
    _, out = kernels.run("transfers", ints(3, 3, dtype=np.float32), np.zeros((6, 4), np.float32))
    expected = [[5, 6, -1, -1], [3, 6, 9, -1], [7, 8, -2, 0], [6, 4, 5, -2], [0, 0, 3, 6]]
    assert out.tolist() == [*expected, [6, 0, 5, 0]]


def test_vectors_as_parameters_and_elements(kernels):
    scale, data = np.array([1, -2, 3, 0.5], np.float32), ints(6, 4, dtype=np.float32)
    assert_same(kernels.run("vector_elements", scale, data, block=6)[-1], data * scale)


def test_ids(kernels):
    [out] = kernels.run("ids", ints(2, 3, 4, 6, dtype=np.int64), grid=(2, 3, 1), block=(2, 1, 2))
    assert out.tolist() == [[[[x % 2, y, 2, 2, 2, 3] for x in range(4)] for y in range(3)]] * 2


def test_all_reduce_in_groups_of_any_size(kernels):
    kernel = kernels.built("reductions")
    largest = kernel.device.handle.max_work_group_size
    for block in (
        (1, 1),
        (2, 1),
        (7, 3),
        (256, 1),
        (min(257, largest), 1),
        (min(100, largest // 7), 7),
    ):
        assert_reduces(kernel, block)


@pytest.mark.parametrize("block", [(5, 1), (10, 5), (64, 1), (100, 3)])
def test_all_reduce_in_a_group_of_known_size(block):
    head = "%out: memref<?x4xi32>) kernel"
    size = "attributes {{known_block_size = array<i32: {}, {}, 1>}}".format(*block)
    assert_reduces(Kernels(TEXT.replace(head, f"{head} {size}")).built("reductions"), block)


def assert_reduces(kernel, block):
    x = np.random.default_rng(0).integers(-1000, 1000, np.prod(block), np.int32)
    out = kernel(x, ints(len(x), 4), grid=1, block=block).arrays[1]
    expected = [x.sum(), x[x.view(np.uint32).argmin()], np.bitwise_xor.reduce(x), 1]
    assert out.tolist() == [expected] * len(x)


def test_each_work_item_sees_its_own_old_value(kernels):
    total, seen = kernels.run("generic_atomic", np.array(0.0), np.zeros(64), grid=8, block=8)
    assert (total, sorted(seen)) == (64, list(range(64)))


def test_printf(kernels, capfd):
    kernels.run("print", -(2**40), 2.5, -3)
    assert capfd.readouterr().out == f"{-(2**40)}| 2.50|-3|fd|100%\ndone\n"


def unsigned(function):
    return lambda x: function(x.view(f"u{x.itemsize}")).astype(x.dtype)


INTEGER_ATOMICS = {
    "addi": np.sum,
    "muli": np.prod,
    "andi": np.bitwise_and.reduce,
    "ori": np.bitwise_or.reduce,
    "xori": np.bitwise_xor.reduce,
    "mins": np.min,
    "maxs": np.max,
    "minu": unsigned(np.min),
    "maxu": unsigned(np.max),
}
FLOAT_ATOMICS = {
    "addf": np.sum,
    "mulf": np.prod,
    "minimumf": np.min,
    "maximumf": np.max,
    "minnumf": np.nanmin,
    "maxnumf": np.nanmax,
}
ATOMIC_TYPES = ["i8", "i16", "i32", "i64", "f16", "f32", "f64"]


def atomics_of(type_):
    return FLOAT_ATOMICS if type_[0] == "f" else INTEGER_ATOMICS


def atomic_kernel(type_):
    ops = "\n".join(
        f"%c{n} = arith.constant {n} : index\n"
        f"%r{n} = memref.atomic_rmw {kind} %x, %out[%c{n}] : (T, memref<12xT>) -> T"
        for n, kind in enumerate([*atomics_of(type_), "assign"])
    )
    return f"""gpu.func @{type_}(%in: memref<64xT>, %out: memref<12xT>) kernel {{
      %i = gpu.global_id x
      %x = memref.load %in[%i] : memref<64xT>
      {ops}
      gpu.return
    }}""".replace("T", type_)


@pytest.fixture(scope="module")
def atomics():
    return Kernels(model.module(map(atomic_kernel, ATOMIC_TYPES)))


@pytest.mark.parametrize("type_", ATOMIC_TYPES)
def test_atomics(type_, atomics):
    if type_ == "f16" and not device_has("cl_khr_fp16"):
        atomics.binary(type_)
        return
    rng, dtype = np.random.default_rng(1), model.DTYPES[type_]
    # Sums and products of these floats are exact in any order.
    floats = rng.permutation([2, -0.5, 4, -2, *[1, -1] * 30])
    x = (floats if type_[0] == "f" else rng.integers(-60, 60, 64) | 5).astype(dtype)
    _, out = atomics.run(type_, x, np.full(12, 7, dtype), grid=8, block=8)
    expected = [f(np.append(x, dtype(7))).astype(dtype) for f in atomics_of(type_).values()]
    assert_same(out[: len(expected)], expected)
    assert out[len(expected)] in x
    assert set(out[len(expected) + 1 :]) == {7}


def test_wide_atomics_are_valid_for_vulkan():
    kernels = Kernels(model.module(map(atomic_kernel, ["i32", "i64", "f32", "f64"])), "vulkan")
    assert {kernels.binary(name).target for name in kernels.modules} == {"vulkan"}


def test_vulkan_takes_all_but_what_it_cannot_express():
    kernels, refused = Kernels(TEXT, "vulkan"), set()
    for name in kernels.modules:
        try:
            kernels.binary(name)
        except KernvetError:
            refused.add(name)
    assert refused == {
        "mutable_global",
        "ping_pong",
        "dynamic_shared",
        "branches",
        "print",
    }


def test_the_custom_and_the_generic_form_give_the_same_bytes():
    [custom], [generic] = (
        modules_of(reprinted(TEXT, *options)) for options in ([], ["--mlir-print-op-generic"])
    )
    for one, other in zip(custom.kernels, generic.kernels, strict=True):
        one.params = [
            replace(p, name=q.name) for p, q in zip(one.params, other.params, strict=True)
        ]
    assert custom.compile().data == generic.compile().data
