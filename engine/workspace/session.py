"""One audit: the rows of its queries, from the cache or from where they are best computed.

A query that stays within a file has run in the worker that read the file. Here it runs only on
the units for which it is new, and on those that a call links. All others run here.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any

from kernvet.engine.errors import KernvetError
from kernvet.engine.hashing import engine_version, number
from kernvet.engine.project import Project
from kernvet.engine.rules.answers import UNDECIDED, Answer, with_lists
from kernvet.engine.rules.diagnostics import Diagnostic, RulesError, Text, suggestion
from kernvet.engine.rules.limits import PastLimit
from kernvet.engine.rules.loading import load_rules
from kernvet.engine.rules.plan import LINKS, Plan
from kernvet.engine.rules.plans import Plans
from kernvet.engine.rules.ruleset import TARGETS, RuleSet
from kernvet.engine.rules.runner import Runner, Settings
from kernvet.engine.store import results
from kernvet.engine.store.database import open_database
from kernvet.engine.store.driver import Row
from kernvet.engine.store.results import Results
from kernvet.engine.workspace.discovery import Survey
from kernvet.engine.workspace.jobs import Work
from kernvet.engine.workspace.snapshot import Snapshot, inputs_of
from kernvet.schema import UNIT_SPAN

if TYPE_CHECKING:
    from kernvet.engine.workspace.shard import Shard

_ANALYSED = ("builtin_", "kernel_")
"""How the names of the mappings start that the analysis reads."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Request:
    """What a command will ask of an audit, so that workers can do it while they have the files."""

    rules: Collection[str] = ()
    queries: Sequence[str] = ()
    facts: Collection[str] = ()
    """The tables on demand that it will need in the store."""
    visit: "Callable[[Shard], Any] | None" = None
    """Is called with each batch, and may ask it `visit_queries`. Every file is then read."""
    visit_queries: Sequence[str] = ()
    is_in_process: bool = False
    """Files are read without workers and their limits, so `visit` can give their IR."""
    default_target: str | None = None
    forced_target: str | None = None


class Session:
    def __init__(self, snapshot: Snapshot, survey: Survey, plans: Plans) -> None:
        self.snapshot, self.survey, self.plans = snapshot, survey, plans
        self.files = survey.supported
        self.project, self.ruleset, self.driver = snapshot.project, plans.ruleset, snapshot.driver
        self.plan, self._settings = snapshot.work.plan, snapshot.work.settings
        self.unit_ids = [
            unit.id for _, unit in sorted(snapshot.units.items(), key=lambda pair: pair[0].order)
        ]
        self._results = defaultdict(
            Results, results.load(self.driver, [snapshot.id, *self.unit_ids])
        )
        self._changed: set[int] = set()
        self._keys: dict[str, int] = {}
        self._selection: object = None
        self._may_demand: Collection[str] = ()

    def query(self, text: str) -> list[Row]:
        """One of kernvet's own. Its rows are in the order of the units, and those whose filter
        is unknown are left out. A row of the database is given as its id.
        """
        return [row[1:] for row in self.rows([text])[text] if not row[0]]

    def rows(self, names: Collection[str]) -> dict[str, list[Row]]:
        """Of some queries, by name. Each row starts with whether its filter is unknown."""
        for text in names:
            if text not in self.plan.queries:
                self.plan |= self.plans.queries("sqlite", [text])
        in_file = [name for name in names if self.plan.queries[name].stays_in_file]
        across = self._of_audit([name for name in names if name not in in_file], self.unit_ids)
        found = {name: [row[1:] for row in rows] for name, rows in across.items()}
        by_unit = self._of_units(in_file)
        for name in in_file:
            found[name], key = [], self._key(name)
            for rows in by_unit:
                found[name] += rows.get(key, ())
        return {name: [*map(_restored, found[name])] for name in names}

    def answer(self, plan: Plan, name: str) -> Answer:
        """Of a query that is planned for the store's dialect. It sees the whole audit at once."""
        query, rows = plan.queries[name], self._run(plan, name, self.unit_ids, self._links)
        answer = Answer(query.columns)
        for row in (
            dict.fromkeys(row[1:] for row in rows)
            if query.is_distinct
            else (row[1:] for row in rows)
        ):
            cells = tuple(map(with_lists, row[1:], query.list_depths))
            (answer.undecided if row[0] else answer.rows).append(cells)
        return answer

    def save(self) -> None:
        changed = {id_: self._results[id_] for id_ in self._changed}
        results.save(self.driver, changed, self._keys.values())

    @cached_property
    def runner(self) -> Runner:
        def supply(table: str, unit_ids: Sequence[int]) -> None:
            self.snapshot.supply(table, unit_ids, self._may_demand)

        return Runner(self.driver, self._settings, supply)

    @cached_property
    def _links(self) -> list[Row]:
        rows = self._of_audit([LINKS], self.unit_ids, is_linked=False)[LINKS]
        return [row[2:] for row in rows if not row[1]]

    def _of_audit(
        self, names: Collection[str], unit_ids: Sequence[int], is_linked: bool = True
    ) -> dict[str, list[Row]]:
        """These rows are cached for the audit as a whole."""
        keys = {name: self._key(name, of_audit=True) for name in names}
        links = self._links if names and is_linked else []
        cached = self._results[self.snapshot.id]
        new = {
            key: self._run(self._for_store(name), name, unit_ids, links)
            for name, key in keys.items()
            if key not in cached.queries
        }
        self._add({self.snapshot.id: Results(tuple(new), new)} if new else {})
        return {
            name: self._results[self.snapshot.id].rows.get(key, []) for name, key in keys.items()
        }

    def _of_units(self, names: Collection[str]) -> list[dict[int, list[Row]]]:
        """For each unit, its rows by the key of their query."""
        if not names:
            return []
        ends = {id_ - id_ % UNIT_SPAN for link in self._links for id_ in link if id_}
        self._complete({self._key(name): name for name in names}, set(self.unit_ids) - ends)
        linked: dict[int, Results] = {}
        if ends:
            rows = self._of_audit(names, sorted(ends))
            linked = results.by_unit(ends, {self._key(name): rows[name] for name in names})
        found = (linked.get(id_) or self._results[id_] for id_ in self.unit_ids)
        return [each.rows for each in found if each.rows]

    def _complete(self, names: Mapping[int, str], unit_ids: Collection[int]) -> None:
        """Run each query on the units that it has not run on."""
        alike, lacking = defaultdict(list), defaultdict[tuple[int, ...], list[int]](list)
        for id_ in unit_ids:
            alike[self._results[id_].queries].append(id_)
        for queries, ids in alike.items():
            lacking[tuple(key for key in names if key not in queries)] += ids
        for keys, ids in lacking.items():
            rows = {
                key: self._run(self._for_store(names[key]), names[key], ids, []) for key in keys
            }
            self._add(results.by_unit(ids, rows) if rows else {})

    def _add(self, new: Mapping[int, Results]) -> None:
        for id_, each in new.items():
            self._results[id_] |= each
        self._changed.update(new)

    def _key(self, name: str, of_audit: bool = False) -> int:
        procedures = [self.plan.queries[each].procedure for each in (name, LINKS)[: 1 + of_audit]]
        key = self._keys[repr(procedures)] = query_key(procedures, self._settings)
        return key

    def _for_store(self, name: str) -> Plan:
        dialect = self.driver.dialect
        if dialect == "sqlite":
            return self.plan
        rules = self.plans.rules(dialect)
        return rules if name in rules.queries else self.plans.queries(dialect, [name])

    def _run(self, plan: Plan, name: str, unit_ids: Sequence[int], links: list[Row]) -> list[Row]:
        if self._selection != (unit_ids, links):
            self._selection = unit_ids, links
            self.runner.select(self.snapshot.files(set(unit_ids)), links)
        self._may_demand = plan.queries[name].facts
        return self.runner.rows(plan, name)


def query_key(procedures: Sequence[str], settings: Settings) -> int:
    return number(engine_version(), procedures, replace(settings, time_limit=0))


def _restored(row: Row) -> Row:
    """The cache holds an unknown value as bytes."""
    if UNDECIDED.value not in row:
        return row
    return tuple(UNDECIDED if value == UNDECIDED.value else value for value in row)


def load_plans(project: Project) -> Plans:
    return Plans(load_rules(project.rules_path, project.options.profiles))


@contextmanager
def open_session(
    project: Project, plans: Plans, request: Request, previous: Project | None = None
) -> Iterator[Session]:
    """`previous` is the old side of a comparison."""
    work = _work(project, plans, request)
    with _blaming_rules(plans.ruleset), ExitStack() as stack:
        opening = open_database(":memory:" if request.visit else project.database)
        database = cache(lambda: stack.enter_context(opening))
        survey, inputs = inputs_of(project, plans.ruleset, database, work, previous)
        snapshot = Snapshot(project, inputs, database(), work)
        with snapshot.held():
            yield (session := Session(snapshot, survey, plans))
        session.save()


@contextmanager
def open_shard(project: Project, plans: Plans, request: Request) -> "Iterator[Shard]":
    """An empty one, for a command that reads its file by itself and asks about a part of it."""
    from kernvet.engine.workspace.shard import Shard

    work = _work(project, plans, request)
    with _blaming_rules(plans.ruleset):
        yield Shard(work.plan, work.settings, work.mappings, nullcontext)


def _work(project: Project, plans: Plans, request: Request) -> Work:
    ruleset = plans.ruleset
    target = project.options.target or ruleset.target or request.default_target
    if target not in (None, *TARGETS):
        raise KernvetError(f"unknown target '{target}'; {suggestion(target or '', TARGETS)}")
    settings = Settings(target, request.forced_target, ruleset.devices, ruleset.time_limit)
    plan = plans.rules("sqlite")
    for texts in request.queries, request.visit_queries:
        plan |= plans.queries("sqlite", texts)
    names = [*(c.query for id_ in request.rules for c in plan.rules[id_].checks), *request.queries]
    in_file = [name for name in names if plan.queries[name].stays_in_file]
    # Built-in rules that look across files need facts of few units, and ask for them then.
    across = {n for n in names if n not in in_file and n.partition(":")[0] not in ruleset.originals}
    return Work(
        plan,
        settings,
        {name: table for name, table in ruleset.mappings.items() if name.startswith(_ANALYSED)},
        {name: query_key([plan.queries[name].procedure], settings) for name in in_file},
        plan.facts(across) | {*request.facts},
        request.visit,
        has_own_process=not request.is_in_process,
    )


@contextmanager
def _blaming_rules(ruleset: RuleSet) -> Iterator[None]:
    try:
        yield
    except PastLimit as error:
        name, problem, hint = error.args
        rule = ruleset.rules.get(name.partition(":")[0])
        what, text = (
            (f"the rule '{rule.id.value}'", rule.id)
            if rule
            else ("the query", Text.of(name, "query"))
        )
        raise RulesError([Diagnostic(text.span, f"{what} {problem}", hint)]) from None
