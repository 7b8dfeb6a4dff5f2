"""The table of how each op is lowered, with what its operands and attributes may be.

A signature is a regular expression over one letter an operand, `>`, and one letter a result:
`b` is `i1`, `i` a wider integer, `x` `index`, `f` a float, `c` a complex number,
`v` a vector and `m` a memref.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Final, TypeVar

from kernvet.engine.backend.values import Unsupported, Value, spelled, unsupported_type
from kernvet.engine.ir.program import Op
from kernvet.engine.ir.types import Type

Lower = Callable[..., Sequence[Value]]
"""Takes the lowering, the op and its operands, and gives its results."""
L = TypeVar("L", bound=Lower)

_LETTERS: Final = {
    "bool": "b",
    "int": "i",
    "index": "x",
    "float": "f",
    "vector": "v",
    "memref": "m",
    "complex": "c",
}
_HINTS: Final = frozenset(
    """alignment arg_attrs branch_weights disjoint fastmath isExact no_inline nonNeg nontemporal
    operandSegmentSizes overflowFlags res_attrs uniform upper_bound""".split()
)
"""Attributes that only permit or promise something, so that it is always right to ignore them."""


@dataclass(frozen=True, slots=True)
class Entry:
    lower: Lower
    signature: str
    attributes: frozenset[str]
    regions: int | None

    def check(self, op: Op, operands: Sequence[Value]) -> None:
        if not op.understood:
            raise Unsupported("it is not supported in this syntax")
        for key in op.attrs:
            # A name with a dialect's prefix is one that MLIR itself may drop.
            if key not in self.attributes and "." not in key:
                raise Unsupported(f"its attribute '{key}' is not supported")
        if self.regions not in (None, len(op.regions)) or op.successors:
            raise Unsupported("it has the wrong number of regions or successors")
        expect_signature(self.signature, [value.type for value in operands], op.result_types)


LOWERINGS: dict[str, Entry] = {}


def lowers(
    names: str | Iterable[str], signature: str, reads: str = "", regions: int | None = 0
) -> Callable[[L], L]:
    """`reads` names the attributes that the function heeds; an op with others is refused."""

    def register(lower: L) -> L:
        entry = Entry(lower, signature, _HINTS.union(reads.split()), regions)
        LOWERINGS.update(dict.fromkeys(names.split() if isinstance(names, str) else names, entry))
        return lower

    return register


def expect_signature(signature: str, operands: Sequence[Type], results: Sequence[Type]) -> None:
    if not _fits(signature, f"{_letters(operands)}>{_letters(results)}"):
        raise Unsupported(f"it cannot have the type {spelled(operands)} -> {spelled(results)}")


_fits = lru_cache(re.fullmatch)


def _letters(types: Sequence[Type]) -> str:
    letters = ""
    for type_ in types:
        if type_.kind not in _LETTERS:
            raise unsupported_type(type_)
        letters += _LETTERS[type_.kind]
    return letters
