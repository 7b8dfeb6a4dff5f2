"""Audits the file that is to run, and keeps what was read and derived."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from kernvet.engine import readers
from kernvet.engine.analysis import Analysis
from kernvet.engine.commands import gpu_modules
from kernvet.engine.commands.audit import Audit
from kernvet.engine.commands.emit import refuse_errors
from kernvet.engine.commands.gpu_modules import GpuModule
from kernvet.engine.errors import KernvetError
from kernvet.engine.ir.program import Function, Param, Unit
from kernvet.engine.paths import shown_path
from kernvet.engine.project import Project
from kernvet.engine.readers import strings
from kernvet.engine.rules.loading import load_rules
from kernvet.engine.rules.plans import Plans
from kernvet.engine.rules.ruleset import Device
from kernvet.engine.store.rows import Reading
from kernvet.engine.workspace.session import open_session
from kernvet.engine.workspace.shard import Shard

_KERNELS = "k for k in kernels"
_BUFFERS = """
    (k, p.index, c) for k in kernels for p in k.params
    if not p.by_value and p.type.kind == "pointer"
    for c in ["CrossWorkgroup", "Workgroup", "UniformConstant"] if space_of_class[c] == p.space
"""


@dataclass(frozen=True, slots=True)
class Runnable:
    readings: Sequence[Reading]
    """One for each variant."""
    kernels: Collection[Function]
    storage_classes: Mapping[Param, str]
    modules: Sequence[GpuModule]
    least_bytes: Mapping[Param, int]
    """How far the wanted kernel is sure to reach into each of its buffers."""
    mappings: Mapping[str, Any]

    @property
    def extensions(self) -> dict[str, str]:
        """By SPIR-V capability, what a device needs for it."""
        widths, by_width = self.mappings["float_capability"], self.mappings["float_extension"]
        of_floats = {name: by_width[str(bits)] for name, bits in widths.items()}
        return {**of_floats, **self.mappings["capability_extension"]}

    @property
    def path(self) -> Path:
        return self.readings[0].path

    @property
    def format(self) -> str:
        return self.readings[0].format

    @property
    def unit(self) -> Unit:
        return self.readings[0].unit


def audited(project: Project, device: str | None, kernel: str | None = None) -> Runnable:
    """For OpenCL, whatever the file states. OpenCL C is also read as the device reads it."""
    path, ruleset = project.paths[0], load_rules(project.rules_path, project.options.profiles)
    if path.is_dir():
        raise KernvetError(f"`run` takes one file, and {shown_path(path)} is a folder")
    extension = path.suffix.lower()
    is_source = readers.FORMATS.get(extension) == "opencl-c" or extension in strings.LANGUAGES
    chosen = [_language_of(device)] if is_source else []
    plans = Plans(replace(ruleset, devices=[*ruleset.devices, *chosen]))
    request = replace(
        Audit(plans).request,
        visit=partial(_runnable, kernel, ruleset.mappings),
        visit_queries=[*gpu_modules.QUERIES, _KERNELS, _BUFFERS],
        is_in_process=True,
        default_target="opencl",
        forced_target="opencl",
    )
    with open_session(replace(project, may_guess=False), plans, request) as session:
        refuse_errors(session, f"run {shown_path(path)}")
        file: Runnable = session.snapshot.visited[0]
    if file.format not in ("mlir", "spirv", "opencl-c"):
        raise KernvetError(
            f"`run` takes MLIR, SPIR-V or OpenCL C, and {shown_path(path)} is {file.format}"
        )
    names = {each.name for each in chosen}
    own = [reading for reading in file.readings if names.isdisjoint(reading.build.other_devices)]
    return replace(file, readings=own)


def _runnable(kernel: str | None, mappings: Mapping[str, Any], shard: Shard) -> Runnable:
    return Runnable(
        list(shard.readings.values()),
        {shard.record("functions", id_) for (id_,) in shard.values(_KERNELS)},
        {
            shard.record("functions", id_).params[index]: storage_class
            for id_, index, storage_class in shard.values(_BUFFERS)
        },
        [each for each in gpu_modules.modules_in(shard) if isinstance(each, GpuModule)],
        {
            param: analysis.least_bytes(param)
            for reading in shard.readings.values()
            if reading.format in ("opencl-c", "spirv")
            for analysis in [Analysis(reading.unit, mappings)]
            for function in reading.unit.functions
            if function.name == kernel and function.has_body
            for param in function.params
        },
        mappings,
    )


def _language_of(wanted: str | None) -> Device:
    from kernvet.engine.commands.devices import language_of
    from kernvet.engine.runtime.devices import choose_device

    device = choose_device(wanted)
    return replace(language_of(device), name=str(device))
