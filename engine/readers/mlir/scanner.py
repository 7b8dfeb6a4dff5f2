"""Cuts MLIR text into statements and regions without knowing any dialect.

A custom op may have any syntax, so its end is found by what follows it: a closing brace, or
something that begins as an op does. Text that fits nowhere is a fault, and scanning goes on.
"""

import re
from dataclasses import dataclass, field
from itertools import pairwise

from kernvet.engine.readers.mlir.form import SYNTAXES
from kernvet.engine.readers.mlir.patterns import (
    BLANK,
    COMMENT,
    NAME,
    NOT_AN_ANGLE,
    STRING,
    WORD,
    nested,
)
from kernvet.engine.readers.syntax import repeated

_RESULT = rf"%{NAME}(?:\s*:\s*\d+)?"
_RESULTS = rf"{_RESULT}(?:\s*,\s*{_RESULT})*\s*="
_DOTTED = r"[A-Za-z_][\w$]*+\.[\w$.]++"
_QUOTED = r'"[^"\n]++"(?=\s*\()'
_QUALIFIED = f"{_DOTTED}|{_QUOTED}"
_INSIDE_LINE = (
    rf"{_RESULTS}\s*(?:{_QUALIFIED}|call\b)|{_DOTTED}|(?<=[)>}}\d] ){_QUOTED}"
    r"|return\b|call\s*@|module\s*[{@]"
)
_SURELY_AN_OP = rf"{_RESULTS}\s*(?:{_QUALIFIED})|\w+\.[\w.]++ ++(?:private |[@%])|return\b"
# In a list of values, one to a line, looking for a `=` from each would take quadratic time.
_INSIDE_LIST = rf"(?:(?<=,)|(?<=,\s))\s++(?=%{NAME}\s*,)"
_LINE_BREAK = rf"{_INSIDE_LIST}|\n(?![ \t]*+(?:{_SURELY_AN_OP}))"

# A brace opens a region if what follows is an op or a label; otherwise it is a dictionary.
_OPENS_REGION = (
    rf'{BLANK}(?:\^|{_RESULTS}\s*[\w"]|"[^"\n]*+"\s*\(|{_DOTTED}\s*:|{WORD}(?!{BLANK}[=,}}:])'
    r"|(?:[\w.]+\.)?(?i:return|yield|terminator|unreachable|barrier|merge|module_end)\b"
    r"(?!\s*[=,]))"
    rf"|(?<!attributes \{{)[ \t\r]*+(?:{COMMENT})?\n{BLANK}"
    rf'(?![}}"%#@\[]|{WORD}\s*[=,:]|\w++{BLANK}\}})'
)
_ANGLES = nested("<", ">", r'[^"<>/\n=-]++', STRING, NOT_AN_ANGLE, COMMENT, "[/=-]", _LINE_BREAK)
_BRACES = nested(r"\{", r"\}", r'[^"{}/\n]++', STRING, COMMENT, "/", _LINE_BREAK, depth=4)
_DICTIONARY = rf"(?!\{{(?:-#|{_OPENS_REGION})){_BRACES}"
_BRACKETS = nested(r"[(\[]", r"[)\]]", r'[^"()\[\]{}/\n]++', STRING, COMMENT, "/", _LINE_BREAK)
_BODY = repeated(
    r'[^\s"(){}\[\]<>/=-]++',
    r"(?<=[,=:])[ \t]++",
    rf"[ \t\r]++(?!{_INSIDE_LINE})",
    _BRACKETS,
    NOT_AN_ANGLE,
    _ANGLES,
    _DICTIONARY,
    STRING,
    "[=-]|/(?!/)",
    _INSIDE_LIST,
)
_PIECE = re.compile(
    rf"{BLANK}()(?:(\^{NAME}\s*(?:{_BRACKETS}\s*)?:)"
    rf"|(?:(?:({_RESULTS}){BLANK})?(?:({_QUALIFIED})|({WORD}))"
    rf"|([#!]{NAME}(?=\s*=)|\^{NAME}(?=\([^\n]{{0,9999}}\):)))?{_BODY})"
)
_START, _LABEL_GROUP, _RESULTS_GROUP, _QUALIFIED_GROUP, _WORD_GROUP, _ALIAS_GROUP = range(1, 7)
_REGION = re.compile(_OPENS_REGION)
_RESUME = re.compile(_SURELY_AN_OP)
_GENERIC_REGIONS = re.compile(r"(?:[)>\]]\s*\(|\{\^\d+\}\s*,)$")
_NEXT_ALIAS = re.compile(rf"{STRING}|{COMMENT}|([#!])[\w$-]++\s*+=")
_INDENT = re.compile(r"[ \t]*")

# Ops whose dialect the enclosing op implies, and words that only ever continue an op.
_SHORT_OPS = frozenset(
    {"call", "call_indirect", "func", "module", "return", "unrealized_conversion_cast", "yield"}
)
_CLAUSES = frozenset(
    "affine_map affine_set args async attributes attrs blocks case clusters default dense do "
    "dynamic_shared_memory_size else from in index inner_dims_pos inner_tiles ins into iter_args "
    "kernel loc memref outer_dims_perm output_shape outs private requires shared_outs step "
    "tensor threads to vector workgroup".split()
)
_UNFINISHED = re.compile(r"(?:[,:=}]|->|\b(?:to|in|into|from|by|step))$")
_AFTER_A_KEYWORD = re.compile(r"\s*+[:=]")
_DEEPEST_REGIONS = 100
_DEEPEST_BRACKETS = 1000
_OPENER_OF = {")": "(", "]": "[", "}": "{", ">": "<"}


@dataclass(slots=True)
class Statement:
    """An op, a block label or an alias. In `text`, `{^0}` stands for the first region."""

    start: int
    """The offset of its name."""
    results: str | None
    text: str
    regions: "list[list[Statement]] | None" = None
    broken: bool = False
    """A fault has been reported in it already."""
    pieces: list[str] | None = None
    """While the scan lasts, the parts of a text that has more than one."""

    def ending(self) -> str:
        return "".join([piece.rstrip()[-20:] for piece in (self.pieces or [self.text])[-3:]])

    def is_unfinished(self) -> bool:
        """Of the ops that we know, hardly any that has results is its name alone."""
        is_bare = self.results and self.pieces is None and self.text.rstrip() in SYNTAXES
        return bool(is_bare or _UNFINISHED.search(self.ending()))


@dataclass(slots=True)
class Scan:
    statements: list[Statement] = field(default_factory=list)
    faults: list[tuple[int, str]] = field(default_factory=list)
    resources: str = ""
    """The text of its `{-# ... #-}` parts."""


def scan(text: str, start: int, end: int) -> Scan:
    """The statements of `text[start:end]`."""
    scanner = _Scanner(text, start, end)
    while scanner.region(scanner.result.statements, 0):
        scanner.result.faults.append((scanner.position - 1, "this '}' closes nothing"))
    for statement in scanner.continued:
        statement.text = "".join(statement.pieces or ())
    return scanner.result


def _definitions(aliases: Statement) -> list[Statement]:
    """One may follow another on its line, with nothing between them."""
    text = aliases.text
    starts = [found.start() for found in _NEXT_ALIAS.finditer(text, 1) if found.lastindex]
    bounds = pairwise([0, *starts, len(text)])
    return [Statement(aliases.start + start, None, text[start:end]) for start, end in bounds]


class _Scanner:
    def __init__(self, text: str, start: int, end: int) -> None:
        self.text, self.position, self.end = text, start, end
        self.result = Scan()
        self.continued: list[Statement] = []

    def region(self, statements: list[Statement], depth: int) -> bool:
        """Read up to a closing brace. False if the text ends first."""
        text, end, match = self.text, self.end, _PIECE.match
        current: Statement | None = None
        opened: list[str] = []
        while True:
            piece = match(text, self.position, end)
            assert piece
            group, stop = piece.lastindex, piece.end()
            if group == _QUALIFIED_GROUP and not opened:
                # By far the most common piece: it surely starts an op.
                name = piece.start(group)
                current = Statement(name, piece[_RESULTS_GROUP], text[name:stop])
                statements.append(current)
                self.position = stop
                continue
            begin = piece.start(_START)
            if begin == stop:
                if stop == end:
                    self.abandon(current, opened)
                    return False
                self.position = stop + 1
                if text[stop] == "}" and "{" not in opened:
                    self.abandon(current, opened)
                    return True
                if current is None:
                    current = self.stray(stop)
                self.bracket(current, opened, piece, depth)
                continue
            results = piece[_RESULTS_GROUP]
            if opened and _RESUME.match(text, begin) and "\n" in text[self.position : begin]:
                self.abandon(current, opened)
            if group != _START and not opened and (results or self.begins(piece, current)):
                assert group
                name = piece.start(group)
                current = Statement(name, results, text[name:stop])
                if group == _ALIAS_GROUP and current.text.count("=") > 1:
                    *earlier, current = _definitions(current)
                    statements += earlier
                statements.append(current)
            elif current is None:
                current = self.stray(begin)
            else:
                self.extend(current, " " + text[begin:stop])
            self.position = stop

    def extend(self, statement: Statement, piece: str) -> None:
        if statement.pieces is None:
            statement.pieces = [statement.text]
            self.continued.append(statement)
        statement.pieces.append(piece)

    def begins(self, piece: re.Match[str], current: Statement | None) -> bool:
        """Whether a piece with a name but no results starts a statement."""
        if current is None or current.text[:1] == "^":
            return True
        if piece.lastindex in (_LABEL_GROUP, _ALIAS_GROUP):
            return not current.ending().endswith(",")
        word = piece[_WORD_GROUP]
        if word is None or word in _SHORT_OPS:
            return not self.text.startswith("module(", piece.start(_START))
        if word in _CLAUSES or current.is_unfinished():
            return False
        if _AFTER_A_KEYWORD.match(self.text, piece.end(_WORD_GROUP), self.end):
            return False
        # Any other word may be an op of an implied dialect or a clause: only the layout tells.
        begin = piece.start(_START)
        starts_line = "\n" in self.text[self.position : begin]
        return starts_line and self.indent(begin) <= self.indent(current.start)

    def indent(self, offset: int) -> int:
        blanks = _INDENT.match(self.text, self.text.rfind("\n", 0, offset) + 1)
        return len(blanks[0]) if blanks else 0

    def bracket(
        self, current: Statement, opened: list[str], piece: re.Match[str], depth: int
    ) -> None:
        """Take one character at which the expression for whole groups gave up."""
        at = piece.end()
        char = self.text[at]
        if char == "{" and self.text.startswith("{-#", at):
            self.skip_resources(at)
        elif char == "{" and self.opens_region(current, opened, at):
            self.nest(current, at, depth)
        elif char == '"':
            self.fault(current, at, "this string does not end")
            self.skip_to("\n")
            opened.clear()
        else:
            self.extend(current, char if at == piece.start() else " " + char)
            if char in "([{<" and len(opened) == _DEEPEST_BRACKETS:
                self.give_up(current, at, f"brackets nest more than {_DEEPEST_BRACKETS} deep")
            elif char in "([{<":
                opened.append(char)
            elif char != ">" or opened[-1:] == ["<"]:
                self.close(current, opened, at)

    def opens_region(self, current: Statement, opened: list[str], at: int) -> bool:
        if (
            opened == ["("]
            and current.text[:1] == '"'
            and _GENERIC_REGIONS.search(current.ending())
        ):
            return True
        return "<" not in opened and bool(_REGION.match(self.text, at + 1, self.end))

    def nest(self, current: Statement, at: int, depth: int) -> None:
        if depth == _DEEPEST_REGIONS:
            self.give_up(current, at, f"regions nest more than {_DEEPEST_REGIONS} deep")
            return
        inner: list[Statement] = []
        current.regions = current.regions or []
        self.extend(current, f" {{^{len(current.regions)}}}")
        current.regions.append(inner)
        faults = len(self.result.faults)
        if not self.region(inner, depth + 1) and len(self.result.faults) == faults:
            self.result.faults.append((at, "this '{' is never closed"))

    def close(self, current: Statement, opened: list[str], at: int) -> None:
        char = self.text[at]
        if _OPENER_OF.get(char) not in opened:
            self.fault(current, at, f"this {char!r} closes nothing")
            return
        while (opener := opened.pop()) != _OPENER_OF[char]:
            if opener != "<":
                self.fault(current, at, f"'{opener}' is closed by '{char}'")

    def abandon(self, current: Statement | None, opened: list[str]) -> None:
        if current and opened:
            self.fault(current, current.start, f"a '{opened[-1]}' is never closed")
            opened.clear()

    def stray(self, at: int) -> Statement:
        """A statement outside the tree, to hold text that belongs to no op."""
        holder = Statement(at, None, "")
        if not self.text.startswith("{-#", at):
            self.fault(holder, at, "expected an op")
        return holder

    def skip_resources(self, at: int) -> None:
        if not self.skip_to("#-}"):
            self.result.faults.append((at, "these resources do not end"))
        self.result.resources += self.text[at : self.position]

    def skip_to(self, marker: str) -> bool:
        found = self.text.find(marker, self.position, self.end)
        self.position = self.end if found < 0 else found + len(marker)
        return found >= 0

    def give_up(self, current: Statement, at: int, message: str) -> None:
        self.fault(current, at, message)
        self.position = self.end

    def fault(self, current: Statement, at: int, message: str) -> None:
        if not current.broken:
            self.result.faults.append((at, message))
        current.broken = True
