"""The settings under which one file is read."""

import re
from dataclasses import dataclass
from typing import Final

from kernvet.engine.ir.compiler import Compiler

STANDARDS: Final = ("CL1.0", "CL1.1", "CL1.2", "CL2.0", "CL3.0")

ARCH: Final = re.compile(r"sm_[0-9]{2,3}[af]?|gfx[0-9a-f]{3,4}")

MACRO_NAME: Final = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
MACRO_HEAD: Final = re.compile(rf"{MACRO_NAME.pattern}(\([A-Za-z0-9_, .]*\))?")
"""A macro's name, and its parameters if it has any."""


@dataclass(frozen=True, slots=True)
class LaunchSize:
    """What is known, from outside a file, of one launch of its kernels. `None` is unknown."""

    kernel: str
    """A name, in which `*` stands for any text."""
    block: tuple[int | None, ...] = (None, None, None)
    grid: tuple[int | None, ...] = (None, None, None)
    """In work-groups."""
    is_rounded_up: tuple[bool, ...] = (False, False, False)
    """Whether the host rounds a number of its own up to whole work-groups."""
    scalars: tuple[tuple[int, int], ...] = ()
    """By a parameter's index, the constant integer that it is given."""
    buffers: tuple[tuple[int, int], ...] = ()
    """By a parameter's index, the bytes of the memory that it is given."""


@dataclass(frozen=True, slots=True)
class Build:
    """Formats without a preprocessor use only `refusal` and `launches`. Paths are absolute."""

    std: str | None = None
    include: tuple[str, ...] = ()
    prelude: tuple[str, ...] = ()
    defines: tuple[tuple[str, str], ...] = ()
    variant: str = ""
    """What tells this build from the file's others, if it has several."""
    undefine: tuple[str, ...] = ()
    devices: tuple[tuple[str, Compiler], ...] = ()
    """By name, those that must build the file. They all preprocess it alike."""
    other_devices: tuple[str, ...] = ()
    """Those that this reading says nothing about."""
    folders: tuple[str, ...] = ()
    """Where its headers may lie, beside its own folder. These hold no links."""
    refusal: str | None = None
    """Why the file must not be read at all."""
    launches: tuple[LaunchSize, ...] = ()
    may_guess: bool = False
    """Whether the reader may look for the headers and the names that are still missing."""
    assumed: tuple[str, ...] = ()
    """Those of `defines` whose values are only stand-ins."""
    run_time_macros: tuple[str, ...] = ()
    """Those that the host defines, with values that it computes as it runs."""
    string: int | None = None
    """Which of the programs in the file's strings is read, if the file is not itself one."""
    host_options: str | None = None
    """Those of the host's program that this is a reading of."""
    linked: bytes | None = None
    """Of a host: an encoded `LinkedHost`, of which its unit is made."""
    arch: str | None = None
    """Of CUDA and HIP, such as `sm_80` or `gfx942`."""
    toolkit: tuple[str, ...] = ()
    """The folders of NVIDIA's own headers."""


NO_SETTINGS: Final = Build()


def version_of(std: str) -> int:
    """As the macros count: 120 for `CL1.2`."""
    return int(std.removeprefix("CL").replace(".", "")) * 10
