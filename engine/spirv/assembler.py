"""Turns SPIR-V assembly into the instructions of a binary, with ids numbered as by `spirv-as`.

A faulty instruction is left out and reported; the rest are still assembled.
"""

import re
import struct
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from difflib import get_close_matches
from itertools import chain
from typing import Final, NamedTuple

from kernvet.engine.errors import KernvetError
from kernvet.engine.spirv.binary import Words, next_kind, string_at, string_words
from kernvet.engine.spirv.grammar import (
    MAGIC,
    Entry,
    Table,
    extended_set,
    is_enumeration,
    opcode,
    table,
)
from kernvet.engine.spirv.literals import Number, is_encodable, number_words

UNKNOWN_OPCODE: Final = 0xFFFF
"""Stands for an opcode whose name the grammar lacks."""
MOST_FAULTS: Final = 20

_TOKEN: Final = re.compile(r';[^\n]*+|(?:[^\s;"\\]++|\\.?|"(?:[^"\\]++|\\.?)*+"?)++', re.DOTALL)
_STRING: Final = re.compile(r'"((?:[^"\\]++|\\.)*+)"', re.DOTALL)
_OPCODE: Final = re.compile(r"Op[A-Z]")
_ID: Final = re.compile(r"%[\w.-]+")
_VERSION: Final = re.compile(r"^; Version: (\d)\.(\d)", re.MULTILINE)
_WORD: Final = Number()


class Fault(NamedTuple):
    offset: int
    message: str


@dataclass(slots=True)
class Assembly:
    version: int | None
    """As in a binary's header, if a comment at the top states it."""
    instructions: list[Words] = field(default_factory=list)
    offsets: list[int] = field(default_factory=list)
    """Of each instruction in the text."""
    ends: list[int] = field(default_factory=list)
    ids: dict[str, int] = field(default_factory=dict)
    unknown_names: dict[int, str] = field(default_factory=dict)
    """By index, of the instructions that have `UNKNOWN_OPCODE`."""
    faults: list[Fault] = field(default_factory=list)
    inexact: list[Fault] = field(default_factory=list)
    """What was read well enough for an audit, but not for a binary."""


class _Statement(NamedTuple):
    offset: int
    end: int
    result: str | None
    tokens: list[str]


class _UnreadableError(Exception):
    pass


def assemble(text: str) -> Assembly:
    stated = _VERSION.search(text, 0, 200)
    assembly = Assembly(int(stated[1]) << 16 | int(stated[2]) << 8 if stated else None)
    assembler = _Assembler(assembly)
    for statement in _statements(text):
        if len(assembly.faults) == MOST_FAULTS:
            assembly.faults.append(Fault(statement.offset, "the rest, after so many faults"))
            break
        try:
            assembler.add(statement)
        except _UnreadableError as error:
            assembly.faults.append(Fault(statement.offset, str(error)))
    return assembly


def binary_of(text: str, path: str) -> bytes:
    """Where no comment states a version, it gets the least that has all its instructions."""
    assembly = assemble(text)
    for offset, message in assembly.faults + assembly.inexact:
        line = text.count("\n", 0, offset) + 1
        raise KernvetError(f"{path}:{line}: {message}")
    known = table("instructions").by_number
    used = [known.get(words[0] & 0xFFFF) for words in assembly.instructions]
    least = max((e.version for e in used if e and e.version and not e.extensions), default="1.0")
    version = assembly.version or 1 << 16 | int(least[2:]) << 8
    words = [MAGIC, version, 0, len(assembly.ids) + 1, 0, *chain(*assembly.instructions)]
    return struct.pack(f"<{len(words)}I", *words)


def _statements(text: str) -> Iterator[_Statement]:
    """Line ends mean nothing: an instruction runs until the next one starts."""
    tokens = [token for token in _TOKEN.finditer(text) if token[0][0] != ";"]
    words = [token[0] for token in tokens]
    starts = [0] if words else []
    for at, word in enumerate(words):
        if word[0] == "O" and _OPCODE.match(word):
            start = at - 2 if at >= 2 and words[at - 1] == "=" else at
        elif word[0] == "!" and at and "\n" in text[tokens[at - 1].end() : tokens[at].start()]:
            start = at
        else:
            continue
        if start > starts[-1]:
            starts.append(start)
    for start, stop in zip(starts, [*starts[1:], len(words)], strict=False):
        has_result = stop - start > 2 and words[start + 1] == "="
        result = words[start] if has_result else None
        span = tokens[start].start(), tokens[stop - 1].end()
        yield _Statement(*span, result, words[start + 2 * has_result : stop])


class _Assembler:
    def __init__(self, assembly: Assembly) -> None:
        self.assembly = assembly
        self.numbers: dict[int, Number | None] = {}
        """Of types and of values. `None` is a number whose encoding is not IEEE 754's."""
        self.sets: dict[int, Table] = {}
        self.offset = 0

    def add(self, statement: _Statement) -> None:
        name, *tokens = statement.tokens
        self.offset = statement.offset
        entry = table("instructions").by_name.get(name)
        if entry:
            words = self.encode(entry, statement.result, tokens)
            self.remember(entry, words)
        elif name[0] == "!" or name.startswith("OpUnknown("):
            words = self.raw(re.sub(r"^OpUnknown\((\d+),$", r"!\1", name), tokens)
        else:
            words = self.unknown(name, statement)
        self.assembly.instructions.append(tuple(words))
        self.assembly.offsets.append(statement.offset)
        self.assembly.ends.append(statement.end)

    def encode(self, entry: Entry, result: str | None, tokens: list[str]) -> list[int]:
        if "IdResult" in entry.operands[:2]:
            if result is None:
                raise _UnreadableError(f"{entry.name} needs a result, as in `%id = {entry.name}`")
            tokens.insert(entry.operands.index("IdResult"), result)
        elif result:
            raise _UnreadableError(f"{entry.name} has no result to give to {_shown(result)}")
        words, expected = [entry.number], entry.operands[::-1]
        for at, token in enumerate(tokens):
            if token[0] == "!":
                return self.raw(f"!{entry.number}", [*map(str, words[1:]), *tokens[at:]])
            if not expected:
                raise _UnreadableError(f"{entry.name} takes no further operand: {_shown(token)}")
            self.operand(next_kind(expected), token, words, expected)
        if expected and expected[-1][-1] not in "?*":
            raise _UnreadableError(f"{entry.name} lacks an operand of the kind {expected[-1]}")
        return _counted(words)

    def operand(self, kind: str, token: str, words: list[int], expected: list[str]) -> None:
        """Adds to the words, and to the kinds expected if the operand has parameters."""
        if kind.startswith("Id"):
            words.append(self.id(token))
        elif kind == "LiteralString":
            words += _string(token)
        elif is_enumeration(kind):
            flags = [_look_up(table(kind), name, f"a {kind}") for name in token.split("|")]
            ordered = sorted({flag.number: flag for flag in flags}.items())
            if len(flags) > 1 and not table(kind).is_mask:
                raise _UnreadableError(f"{_shown(token)} is more than one {kind}")
            words.append(sum(number for number, _ in ordered))
            expected += [parameter for _, flag in ordered for parameter in flag.operands][::-1]
        elif kind == "LiteralExtInstInteger":
            words.append(self.extended(self.sets.get(words[-1]), token, expected))
        elif kind == "LiteralSpecConstantOpInteger":
            inner = _look_up(table("instructions"), f"Op{token}", "an opcode")
            words.append(inner.number)
            expected[:] = inner.operands[:1:-1]
        else:
            words += self.number(kind, token, words)

    def id(self, token: str) -> int:
        ids = self.assembly.ids
        if token not in ids:
            if not _ID.fullmatch(token):
                raise _UnreadableError(f"expected an id such as %name, found {_shown(token)}")
            ids[token] = len(ids) + 1
        return ids[token]

    def extended(self, known: Table | None, token: str, expected: list[str]) -> int:
        if known is None:
            raise _UnreadableError("the set of this OpExtInst is not imported before it")
        if token.isdecimal():
            return _number(token, _WORD)[0]
        entry = _look_up(known, token, "an instruction of the imported set")
        # A later version of a set may add operands.
        expected[:] = ["IdRef*", *entry.operands[::-1]]
        return entry.number

    def number(self, kind: str, token: str, words: list[int]) -> list[int]:
        if kind == "LiteralFloat":
            return _number(token, Number(is_float=True))
        if kind != "LiteralContextDependentNumber" and words[0] != opcode("OpSwitch"):
            return _number(token, _WORD)
        # An earlier fault may have cost the type, and is enough to report.
        if words[1] not in self.numbers and not self.assembly.faults:
            raise _UnreadableError(f"the type of {_shown(token)} is no number declared before it")
        if number := self.numbers.get(words[1]):
            return _number(token, number)
        self.assembly.inexact.append(Fault(self.offset, "numbers of this type cannot be encoded"))
        return [0]

    def remember(self, entry: Entry, words: list[int]) -> None:
        """Notes what the encoding of later instructions depends on."""
        if len(words) < 3:
            return
        if entry.name in ("OpTypeInt", "OpTypeFloat"):
            is_float = entry.name == "OpTypeFloat"
            number = Number(words[2], is_float, not is_float and any(words[3:]))
            is_plain = is_encodable(number) and not (is_float and words[3:])
            self.numbers[words[1]] = number if is_plain else None
        elif entry.name == "OpExtInstImport":
            self.sets[words[1]] = extended_set(string_at(words, 2)[0])
        elif entry.operands[0] == "IdResultType" and words[1] in self.numbers:
            self.numbers[words[2]] = self.numbers[words[1]]

    def raw(self, first: str, tokens: list[str]) -> list[int]:
        """After `!NUMBER` the grammar no longer applies."""
        words = [_number(first[1:], _WORD)[0] & 0xFFFF]
        for token in tokens:
            if token[0] == "%":
                words.append(self.id(token))
            elif token[0] == '"':
                words += _string(token)
            elif not token.endswith(")"):  # The count of an `OpUnknown(opcode, count)`.
                words += _number(token.removeprefix("!"), _WORD)
        return _counted(words)

    def unknown(self, name: str, statement: _Statement) -> list[int]:
        """A name that is no near miss of a known one may be newer than the grammar."""
        if not re.fullmatch(r"Op[A-Z]\w{0,100}", name):
            raise _UnreadableError(f"expected an instruction, found {_shown(name)}")
        if not name[-2:].isupper() and (hint := _hint(name, table("instructions").by_name, 0.85)):
            raise _UnreadableError(f"'{name}' is not an opcode{hint}")
        named = [statement.result or "", *statement.tokens]
        words = _counted([UNKNOWN_OPCODE, *(self.id(t) for t in named if t[:1] == "%")])
        self.assembly.inexact.append(Fault(self.offset, f"the opcode of {name} is not known"))
        self.assembly.unknown_names[len(self.assembly.instructions)] = name
        return words


def _counted(words: list[int]) -> list[int]:
    if len(words) > 0xFFFF:
        raise _UnreadableError(f"the instruction has {len(words)} words, and 65535 is the limit")
    words[0] |= len(words) << 16
    return words


def _look_up(known: Table, name: str, what: str) -> Entry:
    if name not in known.by_name:
        raise _UnreadableError(f"{_shown(name)} is not {what}{_hint(name, known.by_name, 0.7)}")
    return known.by_name[name]


def _hint(name: str, names: Iterable[str], cutoff: float) -> str:
    close = get_close_matches(name[:100], names, 1, cutoff)
    return f"; did you mean '{close[0]}'?" if close else ""


def _number(token: str, number: Number) -> list[int]:
    try:
        return number_words(token, number)
    except ValueError:
        what = f"{'a float' if number.is_float else 'an integer'} of {number.bits} bits"
        raise _UnreadableError(f"expected {what}, found {_shown(token)}") from None


def _string(token: str) -> Words:
    quoted = _STRING.fullmatch(token)
    if not quoted:
        raise _UnreadableError(f"expected a string in a pair of quotes, found {_shown(token)}")
    return string_words(re.sub(r"(?s)\\(.)", r"\1", quoted[1]))


def _shown(token: str) -> str:
    return repr(token if len(token) <= 40 else token[:40] + "...")
