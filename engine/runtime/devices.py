"""Finds OpenCL devices, and tells what each can do."""

import os
import re
import sys
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Final

from kernvet.engine.errors import KernvetError
from kernvet.engine.runtime.opencl import cl

_KINDS: Final = {
    "GPU": cl.device_type.GPU,
    "accelerator": cl.device_type.ACCELERATOR,
    "CPU": cl.device_type.CPU,
}
"""The most wanted first."""


@dataclass(frozen=True, slots=True)
class Device:
    name: str
    platform: str
    kind: str
    version: str
    spirv_versions: tuple[str, ...]
    """Such as `1.2`, the oldest first. Empty if the device takes no SPIR-V."""
    extensions: tuple[str, ...]
    handle: cl.Device = field(repr=False)
    opencl_c_version: int = 120
    """The newest that it knows, as the macros count."""
    features: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"{self.name} ({self.platform})"


def all_devices() -> list[Device]:
    """In the order of preference: GPUs first, and within a kind those that take SPIR-V."""
    _offer_installed_runtime()
    handles: list[cl.Device] = []
    # The loader reports "none" as an error, and so do platforms.
    with suppress(cl.Error):
        for platform in cl.get_platforms():
            with suppress(cl.Error):
                handles += platform.get_devices()
    kinds = [*_KINDS, "other"]
    devices = [_described(handle) for handle in handles if handle.available]
    return sorted(devices, key=lambda device: (kinds.index(device.kind), not device.spirv_versions))


def choose_device(wanted: str | None = None) -> Device:
    """`wanted` is a device's number, its kind, or part of its own or its platform's name."""
    devices = all_devices()
    if not devices:
        raise KernvetError(
            "there is no OpenCL device; install your GPU's OpenCL driver or, "
            "on x86-64 Linux, kernvet's extra [cpu]"
        )
    wanted = wanted or os.environ.get("KERNVET_DEVICE") or "0"
    text = wanted.strip().casefold()
    numbered = {str(number): device for number, device in enumerate(devices)}
    if text in numbered:
        return numbered[text]
    # A lone digit is in nearly every name, and was meant as a number.
    for device in () if text.isdecimal() and len(text) == 1 else devices:
        if text in f"{device} {device.kind} {device.version}".casefold():
            return device
    choices = "; ".join(f"{number}: {device}" for number, device in numbered.items())
    raise KernvetError(f"no OpenCL device matches '{wanted}'; choose from {choices}")


def _offer_installed_runtime() -> None:
    """The runtime of the `cpu` extra registers a wrong path, so it is named to the loader."""
    library = Path(sys.prefix, "lib", "libintelocl.so")
    named = [name for name in os.environ.get("OCL_ICD_FILENAMES", "").split(os.pathsep) if name]
    if library.exists() and str(library) not in named:
        os.environ["OCL_ICD_FILENAMES"] = os.pathsep.join([*named, str(library)])


def _described(handle: cl.Device) -> Device:
    return Device(
        handle.name.strip(),
        handle.platform.name.strip(),
        next((kind for kind, bit in _KINDS.items() if handle.type & bit), "other"),
        handle.version.strip(),
        _spirv_versions(handle),
        tuple(sorted(set(handle.extensions.split()))),
        handle,
        *_language(handle),
    )


def _language(handle: cl.Device) -> tuple[int, tuple[str, ...]]:
    """The newest version of OpenCL C, and its features."""
    if version_in(handle.version) < 300:
        return version_in(handle.opencl_c_version), ()
    # Since 3.0, `opencl_c_version` is the newest that has no optional features.
    newest = max(each.version for each in handle.opencl_c_all_versions)
    features = sorted({each.name for each in handle.opencl_c_features})
    return (newest >> 22) * 100 + (newest >> 12 & 0x3FF) * 10, tuple(features)


def version_in(text: str) -> int:
    """120 for `OpenCL 1.2 ...` or `OpenCL C 1.2 ...`, which are forms that OpenCL fixes."""
    major, minor = re.findall(r"(\d+)\.(\d)", text)[0]
    return int(major) * 100 + int(minor) * 10


def _spirv_versions(handle: cl.Device) -> tuple[str, ...]:
    try:
        return tuple(sorted(re.findall(r"SPIR-V_(\d+\.\d+)", str(handle.il_version))))
    except (cl.Error, AttributeError):
        # The query came with OpenCL 2.1.
        return ()
