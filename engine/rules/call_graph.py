"""What is quicker to learn from the call graph in Python than in SQL: cycles and chains.

networkx takes as long to load as a small audit takes, so only a graph with a cycle loads it.
"""

from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import Final

Edge = tuple[int, int]

_SHOWN_AT_EACH_END: Final = 8


def cycle_members(edges: Sequence[Edge]) -> list[tuple[int, int]]:
    """Each function that can call itself, with the id of its strongly connected component."""
    if not _has_cycle(edges):
        return []
    import networkx as nx

    graph = nx.DiGraph(edges)
    return [
        (member, first)
        for component in nx.strongly_connected_components(graph)
        for first in [min(component)]
        for member in component
        if len(component) > 1 or graph.has_edge(member, member)
    ]


def _has_cycle(edges: Sequence[Edge]) -> bool:
    sorter: TopologicalSorter[int] = TopologicalSorter()
    for caller, callee in edges:
        sorter.add(caller, callee)
    try:
        sorter.prepare()
    except CycleError:
        return True
    return False


class Chains:
    """Shortest call chains. Of several, it gives the one through the earliest functions."""

    def __init__(self, edges: Iterable[Edge], names: Mapping[int, str]) -> None:
        """`names` has all functions, in the order of their files and lines."""
        self._names = names
        self._callees: dict[int, list[int]] = {function: [] for function in names}
        ranks = {function: rank for rank, function in enumerate(names)}
        for caller, callee in sorted(edges, key=lambda edge: ranks[edge[1]]):
            self._callees[caller].append(callee)
        self._start: int | None = None
        self._found: dict[int, tuple[int, tuple[int, ...]]] = {}
        """The length of the chain to each function, and the functions at its two ends."""
        self._pending: deque[int] = deque()

    def text(self, start: int | None, end: int | None) -> str | None:
        """The search goes on where it stopped, so ask for the chains of one start in a row."""
        if start is None or end is None:
            return None
        if start != self._start:
            self._start, self._found, self._pending = start, {start: (1, (start,))}, deque([start])
        while end not in self._found and self._pending:
            self._visit(self._pending.popleft())
        if end not in self._found:
            return None
        length, shown = self._found[end]
        names = [self._names[function] for function in shown]
        if length > len(shown):
            names.insert(_SHOWN_AT_EACH_END, f"({length - len(shown)} more)")
        return " -> ".join(names)

    def _visit(self, caller: int) -> None:
        length, shown = self._found[caller]
        if len(shown) == 2 * _SHOWN_AT_EACH_END:
            shown = shown[:_SHOWN_AT_EACH_END] + shown[_SHOWN_AT_EACH_END + 1 :]
        for callee in self._callees[caller]:
            if callee not in self._found:
                self._found[callee] = length + 1, (*shown, callee)
                self._pending.append(callee)
