"""The form of an op: all that its text says, apart from the names of its values.

Ops that differ only in those names share one form, which is parsed once. In the text that a
syntax reads, the values are numbered `%0`, `%1`, ... in order; these numbers are its slots.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Final

from kernvet.engine.ir.attributes import Value
from kernvet.engine.ir.types import UNKNOWN_TYPE, Type
from kernvet.engine.readers.mlir.parser import Context, Parser
from kernvet.engine.readers.mlir.tokens import Unreadable

VALUE: Final = "\0"
"""Stands for a value in a template. No source text has it."""


@dataclass(slots=True)
class Argument:
    slot: int | None
    type: Type
    spelling: str = ""
    attrs: dict[str, Value] = field(default_factory=dict)


@dataclass(slots=True)
class Form:
    name: str
    attrs: dict[str, Value] = field(default_factory=dict)
    operands: list[int] = field(default_factory=list)
    operand_types: dict[int, Type] = field(default_factory=dict)
    """By slot, where the text states them."""
    results: tuple[Type, ...] | None = None
    successors: list[str] = field(default_factory=list)
    regions: list[tuple[int | None, list[Argument]]] = field(default_factory=list)
    """Which of the statement's regions (`None` for an empty one), and its arguments."""
    params: list[Argument] | None = None
    """Of an op that is written as a function."""
    types: tuple[Type, ...] = ()
    introduces: tuple[Type, ...] = ()
    understood: bool = True
    fault: str | None = None


class OpParser(Parser):
    """Reads what follows an op's name into `form`."""

    __slots__ = ("form",)

    def __init__(self, context: Context, name: str, text: str) -> None:
        Parser.__init__(self, context, text)
        self.form = Form(name)

    def at_value(self) -> bool:
        return self.next[:1] == "%"

    def slot(self) -> int:
        token = self.next
        if token[:1] != "%":
            raise self.unexpected("a value")
        self.next = self.rest.pop()
        return int(token[1:])

    def operand(self) -> int:
        slot = self.slot()
        self.form.operands.append(slot)
        return slot

    def typed_operand(self) -> None:
        slot = self.operand()
        self.expect(":")
        self.form.operand_types[slot] = self.type()

    def operands_then_types(self) -> int:
        """`%a, %b : i32, f32`, or nothing. Gives their number."""
        if not self.at_value():
            return 0
        slots = self.separated(self.operand)
        self.expect(":")
        self.state_types(slots, self.separated(self.type))
        return len(slots)

    def state_types(self, slots: list[int], types: list[Type]) -> None:
        if len(slots) != len(types):
            raise Unreadable(f"{len(slots)} operands are given {len(types)} types")
        self.form.operand_types.update(zip(slots, types, strict=True))

    def argument(self) -> Argument:
        """`%name: type {attributes}`; a declaration leaves out the name."""
        slot = None
        if self.next[:1] == "%":
            slot = self.slot()
            self.expect(":")
        written = self.next
        if self.rest and self.rest[-1][:1] == "<":
            written += self.rest[-1]
        type_ = self.type()
        argument = Argument(slot, type_, type_.spelling if written == "(" else written)
        if self.next not in (",", ")"):
            argument.attrs = self.optional_dictionary()
            self.skip_location()
        return argument

    def attr_dict(self) -> None:
        if self.next[:1] == "{":
            self.form.attrs.update(self.optional_dictionary())

    def keyword_attr_dict(self) -> None:
        if self.accept("attributes"):
            self.form.attrs.update(self.dictionary())

    def region(self, arguments: Iterable[Argument] = ()) -> None:
        if self.next[:1] != "{" or not (self.at_region() or not self.next[1:-1].strip()):
            raise self.unexpected("a region")
        number = self.take()[2:-1].strip()
        self.form.regions.append((int(number) if number else None, list(arguments)))

    def label(self) -> str:
        if self.next[:1] != "^":
            raise self.unexpected("a block's label")
        return self.take()

    def finished(self) -> Form:
        if self.next:
            self.skip_location()
            self.expect_end()
        form = self.form
        introduced = list(form.results or ())
        for _, arguments in form.regions:
            introduced += [argument.type for argument in arguments]
        in_attrs = self.context.types_in(form.attrs) if form.attrs else []
        form.types = _distinct(self.mentioned + in_attrs)
        form.introduces = _distinct(introduced + in_attrs)
        return form


def _distinct(types: list[Type]) -> tuple[Type, ...]:
    if len(types) < 2 and UNKNOWN_TYPE not in types:
        return tuple(types)
    distinct = dict.fromkeys(types)
    distinct.pop(UNKNOWN_TYPE, None)
    return tuple(distinct)


Syntax = Callable[[OpParser], None]

SYNTAXES: dict[str, Syntax] = {}
ESSENTIAL: set[str] = set()
"""Ops whose facts the rules depend on, so that skimming one would hide faults."""


def syntax(*names: str, essential: bool = False) -> Callable[[Syntax], Syntax]:
    """Register the custom syntax of some ops."""

    def register(read: Syntax) -> Syntax:
        SYNTAXES.update(dict.fromkeys(names, read))
        if essential:
            ESSENTIAL.update(names)
        return read

    return register
