"""What belongs to a whole audit: its rows, the call graph, closures, constants and devices."""

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import count

from sqlalchemy import Select, and_, func, select, table

from kernvet.engine.rules.ruleset import Device, Table
from kernvet.engine.rules.sql.call_graph import Chains, cycle_members
from kernvet.engine.rules.sql.frames import Frame
from kernvet.engine.rules.sql.values import BOOLEAN, NUMBER, Expr, Source, Sql, integer
from kernvet.engine.rules.sql.workspace import Workspace
from kernvet.engine.store.database import analyze, insert_rows
from kernvet.schema import UNIT_SPAN, scratch, tables
from kernvet.schema.catalog import ROWS
from kernvet.schema.model import Listing, row


class Relations:
    """Each temporary table is filled when a rule first needs it."""

    def __init__(
        self,
        workspace: Workspace,
        devices: Sequence[Device],
        call_edges: Callable[[], Select[tuple[int, int]] | None],
    ) -> None:
        self.workspace, self.connection = workspace, workspace.connection
        self._devices, self._call_edges = devices, call_edges
        self._fillers = {
            "audit_types": self._fill_types,
            "call_edges": self._fill_call_edges,
            "constants": lambda: None,
            "cycles": self._fill_cycles,
            "devices": self._fill_devices,
        }
        self._constant_ids = count(1)
        self._constants: dict[int, tuple[Table, int]] = {}
        self._counts: dict[str, int] = {}
        self._has_rows: dict[str, bool] = {}

    def need(self, name: str) -> str:
        if fill := self._fillers.pop(name, None):
            scratch.scratch.tables[name].create(self.connection)
            fill()
            analyze(self.connection, name)
        return name

    def all_rows(self, frame: Frame, kind: str) -> Sql:
        if (
            frame.is_bare
            and self.connection.dialect.name == "sqlite"
            and "file" in ROWS[kind].fields
        ):
            return self._rows_by_unit(frame, kind)
        source = frame.join(self.need(ROWS[kind].table))
        id_ = source.column("id")
        if kind == "device":
            frame.order.append(lambda: [id_])
        else:
            member = source.column("file_id") if kind not in ("file", "type") else id_
            members = self.need("audit_types") if kind == "type" else "audit_files"
            ranked = frame.join(members, lambda s: s.column("id") == member)
            frame.order.append(lambda: [ranked.column("rank"), id_])
        return Sql(id_, row(kind), source=source)

    def _rows_by_unit(self, frame: Frame, kind: str) -> Sql:
        """A unit's rows are a range of ids, so those of other audits are never visited."""
        file = frame.join("audit_files")
        file_id, span = file.column("id"), integer(UNIT_SPAN)
        first = file_id - file_id % span

        def is_in_file(source: Source) -> Expr:
            is_in_unit = source.column("id").between(first, first + span)
            # For a plain equality, SQLite would build an index over the whole table.
            return and_(is_in_unit, source.column("file_id") - file_id == integer(0))

        source = frame.join(ROWS[kind].table, is_in_file)
        frame.order.append(lambda: [file.column("rank"), source.column("id")])
        return Sql(source.column("id"), row(kind), source=source)

    def has_rows(self, kind: str) -> bool:
        if kind not in self._has_rows:
            self.all_rows(frame := Frame(), kind)
            found = self.connection.scalar(frame.select(integer(1)).limit(1))
            self._has_rows[kind] = found is not None
        return self._has_rows[kind] or not self.workspace.skips_empty

    def count(self, kind: str) -> int:
        if kind not in self._counts:
            self.all_rows(frame := Frame(), kind)
            self._counts[kind] = self.connection.scalar(frame.select(func.count())) or 0
        return self._counts[kind]

    def constant(self, value: Table) -> int:
        """The id under which a mapping or list stands in the table `constants`."""
        if id(value) not in self._constants:
            rows: list[tuple[object, ...]] = []
            self._constants[id(value)] = value, self._add_constant(value, rows)
            insert_rows(self.connection, self.need("constants"), rows)
        return self._constants[id(value)][1]

    def _add_constant(self, container: Table, rows: list[tuple[object, ...]]) -> int:
        assert isinstance(container, dict | tuple)
        owner = next(self._constant_ids)
        entries = (
            container.items() if isinstance(container, dict) else [(None, v) for v in container]
        )
        for position, (key, value) in enumerate(entries):
            if isinstance(value, dict | tuple):
                value = self._add_constant(value, rows)
            real = float(value) if isinstance(value, int | float) else None
            text, number, flag = (
                value if type(value) is kind else None for kind in (str, int, bool)
            )
            rows.append((owner, position, key, text, number, real, flag))
        return owner

    def closure(self, frame: Frame, start: Sql, edges: Listing) -> Listing:
        """All that the edges lead to, for the starts that this frame has and for no others."""
        first = frame.select(start.value.label("start"), start.value.label("node"))
        starts = self.workspace.store(
            first.where(start.value.is_not(None)).distinct(), [NUMBER] * 2
        )
        seed, edge = Source(starts.name), Source(self.need(edges.table))
        reach = (
            select(seed.column("c0").label("start"), seed.column("c1").label("node"))
            .select_from(table(starts.name))
            .cte("reach", recursive=True, nesting=True)
        )
        step = select(reach.c.start, edge.column(edges.value)).join_from(
            reach, table(edges.table), edge.column(edges.owner) == reach.c.node
        )
        if edges.only:
            step = step.where(edge.column(edges.only, BOOLEAN))
        # UNION, not UNION ALL: it ends on cycles.
        pairs = self.workspace.store(select(reach.union(step)), [NUMBER] * 2, key=2)
        return Listing(pairs.name, "c0", "c1", order="c1")

    def file_order(self, frame: Frame, placed: Sql) -> list[Expr]:
        """By path, since the order of ids depends on what the database held before."""
        source = placed.source or frame.row(ROWS[placed.type.row or ""].table, placed.value)
        return [frame.row("audit_files", source.column("file_id")).column("rank"), placed.value]

    @cached_property
    def edges(self) -> list[tuple[int, int]]:
        self.need("call_edges")
        return [
            (caller, callee)
            for caller, callee in self.connection.execute(select(scratch.call_edges))
        ]

    @cached_property
    def chains(self) -> Chains:
        function = self.all_rows(frame := Frame(), "function")
        assert function.source
        name = function.source.column("name", tables.TEXT)
        names = frame.select(function.value.label("id"), name.label("name"))
        found = self.connection.execute(names.order_by(*frame.ordering()))
        return Chains(self.edges, {row.id: row.name for row in found})

    def _fill_types(self) -> None:
        used, audited = tables.unit_types, scratch.audit_files
        firsts = (
            select(used.c.type_id, func.min(audited.c.rank).label("rank"))
            .join_from(audited, used, used.c.unit_id == audited.c.id)
            .group_by(used.c.type_id)
            .subquery("firsts")
        )
        rows = select(firsts, audited.c.id).join_from(
            firsts, audited, audited.c.rank == firsts.c.rank
        )
        self.connection.execute(
            scratch.audit_types.insert().from_select(["id", "rank", "file_id"], rows)
        )

    def _fill_call_edges(self) -> None:
        if (rows := self._call_edges()) is not None:
            self.connection.execute(
                scratch.call_edges.insert().from_select(["caller_id", "callee_id"], rows)
            )

    def _fill_cycles(self) -> None:
        insert_rows(self.connection, "cycles", cycle_members(self.edges))

    def _fill_devices(self) -> None:
        rows = []
        for id_, device in enumerate(self._devices, 1):
            values = {"id": id_, "name": device.name, "profile": device.profile, **device.limits}
            if device.extensions is not None:
                values["extensions_id"] = self.constant(device.extensions)
            if device.features is not None:
                values["features_id"] = self.constant(device.features)
            values["macros_id"] = self.constant(dict(device.macros))
            values["opencl_c_version"] = device.opencl_c_version
            rows.append(tuple(values.get(column.name) for column in scratch.devices.c))
        insert_rows(self.connection, "devices", rows)
