"""Device profiles: what a device can do, in pyopencl's words."""

import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, Final

import yaml

from kernvet.engine.ir import compiler
from kernvet.engine.ir.build import MACRO_NAME
from kernvet.engine.ir.compiler import Compiler
from kernvet.engine.rules.diagnostics import Diagnostic, Mistake, Text, suggestion
from kernvet.engine.rules.document import Document
from kernvet.engine.rules.ruleset import Device
from kernvet.engine.rules.sources import macros_in

LIMITS: Final = (
    "local_mem_size",
    "max_constant_buffer_size",
    "max_constant_args",
    "max_parameter_size",
    "max_work_group_size",
)
OPENCL_PROFILES: Final = ("FULL_PROFILE", "EMBEDDED_PROFILE")
VERSION: Final = r"(?:OpenCL C |CL)?([1-9])\.([0-9])(?: .*)?"
"""Such as `1.2`, or pyopencl's `OpenCL C 1.2 PoCL`."""

_GUARANTEES = Path(__file__).with_name("guarantees")


def builtin_profiles() -> dict[str, Path]:
    return {path.stem: path for path in sorted(_GUARANTEES.glob("*.yaml"))}


def load_profile(name: Text, folder: Path, mistakes: list[Diagnostic]) -> Device:
    """A built-in profile, or else a file from `folder`."""
    builtin = builtin_profiles()
    path = builtin.get(name.value, folder / name.value)
    if not os.path.isfile(path):  # noqa: PTH113 - `is_file` raises for a name that is too long
        hint = f"give a YAML file or a built-in profile; {suggestion(name.value, builtin)}"
        raise Mistake(name.span, f"there is no profile {path}", hint)
    document, before = Document(path, mistakes), len(mistakes)
    entries = document.entries(document.root, [*_KEYS, *LIMITS])
    if not entries.keys() - {"name"} and len(mistakes) == before:
        raise Mistake(name.span, f"the profile {path} is empty", "such as local_mem_size: 32768")
    values: dict[str, Any] = {"name": path.stem}
    limits = {}
    for key, (_, node) in entries.items():
        with document.collecting():
            if key in LIMITS:
                limits[key] = document.whole_number(node)
            else:
                values[key] = _KEYS[key](document, node)
    return Device(limits=limits, **values)


def _name(document: Document, node: yaml.Node) -> str:
    if not (name := document.text(node).value.strip()):
        raise Mistake(document.span(node), "the name is empty", "leave it out to use the file's")
    return name


def _names(document: Document, node: yaml.Node) -> tuple[str, ...]:
    # pyopencl gives extensions as one text, with blanks between.
    return tuple(" ".join(document.text(item).value for item in document.items(node)).split())


def _version(document: Document, node: yaml.Node) -> int:
    if not (match := re.fullmatch(VERSION, document.text(node).value)):
        raise Mistake(document.span(node), "expected a version of OpenCL C", "such as 1.2 or 3.0")
    return int(match[1]) * 100 + int(match[2]) * 10


def _features(document: Document, node: yaml.Node) -> tuple[str, ...]:
    names = _names(document, node)
    for name in names:
        if not name.startswith(("__opencl_c_", "cl_")):
            hint = suggestion(f"__opencl_c_{name}", compiler.FEATURES)
            raise Mistake(document.span(node), f"'{name}' is not the macro of a feature", hint)
    return names


_KEYS: Final[dict[str, Callable[[Document, yaml.Node], object]]] = {
    "name": _name,
    "profile": lambda document, node: document.choice(node, OPENCL_PROFILES, "profile"),
    "opencl_c_version": _version,
    "extensions": _names,
    "features": _features,
    "macros": macros_in,
}


def profile_yaml(device: Device) -> str:
    """The text that `load_profile` reads as this device."""
    keys = {
        "name": device.name,
        "profile": device.profile,
        "opencl_c_version": device.opencl_c_version and device.opencl_c_version / 100,
        **device.limits,
        "extensions": device.extensions,
        "features": device.features,
        "macros": dict(device.macros) or None,
    }
    stated = {key: value for key, value in keys.items() if value is not None}
    return yaml.safe_dump(stated, sort_keys=False, allow_unicode=True)


def compiler_of(device: Device) -> Compiler:
    """What a profile leaves out is not checked, so there the compiler accepts everything."""
    version = min(device.opencl_c_version or 300, 300)
    macros = {"__EMBEDDED_PROFILE__": "1"} if device.profile == "EMBEDDED_PROFILE" else {}
    if device.opencl_c_version:
        macros["__OPENCL_VERSION__"] = str(device.opencl_c_version)
    stated = tuple((macros | dict(device.macros)).items())
    if device.extensions is None and device.features is None:
        return Compiler(version, None, stated)
    # Drivers list names that can be no macro, and these must not reach clang's command line.
    options = filter(MACRO_NAME.fullmatch, _options(device, version))
    return Compiler(version, (), stated).with_options(options)


def _options(device: Device, version: int) -> Iterator[str]:
    if device.extensions is not None:
        yield from device.extensions
    else:
        said_by_features = (*compiler.SYNONYMS, "cles_khr_int64") if version == 300 else ()
        yield from (name for name in compiler.EXTENSIONS if name not in said_by_features)
    if device.features is not None:
        yield from device.features
    elif version == 300:
        yield from compiler.FEATURES + compiler.FEATURES_OF_FLOAT_ATOMICS
    if version > 100:
        yield from compiler.CORE_EXTENSIONS
    if version < 300:
        yield from compiler.FEATURES_OF_2_0 if version >= 200 else [compiler.IMAGES]
    if device.profile != "EMBEDDED_PROFILE":
        yield compiler.INT64
