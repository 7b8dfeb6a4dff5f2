"""A frame is the set of rows for which an expression is evaluated: a FROM and a WHERE."""

import operator
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from typing import Any

from sqlalchemy import FromClause, Join, Select, false, select, table, true
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler

from kernvet.engine.rules.sql.filters import Unindexed
from kernvet.engine.rules.sql.values import Expr, Source, Sql, either, integer


class _OrderedJoin(Join):
    """An inner join that SQLite keeps in the order written, which is the order of the links."""

    inherit_cache = True


@compiles(_OrderedJoin, "sqlite")
def _ordered_join(join: _OrderedJoin, compiler: SQLCompiler, **options: Any) -> str:
    options.pop("asfrom", None)
    left, right = (
        compiler.process(side, asfrom=True, **options) for side in (join.left, join.right)
    )
    assert join.onclause is not None
    return f"{left} CROSS JOIN {right} ON {compiler.process(join.onclause, **options)}"


class Frame:
    def __init__(self, outer: "Frame | None" = None) -> None:
        """With `outer`, it is a subquery that can read the columns of that frame."""
        self._aliases: Iterator[int] = outer._aliases if outer else count(1)
        self.sources: list[str] = []
        """The tables of which it has no rows unless each has some."""
        self._from: FromClause | None = None
        self._conditions: list[Expr] = []
        self._guards: list[Expr] = []
        self._known: dict[tuple[int, str], tuple[Expr, Any]] = dict(outer._known) if outer else {}
        self._computed: dict[object, tuple[list[Expr], Sequence[Sql], Sql]] = {}
        self._unknown_tests: list[Expr] = []
        self.order: list[Callable[[], Sequence[Expr]]] = []
        """Made on demand, since an order may need joins of its own."""

    @property
    def is_bare(self) -> bool:
        return self._from is None

    def join(
        self, name: str, on: Callable[[Source], Expr] | None = None, outer: bool = False
    ) -> Source:
        source = Source(f"r{next(self._aliases)}")
        aliased = table(name).alias(source.alias)
        condition = on(source) if on else true()
        if not outer:
            self.sources.append(name)
        if self._from is None and not outer:
            self._from = aliased
            self.require(condition)
        else:
            left = (
                select(integer(1)).subquery(f"r{next(self._aliases)}")
                if self._from is None
                else self._from
            )
            self._from = (Join if outer else _OrderedJoin)(left, aliased, condition, isouter=outer)
        return source

    def row(self, name: str, id_: Expr) -> Source:
        """A link is one LEFT JOIN, however often it is followed."""
        source: Source = self.once(
            id_, name, lambda: self.join(name, lambda s: s.column("id") == id_, outer=True)
        )
        return source

    def once(self, subject: Expr, question: str, answer: Callable[[], Any]) -> Any:
        key = id(subject), question
        if key not in self._known:
            self._known[key] = subject, answer()
        return self._known[key][1]

    def computed(self, subject: object, inputs: Sequence[Sql], compute: Callable[[], Sql]) -> Sql:
        """A value that was computed under some guards serves again only while they still stand."""
        key = subject, *(id(sql.value) for sql in inputs)
        if key in self._computed:
            guards, _, value = self._computed[key]
            if len(guards) <= len(self._guards) and all(map(operator.is_, guards, self._guards)):
                return value
        value = compute()
        self._computed[key] = list(self._guards), inputs, value
        return value

    def require(self, condition: Expr) -> None:
        self._conditions.append(condition)

    def filter(self, test: Sql, may_use_index: bool) -> None:
        """A row for which the test is unknown stays, undecided."""
        self.require(not_false(test) if may_use_index else Unindexed(not_false(test)))
        self.undecided_if(test.unknown)

    def undecided_if(self, unknown: Expr | None) -> None:
        if unknown is not None:
            self._unknown_tests.append(unknown)

    @property
    def undecided(self) -> Expr | None:
        return either(self._unknown_tests)

    @contextmanager
    def guarded(self) -> Iterator[list[Expr]]:
        """Conditions added to the list tell for which rows the value being lowered matters."""
        before = len(self._guards)
        yield self._guards
        del self._guards[before:]

    def select(self, *columns: Expr, guarded: bool = True) -> Select[Any]:
        guards = map(Unindexed, self._guards if guarded else ())
        statement = select(*columns).where(*self._conditions, *guards).correlate(None)
        return statement if self._from is None else statement.select_from(self._from)

    def ordering(self) -> list[Expr]:
        return [expression for part in self.order for expression in part()]


def not_false(test: Sql) -> Expr:
    return test.value.is_not(false()) if test.type.uncertain else test.value
