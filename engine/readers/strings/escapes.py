"""Backslash escapes, as C and as Python take them."""

import re
import sys

from kernvet.engine.readers.strings.text import Text

_SHARED = r"u[\da-fA-F]{4}|U[\da-fA-F]{8}|[0-7]{1,3}|\r?\n"
_OF_C = re.compile(rf"\\(x[\da-fA-F]+|{_SHARED}|.)")
_OF_PYTHON = re.compile(rf"""\\(x[\da-fA-F]{{2}}|N\{{[\w -]+\}}|{_SHARED}|[\\'"abfnrtv])""")
_LETTERS = dict(zip("abfnrtv", "\a\b\f\n\r\t\v", strict=True)) | {"\n": "", "\r\n": ""}
_SURROGATES = range(0xD800, 0xE000)


def unescaped_c(text: Text) -> Text:
    return text.sub(_OF_C, _character)


def unescaped_python(text: Text) -> Text:
    return text.sub(_OF_PYTHON, _character)


def _character(escape: re.Match[str]) -> str:
    body = escape[1]
    if body[0] in "01234567":
        code = int(body, 8)
    elif len(body) > 1 and body[0] in "xuU":
        code = int(body[1:], 16)
    else:
        # A character that is given by its name can matter only in a comment.
        return "?" if body.startswith("N{") else _LETTERS.get(body, body)
    return "?" if code > sys.maxunicode or code in _SURROGATES else chr(code or ord(" "))
