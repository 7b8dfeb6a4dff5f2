"""What objects hold, regardless of when it is stored."""

from collections.abc import Hashable

from kernvet.engine.readers.python_host.values import Items, KernelObject, Value, join


class Heap:
    """A host is followed twice, so that a load also sees the stores that come after it."""

    def __init__(self, earlier: "Heap | None" = None) -> None:
        self._cells: dict[tuple[Hashable, str], Value] = {}
        self._earlier: dict[tuple[Hashable, str], Value] = earlier._cells if earlier else {}
        self.escaped: set[Hashable] = earlier.escaped if earlier else set()
        """The kernels, and the sites of the lists, that unseen code may change."""

    def store(self, owner: Hashable, name: str, value: Value) -> None:
        """The owner `None` may be any object."""
        key = owner, name
        self._cells[key] = join([value, self._cells.get(key, value)])

    def load(self, owner: Hashable, name: str) -> Value | None:
        keys = (owner, name), (None, name)
        found = [cells[k] for cells in (self._cells, self._earlier) for k in keys if k in cells]
        return join(found) if found else None

    def escape(self, value: Value) -> None:
        pending, seen = [*value], set[int]()
        while pending:
            if isinstance(each := pending.pop(), KernelObject):
                self.escaped.add(each)
            elif isinstance(each, Items) and id(each) not in seen:
                seen.add(id(each))
                self.escaped.update(filter(None, [each.site]))
                pending += (inner for item in each.values for inner in item)
