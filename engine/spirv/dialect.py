"""How MLIR's `spirv` dialect spells what the grammar lists."""

import re
from collections.abc import Collection, Iterator
from functools import cache, lru_cache
from typing import Final, NamedTuple

from kernvet.engine.ir import op_names
from kernvet.engine.ir.attributes import Attrs, Tagged, Value
from kernvet.engine.spirv.grammar import Entry, table

STATED_OFFSETS: Final = "offsets"
"""The `layout` of a struct whose text gives each member's offset."""

ENUMERATED: Final = {
    "addressing_model": "AddressingModel",
    "memory_model": "MemoryModel",
    "execution_model": "ExecutionModel",
    "execution_mode": "ExecutionMode",
    "function_control": "FunctionControl",
    "loop_control": "LoopControl",
    "selection_control": "SelectionControl",
    "storage_class": "StorageClass",
    "execution_scope": "Scope",
    "memory_scope": "Scope",
    "semantics": "MemorySemantics",
    "memory_semantics": "MemorySemantics",
    "equal_semantics": "MemorySemantics",
    "unequal_semantics": "MemorySemantics",
    "group_operation": "GroupOperation",
    "memory_access": "MemoryAccess",
    "source_memory_access": "MemoryAccess",
    "image_operands": "ImageOperands",
    "format": "PackedVectorFormat",
}
"""The attributes that stand for enumerated operands, in the order that instructions take them."""

ALIGNMENTS: Final = {"memory_access": "alignment", "source_memory_access": "source_alignment"}

_SETS: Final = {"CL": "OpenCL.std", "GL": "GLSL.std.450"}
_VENDOR: Final = re.compile(r"(?:AMD|ARM|EXT|INTEL|KHR|NV)$")
_OWN_OPS: Final = """func module GlobalVariable SpecConstantOperation ARM.GraphOutputs
    INTEL.JointMatrixLoad INTEL.JointMatrixMad INTEL.JointMatrixStore
    INTEL.JointMatrixWorkItemLength mlir.addressof mlir.endmodule mlir.loop mlir.merge
    mlir.referenceof mlir.selection mlir.yield""".split()
"""The ops that no instruction of the grammar is named like."""
_LINKAGE: Final = re.compile(r'linkage_name\s*=\s*"(.*)"\s*,\s*linkage_type\s*=\s*<?\s*(\w+)')


class Instruction(NamedTuple):
    entry: Entry
    extended_set: str | None


@cache
def instruction_of(op: str) -> Instruction | None:
    """`spirv.IAdd` is `OpIAdd`, `spirv.EXT.AtomicFAdd` is `OpAtomicFAddEXT`, and so on."""
    dialect, _, rest = op.partition(".")
    prefix, _, name = rest.rpartition(".")
    if dialect != "spirv":
        return None
    extended_set = _SETS.get(prefix)
    known = table(extended_set or "instructions").by_name
    entry = known.get(name if extended_set else f"Op{name}{prefix}")
    return entry and Instruction(entry, extended_set)


@lru_cache(maxsize=4096)
def names_like(op: str) -> Collection[str]:
    """The ops of its dialect; none if we do not know them all."""
    dialect, *parts = op.split(".")
    if not parts or op.startswith("llvm.intr."):
        return ()
    if dialect != "spirv":
        return op_names.MLIR.get(dialect, ())
    # The dialect gains extended sets that our grammar lacks, such as `spirv.Tosa.Add`.
    is_known_set = len(parts) == 1 or parts[0] in ("mlir", *_SETS) or _VENDOR.match(parts[0])
    return _spirv_ops() if is_known_set else ()


@cache
def _spirv_ops() -> frozenset[str]:
    """All that the dialect has, or would call an instruction that it has yet to gain."""
    names = [*_OWN_OPS]
    for name in table("instructions").by_name:
        vendor = _VENDOR.search(name)
        names += [name[2:], *([f"{vendor[0]}.{name[2 : vendor.start()]}"] if vendor else [])]
    for prefix, extended_set in _SETS.items():
        names += [f"{prefix}.{name}" for name in table(extended_set).by_name]
    return frozenset(f"spirv.{name}" for name in names)


def enumerant_text(value: Value | None) -> str:
    """`A|B`, from `#spirv.kind<A | B>` or from a string; empty for any other value."""
    text = value.body if isinstance(value, Tagged) else value
    return re.sub(r'[\s"]', "", text) if isinstance(text, str) else ""


@cache
def _decorations_by_key() -> dict[str, Entry]:
    return {name.lower(): entry for name, entry in table("Decoration").by_name.items()}


def decoration_of(key: str) -> Entry | None:
    """The attribute `descriptor_set` is the decoration `DescriptorSet`."""
    if key in ALIGNMENTS.values():
        return None
    return _decorations_by_key().get(key.replace("_", "").lower())


def decorations_in(attrs: Attrs) -> Iterator[tuple[Entry, list[int | str]]]:
    """Each with its operands."""
    for key, value in attrs.items():
        if key == "spirv.decoration":
            entry = table("Decoration").by_name.get(enumerant_text(value))
            value = True
        else:
            entry = decoration_of(key)
        if entry:
            yield entry, _operands(value)


def _operands(value: Value) -> list[int | str]:
    if isinstance(value, bool):
        return []
    if isinstance(value, int | str):
        return [value]
    if isinstance(value, Tagged) and (linkage := _LINKAGE.search(value.body or "")):
        return [linkage[1], linkage[2]]
    return [enumerant_text(value)]


def decoration_written(text: str) -> tuple[str, list[int | str]]:
    """Of a type or a member, such as `ArrayStride=4`."""
    name, _, value = text.partition("=")
    if value.isdecimal() and len(value) <= 10:
        return name, [int(value)]
    return name, [value.rpartition("<")[2].rstrip(">")] if value else []
