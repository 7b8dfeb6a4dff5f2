"""Finds, among the accesses of a trial, the pairs that nothing orders."""

from collections.abc import Iterator, Sequence
from itertools import islice
from operator import attrgetter
from typing import Final

from kernvet.engine.analysis.search.state import Access, Trial, WorkItem
from kernvet.engine.analysis.search.values import Memory, Term, surely_differ

_MOST_PAIRS: Final = 50_000
"""Of one memory."""


def conflicts_in(trial: Trial) -> Iterator[tuple[Memory, Term | None, Access, Access]]:
    """The first of each pair writes."""
    for (memory, base), accesses in trial.accesses.items():
        if memory in trial.written:
            for first, second in islice(_overlapping(accesses), _MOST_PAIRS):
                if _is_unordered(memory, first, second) and _is_harmful(first, second):
                    yield memory, base, first, second


def _overlapping(accesses: Sequence[Access]) -> Iterator[tuple[Access, Access]]:
    writes: list[Access] = []
    reads: list[Access] = []
    start = None
    for access in sorted(accesses, key=attrgetter("offset")):
        if access.offset != start:
            start = access.offset
            writes = [each for each in writes if each.offset + each.size > start]
            reads = [each for each in reads if each.offset + each.size > start]
        yield from ((write, access) for write in writes)
        if access.action.endswith("write"):
            yield from ((access, read) for read in reads)
            writes.append(access)
        else:
            reads.append(access)


def _is_unordered(memory: Memory, first: Access, second: Access) -> bool:
    if first.item.position.group != second.item.position.group:
        return memory.space == "global" and _exists(first.item) and _exists(second.item)
    if first.epoch.gaps != second.epoch.gaps:
        return False
    if first.copy and second.copy:
        return first.copy is not second.copy and not (
            _ends_before(first, second) or _ends_before(second, first)
        )
    if first.copy or second.copy:
        # It may start at the last barrier before it, and no later barrier waits for it.
        copy, plain = (first, second) if first.copy else (second, first)
        is_later = plain.epoch.barriers >= copy.epoch.barriers
        return not _ends_before(copy, plain) and (is_later or not _is_fenced(memory, plain, copy))
    return first.item is not second.item and not _is_fenced(memory, first, second)


def _exists(item: WorkItem) -> bool:
    """A path that never asks for the work-group's id is meant for a launch of one."""
    sizes = zip(item.position.group, item.trial.grid.known.grid, strict=True)
    return item.knows_its_group or all(count or not id_ for id_, count in sizes)


def _ends_before(copy: Access, other: Access) -> bool:
    last_wait = copy.copy.last_wait if copy.copy else None
    return last_wait is not None and last_wait < other.epoch.waits


def _is_fenced(memory: Memory, first: Access, second: Access) -> bool:
    """Whether the work-item that comes first fences that memory at a barrier between the two."""
    early, late = sorted((first, second), key=attrgetter("epoch.barriers"))
    between = (1 << late.epoch.barriers) - (1 << early.epoch.barriers)
    return bool(between & early.item.fences[memory.space])


def _is_harmful(first: Access, second: Access) -> bool:
    if first.action.startswith("atomic") and second.action.startswith("atomic"):
        return False
    # Two conditions on data may exclude each other.
    ours, theirs = set(first.guards), set(second.guards)
    if not (ours <= theirs or theirs <= ours):
        return False
    if first.action == second.action:
        assert first.value is not None
        assert second.value is not None
        if first[:2] == second[:2] or isinstance(first.value, int | float):
            return surely_differ(first.value, second.value)
    return True
