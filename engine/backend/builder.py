"""Assembles a SPIR-V module. The grammar tells how to encode each operand and what it needs.

The module declares the least capabilities, extensions and version that cover what was encoded.
"""

import struct
from collections.abc import Collection, Iterable, Sequence
from functools import cache
from typing import Final

from kernvet.engine.spirv.grammar import MAGIC, Entry, is_enumeration, table, with_implied

Id = int
Operand = int | str
"""An id or a literal word; or a string, or the name of an enumerant (`A|B` for a mask)."""

SECTIONS: Final = (
    "imports",
    "model",
    "entry points",
    "modes",
    "strings",
    "names",
    "decorations",
    "globals",
    "declarations",
    "functions",
)
_MOST_WORDS: Final = 0xFFFF


class Unencodable(Exception):
    """A name that the grammar lacks, or an instruction that is too long."""


class Builder:
    def __init__(self) -> None:
        self.bound = 1
        self._needs: dict[tuple[str, ...], None] = {}
        self._used: dict[tuple[str, str], Entry] = {}
        self._declared: dict[tuple[Operand, ...], Id] = {}
        self.sections: dict[str, list[int]] = {name: [] for name in SECTIONS}

    def new_id(self) -> Id:
        self.bound += 1
        return self.bound - 1

    def need(self, *alternatives: str) -> None:
        """One of these capabilities must be declared or implied."""
        if alternatives:
            self._needs[alternatives] = None

    def use(self, kind: str, name: str) -> Entry:
        """An entry of the grammar, whose requirements become the module's."""
        entry = self._used.get((kind, name))
        if entry is None:
            if name not in table(kind).by_name:
                raise Unencodable(f"SPIR-V has no '{name}' among its {kind}")
            entry = self._used[kind, name] = table(kind).by_name[name]
            if kind != "Capability":
                self.need(*entry.capabilities)
        return entry

    def add(self, section: str, name: str, *operands: Operand) -> None:
        self.sections[section] += self.encode(name, *operands)

    def declare(self, name: str, *operands: Operand, section: str = "globals") -> Id:
        """A type or constant, which the module gets once. The result id is not among `operands`."""
        key = (name, *operands)
        if key not in self._declared:
            self._declared[key] = self.define(name, *operands, section=section)
        return self._declared[key]

    def define(self, name: str, *operands: Operand, section: str = "globals") -> Id:
        """Like `declare`, but with an identity of its own, as a variable or decorated type has."""
        at, result = self.use("instructions", name).operands.index("IdResult"), self.new_id()
        self.add(section, name, *operands[:at], result, *operands[at:])
        return result

    def extended(self, instruction_set: str, name: str) -> tuple[Id, int]:
        """The first two operands of an `OpExtInst`."""
        imported = self.declare("OpExtInstImport", instruction_set, section="imports")
        return imported, self.use(instruction_set, name).number

    def encode(self, name: str, *operands: Operand) -> list[int]:
        entry = self.use("instructions", name)
        words = [operand for operand in operands if isinstance(operand, int)]
        if len(words) < len(operands):
            words = self._words(list(entry.operands), operands)
        if len(words) >= _MOST_WORDS:
            raise Unencodable(f"{name} would have more than {_MOST_WORDS} words")
        return [len(words) + 1 << 16 | entry.number, *words]

    def _words(self, kinds: list[str], operands: Iterable[Operand]) -> list[int]:
        words: list[int] = []
        for operand in operands:
            kind = kinds[0].rstrip("?*") if kinds else "LiteralInteger"
            if kinds and not kinds[0].endswith("*"):
                kinds.pop(0)
            if isinstance(operand, int):
                words.append(operand)
            elif is_enumeration(kind):
                flags = [self.use(kind, part.strip()) for part in operand.split("|")]
                flags.sort(key=lambda flag: flag.number)
                words.append(sum({flag.number for flag in flags}))
                kinds[:0] = [parameter for flag in flags for parameter in flag.operands]
            else:
                words += words_of(operand.encode() + b"\0")
        return words

    def finish(
        self,
        capabilities: Collection[str] = (),
        extensions: Collection[str] = (),
        version: str = "1.0",
    ) -> bytes:
        """The binary. It declares what is given here, and whatever more it needs."""
        head: list[int] = []
        for capability in self._least_capabilities(capabilities):
            head += self.encode("OpCapability", capability)
        used = list(self._used.values())
        version = max([version, *(e.version for e in used if e.version and not e.extensions)])
        for extension in _least_extensions(used, extensions, version):
            head += self.encode("OpExtension", extension)
        major, minor = map(int, version.split("."))
        words = [MAGIC, major << 16 | minor << 8, 0, self.bound, 0, *head]
        for section in self.sections.values():
            words += section
        return struct.pack(f"<{len(words)}I", *words)

    def _least_capabilities(self, given: Collection[str]) -> list[str]:
        chosen = set(given)
        for alternatives in sorted(self._needs, key=len):
            if not any(_implied(name).intersection(alternatives) for name in chosen):
                chosen.add(alternatives[0])
        implied = {other for name in chosen for other in _implied(name) if other != name}
        # PoCL takes a module for OpenCL's only if it spells out `Kernel`.
        return sorted(chosen - implied | implied & {"Kernel"} | set(given))


@cache
def _implied(capability: str) -> frozenset[str]:
    return frozenset(with_implied([capability]))


def _least_extensions(used: Sequence[Entry], given: Collection[str], version: str) -> list[str]:
    chosen = set(given)
    for entry in sorted(used, key=lambda entry: len(entry.extensions)):
        is_core = entry.version is not None and entry.version <= version
        if entry.extensions and not is_core and chosen.isdisjoint(entry.extensions):
            chosen.add(min(entry.extensions, key=lambda name: "_KHR_" not in name))
    return sorted(chosen)


def words_of(data: bytes) -> tuple[int, ...]:
    """A literal number or string, padded with zeros to whole words."""
    return struct.unpack(f"<{-(-len(data) // 4)}I", data + bytes(-len(data) % 4))
