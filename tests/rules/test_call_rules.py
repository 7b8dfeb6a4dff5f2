import pytest

import kernvet
from support import call, found, write

MEMREF = "memref<4xf32>"
RULES = ["call", "incomplete-read"]
WRONG = "call-signature"


@pytest.mark.parametrize(
    ("callee", "statement", "rule"),
    [
        (f"func.func private @g({MEMREF})", f"call @g(%m) : ({MEMREF}) -> ()", None),
        ("func.func private @g(memref<?xf32>)", f"call @g(%m) : ({MEMREF}) -> ()", WRONG),
        ("func.func private @g()", "call @g(%n) : (i32) -> ()", WRONG),
        ("func.func private @g() -> (i8, i8)", "%x:2 = call @g() : () -> (i8, i8)", None),
        ("func.func private @g() -> (i8, i8)", "%x:2 = call @g() : () -> (i8, i1)", WRONG),
        ("func.func private @g() -> i8", "call @g() : () -> ()", WRONG),
        ("func.func private @g()", '"other.call"(%n) {callee = @g} : (i32) -> ()', None),
        ("llvm.func @g(...)", "llvm.call @g(%n) vararg(!llvm.func<void(...)>) : (i32)->()", None),
        ("llvm.func @g(i64)", "llvm.call @g(%n) : (i32) -> ()", WRONG),
        ("llvm.func @g(!llvm.ptr {llvm.byval = i8})", "llvm.call @g(%p) : (!llvm.ptr) -> ()", None),
        ("llvm.func @g(!llvm.ptr<1>)", "llvm.call @g(%p) : (!llvm.ptr) -> ()", WRONG),
    ],
)  # fmt: skip
def test_calls_in_mlir_get_the_verdict_of_mlir_opt(callee, statement, rule):
    text = (
        f"{callee}\nfunc.func @f(%m: {MEMREF}, %n: i32, %p: !llvm.ptr) {{\n{statement}\nreturn\n}}"
    )
    assert found(write("k.mlir", text), select=RULES) == ([(rule, 3)] if rule else [])
    assert call("mlir-opt-22", "--allow-unregistered-dialect", "k.mlir").returncode == bool(rule)


@pytest.mark.parametrize(
    ("declared", "used", "agree"),
    [("spir_funccc", "spir_funccc", True), ("spir_funccc", "", False), ("", "ccc", True)],
)
def test_conventions_in_the_llvm_dialect(declared, used, agree):
    text = f"llvm.func {declared} @f() {{\nllvm.call {used} @f() : () -> ()\nllvm.return\n}}"
    assert found(write("k.mlir", text), select=RULES) == (
        [] if agree else [("calling-convention", 2)]
    )


CALLER = """
    target triple = "spir64"
    %pair = type { i32, i32 }
    declare spir_func void @helper(%pair)
    define spir_kernel void @k() {
      call spir_func void @helper(%pair zeroinitializer)
      ret void
    }
    """
KERNEL = "define spir_kernel void @other() { ret void }"


def across_files(definition, more="", triple="spir64", caller=CALLER):
    write("a.ll", caller)
    head = f'target triple = "{triple}"\n%pair.1 = type {{ i32, i32 }}\n'
    write("b.ll", f"{head}define {definition} {{ ret void }}\n{more}")
    return [(f.rule, f.severity) for f in kernvet.audit(".", select=RULES).findings]


def test_a_kernels_call_into_a_library_is_judged_with_a_warning():
    assert across_files("spir_func void @helper(%pair.1 %p)") == []
    assert across_files("spir_func void @helper(i64 %p)") == [("call-signature", "warning")]
    assert across_files("spir_func void @helper()") == [("call-signature", "warning")]
    assert across_files("void @helper(%pair.1 %p)") == [("calling-convention", "warning")]


def test_files_that_only_share_a_name_are_not_compared():
    wrong = "void @helper(i64 %p)"
    assert across_files(wrong, more=KERNEL) == []
    assert across_files(wrong, triple="amdgcn") == []
    assert across_files(f"internal {wrong}") == []
    assert across_files(wrong, caller=CALLER.replace("spir_kernel", "spir_func")) == []
    right = "spir_func void @helper({ i32, i32 } %p)"
    write("c.ll", f'target triple = "spir64"\ndefine {right} {{ ret void }}')
    assert across_files(wrong) == []
