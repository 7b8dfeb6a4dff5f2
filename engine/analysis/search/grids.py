"""Compares work-groups that were run one by one, at the barriers that span the grid."""

from collections.abc import Iterator, Sequence

from kernvet.engine.analysis.search.groups import Split
from kernvet.engine.analysis.search.state import Decision, WorkItem
from kernvet.engine.analysis.search.values import INEXACT, origins_of


def splits_between(groups: Sequence[Sequence[WorkItem]]) -> Iterator[Split]:
    """Each of the groups has run to its end. One that returns leaves the others waiting."""
    delegates = [max(items, key=lambda item: len(item.grid_waits)) for items in groups]
    for other in delegates:
        passed = len(other.grid_waits)
        for waiting in (item for item in delegates if len(item.grid_waits) > passed):
            barrier, count = waiting.grid_waits[passed]
            ours, theirs = waiting.history[:count], [*other.history, *other.decisions]
            since = other.grid_waits[-1].decisions if passed else 0
            both = *ours, *theirs
            origins = origins_of(value for d in both for value in (d.condition, *d.guards))
            is_exact = not origins & INEXACT and all(d.successor is not None for d in both)
            if is_exact and (decision := _last_difference(ours, theirs[since:])):
                yield Split(barrier, waiting, other, decision, True, origins)


def _last_difference(ours: Sequence[Decision], theirs: Sequence[Decision]) -> Decision | None:
    """Earlier ones may concern only a barrier of the work-group."""
    taken = {decision.fork: decision.successor for decision in ours}
    differing = (d for d in reversed(theirs) if taken.get(d.fork, d.successor) != d.successor)
    return next(differing, None)
