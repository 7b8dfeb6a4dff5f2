"""The tokens of C and C++, with each literal and each use of a stringifying macro as one."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from kernvet.engine.readers.strings.escapes import unescaped_c
from kernvet.engine.readers.strings.text import Text

END_OF_MACRO = "\n"

_BLOCK_COMMENT = re.compile(r"\n[ \t]*/\*.*?(?:\*/|\Z)", re.DOTALL)
_TOKEN = re.compile(
    r"""(?P<comment>//(?:\\\r?\n|[^\n])*+|/\*.*?(?:\*/|\Z)|\\\r?\n)
    |(?:u8|[uUL])?(?:R"(?P<tag>[^\s()\\]{0,16})\((?P<raw>.*?)(?:\)(?P=tag)"|\Z)
                    |"(?P<quoted>(?:[^"\\\n]|\\\r?\n|\\.)*+)")(?:sv?\b)?
    |^[ \t]*\#[ \t]*(?:define[ \t]+(?P<macro>\w+)(?:\([^()]*\))?
                      |(?P<directive>\w+)(?:\\\r?\n|/(?![/*])|[^\n/])*+)
    |(?P<newline>\n)|\d[\w.']*|\w+|'(?:[^'\\\n]|\\.){1,8}'|<<|[-+=!]=|::|->|\S""",
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
_STRINGIFIER = re.compile(
    r"#[ \t]*define[ \t]+(\w+)\((?:\w+|\.\.\.)\)[ \t]*(?:\\\r?\n[ \t]*)?"
    r"#[ \t]*\w+[ \t]*(?:$|/[/*])",
    re.MULTILINE,
)
_WRITTEN_BREAK = re.compile(r""""(?:[^"\\\n]|\\.)*+"|'\\.'|//[^\n]*|(\\[nt])""")


class Token(NamedTuple):
    word: str
    """Empty for a string. `#` and its name for a directive."""
    start: int
    end: int
    text: Text | None = None


def without_comments(file: str) -> str:
    """Quickly, and so only without the block comments that start a line."""
    return _BLOCK_COMMENT.sub("", file)


def tokens_of(file: str) -> list[Token]:
    tokens = list(_lexed(file))
    closing = closers(tokens)
    macros = {*_STRINGIFIER.findall(file), *_macros_around_kernels(tokens, closing)}
    folded, index = [], 0
    while index < len(tokens):
        token = tokens[index]
        if token.word in macros and index + 1 in closing and tokens[index + 1].word == "(":
            opening, index = tokens[index + 1], closing[index + 1]
            span = token.start, tokens[index].end
            token = Token("", *span, _stringified(file, opening.start, span))
        folded.append(token)
        index += 1
    return folded


def closers(tokens: list[Token]) -> dict[int, int]:
    """By the index of each opening parenthesis or square bracket, that of its partner."""
    found, opened = {}, []
    for index, token in enumerate(tokens):
        if token.word in ("(", "["):
            opened.append(index)
        elif token.word in (")", "]") and opened:
            found[opened.pop()] = index
    return found


def _lexed(file: str) -> Iterator[Token]:
    """`#define NAME` gives `NAME =`, and the end of its line a token."""
    is_in_macro = False
    for match in _TOKEN.finditer(file):
        kind, span = match.lastgroup, match.span()
        if kind is None:
            yield Token(match[0], *span)
        elif kind in ("raw", "quoted"):
            text = Text.written(file, *match.span(kind), span)
            yield Token("", *span, text if kind == "raw" else unescaped_c(text))
        elif kind == "macro":
            is_in_macro = True
            yield from (Token(word, *span) for word in ("#define", match[kind], "="))
        elif kind == "directive":
            yield Token(f"#{match[kind]}", *span)
        elif kind == "newline" and is_in_macro:
            is_in_macro = False
            yield Token(END_OF_MACRO, *span)


def _macros_around_kernels(tokens: list[Token], closing: dict[int, int]) -> Iterator[str]:
    """A kernel in parentheses is no C++, so the name before them must make a string of it."""
    opened: list[int] = []
    for index, token in enumerate(tokens[:-1]):
        if index in closing:
            opened.append(index)
        elif opened and closing[opened[-1]] == index:
            opened.pop()
        elif opened and token.word in ("kernel", "__kernel"):
            name = tokens[opened[-1] - 1].word
            if tokens[index + 1].word in ("void", "__attribute__") and name.isidentifier():
                yield name


def _stringified(file: str, opening: int, span: tuple[int, int]) -> Text:
    """Comments and line breaks stay, since they change nothing and may hold suppressions."""
    argument = Text.written(file, opening + 1, span[1] - 1, span)
    # Outside a literal, `#` does not escape a backslash. That is how such code ends a directive.
    argument = argument.sub(_WRITTEN_BREAK, lambda m: {"\\n": "\n", "\\t": " "}.get(m[1], m[0]))
    is_code = any(char.isspace() for char in argument.chars)
    return Text.joined([argument, Text.at(span[1] - 1, " ")]) if is_code else argument
