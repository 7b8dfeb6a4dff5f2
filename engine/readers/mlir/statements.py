"""Reads a statement into its form, and tells the syntax of another version from garbled text.

Versions of MLIR differ in an op's optional clauses, and in the types that follow its colon. In a
dialect that we know, any other departure from the syntax is a fault, as is an unknown name.
"""

import re
from contextlib import suppress
from difflib import get_close_matches

from kernvet.engine.ir.attributes import Value
from kernvet.engine.readers.mlir.form import ESSENTIAL, SYNTAXES, VALUE, Form, OpParser, Syntax
from kernvet.engine.readers.mlir.parser import Context, Parser, modern
from kernvet.engine.readers.mlir.tokens import Unreadable, tokenize, unquote
from kernvet.engine.spirv.dialect import names_like

_IMPLIED_DIALECT = {
    "module": "builtin.module",
    "unrealized_conversion_cast": "builtin.unrealized_conversion_cast",
    "call": "func.call",
    "call_indirect": "func.call_indirect",
    "constant": "func.constant",
    "func": "func.func",
    "return": "func.return",
}
_MOST_NEW_CLAUSES = 8
_PROSE = re.compile(r'\s*+(?:[^\s%:={@^("<]++\s*+){5,}+')
"""More words than an op has flags, and no value, type, attribute, region or symbol."""


def read_form(context: Context, template: str) -> Form:
    """The form of a statement whose values have all been replaced by `VALUE`."""
    if "%" in template:
        raise Unreadable("a '%' is not followed by a name")
    text = template.replace(VALUE, "%%%d ") % tuple(range(template.count(VALUE)))
    parser = OpParser(context, "", text)
    token = parser.take()
    if token[0] == "^":
        return _block_label(parser, token)
    is_generic = token[0] == '"'
    name = modern(unquote(token) if is_generic else _IMPLIED_DIALECT.get(token, token))
    read = SYNTAXES.get("<generic>" if is_generic else name) or _guessed_syntax(parser)
    parser.form.name = name
    try:
        read(parser)
        form = parser.finished()
    except Unreadable as error:
        form = _recovered(parser, read, f"in '{name[:80]}': {error}")
    if name not in SYNTAXES and (known := names_like(name)):
        if name not in known:
            close = get_close_matches(name[:80], known, n=1, cutoff=0.85)
            # The generic form says all, so there only a slip of the pen is a fault.
            if close or not is_generic:
                hint = f"; did you mean '{close[0]}'?" if close else ""
                form.fault = f"'{name[:80]}' is no op that kernvet knows in this dialect{hint}"
        elif _PROSE.fullmatch(text):
            form.fault = f"in '{name}': expected a value or a type"
    return form


def _guessed_syntax(parser: OpParser) -> Syntax:
    starts = [token[:1] for token in (parser.next, *parser.rest[-2:])] if "@" in parser.text else ()
    return SYNTAXES["<function>" if "@" in starts else "<skim>"]


def _recovered(stuck: OpParser, read: Syntax, fault: str) -> Form:
    """What can be had of a statement at which `read` gave up."""
    name, is_generic = stuck.form.name, read is SYNTAXES["<generic>"]
    is_known = name in SYNTAXES and not is_generic and bool(names_like(name))
    if is_known and (form := _with_new_clauses(stuck, read)):
        return form
    if read is not SYNTAXES["<skim>"]:
        parser = OpParser(stuck.context, name, stuck.text)
        parser.take()
        with suppress(Unreadable):
            SYNTAXES["<skim>"](parser)
            if is_generic or name in ESSENTIAL or (is_known and not _is_among_types(stuck)):
                parser.form.fault = fault
            return parser.finished()
    return Form(name, understood=False, fault=fault)


def _is_among_types(stuck: OpParser) -> bool:
    """Whether it has read a type after a colon, and more types or nothing follow."""
    passed = tokenize(stuck.text)[: -len(stuck.rest) or None]
    if not (stuck.mentioned and ":" in passed):
        return False
    return not stuck.next.isidentifier() or stuck.at_type()


def _with_new_clauses(stuck: OpParser, read: Syntax) -> Form | None:
    """Read again without the clauses that the syntax stops at, and keep those as attributes."""
    tokens, attrs = tokenize(stuck.text)[1:], dict[str, Value]()
    for _ in range(_MOST_NEW_CLAUSES):
        before = tokens[: len(tokens) - len(stuck.rest)]
        try:
            attrs |= _clause(stuck)
        except Unreadable:
            return None
        tokens = before + [stuck.next, *reversed(stuck.rest)][:-1]
        stuck.form, stuck.mentioned = Form(stuck.form.name), []
        stuck.start(list(tokens))
        with suppress(Unreadable):
            read(stuck)
            stuck.form.attrs.update(attrs)
            return stuck.finished()
    return None


def _clause(parser: OpParser) -> dict[str, Value]:
    """`key = value`, `key(value)`, `key<value>`, `<key = value>`, or a flag before the types."""
    parser.accept(",")
    if (properties := parser.group()) is not None:
        inner = Parser(parser.context, properties)
        return inner.dictionary() if inner.next[:1] == "{" else inner.entries()
    if parser.at_type():
        raise parser.unexpected("a clause")
    key = parser.word()
    if parser.accept("="):
        is_word = parser.next.isidentifier() and parser.rest[-1][:1] != "<"
        if is_word and parser.next not in ("true", "false") and not parser.at_type():
            return {key: parser.word()}
        return {key: parser.attribute() if parser.next[:1] in "[{@" else parser.literal()}
    if parser.next[:1] in (":", "{"):
        return {key: True}
    text = parser.group() or " ".join(parser.skip_parentheses())
    if "%" in text:
        raise Unreadable("a clause that we do not know has an operand")
    return {} if key == "loc" else {key: int(text) if text.isdecimal() and not text[18:] else text}


def _block_label(parser: OpParser, label: str) -> Form:
    parser.form.name = label
    parser.form.params = parser.enclosed("()", parser.argument) if parser.next == "(" else []
    parser.expect(":")
    return parser.finished()
