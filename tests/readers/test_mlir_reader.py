import pytest

import kernvet
from support import found, write

BAD_LAUNCH = "gpu.launch_func @m::@k blocks in (%n, %n, %n) threads in (%n, %n, %n)"


def ask(text, expression):
    return kernvet.query(expression, write("k.mlir", text))


@pytest.mark.parametrize(
    "broken",
    [
        "%x = memref.alloc() : memref<4xf32",
        "%x = memref.alloc( : memref<4xf32>",
        "%x = memref.alloc()) : memref<4xf32>",
        "%x = memref.alloc() : memref<4xwhat>",
        "%x = memref.alloc() : !undefined",
        '%x = "a.b"(%n) : (index, index) -> i32',
        '%x = a.b "no end',
        "%x = a.b @ # ~",
        "some words",
        "gpu.launch_func @m::@k blocks on (%n)",
    ],
)
def test_a_broken_op_costs_one_finding_and_nothing_else(broken):
    write(
        "k.mlir", f"func.func @f(%n: index) {{\n  a.first\n  {broken}\n  {BAD_LAUNCH}\n  return\n}}"
    )
    assert found("k.mlir") == [("incomplete-read", 3), ("launch-target", 4)]


def test_a_truncated_chunk_does_not_spoil_the_next():
    write("k.mlir", f"module {{\nfunc.func @f() {{\n// -----\n{BAD_LAUNCH}")
    assert found("k.mlir") == [("incomplete-read", 2), ("launch-target", 4)]


def test_a_marker_inside_an_op_is_a_comment():
    assert ask(
        "module @m {\n// -----\nfunc.func private @f()\n}", "f.module.name for f in functions"
    ) == [("m",)]


def test_an_unknown_op_keeps_what_it_mentions():
    text = """
        tt.func public @f(%p: !tt.ptr<f32> {tt.divisibility = 16 : i32}, %i: i32) {
          %a, %b = my.op fast %p[%i] {mode = "x%y", flag} : !tt.ptr<f32>
              into tensor<4xf32> { my.inner %i } loc(#late)
          my.use %b
        }
        #late = loc("a.py":1:2)
        {-# dialect_resources: { builtin: { blob: "0x04" } } #-}
    """
    assert ask(text, "(p.name, p.type, p.attrs['tt.divisibility']) for p in params") == [
        ("p", "!tt.ptr<f32>", "16"),
        ("i", "i32", None),
    ]
    columns = "o.name, o.parent, o.attrs['mode'], o.types, len(o.results), len(o.operands)"
    assert ask(text, f"({columns}) for o in ops if o.parent") == [
        ("my.op", "tt.func", "x%y", ["!tt.ptr<f32>", "tensor<4xf32>"], 2, 2),
        ("my.inner", "my.op", None, [], 0, 1),
        ("my.use", "tt.func", None, [], 0, 1),
    ]
    assert ask(text, "known(v.type) for o in ops if o.name == 'my.use' for v in o.operands") == [
        (False,)
    ]


def test_a_block_argument_may_hold_braces_and_deep_locations():
    argument = "%a: tensor<1xi8, {k}> loc(" + "callsite(" * 9 + "unknown" + ")" * 10
    text = f'"a.b"() ({{\n^bb0({argument}):\n  a.use %a\n}}) : () -> ()'
    assert ask(text, "v.type for o in ops for v in o.operands") == [("tensor<1xi8, {k = true}>",)]


def test_several_ops_may_share_a_line():
    text = "func.func @f() { %a = arith.constant 1 : i32 %b = arith.addi %a, %a : i32 return }"
    assert ask(text, "o.name for o in ops") == [
        ("func.func",),
        ("arith.constant",),
        ("arith.addi",),
        ("func.return",),
    ]


@pytest.mark.parametrize(
    ("left", "right", "equal"),
    [
        (
            "memref<4xf32, affine_map<(i) -> (2 * i + 0)>>",
            "memref<4 x f32, affine_map<(d0) -> (d0 * 2)>>",
            True,
        ),
        (
            "memref<4xf32, #gpu<address_space<global>>>",
            "memref<4xf32, #gpu.address_space<global>>",
            True,
        ),
        ("!a.b< 1,2 >", "!a.b<1, 2>", True),
        ("memref<4xf32, 3>", "memref<4xf32, 3 : i32>", False),
        ("memref<4xf32, strided<[1]>>", "memref<4xf32>", False),
        ("index", "i64", False),
    ],
)
def test_equal_types_are_one_row(left, right, equal):
    text = f"func.func private @f({left}, {right})"
    assert ask(text, "f.params[0].type == f.params[1].type for f in functions") == [(equal,)]


def test_only_the_op_that_introduces_an_unmapped_type_is_reported():
    text = """
        func.func @f(%n: index) {
          %a = my.alloc : memref<4xf32, 2>
          %b = my.load %a : memref<4xf32, 2>
          %c = memref.alloc() : memref<4xf32, 2>
          %d = memref.load %c[%n] : memref<4xf32, 2>
          my.mark {types = [tuple<memref<f32, 4294967299>>]}
          return
        }
    """
    assert found(write("k.mlir", text)) == []
    assert found("k.mlir", target="opencl") == [
        ("unmapped-memory-space", line) for line in (2, 4, 6)
    ]


def test_a_kernel_parameter_is_judged_only_for_opencl():
    params = "%a: i1, %b: memref<4xf32, 6>, %c: index, %d: memref<f32, 2>"
    text = f"gpu.module @m {{\n gpu.func @k({params}) kernel\n}}"
    assert found(write("k.mlir", text)) == []
    assert found("k.mlir", target="opencl") == [
        ("kernel-param", 2),
        ("kernel-param", 2),
        ("unmapped-memory-space", 2),
    ]
    assert (
        found(
            write("k.mlir", text.replace("@m", "@m [#nvvm.target]")),
            target="opencl",
            select=["kernel-param"],
        )
        == []
    )


def test_an_undefined_alias_in_one_file_is_no_fault_of_the_next():
    function = "func.func private @f(%a: !t)"
    assert found(write("a.mlir", function)) == [("incomplete-read", 1)]
    assert found(write("b.mlir", f"!t = i32\n{function}")) == []
