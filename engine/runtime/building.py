"""Has a device build a kernel, from the form of it that the device takes."""

import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from kernvet.engine.errors import KernvetError
from kernvet.engine.ir.interface import KernelInterface
from kernvet.engine.runtime import limits
from kernvet.engine.runtime.code import KernelCode, SourceText
from kernvet.engine.runtime.devices import Device
from kernvet.engine.runtime.opencl import cl
from kernvet.engine.runtime.translation import KERNEL_NAME, Untranslatable, translate
from kernvet.engine.spirv.binary import decode, words_of

Route: TypeAlias = Literal["SPIR-V", "SPIR-V translated to OpenCL C", "OpenCL C"]


@dataclass(frozen=True, slots=True)
class Built:
    interface: KernelInterface
    route: Route
    handle: cl.Kernel
    own_local_bytes: int
    own_buffers: Sequence[cl.Buffer]
    """Its last arguments, which stand for the global variables of a translated module."""


class _Form(NamedTuple):
    route: Route
    content: bytes | SourceText
    kernel_name: str
    variables: Sequence[bytes] = ()


def build(context: cl.Context, device: Device, code: KernelCode) -> Built:
    name = code.interface.name
    route, content, entry, variables = _acceptable(device, code)
    options = []
    exact = cl.device_fp_config.CORRECTLY_ROUNDED_DIVIDE_SQRT
    if route != "OpenCL C" and device.handle.single_fp_config & exact:
        options.append("-cl-fp32-correctly-rounded-divide-sqrt")
    with ExitStack() as stack:
        if isinstance(content, SourceText):
            std = limits.chosen_standard(device, name, content.standards)
            options += ["-w", f"-cl-std={std}", *_include_options(content.include, stack)]
        # pyopencl passes bytes that start with SPIR-V's magic to clCreateProgramWithIL.
        program = cl.Program(context, content.text if isinstance(content, SourceText) else content)
        _compile(program, device, name, options)
    kernel = cl.Kernel(program, entry)
    local = kernel.get_work_group_info(cl.kernel_work_group_info.LOCAL_MEM_SIZE, device.handle)
    flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
    buffers = [cl.Buffer(context, flags, hostbuf=content) for content in variables]
    return Built(code.interface, route, kernel, local, buffers)


def _acceptable(device: Device, code: KernelCode) -> _Form:
    name, program = code.interface.name, code.program
    if isinstance(program, SourceText):
        return _Form("OpenCL C", program, name)
    instructions = decode(program)
    limits.check_features(device, code, instructions)
    if device.spirv_versions:
        limits.check_version(device, name, program)
        # Drivers read only the host's byte order.
        return _Form("SPIR-V", np.array(words_of(program), np.uint32).tobytes(), name)
    try:
        text, variables = translate(instructions, name)
    except Untranslatable as error:
        raise KernvetError(
            f"{device} takes no SPIR-V, and {name} cannot be translated to OpenCL C: {error}"
        ) from None
    return _Form("SPIR-V translated to OpenCL C", SourceText(text.encode()), KERNEL_NAME, variables)


def _include_options(folders: Sequence[str], stack: ExitStack) -> Iterator[str]:
    """Drivers disagree on quoting, so a folder whose name would need it is reached by a link."""
    for folder in folders:
        if re.fullmatch(r"[\w/.+-]+", folder, re.ASCII):
            yield f"-I{folder}"
        else:
            link = Path(stack.enter_context(TemporaryDirectory()), "include")
            link.symlink_to(folder)
            yield f"-I{link}"


def _compile(program: cl.Program, device: Device, name: str, options: Sequence[str]) -> None:
    with warnings.catch_warnings():
        # pyopencl warns of any line in the build log, even one that reports success.
        warnings.simplefilter("ignore")
        try:
            program.build(options)
        except cl.Error as error:
            info = cl.program_build_info.LOG
            log = program.get_build_info(device.handle, info)  # type: ignore[no-untyped-call]
            raise KernvetError(f"{device} cannot build {name}:\n{log.strip() or error}") from None
