"""The memory behind a variable or a kernel's parameter."""

from typing import Final

from kernvet.engine.analysis import memory
from kernvet.engine.analysis.search.values import DATA, INEXACT, UNSURE, Memory
from kernvet.engine.ir.body import Instruction
from kernvet.engine.ir.program import Param, Variable
from kernvet.engine.ir.types import Type

_BUFFERS: Final = ("StorageBuffer", "Uniform", "PushConstant")
_LOCAL_ADDRESS_SPACE: Final = 3


def is_local(pointer: Type) -> bool:
    if pointer.space or pointer.storage_class:
        return pointer.space == "local" or pointer.storage_class == "Workgroup"
    return pointer.address_space == _LOCAL_ADDRESS_SPACE


def of_variable(root: Variable | Instruction) -> Memory:
    if isinstance(root, Instruction):
        return Memory("a temporary", "private", None, None, UNSURE)
    pointer, name = root.pointer, root.name or root.place.label or "a variable"
    size = root.type.size if root.type.size > 0 and not pointer.layout else None
    element = pointer.element if pointer.kind == "memref" else root.type.innermost
    if is_local(pointer):
        return Memory(name, "local", size, element, DATA)
    if pointer.storage_class in _BUFFERS:
        # A block may end in an array whose length the host chooses.
        is_read_only = pointer.storage_class != "StorageBuffer" and "Block" in root.type.decorations
        return Memory(name, "global", None, None, DATA, holds_scalars=is_read_only)
    is_own = root.function and not memory.is_shared(pointer) and root.op.endswith("alloc")
    if is_own or memory.is_private(root) or pointer.storage_class in ("Input", "Output"):
        return Memory(name, "private", size, element, UNSURE)
    return Memory(name, "global", size, element, INEXACT)  # Its initialiser is not read.


def of_param(param: Param, name: str, given_bytes: int | None) -> Memory:
    type_ = param.type
    if param.by_value or not memory.is_handle(type_):
        return Memory(name, "private", None, None, DATA, holds_scalars=True)
    is_whole = type_.kind == "memref" and type_.layout is None and type_.size >= 0
    size = type_.size if is_whole else given_bytes
    return Memory(name, "local" if is_local(type_) else "global", size, type_.element, DATA)
