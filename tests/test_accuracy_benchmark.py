"""The benchmark reads both kinds of labels, and puts each test in the right column."""

import subprocess
import sys

from support import CHECKOUT, write

RACY = "kernel void k(global int *a) { a[0] = get_local_id(0); }"
SOUND = "kernel void k(global int *a) { __assert(a); a[get_global_id(0)] = 1; }"
FAILS = "//xfail:NOT_ALL_VERIFIED"
SIZES = "//--local_size=[4,1] --global_size=8,1"


def test_each_outcome_is_counted():
    for name, lines in {
        "found": [FAILS, SIZES, "//possible write-write race", RACY],
        "missed": [FAILS, SIZES, "//possible write-write race", SOUND],
        "silent": ["//pass", SIZES, SOUND],
        "undecided": [
            "//pass",
            SIZES,
            "void f(global int *); kernel void k(global int *a) {f(a);}",
        ],
        "false_alarm": ["//pass", SIZES, RACY],
        "conditional": ["//pass", f"{SIZES} --warp-sync=32", RACY],
        "left_out": [FAILS, SIZES, "//this assertion might not hold", RACY],
    }.items():
        write(f"verified/{name}/kernel.cl", "\n".join(lines))
    write("simulated/k.cl", RACY)
    write("simulated/k.sim", "# A comment\nk.cl\nk\n8 1 1\n4 1 1\n")
    write("simulated/k.ref", "ERROR Write-write data race at global memory\n")

    options = ["--gpuverify", "verified", "--oclgrind", "simulated", "-j1"]
    command = [sys.executable, CHECKOUT / "benchmarks/accuracy.py", *options]
    lines = subprocess.check_output(command, text=True).splitlines()
    assert "verified: 6 of 7 tests have a label and sizes" in lines
    assert [line for line in lines if "data-race" in line] == [
        "| data-race | 1 | 1 | 1 | 1 | 1 | 1 |",
        "| data-race | 1 | 0 | 0 | 0 | 0 | 0 |",
    ]
