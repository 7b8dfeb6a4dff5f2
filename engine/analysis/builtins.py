"""What each built-in does, as the mappings `builtin_...` say."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Final

from kernvet.engine.errors import KernvetError

KINDS: Final = (
    *("launch", "alloc", "free", "barrier", "fence", "atomic", "collective", "work_item_id"),
    *("call", "store", "load", "branch", "return", "compare", "other"),
)
"""An op that does several of these things has the kind that comes first."""


@dataclass(frozen=True, slots=True)
class Builtin:
    kind: str
    varies_with: tuple[str, ...]
    """Dimensions; `argument` for the one that its argument names; or `unknown`."""
    is_uniform: bool
    """Whether all of a work-group get one result, whatever they pass."""
    is_hint: bool
    reads: tuple[int, ...]
    writes: tuple[int, ...]
    is_listed: bool
    """If not, nothing is known of what it does with a pointer."""


class Builtins(dict[str, Builtin]):
    def __init__(self, mappings: Mapping[str, Any]) -> None:
        self._mappings = mappings

    def __missing__(self, name: str) -> Builtin:
        tables = "kind", "varies_with", "is_uniform", "is_hint", "reads", "writes"
        entries = [self._entry(f"builtin_{table}", name) for table in tables]
        kind, varies_with, is_uniform, is_hint, reads, writes = entries
        self[name] = builtin = Builtin(
            kind if kind in KINDS else "other",
            tuple(varies_with or ()),
            bool(is_uniform),
            bool(is_hint),
            tuple(reads or ()),
            tuple(writes or ()),
            any(entry is not None for entry in entries),
        )
        return builtin

    def kind_of_op(self, name: str) -> str | None:
        kind = self._mappings["builtin_op_kind"].get(name)
        return kind if kind in KINDS else None

    def _entry(self, mapping: str, name: str) -> Any:
        """The last key that matches wins, so that a rules file can override any."""
        for pattern, entry in reversed(self._mappings[mapping].items()):
            try:
                if re.fullmatch(pattern, name):
                    return entry
            except re.error as error:
                message = f"in the mapping '{mapping}', '{pattern}' is not a regular expression"
                raise KernvetError(f"{message}: {error}") from None
        return None
