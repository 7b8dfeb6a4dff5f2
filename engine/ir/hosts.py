"""What a host states about the kernels that it builds and launches, in any host language.

These records are values, and are stored as MessagePack until the hosts of a project are linked.
`None` is unknown throughout. A host that may do one of several things states each.
"""

from typing import Final, Literal, NamedTuple

from msgspec import Struct

from kernvet.engine.ir.program import Place
from kernvet.engine.ir.types import UNKNOWN

HOLE: Final = "\ufffc"
"""Stands for an unknown part of a text."""

Extents = tuple[int | None, ...]
UNKNOWN_EXTENTS: Final[Extents] = (None, None, None)

Passing = Literal["value", "buffer", "local", "sampler"]
"""`buffer` is any memory object. `local` is a size with no value, which is also a null buffer."""


class HostType(Struct, frozen=True, array_like=True):
    """The layout of a host's value. `kind` is that of a `Type`."""

    kind: str
    spelling: str
    size: int = UNKNOWN
    element: "HostType | None" = None
    members: "tuple[tuple[str, int, HostType], ...]" = ()
    """Each with its name and its offset."""


class SourceFile(Struct, frozen=True, array_like=True, tag=True):
    name: str
    """As the host opens it. It may have holes, as for a folder that is chosen at run time."""


class SourceString(Struct, frozen=True, array_like=True, tag=True):
    path: str
    """Absolute."""
    line: int
    """On which the string starts."""


class Program(Struct, frozen=True, array_like=True):
    sources: tuple[SourceFile | SourceString | None, ...] = (None,)
    """In the order in which they are joined."""
    options: str = HOLE
    """As `clBuildProgram` takes them, perhaps with holes."""


class Handle(Struct, frozen=True, array_like=True, cache_hash=True):
    """A kernel object, at the call that creates it."""

    name: str | None
    program: Program
    place: Place


class Argument(Struct, frozen=True, array_like=True, cache_hash=True):
    handles: tuple[Handle, ...]
    """It is given to one of these. Empty if the handle could not be followed."""
    place: Place
    index: int | None = None
    passing: Passing | None = None
    size: int | None = None
    """The bytes that the host says it gives."""
    type: HostType | None = None
    """Of the variable that they are read from."""
    constant: int | None = None
    """The value of an integer, or the bytes of a buffer."""


class HostLaunch(Struct, frozen=True, array_like=True):
    handles: tuple[Handle, ...]
    place: Place
    arguments: tuple[Argument, ...] = ()
    """All that may have been set when it runs."""
    is_complete: bool = False
    """Whether no other argument can have been set."""
    block: Extents = UNKNOWN_EXTENTS
    grid: Extents = UNKNOWN_EXTENTS
    """In work-groups."""
    is_rounded_up: tuple[bool, ...] = (False, False, False)
    """Whether the host rounds a number of its own up to whole work-groups."""


class Host(Struct, array_like=True):
    """A reader gives it as `Unit.host`."""

    programs: list[Program] = []
    """Also those of which no kernel is taken."""
    handles: list[Handle] = []
    arguments: list[Argument] = []
    launches: list[HostLaunch] = []
    code: bytes = b""
    """Of C and C++, whose handles cross files: an outline, from which linking finds the rest."""


class Match(NamedTuple):
    """Of a handle with the project's files. `KernelHandle` describes the fields."""

    sources: tuple[str, ...] | None
    options: str | None
    is_exact: bool
    is_fixed: bool


class LinkedHost(Struct, array_like=True):
    """All that is stated in one file."""

    handles: list[tuple[Handle, Match]]
    arguments: list[Argument]
    launches: list[HostLaunch]
