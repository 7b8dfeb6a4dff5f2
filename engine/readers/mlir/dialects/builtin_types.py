"""The builtin types, spelled as `mlir-opt` prints them."""

import re
from dataclasses import replace

from kernvet.engine.ir.affine import AffineMap, parse_map
from kernvet.engine.ir.attributes import Tagged, Value, abridged, as_text
from kernvet.engine.ir.types import (
    LARGEST,
    UNKNOWN,
    Member,
    Strided,
    Type,
    product,
    scalar_size,
    vector_size,
)
from kernvet.engine.readers.mlir.parser import Parser, type_reader
from kernvet.engine.readers.mlir.tokens import Unreadable
from kernvet.engine.spirv.grammar import SPACES

_EXTENT = re.compile(r"\s*(\d{1,19}|\?|\*|\[\s*\d{1,19}\s*\])\s*x")
_WIDTH = re.compile(r"\d+")
_GPU_SPACES = {
    "global": "global",
    "workgroup": "local",
    "private": "private",
    "constant": "constant",
}


def scalar(name: str) -> Type:
    if name in ("none", "token"):
        return Type("void" if name == "none" else "opaque", name)
    if name == "index":
        return Type("index", name, bits=64, size=8, align=8)
    width = _WIDTH.search(name)
    if not width or len(width[0]) > 8:
        raise Unreadable(f"'{name[:40]}' is too wide")
    bits = 19 if name == "tf32" else int(width[0])
    size = scalar_size(bits)
    kind = "bool" if name == "i1" else "float" if "f" in name[:2] else "int"
    signed = {"s": True, "u": False}.get(name[0])
    return Type(kind, name, bits=bits, signed=signed, size=size, align=size)


INDEX = scalar("index")
BOOL = scalar("i1")


@type_reader("<scalar>")
def _scalar(_: Parser, name: str) -> Type:
    return scalar(name)


def extents_and_rest(parser: Parser) -> tuple[list[str], Parser]:
    """Split `4x?xf32, ...` after its extents, which do not fall into tokens."""
    extents, position = [], 0
    while match := _EXTENT.match(parser.text, position):
        extents.append(match[1].replace(" ", ""))
        position = match.end()
    parser.next = ""
    return extents, Parser(parser.context, parser.text[position:])


def _shape(extents: list[str]) -> tuple[int | None, ...] | None:
    if "*" in extents and len(extents) > 1:
        raise Unreadable("an unranked type has no extents")
    return None if extents == ["*"] else tuple(int(e) if e.isdecimal() else None for e in extents)


def _shaped(
    kind: str,
    extents: list[str],
    element: Type,
    *suffixes: str,
    layout: Strided | str | None = None,
) -> Type:
    shape = _shape(extents)
    count = UNKNOWN if shape is None else product(*shape)
    size, align = product(count, element.size), element.align
    if kind == "vector" and shape and len(shape) == 1:
        size = align = vector_size(element, count)
    spelling = abridged(f"{kind}<{', '.join(['x'.join([*extents, element.spelling]), *suffixes])}>")
    return Type(
        kind,
        spelling,
        count=count,
        size=size,
        align=align,
        element=element,
        shape=shape,
        layout=layout,
    )


@type_reader("vector", "tensor")
def _vector_or_tensor(parser: Parser, name: str) -> Type:
    extents, rest = extents_and_rest(parser)
    element = rest.type()
    encoding = [_suffix(rest, "")[1]] if name == "tensor" and rest.accept(",") else []
    rest.expect_end()
    return _shaped(name, extents, element, *encoding)


@type_reader("memref")
def _memref(parser: Parser, name: str) -> Type:
    extents, rest = extents_and_rest(parser)
    element = rest.type()
    suffixes = []
    while rest.accept(","):
        suffixes.append(_suffix(rest))
    rest.expect_end()
    layout: Strided | AffineMap | str | None = None
    if len(suffixes) > 1 or (suffixes and is_layout(suffixes[0][0])):
        layout = _layout(rest, suffixes.pop(0)[0])
    if len(suffixes) > 1:
        raise Unreadable("a memref has at most a layout and a memory space")
    layouts = [] if layout is None else [_spelled_layout(layout)]
    if isinstance(layout, AffineMap):
        layout = layout.as_strided() or layouts[0]
    plain = _shaped(name, extents, element, *layouts, layout=layout)
    if not suffixes or suffixes[0][0] in (0, False):
        return plain
    return _in_space(plain, *suffixes[0])


def _suffix(parser: Parser, implied: str = "i64") -> tuple[Value, str]:
    """A layout, space or encoding, and its text. `3` and `3 : i32` are different spaces."""
    if parser.next[:1].isdecimal() or parser.next == "-":
        value = parser.literal()
        width = parser.type().spelling if parser.accept(":") else "i64"
        return value, as_text(value) + ("" if width == implied else f" : {width}")
    value = parser.attribute()
    return value, _spelled(value)


def is_layout(value: Value) -> bool:
    return isinstance(value, Tagged) and value.name in ("strided", "affine_map")


def _layout(parser: Parser, value: Value) -> Strided | AffineMap | str | None:
    if not (isinstance(value, Tagged) and is_layout(value)):
        return _spelled(value)
    if value.name == "strided":
        return _strided(Parser(parser.context, value.body or ""))
    try:
        affine_map = parse_map(value.body or "")
    except ValueError as error:
        raise Unreadable(str(error)) from None
    return None if affine_map.is_identity else affine_map


def _strided(parser: Parser) -> Strided:
    def number() -> int | None:
        return None if parser.accept("?") else parser.integer()

    strides = parser.enclosed("[]", number)
    offset: int | None = 0
    if parser.accept(","):
        parser.expect("offset", ":")
        offset = number()
    parser.expect_end()
    return Strided(tuple(strides), offset)


def _spelled_layout(layout: Strided | AffineMap | str) -> str:
    if not isinstance(layout, Strided):
        return layout if isinstance(layout, str) else f"affine_map<{layout}>"
    offset, *strides = ("?" if n is None else str(n) for n in (layout.offset, *layout.strides))
    return f"strided<[{', '.join(strides)}]{'' if offset == '0' else f', offset: {offset}'}>"


def _spelled(value: Value) -> str:
    return f'"{value}"' if isinstance(value, str) else as_text(value)


def _in_space(plain: Type, value: Value, written: str) -> Type:
    number = value if type(value) is int and 0 < value <= LARGEST else None
    space = storage_class = None
    if isinstance(value, Tagged) and value.name == "#spirv.storage_class":
        storage_class, space = value.body, SPACES.get(value.body or "")
    elif isinstance(value, Tagged) and value.name == "#gpu.address_space":
        space = _GPU_SPACES.get(value.body or "")
    return replace(
        plain,
        spelling=abridged(f"{plain.spelling[:-1]}, {written}>"),
        space=space,
        storage_class=storage_class,
        address_space=number,
        memory_space=written,
        spaceless=plain,
    )


@type_reader("complex")
def _complex(parser: Parser, name: str) -> Type:
    part = parser.type()
    spelling, size = abridged(f"{name}<{part.spelling}>"), product(2, part.size)
    return Type("complex", spelling, count=2, size=size, align=part.align, element=part)


@type_reader("tuple")
def _tuple(parser: Parser, name: str) -> Type:
    types = parser.separated(parser.type) if parser.next else []
    spelling = abridged(f"{name}<{', '.join(t.spelling for t in types)}>")
    return Type("tuple", spelling, members=tuple(map(Member, types)))


@type_reader("!async.value")
def _async_value(parser: Parser, name: str) -> Type:
    held = parser.type()
    return Type("opaque", abridged(f"{name}<{held.spelling}>"), name=name[1:], element=held)
