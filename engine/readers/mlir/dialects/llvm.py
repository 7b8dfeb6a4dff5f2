"""The types, functions, calls and globals of the `llvm` dialect."""

import re
from dataclasses import replace

from kernvet.engine.ir.attributes import Attrs, Tagged, abridged
from kernvet.engine.ir.program import Function, Module, Op
from kernvet.engine.ir.signature import SIZE_LISTS
from kernvet.engine.ir.types import (
    POINTER_BYTES,
    UNKNOWN_TYPE,
    Member,
    Type,
    natural_layout,
    product,
)
from kernvet.engine.readers.mlir.dialects.builtin_types import extents_and_rest
from kernvet.engine.readers.mlir.dialects.func import call_types, leading_keywords, unknown_function
from kernvet.engine.readers.mlir.dialects.unknown import skim
from kernvet.engine.readers.mlir.facts import (
    DECLARING,
    FUNCTION_DESCRIBERS,
    MODULE_DESCRIBERS,
    REFERRING,
    Facts,
    integers_of,
    text_of,
)
from kernvet.engine.readers.mlir.form import OpParser, syntax
from kernvet.engine.readers.mlir.parser import ATTRIBUTE_READERS, Parser, function_type, type_reader
from kernvet.engine.readers.mlir.tokens import Unreadable
from kernvet.engine.readers.opencl_terms import hinted_name

_ESCAPE = re.compile(r"\\(?:[0-9a-fA-F]{2}|.)")
_LINKAGES = frozenset(
    "private internal available_externally linkonce weak common appending extern_weak "
    "linkonce_odr weak_odr external".split()
)


def _inner_type(parser: Parser) -> Type:
    """Inside an `llvm` type, another may leave out the dialect's prefix."""
    if parser.next[:1].isalpha() and not parser.at_type():
        parser.next = f"!llvm.{parser.next}"
    return parser.type()


def _short(type_: Type) -> str:
    return type_.spelling.removeprefix("!llvm.")


@type_reader("!llvm.void")
def _void(_: Parser, name: str) -> Type:
    return Type("void", name)


@type_reader("!llvm.ptr")
def _pointer(parser: Parser, _: str) -> Type:
    pointee = _inner_type(parser) if parser.next and not parser.next.isdecimal() else None
    parser.accept(",")
    return _pointer_in(address_space(parser) if parser.next else 0, pointee)


def address_space(parser: Parser) -> int:
    number = parser.integer()
    if not 0 <= number < 2**32:
        raise Unreadable("the address space is out of range")
    return number


def _pointer_in(number: int, pointee: Type | None = None) -> Type:
    parts = ([_short(pointee)] if pointee else []) + ([str(number)] if number else [])
    spelling = abridged(f"!llvm.ptr<{', '.join(parts)}>") if parts else "!llvm.ptr"
    size = POINTER_BYTES
    return Type("pointer", spelling, size=size, align=size, element=pointee, address_space=number)


@type_reader("!llvm.array")
def _array(parser: Parser, name: str) -> Type:
    extents, rest = extents_and_rest(parser)
    if len(extents) != 1 or not extents[0].isdecimal():
        raise Unreadable("expected the array's length")
    count, held = product(int(extents[0])), _inner_type(rest)
    rest.expect_end()
    spelling, size = abridged(f"{name}<{count} x {_short(held)}>"), product(count, held.size)
    return Type("array", spelling, count=count, size=size, align=held.align, element=held)


@type_reader("!llvm.struct")
def _struct(parser: Parser, name: str) -> Type:
    tag = parser.string() if parser.next[:1] == '"' else None
    if tag is not None and (not parser.accept(",") or parser.accept("opaque")):
        return Type("opaque", f'{name}<"{tag}", opaque>', name=tag)
    packed = parser.accept("packed")
    types = parser.enclosed("()", lambda: _inner_type(parser))
    offsets, size, align = natural_layout(types, packed)
    members = tuple(Member(t, offset=offset) for t, offset in zip(types, offsets, strict=True))
    head = ("" if tag is None else f'"{tag}", ') + ("packed " if packed else "")
    spelling = abridged(f"{name}<{head}({', '.join(map(_short, types))})>")
    return Type("struct", spelling, name=tag, size=size, align=align, members=members)


@type_reader("!llvm.func")
def _function_type(parser: Parser, name: str) -> Type:
    result = _inner_type(parser)
    entries = parser.enclosed("()", lambda: None if parser.accept("...") else _inner_type(parser))
    inputs = [entry for entry in entries if entry]
    taken = ", ".join(_short(entry) if entry else "..." for entry in entries)
    type_ = function_type(inputs, [] if result.kind == "void" else [result], None in entries)
    return replace(type_, spelling=abridged(f"{name}<{_short(result)} ({taken})>"))


def _convention_and_linkage(parser: OpParser, words: list[str]) -> None:
    for word in words:
        if word in _LINKAGES:
            parser.form.attrs["linkage"] = Tagged("#llvm.linkage", word)
        elif word.endswith("cc") or word.startswith("cc_"):
            parser.form.attrs["CConv"] = Tagged("#llvm.cconv", word)


@syntax("llvm.func", essential=True)
def _func(parser: OpParser) -> None:
    unknown_function(parser)
    _convention_and_linkage(parser, [k for k, value in parser.form.attrs.items() if value is True])


@syntax("llvm.call")
def _call(parser: OpParser) -> None:
    words = []
    while parser.next[:1].isalpha():
        words.append(parser.word())
    _convention_and_linkage(parser, words)
    if parser.at_value():  # A call through a pointer.
        skim(parser)
        return
    parser.form.attrs["callee"] = parser.symbol()
    slots = parser.enclosed("()", parser.operand)
    if parser.accept("vararg"):
        parser.skip_parentheses()
    if parser.next == "[":  # Operand bundles.
        parser.skip_balanced("[]")
    call_types(parser, slots)


@syntax("llvm.mlir.global")
def _global(parser: OpParser) -> None:
    _convention_and_linkage(parser, leading_keywords(parser))
    value = "".join(parser.skip_parentheses()[:1])
    skim(parser)
    if not parser.mentioned and value.startswith('"'):
        length = len(_ESCAPE.sub(".", value[1:-1]).encode(errors="replace"))
        parser.mentioned.append(parser.context.type(f"!llvm.array<{length} x i8>"))
    if parser.mentioned:
        parser.form.attrs["global_type"] = parser.mentioned[-1]


def _convention(attrs: Attrs) -> str:
    """In LLVM IR's own words: the dialect appends `cc` to those that lack it."""
    name = text_of(attrs.get("CConv")) or "ccc"
    return name.removesuffix("cc") if name.startswith(("spir_", "ptx_", "amdgpu_")) else name


def _describe_module(module: Module) -> None:
    inherited = module.parent.triple if module.parent else None
    module.triple = text_of(module.attrs.get("llvm.target_triple")) or inherited


def _describe_function(function: Function) -> None:
    attrs = function.attrs
    function.calling_convention = _convention(attrs)
    function.exported = text_of(attrs.get("linkage")) not in ("private", "internal")
    for key in "nvvm.reqntid", "rocdl.reqd_work_group_size":
        function.work_group_size = function.work_group_size or integers_of(attrs.get(key))
    function.metadata = {key: integers_of(attrs[key]) for key in SIZE_LISTS if key in attrs}
    hint = attrs.get("vec_type_hint")
    if isinstance(hint, dict) and isinstance(hinted := hint.get("hint"), Type):
        name = hinted_name(hinted, hint.get("is_signed") is True)
        function.metadata = {**function.metadata, "vec_type_hint": (name,)}
    for param in function.params:
        held = param.attrs.get("llvm.byval", param.attrs.get("llvm.byref"))
        param.by_value = held is not None
        if isinstance(held, Type):
            param.type = replace(param.type, element=held)


def _note_global(facts: Facts, op: Op) -> None:
    held, number = op.attrs.get("global_type"), op.attrs.get("addr_space", 0)
    pointer = _pointer_in(number if isinstance(number, int) and 0 < number < 2**32 else 0)
    name = text_of(op.attrs.get("sym_name"))
    facts.variable(op, name, held if isinstance(held, Type) else UNKNOWN_TYPE, pointer)


ATTRIBUTE_READERS["#llvm.vec_type_hint"] = Parser.entries
MODULE_DESCRIBERS.append(_describe_module)
FUNCTION_DESCRIBERS["llvm.func"] = _describe_function
DECLARING["llvm.mlir.global"] = _note_global
REFERRING["llvm.mlir.addressof"] = Facts.use_global
REFERRING["llvm.call"] = lambda facts, op: facts.call(op, _convention(op.attrs))
