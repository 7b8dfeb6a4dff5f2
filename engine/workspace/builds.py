"""Tells under which settings each file is read, from the rules file and the options."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, cached_property
from itertools import product, takewhile
from pathlib import Path
from typing import Literal

from kernvet.engine.errors import KernvetError
from kernvet.engine.git import checkout_of
from kernvet.engine.globs import compile_globs
from kernvet.engine.ir.build import (
    ARCH,
    MACRO_HEAD,
    MACRO_NAME,
    NO_SETTINGS,
    STANDARDS,
    Build,
    version_of,
)
from kernvet.engine.paths import absolute, project_path, shown_path
from kernvet.engine.project import Project
from kernvet.engine.readers import CUDA_FORMATS
from kernvet.engine.rules.profiles import compiler_of
from kernvet.engine.rules.ruleset import Device, SourceGroup
from kernvet.engine.trust import OUTSIDE, is_within, outermost
from kernvet.engine.workspace.device_groups import DeviceGroups, Named
from kernvet.engine.workspace.embedded import for_each_string
from kernvet.engine.workspace.toolkits import toolkit_folders

_OWN_FOLDER = "$folder"
_NO_GROUP = SourceGroup(())


class Builds:
    def __init__(
        self,
        project: Project,
        groups: Sequence[SourceGroup],
        devices: Sequence[Device] = (),
        side: Literal["old", "new"] | None = None,
    ) -> None:
        """In a diff, devices share no reading, so that both sides have the same variants.

        The old side has the new one's settings, and may be from before a prelude.
        """
        self.root, self.may_guess = project.root, project.may_guess
        self.shares_readings, self.preludes_are_optional = side is None, side == "old"
        self.groups = [(compile_globs(group.globs), group) for group in groups]
        self.include = tuple(str(absolute(folder)) for folder in project.options.include)
        self.defines = dict(map(_macro, project.options.define))
        self.standards = tuple(map(_standard, project.options.std))
        self.archs = tuple(map(_arch, project.options.arch))
        self.undefine = tuple(map(_macro_name, project.options.undefine))
        self.folders = _open_folders(project)
        self.devices = [(device.name, compiler_of(device)) for device in devices]
        self._device_groups = DeviceGroups(self.devices)
        self.completed: Callable[[Path, list[Build]], list[Build]] = lambda _, builds: builds
        """Adds what hosts say to what the user states."""
        self._is_open_folder = cache(lambda f: is_within(f"{os.path.realpath(f)}/", self.folders))

    def of(self, path: Path, format_: str) -> list[Build]:
        if not self._is_open(path):
            return [Build(refusal=f"it is a link to a file that {OUTSIDE}")]
        if format_ in CUDA_FORMATS:
            return self._for_cuda(path)
        if format_ != "opencl-c":
            return [NO_SETTINGS]
        variants = self.completed(path, for_each_string(path, self._variants(path)))
        standards = {build.std for build in variants}
        return [
            each
            for build in variants
            for each in self._by_device(path, build, self._devices_for(build.std, standards))
        ]

    def _for_cuda(self, path: Path) -> list[Build]:
        archs = dict.fromkeys(self.archs or self._group(path).arch or [None])
        builds = self._variants(path, has_standard=False)
        return [
            replace(
                build,
                arch=arch,
                toolkit=self._toolkit,
                variant=f"{arch} {build.variant}".strip() if len(archs) > 1 else build.variant,
            )
            for arch, build in product(archs, builds)
        ]

    @cached_property
    def _toolkit(self) -> tuple[str, ...]:
        return toolkit_folders()

    def _group(self, path: Path) -> SourceGroup:
        name = project_path(path, self.root)
        return next((g for globs, g in self.groups if globs.match_file(name)), _NO_GROUP)

    def _is_open(self, path: Path) -> bool:
        if os.path.islink(path):  # noqa: PTH114 - speed
            return is_within(os.path.realpath(path), self.folders)
        return self._is_open_folder(str(path).rpartition("/")[0] or "/")

    def _variants(self, path: Path, has_standard: bool = True) -> list[Build]:
        """The first group that matches applies. The options add to it, or override it."""
        group = self._group(path)
        include = (*self.include, *(str(self._path(folder, path)) for folder in group.include))
        prelude = self._prelude(group, path)
        undefine = (*(name for name in group.undefine if name not in self.defines), *self.undefine)
        standards = dict.fromkeys(((self.standards or group.std) if has_standard else ()) or [None])
        macro_sets = [self._macros(macros, group) for macros in group.defines or [()]]
        assumed = [name for name in group.assumed if name not in map(_name, self.defines)]
        return [
            Build(
                *(std, include, prelude, tuple(macros.items())),
                _variant(std if len(standards) > 1 else None, macros, macro_sets),
                undefine,
                folders=self.folders,
                may_guess=self.may_guess,
                assumed=tuple(name for name in assumed if name in map(_name, macros)),
            )
            for std, macros in product(standards, macro_sets)
        ]

    def _macros(self, stated: Iterable[tuple[str, str]], group: SourceGroup) -> dict[str, str]:
        barred = () if self.may_guess else group.assumed
        return {head: value for head, value in stated if _name(head) not in barred} | self.defines

    def _devices_for(self, std: str | None, standards: set[str | None]) -> list[Named]:
        """A host picks a version that its device knows. If there is none, that must be reported."""
        chosen = []
        for name, compiler in self.devices:
            known = {s for s in standards if s is None or compiler.knows(version_of(s))}
            if std in (known or standards):
                chosen.append((name, compiler))
        return chosen

    def _by_device(self, path: Path, build: Build, devices: Sequence[Named]) -> Iterator[Build]:
        if not self.devices:
            yield build
            return
        if self.shares_readings:
            groups = self._device_groups.of(path, build, devices)
        else:
            groups = [(device,) for device in devices] or [()]
        for group in groups:
            names = [name for name, _ in group]
            variant = f"{build.variant} {', '.join(names)}" if len(groups) > 1 else build.variant
            others = tuple(name for name, _ in self.devices if name not in names)
            yield replace(build, variant=variant.strip(), devices=group, other_devices=others)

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


def _open_folders(project: Project) -> tuple[str, ...]:
    """Those whose files a report may quote: the project, and what the command line names.

    The current folder is the project only if no checkout or rules file says otherwise, since it
    may be one that holds other projects too.
    """
    named = {path if os.path.isdir(path) else path.parent for path in project.paths}  # noqa: PTH112
    folders = [*named, *(checkout_of(folder) or project.root for folder in named)]
    is_rules_folder = project.rules_path and absolute(project.rules_path).parent == project.root
    if checkout := checkout_of(project.root):
        folders.append(checkout)
    if is_rules_folder:
        folders.append(project.root)
    return outermost([*folders, *map(absolute, project.options.include)])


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


def _arch(given: str) -> str:
    if not ARCH.fullmatch(given):
        raise KernvetError(f"--arch takes a name such as sm_80 or gfx942, not '{given}'")
    return given


def _name(head: str) -> str:
    return head.partition("(")[0]


def _macro_name(given: str) -> str:
    if not MACRO_NAME.fullmatch(given):
        raise KernvetError(f"-U takes the name of a macro, not '{given}'")
    return given


def _macro(given: str) -> tuple[str, str]:
    head, has_value, value = given.partition("=")
    if not MACRO_HEAD.fullmatch(head):
        raise KernvetError(f"-D takes NAME or NAME=VALUE, not '{given}'")
    return head, " ".join(value.splitlines()) if has_value else "1"
