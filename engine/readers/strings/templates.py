"""Finds the holes of format strings and templates."""

import re
from collections.abc import Callable
from itertools import count

from kernvet.engine.readers.strings.text import Text, hole

_PERCENT = re.compile(
    r"%(?:%|(?:\((\w+)\)|(\d+)\$)?[-+ #0]*[\d*]*(?:\.[\d*]+)?[hlzjtL]{0,2}[diouxXeEfFgGcrsa])"
)
_BRACES = re.compile(r"\{\{|\}\}|\{((?:[^{}]|\{[^{}]*+\})*+)\}")
_ENGINE_HOLE = re.compile(
    r"\$\{((?:[^{}]|\{[^{}]*+\})*+)\}|\$([A-Za-z_]\w*)\$?"
    r"|\{\{-?\s*([A-Za-z_](?:[^{};,(]|\([^{};()]*+\))*+)\}\}|%\((\w+)\)[\d.]*[sdifgr]"
)
"""Mako, `string.Template`, Jinja, and `%` with names. OpenCL C has no use for any of these."""
_ENGINE_COMMENT = re.compile(r"^[ \t]*##.*|\{#(?s:.*?)#\}", re.MULTILINE)
_STATEMENT = re.compile(r"^[ \t]*%[ \t]*(?:if|for|while)\b.*:\s*$|<%|\{%", re.MULTILINE)


def percent_formatted(text: Text) -> Text:
    numbers = count(1)
    return text.sub(
        _PERCENT, lambda m: "%" if m[0] == "%%" else hole(m[1] or m[2] or str(next(numbers)))
    )


def brace_formatted(text: Text, value_of: Callable[[str], Text | None] = lambda _: None) -> Text:
    numbers = count(1)

    def filled(field: re.Match[str]) -> str | Text:
        if field[1] is None:
            return field[0][0]
        return value_of(field[1]) or hole(field[1].partition(":")[0] or str(next(numbers)))

    return text.sub(_BRACES, filled)


def rendered(text: Text) -> Text:
    """With holes for what a template engine would fill in."""
    holed = text.sub(_ENGINE_HOLE, lambda match: hole(match[match.lastindex or 0]))
    return text if holed is text else holed.sub(_ENGINE_COMMENT, lambda _: "")


def has_statements(code: str) -> bool:
    """Whether a template engine chooses or repeats parts of it."""
    return bool(_STATEMENT.search(code))
