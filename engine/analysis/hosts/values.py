"""The values of a host's variables. Each is the set of what it may be; `None` in it is anything."""

import operator
from collections.abc import Callable, Hashable, Iterable
from enum import Enum
from itertools import product
from os.path import commonprefix
from typing import Final, NamedTuple, TypeAlias, TypeVar

from msgspec import Struct

from kernvet.engine.ir.hosts import HOLE, HostType, SourceFile, SourceString
from kernvet.engine.ir.outline import Site

Value: TypeAlias = frozenset[Hashable]
Key: TypeAlias = Hashable
"""A `Field`, an index, the key of a map, or `None` for any of them."""
Atom = TypeVar("Atom")


class Mark(Enum):
    UNSET = "never written here"
    UNWRITTEN = "in a field to which no parsed code gives a handle or a text"
    GROUPS = "a quotient that was rounded up"
    ROUNDED = "such a quotient, times its divisor"
    END = "the key just past a text"


class Field(NamedTuple):
    name: str


class Address(Struct, frozen=True):
    root: Hashable
    """A variable. `None` is an object that is known only by the fields that are named in it."""
    path: tuple[Key, ...] = ()
    type: HostType | None = None


class Record(Struct, frozen=True):
    """A struct, an array or a container."""

    items: frozenset[tuple[Key, Value]]


class Sources(Struct, frozen=True):
    """OpenCL C, or something from which it is read."""

    parts: tuple[SourceFile | SourceString | None, ...]


class ProgramObject(Struct, frozen=True, cache_hash=True):
    calls: tuple[Site, ...]
    """Those that led to its creation, which tell it from others that one wrapper creates."""
    sources: Sources


class KernelObject(Struct, frozen=True, cache_hash=True):
    site: Site
    name: str | None
    program: ProgramObject | None


class Buffer(Struct, frozen=True):
    size: int | None


UNKNOWN: Final[Value] = frozenset({None})
UNSET: Final[Value] = frozenset({Mark.UNSET})
NOTHING: Final[Value] = frozenset()

_MOST_CONSTANTS: Final = 16
_LONGEST_TEXT: Final = 4096
_MOST_PARTS: Final = 64
_ARITHMETIC: Final[dict[str, Callable[[int, int], int]]] = {
    **{"+": operator.add, "-": operator.sub, "*": operator.mul},
    **{"/": operator.floordiv, "%": operator.mod, "<<": operator.lshift, ">>": operator.rshift},
    **{"&": operator.and_, "|": operator.or_, "^": operator.xor},
    **{"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge},
    **{"==": operator.eq, "!=": operator.ne, "min": min, "max": max},
}
_SIGN_MATTERS: Final = frozenset({"/", "%", "<<", ">>", "<", "<=", ">", ">=", "min", "max"})


def just(atom: Hashable) -> Value:
    return frozenset((atom,))


def among(value: Value, kind: type[Atom]) -> list[Atom]:
    return [atom for atom in value if isinstance(atom, kind)]


def only(value: Value, kind: type[Atom]) -> Atom | None:
    """What it surely is. Reading a variable that is not set is no possibility."""
    [atom, *others] = value - UNSET or UNKNOWN
    return atom if isinstance(atom, kind) and not others else None


def record(items: Iterable[tuple[Key, Value]]) -> Value:
    return just(Record(frozenset(items)))


def joined(values: Iterable[Value]) -> Value:
    """It has at most one record, and few constants."""
    value = NOTHING.union(*values)
    if len(value) < 2:
        return value
    if len(records := among(value, Record)) > 1:
        tables = [dict(each.items) for each in records]
        keys = {key for table in tables for key in table}
        merged = record((key, joined(t.get(key, UNSET) for t in tables)) for key in keys)
        value = value.difference(records) | merged
    if len(value) <= _MOST_CONSTANTS:
        return value
    if len(others := among(value, Sources) + among(value, Address)) > _MOST_CONSTANTS:
        value = value.difference(others) | UNKNOWN
    return (
        without_constants(value)
        if len(among(value, int) + among(value, str)) > _MOST_CONSTANTS
        else value
    )


def without_constants(value: Value) -> Value:
    """Its numbers become unknown, and its texts their common prefix with a hole."""
    texts, numbers = among(value, str), among(value, int)
    kept = value.difference(texts, numbers)
    if texts:
        kept |= just(commonprefix(texts).removesuffix(HOLE) + HOLE)  # noqa: RUF071 - no paths
    return kept | UNKNOWN if numbers else kept


def widened(before: Value, after: Value) -> Value:
    """What a loop may make of a value that it changed once."""
    if before == after:
        return before
    old, new = only(before, Record), only(after, Record)
    if old and new:
        was, now = dict(old.items), dict(new.items)
        return record((k, widened(was.get(k, UNSET), now.get(k, UNSET))) for k in was | now)
    value = joined((before, after))
    for kind in Address, Sources:
        if len(several := among(value, kind)) > 1:
            value = value.difference(several) | UNKNOWN
    return without_constants(value)


def forgotten(value: Value) -> Value:
    """After code that is not followed may have written it. Such code seldom replaces a handle."""
    kept: set[Hashable] = set()
    for atom in value:
        if isinstance(atom, Record):
            kept |= record((key, forgotten(item)) for key, item in atom.items)
        else:
            kept.add(None if isinstance(atom, int | str | Mark) else atom)
    return frozenset(kept)


def truth(value: Value) -> bool | None:
    """A handle may be null, since its creation may fail."""
    truths = {
        atom != 0
        if isinstance(atom, int)
        else True
        if isinstance(atom, str) or _is_object(atom)
        else None
        for atom in value
    }
    return truths.pop() if len(truths) == 1 else None


def _is_object(atom: Hashable) -> bool:
    return isinstance(atom, Address) and atom.root is not None and not isinstance(atom.root, tuple)


def computed(operator_: str, left: Value, right: Value) -> Value:
    if left is UNKNOWN and right is UNKNOWN:
        return UNKNOWN
    if operator_ in ("==", "!=") and right == {0} and (is_true := truth(left)) is not None:
        return just(int(is_true == (operator_ == "!=")))
    pairs = product(left - UNSET or UNKNOWN, right - UNSET or UNKNOWN)
    return joined([frozenset(_computed(operator_, *pair) for pair in pairs)])


def _computed(operator_: str, left: Hashable, right: Hashable) -> Hashable:
    if isinstance(left, int) and isinstance(right, int):
        return _number(operator_, left, right)
    if isinstance(left, Address) and operator_ == "+":
        return _moved(left, right)
    if Mark.GROUPS in (left, right):
        return Mark.ROUNDED if operator_ == "*" else None
    return None


def _moved(pointer: Address, distance: Hashable) -> Address:
    """An array's address is also that of its first item, so a pointer may be to either."""
    match pointer.path:
        case (*_, int() | None):
            return Address(pointer.root, (*pointer.path[:-1], None))
    return item_address(pointer, distance if isinstance(distance, int) else Mark.END)


def _number(operator_: str, left: int, right: int) -> int | None:
    """The outline has no types, so a result that would depend on them is unknown."""
    if operator_ not in _ARITHMETIC or (operator_ in _SIGN_MATTERS and min(left, right) < 0):
        return None
    if (operator_ in ("/", "%") and not right) or (operator_ == "<<" and right > 62):
        return None
    result = int(_ARITHMETIC[operator_](left, right))
    return result if abs(result) < 2**31 else None


def item_address(base: Address, key: Key) -> Address:
    return Address(base.root, (*base.path, key)) if len(base.path) < _MOST_PARTS else Address(None)


def concatenated(left: Value, right: Value) -> Value:
    return joined([frozenset(_concatenated(*pair) for pair in product(left, right))])


def _concatenated(left: Hashable, right: Hashable) -> Hashable:
    if isinstance(left, Sources) or isinstance(right, Sources):
        parts = [p for side in (left, right) for p in _parts(side)]
        return Sources(tuple(parts)) if len(parts) <= _MOST_PARTS else None
    text = "".join(side if isinstance(side, str) else HOLE for side in (left, right))
    return text.replace(HOLE * 2, HOLE) if len(text) <= _LONGEST_TEXT else HOLE


def _parts(text: Hashable) -> tuple[SourceFile | SourceString | None, ...]:
    if isinstance(text, Sources):
        return text.parts
    return () if isinstance(text, str) and not text.strip() else (None,)
