"""`devices`: OpenCL devices as a list for people, and one as a profile for the rules."""

from dataclasses import replace

from kernvet.engine.rules import ruleset
from kernvet.engine.rules.profiles import LIMITS, profile_yaml
from kernvet.engine.runtime.devices import Device, all_devices, choose_device, version_in

_FLOATS = {"f16": "cl_khr_fp16", "f32": None, "f64": "cl_khr_fp64"}


def device_list(wanted: str | None = None) -> str:
    chosen = choose_device(wanted)
    return "\n".join(_entry(n, device, device == chosen) for n, device in enumerate(all_devices()))


def device_profile(wanted: str | None = None) -> str:
    device = choose_device(wanted)
    return profile_yaml(replace(language_of(device), limits=_limits(device)))


def language_of(device: Device) -> ruleset.Device:
    """A profile that says how the device reads OpenCL C, and has no limits."""
    return ruleset.Device(
        *(device.name, {}, device.extensions, device.handle.profile.strip()),
        *(device.opencl_c_version, device.features),
        macros=(("__OPENCL_VERSION__", str(version_in(device.version))),),
    )


def _limits(device: Device) -> dict[str, int]:
    return {limit: getattr(device.handle, limit) for limit in LIMITS}


def _entry(number: int, device: Device, is_chosen: bool) -> str:
    versions = device.spirv_versions
    facts = {
        "kind": device.kind,
        "version": device.version,
        "SPIR-V": f"up to {versions[-1]}"
        if versions
        else "none; it gets a translation to OpenCL C",
        "floats": ", ".join(f for f, need in _FLOATS.items() if need in (None, *device.extensions)),
        **_limits(device),
    }
    lines = [f"{number}: {device}{', which run uses' * is_chosen}"]
    lines += [f"   {name:<26}{value}" for name, value in facts.items()]
    return "\n".join([*lines, ""])
