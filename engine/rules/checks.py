"""Checks the keys of one rule, or of one of its cases."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from kernvet.engine.findings import SEVERITIES
from kernvet.engine.rules import functions
from kernvet.engine.rules import typing_rules as typing
from kernvet.engine.rules.checker import Checker
from kernvet.engine.rules.diagnostics import Mistake, Text, collecting, suggestion
from kernvet.engine.rules.expression import Expression, Scope
from kernvet.engine.rules.messages import Template, template
from kernvet.engine.rules.nodes import BROKEN, AllRows, Choice, Clause, Constant, Node
from kernvet.engine.rules.reasons import Reason, reasons
from kernvet.engine.rules.ruleset import Steps
from kernvet.schema.catalog import ROWS


@dataclass(frozen=True, slots=True)
class Place:
    """The values that place a finding. Those that its row lacks are absent."""

    path: Node
    line: Node
    column: Node
    label: Node
    function: Node
    is_old: Node


@dataclass(frozen=True, slots=True)
class Step:
    at: Place
    message: Template


@dataclass(frozen=True, slots=True)
class Check:
    clauses: Sequence[Clause]
    scope: Scope
    where: Node | None
    require: Node
    severity: Node
    message: Template
    help: Template
    at: Place
    related: Place | None
    steps: Sequence[Step]
    reasons: Sequence[Reason]

    @property
    def is_off(self) -> bool:
        return isinstance(self.severity, Constant) and self.severity.value == "off"

    @property
    def needs_device(self) -> bool:
        """Whether it has no rows at all without a profile."""
        return any(isinstance(c.node, AllRows) and c.node.row == "device" for c in self.clauses)


def checked(checker: Checker, keys: dict[str, Text], steps: Steps | None) -> Check | None:
    """Each key is checked on its own, so that one mistake does not hide another."""
    if "for" not in keys:
        return None
    clauses, scope = Expression(checker, keys["for"]).bindings()
    tests: dict[str, Node] = {}
    templates: dict[str, Template] = {}
    places: dict[str, Place | None] = {}
    severity: Node = typing.constant("error")
    for key, text in {"at": None, **keys}.items():
        with collecting(checker.mistakes):
            if text is None:
                places[key] = _first_place(checker, list(scope.values()), keys["for"])
            elif key in ("at", "related"):
                places[key] = _named_place(checker, text, scope)
            elif key in ("where", "require"):
                tests[key] = Expression(checker, text).condition(scope)
            elif key == "message":
                templates[key] = _message(checker, text, scope)
            elif key == "help":
                templates[key] = template(checker, text, scope)
            elif key == "severity":
                severity = _severity(checker, text, scope)
    checked_steps = list(_steps(checker, steps, scope)) if steps else []
    if not (at := places.get("at")) or "require" not in tests or "message" not in templates:
        return None
    return Check(
        clauses,
        scope,
        tests.get("where"),
        tests["require"],
        severity,
        templates["message"],
        templates.get("help", ()),
        at,
        places.get("related"),
        checked_steps,
        [reason for key in tests for reason in reasons(Expression(checker, keys[key]), scope)],
    )


def _steps(checker: Checker, steps: Steps, scope: Scope) -> Iterator[Step]:
    for step in steps.items:
        at, message = None, None
        with collecting(checker.mistakes):
            at = _named_place(checker, step["at"], scope)
        with collecting(checker.mistakes):
            message = _message(checker, step["message"], scope)
        if at and message:
            yield Step(at, message)


def _message(checker: Checker, text: Text, scope: Scope) -> Template:
    if not text.value.strip():
        hint = "put quotes around one that starts with '#'"
        raise Mistake(text.span, "a message cannot be empty", hint)
    return template(checker, text, scope)


def _named_place(checker: Checker, text: Text, scope: Scope) -> Place | None:
    return _first_place(checker, [Expression(checker, text).value(scope)], text)


def _first_place(checker: Checker, nodes: Sequence[Node], text: Text) -> Place | None:
    """The place of the first row that is in a file. A type's is the first file to mention it."""
    if BROKEN in nodes:
        return None
    for node in nodes:
        if node.type.row == "file" or "file" in _fields(node):
            return _place_of(checker, node)
    for node in nodes:
        if node.type.row in ("type", "member"):
            type_ = node if node.type.row == "type" else checker.attribute(node, "owner")
            return _place_of(checker, checker.attribute(type_, "first_file"))
    hint = "range over something in a file, or name such a row under `at`"
    raise Mistake(text.span, f"a finding needs a place, and {nodes[0].type} has none", hint)


def _fields(node: Node) -> Sequence[str]:
    return list(ROWS[node.type.row].fields) if node.type.row else []


def _place_of(checker: Checker, node: Node) -> Place:
    def field(name: str) -> Node:
        return checker.attribute(node, name) if name in _fields(node) else typing.ABSENT

    file = node if node.type.row == "file" else field("file")
    return Place(
        checker.attribute(file, "path"),
        field("line"),
        field("column"),
        field("label"),
        functions.shown(node if node.type.row == "function" else field("function")),
        checker.attribute(file, "is_old"),
    )


def _severity(checker: Checker, text: Text, scope: Scope) -> Node:
    """A word, or a choice between words, which need no quotes."""
    choices = (*SEVERITIES, "off")
    node: Node = typing.constant(text.value.strip())
    if not re.fullmatch(r"\w*", text.value.strip()):
        words = {word: typing.constant(word) for word in choices}
        node = Expression(checker, text).value({**words, **scope})
    for outcome in [] if node is BROKEN else _outcomes(node):
        if not isinstance(outcome, Constant):
            hint = "such as `warning if k.file.format == 'spirv' else error`"
            raise Mistake(text.span, "expected a severity, or a choice between severities", hint)
        if outcome.value not in choices:
            word = str(outcome.value)
            hint = suggestion(word, choices)
            raise Mistake(text.span.narrowed(word), f"unknown severity '{word}'", hint)
    return node


def _outcomes(node: Node) -> Iterator[Node]:
    if isinstance(node, Choice):
        for value in (*(value for _, value in node.arms), node.default):
            yield from _outcomes(value)
    else:
        yield node
