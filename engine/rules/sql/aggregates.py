"""Folds the rows of a frame into one value for each key."""

from dataclasses import replace
from typing import Any

from sqlalchemy import Double, Select, case, cast, exists, false, func, not_, null, select, true

from kernvet.engine.rules.nodes import Aggregate
from kernvet.engine.rules.sql.frames import Frame
from kernvet.engine.rules.sql.inputs import Inputs
from kernvet.engine.rules.sql.operators import LARGEST_RESULT, in_byte_order
from kernvet.engine.rules.sql.values import (
    NUMBER,
    Expr,
    Sql,
    either,
    integer,
    labelled,
    made,
    packed,
    strict,
    unless_unknown,
)
from kernvet.schema.model import BOOL, INT, TEXT, ValueType

_HALF_WORD = 2**32


def as_subquery(kind: str, frame: Frame) -> Sql:
    """`any` or `count` over a frame that only follows the links of an outer row."""
    rows, undecided = frame.select(integer(1)), frame.undecided
    if kind == "count":
        total = made(frame.select(func.count()).scalar_subquery(), INT)
        return unless_unknown(total, None if undecided is None else exists(rows.where(undecided)))
    if undecided is None:
        return made(exists(rows), BOOL)
    value = case(
        (exists(rows.where(not_(undecided))), true()), (exists(rows), null()), else_=false()
    )
    return strict(value, BOOL, [], may_fail=True)


def as_table(node: Aggregate, inputs: Inputs, element: Sql) -> tuple[str, ValueType]:
    """A table with a row for each key that has any rows, and the type of its values."""
    if node.kind == "next":
        return _first(inputs, element)
    if node.kind == "join":
        return _joined(inputs, element, node.separator)
    result = _folded(node.kind, element, inputs.frame.undecided)
    rows = inputs.frame.select(*labelled([*inputs.key, result.value])).group_by(*inputs.key)
    return inputs.store(result, rows), result.type


def _folded(kind: str, element: Sql, undecided: Expr | None) -> Sql:
    if kind == "any":
        if undecided is None:
            return made(true(), BOOL)
        return strict(
            case((func.min(_bit(undecided)) == integer(0), true())), BOOL, [], may_fail=True
        )
    if kind == "least sum":
        certain = (
            element.value
            if undecided is None
            else case((undecided, integer(0)), else_=element.value)
        )
        return _folded("sum", replace(element, value=certain), None)
    if kind == "count":
        result = made(func.count(), INT)
    elif kind == "sum" and element.type.base == "int":
        result = _checked_sum(element.value)
    else:
        result = made(getattr(func, kind)(in_byte_order(element)), element.type)
    spoilt = either([undecided, element.value.is_(None) if element.nullable else None])
    return unless_unknown(result, None if spoilt is None else func.max(_bit(spoilt)) == integer(1))


def once_each(rows: Select[Any], flag_column: int) -> Select[Any]:
    """Distinct rows. One is undecided only if all that equal it are."""
    columns: list[Expr] = list(rows.subquery("items").c)
    others = [column for index, column in enumerate(columns) if index != flag_column]
    columns[flag_column] = func.min(_bit(columns[flag_column])) == integer(1)
    return select(*labelled(columns)).group_by(*others)


def _bit(test: Expr) -> Expr:
    return case((test, integer(1)), else_=integer(0))


def _checked_sum(value: Expr) -> Sql:
    """SQLite raises if a sum overflows, so the halves of the numbers are summed apart."""
    half = integer(_HALF_WORD)
    high = cast(func.sum(value.self_group().op("/")(half)), NUMBER)
    low = cast(func.sum(value % half), NUMBER)
    fits = func.abs(func.sum(cast(value, Double))) < LARGEST_RESULT
    return strict(case((fits, high)) * half + low, INT, [], may_fail=True)


def _first(inputs: Inputs, element: Sql) -> tuple[str, ValueType]:
    frame = inputs.frame
    result = unless_unknown(element, frame.undecided)
    rank = func.row_number().over(partition_by=inputs.key, order_by=frame.ordering())
    ranked = frame.select(*labelled([*inputs.key, *packed([result]), rank])).subquery("ranked")
    *columns, position = ranked.c
    return inputs.store(result, select(*columns).where(position == integer(1))), result.type


def _joined(inputs: Inputs, element: Sql, separator: str) -> tuple[str, ValueType]:
    """SQLite cannot concatenate in a given order."""
    item = unless_unknown(element, inputs.frame.undecided)
    order, type_ = (
        [*inputs.key, *inputs.frame.ordering()],
        TEXT.allowing(uncertain=item.type.uncertain),
    )
    return inputs.writer.compute(inputs, [item], order, "join", {0: separator}, type_), type_
