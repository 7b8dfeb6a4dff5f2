"""A plan: rules and queries as SQL statements, in plain data that can be cached and sent.

Running one needs neither the rule compiler nor SQLAlchemy. A procedure is named by a hash of its
steps, and its tables after it, so plans that were compiled apart can be merged, and a query's
name stands for all that it does.
"""

from collections.abc import Iterable
from enum import IntEnum
from typing import Any, Final

from msgspec import Struct, field

from kernvet.engine.findings import RuleSummary

LINKS: Final = "(links)"
"""The query for the calls whose callee is not what their own file declares, and those callees."""

Format = tuple[str, int]
"""A format string, and the number of its values."""


class Unknowns(IntEnum):
    """How a fetched value shows that it is unknown."""

    NEVER = 0
    IF_NULL = 1
    BY_NEXT_COLUMN = 2


class Output(Struct, frozen=True, array_like=True):
    is_truth: bool = False
    unknowns: Unknowns = Unknowns.NEVER


class Step(Struct, tag=True, array_like=True):
    sql: str
    values: list[Any]
    tables: list[str]
    """The temporary tables that it names. They are created, or filled, when first needed."""
    sources: list[str]
    """If one of these tables is empty the step has no rows, and is skipped."""


class Fill(Step):
    """An INSERT."""

    table: str


class Compute(Step):
    """Fills a table with a key and what a Python function gives for the values after it."""

    table: str
    outputs: list[Output]
    key: int
    function: str
    constants: dict[int, Any]
    """The function's arguments that are the same in each row, by position."""
    result: Output


class FindCycles(Step):
    """Fills `cycles` from the edges that it selects."""


class Demand(Step):
    """Has a table's rows made for the units that it selects."""

    table: str


class Call(Step):
    procedure: str


class Fetch(Step):
    """A query's rows. Each starts with the id of its unit, and whether its filter is unknown."""

    outputs: list[Output]


AnyStep = Fill | Compute | FindCycles | Demand | Call | Fetch


class Procedure(Struct, array_like=True):
    steps: list[AnyStep]
    constants: list[tuple[Any, ...]]
    """The rows that it needs in the table `constants`."""
    scratch: list[str]
    """The tables that are emptied when it ends."""


class Query(Struct, array_like=True):
    procedure: str
    facts: list[str]
    """The tables that it may demand."""
    stays_in_file: bool
    """Its rows for a unit depend on no other unit, unless a call links the two."""
    columns: list[str] = []
    is_distinct: bool = False
    list_depths: list[int] = []
    """For each column, how deep its lists nest. Each list is JSON."""


class Check(Struct, array_like=True):
    """A rule, or one of its cases. Each row of its query is a finding, with these columns:
    severity, place, related place, the values of the message and of the help, each step's place
    and values, and whether each reason is ruled out.
    """

    query: str
    has_related: bool
    message: Format
    help: Format
    steps: list[Format]
    reasons: list[str]
    """Why a row may be undecided."""


class Rule(Struct, array_like=True):
    summary: RuleSummary
    checks: list[Check]
    """Empty if it is off."""
    device_checks: int
    """How many of those have no rows without a profile."""


class Plan(Struct):
    rules: dict[str, Rule] = field(default_factory=dict)
    queries: dict[str, Query] = field(default_factory=dict)
    procedures: dict[str, Procedure] = field(default_factory=dict)
    columns: dict[str, str] = field(default_factory=dict)
    """Of the procedures' tables, as CREATE TABLE takes them."""
    providers: dict[str, str] = field(default_factory=dict)
    """The procedures that fill the tables that all rules share, once for each audit."""

    def reached_from(self, starts: Iterable[str]) -> dict[str, Procedure]:
        """Some procedures and all that they may run."""
        reached, pending = dict[str, Procedure](), list(starts)
        for name in pending:
            if name not in reached:
                reached[name] = self.procedures[name]
                for step in reached[name].steps:
                    pending += [step.procedure] if isinstance(step, Call) else []
                    pending += [self.providers[t] for t in step.tables if t in self.providers]
        return reached

    def part(self, names: Iterable[str]) -> "Plan":
        """Some queries, with all that it takes to run them."""
        queries = {name: self.queries[name] for name in names}
        procedures = self.reached_from(query.procedure for query in queries.values())
        columns = {t: text for t, text in self.columns.items() if t.split("_")[0] in procedures}
        providers = {table: name for table, name in self.providers.items() if name in procedures}
        return Plan({}, queries, procedures, columns, providers)

    def facts(self, queries: Iterable[str]) -> set[str]:
        return {table for name in queries for table in self.queries[name].facts}

    def __or__(self, other: "Plan") -> "Plan":
        return Plan(
            *(getattr(self, name) | getattr(other, name) for name in self.__struct_fields__)
        )
