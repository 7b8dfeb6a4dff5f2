"""Has clang parse one file."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from ctypes import c_char_p
from functools import cache
from pathlib import Path
from typing import Self

from kernvet.engine.errors import KernvetError
from kernvet.engine.ir.build import Build, version_of
from kernvet.engine.ir.compiler import ANY_DEVICE, Compiler
from kernvet.engine.ir.program import Place
from kernvet.engine.readers.opencl_c import libclang as clang
from kernvet.engine.readers.opencl_c.arguments import OWN_HEADERS, arguments
from kernvet.engine.readers.opencl_c.errors import errors_of

_ENVIRONMENT = {
    # `#pragma clang module build` writes a temporary file, and no option forbids it.
    "TMPDIR": os.devnull,
    # A thread for each parse costs a tenth of its time, and has no more stack than ours.
    "LIBCLANG_NOTHREADS": "1",
    # The cache would not see these change.
    "CPATH": None,
    **{f"{language}_INCLUDE_PATH": None for language in ("C", "CPLUS", "OBJC", "OBJCPLUS")},
    "SOURCE_DATE_EPOCH": None,
}
_SKIP_BODIES, _KEEP_GOING = 0x40, 0x200


@cache
def _index() -> int:
    index: int = clang.create_index(0, 0)
    return index


def is_below(path: str, folder: str) -> bool:
    """As it is written, so that a library's own links may lead anywhere, but no `..` may."""
    rest = path.removeprefix(folder + os.sep)
    return rest != path and os.pardir not in rest.split(os.sep)  # noqa: PTH206 - speed


def is_clangs_file(path: str) -> bool:
    return is_below(path, str(clang.HEADERS))


def is_in_clangs_file(location: clang.Location) -> bool:
    """Being in a system header is not enough: any file can call itself one."""
    file = clang.is_in_system_header(location) and clang.position(location)[0]
    return bool(file) and is_clangs_file(clang.file_name(file))


@contextmanager
def _own_environment() -> Iterator[None]:
    _put_environment(_ENVIRONMENT)
    try:
        yield
    finally:
        _put_environment({name: os.environ.get(name) for name in _ENVIRONMENT})


def _put_environment(values: Mapping[str, str | None]) -> None:
    for name, value in values.items():
        if value is None:
            os.unsetenv(name)
        else:
            os.putenv(name, value)


def parse(
    index: int, path: Path, words: Sequence[bytes], texts: Mapping[str, bytes], mode: int = 0
) -> int:
    """`texts` stand in for the files of their names. The caller disposes of the unit."""
    files = [clang.UnsavedFile(os.fsencode(name), text, len(text)) for name, text in texts.items()]
    with _own_environment():
        unit: int = clang.parse(
            *(index, os.fsencode(path)),
            *((c_char_p * len(words))(*words), len(words)),
            *((clang.UnsavedFile * len(files))(*files), len(files)),
            _KEEP_GOING | mode,
        )
    if not unit:
        raise KernvetError("clang crashed on it")
    return unit


class Translation:
    """A translation unit, which lives until it is closed or its `with` block ends."""

    def __init__(
        self,
        path: Path,
        texts: Mapping[str, bytes],
        build: Build,
        std: str,
        compiler: Compiler = ANY_DEVICE,
        all_built_ins: bool = False,
        bodies: bool = True,
        options: Sequence[bytes] = (),
    ) -> None:
        """`texts` stand in for the files of their names."""
        self.path, self.texts, self.build, self.std = path, texts, build, std
        self.compiler, self.version = compiler, version_of(std)
        self._all_built_ins = all_built_ins
        words = [*arguments(build, std, compiler, all_built_ins), *options]
        self._parse(_index(), words, {**texts, **OWN_HEADERS}, 0 if bodies else _SKIP_BODIES)

    def _parse(self, index: int, words: list[bytes], texts: Mapping[str, bytes], mode: int) -> None:
        self.handle = parse(index, self.path, words, texts, mode)
        self.errors = errors_of(self.handle)
        self._headers: dict[int, str | None] = {}
        self._wide_lines: dict[int, list[bytes]] = {}
        self._contents: dict[int, bytes] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        clang.dispose_unit(self.handle)
        self.handle = 0

    def check_open(self) -> None:
        """A cursor of a closed unit points to freed memory."""
        if not self.handle:
            raise ValueError("the translation is closed")

    def error_places(self) -> set[Place]:
        return {self.place(error.location) for error in self.errors}

    def declarations(self) -> list[clang.Cursor]:
        return clang.children(clang.root(self.handle))

    def followed_by(self, code: str) -> "Translation":
        """The same declarations, and then `code`."""
        name = str(self.path)
        texts = {**self.texts, name: self.texts[name] + b"\n\n" + code.encode()}
        settings = self.build, self.std, self.compiler, self._all_built_ins
        return Translation(self.path, texts, *settings, bodies=False)

    def spell_checked(self) -> "Translation":
        """For its errors alone: clang suggests names, and goes on as if they were written."""
        settings = self.build, self.std, self.compiler, self._all_built_ins
        return Translation(self.path, self.texts, *settings, options=[b"-fspell-checking"])

    def header(self, file: int) -> str | None:
        """The absolute path, or `None` for the unit's own file."""
        if file not in self._headers:
            path = os.path.normpath(clang.file_name(file))
            self._headers[file] = None if path == os.path.normpath(self.path) else path
        return self._headers[file]

    def texts_at(self, location: clang.Location) -> Iterator[tuple[bytes, int]]:
        """A file's text and an offset in it: where a token is used, and where it is spelt."""
        for file, offset in clang.offsets(location):
            yield self.contents(file), offset

    def sources(self) -> dict[int, bytes]:
        """The text of each file that was read, other than clang's own."""
        files = (file for file, _ in clang.inclusions(self.handle))
        return {f: self.contents(f) for f in files if not is_clangs_file(clang.file_name(f))}

    def contents(self, file: int) -> bytes:
        if file not in self._contents:
            self._contents[file] = clang.contents(self.handle, file)
        return self._contents[file]

    def place(self, location: clang.Location) -> Place:
        file, line, column = clang.position(location)
        if not file:
            return Place()
        if file not in self._wide_lines:
            text = clang.contents(self.handle, file)
            self._wide_lines[file] = [] if text.isascii() else text.splitlines()
        # clang counts bytes, and a place counts characters.
        for written in self._wide_lines[file][line - 1 : line]:
            column = len(written[: column - 1].decode("utf-8-sig", errors="replace")) + 1
        return Place(line, column, self.header(file))

    def place_of(self, cursor: clang.Cursor) -> Place:
        return self.place(clang.location(cursor))
