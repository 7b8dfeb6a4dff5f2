from support import found, write

HEAD = """
OpCapability Addresses OpCapability Kernel OpCapability Pipes OpCapability DeviceEnqueue
OpCapability GenericPointer OpMemoryModel Physical64 OpenCL OpEntryPoint Kernel %k "{name}"
%void = OpTypeVoid %float = OpTypeFloat 32 %bool = OpTypeBool %int = OpTypeInt 32 0
%two = OpConstant %int 2 %pair = OpTypeArray %float %two %sampler = OpTypeSampler
%global = OpTypePointer CrossWorkgroup %float
"""
ALLOWED = [
    "Queue",
    "Pipe ReadOnly",
    "Image %void 2D 0 0 0 0 Unknown ReadOnly",
    "Struct %pair %global",
    "Pointer CrossWorkgroup %bool",
    "Pointer Workgroup %float",
    "Pointer UniformConstant %float",
]
FORBIDDEN = [
    "Event",
    "ReserveId",
    "Array %int %two",
    "Vector %bool 2",
    "Struct %int %bool",
    "Struct %sampler",
    "Pointer Function %float",
    "Pointer Generic %float",
]


def kernel(types, name="k"):
    ids = [f"%t{n}" for n in range(len(types))]
    lines = [f"{id_} = OpType{type_}" for id_, type_ in zip(ids, types, strict=True)]
    lines += [f"%f = OpTypeFunction %void {' '.join(ids)}", "%k = OpFunction %void None %f"]
    lines += [f"{id_}_value = OpFunctionParameter {id_}" for id_ in ids]
    lines += ["%entry = OpLabel OpReturn OpFunctionEnd"]
    return write(f"{name}.spvasm", HEAD.format(name=name) + "\n".join(lines))


def test_what_the_opencl_environment_allows_passes():
    assert found(kernel(ALLOWED)) == []


def test_each_forbidden_parameter_is_one_finding():
    assert [rule for rule, _ in found(kernel(FORBIDDEN))] == ["kernel-param"] * len(FORBIDDEN)


def test_the_kernel_of_a_block_may_take_a_generic_pointer():
    assert found(kernel(["Pointer Generic %float"], "__run_block_invoke_kernel")) == []
