"""The other files on which a translation unit depends."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from kernvet.engine.readers.opencl_c import libclang as clang
from kernvet.engine.readers.opencl_c.translation import Translation, is_clangs_file
from kernvet.engine.trust import objection_to

_SPLICE = re.compile(rb"\\[ \t]*[\r\n]+|\?\?/[ \t]*[\r\n]+")
_EMBED = re.compile(rb"(?:#|%:|\?\?=)(?:[\s\0]|(?>/\*.*?\*/))*embed\b", re.DOTALL)
_TESTED_FOR = re.compile(rb'__has_(?:include|include_next|embed)\s*\(\s*["<]([^">\n\0]{1,4096})')


def refusal_of(translation: Translation) -> str | None:
    """Why nothing that clang says about this file may be repeated, if that is so."""
    for file, text in translation.sources().items():
        path = clang.file_name(file)
        if objection := objection_to(path, translation.path, translation.build.folders):
            return f"it includes {path}, which {objection}"
        if embeds(text):
            return "it uses #embed, which could quote any file"
    return None


def embeds(text: bytes) -> bool:
    return b"embed" in (spliced := _SPLICE.sub(b"", text)) and bool(_EMBED.search(spliced))


def includes_of(translation: Translation) -> list[str]:
    """Those that were read, and every path at which a new file would change the outcome."""
    own = str(translation.path)
    paths = {path for path in translation.build.prelude if not is_clangs_file(path)}
    wanted: set[tuple[str, str]] = set()
    for error in translation.errors:
        if error.cause == "missing-header" and error.subject:
            wanted.add((translation.place(error.location).header or own, error.subject))
    sources = translation.sources()
    for file, includer in clang.inclusions(translation.handle):
        if file not in sources:
            continue
        paths.add(path := clang.file_name(file))
        text = translation.contents(file)
        wanted.update((path, os.fsdecode(name)) for name in _TESTED_FOR.findall(text))
        if includer:
            wanted.update((clang.file_name(includer), name) for name in _names(path, translation))
    for includer_path, name in wanted:
        folders = [str(Path(includer_path).parent), *translation.build.include]
        paths.update(str(Path(folder, name)) for folder in folders)
    return sorted({os.path.normpath(path) for path in paths} - {os.path.normpath(own)})


def _names(path: str, translation: Translation) -> Iterator[str]:
    """What an `#include` may have called a file that was found through an include folder."""
    for folder in translation.build.include:
        if path.startswith(folder + os.sep):
            yield path[len(folder) + 1 :]
