"""The content of rule files, with their expressions still as text."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Final, TypeAlias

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


@dataclass(frozen=True, slots=True)
class Definition:
    head: Text
    name: str
    params: tuple[str, ...]
    body: Text


@dataclass(frozen=True, slots=True)
class RuleSource:
    id: Text
    keys: dict[str, Text]
    cases: dict[str, dict[str, Text]]
    """Variants of the rule, each with the keys in which it differs."""

    def expanded(self) -> dict[str, dict[str, Text]]:
        return {name: self.keys | keys for name, keys in (self.cases or {"": {}}).items()}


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


@dataclass(slots=True)
class RuleSet:
    """A rules file, with all that it extends merged in."""

    path: Path | None = None
    target: str | None = None
    exclude: list[str] = field(default_factory=list)
    sources: list[SourceGroup] = field(default_factory=list)
    devices: list[Device] = field(default_factory=list)
    mappings: dict[str, Table] = field(default_factory=dict)
    mapping_words: dict[str, dict[str, Text]] = field(default_factory=dict)
    """Where each key and value of a mapping was last written."""
    mapping_names: dict[str, Text] = field(default_factory=dict)
    definitions: dict[str, Definition] = field(default_factory=dict)
    builtin_mappings: tuple[str, ...] = ()
    replaced: dict[str, Definition] = field(default_factory=dict)
    """The built-in definitions whose places others have taken."""
    rules: dict[str, RuleSource] = field(default_factory=dict)
    diff_rules: dict[str, RuleSource] = field(default_factory=dict)
    suppress: list[SuppressEntry] = field(default_factory=list)
    time_limit: int = 60
    """The seconds that one rule or query may take."""
    mistakes: list[Diagnostic] = field(default_factory=list)
    """Kept for later, so that one run reports them together with those in expressions."""
