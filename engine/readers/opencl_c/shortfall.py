"""Finds what a device lacks to build a file.

clang's errors seldom say: a built-in of a missing extension is just an undeclared name. So the
device is given newer versions, then features, then extensions, and bisection finds the upgrade with
which each error goes away. Each step is a parse, so those that the errors hint at come first.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache

from kernvet.engine.ir.attributes import abridged
from kernvet.engine.ir.compiler import (
    FEATURES_OF_2_0,
    FP64,
    GENERIC,
    IMAGES,
    OPTIONS,
    Compiler,
    is_feature,
)
from kernvet.engine.ir.program import Place, Problem
from kernvet.engine.readers.c_text import conditions_at, conditions_within, words_in
from kernvet.engine.readers.opencl_c.errors import Error
from kernvet.engine.readers.opencl_c.reserved import conditions_of, is_reserved
from kernvet.engine.readers.opencl_c.stand_ins import is_directive
from kernvet.engine.readers.opencl_c.translation import Translation

_VERSIONS = {"OpenCL C 1.1": 110, "OpenCL C 1.2": 120, "OpenCL C 2.0 or later": 300}
_OPTION_OF_WORD = {
    "half": "cl_khr_fp16",
    "double": FP64,
    "image": IMAGES,
    "sub_group": "__opencl_c_subgroups",
    "address space": GENERIC,
}


class Shortfall:
    def __init__(self, rejected: Translation, translate: Callable[[Compiler], Translation]) -> None:
        self._rejected, self._compiler = rejected, rejected.compiler
        self._errors_with = cache(lambda compiler: translate(compiler).error_places())
        versions = [name for name, version in _VERSIONS.items() if version > self._compiler.version]
        options = [name for name in OPTIONS if not self._compiler.has(name)]
        self._upgrades = [*versions, *options]
        likely = [*versions, *sorted({*self._hinted(options)}, key=options.index)]
        self._first_errors: dict[str, Error] = {}
        for error in rejected.errors:
            place = rejected.place(error.location)
            upgrade = self._remedy(place, likely) or self._remedy(place, self._upgrades)
            if upgrade and not self._only_hides(upgrade, error):
                self._first_errors.setdefault(upgrade, error)

    def problems(self) -> list[Problem]:
        """One for each thing that the device lacks, at its first use."""
        return [
            Problem(
                *(abridged(error.message), self._rejected.place(error.location)),
                cause="missing-feature",
                subject=self._described(upgrade),
            )
            for upgrade, error in self._first_errors.items()
        ]

    def sufficient_compiler(self) -> Compiler:
        """As near to the device's as may be, since each upgrade defines a macro."""
        least = self._upgraded(self._first_errors)
        left = self._errors_with(least)
        if not left or left <= self._errors_with(self._upgraded(self._upgrades)):
            return least
        return self._upgraded(
            self._upgrades[: max(map(self._upgrades.index, self._first_errors)) + 1]
        )

    def _hinted(self, options: Sequence[str]) -> Iterator[str]:
        """By an error's words, by the `#if` around a built-in, or by those of the file itself."""
        errors = self._rejected.errors
        for message in {error.message for error in errors}:
            named = _words(message) | {o for word, o in _OPTION_OF_WORD.items() if word in message}
            yield from (name for name in options if name in named)
        names = {e.subject for e in errors if e.subject and e.cause == "undefined-name"}
        for name in names:
            for tested in map(_words, conditions_of(name)):
                yield from [option for option in options if option in tested][:1]
        if not all(map(is_reserved, names)):
            texts = self._rejected.sources().values()
            tested = _words(
                " ".join(c for text in texts for c in conditions_within(text, 0, len(text)))
            )
            yield from (option for option in options if option in tested)

    def _remedy(self, place: Place, upgrades: Sequence[str]) -> str | None:
        def mends(index: int) -> bool:
            return place not in self._errors_with(self._upgraded(upgrades[: index + 1]))

        if not upgrades or not mends(len(upgrades) - 1):
            return None
        return upgrades[bisect_left(range(len(upgrades) - 1), True, key=mends)]

    def _only_hides(self, upgrade: str, error: Error) -> bool:
        """A fault in the branch for devices without an extension is an ordinary one."""
        macro = "__OPENCL_C_VERSION__" if upgrade in _VERSIONS else upgrade
        return not is_directive(error, self._rejected) and any(
            macro in condition
            for text, offset in self._rejected.texts_at(error.location)
            for condition in conditions_at(text, offset)
        )

    def _upgraded(self, upgrades: Iterable[str]) -> Compiler:
        options = [upgrade for upgrade in upgrades if upgrade not in _VERSIONS]
        versions = [_VERSIONS.get(upgrade, 300 * is_feature(upgrade)) for upgrade in upgrades]
        newer = replace(self._compiler, version=max([self._compiler.version, *versions]))
        return newer.with_options(options)

    def _described(self, upgrade: str) -> str:
        is_too_old = self._compiler.version < 200 and upgrade in FEATURES_OF_2_0
        return f"OpenCL C 2.0, or 3.0 with {upgrade}" if is_too_old else upgrade


def _words(conditions: str) -> set[str]:
    return words_in(conditions.encode())
