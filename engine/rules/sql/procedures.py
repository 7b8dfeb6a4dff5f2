"""Writes the steps of a plan, and the temporary tables between them."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib import import_module
from typing import TYPE_CHECKING, Any, Final

from msgspec import json, structs
from sqlalchemy import ClauseElement, Select, column, false, table
from sqlalchemy.types import TypeEngine

from kernvet.engine.hashing import digest
from kernvet.engine.rules import plan
from kernvet.engine.rules.answers import MOST_ROWS
from kernvet.engine.rules.plan import Output, Unknowns
from kernvet.engine.rules.sql.frames import Frame
from kernvet.engine.rules.sql.values import (
    BOOLEAN,
    Expr,
    Sql,
    integer,
    labelled,
    packed,
    packed_types,
)
from kernvet.schema import UNIT_SPAN
from kernvet.schema.model import ValueType
from kernvet.schema.tables import DECLARED_TYPES, TABLES, ColumnType, tables_of

if TYPE_CHECKING:
    from kernvet.engine.rules.sql.inputs import Inputs

_COLUMN_TYPES: Final[dict[type, ColumnType]] = {
    bool: "flag",
    float: "real",
    int: "number",
    str: "text",
}

_UNNAMED: Final = "unnamed"
"""Stands for a procedure's name in those of its tables, until its steps are all known."""
_SHARED: Final = "|".join(table.name for table in tables_of("temporary"))
_TEMPORARY: Final = re.compile(rf"\b(?:(?:{_UNNAMED}|p[0-9a-f]{{12}})_\d+|{_SHARED})\b")


@dataclass(slots=True)
class Draft:
    """A procedure while it is being written."""

    steps: list[plan.AnyStep] = field(default_factory=list)
    constants: list[tuple[Any, ...]] = field(default_factory=list)
    columns: dict[str, str] = field(default_factory=dict)
    kept: set[str] = field(default_factory=set)
    """The tables that outlast a run."""
    name: str = ""

    def named(self, text: str) -> str:
        return text.replace(_UNNAMED, self.name)


class Writer:
    def __init__(self, dialect: str) -> None:
        module = import_module(f"sqlalchemy.dialects.{dialect}.base")
        kind = module.SQLiteDialect if dialect == "sqlite" else module.PGDialect
        self.dialect, self._types = kind(paramstyle="qmark"), DECLARED_TYPES[dialect]
        self.plan = plan.Plan()
        self.draft = Draft()

    @contextmanager
    def procedure(self) -> Iterator[Draft]:
        """The steps within are those of a procedure of their own, which is named on exit."""
        outer, draft = self.draft, Draft()
        self.draft = draft
        try:
            yield draft
        finally:
            self.draft = outer
        draft.constants = list(dict.fromkeys(draft.constants))
        draft.name = f"p{digest(data=json.encode([draft.steps, draft.columns]))[:12]}"
        scratch = [draft.named(name) for name in draft.columns if name not in draft.kept]
        steps = [_named(step, draft) for step in draft.steps]
        self.plan.procedures[draft.name] = plan.Procedure(steps, draft.constants, scratch)
        self.plan.columns |= {draft.named(name): text for name, text in draft.columns.items()}

    def create(self, types: Sequence[TypeEngine[Any]], key: int = 0) -> str:
        """A table whose columns are `c0`, `c1` and so on. The first `key` of them are its key."""
        name = f"{_UNNAMED}_{len(self.draft.columns)}"
        parts = [f"c{i} {self._types[_COLUMN_TYPES[t.python_type]]}" for i, t in enumerate(types)]
        if key:
            parts.append(f"PRIMARY KEY ({', '.join(f'c{i}' for i in range(key))})")
        self.draft.columns[name] = ", ".join(parts)
        return name

    def fill(self, name: str, rows: Select[Any], sources: Sequence[str]) -> str:
        count = len(rows.selected_columns)
        columns = TABLES[name].column_names if name in TABLES else [f"c{i}" for i in range(count)]
        statement = table(name, *map(column, columns)).insert().from_select(columns, rows)
        self.draft.steps.append(plan.Fill(*self._step(statement, sources), name))
        return name

    def store(
        self, frame: Frame, rows: Select[Any], types: Sequence[TypeEngine[Any]], key: int = 0
    ) -> str:
        """A new table of some rows that are selected from the frame."""
        return self.fill(self.create(types, key), rows, frame.sources)

    def call(self, procedure: str, inputs: str) -> None:
        self.draft.steps.append(plan.Call("", [], [], [inputs], procedure))

    def demand(self, name: str, frame: Frame, id_: Expr) -> None:
        """Have a table filled for the units of these rows."""
        unit = (id_ - id_ % integer(UNIT_SPAN)).label("unit")
        units = frame.select(unit).where(id_.is_not(None)).distinct()
        self.draft.steps.append(plan.Demand(*self._step(units, frame.sources), name))

    def find_cycles(self, edges: Select[Any], sources: Sequence[str]) -> None:
        self.draft.steps.append(plan.FindCycles(*self._step(edges, sources)))

    def compute(
        self,
        inputs: "Inputs",
        values: Sequence[Sql],
        order: Sequence[Expr],
        function: str,
        constants: dict[int, Any],
        type_: ValueType,
    ) -> str:
        """A table of each key and what Python makes of the values."""
        name = self.create([*inputs.key_types, *packed_types([type_])], len(inputs.key))
        rows = inputs.frame.select(*labelled([*inputs.key, *packed(values)])).order_by(*order)
        outputs = [Output(t is BOOLEAN) for t in inputs.key_types] + _outputs(values)
        step = self._step(rows.limit(integer(MOST_ROWS + 1)), inputs.frame.sources)
        self.draft.steps.append(
            plan.Compute(*step, name, outputs, len(inputs.key), function, constants, _output(type_))
        )
        return name

    def fetch(
        self, frame: Frame, unit: Expr, values: Sequence[Sql], order: Sequence[Expr] = ()
    ) -> None:
        undecided = false() if frame.undecided is None else frame.undecided
        rows = frame.select(*labelled([unit, undecided, *packed(values)])).order_by(*order)
        step = self._step(rows.limit(integer(MOST_ROWS + 1)), frame.sources)
        self.draft.steps.append(plan.Fetch(*step, [Output(), Output(True), *_outputs(values)]))

    def _step(
        self, statement: ClauseElement, sources: Sequence[str]
    ) -> tuple[str, list[Any], list[str], list[str]]:
        compiled = statement.compile(dialect=self.dialect)
        sql, given = str(compiled), compiled.params
        values = [given[name] for name in compiled.positiontup]  # type: ignore[attr-defined]
        return sql, values, list(dict.fromkeys(_TEMPORARY.findall(sql))), list(sources)


def _named(step: plan.AnyStep, draft: Draft) -> plan.AnyStep:
    """Users' text is among the values, and never in the SQL."""
    names = {key: [*map(draft.named, getattr(step, key))] for key in ("tables", "sources")}
    texts = {key: draft.named(getattr(step, key)) for key in ("sql", "table") if hasattr(step, key)}
    return structs.replace(step, **names, **texts)


def _output(type_: ValueType) -> Output:
    unknowns = Unknowns.BY_NEXT_COLUMN if type_.optional else Unknowns.IF_NULL
    return Output(type_.base == "bool", unknowns if type_.uncertain else Unknowns.NEVER)


def _outputs(values: Sequence[Sql]) -> list[Output]:
    return [_output(sql.type) for sql in values]
