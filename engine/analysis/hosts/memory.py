"""Where a host's values are kept.

Variables are known in the order of their writes. Every field and global is also kept for all
objects at once, without order and without numbers, since files that are not parsed may set those.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import Final, TypeAlias

from kernvet.engine.analysis.hosts.values import (
    NOTHING,
    UNKNOWN,
    UNSET,
    Address,
    Field,
    Key,
    Mark,
    Record,
    Sources,
    Value,
    among,
    concatenated,
    forgotten,
    joined,
    just,
    record,
    widened,
)

State: TypeAlias = dict[Hashable, Value]
"""By variable."""

GLOBALS: Final = "globals"
"""The variable whose fields are the globals."""


def merged(states: Iterable[State | None]) -> State | None:
    """`None` is a point that is not reached. It takes the states over."""
    result = None
    for state in states:
        if result is None:
            result = state
        elif state is not None and state != result:
            for root in {root for root, _ in result.items() ^ state.items()}:
                result[root] = joined((result.get(root, UNSET), state.get(root, UNSET)))
    return result


def after_rounds(before: State, after: State) -> State:
    """Of a loop. The variables that a round declares do not outlive it."""
    return {root: widened(value, after.get(root, UNSET)) for root, value in before.items()}


class Shared:
    def __init__(self) -> None:
        self._by_writer: dict[Field, dict[Hashable, Value]] = defaultdict(dict)
        self._values: dict[Field, Value] = {}
        self._fields: dict[Hashable, Sequence[Field]] = {}

    def get(self, field: Field) -> Value:
        return self._values.get(field, NOTHING)

    def writers(self, field: Field) -> set[Hashable]:
        return set(self._by_writer.get(field, ()))

    def replace(self, writer: Hashable, written: dict[Field, Value]) -> None:
        for field in {*self._fields.get(writer, ()), *written}:
            values = self._by_writer[field]
            values.pop(writer, None)
            values.update({writer: written[field]} if field in written else {})
            self._values[field] = joined(values.values())
        self._fields[writer] = list(written)


class Memory:
    def __init__(self, shared: Shared) -> None:
        self.state: State | None = {}
        self.written: dict[Field, Value] = {}
        self.shared = shared
        self.constants: set[Field] = set()
        """The globals that keep their numbers."""
        self._read: dict[tuple[Field, Sequence[Key]], Value] = {}

    @property
    def is_stale(self) -> bool:
        """Whether a field would now give what it did not give then."""
        return any(
            _within(self.shared.get(field), path) - UNSET - seen - (NOTHING if seen else UNKNOWN)
            for (field, path), seen in self._read.items()
        )

    def load(self, pointer: Value) -> Value:
        if len(pointer) == 1:
            [atom] = pointer
            return self._load(atom) if isinstance(atom, Address) else UNKNOWN
        loaded = (
            self._load(a) if isinstance(a, Address) else UNKNOWN for a in pointer - UNSET - {0}
        )
        return joined(loaded) or UNKNOWN

    def _load(self, address: Address) -> Value:
        value = self.state.get(address.root, UNSET) if self.state else UNSET
        if not address.path:
            return UNKNOWN if address.root is None else value
        value = _within(value, address.path)
        if Mark.UNSET in value or None in value:
            return joined((value - UNSET - UNKNOWN, self._from_shared(address.path)))
        return value

    def _from_shared(self, path: Sequence[Key]) -> Value:
        """The outermost field that has an answer tells most objects apart."""
        for index, key in enumerate(path):
            if isinstance(key, Field):
                wholes, rest = (
                    (self.shared.get(key), self.written.get(key, NOTHING)),
                    path[index + 1 :],
                )
                found = joined(_within(whole, rest) for whole in wholes) - UNSET
                self._read.setdefault((key, rest), found)
                if found:
                    return found
        return just(Mark.UNWRITTEN) if any(isinstance(key, Field) for key in path) else UNKNOWN

    def store(self, pointer: Value, value: Value) -> None:
        addresses = among(pointer, Address)
        is_sure = len(pointer - UNSET - {0}) == 1
        for address in addresses:
            if self.state is not None and address.root is not None:
                old = self.state.get(address.root, UNSET)
                self.state[address.root] = _updated(old, address.path, value, is_sure)
            self._share(address.path, value)

    def share(self, field: Field, value: Value) -> None:
        self._share((field,), value)

    def _share(self, path: Sequence[Key], value: Value) -> None:
        for index, key in enumerate(path):
            if isinstance(key, Field):
                is_constant = any(each in self.constants for each in path[:1])
                if shareable := value if is_constant and not index else self._shareable(value):
                    old = self.written.get(key, NOTHING)
                    self.written[key] = _updated(old, path[index + 1 :], shareable, is_sure=False)
        for each in among(value, Record):
            for key, item in each.items:
                if isinstance(key, Field):
                    self._share((key,), item)

    def _shareable(self, value: Value) -> Value:
        return frozenset(self._shareable_atoms(value))

    def _shareable_atoms(self, value: Value) -> Iterator[Hashable]:
        for atom in value:
            if isinstance(atom, Record):
                yield from record((key, self._shareable(item) or UNSET) for key, item in atom.items)
            elif isinstance(atom, Address) and atom.root not in (None, GLOBALS):
                yield from (a if isinstance(a, str | Sources) else None for a in self._load(atom))
            elif not isinstance(atom, int | Mark):
                yield atom

    def text(self, value: Value) -> Value:
        """A string, or a pointer to one."""
        if Address not in map(type, value):
            return value
        return joined(self._text(a) if isinstance(a, Address) else just(a) for a in value)

    def _text(self, address: Address) -> Value:
        """A `char *` that is passed by reference leads to a pointer."""
        held = self._load(_whole_text(address))
        return joined(self._load(a) if isinstance(a, Address) else just(a) for a in held)

    def write_text(self, pointer: Value, text: Value) -> None:
        if any(each.path[-1:] == (Mark.END,) for each in among(pointer, Address)):
            before = self.text(pointer)
            text = text if before == UNSET else concatenated(before, text)
        self.store(
            frozenset(_whole_text(a) if isinstance(a, Address) else a for a in pointer), text
        )

    def forget(self, pointer: Value) -> None:
        for address in among(pointer, Address):
            if self.state is not None and address.root in self.state:
                # A pointer to one item leads to the others too.
                path = address.path[:-1] if _is_item(address) else address.path
                old = _within(root := self.state[address.root], path)
                self.state[address.root] = _updated(root, path, forgotten(old), is_sure=True)


def _is_item(address: Address) -> bool:
    return bool(address.path) and not isinstance(address.path[-1], Field)


def _whole_text(address: Address) -> Address:
    is_inside = address.path[-1:] == (Mark.END,)
    return Address(address.root, address.path[:-1]) if is_inside else address


def _within(value: Value, path: Sequence[Key]) -> Value:
    for key in path:
        value = joined([_item(atom, key) for atom in value]) if value else UNSET
    return value


def _item(atom: Hashable, key: Key) -> Value:
    if not isinstance(atom, Record):
        # A pointer to a single value is also one to the first of an array.
        return just(atom) if key == 0 or atom is Mark.UNSET else UNKNOWN
    items = dict(atom.items)
    if isinstance(key, Field):
        return items.get(key, UNSET)
    found = [v for k, v in items.items() if key in (None, Mark.END) or k in (key, None, Mark.END)]
    return joined(found) - UNSET or UNSET


def _updated(old: Value, path: Sequence[Key], value: Value, is_sure: bool) -> Value:
    if not path:
        return value if is_sure else joined((old, value))
    key, records = path[0], among(old, Record)
    if (
        not records
        and not isinstance(key, Field)
        and any(isinstance(a, str | Sources) for a in old)
    ):
        # One character is written. If it only ends the text, that stays as it is.
        return old if value == {0} else forgotten(old)
    items = dict(records[0].items) if records else {}
    if None in old and not isinstance(key, Field):
        items.setdefault(None, UNKNOWN)
    is_one = is_sure and key not in (None, Mark.END)
    items[key] = _updated(items.get(key, UNSET), path[1:], value, is_one)
    return record(items.items())
