"""Runs the chosen work-items of a group in step, and notes where they part."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from kernvet.engine.analysis.builtins import Builtin, Builtins
from kernvet.engine.analysis.search.intrinsics import fenced_spaces
from kernvet.engine.analysis.search.machine import Run, Stop
from kernvet.engine.analysis.search.operations import where
from kernvet.engine.analysis.search.state import Action, GaveUp, Turn, WorkItem
from kernvet.engine.analysis.search.values import DATA, INEXACT, Pointer, origins_of
from kernvet.engine.ir.body import Instruction

_MOST_STRIDED = 64


class Parting(NamedTuple):
    barrier: Instruction
    waiting: WorkItem
    other: WorkItem
    turn: Turn | None
    """`None` if both come, with arguments that must be equal and are not."""
    has_exited: bool
    origins: int
    """Of all that it rests on."""


def run_group(runs: dict[WorkItem, Run], builtins: Builtins) -> Iterator[Parting]:
    """Those that have returned count as having arrived, so later barriers are judged too."""
    exited: list[WorkItem] = []
    earlier: dict[WorkItem, Parting] = {}
    while stops := _advance(runs, exited):
        (first, stop), *others = stops.items()
        for other, its in others:
            if its.call is not stop.call or other.calls != first.calls:
                yield _parting(stop, first, other, has_exited=False)
                return
        for other in exited[:1]:
            if other not in earlier:
                earlier[other] = _parting(stop, first, other, has_exited=True)
            yield earlier[other]._replace(barrier=stop.call)
        builtin = builtins.called_by(stop.call)
        if builtin.group_step in ("copy", "strided_copy"):
            yield from _unequal_arguments(stops)
            _copy(first, stop, builtin)
        _release(stops, builtin)


def _advance(runs: dict[WorkItem, Run], exited: list[WorkItem]) -> dict[WorkItem, Stop]:
    """Each gets its turn before the search gives up, since their accesses so far are real."""
    stops, failures = {}, []
    for item, run in list(runs.items()):
        try:
            stops[item] = next(run)
        except StopIteration:
            exited.append(item)
            del runs[item]
        except GaveUp as failure:
            failures.append(failure)
    if failures:
        raise failures[0]
    return stops


def _parting(stop: Stop, waiting: WorkItem, other: WorkItem, has_exited: bool) -> Parting:
    for ours, theirs in zip(waiting.turns, other.turns, strict=False):
        if ours[:2] != theirs[:2]:
            origins = origins_of((ours.condition, theirs.condition, *ours.guards, *theirs.guards))
            is_cut = any(turn.successor is None for turn in (*waiting.turns, *other.turns))
            if ours.fork is theirs.fork and not is_cut and not origins & INEXACT:
                origins |= waiting.tried | other.tried
                if not origins_of((*waiting.guards, *other.guards)) & INEXACT:
                    return Parting(stop.call, waiting, other, ours, has_exited, origins)
            break
    raise GaveUp(f"it cannot tell which work-items reach {stop.call.detail}{where(stop.call)}")


def _unequal_arguments(stops: dict[WorkItem, Stop]) -> Iterator[Parting]:
    (first, stop), *others = stops.items()
    for other, its in others:
        pairs = zip(stop.args[:-1], its.args[:-1], strict=True)  # The last is an event.
        differs = any(a != b and not origins_of((a, b)) for a, b in pairs)
        if differs and not first.guards and other.is_plain:
            yield Parting(stop.call, first, other, None, False, first.tried | other.tried)
            return


def _copy(item: WorkItem, stop: Stop, builtin: Builtin) -> None:
    """Its arguments are those of OpenCL C, from the destination on."""
    start = builtin.writes[0] if builtin.writes else 0
    element = stop.call.args[start].type.element if len(stop.args) > start + 3 else None
    target, source, count, stride = (*stop.args[start:], 0, 0, 0, 0)[:4]
    stride = stride if builtin.group_step == "strided_copy" else 1
    ends: Sequence[tuple[object, Action]] = (source, "read"), (target, "write")
    for pointer, action in ends:
        if not isinstance(pointer, Pointer):
            continue
        if action == "write":
            item.note_written(pointer.memory, DATA)
        step = stride if pointer.memory.space == "global" else 1
        if element and isinstance(count, int) and isinstance(step, int):
            pieces = [count] if step == 1 else [1] * min(count, _MOST_STRIDED)
            for n, length in enumerate(pieces):
                piece = pointer._replace(offset=pointer.offset + n * step * element.size)
                value = item.terms.apply("copy", (source, count, stride, n), DATA)
                item.touch(stop.call, piece, length * element.size, action, value, is_async=True)


def _release(stops: dict[WorkItem, Stop], builtin: Builtin) -> None:
    may_hold_lock = any(item.may_hold_lock for item in stops)
    spaces = {space for item in stops for space in item.fenced}
    spaces.update(*(fenced_spaces(builtin, stop.args) for stop in stops.values()))
    gaps = max(item.moment.gaps for item in stops)
    for item in stops:
        moment, item.turns = item.moment, []
        item.own_writes.clear()
        if builtin.group_step:
            item.moment = moment._replace(waits=moment.waits + (builtin.group_step == "wait"))
            continue
        item.may_hold_lock, item.fenced = may_hold_lock, set()
        item.moment = moment._replace(
            local_fences=moment.local_fences + ("local" in spaces),
            global_fences=moment.global_fences + ("global" in spaces),
            barriers=moment.barriers + 1,
            subgroup_barriers=0 if len(spaces) > 1 else moment.subgroup_barriers,
            gaps=gaps,
        )
