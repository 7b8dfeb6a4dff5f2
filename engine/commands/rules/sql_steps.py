"""`kernvet rules show --sql`: the statements of a rule's plan."""

from collections.abc import Iterator

from kernvet.engine.rules import plan
from kernvet.engine.rules.program import Rule
from kernvet.engine.rules.sql.planner import Planner

_PREFACE = """\
-- As SQLite runs it. An audit skips the steps that no row reaches, and Python fills the tables
-- that hold constants or the results of functions on text.
"""


def sql_of(rule: Rule) -> str:
    planner = Planner("sqlite")
    planner.add_rule(rule)
    whole = planner.plan
    tables = [f"CREATE TEMPORARY TABLE {name} ({text});" for name, text in whole.columns.items()]
    parts = [part for name, each in whole.procedures.items() for part in _listing(name, each)]
    return "\n".join([_PREFACE, *tables, *(parts or ["-- The rule is off.\n"])])


def _listing(name: str, procedure: plan.Procedure) -> Iterator[str]:
    yield f"\n-- The procedure {name}"
    for step in procedure.steps:
        match step:
            case plan.Call():
                yield f"-- Runs {step.procedure}.\n"
                continue
            case plan.Compute():
                yield f"-- Python's {step.function} makes {step.table} of:"
            case plan.Demand():
                yield f"-- The rows of {step.table} are made for these units:"
        values = f"\n-- values: {', '.join(map(repr, step.values))}" if step.values else ""
        yield f"{step.sql};{values}\n"
