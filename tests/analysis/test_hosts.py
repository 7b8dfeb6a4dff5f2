"""C and C++ hosts against their kernels. A comment `// ! RULE` marks each line that is at fault."""

import json
import re
import subprocess
from pathlib import Path

import pytest

import kernvet
from support import tool

KERNELS = """
typedef struct { char tag; float4 weights; } Blend;
kernel void scale(global float *x, int n, float by) {}
kernel void tile(local int *scratch, global int *data) {}
kernel void blend(Blend b) {}
kernel __attribute__((reqd_work_group_size(64, 1, 1))) void fixed(global int *x) {}
#ifdef WIDE
kernel void count(long n) {}
#else
kernel void count(int n) {}
#endif
"""
COMMON = """
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
static cl_context context;
static cl_command_queue queue;
static cl_program build(const char *path, const char *options) {
    char *text = (char *)calloc(1, 1 << 16);
    cl_platform_id platform; cl_device_id device;
    fread(text, 1, 1 << 16, fopen(path, "r"));
    clGetPlatformIDs(1, &platform, NULL);
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, (const char **)&text, NULL, NULL);
    clBuildProgram(program, 0, NULL, options, NULL, NULL);
    return program;
}
#define CHECK(call) do { if ((call) != CL_SUCCESS) printf("%d\\n", __LINE__); } while (0)
#define RUN(k, l) clEnqueueNDRangeKernel(queue, k, 1, NULL, &items, l, 0, NULL, NULL)
"""
REFUSED = """#include "common.h"
static cl_int put(cl_kernel k, cl_uint i, size_t size, const void *p) {
    return clSetKernelArg(k, i, size, p);
}
int main(void) {
    cl_program p = build("k.cl", NULL), wide = build("k.cl", "-D WIDE");
    cl_mem x = clCreateBuffer(context, CL_MEM_READ_WRITE, 1024, NULL, NULL);
    int n = 4, i = 0; cl_long big = 4; float by = 2; size_t items = 256, half = 32, whole = 64;
    cl_kernel k = clCreateKernel(p, "scale", NULL), t = clCreateKernel(p, "tile", NULL);
    CHECK(!clCreateKernel(p, "scael", NULL));  // ! launch-target
    CHECK(put(k, i++, sizeof x, &x));
    CHECK(put(k, i++, sizeof big, &big));  // ! launch-type
    CHECK(put(k, i++, sizeof by, &by));
    CHECK(put(k, i++, sizeof by, &by));  // ! launch-arity
    CHECK(clSetKernelArg(t, 0, sizeof x, &x));  // ! launch-address-space
    CHECK(clSetKernelArg(t, 0, 64, NULL));
    CHECK(RUN(t, NULL));  // ! launch-arity
    cl_kernel f = clCreateKernel(p, "fixed", NULL);
    CHECK(clSetKernelArg(f, 0, sizeof x, &x));
    CHECK(RUN(f, &whole));
    CHECK(RUN(f, &half));  // ! launch-size
    CHECK(clSetKernelArg(clCreateKernel(p, "count", NULL), 0, sizeof n, &n));
    CHECK(clSetKernelArg(clCreateKernel(wide, "count", NULL), 0, sizeof big, &big));
    CHECK(clSetKernelArg(clCreateKernel(wide, "count", NULL), 0, sizeof n, &n));  // ! launch-type
    struct { char tag; float weights[4]; } packed = {0};
    struct { char tag; cl_float4 weights; } aligned = {0};
    cl_kernel b = clCreateKernel(p, "blend", NULL);
    CHECK(clSetKernelArg(b, 0, sizeof aligned, &aligned));
    CHECK(clSetKernelArg(b, 0, sizeof packed, &packed));  // ! launch-layout
    return clFinish(queue);
}
"""
SILENT = """#include "common.h"
#include "state.h"
void run(struct state *s, int which, cl_mem x) {
    int n = 1; short little = 1; cl_long big = 1; float by = 1, four[4];
    clSetKernelArg(s->scale, 1, sizeof(int), &by);  // ! launch-type
    clSetKernelArg(s->scale, 1, sizeof(int), &little);  // ! launch-overread
    clSetKernelArg(s->scale, 1, sizeof(int), &big);  // ! launch-narrowing
    clSetKernelArg(s->scale, 2, sizeof(float), &four[1]);
    clSetKernelArg(shared, 1, 64, NULL);  // ! launch-address-space
    cl_kernel either = which ? s->scale : shared;
    if (which) clSetKernelArg(either, 2, sizeof by, &by);
    clSetKernelArg(either, 3, sizeof by, &by);  // ! launch-arity
    for (int i = 0; i < 2; i++)
        clSetKernelArg(s->all[i], 0, sizeof x, &x);  // ! launch-address-space
    clSetKernelArg(from_elsewhere(), 0, sizeof n, &n);  // ?
#ifdef EXTRAS
    clSetKernelArg(s->scale, 2, sizeof n, &n);  // ! launch-type
#endif
}
"""
CREATOR = """#include "common.h"
#include "state.h"
cl_kernel shared;
void start(struct state *s) {
    char options[64];
    sprintf(options, "-DUNUSED=%d", 4);
    cl_program p = build("./k.cl", options);
    const char *names[] = {"scale", "tile"};
    for (int i = 0; i < 2; i++) s->all[i] = clCreateKernel(p, names[i], NULL);
    s->scale = clCreateKernel(p, "scale", NULL);
    shared = clCreateKernel(p, "tile", NULL);
}
"""
STATE = """struct state { cl_kernel scale, all[2]; };
extern cl_kernel shared;
cl_kernel from_elsewhere(void);
"""
BINDINGS = """#include <CL/opencl.hpp>
#include <fstream>
#include <map>
#include <sstream>
template <class... T> void set_all(cl::Kernel &k, const T &...values) {
    int i = 0;
    (k.setArg(i++, values), ...);
}
class Solver {
    cl::Kernel tile;
    std::map<std::string, cl::Kernel> named;
public:
    Solver(cl::Program &p) : tile(p, "tile") { named["scale"] = cl::Kernel(p, "scale"); }
    void step(cl::Buffer x) {
        tile.setArg(0, cl::Local(64));
        tile.setArg(1, cl::Local(64));  // ! launch-address-space
        named["scale"].setArg(2, 1.0);  // ! launch-type
    }
};
int main() {
    std::ifstream file("k.cl");
    std::stringstream text;
    text << file.rdbuf();
    cl::Context context(CL_DEVICE_TYPE_ALL);
    cl::CommandQueue queue(context);
    cl::Program p(context, text.str());
    p.build((std::string("-D") + "WIDE").c_str());
    cl::Buffer x(context, CL_MEM_READ_WRITE, 1024);
    cl::Kernel k(p, "scale"), count(p, "count"), fixed(p, "fixed");
    cl::Kernel(p, "lost");  // ! launch-target
    set_all(k, x, 4, 2.f);
    set_all(k, x, 4.f, 2.f);  // ! launch-type
    count.setArg(0, 4);  // ! launch-type
    auto set = [&](int i) { count.setArg(i, 4L); };
    set(0);
    set(1);  // ! launch-arity
    queue.enqueueNDRangeKernel(k, cl::NullRange, cl::NDRange(256));
    queue.enqueueNDRangeKernel(fixed, cl::NullRange, 256, 64);  // ! launch-arity
    cl::KernelFunctor<cl::Buffer> call(p, "fixed");
    call(cl::EnqueueArgs(queue, cl::NDRange(256), cl::NDRange(32)), x);  // ! launch-size
    Solver(p).step(x);
}
"""
SMALL = """#include "common.h"
void run(cl_mem x) {
    cl_kernel k = clCreateKernel(build("k.cl", ""), "tile", NULL);
    size_t items = 1024, group = 128;
    clSetKernelArg(k, 0, 40000, NULL);
    clSetKernelArg(k, 1, sizeof x, &x);
    RUN(k, &group);
}
"""


def write(folder, **files):
    for name, text in {"k_cl": KERNELS, "common_h": COMMON, **files}.items():
        path = folder / ".".join(name.rsplit("_", 1))
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    return folder


def marked(folder, mark=r"// ! (\S+)"):
    return {
        (path.name, number, rule)
        for path in folder.glob("*.c*")
        for number, line in enumerate(path.read_text().splitlines(), 1)
        for rule in re.findall(mark, line)
    }


def places(findings):
    return {(Path(f.at.path).name, f.at.line, f.rule) for f in findings}


def audit(folder, **options):
    return kernvet.audit(folder, db=folder / "cache.db", ignore=["not-audited"], **options)


@pytest.mark.parametrize(
    "files",
    [
        {"host_c": REFUSED},
        {"host_cpp": REFUSED},
        {"host_cpp": BINDINGS},
        {
            "host_cpp": re.sub(r"<CL/\w+\.hpp>", '"cl.hpp"', BINDINGS),
            "cl_hpp": "#ifndef CL_HPP_\n#define CL_HPP_\nvoid f() { clSetKernelArg(k); }\n#endif",
        },
        {"run_c": SILENT, "start_c": CREATOR, "state_h": STATE, "other_c": "not C at all"},
    ],
    ids=["c", "c++", "bindings", "copy-of-bindings", "across-files"],
)
def test_faults_are_found_where_they_are_marked(tmp_path, files):
    report = audit(write(tmp_path, **files))
    assert places(report.findings) == marked(tmp_path)
    assert {at[:2] for at in places(report.undecided)} == {
        at[:2] for at in marked(tmp_path, r"// \?")
    }
    assert report.formats.get("c", 0) == sum(
        name.endswith("_c") for name in files.keys() - {"other_c"}
    )
    assert audit(tmp_path) == report


def test_oclgrind_refuses_the_same_calls(tmp_path):
    write(tmp_path, host_c=REFUSED)
    subprocess.run(
        [tool("cc"), "-w", "host.c", "-o", "host", "-l:libOpenCL.so.1"], cwd=tmp_path, check=True
    )
    run = subprocess.run([tool("oclgrind"), "./host"], cwd=tmp_path, capture_output=True, text=True)
    # Against the specification, Oclgrind takes a value for a local parameter.
    refused = {line for _, line, rule in marked(tmp_path) if rule != "launch-address-space"}
    assert {*map(int, run.stdout.split())} == refused


def test_a_change_to_any_file_is_seen(tmp_path):
    before = places(audit(write(tmp_path, run_c=SILENT, start_c=CREATOR, state_h=STATE)).findings)
    (tmp_path / "start.c").write_text(CREATOR.replace('(p, "tile"', '(p, "scale"'))
    (tmp_path / "k.cl").write_text(KERNELS.replace("int n, float by", "float n, float by"))
    warm = audit(tmp_path)
    assert places(warm.findings) != before
    assert warm == kernvet.audit(tmp_path, db=":memory:", ignore=["not-audited"])


def test_devices_judge_each_launch(tmp_path):
    write(
        tmp_path, host_c=SMALL, d_yaml="{name: d, max_work_group_size: 64, local_mem_size: 32768}"
    )
    assert places(audit(tmp_path, profiles=[tmp_path / "d.yaml"]).findings) == {
        ("host.c", 7, "device-work-group-size"),
        ("host.c", 7, "device-local-memory"),
    }


def test_a_mapping_declares_wrappers(tmp_path):
    host = """cl_kernel make(const char *name);
void give(cl_kernel, const void *, size_t, int);
void run(double by) { give(make("scale"), &by, sizeof by, 2); }  // ! launch-type
"""
    rules = """mappings:
  host_api:
    make: create_kernel(name)
    give: set_argument(kernel, value, size, index)
"""
    write(tmp_path, host_c="#include <CL/cl.h>\n" + host, kernvet_yaml=rules)
    assert places(audit(tmp_path).findings) == marked(tmp_path)
    write(tmp_path, kernvet_yaml="mappings: {host_api: {make: create_kernel(title)}}")
    with pytest.raises(kernvet.KernvetError, match="'title'"):
        audit(tmp_path)


def test_a_compile_database_gives_macros_and_runs_nothing(tmp_path):
    host = """#include "common.h"
void run(REAL by) {
    cl_kernel k = clCreateKernel(build("k.cl", ""), "scale", 0);
    clSetKernelArg(k, 2, sizeof by, &by);  // ! launch-type
}"""
    flags = f"-DREAL=double -fplugin=./missing.so -MD -MF {tmp_path}/written -include /dev/zero"
    command = {"directory": str(tmp_path), "file": "host.c", "command": f"cc {flags} host.c"}
    write(tmp_path, host_c=host, compile_commands_json=json.dumps([command]))
    assert places(audit(tmp_path).findings) == marked(tmp_path)
    assert not (tmp_path / "written").exists()


def test_nothing_is_taken_from_outside_the_project(tmp_path):
    (tmp_path / "secret.h").write_text('"hunter2"')
    host = SMALL.replace('"tile"', '\n#include "../secret.h"\n')
    (tmp_path / "project" / ".git").mkdir(parents=True)
    report = audit(write(tmp_path / "project", host_c=host))
    assert not report.findings
    assert {finding.at.line for finding in report.undecided} == {7, 8}
    assert "hunter2" not in repr(report)


@pytest.mark.parametrize(
    ("is_changed", "rules", "severity"),
    [
        (True, "{}", "note"),
        (False, "{}", "error"),
        (True, "define: {is_public(k): 'True'}", "error"),
    ],
)
def test_a_change_that_every_host_follows_is_not_breaking(tmp_path, is_changed, rules, severity):
    wider = KERNELS.replace("global int *data", "global int *data, ulong n")
    host = (
        SMALL.replace("    RUN", "    clSetKernelArg(k, 2, 8, &items);\n    RUN")
        if is_changed
        else SMALL
    )
    old = write(tmp_path / "old", host_c=SMALL)
    new = write(tmp_path / "new", host_c=host, k_cl=wider, kernvet_yaml=rules)
    changes = kernvet.diff(str(old), str(new)).findings
    assert [(change.rule, change.severity) for change in changes] == [("param-added", severity)]
    kernvet.diff(str(old), str(new), write_baseline=tmp_path / "known.json")
    assert not kernvet.diff(str(old), str(new), baseline=tmp_path / "known.json").findings


def test_a_header_outside_the_audited_folder_is_found():
    write(Path(), kernvet_yaml="version: 1\n")
    write(Path("include"), sizes_h='#include "count.h"\n', count_h="typedef long count_t;\n")
    body = """int main() { count_t n = 1;
        cl_kernel k = clCreateKernel(build("k.cl", ""), "scale", NULL);
        clSetKernelArg(k, 1, sizeof n, &n); }"""
    write(Path("src/gpu"), host_c=f'{COMMON}#include "sizes.h"\n{body}')
    assert [each.rule for each in kernvet.audit("src/gpu").at_least("error")] == ["launch-type"]
