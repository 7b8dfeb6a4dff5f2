"""A YAML file whose values keep their places.

PyYAML's own loading would let a duplicate key overwrite the first, and would turn `on`, `no` and
`1.10` into other values. So only its composer is used.
"""

import re
from collections.abc import Callable, Collection, Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TypeVar

import yaml
from yaml import MappingNode, Node, ScalarNode, SequenceNode

from kernvet.engine.errors import KernvetError
from kernvet.engine.globs import compile_globs
from kernvet.engine.rules.diagnostics import (
    Diagnostic,
    Mistake,
    RulesError,
    Span,
    Text,
    collecting,
    suggestion,
)

Scalar = str | int | float | bool | None
Item = TypeVar("Item")

_MOST_NODES = 200_000
_DEEPEST = 50
_INTEGER = re.compile(r"-?(?:0|[1-9][0-9]{0,18})")
_WORDS: dict[str, Scalar] = {"true": True, "false": False, "null": None, "~": None, "": None}


GLOB_HINT = "patterns are those of .gitignore, from the project's root, such as vendor/**/*.cl"
_NEVER_MATCHING = {
    r"^\s*(#|$)": "it is blank or a comment",
    r"(^!?|/)\.\.?/": "paths hold no . or ..",
    r"\{.*,.*\}": "braces give no choice",
    r"(?<!\\)\[[^]]*$": "a bracket is not closed",
    r"\\[\w*]*\*\*|\w\\\w": "folders are separated by /",
}


def check_glob(pattern: str) -> None:
    """Raises `ValueError` for a pattern that is malformed or could match nothing."""
    for form, reason in _NEVER_MATCHING.items():
        if re.search(form, pattern):
            raise ValueError(f"bad glob '{pattern}': {reason}")
    try:
        compile_globs([pattern])
    except (ValueError, re.error):
        raise ValueError(f"bad glob '{pattern}'") from None


class Document:
    def __init__(self, path: Path, mistakes: list[Diagnostic]) -> None:
        self.path, self.mistakes = path, mistakes
        try:
            self.source = path.read_text(encoding="utf-8-sig", errors="replace")
        except OSError as error:
            raise KernvetError(f"cannot read {path}: {error.strerror}") from error
        try:
            self._check_size()
            self.root: Node | None = yaml.compose(self.source, yaml.CSafeLoader)
        except yaml.YAMLError as error:
            raise RulesError([*mistakes, self._syntax_error(error)]) from None

    def _check_size(self) -> None:
        """Refuse deep nesting, and aliases that multiply, before any node is built."""
        sizes: dict[str | None, int] = {}
        opened: list[tuple[str | None, int]] = []
        total = 0
        for event in yaml.parse(self.source, yaml.CSafeLoader):
            if isinstance(event, yaml.AliasEvent):
                is_recursive = any(anchor == event.anchor for anchor, _ in opened)
                total += _MOST_NODES if is_recursive else sizes.get(event.anchor, 1)
            elif isinstance(event, yaml.CollectionStartEvent):
                opened.append((event.anchor, total))
            elif isinstance(event, yaml.CollectionEndEvent):
                anchor, before = opened.pop()
                sizes[anchor] = total - before
            total += 1
            if total > _MOST_NODES or len(opened) > _DEEPEST:
                problem = f"more than {_MOST_NODES} values or {_DEEPEST} levels, counting aliases"
                start = event.start_mark.index if event.start_mark else 0
                span = Span(str(self.path), self.source, start, start + 1)
                raise RulesError([*self.mistakes, Diagnostic(span, f"this file has {problem}")])

    def _syntax_error(self, error: yaml.YAMLError) -> Diagnostic:
        mark = getattr(error, "problem_mark", None)
        start = min(mark.index if mark else getattr(error, "position", 0), len(self.source))
        problem = getattr(error, "problem", None) or getattr(error, "reason", error)
        hint = "put quotes around a value that starts with a bracket or quote, or that holds ': '"
        if self.source[start : start + 1] == "\t":
            hint = "indent with spaces; YAML allows no tabs there"
        elif (colon := self.source.rfind(":\xa0", 0, start + 2)) >= 0:
            start, problem = colon + 1, "this is a no-break space"
            hint = "type a plain space after the colon"
        return Diagnostic(
            Span(str(self.path), self.source, start, start + 1), f"bad YAML: {problem}", hint
        )

    def collecting(self) -> AbstractContextManager[None]:
        return collecting(self.mistakes)

    def span(self, node: Node) -> Span:
        return Span(str(self.path), self.source, node.start_mark.index, node.end_mark.index)

    def entries(
        self, node: Node | None, allowed: Collection[str] | None = None
    ) -> dict[str, tuple[Text, Node]]:
        """A mapping's keys and values. Unknown and duplicate keys are reported and left out."""
        if node is None or self.is_empty(node):
            return {}
        if not isinstance(node, MappingNode):
            raise Mistake(self.span(node), "expected keys and values here")
        merged: dict[str, tuple[Text, Node]] = {}
        own: dict[str, tuple[Text, Node]] = {}
        for key_node, value in node.value:
            with self.collecting():
                key = self.text(key_node)
                if key.value == "<<":
                    for other in self.items(value):
                        merged = self.entries(other, allowed) | merged
                elif key.value in own:
                    first = own[key.value][0].span.line
                    raise Mistake(
                        key.span, f"duplicate key '{key.value}'", f"it is on line {first} too"
                    )
                elif allowed is not None and key.value not in allowed:
                    raise Mistake(
                        key.span, f"unknown key '{key.value}'", suggestion(key.value, allowed)
                    )
                else:
                    own[key.value] = key, value
        return merged | own

    def is_empty(self, node: Node) -> bool:
        return isinstance(node, ScalarNode) and self.scalar(node) is None

    def items(self, node: Node) -> list[Node]:
        """A list's items. A single value counts as a list of one."""
        if isinstance(node, SequenceNode):
            return list(node.value)
        return [] if self.is_empty(node) else [node]

    def each(self, node: Node, read: Callable[["Document", Node], Item]) -> list[Item]:
        """A list's items. Those with a mistake are reported and left out."""
        found = []
        for item in self.items(node):
            with self.collecting():
                found.append(read(self, item))
        return found

    def record(
        self, node: Node, keys: Collection[str], required: Mapping[str, str]
    ) -> dict[str, Node]:
        """An entry of a section. `required` has an example for each key that it must give."""
        values = {key: value for key, (_, value) in self.entries(node, keys).items()}
        for key, example in required.items():
            if key not in values or not self.items(values[key]):
                hint = f"such as {key}: {example}"
                raise Mistake(self.span(node), f"this entry lacks `{key}`", hint)
        return values

    def text(self, node: Node) -> Text:
        if not isinstance(node, ScalarNode):
            hint = "put quotes around a value that starts with '[' or '{'"
            raise Mistake(self.span(node), "expected text here", hint)
        if "\0" in node.value:
            raise Mistake(self.span(node), "text cannot hold NUL")
        if node.tag.startswith("!"):
            hint = "put quotes around a value that starts with '!', and write `not` to negate"
            raise Mistake(self.span(node), f"YAML reads {node.tag} as a tag", hint)
        return Text(node.value, self.span(node))

    def choice(self, node: Node, choices: Collection[str], what: str) -> str:
        text = self.text(node)
        if text.value not in choices:
            raise Mistake(
                text.span, f"unknown {what} '{text.value}'", suggestion(text.value, choices)
            )
        return text.value

    def glob(self, node: Node) -> str:
        text = self.text(node)
        try:
            check_glob(text.value)
        except ValueError as error:
            raise Mistake(text.span, str(error), GLOB_HINT) from None
        return text.value

    def whole_number(self, node: Node) -> int:
        value = self.scalar(node)
        if type(value) is not int or value < 0:
            raise Mistake(
                self.span(node), "expected a whole number here", "in digits, with no unit"
            )
        return value

    def scalar(self, node: Node) -> Scalar:
        """Only what is unmistakably a number, truth or null is one."""
        value = self.text(node).value
        if not isinstance(node, ScalarNode) or node.style:
            return value
        if _INTEGER.fullmatch(value) and abs(int(value)) < 2**63:
            return int(value)
        if re.fullmatch(r"-?\d+\.\d+", value) and str(float(value)) == value:
            return float(value) or 0.0  # Never -0.0.
        return _WORDS.get(value.lower(), value)
