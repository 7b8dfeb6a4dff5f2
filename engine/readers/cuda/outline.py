"""What the text of the project's files shows, to hold against what clang has understood."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Final

from kernvet.engine.readers.c_text import uncommented
from kernvet.engine.readers.cuda.translation import CudaTranslation, Span

_APIS: Final = ("cuda", "hip")
LAUNCHERS: Final = {f"{api}Launch{kind}Kernel" for api in _APIS for kind in ("", "Cooperative")}
SETTERS: Final = {f"{api}FuncSetAttribute" for api in _APIS}

_SIGNS: Final = {b"<<<", b"hipLaunchKernelGGL", *map(str.encode, LAUNCHERS | SETTERS)}
_TOKEN = re.compile(rb"[A-Za-z_]\w*|<<<")
_BLANKS = bytes(byte if byte == ord("\n") else ord(" ") for byte in range(256))
_DEFINITION = re.compile(rb"#[ \t]*define[ \t]+(\w+)((?:\\\r?\n|[^\n])*)")
_PARENTHESES = rb"\((?:[^()]|\((?:[^()]|\((?:[^()]|\([^()]*+\))*+\))*+\))*+\)"
_KERNEL = re.compile(
    rb"__global__\b(?:\s|\w++(?!\s*[(<])|::|[_A-Z]\w*\s*%b)*?(\w+)\s*(?:<[^(){};]*>\s*)?%b\s*\{"
    % (_PARENTHESES, _PARENTHESES)
)


class Outline:
    def __init__(self, translation: CudaTranslation) -> None:
        self._files = {file: _outline_of(text) for file, text in translation.sources().items()}
        self._signs = _SIGNS | {name.encode() for _, _, name in self.kernels()}
        macros = [macro for file in self._files.values() for macro in file.macros]
        while names := {name for name, tokens in macros if tokens & self._signs} - self._signs:
            self._signs |= names

    def may_launch(self, span: Span, name: str) -> bool:
        """Whether the function there names a launch or another kernel, or a macro that does."""
        file = self._files.get(span.file or 0)
        signs = file.tokens(span.start, span.end) & self._signs if file else set()
        return bool(signs - {name.encode()})

    def code(self, file: int) -> bytes:
        """With blanks for its comments and strings."""
        return self._files[file].code

    def code_in(self, span: Span) -> bytes:
        return self.code(span.file)[span.start : span.end] if span.file in self._files else b""

    def kernels(self) -> Iterator[tuple[int, int, str]]:
        """The file, line and name of each kernel that is defined outside a macro."""
        for file, outline in self._files.items():
            for line, name in outline.kernels:
                yield file, line, name


class _FileOutline:
    def __init__(self, text: bytes) -> None:
        self.code = uncommented(text)
        self.macros = [(name, {*_TOKEN.findall(b)}) for name, b in _DEFINITION.findall(self.code)]
        plain = _DEFINITION.sub(lambda macro: macro[0].translate(_BLANKS), self.code)
        self.kernels = [
            (plain.count(b"\n", 0, kernel.start(1)) + 1, kernel[1].decode())
            for kernel in _KERNEL.finditer(plain)
        ]
        self._tokens: dict[tuple[int, int], set[bytes]] = {}

    def tokens(self, start: int, end: int) -> set[bytes]:
        """A span that a macro has written ends where the macro's name starts."""
        if (start, end) not in self._tokens:
            last = _TOKEN.match(self.code, end)
            self._tokens[start, end] = {
                *_TOKEN.findall(self.code, start, last.end() if last else end)
            }
        return self._tokens[start, end]


_outline_of = lru_cache(maxsize=64)(_FileOutline)
"""The files of a project share their headers."""
