"""Walks over checked nodes. Each follows every field, so a new kind of node hides no part."""

from collections.abc import Iterator
from dataclasses import fields, is_dataclass
from functools import cache
from typing import Final

from kernvet.engine.hashing import digest
from kernvet.engine.rules.nodes import LINK, Attribute, Node
from kernvet.schema.catalog import ROWS
from kernvet.schema.model import Listing, ValueType

_WITHOUT_NODES: Final = frozenset({"type", "source", "value"})


@cache
def _field_names(kind: type, skipped: frozenset[str] = frozenset()) -> list[str] | None:
    """Those that are given, not those that follow from them."""
    if not is_dataclass(kind):
        return None
    return [field.name for field in fields(kind) if field.init and field.name not in skipped]


def _is_link(part: object) -> bool:
    """Its definition is not a part of those who use it: the query for links runs it."""
    return isinstance(part, Attribute) and part.source is ROWS["call"].fields[LINK]


def nodes_in(root: object) -> Iterator[Node]:
    pending, seen = [root], set()
    while pending:
        part = pending.pop()
        kind: type = type(part)
        if isinstance(part, list | tuple):
            pending += part
        elif isinstance(part, dict):
            pending += part.values()
        elif id(part) not in seen and (names := _field_names(kind, _WITHOUT_NODES)) is not None:
            seen.add(id(part))
            if isinstance(part, Node):
                yield part
            pending += [getattr(part, name) for name in (["base"] if _is_link(part) else names)]


def structural_hash(root: object) -> str:
    """Equal for graphs that have equal parts, shared in the same way, in any process."""
    pending, numbers, tokens = [root], dict[object, int](), list[object]()
    while pending:
        part = pending.pop()
        kind: type = type(part)
        # Which of two equal types a definition was first checked with must not matter.
        identity = part if isinstance(part, ValueType | Listing) else id(part)
        if identity in numbers:
            tokens.append([numbers[identity]])
        elif (names := _field_names(kind)) is not None:
            numbers[identity] = len(numbers)
            tokens.append(kind)
            pending += [getattr(part, name) for name in names]
        elif isinstance(part, list | tuple | dict):
            tokens += kind, len(part)
            pending += [*part, *part.values()] if isinstance(part, dict) else part
        else:
            tokens.append((sorted(part),) if isinstance(part, frozenset) else part)
    return digest(tokens)
