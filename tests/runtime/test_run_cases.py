"""The execution cases, on the default device. test_run_devices.py repeats them on the others."""

import re
import runpy

import numpy as np
import pytest

import kernvet
from kernvet.engine.runtime.devices import all_devices, choose_device
from support import CASES, CHECKOUT, assert_valid_spirv, call, cli, corpus

RUN = CASES / "run"
BUILDERS = runpy.run_path(RUN / "cases.py")["CASES"]


def assert_matches_check_lines(path, *options):
    result = cli("run", path, *options)
    assert result.exit_code == 0, result.output
    checked = call("FileCheck-22", path, stdin=result.stdout_bytes)
    assert checked.returncode == 0, f"{path}\n{checked.stderr.decode()}"
    assert "[ALLCLOSE: FALSE]" not in result.stdout


@pytest.mark.parametrize("name", BUILDERS)
def test_binary_is_valid(name):
    [binary] = kernvet.emit(RUN / f"{name}.mlir")
    assert_valid_spirv(binary.data)


@pytest.mark.parametrize("name", BUILDERS)
def test_values_match_numpy(name, opencl):
    kernel = kernvet.build(RUN / f"{name}.mlir", name)
    assert (kernel.route == "SPIR-V") == bool(kernel.device.spirv_versions)
    for seed in range(3):
        case = BUILDERS[name](np.random.default_rng(seed))
        before = [np.copy(arg) for arg in case.args]
        launched = kernel(*case.args, grid=case.grid, block=case.block)
        assert set(case.expected) <= set(launched.arrays)
        for index, array in launched.arrays.items():
            np.testing.assert_array_equal(case.args[index], before[index])
            if index in case.expected and array.dtype.kind == "f":
                np.testing.assert_allclose(array, case.expected[index], case.rtol, case.atol)
            else:
                expected = case.expected.get(index, before[index])
                np.testing.assert_array_equal(array, expected, strict=True)


@pytest.mark.parametrize("name", ["host_pipeline", "host_address_space"])
def test_program_matches_its_check_lines(name, opencl):
    assert_matches_check_lines(RUN / f"{name}.mlir")


def test_launches_see_views_tokens_and_later_stores(opencl):
    finished = kernvet.run_program(CHECKOUT / "tests/programs/launch_tour.mlir")
    assert finished.output.splitlines()[1:] == ["[[1,   3,   1], ", " [1,   21,   1]]"]
    assert [(k.name, k.launches) for k in finished.kernels] == [("@kernels::@increment", 2)]


@pytest.mark.parametrize("options", [(), ("--spirv-modules",)], ids=["gpu", "spirv"])
def test_imex_programs_match_their_check_lines(options, opencl):
    programs = [
        path
        for path in corpus("*.mlir", "imex/SPIRV")
        if path.parent.name == "SPIRV" and not re.search("(?i)bf16|printf", path.read_text())
    ]
    assert len(programs) == 15
    device = choose_device()
    for path in programs:
        # The spirv dialect computes in halves, where the gpu dialect only stores them.
        needs_halves = options and "F16" in path.name and device.spirv_versions
        if needs_halves and "cl_khr_fp16" not in device.extensions:
            assert "lacks cl_khr_fp16" in cli("run", path, *options).stderr
        else:
            assert_matches_check_lines(path, *options)


def test_imex_integration_programs_match_their_check_lines(opencl):
    for path in corpus("*.mlir", "imex/Integration/Dialect/Gpu"):
        assert_matches_check_lines(path)


PRINTED = {
    "dense-resource": "[1,  2]",
    "gpu-launch": "ran",
    "host-powf": "inf\n0",
    "host-vector": "[1,  2,  3,  4]",
    "private5": "[0,  1,  2,  3]",
    "temp-alloc": "[0,  1,  2,  3]",
    "view-offset": "[1,  12,  30,  77,  77,  6]",
}


@pytest.mark.parametrize("name", PRINTED)
def test_a_program_as_compilers_write_it_prints_its_result(name, opencl):
    output = kernvet.run_program(CASES / f"backend/{name}.mlir").output
    assert output.rstrip().endswith(PRINTED[name])


def test_a_global_may_be_complex():
    text = (CASES / "backend/complex-global.mlir").read_text()
    type_ = "memref<1xcomplex<f32>>"
    text = text.replace("@main()", f"@main() -> {type_}").replace("return", f"return %z : {type_}")
    [result] = kernvet.run_program(kernvet.Source(text, "k.mlir")).results
    assert result.tolist() == [1 + 2j]


@pytest.mark.parametrize("name", ["bf16", "nan-table", "subgroup", "vector-2d"])
def test_a_kernel_as_compilers_write_it_builds(name, opencl):
    path = CASES / f"backend/{name}.mlir"
    [binary] = kernvet.emit(path)
    assert_valid_spirv(binary.data)
    for device in all_devices():
        assert kernvet.build(path, binary.kernels[0].name, device=str(device)).route
