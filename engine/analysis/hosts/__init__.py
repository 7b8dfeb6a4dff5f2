"""Follows programs, kernels and arguments through the outlines of a project's C and C++ hosts.

Each function that no other calls is interpreted on sets of possible values, with the calls that it
makes followed in their context. Such functions meet only through fields and globals, for which the
order of writes is not kept. So they are interpreted again until what they read has settled.
"""

from collections.abc import Mapping, Sequence

from kernvet.engine.analysis.hosts.calls import Calls
from kernvet.engine.analysis.hosts.events import TextualCall, host_of
from kernvet.engine.analysis.hosts.linking import Entry, Linked
from kernvet.engine.analysis.hosts.memory import Shared
from kernvet.engine.host_api import Role
from kernvet.engine.ir.hosts import Host
from kernvet.engine.ir.outline import Outline

_MOST_ROUNDS = 5


def follow(
    outlines: Sequence[Outline], api: Mapping[str, Role], written: Sequence[TextualCall]
) -> Host:
    """`written` has the calls of the API that the text shows. None of them is lost in silence."""
    linked, shared = Linked(outlines, api), Shared()
    runs: dict[Entry, Calls] = {}
    entries = dict.fromkeys(linked.entries())

    def run(entry: Entry) -> None:
        calls = runs[entry] = Calls(linked, shared)
        calls.run(entry)
        shared.replace(entry, calls.memory.written)
        entries.update(dict.fromkeys(calls.deferred))

    for _ in range(_MOST_ROUNDS):
        for entry in [
            entry for entry in entries if entry not in runs or runs[entry].memory.is_stale
        ]:
            run(entry)
        while (entry_left := _left_over(linked, entries, runs)) is not None:
            entries[entry_left] = None
            run(entry_left)
    return host_of([each.events for each in runs.values()], linked, written)


def _left_over(
    linked: Linked, entries: Mapping[Entry, None], runs: Mapping[Entry, Calls]
) -> Entry | None:
    """One that was deferred; or else one that no call led to, as when they all recurse."""
    if new := [entry for entry in entries if entry not in runs]:
        return new[0]
    followed = set(runs).union(*(calls.followed for calls in runs.values()))
    return next((entry for entry in linked.users if entry not in followed), None)
