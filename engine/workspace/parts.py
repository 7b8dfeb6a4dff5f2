"""Tells which files are only parts of others, and so are not read alone."""

import os
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Final

from kernvet.engine.ir.build import Build
from kernvet.engine.proximity import nearest
from kernvet.engine.readers.c_text import has_kernel, inclusions_in, is_conditional
from kernvet.engine.workspace.inputs import text_of

REASON: Final = "on its own; it is read where other files include or prepend it"


def parts_of_c(
    files: Collection[Path], texts: Mapping[Path, bytes], named: Collection[Path]
) -> set[Path]:
    """Of C, C++ and CUDA, whose include folders are unknown. `texts` has the headers too."""
    by_name = defaultdict(list)
    for path in texts if files else ():
        by_name[path.name].append(str(path))

    def included_by(path: Path) -> Iterator[Path]:
        for offset, name, _, quoter in inclusions_in(text := texts[path]):
            beside = Path(os.path.normpath(path.parent / name))
            fitting = (each for each in by_name[beside.name] if each.endswith(f"/{name}"))
            found = [beside] if beside in texts else nearest(str(path), fitting)
            if len(found) == 1 and not (quoter or is_conditional(text, offset)):
                yield Path(found[0])

    return _only_included(files, named, included_by)


def parts_of_opencl_c(builds: Mapping[Path, Sequence[Build]], named: Collection[Path]) -> set[Path]:
    """A file that has a kernel is a part only if an `#include` surely reaches it."""
    text, by_name = cache(text_of), {str(path): path for path in builds}

    def included_by(path: Path) -> Iterator[Path]:
        for name, is_sure in _wanted(path, text(path), builds[path]):
            if (part := by_name.get(name)) and (is_sure or not has_kernel(text(part))):
                yield part

    return _only_included(builds, named, included_by)


def _wanted(path: Path, text: bytes, builds: Sequence[Build]) -> Iterator[tuple[str, bool]]:
    """The paths that it may include or prepend, and whether it surely does."""
    if any(build.refusal for build in builds):
        return
    yield from ((name, False) for build in builds for name in build.prelude)
    folders = dict.fromkeys([str(path.parent), *(f for build in builds for f in build.include)])
    for offset, name, _, quoter in inclusions_in(text):
        if quoter:
            yield f"{path.parent}/{name.rpartition('/')[2]}", False
        else:
            places = (os.path.normpath(f"{folder}/{name}") for folder in folders)
            if place := next(filter(os.path.isfile, places), None):
                yield place, not is_conditional(text, offset)


def _only_included(
    files: Collection[Path], named: Collection[Path], included_by: Callable[[Path], Iterable[Path]]
) -> set[Path]:
    """Those that are read as parts of others. Files that only include each other are all read."""
    edges = cache(lambda path: set(included_by(path)) - {path})

    def below(tops: Iterable[Path]) -> set[Path]:
        found: set[Path] = set()
        for path in (pending := list(tops)):
            pending += (new := edges(path) - found)
            found |= new
        return found

    parts = below(files).difference(named)
    return parts & below(path for path in files if path not in parts)
