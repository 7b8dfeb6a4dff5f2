"""Types, values and attributes, read from the tokens of one statement."""

import re
from dataclasses import replace
from typing import NamedTuple

from kernvet.engine.ir.attributes import Value
from kernvet.engine.ir.types import Type
from kernvet.engine.readers.llvm_ir.scanner import EXPRESSIONS, tokenize, unquote
from kernvet.engine.readers.llvm_ir.types import FLOAT_BITS, SIZELESS, TypeTable
from kernvet.engine.readers.syntax import DEEPEST, Cursor, Unreadable

_TYPE_OPENERS = frozenset({"ptr", "target", "[", "{", "<", *FLOAT_BITS, *SIZELESS})
_CONSTANTS = frozenset({"true", "false", "null", "none", "undef", "poison", "zeroinitializer"})
_OPERATORS = EXPRESSIONS | {"blockaddress", "ptrauth", "splat"}
_VALUE_WORDS = _CONSTANTS | _OPERATORS | {"asm", "c", "dso_local_equivalent", "no_cfi"}
_NUMBER = re.compile(r"[-+]?\d[\d.]*(?:[eE][-+]?\d+)?|[usf]?0x\w+|[-+](?:inf|[qs]?nan)")
_BRACKETS = {"[": "[]", "{": "{}", "<": "<>"}
_TAKE_A_WORD = frozenset({"align", "cc", "gc", "partition", "section"})
_TAKE_A_TYPE = frozenset({"byref", "byval", "elementtype", "inalloca", "preallocated", "sret"})
_TAKE_A_CONSTANT = frozenset({"personality", "prefix", "prologue"})
_CONVENTION = re.compile(r"\w*cc\d*|(?:spir|ptx|amdgpu|aarch64|intel|riscv)_\w+")
_NUMBERED_CONVENTIONS = {
    "cc0": "ccc",
    "cc8": "fastcc",
    "cc9": "coldcc",
    "cc71": "ptx_kernel",
    "cc72": "ptx_device",
    "cc75": "spir_func",
    "cc76": "spir_kernel",
    "cc91": "amdgpu_kernel",
}


class Written(NamedTuple):
    """A value as it stands in the text."""

    type: Type
    tokens: tuple[str, ...]


class Parser(Cursor):
    __slots__ = ("depth", "table", "tokens")

    def __init__(self, table: TypeTable, text: str | list[str]) -> None:
        tokens = tokenize(text) if isinstance(text, str) else text
        self.table, self.depth, self.tokens = table, 0, tuple(tokens)
        self.start(tokens)

    def integer(self) -> int:
        if not self.next.removeprefix("-").isdecimal() or len(self.next) > 40:
            raise self.unexpected("an integer")
        return int(self.take())

    def count(self) -> int:
        if self.next[:1] == "-":
            raise self.unexpected("a count")
        return self.integer()

    def string(self) -> str:
        if self.next[:1] != '"' or len(self.next) < 2:
            raise self.unexpected("a string")
        return unquote(self.take())

    def global_name(self) -> str:
        if self.next[:1] != "@" or len(self.next) < 2:
            raise self.unexpected("a name that starts with '@'")
        return unquote(self.take())

    def address_space(self) -> int:
        """`addrspace(n)`, or nothing for 0."""
        if not self.accept("addrspace"):
            return 0
        self.expect("(")
        number = self.table.layout.named_space(self.string()) if '"' in self.next else self.count()
        self.expect(")")
        if number >= 2**24:
            raise Unreadable("the address space is out of range")
        return number

    def at_type(self) -> bool:
        token = self.next
        return token in _TYPE_OPENERS or token[:1] == "%" or _is_integer_type(token)

    def type(self) -> Type:
        outer = self.depth
        type_ = self._deeper()._simple_type()
        while self.next in ("*", "(", "addrspace"):
            self._deeper()
            if self.next == "(":
                entries = self.enclosed("()", lambda: None if self.accept("...") else self.type())
                type_ = self.table.function(type_, [t for t in entries if t], None in entries)
            else:
                type_ = self.table.pointer(self.address_space(), type_)
                self.expect("*")
        self.depth = outer
        return type_

    def _deeper(self) -> "Parser":
        self.depth += 1
        if self.depth > DEEPEST:
            raise Unreadable(f"types nest more than {DEEPEST} deep")
        return self

    def _simple_type(self) -> Type:
        if not self.at_type():
            raise self.unexpected("a type")
        table = self.table
        if self.next == "{":
            return table.struct(self.enclosed("{}", self.type), packed=False)
        token = self.take()
        if token == "ptr":
            return table.pointer(self.address_space())
        if token[0] == "%":
            if unquote(token) not in table.named:
                raise Unreadable(f"the type '{token[:80]}' is not defined")
            return table.named[unquote(token)]
        if token == "target":
            self.expect("(")
            name, parameters = self.string(), list[Type | int]()
            while self.accept(","):
                parameters.append(self.type() if self.at_type() else self.integer())
            self.expect(")")
            return table.extension(name, parameters)
        if token in _BRACKETS:
            type_ = self._bracketed_type(token)
            self.expect(_BRACKETS[token][1])
            return type_
        return table.by_spelling.get(token) or table.scalar(token)

    def _bracketed_type(self, opener: str) -> Type:
        if opener == "<" and self.next == "{":
            return self.table.struct(self.enclosed("{}", self.type), packed=True)
        scalable = opener == "<" and self.accept("vscale") and self.accept("x")
        count = self.count()
        self.expect("x")
        if opener == "[":
            return self.table.array(count, self.type())
        return self.table.vector(None if scalable else count, self.type(), count)

    def at_value(self) -> bool:
        token = self.next
        return (
            token[:1] in ("%", "@", "!")
            or token in _VALUE_WORDS
            or token in _BRACKETS
            or _NUMBER.fullmatch(token) is not None
        )

    def value(self) -> list[str]:
        """Pass a value or a metadata node, and give its tokens."""
        if not self.at_value():
            raise self.unexpected("a value")
        if self.next in _BRACKETS:
            return self.skip_balanced(_BRACKETS[self.next])
        token = self.take()
        if token == "!":
            return self.skip_balanced("{}")
        if token in _OPERATORS or (token[0] == "!" and self.next == "("):
            while self.next.isalpha():
                if self.take() == "inrange" and self.next == "(":
                    self.skip_balanced()
            return [token, *self.skip_balanced()]
        if token == "asm":
            self.keywords()
            self.string()
            self.expect(",")
        return [token] if token not in _VALUE_WORDS or token in _CONSTANTS else [token, self.take()]

    def written(self, type_: Type) -> Written:
        """Passes a value of this type."""
        start = len(self.tokens) - len(self.rest)
        self.value()
        return Written(type_, self.tokens[start : len(self.tokens) - len(self.rest)])

    def typed_value(self) -> Type:
        type_ = self.type()
        self.value()
        return type_

    def at_keyword(self) -> bool:
        return self.next[:1].isalpha() and not self.at_type() and not self.at_value()

    def keywords(self) -> list[str]:
        words = []
        while self.at_keyword():
            words.append(self.take())
        return words

    def attributes(self) -> dict[str, Value]:
        """Those of a function, parameter, call or global, whether or not we know them."""
        attrs: dict[str, Value] = {}
        while True:
            if self.next[:1] == '"':
                key = self.string()
                attrs[key] = self.string() if self.accept("=") else True
            elif self.next[:1] == "#":
                attrs[self.take()] = True
            elif self.next == "addrspace":
                attrs["addrspace"] = self.address_space()
            elif self.at_keyword() and self.next not in ("to", "global", "constant"):
                key = self.take()
                attrs[key] = self._attribute_value(key)
            else:
                return attrs

    def _attribute_value(self, key: str) -> Value:
        if key in _TAKE_A_TYPE and self.accept("("):
            type_ = self.type()
            self.expect(")")
            return type_
        if self.next == "(":
            return " ".join(self.skip_balanced()).replace(" ,", ",").replace(" :", ":")
        if key in _TAKE_A_WORD or self.accept("="):
            return self.string() if self.next[:1] == '"' else self.integer()
        return self.typed_value() if key in _TAKE_A_CONSTANT else True

    def parameter(self) -> tuple[Type, dict[str, Value]]:
        """A type and its attributes. A pointer that stands for a value gets that as its element."""
        type_, attrs = self.type(), self.attributes()
        held = attrs.get("byval", attrs.get("byref"))
        return replace(type_, element=held) if isinstance(held, Type) else type_, attrs


def convention(attrs: dict[str, Value]) -> str:
    """The calling convention among the words before a result type."""
    for key, value in attrs.items():
        if _CONVENTION.fullmatch(key):
            name = f"cc{value}" if key == "cc" else key
            return _NUMBERED_CONVENTIONS.get(name, name)
    return "ccc"


def _is_integer_type(token: str) -> bool:
    return token[:1] == "i" and token[1:].isdecimal()
