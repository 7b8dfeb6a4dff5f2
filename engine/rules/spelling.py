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
class Expectation:
    """Says that some text within a value must be a word of a vocabulary."""

    vocabulary: str
    path: tuple[str | None, ...] = ()
    """The keys that lead from a container to the words; `None` stands for every entry."""
    of_keys: bool = False
    is_stored: bool = False
    """The word becomes the value of a field."""
    may_be_other: bool = False
    """It could be meant as no word of the vocabulary, as in `p.space or "none"`."""

    def inside(self, key: str | None = None) -> "Expectation":
        return replace(self, path=(key, *self.path))


class Spelling:
    def __init__(self, ruleset: RuleSet, mistakes: list[Diagnostic]) -> None:
        self.ruleset, self.mistakes = ruleset, mistakes
        self.origins: dict[Node, str | Callable[[], Span]] = {}
        """Of each constant: the name of its mapping, or what gives its place."""
        self._expectations: dict[Node, dict[Expectation, None]] = defaultdict(dict)

    def compared(self, left: Node, right: Node) -> None:
        for node, other in (left, right), (right, left):
            if other.type.vocabulary:
                self.trace(node, Expectation(other.type.vocabulary))

    def sought(self, item: Node, container: Node) -> None:
        """In `item in container`, and with a mapping in `container[item]`."""
        held, vocabulary = container.type.item, item.type.vocabulary
        if container.type.base == "map":
            if vocabulary:
                self.trace(container, Expectation(vocabulary, of_keys=True))
        elif held:
            if vocabulary:
                self.trace(container, Expectation(vocabulary).inside())
            if held.vocabulary:
                self.trace(item, Expectation(held.vocabulary))

    def paired(self, left: Node, right: Node) -> None:
        """Two lists, whose items are compared."""
        for node, other in (left, right), (right, left):
            if other.type.item and other.type.item.vocabulary:
                self.trace(node, Expectation(other.type.item.vocabulary).inside())

    def passed(self, call: nodes.Apply) -> None:
        for param, arg in zip(call.instance.params, call.args, strict=True):
            for expected in list(self._expectations[param]):
                self.trace(arg, expected)

    def trace(self, node: Node, expected: Expectation) -> None:
        if expected in self._expectations[node]:
            return
        self._expectations[node][expected] = None
        if isinstance(node, nodes.Constant):
            for word in _words(node.value, expected):
                self._check(word, node, expected)
        for source, passed_on in _sources(node, expected):
            self.trace(source, passed_on)
        if isinstance(node, nodes.Apply):
            self.passed(node)

    def _check(self, word: str, node: nodes.Constant, expected: Expectation) -> None:
        words, origin = words_for(word, expected.vocabulary), self.origins.get(node)
        if not words or word in words or origin is None:
            return
        may_be_other = expected.may_be_other
        if isinstance(origin, str):
            span = self.ruleset.mapping_words[origin][word].span
            extends_builtin = origin in self.ruleset.builtin_mappings and not is_builtin(span)
            may_be_other = isinstance(node.value, dict) and not extends_builtin
        else:
            span = origin() if isinstance(node.value, str) else origin().narrowed(word)
        if expected.is_stored or not may_be_other or near_miss(word, words):
            message = f"unknown {expected.vocabulary} '{word}'"
            self.mistakes.append(Diagnostic(span, message, suggestion(word, words)))


def _sources(node: Node, expected: Expectation) -> list[tuple[Node, Expectation]]:
    """The nodes whose values this one hands on."""
    alternative = replace(expected, may_be_other=True)
    match node:
        case nodes.Variable(bound_by=nodes.Clause("let", source)):
            return [(source, expected)]
        case nodes.Variable(bound_by=nodes.Clause("for", source)):
            is_key = source.type.base == "map"
            return [(source, replace(expected, of_keys=True) if is_key else expected.inside())]
        case nodes.Lookup(container=container, key=key):
            is_named = isinstance(key, nodes.Constant) and container.type.base == "map"
            return [
                (container, expected.inside(str(getattr(key, "value", "")) if is_named else None))
            ]
        case nodes.Comprehension(element=element) if expected.path:
            return [(element, replace(expected, path=expected.path[1:]))]
        case nodes.Aggregate(kind="next" | "min" | "max"):
            return [(node.rows.element, expected), (node.default, alternative)]
        case nodes.Choice():
            return [(value, alternative) for value in (*(v for _, v in node.arms), node.default)]
        case nodes.Operation(name="first_true" | "first_false"):
            return [(value, alternative) for value in node.args]
        case nodes.Apply():
            return [(node.instance.body, expected)]
    return []


def _words(table: Table, expected: Expectation) -> Iterator[str]:
    found = [table]
    for key in expected.path:
        found = [entry for value in found for entry in _entries(value, key)]
    for value in found:
        if isinstance(value, dict if expected.of_keys else str):
            yield from value if isinstance(value, dict) else [str(value)]


def _entries(table: Table, key: str | None) -> list[Table]:
    if isinstance(table, dict):
        return list(table.values()) if key is None else [table.get(key)]
    return list(table) if isinstance(table, tuple) else []
