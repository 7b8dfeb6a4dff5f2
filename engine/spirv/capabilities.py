"""Which capabilities enable what. Most is in the grammar, the rest in the specification's prose.

Where the specification leaves room, this follows `spirv-val`.
"""

from collections.abc import Collection, Iterator
from typing import Final, NamedTuple

from kernvet.engine.ir.types import Type
from kernvet.engine.spirv.grammar import Entry, capability_named, table


class Need(NamedTuple):
    what: str
    capabilities: tuple[str, ...]
    """Any one is enough."""
    waivers: tuple[str, ...] = ()
    """Extensions that enable it without a capability."""

    def is_waived(self, extensions: Collection[str]) -> bool:
        return any(name in extensions for name in self.waivers)


_STORAGE_8: Final = ("StorageBuffer8BitAccess", "StoragePushConstant8")
_STORAGE_16: Final = ("StorageBuffer16BitAccess", "StoragePushConstant16", "StorageInputOutput16")
_LAYOUT_8: Final = "WorkgroupMemoryExplicitLayout8BitAccessKHR"
_LAYOUT_16: Final = "WorkgroupMemoryExplicitLayout16BitAccessKHR"
_AMD_HALF: Final = ("SPV_AMD_gpu_shader_half_float", "SPV_AMD_gpu_shader_half_float_fetch")
_AMD_BALLOT: Final = ("SPV_AMD_shader_ballot",)

_SCALARS: Final = {
    ("int", 8): Need("an 8-bit integer", ("Int8", *_STORAGE_8, _LAYOUT_8)),
    ("int", 16): Need(
        "a 16-bit integer", ("Int16", *_STORAGE_16, _LAYOUT_16), ("SPV_AMD_gpu_shader_int16",)
    ),
    ("int", 64): Need("a 64-bit integer", ("Int64",)),
    ("float", 16): Need(
        "a 16-bit float", ("Float16", "Float16Buffer", *_STORAGE_16, _LAYOUT_16), _AMD_HALF
    ),
    ("float", 64): Need("a 64-bit float", ("Float64",)),
}

_FREE: Final = (
    # Every `gl_PerVertex` block declares these, whether or not the shader uses them.
    ("BuiltIn", "PointSize"),
    ("BuiltIn", "ClipDistance"),
    ("BuiltIn", "CullDistance"),
    # glslang sets it on every `memoryBarrier()`.
    ("MemorySemantics", "AtomicCounterMemory"),
    ("Scope", "ShaderCallKHR"),
)

_NARROW: Final = {("int", 8): "Int8", ("int", 16): "Int16", ("float", 16): "Float16"}
"""Without these, a shader may only load, store and convert such numbers."""
_MOVING: Final = ("OpCopyObject", "OpFConvert", "OpSConvert", "OpStore", "OpUConvert")
_NARROW_STORAGE: Final = {
    "StorageBuffer": ("StorageBuffer{}BitAccess",),
    "PhysicalStorageBuffer": ("StorageBuffer{}BitAccess",),
    "Uniform": ("StorageBuffer{}BitAccess",),
    "PushConstant": ("StoragePushConstant{}",),
    "Workgroup": ("WorkgroupMemoryExplicitLayout{}BitAccessKHR",),
    "Input": ("StorageInputOutput{}",),
    "Output": ("StorageInputOutput{}",),
}

_FLOAT_ATOMICS: Final = {
    "OpAtomicFAddEXT": "Add",
    "OpAtomicFMinEXT": "MinMax",
    "OpAtomicFMaxEXT": "MinMax",
}

_STORAGE_IMAGES: Final = {"1D": "Image1D", "Rect": "ImageRect", "Buffer": "ImageBuffer"}

IMAGE_ACCESSES: Final = ("OpImageRead", "OpImageWrite", "OpImageSparseRead")

_CHOOSING: Final = ("OpFunctionCall", "OpLoad", "OpPhi", "OpSelect")
_VARIABLE_POINTERS: Final = {
    "StorageBuffer": "VariablePointersStorageBuffer",
    "Workgroup": "VariablePointers",
}


def of_instruction(entry: Entry) -> Iterator[Need]:
    if entry.capabilities:
        waivers = _AMD_BALLOT if entry.name.endswith("NonUniformAMD") else ()
        yield Need(entry.name, _main_names(entry.capabilities), waivers)


def of_enumerant(kind: str, entry: Entry) -> Iterator[Need]:
    if entry.capabilities and kind != "Capability" and (kind, entry.name) not in _FREE:
        waivers = _AMD_BALLOT if kind == "GroupOperation" and entry.number <= 2 else ()
        yield Need(f"{kind} {entry.name}", _main_names(entry.capabilities), waivers)


def of_type(type_: Type) -> Iterator[Need]:
    """What its width needs. Its parts have needs of their own."""
    if type_.kind == "vector" and type_.count in (8, 16):
        yield Need(f"a vector of {type_.count} lanes", ("Vector16", "LongVectorEXT"))
    elif need := _SCALARS.get(_width(type_)):
        yield need


def is_narrow(type_: Type, declared: Collection[str]) -> bool:
    """Whether its uses have needs of their own. They would only repeat an unmet one of the type."""
    width = _width(type_)
    is_limited = width in _NARROW and "Shader" in declared
    return is_limited and any(name in declared for name in _SCALARS[width].capabilities)


def of_narrow_use(instruction: str, number: Type) -> Iterator[Need]:
    """What a shader needs for a constant or an operand that is, or holds, a narrow number."""
    if instruction not in _MOVING:
        what, _, waivers = _SCALARS[_width(number)]
        yield Need(f"computing with {what}", (_NARROW[_width(number)],), waivers)


def of_narrow_variable(storage_class: str | None, number: Type) -> Iterator[Need]:
    what, _, waivers = _SCALARS[_width(number)]
    storing = [name.format(number.bits) for name in _NARROW_STORAGE.get(storage_class or "", ())]
    needed = (_NARROW[_width(number)], *filter(capability_named, storing))
    yield Need(f"{what} in {storage_class} storage", needed, waivers)


def of_buffer(number: Type) -> Iterator[Need]:
    """Lowering packs narrow integers into words if it must, but cannot do that with floats."""
    if _width(number) == ("float", 16):
        yield Need("a 16-bit float in a buffer", ("StorageBuffer16BitAccess",))


def _width(type_: Type) -> tuple[str, int]:
    return type_.kind, 0 if type_.spelling == "bf16" else type_.bits or 0


def of_atomic(name: str, value: Type) -> Iterator[Need]:
    what = f"{name} on {value.bits} bits"
    if value.kind == "int" and value.bits == 64:
        yield Need(what, ("Int64Atomics",))
    elif name in _FLOAT_ATOMICS and value.kind == "float" and value.bits in (16, 32, 64):
        yield Need(what, (f"AtomicFloat{value.bits}{_FLOAT_ATOMICS[name]}EXT",))


def of_storage_image(
    instruction: str, dim: str, arrayed: bool, multisampled: bool, has_format: bool
) -> Iterator[Need]:
    """What reading or writing it needs."""
    if dim == "SubpassData":
        return
    if not has_format:
        access = "Write" if instruction == "OpImageWrite" else "Read"
        yield Need(f"{instruction} without a format", (f"StorageImage{access}WithoutFormat",))
    if multisampled:
        yield Need("a multisampled storage image", ("StorageImageMultisample",))
    if multisampled and arrayed:
        yield Need("an array of multisampled storage images", ("ImageMSArray",))
    needed = "ImageCubeArray" if dim == "Cube" and arrayed else _STORAGE_IMAGES.get(dim)
    if needed:
        yield Need(f"access to a {dim} storage image", (needed,))


def of_pointer_result(instruction: str, type_: Type, declared: Collection[str]) -> Iterator[Need]:
    """A shader can only trace its pointers back to one variable, unless they may vary."""
    needed = _VARIABLE_POINTERS.get(type_.storage_class or "")
    if needed and instruction in _CHOOSING and "Shader" in declared and "Addresses" not in declared:
        yield Need(f"a variable pointer to {type_.storage_class} storage", (needed,))


def _main_names(capabilities: list[str]) -> tuple[str, ...]:
    known = table("Capability").by_name
    return tuple(
        dict.fromkeys(known[name].name if name in known else name for name in capabilities)
    )
