"""Turns clang's types into ours.

clang puts `int` where it could not tell a type, and marks the declaration as invalid. Whatever
comes from such a declaration is unknown here.
"""

import re
from dataclasses import replace
from typing import Final

from kernvet.engine.ir.attributes import abridged
from kernvet.engine.ir.types import POINTER_BYTES, UNKNOWN, UNKNOWN_TYPE, Member, Type
from kernvet.engine.readers.opencl_c import libclang as clang
from kernvet.engine.readers.opencl_c.libclang import ClangType, Cursor, Kind, Node

DEEPEST: Final = 64
"""Pointers, arrays and typedefs of one type. Structs nest without a limit."""

# clang's own numbers, which are not those of LLVM IR or of the argument metadata.
_SPACES = {1: "global", 2: "local", 3: "constant", 4: "private", 5: "generic"}
_SPACES |= {6: "global", 7: "global"}
_HANDLES = {Kind.SAMPLER: "sampler", Kind.EVENT: "event", Kind.QUEUE: "queue", Kind.VOID: "void"}
_ACCESS = re.compile(r"_*(read_only|write_only|read_write) (?:pipe )?(.*)")
_WHERE_UNNAMED = re.compile(r" at .*:\d+:\d+(?=\))")


def typedef_chain(type_: ClangType) -> tuple[list[Cursor], ClangType]:
    """The typedefs that lead to a type, outermost first, and the type as the last one writes it."""
    chain: list[Cursor] = []
    while type_.kind == Kind.TYPEDEF and len(chain) < DEEPEST:
        chain.append(clang.type_declaration(type_))
        type_ = clang.aliased_type(chain[-1])
    resolved = clang.canonical(type_)
    return chain, type_ if type_.kind == resolved.kind else resolved


def qualifiers_of(type_: ClangType) -> tuple[str, ...]:
    resolved = clang.canonical(type_)
    tests = {"const": clang.is_const, "restrict": clang.is_restrict, "volatile": clang.is_volatile}
    return tuple(name for name, applies in tests.items() if applies(resolved))


def space_of(type_: ClangType) -> str | None:
    resolved = clang.canonical(type_)
    space = _SPACES.get(clang.address_space(resolved))
    # libclang gives __attribute__((address_space(1))) the number of `global` too.
    return space if f"__{space}" in clang.spelling(resolved) else None


def pointer_to(
    target: Type, space: str | None, qualifiers: tuple[str, ...], is_spelt: bool = True
) -> Type:
    """`is_spelt` tells whether the language writes a pointer's space."""
    qualifiers = tuple(name for name in qualifiers if name != "restrict")
    words = [*([space] if space and is_spelt else []), *qualifiers]
    words.insert(0 if target.kind == "pointer" else len(words), target.spelling)
    return Type(
        "pointer",
        abridged(" ".join(words) + "*"),
        size=POINTER_BYTES,
        align=POINTER_BYTES,
        element=target,
        space=space,
        qualifiers=qualifiers,
    )


def pipe_packet(pipe: ClangType) -> str:
    """libclang gives a pipe's element only as text."""
    return clang.spelling(clang.unqualified(pipe)).partition("pipe ")[2]


def _number(value: int) -> int:
    return value if value >= 0 else UNKNOWN


class Types:
    def __init__(self, has_errors: bool) -> None:
        self._has_errors = has_errors
        self._known: dict[int, Type] = {}
        self._places: dict[int, Type] = {}
        self._decayed: dict[int, Type] = {}
        self._unfinished: list[tuple[Type, ClangType]] = []
        self.is_cut_short = False

    def of(self, type_: ClangType, depth: int = 0) -> Type:
        """Without its own qualifiers. Structs may lack their members until `finish`."""
        known = self._known.get(type_.key)
        if known is None:
            known = self._known[type_.key] = self._convert(type_, depth)
        return known

    def guessed(self, type_: ClangType) -> Type:
        """What can be trusted of an invalid declaration's type: that it is a pointer."""
        if type_.kind != Kind.POINTER:
            return UNKNOWN_TYPE
        target = clang.pointee(type_)
        # A pointer with no stated space may owe that to the undefined name.
        space = space_of(target)
        if space in ("private", "generic"):
            return UNKNOWN_TYPE
        return pointer_to(UNKNOWN_TYPE, space, qualifiers_of(target))

    def declared(self, declaration: Cursor, depth: int = 0) -> Type:
        type_ = clang.type_of(declaration)
        is_guess = self._has_errors and clang.is_invalid(declaration)
        return self.guessed(type_) if is_guess else self.of(type_, depth)

    def address_of(self, type_: ClangType) -> Type:
        """The pointer through which a variable of this type is reached."""
        if type_.key not in self._places:
            space = space_of(type_) or "private"
            self._places[type_.key] = pointer_to(self.of(type_), space, qualifiers_of(type_))
        return self._places[type_.key]

    def passed(self, type_: ClangType) -> Type:
        """As a parameter, where an array stands for a pointer to its element."""
        held = self.of(type_)
        if held.kind != "array" or not held.element:
            return held
        if type_.key not in self._decayed:
            self._decayed[type_.key] = self._pointer(held.element, type_)
        return self._decayed[type_.key]

    def _pointer(self, target: Type, written: ClangType) -> Type:
        return pointer_to(target, space_of(written), qualifiers_of(written))

    def finish(self) -> None:
        while self._unfinished:
            self._complete(*self._unfinished.pop(), depth=0)

    def _complete(self, struct: Type, record: ClangType, depth: int) -> None:
        members = self._members(record, depth)
        is_guess = self._has_errors and (
            self._is_rejected(record) or any(member.type.align == UNKNOWN for member in members)
        )
        if is_guess:
            struct.complete([replace(m, offset=UNKNOWN) for m in members], UNKNOWN, UNKNOWN)
        else:
            struct.complete(members, struct.size, struct.align)

    def _is_rejected(self, record: ClangType) -> bool:
        return bool(clang.is_invalid(clang.type_declaration(record)))

    def _members(self, record: ClangType, depth: int) -> list[Member]:
        return [self._member(field, depth) for field in clang.fields(record)]

    def _member(self, field: Cursor, depth: int) -> Member:
        bits, name = clang.field_offset(field), clang.name(field)
        return Member(
            self.declared(field, depth),
            name if name.isidentifier() else None,
            bits // 8 if bits >= 0 else UNKNOWN,
        )

    def _convert(self, type_: ClangType, depth: int) -> Type:
        if depth > DEEPEST:
            self.is_cut_short = True
            return UNKNOWN_TYPE
        if type_.kind in (Kind.INVALID, Kind.OVERLOADED):
            return UNKNOWN_TYPE
        resolved = clang.unqualified(clang.canonical(type_))
        if self._has_errors:
            chain, written = typedef_chain(type_)
            if any(map(clang.is_invalid, chain)):
                return UNKNOWN_TYPE
            if written.kind in (Kind.POINTER, *Kind.ARRAYS, *Kind.VECTORS):
                return self._build(written, depth + 1)
        if resolved.key != type_.key:
            return self.of(resolved, depth)
        return self._build(resolved, depth + 1)

    def _build(self, type_: ClangType, depth: int) -> Type:
        kind = type_.kind
        if kind == Kind.DEPENDENT:
            return UNKNOWN_TYPE
        if kind == Kind.POINTER:
            target = clang.pointee(type_)
            return self._pointer(self.of(target, depth), target)
        spelling = abridged(_WHERE_UNNAMED.sub("", clang.spelling(type_)))
        if kind in Kind.FUNCTIONS:
            return Type("function", spelling)
        size, align = _number(clang.size_of(type_)), _number(clang.align_of(type_))
        plain = Type("opaque", spelling, size=size, align=align)
        if kind in Kind.ARRAYS or kind in Kind.VECTORS or kind == Kind.COMPLEX:
            return self._sequence(plain, type_, depth)
        if kind == Kind.ATOMIC:
            return replace(plain, kind="atomic", element=self.of(clang.atomic_value(type_), depth))
        if kind in (Kind.RECORD, Kind.ENUM):
            return self._tagged(plain, type_, depth)
        return _basic(plain, kind)

    def _sequence(self, plain: Type, type_: ClangType, depth: int) -> Type:
        element, count = self.of(clang.element(type_), depth), _number(clang.element_count(type_))
        if element.size == UNKNOWN:
            plain = replace(plain, size=UNKNOWN, align=UNKNOWN)
        if type_.kind == Kind.COMPLEX:
            return replace(plain, kind="complex", element=element, count=2)
        if type_.kind in Kind.VECTORS:
            spelling = f"{element.spelling}{count}"
            return replace(plain, kind="vector", spelling=spelling, element=element, count=count)
        base, bracket, extents = element.spelling.partition("[")
        spelling = abridged(f"{base}[{'' if count == UNKNOWN else count}]{bracket}{extents}")
        return replace(plain, kind="array", spelling=spelling, element=element, count=count)

    def _tagged(self, plain: Type, type_: ClangType, depth: int) -> Type:
        declaration = clang.type_declaration(type_)
        name = None if "(" in plain.spelling else clang.name(declaration)
        if type_.kind == Kind.ENUM:
            number = self.of(clang.enum_type(declaration))
            return replace(plain, kind="enum", name=name, bits=number.bits, signed=number.signed)
        kind = "union" if declaration.kind == Node.UNION else "struct"
        struct = self._known[type_.key] = replace(plain, kind=kind, name=name)
        if self._has_errors:
            # Whatever holds the struct must know now whether its size is a guess.
            self._complete(struct, type_, depth)
        else:
            self._unfinished.append((struct, type_))
        return struct


def _basic(plain: Type, kind: int) -> Type:
    if kind == Kind.BOOL:
        return replace(plain, kind="bool", bits=1)
    if kind in Kind.SIGNED or kind in Kind.UNSIGNED:
        spelling = plain.spelling.replace("unsigned ", "u").removeprefix("signed ")
        return replace(
            plain, kind="int", spelling=spelling, bits=8 * plain.size, signed=kind in Kind.SIGNED
        )
    if kind in Kind.FLOATS:
        return replace(plain, kind="float", bits=8 * plain.size)
    if kind in _HANDLES:
        return replace(plain, kind=_HANDLES[kind])
    if (kind == Kind.PIPE or kind in Kind.IMAGES) and (parts := _ACCESS.match(plain.spelling)):
        is_pipe = kind == Kind.PIPE
        return replace(
            plain,
            kind="pipe" if is_pipe else "image",
            spelling=plain.spelling.lstrip("_"),
            name=None if is_pipe else parts[2],
            access=parts[1],
        )
    return replace(plain, name=plain.spelling)
