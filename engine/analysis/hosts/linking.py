"""Tells which definition a name means, as a linker would if it knew which files go together.

A repository may hold many programs, so of several definitions the nearest is taken.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import Final, NamedTuple

from kernvet.engine.analysis.graphs import reachable
from kernvet.engine.analysis.hosts.values import Field
from kernvet.engine.host_api import Role
from kernvet.engine.ir.outline import Outline, Routine
from kernvet.engine.proximity import nearest

SMALL: Final = 400
"""In nodes. A larger function is followed only if it uses the API and is told something."""


class Entry(NamedTuple):
    """Indexes of an outline and of a function in it. No function stands for its globals."""

    file: int
    function: int | None


class Linked:
    def __init__(self, outlines: Sequence[Outline], api: Mapping[str, Role]) -> None:
        self.outlines, self.api = outlines, api
        self._functions: dict[str, list[Entry]] = defaultdict(list)
        self._globals: dict[str, list[int]] = defaultdict(list)
        everything = []
        for file, outline in enumerate(outlines):
            for index, routine in enumerate(outline.functions):
                everything.append(Entry(file, index))
                self._functions[routine.symbol].append(everything[-1])
            for name in outline.globals:
                self._globals[name].append(file)
        self.target, self.field = cache(self._target), cache(self._field)
        self._callers: dict[Entry | None, list[Entry]] = defaultdict(list)
        for entry in everything:
            for callee in self.routine(entry).callees:
                self._callers[self.target(entry.file, callee)].append(entry)
        self.users = [e for e in everything if self._uses_api(e) and self.routine(e).site[0]]
        """The project's functions that call the API themselves, or keep its handles."""
        self.relevant = self._with_callers(
            e for e in everything if self._uses_api(e, "build_program")
        )
        self.builders = self._with_callers(
            e for e in everything if "build_program" in self._actions(e)
        )
        """These matter only for a program that they are given."""
        self.changed = {self.field(f, name) for f, o in enumerate(outlines) for name in o.changed}

    def routine(self, entry: Entry) -> Routine:
        assert entry.function is not None
        return self.outlines[entry.file].functions[entry.function]

    def entries(self) -> list[Entry]:
        """Handles are created before they are used, so that few entries are interpreted twice."""
        creators = self._with_callers(
            e for e in self.relevant if "create_kernel" in self._actions(e)
        )
        uncalled = [e for e in self.relevant if not self._callers[e] and self.routine(e).site[0]]
        return [
            *(Entry(file, None) for file in range(len(self.outlines))),
            *sorted(uncalled, key=lambda entry: (entry not in creators, entry)),
        ]

    def _actions(self, entry: Entry) -> set[str]:
        callees = self.outlines[entry.file].callees
        names = (callees[index].name for index in self.routine(entry).callees)
        return {self.api[name].action for name in names if name in self.api}

    def _uses_api(self, entry: Entry, *ignored: str) -> bool:
        actions = self._actions(entry) - {"create_buffer", *ignored}
        return self.routine(entry).has_handles or bool(actions)

    def _with_callers(self, entries: Iterable[Entry]) -> set[Entry]:
        return set(reachable(entries, self._callers.__getitem__))

    def _target(self, file: int, index: int) -> Entry | None:
        callee = self.outlines[file].callees[index]
        if callee.name in self.api:
            return None
        if callee.function is not None:
            return Entry(file, callee.function)
        candidates = self._functions.get(callee.symbol, ()) if callee.symbol else ()
        home = self._nearest(file, [entry.file for entry in candidates])
        return next((entry for entry in candidates if entry.file == home), None)

    def _field(self, file: int, name: str) -> Field:
        """The global of this name, as a field of all globals."""
        home = self._nearest(file, self._globals.get(name, ()))
        return Field(f"{'' if home is None else self.outlines[home].files[0]} {name}")

    def _nearest(self, file: int, others: Sequence[int]) -> int | None:
        if file in others:
            return file
        paths = {self.outlines[other].files[0]: other for other in reversed(others)}
        found = nearest(self.outlines[file].files[0], paths)
        return paths[found[0]] if len(found) == 1 else None
