"""Layers of a network in `linalg` on tensors, and how `mlir-opt` makes GPU kernels of them."""

from typing import NamedTuple

import numpy as np
from backend.harness import reprinted
from backend.model import DTYPES

TYPES = ["f32", "f16", "bf16", "i8"]
SCHEDULES = ["plain", "tiled", "vectorised"]
ROWS, COLUMNS = 8, 12


class Workload(NamedTuple):
    text: str
    """A function @main of tensors, which computes its result into the last."""
    inputs: list[np.ndarray]
    expected: np.ndarray
    is_exact: bool = True


def tensor(array):
    [element] = [name for name in [*TYPES, "i32"] if DTYPES[name] == array.dtype]
    return f"tensor<{'x'.join([*map(str, array.shape), element])}>"


def numbers(type_, *shape, most=3):
    return np.random.default_rng(shape).integers(-most, most + 1, shape).astype(DTYPES[type_])


def function(inputs, expected, body):
    params = [f"%arg{n}: {tensor(array)}" for n, array in enumerate(inputs)]
    result = tensor(expected)
    return f"""func.func @main({", ".join(params)}, %out: {result}) -> {result} {{
      {body}
      return %result : {result}
    }}"""


def accumulating(op, a, b, subscripts, view=lambda a: a):
    type_ = "i32" if a.dtype == np.int8 else tensor(a).rpartition("x")[2][:-1]
    expected = np.einsum(subscripts, view(a.astype(int)), b.astype(int)).astype(DTYPES[type_])
    out = tensor(expected)
    body = f"""%zero = arith.constant {"0" if type_ == "i32" else "0.0"} : {type_}
      %start = linalg.fill ins(%zero : {type_}) outs(%out : {out}) -> {out}
      %result = {op} ins(%arg0, %arg1 : {tensor(a)}, {tensor(b)}) outs(%start : {out}) -> {out}"""
    return Workload(function([a, b], expected, body), [a, b], expected)


def matmul(type_):
    return accumulating("linalg.matmul", numbers(type_, 8, 6), numbers(type_, 6, 12), "ik,kj->ij")


def convolution(type_):
    def windows(image):
        return np.lib.stride_tricks.sliding_window_view(image, (3, 3), (1, 2))

    image, filters = numbers(type_, 1, 6, 10, 2), numbers(type_, 3, 3, 2, 4)
    return accumulating("linalg.conv_2d_nhwc_hwcf", image, filters, "nhwcij,ijcf->nhwf", windows)


def generic(name, operands, body):
    """Over rows and columns. An operand is a name, and the type of a matrix or of its rows."""
    *ins, (out, out_type) = operands
    maps = [f"affine_map<(i, j) -> ({'i, j' if t.count('x') == 2 else 'i'})>" for _, t in operands]
    args = [f"%e{n}: {t.rpartition('x')[2][:-1]}" for n, (_, t) in enumerate(operands)]
    inner = "parallel" if out_type.count("x") == 2 else "reduction"
    return f"""{name} = linalg.generic {{indexing_maps = [{", ".join(maps)}],
        iterator_types = ["parallel", "{inner}"]}}
        ins({", ".join(n for n, _ in ins)} : {", ".join(t for _, t in ins)})
        outs({out} : {out_type}) {{
      ^bb0({", ".join(args)}):
        {body}
        linalg.yield %y : {out_type.rpartition("x")[2][:-1]}
      }} -> {out_type}"""


def by_rows(type_, first, second, last, model):
    """Two reductions and a map, in `type_`; but integers are made `f32` first."""
    x, real = numbers(type_, ROWS, COLUMNS), "f32" if type_ == "i8" else type_
    expected, row = model(x.astype(float)).astype(DTYPES[real]), f"tensor<{ROWS}x{real}>"
    read = "arith.sitofp %e0 : i8 to T" if type_ == "i8" else "arith.addf %e0, %zero : T"
    matrix, one, other = ("%arg0", tensor(x)), ("%one", row), ("%other", row)
    starts = [np.full(ROWS, start, DTYPES[real]) for start, _ in (first, second)]
    stages = [
        ("%one", [matrix, ("%arg1", row)], first[1]),
        ("%other", [matrix, one, ("%arg2", row)], second[1]),
        ("%result", [matrix, one, other, ("%out", tensor(expected))], last),
    ]
    body = "\n".join(
        [
            f"%zero = arith.constant 0.0 : T\n%n = arith.constant {COLUMNS}.0 : T",
            *(generic(name, operands, f"%x = {read}\n{ops}") for name, operands, ops in stages),
        ]
    )
    text = function([x, *starts], expected, body.replace(" T", f" {real}"))
    return Workload(text, [x, *starts], expected, is_exact=False)


def softmax(type_):
    power = "%d = arith.subf %x, %e1 : T\n%p = math.exp %d : T"
    return by_rows(
        type_,
        (-np.inf, "%y = arith.maximumf %x, %e1 : T"),
        (0, f"{power}\n%y = arith.addf %p, %e2 : T"),
        f"{power}\n%y = arith.divf %p, %e2 : T",
        lambda x: np.exp(x) / np.exp(x).sum(1, keepdims=True),
    )


def layer_norm(type_):
    centred = "%mean = arith.divf %e1, %n : T\n%d = arith.subf %x, %mean : T"
    return by_rows(
        type_,
        (0, "%y = arith.addf %x, %e1 : T"),
        (0, f"{centred}\n%square = arith.mulf %d, %d : T\n%y = arith.addf %square, %e2 : T"),
        f"""{centred}
          %variance = arith.divf %e2, %n : T
          %scale = math.rsqrt %variance : T
          %y = arith.mulf %d, %scale : T""",
        lambda x: (x - x.mean(1, keepdims=True)) / x.std(1, keepdims=True),
    )


def quantisation(type_):
    x, real = numbers(type_, ROWS, COLUMNS, most=100), "f32" if type_ == "i8" else type_
    scaled = (x.astype(DTYPES[real]) * DTYPES[real](1.5)).astype(float)
    expected = np.clip(np.rint(scaled), -128, 127).astype(np.int8)
    ops = f"""%scale = arith.constant 1.5 : T
      %least = arith.constant -128.0 : T
      %most = arith.constant 127.0 : T
      {"%x = arith.sitofp %e0 : i8 to T" if type_ == "i8" else ""}
      %scaled = arith.mulf {"%x" if type_ == "i8" else "%e0"}, %scale : T
      %rounded = math.roundeven %scaled : T
      %raised = arith.maximumf %rounded, %least : T
      %clipped = arith.minimumf %raised, %most : T
      %y = arith.fptosi %clipped : T to i8""".replace(" T", f" {real}")
    body = generic("%result", [("%arg0", tensor(x)), ("%out", tensor(expected))], ops)
    return Workload(function([x], expected, body), [x], expected)


WORKLOADS = {f.__name__: f for f in (matmul, convolution, softmax, layer_norm, quantisation)}

ANY = "!transform.any_op"
VECTORISING = f"""module attributes {{transform.with_named_sequence}} {{
  FUNCTION
  transform.named_sequence @__transform_main(%root: {ANY}) {{
    %ops = transform.structured.match interface{{LinalgOp}} in %root : ({ANY}) -> {ANY}
    %tiles, %loops = transform.structured.tile_using_forall %ops tile_sizes SIZES
      : ({ANY}) -> ({ANY}, {ANY})
    %windows = transform.structured.match ops{{["linalg.conv_2d_nhwc_hwcf"]}} in %root
      : ({ANY}) -> {ANY}
    %rows, %loop = transform.structured.tile_using_for %windows tile_sizes [0, 0, 0, 0, 1]
      : ({ANY}) -> ({ANY}, {ANY})
    %flat = transform.structured.decompose %rows : ({ANY}) -> {ANY}
    %main = transform.structured.match ops{{["func.func"]}} in %root : ({ANY}) -> {ANY}
    %done = transform.structured.vectorize_children_and_apply_patterns %main : ({ANY}) -> {ANY}
    transform.yield
  }}
}}"""
BUFFERIZE = "--one-shot-bufferize=bufferize-function-boundaries"
TO_LOOPS = "--convert-linalg-to-parallel-loops"
TO_LAUNCHES = ["--gpu-map-parallel-loops", "--convert-parallel-loops-to-gpu"]
OUTLINE = ["--gpu-launch-sink-index-computations", "--gpu-kernel-outlining"]


def lowered(workload, schedule, is_outlined=True):
    text, passes = workload.text, [BUFFERIZE, TO_LOOPS]
    if schedule == "tiled":
        tiling = "parallel-loop-tile-sizes=3,5 no-min-max-bounds"
        passes.append(f"--scf-parallel-loop-tiling={tiling}")
    if schedule == "vectorised":
        sizes = "[1, 1, 4]" if "conv" in text else "[2]"
        text = VECTORISING.replace("FUNCTION", text).replace("SIZES", sizes)
        tidy = ["--canonicalize", "--cse", "--canonicalize"]
        passes = ["--transform-interpreter", *tidy, BUFFERIZE, *tidy, "--scf-forall-to-parallel"]
    return reprinted(
        text, *passes, *TO_LAUNCHES, *(OUTLINE if is_outlined else ()), "--canonicalize"
    )
