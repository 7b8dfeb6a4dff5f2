"""Expressions whose names and types have been checked.

Each node knows what lowering needs to plan: the variables that it reads, and whether it is small
enough to stand inside its parent's SQL or needs a table of its own.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Final, Literal

from kernvet.engine.rules.ruleset import Table
from kernvet.schema.catalog import ROWS
from kernvet.schema.model import Field, ValueType
from kernvet.schema.tables import is_on_demand

Shape = Literal["list", "set", "sorted"]

LINK: Final = "callee"
"""The field of a call that may lead into another unit. The call graph is made from it."""

# SQLite's parser has a small stack, and three-valued logic repeats operands.
_LARGEST_INLINE: Final = 600
_TALLEST_INLINE: Final = 6


@dataclass(eq=False)
class Node:
    type: ValueType
    free: "dict[Variable, None]" = field(init=False, default_factory=dict)
    """The variables that it reads, in a stable order."""
    size: int = field(init=False, default=1)
    height: int = field(init=False, default=0)
    work: int = field(init=False, default=1)
    """The number of nodes, with every use of a definition written out."""
    needs_tables: bool = field(init=False, default=False)
    detached: bool = field(init=False, default=False)
    """Too large to inline: it is computed into a table, for each distinct input."""

    def measure(self, children: "Sequence[Node]", copies: int = 1, levels: int = 1) -> None:
        for child in children:
            self.free |= child.free
        self.size = 1 + copies * sum(child.size for child in children)
        self.height = levels + max((child.height for child in children), default=0)
        self.work = 1 + sum(child.work for child in children)
        self.needs_tables = any(child.needs_tables for child in children)
        if self.size > _LARGEST_INLINE or self.height > _TALLEST_INLINE:
            self.detached = True
            self.becomes_table()

    def becomes_table(self) -> None:
        self.size, self.height, self.needs_tables = 1, 0, True


BROKEN: Final = Node(ValueType("none", uncertain=True))
"""Stands for a part with a mistake, while the rest is checked. It is never lowered."""


@dataclass(eq=False)
class Constant(Node):
    value: Table


@dataclass(eq=False)
class Setting(Node):
    name: str


@dataclass(eq=False)
class Variable(Node):
    name: str
    bound_by: "Clause | None" = None
    """Absent for a definition's parameter."""

    def __post_init__(self) -> None:
        self.free = {self: None}


@dataclass(eq=False)
class AllRows(Node):
    row: str


@dataclass(eq=False)
class Attribute(Node):
    base: Node
    name: str
    source: Field
    derivation: "Instance | None" = None

    def __post_init__(self) -> None:
        self.measure([self.base], levels=0)
        if self.is_on_demand:
            self.becomes_table()

    @property
    def is_on_demand(self) -> bool:
        """Whether it is found out only for the rows that ask."""
        of_such_row = self.derivation and is_on_demand(ROWS[self.base.type.row or ""].table)
        return bool(self.demands or of_such_row)

    @property
    def demands(self) -> list[str]:
        """The tables that must first be filled for the unit of its base."""
        tables = self.source.table, self.type.listing and self.type.listing.table
        is_stored_link = self.type.row == "event" and not self.derivation
        linked = ROWS["event"].table if is_stored_link else None
        return [name for name in (*tables, linked) if name and is_on_demand(name)]


@dataclass(eq=False)
class Lookup(Node):
    container: Node
    key: Node

    def __post_init__(self) -> None:
        self.measure([self.container, self.key], levels=0)


@dataclass(eq=False)
class Operation(Node):
    """Something that the database computes; `sql.operators` has them by name."""

    name: str
    args: Sequence[Node]

    def __post_init__(self) -> None:
        is_arithmetic = self.type.base in ("int", "float")
        copies = 1 if self.name in ("and", "or", "not", "in") else 4 if is_arithmetic else 2
        self.measure(self.args, copies, levels=1 + is_arithmetic)


@dataclass(eq=False)
class Mixed(Operation):
    """The truth of `a or b`, or `a and b`, whose types differ. In text it is one of them."""

    operands: Sequence[Node]


@dataclass(eq=False)
class Computed(Node):
    """What databases disagree on is computed by Python, once for each distinct input."""

    function: str
    """One of `computations.FUNCTIONS`, or `chain`."""
    args: Sequence[Node]

    def __post_init__(self) -> None:
        self.measure(self.args)
        self.detached = False
        self.becomes_table()


@dataclass(eq=False)
class Choice(Node):
    arms: Sequence[tuple[Node, Node]]
    default: Node

    def __post_init__(self) -> None:
        self.measure([*(node for arm in self.arms for node in arm), self.default], copies=2)


@dataclass(eq=False)
class Fallback(Node):
    """A value or, where that is unknown, another."""

    first: Node
    second: Node

    def __post_init__(self) -> None:
        self.measure([self.first, self.second], copies=2)


@dataclass(frozen=True, slots=True)
class Clause:
    """`for variable in node`, `if node`, or `let variable be node`."""

    kind: Literal["for", "if", "let"]
    node: Node
    variable: Variable | None = None


@dataclass(eq=False)
class Comprehension(Node):
    """A list that exists only to be iterated over."""

    clauses: Sequence[Clause]
    element: Node
    shape: Shape = "list"

    def __post_init__(self) -> None:
        self.measure([*(clause.node for clause in self.clauses), self.element], copies=2, levels=2)
        for clause in self.clauses:
            if clause.variable:
                self.free.pop(clause.variable, None)
        follows_links = all(_suits_subquery(c.node) for c in self.clauses if c.kind == "for")
        self.detached = False
        if self.needs_tables or not follows_links or self.clauses[0].kind != "for":
            self.becomes_table()


def _suits_subquery(items: Node) -> bool:
    """False for a long list that many rows share, such as `f.module.functions`: a subquery
    would scan it again for each of them.
    """
    listing = items.type.listing
    if not listing or listing.closure:
        return False
    is_shared = isinstance(items, Attribute) and not isinstance(items.base, Variable)
    return not (is_shared and listing.order == "id")


@dataclass(eq=False)
class Aggregate(Node):
    kind: Literal["any", "count", "sum", "least sum", "min", "max", "next", "join", "json"]
    rows: Comprehension
    default: Node
    """The result for no rows."""
    separator: str = ""

    def __post_init__(self) -> None:
        self.measure([self.rows, self.default], levels=0)
        if self.rows.needs_tables or self.kind not in ("any", "count"):
            self.becomes_table()


@dataclass(frozen=True, slots=True, eq=False)
class Instance:
    """A definition, checked for the types of one set of arguments."""

    name: str
    params: Sequence[Variable]
    body: Node


@dataclass(eq=False)
class Apply(Node):
    instance: Instance
    args: Sequence[Node]
    keyed: bool = field(init=False, default=False)
    """The body is computed into a table, for each distinct set of arguments."""

    def __post_init__(self) -> None:
        body = self.instance.body
        self.measure(self.args, levels=0)
        self.work += body.work
        self.size, self.height = self.size * body.size // 2 + 1, self.height + body.height
        self.detached = False
        if body.needs_tables or self.size > _LARGEST_INLINE or self.height > _TALLEST_INLINE:
            self.becomes_table()
            self.keyed = True


def is_in_file(kind: str | None) -> bool:
    """Whether a row of this kind is a file, or stands in one."""
    return kind == "file" or (kind is not None and "file" in ROWS[kind].fields)
