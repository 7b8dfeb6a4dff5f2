"""What the OpenCL C reader states about a file that compiles."""

import pytest

import kernvet
from kernvet.engine.ir.types import UNKNOWN
from support import call, found, read_unit, write


def read(text):
    unit = read_unit(write("k.cl", text).absolute(), "opencl-c")
    assert [p.message for p in unit.problems if p.cause != "newer-version"] == []
    return unit


def rows(expression, text):
    return kernvet.query(expression, write("k.cl", text))


def test_kernels_are_told_from_helpers_however_declared():
    unit = read("""
        #define KERNEL(name) __kernel void name##_f32(global float *out)
        __attribute__((reqd_work_group_size(8, 4, 1))) kernel void early(int n);
        static int hidden(void) { return 1; }
        inline int inlined(void) { return 1; }
        int elsewhere(int kernel_size);
        KERNEL(made) {}
        kernel void early(int n) {}
    """)
    assert [
        (f.name, f.place.line, f.calling_convention, f.exported, f.has_body, f.work_group_size)
        for f in unit.functions
    ] == [
        ("early", 7, "spir_kernel", True, True, (8, 4, 1)),
        ("hidden", 3, "spir_func", False, True, ()),
        ("inlined", 4, "spir_func", False, True, ()),
        ("elsewhere", 5, "spir_func", True, False, ()),
        ("made_f32", 6, "spir_kernel", True, True, ()),
    ]


def test_a_parameter_keeps_its_typedefs_and_qualifiers():
    [kernel] = read("""
        typedef uint Index;
        typedef Index Row;
        kernel void k(const Row row, global const Row *restrict rows) {}
    """).functions
    row, pointer = kernel.params
    assert (row.typedefs, row.qualifiers) == (("Row", "Index", "uint"), ("const",))
    assert (row.type.kind, row.type.bits, row.type.signed) == ("int", 32, False)
    assert (pointer.spelling, pointer.written_type) == ("const __global Row *restrict", "Row")
    assert (pointer.qualifiers, pointer.type.qualifiers) == (("restrict",), ("const",))
    assert pointer.type.space == "global"


@pytest.mark.parametrize("std", ["CL1.2", "CL3.0"])
def test_a_default_space_is_told_from_one_spelt_out(std):
    text = """
        #define PRIVATE __private
        #define NOTHING
        typedef private float *Own;
        typedef private float Cell;
        typedef float *Vague;
        void said(private float *a, PRIVATE const float *b, Own c, Cell *d, float private e[2],
                  global float *f) {}
        void unsaid(const float *private_values, NOTHING float *b, Vague c, float d[2], int e) {}
    """
    expression = "(p.spelling, p.attrs['written_space']) for p in params"
    assert kernvet.query(expression, write("k.cl", text), std=[std]) == [
        ("__private float *", "private"),
        ("const __private float *", "private"),
        ("Own", "private"),
        ("Cell *", "private"),
        ("__private float[2]", "private"),
        ("__global float *", "global"),
        ("const float *", None),
        ("float *", None),
        ("Vague", None),
        ("float[2]", None),
        ("int", None),
    ]


def test_struct_layout_is_that_of_clang():
    text = """
        typedef struct { char tag; float3 at; short more[3]; } Loose;
        typedef struct __attribute__((packed)) { char tag; long id; } Tight;
        struct Node { global struct Node *next; char c __attribute__((aligned(32))); };
        union Either { char c; int4 lanes; };
    """
    checks = []
    for struct in read(text).named_types:
        checks.append(f"sizeof({struct.spelling}) == {struct.size}")
        checks.append(f"__alignof__({struct.spelling}) == {struct.align}")
        checks += [
            f"__builtin_offsetof({struct.spelling}, {m.name}) == {m.offset}" for m in struct.members
        ]
    assert len(checks) > 16
    source = f"{text} typedef char holds[{' && '.join(checks)} ? 1 : -1];"
    flags = "-x cl -target spir64 -fsyntax-only -".split()
    assert call("clang-22", *flags, stdin=source.encode()).returncode == 0


def test_variables_have_spaces_and_functions_know_their_globals():
    text = """
        constant float weights[3] = {1, 2, 3};
        constant int unused = 1;
        global int counter;
        float weight(int i) { return weights[i] + sizeof(unused); }
        kernel void k(void) { local float3 tile[2]; int own = counter; }
    """
    assert set(
        rows("(v.name, v.space, v.type.size, v.function.name) for v in variables", text)
    ) == {
        ("weights", "constant", 12, None),
        ("unused", "constant", 4, None),
        ("counter", "global", 4, None),
        ("tile", "local", 32, "k"),
        ("own", "private", 4, "k"),
    }
    uses = rows("(f.name, v.name) for f in functions for v in f.globals", text)
    assert uses == [("weight", "weights"), ("k", "counter")]


def test_calls_resolve_overloads_and_name_built_ins():
    text = """
        __attribute__((overloadable)) float twice(float x) { return 2 * x; }
        __attribute__((overloadable)) int twice(int x) { return twice((float)x); }
        kernel void k(int n) {
          barrier(CLK_LOCAL_MEM_FENCE);
          printf("%d", twice(n) + __builtin_clz(n));
        }
    """
    assert rows("(c.name, c.callee.line, len(c.args)) for c in calls", text) == [
        ("twice", 1, 1),
        ("barrier", None, 1),
        ("printf", None, 2),
        ("twice", 2, 1),
        ("__builtin_clz", None, 1),
    ]
    assert found("k.cl") == []


@pytest.mark.parametrize(
    ("statement", "wide"),
    [
        ("f[0] *= 0.5f;", set()),
        ("f[0] = 1.0 / 3.0;", set()),
        ("f[0] = sizeof(f[0] * 2.0);", set()),
        ('printf("%f", f[0]);', set()),
        ("vstore_half(vload_half(0, h), 0, h + 1);", set()),
        ("f[0] = f[0] * 0.5;", {64}),
        ("f[0] *= 0.1;", {64}),
        ("f[0] += 0.1;", {64}),
        ("f[1] = f[0] > 0.1;", {64}),
        ("f[0] = sqrt((double)f[0]);", {64}),
        ("f[0] = (convert_double2((float2)(f[0])) * 2).x;", {64}),
        ("h[0] += h[1];", {16}),
    ],
)
def test_ops_state_what_a_body_computes_with(statement, wide):
    text = f"""
        #pragma OPENCL EXTENSION cl_khr_fp16 : enable
        kernel void k(global float *f, global half *h) {{ {statement} }}
    """
    [computes] = rows("(computes_with(k, 16), computes_with(k, 64)) for k in kernels", text)
    assert tuple(computes) == (16 in wide, 64 in wide)


@pytest.mark.parametrize(
    ("text", "version"),
    [
        ("kernel void k(read_only pipe int p) {}", 300),
        ("kernel void k(int pipe) {}", 120),
        ("void f(float *p) { private float *q = p; }", 120),
    ],
)
def test_either_usual_version_may_accept_a_file(text, version):
    assert read(text).modules[0].language_version == version


def test_statements_are_ops_without_types():
    unit = read("void f(int n) { for (;;) { while (n) { goto out; } } out: ; }")
    names = [op.name for op in unit.bodies.ops() if not op.types]
    assert names == ["cl.loop", "cl.loop", "cl.goto"]


def test_raw_strings_are_unwrapped_in_place():
    unit = read("""
        // R"( in a comment opens nothing.
        R"(
        kernel void first(void) {}
        )"
        /* A compiler limits a literal's length. */ R"cl(kernel void second(void) { printf(")"); }
        )cl";
    """)
    assert [(f.name, *f.place[:2]) for f in unit.functions] == [("first", 3, 13), ("second", 5, 62)]


def test_a_stringifying_macro_is_unwrapped_in_place():
    unit = read(r"""
        MSTRINGIFY(  // It's not closed by this: )
        \n#define ARGUMENTS (void)\n
        kernel void first ARGUMENTS { printf(")\n"); }
        )
        stringize
        (kernel void second(void) { char c = ')'; });
    """)
    assert [(f.name, *f.place[:2]) for f in unit.functions] == [("first", 3, 13), ("second", 6, 14)]


def test_a_stringifying_macro_that_is_never_closed_is_a_problem():
    assert found(write("k.cl", "STRINGIFY(\nkernel void k(void) {}")) == [("incomplete-read", 2)]


@pytest.mark.parametrize(
    "data",
    [
        b"\xef\xbb\xbf// \xc3\xa9\r\n\tkernel void k(bool b) {}\r\n",
        b"// caf\xe9\nkernel void k(bool b) {}",
        b'\xef\xbb\xbfR"(\r\nkernel void k(bool b) {})"\r\n',
    ],
)
def test_ordinary_oddities_change_nothing(tmp_path, data):
    (tmp_path / "my kernel.OCL").write_bytes(data)
    assert found(tmp_path) == [("kernel-param", 2)]


def test_an_empty_file_is_clean():
    assert read("").functions == []


def test_structs_nest_deeper_than_python_recurses():
    chain = "".join(f"struct s{i + 1} {{ global struct s{i} *next; }};" for i in range(3000))
    type_ = read(f"struct s0 {{ int end; }}; {chain}").named_types[-1]
    for _ in range(3000):
        type_ = type_.members[0].type.element
    assert type_.members[0].name == "end"


def test_a_type_past_the_limit_is_reported():
    assert found(write("k.cl", f"void f(int {'*' * 500}p) {{}}")) == [("incomplete-read", None)]


def test_an_incomplete_struct_has_no_size():
    [kernel] = read("kernel void k(global struct Later *p) {}").functions
    assert kernel.params[0].type.element.size == UNKNOWN
