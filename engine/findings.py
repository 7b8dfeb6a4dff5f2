"""The results of an audit, as plain values that need no database."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Final, NamedTuple

from kernvet.engine.errors import KernvetError
from kernvet.engine.paths import shown_path

SEVERITIES: Final = ("note", "warning", "error")
"""From the least to the most severe."""

INCOMPLETE_READ: Final = "incomplete-read"

_MOST_NAMES = 5


class Location(NamedTuple):
    path: str
    """From the project's root; `Report.shown` gives it from the working folder."""
    line: int | None = None
    column: int | None = None
    label: str | None = None
    """In a binary, which has no lines: an id such as `%14`."""
    function: str | None = None
    is_old: bool | None = False
    """In a diff, whether the place is in the old tree."""

    @property
    def file(self) -> "Location":
        return Location(self.path, is_old=bool(self.is_old))


class Step(NamedTuple):
    """One place on the way to a fault, and what happens there."""

    at: Location
    message: str


@dataclass(frozen=True, slots=True)
class Finding:
    rule: str
    severity: str
    message: str
    at: Location
    help: str | None = None
    related: tuple[Location, ...] = ()
    later: tuple["Finding", ...] = field(default=(), compare=False, repr=False)
    """The errors after this one in its file. They may follow from it, so reports leave them out."""
    steps: tuple[Step, ...] = field(default=(), compare=False)
    """They explain a finding, and are no part of its identity."""

    @property
    def places(self) -> list[Location]:
        """Its own, the related ones and those of its steps, each once."""
        return list(dict.fromkeys([self.at, *self.related, *(step.at for step in self.steps)]))

    @property
    def own_places(self) -> list[Location]:
        """Its place, and the related ones in the same function, such as a parameter's."""
        return [
            self.at,
            *(at for at in self.related if at.function and at.function == self.function),
        ]

    @property
    def path(self) -> str:
        return self.at.path

    @property
    def line(self) -> int | None:
        return self.at.line

    @property
    def column(self) -> int | None:
        return self.at.column

    @property
    def function(self) -> str | None:
        return self.at.function

    def sort_key(self) -> tuple[object, ...]:
        at = self.at
        return at.path, at.line or 0, self.rule, at.column or 0, self.message, repr(self)


def distinct(findings: Iterable[Finding]) -> list[Finding]:
    """Sorted first, so that the same steps are kept in whatever order equal findings come."""
    return list(dict.fromkeys(sorted(findings, key=Finding.sort_key)))


class RuleSummary(NamedTuple):
    id: str
    severity: str | None
    """`None` if it depends on the finding."""
    help: str | None = None
    wording: str = ""
    """A hash of its message templates, by which a baseline knows that it was reworded."""


class Omission(NamedTuple):
    """What was not checked, and why."""

    kind: str
    """`path`, `rule` or `option`."""
    names: list[str]
    reason: str

    @property
    def heading(self) -> str:
        return {"path": "Not checked", "rule": "Not run", "option": "Not used"}[self.kind]

    def __str__(self) -> str:
        rest = len(self.names) - _MOST_NAMES
        names = ", ".join(self.names[:_MOST_NAMES]) + (f" and {rest:,} more" if rest > 0 else "")
        return f"{self.heading}: {names} ({self.reason})."


class KernelSummary(NamedTuple):
    at: Location
    variant: str
    args: list[str]
    local_bytes: int | None
    """`None` if it is unknown."""


@dataclass(frozen=True, slots=True)
class Report:
    root: Path
    findings: list[Finding]
    undecided: list[Finding] = field(default_factory=list)
    formats: dict[str, int] = field(default_factory=dict)
    """How many files of each format were read."""
    partial_files: int = 0
    kernels: int = 0
    launches: int = 0
    rules: list[RuleSummary] = field(default_factory=list)
    """Those that were chosen. `unchecked` names any that could not run."""
    scope: list[str] = field(default_factory=list)
    """The files and folders that were named, as absolute paths."""
    suppressed: int = 0
    baselined: int = 0
    mended: int = 0
    """How many findings of the baseline are gone."""
    inventory: list[KernelSummary] = field(default_factory=list)
    """The kernels. It and `local_limits` are filled only on request."""
    local_limits: dict[str, int] = field(default_factory=dict)
    """The bytes of local memory of each profile."""
    unread_files: int = 0
    """Those of which nothing could be read. They are not among the `partial_files`."""
    unchecked: list[Omission] = field(default_factory=list)
    profiles: list[str] = field(default_factory=list)
    """The names of the devices that the rules ran for."""

    @property
    def files(self) -> int:
        return sum(self.formats.values())

    @property
    def rules_run(self) -> set[str]:
        return {rule.id for rule in self.rules}.difference(self.left_out("rule"))

    def left_out(self, kind: str) -> list[str]:
        return [name for each in self.unchecked if each.kind == kind for name in each.names]

    def at_least(self, severity: str) -> list[Finding]:
        counted = SEVERITIES[SEVERITIES.index(severity) :]
        return [finding for finding in self.findings if finding.severity in counted]

    def file(self, location: Location) -> Path:
        return self.root / location.path

    def content(self, location: Location) -> bytes:
        """Empty if the file cannot be read."""
        file = self.file(location)
        try:
            return file.read_bytes() if file.is_file() else b""
        except OSError:
            return b""

    def shown(self, location: Location) -> str:
        return shown_path(self.file(location))

    def covers(self, path: str) -> bool:
        """Whether the audit was asked to look at all of this file or folder."""
        return covers(self.scope, self.root / path)


def covers(scope: Collection[str], place: Path) -> bool:
    return not {str(place), *map(str, place.parents)}.isdisjoint(scope)


class Tree(NamedTuple):
    """One side of a diff."""

    name: str
    root: Path
    """For a revision, the same folder in the checkout."""
    is_revision: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class Comparison(Report):
    """The changes between two trees. Its counts of files and kernels are those of the new one."""

    old: Tree
    new: Tree
    old_kernels: int
    contents: dict[tuple[str, bool], bytes] = field(repr=False)
    """Of the files that findings name, by path and `is_old`: a revision has none on disk."""

    def file(self, location: Location) -> Path:
        return (self.old if location.is_old else self.new).root / location.path

    def content(self, location: Location) -> bytes:
        return self.contents.get((location.path, bool(location.is_old)), b"")

    def shown(self, location: Location) -> str:
        path = shown_path(self.file(location))
        return f"{self.old.name}:{path}" if location.is_old and self.old.is_revision else path


class Refused(KernvetError):
    """A command cannot go on, since its input has faults."""

    def __init__(self, job: str, report: Report) -> None:
        errors = [f"{report.shown(f.at)}:{f.line}: {f.message} [{f.rule}]" for f in report.findings]
        self.headline, self.report = f"cannot {job}: the audit found faults", report
        first = next(((report.shown(f.at), f.line, f.column) for f in report.findings), ())
        super().__init__("\n".join([self.headline, *errors]), *first)
