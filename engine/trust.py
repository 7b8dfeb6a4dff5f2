"""Which files a repository may make kernvet read.

Reports quote what was read. An `#include` or a link must not get a CI job's credentials quoted.
"""

import os
from collections.abc import Iterable
from pathlib import Path

SOURCE_SUFFIXES = frozenset(
    """.c .cc .cir .cl .clh .clcpp .cpp .cu .cuh .cxx .def .h .hh .hip .hpp .hxx .inc .incl .inl
    .ipp .ll .mlir .ocl .opencl .spv .spvasm .spvasm32 .spvasm64 .tcc .tpl .tpp""".split()
)

NOT_SOURCE = "is not named as source code, and is hidden or outside this file's folder"
OUTSIDE = "lies outside the project; name its folder on the command line, as with -I"


def objection_to(header: str | Path, source: Path, folders: Iterable[str]) -> str | None:
    """Why the file `source` may not include `header`. Headers in its own folder it always may."""
    if not is_source(header, source):
        return NOT_SOURCE
    is_allowed = is_within(os.path.realpath(header), [*folders, os.path.realpath(source.parent)])
    return None if is_allowed else OUTSIDE


def is_within(path: str, folders: Iterable[str]) -> bool:
    return any(path.startswith(folder.rstrip(os.sep) + os.sep) for folder in folders)


def outermost(folders: Iterable[Path]) -> tuple[str, ...]:
    """With links followed, and without those that others hold."""
    kept: list[str] = []
    for folder in sorted(set(map(os.path.realpath, folders))):
        if not is_within(folder, kept):
            kept.append(folder)
    return tuple(kept)


def is_source(path: str | Path, beside: Path) -> bool:
    """Whether the file `beside` may lead to `path`, with all links followed."""
    try:
        target, folder = Path(path).resolve(), beside.parent.resolve()
    except (OSError, RuntimeError):
        return False
    if target.suffix.lower() in SOURCE_SUFFIXES:
        return True
    is_below = target.is_relative_to(folder)
    return is_below and not any(part.startswith(".") for part in target.relative_to(folder).parts)


def is_yaml(path: Path) -> bool:
    """Whether a rules file may lead to `path`, with all links followed."""
    return os.path.realpath(path).lower().endswith((".yaml", ".yml"))
