"""Joins the modules of an audited file with what the rules derived for them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Final

from kernvet.engine.backend.derived import ArgumentInfo, Derived
from kernvet.engine.backend.module import compile_module
from kernvet.engine.commands import mapped_facts
from kernvet.engine.ir.interface import Binary
from kernvet.engine.ir.program import Function, Module, Place
from kernvet.engine.paths import shown_path
from kernvet.engine.workspace.shard import Shard

_EACH = "for k in kernels if k.module.op == 'gpu.module' or k.op == 'gpu.launch'"
_KERNELS = f"k {_EACH}"
_ARGUMENTS = f"(k, arg_type(p), arg_type_qual(p)) {_EACH} for p in k.params"
_HALVES = f"k {_EACH} if first_computing_with(k, 16)"
_ALLOCAS = """{(v.module.target, v.pointer.memory_space, v.storage_class)
    for v in variables if v.op == 'memref.alloca'}"""
_VENDOR_CLASSES = """{(m, t.memory_space, class_in(t, m)) for m in modules if gpu_target(m)
    for t in types if t.kind == 'memref'}"""

QUERIES: Final = *mapped_facts.QUERIES, _KERNELS, _ARGUMENTS, _HALVES, _ALLOCAS, _VENDOR_CLASSES


@dataclass(frozen=True, slots=True)
class GpuModule:
    """The kernels of a `gpu.module`; or that of one `gpu.launch`, which is named after it."""

    path: str
    name: str
    place: Place
    kernels: Sequence[Function]
    derived: Derived
    is_target_stated: bool
    """By the file itself."""

    def compile(self) -> Binary:
        return replace(compile_module(self.path, self.kernels, self.derived), module=self.name)


@dataclass(frozen=True, slots=True)
class SpirvModule:
    path: str
    module: Module
    is_target_stated = True

    @property
    def name(self) -> str:
        return self.module.name or "module"

    @property
    def place(self) -> Place:
        return self.module.place

    def compile(self) -> Binary:
        from kernvet.engine.backend.spirv_dialect import serialise

        return serialise(self.path, self.module)


def modules_in(shard: Shard) -> Iterator[GpuModule | SpirvModule]:
    kernels, vendor_classes = _kernels(shard), _vendor_classes(shard)
    facts = mapped_facts.mapped_facts(shard) if kernels else None
    halves = _computing_with_halves(shard)
    allocas: dict[str, dict[str | None, str | None]] = defaultdict(dict)
    for target, space, storage_class in shard.values(_ALLOCAS):
        allocas[target][space] = storage_class
    for reading in shard.readings.values():
        path = shown_path(reading.path)
        for module in reading.unit.modules:
            if module.op == "spirv.module":
                yield SpirvModule(path, module)
            elif facts and (own := kernels.get(module)):
                target = facts.targets[module]
                classes = facts.classes[target] | vendor_classes.get(module, {})
                derived = Derived(target, classes, allocas[target], own, halves)
                for name, place, group in _groups(module, list(own)):
                    yield GpuModule(path, name, place, group, derived, module in facts.stated)


def _groups(module: Module, kernels: list[Function]) -> Iterator[tuple[str, Place, list[Function]]]:
    if declared := [kernel for kernel in kernels if kernel.op != "gpu.launch"]:
        yield module.name or "module", module.place, declared
    yield from ((k.name, k.place, [k]) for k in kernels if k.op == "gpu.launch")


def _computing_with_halves(shard: Shard) -> set[Function]:
    """The query goes through every op, which most files can be spared."""
    may_have_any = any(b"f16" in reading.data for reading in shard.readings.values())
    rows = shard.values(_HALVES) if may_have_any else []
    return {shard.record("functions", id_) for (id_,) in rows}


def _vendor_classes(shard: Shard) -> dict[Module, dict[str | None, str | None]]:
    classes: dict[Module, dict[str | None, str | None]] = defaultdict(dict)
    for id_, space, storage_class in shard.values(_VENDOR_CLASSES):
        classes[shard.record("modules", id_)][space] = storage_class
    return classes


def _kernels(shard: Shard) -> dict[Module, dict[Function, list[ArgumentInfo]]]:
    arguments: dict[int, list[ArgumentInfo]] = {id_: [] for (id_,) in shard.values(_KERNELS)}
    for id_, *texts in shard.values(_ARGUMENTS):
        arguments[id_].append(ArgumentInfo(*(str(text or "") for text in texts)))
    kernels: dict[Module, dict[Function, list[ArgumentInfo]]] = defaultdict(dict)
    for id_, of_kernel in arguments.items():
        kernel = shard.record("functions", id_)
        kernels[kernel.module][kernel] = of_kernel
    return kernels
