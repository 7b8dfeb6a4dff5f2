"""Tells which files are hosts, and how each is parsed."""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import cache, cached_property
from itertools import groupby
from pathlib import Path

from kernvet.engine.ir.build import Build
from kernvet.engine.proximity import nearest
from kernvet.engine.readers import c_sources
from kernvet.engine.readers.c_headers import headers_of
from kernvet.engine.readers.c_text import inclusions_in
from kernvet.engine.readers.neighbours import Neighbourhood
from kernvet.engine.workspace.hosts.compile_commands import CompileCommands
from kernvet.engine.workspace.parts import parts_of_c

_HEADERS = (".h", ".hh", ".hpp", ".hxx")
_SDK_FOLDERS = ("CL", "OpenCL")
_SDK_HEADER = re.compile(r"(?:cl|cl2|opencl|cl_\w+)\.h(?:pp)?")
_TYPES = ("cl_kernel", "cl::Kernel", "cl::Program", "cl::make_kernel", "cl::compatibility")
_BINDINGS = ("cl.hpp", "cl2.hpp", "opencl.hpp")
_PYOPENCL = re.compile(rb"pyopencl\b(?<!\wpyopencl)")
_FIXED_CONSTANTS = {
    "CL_SUCCESS",
    "CL_TRUE",
    "CL_FALSE",
    "CL_CALLBACK",
    "CL_API_CALL",
    "CL_API_ENTRY",
    "CL_HPP_",
}


def hosts_among(texts: Mapping[Path, bytes], api: Collection[str]) -> list[Path]:
    """Those that mention the API, or include a header that does. No other file is parsed."""
    patterns = _any_of([*_TYPES, *_BINDINGS, *api])
    python = {path for path in texts if path.suffix.lower() == ".py"}
    in_c = {path: text for path, text in texts.items() if not (path in python or _is_of_sdk(path))}
    found = {path for path, text in in_c.items() if any(each.search(text) for each in patterns)}
    if headers := {path.name for path in found if path.suffix in _HEADERS}:
        for path in (path for path in in_c if path.suffix not in _HEADERS):
            if any(each.name.rpartition("/")[2] in headers for each in inclusions_in(in_c[path])):
                found.add(path)
    found -= parts_of_c(found, in_c, named=())
    return sorted(found | {path for path in python if _PYOPENCL.search(texts[path])})


def _any_of(words: Collection[str]) -> list[re.Pattern[bytes]]:
    """One for each start, mostly `cl`, since `re` is quick only to skip to a literal prefix."""
    starts = groupby(sorted(map(os.fsencode, words)), key=lambda word: word[:2])
    return [
        re.compile(b"|".join(rb"%s\b(?<!\w%s)" % (word, word) for word in map(re.escape, alike)))
        for _, alike in starts
    ]


def _is_of_sdk(path: Path) -> bool:
    return path.parts[-2] in _SDK_FOLDERS and bool(_SDK_HEADER.fullmatch(path.name))


class HostBuilds:
    def __init__(
        self,
        texts: Mapping[Path, bytes],
        base: Build,
        commands: CompileCommands,
        calls: Collection[str],
    ) -> None:
        """`base` has what the command line says. `calls` names the functions that matter."""
        self.texts, self.base, self.commands, self.calls = texts, base, commands, calls
        self._read, self._outside = cache(self._header), cache(self._folder_outside)
        self._names = cache(c_sources.opencl_names)

    def of(self, path: Path) -> list[Build]:
        """Without a compile database, a second build defines the macros that guard calls."""
        stated = self.commands.build_of(path, self.base.folders)
        build = stated or Build()
        include = [*self.base.include, *build.include]
        text = self._read(str(path)) or b""
        headers = headers_of(str(path), text, include, self._read, self._guess)
        used, defined = zip(*map(self._names, headers.texts.values()), strict=True)
        own = _FIXED_CONSTANTS.union(*defined, dict(build.defines))
        constants = sorted(set().union(*used) - own)
        include += headers.guessed
        defines = (*zip(constants, map(str, c_sources.PLACEHOLDERS), strict=False), *build.defines)
        build = replace(build, include=tuple(include), defines=defines, folders=self.base.folders)
        calls = () if stated else c_sources.calls_in(text, self.calls)
        guards = sorted({name for call in calls for name in call.macros} - own - {*constants})
        with_guards = replace(build, defines=(*defines, *((name, "1") for name in guards)))
        return [build, with_guards] if guards else [build]

    def _header(self, path: str) -> bytes | None:
        if path in self._by_name[path.rpartition("/")[2]]:
            return self.texts[Path(path)]
        is_file = os.path.isfile(path) and not _is_of_sdk(Path(path))  # noqa: PTH113
        return self._around.text(path) if is_file else None

    def _guess(self, name: str, includer: str) -> str | None:
        named = self._by_name[name.rpartition("/")[2]]
        fitting = nearest(includer, (path for path in named if path.endswith(f"/{name}")))
        return fitting[0].removesuffix(f"/{name}") if fitting else self._outside(name)

    def _folder_outside(self, name: str) -> str | None:
        """In the rest of the project, which matters when only a part of it is audited."""
        return self._around.folder_with(name) if Path(name).suffix and ".." not in name else None

    @cached_property
    def _around(self) -> Neighbourhood:
        top = os.path.commonpath({path.parent for path in self.texts})
        return Neighbourhood(Path(top, "host.c"), self.base.folders)

    @cached_property
    def _by_name(self) -> dict[str, set[str]]:
        paths = defaultdict(set)
        for path in self.texts:
            if not _is_of_sdk(path):
                paths[path.name].add(str(path))
        return paths
