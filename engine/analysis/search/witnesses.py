"""What a search finds. The catalog describes each field."""

from dataclasses import dataclass, field
from typing import ClassVar

from kernvet.engine.ir.program import Function, Op, Place


@dataclass(slots=True, eq=False)
class Event:
    """What one work-item does."""

    op: Op
    action: str
    work_item: str
    place: Place
    text: str | None = None

    @property
    def function(self) -> Function | None:
        return self.op.function


@dataclass(slots=True, eq=False, kw_only=True)
class Witness:
    table: ClassVar[str]
    kernel: Function
    event: Event
    block: tuple[int, ...]
    is_block_known: bool
    assumed_dimensions: tuple[str, ...]
    tried: tuple[str, ...]
    depends_on_data: bool

    @property
    def function(self) -> Function | None:
        return self.event.function

    @property
    def place(self) -> Place:
        return self.event.place

    @property
    def assumes_y_or_z(self) -> bool:
        return not {"y", "z"}.isdisjoint(self.assumed_dimensions)

    def events(self) -> list[Event]:
        return [self.event]

    def rank(self) -> tuple[int, ...]:
        """Of several witnesses of one fault, the one that assumes least is kept."""
        return (
            self.assumes_y_or_z,
            self.depends_on_data,
            len(self.assumed_dimensions),
            len(self.tried),
        )


@dataclass(slots=True, eq=False, kw_only=True)
class _OfTwo(Witness):
    other: Event

    def events(self) -> list[Event]:
        return [self.event, self.other]


@dataclass(slots=True, eq=False, kw_only=True)
class Divergence(_OfTwo):
    table = "divergences"
    ids: tuple[str, ...]
    has_exited: bool
    is_early_return: bool
    is_loop: bool
    is_rounded_up: bool


@dataclass(slots=True, eq=False, kw_only=True)
class Conflict(_OfTwo):
    table = "conflicts"
    element: str
    space: str
    subgroup_width: int | None
    has_subgroup_barrier: bool
    has_barrier: bool
    is_volatile: bool

    def rank(self) -> tuple[int, ...]:
        is_in_step = self.has_subgroup_barrier or self.is_volatile
        return -(self.subgroup_width or 0) if is_in_step else -(2**63), *Witness.rank(self)


@dataclass(slots=True, eq=False, kw_only=True)
class Overrun(Witness):
    table = "overruns"
    memory: str
    index: int
    length: int
    unit: str
    is_outside: bool


@dataclass(slots=True, eq=False)
class Search:
    kernel: Function
    reason: str | None = None
    witnesses: list[Witness] = field(default_factory=list)

    @property
    def function(self) -> Function:
        return self.kernel

    @property
    def place(self) -> Place:
        return self.kernel.place

    @property
    def is_finished(self) -> bool | None:
        return None if self.reason else True
