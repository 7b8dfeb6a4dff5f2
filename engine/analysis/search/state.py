"""The state of one trial and of its work-items, and how they touch memory."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from kernvet.engine.analysis import integers
from kernvet.engine.analysis.search.cells import Cells
from kernvet.engine.analysis.search.launches import Grid, Position
from kernvet.engine.analysis.search.routines import Fork
from kernvet.engine.analysis.search.values import (
    ANYTHING,
    FIRST_SCALAR,
    INEXACT,
    Memory,
    Pointer,
    Term,
    Terms,
    Value,
    origins_of,
)
from kernvet.engine.ir.body import Instruction
from kernvet.engine.ir.program import Param
from kernvet.engine.ir.types import Type

Action = Literal["read", "write", "atomic read", "atomic write"]

USUAL_SCALAR = 4096
"""Large enough to let every chosen work-item pass a guard, and a multiple of any tile."""


class GaveUp(Exception):
    """Its argument is the reason."""


class Epoch(NamedTuple):
    """How often a work-item has passed each thing that can order accesses."""

    barriers: int = 0
    waits: int = 0
    subgroup_barriers: int = 0
    gaps: int = 0
    """Stretches that may hold a barrier, and that were not run."""
    last_barrier: Instruction | None = None


@dataclass(slots=True, eq=False)
class Copy:
    last_wait: int | None = None
    """How many waits its group had passed when it waited for this copy."""


class Access(NamedTuple):
    offset: int
    size: int
    action: Action
    value: Value | None
    item: "WorkItem"
    instruction: Instruction
    epoch: Epoch
    guards: tuple[Term, ...]
    tried: int
    copy: Copy | None = None


class BadAccess(NamedTuple):
    access: Access
    pointer: Pointer
    is_outside: bool
    """Of the whole memory, rather than of one array in it."""
    bounds: tuple[Term, ...]


class Decision(NamedTuple):
    """A branch that decides whether a barrier is reached."""

    fork: Fork
    successor: int | None
    """`None` if the rest of its loop was left out."""
    condition: Value
    guards: tuple[Term, ...]


class GridWait(NamedTuple):
    barrier: Instruction
    decisions: int
    """How many came before it."""


@dataclass(slots=True, eq=False)
class Trial:
    """One run of some work-items, with one value for each scalar that is not known."""

    grid: Grid
    samples: Mapping[str, int] = field(default_factory=dict)
    flipped: Term | None = None
    """A condition on data that goes the other way."""
    terms: Terms = field(default_factory=Terms)
    scalars: dict[str, Term] = field(default_factory=dict)
    memories: dict[Param | str, Memory] = field(default_factory=dict)
    most_iterations: dict[Fork, int] = field(default_factory=dict)
    """Of the loops with a barrier that proved costly."""
    successors: dict[Term, int] = field(default_factory=dict)
    """The way that each condition on data goes, for all work-items."""
    accesses: dict[tuple[Memory, Term | None], list[Access]] = field(
        default_factory=lambda: defaultdict(list)
    )
    bad_accesses: list[BadAccess] = field(default_factory=list)
    written: dict[Memory, int] = field(default_factory=dict)
    """The origins of all that was stored in each shared memory."""

    def scalar(self, name: str, bits: int, usual: int = USUAL_SCALAR) -> Term:
        if name not in self.scalars:
            sample = min(self.samples.get(name, usual), (1 << max(bits - 1, 1)) - 1)
            self.scalars[name] = Term(FIRST_SCALAR << len(self.scalars), sample)
        return self.scalars[name]

    def scalars_among(self, origins: int) -> list[str]:
        return [name for name, term in self.scalars.items() if term.origins & origins]


class WorkItem:
    def __init__(self, trial: Trial, position: Position) -> None:
        self.trial, self.terms, self.position = trial, trial.terms, position
        self.surely_exists = trial.grid.surely_exists(position.local)
        self.steps = 0
        self.epoch = Epoch()
        self.guards: tuple[Term, ...] = ()
        """The conditions on data under which it now runs."""
        self.bounds: tuple[Term, ...] = ()
        """Likewise, those on scalars."""
        self.tried = 0
        """The scalars whose samples have decided its path."""
        self.conditions: dict[Term, Fork] = {}
        self.forks: dict[Fork, None] = {}
        """The branches that it has met and that decide whether a barrier is reached."""
        self.decisions: list[Decision] = []
        """Since the last barrier."""
        self.history: list[Decision] = []
        """The decisions before those."""
        self.grid_waits: list[GridWait] = []
        self.calls: list[Instruction] = []
        self.fenced: set[str] = set()
        """The spaces of its fences since the last barrier."""
        self.fences = {"local": 0, "global": 0}
        """By space, a bit for each barrier at which it has fenced that."""
        self.event: Value = ANYTHING
        """Of the copy that it has just started."""
        self.has_assumed_size = False
        self.knows_its_group = False
        """Its path has asked for the id of its work-group."""
        self.may_hold_lock = False
        """It has branched on an atomic, which may order all that it does from here on."""
        self.private: dict[Memory, Cells] = {}
        self.own_writes: dict[tuple[Memory, Term | None, int, int], Value] = {}
        """To shared memory, since the last barrier."""
        self._last_read: tuple[Pointer, Value] | None = None

    def load(self, by: Instruction, pointer: Value, type_: Type, size: int) -> Value:
        if not isinstance(pointer, Pointer):
            return self.terms.apply("load", (pointer, size), INEXACT)
        memory, base, offset, _ = pointer
        if memory.space == "private":
            self.touch(by, pointer, size, "read")
            cells = None if base else self.private.get(memory)
            value = cells.load(offset, type_) if cells else None
            return self._initial(pointer, type_) if value is None else value
        if (
            self.own_writes
            and (own := self.own_writes.get((memory, base, offset, size))) is not None
        ):
            return own
        self.touch(by, pointer, size, "read")
        value = self._initial(pointer, type_) if memory.holds_scalars else self.held(pointer, size)
        self._last_read = pointer, value
        return value

    def store(self, by: Instruction, pointer: Value, type_: Type, size: int, value: Value) -> None:
        if not isinstance(pointer, Pointer):
            return
        if pointer.memory.space != "private":
            self.write(by, pointer, size, value)
        elif pointer.base:
            self.forget(pointer.memory)
        else:
            self.touch(by, pointer, size, "write")
            self.cells(pointer.memory).store(pointer.offset, type_, value)

    def write(self, by: Instruction, pointer: Pointer, size: int, value: Value) -> None:
        """To shared memory."""
        memory, base, offset, _ = pointer
        if self._last_read == (pointer, value) and value is self.held(pointer, size):
            return  # It changes nothing.
        self.touch(by, pointer, size, "write", value)
        self._last_read = None
        self.note_written(memory, origins_of((value, *self.guards)) or INEXACT)
        if any(key[0] is memory for key in self.own_writes):
            self.own_writes = {k: v for k, v in self.own_writes.items() if k[0] is not memory}
        if not self.guards:
            self.own_writes[memory, base, offset, size] = value

    def held(self, pointer: Pointer, size: int) -> Term:
        """In shared memory. Work-items that do not run here write to it too, so it is a term."""
        memory, base, offset, _ = pointer
        origins = memory.origins | self.trial.written.get(memory, 0) | (base.origins if base else 0)
        group = self.position.group if memory.space == "local" else None
        time = self.epoch.barriers if memory in self.trial.written else 0
        return self.terms.leaf((memory, base, offset, size, group, time, origins), origins)

    def note_written(self, memory: Memory, origins: int) -> None:
        self.trial.written[memory] = self.trial.written.get(memory, 0) | origins

    def cells(self, memory: Memory) -> Cells:
        if memory not in self.private:
            self.private[memory] = Cells(self.terms)
        return self.private[memory]

    def forget(self, memory: Memory) -> None:
        if memory.space == "private":
            self.private[memory] = Cells(self.terms)
        else:
            self.note_written(memory, ANYTHING.origins)
            self.own_writes.clear()

    def touch(
        self,
        by: Instruction,
        pointer: Pointer,
        size: int,
        action: Action,
        value: Value | None = None,
        copy: Copy | None = None,
    ) -> None:
        """Logs an access, if it surely happens and its address is exact."""
        memory, base, offset, bad_index = pointer
        is_outside = not base and memory.size is not None and not 0 <= offset <= memory.size - size
        if memory.space == "private" and not (is_outside or bad_index):
            return
        if (
            size <= 0
            or not self.surely_exists
            or (self.guards and origins_of(self.guards) & INEXACT)
        ):
            return
        access = Access(
            offset, size, action, value, self, by, self.epoch, self.guards, self.tried, copy
        )
        if is_outside or bad_index:
            if not self.has_assumed_size and not self.guards:
                self.trial.bad_accesses.append(BadAccess(access, pointer, is_outside, self.bounds))
        elif not self.may_hold_lock and not (base and base.origins & INEXACT):
            self.trial.accesses[memory, base].append(access)

    def _initial(self, pointer: Pointer, type_: Type) -> Value:
        memory, base, offset, _ = pointer
        if not memory.holds_scalars or memory in self.private:
            return ANYTHING
        if not base and (bits := integers.width(type_)):
            return self.trial.scalar(f"byte {offset} of {memory.name}", bits)
        return self.held(pointer, type_.size)
