"""What each built-in does, as the mappings `builtin_...` say."""

import re
from collections.abc import Iterable, Mapping
from functools import cache, cached_property
from itertools import takewhile
from typing import Any, Final

from kernvet.engine.errors import KernvetError
from kernvet.engine.ir.attributes import as_text
from kernvet.engine.ir.body import Instruction, Opcode
from kernvet.engine.ir.types import Type

KINDS: Final = (
    *("launch", "alloc", "free", "barrier", "fence", "atomic", "collective", "work_item_id"),
    *("call", "store", "load", "branch", "return", "compare", "other"),
)
"""An op that does several of these things has the kind that comes first."""
_FENCE_KEYS: Final = {"argument", "local", "global"}
_compiled: Final = cache(re.compile)


class Builtin:
    """Each mapping is searched only when asked, since its keys take time to compile."""

    def __init__(self, mappings: Mapping[str, Any], *names: str) -> None:
        self._mappings, self._names = mappings, names

    @cached_property
    def kind(self) -> str:
        return _kind(self._entry("builtin_kind")) or "other"

    @cached_property
    def varies_with(self) -> tuple[str, ...]:
        """Dimensions; `argument` for the one that its argument names; or `unknown`."""
        return self._entry("builtin_varies_with") or ()

    @cached_property
    def is_uniform(self) -> bool:
        return bool(self._entry("builtin_is_uniform"))

    @cached_property
    def is_hint(self) -> bool:
        return bool(self._entry("builtin_is_hint"))

    @cached_property
    def reads(self) -> tuple[int, ...]:
        return self._entry("builtin_reads") or ()

    @cached_property
    def writes(self) -> tuple[int, ...]:
        return self._entry("builtin_writes") or ()

    @cached_property
    def query(self) -> str | None:
        return self._word("builtin_query")

    @cached_property
    def formula(self) -> str | None:
        return self._word("builtin_formula")

    @cached_property
    def group_step(self) -> str | None:
        return self._word("builtin_group_step") if self.kind == "collective" else None

    @cached_property
    def vector_access(self) -> str | None:
        return self._word("builtin_vector_access")

    @cached_property
    def fence_flags(self) -> Mapping[str, int]:
        entry = self._entry("builtin_fence_flags") or {}
        keys = entry.keys() if isinstance(entry, dict) else None
        if entry and (keys != _FENCE_KEYS or any(type(n) is not int for n in entry.values())):
            raise KernvetError("`builtin_fence_flags` takes the numbers argument, local and global")
        return entry

    def writes_whole(self, type_: Type) -> bool:
        """Whether it writes all of an object of this type, through an argument that it writes."""
        pattern = self._word("builtin_writes_whole")
        return bool(pattern and _matches(pattern, [type_.spelling], "builtin_writes_whole"))

    @cached_property
    def is_of_subgroup(self) -> bool:
        return bool(self._entry("builtin_is_of_subgroup"))

    @cached_property
    def is_of_grid(self) -> bool:
        return bool(self._entry("builtin_is_of_grid"))

    @cached_property
    def is_extent(self) -> bool:
        return bool(self._entry("builtin_is_extent"))

    @property
    def has_known_effects(self) -> bool:
        return bool(self.is_hint or self.reads or self.writes)

    def _word(self, mapping: str) -> str | None:
        entry = self._entry(mapping)
        return None if entry is None else str(entry)

    def _entry(self, mapping: str) -> Any:
        """The last key that matches wins, so that a rules file can override any."""
        for pattern, entry in reversed(self._mappings[mapping].items()):
            if _matches(pattern, self._names, mapping):
                return entry
        return None


def _matches(pattern: str, names: Iterable[str], mapping: str) -> bool:
    try:
        return any(map(_compiled(pattern).fullmatch, names))
    except re.error as error:
        message = f"in the mapping '{mapping}', '{pattern}' is not a regular expression"
        raise KernvetError(f"{message}: {error}") from None


class Builtins:
    def __init__(self, mappings: Mapping[str, Any]) -> None:
        self._mappings = mappings
        self._known: dict[tuple[str, ...], Builtin] = {}

    def named(self, *names: str) -> Builtin:
        if names not in self._known:
            self._known[names] = Builtin(self._mappings, *names)
        return self._known[names]

    def called_by(self, call: Instruction) -> Builtin:
        """What a group does together may depend on a scope and an operation that the call names."""
        builtin = self.named(call.detail)
        if builtin.kind not in ("barrier", "collective"):
            return builtin
        leading = takewhile(lambda arg: arg.opcode is Opcode.CONSTANT, call.args[:2])
        constants = ", ".join(str(arg.detail) for arg in leading)
        attrs = as_text(call.op.attrs) if call.op else ""
        return self.named(call.detail, f"{call.detail}({constants}) {attrs}")

    def kind_of_op(self, name: str) -> str | None:
        return _kind(self._mappings["builtin_op_kind"].get(name))


def _kind(entry: str | None) -> str | None:
    if entry is not None and entry not in KINDS:
        raise KernvetError(f"'{entry}' is not a kind of op; the kinds are {', '.join(KINDS)}")
    return entry
