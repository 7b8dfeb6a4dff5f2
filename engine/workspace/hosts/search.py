"""Tells which files are hosts, and how each is parsed."""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

from kernvet.engine.ir.build import Build
from kernvet.engine.proximity import nearest
from kernvet.engine.readers import c_sources
from kernvet.engine.readers.neighbours import Neighbourhood
from kernvet.engine.workspace.hosts.compile_commands import CompileCommands
from kernvet.engine.workspace.inputs import text_of

_HEADERS = (".h", ".hh", ".hpp", ".hxx")
_SDK_FOLDERS = ("CL", "OpenCL")
_SDK_HEADER = re.compile(r"(?:cl|cl2|opencl|cl_\w+)\.h(?:pp)?")
_TYPES = ("cl_kernel", "cl::Kernel", "cl::Program", "cl::make_kernel", "cl::compatibility")
_BINDINGS = ("cl.hpp", "cl2.hpp", "opencl.hpp")
_PYTHON_WORDS = ("pyopencl",)
_FIXED_CONSTANTS = {
    "CL_SUCCESS",
    "CL_TRUE",
    "CL_FALSE",
    "CL_CALLBACK",
    "CL_API_CALL",
    "CL_API_ENTRY",
    "CL_HPP_",
}


class _Scan(NamedTuple):
    includes: Sequence[str]
    constants: set[str]
    own_names: set[str]


def hosts_among(files: Mapping[Path, str], api: Collection[str]) -> dict[Path, str]:
    """Those that mention the API, or include a header that does. Others do not come to a parser."""
    in_c, in_python = _any_of([*_TYPES, *_BINDINGS, *api]), _any_of(_PYTHON_WORDS)
    own = {path: format_ for path, format_ in files.items() if not _is_of_sdk(path)}
    found = {path for path in own if path.suffix in _HEADERS and in_c.search(text_of(path))}
    headers, included = {path.name for path in found}, set[str]()
    for path in (path for path in own if path.suffix not in _HEADERS):
        text = text_of(path)
        mentions = (in_python if own[path] == "python" else in_c).search(text)
        names = c_sources.included_names(text) if mentions or headers else ()
        wanted = {name.rpartition("/")[2] for name in names}
        if mentions or wanted & headers:
            found.add(path)
            included |= wanted - {path.name}
    # What another host includes is read there.
    return {path: own[path] for path in sorted(found) if path.name not in included}


def _any_of(words: Collection[str]) -> re.Pattern[bytes]:
    """Python's `re` skips quickly to what all words start with, which is mostly `cl`."""
    escaped = (re.escape(os.fsencode(word)) for word in sorted(words))
    return re.compile(b"|".join(rb"%s\b(?<!\w%s)" % (word, word) for word in escaped))


def _is_of_sdk(path: Path) -> bool:
    return path.parts[-2] in _SDK_FOLDERS and bool(_SDK_HEADER.fullmatch(path.name))


class HostBuilds:
    def __init__(
        self,
        files: Collection[Path],
        base: Build,
        commands: CompileCommands,
        calls: Collection[str],
    ) -> None:
        """`base` has what the command line says. `calls` names the functions that matter."""
        self.files, self.base, self.commands, self.calls = files, base, commands, calls
        self._scan = cache(_scan)
        self._found_around = cache(self._header_around)

    def of(self, path: Path) -> list[Build]:
        """Without a compile database, a second build defines the macros that guard calls."""
        stated = self.commands.build_of(path, self.base.folders)
        build = stated or Build()
        include = [*self.base.include, *build.include]
        scans = list(self._closure(path, include))
        own = _FIXED_CONSTANTS.union(*(scan.own_names for scan in scans), dict(build.defines))
        constants = sorted(set().union(*(scan.constants for scan in scans)) - own)
        defines = (*zip(constants, map(str, c_sources.PLACEHOLDERS), strict=False), *build.defines)
        build = replace(build, include=tuple(include), defines=defines, folders=self.base.folders)
        calls = () if stated else c_sources.calls_in(text_of(path), self.calls)
        guards = sorted({name for call in calls for name in call.macros} - own - {*constants})
        with_guards = replace(build, defines=(*defines, *((name, "1") for name in guards)))
        return [build, with_guards] if guards else [build]

    def _closure(self, path: Path, include: list[str]) -> Iterator[_Scan]:
        """Of the file and its headers. The folders of those that it would miss go to `include`."""
        seen = set(pending := [str(path)])
        for file in pending:
            yield (scan := self._scan(file))
            for name in scan.includes:
                header = self._find(name, file, include)
                if header and header not in seen:
                    seen.add(header)
                    pending.append(header)

    def _find(self, name: str, includer: str, include: list[str]) -> str | None:
        named = self._by_name[Path(name).name]
        for folder in (includer.rpartition("/")[0], *include):
            if (place := os.path.normpath(f"{folder}/{name}")) in named or self._is_around(place):
                return place
        fitting = [path for path in named if path.endswith(f"/{name}")]
        for place in nearest(includer, fitting or self._found_around(name))[:1]:
            include.append(place.removesuffix(f"/{name}"))
            return place
        return None

    def _is_around(self, path: str) -> bool:
        is_file = os.path.isfile(path) and not _is_of_sdk(Path(path))  # noqa: PTH113
        return is_file and self._around.text(path) is not None

    def _header_around(self, name: str) -> list[str]:
        """In the rest of the project, which matters when only a part of it is audited."""
        folder = self._around.folder_with(name) if Path(name).suffix and ".." not in name else None
        return [place] if folder and self._is_around(place := f"{folder}/{name}") else []

    @cached_property
    def _around(self) -> Neighbourhood:
        top = os.path.commonpath({path.parent for path in self.files})
        return Neighbourhood(Path(top, "host.c"), self.base.folders)

    @cached_property
    def _by_name(self) -> dict[str, set[str]]:
        paths = defaultdict(set)
        for path in self.files:
            if not _is_of_sdk(path):
                paths[path.name].add(str(path))
        return paths


def _scan(path: str) -> _Scan:
    text = text_of(path)
    constants, own = c_sources.opencl_constants(text)
    return _Scan(c_sources.included_names(text), constants, own | c_sources.macro_names(text))
