"""What is unsupported or malformed is refused by name and place; it never becomes a binary."""

import os
import random
import re
from dataclasses import replace
from pathlib import Path

import pytest
from backend import vectors
from backend.harness import assert_valid, modules_of, reprinted

from kernvet import KernvetError
from kernvet.engine import readers
from kernvet.engine.backend.derived import ArgumentInfo
from kernvet.engine.backend.module import compile_module
from kernvet.engine.readers.source import Source
from support import CASES

PARAMS = "%i: index, %n: i32, %x: f32, %m: memref<4x8xf32>, %k: memref<4xf32, 4>, %v: vector<4xf32>"
HELPERS = """
func.func private @elsewhere() -> (i32, i32)
memref.global @external : memref<4xf32>
memref.global @filled : memref<4xf32, 3> = dense<1.0>
memref.global constant @short : memref<4xf32> = dense<[1.0, 2.0]>
"""
REFUSED = [
    ("%r = gpu.cluster_id x", "not supported here"),
    ("%r = arith.addi %n, %n : i32 i32", "not supported in this syntax"),
    ("%r = arith.addi %n, %n {saturate} : i32", "attribute 'saturate' is not supported"),
    ("%r = arith.addi %n, %i : i32", "%i is index, not i32"),
    ("%r = arith.addi %n : i32", "cannot have the type (i32) -> (i32)"),
    ("%r = arith.addf %n, %n : i32", "cannot have the type (i32, i32) -> (i32)"),
    ('%r = "arith.addi"(%n, %n) : (i32, i32) -> i64', "types (i64), found (i32)"),
    ("%r = arith.addi %n, %nowhere : i32", "%nowhere is not defined"),
    ("%r = arith.constant 1.0 : f80", "the type f80 is not supported"),
    ("%r = arith.constant 1 : i128", "the type i128 is not supported"),
    ("%r = arith.constant 256 : i8", "256 is not a value of i8"),
    ("%r = arith.constant dense<1.0> : vector<512x512xf32>", "1 to 65536 lanes"),
    ("%r = arith.constant dense<1.0> : vector<[4]xf32>", "a vector has a fixed shape"),
    ("%r = arith.constant dense<1.0> : tensor<4xf32>", "the type tensor<4xf32> is not supported"),
    ("%r = arith.truncf %x upward : f32 to f16", "the rounding mode upward"),
    ("%r = arith.bitcast %x : f32 to i64", "differ in width"),
    ("%r = memref.load %m[%i] : memref<4x8xf32>", "1 indices for memref<4x8xf32>"),
    ("%r = memref.load %m[%i, %n] : memref<4x8xf32>", "cannot have the type"),
    ("%r = memref.load %m[%i, %i] : memref<8x4xf32>", "is memref<4x8xf32>, not memref<8x4xf32>"),
    ("memref.store %x, %k[%i] : memref<4xf32, 4>", "UniformConstant storage, which is read-only"),
    ("%r = memref.alloc() : memref<99999xf32>", "more than the 65536 bytes"),
    ("%r = memref.alloca(%i) : memref<?xf32>", "must be a constant"),
    ("%r = memref.alloca() : memref<4xf32, 4>", "cannot allocate UniformConstant storage"),
    ("%r = arith.constant dense_resource<elided> : vector<2xf32>", "not have the resource elided"),
    ("%r = vector.transpose %v, [1] : vector<4xf32> to vector<4xf32>", "is not a permutation"),
    ("%r = vector.broadcast %v : vector<4xf32> to vector<4x2xf32>", "does not stretch"),
    ("%r:2 = gpu.rotate %x, 1, 64 : f32", "spans 64 lanes of a sub-group of 32"),
    ("scf.forall (%j) in (4) {} {mapping = [#gpu.warp<x>]}", "its mapping must give"),
    ("%r = memref.cast %m : memref<4x8xf32> to memref<8x4xf32>", "does not have the shape"),
    (
        "%r = memref.subview %m[%i, 0] [1, 8] [1, 1] : memref<4x8xf32> to memref<8xf32>",
        "does not have the layout of memref<8xf32>",
    ),
    ("%r = memref.get_global @external : memref<4xf32>", "defined elsewhere"),
    ("%r = memref.get_global @filled : memref<4xf32, 3>", "cannot have an initial value"),
    ("%r = memref.get_global @short : memref<4xf32>", "do not have the shape"),
    (
        "%r = memref.atomic_rmw addi %x, %m[%i, %i] : (f32, memref<4x8xf32>) -> f32",
        "not apply to f32",
    ),
    ("%r = vector.extract %v[4] : f32 from vector<4xf32>", "has no lane 4"),
    ("%r = affine.apply affine_map<(a, b) -> (a + b)>(%i)", "types (index, index), found (index)"),
    ("%r = scf.execute_region -> f32 { scf.yield %n : i32 }", "types (f32), found (i32)"),
    ("%r:2 = func.call @elsewhere() : () -> (i32, i32)", "@elsewhere has no body"),
    ("func.call @absent() : () -> ()", "@absent is not defined in this module"),
    ('gpu.printf "%d", %x : f32', "'%d' cannot print f32"),
    ('gpu.printf "%s %d", %n : i32', "'%s' cannot print i32"),
    ('gpu.printf "%d %d", %n : i32', "no argument for '%d'"),
    ("scf.yield", "not supported here"),
]


@pytest.fixture(scope="module")
def derived():
    """The rules' mappings, for every space that these tests use."""
    spaces = [
        "",
        ", 3",
        ", 4",
        ", 5",
        *(f", #gpu.address_space<{s}>" for s in ("workgroup", "private")),
    ]
    params = ", ".join(f"memref<f32{space}>" for space in spaces)
    text = f"""gpu.module @m {{
      func.func private @f({params})
      gpu.func @k() kernel {{
        %a = memref.alloca() : memref<f32>
        gpu.return
      }}
    }}"""
    return {target: modules_of(text, target)[0].derived for target in ("opencl", "vulkan")}


def compiled(text, derived):
    """Without the audit, which would stop some of these texts before the backend sees them."""
    unit = readers.read("mlir", Source(Path("k.mlir"), text.encode()))
    kernels = [f for f in unit.functions if "gpu.kernel" in f.attrs]
    if unit.problems or not kernels:
        raise KernvetError("unreadable")
    arguments = {kernel: [ArgumentInfo("int")] * len(kernel.params) for kernel in kernels}
    return compile_module("k.mlir", kernels[:1], replace(derived, arguments=arguments))


def kernel(body, helpers=HELPERS, params=PARAMS):
    return f"gpu.module @m {{\ngpu.func @k({params}) kernel {{\n{body}\ngpu.return\n}}{helpers}}}"


@pytest.mark.parametrize(("line", "reason"), REFUSED)
def test_an_op_is_refused_by_name_and_place(line, reason, derived):
    name = re.search(r'"?(\w+\.\w+)', line)
    with pytest.raises(KernvetError) as refusal:
        compiled(kernel(line), derived["opencl"])
    assert str(refusal.value).startswith(f"k.mlir:3:{name.start() + 1}: cannot lower '{name[1]}': ")
    assert reason in str(refusal.value)


def test_a_value_must_dominate_its_use(derived):
    body = """%c = arith.cmpi eq, %n, %n : i32
      cf.cond_br %c, ^define, ^use
    ^define:
      %late = arith.addi %n, %n : i32
      cf.br ^use
    ^use:
      %r = arith.addi %late, %n : i32"""
    with pytest.raises(KernvetError, match=r"k.mlir:9:12: .* %late is not defined on every path"):
        compiled(kernel(body), derived["opencl"])


def test_a_loop_cannot_carry_what_it_allocates(derived):
    body = """%first = memref.alloca() : memref<f32>
      %c = arith.cmpi eq, %n, %n : i32
      %r = scf.for %j = %i to %i step %i iter_args(%old = %first) -> memref<f32> {
        %new = memref.alloca() : memref<f32>
        %next = arith.select %c, %old, %new : memref<f32>
        scf.yield %next : memref<f32>
      }"""
    with pytest.raises(KernvetError, match=r"k.mlir:5:12: .* cannot carry what it allocates"):
        compiled(kernel(body), derived["opencl"])
    assert_valid(compiled(kernel(body.replace("%old, %new", "%old, %first")), derived["opencl"]))


def calls(levels, times):
    call = "func.call @f{}() : () -> ()\n"
    helpers = "".join(
        f"\nfunc.func @f{n}() {{\n{call.format(n + 1) * times}return\n}}" for n in range(levels)
    )
    return kernel(call.format(0), f"{helpers}\nfunc.func @f{levels}() {{\nreturn\n}}")


def test_inlining_has_limits(derived, monkeypatch):
    monkeypatch.setattr("kernvet.engine.backend.lowering._LARGEST", 10_000)
    with pytest.raises(KernvetError, match="nest more than 64 deep"):
        compiled(calls(2000, 1), derived["opencl"])
    with pytest.raises(KernvetError, match="too large once its calls are inlined"):
        compiled(calls(40, 2), derived["opencl"])
    with pytest.raises(KernvetError, match="@f0 calls itself"):
        compiled(calls(1, 1).replace("call @f1", "call @f0"), derived["opencl"])


def test_the_deepest_nest_allowed_compiles(derived):
    body = "".join(f"scf.for %j{n} = %i to %i step %i {{\n" for n in range(63)) + "}\n" * 63
    assert_valid(compiled(kernel(body), derived["opencl"]))


def test_a_long_chain_of_blocks_compiles(derived):
    body = "".join(f"cf.br ^b{n}\n^b{n}:\n" for n in range(3000))
    assert_valid(compiled(kernel(body), derived["opencl"]))


TOKEN = re.compile(r"%\w+(?:#\d)?|\^\w+|\b[a-z]+\.[a-z_.]+|[if]\d+\b|index\b|-?\d+|\?")


def mutant(text, rng):
    """A value, label, op, type or number becomes another of its kind; or a line goes or moves."""
    lines = text.split("\n")
    if rng.random() < 0.15:
        line = lines.pop(rng.randrange(len(lines)))
        lines.insert(rng.randrange(len(lines)), line if rng.random() < 0.5 else "")
        return "\n".join(lines)
    tokens = list(TOKEN.finditer(text))
    old = rng.choice(tokens)
    if old[0][0] in "%^" or "." in old[0]:
        alike = [t[0] for t in tokens if t[0][0] == old[0][0] or ("." in t[0] and "." in old[0])]
        new = rng.choice([*alike, f"{old[0]}, {old[0]}"])
    elif old[0][0] in "if":
        new = rng.choice(["i1", "i8", "i64", "index", "f16", "f64", "bf16", "vector<2xi32>"])
        if rng.random() < 0.5:
            return re.sub(rf"{old[0]}\b", new, text)
    else:
        new = rng.choice(["0", "1", "-1", "3", "?", "99999999999", "1x1", "", str(2**70)])
    return text[: old.start()] + new + text[old.end() :]


def single_kernels():
    """Each kernel of programs.mlir in a module of its own, and the execution cases."""
    text = Path(__file__).with_name("programs.mlir").read_text()
    kernel = re.compile(r"^  gpu\.func .*?^  }\n", re.DOTALL | re.MULTILINE)
    head, rest = kernel.sub("", text).split("gpu.module @m {\n")
    for own in kernel.findall(text):
        yield f"{head}gpu.module @m {{\n{own}{rest if '@' in own.partition('{')[2] else '}'}"
    yield from (f"gpu.module @m {{\n{case.text}\n}}" for case in vectors.CASES.values())
    yield from (path.read_text() for path in sorted((CASES / "run").glob("*.mlir")))


@pytest.fixture(scope="module")
def originals():
    texts = [text for text in single_kernels() if "func @main" not in text]
    generic = reprinted("\n// -----\n".join(texts), "--split-input-file", "--mlir-print-op-generic")
    return texts + generic.split("// -----")


@pytest.mark.parametrize("target", ["opencl", "vulkan"])
def test_a_mutant_is_refused_or_valid(target, derived, originals):
    rng, binaries, refused = random.Random(target), {}, 0
    for _ in range(int(os.environ.get("KERNVET_MUTANTS", 400))):
        text = mutant(rng.choice(originals), rng)
        try:
            binary = compiled(text, derived[target])
        except KernvetError:
            refused += 1
        else:
            binaries[binary.data] = binary
    assert min(refused, len(binaries)) > 20
    for binary in binaries.values():
        assert_valid(binary)
