"""Tells under which settings each file is read, from the rules file and the options."""

from collections.abc import Mapping, Sequence
from itertools import product, takewhile
from pathlib import Path

from kernvet.engine.errors import KernvetError
from kernvet.engine.globs import compile_globs
from kernvet.engine.ir.build import MACRO_HEAD, NO_SETTINGS, STANDARDS, Build
from kernvet.engine.paths import absolute, project_path, shown_path
from kernvet.engine.project import Project
from kernvet.engine.rules.ruleset import SourceGroup

_OWN_FOLDER = "$folder"
_NO_GROUP = SourceGroup(())


class Builds:
    def __init__(
        self, project: Project, groups: Sequence[SourceGroup], preludes_are_optional: bool = False
    ) -> None:
        """The old side of a diff has the new one's settings, and may be from before a prelude."""
        self.preludes_are_optional = preludes_are_optional
        self.root = project.root
        self.groups = [(compile_globs(group.globs), group) for group in groups]
        self.include = tuple(str(absolute(folder)) for folder in project.options.include)
        self.defines = dict(map(_macro, project.options.define))
        self.standards = tuple(map(_standard, project.options.std))

    def of(self, path: Path, format_: str) -> list[Build]:
        """The first group that matches applies. The options add to it, or override it."""
        if format_ != "opencl-c":
            return [NO_SETTINGS]
        name = project_path(path, self.root)
        group = next((g for globs, g in self.groups if globs.match_file(name)), _NO_GROUP)
        include = (*self.include, *(str(self._path(folder, path)) for folder in group.include))
        prelude = self._prelude(group, path)
        standards = dict.fromkeys(self.standards or group.std or [None])
        macro_sets = [dict(macros) | self.defines for macros in group.defines or [()]]
        return [
            Build(
                *(std, include, prelude, tuple(macros.items())),
                _variant(std if len(standards) > 1 else None, macros, macro_sets),
            )
            for std, macros in product(standards, macro_sets)
        ]

    def _path(self, written: str, source: Path) -> Path:
        first, _, rest = written.partition("/")
        return absolute(source.parent / rest if first == _OWN_FOLDER else self.root / written)

    def _prelude(self, group: SourceGroup, source: Path) -> tuple[str, ...]:
        """A file that is itself in the list gets only those before it."""
        listed = (self._path(written, source) for written in group.prelude)
        files = list(takewhile(lambda file: file != source, listed))
        if self.preludes_are_optional:
            files = [file for file in files if file.is_file()]
        for file in files:
            if not file.is_file():
                raise KernvetError(
                    f"`sources` gives {shown_path(source)} the prelude {shown_path(file)}, which"
                    f" is not a file; its paths start at {self.root}"
                )
        return tuple(map(str, files))


def _variant(
    std: str | None, macros: Mapping[str, str], all_sets: Sequence[Mapping[str, str]]
) -> str:
    """Only what differs between the builds."""
    differing = [
        f"{name}={value}"
        for name, value in macros.items()
        if any(other.get(name) != value for other in all_sets)
    ]
    return " ".join([std, *differing] if std else differing)


def _standard(given: str) -> str:
    if given.upper() not in STANDARDS:
        raise KernvetError(f"unknown --std '{given}'; choose from {', '.join(STANDARDS)}")
    return given.upper()


def _macro(given: str) -> tuple[str, str]:
    head, has_value, value = given.partition("=")
    if not MACRO_HEAD.fullmatch(head):
        raise KernvetError(f"-D takes NAME or NAME=VALUE, not '{given}'")
    return head, " ".join(value.splitlines()) if has_value else "1"
