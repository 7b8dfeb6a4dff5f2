"""Lowers checked expressions to the steps of a plan.

An expression is lowered within a frame. Small parts become one SQL expression. Any other part is
computed into a temporary table, once for each distinct value of its inputs in that frame, and
joined back.
"""

from collections.abc import Sequence
from dataclasses import replace

from sqlalchemy import and_, case, false, func, not_, select, table

from kernvet.engine.rules import nodes
from kernvet.engine.rules.constants import add_constant
from kernvet.engine.rules.nodes import LINK, Node, Variable
from kernvet.engine.rules.sql import aggregates
from kernvet.engine.rules.sql.frames import Frame, not_false
from kernvet.engine.rules.sql.inputs import Inputs, Keys, Routine, looked_up
from kernvet.engine.rules.sql.loops import Env, Loops
from kernvet.engine.rules.sql.operators import OPERATORS, first_that_is, truth
from kernvet.engine.rules.sql.procedures import Writer
from kernvet.engine.rules.sql.relations import Relations
from kernvet.engine.rules.sql.values import (
    BOOLEAN,
    Expr,
    Source,
    Sql,
    any_of,
    bound,
    choose,
    converted,
    labelled,
    packed,
    packed_types,
    sql_type,
    stored,
    typed,
    unless_unknown,
    unpacked,
)
from kernvet.schema.catalog import ROWS
from kernvet.schema.model import BOOL, row
from kernvet.schema.tables import is_on_demand

_NEVER_FAILING = ("format", "str", "chain")


class Lowering:
    def __init__(self, writer: Writer) -> None:
        self.writer = writer
        self.relations = Relations(writer, self._call_ends)
        self.loops = Loops(self.relations, self.lower)
        self._routines: dict[object, Routine] = {}

    def lower(self, node: Node, frame: Frame, env: Env) -> Sql:
        if isinstance(node, Variable):
            return env[node]
        values = [env[variable] for variable in node.free]
        if node.detached:
            return self._keyed(node, frame, list(node.free), values)
        return frame.computed(node, values, lambda: self._lower(node, frame, env))

    def _lower(self, node: Node, frame: Frame, env: Env) -> Sql:
        match node:
            case nodes.Variable():
                return env[node]
            case nodes.Constant(value=dict() | tuple() as container):
                return bound(add_constant(container, self.writer.draft.constants), node.type)
            case nodes.Constant():
                return bound(node.value, node.type)
            case nodes.Setting():
                column = Source("settings").column(node.name, sql_type(node.type))
                value = select(column).select_from(table("settings")).scalar_subquery()
                return Sql.of(value, node.type, optional=True)
            case nodes.Attribute():
                return self._attribute(node, frame, env)
            case nodes.Fallback():
                return self._fallback(node, frame, env)
            case nodes.Lookup():
                return self._lookup(node, frame, env)
            case nodes.Operation():
                return self._operation(node, frame, env)
            case nodes.Choice():
                return self._choice(node, frame, env)
            case nodes.Computed():
                return self._computed(node, frame, env)
            case nodes.Aggregate():
                return self._aggregate(node, frame, env)
            case nodes.Apply(instance=instance):
                args = [self.lower(arg, frame, env) for arg in node.args]
                if node.keyed:
                    return self._keyed(instance.body, frame, instance.params, args)
                return self.lower(
                    instance.body, frame, dict(zip(instance.params, args, strict=True))
                )
        raise AssertionError(f"{type(node).__name__} can only be iterated over")

    def _keyed(
        self, node: Node, frame: Frame, variables: Sequence[Variable], values: Sequence[Sql]
    ) -> Sql:
        def compute() -> Sql:
            routine = self._routine(node, variables, keys := Keys(values))
            routine.ask(self.writer, frame, keys)
            return looked_up(frame, keys, routine.results, routine.type)[1]

        return frame.computed((node, "in a table"), values, compute)

    def _routine(self, node: Node, variables: Sequence[Variable], keys: Keys) -> Routine:
        def body(inputs: Inputs) -> Sql:
            return self._lower(node, inputs.frame, dict(zip(variables, inputs.values, strict=True)))

        signature = node, *variables, *(sql.type for sql in keys.values)
        if signature not in self._routines:
            self._routines[signature] = Routine.of(self.writer, keys, body)
        return self._routines[signature]

    def _attribute(self, node: nodes.Attribute, frame: Frame, env: Env) -> Sql:
        base = self.lower(node.base, frame, env)
        # What is demanded under some guards is not there for the rows that those keep out.
        if node.is_on_demand:
            return frame.computed(node.name, [base], lambda: self._field(node, base, frame))
        field: Sql = frame.once(base.value, f".{node.name}", lambda: self._field(node, base, frame))
        return field

    def _field(self, node: nodes.Attribute, base: Sql, frame: Frame) -> Sql:
        assert base.type.row
        field, column = node.source, node.source.column or node.name
        for name in node.demands:
            self.writer.demand(name, frame, base.value)
        if field is ROWS["call"].fields[LINK]:
            return self._callee(base, frame)
        if node.derivation:
            return self._derived(node, node.derivation, base, frame)
        if column == "id":
            return Sql.of(base.value, field.type, base.type.optional, base.unknown)
        if field.table:
            source = frame.row(self.relations.need(field.table), base.value)
        else:
            source = base.source or frame.row(ROWS[base.type.row].table, base.value)
        return stored(source, column, field.type, base.type.optional, base.unknown)

    def _callee(self, call: Sql, frame: Frame) -> Sql:
        """Its definition is run once for the audit, so that no part of it can link otherwise."""
        link, own = frame.row("links", call.value), call.source or frame.row("calls", call.value)
        is_linked = link.column("id").is_not(None)
        value = case((is_linked, link.column("callee_id")), else_=own.column("declaration_id"))
        return Sql.of(value, row("function"), True, call.unknown)

    def _call_ends(self, frame: Frame) -> list[Sql]:
        call = self.relations.all_rows(frame, "call")
        assert call.source
        return [stored(call.source, "function_id", row("function")), self._callee(call, frame)]

    def _derived(
        self, node: nodes.Attribute, instance: nodes.Instance, base: Sql, frame: Frame
    ) -> Sql:
        """Computed once for all rows, unless those are made on demand."""
        kind = base.type.row or ""
        keys, is_new = Keys([Sql.of(base.value, row(kind))]), instance not in self._routines
        routine = self._routines[instance] = self._routine(instance.body, instance.params, keys)
        if is_on_demand(ROWS[kind].table):
            with frame.guarded() as guards:
                guards.append(base.value.is_not(None))
                routine.ask(self.writer, frame, keys)
        elif is_new:
            with self.relations.providing() as draft:
                routine.ask(
                    self.writer, all_ := Frame(), Keys([self.relations.all_rows(all_, kind)])
                )
                draft.kept.add(routine.results)
        own = looked_up(frame, keys, routine.results, routine.type)[1]
        own_unknown = None if own.unknown is None else and_(base.value.is_not(None), own.unknown)
        is_optional = base.type.optional or own.type.optional
        return Sql.of(own.value, node.type, is_optional, any_of([base.unknown, own_unknown]))

    def _fallback(self, node: nodes.Fallback, frame: Frame, env: Env) -> Sql:
        first = self.lower(node.first, frame, env)
        if first.unknown is None:
            return first
        with frame.guarded() as guards:
            guards.append(first.value.is_(None))
            second = self.lower(node.second, frame, env)
        value = func.coalesce(*(converted(each, node.type) for each in (first, second)))
        unknown = None if second.unknown is None else and_(first.value.is_(None), second.unknown)
        return Sql.of(value, node.type, second.type.optional, unknown)

    def _lookup(self, node: nodes.Lookup, frame: Frame, env: Env) -> Sql:
        container, key = self.lower(node.container, frame, env), self.lower(node.key, frame, env)
        listing = node.container.type.listing
        assert listing

        def matches(source: Source) -> Expr:
            found = source.column(listing.key or listing.order, sql_type(key.type))
            return and_(source.column(listing.owner) == container.value, found == key.value)

        source = frame.join(listing.table, matches, outer=True)
        return stored(
            source, listing.value, node.type, True, any_of([container.unknown, key.unknown])
        )

    def _operation(self, node: nodes.Operation, frame: Frame, env: Env) -> Sql:
        """In `a and b`, the value of `b` matters only for the rows where `a` is not false."""
        continues_if = {"and": True, "first_false": True, "or": False, "first_true": False}.get(
            node.name
        )
        operands = []
        with frame.guarded() as guards:
            for arg in node.args:
                operands.append(self.lower(arg, frame, env))
                if continues_if is not None and node.needs_tables:
                    test = truth(operands[-1])
                    guards.append(not_false(test if continues_if else OPERATORS["not"](test)))
        if node.name in ("first_true", "first_false"):
            return first_that_is(not continues_if, node.type, *operands)
        return OPERATORS[node.name](*operands)

    def _choice(self, node: nodes.Choice, frame: Frame, env: Env) -> Sql:
        arms = []
        with frame.guarded() as guards:
            for condition, outcome in node.arms:
                test = self.lower(condition, frame, env)
                guards.append(test.value)
                arms.append((test, self.lower(outcome, frame, env)))
                guards[-1] = not_(test.value)
            return choose(arms, self.lower(node.default, frame, env), node.type)

    def _computed(self, node: nodes.Computed, frame: Frame, env: Env) -> Sql:
        constants = {i: a.value for i, a in enumerate(node.args) if isinstance(a, nodes.Constant)}
        args = [self.lower(a, frame, env) for i, a in enumerate(node.args) if i not in constants]
        may_fail = node.function not in _NEVER_FAILING or any(a.type.uncertain for a in args)
        type_ = typed(node.type, node.type.optional, may_fail)
        inputs = Inputs.of(self.writer, frame, args)
        results = self.writer.compute(
            inputs, inputs.values, inputs.key, node.function, constants, type_
        )
        if node.function == "chain":
            # Python reads this table, so the step's SQL does not name it.
            self.writer.draft.steps[-1].tables.append(self.relations.need("call_edges"))
        return looked_up(frame, inputs.keys, results, type_)[1]

    def _aggregate(self, node: nodes.Aggregate, frame: Frame, env: Env) -> Sql:
        """The first list is found in the outer frame, so rows that share it share the work."""
        first, *rest = clauses = node.rows.clauses
        outer: dict[Variable, Sql] = {}
        unknown = None
        if first.kind == "for" and first.node.type.listing:
            items = self.lower(first.node, frame, env)
            unknown, list_variable = items.unknown, Variable(first.node.type, "items")
            outer[list_variable] = Sql.of(items.value, items.type, items.nullable)
            clauses = [replace(first, node=list_variable), *rest]
        if not node.rows.needs_tables and node.kind in ("any", "count"):
            self.loops.extend(inner := Frame(frame), {**env, **outer}, clauses)
            return unless_unknown(aggregates.as_subquery(node.kind, inner), unknown)
        read = [*(clause.node for clause in clauses), node.rows.element]
        outer |= {v: env[v] for part in read for v in part.free if v in node.rows.free}
        inputs = Inputs.of(self.writer, frame, list(outer.values()))
        inner_env = dict(zip(outer, inputs.values, strict=True))
        inner_env = self.loops.extend(inputs.frame, inner_env, clauses)
        element = self.lower(node.rows.element, inputs.frame, inner_env)
        source, result = looked_up(frame, inputs.keys, *aggregates.as_table(node, inputs, element))
        has_no_rows = Sql.of(source.column("c0").is_(None), BOOL)
        default = self.lower(node.default, frame, env)
        return unless_unknown(choose([(has_no_rows, default)], result, node.type), unknown)

    def checkpoint(self, frame: Frame, env: Env) -> tuple[Frame, Env]:
        """The same rows in a table of their own, without the joins that found them."""
        undecided = frame.undecided
        types = [value.type for value in env.values()]
        columns = [false() if undecided is None else undecided, *packed(list(env.values()))]
        rows = frame.select(*labelled(columns))
        fresh = Frame()
        source = fresh.join(self.writer.store(frame, rows, [BOOLEAN, *packed_types(types)]))
        fresh.undecided_if(None if undecided is None else source.column("c0", BOOLEAN))
        return fresh, dict(zip(env, unpacked(source, types, start=1), strict=True))
