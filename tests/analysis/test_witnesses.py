"""The search for divergent barriers, races and overruns, on one kernel for each thing it knows."""

import json
import random
import re
from pathlib import Path

import pytest

import kernvet
from kernvet.engine.errors import KernvetError
from support import CASES, call, cli, found, write

RULES = ["divergent-barrier", "data-race", "out-of-bounds"]
PRELUDE = """
#define LOCAL barrier(CLK_LOCAL_MEM_FENCE)
#define GLOBAL barrier(CLK_GLOBAL_MEM_FENCE)
#define FETCH event_t e = async_work_group_copy(t, in, 64, 0)
typedef struct { int a, b; } Pair;
typedef struct { local int *cells; } View;
void sync(void) { LOCAL; }
void put(View *view, int at, int value) { view->cells[at] = value; }
"""
KERNEL = """kernel void {name}(global int *out, global const int *in, int n) {{
  local int t[64]; int l = get_local_id(0), g = get_global_id(0); {text}
}}"""

# With four work-groups of 64.
LAUNCHED = {
    "if (l < 16) LOCAL;": "divergent-barrier error",
    "if (l == 5) sync();": "divergent-barrier error",
    "if (l < 64) LOCAL;": "",
    "t[l] = g; if (l) return; LOCAL; out[g] = t[1];": "divergent-barrier error",
    "if (g >= 128) return; LOCAL;": "",
    "if (g >= 150) return; LOCAL;": "divergent-barrier error",
    "if (g >= n) return; LOCAL;": "divergent-barrier warning",
    "if (g >= n * 64) return; LOCAL;": "",
    "if (g < n && n > 0) LOCAL;": "divergent-barrier warning",
    "if (get_group_id(0) >= n) return; LOCAL;": "",
    "if (get_global_id(1) >= n) return; LOCAL;": "",
    "for (int i = 0; i < 4; i++) { if (i > l) break; LOCAL; }": "divergent-barrier error",
    "if (in[g]) LOCAL;": "divergent-barrier warning",
    "if (in[g / 64]) LOCAL;": "",
    "t[l] = g; out[g] = t[63 - l];": "data-race error",
    "t[l] = g; LOCAL; out[g] = t[63 - l];": "",
    "t[l] = g; GLOBAL; out[g] = t[63 - l];": "data-race error",
    "out[g] = g; GLOBAL; t[l] = out[g ^ 1];": "",
    "out[g] = g; GLOBAL; t[l] = out[g ^ 64];": "data-race error",
    "out[0] = 1;": "",
    "out[0] = in[0] * n;": "",
    "out[0] = in[g];": "data-race error",
    "if (in[g]) out[0] = 1;": "",
    "out[n + g] = out[n + g + 1];": "data-race error",
    "out[n * g] = g;": "",
    "out[in[g]] = g;": "",
    "if (in[0] == g) out[0] = g;": "",
    "if ((float)g < 0.5f) out[0] = g;": "",
    "int at = 0; if (in[g] == 0) at = g; else at = -g; out[at] = g;": "",
    "if (l == 0) t[0] = 0; LOCAL; if (t[0]) out[0] = g;": "",
    "for (int i = 0; i < n; i++) out[4 * g + i] = g;": "",
    "for (int i = 0; i < n; i++) { t[l] = in[i + g]; LOCAL; out[g] += t[0]; }": "data-race warning",
    "for (int i = 0; i < n; i++) { t[l] = in[i + g]; LOCAL; out[g] += t[0]; LOCAL; }": "",
    "for (int s = 32; s; s /= 2) if (l < s) t[l] += t[l + s];": "data-race error",
    "for (int s = 32; s; s /= 2) { if (l < s) t[l] += t[l + s]; LOCAL; }": "",
    "if (n == 7) out[0] = g;": "data-race warning",
    "switch (l) { case 0: t[0] = 1; break; case 1: t[0] = 2; }": "data-race error",
    "atomic_add(out, g);": "",
    "frexp((float)g, out + g);": "",
    "frexp((float)g, out);": "data-race error",
    "frexp((float)n, out);": "",
    "atomic_add(out, g); t[l] = out[0];": "data-race error",
    "while (atomic_xchg(out, 1)); out[1] += g; atomic_xchg(out, 0);": "",
    "local int2 v; if (l == 0) v.x = 1; if (l == 1) v.y = 2;": "",
    "local int2 v; if (l == 0) v = 1; if (l == 1) v.y = 2;": "data-race error",
    "local Pair p; if (l == 0) p.a = 1; if (l == 1) p.b = 2;": "",
    "((local char *)t)[l] = l;": "",
    "((local char *)t)[l] = l; out[g] = t[l];": "data-race error",
    "vstore4((int4)g, g, out);": "",
    "vstore4((int4)g, 0, out + g);": "data-race error",
    "View view = {t}; put(&view, l / 2, l);": "data-race error",
    "t[min(l, 3)] = l;": "data-race error",
    "FETCH; out[g] = t[l]; wait_group_events(1, &e);": "data-race error",
    "FETCH; wait_group_events(1, &e); out[g] = t[0];": "",
    "t[l] = g; sub_group_barrier(CLK_LOCAL_MEM_FENCE); out[g] = t[l ^ 1];": "",
    "volatile local int *v = t; if (l < 2) v[l] += v[l + 1];": "data-race note",
    "t[l + 1] = 0;": "out-of-bounds error",
    "out[g] = t[l - 1];": "out-of-bounds error",
    "int own[4]; for (int i = 0; i <= 4; i++) own[i] = 0;": "out-of-bounds error",
    "local int m[8][8]; m[0][l] = 0;": "out-of-bounds warning",
    "if (l < n) t[2 * l] = 0;": "",
    "if (g < n) t[2 * l] = 0;": "out-of-bounds warning",
}  # fmt: skip
UNLAUNCHED = {
    "if (l < 16) LOCAL;": "divergent-barrier warning",
    "if (get_global_id(1) >= n) return; LOCAL;": "divergent-barrier note",
    "t[l] = g; out[g] = t[0];": "data-race warning",
    "for (int i = l; i < 64; i += 8) t[i] = l;": "",
    "t[4 * l] = 0;": "",
    "t[get_local_size(0)] = 0;": "",
    "t[64] = 0;": "out-of-bounds error",
    "if (l == 0) out[0] = in[g];": "",
    "if (l == 0) out[0] = get_group_id(0);": "data-race warning",
    "int unused = get_group_id(0); out[l] += 1;": "",
}


def compiled(source, suffix, level="-O0"):
    if suffix == ".cl":
        return source
    target = ["spirv64", "-c"] if suffix == ".spv" else ["spir64", "-S", "-emit-llvm"]
    output = source.with_suffix(suffix)
    result = call("clang-22", "-cl-std=CL2.0", level, "-target", *target, source, "-o", output)
    assert result.returncode == 0, result.stderr.decode()
    return output


def verdicts(texts, suffix):
    kernels = [KERNEL.format(name=f"k{n}", text=text) for n, text in enumerate(texts)]
    path = compiled(write("k.cl", PRELUDE + "\n".join(kernels)), suffix)
    report = kernvet.audit(path, select=RULES, std=["CL2.0"])
    assert report.undecided == []
    verdicts = dict.fromkeys(texts, "")
    for finding in report.findings:
        n = int(re.match(r"in k(\d+),", finding.message)[1])
        verdicts[list(texts)[n]] += f"{finding.rule} {finding.severity}"
    return verdicts


@pytest.mark.parametrize("suffix", [".cl", ".ll", ".spv"])
def test_with_a_launch(suffix):
    write("kernvet.yaml", 'launches: [{glob: "k.*", block: 64, grid: 4}]')
    expected = dict(LAUNCHED)
    if suffix != ".cl":  # clang loads and stores the whole vector.
        expected["local int2 v; if (l == 0) v.x = 1; if (l == 1) v.y = 2;"] = "data-race error"
    if suffix == ".ll":
        expected["local int m[8][8]; m[0][l] = 0;"] = ""
        expected["frexp((float)g, out);"] = ""  # A pointer has no type here.
    assert verdicts(expected, suffix) == expected


def test_groups_of_an_unknown_size_do_not_overlap():
    kernel = "__global__ void k(int *out) { out[blockIdx.x * blockDim.x + threadIdx.x] += 1; }"
    write("k.cu", kernel + "\nvoid f(int *out, int n) { k<<<1000, n>>>(out); }")
    assert kernvet.audit("k.cu", select=RULES).findings == []


def test_a_path_that_ignores_the_group_is_taken_to_have_one():
    index = "(base ? base : 64 * get_group_id(0)) + get_local_id(0)"
    write("k.cl", f"kernel void k(global int *out, int base) {{ out[{index}] += 1; }}")
    assert kernvet.audit("k.cl", select=RULES).findings == []


def test_threads_that_share_a_random_state_race():
    draw = "__global__ void {}(curandState *s, float *a) {{ a[threadIdx.x] = curand_uniform({}); }}"
    kernels = draw.format("shared", "s"), draw.format("own", "s + threadIdx.x")
    write("draw.cu", "\n".join(["#include <curand_kernel.h>", *kernels]))
    findings = kernvet.audit("draw.cu", select=RULES).findings
    assert [(f.rule, f.message.split(",")[0]) for f in findings] == [("data-race", "in shared")]


@pytest.mark.parametrize("suffix", [".cl", ".ll", ".spv"])
def test_without_a_launch(suffix):
    assert verdicts(UNLAUNCHED, suffix) == UNLAUNCHED


@pytest.mark.parametrize(
    ("suffix", "level"), [(".cl", ""), (".ll", "-O0"), (".ll", "-O2"), (".spv", "-O0")]
)
def test_the_twins_in_each_format(suffix, level):
    source = write("twins.cl", (CASES / "bodies/twins.cl").read_text())
    findings = kernvet.audit(compiled(source, suffix, level), select=RULES).findings
    assert sorted((f.rule, f.message.split(",")[0]) for f in findings) == [
        ("data-race", "in wrong_fence"),
        ("divergent-barrier", "in bad_barrier"),
    ]


def test_mlir_takes_its_sizes_from_the_host():
    names = "divergent.mlir", "past-the-end.mlir", "six-faults.mlir"
    assert [found(CASES / "bodies" / name, select=RULES, db=":memory:") for name in names] == [
        [("divergent-barrier", 8)],
        [("out-of-bounds", 7)],
        [("divergent-barrier", 8), ("out-of-bounds", 13)],
    ]


def test_a_mask_keeps_work_items_apart():
    text = """
        gpu.func @masked(%a: memref<64xi32>, %v: vector<4xi32>) kernel
            attributes {known_block_size = array<i32: 8, 1, 1>} {
          %t = gpu.thread_id x
          %lanes = arith.constant LANES : index
          %m = vector.create_mask %lanes : vector<4xi1>
          vector.transfer_write %v, %a[%t], %m : vector<4xi32>, memref<64xi32>
          gpu.return
        }
    """
    assert found(write("one.mlir", text.replace("LANES", "1")), select=RULES) == []
    assert found(write("two.mlir", text.replace("LANES", "2")), select=RULES) == [("data-race", 6)]


def test_a_finding_tells_its_story():
    [barrier] = kernvet.audit(CASES / "reports/return-before-barrier/bad", db=":memory:").findings
    assert "`gid >= n` depends on get_global_id(0)" in barrier.message
    assert "if n = 1" in barrier.message
    assert [place.line for place in barrier.related] == [5]


def test_a_search_that_gives_up_is_undecided():
    write("call.cl", "void f(void);\nkernel void k(local int *t) { f(); *t = get_local_id(0); }")
    write("skimmed.mlir", """
        llvm.func spir_kernelcc @k(%p: !llvm.ptr<1>, %v: i32) {
          %old = llvm.load %p atomic monotonic {alignment = 4 : i64} : !llvm.ptr<1> -> i32
          llvm.return
        }
    """)  # fmt: skip
    report = kernvet.audit(Path(), select=["data-race"])
    assert report.findings == []
    assert [row.message.partition(": ")[2] for row in report.undecided] == [
        "it calls f on line 2, whose body is not known",
        "llvm.load on line 2 is not understood",
    ]


def test_a_change_of_the_launch_is_seen_through_the_cache():
    write("k.cl", "kernel void k(void) { local int t[64]; t[get_local_id(0)] = 0; }")
    for kernel, block, expected in ("k", 64, []), ("*", 65, [("out-of-bounds", 1)]), ("j", 65, []):
        write("kernvet.yaml", f'launches: [{{glob: "*.cl", kernel: "{kernel}", block: {block}}}]')
        assert found(Path()) == expected


def test_a_launch_for_no_file_is_reported():
    write("k.cl", "kernel void k(void) {}")
    write("kernvet.yaml", "launches: [{glob: other.cl, block: 1}]")
    assert found(Path()) == [("unused-setting", 1)]


@pytest.mark.parametrize(
    "entry", ["glob: a", "block: 1", "glob: a, block: [0]", "glob: a, block: [1, 1, 1, 1]"]
)
def test_a_bad_launch_is_a_mistake(entry):
    write("kernvet.yaml", f"launches: [{{{entry}}}]")
    with pytest.raises(KernvetError, match=r"lacks|one to three sizes"):
        kernvet.audit(write("k.cl", "kernel void k(void) {}"))


def random_kernel(chance):
    def index():
        return chance.choice(["l", "l ^ 1", "7 - l", "(l + 3) % 8", "l / 2", "0", "l", "l"])

    def statement(n):
        write_ = f"t[{index()}] = 100 * l + {n};"
        read = f"sum += t[{index()}];"
        guard = chance.choice(["", "", "if (l < 4) ", "if (l == 2) ", "if (l & 1) "])
        return chance.choice([guard + write_, guard + read, "barrier(CLK_LOCAL_MEM_FENCE);"])

    body = "\n".join(statement(n) for n in range(4))
    return f"""kernel void k(global int *out) {{
        local int t[8]; int l = get_local_id(0), sum = 0;\n{body}\nout[l] = sum; }}"""


def test_oclgrind_confirms_each_witness_in_random_kernels():
    chance = random.Random(14)
    paths = [write(f"k{n}.cl", random_kernel(chance)) for n in range(24)]
    write("kernvet.yaml", 'launches: [{glob: "*.cl", block: 8, grid: 1}]')
    findings = json.loads(cli("audit", "--format", "json").stdout)["findings"]
    racy = {finding["path"] for finding in findings if finding["rule"] == "data-race"}
    assert 4 < len(racy) < len(paths)
    for name in racy:
        write("k.sim", f"{name}\nk\n8 1 1\n8 1 1\n<size=32 fill=0>\n")
        result = call(
            "oclgrind-kernel", "--data-races", "--build-options", "-cl-opt-disable", "k.sim"
        )
        assert b"data race" in result.stderr, Path(name).read_text()
