"""Searches one kernel: a trial for each launch, and more where a barrier may depend on input."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Final

from kernvet.engine.analysis import integers, memory
from kernvet.engine.analysis.search import memories
from kernvet.engine.analysis.search.conflicts import conflicts_in
from kernvet.engine.analysis.search.evidence import Evidence
from kernvet.engine.analysis.search.groups import run_group
from kernvet.engine.analysis.search.launches import ORIGIN, Grid, Position, launches_of
from kernvet.engine.analysis.search.machine import Machine
from kernvet.engine.analysis.search.routines import Fork, Routines
from kernvet.engine.analysis.search.state import Excess, GaveUp, Trial, WorkItem
from kernvet.engine.analysis.search.values import DATA, INEXACT, Pointer, Term, Value
from kernvet.engine.analysis.search.witnesses import Search, Witness
from kernvet.engine.ir.build import LaunchSize
from kernvet.engine.ir.program import Function, Param

_SMALL_SCALARS: Final = (1, 5, 33)
_MOST_RETRIALS: Final = 6
_MOST_VARIANTS: Final = 16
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
            items = self._try(trial, is_first=True)
            self._note_accesses(trial, items)
            for _, retrial in zip(
                range(_MOST_RETRIALS), self._retrials(trial, items), strict=False
            ):
                self._try(retrial, is_first=False)
        self._search.witnesses = list(self._found.values())
        return self._search

    def _try(self, trial: Trial, is_first: bool) -> list[WorkItem]:
        """A later trial looks only for divergence, and only in the first work-group."""
        kernel, everyone = self._routines[0], []
        args = [_argument(trial, param, n) for n, param in enumerate(self._kernel.params)]
        evidence = Evidence(self._kernel, self._routines, trial)
        for group, ids in trial.grid.work_groups(self._has_barrier):
            items = [WorkItem(trial, Position(group, local)) for local in ids]
            everyone += items
            runs = {item: self._machine.run(item, kernel, args) for item in items}
            try:
                for parting in run_group(runs, kernel.builtins):
                    witness = evidence.divergence(parting)
                    self._has_diverged |= not witness.doubt()[0]
                    self._note(parting.barrier, witness)
            except GaveUp as reason:
                if is_first:
                    self._search.reason = self._search.reason or str(reason)
            if not is_first:
                break
        return everyone

    def _retrials(self, trial: Trial, items: Sequence[WorkItem]) -> Iterator[Trial]:
        """Each lets the first work-item decide some condition otherwise than its neighbours."""
        group = [item for item in items if item.position.group == ORIGIN]
        forks = dict.fromkeys(fork for item in group for fork in item.forks)
        own = {
            condition: fork
            for condition, fork in group[0].conditions.items()
            if not condition.origins & INEXACT and any(condition not in i.conditions for i in group)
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
            lines = frozenset(
                each.instruction.op.place[::2] for each in (write, other) if each.instruction.op
            )
            seen[key := (where.name, lines, write.item, other.item)] += 1
            if seen[key] <= _MOST_VARIANTS:
                self._note((where.name, lines), evidence.conflict(where, base, write, other))
        for excess in trial.excesses:
            if not _may_be_ruled_out(excess, items):
                self._note((excess.access.instruction.op,), evidence.overrun(excess))

    def _note(self, fault: Hashable, witness: Witness) -> None:
        if fault not in self._found or witness.doubt() < self._found[fault].doubt():
            self._found[fault] = witness


def _argument(trial: Trial, param: Param, index: int) -> Value:
    name, known = param.name or f"parameter {index}", trial.grid.known
    if bits := integers.width(param.type):
        given = dict(known.scalars).get(index)
        return trial.scalar(name, bits) if given is None else integers.wrapped(given, bits)
    if not memory.is_handle(param.type):
        return _members(trial, name, param)
    if param not in trial.memories:
        trial.memories[param] = memories.of_param(param, name, dict(known.buffers).get(index))
    return Pointer(trial.memories[param], None, 0)


def _members(trial: Trial, name: str, param: Param) -> Value:
    parts: list[Value] = []
    for n, member in enumerate(param.type.members if param.type.kind == "struct" else ()):
        label, bits = f"{name}.{member.name or n}", integers.width(member.type)
        parts.append(trial.scalar(label, bits) if bits else trial.terms.leaf((param, n), DATA))
    return tuple(parts) or trial.terms.leaf(param, DATA)


def _may_be_ruled_out(excess: Excess, items: Sequence[WorkItem]) -> bool:
    """Whether a scalar may be what keeps the index in range, as in `if (local_id < n)`.

    It cannot be if the whole group shares the condition, or if another group has a different one.
    """
    position = excess.access.item.position
    first = next(item for item in items if item.position.group == position.group)
    twins = [i for i in items if i.position.local == position.local and i.position != position]

    def is_tight(bound: Term) -> bool:
        is_shared = first.position != position and bound in first.conditions
        is_loop = excess.access.item.conditions[bound].is_loop
        return is_loop or (not is_shared and all(bound in twin.conditions for twin in twins))

    return any(map(is_tight, excess.bounds))
