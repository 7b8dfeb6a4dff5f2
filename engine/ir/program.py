"""What a reader states about one file: its modules, functions, variables, calls and ops.

Records point at each other, so a reader fills some fields late. Nothing changes them after the
reader returns. They compare by identity.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple, Protocol, TypeAlias

from kernvet.engine.ir.attributes import Attrs
from kernvet.engine.ir.body import Body
from kernvet.engine.ir.types import Type

if TYPE_CHECKING:
    from kernvet.engine.ir.hosts import Host


class Place(NamedTuple):
    """Lines and columns count from 1; a binary has neither."""

    line: int | None = None
    column: int | None = None
    header: str | None = None
    """The absolute path of the included file, if the place is not in the unit's own file."""
    label: str | None = None
    """What stands for a line in a binary, such as an id."""


@dataclass(slots=True, eq=False)
class Module:
    op: str
    place: Place
    name: str | None = None
    parent: "Module | None" = None
    attrs: Attrs = field(default_factory=dict)
    environment: str | None = None
    """What states the capabilities: `target_env`, or `requires` where they are binding."""
    capabilities: tuple[str, ...] = ()
    extensions: tuple[str, ...] = ()
    triple: str | None = None
    language_version: int | None = None
    """The version of OpenCL C, as its macros count: 120 for 1.2."""
    body: "Sequence[Op]" = ()


@dataclass(slots=True, eq=False)
class Param:
    type: Type
    place: Place
    spelling: str
    name: str | None = None
    attrs: Attrs = field(default_factory=dict)
    decorations: tuple[str, ...] = ()
    qualifiers: tuple[str, ...] = ()
    """Those of the parameter itself. A pointee's are on the pointer type."""
    typedefs: tuple[str, ...] = ()
    written_type: str | None = None
    """The name that the source gives its type, or a pointer's pointee, without qualifiers."""
    by_value: bool = False
    """A pointer that stands for a struct passed by value."""


@dataclass(slots=True, eq=False)
class Function:
    name: str
    op: str
    module: Module
    place: Place
    params: Sequence[Param] = ()
    results: tuple[Type, ...] = ()
    attrs: Attrs = field(default_factory=dict)
    has_body: bool = True
    exported: bool = False
    """Whether a linker may match this name with a function of another file."""
    variadic: bool = False
    calling_convention: str | None = None
    execution_model: str | None = None
    work_group_size: tuple[int, ...] = ()
    max_work_items: int | None = None
    """The most that a work-group may have, as by `__launch_bounds__`."""
    metadata: Mapping[str, tuple[int | str | None, ...]] = field(default_factory=dict)
    """Lists as declared. `None` is an entry that is neither an integer nor a string."""
    globals: "list[Variable]" = field(default_factory=list)
    body: "Region" = ()
    stand_ins: tuple[str, ...] = ()
    """The undefined names on whose assumed meaning its text rests."""

    @property
    def is_settled(self) -> bool | None:
        """`None` is unknown."""
        return None if self.stand_ins else True

    @property
    def result(self) -> Type | None:
        return self.results[0] if self.results else None


@dataclass(slots=True, eq=False)
class Variable:
    name: str | None
    op: str
    type: Type
    """Of the value held."""
    pointer: Type
    """The pointer or memref through which it is reached, which tells its space."""
    module: Module
    function: Function | None
    place: Place
    decorations: tuple[str, ...] = ()
    attrs: Attrs = field(default_factory=dict)


@dataclass(slots=True, eq=False)
class Call:
    name: str | None
    """`None` for a call through a pointer."""
    module: Module
    caller: Function | None
    place: Place
    args: tuple[Type, ...] | None = None
    """`None` if they are unknown, and likewise `results`."""
    results: tuple[Type, ...] | None = None
    calling_convention: str | None = None
    declaration: Function | None = None
    """What the name means in this file, by the format's scopes and overloads."""


Extent: TypeAlias = "int | tuple[Op, int] | None"
"""A number; or the op and the position of the operand that gives it; or unknown."""


@dataclass(slots=True, eq=False)
class Launch:
    reference: str
    module: Module
    container: Module
    function: Function | None
    place: Place
    args: tuple[Type, ...]
    holder: str | None = None
    """The op that the first name of the reference resolves to."""
    kernel: Function | None = None
    grid: "Sequence[Extent]" = (None, None, None)
    """In work-groups."""
    block: "Sequence[Extent]" = (None, None, None)
    local_bytes: int = 0
    """The local memory that the launch adds to the kernel's own, or `UNKNOWN`."""
    handles: "Sequence[KernelHandle] | None" = ()
    """Of an OpenCL host: it launches one of these. `None` if they are unknown."""
    given: tuple[int, ...] | None = ()
    """Of an OpenCL host: the arguments that some path has set. `None` if they are unknown."""


@dataclass(slots=True, eq=False)
class KernelHandle:
    """A kernel object of an OpenCL host, once its program is matched with the project's files."""

    name: str | None
    place: Place
    sources: tuple[str, ...] | None
    """The paths of the files that hold the program. `None` if none is known."""
    options: str | None
    """The `Build.host_options` of the readings that are of this program. `None` if any may be."""
    is_exact: bool
    """Whether all of the program's sources and macros are known."""
    is_fixed: bool
    """Whether the text shows that no macro can change the kernel's parameters, or supply it."""


@dataclass(slots=True, eq=False)
class LaunchArgument:
    launch: Launch | None
    index: int
    type: Type
    place: Place
    size: int
    param: Param | None = None
    passing: str | None = None
    handles: Sequence[KernelHandle] | None = ()
    constant: int | None = None
    """The value of an integer, if the host's text fixes it."""


@dataclass(slots=True, eq=False)
class Op:
    """An op in MLIR's generic form, however it was written. Values are known by name."""

    name: str
    place: Place
    module: Module
    function: Function | None
    parent: "Op | None"
    attrs: Attrs
    types: tuple[Type, ...] = ()
    """All that its text mentions."""
    operand_types: tuple[Type, ...] = ()
    result_types: tuple[Type, ...] = ()
    introduces: tuple[Type, ...] = ()
    """The types of its results, block arguments and attributes."""
    operands: Sequence[str] = ()
    results: Sequence[str] = ()
    successors: Sequence[str] = ()
    understood: bool = True
    """False for a custom syntax that the reader could only skim."""
    regions: "Sequence[Region]" = ()
    end: tuple[int, int] | None = None
    """The line and column just past its text. It is set by the time `Bodies.ops` returns."""


@dataclass(slots=True, eq=False)
class Block:
    label: str | None
    args: Sequence[tuple[str, Type]]
    ops: list[Op]


Region = Sequence[Block]


def ops_in(region: Region) -> Iterator[Op]:
    """At any depth, in source order."""
    for block in region:
        for op in block.ops:
            yield op
            for inner in op.regions:
                yield from ops_in(inner)


@dataclass(slots=True, eq=False)
class Problem:
    """A part that could not be read, or an error of the compiler that read it."""

    message: str
    place: Place
    function: Function | None = None
    param: Param | None = None
    cause: str | None = None
    """What kind of problem it is, if the reader can tell. The catalog lists the causes."""
    subject: str | None = None
    """That name or header; what the device lacks, the version, or the kernel."""
    device: str | None = None
    """The profile under which it arises."""


@dataclass(slots=True, eq=False)
class CompilerWarning:
    option: str
    """The compiler's name for it, without `-W`."""
    message: str
    place: Place
    function: Function | None = None


@dataclass(slots=True, eq=False)
class Requirement:
    """A use of something that the SPIR-V grammar enables only under certain capabilities."""

    what: str
    capabilities: tuple[str, ...]
    """Any one of them is enough."""
    module: Module
    function: Function | None
    place: Place


@dataclass(slots=True, eq=False)
class Directive:
    """A comment that speaks to kernvet. `text` starts at the word `kernvet`."""

    text: str
    place: Place
    applies_to: int
    """Its own line if code precedes it there; otherwise the next line that has code."""


class Bodies(Protocol):
    """What is inside a unit's functions. Most audits never ask, so a reader puts off the work."""

    def ops(self) -> Sequence[Op]:
        """One for each occurrence, in source order, parents first. Each call gives the same."""

    def body(self, function: Function) -> Body:
        """Of a function that has one. Its instructions name the very ops that `ops` gives."""

    def close(self) -> None:
        """Let go of what Python does not free by itself. Nothing is asked after this."""


@dataclass(slots=True, eq=False)
class Unit:
    """One file under one configuration. Each list is in source order, parents first."""

    modules: list[Module] = field(default_factory=list)
    functions: list[Function] = field(default_factory=list)
    variables: list[Variable] = field(default_factory=list)
    calls: list[Call] = field(default_factory=list)
    launches: list[Launch] = field(default_factory=list)
    handles: list[KernelHandle] = field(default_factory=list)
    arguments: list[LaunchArgument] = field(default_factory=list)
    """Those that a host sets one by one. The others follow from `Launch.args`."""
    ops: list[Op] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    requirements: list[Requirement] = field(default_factory=list)
    directives: list[Directive] = field(default_factory=list)
    includes: list[str] = field(default_factory=list)
    """The absolute paths of the other files that were read, or looked for in vain."""
    named_types: list[Type] = field(default_factory=list)
    """Those that the file gives a name, whether or not it uses them."""
    bodies: Bodies | None = None
    warnings: list[CompilerWarning] = field(default_factory=list)
    consulted: list[str] = field(default_factory=list)
    """The files, and the folders with a `/`, that were searched for missing settings."""
    host: "Host | None" = None
    """All that the reader of a host gives. Linking makes launches, handles and arguments of it."""
