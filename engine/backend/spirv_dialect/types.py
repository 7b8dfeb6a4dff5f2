"""The types and constants of a module, each declared once."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import Final

from kernvet.engine.backend.builder import Builder, Id, Operand, Unencodable, words_of
from kernvet.engine.backend.spirv_dialect.refusal import word
from kernvet.engine.ir.attributes import Tagged, Value
from kernvet.engine.ir.dense import dense_elements, scalar_bytes
from kernvet.engine.ir.types import UNKNOWN, UNKNOWN_TYPE, Type
from kernvet.engine.spirv import capabilities
from kernvet.engine.spirv.dialect import STATED_OFFSETS, decoration_written
from kernvet.engine.spirv.literals import Number, pattern_words

_FLOATS: Final[dict[str, tuple[Operand, ...]]] = {
    "f16": (16,),
    "f32": (32,),
    "f64": (64,),
    "bf16": (16, "BFloat16KHR"),
}
_IMAGE_FLAGS: Final = (
    ("NoDepth", "IsDepth", "DepthUnknown"),
    ("NonArrayed", "Arrayed"),
    ("SingleSampled", "MultiSampled"),
    ("SamplerUnknown", "NeedSampler", "NoSampler"),
)
_MOST_PARTS: Final = 0xFFFF


class Types:
    def __init__(self, builder: Builder, is_kernel: bool, extensions: Collection[str]) -> None:
        self.builder, self.is_kernel, self.extensions = builder, is_kernel, extensions
        self._ids: dict[str, Id] = {}
        self._open: set[str] = set()
        """The named structs whose members are being declared."""
        self._forward: defaultdict[str, list[tuple[Id, str]]] = defaultdict(list)
        """By the name of an open struct: the pointers to it, and their storage classes."""
        self._blocks: set[Id] = set()

    def id(self, type_: Type) -> Id:
        key = _key(type_)
        if key not in self._ids:
            self.need(capabilities.of_type(type_))
            declared = self._declared(type_)
            self._ids.setdefault(key, declared)
        return self._ids[key]

    def need(self, needs: Iterable[capabilities.Need]) -> None:
        for need in needs:
            if not need.is_waived(self.extensions):
                self.builder.need(*need.capabilities)

    def result(self, types: tuple[Type, ...]) -> Id:
        if len(types) > 1:
            raise Unencodable("an instruction has one result at most")
        return self.id(types[0]) if types else self.builder.declare("OpTypeVoid")

    def _declared(self, type_: Type) -> Id:
        declare, element = self.builder.declare, type_.element or UNKNOWN_TYPE
        match type_.kind:
            case "bool":
                return declare("OpTypeBool")
            case "int" if type_.bits in (8, 16, 32, 64):
                return declare("OpTypeInt", type_.bits or 0, int(self._is_signed(type_)))
            case "float" if type_.spelling in _FLOATS:
                return declare("OpTypeFloat", *_FLOATS[type_.spelling])
            case "vector" if type_.shape in [(2,), (3,), (4,), (8,), (16,)]:
                return declare("OpTypeVector", self.id(element), _count(type_))
            case "matrix":
                return declare("OpTypeMatrix", self.id(element), _count(type_))
            case "array" if type_.spelling.startswith("!spirv."):
                return self._array(type_, self.id(element))
            case "struct" if type_.spelling.startswith("!spirv."):
                return self._struct(type_)
            case "pointer" if type_.storage_class:
                return self._pointer(type_, element, type_.storage_class)
            case "function":
                params = [self.id(member.type) for member in type_.members]
                return declare("OpTypeFunction", self.result(type_.results), *params)
            case "image" if element.kind == "image":
                return declare("OpTypeSampledImage", self.id(element))
            case "image":
                return self._image(type_, element)
            case "sampler":
                return declare("OpTypeSampler")
        if type_ is UNKNOWN_TYPE:
            raise Unencodable("the type of a value is not known")
        raise Unencodable(f"the type {type_.spelling} is not supported")

    def _is_signed(self, type_: Type) -> bool:
        return bool(type_.signed) and not self.is_kernel

    def _array(self, type_: Type, element: Id) -> Id:
        # A decorated type needs an id of its own.
        make = self.builder.define if type_.decorations else self.builder.declare
        if type_.spelling.startswith("!spirv.rtarray"):
            id_ = make("OpTypeRuntimeArray", element)
        else:
            id_ = make("OpTypeArray", element, self.word_constant(_count(type_)))
        self._decorate("OpDecorate", (id_,), type_.decorations)
        return id_

    def _struct(self, type_: Type) -> Id:
        builder, name = self.builder, type_.name or ""
        self._open.add(name)
        id_ = builder.define("OpTypeStruct", *[self.id(member.type) for member in type_.members])
        self._open.discard(name)
        for pointer, storage_class in self._forward.pop(name, ()):
            builder.add("globals", "OpTypePointer", pointer, storage_class, id_)
        if name:
            builder.add("names", "OpName", id_, name)
        self._decorate("OpDecorate", (id_,), type_.decorations)
        for index, member in enumerate(type_.members):
            offset = [f"Offset={member.offset}"] if type_.layout == STATED_OFFSETS else []
            self._decorate("OpMemberDecorate", (id_, index), [*offset, *member.decorations])
        return id_

    def _pointer(self, type_: Type, pointee: Type, storage_class: str) -> Id:
        if pointee.name and pointee.name in self._open:
            pointer = self.builder.new_id()
            self.builder.add("globals", "OpTypeForwardPointer", pointer, storage_class)
            self._forward[pointee.name].append((pointer, storage_class))
            return pointer
        target = self.id(pointee)
        is_unsized = pointee.members and pointee.size == UNKNOWN
        if storage_class == "PhysicalStorageBuffer" and is_unsized:
            self.make_block(pointee)
        # Declaring the pointee may have declared this pointer, as one of its members.
        known = self._ids.get(_key(type_))
        return known or self.builder.declare("OpTypePointer", storage_class, target)

    def make_block(self, type_: Type) -> None:
        """A buffer's struct must be a block. Older versions of the dialect leave that unsaid."""
        while type_.kind == "array" and type_.element:
            type_ = type_.element
        is_said = not {"Block", "BufferBlock"}.isdisjoint(type_.decorations)
        if type_.kind == "struct" and not is_said and self.id(type_) not in self._blocks:
            self._blocks.add(self.id(type_))
            self.builder.add("decorations", "OpDecorate", self.id(type_), "Block")

    def _image(self, type_: Type, lane: Type) -> Id:
        _, dim, *flags, format_ = type_.spelling.removesuffix(">").split(", ")
        if len(flags) != 4 or any(f not in ok for f, ok in zip(flags, _IMAGE_FLAGS, strict=True)):
            raise Unencodable(f"{type_.spelling} is not an image type of the dialect")
        numbers = [names.index(flag) for flag, names in zip(flags, _IMAGE_FLAGS, strict=True)]
        texel = self.result(() if lane.spelling == "none" else (lane,))
        return self.builder.declare(
            "OpTypeImage", texel, dim.removeprefix("Dim"), *numbers, format_
        )

    def _decorate(self, op: str, target: tuple[int, ...], written: Iterable[str]) -> None:
        for name, operands in map(decoration_written, written):
            self.builder.add("decorations", op, *target, name, *checked(operands))

    def word_constant(self, value: int) -> Id:
        return self.builder.declare("OpConstant", self.builder.declare("OpTypeInt", 32, 0), value)

    def constant(self, value: Value, type_: Type) -> Id:
        if isinstance(value, Tagged) and value.name == "dense":
            return self._dense(value, type_)
        if isinstance(value, tuple):
            types = _parts(type_)
            if len(types) != len(value):
                raise Unencodable(f"{len(value)} values are not a {type_.spelling}")
            return self._composite(type_, list(map(self.constant, value, types)))
        return self._scalar(scalar_bytes(value, type_), type_)

    def spec_constant(self, value: Value, type_: Type) -> Id:
        name, *operands = self._scalar_operands(scalar_bytes(value, type_), type_)
        return self.builder.define(f"OpSpec{name}", *operands)

    def _scalar(self, data: bytes, type_: Type) -> Id:
        name, *operands = self._scalar_operands(data, type_)
        return self.builder.declare(f"Op{name}", *operands)

    def _scalar_operands(self, data: bytes, type_: Type) -> list[Operand]:
        if type_.kind == "bool":
            return ["ConstantTrue" if data[0] else "ConstantFalse", self.id(type_)]
        if type_.kind == "float":
            return ["Constant", self.id(type_), *words_of(data)]
        number = Number(8 * len(data), signed=self._is_signed(type_))
        return ["Constant", self.id(type_), *pattern_words(int.from_bytes(data, "little"), number)]

    def _dense(self, value: Tagged, type_: Type) -> Id:
        shaped, lane, count = value.type or type_, type_, 1
        while lane.element and lane.kind != "pointer":
            lane, count = lane.element, count * _count(lane)
        if (shaped.count, (shaped.element or UNKNOWN_TYPE).spelling) != (count, lane.spelling):
            raise Unencodable(f"{shaped.spelling} does not fill {type_.spelling}")
        if count > 16 * _MOST_PARTS:
            raise Unencodable(f"{type_.spelling} is too large for a constant")
        return self._filled(type_, iter(dense_elements(value, shaped)))

    def _filled(self, type_: Type, items: Iterator[bytes]) -> Id:
        if not type_.element:
            return self._scalar(next(items), type_)
        return self._composite(type_, [self._filled(part, items) for part in _parts(type_)])

    def _composite(self, type_: Type, parts: list[Id]) -> Id:
        return self.builder.declare("OpConstantComposite", self.id(type_), *parts)


def checked(operands: Iterable[Operand]) -> list[Operand]:
    return [operand if isinstance(operand, str) else word(operand) for operand in operands]


def _key(type_: Type) -> str:
    """A recursive struct is spelled differently inside itself, so its name alone must tell it."""
    is_struct = type_.name and type_.spelling.startswith("!spirv.struct")
    if type_.kind == "pointer" and type_.element:
        return f"{_key(type_.element)} in {type_.storage_class}"
    return f"struct {type_.name}" if is_struct else type_.spelling


def _count(type_: Type) -> int:
    if not type_.count or not 0 < type_.count < 2**32:
        raise Unencodable(f"the length of {type_.spelling} is not from 1 to 2^32 - 1")
    return type_.count


def _parts(type_: Type) -> list[Type]:
    if type_.element and _count(type_) < _MOST_PARTS:
        return [type_.element] * _count(type_)
    if type_.kind != "struct":
        raise Unencodable(f"a constant of {type_.spelling} cannot be written part by part")
    return [member.type for member in type_.members]
