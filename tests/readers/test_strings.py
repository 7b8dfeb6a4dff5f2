"""Kernels in the strings of C, C++ and Python."""

import re
import subprocess
from pathlib import Path

import numpy as np
import pytest

import kernvet
from kernvet.engine.readers.strings import programs_in
from support import cli, found, tool, write

# In each, `bad` is a private pointer, which no kernel may take.
FAULTY = {
    "adjacent.c": r"""
        const char *s = "__kernel void k(__global int *a,\n"  /* é */
                        "\t\x20\40 int *bad) {\n" "a[0] = '\"'; }";
    """,
    "spliced.c": 'const char *s = "kernel void k( \\\n  int *bad) { \\\n}";',
    "macro.h": '#define SOURCE \\\n  "kernel void k(" \\\n  "int *bad) {}"\nint after;',
    "lines.c": r"""const char *s[] = {"kernel void k(\n", "int *bad) {\n", "}\n", NULL};""",
    "table.c": """const char *s[] = {"kernel void k() {}", "kernel void k(int *bad) {}"};""",
    "pairs.cpp": """Pair s[] = {{"one", "kernel void one(int *bad) {}"}};""",
    "raw.cpp": 'auto s = u8R"cl(\n// ")" é\nkernel void k(/* é */ int *bad) {}\n)cl";',
    "sum.cpp": r"""
        std::string head = "typedef int number;\n";
        std::string s = head + std::string("kernel void k(") + "number *bad) {}";
    """,
    "stream.cpp": 'void f() { out << "kernel void k(" << std::endl << "int *bad) {}"; }',
    "stringified.c": r"""
        #define STR(...) #__VA_ARGS__
        const char *s = STR(typedef int number;) STR(
            \n#define N 4\n
            kernel void k(number *bad) { number t[N]; }
        );
    """,
    "foreign_macro.cpp": 'auto s = R(kernel void k) + "(" + R(\n  int *bad // )\n) + ") {}";',
    "conditional.c": """
        const char *s = "kernel void k("
        #ifdef WIDE
            "long a"
        #else
            "int *bad"
        #endif
            ") {}";
    """,
    "printf.c": """void f() { sprintf(s, "kernel void k(int *bad) { int i = 5 %% 2; }"); }""",
    "triple.py": 's = """\\\n// é\nkernel void k(/* é\\t */ int *bad) {}\n"""',
    "adjacent.py": "é = ('kernel void k(\\n'  # \"\n     r'int *bad) {}')",
    "sum.py": 'HEAD = "typedef int number;"\ndef f():\n  g(HEAD + "kernel void k(number *bad) {}")',
    "joined.py": 's = "\\n".join(["kernel void k(", "int *bad) {", "}"])',
    "formatted.py": 'HEAD = "typedef int n;"\ns = f"{HEAD} kernel void k(n *bad) {{}}"',
    "replaced.py": 's = "kernel void k(TYPE *bad) {}".replace("TYPE", "unsigned int")',
    "old.py": 'exec "Python 2"\ns = """kernel void k(int *bad) {}"""',
    "windows.py": '\ufeffs = """\r\nkernel void k(\r\n  int *bad) {}"""\r\n',
}

SILENT = {
    "comment.c": "/* kernel void k(int *p) {} */ // kernel void k(int *p) {}",
    "prose.c": 'char *s = "the kernel void of any fault (really)", *t = "__kernel void ";',
    "docstring.py": 'def f():\n    """kernel void k(int *p) { ... }"""',
    "cuda.py": 's = "__global__ void kernel(int *p) {}"',
    "header.h": "kernel void k(global int *p) {}",
    "search.py": 'at = text.find("__kernel void main(")',
}

UNFINISHED = {
    "metal.cpp": 'auto s = R"(kernel void k(device float *p [[buffer(0)]]) {})";',
    "garbled.py": 'parse("kernel void k(global int *p) { p[0] = = ; }")',
    "opening.cpp": 'void f() { s += "kernel void k(global int *p) {"; s += "}"; }',
    "mako.py": 's = """kernel void k(global int *p\n% if n:\n, int n\n% endif\n) {}"""',
    "jinja.py": 's = "kernel void k(global int *p) { {% for i in r %} p[{{i}}]++; {% endfor %} }"',
    "condition.py": 's = f"#if {n} > 2\\nkernel void k(global int *p) {{}}\\n#endif"',
    "statement.py": 's = "kernel void k(global int *p) { p[0] = 1; %s; }" % step',
    "parameters.py": 's = f"kernel void k(global int *p {more}) {{}}"',
    "preamble.py": 'cl.Program(ctx, head + "kernel void k(global int *p) {}")',
    "name.py": 's = "kernel void {}(global int *p) {{}}".format(name)',
    "percent.py": 's = "kernel void k(global %(t)s *p) { p[0] %%= %(n)d; }" % values',
    "dollar.py": 's = Template("kernel void k(global ${t} *p) { p[0] = $n; }")',
    "glued.py": 'Program(c, Template("kernel void k(global int$N *p) {}").substitute(N=4))',
    "suffix.c": 'void f() { sprintf(s, "kernel void k(global int%d *p) { *p = %d.0f; }", 4, 1); }',
    "operand.cpp": 'auto s = "kernel void k(global int *p) { *p = " + to_string(a.n) + "; }";',
}


def write_all(files):
    for name, text in files.items():
        write(name, text)


def place_of(word, path):
    lines = Path(path).read_text(encoding="utf-8-sig").splitlines()
    return next((n, line.index(word) + 1) for n, line in enumerate(lines, 1) if word in line)


def test_each_way_to_write_a_string_gives_true_lines_and_columns():
    write_all(FAULTY)
    findings = kernvet.audit(".").findings
    assert [(f.path, f.rule) for f in findings] == [(n, "kernel-param") for n in sorted(FAULTY)]
    places = kernvet.query(
        "(p.file.path, p.line, p.column) for p in params if p.name == 'bad'", "."
    )
    assert places == [(name, *place_of("bad", name)) for name in sorted(FAULTY)]


def test_an_op_has_its_true_place():
    write("k.c", r'char *s = "kernel void k(global int *p) {\n\t" "barrier(\x31); }";')
    ops = "(o.file.format, o.line, o.column) for o in ops if o.kind == 'barrier'"
    assert kernvet.query(ops, "k.c") == [("opencl-c", *place_of("barrier", "k.c"))]


@pytest.mark.parametrize("name", ["adjacent.c", "spliced.c", "stringified.c", "raw.cpp"])
def test_the_text_is_what_a_compiler_makes_of_it(name):
    path = write(name, FAULTY[name])
    main = 'int main() { __builtin_printf("%s", s); }'
    write("main.cpp", f'#include "{name}"\n{main}')
    subprocess.run([tool("clang-22"), "-w", "main.cpp", "-o", "main"], check=True)
    printed = subprocess.run(["./main"], capture_output=True, text=True, check=True).stdout
    [program] = programs_in(path.suffix, path.read_bytes())
    assert re.findall(r"\w+|\S", program.code.chars) == re.findall(r"\w+|\S", printed)


def test_other_text_is_no_kernel():
    write_all(SILENT | {"k.cl": "kernel void k() {}"})
    assert kernvet.query("f.path for f in files", ".") == [("k.cl",)]


def test_unfinished_text_neither_fails_nor_looks_clean():
    write_all(UNFINISHED)
    findings = kernvet.audit(".").findings
    assert {(f.path, f.severity) for f in findings} == {(name, "note") for name in UNFINISHED}


def test_a_mistake_in_a_string_that_is_built_is_an_error():
    broken = '"kernel void k(global int *p) { p[0] = = 1; }"'
    write("a.py", f"SOURCE = {broken}\ndef f(ctx):\n    return cl.Program(ctx, SOURCE)")
    write("b.c", f"char *s = {broken};\nvoid f() {{ clCreateProgramWithSource(c, 1, &s, 0, 0); }}")
    write("c.cpp", f"std::string s = {broken};\nvoid f() {{ cl::Program p(c, s.c_str()); }}")
    assert found(".") == [("incomplete-read", 1)] * 3


def test_a_message_that_quotes_a_program_is_no_program():
    write("k.py", 's = "kernel void k() {}"\nprint("cannot build " + s)')
    assert found(".") == []


def test_kernels_under_the_macros_of_a_host_are_read():
    write(
        "k.cpp",
        """
        auto s = R"(kernel void always() {}
        #ifdef DRAW
        #ifndef HEAT
        kernel void cold() {}
        #else
        kernel void warm(int *bad) {}
        #endif
        #endif
        )";
        """,
    )
    assert {kernel.name for kernel in kernvet.kernels(".")} == {"always", "cold", "warm"}
    assert found(".") == [("kernel-param", 6)]


def test_suppressions_in_and_beside_a_string():
    ignore = "kernvet: ignore[kernel-param] why"
    write(
        "k.py",
        f'''
        a = """
        // {ignore}
        kernel void above(int *p) {{}}
        kernel void after(int *p) {{}}  // {ignore}
        kernel void reported(int *p) {{}}
        """
        # {ignore}
        b = """
        kernel void all(int *p) {{}}
        kernel void of_them(int *p) {{}}
        """
        c = """
        kernel void closing(int *p) {{}}
        """  # {ignore}
        d = "kernel void sound() {{}}"  # {ignore}
        ''',
    )
    write(
        "k.c",
        rf"""
        char *s = "kernel void beside(int *p) {{}}\n"  // {ignore}
            "// {ignore}\n"
            "kernel void below(int *p) {{}}\n"
            "kernel void reported(int *p) {{}}\n";
        char *t = STR(
            kernel void in_macro(int *p) {{}}  /* {ignore} */
        );
        """,
    )
    assert found(".") == [("kernel-param", 4), ("kernel-param", 5), ("unused-suppression", 15)]


def test_an_edit_is_seen_and_a_diff_follows_a_string_that_moved():
    both = 'a = "kernel void k(global int *p) {}"\nb = "kernel void k(global %s *p) {}"'
    write("old/k.py", both % "float")
    write("new/k.py", 'first = "kernel void other() {}"\n' + both % "long")
    changes = [(f.rule, f.line) for f in kernvet.diff("old", "new").findings]
    assert changes == [("kernel-added", 1), ("param-retyped", 3)]
    assert found("new") == []
    write("new/k.py", 'a = "kernel void k(int *p) {}"')
    assert found("new") == [("kernel-param", 1)]


def test_a_file_with_a_program_is_never_overwritten():
    path = write("k.cxx", 'auto s = "kernel void k() {}";')
    assert cli("audit", ".", "-o", path).exit_code == 2
    assert "kernel void" in path.read_text()


def test_a_kernel_in_a_string_runs(opencl):
    write(
        "k.py",
        """
        a = "kernel void twice(global int *p) { p[get_global_id(0)] *= 2; }"
        b = f"kernel void scaled(global int *p) {{ p[get_global_id(0)] *= {n}; }}"
        """,
    )
    launched = kernvet.run("k.py", "twice", [np.arange(4, dtype=np.int32)], grid=1, block=4)
    assert list(launched.arrays[0]) == [0, 2, 4, 6]
    with pytest.raises(kernvet.KernvetError, match="is a template"):
        kernvet.build("k.py", "scaled")


def test_a_host_is_checked_against_the_string_that_it_builds():
    write(
        "host.c",
        r"""
        #include <CL/cl.h>
        const char *narrow = "kernel void k(char n) {}";
        const char *wide[] = {"typedef long number;\n",
                              "kernel void k(long n) {}"};
        #define STR(...) #__VA_ARGS__
        const char *exact = STR(
            kernel void k(int n) {}
        );
        void set(cl_context c, int n) {
            cl_program p = clCreateProgramWithSource(c, 1, &narrow, 0, 0);
            cl_program q = clCreateProgramWithSource(c, 2, wide, 0, 0);
            cl_program r = clCreateProgramWithSource(c, 1, &exact, 0, 0);
            clSetKernelArg(clCreateKernel(p, "k", 0), 0, sizeof n, &n);
            clSetKernelArg(clCreateKernel(q, "k", 0), 0, sizeof n, &n);
            clSetKernelArg(clCreateKernel(r, "k", 0), 0, sizeof n, &n);
        }
        """,
    )
    findings = kernvet.audit(".").findings
    assert [(f.rule, f.line, f.related[0].line) for f in findings] == [
        ("launch-type", 13, 2),
        ("launch-type", 14, 4),
    ]


def test_a_string_that_never_compiled_fails_no_diff():
    text = 'a = "kernel void a() {}"\nProgram(c, "kernel void b() { = }")\n'
    write("old/k.py", text)
    write("new/k.py", text + 'c = "kernel void c() { = }"')
    assert "error" not in {f.severity for f in kernvet.diff("old", "new").findings}
