"""Finds, among the accesses of a trial, the pairs that nothing orders."""

from collections.abc import Iterator, Sequence
from itertools import islice
from operator import attrgetter
from typing import Final

from kernvet.engine.analysis.search.state import Access, Trial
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
        return memory.space == "global"
    if first.moment.gaps != second.moment.gaps:
        return False
    ours, theirs = (
        each.moment.local_fences if memory.space == "local" else each.moment.global_fences
        for each in (first, second)
    )
    if first.is_async and second.is_async:
        return first.moment.waits == second.moment.waits
    # A copy may run from the last barrier before it until it is waited for.
    if first.is_async:
        return theirs >= ours and second.moment.waits <= first.moment.waits
    if second.is_async:
        return ours >= theirs and first.moment.waits <= second.moment.waits
    return ours == theirs and first.item is not second.item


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
