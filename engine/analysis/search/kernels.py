"""Searches one kernel: a trial for each launch, and more where a barrier may depend on input."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import Final

from kernvet.engine.analysis import integers, memory
from kernvet.engine.analysis.search import memories
from kernvet.engine.analysis.search.conflicts import conflicts_in
from kernvet.engine.analysis.search.evidence import Evidence
from kernvet.engine.analysis.search.grids import splits_between
from kernvet.engine.analysis.search.groups import run_group
from kernvet.engine.analysis.search.launches import ORIGIN, Grid, Position, launches_of
from kernvet.engine.analysis.search.machine import Machine
from kernvet.engine.analysis.search.routines import Fork, Routines
from kernvet.engine.analysis.search.state import BadAccess, GaveUp, Trial, WorkItem
from kernvet.engine.analysis.search.values import DATA, INEXACT, Memory, Parts, Pointer, Term, Value
from kernvet.engine.analysis.search.witnesses import Search, Witness
from kernvet.engine.ir.build import LaunchSize
from kernvet.engine.ir.program import Function, Param
from kernvet.engine.ir.types import Type

_SMALL_SCALARS: Final = (1, 5, 33)
_MOST_RERUNS: Final = 6
_MOST_POINTERS: Final = 64
_MOST_MODES: Final = 3
_CHEAP_STEPS: Final = 300
_MOST_VARIANTS: Final = 64
"""Of the witnesses of one fault, so many are compared."""


class KernelSearch:
    def __init__(
        self, kernel: Function, routines: Routines, machine: Machine, varies: Callable[[Fork], bool]
    ) -> None:
        self._kernel, self._machine, self._varies = kernel, machine, varies
        self._routines = routines.reached_from(kernel)
        self._has_barrier = routines.has_barrier(kernel)
        self._search = Search(kernel)
        self._found: dict[Hashable, Witness] = {}
        self._has_diverged = False

    def run(self, stated: Sequence[LaunchSize]) -> Search:
        asked = {
            (query.replace("_linear", ""), axis)
            for routine in self._routines
            for _, query, axis in routine.asked()
        }
        for launch in launches_of(self._kernel, stated):
            trial = Trial(Grid.of(launch, asked, self._has_barrier))
            self._has_diverged = False
            items = self._try(trial, is_whole=True)
            self._note_accesses(trial, items)
            for other in islice(_other_modes(trial, items), _MOST_MODES):
                self._note_accesses(other, self._try(other, is_whole=True))
            for rerun in islice(self._reruns(trial, items), _MOST_RERUNS):
                self._try(rerun, is_whole=False)
        found = self._found.values()
        sure = {(type(w), w.event.op) for w in found if not w.assumes_y_or_z}
        self._search.witnesses = [
            w for w in found if not w.assumes_y_or_z or (type(w), w.event.op) not in sure
        ]
        return self._search

    @cached_property
    def _special_ids(self) -> list[int]:
        return list(dict.fromkeys(n for routine in self._routines for n in routine.special_ids()))

    def _try(self, trial: Trial, is_whole: bool) -> list[WorkItem]:
        """One that is not whole looks only for divergence, and only in the first work-group."""
        kernel, everyone, finished = self._routines[0], [], []
        args = [_argument(trial, param, n) for n, param in enumerate(self._kernel.params)]
        evidence = Evidence(self._kernel, self._routines, trial)
        is_known = None not in trial.grid.known.block
        for group, ids in trial.grid.work_groups(
            self._has_barrier, self._special_ids if is_known else ()
        ):
            items = [WorkItem(trial, Position(group, local)) for local in ids]
            everyone += items
            runs = {item: self._machine.run(item, kernel, args) for item in items}
            try:
                for split in run_group(runs, kernel.builtins):
                    witness = evidence.divergence(split)
                    self._has_diverged |= not witness.assumes_y_or_z
                    # One that is only a note is not repeated for each later barrier.
                    decision = split.decision if witness.assumes_y_or_z else None
                    self._note(decision.fork if decision else split.barrier, witness)
                finished.append(items)
            except GaveUp as reason:
                if is_whole:
                    self._search.reason = self._search.reason or str(reason)
            if not is_whole:
                break
        for split in splits_between(finished):
            self._note(split.barrier, evidence.divergence(split))
        return everyone

    def _reruns(self, trial: Trial, items: Sequence[WorkItem]) -> Iterator[Trial]:
        """Each lets some work-item decide a condition otherwise than the first."""
        first, *others = (item for item in items if item.position.group == ORIGIN)
        forks = dict.fromkeys(fork for item in (first, *others) for fork in item.forks)
        own = {
            condition: fork
            for item in others
            for condition, fork in item.conditions.items()
            if not condition.origins & INEXACT and condition not in first.conditions
            if item.surely_exists or condition.sample is not None
        }
        if not own or not any(map(self._varies, forks)):
            return
        nearest = sorted(own, key=lambda condition: not own[condition].decides_barrier)
        for origins in dict.fromkeys(c.origins for c in nearest if c.sample is not None):
            for value in _SMALL_SCALARS:
                if not self._has_diverged:
                    yield Trial(trial.grid, dict.fromkeys(trial.scalars_among(origins), value))
        for condition in nearest:
            if (
                condition.sample is None
                and own[condition].decides_barrier
                and not self._has_diverged
            ):
                yield Trial(trial.grid, {}, condition, trial.terms, trial.scalars, trial.memories)

    def _note_accesses(self, trial: Trial, items: Sequence[WorkItem]) -> None:
        evidence = Evidence(self._kernel, self._routines, trial)
        seen: Counter[Hashable] = Counter()
        for where, base, write, other in conflicts_in(trial):
            # One missing barrier lets many pairs race, so they count as one fault.
            fault = where.name, write.epoch.last_barrier
            seen[pair := (fault, write.item, other.item)] += 1
            if seen[pair] <= _MOST_VARIANTS:
                self._note(fault, evidence.conflict(where, base, write, other))
        for bad in trial.bad_accesses:
            if not _may_be_ruled_out(bad, items):
                self._note((bad.access.instruction.op,), evidence.overrun(bad))

    def _note(self, fault: Hashable, witness: Witness) -> None:
        if fault not in self._found or witness.rank() < self._found[fault].rank():
            self._found[fault] = witness


def _other_modes(trial: Trial, items: Sequence[WorkItem]) -> Iterator[Trial]:
    """A scalar that is compared with a constant chooses a path, which a small kernel can afford."""
    if items[0].steps <= _CHEAP_STEPS and None not in trial.grid.known.block:
        names = {term: name for name, term in trial.scalars.items()}
        for term, number in trial.terms.tested:
            if term in names:
                yield Trial(trial.grid, {names[term]: number})


def _argument(trial: Trial, param: Param, index: int) -> Value:
    name, known = param.name or f"parameter {index}", trial.grid.known
    if bits := integers.width(param.type):
        given = dict(known.scalars).get(index)
        return trial.scalar(name, bits) if given is None else integers.wrapped(given, bits)
    if not memory.is_handle(param.type):
        return _part(trial, name, param.type)
    if param not in trial.memories:
        trial.memories[param] = memories.of_param(param, name, dict(known.buffers).get(index))
    return Pointer(trial.memories[param], None, 0)


def _part(trial: Trial, name: str, type_: Type) -> Value:
    """Of a struct that is passed by value. Each of its pointers leads to a buffer of its own."""
    if bits := integers.width(type_):
        return trial.scalar(name, bits)
    if type_.kind == "pointer":
        buffer = Memory(name, "global", None, type_.element, DATA)
        return Pointer(trial.memories.setdefault(name, buffer), None, 0)
    parts: list[Value] = []
    if type_.kind == "struct":
        parts = [_part(trial, f"{name}.{m.name or n}", m.type) for n, m in enumerate(type_.members)]
    elif type_.kind == "array" and type_.element and type_.innermost.kind == "pointer":
        count = type_.count or 0
        indexes = range(count if count <= _MOST_POINTERS else 0)
        parts = [_part(trial, f"{name}[{n}]", type_.element) for n in indexes]
    return Parts(parts) or trial.terms.leaf(name, DATA)


def _may_be_ruled_out(bad: BadAccess, items: Sequence[WorkItem]) -> bool:
    """Whether a scalar may be what keeps the index in range, as in `if (local_id < n)`.

    It cannot be if the whole group shares the condition, or if another group has a different one.
    """
    position = bad.access.item.position
    first = next(item for item in items if item.position.group == position.group)
    twins = [i for i in items if i.position.local == position.local and i.position != position]

    def is_tight(bound: Term) -> bool:
        is_shared = first.position != position and bound in first.conditions
        is_loop = bad.access.item.conditions[bound].is_loop
        return is_loop or (not is_shared and all(bound in twin.conditions for twin in twins))

    return any(map(is_tight, bad.bounds))
