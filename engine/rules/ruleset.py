"""The content of rule files, with their expressions still as text."""

from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Final, TypeAlias

from kernvet.engine.ir.build import LaunchSize
from kernvet.engine.rules.diagnostics import Diagnostic, Span, Text
from kernvet.engine.rules.document import Scalar
from kernvet.engine.rules.suppress import SuppressEntry

BUILTIN: Final = Path(__file__).parents[2] / "rules.yaml"
HELPERS: Final = Path(__file__).with_name("helpers")
TARGETS: Final = ("opencl", "vulkan")
LONGEST_TIME_LIMIT: Final = 3600

Table: TypeAlias = Scalar | tuple["Table", ...] | dict[str, "Table"]


def is_builtin(span: Span) -> bool:
    return span.path == str(BUILTIN) or span.path.startswith(f"{HELPERS}/")


@dataclass(frozen=True, slots=True, eq=False)
class Definition:
    head: Text
    name: str
    params: tuple[str, ...]
    body: Text

    @property
    def is_helper(self) -> bool:
        """A rules file may use one, but a definition of the same name does not replace it."""
        return self.head.span.path.startswith(f"{HELPERS}/")


@dataclass(frozen=True, slots=True)
class Steps:
    """The value of the key `steps`."""

    key: Text
    items: tuple[dict[str, Text], ...]


@dataclass(frozen=True, slots=True)
class RuleSource:
    id: Text
    keys: dict[str, Text | Steps]
    cases: dict[str, dict[str, Text | Steps | None]]
    """Variants of the rule, each with the keys in which it differs. `None` leaves one out."""

    def expanded(self) -> dict[str, dict[str, Text]]:
        """The keys of each case, but for `steps`."""
        return {
            name: {key: text for key, text in (self.keys | keys).items() if isinstance(text, Text)}
            for name, keys in (self.cases or {"": {}}).items()
        }

    def steps(self, case: str) -> Steps | None:
        steps = (self.keys | self.cases.get(case, {})).get("steps")
        return steps if isinstance(steps, Steps) else None

    def texts(self) -> Iterator[Text]:
        for case, keys in self.expanded().items():
            yield from keys.values()
            if steps := self.steps(case):
                yield steps.key
                yield from (text for step in steps.items for text in step.values())


@dataclass(frozen=True, slots=True)
class Device:
    name: str
    limits: dict[str, int]
    extensions: tuple[str, ...] | None = None
    profile: str | None = None
    """`FULL_PROFILE` or `EMBEDDED_PROFILE`."""
    opencl_c_version: int | None = None
    features: tuple[str, ...] | None = None
    macros: tuple[tuple[str, str], ...] = ()


@dataclass(frozen=True, slots=True)
class SourceGroup:
    """How some OpenCL C files are built. Each `std` is read with each set of `defines`."""

    globs: tuple[str, ...]
    include: tuple[str, ...] = ()
    prelude: tuple[str, ...] = ()
    std: tuple[str, ...] = ()
    defines: tuple[tuple[tuple[str, str], ...], ...] = ()
    undefine: tuple[str, ...] = ()
    assumed: tuple[str, ...] = ()
    span: Span | None = None
    arch: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class LaunchGroup:
    """How the kernels of some files are launched."""

    globs: tuple[str, ...]
    size: LaunchSize
    span: Span


@dataclass(slots=True)
class RuleSet:
    """A rules file, with all that it extends merged in."""

    path: Path | None = None
    files: list[Path] = field(default_factory=list)
    """All that were merged."""
    target: str | None = None
    exclude: list[str] = field(default_factory=list)
    sources: list[SourceGroup] = field(default_factory=list)
    launches: list[LaunchGroup] = field(default_factory=list)
    devices: list[Device] = field(default_factory=list)
    mappings: dict[str, Table] = field(default_factory=dict)
    mapping_words: dict[str, dict[str, Text]] = field(default_factory=dict)
    """Where each key and value of a mapping was last written."""
    mapping_names: dict[str, Text] = field(default_factory=dict)
    definitions: dict[str, Definition] = field(default_factory=dict)
    builtin_mappings: tuple[str, ...] = ()
    replaced: dict[str, Definition] = field(default_factory=dict)
    """The public definitions whose places others have taken."""
    helpers: dict[str, Definition] = field(default_factory=dict)
    rules: dict[str, RuleSource] = field(default_factory=dict)
    originals: dict[str, RuleSource] = field(default_factory=dict)
    """The built-in rules as they stand, and likewise `diff_originals`."""
    diff_originals: dict[str, RuleSource] = field(default_factory=dict)
    diff_rules: dict[str, RuleSource] = field(default_factory=dict)
    suppress: list[SuppressEntry] = field(default_factory=list)
    compile_commands: str | None = None
    """From the project's root."""
    time_limit: int = 60
    """The seconds that one rule or query may take."""
    mistakes: list[Diagnostic] = field(default_factory=list)
    """Kept for later, so that one run reports them together with those in expressions."""

    def definition(self, name: str, used_at: Span) -> Definition | None:
        """Built-in expressions see the helpers first, so that no name is taken by accident."""
        if is_builtin(used_at) and name in self.helpers:
            return self.helpers[name]
        return None if name in self.mappings else self.definitions.get(name)

    def copy(self) -> "RuleSet":
        """With lists and dicts of its own, into which more files can be merged."""
        return RuleSet(*(copy(getattr(self, each.name)) for each in fields(self)))

    def for_diff(self) -> "RuleSet":
        return replace(self, rules=self.diff_rules, originals=self.diff_originals)
