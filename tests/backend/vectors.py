"""Kernels on vectors of several dimensions, each with what NumPy makes of it."""

from typing import NamedTuple

import numpy as np

A, B, C = "vector<3x4xf32>", "vector<4x5xf32>", "vector<3x5xf32>"
M = "memref<6x7xf32>"
LEAD = f"""%c0 = arith.constant 0 : index
  %pad = arith.constant -9.0 : f32
  %a = vector.load %m[%c0, %c0] : {M}, {A}
  %b = vector.load %m[%two, %two] : {M}, {B}
  %c = vector.load %m[%two, %c0] : {M}, {C}
  %u = vector.load %m[%five, %c0] : {M}, vector<3xf32>
  %w = vector.load %m[%five, %two] : {M}, vector<5xf32>"""
MATMUL = """{indexing_maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (k, j)>,
  affine_map<(i, j, k) -> (i, j)>], iterator_types = ["parallel", "parallel", "reduction"]}"""

m = np.random.default_rng(0).integers(-9, 10, (6, 7)).astype(np.float32)
a, b, c, u, w = m[:3, :4], m[2:, 2:], m[2:5, :5], m[5, :3], m[5, 2:]
padded = np.pad(m, (0, 9), constant_values=-9)


class Case(NamedTuple):
    text: str
    out: str
    expected: np.ndarray
    memory: np.ndarray


CASES: dict[str, Case] = {}


def case(name, body, expected=a, memory=m):
    """The body leaves its result in %r."""
    expected = np.asarray(expected, np.float32)
    shape = "".join(f"{size}x" for size in expected.shape)
    out, zeros = f"memref<{shape}f32>", ", ".join(["%c0"] * expected.ndim)
    store = f"vector.store %r, %out[{zeros}] : {out}, vector<{shape}f32>"
    text = f"""gpu.func @{name}(%m: {M}, %two: index, %five: index, %out: {out}) kernel {{
      {LEAD}
      {body}
      {store if expected.ndim else f"memref.store %r, %out[] : {out}"}
      gpu.return
    }}"""
    CASES[name] = Case(text, out, expected, memory)


def changed(array, where, value):
    array = array.copy()
    array[where] = value
    return array


def mask(shape, *bounds):
    return changed(np.zeros(shape, bool), tuple(map(slice, bounds)), True)


case("contract", f"%r = vector.contract {MATMUL} %a, %b, %c : {A}, {B} into {C}", a @ b + c)
case(
    "contract_masked",
    f"""%k = vector.create_mask %five, %five, %two : vector<3x5x4xi1>
    %r = vector.mask %k {{ vector.contract {MATMUL} %a, %b, %c : {A}, {B} into {C} }}
      : vector<3x5x4xi1> -> {C}""",
    a[:, :2] @ b[:2] + c,
)
case(
    "contract_widening",
    f"""%x = arith.fptosi %a : {A} to vector<3x4xi8>
    %y = arith.fptosi %b : {B} to vector<4x5xi8>
    %z = arith.constant dense<1000> : vector<3x5xi32>
    %n = vector.contract {MATMUL} %x, %y, %z : vector<3x4xi8>, vector<4x5xi8> into vector<3x5xi32>
    %r = arith.sitofp %n : vector<3x5xi32> to {C}""",
    a @ b + 1000,
)
case(
    "contract_to_number",
    """%r = vector.contract {indexing_maps = [affine_map<(k) -> (k)>, affine_map<(k) -> (k)>,
      affine_map<(k) -> ()>], iterator_types = ["reduction"], kind = #vector.kind<maxnumf>}
      %w, %w, %pad : vector<5xf32>, vector<5xf32> into f32""",
    (w * w).max(),
)
case(
    "outer",
    "%r = vector.outerproduct %u, %w, %c : vector<3xf32>, vector<5xf32>",
    np.outer(u, w) + c,
)
case("scaled", "%r = vector.outerproduct %u, %pad : vector<3xf32>, f32", u * -9)
case("rows", f"%r = vector.multi_reduction <add>, %a, %u [1] : {A} to vector<3xf32>", a.sum(1) + u)
case(
    "columns",
    f"%r = vector.multi_reduction <mul>, %c, %w [0] : {C} to vector<5xf32>",
    c.prod(0) * w,
)
case(
    "masked_rows",
    f"""%k = vector.create_mask %two, %two : vector<3x4xi1>
    %r = vector.mask %k {{ vector.multi_reduction <add>, %a, %pad [0, 1] : {A} to f32 }}
      : vector<3x4xi1> -> f32""",
    a[:2, :2].sum() - 9,
)
case(
    "masked_reduction",
    """%k = vector.create_mask %two : vector<5xi1>
    %r = vector.mask %k { vector.reduction <minnumf>, %w : vector<5xf32> into f32 }
      : vector<5xi1> -> f32""",
    w[:2].min(),
)
case(
    "scan",
    f"""%r, %t = vector.scan <add>, %a, %u {{inclusive = false, reduction_dim = 1}}
      : {A}, vector<3xf32>""",
    np.cumsum(np.column_stack([u, a[:, :3]]), 1),
)
case(
    "transpose",
    f"""%x = vector.shape_cast %b : {B} to vector<2x2x5xf32>
    %r = vector.transpose %x, [2, 0, 1] : vector<2x2x5xf32> to vector<5x2x2xf32>""",
    b.reshape(2, 2, 5).transpose(2, 0, 1),
)
case(
    "broadcast",
    """%x = vector.shape_cast %u : vector<3xf32> to vector<3x1xf32>
    %r = vector.broadcast %x : vector<3x1xf32> to vector<2x3x4xf32>""",
    np.broadcast_to(u[:, None], (2, 3, 4)),
)
case(
    "extract_and_insert",
    f"""%row = vector.extract %b[%two] : vector<5xf32> from {B}
    %x = vector.extract %a[1, %two] : f32 from {A}
    %y = vector.insert %row, %c[%two] : vector<5xf32> into {C}
    %r = vector.insert %x, %y[0, 3] : f32 into {C}""",
    changed(changed(c, 2, b[2]), (0, 3), a[1, 2]),
)
case(
    "slices",
    f"""%x = vector.extract_strided_slice %a {{offsets = [1], sizes = [2], strides = [1]}}
      : {A} to vector<2x4xf32>
    %y = vector.insert_strided_slice %x, %b {{offsets = [2, 1], strides = [1, 1]}}
      : vector<2x4xf32> into {B}
    %r = vector.insert_strided_slice %u, %y {{offsets = [0, 2], strides = [1]}}
      : vector<3xf32> into {B}""",
    changed(changed(b, np.s_[2:, 1:], a[1:]), np.s_[0, 2:], u),
)
case("shuffle", f"%r = vector.shuffle %b, %c [6, 0] : {B}, {C}", [c[2], b[0]])
case(
    "nibbles",
    f"""%x = arith.fptosi %a : {A} to vector<3x4xi8>
    %y = vector.bitcast %x : vector<3x4xi8> to vector<3x8xi4>
    %r = arith.sitofp %y : vector<3x8xi4> to vector<3x8xf32>""",
    np.stack([a.astype("i1") << 4 >> 4, a.astype("i1") >> 4], -1).reshape(3, 8),
)
case(
    "packed_nibbles",
    f"""%x = arith.fptosi %a : {A} to vector<3x4xi32>
    %y = arith.trunci %x : vector<3x4xi32> to vector<3x4xi4>
    %z = vector.bitcast %y : vector<3x4xi4> to vector<3x1xi16>
    %r = arith.uitofp %z : vector<3x1xi16> to vector<3x1xf32>""",
    (a % 16) @ 16.0 ** np.arange(4)[:, None],
)
case(
    "read_past_the_end",
    f"%r = vector.transfer_read %m[%five, %five], %pad : {M}, {A}",
    padded[5:8, 5:9],
)
case(
    "read_transposed",
    f"""%k = vector.create_mask %two, %five : vector<4x3xi1>
    %r = vector.transfer_read %m[%two, %five], %pad, %k {{in_bounds = [false, true, true],
      permutation_map = affine_map<(i, j) -> (j, 0, i)>}} : {M}, vector<3x2x4xf32>""",
    np.stack([np.where(mask((4, 3), 2, 5), padded[2:6, 5:8], -9).T] * 2, 1),
)
case(
    "write_transposed",
    f"""vector.transfer_write %a, %m[%two, %five]
      {{permutation_map = affine_map<(i, j) -> (j, i)>}} : {A}, {M}
    %r = arith.addf %a, %a : {A}""",
    a + a,
    changed(m, np.s_[2:, 5:], a.T[:, :2]),
)
case(
    "write_masked",
    f"""%k = vector.constant_mask [2, 3] : vector<3x4xi1>
    vector.mask %k {{ vector.transfer_write %a, %m[%two, %two] : {A}, {M} }} : vector<3x4xi1>
    %r = vector.mask %k {{ vector.transfer_read %m[%c0, %c0], %pad : {M}, {A} }}
      : vector<3x4xi1> -> {A}""",
    np.where(mask((3, 4), 2, 3), a, -9),
    changed(m, np.s_[2:4, 2:5], a[:2, :3]),
)
case(
    "compress_and_expand",
    f"""%zero = arith.constant dense<0.0> : vector<5xf32>
    %k = arith.cmpf ogt, %w, %zero : vector<5xf32>
    %r = vector.expandload %m[%two, %c0], %k, %w
      : {M}, vector<5xi1>, vector<5xf32> into vector<5xf32>
    vector.compressstore %m[%c0, %c0], %k, %w : {M}, vector<5xi1>, vector<5xf32>""",
    changed(w, w > 0, m[2, : (w > 0).sum()]),
    changed(m, np.s_[0, : (w > 0).sum()], w[w > 0]),
)
case(
    "rows_in_memory",
    f"""%whole = memref.alloca() : memref<{A}>
    memref.store %a, %whole[] : memref<{A}>
    %rows = vector.type_cast %whole : memref<{A}> to memref<3xvector<4xf32>>
    %r = memref.load %rows[%two] : memref<3xvector<4xf32>>""",
    a[2],
)
case(
    "carried",
    f"""%one = arith.constant 1 : index
    %r = scf.for %i = %c0 to %five step %one iter_args(%sum = %a) -> {A} {{
      %next = arith.addf %sum, %a : {A}
      scf.yield %next : {A}
    }}""",
    6 * a,
)
case(
    "long",
    f"""%x = vector.broadcast %a : {A} to vector<100x3x4xf32>
    %y = vector.shape_cast %x : vector<100x3x4xf32> to vector<1200xf32>
    %r = vector.reduction <add>, %y : vector<1200xf32> into f32""",
    100 * a.sum(),
)
