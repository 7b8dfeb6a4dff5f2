"""What device code uses that needs a capability, where `requires` or a target lists them."""

from collections.abc import Collection, Iterable, Iterator, Mapping

from kernvet.engine.ir.attributes import Attrs
from kernvet.engine.ir.program import Function, Module, Op, Place, Requirement, Unit
from kernvet.engine.ir.types import Type
from kernvet.engine.spirv import capabilities
from kernvet.engine.spirv.capabilities import Need
from kernvet.engine.spirv.dialect import (
    ENUMERATED,
    STATED_OFFSETS,
    decoration_written,
    decorations_in,
    enumerant_text,
    instruction_of,
)
from kernvet.engine.spirv.grammar import is_enumeration, table

_SPIRV = "spirv.module"
_DECLARING_TYPES = {
    "!spirv.rtarray": "OpTypeRuntimeArray",
    "!spirv.matrix": "OpTypeMatrix",
    "!spirv.coopmatrix": "OpTypeCooperativeMatrixKHR",
}


def requirements_of(unit: Unit) -> list[Requirement]:
    """The first use of each thing, as a requirement on the module that lists the capabilities."""
    stating = {m: lister for m in unit.modules if (lister := _stating_module(m))}
    if not stating:
        return []
    found: dict[tuple[Module, str], Requirement] = {}
    for need, module, function, place in _uses(unit, stating):
        lister = stating[module]
        if not need.is_waived(lister.extensions):
            requirement = Requirement(need.what, need.capabilities, lister, function, place)
            found.setdefault((module, need.what), requirement)
    return list(found.values())


def _uses(
    unit: Unit, stating: Mapping[Module, Module]
) -> Iterator[tuple[Need, Module, Function | None, Place]]:
    for module in stating:
        if module.op == _SPIRV:
            yield from ((need, module, None, module.place) for need in _of_attributes(module.attrs))
    seen: dict[Module, set[Type]] = {module: set() for module in stating}
    for op in unit.ops:
        module = op.module
        if module not in stating or op.name == _SPIRV:
            continue
        if module.op == _SPIRV or not seen[module].issuperset(op.introduces):
            of_op = _of_op if module.op == _SPIRV else _of_unlowered
            for need in of_op(op, stating[module].capabilities, seen[module]):
                yield need, module, op.function, op.place


def _stating_module(module: Module) -> Module | None:
    scope = module if module.op in (_SPIRV, "gpu.module") else None
    while scope and not scope.environment:
        scope = scope.parent
    return scope


def _of_unlowered(op: Op, declared: Collection[str], seen: set[Type]) -> Iterator[Need]:
    """Only what no lowering can do without. It may widen a narrow number, or split a vector."""
    for type_ in _new_parts(op.introduces, seen):
        if type_.kind in ("int", "float") and type_.bits == 64:
            yield from capabilities.of_type(type_)
        elif type_.kind == "memref" and type_.element and "Shader" in declared:
            is_buffer = type_.memory_space is None or type_.space == "global"
            lane = type_.element.element or type_.element
            yield from capabilities.of_buffer(lane) if is_buffer else ()


def _new_parts(types: Iterable[Type], seen: set[Type], by_value: bool = False) -> Iterator[Type]:
    pending = list(types)
    while pending:
        if (type_ := pending.pop()) not in seen:
            seen.add(type_)
            yield type_
            pending += [part for part, is_held in type_.parts() if is_held or not by_value]


def _of_op(op: Op, declared: Collection[str], seen: set[Type]) -> Iterator[Need]:
    if not op.name.startswith("spirv."):
        return
    if instruction := instruction_of(op.name):
        yield from capabilities.of_instruction(instruction.entry)
        yield from _of_values(instruction.entry.name, op, declared)
    if op.name in ("spirv.GlobalVariable", "spirv.Variable"):
        yield from _of_variable(op, declared)
    of_params = op.attrs.get("arg_attrs")
    for attrs in op.attrs, *(of_params if isinstance(of_params, tuple) else ()):
        yield from _of_attributes(attrs) if isinstance(attrs, dict) else ()
    for type_ in _new_parts(op.introduces, seen):
        yield from _of_type(type_)


def _of_values(instruction: str, op: Op, declared: Collection[str]) -> Iterator[Need]:
    for subject in op.operand_types[:1]:
        if subject.element and instruction.startswith("OpAtomic"):
            yield from capabilities.of_atomic(instruction, subject.element)
        elif instruction in capabilities.IMAGE_ACCESSES:
            yield from _of_image(instruction, subject)
    for type_ in op.result_types:
        yield from capabilities.of_pointer_result(instruction, type_, declared)
    for type_ in op.result_types if instruction == "OpConstant" else op.operand_types:
        lane = type_.lane
        if capabilities.is_narrow(lane, declared):
            yield from capabilities.of_narrow_use(instruction, lane)


def _of_image(instruction: str, image: Type) -> Iterator[Need]:
    match image.spelling.removesuffix(">").split(", "):
        case [_, dim, _, arrayed, sampling, "NoSampler", format_]:
            traits = arrayed == "Arrayed", sampling == "MultiSampled", format_ != "Unknown"
            yield from capabilities.of_storage_image(instruction, dim.removeprefix("Dim"), *traits)


def _of_variable(op: Op, declared: Collection[str]) -> Iterator[Need]:
    pointer = op.attrs.get("type", op.result_types[0] if op.result_types else None)
    if isinstance(pointer, Type) and pointer.element:
        for part in _new_parts([pointer.element], set(), by_value=True):
            if capabilities.is_narrow(part, declared):
                yield from capabilities.of_narrow_variable(pointer.storage_class, part)


def _of_attributes(attrs: Attrs) -> Iterator[Need]:
    for key, value in attrs.items():
        if key in ENUMERATED:
            yield from _of_enumerants(ENUMERATED[key], enumerant_text(value))
    for entry, operands in decorations_in(attrs):
        yield from _of_decoration(entry.name, operands)


def _of_decoration(name: str, operands: Iterable[int | str]) -> Iterator[Need]:
    yield from _of_enumerants("Decoration", name)
    entry = table("Decoration").by_name.get(name)
    for kind, operand in zip(entry.operands if entry else (), operands, strict=False):
        yield from _of_enumerants(kind, str(operand)) if is_enumeration(kind) else ()


def _of_enumerants(kind: str, text: str) -> Iterator[Need]:
    for name in text.split("|"):
        if entry := table(kind).by_name.get(name):
            yield from capabilities.of_enumerant(kind, entry)


def _of_type(type_: Type) -> Iterator[Need]:
    yield from capabilities.of_type(type_)
    if name := _DECLARING_TYPES.get(type_.spelling.partition("<")[0]):
        yield from capabilities.of_instruction(table("instructions").by_name[name])
    if type_.kind == "pointer":
        yield from _of_enumerants("StorageClass", type_.storage_class or "")
    if type_.layout == STATED_OFFSETS:
        yield from _of_enumerants("Decoration", "Offset")
    for text in (*type_.decorations, *(text for m in type_.members for text in m.decorations)):
        yield from _of_decoration(*decoration_written(text))
