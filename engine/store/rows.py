"""The rows of what units declare. Every audit makes these; `facts` has those made on demand."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

from msgspec import msgpack

from kernvet.engine.ir.build import Build
from kernvet.engine.ir.program import Function, LaunchArgument, Module, Param, Unit
from kernvet.engine.ir.types import UNKNOWN
from kernvet.engine.paths import printable, project_path
from kernvet.engine.store.columns import Columns

_LISTED = (
    "modules functions variables calls handles launches problems requirements directives".split()
)
"""The tables whose rows are the list of that name in a `Unit`."""


class File(NamedTuple):
    id: int
    origin: int
    path: str
    name: str
    folder: str
    format: str
    variant: str
    is_header: bool
    dialects: tuple[str, ...]
    other_devices: tuple[str, ...]
    host_options: str | None

    @property
    def is_supported(self) -> bool:
        return self.format != "unsupported"


@dataclass(slots=True, eq=False)
class Reading:
    """A unit as it was read. Each kind of its records has ids that count up from the unit's."""

    id: int
    unit: Unit
    path: Path
    root: Path
    format: str
    build: Build
    data: bytes = b""
    is_old: bool = False
    files: dict[str | None, File] = field(default_factory=dict)
    """By a place's `header`."""

    def file(self, header: str | None) -> File:
        if header not in self.files:
            path = Path(header) if header else self.path
            names = set(map(attrgetter("name"), () if header else self.unit.ops))
            self.files[header] = File(
                self.id + len(self.files),
                self.id,
                project_path(path, self.root),
                printable(path.name),
                printable(path.parts[-2].strip("/")),
                self.format,
                self.build.variant,
                header is not None,
                tuple(sorted({name.partition(".")[0] for name in names if "." in name})),
                self.build.other_devices,
                self.build.host_options,
            )
        return self.files[header]

    @property
    def params(self) -> list[Param]:
        return [param for function in self.unit.functions for param in function.params]


class Numbered:
    """Records of one kind from several units, with their ids and the ids of their files."""

    def __init__(self, columns: Columns) -> None:
        self.columns = columns
        self.records: list[Any] = []
        self.file_ids: list[int] = []
        self.ids: list[int] = []

    def extend(self, reading: Reading, records: Sequence[Any]) -> None:
        ids = range(reading.id, reading.id + len(records))
        self.records += records
        self.ids += ids
        self.columns.ids.update(zip(records, ids, strict=True))
        headers = [*map(attrgetter("place.header"), records)]
        file_ids = {header: reading.file(header).id for header in dict.fromkeys(headers)}
        self.file_ids += map(file_ids.__getitem__, headers)

    def add_to(self, table: str, **given: Sequence[object]) -> None:
        self.columns.add(table, self.ids, self.records, file=self.file_ids, **given)


def add_declarations(columns: Columns, readings: Sequence[Reading]) -> None:
    tables = {name: Numbered(columns) for name in (*_LISTED, "params", "launch_args")}
    for reading in readings:
        reading.file(None)
        unit = reading.unit
        for name in _LISTED:
            if records := getattr(unit, name):
                tables[name].extend(reading, records)
        tables["params"].extend(reading, reading.params)
        if unit.host:
            columns.rows["hosts"].append((reading.id, msgpack.encode(unit.host)))
        if unit.launches or unit.arguments:
            tables["launch_args"].extend(reading, list(_arguments(unit)))
    files = [file for reading in readings for file in reading.files.values()]
    columns.ids.update((file.id, file.id) for file in files)
    columns.add("files", [file.id for file in files], files)

    modules, functions = tables["modules"].records, tables["functions"].records
    tables.pop("modules").add_to(
        "modules", index=[index for r in readings for index in range(len(r.unit.modules))]
    )
    tables.pop("functions").add_to(
        "functions", occurrence=[n for r in readings for n in _occurrences(r.unit.functions)]
    )
    tables.pop("params").add_to(
        "params",
        function=[function for function in functions for _ in function.params],
        index=[index for function in functions for index in range(len(function.params))],
    )
    _add_launches(tables.pop("handles"), tables.pop("launches"), tables.pop("launch_args"))
    for name, numbered in tables.items():
        numbered.add_to(name)
    _add_lists(columns, modules, functions)


def _add_launches(handles: Numbered, launches: Numbered, arguments: Numbered) -> None:
    def known(values: Sequence[object] | None) -> object:
        return UNKNOWN if values is None else values

    def handles_of(users: Numbered) -> list[object]:
        lists = (user.handles for user in users.records)
        return [known(each and tuple(map(users.columns.ids.get, each))) for each in lists]

    handles.add_to("handles", sources=[known(handle.sources) for handle in handles.records])
    given = [known(launch.given) for launch in launches.records]
    launches.add_to("launches", handles=handles_of(launches), given=given)
    arguments.add_to("launch_args", handles=handles_of(arguments))


def _add_lists(columns: Columns, modules: Sequence[Module], functions: Sequence[Function]) -> None:
    ids, rows = columns.ids, columns.rows
    rows["module_scopes"] += [
        (ids[module], position, ids[scope])
        for module in modules
        for position, scope in enumerate(_outward(module))
    ]
    rows["variable_uses"] += [
        (ids[f], ids[variable]) for f in functions for variable in dict.fromkeys(f.globals)
    ]
    rows["function_metadata"] += [
        (ids[f], key, _list_kind(entries), columns.value_lists[entries])
        for f in functions
        for key, entries in f.metadata.items()
    ]


def _arguments(unit: Unit) -> Iterator[LaunchArgument]:
    yield from unit.arguments
    for launch in unit.launches:
        params = iter(launch.kernel.params if launch.kernel else ())
        for index, type_ in enumerate(launch.args):
            yield LaunchArgument(launch, index, type_, launch.place, type_.size, next(params, None))


def _occurrences(functions: Sequence[Function]) -> Iterator[int]:
    seen: Counter[tuple[str | None, ...]] = Counter()
    for function in functions:
        yield seen[key := (function.name, function.module.name, function.execution_model)]
        seen[key] += 1


def _outward(module: Module | None) -> Iterator[Module]:
    while module:
        yield module
        module = module.parent


def _list_kind(entries: Sequence[int | str | None]) -> str:
    kinds = {"int" if isinstance(e, int) else "mixed" if e is None else "text" for e in entries}
    return "mixed" if len(kinds) > 1 else kinds.pop() if kinds else "empty"
