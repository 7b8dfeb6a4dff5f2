"""Reads a rules file and those that it extends, and checks their shape."""

import os
import re
from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Final

from yaml import MappingNode, Node, SequenceNode

from kernvet.engine.findings import INCOMPLETE_READ
from kernvet.engine.rules.diagnostics import Mistake, Text, collecting, suggestion
from kernvet.engine.rules.document import Document
from kernvet.engine.rules.launch_sizes import launch_group
from kernvet.engine.rules.profiles import builtin_profiles, compiler_of, load_profile
from kernvet.engine.rules.ruleset import (
    BUILTIN,
    HELPERS,
    LONGEST_TIME_LIMIT,
    TARGETS,
    Definition,
    RuleSet,
    RuleSource,
    Steps,
    Table,
    is_builtin,
)
from kernvet.engine.rules.sources import source_group
from kernvet.engine.rules.suppress import suppress_entry
from kernvet.engine.trust import is_yaml

SECTIONS: Final = (
    "version target exclude sources launches compile_commands profiles suppress time_limit "
    "mappings define rules diff"
).split()

RULE_KEYS: Final = "severity for where require message help at related steps".split()
STEP_KEYS: Final = ("at", "message")
RULE_ID: Final = r"[\w./-]+"

_LONGEST_EXTENDS = 50
_REQUIRED = ("for", "require", "message")
_HEAD = re.compile(r"([A-Za-z_]\w*)\s*(?:\(\s*((?:[A-Za-z_]\w*\s*(?:,\s*|(?=\))))*)\))?")


def load_rules(path: Path | None, profiles: Iterable[str | os.PathLike[str]] = ()) -> RuleSet:
    """The built-in mappings and definitions are always there, since fields derive from them."""
    loader = _Loader(_builtin().copy())
    if path is None:
        loader.inherit_builtin_rules()
    else:
        loader.result.path = path
        loader.merge(path, ())
    for name in profiles:
        loader.add_profile(Text.of(os.fspath(name), "--profile"), Path())
    return loader.result


@cache
def _builtin() -> RuleSet:
    loader = _Loader(result := RuleSet())
    for path in *sorted(HELPERS.glob("*.yaml")), BUILTIN:
        loader.merge(path, ())
    result.originals, result.diff_originals = result.rules, dict(result.diff_rules)
    # Even `extends: []` keeps this rule, or a file that was not read would look clean.
    result.rules = {INCOMPLETE_READ: result.originals[INCOMPLETE_READ]}
    result.builtin_mappings = tuple(result.mappings)
    return result


class _Loader:
    """Has a method for each section."""

    def __init__(self, result: RuleSet) -> None:
        self.result = result
        self.merged: set[Path] = set()

    def inherit_builtin_rules(self) -> None:
        self.result.rules = self.result.originals | self.result.rules

    def merge(self, path: Path, extenders: tuple[Path, ...]) -> None:
        self.result.files.append(path)
        document = Document(path, self.result.mistakes)
        with document.collecting():
            entries = document.entries(document.root, ["extends", *SECTIONS])
            if "extends" in entries:
                for item in document.items(entries.pop("extends")[1]):
                    with document.collecting():
                        self.extend(document.text(item), path, extenders)
            else:
                self.inherit_builtin_rules()
            for name, (_, node) in entries.items():
                with document.collecting():
                    getattr(self, name)(document, node)

    def extend(self, name: Text, path: Path, extenders: tuple[Path, ...]) -> None:
        if name.value == "builtin":
            self.inherit_builtin_rules()
            return
        other, chain = path.parent / name.value, (*extenders, path.resolve())
        if not os.path.isfile(other):  # noqa: PTH113 - `is_file` raises for a name that is too long
            hint = "give `builtin`, or a path from this file's folder"
            raise Mistake(name.span, f"there is no rules file {other}", hint)
        _refuse_other_than_yaml(name, other)
        if other.resolve() in chain:
            raise Mistake(name.span, f"{name.value} extends this file in turn")
        if len(chain) > _LONGEST_EXTENDS:
            raise Mistake(name.span, f"files extend each other more than {_LONGEST_EXTENDS} deep")
        if other.resolve() not in self.merged:
            self.merged.add(other.resolve())
            self.merge(other, chain)

    def version(self, document: Document, node: Node) -> None:
        document.choice(node, ["1"], "version")

    def target(self, document: Document, node: Node) -> None:
        self.result.target = document.choice(node, TARGETS, "target")

    def exclude(self, document: Document, node: Node) -> None:
        self.result.exclude += document.each(node, Document.glob)

    def suppress(self, document: Document, node: Node) -> None:
        self.result.suppress += document.each(node, suppress_entry)

    def time_limit(self, document: Document, node: Node) -> None:
        seconds = document.whole_number(node)
        if not 1 <= seconds <= LONGEST_TIME_LIMIT:
            raise Mistake(document.span(node), f"expected 1 to {LONGEST_TIME_LIMIT} seconds")
        self.result.time_limit = seconds

    def compile_commands(self, document: Document, node: Node) -> None:
        self.result.compile_commands = document.text(node).value

    def sources(self, document: Document, node: Node) -> None:
        self.result.sources += document.each(node, source_group)

    def launches(self, document: Document, node: Node) -> None:
        self.result.launches += document.each(node, launch_group)

    def profiles(self, document: Document, node: Node) -> None:
        for item in document.items(node):
            name, folder = document.text(item), document.path.parent
            with document.collecting():
                if name.value not in builtin_profiles() and os.path.lexists(folder / name.value):
                    _refuse_other_than_yaml(name, folder / name.value)
                self.add_profile(name, folder)

    def add_profile(self, name: Text, folder: Path) -> None:
        with collecting(self.result.mistakes):
            device = load_profile(name, folder, self.result.mistakes)
            namesakes = [other for other in self.result.devices if other.name == device.name]
            # Units name their devices, so two that compile differently need two names.
            if any(compiler_of(other) != compiler_of(device) for other in namesakes):
                device = replace(device, name=f"{device.name} ({name.value})")
            if device not in self.result.devices:
                self.result.devices.append(device)

    def mappings(self, document: Document, node: Node) -> None:
        mappings = self.result.mappings
        for name, (key, value) in document.entries(node).items():
            with document.collecting():
                old, words = mappings.get(name), dict(self.result.mapping_words.get(name, {}))
                new, self.result.mapping_words[name] = _table(document, value, words), words
                if old is not None and type(old) is not type(new) and isinstance(old, dict | tuple):
                    shape = "keys and values" if isinstance(old, dict) else "a list"
                    hint = "give it the same shape, or choose another name"
                    raise Mistake(key.span, f"the inherited mapping '{name}' is {shape}", hint)
                mappings[name] = _overridden(old, new)
                self.result.mapping_names[name] = key

    def define(self, document: Document, node: Node) -> None:
        defined: set[str] = set()
        for head, value in document.entries(node).values():
            with document.collecting():
                match = _HEAD.fullmatch(head.value.strip())
                if not match:
                    raise Mistake(head.span, "expected a name and parameters", "such as `size(k)`")
                if match[1] in defined:
                    raise Mistake(head.span, f"'{match[1]}' is defined twice")
                defined.add(match[1])
                params = tuple(re.findall(r"\w+", match[2] or ""))
                if len(set(params)) < len(params):
                    raise Mistake(head.span, "two parameters have the same name")
                old = self.result.definitions.get(match[1])
                if old and is_builtin(old.head.span) and not old.is_helper:
                    self.result.replaced[old.name] = old
                definition = Definition(head, match[1], params, document.text(value))
                if definition.is_helper:
                    self.result.helpers[definition.name] = definition
                self.result.definitions[definition.name] = definition

    def rules(self, document: Document, node: Node) -> None:
        self.merge_rules(document, node, self.result.rules)

    def diff(self, document: Document, node: Node) -> None:
        self.merge_rules(document, node, self.result.diff_rules)

    def merge_rules(self, document: Document, node: Node, rules: dict[str, RuleSource]) -> None:
        for name, (key, value) in document.entries(node).items():
            with document.collecting():
                if not re.fullmatch(RULE_ID, name):
                    hint = "comments and options must be able to name it, as in local-memory"
                    raise Mistake(
                        key.span, "a rule's id has only letters, digits and . _ - /", hint
                    )
                before = len(document.mistakes)
                rule = _rule(document, value, rules.get(name) or RuleSource(key, {}, {}))
                cases = rule.expanded().values()
                missing = [part for part in _REQUIRED if any(part not in case for case in cases)]
                # A misspelt key is the likely cause, and has been reported.
                if missing and len(document.mistakes) == before:
                    hint = f"to change an inherited rule, {suggestion(name, rules)}"
                    raise Mistake(
                        key.span,
                        f"the rule '{name}' lacks {', '.join(f'`{part}`' for part in missing)}",
                        hint if "for" in missing else None,
                    )
                rules[name] = rule


def _refuse_other_than_yaml(name: Text, path: Path) -> None:
    if not is_yaml(path):
        raise Mistake(name.span, f"{name.value} is not a .yaml or .yml file")


def _rule(document: Document, node: Node, inherited: RuleSource) -> RuleSource:
    """A key given for the whole rule also replaces that key in the cases that it inherits.

    A case that overrules the rule's `for` has other variables, and so takes only a new severity.
    Likewise, inherited steps do not outlast a new `for`.
    """
    entries = document.entries(node, [*RULE_KEYS, "cases"])
    written_cases = document.entries(entries.pop("cases")[1]) if "cases" in entries else {}
    has_steps = any(map(inherited.steps, inherited.expanded()))
    keys = _keys(document, entries, has_steps)
    cases = {}
    for name, case in inherited.cases.items():
        has_own_rows = "for" in case and "for" in inherited.keys and "for" not in keys
        replaced = keys.keys() & {"severity"} if has_own_rows else keys.keys()
        kept = {part: inherited.keys.get(part) for part in keys if part not in replaced}
        cases[name] = kept | {part: text for part, text in case.items() if part not in replaced}
    for name, (_, body) in written_cases.items():
        own = _keys(document, document.entries(body, RULE_KEYS), has_steps and "steps" not in keys)
        cases[name] = cases.get(name, {}) | own
    return RuleSource(inherited.id, inherited.keys | keys, cases)


def _keys(
    document: Document, entries: dict[str, tuple[Text, Node]], inherits_steps: bool
) -> dict[str, Text | Steps]:
    keys: dict[str, Text | Steps] = {
        name: _steps(document, key, node) if name == "steps" else document.text(node)
        for name, (key, node) in entries.items()
    }
    if inherits_steps and "for" in entries:
        keys.setdefault("steps", Steps(entries["for"][0], ()))
    return keys


def _steps(document: Document, key: Text, node: Node) -> Steps:
    steps = []
    for item in document.items(node):
        before, entries = len(document.mistakes), document.entries(item, STEP_KEYS)
        if len(entries) == len(STEP_KEYS):
            steps.append({name: document.text(entries[name][1]) for name in STEP_KEYS})
        elif len(document.mistakes) == before:
            raise Mistake(document.span(item), "a step needs both `at` and `message`")
    return Steps(key, tuple(steps))


def _table(document: Document, node: Node, words: dict[str, Text]) -> Table:
    if isinstance(node, MappingNode):
        entries = document.entries(node).items()
        words |= {name: key for name, (key, _) in entries}
        return {name: _table(document, value, words) for name, (_, value) in entries}
    if isinstance(node, SequenceNode):
        return tuple(_table(document, item, words) for item in node.value)
    words[node.value] = document.text(node)
    return document.scalar(node)


def _overridden(old: Table, new: Table) -> Table:
    if isinstance(old, dict) and isinstance(new, dict):
        return old | {key: _overridden(old.get(key), value) for key, value in new.items()}
    return new
