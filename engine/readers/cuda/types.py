"""The types of C++. A reference is a pointer, and a base is a member without a name."""

from collections.abc import Hashable, Sequence

from kernvet.engine.ir.types import UNKNOWN, UNKNOWN_TYPE, Member, Type
from kernvet.engine.readers.cuda.translation import span_of
from kernvet.engine.readers.opencl_c import libclang as clang
from kernvet.engine.readers.opencl_c.declarations import defining
from kernvet.engine.readers.opencl_c.errors import Error
from kernvet.engine.readers.opencl_c.libclang import ClangType, Kind, Node
from kernvet.engine.readers.opencl_c.types import Types, pointer_to, qualifiers_of

_VOID = Type("void", "void")


def is_reference(type_: ClangType) -> bool:
    return clang.canonical(type_).kind in Kind.REFERENCES


def base_offset(record: Type, base: Type) -> int | None:
    if record is base:
        return 0
    for member in record.members:
        is_part = member.name is None and member.offset != UNKNOWN
        if is_part and (inner := base_offset(member.type, base)) is not None:
            return member.offset + inner
    return None


def _innermost(type_: ClangType) -> ClangType:
    while (type_ := clang.canonical(type_)).kind in Kind.ARRAYS:
        type_ = clang.element(type_)
    return type_


def _calls_when_constructed(type_: ClangType) -> bool:
    record = _innermost(type_)
    return record.kind == Kind.RECORD and any(
        clang.referenced(call).kind != Node.CONSTRUCTOR
        for method in clang.methods(record)
        if method.kind == Node.CONSTRUCTOR and not clang.argument_count(method)
        for call in clang.evaluated_nodes(defining(method), (Node.CALL,))
    )


class CxxTypes(Types):
    def __init__(self, errors: Sequence[Error]) -> None:
        super().__init__(has_errors=bool(errors))
        self._errors = [clang.expansion(error.location) for error in errors]
        self.rejected: set[Type] = set()
        self._implicit_calls: dict[Hashable, bool] = {}

    def has_implicit_calls(self, type_: ClangType) -> bool:
        """Whether an object of it runs code that libclang shows no call of: a destructor, or a
        constructor of a base or member that calls a function."""
        record = _innermost(type_)
        if record.kind != Kind.RECORD:
            return False
        if record.key not in self._implicit_calls:
            self._implicit_calls[record.key] = False  # A class with an error may hold itself.
            own = (method for method in clang.methods(record) if method.kind == Node.DESTRUCTOR)
            parts = [*map(clang.type_of, (*clang.bases(record), *clang.fields(record)))]
            self._implicit_calls[record.key] = not all(map(clang.is_defaulted, own)) or any(
                self.has_implicit_calls(part) or _calls_when_constructed(part) for part in parts
            )
        return self._implicit_calls[record.key]

    def _pointer(self, target: Type, written: ClangType) -> Type:
        return pointer_to(target, "generic", qualifiers_of(written), is_spelt=False)

    def _is_rejected(self, record: ClangType) -> bool:
        """clang drops a member that it cannot parse, and lays out the rest without it."""
        whole = span_of(clang.type_declaration(record))
        inside = [error for error in self._errors if whole.holds(*error)]
        methods = [*map(span_of, clang.methods(record))] if inside else []
        has_lost_member = any(not any(m.holds(*error) for m in methods) for error in inside)
        if has_lost_member or super()._is_rejected(record):
            self.rejected.add(self.of(record))
        return self.of(record) in self.rejected

    def _members(self, record: ClangType, depth: int) -> list[Member]:
        declaration, members = clang.type_declaration(record), []
        for base in clang.bases(record):
            bits = clang.base_offset(declaration, base)
            offset = bits // 8 if bits >= 0 else UNKNOWN
            members.append(Member(self.of(clang.type_of(base), depth), None, offset))
        return members + super()._members(record, depth)

    def _build(self, type_: ClangType, depth: int) -> Type:
        if type_.kind in Kind.REFERENCES:
            target = clang.pointee(type_)
            return self._pointer(self.of(target, depth), target)
        if type_.kind == Kind.NULLPTR:
            return self._pointer(_VOID, type_)
        # libclang crashes if it is asked the size of some of these.
        return UNKNOWN_TYPE if type_.kind == Kind.UNEXPOSED else super()._build(type_, depth)
