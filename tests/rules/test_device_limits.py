"""A kernel is judged as its device would judge it, whatever its format."""

from pathlib import Path

import pytest

import kernvet
from support import CASES, call, cli, found, write

DEVICE = CASES / "device"
VERDICTS = {
    "constant-count.cl": "device-constant-memory",
    "argument-count.cl": "device-argument-bytes",
    "amdgpu.ll": "device-local-memory",
    "local-param.mlir": "device-local-memory",
    "reduce.mlir": "device-local-memory",
    "tables.mlir": "device-constant-memory",
}


def audit(paths, profile=None, **options):
    report = kernvet.audit(paths, profiles=[profile] if profile else [], db="a.db", **options)
    assert report.undecided == []
    return report.findings


def rules_by_file(findings):
    return sorted((Path(finding.path).name, finding.rule) for finding in findings)


def test_limits_of_a_profile():
    findings = audit([DEVICE / name for name in VERDICTS], "opencl-1.2", target="opencl")
    assert rules_by_file(findings) == sorted(VERDICTS.items())


@pytest.mark.parametrize("name", [name for name in VERDICTS if name.endswith(".mlir")])
def test_source_and_binary_get_one_verdict(name):
    source = write(name, (DEVICE / name).read_text())
    assert cli("emit", source, "--target", "opencl", "-o", "k.spv").exit_code == 0
    first, second = audit([source, "k.spv"], "opencl-3.0", target="opencl")
    assert first.message == second.message


def test_required_sizes_and_records_in_current_spellings():
    paths = [DEVICE / name for name in ("group-size.cir", "reqntid.ll", "record.cir")]
    assert rules_by_file(audit(paths, DEVICE / "gpu-1024.yaml")) == [
        (name, "device-work-group-size") for name in ("group-size.cir", "reqntid.ll", "reqntid.ll")
    ]
    sizes = kernvet.query("p.type.element.size for p in params", paths[2], db="a.db")
    assert sizes == [(8,)]


def test_values_at_a_limit_pass_and_strings_are_no_arguments():
    prints = "".join(f'printf("{n}");' for n in range(9))
    params = ", ".join(f"int a{n}" for n in range(128))
    write("k.cl", f"kernel void k({params}) {{ {prints} }}")
    call("clang-22", "-target", "spir64", "-O0", "-S", "-emit-llvm", "k.cl", "-o", "k.ll")
    assert Path("k.ll").read_text().count("addrspace(2) constant") == 9
    assert audit(["k.cl", "k.ll"], "opencl-1.2") == []


def test_a_target_environment_is_a_device():
    text = (DEVICE / "target-env.mlir").read_text()
    roomy = text.replace("[Shader]", "[Shader, Float64]").replace("= 1024,", "= 32768,")
    write("small.mlir", text)
    write("roomy.mlir", roomy.replace("= 128", "= 1024"))
    write("narrow.mlir", roomy.replace("invocations = 128", "size = [512 : i32, 4 : i32, 4 : i32]"))
    write("host.mlir", text.split("\n")[0] + "\nfunc.func private @f(f64) }")
    assert rules_by_file(audit(".")) == [
        ("narrow.mlir", "device-work-group-size"),
        ("small.mlir", "device-local-memory"),
        ("small.mlir", "device-work-group-size"),
        ("small.mlir", "missing-capability"),
    ]


def test_storing_halves_is_not_computing_with_them():
    mlir = """gpu.module @m {{ gpu.func @k(%m: memref<f16>) kernel {{
        %h = memref.load %m[] : memref<f16>
        %r = {}
        memref.store %h, %m[] : memref<f16>
        gpu.return }} }}"""
    llvm = """define spir_kernel void @k(ptr addrspace(1) %m) {{
        %h = load half, ptr addrspace(1) %m
        %r = {}
        store half %h, ptr addrspace(1) %m
        ret void\n}}"""
    write("stores.mlir", mlir.format("arith.extf %h : f16 to f32"))
    write("computes.mlir", mlir.format("arith.addf %h, %h : f16"))
    write("stores.ll", llvm.format("fpext half %h to float"))
    write("computes.ll", llvm.format("fadd half %h, %h"))
    write("stores.cl", "kernel void k(global half *m) { vstore_half(vload_half(0, &m[1]), 0, m); }")
    assert rules_by_file(audit(".", "opencl-3.0")) == [
        ("computes.ll", "device-feature"),
        ("computes.mlir", "device-feature"),
    ]


def test_declared_capabilities_are_held_against_the_profile():
    listed = "[Kernel, Addresses, Int64Atomics, Float16Buffer]"
    write("k.mlir", f"spirv.module Physical64 OpenCL requires #spirv.vce<v1.0, {listed}, []> {{}}")
    lacking = [f.message.split()[-1] for f in audit("k.mlir", "opencl-3.0-embedded")]
    assert sorted(lacking) == ["cl_khr_int64_base_atomics", "cles_khr_int64"]


SHADER = """
    !image = !spirv.image<f32, Dim2D, NoDepth, Arrayed, MultiSampled, NoSampler, Unknown>
    !ptr = !spirv.ptr<f32, Workgroup>
    spirv.module Logical GLSL450 requires #spirv.vce<v1.3, [Shader], []> {
      spirv.func @f(%i: !image, %at: vector<3xi32>, %t: vector<4xf32>, %c: i1, %p: !ptr) "None" {
        spirv.ImageWrite %i, %at, %t : !image, vector<3xi32>, vector<4xf32>
        %q = spirv.Select %c, %p, %p : i1, !ptr
        spirv.Return
      }
    }
"""
ASSEMBLY = """
    OpCapability Shader
    OpCapability Linkage
    OpMemoryModel Logical GLSL450
    %void = OpTypeVoid
    %bool = OpTypeBool
    %float = OpTypeFloat 32
    %image = OpTypeImage %float 2D 0 1 1 2 Unknown
    %ptr = OpTypePointer Workgroup %float
    %type = OpTypeFunction %void %image %float %bool %ptr
    %f = OpFunction %void None %type
    %i = OpFunctionParameter %image
    %t = OpFunctionParameter %float
    %c = OpFunctionParameter %bool
    %p = OpFunctionParameter %ptr
    %entry = OpLabel
    OpImageWrite %i %t %t
    %q = OpSelect %ptr %c %p %p
    OpReturn
    OpFunctionEnd
"""


@pytest.mark.parametrize(("name", "text"), [("k.mlir", SHADER), ("k.spvasm", ASSEMBLY)])
def test_images_and_variable_pointers_need_capabilities(name, text):
    needed = {f.message.split(",")[0].split()[-1] for f in audit(write(name, text))}
    assert needed == {
        "ImageMSArray",
        "StorageImageMultisample",
        "StorageImageWriteWithoutFormat",
        "VariablePointers",
    }


def test_a_call_that_fits_none_of_several_definitions():
    for path in (CASES / "unseen/two-definitions").glob("*.ll"):
        write(path.name, path.read_text())
    assert found(".") == [("call-signature", 4)]
    write("lib_old.ll", Path("lib_old.ll").read_text().replace("i64 %x", "i32 %x"))
    assert found(".") == []
