"""No ClangIR tool judges these: the texts follow the dialect's definitions."""

import pytest

import kernvet
from support import corpus, found, write

EARLIER = """
    !s32i = !cir.int<s, 32>
    !u32i = !cir.int<u, 32>
    !ty_Node = !cir.struct<struct "Node" {!cir.bool, !cir.vector<!cir.float x 3>,
      !cir.ptr<!cir.struct<struct "Node">, addrspace(offload_global)>} #cir.record.decl.ast>
    #args = #cir.cl.kernel_arg_metadata<addr_space = [1 : i32, 0 : i32],
      access_qual = ["none", "none"], type = ["uint*", "int"],
      base_type = ["uint*", "int"], type_qual = ["restrict", ""]>
    #hints = #cir.cl.kernel_metadata<reqd_work_group_size = [8 : i32, 4 : i32, 1 : i32],
      vec_type_hint = !cir.vector<!u32i x 4>, vec_type_hint_signedness = 0>
    #fn_attr = #cir<extra({cl.kernel = #cir.cl.kernel, cl.kernel_arg_metadata = #args,
      cl.kernel_metadata = #hints, inline = #cir.inline<no>})>
    module @"k.cl" attributes {cir.cl.version = #cir.cl.version<3, 0>, cir.triple = "spirv64"} {
      cir.global "private" internal addrspace(offload_local) @tile : !cir.array<!ty_Node x 2>
      cir.global constant dsolocal addrspace(offload_constant) @one = #cir.int<1> : !s32i
        {alignment = 4}
      cir.func internal private @twice(%arg0: !s32i loc("k.cl":1:1)) -> !s32i cc(spir_function) {
        %0 = cir.get_global @tile : !cir.ptr<!cir.array<!ty_Node x 2>, addrspace(offload_local)>
        %1 = cir.binop(add, %arg0, %arg0) nsw : !s32i
        cir.return %1 : !s32i
      } loc(unknown)
      cir.func @k(%arg0: !cir.ptr<!u32i, addrspace(offload_global)>, %arg1: !s32i)
          cc(spir_kernel) extra(#fn_attr) {
        %0 = cir.alloca !s32i, !cir.ptr<!s32i, addrspace(offload_private)>, ["n", init]
        cir.scope {
          %1 = cir.call @twice(%arg1) : (!s32i) -> !s32i cc(spir_function)
        }
        cir.return
      }
    }
    """


def later(text):
    spaces = "#cir<lang_address_space(offload_global)>, #cir<lang_address_space(default)>"
    attrs = "cir.cl.kernel_arg_metadata = #args, cir.cl.kernel_metadata = #hints"
    for old, new in [
        ("addrspace(", "lang_address_space("),
        ("!cir.struct<", "!cir.record<"),
        ("!cir.float x 3", "3 x !cir.float"),
        ("[1 : i32, 0 : i32]", f"[{spaces}]"),
        ("cc(spir_kernel) extra(#fn_attr)", f"attributes {{{attrs}}}"),
        ("#cir.cl.version<3, 0>", "#cir<cl.version<3, 0>>"),
    ]:
        text = text.replace(old, new)
    return text


@pytest.fixture(params=[EARLIER, later(EARLIER)], ids=["earlier", "later"])
def text(request):
    return request.param


def test_both_spellings_give_the_same_facts(text):
    def ask(expression):
        return kernvet.query(expression, write("k.cir", text))

    assert ask(
        "(k.name, k.module.language_version, k.module.target, join(k.work_group_size),"
        " join(k.metadata['addr_space']), k.metadata['vec_type_hint'][0], local_bytes(k))"
        " for k in kernels"
    ) == [("k", 300, "opencl", "8, 4, 1", "1, 0", "uint4", 96)]
    assert ask("(v.space, v.type.size) for v in variables") == [
        ("local", 96),
        ("constant", 4),
        ("private", 4),
    ]
    assert ask("(c.callee.name, c.callee.exported, c.calling_convention) for c in calls") == [
        ("twice", False, "spir_func")
    ]
    assert found("k.cir") == []


@pytest.mark.parametrize(
    ("old", "new", "rule"),
    [
        ('base_type = ["uint*"', 'base_type = ["int*"', "arg-metadata-mismatch"),
        ("(offload_global)>, %arg1", "(offload_local)>, %arg1", "arg-metadata-mismatch"),
        ('["restrict", ""]', '["restrict", 3 : i32]', "arg-metadata-shape"),
        ("4 : i32, 1 : i32]", "4 : i32]", "arg-metadata-shape"),
        (", vec_type_hint_signedness = 0", "", "arg-metadata-shape"),
        ("signedness = 0", "signedness = 1", "arg-metadata-shape"),
        (' type = ["uint*", "int"]', ' type = ["uint*", "ptrdiff_t"]', "kernel-param"),
        ("(!s32i) -> !s32i cc(spir_function)", "(!s32i) -> !s32i cc(c)", "calling-convention"),
        ("(!s32i) -> !s32i cc", "(!s32i) -> !u32i cc", "call-signature"),
        ("<u, 32>", "<x, 32>", "incomplete-read"),
    ],
)
def test_one_change_gives_one_finding(text, old, new, rule):
    assert old in text
    assert [rule for rule, _ in found(write("k.cir", text.replace(old, new)))] == [rule]


def test_clangs_own_files():
    files = corpus("*.cir", "clang")
    assert found(files) == []
    assert kernvet.query("(k.name, join(k.metadata['addr_space'])) for k in kernels", files) == [
        ("without_names", "1, 0"),
        ("with_names", "1, 0"),
        ("no_args", ""),
    ]
