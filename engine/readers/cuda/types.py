"""The types of C++. A reference is a pointer, and a base is a member without a name."""

from collections.abc import Hashable, Sequence

from kernvet.engine.ir.types import UNKNOWN, UNKNOWN_TYPE, Member, Type
from kernvet.engine.readers.cuda.translation import span_of
from kernvet.engine.readers.opencl_c import libclang as clang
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


class CxxTypes(Types):
    def __init__(self, errors: Sequence[Error]) -> None:
        super().__init__(has_errors=bool(errors))
        self._errors = [clang.expansion(error.location) for error in errors]
        self.rejected: set[Type] = set()
        self._destructors: dict[Hashable, bool] = {}

    def has_destructor(self, type_: ClangType) -> bool:
        """One that is not the default, in the class itself or in a base or member."""
        record = clang.canonical(type_)
        while record.kind in Kind.ARRAYS:
            record = clang.canonical(clang.element(record))
        if record.kind != Kind.RECORD:
            return False
        if record.key not in self._destructors:
            self._destructors[record.key] = False  # A class with an error may hold itself.
            own = (method for method in clang.methods(record) if method.kind == Node.DESTRUCTOR)
            parts = map(clang.type_of, (*clang.bases(record), *clang.fields(record)))
            self._destructors[record.key] = not all(map(clang.is_defaulted, own)) or any(
                map(self.has_destructor, parts)
            )
        return self._destructors[record.key]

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
