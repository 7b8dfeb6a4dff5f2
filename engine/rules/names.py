"""Mistakes in what a rules file names and defines, which no rule's own check would show."""

import ast
import keyword
import re
from collections.abc import Iterator
from itertools import islice, product

from kernvet.engine.rules.checker import Checker
from kernvet.engine.rules.diagnostics import Diagnostic, Text, collecting, near_miss
from kernvet.engine.rules.expression import YAML_WORDS
from kernvet.engine.rules.functions import FUNCTIONS
from kernvet.engine.rules.nodes import BROKEN
from kernvet.engine.rules.parsing import Parsed
from kernvet.engine.rules.ruleset import Definition, RuleSet, is_builtin
from kernvet.schema.catalog import ROWS, SETTINGS
from kernvet.schema.model import ValueType, row

_MOST_GUESSES = 40
_RESERVED_COLLECTIONS = """files modules functions kernels params variables types calls launches ops
    problems requirements directives devices""".split()
"""A rules file may shadow any other collection, so that adding one breaks no existing file."""


def name_mistakes(ruleset: RuleSet) -> Iterator[Diagnostic]:
    taken = {
        **dict.fromkeys([*keyword.kwlist, *YAML_WORDS], "a word of the language"),
        **dict.fromkeys(_RESERVED_COLLECTIONS, "a collection"),
        **dict.fromkeys(SETTINGS, "a setting"),
        **dict.fromkeys(FUNCTIONS, "a function"),
    }
    heads = {
        name: definition.head
        for name, definition in ruleset.definitions.items()
        if not definition.is_helper
    }
    for kind, own, others in (
        ("mapping", ruleset.mapping_names, dict.fromkeys(heads, "a definition")),
        ("definition", heads, dict.fromkeys(ruleset.mappings, "a mapping")),
    ):
        for name, text in own.items():
            if is_builtin(text.span):
                continue
            if other := taken.get(name) or others.get(name):
                yield Diagnostic(text.span, f"'{name}' is {other} already", "choose another name")
            elif not name.isidentifier():
                hint = "use letters, digits and _"
                yield Diagnostic(text.span, f"no expression can name the {kind} '{name}'", hint)
    yield from _missed_overrides(ruleset)


def _missed_overrides(ruleset: RuleSet) -> Iterator[Diagnostic]:
    """An unused name that nearly spells a built-in one was meant to override it."""
    definitions = ruleset.definitions
    rules = [*ruleset.rules.values(), *ruleset.diff_rules.values()]
    texts = [text for rule in rules for text in rule.texts()]
    texts += [definition.body for definition in definitions.values()]
    used = set(re.findall(r"\w+", " ".join(text.value for text in texts)))
    builtin_definitions = [
        n for n, d in definitions.items() if is_builtin(d.head.span) and not d.is_helper
    ]
    groups: list[tuple[dict[str, Text], list[str]]] = [
        (ruleset.mapping_names, list(ruleset.builtin_mappings)),
        (
            {name: d.head for name, d in definitions.items() if not d.is_helper},
            [*builtin_definitions, *ruleset.replaced],
        ),
    ]
    for own, builtin in groups:
        for name in own.keys() - used - set(builtin):
            if meant := near_miss(name, builtin, closeness=0.88):
                hint = f"did you mean the built-in '{meant}'?"
                yield Diagnostic(own[name].span, f"nothing uses '{name}'", hint)


def own_mistakes(ruleset: RuleSet, definition: Definition) -> list[Diagnostic]:
    """Those of a definition that nothing calls, for the kinds of row that suit it best."""
    found: list[Diagnostic] = []
    with collecting(found):
        tree = Parsed(definition.body).tree
        guesses = product(*(_likely_types(tree, param) for param in definition.params))
        attempts = []
        for types in islice(guesses, _MOST_GUESSES):
            checker = Checker(ruleset)
            checker.instance(definition, types)
            if not checker.mistakes:
                return []
            attempts.append(checker.mistakes)
        return min(attempts, key=len)
    return found


def _likely_types(tree: ast.expr, param: str) -> list[ValueType]:
    """The rows that have most of the fields used. `BROKEN` lets any other value pass unchecked."""
    fields, methods = set(), {part.func for part in ast.walk(tree) if isinstance(part, ast.Call)}
    for part in ast.walk(tree):
        match part:
            case ast.Name(name, ast.Store()) if name == param:
                return [BROKEN.type]
            case ast.Attribute(ast.Name(name), field) if name == param and part not in methods:
                fields.add(field)
    if not fields:
        return [BROKEN.type]
    scores = {
        kind: sum(2 if f in of.fields else bool(near_miss(f, of.fields, 0.7)) for f in fields)
        for kind, of in ROWS.items()
    }
    return [row(kind) for kind, score in scores.items() if score == max(scores.values())]
