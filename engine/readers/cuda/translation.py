"""Has clang parse one file for the device, host code included."""

import os
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from kernvet.engine.ir.build import Build
from kernvet.engine.readers.cuda.headers import ALIASES
from kernvet.engine.readers.cuda.target import OWN_HEADERS, Target
from kernvet.engine.readers.opencl_c import libclang as clang
from kernvet.engine.readers.opencl_c.errors import each, error_diagnostics
from kernvet.engine.readers.opencl_c.libclang import Cursor, Location
from kernvet.engine.readers.opencl_c.translation import Translation, is_below
from kernvet.engine.trust import is_within


class Span(NamedTuple):
    file: int | None
    start: int
    end: int

    def holds(self, file: int | None, offset: int) -> bool:
        return file == self.file and self.start <= offset <= self.end


def span_of(cursor: Cursor) -> Span:
    """What a macro has written lies where the macro is used."""
    extent = clang.extent(cursor)
    (file, start), (_, end) = map(clang.expansion, (clang.start(extent), clang.end(extent)))
    return Span(file, start, max(start, end))


@cache
def _index() -> int:
    """Its top level leaves out the preamble, and has each function that was instantiated."""
    index: int = clang.create_index(1, 0)
    return index


class CudaTranslation(Translation):
    def __init__(
        self,
        path: Path,
        text: bytes,
        build: Build,
        target: Target,
        more: Sequence[str],
        mode: int = 0,
    ) -> None:
        """`more` has options of clang."""
        self.path, self.texts, self.build, self.target = path, {str(path): text}, build, target
        self._is_library: dict[int | None, bool] = {None: True}
        words = [*target.options(), *more, *(f"-I{folder}" for folder in build.include)]
        words += [f"-D{name}={value}" for name, value in build.defines]
        words += [f"-U{name}" for name in build.undefine]
        words += [word for header in build.prelude for word in including(header)]
        self._parse(_index(), [*map(os.fsencode, words)], {**self.texts, **ALIASES}, mode)

    def is_library(self, file: int | None) -> bool:
        """Its functions are built-ins, and no report quotes it."""
        if file not in self._is_library:
            path, folders = clang.file_name(file), self.target.libraries
            self._is_library[file] = path != str(self.path) and (
                any(is_below(path, folder) for folder in folders)
                or is_within(os.path.realpath(path), _real(folders))
            )
        return self._is_library[file]

    def is_in_library(self, cursor: Cursor) -> bool:
        return self.is_library(clang.position(clang.location(cursor))[0])

    def trails(self) -> Iterator[list[Location]]:
        """For each error, its place and those of its notes, which lead out of a template."""
        for error in error_diagnostics(self.handle):
            yield [*map(clang.diagnostic_location, (error, *each(clang.notes(error))))]

    def includes_hip(self) -> bool:
        paths = (clang.file_name(file) for file, _ in clang.inclusions(self.handle))
        return any(is_below(path, str(OWN_HEADERS / "hip")) for path in paths)

    def clashes_with_toolkit(self) -> bool:
        """Whether an error, or a note on one, stands in one of the toolkit's headers."""
        files = {clang.position(location)[0] for trail in self.trails() for location in trail}
        paths = map(clang.file_name, filter(None, files))
        return any(is_below(path, folder) for path in paths for folder in self.target.toolkit)

    def sources(self) -> dict[int, bytes]:
        files = (file for file, _ in clang.inclusions(self.handle))
        return {file: self.contents(file) for file in files if not self.is_library(file)}


def including(header: str | Path) -> list[str]:
    """The driver's own -include would load a precompiled header that lies beside the file."""
    return ["-Xclang", "-include", "-Xclang", str(header)]


@cache
def _real(folders: tuple[str, ...]) -> list[str]:
    return [*map(os.path.realpath, folders)]
