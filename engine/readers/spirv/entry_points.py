"""Entry points: their names, their execution modes and the metadata that these carry."""

import re
from collections import defaultdict
from dataclasses import replace
from typing import Final

from kernvet.engine.ir.program import Call, Function
from kernvet.engine.ir.types import UNKNOWN
from kernvet.engine.readers.spirv.annotations import text_of, values_of
from kernvet.engine.readers.spirv.forms import shape_of
from kernvet.engine.readers.spirv.functions import FunctionReader
from kernvet.engine.readers.spirv.scope import Scope
from kernvet.engine.spirv.binary import Words, spelled

Metadata = dict[str, tuple[int | str | None, ...]]

_LISTS_OF_MODES: Final = {
    "LocalSize": "reqd_work_group_size",
    "LocalSizeHint": "work_group_size_hint",
    "SubgroupSize": "intel_reqd_sub_group_size",
}
_HINTED_TYPES: Final = ("uchar", "ushort", "uint", "ulong", "half", "float", "double")
"""By the low half of a `VecTypeHint`, which does not tell an integer's sign."""
_HAVE_WORK_GROUPS: Final = ("GLCompute", "Kernel", "Mesh", "Task")


class EntryPoints:
    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.declared: list[tuple[int, Words]] = []
        self.modes: defaultdict[int, list[Words]] = defaultdict(list)
        self.size_override: Words = ()
        """The parts of the constant that is the built-in `WorkgroupSize`, if one is."""
        self.aliases: dict[Function, Function] = {}
        """What each further entry point of a function calls."""

    def declare(self, index: int, words: Words) -> None:
        self.declared.append((index, words))

    def note_constant(self, words: Words) -> None:
        if "WorkgroupSize" in values_of(self.scope.annotations.of(words[2]), "BuiltIn"):
            self.size_override = words[3:]

    def describe(self, readers: dict[int, FunctionReader]) -> None:
        scope = self.scope
        strings = sorted(text for text in scope.strings.values() if text.startswith("kernel_arg_"))
        lists = {key: entries for text in strings for key, entries in _argument_list(text)}
        for index, words in self.declared:
            name, reader = text_of(words[3:]), readers.get(words[2])
            if reader is None:
                if not scope.listing.problems:
                    message = f"the entry point '{name}' has no function: is the module truncated?"
                    scope.report(message, index)
                continue
            function = reader.function
            if function.execution_model:
                function = self.alias(function)
            elif wrapped := _wrapped(reader, name):
                _inherit(function, wrapped)
            function.name, function.execution_model = name, spelled("ExecutionModel", words[1])
            declared = {key: lists.get((key, name)) for key in ("type", "type_qual")}
            function.metadata = self.apply_modes(function, words[2]) | {
                key: entries
                for key, entries in declared.items()
                if entries and len(entries) == len(function.params)
            }

    def alias(self, first: Function) -> Function:
        """A function's further entry points are functions of their own, which call it."""
        scope, params = self.scope, [replace(param) for param in first.params]
        alias = replace(first, params=params, exported=False, globals=[])
        scope.unit.functions.append(alias)
        self.aliases[alias] = first
        args = tuple(param.type for param in params)
        scope.unit.calls.append(
            Call(first.name, scope.module, alias, first.place, args, first.results, None, first)
        )
        return alias

    def apply_modes(self, function: Function, id_: int) -> Metadata:
        modes = dict(self.mode(words) for words in self.modes.get(id_, ()))
        if self.size_override and str(function.execution_model).startswith(_HAVE_WORK_GROUPS):
            modes["LocalSize"] = self.constants(self.size_override)
        function.work_group_size = modes.get("LocalSize", ())
        function.attrs = {**function.attrs, **{k: v or True for k, v in modes.items()}}
        metadata: Metadata = {
            key: modes[mode]
            for mode, key in _LISTS_OF_MODES.items()
            if mode in modes and UNKNOWN not in modes[mode]
        }
        for hint in modes.get("VecTypeHint", ())[:1]:
            lanes, code = divmod(hint, 1 << 16)
            if code < len(_HINTED_TYPES):
                metadata["vec_type_hint"] = (f"{_HINTED_TYPES[code]}{lanes if lanes > 1 else ''}",)
        return metadata

    def mode(self, words: Words) -> tuple[str, tuple[int, ...]]:
        """`LocalSizeId` and its kin become the modes that take numbers."""
        name = spelled("ExecutionMode", words[2])
        if shape_of(words[0]).name == "OpExecutionModeId":
            return name.removesuffix("Id"), self.constants(words[3:])
        return name, tuple(words[3:])

    def constants(self, ids: Words) -> tuple[int, ...]:
        return tuple(self.scope.integers.get(id_, UNKNOWN) for id_ in ids)


def _argument_list(text: str) -> list[tuple[tuple[str, str], tuple[str, ...]]]:
    """Of `kernel_arg_type.KERNEL.float*,uint,`: the names of list and kernel, and the entries."""
    found = re.fullmatch(r"kernel_arg_(type|type_qual)\.([^.]*)\.(.*)", text, re.DOTALL)
    if not found:
        return []
    entries, start, depth = [], 0, 0
    for mark in re.finditer(r"[<(>),]", found[3]):
        depth += (mark[0] in "<(") - (mark[0] in ">)")
        if mark[0] == "," and not depth:  # A C++ type may have commas of its own.
            entries.append(found[3][start : mark.start()])
            start = mark.end()
    return [((found[1], found[2]), tuple(entries))]


def _wrapped(reader: FunctionReader, name: str) -> Function | None:
    """`llvm-spirv` exports a kernel's body as a function, which the entry point only calls."""
    callees = [call.declaration for call, _ in reader.callees]
    body = callees[0] if len(callees) == 1 else None
    is_namesake = body and body.name == name and len(body.params) == len(reader.params)
    return body if is_namesake else None


def _inherit(wrapper: Function, body: Function) -> None:
    for outer, inner in zip(wrapper.params, body.params, strict=True):
        outer.name = outer.name or inner.name
        outer.attrs = {**inner.attrs, **outer.attrs}
        outer.decorations = tuple(dict.fromkeys(outer.decorations + inner.decorations))
        outer.qualifiers = outer.qualifiers or inner.qualifiers
        outer.by_value = outer.by_value or inner.by_value
