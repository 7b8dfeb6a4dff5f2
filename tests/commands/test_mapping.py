from pathlib import Path

import pytest

import kernvet
from support import cli, disassembled, found, write

OPENCL = "#spirv.target_env<#spirv.vce<v1.0, [Kernel], []>, #spirv.resource_limits<>>"
VULKAN = OPENCL.replace("Kernel", "Shader")
LAUNCH = "gpu.launch_func @{}::@k blocks in (%n, %n, %n) threads in (%n, %n, %n) args(%a : !t)"


def gpu_module(name, target):
    return f"gpu.module @{name} [{target}] {{\n gpu.func @k(%a: !t) kernel {{ gpu.return }}\n}}"


def program(modules, launched):
    launches = "\n".join(map(LAUNCH.format, launched))
    host = f"func.func @host(%a: !t, %n: index) {{\n{launches}\n}}" if launched else ""
    body = "\n".join([*(gpu_module(*module) for module in modules.items()), host])
    return write(
        "p.mlir", f"!t = memref<4xf32>\nmodule attributes {{gpu.container_module}} {{\n{body}\n}}"
    )


def test_one_entry_of_a_mapping_changes_audit_map_and_emit():
    write("k.mlir", "gpu.module @m {\n gpu.func @k(%a: memref<4xf32, 2>) kernel { gpu.return }\n}")
    write("kernvet.yaml", "target: opencl")
    assert found("k.mlir") == [("unmapped-memory-space", 2)]
    assert cli("map", "k.mlir").exit_code == cli("emit", "k.mlir", "-o", "k.spv").exit_code == 1
    for storage_class in "CrossWorkgroup", "UniformConstant":
        write(
            "kernvet.yaml",
            f"target: opencl\nmappings: {{storage_class: {{opencl: {{2: {storage_class}}}}}}}",
        )
        assert found("k.mlir") == []
        assert (
            f"memref<4xf32, #spirv.storage_class<{storage_class}>>" in cli("map", "k.mlir").stdout
        )
        assert f"OpTypePointer {storage_class} %float" in disassembled(
            kernvet.emit("k.mlir")[0].data
        )


def test_only_the_spaces_change():
    template = (
        b"\xef\xbb\xbf// caf\xe9 memref<1xi8>\r\n#s = 3\r\n"
        b"func.func private @f(memref< 4xf32 , %b >, tensor<2xmemref<i8%b>, memref<i8>>,\r\n"
        b"\t!my.box<memref<i8>>, memref<2xi8, strided<[2], offset: 1>%b // , 3>\r\n >)"
    )
    Path("k.mlir").write_bytes(template % (b"#s", b"", b""))
    buffer = b", #spirv.storage_class<StorageBuffer>"
    assert kernvet.map_spaces("k.mlir") == template % (
        b"#spirv.storage_class<Workgroup>",
        buffer,
        buffer,
    )


def test_the_assumed_target_is_said():
    write("k.mlir", "func.func private @f(memref<4xf32>)")
    assert "Vulkan is assumed" in cli("map", "k.mlir").stderr
    assert cli("map", "k.mlir", "--target", "vulkan").stderr == ""


def test_a_host_takes_the_target_of_the_modules_that_it_launches():
    assert b"!t = memref<4xf32, #spirv.storage_class<CrossWorkgroup>>" in kernvet.map_spaces(
        program({"a": OPENCL}, "a")
    )


def test_launches_of_two_targets_are_refused_by_name():
    with pytest.raises(kernvet.KernvetError, match=r"@b is for vulkan.*@a, which is for opencl"):
        kernvet.map_spaces(program({"a": OPENCL, "b": VULKAN}, "ab"))


def test_an_alias_that_two_targets_share_is_refused():
    with pytest.raises(
        kernvet.KernvetError, match=r"p\.mlir:1: .*CrossWorkgroup for opencl and StorageBuffer"
    ):
        kernvet.map_spaces(program({"a": OPENCL, "b": VULKAN}, ""))
