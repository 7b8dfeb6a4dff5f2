"""Vulkan: each parameter is a block with a descriptor binding, and `index` has 32 bits."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from math import prod
from typing import Final

from kernvet.engine.backend.builder import Id, Operand
from kernvet.engine.backend.lowering import Compilation, Lowering, as_scalar
from kernvet.engine.backend.memory import described, element_of, extent, load, shape_of
from kernvet.engine.backend.values import (
    INDEX,
    INTEGERS,
    MemRef,
    Scalar,
    Storage,
    Unsupported,
    Value,
    has_lanes,
    lane_count,
    lane_type,
    unsupported_type,
    vector_of,
)
from kernvet.engine.ir.attributes import Tagged
from kernvet.engine.ir.interface import KernelInterface, Parameter, hidden_arguments
from kernvet.engine.ir.program import Function, Param
from kernvet.engine.ir.types import Type, vector_size

_NARROW_ACCESS: Final = {
    "StorageBuffer": {8: "StorageBuffer8BitAccess", 16: "StorageBuffer16BitAccess"},
    "Uniform": {8: "UniformAndStorageBuffer8BitAccess", 16: "UniformAndStorageBuffer16BitAccess"},
    "PushConstant": {8: "StoragePushConstant8", 16: "StoragePushConstant16"},
}
"""The classes that a block may have, and what each needs in order to hold narrow numbers."""
_UNIFORM_STRIDE: Final = 16
_INTERFACE = re.compile(r"\((\d{1,9}), (\d{1,9})\)(?:, (\w+))?")
_ATOMICS: Final = ("memref.atomic_rmw", "memref.generic_atomic_rmw")


class Vulkan(Lowering):
    target = "vulkan"
    index_bits = 32
    vector_lengths = (2, 3, 4)
    math_library = "GLSL.std.450"
    memory_model = ("Logical", "GLSL450")
    has_pointers = False
    is_structured = True
    barrier_order = "AcquireRelease"
    global_memory = "UniformMemory"

    def __init__(self, compilation: Compilation, kernel: Function) -> None:
        super().__init__(compilation, kernel)
        self._params: list[Parameter] = []
        self._slots: set[tuple[int, int] | None] = set()
        """Those taken, each a set and a binding. `None` is that of the push constants."""
        self._hidden = [
            hidden
            for index, param in enumerate(kernel.params)
            if param.type.kind == "memref" and not _is_sized_by_buffer(param.type)
            for hidden in hidden_arguments(index, param.type)
        ]
        if not self.work_group_size and any(k.work_group_size for k in compilation.kernels):
            # The built-in that lets the host choose a size would override those of the others.
            raise Unsupported("it states no work-group size, though others in its module do")

    def arguments(self) -> list[Value]:
        params = self.kernel.params
        blocks = [self._parameter(index, param) for index, param in enumerate(params)]
        dynamic = iter(self._hidden_values())
        return [
            self._memref(param.type, block, dynamic)
            if param.type.kind == "memref"
            else load(self, block, self.index(0))
            for param, block in zip(params, blocks, strict=True)
        ]

    def _hidden_values(self) -> list[Scalar]:
        """They lie in one more buffer, since push constants may have no more than 128 bytes."""
        if not self._hidden:
            return []
        bindings = [slot[1] + 1 for slot in self._slots if slot and slot[0] == 0]
        block = self._block("StorageBuffer", INDEX, count := len(self._hidden))
        param = Param(INDEX, self.kernel.place, "index", "layouts")
        self._decorate(block, param, (0, max([len(self.kernel.params), *bindings])))
        return [as_scalar(load(self, block, self.index(number))) for number in range(count)]

    def _parameter(self, index: int, param: Param) -> Storage:
        type_, stated = param.type, param.attrs.get("spirv.interface_var_abi")
        abi = _INTERFACE.fullmatch(stated.body or "") if isinstance(stated, Tagged) else None
        if stated and not abi:
            raise Unsupported(f"the spirv.interface_var_abi of parameter {index} is malformed")
        slot = (int(abi[1]), int(abi[2])) if abi else (0, index)
        is_memref = type_.kind == "memref"
        storage_class = self.storage_class(type_) if is_memref else abi and abi[3]
        storage_class = storage_class or "StorageBuffer"
        self._params.append(Parameter(param.name, type_, storage_class))
        element, count = (element_of(type_), _capacity(type_)) if is_memref else (type_, 1)
        storage = self._block(storage_class, element, count)
        self._decorate(storage, param, slot)
        return storage

    def _memref(self, type_: Type, storage: Storage, dynamic: Iterator[Scalar]) -> MemRef:
        if not _is_sized_by_buffer(type_):
            return described(self, type_, storage, dynamic)
        inner = [size or 1 for size in shape_of(type_)[1:]]
        length = Scalar(self.result("OpArrayLength", self.type(INDEX), storage.pointer, 0), INDEX)
        rows = self.apply("OpUDiv", length, self.index(prod(inner))) if inner else length
        return described(self, type_, storage, iter([rows]))

    def _block(self, storage_class: str, element: Type, count: int | None) -> Storage:
        if storage_class not in _NARROW_ACCESS:
            raise Unsupported(f"a Vulkan kernel cannot take a parameter in {storage_class} storage")
        if count is None and storage_class != "StorageBuffer":
            raise Unsupported(f"a parameter in {storage_class} storage must have a static layout")
        stored = self.stored_type(element)
        item, stride, row = self.type(stored), self._size(stored), 1
        if need := _NARROW_ACCESS[storage_class].get(self.bits(lane_type(stored))):
            self.builder.need(need)
        if storage_class == "Uniform" and count and stride % _UNIFORM_STRIDE:
            row = _UNIFORM_STRIDE // stride
            if has_lanes(stored) or row not in self.vector_lengths:
                raise unsupported_type(element, " in Uniform storage")
            item, stride, count = (
                self.type(vector_of(stored, row)),
                _UNIFORM_STRIDE,
                -(-count // row),
            )
        pointer = self.pointer_type(storage_class, self._block_type(item, stride, count))
        variable = self.builder.define("OpVariable", pointer, storage_class)
        return Storage(variable, storage_class, element, is_block=True, row=row)

    def _size(self, stored: Type) -> int:
        lane = INTEGERS[self.bits(lane_type(stored))]
        return vector_size(lane, lane_count(stored)) if has_lanes(stored) else lane.size

    def _block_type(self, item: Id, stride: int, count: int | None) -> Id:
        builder, declared, key = self.builder, self.compilation.declared, (item, stride, count)
        if key not in declared:
            if count is None:
                array = builder.define("OpTypeRuntimeArray", item)
            elif count * stride >> 32:
                raise Unsupported(f"a buffer of {count * stride} bytes is too large for Vulkan")
            else:
                array = builder.define("OpTypeArray", item, self.index(max(count, 1)).id)
            block = declared[key] = builder.define("OpTypeStruct", array)
            builder.add("decorations", "OpDecorate", array, "ArrayStride", stride)
            builder.add("decorations", "OpMemberDecorate", block, 0, "Offset", 0)
            builder.add("decorations", "OpDecorate", block, "Block")
        return declared[key]

    def _decorate(self, storage: Storage, param: Param, slot: tuple[int, int]) -> None:
        builder, variable = self.builder, storage.pointer
        is_pushed = storage.storage_class == "PushConstant"
        if (claimed := None if is_pushed else slot) in self._slots:
            place = "the push constants" if is_pushed else "set {}, binding {}".format(*slot)
            raise Unsupported(f"two of its parameters claim {place}")
        self._slots.add(claimed)
        if param.name:
            builder.add("names", "OpName", variable, param.name)
        if not is_pushed:
            builder.add("decorations", "OpDecorate", variable, "DescriptorSet", slot[0])
            builder.add("decorations", "OpDecorate", variable, "Binding", slot[1])
        if storage.storage_class != "StorageBuffer":
            return
        if param.type.kind != "memref" or "llvm.readonly" in param.attrs:
            builder.add("decorations", "OpDecorate", variable, "NonWritable")
        if param.type.kind == "memref":
            # Vulkan assumes that buffers do not overlap, and MLIR that they may.
            aliasing = "Restrict" if "llvm.noalias" in param.attrs else "Aliased"
            builder.add("decorations", "OpDecorate", variable, aliasing)

    def finish(self) -> KernelInterface:
        builder, name, size = self.builder, self.kernel.name, self.work_group_size
        function = self.write_function(())
        builder.add("entry points", "OpEntryPoint", "GLCompute", function, name, *self.inputs)
        builder.add("modes", "OpExecutionMode", function, "LocalSize", *(size or (1, 1, 1)))
        if not size:
            self.block_size(0)
        params, hidden = tuple(self._params), tuple(self._hidden)
        return KernelInterface(name, params, hidden, size, most_work_items=self.most_work_items)

    def block_size(self, axis: int) -> Scalar:
        """The host chooses it, as the specialisation constants 0, 1 and 2."""
        builder, declared = self.builder, self.compilation.declared
        if ("size", axis) not in declared:
            sizes = [builder.define("OpSpecConstant", self.type(INDEX), 1) for _ in range(3)]
            for number, size in enumerate(sizes):
                declared["size", number] = size
                builder.add("decorations", "OpDecorate", size, "SpecId", number)
            whole = builder.define(
                "OpSpecConstantComposite", self.type(vector_of(INDEX, 3)), *sizes
            )
            builder.add("decorations", "OpDecorate", whole, "BuiltIn", "WorkgroupSize")
        return Scalar(declared["size", axis], INDEX)

    def stored_type(self, element: Type) -> Type:
        """Vulkan can compare and exchange only integers, and cannot cast a pointer."""
        if element.kind == "float" and element.spelling in self._atomically_changed:
            return INTEGERS.get(self.bits(element), element)
        return super().stored_type(element)

    @cached_property
    def _atomically_changed(self) -> set[str]:
        ops = self.compilation.reached_by(*self.compilation.kernels)
        return {type_.spelling for op in ops if op.name in _ATOMICS for type_ in op.result_types}

    def placement(self, storage_class: str, constant_bytes: int | None) -> str:
        if storage_class in ("Workgroup", "Private"):
            return storage_class
        if constant_bytes is None:
            raise Unsupported(f"a Vulkan module cannot own a variable in {storage_class} storage")
        return "Private"

    def elements(self, variable: Id, storage_class: str, element: Type) -> Storage:
        return Storage(variable, storage_class, element)

    def element_pointer(self, storage: Storage, position: Scalar) -> Id:
        path = [self.index(0)] if storage.is_block else []
        if storage.row > 1:
            row = self.index(storage.row)
            path += [self.apply("OpUDiv", position, row), self.apply("OpUMod", position, row)]
        else:
            path.append(position)
        element = self.type(self.stored_type(storage.element))
        pointer = self.pointer_type(storage.storage_class, element)
        return self.result("OpAccessChain", pointer, storage.pointer, *(step.id for step in path))

    def access(self, stored: Type) -> Sequence[Operand]:
        return ()

    def keep_rounding(self, product: Scalar) -> None:
        self.builder.add("decorations", "OpDecorate", product.id, "NoContraction")

    def dynamic_shared_memory(self) -> tuple[Storage, Scalar]:
        raise Unsupported("Vulkan has no dynamic shared memory; use a workgroup attribution")


def _is_sized_by_buffer(memref: Type) -> bool:
    """If only its outer size is open, that is however many rows the bound buffer has."""
    shape = shape_of(memref)
    return not memref.layout and shape[:1] == (None,) and None not in shape[1:]


def _capacity(memref: Type) -> int | None:
    """In elements, if its type tells."""
    is_static = not hidden_arguments(0, memref)
    return extent(memref, [size or 0 for size in shape_of(memref)]) if is_static else None
