"""What the text of the project's files shows, to hold against what clang has understood."""

import re
from bisect import bisect_left
from collections.abc import Iterator

from kernvet.engine.readers.c_text import uncommented
from kernvet.engine.readers.cuda.launches import MENTIONS
from kernvet.engine.readers.cuda.translation import CudaTranslation, Span

_BLANKS = bytes(byte if byte == ord("\n") else ord(" ") for byte in range(256))
_DEFINITION = re.compile(rb"#[ \t]*define[ \t]+(\w+)((?:\\\r?\n|[^\n])*)")
_PARENTHESES = rb"\((?:[^()]|\((?:[^()]|\((?:[^()]|\([^()]*+\))*+\))*+\))*+\)"
_KERNEL = re.compile(
    rb"\b__global__\b(?:\s|\w++(?!\s*[(<])|::|[_A-Z]\w*\s*%b)*?(\w+)\s*(?:<[^(){};]*>\s*)?%b\s*\{"
    % (_PARENTHESES, _PARENTHESES)
)


class Outline:
    def __init__(self, translation: CudaTranslation) -> None:
        self._texts = translation.sources()
        self._code: dict[int, bytes] = {}
        launchers = _launchers(list(self._texts.values()))
        self._mentions = {
            file: [match.start() for match in launchers.finditer(text)]
            for file, text in self._texts.items()
        }

    def may_launch(self, span: Span) -> bool:
        offsets = self._mentions.get(span.file or 0, ())
        index = bisect_left(offsets, span.start)
        return index < len(offsets) and offsets[index] <= span.end

    def code(self, file: int) -> bytes:
        """With blanks for its comments and strings."""
        if file not in self._code:
            self._code[file] = uncommented(self._texts[file])
        return self._code[file]

    def kernels(self) -> Iterator[tuple[int, int, str]]:
        """The file, line and name of each kernel that is defined outside a macro."""
        for file, text in self._texts.items():
            if b"__global__" in text:
                code = _DEFINITION.sub(lambda m: m[0].translate(_BLANKS), self.code(file))
                for match in _KERNEL.finditer(code):
                    yield file, code.count(b"\n", 0, match.start(1)) + 1, match[1].decode()


def _launchers(texts: list[bytes]) -> re.Pattern[bytes]:
    """`MENTIONS`, and the names of the macros that lead to one."""
    macros = [(m[1], m[2]) for text in texts for m in _DEFINITION.finditer(text)]
    pattern = re.compile(MENTIONS)
    while names := {name for name, body in macros if pattern.search(body)}:
        macros = [macro for macro in macros if macro[0] not in names]
        pattern = re.compile(rb"%b|\b(?:%b)\b" % (pattern.pattern, b"|".join(sorted(names))))
    return pattern
