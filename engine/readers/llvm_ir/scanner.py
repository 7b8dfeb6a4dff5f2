"""Cuts LLVM IR into statements, and a statement into tokens.

Line breaks mean nothing in LLVM IR, so a statement ends where something begins as a statement
does. A function's opening brace ends its header, and the closing one its last instruction.
"""

import re
from collections.abc import Iterator
from typing import Final, NamedTuple

from kernvet.engine.readers.syntax import repeated

STRING: Final = r'"[^"]*+"'
NAME: Final = rf"(?:[-\w$.\\]++|{STRING})"

LABEL: Final = ":"
"""Stands before the name of a label, as a sigil does before any other."""

CASTS: Final = (
    "addrspacecast bitcast fpext fptosi fptoui fptrunc inttoptr ptrtoaddr ptrtoint sext sitofp "
    "trunc uitofp zext"
).split()
BINARIES: Final = (
    "add and ashr fadd fdiv fmul frem fsub lshr mul or sdiv shl srem sub udiv urem xor"
).split()
EXPRESSIONS: Final = frozenset(
    CASTS
    + BINARIES
    + "extractelement extractvalue fcmp fneg getelementptr icmp insertelement insertvalue select "
    "shufflevector".split()
)
"""Instructions that are, or once were, constant expressions too."""

_OTHER_OPENERS = (
    "alloca atomicrmw br call callbr catchpad catchret catchswitch cleanuppad cleanupret cmpxchg "
    "fence freeze indirectbr invoke landingpad load musttail notail phi resume ret store switch "
    "tail unreachable va_arg attributes declare define deplibs module source_filename "
    "uselistorder uselistorder_bb"
).split()

_COMMENT = r";[^\n]*+|/\*(?s:.*?)(?:\*/|\Z)"
_BLANK = repeated(r"\s++", _COMMENT)
_END = r"(?![-\w$.])"
_AS_CONSTANT = r"(?:\s++(?:inbounds|inrange|nusw|exact|[a-z]{2,3})\b){0,4}\s*+\("
_OPENER = (
    rf"[%@!$^]{NAME}\s*+=|{NAME}:|#dbg_|(?=[a-z]++[\s_])(?:target\s++[dt]"
    rf"|(?:{'|'.join(_OTHER_OPENERS)}){_END}"
    rf"|(?:{'|'.join(sorted(EXPRESSIONS))}){_END}(?!{_AS_CONSTANT}))|unreachable{_END}"
)
_KEYWORD = r"(?:(?:must|no)?tail\s++|atomicrmw\s++(?:volatile\s++)?)?\w*+"
_BODY = repeated(
    r'[^\s";,=(/]++',
    rf"[,=(]{_BLANK}",
    STRING,
    rf"(?=[\s;]|/\*){_BLANK}(?!{_OPENER}|\Z)",
    r'/(?!\*)|"',
)
_STATEMENT = re.compile(
    rf"{_BLANK}(?:({NAME}):|(?:([%@!$^]{NAME})\s*+={_BLANK})?({_KEYWORD}{_BODY}))"
)
_STRING_OR_COMMENT = re.compile(f"({STRING})|{_COMMENT}")
_TOKEN = re.compile(rf"[%@!$#]?{STRING}|[%@!$#]?[-+\w$.\\]++|\S")
_ESCAPE = re.compile(rb"\\(?!00)([0-9a-fA-F]{2}|\\)")


class Statement(NamedTuple):
    start: int
    """The offset of an instruction's opcode, or of the name of anything else."""
    name: str
    """What stands before its `=`, with the sigil; empty if nothing does."""
    text: str


def statements(text: str) -> Iterator[Statement]:
    """Their comments become blanks of the same length."""
    for match in _STATEMENT.finditer(text):
        label, name, body = match.groups("")
        if label:
            yield Statement(match.start(1), LABEL + label, "")
        elif body or name:
            if ";" in body or "/*" in body:
                body = _STRING_OR_COMMENT.sub(lambda found: found[1] or " " * len(found[0]), body)
            yield Statement(match.start(2 if name and name[0] != "%" else 3), name, body)


def tokenize(text: str) -> list[str]:
    return _TOKEN.findall(text)


def unquote(token: str) -> str:
    """A name or string without sigil and quotes. NUL stays `\\00`, since databases refuse it."""
    text = token[token[0] != '"' :]
    text = text[1:-1] if text[:1] == '"' else text
    if "\\" not in text:
        return text
    raw = _ESCAPE.sub(
        lambda match: match[1] if match[1] == b"\\" else bytes.fromhex(match[1].decode()),
        text.encode(errors="replace"),
    )
    return raw.decode(errors="replace")
