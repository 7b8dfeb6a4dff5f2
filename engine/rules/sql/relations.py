"""What belongs to a whole audit: its rows, the call graph, and closures."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from sqlalchemy import Select, func, select, table

from kernvet.engine.rules.sql.frames import Frame
from kernvet.engine.rules.sql.procedures import Draft, Writer
from kernvet.engine.rules.sql.values import BOOLEAN, NUMBER, Expr, Source, Sql, integer, labelled
from kernvet.schema import UNIT_SPAN
from kernvet.schema.catalog import ROWS
from kernvet.schema.model import Listing, row
from kernvet.schema.tables import is_on_demand


class Relations:
    def __init__(self, writer: Writer, call_edges: Callable[[Frame], list[Sql]]) -> None:
        self.writer, self._call_edges = writer, call_edges
        self._fillers = {
            "audit_types": self._fill_types,
            "call_edges": self._fill_call_edges,
            "cycles": self._fill_cycles,
        }

    def need(self, name: str) -> str:
        """The plan gets a procedure for each shared table that it names."""
        if fill := self._fillers.pop(name, None):
            with self.writer.procedure() as draft:
                fill()
            self.writer.plan.providers[name] = draft.name
        return name

    @contextmanager
    def providing(self) -> Iterator[Draft]:
        """The tables that the steps within keep are filled once, when a step first names one."""
        with self.writer.procedure() as draft:
            yield draft
        self.writer.plan.providers |= {draft.named(name): draft.name for name in draft.kept}

    def all_rows(self, frame: Frame, kind: str) -> Sql:
        if is_on_demand(name := ROWS[kind].table):
            self._demand_all(name)
        if frame.is_bare and "file" in ROWS[kind].fields:
            return self._rows_by_unit(frame, kind)
        source = frame.join(name)
        id_ = source.column("id")
        if kind == "device":
            frame.order.append(lambda: [id_, id_])
        else:
            member = source.column("file_id") if kind not in ("file", "type") else id_
            members = self.need("audit_types") if kind == "type" else "audit_files"
            ranked = frame.join(members, lambda s: s.column("id") == member)
            frame.order.append(lambda: [ranked.column("rank"), id_])
        return Sql(id_, row(kind), source=source)

    def _demand_all(self, name: str) -> None:
        self.writer.demand(name, frame := Frame(), frame.join("audit_files").column("id"))

    def _rows_by_unit(self, frame: Frame, kind: str) -> Sql:
        """A unit's rows are a range of ids, so those of other audits are never visited."""
        file, name = frame.join("audit_files"), ROWS[kind].table
        id_, span = file.column("id"), integer(UNIT_SPAN)
        if self.writer.dialect.name == "sqlite":
            # A header's id is not the first of its unit.
            frame.require(id_ % span == integer(0))
            source = frame.join(
                name, lambda s: s.column("id").between(id_, id_ + span - integer(1))
            )
            file = frame.row("audit_files", source.column("file_id"))
        else:
            source = frame.join(name, lambda s: s.column("file_id") == id_)
        frame.order.append(lambda: [file.column("rank"), source.column("id")])
        return Sql(source.column("id"), row(kind), source=source)

    def closure(self, frame: Frame, start: Sql, edges: Listing, ends: str | None = None) -> Listing:
        """All that the edges lead to, for the starts that this frame has and for no others.

        If only the nodes in the table `ends` matter, the walk begins on the side that has fewer.
        """
        found = frame.select(*labelled([start.value])).where(start.value.is_not(None)).distinct()
        starts = self.writer.store(frame, found, [NUMBER], key=1)
        pairs = self.writer.create([NUMBER] * 2, key=2)
        self.need(edges.table)
        if ends is None:
            self.writer.fill(pairs, _walk(starts, [], edges), [starts])
        else:
            has_fewer = _size(starts) <= _size(ends)
            self.writer.fill(pairs, _walk(starts, [has_fewer], edges), [starts, ends])
            self.writer.fill(pairs, _walk(ends, [~has_fewer], edges, backward=True), [starts, ends])
        return Listing(pairs, "c0", "c1", order="c1")

    def file_order(self, frame: Frame, placed: Sql) -> list[Expr]:
        """By path, since the order of ids depends on what the database held before."""
        source = placed.source or frame.row(ROWS[placed.type.row or ""].table, placed.value)
        return [frame.row("audit_files", source.column("file_id")).column("rank"), placed.value]

    def _fill_types(self) -> None:
        self._demand_all("unit_types")
        file = (frame := Frame()).join("audit_files")
        used = frame.join("unit_types", lambda s: s.column("unit_id") == file.column("id"))
        type_id = used.column("type_id")
        rows = frame.select(*labelled([type_id, func.min(file.column("rank"))])).group_by(type_id)
        firsts = self.writer.store(frame, rows, [NUMBER] * 2)
        first = (frame := Frame()).join(firsts)
        file = frame.join("audit_files", lambda s: s.column("rank") == first.column("c1"))
        columns = [first.column("c0"), first.column("c1"), file.column("id")]
        self.writer.fill("audit_types", frame.select(*labelled(columns)), frame.sources)

    def _fill_call_edges(self) -> None:
        frame = Frame()
        ends = [end.value for end in self._call_edges(frame)]
        rows = frame.select(*labelled(ends)).where(*(end.is_not(None) for end in ends)).distinct()
        self.writer.fill("call_edges", rows, frame.sources)

    def _fill_cycles(self) -> None:
        edge = (frame := Frame()).join(self.need("call_edges"))
        ends = labelled([edge.column("caller_id"), edge.column("callee_id")])
        self.writer.find_cycles(frame.select(*ends), frame.sources)


def _walk(seeds: str, only_if: list[Expr], edges: Listing, backward: bool = False) -> Select[Any]:
    """Pairs of a seed and a node that it leads to, itself too."""
    seed, edge = Source(seeds).column("c0"), Source(edges.table)
    tail, head = (edges.value, edges.owner) if backward else (edges.owner, edges.value)
    reach = (
        select(seed.label("seed"), seed.label("node"))
        .select_from(table(seeds))
        .where(*only_if)
        .cte("reach", recursive=True, nesting=True)
    )
    step = select(reach.c.seed, edge.column(head)).join_from(
        reach, table(edges.table), edge.column(tail) == reach.c.node
    )
    if edges.only:
        step = step.where(edge.column(edges.only, BOOLEAN))
    # UNION, not UNION ALL: it ends on cycles.
    pairs = reach.union(step)
    if backward:
        return select(pairs.c.node, pairs.c.seed)
    return select(pairs)


def _size(name: str) -> Expr:
    return select(func.count()).select_from(table(name)).correlate(None).scalar_subquery()
