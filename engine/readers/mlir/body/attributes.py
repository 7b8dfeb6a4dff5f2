"""Reads the attributes of ops in generic form. One that does not fit raises `ValueError`."""

import re
from collections.abc import Iterator

from kernvet.engine.ir.affine import AffineMap, parse_map
from kernvet.engine.ir.attributes import Tagged, Value
from kernvet.engine.ir.body import Instruction
from kernvet.engine.ir.enumerations import DYNAMIC
from kernvet.engine.readers.mlir.body.lowering import Number


def integer_in(value: Value) -> int:
    if not isinstance(value, int):
        raise ValueError("expected an integer")
    return value


def integers_in(value: Value) -> list[int]:
    """Of an array, or of dense elements."""
    if isinstance(value, Tagged):
        return [int(n) for n in re.findall(r"-?\d{1,20}", value.body or "")]
    return [integer_in(item) for item in items_in(value)]


def items_in(value: Value) -> tuple[Value, ...]:
    if not isinstance(value, tuple):
        raise ValueError("expected an array")
    return value


def body_of(value: Value) -> str:
    if not (isinstance(value, Tagged) and value.body):
        raise ValueError("expected an attribute with a body")
    return value.body


def keyword_in(value: Value) -> str:
    """`x`, from `#gpu<dim x>`."""
    return (value if isinstance(value, str) else body_of(value)).split()[-1]


def map_in(value: Value) -> AffineMap:
    return parse_map(body_of(value))


def mixed(value: Value, dynamic: Iterator[Instruction]) -> list[Number]:
    """A list such as `static_sizes`, with the next operands in its gaps."""
    numbers = [next(dynamic, None) if n == DYNAMIC else n for n in integers_in(value)]
    if None in numbers:
        raise ValueError("an operand is missing")
    return [number for number in numbers if number is not None]
