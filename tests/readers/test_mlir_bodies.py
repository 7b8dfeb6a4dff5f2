"""The bodies of MLIR functions, seen through the analyses."""

import itertools
import re

import numpy as np
import pytest
from analysed import Analysed

from kernvet.engine.analysis import UNSURE
from kernvet.engine.ir.body import Opcode
from support import CASES, call, corpus

TERMINATORS = {Opcode.JUMP, Opcode.BRANCH, Opcode.SWITCH, Opcode.RETURN, Opcode.UNREACHABLE}


def function(body, params="%a: memref<8xindex>, %b: memref<8xindex>, %n: index, %u: i1"):
    return f"""
    func.func @f({params}) {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %x = gpu.thread_id x
      %y = gpu.thread_id y
      %first = arith.cmpi eq, %x, %c0 : index
      {body}
      return
    }}"""


def analysed(*args):
    facts = Analysed("f.mlir", function(*args))
    assert not facts.unit.problems
    assert_well_formed(facts)
    return facts


def assert_well_formed(facts):
    for each in (f for f in facts.unit.functions if f.has_body):
        body = facts.unit.bodies.body(each)
        inside = {op for op in facts.ops if op.function is each and op.place != each.place}
        assert inside <= {i.op for block in body.blocks for i in block.instructions}
        assert all(len(body.operands[op]) == len(op.operand_types) for op in inside)
        for block in body.blocks:
            ends = [i.opcode in TERMINATORS for i in block.instructions]
            assert ends == [False] * (len(ends) - 1) + [True]
            for phi in (i for i in block.instructions if i.opcode is Opcode.PHI):
                assert set(phi.detail) == {b for b in body.blocks if block in b.successors}


B = "\n gpu.barrier\n"
IF_R = f"\n %t = arith.cmpi eq, %r, %n : index\n scf.if %t {{{B}}}"
BARRIERS = {
    f"scf.if %u {{{B}}}": "",
    f"scf.if %first {{\n}} else {{{B}}}": "x",
    f"scf.for %i = %c0 to %n step %c1 iter_args(%s = %x) -> index {{"
    f"{B} scf.yield %s : index }}": "",
    f"scf.for %i = %c0 to %y step %c1 {{{B}}}": "y",
    "%r = scf.for %i = %c0 to %y step %c1 iter_args(%s = %n) -> index { scf.yield %i : index }"
    + IF_R: "y",
    "%r = scf.if %first -> index { scf.yield %c0 : index } else { scf.yield %n : index }"
    + IF_R: "x",
    f"scf.while : () -> () {{ scf.condition(%first) }} do {{{B} scf.yield }}": "x",
    f"scf.index_switch %y\n case 1 {{{B} scf.yield }}\n default {{ scf.yield }}": "y",
    f"scf.parallel (%i, %j) = (%c0, %c0) to (%n, %y) step (%c1, %c1) {{{B}}}": "y",
    "%r = scf.parallel (%i) = (%c0) to (%n) step (%c1) init (%c0) -> index {\n"
    "scf.reduce(%y : index) {\n^bb0(%p: index, %q: index):\n scf.reduce.return %q : index } }"
    + IF_R: "y",
    f"scf.forall (%r) in (%n) {{{IF_R}}}": "",
    f"scf.forall (%r) in (8) {{{IF_R}}} {{mapping = [#gpu.thread<z>]}}": "z",
    f"affine.for %i = 0 to min affine_map<()[s] -> (s, 4)>()[%y] {{{B}}}": "y",
    f"affine.if affine_set<(d) : (d - 2 >= 0)>(%x) {{{B}}}": "x",
    f"cf.cond_br %first, ^then, ^end\n^then:{B} cf.br ^end\n^end:": "x",
    f"cf.cond_br %first, ^end(%c0 : index), ^end(%n : index)\n^end(%r: index):{IF_R}": "x",
    f"cf.br ^set\n^use:{IF_R}\n return\n"
    "^set:\n %r = arith.addi %y, %n : index\n cf.br ^use\n^no:": "y",
    f"%m = memref.alloca() : memref<index>\n memref.store %y, %m[] : memref<index>\n"
    f"%r = memref.load %m[] : memref<index>{IF_R}": "y",
    f"memref.store %y, %a[%c0] : memref<8xindex>\n"
    f"%r = memref.load %a[%c0] : memref<8xindex>{IF_R}": "",
    f"%r = memref.atomic_rmw addi %c1, %a[%c0] : (index, memref<8xindex>) -> index{IF_R}": "xyz",
    f"%r = gpu.lane_id{IF_R}": "xyz",
    f"%r = gpu.all_reduce add %x {{}} : (index) -> index{IF_R}": "",
    "gpu.launch blocks(%i, %j, %k) in (%gx = %n, %gy = %n, %gz = %n)\n"
    f"threads(%p, %q, %r) in (%sx = %n, %sy = %n, %sz = %n) {{{IF_R}\n gpu.terminator }}": "z",
    "%t = nvvm.read.ptx.sreg.tid.y : i32\n %z = llvm.mlir.constant(0 : i32) : i32\n"
    '%c = llvm.icmp "eq" %t, %z : i32\n llvm.cond_br %c, ^then, ^end\n'
    "^then:\n nvvm.barrier0\n llvm.br ^end\n^end:": "y",
    f"%r = acme.guess %n : index{IF_R}": "?",
    f"acme.repeat %n {{{B}}}": "?",
    f"acme.repeat %n {{ acme.step }}{B}": "",
}
USES = {
    "%v = affine.load %a[%n + 1] : memref<8xindex>\n"
    "affine.store %v, %b[0] : memref<8xindex>": "r- -w",
    "memref.copy %a, %b : memref<8xindex> to memref<8xindex>": "r- -w",
    "%s = arith.select %u, %a, %b : memref<8xindex>\n"
    "%v = vector.transfer_read %s[%n], %n : memref<8xindex>, vector<4xindex>": "r- r-",
    "%v = vector.broadcast %n : index to vector<4xindex>\n"
    "%m = vector.create_mask %n : vector<4xi1>\n"
    "vector.maskedstore %b[%n], %m, %v : memref<8xindex>, vector<4xi1>, vector<4xindex>": "-- -w",
    "%s = memref.cast %a : memref<8xindex> to memref<?xindex, strided<[?], offset: ?>>\n"
    "%d = memref.dim %s, %n : memref<?xindex, strided<[?], offset: ?>>": "-- --",
    "acme.fill %a : memref<8xindex>": "?? --",
    "%v = memref.load %a[%n, %n] : memref<8xindex>": "?? --",
}


@pytest.mark.parametrize("body", BARRIERS, ids=range(len(BARRIERS)))
def test_what_a_barrier_depends_on(body):
    facts = analysed(body)
    assert [facts.divergence(op) for op in facts.of_kind("barrier")] == [BARRIERS[body]]


@pytest.mark.parametrize("body", USES, ids=range(len(USES)))
def test_what_a_memref_is_used_for(body):
    facts = analysed(body)
    assert " ".join(map(facts.use, facts.unit.functions[0].params[:2])) == USES[body]


def test_integers_are_those_that_mlir_opt_folds():
    binaries = """addi subi muli divsi divui remsi remui ceildivsi ceildivui floordivsi shli shrsi
        shrui andi ori xori minsi maxsi minui maxui""".split()
    numbers = -128, -7, -2, 3, 6, 127
    texts = [
        f"%a = arith.constant {a} : i8\n %b = arith.constant {b} : i8\n"
        f"%s = arith.{name} %a, %b : i8\n %r = arith.index_cast %s : i8 to index"
        for name, a, b in itertools.product(binaries, numbers, numbers)
        if not name.startswith("sh") or 0 <= b < 8
    ]
    texts += [
        f"%a = arith.constant {a} : index\n%r = affine.{op} affine_map<(d) -> ({results})>(%a)"
        for a in numbers
        for op, results in [
            *(("apply", f"(d * 3 + 1) {name} 4") for name in ("mod", "floordiv", "ceildiv")),
            *((name, "d, 2 - d") for name in ("min", "max")),
        ]
    ]
    text = "".join(
        f"func.func @f{n}() -> index {{\n{body}\n return %r : index\n}}\n"
        for n, body in enumerate(texts)
    )
    folded = call("mlir-opt-22", "--canonicalize", stdin=text.encode()).stdout.decode()
    expected = re.findall(r"@f(\d+)\(\).*\n.* = arith.constant (-?\d+) : index\n *return", folded)
    facts = Analysed("f.mlir", text)
    found = [facts.constant(op, 0) for op in facts.named("func.return")]
    assert len(expected) > 0.95 * len(texts)
    assert [(texts[int(n)], found[int(n)]) for n, _ in expected] == [
        (texts[int(n)], int(value)) for n, value in expected
    ]


WHOLE = np.arange(48).reshape(6, 8)
DYNAMIC = "strided<[?, ?], offset: ?>"
VIEWS = {
    f"subview %m[%c1, 2] [3, 2] [2, 3] : $M to memref<3x2xf32, {DYNAMIC}>": WHOLE[1::2, 2::3],
    "subview %m[1, 3] [4, 1] [1, 1] : $M to memref<4xf32, strided<[?], offset: ?>>": WHOLE[1:, 3],
    f"transpose %m (i, j) -> (j, i) : $M to memref<8x6xf32, {DYNAMIC}>": WHOLE.T,
    "collapse_shape %m [[0, 1]] : $M into memref<48xf32>": WHOLE.ravel(),
    "expand_shape %m [[0, 1], [2]] output_shape [2, 3, 8] : $M into memref<2x3x8xf32>": (
        WHOLE.reshape(2, 3, 8)
    ),
    "cast %m : $M to memref<?x?xf32>": WHOLE,
    "reinterpret_cast %m to offset: [4], sizes: [2, 5], strides: [5, %c1] : "
    f"$M to memref<2x5xf32, {DYNAMIC}>": WHOLE.ravel()[4:14].reshape(2, 5),
}


@pytest.mark.parametrize("view", VIEWS, ids=range(len(VIEWS)))
def test_a_view_has_the_addresses_that_numpy_gives(view):
    array, type_ = VIEWS[view], re.split(" (?:to|into) ", view)[-1]
    lines = f"""%v = memref.{view.replace("$M", "memref<6x8xf32>")}
        %e = memref.load %v[{", ".join(["%c1"] * array.ndim)}] : {type_}"""
    facts = analysed(lines, "%m: memref<6x8xf32>")
    [load], [whole] = facts.named("memref.load"), facts.unit.functions[0].params
    body = facts.unit.bodies.body(load.function)
    [read] = [i for block in body.blocks for i in block.instructions if i.opcode is Opcode.LOAD]
    assert facts.accessed(load) is whole
    assert number(read.args[0]) == 4 * array[(1,) * array.ndim]


def number(value):
    args = [number(arg) for arg in value.args]
    match value.opcode:
        case Opcode.OFFSET:
            return args[0] + args[1] * value.detail.stride
        case Opcode.MUL:
            return args[0] * args[1]
        case Opcode.CAST:
            return args[0]
    assert value.opcode in (Opcode.CONSTANT, Opcode.PARAM)
    return value.detail


def test_ops_lead_to_their_users_constants_and_extents():
    facts = Analysed("f.mlir", (CASES / "bodies/six-faults.mlir").read_text())
    assert [[facts.kind(u) for u in facts.users(op)] for op in facts.of_kind("alloc")] == [
        ["free", "free"],
        [],
        ["launch"],
    ]
    [launch], [load] = facts.of_kind("launch"), facts.of_kind("load")
    assert [facts.constant(launch, n) for n in range(8)] == [64, 1, 1, 1, 1, 1, None, 1]
    assert facts.definition(launch, 6).name == "memref.alloc"
    blocks = facts.unit.bodies.body(load.function).blocks
    steps = [i.detail for b in blocks for i in b.instructions if i.opcode is Opcode.OFFSET]
    assert steps == [(4, 8)]


def test_an_op_ends_after_its_last_region_or_word():
    text = "func.func @f(%u: i1) {\n  scf.if %u { // }\n  } else {\n"
    text += "    gpu.barrier // a\n  } {b}\n  return }"
    assert [op.end for op in Analysed("f.mlir", text).ops] == [(6, 11), (5, 8), (4, 16), (6, 9)]


def test_an_op_outside_functions_has_a_kind_and_little_else():
    facts = Analysed("f.mlir", "%m = gpu.alloc () : memref<f32>\ngpu.dealloc %m : memref<f32>")
    _, free = facts.ops
    assert (facts.kind(free), facts.guards(free), facts.varies_with(free, 0)) == (
        "free",
        [],
        UNSURE,
    )


def test_the_spirv_dialect_has_ids_and_bindings():
    ids = "!spirv.ptr<vector<3xi32>, Input>"
    facts = Analysed(
        "f.mlir",
        f"""
        spirv.module Logical GLSL450 {{
          spirv.GlobalVariable @id built_in("LocalInvocationId") : {ids}
          spirv.GlobalVariable @a bind(0, 1) : !spirv.ptr<!spirv.struct<(f32 [0])>, StorageBuffer>
          spirv.func @main() "None" {{
            %p = spirv.mlir.addressof @id : {ids}
            %v = spirv.Load "Input" %p : vector<3xi32>
            %y = spirv.CompositeExtract %v[1 : i32] : vector<3xi32>
            %z = spirv.Constant 0 : i32
            %c = spirv.IEqual %y, %z : i32
            spirv.mlir.selection {{
              spirv.BranchConditional %c, ^then, ^merge
            ^then:
              spirv.ControlBarrier <Workgroup>, <Workgroup>, <AcquireRelease|WorkgroupMemory>
              spirv.ControlBarrier <Subgroup>, <Subgroup>, <None>
              spirv.Branch ^merge
            ^merge:
              spirv.mlir.merge
            }}
            spirv.Return
          }}
        }}
        """,
    )
    assert [facts.divergence(op) for op in facts.of_kind("barrier")] == ["y"]
    assert facts.unit.variables[1].attrs == {"DescriptorSet": "0", "Binding": "1"}


def test_clangir_keeps_a_pointer_in_a_variable():
    facts = Analysed(
        "f.cir",
        """
        !i = !cir.int<s, 32>
        cir.func @f(%a: !cir.ptr<!i>, %n: !i) {
          %slot = cir.alloca !cir.ptr<!i>, !cir.ptr<!cir.ptr<!i>>, ["a", init]
          cir.store %a, %slot : !cir.ptr<!i>, !cir.ptr<!cir.ptr<!i>>
          %p = cir.load %slot : !cir.ptr<!cir.ptr<!i>>, !cir.ptr<!i>
          %q = cir.ptr_stride(%p : !cir.ptr<!i>, %n : !i), !cir.ptr<!i>
          cir.store %n, %q : !i, !cir.ptr<!i>
          cir.return
        }
        """,
    )
    assert facts.use(facts.unit.functions[0].params[0]) == "-w"


def test_real_files_have_well_formed_bodies():
    for path in corpus("*.mlir", "mlir", "imex")[::8]:
        assert_well_formed(Analysed("f.mlir", path.read_bytes()))
