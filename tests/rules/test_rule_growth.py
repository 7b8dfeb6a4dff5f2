"""Work grows linearly with the program. It is counted in SQLite's steps, not in seconds."""

from dataclasses import replace
from itertools import count

import pytest

import kernvet
from kernvet.engine.rules.limits import Clock
from kernvet.engine.store import sqlite
from kernvet.engine.workspace import session
from support import write

PROGRAM = """
import numpy as np, pyopencl as cl
context = cl.create_some_context()
queue = cl.CommandQueue(context)
program = cl.Program(context, open("k.cl").read()).build()
"""
LAUNCH = "program.k{}(queue, (1,), None, np.{}(1))"


@pytest.fixture
def growth(monkeypatch):
    """How many times the steps a job takes on four times the input."""
    looks, work = count(), session._work
    monkeypatch.setattr(sqlite, "_STEPS_BETWEEN_TIME_CHECKS", 100)
    monkeypatch.setattr(Clock, "_is_up", lambda _: next(looks) < 0)
    monkeypatch.setattr(session, "_work", lambda *a: replace(work(*a), has_own_process=False))

    def steps(job, size):
        before = next(looks)
        job(size)
        return next(looks) - before

    return lambda job: steps(job, 400) / steps(job, 100)


def program(size):
    """Kernels over one deep chain of calls, and kernels whose calls another file defines."""
    chain = [f"void h{i}(global int *p) {{ int n = 0; h{i - 1}(p); }}" for i in range(1, size)]
    chain += [f"kernel void deep{i}(global int *p) {{ h{size - 1}(p); }}" for i in range(size)]
    write(f"{size}/chain.cl", "\n".join(["void h0(global int *p) {}", *chain]))
    write(f"{size}/library.cl", "\n".join(f"void g{i}(int n) {{}}" for i in range(size)))
    kernels = (f"void g{i}(int n);\nkernel void k{i}(int n) {{ g{i}(n); }}" for i in range(size))
    return write(f"{size}/kernels.cl", "\n".join(kernels)).parent


@pytest.mark.parametrize(
    "expression",
    [
        "len([a for a in kernels for b in kernels if a.name == b.name and a != b])",
        "len([a for a in kernels for b in kernels if a.name.lower() == b.name.lower()])",
        "count(any(b.name == a.name and matches(b.name, 'k') for b in kernels) for a in kernels)",
        "count(any(c.callee == f for c in calls) for f in functions)",
        "count(any(g.variadic for g in f.module.functions) for f in functions)",
        "len([p for p in params for k in kernels if p.function.name == k.name])",
        "len([p for p in params for f in functions for q in f.params if q == p])",
    ],
)
def test_a_join(expression, growth):
    assert 2 < growth(lambda size: kernvet.query(expression, program(size))) < 5


def test_the_built_in_rules(growth):
    assert 2 < growth(lambda size: kernvet.audit(program(size), profiles=["opencl-1.2"])) < 5


def test_many_headers(growth):
    def audit(size):
        for number in range(size):
            write(f"{size}/{number}.h", f"void f{number}(int n) {{}}")
        includes = "".join(f'#include "{number}.h"\n' for number in range(size))
        calls = " ".join(f"f{number}(1);" for number in range(size))
        kernvet.audit(write(f"{size}/k.cl", f"{includes}kernel void k() {{ {calls} }}"))

    assert 2 < growth(audit) < 5


def test_many_files_that_declare_one_name(growth):
    def audit(size):
        write(f"{size}/library.ll", "define spir_func void @f() {\n  ret void\n}")
        for number in range(size):
            body = "{\n  call spir_func void @f()\n  ret void\n}"
            text = f"declare spir_func void @f()\ndefine spir_kernel void @k{number}() {body}"
            write(f"{size}/{number}.ll", text)
        kernvet.audit(str(size))

    assert 2 < growth(audit) < 5


@pytest.mark.parametrize("is_moved", [False, True])
@pytest.mark.parametrize("name", ["k{}", "k"])
def test_a_diff_of_many_kernels_in_one_file(name, is_moved, growth):
    def diff(size):
        kernels = [
            f"gpu.func @{name.format(i)}(%a: i32) kernel {{ gpu.return }}" for i in range(size)
        ]
        between = "\n}\n// -----\ngpu.module @m {\n" if name == "k" else "\n"
        for path in "old/a.mlir", "new/b.mlir" if is_moved else "new/a.mlir":
            write(f"{size}/{path}", f"gpu.module @m {{\n{between.join(kernels)}\n}}")
        kernvet.diff(f"{size}/old", f"{size}/new")

    assert 2 < growth(diff) < 5


def test_a_diff_of_many_kernels_that_change_with_their_host(growth):
    def diff(size):
        for side, type_, scalar in ("old", "int", "int32"), ("new", "long", "int64"):
            kernels = (f"kernel void k{i}({type_} n) {{}}" for i in range(size))
            write(f"{size}/{side}/k.cl", "\n".join(kernels))
            launches = (LAUNCH.format(i, scalar) for i in range(size))
            write(f"{size}/{side}/host.py", "\n".join([PROGRAM, *launches]))
        changes = kernvet.diff(f"{size}/old", f"{size}/new").findings
        assert [change.severity for change in changes] == ["note"] * size

    assert 2 < growth(diff) < 5
