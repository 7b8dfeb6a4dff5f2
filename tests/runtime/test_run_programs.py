"""Whole programs. What the host computes and prints is judged by mlir-runner."""

import random
import re
from pathlib import Path

import numpy as np
import pytest

import kernvet
from support import CHECKOUT, call, cli, tool, write

LOWERING = """--scf-forall-to-for --lower-vector-multi-reduction --convert-complex-to-standard
    --convert-vector-to-scf --expand-strided-metadata --affine-expand-index-ops --lower-affine
    --arith-expand --convert-scf-to-cf --convert-math-to-llvm --convert-math-to-libm
    --convert-vector-to-llvm --convert-to-llvm --reconcile-unrealized-casts"""


def assert_prints_as_mlir_runner(path):
    lowered = call("mlir-opt-22", path, *LOWERING.split())
    assert lowered.returncode == 0, lowered.stderr.decode()
    folder = Path(tool("mlir-runner-22")).resolve().parents[1] / "lib"
    libraries = ",".join(map(str, folder.glob("libmlir_*runner_utils.so.*")))
    options = ["--entry-point-result=void", f"--shared-libs={libraries}"]
    theirs = call("mlir-runner-22", *options, stdin=lowered.stdout)
    assert theirs.returncode == 0, theirs.stderr.decode()
    outputs = kernvet.run_program(path).output, theirs.stdout.decode()
    ours, expected = (re.sub("0x[0-9a-f]+", "0x", text).splitlines() for text in outputs)
    assert expected
    assert ours == expected


def main(body, rest=""):
    text = f"func.func @main() {{\n{body}\nreturn\n}}\n{rest}"
    return write("main.mlir", f"module attributes {{gpu.container_module}} {{\n{text}\n}}")


@pytest.mark.parametrize("name", ["host", "vector", "type"])
def test_a_tour_prints_as_in_mlir_runner(name):
    assert_prints_as_mlir_runner(CHECKOUT / f"tests/programs/{name}_tour.mlir")


def integer_lines(rng):
    names = """addi subi muli andi ori xori divsi remsi floordivsi ceildivsi minsi maxsi divui remui
        ceildivui minui maxui shli shrsi shrui"""
    predicates = [f"cmpi {p}," for p in "eq ne slt sle sgt sge ult ule ugt uge".split()]
    for name in names.split() + predicates:
        for bits in 8, 13, 32, 64:
            a = rng.randrange(1 - 2 ** (bits - 1), 2 ** (bits - 1))
            b = rng.randrange(bits) if name[:2] == "sh" else rng.choice([a, -3, 7, a // 5 | 1]) or 1
            yield f"i{bits}", a, b, f"arith.{name} %a, %b", "i1" if "cmp" in name else f"i{bits}"
    for name in "ctlz cttz ctpop absi".split():
        for a in 0, -8, 100:
            yield "i16", a, 0, f"math.{name} %a", "i16"


def float_lines(rng):
    edges = ["0x7FC00000", "0xFF800000", "0.0", "-0.0", "2.5", "-1.5"]
    predicates = "false oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno true".split()
    for name in [*(f"cmpf {p}," for p in predicates), "minimumf", "maximumf"]:
        for a, b in ("0.0", "-0.0"), ("-0.0", "0.0"), (edges[0], "1.0"), rng.sample(edges[1:], 2):
            yield "f32", a, b, f"arith.{name} %a, %b", "i1" if "cmp" in name else "f32"
    for name in "addf subf mulf divf remf minnumf maxnumf".split():
        yield "f64", f"{rng.uniform(-9, 9):e}", "0.7", f"arith.{name} %a, %b", "f64"
    for name in "round roundeven floor ceil trunc exp tanh erf atan absf".split():
        for a in "2.5", "-0.4":
            yield "f32", a, "0.0", f"math.{name} %a", "f32"


def test_host_arithmetic():
    rng, scopes = random.Random(0), []
    for type_, a, b, op, result in [*integer_lines(rng), *float_lines(rng)]:
        wide, cast = ("f64", "extf") if result[0] == "f" else ("i64", "extsi")
        widened = f"arith.{cast} %r : {result} to" if result != wide else "arith.bitcast %r : "
        widened += f" {wide}" if result != wide else f"{wide} to {wide}"
        scopes.append(f"""scf.execute_region {{
            %a = arith.constant {a} : {type_}
            %b = arith.constant {b} : {type_}
            %r = {op} : {type_}
            %w = {widened}
            func.call @print{wide.upper()}(%w) : ({wide}) -> ()
            func.call @printNewline() : () -> ()
            scf.yield
        }}""")
    library = ["printI64(i64)", "printF64(f64)", "printNewline()"]
    declared = "\n".join(f"func.func private @{function}" for function in library)
    assert_prints_as_mlir_runner(main("\n".join(scopes), declared))


ALLOCATED = """%c0 = arith.constant 0 : index
%c4 = arith.constant 4 : index
%m = memref.alloc(%c4) : memref<?xf32>
"""


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (
            "%v = memref.load %m[%c4] : memref<?xf32>",
            "index [4] is out of bounds for the sizes [4]",
        ),
        (
            "%i = arith.subi %c0, %c4 : index\n%v = memref.load %m[%i] : memref<?xf32>",
            "index [-4] is out of bounds",
        ),
        (
            "%s = memref.subview %m[0][3][2] : memref<?xf32> to memref<3xf32, strided<[2]>>",
            "out of bounds",
        ),
        ("%s = memref.cast %m : memref<?xf32> to memref<5xf32>", "is no memref<5xf32>"),
        ("memref.dealloc %m : memref<?xf32>\n" * 2, "the memref was deallocated"),
        ("%q = arith.divui %c4, %c0 : index", "it divides by zero"),
        ("scf.for %i = %c0 to %c4 step %c0 {}", "its step is 0"),
        ('%f = arith.constant false\ncf.assert %f, "too bad"', "the assertion failed: too bad"),
        ("%v = arith.addi %c0, %lost : index", "%lost is not defined"),
        ("%v = arith.addf %c0, %c0 : f32", "%c0 is index, not f32"),
        ("func.call @main() : () -> ()", "nest too deeply"),
        ("func.call @system() : () -> ()", "@system has no body"),
        ("other.op %m : memref<?xf32>", "cannot run 'other.op': the host does not support it"),
    ],
)
def test_a_fault_of_the_host_has_its_place(lines, message):
    body = ALLOCATED + lines.strip()
    result = cli("run", main(body, "func.func private @system()"))
    assert result.exit_code == 2
    assert f"main.mlir:{3 + body.count(chr(10))}:" in result.stderr
    assert message in result.stderr


def test_the_host_refuses_before_it_runs_anything():
    body = "func.call @printNewline() : () -> ()\nother.op"
    result = cli("run", main(body, "func.func private @printNewline()"))
    assert (result.exit_code, result.stdout) == (2, "")


def test_another_host_function_can_be_the_entry():
    write("p.mlir", "func.func @seven() -> i32 {\n%c = arith.constant 7 : i32\nreturn %c : i32\n}")
    assert cli("run", "p.mlir", "--entry", "seven").stdout == "7\n"
    assert "choose with --entry: seven" in cli("run", "p.mlir").stderr


def test_two_kernels_with_one_global_variable_are_refused(opencl):
    kernels = "\n".join(
        f"""gpu.func @{name}() kernel {{
            %g = memref.get_global @g : memref<index>
            %i = gpu.thread_id x
            memref.store %i, %g[] : memref<index>
            gpu.return
        }}"""
        for name in "ab"
    )
    sizes = "blocks in (%c, %c, %c) threads in (%c, %c, %c)"
    launches = [f"gpu.launch_func @m::@{name} {sizes}" for name in "aab"]
    module = f"gpu.module @m {{\nmemref.global @g : memref<index> = dense<0>\n{kernels}\n}}"
    result = cli("run", main("\n".join(["%c = arith.constant 1 : index", *launches]), module))
    assert "main.mlir:6:1: cannot run 'gpu.launch_func': another kernel" in result.stderr


def library_call(name, *params, result=""):
    names = ", ".join(f"%a{index}" for index in range(len(params)))
    declared = ", ".join(f"%a{index}: {type_}" for index, type_ in enumerate(params))
    signature, returned = f"({', '.join(params)}) -> ({result})", result and f"%r : {result}"
    text = f"""func.func private @{name}{signature}
        func.func @main({declared}) -> ({result}) {{
          {result and "%r = "}call @{name}({names}) : {signature}
          return {returned}
        }}"""
    return lambda *args: kernvet.run_program(write("p.mlir", text), args=args)


def test_the_runners_fill_and_share_memrefs():
    for name, type_, dtype, shape in [
        ("fillResource3DInt", "i32", "i4", (1, 2, 3)),
        ("fillResource2DInt8", "i8", "i1", (2, 2)),
        ("fillResource1DFloat", "f32", "f4", (3,)),
        ("fillI32Buffer", "i32", "i4", (3,)),
    ]:
        fill = library_call(name, f"memref<{'?x' * len(shape)}{type_}>", type_)
        assert (fill(np.zeros(shape, dtype), -3).arrays[0] == -3).all()
    share = library_call("mgpuMemGetDeviceMemRef1dInt32", "memref<?xi32>", result="memref<?xi32>")
    assert share(np.arange(3, dtype="i4")).results[0].tolist() == [0, 1, 2]


def test_imex_fills_multiplies_and_compares():
    fill = library_call("fillResource1DRandomF32", "memref<?xf32>", "f32", "f32", "i1")
    whole, any_ = (fill(np.zeros(99, "f4"), 2, 5, flag).arrays[0] for flag in (True, False))
    assert (set(whole), set(any_.astype(int)), len(set(any_))) == ({2, 3, 4}, {2, 3, 4}, 99)
    gemm = library_call("gemmF16F16F32", "memref<2x3xf16>", "memref<3x2xf16>", "memref<2x2xf32>")
    a = np.arange(6, dtype="f2").reshape(2, 3)
    assert gemm(a, a.T, np.ones((2, 2), "f4")).arrays[2].tolist() == (a @ a.T + 1).tolist()
    errors = library_call("printMaxErrorF32", "memref<3xf32>", "memref<3xf32>")
    assert errors(np.float32([0, 1, 10]), np.float32([0, 2, 12])).output.splitlines() == [
        "Max absolute error 2 at idx=2 (i=10, j=12)",
        "Max relative error 0.5 at idx=1 (i=1, j=2)",
    ]


def test_a_kernel_takes_views_that_start_inside_their_allocation(opencl):
    text = """module attributes {gpu.container_module} {
      gpu.module @m {
        gpu.func @add(%from: memref<2xi8>, %to: memref<2xi8>) kernel {
          %i = gpu.thread_id x
          %a = memref.load %from[%i] : memref<2xi8>
          %b = memref.load %to[%i] : memref<2xi8>
          %sum = arith.addi %a, %b : i8
          memref.store %sum, %to[%i] : memref<2xi8>
          gpu.return
        }
      }
      func.func @main(%pool: memref<6xi8>, %i: index, %j: index) {
        %c1 = arith.constant 1 : index
        %c2 = arith.constant 2 : index
        %from = memref.view %pool[%i][] : memref<6xi8> to memref<2xi8>
        %to = memref.view %pool[%j][] : memref<6xi8> to memref<2xi8>
        affine.for %twice = 0 to 2 {
          gpu.launch_func @m::@add blocks in (%c1, %c1, %c1) threads in (%c2, %c1, %c1)
              args(%from : memref<2xi8>, %to : memref<2xi8>)
        }
        return
      }
    }"""
    path, pool = write("p.mlir", text), np.arange(1, 7, dtype="i1")
    for source, target in (0, 3), (3, 0), (1, 4), (3, 3):
        expected = pool.copy()
        for _ in range(2):
            expected[target : target + 2] += expected[source : source + 2]
        finished = kernvet.run_program(path, args=[pool, source, target])
        assert finished.arrays[0].tolist() == expected.tolist()
    with pytest.raises(kernvet.KernvetError, match="two of its memrefs overlap"):
        kernvet.run_program(path, args=[pool, 1, 2])


def test_what_a_kernel_prints_is_output_and_a_failed_assertion_an_error(opencl):
    text = r"""module attributes {gpu.container_module} {
      gpu.module @m {
        gpu.func @k(%n: i8) kernel {
          %holds = arith.trunci %n : i8 to i1
          gpu.printf "device\n"
          cf.assert %holds, "too bad"
          gpu.return
        }
      }
      func.func @main(%n: i8) {
        %c = arith.constant 1 : index
        vector.print str "before\n"
        gpu.launch_func @m::@k blocks in (%c, %c, %c) threads in (%c, %c, %c) args(%n : i8)
        vector.print str "after\n"
        return
      }
    }"""
    path = write("p.mlir", text)
    assert kernvet.run_program(path, args=[1]).output == "before\ndevice\nafter\n"
    for options in [], ["--kernel", "k", "--grid", "1", "--block", "1"]:
        result = cli("run", path, "--arg", "0", *options)
        assert result.exit_code == 2
        assert "in k, line 6: assertion failed: too bad" in result.stderr


def test_a_simple_loop_gives_the_same_at_once_as_step_by_step():
    type_ = "memref<?xf32, strided<[?], offset: ?>>"
    text = f"""func.func @main(%m: memref<99xf32>, %from: index, %to: index, %stride: index) {{
        %c1 = arith.constant 1 : index
        %c3 = arith.constant 3 : index
        %n = arith.constant 60 : index
        %a = memref.subview %m[%from][%n][%c1] : memref<99xf32> to {type_}
        %b = memref.subview %m[%to][%n][%stride] : memref<99xf32> to {type_}
        scf.for %i = %c1 to %n step %c3 {{
          %x = memref.load %a[%i] : {type_}
          %half = arith.constant 0.5 : f32
          memref.store %half, %b[%i] : {type_}
          %y = arith.mulf %x, %half : f32
          memref.store %y, %b[%i] : {type_}
        }}
        return
    }}"""
    path, given = write("p.mlir", text), np.arange(99, dtype="f4")
    for source, target, stride in (0, 0, 1), (0, 3, 1), (3, 0, 1), (0, 98, 0), (0, 59, -1):
        expected = given.copy()
        for i in range(1, 60, 3):
            expected[target + i * stride] = expected[source + i] / 2
        finished = kernvet.run_program(path, args=[given, source, target, stride])
        assert finished.arrays[0].tolist() == expected.tolist()


def test_a_spirv_module_takes_the_place_of_an_empty_kernel(opencl):
    text = """module attributes {gpu.container_module} {
      spirv.module @__spv__m Physical64 OpenCL requires #spirv.vce<v1.0, [Kernel, Addresses], []> {
        spirv.func @k(%p: !spirv.ptr<i32, CrossWorkgroup>) "None" {
          %seven = spirv.Constant 7 : i32
          spirv.Store "CrossWorkgroup" %p, %seven : i32
          spirv.Return
        }
        spirv.EntryPoint "Kernel" @k
      }
      gpu.module @m { gpu.func @k(%m: memref<i32>) kernel { gpu.return } }
      func.func @main(%m: memref<i32>) {
        %c = arith.constant 1 : index
        gpu.launch_func @m::@k blocks in (%c, %c, %c) threads in (%c, %c, %c) args(%m : memref<i32>)
        return
      }
    }"""
    assert kernvet.run_program(write("p.mlir", text), args=[np.zeros((), "i4")]).arrays[0] == 7
