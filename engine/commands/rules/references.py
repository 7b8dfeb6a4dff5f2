"""Writes the reference pages that follow from the catalog and from `rules.yaml`.

Run it in a checkout: `python -m kernvet.engine.commands.rules.references docs`.
"""

import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from kernvet.engine.commands.rules.listing import as_yaml, severity_of, written
from kernvet.engine.output import write_file
from kernvet.engine.rules.loading import load_rules
from kernvet.engine.rules.program import Rule, check_rules
from kernvet.schema.catalog import COLLECTIONS, ROWS, SETTINGS
from kernvet.schema.model import ValueType

_NOTICE = (
    "<!-- Written by `python -m kernvet.engine.commands.rules.references docs`. Do not edit. -->"
)


def pages() -> dict[str, str]:
    contents = {"fields.md": _fields(), "rules.md": _rules()}
    return {name: "\n\n".join([_NOTICE, *blocks]) + "\n" for name, blocks in contents.items()}


def _fields() -> Iterator[str]:
    yield "# Collections and fields"
    yield (
        "What the expressions of the [rule language](rule-language.md) can name. A field may be"
        " *absent* (`None`) or *unknown* only where its type says so. A field with a definition"
        " is derived by `rules.yaml`: `kernvet rules show NAME` prints the definition, and"
        " `define` replaces it."
    )
    yield "## Collections"
    rows = ((f"`{name}`", f"[{c.row}](#{c.row})", c.doc) for name, c in COLLECTIONS.items())
    yield _table(["Name", "Rows", "Holds"], rows)
    yield "## Settings"
    settings = ((f"`{name}`", _type(s.type), s.doc) for name, s in SETTINGS.items())
    yield _table(["Name", "Type", "Meaning"], settings)
    for kind, row in ROWS.items():
        yield f"## {kind}"
        yield f"{row.doc} A message shows it by its `{row.shown_as}`."
        fields = (
            (
                f"`{name}`",
                _type(f.type),
                f.doc + (f" Definition: `{f.definition}`." * bool(f.definition)),
            )
            for name, f in row.fields.items()
        )
        yield _table(["Field", "Type", "Meaning"], fields)


def _type(type_: ValueType) -> str:
    name = f"[{type_.row}](#{type_.row})" if type_.row else type_.base
    if type_.item:
        item = _type(type_.item)
        name = (
            f"{'list' if name == 'list' else 'mapping'} of {f'({item})' if ', ' in item else item}"
        )
    states = ["absent"] * type_.optional + ["unknown"] * type_.uncertain
    return f"{name}, or {' or '.join(states)}" if states else name


def _rules() -> Iterator[str]:
    ruleset = load_rules(None)
    yield "# Built-in rules"
    yield (
        "Each rule is shown as `rules.yaml` states it, in the [rule language](rule-language.md)."
        " `kernvet rules show ID` adds the definitions and mappings that it uses. The rules that"
        " range over `devices` run only with a [profile](rule-language.md#device-profiles)."
    )
    for command, sources in ("audit", ruleset.rules), ("diff", ruleset.diff_rules):
        rules = list(check_rules(replace(ruleset, rules=sources)).rules.values())
        yield f"## Rules of `kernvet {command}`"
        yield _table(["Rule", "Severity", "What to do"], map(_overview, rules))
        for rule in rules:
            yield f"### {rule.id}"
            yield f"```yaml\n{as_yaml(written(rule.source))}```"


def _overview(rule: Rule) -> Sequence[str]:
    help_ = (rule.summary.help or "").replace("<", "&lt;")
    return f"[`{rule.id}`](#{rule.id})", severity_of(rule), help_


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    cells = ([" ".join(cell.replace("|", r"\|").split()) for cell in line] for line in lines)
    return "\n".join(f"| {' | '.join(line)} |" for line in cells)


if __name__ == "__main__":
    for name, text in pages().items():
        write_file(Path(sys.argv[1], name), text.encode())
