"""A compiled module, and how a host calls its kernels."""

from dataclasses import dataclass
from typing import Literal

from kernvet.engine.ir.types import Strided, Type


@dataclass(frozen=True, slots=True)
class Parameter:
    name: str | None
    type: Type
    storage_class: str | None = None


@dataclass(frozen=True, slots=True)
class Hidden:
    """An `index`, after all declared ones, for something dynamic about a memref."""

    param: int
    what: Literal["size", "stride", "offset"]
    dimension: int = 0


@dataclass(frozen=True, slots=True)
class KernelInterface:
    name: str
    params: tuple[Parameter, ...]
    hidden: tuple[Hidden, ...]
    work_group_size: tuple[int, ...] = ()
    has_dynamic_shared_memory: bool = False
    """If so, two more arguments follow the hidden ones: a local buffer, and its 64-bit size."""
    most_work_items: int | None = None
    """In a group, if the kernel has a limit of its own."""


@dataclass(frozen=True, slots=True)
class Binary:
    path: str
    """Of the file that it was compiled from."""
    module: str
    target: str
    data: bytes
    kernels: tuple[KernelInterface, ...]


def hidden_arguments(index: int, memref: Type) -> list[Hidden]:
    """Its dynamic sizes, then its dynamic strides, then its offset if that is dynamic."""
    hidden = [Hidden(index, "size", d) for d, size in enumerate(memref.shape or ()) if size is None]
    if isinstance(layout := memref.layout, Strided):
        hidden += [
            Hidden(index, "stride", d) for d, step in enumerate(layout.strides) if step is None
        ]
        hidden += [Hidden(index, "offset")] if layout.offset is None else []
    return hidden
