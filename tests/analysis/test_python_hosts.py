"""Hosts that use pyopencl."""

import subprocess
import sys
import textwrap

import pytest

import kernvet
from support import write

KERNELS = """
kernel void scale(global float *a, float by, int n) {}
kernel void reduce(global float *a, local float *scratch) {}
kernel __attribute__((reqd_work_group_size(4, 1, 1))) void tiled(global float *a) {}
typedef struct { char tag; int count; } Pair;
kernel void pairs(Pair p) {}
kernel void shift(float4 by) {}
"""
START = """
import numpy as np
import pyopencl as cl
import pyopencl.array
ctx = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(ctx)
a = cl.Buffer(ctx, cl.mem_flags.READ_WRITE, 64)
by, n = np.float32(2), np.int32(8)
prg = cl.Program(ctx, open("k.cl").read()).build()
"""

# The rule, the code, and what stands for `FAULT` in its faulty and in its valid twin.
TWINS = {
    "name": ("launch-target", "prg.FAULT(queue, (8,), None, a, by, n)", "scal", "scale"),
    "kernel": ("launch-target", "k = cl.Kernel(prg, 'FAULT')", "scal", "scale"),
    "too_few": ("launch-arity", "prg.scale(queue, (8,), None, a, FAULT)", "by", "by, n"),
    "too_many": ("launch-arity", "prg.scale(queue, (8,), None, a, by, FAULT)", "n, n", "n"),
    "index": ("launch-arity", "k = prg.scale\nk.set_arg(FAULT, n)", "3", "2"),
    "unset": (
        "launch-arity",
        "k = prg.scale\nk.set_arg(0, a); k.set_arg(1, by)\n"
        "FAULT; cl.enqueue_nd_range_kernel(queue, k, (8,), None)",
        "pass",
        "k.set_arg(2, n)",
    ),
    "width": (
        "launch-type",
        "prg.scale(queue, (8,), None, a, np.FAULT(2), n)",
        "float64",
        "single",
    ),
    "float": ("launch-type", "prg.scale(queue, (8,), None, a, by, FAULT)", "by", "n"),
    "dtypes": (
        "launch-type",
        "k = prg.scale\n"
        "k.set_scalar_arg_dtypes([None, 'f4', np.FAULT]); k(queue, (8,), None, a, 2, np.int16(8))",
        "int64",
        "int32",
    ),
    "set_args": ("launch-type", "prg.scale.set_args(a, by, np.dtype('FAULT').type(8))", "i2", "i4"),
    "vector": (
        "launch-type",
        "prg.shift(queue, (8,), None, cl.cltypes.make_FAULT)",
        "float2(1, 2)",
        "float4(1, 2, 3, 4)",
    ),
    "local": (
        "launch-address-space",
        "prg.reduce(queue, (8,), (4,), a, FAULT)",
        "a",
        "cl.LocalMemory(16)",
    ),
    "array": (
        "launch-address-space",
        "d = cl.array.zeros(queue, 8, np.float32)\nprg.tiled(queue, (8,), (4,), FAULT)",
        "cl.LocalMemory(16)",
        "d.data",
    ),
    "layout": (
        "launch-layout",
        "prg.pairs(queue, (8,), None, np.zeros(1, np.dtype([('t', 'i1'), ('c', 'i4')], FAULT))[0])",
        "align=False",
        "align=True",
    ),
    "block": ("launch-size", "prg.tiled(queue, (8,), (2 * FAULT,), a)", "4", "2"),
    "wrapper": (
        "launch-type",
        "def run(name, *args):\n    getattr(prg, name)(queue, (8,), None, *args)\n"
        "run('reduce', a, cl.LocalMemory(16))\nrun('scale', a, by, FAULT)",
        "np.int8(8)",
        "n",
    ),
    "unrolled": (
        "launch-type",
        "k = prg.scale\nfor i, x in enumerate([a, by, FAULT]): k.set_arg(i, x)",
        "np.int8(8)",
        "n",
    ),
    "attributes": (
        "launch-type",
        """
        class Base:
            def __init__(self, program):
                self.kernel = None
                self.program = program
            def prepare(self):
                self.kernel = self.program.scale
        class Scaler(Base):
            def __init__(self):
                super().__init__(prg)
                self.prepare()
            def run(self):
                self.kernel(queue, (8,), None, a, by, FAULT)
        globals()["Scaler"]().run()
        """,
        "np.int8(8)",
        "n",
    ),
    "imported": (
        "launch-type",
        "from helpers import load\nload(ctx, 'k').scale(queue, (8,), None, a, by, FAULT)",
        "np.int8(8)",
        "n",
    ),
    "strings": (
        "launch-type",
        """
        def build(source):
            return cl.Program(ctx, source).build()
        narrow = build("kernel void own(char n) {}")
        wide = build("kernel void own(int n) {}")
        FAULT.own(queue, (8,), None, n)
        """,
        "narrow",
        "wide",
    ),
    "options": (
        "launch-type",
        """
        SOURCE = "kernel void own(T n) {}"
        cl.Program(ctx, SOURCE).build(["-D", "T=%s" % "FAULT"]).own(queue, (8,), None, n)
        """,
        "char",
        "int",
    ),
}
HELPERS = """
from pathlib import Path
import pyopencl as cl
def load(ctx, name):
    return cl.Program(ctx, (Path(__file__).parent / f"{name}.cl").read_text()).build()
"""
UNNOTICED_BY_DEVICES = {"float"}
"""The size is right, so the kernel runs on garbage."""

# Each is right, in a way that a simpler reader would take for a fault.
SOUND = {
    "branches": """
        def run(k, *args):
            if k.num_args == 3:
                k(queue, (8,), None, a, by, n)
            else:
                k(queue, (8,), None, a, cl.LocalMemory(16))
        run(prg.scale)
    """,
    "by_type": """
        k = prg.scale
        k.set_arg(0, a)
        for i, x in enumerate([2.0, 8], 1):
            if isinstance(x, float):
                k.set_arg(i, np.float32(x))
            else:
                k.set_arg(i, np.int32(x))
    """,
    "appended": "args = [a]\nargs.extend([by, n])\nprg.scale(queue, (8,), None, *args)",
    "added": "args = [a]\nsame = args\nsame += [by, n]\nprg.scale(queue, (8,), None, *args)",
    "rebound": """
        x = by
        for i in range(2):
            if i:
                prg.scale(queue, (8,), None, a, by, x)
            x = n
    """,
    "global": """
        x = by
        def mend():
            global x
            x = n
        mend()
        prg.scale(queue, (8,), None, a, by, x)
    """,
    "set_elsewhere": """
        import operator
        k = prg.scale
        k.set_arg(0, a); k.set_arg(1, by)
        operator.methodcaller("set_arg", 2, n)(k)
        cl.enqueue_nd_range_kernel(queue, k, (8,), None)
    """,
    "dtypes_elsewhere": """
        k = prg.scale
        for each in {k}:
            each.set_scalar_arg_dtypes([None, np.float32, np.int32])
        k(queue, (8,), None, a, np.float64(2), np.int64(8))
    """,
    "probed": "if hasattr(prg, 'fast'):\n    k = prg.fast",
    "tried": "try:\n    k = prg.fast\nexcept AttributeError:\n    k = prg.scale",
    "expected": "import pytest\nwith pytest.raises(TypeError):\n    prg.scale(queue, (8,), None)",
    "converted": "prg.shift(queue, (8,), None, np.float32(sorted([1, 2, 3, 4])))",
    "template": """
        source = "kernel void %s(%s x) {}" % ("own".lower(), "char".lower())
        cl.Program(ctx, source).build().own(queue, (8,), None, np.int8(1))
    """,
    "retyped": """
        source = open("k.cl").read().replace("float", "double")
        cl.Program(ctx, source).build().scale(queue, (8,), None, a, np.float64(2), n)
    """,
}


def host(name, code):
    return write(f"{name}.py", START + textwrap.dedent(code) + "\nqueue.finish()\n")


@pytest.fixture
def hosts():
    """The paths of the faulty ones, each with the rule and line of its fault."""
    write("k.cl", KERNELS)
    write("helpers.py", HELPERS)
    for name, code in SOUND.items():
        host(f"ok_{name}", code)
    faults = {}
    for name, (rule, code, bad, ok) in TWINS.items():
        host(f"ok_{name}", code.replace("FAULT", ok))
        path = host(f"bad_{name}", code)
        lines = path.read_text().splitlines()
        faults[path.name] = rule, next(n for n, line in enumerate(lines, 1) if "FAULT" in line)
        path.write_text(path.read_text().replace("FAULT", bad))
    return faults


def test_each_fault_is_found_and_no_twin_has_one(hosts):
    findings = [f for f in kernvet.audit(".").findings if f.severity != "note"]
    assert {(f.path, f.rule, f.line) for f in findings} == {(p, *at) for p, at in hosts.items()}


def test_a_runtime_agrees(hosts, opencl):
    script = """
        import glob, runpy, sys
        sys.path.insert(0, ".")
        for path in glob.glob("ok_*.py") + glob.glob("bad_*.py"):
            try:
                runpy.run_path(path)
            except Exception:
                print(path)
    """
    command = [sys.executable, "-c", textwrap.dedent(script)]
    failed = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    assert {*failed} == hosts.keys() - {f"bad_{name}.py" for name in UNNOTICED_BY_DEVICES}


def test_a_host_is_never_run():
    write("k.cl", KERNELS)
    write("helpers.py", "open('imported', 'w')")
    path = host("main", "import helpers\nopen('ran', 'w')\nprg.tiled(queue, (8,), (4,), a)")
    assert kernvet.query("(l.file.format, l.block, l.grid) for l in launches", ".") == [
        ("python", [4, 1, 1], [2, 1, 1])
    ]
    assert {each.name for each in path.parent.glob("[!.]*")} == {"k.cl", "helpers.py", "main.py"}
