"""Joins the modules of an audited file with what the rules derived for them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Final

from kernvet.engine.backend.derived import ArgumentInfo, Derived
from kernvet.engine.backend.module import compile_module
from kernvet.engine.commands import mapped_facts
from kernvet.engine.ir.interface import Binary
from kernvet.engine.ir.program import Function, Module
from kernvet.engine.paths import shown_path
from kernvet.engine.workspace.shard import Shard

_EACH = "for k in kernels if k.module.op == 'gpu.module'"
_KERNELS = f"k {_EACH}"
_ARGUMENTS = f"(k, arg_type(p), arg_type_qual(p)) {_EACH} for p in k.params"
_ALLOCAS = """{(v.module.target, v.pointer.memory_space, v.storage_class)
    for v in variables if v.op == 'memref.alloca'}"""

QUERIES: Final = *mapped_facts.QUERIES, _KERNELS, _ARGUMENTS, _ALLOCAS


@dataclass(frozen=True, slots=True)
class GpuModule:
    path: str
    module: Module
    kernels: Sequence[Function]
    derived: Derived
    is_target_stated: bool
    """By the file itself."""

    def compile(self) -> Binary:
        return compile_module(self.path, self.kernels, self.derived)


@dataclass(frozen=True, slots=True)
class SpirvModule:
    path: str
    module: Module
    is_target_stated = True

    def compile(self) -> Binary:
        from kernvet.engine.backend.spirv_dialect import serialise

        return serialise(self.path, self.module)


def modules_in(shard: Shard) -> Iterator[GpuModule | SpirvModule]:
    kernels = _kernels(shard)
    facts = mapped_facts.mapped_facts(shard) if kernels else None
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
                derived = Derived(target, facts.classes[target], allocas[target], own)
                yield GpuModule(path, module, list(own), derived, module in facts.stated)


def _kernels(shard: Shard) -> dict[Module, dict[Function, list[ArgumentInfo]]]:
    arguments: dict[int, list[ArgumentInfo]] = {id_: [] for (id_,) in shard.values(_KERNELS)}
    for id_, *texts in shard.values(_ARGUMENTS):
        arguments[id_].append(ArgumentInfo(*(str(text or "") for text in texts)))
    kernels: dict[Module, dict[Function, list[ArgumentInfo]]] = defaultdict(dict)
    for id_, of_kernel in arguments.items():
        kernel = shard.record("functions", id_)
        kernels[kernel.module][kernel] = of_kernel
    return kernels
