"""OpenCL: a memref is one pointer, and what its type leaves open follows as hidden arguments."""

from collections.abc import Sequence
from math import prod
from typing import Final, NamedTuple

from kernvet.engine.backend.builder import Id, Operand
from kernvet.engine.backend.derived import ArgumentInfo
from kernvet.engine.backend.lowering import Compilation, Lowering
from kernvet.engine.backend.memory import (
    described,
    element_of,
    held_count,
    reinterpreted,
    shared_type,
    unpacked,
)
from kernvet.engine.backend.values import (
    BYTE,
    INDEX,
    WORD,
    Scalar,
    Storage,
    Unsupported,
    Value,
    has_lanes,
    lane_count,
    lane_type,
    vector_of,
)
from kernvet.engine.ir.interface import Hidden, KernelInterface, Parameter, hidden_arguments
from kernvet.engine.ir.program import Function, Param
from kernvet.engine.ir.types import Type

_PARAMETER_CLASSES: Final = ("CrossWorkgroup", "Workgroup", "UniformConstant")
_DECORATIONS: Final = {"restrict": ("FuncParamAttr", "NoAlias"), "volatile": ("Volatile",)}
_CONSTANT_BYTES: Final = 64 * 1024
"""What every full-profile device has of constant memory."""
_SIZE: Final = ArgumentInfo("ulong")


class _Argument(NamedTuple):
    type: Id
    id: Id
    info: ArgumentInfo


def _states_size(memref: Type, storage_class: str) -> bool:
    """Such a parameter points to an array, so that the binary tells how much memory it takes."""
    return storage_class != "CrossWorkgroup" and memref.size > 0


def _name_of(hidden: Hidden, memref: Param) -> str:
    return f"{memref.name}_{hidden.what}{'' if hidden.what == 'offset' else hidden.dimension}"


class OpenCL(Lowering):
    target = "opencl"
    index_bits = 64
    vector_lengths = (2, 3, 4, 8, 16)
    math_library = "OpenCL.std"
    memory_model = ("Physical64", "OpenCL")
    has_pointers = True
    is_structured = False
    barrier_order = "SequentiallyConsistent"
    global_memory = "CrossWorkgroupMemory"

    def __init__(self, compilation: Compilation, kernel: Function) -> None:
        super().__init__(compilation, kernel)
        self._arguments: list[_Argument] = []
        self._params: list[Parameter] = []
        self._shared: tuple[Id, Scalar] | None = None
        self._may_contract = True
        self._hidden = [
            hidden
            for index, param in enumerate(kernel.params)
            if param.type.kind == "memref"
            for hidden in hidden_arguments(index, param.type)
        ]

    def arguments(self) -> list[Value]:
        params, infos = self.kernel.params, self.compilation.derived.arguments[self.kernel]
        ids = [self._parameter(param, info) for param, info in zip(params, infos, strict=True)]
        dynamic = iter([self._size(_name_of(h, params[h.param])) for h in self._hidden])
        return [
            described(self, p.type, self._storage(id_, p.type, p.storage_class), dynamic)
            if p.storage_class
            else unpacked(self, Scalar(id_, self.stored_type(p.type)), p.type)
            for p, id_ in zip(self._params, ids, strict=True)
        ]

    def _storage(self, id_: Id, memref: Type, storage_class: str) -> Storage:
        held = shared_type(self, element_of(memref))
        if _states_size(memref, storage_class) or self._holds_halves(held):
            return reinterpreted(self, id_, storage_class, held)
        return Storage(id_, storage_class, held)

    def _holds_halves(self, held: Type) -> bool:
        return lane_type(held).spelling == "f16" and self.is_held(lane_type(held))

    def _pointee(self, memref: Type, storage_class: str) -> Id:
        """Halves are declared as such, even where the kernel treats them as integers."""
        held = shared_type(self, element := element_of(memref))
        pointee = self.type(self.stored_type(held))
        if self._holds_halves(held):
            pointee = self.half_in_memory()
            if has_lanes(held):
                pointee = self.builder.declare("OpTypeVector", pointee, lane_count(held))
        if _states_size(memref, storage_class):
            count = held_count(self, element, prod(size or 0 for size in memref.shape or ()))
            return self.builder.declare("OpTypeArray", pointee, self.index(count).id)
        return pointee

    def _parameter(self, param: Param, info: ArgumentInfo) -> Id:
        type_ = param.type
        if type_.kind != "memref":
            self._params.append(Parameter(param.name, type_))
            return self._argument(self.type(self.stored_type(type_)), param.name, info)
        storage_class = self.storage_class(type_)
        if storage_class not in _PARAMETER_CLASSES:
            raise Unsupported(f"{type_.spelling} maps to {storage_class}, which no host can pass")
        self._params.append(Parameter(param.name, type_, storage_class))
        pointer = self.pointer_type(storage_class, self._pointee(type_, storage_class))
        id_ = self._argument(pointer, param.name, info)
        for qualifier in info.type_qual.split():
            if qualifier in _DECORATIONS:
                self.builder.add("decorations", "OpDecorate", id_, *_DECORATIONS[qualifier])
        if "llvm.readonly" in param.attrs:
            self.builder.add("decorations", "OpDecorate", id_, "FuncParamAttr", "NoWrite")
        return id_

    def _argument(self, type_id: Id, name: str | None, info: ArgumentInfo) -> Id:
        self._arguments.append(_Argument(type_id, id_ := self.builder.new_id(), info))
        if name:
            self.builder.add("names", "OpName", id_, name)
        return id_

    def _size(self, name: str) -> Scalar:
        return Scalar(self._argument(self.type(INDEX), name, _SIZE), INDEX)

    def _pointer_to(self, storage_class: str, element: Type) -> Id:
        return self.pointer_type(storage_class, self.type(self.stored_type(element)))

    def finish(self) -> KernelInterface:
        builder, name, size = self.builder, self.kernel.name, self.work_group_size
        function = self.write_function([(a.type, a.id) for a in self._arguments])
        builder.add("entry points", "OpEntryPoint", "Kernel", function, name, *self.inputs)
        if size:
            builder.add("modes", "OpExecutionMode", function, "LocalSize", *size)
        if not self._may_contract:
            builder.add("modes", "OpExecutionMode", function, "ContractionOff")
        for key in ArgumentInfo._fields:
            entries = "".join(f"{getattr(argument.info, key)}," for argument in self._arguments)
            builder.define("OpString", f"kernel_arg_{key}.{name}.{entries}", section="strings")
        params, hidden = tuple(self._params), tuple(self._hidden)
        return KernelInterface(
            name, params, hidden, size, self._shared is not None, self.most_work_items
        )

    def placement(self, storage_class: str, constant_bytes: int | None) -> str:
        # Before OpenCL 2.0, a program has no variables in global memory.
        is_small_constant = constant_bytes is not None and constant_bytes <= _CONSTANT_BYTES
        if storage_class == "CrossWorkgroup" and is_small_constant:
            return "UniformConstant"
        if storage_class not in _PARAMETER_CLASSES:
            raise Unsupported(f"an OpenCL module cannot have a global in {storage_class} storage")
        return storage_class

    def elements(self, variable: Id, storage_class: str, element: Type) -> Storage:
        return reinterpreted(self, variable, storage_class, element)

    def element_pointer(self, storage: Storage, position: Scalar) -> Id:
        if position.known == 0:
            return storage.pointer
        pointer = self._pointer_to(storage.storage_class, storage.element)
        return self.result("OpInBoundsPtrAccessChain", pointer, storage.pointer, position.id)

    def access(self, stored: Type) -> Sequence[Operand]:
        return "Aligned", stored.align

    def keep_rounding(self, product: Scalar) -> None:
        self._may_contract = False

    def block_size(self, axis: int) -> Scalar:
        return self.read_input("WorkgroupSize", axis)

    def dynamic_shared_memory(self) -> tuple[Storage, Scalar]:
        if self._shared is None:
            # A device aligns a local argument by its type, and views may be of any type.
            pointer = self._pointer_to("Workgroup", vector_of(WORD, 4))
            buffer = self._argument(pointer, "dynamic_shared_memory", ArgumentInfo("int4*"))
            self._shared = buffer, self._size("dynamic_shared_memory_size")
        return reinterpreted(self, self._shared[0], "Workgroup", BYTE), self._shared[1]
