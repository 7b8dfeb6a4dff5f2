"""Turns a unit into rows. It needs no database, so worker processes can do it."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from kernvet.engine.ir.build import Build
from kernvet.engine.ir.identity import type_id
from kernvet.engine.ir.program import Module, Place, Unit
from kernvet.engine.ir.types import UNKNOWN, Type
from kernvet.engine.paths import printable, project_path
from kernvet.engine.store.shared_rows import Rows, SharedRows, list_kind


@dataclass(frozen=True, slots=True)
class Origin:
    """Which unit some rows belong to."""

    unit_id: int
    digest: str
    path: Path
    root: Path
    format: str
    build: Build
    source: str | None = None
    includes: str = "{}"


class Batch:
    """The rows of several units, which are stored together or not at all."""

    def __init__(self) -> None:
        self.rows: Rows = defaultdict(list)
        self.shared = SharedRows(self.rows)

    def add(self, unit: Unit, origin: Origin) -> None:
        _UnitRows(self.rows, self.shared, origin).add(unit)


class _UnitRows:
    def __init__(self, rows: Rows, shared: SharedRows, origin: Origin) -> None:
        self.rows, self.shared, self.origin = rows, shared, origin
        self.ids: dict[object, int | None] = {None: None}
        self.file_ids: dict[str | None, int] = {}
        self.param_ids = count(origin.unit_id)
        self.used: set[Type] = set()

    def add(self, unit: Unit) -> None:
        origin, unit_id = self.origin, self.origin.unit_id
        self.rows["units"].append((unit_id, origin.digest, origin.source, origin.includes))
        self.file(None)
        for records in unit.modules, unit.functions, unit.variables:
            self.ids.update(zip(records, count(unit_id)))
        for ordinal, module in enumerate(unit.modules):
            self.module(module, ordinal)
        self.functions(unit)
        self.variables(unit)
        self.calls(unit)
        self.launches(unit)
        self.ops(unit)
        self.used.update(unit.named_types)
        self.remarks(unit)
        self.rows["unit_types"] += [(unit_id, id_) for id_ in sorted(self.shared.types(self.used))]

    def file(self, header: str | None) -> int:
        origin = self.origin
        id_ = self.file_ids[header] = origin.unit_id + len(self.file_ids)
        path = Path(header) if header else origin.path
        names = project_path(path, origin.root), printable(path.name), printable(path.parent.name)
        others = self.shared.value_list(origin.build.other_devices)
        self.rows["files"].append(
            (
                id_,
                origin.unit_id,
                *names,
                origin.format,
                origin.build.variant,
                header is not None,
                others,
            )
        )
        return id_

    def place(self, place: Place) -> tuple[object, ...]:
        line, column, header, label = place
        return self.file_ids.get(header) or self.file(header), line, column, label

    def type(self, type_: Type) -> int:
        self.used.add(type_)
        return type_id(type_)

    def types(self, types: tuple[Type, ...] | None) -> int:
        if types is None:
            return UNKNOWN
        self.used.update(types)
        return self.shared.type_list(types)

    def module(self, m: Module, ordinal: int) -> None:
        ids, values = self.ids, self.shared.value_list
        self.rows["modules"].append(
            (
                ids[m],
                *self.place(m.place),
                m.name,
                m.op,
                ordinal,
                ids[m.parent],
                self.shared.attrs(m.attrs),
                m.environment,
                values(m.capabilities),
                values(m.extensions),
                m.triple,
                m.language_version,
            )
        )
        self.rows["module_scopes"] += [(ids[m], i, ids[s]) for i, s in enumerate(_outward(m))]

    def functions(self, unit: Unit) -> None:
        ids, rows, attrs, values = self.ids, self.rows, self.shared.attrs, self.shared.value_list
        for f in unit.functions:
            rows["functions"].append(
                (
                    ids[f],
                    *self.place(f.place),
                    f.name,
                    f.op,
                    ids[f.module],
                    self.type(f.results[0]) if f.results else None,
                    self.types(f.results),
                    attrs(f.attrs),
                    f.has_body,
                    f.exported,
                    f.variadic,
                    f.calling_convention,
                    f.execution_model,
                    values(f.work_group_size),
                )
            )
            for key, entries in f.metadata.items():
                rows["function_metadata"].append((ids[f], key, list_kind(entries), values(entries)))
            rows["variable_uses"] += [(ids[f], ids[v]) for v in dict.fromkeys(f.globals)]
            for position, p in enumerate(f.params):
                ids[p] = next(self.param_ids)
                rows["params"].append(
                    (
                        ids[p],
                        *self.place(p.place),
                        ids[f],
                        position,
                        p.name,
                        self.type(p.type),
                        p.spelling,
                        attrs(p.attrs),
                        values(p.decorations),
                        values(p.qualifiers),
                        values(p.typedefs),
                        p.written_type,
                        p.by_value,
                    )
                )

    def variables(self, unit: Unit) -> None:
        ids = self.ids
        self.rows["variables"] += [
            (
                ids[v],
                *self.place(v.place),
                v.name,
                v.op,
                self.type(v.type),
                self.type(v.pointer),
                ids[v.module],
                ids[v.function],
                self.shared.value_list(v.decorations),
                self.shared.attrs(v.attrs),
            )
            for v in unit.variables
        ]

    def calls(self, unit: Unit) -> None:
        ids = self.ids
        self.rows["calls"] += [
            (
                id_,
                *self.place(c.place),
                c.name,
                ids[c.module],
                ids[c.caller],
                ids[c.declaration],
                self.types(c.args),
                self.types(c.results),
                c.calling_convention,
            )
            for id_, c in enumerate(unit.calls, self.origin.unit_id)
        ]

    def launches(self, unit: Unit) -> None:
        ids, arg_ids = self.ids, count(self.origin.unit_id)
        for id_, launch in enumerate(unit.launches, self.origin.unit_id):
            place = self.place(launch.place)
            self.rows["launches"].append(
                (
                    id_,
                    *place,
                    launch.reference,
                    ids[launch.module],
                    ids[launch.container],
                    ids[launch.function],
                    launch.holder,
                    ids[launch.kernel],
                )
            )
            params = iter(launch.kernel.params if launch.kernel else ())
            self.rows["launch_args"] += [
                (next(arg_ids), *place, id_, position, self.type(type_), ids[next(params, None)])
                for position, type_ in enumerate(launch.args)
            ]

    def remarks(self, unit: Unit) -> None:
        ids, first = self.ids, self.origin.unit_id
        self.rows["problems"] += [
            (
                id_,
                *self.place(p.place),
                p.message,
                ids[p.function],
                ids[p.param],
                p.cause,
                p.subject,
                p.device,
            )
            for id_, p in enumerate(unit.problems, first)
        ]
        self.rows["requirements"] += [
            (
                id_,
                *self.place(r.place),
                r.what,
                self.shared.value_list(r.capabilities),
                ids[r.module],
                ids[r.function],
            )
            for id_, r in enumerate(unit.requirements, first)
        ]
        self.rows["directives"] += [
            (id_, *self.place(d.place), d.text, d.applies_to)
            for id_, d in enumerate(unit.directives, first)
        ]

    def ops(self, unit: Unit) -> None:
        """Most rows are ops, and most ops have the types of an earlier one."""
        ids, attrs, append = self.ids, self.shared.attrs, self.rows["ops"].append
        lists: dict[tuple[tuple[Type, ...], ...], tuple[int, ...]] = {}
        for id_, op in enumerate(
            unit.bodies.ops() if unit.bodies else unit.ops, self.origin.unit_id
        ):
            ids[op] = id_
            types = op.types, op.operand_types, op.result_types, op.introduces
            list_ids = lists.get(types)
            if list_ids is None:
                list_ids = lists[types] = tuple(map(self.types, types))
            links = ids[op.module], ids[op.function], ids[op.parent]
            append((id_, *self.place(op.place), op.name, *links, attrs(op.attrs), *list_ids))


def _outward(module: Module | None) -> Iterable[Module]:
    while module:
        yield module
        module = module.parent
