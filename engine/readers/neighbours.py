"""The files near a source, and a record of all that was looked at among them."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache, cached_property
from itertools import islice, takewhile
from pathlib import Path
from stat import S_ISREG

from kernvet.engine import limits
from kernvet.engine.trust import SOURCE_SUFFIXES, is_within, objection_to

_KERNEL_SUFFIXES = (".cl", ".opencl", ".ocl", ".clh")
_HEADER_SUFFIXES = (".h", ".hh", ".hpp", ".inc", ".inl")
_MOST_FOLDERS = 500
_MOST_FILES = 250


def listing(folder: str) -> list[str]:
    """Its source files, and its folders with a `/`. Links and hidden ones are left out."""
    try:
        entries = [entry for entry in os.scandir(folder) if not entry.name.startswith(".")]
    except OSError:
        return []
    folders = [f"{each.name}/" for each in entries if each.is_dir(follow_symlinks=False)]
    files = [each.name for each in entries if each.is_file(follow_symlinks=False)]
    sources = [name for name in files if name[name.rfind(".") :].lower() in SOURCE_SUFFIXES]
    return sorted(folders + sources)


def _plain_file(path: str) -> bytes | None:
    file = Path(path)
    with suppress(OSError):
        if S_ISREG((status := file.stat()).st_mode) and status.st_size <= limits.FILE_BYTES:
            return file.read_bytes()
    return None


class Neighbourhood:
    def __init__(self, source: Path, open_folders: Sequence[str]) -> None:
        self._source, self._open = source, open_folders
        self._home = os.path.join(source.parent, "")  # noqa: PTH118 - a folder ends in `/` here
        self._listings: dict[str, list[str]] = {}
        self._texts: dict[str, bytes | None] = {}
        self._folders_in = cache(self._subfolders)

    @property
    def consulted(self) -> list[str]:
        """A change in one of these files, or in the listing of a folder, may change an answer."""
        return sorted([*self._listings, *self._texts])

    def text(self, path: str) -> bytes | None:
        """`None` unless it is a file that the source may include."""
        if path not in self._texts:
            if not self._is_listed(path) and objection_to(path, self._source, self._open):
                return None
            self._texts[path] = _plain_file(path)
        return self._texts[path]

    def _is_listed(self, path: str) -> bool:
        """Such a file is a source in an open folder, with no link on the way. This is quicker."""
        folder, slash, name = path.rpartition("/")
        return name in self._listings.get(folder + slash, ())

    def folder_with(self, header: str) -> str | None:
        """The nearest from which `#include` would find it, unless an equally near one differs."""
        first, slash, _ = header.partition("/")
        for level in self._levels():
            able = [f for f in level if first in (".", "..") or first + slash in self._listing(f)]
            texts = {self.text(os.path.normpath(folder + header)): folder for folder in able}
            texts.pop(None, None)
            if texts:
                return os.path.normpath(texts.popitem()[1]) if len(texts) == 1 else None
        return None

    @cached_property
    def files(self) -> list[str]:
        """The kernel files in, below, above and beside the source's folder, and its headers.

        Headers in other folders are mostly the host's. A crowded folder is left out.
        """
        above = self._ancestors[:2]
        folders = dict.fromkeys(f for each in above for f in (each, *self._folders_in(each)))
        found: list[str] = []
        for folder in islice(folders, _MOST_FOLDERS):
            has_own_headers = folder == self._home and self._source.suffix in _KERNEL_SUFFIXES
            suffixes = _KERNEL_SUFFIXES + _HEADER_SUFFIXES * has_own_headers
            paths = [folder + name for name in self._listing(folder) if name.endswith(suffixes)]
            if len(found) + len(paths) <= _MOST_FILES:
                found += paths
        return [path for path in found if path != str(self._source)]

    def _levels(self) -> Iterator[list[str]]:
        """All below the source's folder, level by level; then all below its parent, and so on."""
        seen, room = None, _MOST_FOLDERS
        for top in self._ancestors:
            level = [top]
            while level and (room := room - len(level)) >= 0:
                yield level
                level = [each for f in level for each in self._folders_in(f) if each != seen]
            seen = top

    @cached_property
    def _ancestors(self) -> list[str]:
        above = (os.path.join(folder, "") for folder in self._source.parent.parents)  # noqa: PTH118
        inside = takewhile(lambda f: is_within(f"{os.path.realpath(f)}/", self._open), above)
        return [self._home, *inside]

    def _subfolders(self, folder: str) -> list[str]:
        return [folder + name for name in self._listing(folder) if name.endswith("/")]

    def _listing(self, folder: str) -> list[str]:
        if folder not in self._listings:
            self._listings[folder] = listing(folder)
        return self._listings[folder]
