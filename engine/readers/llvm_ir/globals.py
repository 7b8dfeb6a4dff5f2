"""The headers of functions, and global variables and aliases."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from kernvet.engine.ir.attributes import Attrs, Value
from kernvet.engine.ir.program import Function, Module, Param, Place, Variable
from kernvet.engine.readers.llvm_ir.metadata import Entry, entry
from kernvet.engine.readers.llvm_ir.parser import Parser, convention
from kernvet.engine.readers.llvm_ir.scanner import NAME, STRING, unquote
from kernvet.engine.readers.llvm_ir.types import TypeTable, results
from kernvet.engine.readers.syntax import Unreadable

_LINKAGES = frozenset(
    "appending available_externally common extern_weak external internal linkonce linkonce_odr "
    "private weak weak_odr".split()
)
_TYPE_END_OR_STRING = re.compile(rf"((?:[\]}}>]|%{NAME})\s*+(?=[\[{{<]))|{STRING}")
"""The end of a type that an aggregate follows. Strings match so that no bracket in one does."""
_STRING = re.compile(STRING)
_LONGEST_TOKENIZED = 2000


class Header(NamedTuple):
    function: Function
    attached: dict[str, Entry]
    """Its metadata."""
    param_names: list[str | None]
    """With the numbers of the unnamed, as in `%0`."""


def function_header(
    parser: Parser, module: Module, place: Place, groups: Mapping[str, Attrs]
) -> Header:
    """A `define` up to its brace, or a `declare`."""
    keyword, attached = parser.take(), _attachments(parser)
    leading, result = parser.attributes(), parser.type()
    function = Function(parser.global_name(), keyword, module, place, results=results(result))
    entries = parser.enclosed("()", lambda: None if parser.accept("...") else _param(parser, place))
    params = [entry for entry in entries if entry]
    function.params, function.variadic = [param for param, _ in params], None in entries
    attrs: dict[str, Value] = {"linkage": _linkage(leading)}
    for key, value in parser.attributes().items():
        attrs.update(groups.get(key, {}) if key[:1] == "#" else {key: value})
    attached |= _attachments(parser)
    function.attrs, function.has_body = attrs, keyword == "define"
    function.exported = attrs["linkage"] not in ("internal", "private")
    function.calling_convention = convention(leading)
    if threads := attrs.get("nvvm.reqntid"):
        function.work_group_size = tuple(map(int, re.findall(r"\d{1,18}", str(threads))))
    if function.has_body:
        parser.expect("{")
    parser.expect_end()
    return Header(function, attached, [name for _, name in params])


def _attachments(parser: Parser) -> dict[str, Entry]:
    attached = {}
    while parser.next[:1] == "!":
        key = unquote(parser.take())
        attached[key] = entry(parser)
    return attached


def _param(parser: Parser, place: Place) -> tuple[Param, str | None]:
    type_, attrs = parser.parameter()
    name = unquote(parser.take()) if parser.next[:1] == "%" else None
    passing = next((key for key in ("byval", "byref") if key in attrs), None)
    param = Param(
        type_,
        place,
        f"{type_.spelling} {passing}({type_.element.spelling})"
        if passing and type_.element
        else type_.spelling,
        None if name and name.isdecimal() else name,
        attrs,
        qualifiers=("restrict",) if "noalias" in attrs else (),
        by_value=passing is not None,
    )
    return param, name


def _linkage(words: Attrs) -> str:
    return next((word for word in words if word in _LINKAGES), "external")


def global_value(
    table: TypeTable, name: str, text: str, module: Module, place: Place
) -> Variable | str:
    """A variable, or the name that an alias stands for."""
    parser = Parser(table, _without_long_initializer(text))
    attrs = parser.attributes()
    if "alias" in attrs or "ifunc" in attrs:
        names = [unquote(token) for token in parser.rest if token[:1] == "@"]
        return names[0] if names and "alias" in attrs else ""
    if parser.next not in ("global", "constant"):
        raise parser.unexpected("'global' or 'constant'")
    keyword, held, linkage = parser.take(), parser.type(), _linkage(attrs)
    if attrs.pop(linkage, None) is None or linkage not in ("external", "extern_weak"):
        parser.value()
    while parser.accept(","):
        attrs.update(parser.attributes())
        _attachments(parser)
    attrs.update(parser.attributes(), linkage=linkage)
    parser.expect_end()
    space = attrs.pop("addrspace", 0)
    pointer = table.pointer_to(held, space if isinstance(space, int) else 0)
    return Variable(name, keyword, held, pointer, module, None, place, attrs=attrs)


def _without_long_initializer(text: str) -> str:
    """A table of constants may take up most of a file, and says nothing that we keep."""
    if len(text) <= _LONGEST_TOKENIZED:
        return text
    found = next((match for match in _TYPE_END_OR_STRING.finditer(text) if match[1]), None)
    if not found:
        return text
    value = _STRING.sub('""', text[found.end() :])
    if any(value.count(opener) != value.count(closer) for opener, closer in ("[]", "{}", "<>")):
        raise Unreadable("the brackets of the initializer do not match")
    return f"{text[: found.end()]} undef{text[max(map(text.rfind, ']}>')) + 1 :]}"
