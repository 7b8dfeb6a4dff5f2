"""The translation to OpenCL C, on SPIR-V that we did not emit."""

import runpy
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import kernvet
from kernvet.engine.runtime.devices import all_devices, choose_device
from kernvet.engine.runtime.translation import Untranslatable, translate
from kernvet.engine.spirv.binary import decode
from support import CASES, CHECKOUT, assert_valid_spirv, call, write

MIXTURE = CHECKOUT / "tests/programs/mixture.cl"


def assembled(body, name="k", capabilities="Float16"):
    """A kernel whose %in and %out point to floats, and %halves to 16-bit ones."""
    declared = "\n".join(f"OpCapability {c}" for c in f"Addresses Kernel {capabilities}".split())
    text = f"""{declared}
        OpMemoryModel Physical64 OpenCL
        OpEntryPoint Kernel %k "{name}"
        OpName %in "{name}"
        %void = OpTypeVoid
        %float = OpTypeFloat 32
        %half = OpTypeFloat 16
        %floats = OpTypePointer CrossWorkgroup %float
        %shorts = OpTypePointer CrossWorkgroup %half
        %signature = OpTypeFunction %void %floats %floats %shorts
        %k = OpFunction %void None %signature
        %in = OpFunctionParameter %floats
        %out = OpFunctionParameter %floats
        %halves = OpFunctionParameter %shorts
        %start = OpLabel
        %x = OpLoad %float %in
        {body}
        OpReturn
        OpFunctionEnd"""
    call("spirv-as", "--target-env", "spv1.0", write("k.spvasm", text), "-o", "k.spv")
    assert_valid_spirv(data := Path("k.spv").read_bytes())
    return data


@pytest.fixture
def translating(opencl):
    devices = all_devices()
    chosen = [str(device) for device in devices if not device.spirv_versions]
    return chosen[0] if chosen else pytest.skip("needs a device that takes no SPIR-V")


def test_clangs_binary_equals_the_source(translating):
    options = ["--target=spirv64", "-cl-std=CL1.2", "-O1", "-c", "-fintegrated-objemitter"]
    compiled = call("clang-22", *options, MIXTURE, "-o", "k.spv")
    assert compiled.returncode == 0, compiled.stderr.decode()
    numbers = np.random.default_rng(0).integers(-(2**31) + 1, 2**31, 32).astype("i4")
    args = [numbers, np.zeros((32, 16), "i4"), np.zeros((32, 4), "f4"), (-3, (0.5, 2, 3))]
    ours, theirs = (
        kernvet.run(path, "k", args, grid=4, block=8, device=translating).arrays
        for path in ("k.spv", MIXTURE)
    )
    assert np.count_nonzero(theirs[1]) > 300
    for index in 1, 2:
        np.testing.assert_array_equal(ours[index], theirs[index])


def test_a_product_is_rounded_before_it_is_added(translating):
    assembled("""%y = OpLoad %float %out
        %square = OpFMul %float %x %x
        %rest = OpFSub %float %square %y
        OpStore %out %rest""")
    x = np.float32([1 + 2**-12 + 2**-20])
    args = [x, x * x, np.zeros(1, "f2")]
    assert kernvet.run("k.spv", "k", args, grid=1, block=1, device=translating).arrays[1] == 0


def test_halves_are_rounded_at_each_step(translating):
    assembled("""%a = OpFConvert %half %x
        %b = OpLoad %half %halves
        %sum = OpFAdd %half %a %b
        %product = OpFMul %half %sum %a
        OpStore %halves %product""")
    kernel = kernvet.build("k.spv", "k", device=translating)
    for x, y in [(1e-6, 0.5), (300, 1), *np.random.default_rng(0).normal(size=(20, 2))]:
        x, y = np.float32([x]), np.float16([y])
        with np.errstate(over="ignore"):
            expected = (x.astype("f2") + y) * x.astype("f2")
        assert kernel(x, x, y, grid=1, block=1).arrays[2] == expected


@pytest.mark.parametrize("name", runpy.run_path(CASES / "run/cases.py")["CASES"])
def test_clang_accepts_the_translation_for_nvidias_target(name):
    [binary] = kernvet.emit(CASES / f"run/{name}.mlir")
    text = translate(decode(binary.data), name).text
    options = "-x cl -cl-std=CL1.2 --target=nvptx64-nvidia-nvcl -Werror -fsyntax-only -"
    compiled = call("clang-22", *options.split(), stdin=text.encode())
    assert compiled.returncode == 0, compiled.stderr.decode()


def test_no_name_reaches_the_compiler():
    name = "*/ float kernel(); #error"
    assert "error" not in translate(decode(assembled("OpStore %out %x", name)), name).text


def test_an_unknown_instruction_is_named():
    binary = assembled("%small = OpFMod %float %x %x")
    with pytest.raises(Untranslatable, match="OpFMod is not supported"):
        translate(decode(binary), "k")


def test_a_missing_feature_is_named(opencl, monkeypatch):
    plain = replace(choose_device(), extensions=())
    monkeypatch.setattr("kernvet.engine.runtime.launch.choose_device", lambda _: plain)
    assembled("", capabilities="Float64 Float16")
    with pytest.raises(kernvet.KernvetError, match=r"Float64, but .* lacks cl_khr_fp64"):
        kernvet.build("k.spv", "k")
