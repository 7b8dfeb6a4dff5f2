"""Every op of `arith`, `index` and `math`, on every type, against NumPy."""

import math
from itertools import product

import numpy as np
import pytest
from backend import model
from backend.harness import Kernels, assert_same, device_for, device_has
from backend.model import Model

from kernvet.engine.backend import elementary

INTEGERS = ["i1", "i8", "i16", "i32", "i64", "index"]
ODD = ["i4", "i12", "i24", "i48"]
FLOATS = ["f16", "f32", "f64"]


def integer_ops(type_):
    m = Model(f"ops_{type_}", 0, list(dict.fromkeys([type_, "i1"])))
    a, b = m.loaded[type_]
    for name in [*model.INTEGER_BINARY, *model.SHIFTS, *(model.DIVISIONS if a.bits > 1 else ())]:
        m.keep(m.binary(name, a, b))
    for name in model.INTEGER_UNARY:
        m.keep(m.unary(name, a))
    for predicate in model.INTEGER_PREDICATES:
        m.keep(m.compare(predicate, a, b))
    for sign in "su" if type_ != "i48" else "":
        whole = getattr(a, sign).astype(object) * getattr(b, sign).astype(object)
        m.lines.append(f"%{sign}:2 = arith.mul{sign}i_extended {a.name}, {b.name} : {type_}")
        for index, half in enumerate([whole, whole >> a.bits]):
            m.keep(m.named(f"%{sign}#{index}", type_, (half % 2**64).astype(np.uint64)))
    m.lines.append(f"%sum, %carry = arith.addui_extended {a.name}, {b.name} : {type_}, i1")
    m.keep(m.named("%sum", type_, a.s + b.s))
    m.keep(m.named("%carry", "i1", (a.u.astype(object) + b.u.astype(object)) >> a.bits))
    base = m.select(m.compare("eq", a, m.constant(0, type_)), m.constant(1, type_), a)
    power = model.each(lambda x, n: pow(x, abs(n), 2**63) if n >= 0 or abs(x) == 1 else 0)
    if 1 < a.bits < 64:
        m.keep(m.op("math.ipowi", [base, b], power(base.s, b.s)))
    return m


def float_ops(type_):
    m = Model(f"ops_{type_}", 0, [type_, "i1"])
    a, b = m.loaded[type_]
    for name in model.FLOAT_BINARY:
        m.keep(m.binary(name, a, b))
    for name in model.FLOAT_UNARY:
        m.keep(m.unary(name, a))
    for predicate in model.FLOAT_PREDICATES:
        m.keep(m.compare(predicate, a, b))
    for name, function in model.CLASSES.items():
        m.keep(m.op(f"math.{name}", [a], function(a.data), "i1"))
    m.keep(m.op("math.copysign", [a, b], np.copysign(a.data, b.data)))
    m.keep(m.binary("addf", m.binary("mulf", a, b), a))
    return m


def casts(name, types, pairs):
    m = Model(name, 0, types)
    for (source, target), signed in product(pairs, [True, False]):
        m.keep(m.cast(m.loaded[source][0], target, signed))
    return m


with np.errstate(all="ignore"):
    WITHOUT_HALF = INTEGERS + FLOATS[1:]
    HALF_PAIRS = [pair for other in WITHOUT_HALF for pair in (("f16", other), (other, "f16"))]
    OTHERS = ["i1", "i8", "i32", "i64", "index", "f32", "bf16"]
    ODD_PAIRS = [pair for pair in product(ODD + OTHERS, repeat=2) if {*ODD, "bf16"} & set(pair)]
    MODELS = {
        m.name: m
        for m in [
            *map(integer_ops, INTEGERS),
            *map(float_ops, FLOATS),
            casts("casts", WITHOUT_HALF, product(WITHOUT_HALF, repeat=2)),
            *map(integer_ops, ODD),
            float_ops("bf16"),
            casts("casts_odd", ODD + OTHERS, ODD_PAIRS),
            casts("casts_f16", INTEGERS + FLOATS, HALF_PAIRS),
        ]
    }
EXACT = model.module(m.text() for m in MODELS.values())


@pytest.fixture(scope="module")
def exact():
    return Kernels(EXACT)


@pytest.mark.parametrize("name", MODELS)
def test_exact_ops_equal_numpy(name, exact, opencl):
    if "_f16" in name and not device_has("cl_khr_fp16"):
        exact.binary(name)
    else:
        MODELS[name].check(exact)


@pytest.mark.parametrize("name", ["ops_i4", "ops_i48", "ops_bf16", "casts_odd"])
def test_the_types_that_spirv_lacks_survive_the_translation(name, exact):
    MODELS[name].check(exact, device_for("translated"))


def test_exact_ops_are_valid_for_vulkan():
    kernels = Kernels(EXACT, "vulkan")
    assert [kernels.binary(name).target for name in MODELS] == ["vulkan"] * len(MODELS)


UNARY = {
    **{n: getattr(np, n) for n in "cbrt cos cosh exp exp2 expm1 log log10 log1p log2".split()},
    **{n: getattr(np, n) for n in "sin sinh tan tanh".split()},
    **{f"a{n}": getattr(np, f"arc{n}") for n in "cos cosh sin sinh tan tanh".split()},
    "erf": np.vectorize(math.erf),
    "erfc": np.vectorize(math.erfc),
    "rsqrt": lambda x: 1 / np.sqrt(x),
    "round": model.FLOAT_UNARY["math.round"],
}
FUNCTIONS = {
    **{f"math.{name} %x : T": lambda x, y, f=f: f(x) for name, f in UNARY.items()},
    "math.atan2 %x, %y : T": np.arctan2,
    "math.powf %x, %y : T": np.power,
    "math.copysign %x, %y : T": np.copysign,
    "math.fma %x, %y, %x : T": lambda x, y: x * y + x,
    "math.fpowi %x, %n : T, i32": lambda x, y: np.power(x, np.trunc(y)),
    "math.clampf %x to [%low, %high] : T": lambda x, y: np.clip(x, -1, 2),
    "arith.subf %sincos#0, %low : T": lambda x, y: np.sin(x) + 1,
    "arith.mulf %sincos#1, %high : T": lambda x, y: np.cos(x) * 2,
}


def function_table(type_):
    out = f"memref<{len(FUNCTIONS)}x256xT>"
    rows = "\n".join(
        f"%r{row} = {text}\naffine.store %r{row}, %out[{row}, %i] : {out}"
        for row, text in enumerate(FUNCTIONS)
    )
    return f"""gpu.func @{type_}(%xs: memref<256xT>, %ys: memref<256xT>, %out: {out}) kernel {{
      %i = gpu.global_id x
      %x = memref.load %xs[%i] : memref<256xT>
      %y = memref.load %ys[%i] : memref<256xT>
      %n = arith.fptosi %y : T to i32
      %low = arith.constant -1.0 : T
      %high = arith.constant 2.0 : T
      %sincos:2 = math.sincos %x : T
      {rows}
      gpu.return
    }}""".replace("T", type_)


@pytest.fixture(scope="module")
def functions():
    return Kernels(model.module(map(function_table, FLOATS)))


def assert_functions_are_close(kernels, type_, rtol, atol):
    rng, dtype = np.random.default_rng(0), model.DTYPES[type_]
    x, y = rng.uniform(-4, 4, (2, 256)).astype(dtype)
    x[:25], y[:25] = np.repeat([0, -0.0, 1, -1, -2], 5), np.tile([0, 2, 3, -3, 0.5], 5)
    x[25:50] *= dtype(1e-3)
    *_, table = kernels.run(type_, x, y, np.zeros((len(FUNCTIONS), 256), dtype), grid=8, block=32)
    for row, (text, function) in zip(table, FUNCTIONS.items(), strict=True):
        with np.errstate(all="ignore"):
            expected = function(x.astype(float), y.astype(float)).astype(dtype)
        is_absolute = "erfc" in text or "sincos" in text
        np.testing.assert_allclose(row, expected, rtol, atol if is_absolute else 0, err_msg=text)


@pytest.mark.parametrize("type_", FLOATS)
def test_functions_are_within_the_error_that_opencl_allows(type_, functions, opencl):
    if type_ == "f16" and not device_has("cl_khr_fp16"):
        functions.binary(type_)
    else:
        error = np.finfo(model.DTYPES[type_]).eps * (2 if type_ == "f16" else 16)
        assert_functions_are_close(functions, type_, error, error)


def test_the_functions_composed_for_vulkan_are_right(functions, monkeypatch, opencl):
    """No Vulkan device runs them, so OpenCL's library is made to lack them too."""
    for name in elementary.COMPOSED:
        monkeypatch.delitem(elementary.LIBRARIES["OpenCL.std"], name)
    assert_functions_are_close(functions, "f32", 4e-6, 5e-7)


def test_functions_are_valid_for_vulkan():
    kernels = Kernels(model.module(map(function_table, FLOATS[:2])), "vulkan")
    assert [kernels.binary(name).target for name in FLOATS[:2]] == ["vulkan"] * 2


def test_constants_keep_their_bits(opencl):
    literals = ["0xFF800000", "-0.0", "1.0e-45", "3.5e38", "0.1"]
    body = "\n".join(
        f"%v{i} = arith.constant {text} : f32\naffine.store %v{i}, %out[{i}] : memref<5xf32>"
        for i, text in enumerate(literals)
    )
    text = model.module([f"gpu.func @k(%out: memref<5xf32>) kernel {{\n{body}\ngpu.return\n}}"])
    [out] = Kernels(text).run("k", np.ones(5, np.float32))
    assert_same(out, np.array([-np.inf, -0.0, 1e-45, np.inf, 0.1], np.float32))
