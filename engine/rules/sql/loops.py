"""Lowers the clauses of a rule or a generator to the joins and filters of a frame."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

from sqlalchemy import false, not_, or_

from kernvet.engine.rules import nodes
from kernvet.engine.rules.nodes import Clause, Node, Variable
from kernvet.engine.rules.sql import aggregates, filters
from kernvet.engine.rules.sql.filters import Narrowing
from kernvet.engine.rules.sql.frames import Frame, Unindexed, not_false
from kernvet.engine.rules.sql.inputs import Inputs, Keys
from kernvet.engine.rules.sql.operators import in_byte_order
from kernvet.engine.rules.sql.relations import Relations
from kernvet.engine.rules.sql.values import (
    BOOLEAN,
    NUMBER,
    Expr,
    Source,
    Sql,
    any_of,
    labelled,
    packed,
    packed_types,
    stored,
    unpacked,
)
from kernvet.schema.catalog import ROWS
from kernvet.schema.model import TEXT, row
from kernvet.schema.tables import belongs_to_unit

Env = Mapping[Variable, Sql]


class _Candidates(NamedTuple):
    """The rows that pass a loop's own filters: key, id, rank, and whether the key is unknown."""

    name: str
    applied: list[Clause]
    """The filters that hold for all of them, and need not be tested again."""
    may_be_unknown: bool
    has_many_keys: bool


class Loops:
    def __init__(self, relations: Relations, lower: Callable[[Node, Frame, Env], Sql]) -> None:
        self.relations, self.writer, self.lower = relations, relations.writer, lower

    def extend(self, frame: Frame, env: Env, clauses: Sequence[Clause]) -> dict[Variable, Sql]:
        """Add the rows and filters of some clauses to a frame."""
        env = dict(env)
        pending = filters.before_demands(filters.single_tests(clauses), env)
        while pending:
            if pending[0].variable is None:
                tests = list(next(groupby(pending, lambda clause: clause.kind))[1])
                self._filter([test.node for test in tests], frame, env)
                del pending[: len(tests)]
            else:
                clause = pending.pop(0)
                assert clause.variable
                env[clause.variable] = self._bound(clause, clause.variable, frame, env, pending)
        return env

    def _bound(
        self, clause: Clause, variable: Variable, frame: Frame, env: Env, later: list[Clause]
    ) -> Sql:
        """The value of a clause's variable. The filters that this applies leave `later`."""
        node = clause.node
        if clause.kind == "let":
            return self.lower(node, frame, env)
        if isinstance(node, nodes.Comprehension):
            return self._arranged_items(node, frame, env)
        narrowing = filters.narrowing(variable, later, env)
        if not isinstance(node, nodes.AllRows):
            return self._items(node, frame, env, variable, narrowing)
        if (
            frame.has_no_tables
            or node.row == "device"
            or not (narrowing.sides or narrowing.filters)
        ):
            return self.relations.all_rows(frame, node.row)
        outer = [self.lower(side, frame, env) for _, side in narrowing.sides]
        candidates = self._candidates(variable, narrowing)
        later[:] = [each for each in later if each not in candidates.applied]
        return self._matching(frame, outer, candidates, node.row)

    def _filter(self, tests: Sequence[Node], frame: Frame, env: Env) -> None:
        indexable_tests = filters.indexable(tests)
        for test in tests:
            if first := filters.cheap_part(test):
                frame.require(Unindexed(not_false(self.lower(first, frame, env))))
            frame.filter(self.lower(test, frame, env), test in indexable_tests)

    def _candidates(self, variable: Variable, narrowing: Narrowing) -> _Candidates:
        applied = []
        with self.relations.providing() as draft:
            item = self.relations.all_rows(frame := Frame(), variable.type.row or "")
            env, (rank, _) = {variable: item}, frame.ordering()
            for clause in narrowing.own:
                if clause.variable:
                    env[clause.variable] = self._bound(clause, clause.variable, frame, env, [])
                else:
                    value = self.lower(clause.node, frame, env)
                    frame.require(Unindexed(not_false(value)))
                    applied += [clause] * (value.unknown is None and not narrowing.has_loops)
            sides = [self.lower(side, frame, env) for side, _ in narrowing.sides]
            keys, unknown = _join_keys(sides), any_of(side.unknown for side in sides)
            parts, types = (keys.parts, keys.types) if sides else ([], [])
            columns = [*parts, item.value, rank, false() if unknown is None else unknown]
            rows = frame.select(*labelled(columns))
            rows = rows.distinct() if narrowing.has_loops else rows
            name = self.writer.store(frame, rows, [*types, NUMBER, NUMBER, BOOLEAN], len(types) + 1)
            draft.kept.add(name)
        return _Candidates(draft.named(name), applied, unknown is not None, narrowing.has_loops)

    def _matching(
        self, frame: Frame, outer: Sequence[Sql], candidates: _Candidates, kind: str
    ) -> Sql:
        """The candidates whose key equals the frame's, or may. The filters still judge each."""
        if not outer:
            source, start = frame.join(candidates.name), 0
        elif not candidates.may_be_unknown and all(side.unknown is None for side in outer):
            keys = _join_keys(outer)
            source, start = frame.join(candidates.name, keys.matches), len(keys.types)
        else:
            inputs = Inputs.of(self.writer, frame, outer)
            source = frame.join(self._possible_pairs(inputs, candidates), inputs.keys.matches)
            start = len(inputs.key)
        id_ = source.column(f"c{start}")
        frame.order.append(lambda: [source.column(f"c{start + 1}"), id_])
        return Sql.of(id_, row(kind))

    def _possible_pairs(self, inputs: Inputs, candidates: _Candidates) -> str:
        """Three statements, since one with OR would visit every pair."""
        types, indexed = [*inputs.key_types, NUMBER, NUMBER], len(inputs.key) + 1
        name = self.writer.create(types, 0 if candidates.has_many_keys else indexed)
        width = len(_join_keys(inputs.values).types)

        def add(frame: Frame, key: Sequence[Expr], candidate: Source, *tests: Expr) -> None:
            found = [candidate.column(f"c{width + i}") for i in range(2)]
            self.writer.fill(
                name, frame.select(*labelled([*key, *found])).where(*tests), frame.sources
            )

        def is_unknown(candidate: Source) -> Expr:
            return candidate.column(f"c{width + 2}", BOOLEAN)

        unknown = any_of(side.unknown for side in inputs.values)
        is_known = [] if unknown is None else [not_(unknown)]
        candidate = inputs.frame.join(candidates.name, _join_keys(inputs.values).matches)
        add(inputs.frame, inputs.key, candidate, not_(is_unknown(candidate)), *is_known)
        if unknown is not None:
            again = Inputs(self.writer, inputs.keys, inputs.name)
            candidate = again.frame.join(candidates.name)
            add(again.frame, again.key, candidate, not_(is_unknown(candidate)), unknown)
        if candidates.may_be_unknown:
            candidate = (frame := Frame()).join(candidates.name)
            key = inputs.keys.columns(frame.join(inputs.name))
            add(frame, key, candidate, is_unknown(candidate))
        if not candidates.has_many_keys:
            return name
        pairs = (frame := Frame()).join(name)
        columns = [pairs.column(f"c{i}", type_) for i, type_ in enumerate(types)]
        return self.writer.store(frame, frame.select(*columns).distinct(), types, indexed)

    def _items(
        self, node: Node, frame: Frame, env: Env, variable: Variable, narrowing: Narrowing
    ) -> Sql:
        """An absent list is empty. An unknown list has one unknown item, which is undecided."""
        owner, listing, item_type = self.lower(node, frame, env), node.type.listing, node.type.item
        assert listing and item_type
        spans_files = listing.table in ("call_edges", "cycles")
        if listing.closure:
            is_narrowed = spans_files and narrowing.filters
            ends = self._candidates(variable, Narrowing(narrowing.own, [])) if is_narrowed else None
            listing = self.relations.closure(frame, owner, listing, ends and ends.name)
        owned, unknown = listing.owner, owner.unknown
        table = self.relations.need(listing.table)
        source = frame.join(
            table, lambda s: s.column(owned) == owner.value, outer=unknown is not None
        )
        if unknown is not None:
            frame.require(or_(source.column(owned).is_not(None), unknown))
            frame.undecided_if(unknown)
        item = stored(
            source,
            listing.key or listing.value,
            TEXT if listing.key else item_type,
            unknown=unknown,
        )
        if item.type.row and ROWS[item.type.row].table == table and listing.value == "id":
            item = replace(item, source=source)
        order = source.column(listing.order)
        frame.order.append(
            lambda: self.relations.file_order(frame, item) if spans_files else [order]
        )
        return item

    def _arranged_items(self, node: nodes.Comprehension, frame: Frame, env: Env) -> Sql:
        inputs = Inputs.of(self.writer, frame, [env[variable] for variable in node.free])
        inner = inputs.frame
        inner_env = self.extend(
            inner, dict(zip(node.free, inputs.values, strict=True)), node.clauses
        )
        element = self.lower(node.element, inner, inner_env)
        # An unknown item may or may not equal another, so whether it counts is undecided too.
        undecided = any_of([inner.undecided, element.unknown])
        if node.shape == "sorted" and element.nullable:
            undecided = any_of([undecided, element.value.is_(None)])
        columns = [*inputs.key, false() if undecided is None else undecided, *packed([element])]
        types = [*inputs.key_types, BOOLEAN, *packed_types([element.type])]
        rows = inner.select(*labelled(columns))
        if node.shape == "set":
            rows = (
                rows.distinct()
                if undecided is None
                else aggregates.distinct_rows(rows, len(inputs.key))
            )
        source = frame.join(self.writer.store(inner, rows, types), inputs.keys.matches)
        if undecided is not None:
            frame.undecided_if(source.column(f"c{len(inputs.key)}", BOOLEAN))
        [item] = unpacked(source, [element.type], len(inputs.key) + 1)
        frame.order.append(lambda: self._set_order(frame, item))
        return item

    def _set_order(self, frame: Frame, item: Sql) -> Sequence[Expr]:
        last = [part for part in (item.value.is_(None), item.flag) if part is not None]
        if item.type.row and belongs_to_unit(item.type.row):
            return [*last, *self.relations.file_order(frame, item)]
        return [*last, in_byte_order(item)]


def _join_keys(sides: Sequence[Sql]) -> Keys:
    """Both sides of a join have one form of key, in which absent equals absent."""
    return Keys([Sql.of(side.value, side.type, optional=True) for side in sides])
