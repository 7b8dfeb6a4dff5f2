import pytest

import kernvet
from support import call, found, read_unit, write

SPIR = 'target triple = "spir64"\n'


def ask(text, expression):
    rows = kernvet.query(expression, write("k.ll", text))
    return [row[0] if len(row) == 1 else row for row in rows]


def assert_llvm_accepts(path="k.ll"):
    result = call("llvm-as-22", path, "-o", "k.bc")
    assert result.returncode == 0, result.stderr.decode()


def test_line_breaks_and_comments_may_stand_anywhere():
    text = """
        @a = global i32 0 @"b ; c" = global { i8, i8 } { i8 1,
          i8 2 }
        declare i32 @g(i32, ...) define void @f(i32 %n) { entry: %x = add i32 %n, ; one more
          1 call i32 (i32, ...)
            @g(i32 %x, ptr getelementptr (i8, ptr @a, i32 1)) br label %add
        add: /* a label, not an opcode */ atomicrmw add ptr @"b ; c", i8 1 seq_cst ret void}
        """
    assert ask(text, "(o.name, o.line) for o in ops") == [
        ("add", 3),
        ("call", 4),
        ("br", 5),
        ("atomicrmw", 6),
        ("ret", 6),
    ]
    assert ask(text, "v.name for f in functions for v in f.globals") == ["a", "b ; c"]
    assert found("k.ll") == []
    assert_llvm_accepts()


@pytest.mark.parametrize(
    ("instruction", "result"),
    [
        ("fcmp fast true <4 x float> poison, poison", "<4 x i1>"),
        ("extractvalue { i8, [2 x half] } poison, 1, 0", "half"),
        ("shufflevector <2 x i8> poison, <2 x i8> poison, <3 x i32> zeroinitializer", "<3 x i8>"),
        ('cmpxchg weak ptr null, i16 0, i16 1 syncscope("a") monotonic monotonic', "{ i16, i1 }"),
        ("getelementptr i8, ptr addrspace(3) null, <2 x i32> poison", "<2 x ptr addrspace(3)>"),
        ("getelementptr { i8, float }, { i8, float }* null, i32 0, i32 1", "float*"),
        ("alloca i32, i32 4, align 16, addrspace(5)", "ptr addrspace(5)"),
        ("select i1 true, double 0x7FF0000000000000, double -1.5e+00", "double"),
        ('tail call noundef i32 asm sideeffect "mov $0, %clock;", "=r"()', "i32"),
        ("load atomic volatile i64, ptr null acquire, align 8, !noundef !{}", "i64"),
    ],
)
def test_the_type_of_a_result(instruction, result):
    text = f"define void @f() {{\n  %x = {instruction}\n  ret void\n}}"
    assert ask(text, "t.spelling for o in ops for t in o.results") == [result]
    assert_llvm_accepts()


def test_typed_pointers_cycles_and_opencls_opaque_types():
    text = """
        %list = type { %cell, %list addrspace(1)* }
        %cell = type <{ i8, i32 }>
        %opencl.image3d_wo_t = type opaque
        declare void @f(%list* byval(%list), %opencl.image3d_wo_t addrspace(1)*,
                        target("spirv.Image", void, 1, 1, 1, 0, 0, 0, 2), target("spirv.Pipe", 0))
        """
    assert ask(text, "(p.type.kind, p.type.name, p.type.access, p.by_value) for p in params") == [
        ("pointer", None, None, True),
        ("image", "image3d_t", "write_only", False),
        ("image", "image2d_array_depth_t", "read_write", False),
        ("pipe", "pipe_t", "read_only", False),
    ]
    layout = "(m.offset, t.size) for t in types for m in t.members if t.name == 'list'"
    assert ask(text, layout) == [(0, 16), (8, 16)]


@pytest.mark.parametrize(
    ("triple", "spaces"),
    [
        ("spirv32v1.4-unknown-unknown", ["private", "global", "constant", "local", "generic"]),
        ("amdgcn-amd-amdhsa", ["generic", "global", None, "local", "constant"]),
        ("nvptx64-nvidia-cuda", ["generic", "global", None, "local", "constant"]),
        ("x86_64-linux-gnu", [None] * 5),
    ],
)
def test_the_triple_says_what_a_number_means(triple, spaces):
    params = ", ".join(f"ptr addrspace({number})" for number in range(5))
    text = f'target triple = "{triple}"\ndeclare void @f({params})'
    assert ask(text, "p.space for p in params") == spaces


def test_a_project_can_change_what_a_number_means():
    write("kernvet.yaml", "version: 1\nmappings: {class_of_address_space: {spir: {9: Workgroup}}}")
    assert ask(SPIR + "@g = external addrspace(9) global i8", "v.space for v in variables") == [
        "local"
    ]


def test_kernels_that_older_compilers_list_in_the_modules_metadata():
    text = """
        define void @cl(i32 %n) { ret void }
        define void @cuda() { ret void }
        define void @helper() { ret void }
        define cc 76 void @numbered() { ret void }
        !opencl.kernels = !{!0}
        !nvvm.annotations = !{!2, !3}
        !0 = !{void (i32)* @cl, !1, !{!"reqd_work_group_size", i32 2, i32 3, i32 4}}
        !1 = !{!"kernel_arg_name", !"n"}
        !2 = !{ptr @cuda, !"kernel", i32 1}
        !3 = !{ptr @helper, !"maxntidx", i32 1}
        """
    assert ask(
        text, "(k.name, k.metadata['name'][0], len(k.work_group_size)) for k in kernels"
    ) == [
        ("cl", "n", 3),
        ("cuda", None, 0),
        ("numbered", None, 0),
    ]


def test_a_call_through_an_alias_or_a_cast_reaches_the_function():
    text = """
        @other = alias void (), ptr @f
        define void @f() { ret void }
        define void @g(ptr %p) {
          call void @other()
          call void bitcast (void ()* @f to void (i8)*)(i8 1)
          call void %p()
          ret void
        }
        """
    assert ask(text, "c.callee.name for c in calls") == ["f", "f", None]


@pytest.mark.parametrize(
    "broken",
    [
        "%x = add i32 1",
        "%x = frobnicate i32 1",
        "%x = load %undefined, ptr null",
        "%x = alloca [4 x i32",
        "call void @undefined()",
        "store i32 1, ptr null, nonsense",
        "%x = extractvalue { i8 } poison, 3",
    ],
)
def test_a_broken_instruction_costs_one_finding_and_nothing_else(broken):
    write("k.ll", f"define void @f() {{\n  {broken}\n  call void @f(i8 1)\n  ret void\n}}")
    assert found("k.ll") == [("incomplete-read", 2), ("call-signature", 3)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("define void @f() {\n  ret void\n", "never closed"),
        ("%a = type { i8, [2 x %a] }", "holds itself"),
        ("@a = global i8 0\n@a = global i8 1", "defined twice"),
        ("define spir_kernel void @f() !kernel_arg_type !7 { ret void }", "'!7' is not defined"),
        ("@a = global [900 x i8] [" + "i8 1, " * 899, "brackets"),
        ("Some words.\nret void", "expected a definition"),
        ("BC\xc0\xde", "llvm-dis"),
    ],
)
def test_a_broken_module_names_the_cause(text, cause):
    write("k.ll", "").write_bytes(text.encode("latin-1"))
    [finding] = kernvet.audit("k.ll").findings
    assert (finding.rule, cause in finding.message) == ("incomplete-read", True)


def kernel(param, version=(1, 2), header=SPIR, **changed):
    """A kernel of one parameter, described as an `int` but for the lists that are given."""
    lists = {"addr_space": 0, "access_qual": "none", "base_type": "int", "type_qual": ""} | changed
    lists.setdefault("type", lists["base_type"])
    attached = " ".join(
        f"!kernel_arg_{key} !{{i32 {value}}}" if isinstance(value, int)
        else f'!kernel_arg_{key} !{{!"{value}"}}'
        for key, value in lists.items()
    )  # fmt: skip
    major, minor = version
    write(
        "k.ll",
        f"{header}define spir_kernel void @k({param} %p) {attached} {{ ret void }}\n"
        f"!opencl.ocl.version = !{{!0}}\n!0 = !{{i32 {major}, i32 {minor}}}\n",
    )
    assert_llvm_accepts()
    rules = ["arg-metadata-", "kernel-param", "incomplete-read"]
    return [rule for rule, _ in found("k.ll", select=rules)]


GLOBAL = "ptr addrspace(1)"
IMAGE = {"addr_space": 1, "base_type": "image2d_t"}


@pytest.mark.parametrize(
    ("param", "right", "wrong"),
    [
        ("i32", {}, {"base_type": "float"}),
        ("i32", {"base_type": "uint"}, {"base_type": "long"}),
        ("i32", {}, {"base_type": "int*"}),
        ("i32", {}, {"addr_space": 1}),
        ("i32", {}, {"type_qual": "const"}),
        ("i32", {}, {"access_qual": "read_only"}),
        (
            "<2 x i32>",
            {"base_type": "int __attribute__((ext_vector_type(2)))"},
            {"base_type": "int4"},
        ),
        (GLOBAL, {"addr_space": 1, "base_type": "int*"}, {"base_type": "int"}),
        (GLOBAL, {"addr_space": 1, "base_type": "int*"}, {"addr_space": 2}),
        (GLOBAL, IMAGE | {"access_qual": "read_only"}, {"base_type": "int*"}),
        ("float addrspace(1)*", {"addr_space": 1, "base_type": "float*"}, {"base_type": "int*"}),
        ("ptr byval({ i8 })", {"base_type": "struct S"}, {"base_type": "struct S*"}),
        ("ptr byval({ i8 })", {"base_type": "struct S"}, {"base_type": "char"}),
    ],
)
def test_metadata_that_contradicts_the_signature(param, right, wrong):
    assert kernel(param, **right) == []
    assert kernel(param, **right | wrong) == ["arg-metadata-mismatch"]


def test_a_list_of_the_wrong_kind_hides_the_mismatches():
    assert kernel("float", addr_space="0") == ["arg-metadata-shape"]


def test_spaces_are_compared_only_in_spirs_numbering():
    amd = 'target triple = "amdgcn-amd-amdhsa"\n'
    assert kernel("ptr addrspace(4)", header=amd, addr_space=2, base_type="int*") == []


@pytest.mark.parametrize(
    ("param", "lists", "is_valid_in_2"),
    [
        ("i1", {"base_type": "bool"}, False),
        ("i64", {"base_type": "ulong", "type": "size_t"}, False),
        ("ptr", {"base_type": "int*"}, False),
        ("ptr addrspace(4)", {"base_type": "int*", "addr_space": 4}, False),
        (GLOBAL, {"base_type": "__generic int **", "addr_space": 1}, False),
        (GLOBAL, {"base_type": "image2d_t*", "addr_space": 1}, False),
        ('target("spirv.Event")', {"base_type": "event_t"}, False),
        (GLOBAL, {"addr_space": 1, "type_qual": "pipe", "access_qual": "read_write"}, False),
        (GLOBAL, {"addr_space": 1, "type_qual": "pipe", "access_qual": "read_only"}, True),
        (GLOBAL, {"base_type": "__local int **", "addr_space": 1}, True),
        (GLOBAL, IMAGE | {"access_qual": "read_write"}, True),
        ("ptr byval({ ptr addrspace(1) })", {"base_type": "struct S"}, True),
        ('target("spirv.Queue")', {"base_type": "queue_t"}, True),
    ],
)
def test_parameters_that_opencl_forbids(param, lists, is_valid_in_2):
    assert kernel(param, (1, 2), **lists) == ["kernel-param"]
    assert kernel(param, (2, 0), **lists) == ([] if is_valid_in_2 else ["kernel-param"])


def test_a_kernel_without_lists_is_judged_by_its_types_unless_its_name_is_mangled():
    for name, expected in ("k", [("kernel-param", 2)]), ("_ZTS1k", []):
        write("k.ll", SPIR + f"define spir_kernel void @{name}(ptr %p) {{ ret void }}")
        assert found("k.ll") == expected


def test_brackets_in_a_long_string_are_only_text(tmp_path):
    source = "void f() { a[i][j] = 0; } " * 100
    path = write(tmp_path / "a.ll", f'@source = constant [{len(source)} x i8] c"{source}", align 1')
    unit = read_unit(path, "llvm-ir")
    assert not unit.problems
    assert [(v.type.size, v.attrs["align"]) for v in unit.variables] == [(len(source), 1)]
