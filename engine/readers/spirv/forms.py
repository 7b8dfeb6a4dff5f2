"""What an instruction says whatever its ids are. Decoding is slow, so each form is decoded once."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Final, NamedTuple

from kernvet.engine.spirv import capabilities
from kernvet.engine.spirv.binary import Words, enumerants, name_of, operands_of, spelled
from kernvet.engine.spirv.capabilities import Need
from kernvet.engine.spirv.grammar import extended_set, is_enumeration, table

CACHED: Final = 8192


@dataclass(frozen=True, slots=True)
class Shape:
    """What an instruction's first word tells."""

    name: str
    is_known: bool
    tail_at: int
    """Where its first enumerant stands, or its length."""
    least: int = 1
    """Its length without the operands that may be left out."""
    is_whole: bool = True
    result_at: int = 0
    """Zero if it has no result; two if it has a type as well."""
    is_value: bool = False
    may_need: bool = False
    """Whether its opcode or its operands may ask for a capability."""


class Form(NamedTuple):
    name: str
    attrs: dict[str, str]
    ids: Sequence[int]
    """The positions of the ids that it uses, its result type aside."""
    needs: tuple[Need, ...]
    constants: tuple[tuple[int, str], ...] = ()
    """The positions of the ids that stand for a scope or for memory semantics, and their keys."""


@lru_cache(CACHED)
def shape_of(first: int) -> Shape:
    length, entry = first >> 16, table("instructions").by_number.get(first & 0xFFFF)
    if entry is None:
        return Shape(name_of(first & 0xFFFF), False, length)
    kinds = entry.operands
    least = 1 + sum(kind[-1] not in "?*" for kind in kinds)
    result_at = kinds.index("IdResult") + 1 if "IdResult" in kinds else 0
    tails = [at for at, kind in enumerate(kinds, 1) if is_enumeration(kind.rstrip("?*"))]
    tail_at = min([*tails, length])
    is_value = result_at == 2 and entry.name != "OpFunction"
    may_need = bool(entry.capabilities) or tail_at < length or "IdScope" in kinds
    return Shape(entry.name, True, tail_at, least, length >= least, result_at, is_value, may_need)


@lru_cache(CACHED)
def form_of(first: int, tail: Words) -> Form:
    """`tail` is the words from `Shape.tail_at` on."""
    shape = shape_of(first)
    if not shape.is_known:
        return Form(shape.name, {}, (), ())
    operands = list(operands_of((first, *[0] * (shape.tail_at - 1), *tail)))
    needs = list(capabilities.of_instruction(table("instructions").by_name[shape.name]))
    attrs: dict[str, str] = {}
    for at, (kind, value) in enumerate(operands):
        if isinstance(value, int) and is_enumeration(kind):
            needs += _needs(kind, value)
            # As in MLIR, the second memory operand of a copy is its source's.
            prefix = "source_" if snake_case(kind) in attrs else ""
            attrs[prefix + snake_case(kind)] = spelled(kind, value)
            if kind == "MemoryAccess" and "Aligned" in spelled(kind, value).split("|"):
                attrs |= {f"{prefix}alignment": str(n) for _, n in operands[at + 1 : at + 2]}
    # The cases of a switch are as wide as its selector, which the form does not know.
    kinds = [kind for kind, _ in operands]
    ids = [1, 2] if shape.name == "OpSwitch" else _id_positions(kinds, 1)
    return Form(shape.name, attrs, ids, tuple(needs), tuple(_constants(kinds, ids)))


def _constants(kinds: Sequence[str], ids: Iterable[int]) -> Iterator[tuple[int, str]]:
    """They get the keys that MLIR gives them."""
    for at in ids:
        if kinds[at - 1] == "IdScope":
            yield (
                at,
                "memory_scope" if "IdMemorySemantics" in kinds[at : at + 1] else "execution_scope",
            )
        elif kinds[at - 1] == "IdMemorySemantics":
            is_second = kinds[at - 2] == "IdMemorySemantics"
            yield at, "unequal_semantics" if is_second else "memory_semantics"


@lru_cache(CACHED)
def with_constants(first: int, tail: Words, values: tuple[int | None, ...]) -> Form:
    """The form, given the values of its `constants`."""
    form = form_of(first, tail)
    attrs, needs = dict(form.attrs), list(form.needs)
    for (_, key), value in zip(form.constants, values, strict=True):
        if value is not None:
            kind = "Scope" if key.endswith("scope") else "MemorySemantics"
            attrs[key] = spelled(kind, value)
            needs += _needs(kind, value)
    return form._replace(attrs=attrs, needs=tuple(needs))


def _needs(kind: str, value: int) -> list[Need]:
    flags = enumerants(kind, value)
    return [need for flag in flags for need in capabilities.of_enumerant(kind, flag)]


@lru_cache(CACHED)
def extended_form(name: str, set_name: str, number: int, length: int) -> Form:
    entry = extended_set(set_name).by_number.get(number)
    attrs = {"set": set_name, "instruction": entry.name if entry else str(number)}
    kinds = entry.operands if entry else []
    if kinds and kinds[-1].endswith("*"):
        kinds = kinds + kinds[-1:] * length
    needs = tuple(capabilities.of_instruction(entry)) if entry else ()
    return Form(name, attrs, _id_positions(kinds[: length - 5], 5), needs)


def _id_positions(kinds: Iterable[str], first: int) -> list[int]:
    """Up to the first string, after which an operand's number no longer tells its position."""
    positions = []
    for at, kind in enumerate(kinds, first):
        if kind == "LiteralString":
            break
        if kind.startswith("Id") and not kind.startswith("IdResult"):
            positions.append(at)
    return positions


def snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", name).lower()
