"""Finds misspelt enumerants, also where they reach a field through mappings and definitions.

Wherever text meets a field that has a vocabulary, the text is traced back to the literals that it
can come from.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from kernvet.engine.rules import nodes
from kernvet.engine.rules.diagnostics import Diagnostic, Span, near_miss, suggestion
from kernvet.engine.rules.nodes import Node
from kernvet.engine.rules.ruleset import RuleSet, Table, is_builtin
from kernvet.engine.rules.vocabularies import words_for


@dataclass(frozen=True, slots=True)
class Demand:
    vocabulary: str
    path: tuple[str | None, ...] = ()
    """The keys that lead from a container to the words; `None` stands for every entry."""
    of_keys: bool = False
    is_stored: bool = False
    """The word becomes the value of a field."""
    may_be_other: bool = False
    """It could be meant as no word of the vocabulary, as in `p.space or "none"`."""

    def inside(self, key: str | None = None) -> "Demand":
        return replace(self, path=(key, *self.path))


class Spelling:
    def __init__(self, ruleset: RuleSet, mistakes: list[Diagnostic]) -> None:
        self.ruleset, self.mistakes = ruleset, mistakes
        self.origins: dict[Node, str | Callable[[], Span]] = {}
        """Of each constant: the name of its mapping, or what gives its place."""
        self._demands: dict[Node, dict[Demand, None]] = defaultdict(dict)

    def compared(self, left: Node, right: Node) -> None:
        for node, other in (left, right), (right, left):
            if other.type.vocabulary:
                self.trace(node, Demand(other.type.vocabulary))

    def sought(self, item: Node, container: Node) -> None:
        """In `item in container`, and with a mapping in `container[item]`."""
        held, vocabulary = container.type.item, item.type.vocabulary
        if container.type.base == "map":
            if vocabulary:
                self.trace(container, Demand(vocabulary, of_keys=True))
        elif held:
            if vocabulary:
                self.trace(container, Demand(vocabulary).inside())
            if held.vocabulary:
                self.trace(item, Demand(held.vocabulary))

    def paired(self, left: Node, right: Node) -> None:
        """Two lists, whose items are compared."""
        for node, other in (left, right), (right, left):
            if other.type.item and other.type.item.vocabulary:
                self.trace(node, Demand(other.type.item.vocabulary).inside())

    def passed(self, call: nodes.Apply) -> None:
        for param, arg in zip(call.instance.params, call.args, strict=True):
            for demand in list(self._demands[param]):
                self.trace(arg, demand)

    def trace(self, node: Node, demand: Demand) -> None:
        if demand in self._demands[node]:
            return
        self._demands[node][demand] = None
        if isinstance(node, nodes.Constant):
            for word in _words(node.value, demand):
                self._check(word, node, demand)
        for source, passed_on in _sources(node, demand):
            self.trace(source, passed_on)
        if isinstance(node, nodes.Apply):
            self.passed(node)

    def _check(self, word: str, node: nodes.Constant, demand: Demand) -> None:
        words, origin = words_for(word, demand.vocabulary), self.origins.get(node)
        if not words or word in words or origin is None:
            return
        may_be_other = demand.may_be_other
        if isinstance(origin, str):
            span = self.ruleset.mapping_words[origin][word].span
            extends_builtin = origin in self.ruleset.builtin_mappings and not is_builtin(span)
            may_be_other = isinstance(node.value, dict) and not extends_builtin
        else:
            span = origin() if isinstance(node.value, str) else origin().narrowed(word)
        if demand.is_stored or not may_be_other or near_miss(word, words):
            message = f"unknown {demand.vocabulary} '{word}'"
            self.mistakes.append(Diagnostic(span, message, suggestion(word, words)))


def _sources(node: Node, demand: Demand) -> list[tuple[Node, Demand]]:
    """The nodes whose values this one hands on."""
    alternative = replace(demand, may_be_other=True)
    match node:
        case nodes.Variable(bound_by=nodes.Clause("let", source)):
            return [(source, demand)]
        case nodes.Variable(bound_by=nodes.Clause("for", source)):
            is_key = source.type.base == "map"
            return [(source, replace(demand, of_keys=True) if is_key else demand.inside())]
        case nodes.Lookup(container=container, key=key):
            is_named = isinstance(key, nodes.Constant) and container.type.base == "map"
            return [
                (container, demand.inside(str(getattr(key, "value", "")) if is_named else None))
            ]
        case nodes.Comprehension(element=element) if demand.path:
            return [(element, replace(demand, path=demand.path[1:]))]
        case nodes.Aggregate(kind="next" | "min" | "max"):
            return [(node.rows.element, demand), (node.default, alternative)]
        case nodes.Choice():
            return [(value, alternative) for value in (*(v for _, v in node.arms), node.default)]
        case nodes.Operation(name="first_true" | "first_false"):
            return [(value, alternative) for value in node.args]
        case nodes.Apply():
            return [(node.instance.body, demand)]
    return []


def _words(table: Table, demand: Demand) -> Iterator[str]:
    found = [table]
    for key in demand.path:
        found = [entry for value in found for entry in _entries(value, key)]
    for value in found:
        if isinstance(value, dict if demand.of_keys else str):
            yield from value if isinstance(value, dict) else [str(value)]


def _entries(table: Table, key: str | None) -> list[Table]:
    if isinstance(table, dict):
        return list(table.values()) if key is None else [table.get(key)]
    return list(table) if isinstance(table, tuple) else []
