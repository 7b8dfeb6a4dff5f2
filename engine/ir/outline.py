"""A C or C++ file, cut down to what can lead a value to a call. It needs no libclang to be read.

As in a compiler, an lvalue is an address, and only `Load` reads one. `None` is a value of which
nothing is known.
"""

from typing import Final, Literal, TypeAlias

from msgspec import Struct

from kernvet.engine.ir.hosts import HostType, SourceString

THIS: Final = "this"
"""The name of a method's first parameter."""

Site: TypeAlias = tuple[str, int, int]
"""An absolute path, a line and a column. The path is empty in kernvet's own headers."""


class _Node(Struct, frozen=True, array_like=True, tag_field="node", gc=False):
    pass


class Local(_Node, frozen=True):
    name: str
    """No other variable of the file has it, so a lambda can name those around it."""


class Global(_Node, frozen=True):
    name: str


class Member(_Node, frozen=True):
    base: "Node"
    field: str


class Item(_Node, frozen=True):
    base: "Node"
    index: "Node"


class Allocation(_Node, frozen=True):
    """Starts the life of a local variable or a temporary, and gives its address."""

    name: str
    initializer: "Node"


class Typed(_Node, frozen=True):
    """A pointer that is about to lose its type, which is that of `Outline.types` at `type`."""

    pointer: "Node"
    type: int


class Load(_Node, frozen=True):
    address: "Node"


class Store(_Node, frozen=True):
    address: "Node"
    value: "Node"
    operator: str | None = None
    """That of a compound assignment."""
    gives: Literal["address", "new", "old"] = "new"


class Operation(_Node, frozen=True):
    operator: str
    left: "Node"
    right: "Node"


class Aggregate(_Node, frozen=True):
    items: "tuple[tuple[int | str, Node], ...]"
    """By index or by field."""


class Code(_Node, frozen=True):
    """A string that holds OpenCL C."""

    string: SourceString


class Lambda(_Node, frozen=True):
    function: int


class Call(_Node, frozen=True):
    callee: int
    """An index of `Outline.callees`."""
    args: "tuple[Node, ...]"
    """The address of a method's object comes first."""
    site: Site


class Block(_Node, frozen=True):
    """Its value is that of its last node."""

    nodes: "tuple[Node, ...]"


class If(_Node, frozen=True):
    condition: "Node"
    then: "Node"
    otherwise: "Node" = None


class Loop(_Node, frozen=True):
    condition: "Node"
    body: "Node"
    step: "Node" = None
    tests_first: bool = True


class Switch(_Node, frozen=True):
    value: "Node"
    cases: "tuple[tuple[int | None, Node], ...]"
    """Each falls through to the next. The label is `None` if it is unknown, or `default`."""
    has_default: bool


class Jump(_Node, frozen=True):
    target: str
    """`break`, `continue`, `return`, `throw` or a label."""
    value: "Node" = None


class Label(_Node, frozen=True):
    name: str


Node: TypeAlias = (
    int
    | str
    | Local
    | Global
    | Member
    | Item
    | Allocation
    | Typed
    | Load
    | Store
    | Operation
    | Aggregate
    | Code
    | Lambda
    | Call
    | Block
    | If
    | Loop
    | Switch
    | Jump
    | Label
    | None
)


class Callee(Struct, frozen=True, array_like=True):
    name: str
    """With its namespaces and classes, but not their template arguments."""
    symbol: str = ""
    """Equal in all files that declare it."""
    function: int | None = None
    """An index of `Outline.functions`, if this file defines it."""
    writes: tuple[bool, ...] = (True,)
    """Whether it may write through each argument. The last entry goes for all further ones."""
    is_library: bool = False
    """Whether a system header declares it, so that it knows none of the project's variables."""


class Routine(Struct, array_like=True):
    symbol: str
    """Empty if no other file can call it."""
    site: Site
    last_line: int
    params: tuple[str, ...] = ()
    body: Node = None
    size: int = 0
    """In nodes of the syntax tree."""
    callees: tuple[int, ...] = ()
    has_handles: bool = False
    """Whether it names a variable or a field that can hold a kernel."""


class Outline(Struct, array_like=True):
    functions: list[Routine] = []
    callees: list[Callee] = []
    types: list[HostType] = []
    globals: dict[str, Node] = {}
    """Those that the file defines, with their initial values."""
    changed: set[str] = set()
    """The globals that may come to hold another number."""
    files: list[str] = []
    """The project's files that were parsed for it, its own first."""
