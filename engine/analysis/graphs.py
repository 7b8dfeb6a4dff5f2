"""Graph algorithms, none of which recurses.

networkx has them too, but takes longer to import than a small audit takes to run.
"""

from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from typing import Generic, TypeVar

Node = TypeVar("Node")
Fact = TypeVar("Fact")


def reverse_postorder(start: Node, successors: Callable[[Node], Iterable[Node]]) -> list[Node]:
    order, seen, path = [], {start}, [(start, iter(successors(start)))]
    while path:
        for node in path[-1][1]:
            if node not in seen:
                seen.add(node)
                path.append((node, iter(successors(node))))
                break
        else:
            order.append(path.pop()[0])
    return order[::-1]


def reachable(starts: Iterable[Node], successors: Callable[[Node], Iterable[Node]]) -> list[Node]:
    """The starts and all that they lead to, breadth first."""
    found = list(dict.fromkeys(starts))
    seen = set(found)
    for node in found:
        for successor in successors(node):
            if successor not in seen:
                seen.add(successor)
                found.append(successor)
    return found


def reversed_edges(edges: Mapping[Node, Iterable[Node]]) -> dict[Node, list[Node]]:
    reverse: dict[Node, list[Node]] = {node: [] for node in edges}
    for node, successors in edges.items():
        for successor in successors:
            reverse[successor].append(node)
    return reverse


def components(
    starts: Iterable[Node], successors: Callable[[Node], Iterable[Node]], skip: Container[Node] = ()
) -> Iterator[list[Node]]:
    """The strongly connected components, each after those that it leads to (Gabow, 2000)."""
    stack: list[Node] = []
    bounds: list[int] = []
    position: dict[Node, int] = {}  # On the stack, or -1 once the node's component is complete.
    path: list[tuple[int, Iterator[Node]]] = [(-1, iter(starts))]
    while path:
        for node in path[-1][1]:
            if node in position:
                while 0 <= position[node] < bounds[-1]:
                    bounds.pop()
            elif node not in skip:
                position[node] = len(stack)
                bounds.append(len(stack))
                path.append((len(stack), iter(successors(node))))
                stack.append(node)
                break
        else:
            start, _ = path.pop()
            if bounds and bounds[-1] == start:
                component = stack[bounds.pop() :]
                del stack[start:]
                position.update(dict.fromkeys(component, -1))
                yield component


class Closure(Generic[Node, Fact]):
    """For a node, the facts of all that it leads to. `expand` is asked once for each node."""

    def __init__(self, expand: Callable[[Node], tuple[Iterable[Fact], Sequence[Node]]]) -> None:
        self._expand = expand
        self._open: dict[Node, tuple[Iterable[Fact], Sequence[Node]]] = {}
        self._closed: dict[Node, frozenset[Fact]] = {}

    def of(self, nodes: Sequence[Node]) -> frozenset[Fact]:
        closed = self._closed
        for component in components(nodes, self._successors, closed):
            found: set[Fact] = set()
            for member in component:
                facts, successors = self._open.pop(member)
                found.update(facts, *(closed[node] for node in successors if node in closed))
            closed.update(dict.fromkeys(component, frozenset(found)))
        return frozenset().union(*(closed[node] for node in nodes))

    def _successors(self, node: Node) -> Sequence[Node]:
        self._open[node] = self._expand(node)
        return self._open[node][1]


def immediate_dominators(
    order: Sequence[Node], predecessors: Mapping[Node, Sequence[Node]]
) -> dict[Node, Node]:
    """Of all nodes but the first, given in reverse postorder (Cooper, Harvey and Kennedy, 2001)."""
    number = {node: n for n, node in enumerate(order)}
    # With the latest predecessor first, many early exits to one block cost a single climb.
    incoming = [sorted((number[p] for p in predecessors[node]), reverse=True) for node in order]
    parent = {0: 0}
    changed = True
    while changed:
        changed = False
        for n in range(1, len(order)):
            common, *others = (p for p in incoming[n] if p in parent)
            for other in others:
                while common != other:
                    common, other = parent[max(common, other)], min(common, other)
            changed |= parent.get(n) != common
            parent[n] = common
    return {order[n]: order[parent[n]] for n in range(1, len(order))}


def dominance_frontiers(
    dominator: Mapping[Node, Node], predecessors: Mapping[Node, Sequence[Node]]
) -> dict[Node, list[Node]]:
    frontiers: dict[Node, list[Node]] = {node: [] for node in predecessors}
    for node, stop in dominator.items():
        for runner in predecessors[node]:
            while runner is not stop and frontiers[runner][-1:] != [node]:
                frontiers[runner].append(node)
                runner = dominator[runner]
    return frontiers
