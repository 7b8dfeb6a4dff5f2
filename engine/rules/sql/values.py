"""A value in SQL, which may be absent (`None`) or unknown.

Both are NULL. Where a value can be either, a flag beside it tells which. A truth value that cannot
be absent is therefore three-valued just as SQL's own are.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import Any, Final

from sqlalchemy import (
    BigInteger,
    Boolean,
    ColumnElement,
    Double,
    Text,
    and_,
    case,
    cast,
    false,
    func,
    literal,
    literal_column,
    not_,
    null,
    or_,
    true,
)
from sqlalchemy.types import TypeEngine

from kernvet.schema import UNKNOWN
from kernvet.schema.model import ValueType

Expr = ColumnElement[Any]

NUMBER: Final = BigInteger()
BOOLEAN: Final = Boolean()
_SQL_TYPES: Final[dict[str, TypeEngine[Any]]] = {
    "bool": BOOLEAN,
    "float": Double(),
    "text": Text(),
    "none": Text(),
}


def sql_type(type_: ValueType) -> TypeEngine[Any]:
    """Rows, lists and mappings are their ids."""
    return _SQL_TYPES.get(type_.base, NUMBER)


def integer(value: int) -> Expr:
    """One of our own constants, which needs no binding."""
    return literal_column(str(value), NUMBER)


@dataclass(frozen=True, slots=True)
class Source:
    """A table under an alias. Columns are plain text, which compiles faster than a `Table`'s."""

    alias: str

    def column(self, name: str, type_: TypeEngine[Any] = NUMBER) -> Expr:
        return literal_column(f'{self.alias}."{name}"', type_)


@dataclass(frozen=True, slots=True)
class Sql:
    value: Expr
    type: ValueType
    flag: Expr | None = None
    """True if the value is unknown. Present exactly if it can be both absent and unknown."""
    source: Source | None = None
    """Of a row whose table is at hand already."""

    @staticmethod
    def of(
        value: Expr, type_: ValueType, optional: bool = False, unknown: Expr | None = None
    ) -> "Sql":
        """It can be absent only if `optional`, and is unknown where that test holds."""
        type_ = typed(type_, optional, unknown is not None)
        return Sql(value, type_, unknown if optional else None)

    @property
    def nullable(self) -> bool:
        return self.type.optional or self.type.uncertain

    @property
    def unknown(self) -> Expr | None:
        if not self.type.uncertain:
            return None
        return self.value.is_(None) if self.flag is None else self.flag


def typed(type_: ValueType, optional: bool, uncertain: bool) -> ValueType:
    if (type_.optional, type_.uncertain) == (optional, uncertain):
        return type_
    return replace(type_, optional=optional, uncertain=uncertain)


def any_of(tests: Iterable[Expr | None]) -> Expr | None:
    """`None` stands for a test that never holds."""
    present = [test for test in tests if test is not None]
    return or_(*present) if present else None


def strict(value: Expr, type_: ValueType, operands: Sequence[Sql], may_fail: bool = False) -> Sql:
    """A result that is NULL if an operand is. Where Python would raise, it is unknown."""
    return Sql(value, typed(type_, False, may_fail or any(o.nullable for o in operands)))


def bound(value: object, type_: ValueType) -> Sql:
    """A constant, as a parameter of the statement."""
    if value is None:
        return Sql.of(cast(null(), sql_type(type_)), type_, optional=True)
    if isinstance(value, bool):
        return Sql.of(true() if value else false(), type_)
    return Sql.of(literal(value, sql_type(type_)), type_)


def stored(
    source: Source,
    column: str,
    type_: ValueType,
    optional: bool = False,
    unknown: Expr | None = None,
) -> Sql:
    """A column's value. `optional` and `unknown` are those of the way that led to its row."""
    value = source.column(column, sql_type(type_))
    if type_.uncertain and type_.base == "bool":
        is_stored = source.column("id").is_not(None)
        unknown = any_of([unknown, and_(is_stored, value.is_(None))])
    elif type_.uncertain:
        unknown = any_of([unknown, func.coalesce(value, integer(0)) == integer(UNKNOWN)])
        value = func.nullif(value, integer(UNKNOWN), type_=NUMBER)
    return Sql.of(value, type_, optional or type_.optional, unknown)


def is_absent(operand: Sql) -> Expr:
    """Two-valued: false for an unknown value."""
    if not operand.type.optional:
        return false()
    is_null = operand.value.is_(None)
    return is_null if operand.flag is None else and_(is_null, not_(operand.flag))


def unless_unknown(result: Sql, unknown: Expr | None) -> Sql:
    if unknown is None:
        return result
    value = case((not_(unknown), result.value))
    return Sql.of(value, result.type, result.type.optional, any_of([unknown, result.unknown]))


def choose(arms: Sequence[tuple[Sql, Sql]], default: Sql, type_: ValueType) -> Sql:
    """One flat CASE. An unknown test makes the result unknown."""
    outcomes = [*(outcome for _, outcome in arms), default]
    is_optional = any(outcome.type.optional for outcome in outcomes)
    values: list[tuple[Expr, Expr]] = []
    flags: list[tuple[Expr, Expr]] = []

    def flag(outcome: Sql) -> Expr:
        return false() if outcome.unknown is None else outcome.unknown

    for test, outcome in arms:
        values.append((test.value, converted(outcome, type_)))
        flags.append((test.value, flag(outcome)))
        if test.unknown is not None:
            values.append((test.unknown, null()))
            flags.append((test.unknown, true()))
    is_uncertain = any(sql.type.uncertain for sql in (*outcomes, *(test for test, _ in arms)))
    value = case(*values, else_=converted(default, type_))
    return Sql.of(
        value, type_, is_optional, case(*flags, else_=flag(default)) if is_uncertain else None
    )


def converted(operand: Sql, type_: ValueType) -> Expr:
    if operand.type.base == type_.base:
        return operand.value
    return cast(null() if operand.type.base == "none" else operand.value, sql_type(type_))


def labelled(columns: Sequence[Expr]) -> list[Expr]:
    return [part.label(f"c{i}") for i, part in enumerate(columns)]


def packed(values: Sequence[Sql]) -> list[Expr]:
    """The columns that hold these values."""
    return [column for sql in values for column in (sql.value, sql.flag) if column is not None]


def packed_types(types: Sequence[ValueType]) -> list[TypeEngine[Any]]:
    return [
        column
        for t in types
        for column in [sql_type(t), BOOLEAN][: 1 + (t.optional and t.uncertain)]
    ]


def unpacked(source: Source, types: Sequence[ValueType], start: int = 0) -> list[Sql]:
    values, names = [], (f"c{i}" for i in count(start))
    for type_ in types:
        value = source.column(next(names), sql_type(type_))
        flag = None
        if type_.optional and type_.uncertain:
            # A LEFT JOIN that finds no row must not make the flag three-valued.
            flag = func.coalesce(source.column(next(names), BOOLEAN), false())
        values.append(Sql(value, type_, flag))
    return values
