"""`kernvet rules list`, `show` and `check`: a rules file, with all that it extends merged in."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from textwrap import shorten

import yaml

from kernvet.engine.errors import KernvetError
from kernvet.engine.paths import absolute, shown_path
from kernvet.engine.project import Project
from kernvet.engine.reports.summary import counted
from kernvet.engine.reports.tables import aligned
from kernvet.engine.reports.terminal import harmless, harmless_block, harmless_lines
from kernvet.engine.rules.diagnostics import RulesError, Span, Text, suggestion
from kernvet.engine.rules.loading import load_rules
from kernvet.engine.rules.program import Program, Rule, check_rules
from kernvet.engine.rules.ruleset import RuleSet, RuleSource, Steps, is_builtin

_LONGEST_LINE = 96


def both_programs(project: Project) -> tuple[Program, Program]:
    """The rules of `audit` and those of `diff`. Raises the mistakes of both at once."""
    ruleset = load_rules(project.rules_path, project.options.profiles)
    programs, mistakes = [], []
    for part in ruleset, ruleset.for_diff():
        try:
            programs.append(check_rules(part))
        except RulesError as error:
            mistakes += error.diagnostics
    if mistakes:
        raise RulesError(mistakes)
    return programs[0], programs[1]


def list_rules(project: Project, format_: str) -> str:
    entries = [
        {
            "id": rule.id,
            "command": command,
            "severity": severity_of(rule),
            "origin": origin_of(rule.source),
            "help": rule.summary.help,
        }
        for command, program in zip(("audit", "diff"), both_programs(project), strict=True)
        for rule in program.rules.values()
    ]
    if format_ == "json":
        return json.dumps({"version": 1, "rules": entries}, indent=2) + "\n"
    rows = [
        (e["id"], e["command"], e["severity"], e["origin"], shorten(e["help"] or "", 70))
        for e in entries
    ]
    return aligned([("rule", "command", "severity", "origin", "help"), *rows])


def severity_of(rule: Rule) -> str:
    return "off" if rule.is_off else rule.summary.severity or "varies"


def origin_of(rule: RuleSource) -> str:
    if not is_builtin(rule.id.span):
        return _place(rule.id.span)
    changes = [text.span for text in rule.texts() if not is_builtin(text.span)]
    return f"built in, changed at {_place(changes[0])}" if changes else "built in"


def check_summary(project: Project) -> str:
    audit, diff = both_programs(project)
    ruleset = audit.ruleset
    name = shown_path(absolute(ruleset.path)) if ruleset.path else "the built-in rules"
    rules = [rule for rule in audit.rules.values() if not rule.is_off]
    own = sum(not is_builtin(rule.source.id.span) for rule in rules)
    parts = f"{counted(len(rules), 'rule')} ({own} not built in), "
    parts += counted(len(ruleset.devices), "profile")
    lines = [*_notes(ruleset, [*rules, *diff.rules.values()]), f"No mistakes in {name}: {parts}."]
    return harmless_lines(lines)


def _notes(ruleset: RuleSet, rules: list[Rule]) -> Iterator[str]:
    """What is allowed, but may not be meant."""
    uses = {rule.id: used_names(ruleset, rule.source.texts()) for rule in rules}
    builtin = [rule.id for rule in rules if is_builtin(rule.source.id.span)]
    for name, definition in ruleset.definitions.items():
        place = _place(definition.head.span)
        if name in ruleset.replaced:
            users = ", ".join(id_ for id_ in builtin if name in uses[id_])
            effect = users and f", and so changes {users}"
            yield f"{place}: note: this replaces the built-in '{name}'{effect}"
        elif name in ruleset.helpers and not definition.is_helper:
            yield f"{place}: note: the built-in rules have a '{name}' of their own, and keep it"
    every_body = [definition.body for definition in ruleset.definitions.values()]
    used = set(used_names(ruleset, every_body)).union(*uses.values(), ruleset.replaced)
    heads = {name: definition.head for name, definition in ruleset.definitions.items()}
    for name, head in (heads | ruleset.mapping_names).items():
        if not (name in used or name in ruleset.builtin_mappings or is_builtin(head.span)):
            yield f"{_place(head.span)}: note: no rule uses '{name}'"


def show(project: Project, name: str, with_sql: bool = False) -> str:
    """A rule, definition or mapping as YAML, with those that it uses."""
    audit, diff = both_programs(project)
    ruleset = audit.ruleset
    program, section = (audit, "rules") if name in audit.rules else (diff, "diff")
    rule = program.rules.get(name)
    if not rule and (with_sql or name not in {*ruleset.definitions, *ruleset.mappings}):
        others = () if with_sql else (*ruleset.definitions, *ruleset.mappings)
        hint = suggestion(name, [*audit.rules, *diff.rules, *others])
        raise KernvetError(f"unknown rule '{name}'; {hint}")
    if rule and with_sql:
        from kernvet.engine.commands.rules.sql_steps import sql_of

        return harmless_block(sql_of(rule))
    used = used_names(ruleset, rule.source.texts() if rule else [Text.of(f"{name}()", "")])
    definitions = [ruleset.definitions[name] for name in used if name in ruleset.definitions]
    sections = {
        section: {name: written(rule.source)} if rule else {},
        "define": {definition.head.value: definition.body.value for definition in definitions},
        "mappings": {name: ruleset.mappings[name] for name in used if name in ruleset.mappings},
    }
    heading = f"# {harmless(origin_of(rule.source))}\n" if rule else ""
    return heading + as_yaml({key: value for key, value in sections.items() if value})


def used_names(ruleset: RuleSet, texts: Iterable[Text]) -> list[str]:
    """The definitions and mappings that some texts seem to name, at any depth."""
    pending, found = list(texts), dict[str, None]()
    for text in pending:
        for name, is_called in re.findall(r"(?<![\w.\"'`])(\w+)(\s*\()?", text.value):
            definition = ruleset.definition(name, text.span)
            if name in ruleset.mappings and not definition:
                found[name] = None
            elif definition and name not in found and (is_called or not definition.params):
                found[name] = None
                pending.append(definition.body)
    return list(found)


def written(rule: RuleSource) -> dict[str, object]:
    cases = {name: _values(keys) for name, keys in rule.cases.items()}
    return _values(rule.keys) | ({"cases": cases} if cases else {})


def _values(keys: Mapping[str, Text | Steps | None]) -> dict[str, object]:
    return {
        key: list(map(_values, value.items)) if isinstance(value, Steps) else value.value
        for key, value in keys.items()
        if value
    }


class _Dumper(yaml.SafeDumper):
    def represent_str(self, data: str) -> yaml.ScalarNode:
        """Long expressions read best without quotes. A rules file takes `false` as text."""
        is_folded = len(data) > _LONGEST_LINE - 20 or "\n" in data or "'" in data
        tag = "bool" if data in ("true", "false") else "str"
        return self.represent_scalar(f"tag:yaml.org,2002:{tag}", data, ">" if is_folded else None)


_Dumper.add_representer(str, _Dumper.represent_str)


def as_yaml(value: object) -> str:
    text = yaml.dump(
        value, Dumper=_Dumper, sort_keys=False, width=_LONGEST_LINE, allow_unicode=True
    )
    return harmless_block(text)


def _place(span: Span) -> str:
    return f"{shown_path(absolute(Path(span.path)))}:{span.line}"
