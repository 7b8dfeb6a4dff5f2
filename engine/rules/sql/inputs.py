"""Computes a part of an expression once for each distinct value of its inputs."""

from collections.abc import Callable, Sequence
from typing import Any, Final, NamedTuple

from sqlalchemy import Select, and_, case, exists, func, literal, table
from sqlalchemy.types import TypeEngine

from kernvet.engine.rules.sql.frames import Frame
from kernvet.engine.rules.sql.procedures import Writer
from kernvet.engine.rules.sql.values import (
    NUMBER,
    Expr,
    Source,
    Sql,
    integer,
    labelled,
    packed,
    packed_types,
    sql_type,
    unpacked,
)
from kernvet.schema.model import ValueType

_PRESENT, _ABSENT, _UNKNOWN = range(3)
_ZEROS: Final = {"bool": False, "text": "", "none": "", "float": 0.0}


class Keys:
    """Some values as the key of a table. It holds no NULL, which no index would match."""

    def __init__(self, values: Sequence[Sql]) -> None:
        self.values = values
        self.parts = [part for sql in values for part in _key_of(sql)] or [integer(0)]
        self.types: list[TypeEngine[Any]] = [
            type_ for sql in values for type_ in [sql_type(sql.type), NUMBER][: 1 + sql.nullable]
        ] or [NUMBER]

    def columns(self, source: Source) -> list[Expr]:
        return [source.column(f"c{i}", type_) for i, type_ in enumerate(self.types)]

    def matches(self, source: Source) -> Expr:
        pairs = zip(self.columns(source), self.parts, strict=True)
        return and_(*(column == part for column, part in pairs))

    def distinct_in(self, frame: Frame) -> Select[Any]:
        return frame.select(*labelled(self.parts)).distinct()


class Inputs:
    """A frame over a table of keys, in which what depends only on them is computed."""

    def __init__(self, writer: Writer, keys: Keys, name: str) -> None:
        self.writer, self.keys, self.name, self.key_types = writer, keys, name, keys.types
        self.frame = Frame()
        self.key = keys.columns(self.frame.join(name))
        parts = iter(self.key)
        self.values = [_from_key(sql, parts.__next__) for sql in keys.values]

    @classmethod
    def of(cls, writer: Writer, outer: Frame, values: Sequence[Sql]) -> "Inputs":
        """The distinct values that some inputs take in a frame."""
        keys = Keys(values)
        return cls(writer, keys, writer.store(outer, keys.distinct_in(outer), keys.types))

    def store(self, result: Sql, rows: Select[Any] | None = None) -> str:
        """A table of one result for each key."""
        if rows is None:
            rows = self.frame.select(*labelled([*self.key, *packed([result])]))
        types = [*self.key_types, *packed_types([result.type])]
        return self.writer.store(self.frame, rows, types, len(self.key))


def looked_up(frame: Frame, keys: Keys, results: str, type_: ValueType) -> tuple[Source, Sql]:
    source = frame.join(results, keys.matches, outer=True)
    return source, unpacked(source, [type_], len(keys.types))[0]


class Routine(NamedTuple):
    """A procedure that adds a result for each key in its inputs. It keeps the results, so a
    definition that many rules use is written once, and computed once for each argument.
    """

    name: str
    inputs: str
    results: str
    type: ValueType

    @classmethod
    def of(cls, writer: Writer, keys: Keys, compute: Callable[[Inputs], Sql]) -> "Routine":
        # The ids of two kinds of row overlap, so each kind has a table of its own.
        with writer.procedure([sql.type.row for sql in keys.values]) as draft:
            inputs = Inputs(writer, keys, writer.create(keys.types))
            result = compute(inputs)
            draft.kept.add(results := inputs.store(result))
        return cls(draft.name, draft.named(inputs.name), draft.named(results), result.type)

    def ask(self, writer: Writer, frame: Frame, keys: Keys) -> None:
        known = exists().select_from(table(self.results)).where(keys.matches(Source(self.results)))
        writer.fill(self.inputs, keys.distinct_in(frame).where(~known), frame.sources)
        writer.call(self.name, self.inputs)


def _key_of(sql: Sql) -> list[Expr]:
    if not sql.nullable:
        return [sql.value]
    states: list[tuple[Expr, Expr]] = [(sql.value.is_not(None), integer(_PRESENT))]
    if sql.flag is not None:
        states.append((sql.flag, integer(_UNKNOWN)))
    state = case(*states, else_=integer(_ABSENT if sql.type.optional else _UNKNOWN))
    zero = literal(_ZEROS.get(sql.type.base, 0), sql_type(sql.type))
    return [func.coalesce(sql.value, zero), state]


def _from_key(sql: Sql, next_part: Callable[[], Expr]) -> Sql:
    value = next_part()
    if not sql.nullable:
        return Sql(value, sql.type)
    state = next_part()
    unknown = state == integer(_UNKNOWN) if sql.type.uncertain else None
    return Sql.of(case((state == integer(_PRESENT), value)), sql.type, sql.type.optional, unknown)
