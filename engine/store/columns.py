"""Turns the IR's values into those of columns, as the catalog's types prescribe.

Types, lists and attributes are shared: each has a hash of its content as its id, and gets its rows
the first time that it is met.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from operator import attrgetter
from typing import Any, TypeVar

from kernvet.engine.ir.attributes import Attrs, as_text
from kernvet.engine.ir.identity import content_id, type_id
from kernvet.engine.ir.types import LARGEST, UNKNOWN, Type
from kernvet.schema import EMPTY
from kernvet.schema.model import ValueType
from kernvet.schema.tables import KINDS_OF_ROW, stored_fields

Key = TypeVar("Key")

Rows = dict[str, list[tuple[Any, ...]]]
"""By table; each tuple has the order of the table's columns."""


class _Memo(dict[Key, int | None]):
    """A hit costs no call of Python, unlike one of `functools.cache` through a method."""

    def __init__(self, compute: Callable[[Key], int], known: dict[Any, int | None]) -> None:
        super().__init__(known)
        self._compute = compute

    def __missing__(self, key: Key) -> int:
        value = self[key] = self._compute(key)
        return value


class Columns:
    """Works a column at a time, which leaves the loops to C."""

    def __init__(self) -> None:
        self.rows: Rows = defaultdict(list)
        self.ids: dict[object, int | None] = {None: None, UNKNOWN: UNKNOWN}
        """The id of each record of the IR that has a row."""
        self.type_ids = _Memo(self._new_type, {None: None})
        self.value_lists = _Memo(self._new_value_list, {(): EMPTY, None: EMPTY, UNKNOWN: UNKNOWN})
        self._type_lists = _Memo(self._new_type_list, {(): EMPTY, None: UNKNOWN})
        self._attrs: dict[int, tuple[Attrs, int]] = {}
        self._added: set[int] = {UNKNOWN}
        self._waiting_types: list[Type] = []

    def add(
        self, table: str, ids: Iterable[int | None], records: Sequence[Any], **given: Iterable[Any]
    ) -> None:
        """A row for each record. `given` has, by field, the values that are no attribute of it."""
        if not records:
            return
        columns: list[Iterable[object]] = [ids]
        for name, field in stored_fields(KINDS_OF_ROW[table], table).values():
            values = given.get(name) or map(attrgetter(field.attribute or name), records)
            encode = self._encoder(field.type)
            columns.append(map(encode, values) if encode else values)
        self.rows[table] += zip(*columns, strict=True)

    def take(self) -> Rows:
        """The rows that were added since the last call."""
        while self._waiting_types:
            types, self._waiting_types = self._waiting_types, []
            self._add_types(types)
        rows, self.rows = self.rows, defaultdict(list)
        return rows

    def _encoder(self, type_: ValueType) -> Callable[[Any], object] | None:
        if type_.row:
            return (self.type_ids if type_.row == "type" else self.ids).__getitem__
        if not type_.listing:
            return None
        if type_.listing.table == "attributes":
            return self._attrs_id
        if type_.listing.table == "type_lists":
            return self._type_lists.__getitem__
        return self.value_lists.__getitem__

    def _is_new(self, id_: int) -> bool:
        is_new = id_ not in self._added
        self._added.add(id_)
        return is_new

    def _new_type(self, type_: Type) -> int:
        if self._is_new(id_ := type_id(type_)):
            self._waiting_types.append(type_)
        return id_

    def _add_types(self, types: Sequence[Type]) -> None:
        self.add("types", [t.id for t in types], types, spaceless=[t.spaceless or t for t in types])
        owned = [(t, position) for t in types for position in range(len(t.members))]
        self.add(
            "members",
            [(t.id + position) & LARGEST for t, position in owned],
            [t.members[position] for t, position in owned],
            owner=[t for t, _ in owned],
            index=[position for _, position in owned],
        )
        for type_ in types:
            parts = {self.type_ids[part]: by_value for part, by_value in type_.parts()}
            self.rows["type_parts"] += [(type_.id, *part) for part in parts.items()]

    def _new_type_list(self, types: tuple[Type, ...]) -> int:
        ids = [*map(self.type_ids.__getitem__, types)]
        if self._is_new(list_id := content_id(ids)):
            self.rows["type_lists"] += [
                ((list_id + position) & LARGEST, list_id, position, id_)
                for position, id_ in enumerate(ids)
            ]
        return list_id

    def _new_value_list(self, values: tuple[int | str | None, ...]) -> int:
        list_id = content_id(values)
        self.rows["value_lists"] += [
            (list_id, position, "?" if value is None else str(value), _number(value))
            for position, value in enumerate(values)
        ]
        return list_id

    def _attrs_id(self, attrs: Attrs) -> int:
        if not attrs:
            return EMPTY
        # Ops of one form share one dictionary. Holding it keeps its address from being reused.
        if known := self._attrs.get(id(attrs)):
            return known[1]
        entries = sorted([(key, as_text(value)) for key, value in attrs.items()])
        set_id = content_id(entries)
        self._attrs[id(attrs)] = attrs, set_id
        if self._is_new(set_id):
            self.rows["attributes"] += [(set_id, key, text) for key, text in entries]
        return set_id


def _number(value: int | str | None) -> int:
    return value if isinstance(value, int) and abs(value) <= LARGEST else UNKNOWN
