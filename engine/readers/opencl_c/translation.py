"""Has clang parse one file. Settings reach it only as values of options that are chosen here."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from ctypes import c_char_p
from functools import cache
from pathlib import Path
from typing import Final, Self

from kernvet.engine.errors import KernvetError
from kernvet.engine.ir.build import Build
from kernvet.engine.ir.program import Place
from kernvet.engine.readers.opencl_c import libclang as clang
from kernvet.engine.readers.opencl_c.errors import errors_of

MOST_ERRORS: Final = 1000

_OPTIONS = (
    *("--no-default-config", "-x", "cl", "-target", "spir64", "-w", "-fno-spell-checking"),
    *("-nostdinc", "-isystem", str(clang.HEADERS), f"-ferror-limit={MOST_ERRORS}"),
    *("-Xclang", "-finclude-default-header", "-Xclang", "-fdeclare-opencl-builtins"),
    *("-Xclang", "-disable-pragma-debug-crash"),
    # Drivers with an older clang only warn of these, and they cost the syntax tree nothing.
    *("-Wno-incompatible-pointer-types", "-Wno-int-conversion"),
)
_SKIP_BODIES, _KEEP_GOING = 0x40, 0x200
_RAW_STRING_START = re.compile(
    rb'(?:\xef\xbb\xbf|\s|//[^\n]*|/\*.*?\*/)*+(R"([^\s()\\]{0,16})\()', re.DOTALL
)


def unwrapped(text: bytes) -> bytes:
    """The code in a file of C++ raw strings. Blanks replace the quotes, so places stay true."""
    code, position = bytearray(text), 0
    while opening := _RAW_STRING_START.match(text, position):
        quote = b")" + opening[2] + b'"'
        closing = text.find(quote, opening.end())
        if closing < 0:
            break
        position = closing + len(quote)
        for start, end in opening.span(1), (closing, position):
            code[start:end] = b" " * (end - start)
    return bytes(code)


@cache
def _index() -> int:
    index: int = clang.create_index(0, 0)
    return index


@contextmanager
def _no_temporary_folder() -> Iterator[None]:
    """`#pragma clang module build` writes a temporary file, and no option forbids it."""
    os.putenv("TMPDIR", os.devnull)
    try:
        yield
    finally:
        if "TMPDIR" in os.environ:
            os.putenv("TMPDIR", os.environ["TMPDIR"])
        else:
            os.unsetenv("TMPDIR")


def _arguments(build: Build, std: str) -> list[bytes]:
    arguments = [*_OPTIONS, f"-cl-std={std}"]
    arguments += [f"-I{folder}" for folder in build.include]
    arguments += [f"-D{name}={value}" for name, value in build.defines]
    for prelude in build.prelude:
        # The driver's own -include would load a precompiled header that lies beside the file.
        arguments += ["-Xclang", "-include", "-Xclang", prelude]
    return [os.fsencode(argument) for argument in arguments]


class Translation:
    """A translation unit, which lives until its `with` block ends."""

    def __init__(
        self, path: Path, texts: Mapping[str, bytes], build: Build, std: str, bodies: bool = True
    ) -> None:
        """`texts` stand in for the files of their names."""
        self.path, self.texts, self.build, self.std = path, texts, build, std
        self.version = int(std.removeprefix("CL").replace(".", "")) * 10
        arguments = _arguments(build, std)
        files = [clang.UnsavedFile(os.fsencode(name), t, len(t)) for name, t in texts.items()]
        with _no_temporary_folder():
            self.handle: int = clang.parse(
                *(_index(), os.fsencode(path)),
                *((c_char_p * len(arguments))(*arguments), len(arguments)),
                *((clang.UnsavedFile * len(files))(*files), len(files)),
                _KEEP_GOING if bodies else _KEEP_GOING | _SKIP_BODIES,
            )
        if not self.handle:
            raise KernvetError("clang crashed on it")
        self.errors = errors_of(self.handle)
        self._headers: dict[int, str | None] = {}
        self._wide_lines: dict[int, list[bytes]] = {}
        self._contents: dict[int, bytes] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        clang.dispose_unit(self.handle)

    def declarations(self) -> list[clang.Cursor]:
        return clang.children(clang.root(self.handle))

    def followed_by(self, code: str) -> "Translation":
        """The same declarations, and then `code`."""
        name = str(self.path)
        texts = {**self.texts, name: self.texts[name] + b"\n\n" + code.encode()}
        return Translation(self.path, texts, self.build, self.std, bodies=False)

    def header(self, file: int) -> str | None:
        """The absolute path, or `None` for the unit's own file."""
        if file not in self._headers:
            path = os.path.normpath(clang.file_name(file))
            self._headers[file] = None if path == os.path.normpath(self.path) else path
        return self._headers[file]

    def texts_at(self, location: clang.Location) -> Iterator[tuple[bytes, int]]:
        """A file's text and an offset in it: where a token is used, and where it is spelt."""
        for file, offset in clang.offsets(location):
            if file not in self._contents:
                self._contents[file] = clang.contents(self.handle, file)
            yield self._contents[file], offset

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
