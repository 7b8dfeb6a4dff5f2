"""OpenCL C is read as each device reads it, and judged against that device alone."""

import re
from pathlib import Path

import numpy as np
import pytest

import kernvet
from kernvet.engine.rules.loading import load_rules
from kernvet.engine.rules.profiles import builtin_profiles
from support import CASES, call, cli, corpus, missing, write

DEVICE = CASES / "device"
TILE = """
    #include "tile.h"
    kernel void k(global float *o) { local float t[N]; t[0] = o[0]; o[1] = t[0]; }
"""


def findings(paths=".", **options):
    return kernvet.audit(paths, **options).findings


def profile(name, keys):
    return write(f"{name}.yaml", f"{{name: {name}, {keys}}}")


@pytest.mark.parametrize(
    ("device", "expected"),
    [
        ("opencl-3.0", {"version-macro": "65536 bytes of local memory"}),
        (DEVICE / "phone.yaml", {"other-vendor": "400000 bytes", "needs-2.0": None}),
        (
            "opencl-1.2",
            {
                "guarded-double": None,
                "needs-long": None,
                "needs-2.0": "lacks OpenCL C 2.0",
                "needs-atomics-64": "lacks cl_khr_int64_base_atomics",
                "needs-3d-writes": "lacks cl_khr_3d_image_writes",
            },
        ),
        ("opencl-1.2-embedded", {"needs-long": "lacks cles_khr_int64"}),
    ],
)
def test_cases(device, expected):
    report = kernvet.audit([DEVICE / f"{name}.cl" for name in expected], profiles=[device])
    firsts = {Path(f.path).stem: f for f in reversed(report.findings)}
    assert firsts.keys() == {name for name, words in expected.items() if words}
    assert all(expected[name] in f.message and f.severity == "error" for name, f in firsts.items())
    assert "incomplete-read" not in {f.rule for f in report.findings}


def test_with_no_profile_an_extension_has_its_built_ins():
    report = kernvet.audit(DEVICE / "intel-builtins.cl")
    assert (report.findings, report.kernels) == ([], 1)


def test_undefining_a_macro():
    write("k.cl", (DEVICE / "other-vendor.cl").read_text())
    sizes = "local_bytes(k) for k in kernels"
    assert kernvet.query(sizes, ".", undefine=["cl_intel_subgroups"]) == [(400000,)]
    write("kernvet.yaml", "sources: [{glob: k.cl, undefine: cl_intel_subgroups}]")
    assert kernvet.query(sizes, ".") == [(400000,)]
    assert kernvet.query(sizes, ".", define=["cl_intel_subgroups"]) == [(64,)]
    assert "-U takes" in cli("audit", "-U", "-fplugin=x").stderr


def test_a_reading_meets_only_its_own_devices():
    write("k.cl", TILE)
    write("tile.h", "#ifdef cl_nv_big\n#define N 1000\n#else\n#define N SMALL\n#endif")
    write("plain.cl", "kernel void plain(bool b) {}")
    profile("big", "local_mem_size: 4000, extensions: [cl_nv_big]")
    profile("small", "local_mem_size: 40, extensions: [], macros: {SMALL: 10}")
    rules = """
        profiles: [big.yaml, small.yaml]
        rules:
          pairs:
            for: k in kernels, d in devices
            where: k.name == "k"
            require: false
            message: "{d} {local_bytes(k)}"
          nested:
            for: k in kernels
            require: all(local_bytes(k) <= d.local_mem_size for d in devices)
            message: too big
    """
    write("kernvet.yaml", rules)
    report = kernvet.audit(".")
    assert [f.rule for f in report.findings] == ["pairs", "pairs", "kernel-param"]
    assert [f.message for f in report.findings[:2]] == ["big 4000", "small 40"]
    assert report.kernels == 2
    assert kernvet.query(
        "(k.name, k.file.variant, d.name) for d in devices for k in kernels", "."
    ) == [
        ("k", "big", "big"),
        ("plain", "", "big"),
        ("k", "small", "small"),
        ("plain", "", "small"),
    ]


def test_a_shared_reading_is_held_against_each_device():
    write("k.cl", "kernel void k(global REAL *x) {\n x[0] *= x[1];\n}")
    write("kernvet.yaml", "sources: [{glob: k.cl, defines: [{REAL: float}, {REAL: double}]}]")
    devices = [profile("wide", "extensions: [cl_khr_fp64]"), "opencl-1.2"]
    [finding] = findings(profiles=devices)
    assert finding.line == 1
    assert (
        "opencl-1.2 cannot build this (as REAL=double), since it lacks cl_khr_fp64"
        in finding.message
    )
    assert kernvet.query("len(kernels)", ".", profiles=devices) == [(2,)]


def test_what_a_device_lacks_hides_no_other_fault_and_excuses_none():
    write("a.cl", "kernel void a(global double *x,\n bool b) {}")
    write("b.cl", "#ifndef cl_khr_fp64\nint f(void) { return TYPO; }\n#endif")
    write("c.cl", "#ifndef cl_khr_fp64\n#error no doubles\n#endif")
    write("d.cl", "kernel void d(read_only image2d_t i, int pipe) {}")
    assert {(f.path, f.rule) for f in findings(profiles=["opencl-3.0"])} == {
        ("a.cl", "device-feature"),
        ("a.cl", "kernel-param"),
        ("b.cl", "incomplete-read"),
        ("c.cl", "device-feature"),
        ("d.cl", "device-feature"),
    }


def test_a_device_gets_the_stated_versions_that_it_knows():
    write("k.cl", "kernel void k(void) {}")
    assert findings(profiles=["opencl-1.2"], std=["CL1.2", "CL3.0"]) == []
    [finding] = findings(profiles=["opencl-1.2"], std=["CL2.0"])
    assert "lacks OpenCL C 2.0" in finding.message


def test_a_diff_is_not_misled_by_a_new_test_of_a_macro():
    write("old/k.cl", "kernel void k(void) {}")
    write("new/k.cl", "#if __OPENCL_VERSION__\n#endif\nkernel void k(void) {}")
    assert kernvet.diff("old", "new", profiles=["opencl-1.2", "opencl-3.0"]).findings == []


def test_the_language_keys_of_a_profile():
    write("k.cl", "")
    keys = "opencl_c_version: OpenCL C 1.2 PoCL, features: [__opencl_c_images], macros: {A: 7}"
    query = '(d.opencl_c_version, join(d.features), d.macros["A"]) for d in devices'
    assert kernvet.query(query, ".", profiles=[profile("p", keys)]) == [
        (120, "__opencl_c_images", "7")
    ]
    result = cli("audit", "--profile", profile("q", "opencl_c_version: new, features: [images]"))
    assert result.exit_code == 2
    assert "expected a version" in result.stderr
    assert "__opencl_c_images" in result.stderr


def test_run_reads_as_its_device_does(opencl):
    from kernvet.engine.runtime.devices import all_devices

    numbers = [n for n, d in enumerate(all_devices()) if "cl_khr_fp16" not in d.extensions]
    device = str(numbers[0]) if numbers else missing("a device without cl_khr_fp16")
    x = np.array([1, 2], np.float32)
    launched = kernvet.run(DEVICE / "guarded-half.cl", "k", [x], grid=1, block=1, device=device)
    assert launched.arrays[0].tolist() == [3, 2]

    assert cli("devices", "--device", device, "--export", "own.yaml").exit_code == 0
    query = "p.type.element.spelling for p in params"
    assert kernvet.query(query, DEVICE / "guarded-half.cl", profiles=["own.yaml"]) == [("float",)]


@pytest.mark.parametrize("name", [n for n in builtin_profiles() if n.startswith("opencl")])
def test_clang_rejects_the_same_files_of_the_corpus(name):
    [device] = load_rules(None, [name]).devices
    files, std = corpus("*.cl", "clang"), f"CL{device.opencl_c_version / 100}"
    options = ["-target", "spir64", "-fsyntax-only", "-w", "-ferror-limit=0"]
    options += ["-fno-caret-diagnostics"]
    options += ["-Wno-incompatible-pointer-types", "-Wno-int-conversion", f"-cl-std={std}"]
    options += ["-Xclang", ",+".join(["-cl-ext=-all", *device.extensions, *device.features])]
    said = call("clang-22", *options, *files).stderr.decode(errors="replace")
    theirs = set(re.findall(r"([^/\n]+/[^/\n]+\.cl):(\d+):\d+: (?:fatal )?error", said))

    # clang cannot be told that a device has no 64-bit integers.
    query = """
        (f"{e.file.folder}/{e.file.name}", str(e.line), e.cause) for e in problems
        if e.cause != "skipped-kernel" and e.subject != "cles_khr_int64"
    """
    ours = kernvet.query(query, files, profiles=[name], std=[std])
    assert {path for path, *_ in ours} == {path for path, _ in theirs}
    lacks = {(path, line) for path, line, cause in ours if cause == "missing-feature"}
    assert lacks
    assert lacks <= theirs
