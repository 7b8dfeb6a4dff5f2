"""`kernvet rules explain`: the rows that a rule considers, and the value of each clause."""

import ast
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from kernvet.engine.errors import KernvetError
from kernvet.engine.paths import absolute, project_path, shown_path
from kernvet.engine.project import Options, locate
from kernvet.engine.readers import FORMATS, HOST_FORMATS
from kernvet.engine.reports.summary import counted
from kernvet.engine.reports.terminal import harmless_lines
from kernvet.engine.rules import functions
from kernvet.engine.rules import typing_rules as typing
from kernvet.engine.rules.answers import UNDECIDED, Answer
from kernvet.engine.rules.checks import Check
from kernvet.engine.rules.diagnostics import Text, suggestion
from kernvet.engine.rules.expression import Expression, Scope
from kernvet.engine.rules.nodes import Clause, Constant, Node
from kernvet.engine.rules.program import Query
from kernvet.engine.rules.sql.planner import Planner
from kernvet.engine.workspace.session import Request, Session, load_plans, open_session

_MOST_ROWS = 50
_LONGEST_VALUE = 200


@dataclass(frozen=True, slots=True)
class _Part:
    label: str
    node: Node


def explain(rule_id: str, place: str, others: Sequence[Path], options: Options) -> str:
    """`place` is `FILE[:LINE]`. `others` are read too, for a rule that looks across files."""
    match = None if Path(place).exists() else re.fullmatch(r"(.+?):([0-9]{1,9})(?::\d+)?", place)
    file, line = (absolute(match[1]), int(match[2])) if match else (absolute(place), None)
    if not file.is_file():
        raise KernvetError(f"there is no file {shown_path(file)}")
    suffix = file.suffix.lower()
    is_host = suffix in HOST_FORMATS and not suffix.startswith(".h")
    is_header = others and suffix not in FORMATS and not is_host
    project = locate(others if is_header else [file, *others], options)
    plans = load_plans(project)
    program = plans.program
    if rule_id not in program.rules:
        raise KernvetError(f"unknown rule '{rule_id}'; {suggestion(rule_id, program.rules)}")
    rule, lines = program.rules[rule_id], list[str]()
    with open_session(project, plans, Request()) as session:
        for case, keys in rule.source.expanded().items():
            lines.append(f"{rule_id}{case and f' ({case})'}: for {keys['for'].value}")
            lines += [*_explained(session, rule.checks[case], keys, file, line), ""]
    return harmless_lines(lines[:-1])


def _explained(
    session: Session, check: Check, keys: dict[str, Text], file: Path, line: int | None
) -> Iterator[str]:
    path = typing.constant(project_path(file, session.project.root))
    clauses = [*check.clauses, Clause("if", typing.equality(check.at.path, path))]

    planner = Planner(session.driver.dialect)

    def answer(node: Node) -> Answer:
        """One query each, so that no rule is too large to explain."""
        planner.add_query(keys["for"].value, Query(clauses, [("", node)], list_depths=[0]))
        return session.answer(planner.plan, keys["for"].value)

    def column(node: Node) -> list[Any]:
        found = answer(node)
        return [value for (value,) in (*found.rows, *found.undecided)]

    lines = column(check.at.line)
    chosen = [index for index, at in enumerate(lines) if line in (None, at)]
    if not chosen:
        yield _no_rows(session, keys["for"].value, file, lines)
        return
    decided = len(answer(typing.TRUE).rows)
    with session.plans.program.checking() as checker:
        parts = [_Part(name, functions.shown(node)) for name, node in check.scope.items()]
        for key in ("where", "require") if check.where else ("require",):
            expression = Expression(checker, keys[key])
            parts += _parts(expression, expression.tree, check.scope, f"{key}: ")
    columns = [column(part.node) for part in parts]
    deciding = check.where or typing.TRUE, check.require, check.severity
    verdicts = zip(*map(column, deciding), strict=True)
    outcomes = [_outcome(index < decided, *values) for index, values in enumerate(verdicts)]
    names = len(check.scope)
    for index in chosen[:_MOST_ROWS]:
        values = [(p.label, _shown(c[index])) for p, c in zip(parts, columns, strict=True)]
        at = f"{shown_path(file)}:{lines[index]}" if lines[index] else shown_path(file)
        yield from ("", f"{at}: {', '.join(map(' = '.join, values[:names]))}")
        yield from (f"  {label}  =>  {value}" for label, value in values[names:])
        yield f"  verdict: {outcomes[index]}"
    if chosen[_MOST_ROWS:]:
        yield from ("", f"{counted(len(chosen) - _MOST_ROWS, 'more row')}; FILE:LINE picks some.")


def _parts(
    expression: Expression, tree: ast.expr, scope: Scope, lead: str, is_test: bool = True
) -> Iterator[_Part]:
    """A clause and, indented below it, its operands."""
    node = expression.check(tree, scope)
    if isinstance(node, Constant) and lead.isspace():
        return
    is_junction = is_test and isinstance(tree, ast.BoolOp)
    if is_junction or not lead.isspace():
        node = expression.test(tree, scope)
    if node.type.base != "map":
        yield _Part(lead + expression.written(tree), functions.shown(node))
    indent = " " * (len(lead) + 2 if lead.isspace() else 2)
    for operand in _operands(tree):
        if not (isinstance(operand, ast.Name) and operand.id in scope):
            yield from _parts(expression, operand, scope, indent, is_junction)


def _operands(tree: ast.expr) -> Sequence[ast.expr]:
    match tree:
        case ast.BoolOp(_, values):
            return values
        case ast.UnaryOp(_, operand):
            return [operand]
        case ast.BinOp(left, _, right):
            return [left, right]
        case ast.Compare(left, _, rights):
            return [left, *rights]
        case ast.IfExp(test, then, otherwise):
            return [test, then, otherwise]
        case ast.Call(ast.Attribute(receiver), args):
            return [receiver, *args]
        case ast.Call(_, args):
            return args
    return []


def _outcome(is_decided: bool, where: object, holds: object, severity: object) -> str:
    if where is False:
        return "not checked, since `where` is false"
    if holds is True and where is True and is_decided:
        return "passes"
    if severity == "off":
        return "not reported, since the severity is off"
    if UNDECIDED in (where, holds, severity) or not is_decided:
        return "undecided, since a value is unknown (?)"
    return f"finding ({severity})"


def _no_rows(session: Session, loops: str, file: Path, lines: Sequence[object]) -> str:
    if others := sorted({line for line in lines if isinstance(line, int)}):
        return f"  No row on this line. There are rows on {_shown(others)[1:-1]}."
    lacks_devices = re.search(r"\bdevices\b", loops) and not session.ruleset.devices
    hint = " There are no devices; --profile adds one." if lacks_devices else ""
    return f"  No row in {shown_path(file)}.{hint}"


def _shown(value: object) -> str:
    text = repr(value)
    return text if len(text) <= _LONGEST_VALUE else f"{text[:_LONGEST_VALUE]}..."
