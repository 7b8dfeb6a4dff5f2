"""What workers are given, and what they give back. An unchanged audit loads no more of them."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from kernvet.engine.hashing import digest
from kernvet.engine.rules.limits import PastLimit
from kernvet.engine.rules.plan import Plan
from kernvet.engine.rules.runner import Settings
from kernvet.engine.store.units import StoredUnit
from kernvet.engine.workspace.inputs import Content, Input

if TYPE_CHECKING:
    from kernvet.engine.store.columns import Rows
    from kernvet.engine.workspace.shard import Shard


class Job(NamedTuple):
    unit_id: int
    input: Input
    content: Content | None = None
    """Sent along to a worker on another machine."""
    failure: str | None = None
    """Why an earlier worker gave no result for it. It is then not read again."""


class Outcome(NamedTuple):
    units: list[StoredUnit]
    rows: "Rows"
    visited: Any = None
    past_limit: PastLimit | None = None


@dataclass(frozen=True)
class Work:
    """What is to be done with each batch of jobs."""

    plan: Plan
    settings: Settings
    mappings: Mapping[str, Any]
    """Those that the analysis reads."""
    queries: Mapping[str, int] = field(default_factory=dict)
    """Those to run, each with its key in the cache."""
    facts: Collection[str] = ()
    """The tables on demand that the store is to get."""
    visit: "Callable[[Shard], Any] | None" = None
    """Work that needs the IR as well as the results of queries."""
    has_own_process: bool = True

    @cached_property
    def mappings_digest(self) -> str:
        return digest(self.mappings)
