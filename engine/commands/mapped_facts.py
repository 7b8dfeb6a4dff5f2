"""What the mappings decide for the modules of a shard, as `map` and `emit` need it."""

from typing import Final, NamedTuple

from kernvet.engine.ir.program import Module
from kernvet.engine.rules.ruleset import TARGETS
from kernvet.engine.workspace.shard import Shard

_CLASSES = f"""
    (t.memory_space, target, class_of_type(t, target))
    for t in types if t.kind == 'memref' for target in {list(TARGETS)}
"""
_TARGETS = """
    (m, m.target, bool(m.declared_target or launched_target(m)))
    for m in modules if m.file.format == 'mlir'
"""
QUERIES: Final = _CLASSES, _TARGETS


class MappedFacts(NamedTuple):
    classes: dict[str, dict[str | None, str | None]]
    """By target, and then by a memref's memory space as written."""
    targets: dict[Module, str]
    stated: set[Module]
    """Those to which the file itself gives a target."""


def mapped_facts(shard: Shard) -> MappedFacts:
    facts = MappedFacts({target: {} for target in TARGETS}, {}, set())
    for space, target, storage_class in shard.values(_CLASSES):
        facts.classes[target][space] = storage_class
    for id_, target, is_stated in shard.values(_TARGETS):
        module = shard.record("modules", id_)
        facts.targets[module] = target
        facts.stated.update([module] * is_stated)
    return facts
