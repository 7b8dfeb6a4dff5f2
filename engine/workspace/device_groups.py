"""Tells which devices see the same code in a file, without preprocessing it.

Devices are kept apart if the file, or any header that it might include, mentions a macro on which
they differ. That is more often than needed, and never less.
"""

import os
import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from kernvet.engine.ir.build import Build, version_of
from kernvet.engine.ir.compiler import Compiler
from kernvet.engine.workspace.inputs import text_of

Named = tuple[str, Compiler]

_SPLICE = re.compile(rb"\\[ \t]*\r?\n")
_PRAGMA = re.compile(rb"#[ \t]*pragma[ \t]+OPENCL[ \t]+EXTENSION[ \t]+\w+")
_INCLUDE = re.compile(
    rb'#(?:\s|/\*.*?\*/)*+(?:include|include_next|import)\b\s*+(?:["<]([^">\n\0]+))?'
)
_PASTED = re.compile(rb"(?:cl_|__opencl_c_)\w*+\s*+##")


class _Mentions(NamedTuple):
    macros: frozenset[str]
    headers: Sequence[str]


class DeviceGroups:
    def __init__(self, devices: Sequence[Named]) -> None:
        tables = [_predefined(compiler, None) for _, compiler in devices]
        names = {name for table in tables for name in table}
        self._macros = frozenset(n for n in names if len({t.get(n) for t in tables}) > 1)
        self._of_file = cache(self._scan_file)

    def of(self, path: Path, build: Build, devices: Sequence[Named]) -> list[tuple[Named, ...]]:
        if len({compiler for _, compiler in devices}) < 2:
            return [tuple(devices)]
        mentioned = sorted(self._mentioned(path, build))
        groups: defaultdict[object, list[Named]] = defaultdict(list)
        for name, compiler in devices:
            values = _predefined(compiler, build.std)
            groups[tuple(map(values.get, mentioned))].append((name, compiler))
        return list(map(tuple, groups.values()))

    def _mentioned(self, path: Path, build: Build) -> set[str]:
        macros = set(self._scan(os.fsencode(" ".join(v for _, v in build.defines))).macros)
        pending = [str(path), *build.prelude]
        seen = set(map(os.path.realpath, pending))
        while pending:
            mentions = self._of_file(file := pending.pop())
            macros |= mentions.macros
            for folder in (str(Path(file).parent), *build.include):
                for header in (f"{Path(folder, name)}" for name in mentions.headers):
                    if (real := os.path.realpath(header)) not in seen:
                        seen.add(real)
                        pending.append(header)
        return macros

    def _scan_file(self, path: str) -> _Mentions:
        return self._scan(text_of(os.path.realpath(path)))

    def _scan(self, text: bytes) -> _Mentions:
        text = _PRAGMA.sub(b"", _SPLICE.sub(b"", text))
        headers = _INCLUDE.findall(text)
        # A name that macros put together could be any.
        if not all(headers) or _PASTED.search(text):
            return _Mentions(self._macros, ())
        macros = frozenset(name for name in self._macros if name.encode() in text)
        return _Mentions(macros, list(map(os.fsdecode, headers)))


def _predefined(compiler: Compiler, std: str | None) -> dict[str, str]:
    """By name alone. A macro's parameters count as part of its value."""
    macros = compiler.predefined(version_of(std) if std else compiler.version)
    return {head.partition("(")[0]: f"{head} {value}" for head, value in macros.items()}
