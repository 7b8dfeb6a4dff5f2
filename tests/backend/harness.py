"""Compiles the kernels of a text, has `spirv-val` judge each binary, and runs them."""

from dataclasses import replace
from tempfile import TemporaryDirectory

import lavapipe
import numpy as np

from kernvet.engine.commands import gpu_modules
from kernvet.engine.commands.emit import refuse_errors
from kernvet.engine.project import Options, locate
from kernvet.engine.workspace.session import Request, load_plans, open_session
from support import assert_valid_spirv, call, missing, write

ENVIRONMENTS = {"opencl": "opencl2.0", "vulkan": "vulkan1.0"}
ROUTES = ["direct", "translated"]
INT64_ATOMICS = bytes.fromhex("11000200 0c000000")


def modules_of(text, target="opencl"):
    with TemporaryDirectory() as folder:
        project = locate(write(f"{folder}/k.mlir", text), Options(db=":memory:", target=target))
        request = Request(
            visit=lambda s: [*gpu_modules.modules_in(s)], visit_queries=gpu_modules.QUERIES
        )
        with open_session(
            project, load_plans(project), replace(request, is_in_process=True)
        ) as session:
            refuse_errors(session, "compile")
            [modules] = session.snapshot.visited
    return [module for module in modules if isinstance(module, gpu_modules.GpuModule)]


def reprinted(text, *options):
    result = call("mlir-opt-22", *options, stdin=text.encode())
    assert result.returncode == 0, result.stderr.decode()
    return result.stdout.decode()


def device_has(extension):
    from kernvet.engine.runtime.devices import all_devices, choose_device

    return extension in choose_device().extensions if all_devices() else missing("a device")


def device_for(route):
    """The chosen device if it goes this way, or else the first that does."""
    from kernvet.engine.runtime.devices import all_devices, choose_device

    for device in [choose_device(), *all_devices()] if all_devices() else ():
        if bool(device.spirv_versions) == (route == "direct"):
            return str(device)
    return missing(f"a device that takes {'' if route == 'direct' else 'no '}SPIR-V")


def assert_valid(binary):
    """`spirv-val` knows no OpenCL environment with cl_khr_int64_base_atomics."""
    needs_extension = binary.target == "opencl" and INT64_ATOMICS in binary.data[:100]
    assert_valid_spirv(binary.data, "spv1.0" if needs_extension else ENVIRONMENTS[binary.target])


class Kernels:
    """Those of a text that `mlir-opt` accepts. Outlined ones differ only by module."""

    def __init__(self, text, target="opencl", by_module=False):
        reprinted(text)
        self.modules = {
            (module if by_module else kernel).name: replace(module, kernels=[kernel])
            for module in modules_of(text, target)
            for kernel in module.kernels
        }

    def binary(self, name):
        binary = self.modules[name].compile()
        assert_valid(binary)
        return binary

    def built(self, name, device=None):
        from kernvet.engine.runtime.code import KernelCode
        from kernvet.engine.runtime.launch import Kernel

        binary = self.binary(name)
        return Kernel(KernelCode(binary.kernels[0], binary.data), device)

    def run(self, name, *args, grid=1, block=1, device=None, **options):
        """The arrays among the arguments, afterwards."""
        if self.modules[name].derived.target == "vulkan":
            return lavapipe.run(self.binary(name), *args, grid=grid, block=block)
        return list(
            self.built(name, device)(*args, grid=grid, block=block, **options).arrays.values()
        )


def assert_same(actual, expected, label=""):
    """Exactly, down to the sign of a zero; but any NaN is any other."""
    if actual.dtype.name == "bfloat16":
        actual, expected = actual.astype(np.float32), np.asarray(expected, np.float32)
    np.testing.assert_array_equal(actual, expected, err_msg=label)
    if actual.dtype.kind == "f":
        signs = [np.signbit(side)[~np.isnan(actual)] for side in (actual, np.asarray(expected))]
        np.testing.assert_array_equal(*signs, err_msg=label)
