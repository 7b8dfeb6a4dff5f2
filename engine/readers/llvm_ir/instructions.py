"""The form of an instruction: all that its text says.

Every instruction spells out its operands' types, so a form needs nothing from the ones before it.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

from kernvet.engine.ir.attributes import Symbol, Value
from kernvet.engine.ir.types import Type
from kernvet.engine.readers.llvm_ir.parser import Parser, Written, convention
from kernvet.engine.readers.llvm_ir.scanner import BINARIES, CASTS, unquote
from kernvet.engine.readers.llvm_ir.types import TypeTable, member_at, results
from kernvet.engine.readers.syntax import Unreadable


@dataclass(slots=True)
class Form:
    name: str
    attrs: dict[str, Value] = field(default_factory=dict)
    operands: tuple[Type, ...] = ()
    results: tuple[Type, ...] = ()
    types: tuple[Type, ...] = ()
    globals: tuple[str, ...] = ()
    """The names of the functions and variables that it mentions."""
    callee: str | None = None
    calling_convention: str | None = None
    """Set for every kind of call."""
    is_cast_call: bool = False
    """Whether it calls through a constant cast, which hides the signature."""
    is_assembly: bool = False
    allocated: Type | None = None
    values: list[Written] = field(default_factory=list)
    """The operands as they are written."""
    labels: list[str] = field(default_factory=list)
    """The blocks that it leads to, or those that a `phi` has values for."""
    cases: list[Written] = field(default_factory=list)
    """Of a `switch`: the value for each label after the first."""
    path: list[int] = field(default_factory=list)
    """The indices of `extractvalue` and `insertvalue`."""


class _InstructionParser(Parser):
    __slots__ = ("form", "is_constant")

    def __init__(self, table: TypeTable, tokens: list[str], is_constant: bool) -> None:
        super().__init__(table, tokens)
        self.form, self.is_constant = Form(""), is_constant

    def operand(self, type_: Type | None = None) -> Type:
        """A value or a label, after its type unless that is given."""
        written = self.written(type_ or self.type())
        if written.type.spelling == "label":
            self.form.labels.append(unquote(written.tokens[0]))
        else:
            self.form.values.append(written)
        return written.type

    def target(self) -> None:
        self.expect("label")
        self.operand(self.table.scalar("label"))

    def more_operands(self) -> list[Type]:
        """Those after commas, up to `align` or metadata."""
        types = []
        while self.next == "," and self.rest[-1][:1] != "!" and self.rest[-1] not in _OPTIONS:
            self.take()
            types.append(self.operand())
        return types

    def listed(self) -> list[Type]:
        return [self.operand(), *self.more_operands()]

    def leading_type(self) -> Type:
        """The type before the first operand of `load` and `getelementptr`."""
        type_ = self.type()
        self.form.types = (type_,)
        self.expect(",")
        return type_

    def indices(self) -> list[int]:
        while self.next == "," and self.rest[-1].isdecimal():
            self.take()
            self.form.path.append(self.integer())
        return self.form.path

    def options(self) -> None:
        """Orderings, `align`, `addrspace` and metadata."""
        self.form.attrs.update(self.attributes())
        while self.accept(","):
            if self.next[:1] == "!":
                self.take()
                self.value()
            elif self.next in _OPTIONS:
                self.form.attrs.update(self.attributes())
            else:
                raise self.unexpected("'align' or metadata")
        self.expect_end()


_Syntax = Callable[[_InstructionParser], Type | None]
"""Reads what follows an opcode and its flags, and gives the result's type."""

_SYNTAXES: dict[str, _Syntax] = {}
_OPTIONS = ("align", "addrspace")


def read_form(table: TypeTable, tokens: list[str], is_constant: bool = False) -> Form:
    """A constant expression is read like an instruction, once its parentheses are gone."""
    parser = _InstructionParser(table, tokens, is_constant)
    form = parser.form
    form.globals = tuple(unquote(token) for token in parser.tokens if token[0] == "@")
    if parser.next in ("tail", "musttail", "notail"):
        form.attrs[parser.take()] = True
    form.name = parser.take()
    if form.name not in _SYNTAXES:
        raise Unreadable(f"expected an instruction, found '{form.name[:40]}'")
    try:
        if form.name == "atomicrmw":
            form.attrs.update({"volatile": True} if parser.accept("volatile") else {})
            form.attrs["operation"] = parser.take()
        while form.name == "fcmp" and not parser.at_type() and parser.next.isalpha():
            form.attrs[parser.take()] = True  # `true` and `false` are predicates here.
        form.attrs.update(parser.attributes())
        result = _SYNTAXES[form.name](parser)
        parser.options()
    except Unreadable as error:
        raise Unreadable(f"in '{form.name}': {error}") from None
    form.operands = tuple(value.type for value in form.values)
    form.results = results(result) if result else ()
    form.types = tuple(dict.fromkeys(form.types + form.operands + form.results))
    return form


def _syntax(*names: str) -> Callable[[_Syntax], _Syntax]:
    def register(read: _Syntax) -> _Syntax:
        _SYNTAXES.update(dict.fromkeys(names, read))
        return read

    return register


@_syntax("fence", "unreachable")
def _bare(_: _InstructionParser) -> None:
    return None


@_syntax("br", "resume", "store")
def _without_result(parser: _InstructionParser) -> None:
    parser.listed()


@_syntax("ret")
def _return(parser: _InstructionParser) -> None:
    if parser.next != "void" or parser.rest[-1] == "(":
        parser.operand()
    else:
        parser.take()


@_syntax("switch")
def _switch(parser: _InstructionParser) -> None:
    parser.operand()
    parser.expect(",")
    parser.target()
    parser.expect("[")
    while not parser.accept("]"):
        parser.form.cases.append(parser.written(parser.type()))
        parser.expect(",")
        parser.target()


@_syntax("indirectbr")
def _indirect_branch(parser: _InstructionParser) -> None:
    parser.operand()
    parser.expect(",")
    parser.enclosed("[]", parser.target)


@_syntax("fneg", "freeze", "insertelement")
def _like_first(parser: _InstructionParser) -> Type:
    return parser.listed()[0]


@_syntax("select", "atomicrmw")
def _like_last(parser: _InstructionParser) -> Type:
    return parser.listed()[-1]


@_syntax(*BINARIES)
def _binary(parser: _InstructionParser) -> Type:
    type_ = parser.operand()
    parser.expect(",")
    return parser.operand(None if parser.is_constant else type_)


@_syntax("icmp", "fcmp")
def _comparison(parser: _InstructionParser) -> Type:
    _binary(parser)
    return _with_lanes_of(parser, parser.table.scalar("i1"), parser.form.values[0].type)


def _with_lanes_of(parser: _InstructionParser, lane: Type, *others: Type) -> Type:
    counts = [other.count or 0 for other in others if other.kind == "vector"]
    return parser.table.vector(max(counts[0], 0) or None, lane, 1) if counts else lane


@_syntax(*CASTS, "va_arg")
def _cast(parser: _InstructionParser) -> Type:
    parser.operand()
    parser.expect("," if parser.form.name == "va_arg" else "to")
    return parser.type()


@_syntax("extractelement")
def _extract_element(parser: _InstructionParser) -> Type:
    return member_at(parser.listed()[0], 0)


@_syntax("shufflevector")
def _shuffle(parser: _InstructionParser) -> Type:
    types = parser.listed()
    return _with_lanes_of(parser, member_at(types[0], 0), types[-1])


@_syntax("extractvalue")
def _extract_value(parser: _InstructionParser) -> Type:
    type_ = parser.operand()
    for index in parser.indices():
        type_ = member_at(type_, index)
    return type_


@_syntax("insertvalue")
def _insert_value(parser: _InstructionParser) -> Type:
    type_ = parser.operand()
    parser.expect(",")
    parser.operand()
    parser.indices()
    return type_


@_syntax("alloca")
def _alloca(parser: _InstructionParser) -> Type:
    form, held = parser.form, parser.type()
    count = parser.rest[-2] if len(parser.rest) > 2 else ""
    form.types, form.allocated = (held,), held
    if parser.more_operands() and count != "1":
        is_fixed = count.isdecimal() and len(count) < 20
        form.allocated = parser.table.array(int(count) if is_fixed else None, held)
    parser.options()
    space = form.attrs.get("addrspace")
    return parser.table.pointer_to(held, space if isinstance(space, int) else 0)


@_syntax("load")
def _load(parser: _InstructionParser) -> Type:
    type_ = parser.leading_type()
    parser.operand()
    return type_


@_syntax("cmpxchg")
def _compare_exchange(parser: _InstructionParser) -> Type:
    return parser.table.struct([parser.listed()[-1], parser.table.scalar("i1")], packed=False)


@_syntax("getelementptr")
def _element_pointer(parser: _InstructionParser) -> Type:
    target = parser.leading_type()
    base = parser.operand()
    pointer = member_at(base, 0) if base.kind == "vector" else base
    while parser.next == "," and parser.rest[-1][:1] != "!":
        parser.take()
        parser.accept("inrange")
        parser.operand()
    values = parser.form.values
    for _, tokens in values[2:] if pointer.element else ():
        index = tokens[-2] if tokens[1:] else tokens[0]  # The lanes of a vector are all equal.
        target = member_at(target, int(index) if index.isdecimal() and len(index) < 20 else 0)
    if pointer.element:
        pointer = parser.table.pointer(pointer.address_space or 0, target)
    return _with_lanes_of(parser, pointer, *(value.type for value in values))


@_syntax("phi")
def _phi(parser: _InstructionParser) -> Type:
    type_ = parser.type()
    while parser.next == "[" or (parser.next == "," and parser.rest[-1] == "["):
        parser.accept(",")
        parser.expect("[")
        parser.form.values.append(parser.written(type_))
        parser.expect(",")
        parser.operand(parser.table.scalar("label"))
        parser.expect("]")
    return type_


@_syntax("call", "callbr", "invoke")
def _call(parser: _InstructionParser) -> Type | None:
    form = parser.form
    form.calling_convention = convention(form.attrs)
    written = parser.type()
    callee = parser.value()
    form.is_assembly = callee[:1] == ["asm"]
    named = [token for token in callee if token[0] == "@"]
    if len(named) == 1 and callee[0] in (named[0], "bitcast", "addrspacecast"):
        form.callee, form.is_cast_call = unquote(named[0]), len(callee) > 1
        form.attrs["callee"] = Symbol((form.callee,))
    parser.enclosed("()", lambda: _argument(parser))
    form.attrs.update(parser.attributes())
    if parser.next == "[":
        parser.skip_balanced("[]")
    if form.name != "call":
        parser.expect("to")
        parser.operand()
        if parser.accept("unwind"):
            parser.operand()
        else:
            parser.skip_balanced("[]")
    form.attrs = {key: value for key, value in form.attrs.items() if key[:1] != "#"}
    return next(iter(written.results), None) if written.kind == "function" else written


def _argument(parser: _InstructionParser) -> None:
    if parser.accept("..."):
        return
    type_, _ = parser.parameter()
    if type_.spelling == "metadata" and parser.next[:1] != "!":
        parser.type()
    parser.form.values.append(parser.written(type_))


@_syntax("landingpad")
def _landing_pad(parser: _InstructionParser) -> Type:
    type_ = parser.type()
    parser.accept("cleanup")
    while parser.accept("catch") or parser.accept("filter"):
        parser.operand()
    return type_


@_syntax("catchpad", "catchret", "catchswitch", "cleanuppad", "cleanupret")
def _funclet(parser: _InstructionParser) -> Type | None:
    """Windows' exception handling, which no kernel has: only the opcode is kept."""
    while parser.next:
        parser.take()
    return None if parser.form.name.endswith("ret") else parser.table.scalar("token")
