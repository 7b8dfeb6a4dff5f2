"""Tells which OpenCL C files are only parts of others, and so are not read alone."""

import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Final

from kernvet.engine.ir.build import Build
from kernvet.engine.readers.c_text import has_kernel, inclusions_in, is_conditional, is_in_comment
from kernvet.engine.workspace.inputs import text_of

REASON: Final = "on its own; it is read where other files include or prepend it"


def parts_among(builds: Mapping[Path, Sequence[Build]], named: Collection[Path]) -> set[Path]:
    """No kernel is lost: a file that has one is a part only if an `#include` surely reaches it."""
    text = cache(text_of)
    by_name = {str(path): path for path in builds}
    holds: dict[Path, set[Path]] = {}
    for path, some in builds.items():
        parts = {
            (by_name[name], sure)
            for name, sure in _wanted(path, text(path), some)
            if name in by_name
        }
        holds[path] = {part for part, is_sure in parts if is_sure or not has_kernel(text(part))}
    held = {part for parts in holds.values() for part in parts}
    # Files that only include each other are all read.
    reached = set(pending := [path for path in builds if path not in held or path in named])
    for path in pending:
        pending += (new := holds[path] - reached)
        reached |= new
    return (held & reached) - {*named}


def _wanted(path: Path, text: bytes, builds: Sequence[Build]) -> Iterator[tuple[str, bool]]:
    """The paths that it may include or prepend, and whether it surely does."""
    if any(build.refusal for build in builds):
        return
    yield from ((name, False) for build in builds for name in build.prelude)
    folders = dict.fromkeys([str(path.parent), *(f for build in builds for f in build.include)])
    for offset, name, quoter in inclusions_in(text):
        if quoter:
            yield f"{path.parent}/{name.rpartition('/')[2]}", False
        elif not is_in_comment(text, offset):
            places = (os.path.normpath(f"{folder}/{name}") for folder in folders)
            if place := next(filter(os.path.isfile, places), None):
                yield place, not is_conditional(text, offset)
