"""Matches the programs of hosts with the project's OpenCL C files, and tells how to build those."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from functools import cache
from glob import escape
from pathlib import Path
from typing import Final

from kernvet.engine.ir.build import Build, LaunchSize
from kernvet.engine.ir.hosts import (
    HOLE,
    Handle,
    HostLaunch,
    Match,
    Program,
    SourceFile,
    SourceString,
)
from kernvet.engine.paths import project_path
from kernvet.engine.proximity import nearest
from kernvet.engine.trust import is_within
from kernvet.engine.workspace.embedded import holder_of
from kernvet.engine.workspace.hosts.options import program_options
from kernvet.engine.workspace.hosts.signatures import Signatures, is_fixed
from kernvet.engine.workspace.hosts.strings import Strings
from kernvet.engine.workspace.inputs import text_of

_MOST_BUILDS: Final = 4
"""Of one file. Its further programs are matched with these."""
_MOST_LAUNCHES: Final = 8
"""Of one kernel. One of unknown sizes stands for the rest."""


class Matcher:
    def __init__(self, root: Path, files: Collection[str], folders: Sequence[str]) -> None:
        self.root, self.folders, self._strings = root, folders, Strings(files)
        self.files = {*files} - self._strings.holders
        self.builds: dict[str, dict[Build, list[LaunchSize]]] = defaultdict(dict)
        """By file, with their launches."""
        self._signatures = cache(lambda path: Signatures(self._strings.text(path) or text_of(path)))
        self._program, self.match = cache(self._add_program), cache(self._match)

    def _find(self, source: SourceFile | SourceString | None, host: str) -> str | None:
        """A host's working folder is unknown, so the end of a path must do."""
        if not isinstance(source, SourceFile):
            return self._strings.at(source) if source else None
        parts = escape(source.name.replace("\\", "/")).replace(HOLE, "*").split("/")
        if os.path.normpath(beside := Path(host).parent / source.name) in self.files:
            return os.path.normpath(beside)
        for start in range(len(parts)):
            pattern = "/".join(["*", *parts[start:]])
            if found := [path for path in self.files if fnmatchcase(path, pattern)]:
                [best, *others] = nearest(host, found)
                return None if others else best
        return None

    def _add_program(self, program: Program, host: str) -> tuple[list[str], str | None, bool]:
        """Gives its files, what their readings are known by, and whether it is known whole."""
        found = [self._find(source, host) for source in program.sources]
        files, options = list(dict.fromkeys(filter(None, found))), program_options(program.options)
        has_strings = any(isinstance(source, SourceString) for source in program.sources)
        words = set().union(*(self._signatures(file).words for file in files))
        may_use_all = has_strings or any(self._signatures(file).hides_names for file in files)
        used = words.union(*(value.split() for _, value in options.defines))
        defines = tuple(d for d in options.defines if may_use_all or d[0].partition("(")[0] in used)
        starts = [*_working_folders(program.sources, found), Path(host).parent, self.root]
        include = tuple(self._folders(options.include, starts)) if may_use_all else ()
        flags = [f"-cl-std={options.std}"] * bool(options.std)
        flags += [f"-D{name}={value}" for name, value in defines]
        flags += [f"-U{name}" for name in options.undefine]
        key: str | None = " ".join([*flags, *self._strings.marks(files)])
        for position, file in enumerate(files):
            prelude = () if has_strings else tuple(files[:position])
            build = Build(
                *(options.std, include, prelude, defines),
                undefine=options.undefine,
                run_time_macros=tuple(name for name in options.run_time_macros if name in used),
                host_options=key,
            )
            if build in self.builds[file] or len(self.builds[file]) < _MOST_BUILDS:
                self.builds[file].setdefault(build, [])
            else:
                return files, None, False
        return files, key, options.is_whole and all(found)

    def _folders(self, written: Iterable[str], starts: Sequence[Path]) -> Iterator[str]:
        for name in written:
            places = (os.path.normpath(start / name) for start in starts)
            inside = (p for p in places if is_within(os.path.realpath(p) + "/", self.folders))
            yield from list(filter(os.path.isdir, inside))[:1]

    def _files_of(self, handle: Handle) -> tuple[list[str], str | None, bool]:
        """Those of an unknown program are the nearest that define such a kernel."""
        host = handle.place.header or ""
        files, key, is_whole = self._program(handle.program, host)
        is_named = any(handle.name in self._signatures(file).words for file in files)
        if files and (is_named or all(self._find(each, host) for each in handle.program.sources)):
            return files, key, is_whole
        unclaimed = [*self.files, *self._strings.unbuilt]
        defining = (file for file in unclaimed if handle.name in self._signatures(file).is_plain)
        files = nearest(host, defining)
        if len(files) != 1 or files[0] not in self.files:
            return files, None, False
        guessed = Program((SourceFile(files[0]),), handle.program.options)
        return files, self._program(guessed, host)[1], False

    def _match(self, handle: Handle) -> Match:
        files, key, is_exact = self._files_of(handle)
        signatures = [*map(self._signatures, files)]
        # Files that were found by the kernel's name are alternatives, and not one program.
        programs = [signatures] if key is not None else [[each] for each in signatures]
        return Match(
            tuple(project_path(Path(holder_of(file)), self.root) for file in files) or None,
            key,
            is_exact and not any(map(self._strings.has_holes, files)),
            bool(files and handle.name) and all(is_fixed(handle.name or "", p) for p in programs),
        )

    def add_launch(self, launch: HostLaunch) -> None:
        """Which of several kernels is launched may go with its sizes, so those are left unknown."""
        is_single = len({handle.name for handle in launch.handles}) == 1
        for handle in (handle for handle in launch.handles if handle.name):
            files, key, _ = self._files_of(handle)
            is_sure = is_single and (key is not None or len(files) == 1)
            size = _size_of(launch, handle.name or "") if is_sure else LaunchSize(handle.name or "")
            for file in files:
                builds = self.builds[file] = self.builds[file] or {Build(): []}
                for build, sizes in builds.items():
                    if key in (None, build.host_options):
                        is_full = sum(s.kernel == size.kernel for s in sizes) >= _MOST_LAUNCHES
                        sizes.append(LaunchSize(size.kernel) if is_full else size)

    def add_program(self, program: Program, host: str) -> None:
        self._program(program, host)


def _working_folders(sources: Sequence[object], found: Sequence[str | None]) -> Iterator[Path]:
    """Those from which the host's names for its files are right."""
    for source, path in zip(sources, found, strict=True):
        name = f"/{os.path.normpath(source.name)}" if isinstance(source, SourceFile) else None
        if name and path and path.endswith(name):
            yield Path(path.removesuffix(name))


def _size_of(launch: HostLaunch, kernel: str) -> LaunchSize:
    by_index = defaultdict(set)
    for argument in launch.arguments:
        number = argument.size if argument.passing == "local" else argument.constant
        by_index[argument.index].add((argument.passing == "value", number))
    known = sorted(
        (index, is_scalar, number)
        for index, [(is_scalar, number), *others] in by_index.items()
        if index is not None and number is not None and not others and launch.is_complete
    )
    return LaunchSize(
        *(kernel, launch.block, launch.grid, launch.is_rounded_up),
        scalars=tuple((index, number) for index, is_scalar, number in known if is_scalar),
        buffers=tuple((index, number) for index, is_scalar, number in known if not is_scalar),
    )
