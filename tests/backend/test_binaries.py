"""What a binary says of its kernels, and the `emit` command."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
from backend.harness import Kernels, assert_valid

import kernvet
from kernvet.engine.spirv.binary import decode
from support import CASES, CHECKOUT, assert_valid_spirv, cli, corpus, disassembled, write

SIGNATURES = """
gpu.module @m {
  gpu.func @k(%a: memref<?x4xf32> {llvm.noalias}, %b: memref<4xi32, 4>, %n: i32,
              %c: memref<8xvector<4xf32>, 3>, %d: memref<f32> {llvm.readonly})
      kernel attributes {known_block_size = array<i32: 4, 2, 1>} {
    gpu.return
  }
  gpu.func @hinted(%x: f64, %h: memref<2xi16>)
      kernel attributes {gpu.known_block_size = array<i32: 4, 2, 1>} {
    gpu.return
  }
}
"""
BINDINGS = """
gpu.module @m {
  gpu.func @k(%rows: memref<?x3xi16>, %n: index, %table: memref<6xf32, 4>,
              %pushed: memref<2xf32, 7>,
              %flags: memref<4xi1> {spirv.interface_var_abi = #spirv.interface_var_abi<(2, 5)>})
      kernel attributes {
        spirv.entry_point_abi = #spirv.entry_point_abi<workgroup_size = [8, 4, 1]>} {
    %a = memref.load %table[%n] : memref<6xf32, 4>
    %b = memref.load %pushed[%n] : memref<2xf32, 7>
    %less = arith.cmpf olt, %a, %b : f32
    memref.store %less, %flags[%n] : memref<4xi1>
    gpu.return
  }
}
"""


def lines_of(binary):
    return [" ".join(line.split()) for line in disassembled(binary.data).splitlines()]


def declared(lines, instruction):
    return [line.split(" ", 1)[1] for line in lines if line.startswith(instruction)]


@pytest.fixture(scope="module")
def signatures():
    return Kernels(SIGNATURES)


def test_parameters_have_their_classes_names_and_attributes(signatures):
    lines = lines_of(signatures.binary("k"))
    assert [line for line in lines if "OpFunctionParameter" in line] == [
        "%a = OpFunctionParameter %_ptr_CrossWorkgroup_float",
        "%b = OpFunctionParameter %_ptr_UniformConstant__arr_uint_ulong_4",
        "%n = OpFunctionParameter %uint",
        "%c = OpFunctionParameter %_ptr_Workgroup__arr_v4float_ulong_8",
        "%d = OpFunctionParameter %_ptr_CrossWorkgroup_float",
        "%a_size0 = OpFunctionParameter %ulong",
    ]
    assert declared(lines, "OpDecorate") == ["%a FuncParamAttr NoAlias", "%d FuncParamAttr NoWrite"]
    assert re.findall(r'OpString "(.*)"', "\n".join(lines)) == [
        "kernel_arg_type.k.float*,int*,int,float4*,float*,ulong,",
        "kernel_arg_type_qual.k.restrict,const,,,,,",
    ]


@pytest.mark.parametrize(
    ("name", "capabilities", "modes"),
    [
        ("k", "Addresses Int64 Kernel", ["LocalSize 4 2 1"]),
        ("hinted", "Addresses Float64 Int16 Int64 Kernel", []),
    ],
)
def test_a_binary_declares_no_more_than_it_needs(name, capabilities, modes, signatures):
    lines = lines_of(signatures.binary(name))
    assert declared(lines, "OpCapability") == capabilities.split()
    assert [mode.split(" ", 1)[1] for mode in declared(lines, "OpExecutionMode")] == modes
    assert "; Version: 1.0" in lines
    assert declared(lines, "OpExtension") == []


def test_the_rules_decide_classes_and_type_names():
    write(
        "k.mlir", "gpu.module @m {\n gpu.func @k(%a: memref<4xf32, 2>) kernel {\n gpu.return\n}\n}"
    )
    with pytest.raises(kernvet.Refused):
        kernvet.emit("k.mlir")
    rules = (
        "mappings: {storage_class: {opencl: {2: Workgroup}}}\ndefine: {arg_type(p): '\"real*\"'}"
    )
    write("kernvet.yaml", f"version: 1\n{rules}")
    text = "\n".join(lines_of(*kernvet.emit("k.mlir")))
    assert "%a = OpFunctionParameter %_ptr_Workgroup__arr_float_ulong_4" in text
    assert '"kernel_arg_type.k.real*,"' in text


@pytest.mark.parametrize(
    ("flags", "is_off"), [("", True), ("fastmath<nnan>", True), ("fastmath<contract>", False)]
)
def test_products_are_fused_only_where_the_source_allows(flags, is_off):
    body = f"%y = arith.mulf %x, %x {flags} : f32\ngpu.return"
    [binary] = kernvet.emit(
        write("k.mlir", f"gpu.module @m {{\ngpu.func @k(%x: f32) kernel {{\n{body}\n}}\n}}")
    )
    assert ("ContractionOff" in disassembled(binary.data)) == is_off


def test_vulkan_parameters_are_blocks_with_bindings():
    lines = lines_of(Kernels(BINDINGS, "vulkan").binary("k"))
    decorations = declared(lines, "OpDecorate")
    assert [d for d in decorations if re.search("Binding|DescriptorSet [^0]", d)] == [
        "%rows Binding 0",
        "%n Binding 1",
        "%table Binding 2",
        "%flags DescriptorSet 2",
        "%flags Binding 5",
    ]
    assert [int(d.split()[-1]) for d in decorations if "ArrayStride" in d] == [2, 4, 16, 4, 1]
    assert re.search(r'GLCompute %\w+ "k"', *declared(lines, "OpEntryPoint"))
    assert declared(lines, "OpExecutionMode")[0].endswith("LocalSize 8 4 1")
    capabilities = "Int16 Int8 Shader StorageBuffer16BitAccess StorageBuffer8BitAccess"
    assert declared(lines, "OpCapability") == capabilities.split()


def test_the_execution_cases_are_valid_for_vulkan():
    paths = [path for path in (CASES / "run").glob("*.mlir") if path.stem != "lower_bound"]
    binaries = kernvet.emit(paths, target="vulkan")
    assert len(binaries) == len(paths) == 13
    for binary in binaries:
        assert binary.target == "vulkan"
        assert_valid(binary)
    with pytest.raises(kernvet.KernvetError, match="needs structured loops"):
        kernvet.emit(CASES / "run", target="vulkan")


def test_the_same_input_gives_the_same_bytes():
    source = Path(__file__).with_name("programs.mlir")
    command = [sys.executable, CHECKOUT / "cli.py", "emit", source, "-o", "-"]
    first, second = (
        subprocess.run(
            command, env={"PYTHONHASHSEED": seed}, capture_output=True, check=True
        ).stdout
        for seed in "12"
    )
    assert first == second
    assert_valid_spirv(first, "spv1.0")


def test_each_module_gets_a_file():
    decorated = CASES / "core/decoration/ok_pointer_parameters.mlir"
    paths = [write(f"{folder}/k.mlir", SIGNATURES) for folder in "ab"]
    result = cli("emit", *paths, decorated, "-o", "out")
    assert (result.exit_code, "OpenCL is assumed" in result.stderr) == (0, True)
    names = sorted(path.name for path in Path("out").iterdir())
    assert names[:2] == ["k.m.spv", "k.m~2.spv"]
    assert_valid_spirv(Path("out", names[2]).read_bytes(), "spv1.5")


def test_one_file_takes_one_module():
    write("k.mlir", SIGNATURES + SIGNATURES.replace("@m", "@other"))
    assert (
        "--module: m (k.mlir:1), other (k.mlir:13)" in cli("emit", "k.mlir", "-o", "k.spv").stderr
    )
    assert "choose from: m (" in cli("emit", "k.mlir", "-o", "k.spv", "--module", "x").stderr
    assert not Path("k.spv").exists()
    assert cli("emit", "k.mlir", "-o", "k.spv", "--module", "other").exit_code == 0
    assert_valid_spirv(Path("k.spv").read_bytes())


def test_the_kernels_of_real_programs_lower():
    files = [p for p in corpus("*.mlir", "imex/SPIRV") if p.parent.name == "SPIRV"]
    files = [p for p in files if not re.search("BF16|printf", p.name)]
    binaries = [b for b in kernvet.emit(files) if not b.module.startswith("__spv__")]
    assert (len(files), len(binaries)) == (15, 32)
    for binary in binaries:
        assert_valid(binary)


@pytest.mark.parametrize(("target", "scope"), [("opencl", 1), ("vulkan", 2)])
def test_an_atomic_on_local_memory_has_the_scope_that_its_environment_demands(target, scope):
    """Device is 1, and Workgroup 2."""
    text = """gpu.module @m {
      gpu.func @k(%n: i32) workgroup(%w: memref<i32, 3>) kernel {
        %old = memref.atomic_rmw addi %n, %w[] : (i32, memref<i32, 3>) -> i32
        gpu.return
      }
    }"""
    instructions = decode(Kernels(text, target).binary("k").data)
    [atomic] = [each for each in instructions if each.name == "OpAtomicIAdd"]
    [constant] = [each for each in instructions if each.result == atomic.operands[1]]
    assert list(constant.operands) == [scope]
