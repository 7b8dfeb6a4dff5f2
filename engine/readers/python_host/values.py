"""What an expression of a Python host may be. A `Value` is a set of alternatives."""

import ast
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from math import prod
from typing import Any, Final, NamedTuple, TypeAlias, TypeVar

import numpy as np

from kernvet.engine.ir.hosts import HOLE, Passing, SourceFile, SourceString
from kernvet.engine.ir.program import Place

Value: TypeAlias = frozenset[Hashable]
Site: TypeAlias = tuple[ast.AST, ...]
"""An expression, after the calls that led to it. It tells apart the objects that it makes."""

UNKNOWN: Final[Value] = frozenset()
_MOST_ALTERNATIVES = 8
_T = TypeVar("_T")


@dataclass(frozen=True, slots=True)
class Constant:
    value: int | float | str | None
    """A text may have holes. A path is its text."""


@dataclass(frozen=True, slots=True)
class Items:
    values: tuple[Value, ...]
    site: ast.AST | None = None
    """Of a list, which may be changed."""


@dataclass(frozen=True, slots=True)
class External:
    """A built-in, or something of a module that is not read."""

    name: str


@dataclass(frozen=True, slots=True)
class Method:
    """Of a value that is no instance of the host's own classes."""

    owner: Hashable
    name: str


@dataclass(frozen=True, slots=True)
class OpenFile:
    name: str


@dataclass(frozen=True, slots=True)
class Code:
    """Text that may be a program."""

    sources: tuple[SourceFile | SourceString | None, ...]
    is_retyped: bool = False
    """Whether the host replaces a built-in type in it, so that no signature holds as written."""


@dataclass(frozen=True, slots=True)
class DataType:
    dtype: "np.dtype[Any]"


@dataclass(frozen=True, slots=True)
class Array:
    """NumPy's. A scalar has the shape `()`, as has `np.int32(x)` for an unknown `x`."""

    dtype: "np.dtype[Any] | None"
    shape: tuple[int, ...] | None
    constant: int | None = None

    @property
    def size(self) -> int | None:
        """In bytes."""
        if self.dtype is None or self.shape is None:
            return None
        return _in_64_bits(self.dtype.itemsize * prod(self.shape))

    @property
    def buffer_size(self) -> int | None:
        """What goes into a buffer is seldom the scalar that it was taken for."""
        return self.size if self.shape else None


@dataclass(frozen=True, slots=True)
class DeviceArray:
    like: Array


@dataclass(frozen=True, slots=True)
class Resource:
    """A buffer, an image, local memory or a sampler."""

    passing: Passing
    size: int | None = None


@dataclass(frozen=True, slots=True)
class ProgramObject:
    code: Code
    site: Site


@dataclass(frozen=True, slots=True)
class KernelObject:
    program: ProgramObject
    name: str | None
    place: Place = field(compare=False)
    """Versions of pyopencl differ on whether asking twice gives one object, so it is one here."""


class Call(NamedTuple):
    site: Site
    place: Place
    args: tuple[Value, ...]
    keywords: Mapping[str, Value]
    is_complete: bool = True
    """False if more arguments come from `*` of something unknown."""
    is_conditional: bool = False
    """Whether a condition that could not be decided leads to it."""

    def get(self, position: int, keyword: str = "", default: Value = UNKNOWN) -> Value:
        if position < len(self.args):
            return self.args[position]
        is_open = not self.is_complete or "**" in self.keywords
        return self.keywords.get(keyword, UNKNOWN if is_open else default)


def one(alternative: Hashable | None) -> Value:
    return UNKNOWN if alternative is None else frozenset([alternative])


NONE: Final = one(Constant(None))


def constant(value: int | float | str | None) -> Value:
    return UNKNOWN if value is None else one(Constant(value))


def join(values: Iterable[Value]) -> Value:
    listed = list(values)
    joined = UNKNOWN.union(*listed)
    return joined if all(listed) and len(joined) <= _MOST_ALTERNATIVES else UNKNOWN


def only(value: Value, kind: type[_T]) -> _T | None:
    """Its one alternative, if it has just one and that is of this kind."""
    alternative = next(iter(value)) if len(value) == 1 else None
    return alternative if isinstance(alternative, kind) else None


def literal(value: Value, kind: type[_T]) -> _T | None:
    found = only(value, Constant)
    return found.value if found and isinstance(found.value, kind) else None


def text_of(value: Value) -> str:
    """As `str` gives it, with a hole for what is unknown."""
    found = only(value, Constant)
    return HOLE if found is None else str(found.value)


def items_of(value: Value) -> tuple[Value, ...] | None:
    found = only(value, Items)
    return found.values if found else None


def integers_of(value: Value) -> tuple[int | None, ...] | None:
    """Of a shape or a launch's size, which NumPy's integers may give too."""
    if (items := items_of(value)) is not None:
        return tuple(map(integer_of, items))
    return None if (number := integer_of(value)) is None else (number,)


def integer_of(value: Value) -> int | None:
    scalar = only(value, Array)
    return scalar.constant if scalar else _in_64_bits(literal(value, int))


def _in_64_bits(number: int | None) -> int | None:
    """No larger one is a size or an argument, and none can be stored."""
    return number if number is not None and -(2**63) <= number < 2**64 else None
