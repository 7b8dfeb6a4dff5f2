"""Choosing among devices, and the tests that run kernels, again on each other kind of device."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

import kernvet
from kernvet.engine.runtime.devices import all_devices, choose_device
from support import CASES, CHECKOUT, TOOLS, cli, missing

ON_EVERY_DEVICE = [
    "runtime/test_run_cases.py",
    "runtime/test_run_kernels.py",
    "backend/test_random_kernels.py",
]
POCL = "Portable Computing Language"


def in_own_process(*args, **environment):
    """Two builds of PoCL cannot share a process, and the loader reads its settings once."""
    command, environment = [sys.executable, *map(str, args)], os.environ | environment
    return subprocess.run(command, env=environment, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("vendors", "spirv"),
    [(TOOLS / "pocl-cpu/etc/OpenCL/vendors", "up to"), (Path("/etc/OpenCL/vendors"), "none")],
    ids=["pocl-with-spirv", "pocl-through-the-translation"],
)
def test_kernels_run_on_pocl(vendors, spirv):
    environment = {"OCL_ICD_VENDORS": str(vendors), "KERNVET_DEVICE": POCL}
    entries = in_own_process(CHECKOUT / "cli.py", "devices", **environment).stdout.split("\n\n")
    if not any("which run uses" in entry and f"   {spirv}" in entry for entry in entries):
        missing(f"PoCL in {vendors}")
    tests = [CHECKOUT / "tests" / name for name in ON_EVERY_DEVICE]
    options = ["-q", "-p", "no:cacheprovider", "-k", "not binary_is_valid and not is_explained"]
    result = in_own_process("-m", "pytest", *options, *tests, **environment)
    assert result.returncode == 0, result.stdout[-8000:]


def test_a_device_is_chosen_by_number_kind_or_name(opencl, monkeypatch):
    monkeypatch.delenv("KERNVET_DEVICE", raising=False)
    first, last = all_devices()[0], all_devices()[-1]
    assert choose_device() == choose_device(first.kind.lower()) == first
    assert choose_device(str(len(all_devices()) - 1)) == last
    assert str(choose_device(str(last).upper())) == str(last)
    with pytest.raises(kernvet.KernvetError, match="no OpenCL device matches '9'; choose from 0: "):
        choose_device("9")


def test_an_exported_device_is_a_profile(opencl):
    assert cli("devices", "--export", "device.yaml").exit_code == 0
    profile = yaml.safe_load(Path("device.yaml").read_text())
    assert profile["local_mem_size"] == choose_device().handle.local_mem_size
    assert cli("audit", CASES / "run/matmul_tiled.mlir", "--profile", "device.yaml").exit_code == 0


def test_without_a_device_the_job_fails(monkeypatch):
    monkeypatch.setattr("kernvet.engine.runtime.devices.all_devices", list)
    result = cli("run", CASES / "run/host_pipeline.mlir")
    assert (result.exit_code, result.stdout) == (2, "")
    assert "there is no OpenCL device" in result.stderr


def test_a_run_warns_of_nothing_and_leaves_no_cache_of_pyopencl(opencl, tmp_path):
    example, cache = CHECKOUT / "examples/run_saxpy.py", tmp_path / "cache"
    result = in_own_process("-W", "error", example, XDG_CACHE_HOME=str(cache))
    assert (result.returncode, result.stderr) == (0, "")
    assert not list(cache.glob("py*"))
