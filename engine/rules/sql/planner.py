"""Compiles checked rules and queries to a plan."""

from collections.abc import Sequence

from sqlalchemy import or_

from kernvet.engine.rules import plan
from kernvet.engine.rules.checks import Check, Place
from kernvet.engine.rules.functions import format_string
from kernvet.engine.rules.messages import Template
from kernvet.engine.rules.nodes import Clause, Node, Operation, Variable
from kernvet.engine.rules.program import Query, Rule
from kernvet.engine.rules.separable import first_loop, stays_in_file
from kernvet.engine.rules.sql.frames import Frame, not_false
from kernvet.engine.rules.sql.loops import Env
from kernvet.engine.rules.sql.lowering import Lowering
from kernvet.engine.rules.sql.operators import OPERATORS
from kernvet.engine.rules.sql.procedures import Writer
from kernvet.engine.rules.sql.values import Expr, integer
from kernvet.schema import UNIT_SPAN
from kernvet.schema.model import BOOL


class Planner:
    def __init__(self, dialect: str) -> None:
        self._writer = Writer(dialect)
        self._lowering, self.plan = Lowering(self._writer), self._writer.plan

    def add_rule(self, rule: Rule, has_devices: bool = True) -> None:
        checks = [
            self._check(f"{rule.id}:{case}", check)
            if has_devices or not check.needs_device
            else self._without_rows(f"{rule.id}:{case}")
            for case, check in rule.checks.items()
            if not check.is_off
        ]
        self.plan.rules[rule.id] = plan.Rule(rule.summary, checks, rule.device_checks)

    def add_query(self, name: str, query: Query) -> None:
        lowering, in_file = self._lowering, stays_in_file(query.clauses, query)
        with self._writer.procedure() as draft:
            env = lowering.loops.extend(frame := Frame(), {}, query.clauses)
            values = [lowering.lower(node, frame, env) for _, node in query.columns]
            unit = _unit(env, first_loop(query.clauses) if in_file else None)
            self._writer.fetch(frame, unit, values, frame.ordering())
        columns = [name for name, _ in query.columns]
        depths = list(query.list_depths)
        self._add(name, plan.Query(draft.name, [], in_file, columns, query.is_distinct, depths))

    def add_links(self, links: Query) -> None:
        self.add_query(plan.LINKS, links)
        self.plan.queries[plan.LINKS].stays_in_file = False

    def _without_rows(self, name: str) -> plan.Check:
        with self._writer.procedure() as draft:
            pass
        self._add(name, plan.Query(draft.name, [], stays_in_file=True))
        return plan.Check(name, False, ("", 0), ("", 0), [], [])

    def _check(self, name: str, check: Check) -> plan.Check:
        lowering, in_file = self._lowering, stays_in_file(check.clauses, check)
        first = first_loop(check.clauses) if in_file else None
        message, help_ = _values_in(check.message), _values_in(check.help)
        steps = [node for s in check.steps for node in (*_nodes_of(s.at), *_values_in(s.message))]
        with self._writer.procedure() as draft:
            frame, env = self._not_passing(check, first)
            places = [*_nodes_of(check.at), *(_nodes_of(check.related) if check.related else [])]
            values = [
                lowering.lower(node, frame, env)
                for node in (check.severity, *places, *message, *help_, *steps)
            ]
            reasons = [] if frame.undecided is None else check.reasons
            with frame.guarded() as guards:
                guards += [] if frame.undecided is None else [frame.undecided]
                values += [
                    lowering.lower(Operation(BOOL, "known", [reason.value]), frame, env)
                    for reason in reasons
                ]
            self._writer.fetch(frame, _unit(env, first), values)
        self._add(name, plan.Query(draft.name, [], in_file))
        return plan.Check(
            name,
            check.related is not None,
            (format_string(check.message), len(message)),
            (format_string(check.help), len(help_)),
            [(format_string(s.message), len(_values_in(s.message))) for s in check.steps],
            [reason.text for reason in reasons],
        )

    def _not_passing(self, check: Check, first: Variable | None) -> tuple[Frame, Env]:
        """Each stage narrows the rows, so that a message is made only for those that need one."""
        lowering = self._lowering
        filters = [Clause("if", check.where)] if check.where else []
        bound = lowering.loops.extend(frame := Frame(), {}, [*check.clauses, *filters])
        kept = {v: value for v, value in bound.items() if v is first or v in check.scope.values()}
        frame, env = lowering.checkpoint(frame, kept)
        broken = OPERATORS["not"](lowering.lower(check.require, frame, env))
        frame.require(
            not_false(broken)
            if frame.undecided is None
            else or_(not_false(broken), frame.undecided)
        )
        frame.undecided_if(broken.unknown)
        return lowering.checkpoint(frame, env)

    def _add(self, name: str, query: plan.Query) -> None:
        steps = (s for p in self.plan.reached_from([query.procedure]).values() for s in p.steps)
        query.facts = sorted({step.table for step in steps if isinstance(step, plan.Demand)})
        self.plan.queries[name] = query


def _unit(env: Env, first: Variable | None) -> Expr:
    if first is None:
        return integer(0)
    return env[first].value - env[first].value % integer(UNIT_SPAN)


def _nodes_of(place: Place) -> Sequence[Node]:
    return [place.path, place.line, place.column, place.label, place.function, place.is_old]


def _values_in(template: Template) -> list[Node]:
    return [piece[0] for piece in template if not isinstance(piece, str)]
