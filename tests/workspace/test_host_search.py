"""Which files are read as hosts, and what is said of those that cannot be."""

import os

import kernvet
from kernvet.engine.readers.c_text import inclusions_in, is_conditional, macros_in, uncommented
from kernvet.engine.readers.python_host import interpreter

KERNEL = "kernel void k(int n) {}"
HOST = """#include <CL/cl.h>
{top}
static void run(cl_program p, int fails) {{
  cl_kernel k = clCreateKernel(p, "k", 0);
  {body}
}}
"""
FAULT = "long n = 1; clSetKernelArg(k, 0, 8, &n);"
PYTHON_HOST = """import numpy, pyopencl
pyopencl.Program(c, open("k.cl").read()).build().k(q, (2**64,), None, numpy.float32(1))
"""


def host(top="", body=FAULT):
    return HOST.format(top=top, body=body)


def audit(folder, files):
    for name, text in {"k.cl": KERNEL, **files}.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
    report = kernvet.audit(folder, db=":memory:")
    return {(f.at.path.removeprefix(f"{folder}/"), f.rule) for f in report.findings}


def test_every_faulty_host_is_found(tmp_path):
    noreturn = "int i = 0; if (fails) { i = 1; die(); } long n; clSetKernelArg(k, i, 8, &n);"
    faulty = {
        "namesake/util.c": host(),
        "conditional/opencl_part.h": host(),
        "angled/main.c": host("#include <wide.h>", "wide n; clSetKernelArg(k, 0, sizeof n, &n);"),
        "standard.c": host("_Noreturn void die(void);", noreturn),
        "gnu.c": host("void die(void) __attribute__((noreturn));", noreturn),
        "huge.py": PYTHON_HOST,
    }
    others = {
        "includer/main.c": '#include "util.c"\ncl_kernel unused;',
        "includer/util.c": "",
        "conditional/main.c": '#ifdef GPU\n#include "opencl_part.h"\n#endif',
        "angled/wide.h": "typedef long wide;",
        "returns.c": host("void die(void);", noreturn),
    }
    assert audit(tmp_path, faulty | others) == {(name, "launch-type") for name in faulty}


def test_a_host_that_cannot_be_read_is_reported(tmp_path, monkeypatch):
    monkeypatch.setattr(interpreter.Interpreter, "run", lambda *_: 1 / 0)
    files = {"host.py": PYTHON_HOST, os.fsdecode(b"\xe9.c"): host()}
    assert audit(tmp_path, files) == {
        ("host.py", "incomplete-read"),
        ("\\xe9.c", "incomplete-read"),
    }


def test_an_unresolved_call_says_what_would_settle_it(tmp_path):
    (tmp_path / "host.c").write_text(host(body="clSetKernelArg(k, fails, 4, &fails);"))
    [undecided] = kernvet.audit(tmp_path, db=":memory:").undecided
    assert undecided.help.startswith("name the host's wrappers in `host_api`")


def test_includes_in_comments_and_strings_do_not_count():
    text = b'/*\n#include "a.h"\n*/ char c = \'"\';\n#include <b.h>\nputs("#include <c.h>");'
    assert [(each.name, each.is_angled) for each in inclusions_in(text)] == [("b.h", True)]


def test_a_default_for_a_macro_is_no_include_guard():
    text = b"#ifndef N\n#define N 1\nguarded\n#endif\n#ifdef FAST\nconditional\n#endif"
    assert not is_conditional(text, text.index(b"guarded"))
    assert is_conditional(text, text.index(b"conditional"))


def test_a_long_comment_keeps_its_lines_and_ends_no_macro():
    text = b"#define N /* one \\\n two */ 5\n/* three\n four */ int n;"
    assert macros_in(text)["N"][0].body.split() == [b"\\", b"5"]
    assert uncommented(text).splitlines()[3].strip() == b"int n;"


def test_hosts_as_sample_collections_write_them(tmp_path):
    program = """#include <CL/cl.h>
        cl_kernel kernel;
        void create(cl_program p) {{ kernel = clCreateKernel(p, "{}", 0); }}
        void set(void) {{ long n = 1; clSetKernelArg(kernel, 0, 8, &n); }}"""
    faulty = {
        "tentative/main.c": program.format("k"),
        "configured.c": host().replace("#include <CL/cl.h>", '#include "config.h"'),
        "array.cpp": """#include <CL/cl.h>
            cl_kernel *kernels;
            void create(cl_program p, int count) {
              kernels = new cl_kernel[count];
              for (int i = 0; i < count; i++) kernels[i] = clCreateKernel(p, "k", 0);
            }
            void set(int i) { long n = 1; clSetKernelArg(kernels[i], 0, 8, &n); }""",
        "alternatives/main.c": host().replace('"k"', '"tuned"'),
    }
    others = {
        "namesake/main.c": program.format("wide"),
        "namesake/wide.cl": "kernel void wide(long n) {}",
        "alternatives/cpu.cl": "kernel void tuned(int n) {}",
        "alternatives/gpu.cl": "kernel void tuned(short n) {}",
    }
    assert audit(tmp_path, faulty | others) == {(name, "launch-type") for name in faulty}


def test_a_macro_that_the_host_computes_is_no_forgotten_variable(tmp_path):
    files = {
        "rows.cl": "kernel void rows(global int *p) { *p = width; }",
        "host.c": """#include <CL/cl.h>
            #include <stdio.h>
            void build(cl_context c, int width) {
              char options[64], text[999];
              const char *source = text;
              fread(text, 1, 999, fopen("rows.cl", "r"));
              sprintf(options, "-D width=%d", width);
              cl_program p = clCreateProgramWithSource(c, 1, &source, 0, 0);
              clBuildProgram(p, 0, 0, options, 0, 0);
              clCreateKernel(p, "rows", 0);
            }""",
    }
    assert audit(tmp_path, files) == {("rows.cl", "assumed-setting")}
