"""Undoes the wrapping by which a host includes a kernel file as a string."""

import re
from collections.abc import Iterator

from kernvet.engine.readers.c_text import uncommented

_BLANK = rb"(?:\xef\xbb\xbf|\s|//[^\n]*|/\*.*?\*/)*+"
_RAW_STRING_START = re.compile(_BLANK + rb'(R"([^\s()\\]{0,16})\()', re.DOTALL)
_STRINGIFY_START = re.compile(_BLANK + rb"(\w*STRINGI[FZ]\w*\s*\()", re.DOTALL | re.IGNORECASE)
_BRACKET_OR_BREAK = re.compile(rb"[()]|\\n")


def unwrapped(text: bytes) -> bytes:
    """Blanks replace the wrapping, so places stay true."""
    code = bytearray(text)
    for start, end in (*_raw_quotes(text), *_stringify_marks(text)):
        code[start:end] = re.sub(rb"\S", b" ", text[start:end])
    return bytes(code)


def _raw_quotes(text: bytes) -> Iterator[tuple[int, int]]:
    position = 0
    while opening := _RAW_STRING_START.match(text, position):
        quote = b")" + opening[2] + b'"'
        closing = text.find(quote, opening.end())
        if closing < 0:
            return
        position = closing + len(quote)
        yield from (opening.span(1), (closing, position))


def _stringify_marks(text: bytes) -> Iterator[tuple[int, int]]:
    """The macro's name and brackets, and each `\\n` that sets a directive on a line of its own."""
    position = 0
    while opening := _STRINGIFY_START.match(text, position):
        depth, marks = 1, [opening.span(1)]
        for token in _BRACKET_OR_BREAK.finditer(uncommented(text), opening.end()):
            depth += (token[0] == b"(") - (token[0] == b")")
            if token[0] == rb"\n" or not depth:
                marks.append(token.span())
            if not depth:
                break
        else:
            return
        position = marks[-1][1]
        yield from marks
