"""The types of ClangIR, in its earlier and later spellings."""

from collections.abc import Sequence
from dataclasses import replace

from kernvet.engine.ir.attributes import abridged
from kernvet.engine.ir.types import (
    POINTER_BYTES,
    UNKNOWN,
    Member,
    Type,
    natural_layout,
    product,
    scalar_size,
    vector_size,
)
from kernvet.engine.readers.mlir.dialects.llvm import address_space
from kernvet.engine.readers.mlir.parser import Parser, function_type, type_reader
from kernvet.engine.readers.mlir.tokens import Unreadable

SPACE_KEYWORDS = ("addrspace", "lang_address_space", "target_address_space")

_FLOAT_BITS = {
    "!cir.f16": 16,
    "!cir.bf16": 16,
    "!cir.float": 32,
    "!cir.double": 64,
    "!cir.f80": 80,
    "!cir.f128": 128,
}
_SPACES = {
    "offload_private": "private",
    "offload_local": "local",
    "offload_global": "global",
    "offload_global_device": "global",
    "offload_global_host": "global",
    "offload_constant": "constant",
    "offload_generic": "generic",
}


def _number(kind: str, spelling: str, bits: int, signed: bool | None = None) -> Type:
    size = scalar_size(bits)
    return Type(kind, spelling, bits=bits, signed=signed, size=size, align=size)


@type_reader("!cir.void")
def _void(_: Parser, name: str) -> Type:
    return Type("void", name)


@type_reader("!cir.bool")
def _bool(_: Parser, name: str) -> Type:
    return _number("bool", name, 1)


@type_reader(*_FLOAT_BITS)
def _float(_: Parser, name: str) -> Type:
    return _number("float", name, _FLOAT_BITS[name])


@type_reader("!cir.int")
def _integer(parser: Parser, name: str) -> Type:
    if parser.next not in ("s", "u"):
        raise parser.unexpected("'s' or 'u'")
    sign = parser.take()
    parser.expect(",")
    bits = parser.integer()
    if not 0 < bits < 2**24:
        raise Unreadable("the integer's width is out of range")
    suffix = f", {parser.word()}" if parser.accept(",") else ""
    return _number("int", f"{name}<{sign}, {bits}{suffix}>", bits, sign == "s")


def space(parser: Parser) -> str | int:
    """A language's space by name or a target's by number, after any of `SPACE_KEYWORDS`."""
    if parser.next not in SPACE_KEYWORDS:
        raise parser.unexpected("an address space")
    parser.take()
    parser.expect("(")
    if parser.accept("target"):
        value: str | int = address_space(Parser(parser.context, parser.group() or ""))
    else:
        value = address_space(parser) if parser.next.isdecimal() else parser.word()
    parser.expect(")")
    return value


def pointer_to(pointee: Type, where: str | int) -> Type:
    number = 0 if where == "default" else where if isinstance(where, int) else None
    keyword = "lang_address_space" if number is None else "target_address_space"
    suffix = "" if number == 0 else f", {keyword}({where})"
    return Type(
        "pointer",
        abridged(f"!cir.ptr<{pointee.spelling}{suffix}>"),
        size=POINTER_BYTES,
        align=POINTER_BYTES,
        element=pointee,
        space=_SPACES.get(str(where)),
        address_space=number,
    )


@type_reader("!cir.ptr")
def _pointer(parser: Parser, _: str) -> Type:
    return pointer_to(parser.type(), space(parser) if parser.accept(",") else 0)


def _element_and_count(parser: Parser) -> tuple[Type, int]:
    """`T x 4`, or `4 x T` as later versions write a vector, where `[4]` is scalable."""
    if parser.at_type():
        element = parser.type()
        parser.expect("x")
        return element, product(abs(parser.integer()))
    count = product(abs(parser.integer())) if parser.next != "[" else UNKNOWN
    if parser.next == "[":
        parser.skip_balanced("[]")
    parser.expect("x")
    return parser.type(), count


@type_reader("!cir.array")
def _array(parser: Parser, name: str) -> Type:
    held, count = _element_and_count(parser)
    spelling, size = abridged(f"{name}<{held.spelling} x {count}>"), product(count, held.size)
    return Type("array", spelling, count=count, size=size, align=held.align, element=held)


@type_reader("!cir.vector")
def _vector(parser: Parser, name: str) -> Type:
    lane, count = _element_and_count(parser)
    lanes = "?" if count == UNKNOWN else count
    spelling, size = abridged(f"{name}<{lanes} x {lane.spelling}>"), vector_size(lane, count)
    return Type("vector", spelling, count=count, size=size, align=size, element=lane)


@type_reader("!cir.record", "!cir.struct", "!cir.union")
def _record(parser: Parser, name: str) -> Type:
    """Inside itself a record is only named, and is opaque there."""
    words = [parser.take()] if parser.next in ("struct", "class", "union") else []
    kind = "union" if "union" in (*words, name[5:]) else "struct"
    tag = parser.string() if parser.next[:1] == '"' else None
    while parser.next[:1].isalpha():
        words.append(parser.take())
    spelling = abridged(f"{name}<{parser.context.canonical(parser.text)}>")
    body = Parser(parser.context, parser.take()[1:-1]) if parser.next[:1] == "{" else None
    while parser.next:  # Padding, and the declaration in clang's syntax tree.
        parser.take()
    if body is None:
        return Type("opaque", spelling, name=tag)
    types = body.separated(lambda: _member(body)) if body.next else []
    body.expect_end()
    offsets, size, align = natural_layout(types, "packed" in words)
    if kind == "union" and size != UNKNOWN:
        offsets, size = [0] * len(types), max((t.size for t in types), default=0)
        size += -size % align
    members = tuple(Member(t, offset=offset) for t, offset in zip(types, offsets, strict=True))
    if tag:
        spelling = abridged(f'!cir.record<{kind} "{tag}">')
    return Type(kind, spelling, name=tag, size=size, align=align, members=members)


def _member(parser: Parser) -> Type:
    """Later versions mark each as `data`, `pad`, `empty` and so on. All take up their size."""
    if parser.next.isidentifier() and not parser.at_type():
        parser.take()
    return parser.type()


@type_reader("!cir.func")
def _function_type(parser: Parser, name: str) -> Type:
    """`(T) -> R`, or the earlier `R (T)`."""
    results = [] if parser.next == "(" else [parser.type()]
    entries = parser.enclosed("()", lambda: None if parser.accept("...") else parser.type())
    results += [parser.type()] if parser.accept("->") else []
    type_ = function_type([t for t in entries if t], without_void(results), None in entries)
    return replace(type_, spelling=abridged(f"{name}<{type_.spelling.removesuffix(' -> ()')}>"))


def without_void(types: Sequence[Type]) -> list[Type]:
    return [type_ for type_ in types if type_.kind != "void"]
