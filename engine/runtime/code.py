"""What the runtime is handed. Importing it loads neither NumPy nor OpenCL."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from kernvet.engine.ir.interface import KernelInterface
    from kernvet.engine.ir.program import Function


@dataclass(frozen=True, slots=True)
class SourceText:
    """OpenCL C, and the folders of its headers."""

    text: bytes
    include: tuple[str, ...] = ()
    standards: tuple[str, ...] = ("CL1.2",)
    """The first that the device knows is used."""


@dataclass(frozen=True, slots=True)
class KernelCode:
    interface: "KernelInterface"
    program: bytes | SourceText
    """Bytes are SPIR-V."""
    function: "Function | None" = None
    """The `gpu.func` that it was lowered from."""
    least_bytes: tuple[int, ...] = ()
    """For each parameter, how far the kernel is sure to reach into its buffer."""
    extensions: Mapping[str, str] = field(default_factory=dict, compare=False, kw_only=True)
    """By SPIR-V capability, what a device needs for it."""


@dataclass(frozen=True, slots=True)
class Local:
    """The argument for a parameter in local memory: how many bytes each work-group gets."""

    size: int
