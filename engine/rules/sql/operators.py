"""Operators in SQL that mean what they mean in Python, on every database."""

import operator
from collections.abc import Callable
from typing import Any, Final

from sqlalchemy import Double, Text, and_, case, cast, false, func, literal, not_, or_
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.elements import AsBoolean
from sqlalchemy.sql.functions import FunctionElement

from kernvet.engine.rules.sql.values import (
    NUMBER,
    Expr,
    Sql,
    any_of,
    bound,
    choose,
    integer,
    is_absent,
    strict,
    unless_unknown,
)
from kernvet.schema.model import BOOL, FLOAT, INT, TEXT, ValueType

LARGEST_RESULT: Final = 9e18
"""An integer result beyond this, a little short of 2**63, has overflowed and is unknown."""
LARGEST_FLOAT_OPERAND: Final = 1e100
"""Arithmetic on a float beyond this, or nearer to zero than its inverse, is unknown."""


@compiles(AsBoolean, "postgresql")
def _as_boolean(element: AsBoolean, compiler: SQLCompiler, **options: Any) -> str:
    """SQLAlchemy would write `(NOT x) IS NULL` without the brackets."""
    return f"({compiler.visit_unary(element, **options)})"  # type: ignore[no-untyped-call]


class _Position(FunctionElement[int]):
    type = NUMBER
    inherit_cache = True


@compiles(_Position)
def _position(element: _Position, compiler: SQLCompiler, **options: Any) -> str:
    name = "instr" if compiler.dialect.name == "sqlite" else "strpos"
    return f"{name}({compiler.process(element.clauses, **options)})"


def _when_present(test: Expr, *operands: Sql) -> Sql:
    """A test that is false for an absent operand, and unknown for an unknown one."""
    absent = [operand for operand in operands if operand.type.optional]
    if not absent:
        return strict(test, BOOL, operands)
    # Unlike a CASE or COALESCE, this still lets the database use an index.
    two_valued = and_(test, *(operand.value.is_not(None) for operand in absent))
    return unless_unknown(Sql.of(two_valued, BOOL), any_of(operand.unknown for operand in operands))


def truth(operand: Sql) -> Sql:
    value, base = operand.value, operand.type.base
    if base in ("int", "float", "text", "none"):
        value = value != literal(0 if base in ("int", "float") else "")
    elif base != "bool":
        value = value == value
    return _when_present(value, operand)


def _equal(left: Sql, right: Sql) -> Sql:
    if not (left.type.optional and right.type.optional):
        return _when_present(left.value == right.value, left, right)
    same = Sql.of(left.value.is_not_distinct_from(right.value), BOOL)
    return unless_unknown(same, any_of([left.unknown, right.unknown]))


def _ordering(compare: Callable[[Expr, Expr], Expr]) -> Callable[[Sql, Sql], Sql]:
    def apply(left: Sql, right: Sql) -> Sql:
        return strict(compare(in_byte_order(left), right.value), BOOL, [left, right])

    return apply


class _Bytewise(FunctionElement[str]):
    type = Text()
    inherit_cache = True


@compiles(_Bytewise)
def _bytewise(element: _Bytewise, compiler: SQLCompiler, **options: Any) -> str:
    collation = "BINARY" if compiler.dialect.name == "sqlite" else '"C"'
    return f"(({compiler.process(element.clauses, **options)}) COLLATE {collation})"


def in_byte_order(operand: Sql) -> Expr:
    return _Bytewise(operand.value) if operand.type.base == "text" else operand.value


def _as_float(operand: Sql) -> Expr:
    """PostgreSQL raises if a result is too large or too small for a double, and SQLite does not."""
    value = cast(operand.value, Double)
    if operand.type.base != "float":
        return value
    is_in_range = func.abs(value).between(1 / LARGEST_FLOAT_OPERAND, LARGEST_FLOAT_OPERAND)
    return case((or_(is_in_range, value == integer(0)), value))


def _float_result(value: Expr) -> Sql:
    """Adding zero makes -0.0 into 0.0, as SQLite does whenever it stores one."""
    return strict(value.self_group() + integer(0), FLOAT, [], may_fail=True)


def _arithmetic(apply: Callable[[Expr, Expr], Expr]) -> Callable[[Sql, Sql], Sql]:
    def checked(left: Sql, right: Sql) -> Sql:
        rough = apply(_as_float(left), _as_float(right))
        if "float" in (left.type.base, right.type.base):
            return _float_result(rough)
        # PostgreSQL raises on overflow, even in a branch not taken, so the operand is guarded.
        guarded = case((func.abs(rough) < LARGEST_RESULT, left.value))
        return strict(apply(guarded, right.value), INT, [], may_fail=True)

    return checked


def _divisor(operand: Sql) -> Expr:
    return func.nullif(operand.value, integer(0), type_=operand.value.type)


def _divide(left: Sql, right: Sql) -> Sql:
    divisor = func.nullif(_as_float(right), integer(0), type_=Double)
    return _float_result(_as_float(left).op("/")(divisor))


def _rounds_other_way(left: Sql, right: Sql) -> Expr:
    """SQL rounds a quotient toward zero, and Python down."""
    signs_differ = (left.value < integer(0)) != (right.value < integer(0))
    return and_(left.value % _divisor(right) != integer(0), signs_differ)


def _floor_divide(left: Sql, right: Sql) -> Sql:
    correction = case((_rounds_other_way(left, right), integer(1)), else_=integer(0))
    quotient = left.value.self_group().op("/")(_divisor(right))
    return strict(quotient.self_group() - correction, INT, [], may_fail=True)


def _modulo(left: Sql, right: Sql) -> Sql:
    correction = case((_rounds_other_way(left, right), right.value), else_=integer(0))
    return strict(left.value % _divisor(right) + correction, INT, [], may_fail=True)


def _ends_with(text: Sql, suffix: Sql) -> Sql:
    start = func.length(text.value) - func.length(suffix.value) + integer(1)
    return strict(func.substr(text.value, start) == suffix.value, BOOL, [text, suffix])


def _int_to_text(number: Sql) -> Sql:
    return Sql.of(cast(number.value, Text), TEXT, number.type.optional, number.unknown)


def _str(operand: Sql) -> Sql:
    text = _int_to_text(operand)
    if not text.type.optional:
        return text
    return unless_unknown(Sql.of(func.coalesce(text.value, "None"), TEXT), operand.unknown)


def _known(operand: Sql) -> Sql:
    return Sql.of(not_(false() if operand.unknown is None else operand.unknown), BOOL)


def first_that_is(wanted: bool, type_: ValueType, *operands: Sql) -> Sql:
    """Python's `a or b` and `a and b` on values that are not truth values."""
    tests = [truth(operand) if wanted else _not(truth(operand)) for operand in operands[:-1]]
    return choose(list(zip(tests, operands, strict=False)), operands[-1], type_)


def _not(operand: Sql) -> Sql:
    return strict(not_(operand.value), BOOL, [operand])


OPERATORS: Final[dict[str, Callable[..., Sql]]] = {
    "truth": truth,
    "not": _not,
    "and": lambda *operands: strict(and_(*(o.value for o in operands)), BOOL, operands),
    "or": lambda *operands: strict(or_(*(o.value for o in operands)), BOOL, operands),
    "==": _equal,
    "is_none": lambda a: unless_unknown(Sql.of(is_absent(a), BOOL), a.unknown),
    "known": _known,
    "undecided": lambda _reason: strict(bound(None, BOOL).value, BOOL, [], may_fail=True),
    "in": lambda a, *options: _when_present(a.value.in_([o.value for o in options]), a),
    "<": _ordering(operator.lt),
    "<=": _ordering(operator.le),
    ">": _ordering(operator.gt),
    ">=": _ordering(operator.ge),
    "+": _arithmetic(operator.add),
    "-": _arithmetic(operator.sub),
    "*": _arithmetic(operator.mul),
    "/": _divide,
    "//": _floor_divide,
    "%": _modulo,
    "&": lambda a, b: strict(a.value.bitwise_and(b.value).self_group(), INT, [a, b]),
    "|": lambda a, b: strict(a.value.bitwise_or(b.value).self_group(), INT, [a, b]),
    "abs": lambda a: strict(func.abs(a.value, type_=a.value.type), a.type, [a]),
    "bool_to_int": lambda a: strict(
        case((a.value, integer(1)), (not_(a.value), integer(0))), INT, [a]
    ),
    "int_to_text": _int_to_text,
    "str": _str,
    "length": lambda a: strict(cast(func.length(a.value), NUMBER), INT, [a]),
    "concatenate": lambda a, b: strict(a.value.concat(b.value), TEXT, [a, b]),
    "contains": lambda a, b: strict(_Position(a.value, b.value) > integer(0), BOOL, [a, b]),
    "startswith": lambda a, b: strict(_Position(a.value, b.value) == integer(1), BOOL, [a, b]),
    "endswith": _ends_with,
}
