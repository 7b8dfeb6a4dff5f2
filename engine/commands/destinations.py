"""Refuses, before any work, an output that would replace something that kernvet reads."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from kernvet.engine.errors import KernvetError
from kernvet.engine.output import is_stream
from kernvet.engine.project import Project
from kernvet.engine.readers import FORMATS, HOST_FORMATS, unsupported
from kernvet.engine.readers.c_headers import headers_of
from kernvet.engine.rules.loading import load_rules
from kernvet.engine.trust import SOURCE_SUFFIXES
from kernvet.engine.workspace.builds import Builds
from kernvet.engine.workspace.discovery import find_files
from kernvet.engine.workspace.inputs import text_of

_SOURCES = (*FORMATS, *HOST_FORMATS, *unsupported.LANGUAGES, *SOURCE_SUFFIXES)
_KINDS = {
    **dict.fromkeys(_SOURCES, "a source file"),
    **dict.fromkeys((".yaml", ".yml"), "a rules file or a profile"),
}
_DATABASE_PARTS = ("", "-wal", "-shm", "-journal", "/kernvet.sqlite", "/stamp")
_GENERATOR = slice(8, 12)


def check_output(output: Path, project: Project | None, others: Sequence[Path], makes: str) -> None:
    """`others` are more files that the command uses, and `makes` the extension of what it writes.

    A file with that extension may be an earlier output, so it is kept only if it is an input.
    """
    if str(output) == "-" or is_stream(output):
        return
    named = [*others, *(_named_inputs(project) if project else ())]
    if any(_is_same(output, path) for path in named):
        kind: str | None = "in use by this command"
    else:
        kind = _kind(output, project, makes) if os.path.isfile(output) else None  # noqa: PTH113
    if kind:
        raise KernvetError(f"{output} is {kind} and would be overwritten; choose another name")


def _kind(output: Path, project: Project | None, makes: str) -> str | None:
    target = output.resolve()
    for extension in output.suffix.lower(), target.suffix.lower():
        if extension in _KINDS and extension != makes:
            return _KINDS[extension]
    header = _header(target)
    if header.startswith(b"SQLite format 3\0"):
        return "a database"
    # Emitting a folder also audits what was emitted into it before. Those name no generator.
    is_rebuilt = target.suffix == ".spv" and header[_GENERATOR] == bytes(4)
    if project and not is_rebuilt and any(_is_same(output, path) for path in _inputs(project)):
        return "an input"
    return None


def _header(path: Path) -> bytes:
    with suppress(OSError), path.open("rb") as file:
        return file.read(16)
    return b""


def _is_same(one: Path, other: Path) -> bool:
    try:
        return one.samefile(other) and not one.is_dir()
    except OSError:
        return os.path.realpath(one) == os.path.realpath(other)


def _named_inputs(project: Project) -> Iterator[Path]:
    yield from project.paths
    yield from filter(None, [project.rules_path])
    yield from filter(os.path.lexists, map(Path, project.options.profiles))
    yield from (Path(f"{project.database}{part}") for part in _DATABASE_PARTS)


def _inputs(project: Project) -> Iterator[Path]:
    """A header may have any name, so the lines that include one are followed."""
    ruleset = load_rules(project.rules_path, project.options.profiles)
    yield from ruleset.files
    builds = Builds(project, ruleset.sources, side="old")
    read = cache(_header_text)
    for path, format_ in find_files(project.paths, project.root, ruleset.exclude).items():
        yield path
        for build in builds.of(path, format_) if format_ == "opencl-c" else ():
            for file in str(path), *build.prelude:
                yield from map(Path, headers_of(file, read(file) or b"", build.include, read).texts)


def _header_text(path: str) -> bytes | None:
    return text_of(os.path.realpath(path)) if os.path.isfile(path) else None  # noqa: PTH113
