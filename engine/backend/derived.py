"""What the rules derived for one module. The backend decides none of this itself."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from kernvet.engine.ir.program import Function


class ArgumentInfo(NamedTuple):
    type: str
    type_qual: str = ""


@dataclass(frozen=True, slots=True)
class Derived:
    target: str
    classes: Mapping[str | None, str | None]
    """The storage class of a memref, by its memory space as written."""
    alloca_classes: Mapping[str | None, str | None]
    """Likewise, for the result of a `memref.alloca`."""
    arguments: Mapping[Function, Sequence[ArgumentInfo]]
    """For each kernel, what OpenCL says of its parameters."""
    computing_with_halves: Collection[Function] = ()
    """The kernels that do more with an `f16` than move and convert it."""
