"""All that a unit is made from: a file, its settings, the reader, and the headers."""

import json
import os
import stat
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from kernvet.engine import limits
from kernvet.engine.hashing import digest, reader_version
from kernvet.engine.ir.build import Build
from kernvet.engine.paths import project_path
from kernvet.engine.readers import CUDA_FORMATS
from kernvet.engine.readers.neighbours import listing
from kernvet.engine.trust import NOT_SOURCE, is_source

Content = bytes | str
"""A file's bytes, or why there are none."""


class Input(NamedTuple):
    path: Path
    root: Path
    format: str
    build: Build
    is_old: bool = False
    """Whether it is on the old side of a comparison."""

    @property
    def order(self) -> tuple[object, ...]:
        name, build = project_path(self.path, self.root), self.build
        return name, build.string or 0, build.variant, self.is_old

    def key(self, content: Content, mappings: str) -> str:
        """Equal in two checkouts, unless the format has headers, which are found by place.

        `mappings` is a hash of those that the analysis reads.
        """
        has_headers = self.format in ("opencl-c", "c", "c++", "python", *CUDA_FORMATS)
        place = str(self.root) if has_headers else None, _digest_of(self.build)
        name = project_path(self.path, self.root), self.path.parts[-2]
        return _hashed(content, reader_version(), name, place, self.is_old, mappings)


_digest_of = lru_cache(maxsize=256)(digest)
"""Most files share a build, whose `repr` takes as long as reading one of them."""


def content_of(path: Path | str) -> Content:
    """Never waits on a pipe, opens a device, or reads without end."""
    try:
        status = os.lstat(path)
        if stat.S_ISLNK(status.st_mode):
            status = Path(path).stat()
            if stat.S_ISREG(status.st_mode) and not is_source(path, Path(path)):
                return f"it is a link to a file that {NOT_SOURCE}"
        if not stat.S_ISREG(status.st_mode):
            return "it is not a plain file"
        if status.st_size > limits.FILE_BYTES:
            return f"it is larger than the limit of {limits.FILE_BYTES // 2**20} MiB"
        with open(path, "rb") as file:  # noqa: PTH123
            return file.read(os.fstat(file.fileno()).st_size)
    except OSError as error:
        return error.strerror or str(error)


def text_of(path: Path | str) -> bytes:
    """Empty if the file cannot be read, for scans that leave the complaint to its reader."""
    return content if isinstance(content := content_of(path), bytes) else b""


def header_digest(path: str) -> str:
    """Also of one that is missing, since its arrival would change the unit."""
    if path.endswith("/"):
        return digest(listing(path))
    return _hashed(content_of(os.path.realpath(path) if os.path.islink(path) else path))  # noqa: PTH114


def headers_match(includes: str, current: Callable[[str], str]) -> bool:
    """`includes` is the column of a stored unit."""
    return includes == "{}" or all(current(p) == was for p, was in json.loads(includes).items())


def _hashed(content: Content, *more: object) -> str:
    return digest(*more, data=content) if isinstance(content, bytes) else digest(*more, content)
