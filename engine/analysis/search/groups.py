"""Runs the chosen work-items of a group in step, and notes where their paths split."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from kernvet.engine.analysis.builtins import Builtin, Builtins
from kernvet.engine.analysis.search.copies import Copies, awaited
from kernvet.engine.analysis.search.intrinsics import fenced_spaces
from kernvet.engine.analysis.search.machine import Run, Stop
from kernvet.engine.analysis.search.operations import where
from kernvet.engine.analysis.search.state import Decision, Epoch, GaveUp, GridWait, WorkItem
from kernvet.engine.analysis.search.values import ANYTHING, INEXACT, Value, origins_of
from kernvet.engine.ir.body import Instruction


class Split(NamedTuple):
    """One work-item waits at a barrier that another does not reach."""

    barrier: Instruction
    waiting: WorkItem
    other: WorkItem
    decision: Decision | None
    """`None` if both come, with arguments that must be equal and are not."""
    has_exited: bool
    origins: int
    """Of all that it rests on."""


def run_group(runs: dict[WorkItem, Run], builtins: Builtins) -> Iterator[Split]:
    """Those that have returned count as having arrived, so later barriers are judged too."""
    exited: list[WorkItem] = []
    copies = Copies()
    early_return: Split | None = None
    while stops := _advance(runs, exited):
        (first, stop), *others = stops.items()
        if apart := [i for i, its in others if its.call is not stop.call or i.calls != first.calls]:
            yield _between_barriers(stops, first, apart[0])
            for item in apart:
                del runs[item], stops[item]
                _leave(item)
        if exited and not early_return:
            yield (early_return := _split(stop, first, exited[0], has_exited=True))
        elif early_return:
            yield early_return._replace(barrier=stop.call)
        builtin = builtins.called_by(stop.call)
        if builtin.group_step:
            yield from _unequal_arguments(stops, builtin)
            _pass_copy(stops, builtin, copies)
        else:
            _pass_barrier(stops, builtin)
        for item in stops:
            item.history += item.decisions
            item.decisions = []
            if builtin.is_of_grid:
                item.grid_waits.append(GridWait(stop.call, len(item.history)))
            item.own_writes.clear()


def _advance(runs: dict[WorkItem, Run], exited: list[WorkItem]) -> dict[WorkItem, Stop]:
    """Each gets its turn before the search gives up, since their accesses so far are real."""
    stops, failures = {}, []
    for item, run in list(runs.items()):
        try:
            stops[item] = next(run)
        except StopIteration:
            exited.append(item)
            _leave(item)
            del runs[item]
        except GaveUp as failure:
            failures.append(failure)
    if failures:
        raise failures[0]
    return stops


def _leave(item: WorkItem) -> None:
    """Later barriers count as fences for it. That it misses them is a fault of its own."""
    for space in item.fences:
        item.fences[space] |= -1 << item.epoch.barriers


def _split(stop: Stop, waiting: WorkItem, other: WorkItem, has_exited: bool) -> Split:
    for ours, theirs in zip(waiting.decisions, other.decisions, strict=False):
        if ours[:2] != theirs[:2]:
            origins = origins_of((ours.condition, theirs.condition, *ours.guards, *theirs.guards))
            is_cut = any(
                decision.successor is None for decision in (*waiting.decisions, *other.decisions)
            )
            if ours.fork is theirs.fork and not is_cut and not origins & INEXACT:
                origins |= waiting.tried | other.tried
                if not origins_of((*waiting.guards, *other.guards)) & INEXACT:
                    return Split(stop.call, waiting, other, ours, has_exited, origins)
            break
    raise GaveUp(f"it cannot tell which work-items reach {stop.call.detail}{where(stop.call)}")


def _between_barriers(stops: dict[WorkItem, Stop], first: WorkItem, second: WorkItem) -> Split:
    """The barrier at fault is the one inside the branch."""
    split = _split(stops[first], first, second, has_exited=False)
    if split.decision and split.decision.fork.encloses([split.barrier, *first.calls]):
        return split
    return _split(stops[second], second, first, has_exited=False)


def _unequal_arguments(stops: dict[WorkItem, Stop], builtin: Builtin) -> Iterator[Split]:
    def arguments(item: WorkItem) -> Sequence[Value]:
        is_wait = builtin.group_step == "wait"
        return awaited(item, stops[item]) or () if is_wait else stops[item].args

    first, *others = stops
    for other in others:
        pairs = zip(arguments(first), arguments(other), strict=False)
        if not first.guards and any(a != b and not origins_of((a, b)) for a, b in pairs):
            yield Split(stops[first].call, first, other, None, False, first.tried | other.tried)
            return


def _pass_copy(stops: dict[WorkItem, Stop], builtin: Builtin, copies: Copies) -> None:
    first, stop = next(iter(stops.items()))
    if builtin.group_step == "wait":
        copies.wait(first, stop)
        for item in stops:
            item.epoch = item.epoch._replace(waits=item.epoch.waits + 1)
    else:
        event = copies.start(first, stop, builtin)
        for item in stops:
            item.event = event


def _pass_barrier(stops: dict[WorkItem, Stop], builtin: Builtin) -> None:
    may_hold_lock = any(item.may_hold_lock for item in stops)
    fenced = {space for item in stops for space in item.fenced}
    gaps = max(item.epoch.gaps for item in stops)
    for item, stop in stops.items():
        for space in fenced | fenced_spaces(builtin, stop.args):
            item.fences[space] |= 1 << item.epoch.barriers
        item.may_hold_lock, item.fenced, item.event = may_hold_lock, set(), ANYTHING
        item.epoch = Epoch(item.epoch.barriers + 1, item.epoch.waits, 0, gaps, stop.call)
