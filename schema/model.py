"""The terms in which the catalog describes rows and fields."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Final, Literal

Base = Literal["bool", "int", "float", "text", "none", "row", "list", "map"]


@dataclass(frozen=True, slots=True)
class ValueType:
    base: Base
    optional: bool = False
    """The value may be absent: `None`."""
    uncertain: bool = False
    """The value may be unknown."""
    row: str | None = None
    item: "ValueType | None" = None
    listing: "Listing | None" = None
    vocabulary: str | None = None
    """Names the set of words that the text can be, so that a misspelling is caught."""

    def allowing(self, optional: bool = False, uncertain: bool = False) -> "ValueType":
        if optional <= self.optional and uncertain <= self.uncertain:
            return self
        return replace(
            self, optional=self.optional or optional, uncertain=self.uncertain or uncertain
        )

    def __str__(self) -> str:
        if self.item:
            return f"{'list' if self.base == 'list' else 'mapping'} of {self.item}"
        return self.row or ("None" if self.base == "none" else self.base)


@dataclass(frozen=True, slots=True)
class Listing:
    """Where the items of a list or mapping are stored. The list itself is the `owner` id."""

    table: str
    owner: str
    value: str = "id"
    order: str = "position"
    key: str | None = None
    closure: bool = False
    """The table holds edges: the list is the owner and all that they lead to."""
    only: str | None = None
    """A flag column that an edge must have set."""
    keys: frozenset[str] | None = None
    """All the keys, where they are known beforehand."""


@dataclass(frozen=True, slots=True)
class Field:
    type: ValueType
    doc: str
    column: str | None = None
    """Defaults to the field's name."""
    definition: str | None = None
    """The definition in `rules.yaml` that derives the field from its row."""
    table: str | None = None
    """Another table with the same ids, if the column is there."""
    attribute: str | None = None
    """Of the IR's record or the analysis, which fills the column. Defaults to the field's name."""
    unknown_when: str | None = None
    """Why a value can be unknown, and what would settle it."""
    is_natural: bool = False
    """It is never negative, so an unknown value adds at least nothing to a sum."""


@dataclass(frozen=True, slots=True)
class Row:
    table: str
    doc: str
    fields: Mapping[str, Field]
    shown_as: str
    """The field that stands for the row in a message."""


@dataclass(frozen=True, slots=True)
class Collection:
    row: str
    doc: str
    only: str | None = None
    """A field that must be true."""


BOOL: Final = ValueType("bool")
INT: Final = ValueType("int")
FLOAT: Final = ValueType("float")
TEXT: Final = ValueType("text")
NONE: Final = ValueType("none", optional=True)


def optional(type_: ValueType) -> ValueType:
    return type_.allowing(optional=True)


def uncertain(type_: ValueType) -> ValueType:
    return type_.allowing(uncertain=True)


def row(name: str) -> ValueType:
    return ValueType("row", row=name)


def word(vocabulary: str) -> ValueType:
    return ValueType("text", vocabulary=vocabulary)


def listed(item: ValueType, listing: Listing | None) -> ValueType:
    return ValueType("map" if listing and listing.key else "list", item=item, listing=listing)
