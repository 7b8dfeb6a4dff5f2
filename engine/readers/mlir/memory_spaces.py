"""Finds where MLIR text spells the memory space of a memref, or would if it had one.

Strings, comments, tensor encodings and the insides of other dialects' types are passed over.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from kernvet.engine.ir.types import Type
from kernvet.engine.readers.mlir import chunks
from kernvet.engine.readers.mlir.aliases import Aliases
from kernvet.engine.readers.mlir.dialects.builtin_types import is_layout
from kernvet.engine.readers.mlir.parser import Context, Parser
from kernvet.engine.readers.mlir.patterns import BLANK, COMMENT, NAME, NOT_AN_ANGLE, STRING
from kernvet.engine.readers.mlir.tokens import Unreadable, without_comments

_TOKEN = re.compile(
    r"(?P<plain>memref<[\w?*]++(?:, (?P<space>\d++))?>)"
    rf"|{STRING}|{COMMENT}|dense<[^<>\"/]*+>|\{{-#(?s:.*?)#-\}}|{NOT_AN_ANGLE}"
    rf"|[%@^]{NAME}|(?P<extent>\d++x|(?<=[?*\]])x)"
    rf"|(?P<group>[#!]?[\w$.]*+)(?:(?<=\S)\s*+)?<|(?P<alias>[#!]{NAME})|[\w$.]++|\S"
)
# Outside angle brackets, only these and what follows them can matter.
_INERT = re.compile(r'(?:[^"/#!<\w$.%@^{]++|[%@^]?[\w$.]++(?!\s*+<)|\{(?!-#))*+')
_ALIAS_DEFINITION = re.compile(rf"[#!]{NAME}{BLANK}=")
_BLANK = re.compile(BLANK)
_TRANSPARENT = ("!async.value", "!nvgpu.tensormap.descriptor")


@dataclass(frozen=True, slots=True)
class Site:
    type: Type
    start: int
    end: int
    """Equal to `start` if the memref has no space; one is then inserted there."""
    targets: set[str]
    """Where the type takes effect: at the site, or at the uses of the alias that it is in."""


@dataclass
class Unmappable(Exception):
    message: str
    start: int


@dataclass(slots=True)
class _Group:
    name: str
    start: int
    is_foreign: bool
    last_comma: int | None = None


@dataclass(slots=True)
class _Finder:
    text: str
    target_at: Callable[[int], str]
    context: Context = field(default_factory=Context)
    alias_uses: dict[str, set[str]] = field(default_factory=dict)
    nested_aliases: list[tuple[set[str], set[str]]] = field(default_factory=list)

    def sites(self, start: int, end: int, targets: set[str] | None) -> Iterator[Site]:
        """Those of one top-level statement. `targets` is given if it defines an alias."""
        groups, previous_end = [_Group("", start, False)], start
        while token := self.next_token(start, end, is_outermost=len(groups) == 1):
            text, top, start = token[0], groups[-1], token.end()
            is_foreign = top.is_foreign or (top.name == "tensor" and top.last_comma is not None)
            if token["plain"]:
                yield from () if is_foreign else [self.plain_site(token, targets)]
            elif token["group"] is not None or text in ("(", "[", "{"):
                name = token["group"] or ""
                is_dialect = name[:1] in ("#", "!") and name not in _TRANSPARENT
                groups.append(_Group(name, token.start(), is_foreign or is_dialect))
            elif text in (">", ")", "]", "}") and len(groups) > 1:
                if groups.pop().name == "memref" and not is_foreign:
                    yield self.site(top, previous_end, token.end(), targets)
            elif text == ",":
                top.last_comma = token.start()
            elif (uses := self.alias_uses.get(text)) is not None and not is_foreign:
                if targets is None:
                    uses.add(self.target_at(token.start()))
                else:
                    self.nested_aliases.append((uses, targets))
            previous_end = previous_end if text.startswith("//") else token.end()

    def next_token(self, start: int, end: int, is_outermost: bool) -> re.Match[str] | None:
        inert = _INERT.match(self.text, start, end) if is_outermost else None
        return _TOKEN.search(self.text, inert.end() if inert else start, end)

    def type_at(self, start: int, end: int) -> Type:
        try:
            return self.context.type(without_comments(self.text[start:end]))
        except Unreadable as error:
            # The reader passes over parts of the ops that it does not know.
            raise Unmappable(str(error), start) from None

    def plain_site(self, token: re.Match[str], targets: set[str] | None) -> Site:
        start, end = token.span("space") if token["space"] else (token.end() - 1,) * 2
        own = {self.target_at(token.start())} if targets is None else targets
        return Site(self.type_at(*token.span()), start, end, own)

    def site(self, group: _Group, inner_end: int, end: int, targets: set[str] | None) -> Site:
        type_ = self.type_at(group.start, end)
        start = inner_end
        if group.last_comma is not None:
            blank = _BLANK.match(self.text, group.last_comma + 1)
            assert blank
            last = Parser(self.context, without_comments(self.text[blank.end() : inner_end]))
            start = inner_end if is_layout(last.attribute()) else blank.end()
        return Site(
            type_, start, inner_end, {self.target_at(group.start)} if targets is None else targets
        )


def find_sites(text: str, target_at: Callable[[int], str]) -> list[Site]:
    """The text must have been read without problems."""
    finder, sites = _Finder(text, target_at), list[Site]()
    if not _ALIAS_DEFINITION.search(text):
        return sorted(finder.sites(0, len(text), None), key=lambda site: site.start)
    aliases = Aliases(finder.context)
    statements = [statement for chunk in chunks(text) for statement in chunk.statements]
    bounds = pairwise([*(statement.start for statement in statements), len(text)])
    for statement, (start, end) in zip(statements, bounds, strict=True):
        if statement.text[0] in "#!":
            targets: set[str] = set()
            sites += finder.sites(text.index("=", start), end, targets)
            aliases.define(statement.text)
            finder.alias_uses[statement.text.partition("=")[0].strip()] = targets
        else:
            sites += finder.sites(start, end, None)
    for inner, outer in reversed(finder.nested_aliases):
        inner |= outer
    return sorted(sites, key=lambda site: site.start)
