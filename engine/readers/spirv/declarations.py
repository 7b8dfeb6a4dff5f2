"""The part of a module that precedes its functions."""

from collections.abc import Callable
from functools import lru_cache
from typing import Final

from kernvet.engine.ir.types import UNKNOWN, UNKNOWN_TYPE, Type
from kernvet.engine.readers.spirv import types
from kernvet.engine.readers.spirv.annotations import Annotations, text_of
from kernvet.engine.readers.spirv.entry_points import EntryPoints
from kernvet.engine.readers.spirv.forms import CACHED, form_of, shape_of
from kernvet.engine.readers.spirv.scope import VARIABLES, Scope
from kernvet.engine.spirv import capabilities
from kernvet.engine.spirv.binary import Words, spelled
from kernvet.engine.spirv.grammar import table, with_implied

_MOST_LISTED: Final = 1024
"""Capabilities or extensions of one module."""
_POINTER_BYTES: Final = {"Physical32": 4, "Physical64": 8}

_ANNOTATING: Final[dict[str, Callable[[Annotations, Words], None]]] = {
    "OpName": Annotations.name,
    "OpMemberName": Annotations.name_member,
    "OpDecorate": Annotations.decorate,
    "OpDecorateString": Annotations.decorate,
    "OpDecorateId": Annotations.decorate_with_ids,
    "OpMemberDecorate": Annotations.decorate_member,
    "OpMemberDecorateString": Annotations.decorate_member,
    "OpGroupDecorate": Annotations.decorate_group,
    "OpGroupMemberDecorate": Annotations.decorate_member_group,
}

_with_implied = lru_cache(CACHED)(with_implied)


class Declarations:
    def __init__(self, scope: Scope, entry_points: EntryPoints) -> None:
        self.scope, self.entry_points = scope, entry_points
        self.attrs: dict[str, str] = {}
        scope.module.attrs = self.attrs
        self.is_kernel = False
        self.pointer_bytes = UNKNOWN
        self.incomplete_structs: dict[int, Type] = {}
        """The structs that forward pointers point to, until they get their members."""

    def add(self, index: int) -> None:
        scope = self.scope
        words, shape = scope.instructions[index], scope.shapes[index]
        name = shape.name
        if name in _ANNOTATING:
            _ANNOTATING[name](scope.annotations, words)
        elif name in _DECLARING:
            _DECLARING[name](self, index, words)
        elif shape.is_value:
            self.value(index, words)
        elif shape.result_at and name.startswith("OpType"):
            self.type(index, words)
        elif not shape.is_known:
            scope.unknown_declarations.append(index)
        if shape.may_need and name != "OpSource":
            tail = words[shape.tail_at :] if name != "OpEntryPoint" else words[1:2]
            if needs := form_of(words[0], tail).needs:
                scope.require(needs, index)

    def misplaced(self, index: int, words: Words) -> None:
        self.scope.report_missing(
            f"{self.scope.shapes[index].name} stands outside any function", index
        )

    def capability(self, index: int, words: Words) -> None:
        module, name = self.scope.module, spelled("Capability", words[1])
        if name not in module.capabilities and len(module.capabilities) < _MOST_LISTED:
            module.capabilities = _with_implied((*module.capabilities, name))
            self.is_kernel = "Kernel" in module.capabilities

    def extension(self, index: int, words: Words) -> None:
        module = self.scope.module
        module.extensions = (*module.extensions[:_MOST_LISTED], text_of(words[1:]))

    def memory_model(self, index: int, words: Words) -> None:
        self.attrs |= form_of(words[0], words[1:]).attrs
        self.pointer_bytes = _POINTER_BYTES.get(self.attrs["addressing_model"], UNKNOWN)

    def source(self, index: int, words: Words) -> None:
        language = self.attrs["source_language"] = spelled("SourceLanguage", words[1])
        if language == "OpenCL_C" and words[2] >= 100_000:
            major, minor = divmod(words[2] // 1000, 100)
            self.scope.module.language_version = 100 * major + 10 * minor

    def string(self, index: int, words: Words) -> None:
        self.scope.strings[words[1]] = text_of(words[2:])

    def line(self, index: int, words: Words) -> None:
        self.scope.locate(index, words)

    def entry_point(self, index: int, words: Words) -> None:
        self.entry_points.declare(index, words)

    def execution_mode(self, index: int, words: Words) -> None:
        self.entry_points.modes[words[1]].append(words)

    def value(self, index: int, words: Words) -> None:
        scope, name, id_ = self.scope, self.scope.shapes[index].name, words[2]
        type_, scope.constants[id_] = scope.type(words[1], index), words
        if type_ in scope.narrow and "Constant" in name and name != "OpSpecConstantOp":
            scope.use([type_], index)
        if name == "OpConstant":
            if type_.kind == "int":
                scope.integers[id_] = words[3] | (words[4] << 32 if words[4:] else 0)
        elif name == "OpConstantNull":
            scope.integers[id_] = 0
        elif name in VARIABLES:
            scope.global_references[id_] = [
                part for part in words[4:] if part in scope.global_references
            ]
            scope.variable(index, words, None)
        elif name.endswith(("ConstantComposite", "ConstantOp")):
            parts = words[4:] if name == "OpSpecConstantOp" else words[3:]
            if mentioned := [part for part in parts if part in scope.global_references]:
                scope.global_references[id_] = mentioned
            if name == "OpSpecConstantOp" and words[3] in table("instructions").by_number:
                scope.require(form_of(1 << 16 | words[3], ()).needs, index)
            self.entry_points.note_constant(words)

    def forward_pointer(self, index: int, words: Words) -> None:
        """Makes the pointer now, to a struct that gets its members later."""
        scope = self.scope
        pointee = self.definition(words[1], "OpTypePointer")[3:4]
        if not pointee or words[1] in scope.types:
            scope.types.setdefault(words[1], types.pointer(words[2], None, self.pointer_bytes))
            return
        id_ = pointee[0]
        if id_ not in scope.types and self.definition(id_, "OpTypeStruct"):
            name = scope.annotations.names.get(id_) or None
            self.incomplete_structs.setdefault(
                id_, types.empty_struct(name, scope.annotations.of(id_))
            )
        target = self.incomplete_structs.get(id_) or scope.types.get(id_, UNKNOWN_TYPE)
        scope.types[words[1]] = types.pointer(words[2], target, self.pointer_bytes)

    def definition(self, id_: int, name: str) -> Words:
        words = self.scope.definitions.get(id_, (0,))
        return words if shape_of(words[0]).name == name else ()

    def type(self, index: int, words: Words) -> None:
        scope = self.scope
        type_ = scope.types[words[1]] = self.declared_type(index, words)
        if type_.kind in ("int", "float", "vector"):
            scope.require(capabilities.of_type(type_), index)
        if capabilities.is_narrow(type_, scope.module.capabilities):
            scope.narrow[type_] = (type_,)
        elif scope.narrow:
            held = [part for part, by_value in type_.parts() if by_value]
            if numbers := [number for part in held for number in scope.narrow.get(part, ())]:
                scope.narrow[type_] = tuple(dict.fromkeys(numbers))
        if type_.kind != "void":
            scope.unit.named_types.append(type_)

    def declared_type(self, index: int, words: Words) -> Type:
        scope, name, size = self.scope, self.scope.shapes[index].name, self.pointer_bytes
        match name:
            case "OpTypePointer":
                pointee = self.incomplete_structs.get(words[3]) or scope.type(words[3], index)
                return types.pointer(words[2], pointee, size)
            case "OpTypeVector":
                return types.vector(scope.type(words[2], index), words[3], self.is_kernel)
            case "OpTypeInt":
                # A kernel's integers have no sign: the instructions that use them have.
                signed = None if self.is_kernel and not words[3] else bool(words[3])
                return types.integer(words[2], signed)
            case "OpTypeFloat":
                return types.floating(words[2], words[3:])
            case "OpTypeStruct":
                return self.struct(index, words)
            case "OpTypeArray" | "OpTypeRuntimeArray":
                count = scope.integers.get(words[3], UNKNOWN) if words[3:] else None
                held, decorations = scope.type(words[2], index), scope.annotations.of(words[1])
                return types.array("array", held, count, decorations)
            case "OpTypeMatrix":
                return types.array("matrix", scope.type(words[2], index), words[3], ())
            case "OpTypeVoid" | "OpTypeFunction":
                return types.VOID  # A function's parameters and result say all that its type does.
            case "OpTypeBool":
                return types.boolean(self.is_kernel)
            case "OpTypeImage":
                return types.image(scope.type(words[2], index), words[3:], size)
            case "OpTypeSampledImage":
                return types.sampled_image(scope.type(words[2], index))
            case "OpTypeUntypedPointerKHR":
                return types.pointer(words[2], None, size)
            case "OpTypePipe":
                return types.pipe(words[2], size)
            case "OpTypeOpaque":
                return types.opaque(text_of(words[2:]))
            case _ if types.is_handle(name):
                return types.handle(name, size)
        ids = form_of(words[0], words[scope.shapes[index].tail_at :]).ids
        parts = [scope.types[words[at]] for at in ids if words[at] in scope.types]
        return types.opaque(name.removeprefix("OpType"), tuple(parts))

    def struct(self, index: int, words: Words) -> Type:
        scope, id_ = self.scope, words[1]
        names, decorations = scope.annotations.names, scope.annotations.of
        written = tuple(
            (scope.type(member, index), names.get((id_, at)) or None, decorations((id_, at)))
            for at, member in enumerate([*words[2:], *self.continued(index)])
        )
        if incomplete := self.incomplete_structs.pop(id_, None):
            types.fill(incomplete, decorations(id_), written)
        return incomplete or types.struct(names.get(id_) or None, decorations(id_), written)

    def continued(self, index: int) -> list[int]:
        """The members that did not fit into a struct's own instruction."""
        members: list[int] = []
        for later in range(index + 1, len(self.scope.shapes)):
            if self.scope.shapes[later].name != "OpTypeStructContinuedINTEL":
                break
            members += self.scope.instructions[later][1:]
        return members


_DECLARING: Final[dict[str, Callable[[Declarations, int, Words], None]]] = {
    "OpCapability": Declarations.capability,
    "OpExtension": Declarations.extension,
    "OpExtInstImport": Declarations.string,
    "OpMemoryModel": Declarations.memory_model,
    "OpEntryPoint": Declarations.entry_point,
    "OpExecutionMode": Declarations.execution_mode,
    "OpExecutionModeId": Declarations.execution_mode,
    "OpSource": Declarations.source,
    "OpString": Declarations.string,
    "OpLine": Declarations.line,
    "OpNoLine": Declarations.line,
    "OpTypeForwardPointer": Declarations.forward_pointer,
    "OpLabel": Declarations.misplaced,
    "OpFunctionParameter": Declarations.misplaced,
    "OpFunctionEnd": Declarations.misplaced,
}
