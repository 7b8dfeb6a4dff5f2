"""The bodies that the readers of LLVM IR and SPIR-V give."""

import ctypes
import random
import struct
from pathlib import Path

import pytest

import kernvet
from kernvet.engine.ir.body import Opcode
from kernvet.engine.readers import llvm_ir, spirv
from kernvet.engine.readers.source import Source
from kernvet.engine.spirv.assembler import binary_of
from kernvet.engine.spirv.binary import words_of
from support import CASES, CHECKOUT, call, corpus, write

SUCCESSORS = {"jump": 1, "branch": 2, "switch": None, "return": 0, "unreachable": 0}
UNPLACED = (Opcode.PARAM, Opcode.CONSTANT, Opcode.VARIABLE)
SAMPLES = [*CASES.rglob("*.ll"), *CASES.rglob("*.spvasm")]
SAMPLES += (CHECKOUT / "tests/spirv_modules").glob("*.spvasm")


def read(name, data):
    reader = llvm_ir if str(name).endswith(".ll") else spirv
    return reader.read(Source(Path(name), data if isinstance(data, bytes) else data.encode()))


def assert_well_formed(unit):
    """Gives all the instructions."""
    ops, everything = {}, []
    for op in unit.bodies.ops() if unit.bodies else ():
        ops.setdefault(op.function, set()).add(op)
    for function in (f for f in unit.functions if f.has_body):
        body = unit.bodies.body(function)
        instructions = [i for block in body.blocks for i in block.instructions]
        placed, blocks = set(instructions), set(body.blocks)
        assert (len(placed), len(blocks)) == (len(instructions), len(body.blocks))
        for block in body.blocks:
            *others, last = block.instructions
            assert not any(i.opcode in SUCCESSORS for i in others)
            count = len(last.detail) + 1 if last.opcode == "switch" else SUCCESSORS[last.opcode]
            assert len(block.successors) == count
            assert all(s in blocks and s is not body.blocks[0] for s in block.successors)
            if last.opcode in ("branch", "switch") and not unit.problems:
                assert last.args[0] in body.operands[last.op]
        for i in instructions:
            assert all(arg in placed or arg.opcode in UNPLACED for arg in i.args)
            if i.opcode == "phi":
                assert len(i.args) == len(i.detail) and blocks >= set(i.detail)
        assert {i.op for i in placed} - {None} == ops.get(function, set()) == set(body.operands)
        assert all(len(op.operand_types) == len(args) for op, args in body.operands.items())
        everything += instructions
    return everything


def assert_understood(paths):
    for path in paths:
        unit = read(path, path.read_bytes())
        unknown = [i for i in assert_well_formed(unit) if i.opcode == "unknown" and not i.op]
        assert unit.problems or not unknown, path


def test_the_samples_have_well_formed_bodies():
    assert_understood(SAMPLES)


def test_the_corpus_has_well_formed_bodies():
    assert_understood(corpus("*.ll", ".") + corpus("*.spvasm64", "."))


def shown(value):
    """As an expression, so that a case needs no names."""
    if value.opcode == "constant":
        return str(value.detail)
    if value.opcode == "param":
        return f"p{value.detail}"
    if value.opcode == "variable":
        return f"&{value.detail.name}"
    args = [shown(arg) for arg in value.args]
    if value.opcode == "offset":
        stride, extent = value.detail
        return f"{args[0]}[{args[1]}*{stride}{f' of {extent}' if extent else ''}]"
    name = value.detail if value.opcode in ("builtin", "compare") else value.opcode
    return f"{name}({', '.join(args)})"


def last_of(unit):
    """What the last function does just before it returns."""
    assert [problem.message for problem in unit.problems] == []
    return shown(assert_well_formed(unit)[-2])


LLVM = """
target triple = "spir64"
%S = type { i8, [4 x i32] }
@t = addrspace(3) global [8 x %S] undef
@__spirv_BuiltInLocalInvocationId = external addrspace(1) constant <3 x i64>
declare i64 @_Z13get_global_idj(i32)
declare i32 @_Z3minjj(i32, i32)
declare i64 @_Z33__spirv_BuiltInGlobalInvocationIdi(i32)
declare <2 x i32> @_Z24__spirv_ocl_vloadn_Rint2mPKii(i64, ptr, i32)
declare void @helper()
define void @k(ptr, i32, <2 x i32> %v) {
  BODY
  ret void
}
"""
LOCAL_ID = "ptr addrspace(1) @__spirv_BuiltInLocalInvocationId"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("add i32 %1, u0xFFFFFFFF\n %x = icmp ult i32 %3, 7", "ult(add(p1, -1), 7)"),
        ("%x = getelementptr %S, ptr %0, i32 1, i32 1, i32 %1", "p0[1*20][4*1][p1*4 of 4]"),
        (
            "store half 0xH3C00, ptr addrspacecast (ptr addrspace(3) getelementptr inbounds "
            "([8 x %S], ptr addrspace(3) @t, i64 0, i64 9) to ptr)",
            "store(cast(&t[0*160][9*20 of 8]), 1.0)",
        ),
        ("%x = xor <2 x i32> %v, splat (i32 3)", "xor(p2, compose(3, 3))"),
        (
            "%x = shufflevector <2 x i32> %v, <2 x i32> zeroinitializer, "
            "<3 x i32> <i32 1, i32 2, i32 poison>",
            "compose(extract(p2, 1), extract(compose(0, 0), 0), undefined())",
        ),
        (
            "%x = insertvalue %S poison, i32 %1, 1, 2",
            "insert(undefined(), 1, insert(extract(undefined(), 1), 2, p1))",
        ),
        ("%x = call i64 @_Z13get_global_idj(i32 1)", "get_global_id(1)"),
        ("%x = call i32 @_Z3minjj(i32 %1, i32 1)", "umin(p1, 1)"),
        ("%x = call i64 @_Z33__spirv_BuiltInGlobalInvocationIdi(i32 2)", "GlobalInvocationId(2)"),
        ("%x = call i32 @llvm.nvvm.read.ptx.sreg.tid.y()", "llvm.nvvm.read.ptx.sreg.tid(1)"),
        ("%x = call <2 x i32> @llvm.ctpop.v2i32(<2 x i32> %v)", "llvm.ctpop(p2)"),
        ("call void @llvm.memcpy.p0.p0.i64(ptr %0, ptr null, i64 8, i1 false)", "copy(p0, 0, 8)"),
        (
            "%x = call <2 x i32> @_Z24__spirv_ocl_vloadn_Rint2mPKii(i64 1, ptr %0, i32 2)",
            "vloadn(1, p0, 2)",
        ),
        ("call void @helper()", "call()"),
        ('call void asm "", "r"(ptr %0)', "unknown(p0)"),
        (
            f"%x = load <3 x i64>, {LOCAL_ID}",
            "compose(LocalInvocationId(0), LocalInvocationId(1), LocalInvocationId(2))",
        ),
        (
            f"%x = load i64, ptr addrspace(1) getelementptr (i8, {LOCAL_ID}, i64 16)",
            "LocalInvocationId(2)",
        ),
        (
            f"%x = load <2 x i64>, ptr addrspace(1) getelementptr (i8, {LOCAL_ID}, i64 8)",
            "compose(LocalInvocationId(1), LocalInvocationId(2))",
        ),
        (f"%x = load i128, {LOCAL_ID}", "load(&__spirv_BuiltInLocalInvocationId)"),
        ("%x = add i32 %1, s0x0D", "add(p1, -3)"),
        (f"call void @llvm.x{'.p1111' * 30}.w()", f"llvm.x{'.p1111' * 30}.w()"),
        ("store atomic i32 %1, ptr %0 seq_cst, align 4", "store atomic(p0, p1)"),
        ("%x = atomicrmw add ptr %0, i32 1 monotonic", "atomicrmw(p0, 1)"),
        (
            "br label %b\n a: %x = mul i32 %y, 2\n br label %c\n"
            "b: %y = sub i32 %1, 1\n br label %a\n c: %z = zext i32 %x to i64",
            "zext(mul(sub(p1, 1), 2))",
        ),
    ],
)
def test_what_llvm_ir_lowers_to(text, expected):
    assert last_of(read("k.ll", LLVM.replace("BODY", text))) == expected


def test_an_unreadable_instruction_may_use_all_that_it_names():
    unit = read("k.ll", LLVM.replace("BODY", "store i32 %1 ptr addrspace(3) @t"))
    assert len(unit.problems) == 1
    assert shown(assert_well_formed(unit)[-2]) == "unknown(p1, &t)"


SPIRV = """
OpCapability Shader
%glsl = OpExtInstImport "GLSL.std.450"
OpMemoryModel Logical GLSL450
OpName %buffer "buffer"
OpName %x "x"
OpDecorate %id BuiltIn LocalInvocationId
OpDecorate %row ArrayStride 16
OpDecorate %rows ArrayStride 64
OpMemberDecorate %block 0 Offset 0
OpMemberDecorate %block 1 Offset 32
%void = OpTypeVoid
%int = OpTypeInt 32 1
%long = OpTypeInt 64 0
%float = OpTypeFloat 32
%int3 = OpTypeVector %int 3
%int2 = OpTypeVector %int 2
%one = OpConstant %int 1
%four = OpConstant %int 4
%half = OpConstant %float 0.5
%none = OpConstantNull %int2
%spec = OpSpecConstant %int 8
%more = OpSpecConstantOp %int IAdd %spec %one
%row = OpTypeArray %int %four
%rows = OpTypeRuntimeArray %row
%block = OpTypeStruct %int %rows
%to_block = OpTypePointer StorageBuffer %block
%to_int = OpTypePointer StorageBuffer %int
%to_id = OpTypePointer Input %int3
%to_lane = OpTypePointer Input %int
%untyped = OpTypeUntypedPointerKHR Function
%buffer = OpVariable %to_block StorageBuffer
%id = OpVariable %to_id Input
%type = OpTypeFunction %void %int %to_int
%f = OpFunction %void None %type
%n = OpFunctionParameter %int
%p = OpFunctionParameter %to_int
%entry = OpLabel
BODY
OpReturn
OpFunctionEnd
"""


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("%x = OpAccessChain %to_int %buffer %one %n %four", "&buffer[32*1][p0*64][4*16 of 4]"),
        ("%x = OpPtrAccessChain %to_int %p %n", "p1[p0*4]"),
        ("%x = OpIMul %int %n %more", "mul(p0, add(pure(), 1))"),
        ("%x = OpNot %int2 %none", "xor(compose(0, 0), compose(-1, -1))"),
        ("%x = OpUConvert %long %n", "zext(p0)"),
        ("%x = OpFNegate %float %half", "pure(0.5)"),
        ("%x = OpExtInst %int %glsl SMin %n %one", "SMin(p0, 1)"),
        ("%x = OpAtomicIAdd %int %p %one %four %n", "OpAtomicIAdd(p1, 1, 4, p0)"),
        ("OpCopyMemory %p %p", "copy(p1, p1, 4)"),
        (
            "%x = OpLoad %int3 %id",
            "compose(LocalInvocationId(0), LocalInvocationId(1), LocalInvocationId(2))",
        ),
        ("%a = OpAccessChain %to_lane %id %n\n%x = OpLoad %int %a", "LocalInvocationId(p0)"),
        (
            "%x = OpCompositeConstruct %int3 %n %none",
            "compose(p0, extract(compose(0, 0), 0), extract(compose(0, 0), 1))",
        ),
        ("%a = OpTeleportEXT %int %p\n%x = OpSNegate %int %a", "sub(0, unknown(p1))"),
        ("%a = OpTeleportEXT %int %p\nOpReceiveEXT %a", "unknown(unknown(p1))"),
        ("%x = OpUntypedVariableKHR %untyped Function %int %four", "store(&x, 4)"),
        (
            "%x = OpVectorShuffle %int2 %none %none 3 0xFFFFFFFF",
            "compose(extract(compose(0, 0), 1), undefined())",
        ),
        ("%x = OpULessThanEqual %int %n %one", "ule(p0, 1)"),
        ("%x = OpVectorInsertDynamic %int2 %none %four %n", "insert(compose(0, 0), p0, 4)"),
    ],
)
def test_what_spirv_lowers_to(text, expected):
    assert last_of(read("k.spvasm", SPIRV.replace("BODY", text))) == expected


def test_the_cases_of_a_switch_are_as_wide_as_its_selector():
    text = "%w = OpSConvert %long %n\nOpSwitch %w %d 0x100000002 %a 3 %d\n%a = OpLabel\nOpKill\n"
    unit = read("k.spvasm", SPIRV.replace("BODY", text + "%d = OpLabel"))
    _, first, a, d = unit.bodies.body(unit.functions[0]).blocks
    assert (first.instructions[-1].detail, first.successors) == ([2**32 + 2, 3], [a, d, d])


@pytest.mark.parametrize("text", ["OpKill", "OpAbortKHR %int %n"])
def test_an_exit_ends_its_block(text):
    unit = read("k.spvasm", SPIRV.replace("BODY\nOpReturn", text))
    block = unit.bodies.body(unit.functions[0]).blocks[-1]
    assert [i.opcode for i in block.instructions] == ["builtin", "unreachable"]


def test_a_modulo_has_the_sign_of_its_divisor():
    text = "%d = OpSNegate %int %four\n%x = OpSMod %int %n %d\nOpReturnValue %x"
    unit = read("k.spvasm", SPIRV.replace("BODY\nOpReturn", text))
    for n in range(-9, 10):
        assert run(unit, unit.functions[0], [n, 0], bytearray()) % 2**32 == n % -4 % 2**32


def test_each_occurrence_is_an_op():
    names = kernvet.query("o.name for o in ops", CASES / "bodies/atomics.spvasm")
    assert [name for (name,) in names] == ["OpAtomicIAdd"] * 5 + ["OpReturn"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("k.ll", "define void @f() {\n ret ; why\n   void ; past\n}"),
        ("k.spvasm", SPIRV.replace("BODY\nOpReturn", "OpBranch ; why\n  %entry ; past")),
    ],
    ids=["llvm-ir", "spirv"],
)
def test_an_op_ends_where_its_text_does(name, text):
    [op] = read(name, text).bodies.ops()
    line, column = op.end
    assert text.split("\n")[line - 1][column - 1 :] == " ; past"


def test_damaged_input_still_gives_well_formed_bodies():
    chance, lowered = random.Random(5), 0
    for path in sorted(SAMPLES) * 3:
        tokens = path.read_text().split(" ")
        for _ in range(4):
            tokens[chance.randrange(len(tokens))] = chance.choice(tokens)
        lowered += len(assert_well_formed(read(path, " ".join(tokens))))
    for path in sorted((CHECKOUT / "tests/spirv_modules").glob("*.spvasm")) * 100:
        words = list(words_of(binary_of(path.read_text(), "a")))
        for _ in range(4):
            words[chance.randrange(5, len(words))] ^= 1 << chance.choice([0, 1, 2, 5, 16, 31])
        lowered += len(assert_well_formed(read("a.spv", struct.pack(f"<{len(words)}I", *words))))
    assert lowered > 1000


MIXTURE = """
typedef int int4 __attribute__((ext_vector_type(4)));
typedef struct { char tag; short grid[3][4]; long sum; } Cell;
static int step(int a, unsigned b) {
  switch (a % 5) {
    case -3: return a >> 2;
    case 1: return b / 7 ^ a;
    case 2: case 4: return (signed char)b * 3;
    default: return a < 0 && b > 99u ? ~a : b % 13;
  }
}
long mix(int a, int b) {
  Cell cells[2];
  for (int i = 0; i < 12; i++) cells[0].grid[i / 4][i % 4] = step(a + i, b - i);
  cells[0].tag = a, cells[0].sum = (long)a * b;
  cells[1] = cells[0];
  int4 v = {a, b, 3, 4};
  v = v.wzyx + v.xxyy;
  return cells[1].grid[(unsigned)a % 3][b & 3] + cells[1].sum + cells[1].tag + v.y * 7 + v.w;
}
"""
ARITHMETIC = {
    "add": lambda a, b: a + b,
    "sub": lambda a, b: a - b,
    "mul": lambda a, b: a * b,
    "div": lambda a, b: int(a / b),
    "rem": lambda a, b: a - b * int(a / b),
    "shl": lambda a, b: a << b,
    "shr": lambda a, b: a >> b,
    "and": lambda a, b: a & b,
    "or": lambda a, b: a | b,
    "xor": lambda a, b: a ^ b,
    **{name: getattr(int, f"__{name}__") for name in "eq ne lt le gt ge".split()},
}


def calculate(name, type_, *args):
    """`type_` is that of the operands."""
    if type_.kind == "vector":
        return [calculate(name, type_.element, *lanes) for lanes in zip(*args, strict=True)]
    is_signed = name[0] in "sa" and name not in ARITHMETIC
    half = 1 << (type_.bits or 64) - 1
    args = [(a + half) % (2 * half) - half if is_signed else a % (2 * half) for a in args]
    return args[0] if name[1:] == "ext" else (ARITHMETIC.get(name) or ARITHMETIC[name[1:]])(*args)


def run(unit, function, arguments, memory):
    """Memory is a list of bytes, which only grows."""
    body = unit.bodies.body(function)
    values, block, previous = dict(zip(body.params, arguments, strict=True)), body.blocks[0], None

    def value(i):
        return i.detail if i.opcode == "constant" else values[i]

    while True:
        phis = [i for i in block.instructions if i.opcode == "phi"]
        values |= {i: value(i.args[i.detail.index(previous)]) for i in phis}
        for i in block.instructions[len(phis) : -1]:
            args = [value(arg) for arg in i.args]
            values[i] = (
                run(unit, i.detail, args, memory) if i.opcode == "call" else step(i, args, memory)
            )
        last, choice = block.instructions[-1], 0
        if last.opcode == "return":
            return value(last.args[0])
        if last.args:
            cases = [1] if last.opcode == "branch" else last.detail
            hits = [calculate("eq", last.args[0].type, value(last.args[0]), c) for c in cases]
            choice = [*hits, True].index(True)
        previous, block = block, block.successors[choice]


def loaded(memory, at, type_):
    if type_.kind == "vector":
        lane = type_.element
        return [loaded(memory, at + n * lane.size, lane) for n in range(type_.count)]
    return int.from_bytes(memory[at : at + type_.size], "little")


def stored(value, type_):
    if type_.kind == "vector":
        return b"".join(stored(lane, type_.element) for lane in value)
    return (value % 256**type_.size).to_bytes(type_.size, "little")


def step(i, args, memory):
    match i.opcode, args:
        case "variable", _:
            memory += bytes(i.detail.type.size)
            return len(memory) - i.detail.type.size
        case "offset", [pointer, index]:
            index = calculate("sext", i.args[1].type, index)
            assert 0 <= index < (i.detail.extent or 2**63)
            return pointer + index * i.detail.stride
        case "load", [pointer]:
            return loaded(memory, pointer, i.type)
        case "store", [pointer, value]:
            memory[pointer : pointer + i.args[1].type.size] = stored(value, i.args[1].type)
        case "copy", [target, source, size]:
            memory[target : target + size] = memory[source : source + size]
        case "cast" | "trunc", [value]:
            return value
        case "select", [condition, one, other]:
            return one if condition & 1 else other
        case "compose", _:
            return args
        case "extract", [whole, index]:
            return whole[index]
        case "insert", [whole, index, part]:
            return [*whole[:index], part, *whole[index + 1 :]]
        case "undefined" | "pure", []:
            return [0] * i.type.count if i.type.count else 0
        case _:
            return calculate(i.detail or str(i.opcode), i.args[0].type, *args)
    return None


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize(
    ("name", "options"),
    [("k.ll", "-target spir64 -S -emit-llvm"), ("k.spv", "-target spirv64 -c")],
    ids=["llvm-ir", "spirv"],
)
def test_a_body_computes_what_the_native_code_does(name, options, level, tmp_path):
    for command in (
        f"{write('k.c', MIXTURE)} -fwrapv -shared -nostdlib -fPIC -O2 -o k.so",
        f"{write('k.cl', MIXTURE)} {options} {level} -o {name}",
    ):
        result = call("clang-22", *command.split())
        assert result.returncode == 0, result.stderr.decode()
    native, unit = ctypes.CDLL(str(tmp_path / "k.so")).mix, read(name, Path(name).read_bytes())
    native.restype = ctypes.c_ulong
    [mix], chance = [f for f in unit.functions if f.name == "mix"], random.Random(1)
    for _ in range(20):
        args = [chance.randrange(-500, 500), chance.randrange(-500, 500)]
        assert run(unit, mix, args, bytearray()) % 2**64 == native(*args)
