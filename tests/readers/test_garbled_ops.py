"""In a dialect that we know, the syntax of any version is read, and other text is a fault."""

from pathlib import Path

import pytest

from kernvet.engine import readers
from kernvet.engine.ir import op_names
from kernvet.engine.readers.llvm_ir.instructions import _SYNTAXES as INSTRUCTIONS
from kernvet.engine.readers.mlir.form import SYNTAXES
from kernvet.engine.readers.source import Source
from kernvet.engine.spirv.dialect import names_like
from support import CASES, cli, found, write

UNSEEN = CASES / "unseen"


def read(op):
    text = f"func.func @f(%a: i32, %m: memref<4xi32>) {{\n  {op}\n  return\n}}"
    return readers.read("mlir", Source(Path("k.mlir"), text.encode()))


def test_the_shared_cases():
    assert found(UNSEEN / "garbled-op", db="a.db") == [
        ("incomplete-read", 4),
        ("incomplete-read", 5),
    ]
    assert found(UNSEEN / "valid-mlir", db="a.db") == []


@pytest.mark.parametrize(
    "op",
    [
        "%x = arith.frobnicate %a : i32",
        '"gpu.barier"() : () -> ()',
        "%x = spirv.IAd %a, %a : i32",
        "%x = spirv.GL.Sqr %a : i32",
        "llvm.cal @f() : () -> ()",
        "%x = arith.addi %a, %a",
        "%x = arith.addi : i32",
        "%x = arith.addi what : i32",
        "%x = arith.addi %a, %a : i32 what is this",
        "%x = arith.addi %a, %a : what",
        "%x = memref.load %m[%a] stride(%a) : memref<4xi32>",
        "%x = gpu.shuffle what is this ? 1 2 3",
        "scf.for %i = to { }",
    ],
)
def test_garbled(op):
    assert [problem.place.line for problem in read(op).problems] == [2]


@pytest.mark.parametrize(
    "op",
    [
        "%x = my.op what is this ? 1 2 3",
        '%x = "gpu.entirely_new"() : () -> i32',
        "%x = llvm.intr.entirely.new(%a) : (i32) -> i32",
        "%x = spirv.Tosa.Add %a, %a : i32",
        "%x = vector.extract %v[0] : vector<4xf32>",
        "%x = spirv.AccessChain %p[%a] : !spirv.ptr<!spirv.array<4xf32>, Workgroup>, i32",
        "%x = llvm.call %p(%a) : !llvm.ptr, (i32) -> i32",
        'llvm.call @f() ["tag"(%a : i32)] : () -> ()',
        "llvm.mlir.global_ctors ctors = [], priorities = [], data = []",
        "%x = arith.constant 10",
        "%x = arith.cmpi\n  slt, %a, %a : i32",
        "%x = arith.extsi %a : i32 to\n  i64",
    ],
)
def test_valid(op):
    unit = read(op)
    assert (unit.problems, len(unit.ops)) == ([], 3)


@pytest.mark.parametrize(
    "clause", ["alignment = 64", "alignment(64)", "<alignment = 64>", "alignment = 64, zeroed"]
)
def test_a_newer_clause_is_an_attribute(clause):
    unit = read(f"%x = memref.alloc() {clause} : memref<8xf32, 3>")
    assert (unit.problems, unit.ops[1].attrs["alignment"]) == ([], 64)
    assert [variable.type.size for variable in unit.variables] == [32]


def test_every_op_with_a_syntax_is_listed():
    assert [name for name in SYNTAXES if name not in (names_like(name) or [name])] == []
    assert set(INSTRUCTIONS) == op_names.LLVM_IR


def test_a_misspelt_op_in_a_rule_is_a_mistake():
    output = cli("rules", "check", UNSEEN / "op-typo/kernvet.yaml").output
    for name in "gpu.barrier", "cl.loop", "OpControlBarrier":
        assert f"did you mean '{name}'?" in output


def test_only_names_that_we_can_know_are_checked():
    names = "[tt.load, yield, Op4711, llvm.intr.fma, spirv.KHR.AssumeTrue, fmull, spirv.Lod]"
    rule = "{for: o in ops, require: o.name not in banned, message: no}"
    rules = write("kernvet.yaml", f"mappings: {{banned: {names}}}\nrules: {{a: {rule}}}")
    output = cli("rules", "check", rules).output
    assert output.count("unknown op") == 2
    assert "did you mean 'fmul'?" in output
    assert "did you mean 'spirv.Load'?" in output
