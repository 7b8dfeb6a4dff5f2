"""Finds what a device lacks to build a file.

clang's errors seldom say: a built-in of a missing extension is just an undeclared name. So the
device is lent newer versions, then features, then extensions, and bisection finds the loan with
which each error goes away.
"""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache

from kernvet.engine.ir.attributes import abridged
from kernvet.engine.ir.compiler import FEATURES_OF_2_0, OPTIONS, Compiler, is_feature
from kernvet.engine.ir.program import Place, Problem
from kernvet.engine.readers.opencl_c.conditionals import conditions_at
from kernvet.engine.readers.opencl_c.errors import Error
from kernvet.engine.readers.opencl_c.translation import Translation

_VERSIONS = {"OpenCL C 1.1": 110, "OpenCL C 1.2": 120, "OpenCL C 2.0 or later": 300}
_ERROR_DIRECTIVE = re.compile(rb"error\b")


class Shortfall:
    def __init__(self, rejected: Translation, translate: Callable[[Compiler], Translation]) -> None:
        self._rejected, self._translate = rejected, translate
        self._compiler = compiler = rejected.compiler
        versions = [name for name, version in _VERSIONS.items() if version > compiler.version]
        self._loans = [*versions, *(name for name in OPTIONS if not compiler.has(name))]
        self._errors_with = cache(self._error_places)
        self._first_errors: dict[str, Error] = {}
        for error in rejected.errors:
            if loan := self._remedy(error):
                self._first_errors.setdefault(loan, error)

    def problems(self) -> list[Problem]:
        """One for each thing that the device lacks, at its first use."""
        return [
            Problem(
                *(abridged(error.message), self._rejected.place(error.location)),
                cause="missing-feature",
                subject=self._described(loan),
            )
            for loan, error in self._first_errors.items()
        ]

    def sufficient_compiler(self) -> Compiler:
        """As near to the device's as may be, since each loan defines a macro."""
        least = self._lent(self._first_errors)
        if self._errors_with(least) <= self._errors_with(self._lent(self._loans)):
            return least
        return self._lent(self._loans[: max(map(self._loans.index, self._first_errors)) + 1])

    def _remedy(self, error: Error) -> str | None:
        place, loans = self._rejected.place(error.location), self._loans

        def mends(index: int) -> bool:
            return place not in self._errors_with(self._lent(loans[: index + 1]))

        if not loans or not mends(len(loans) - 1):
            return None
        loan = loans[bisect_left(range(len(loans)), True, key=mends)]
        return None if self._only_hides(loan, error) else loan

    def _only_hides(self, loan: str, error: Error) -> bool:
        """A fault in the branch for devices without an extension is an ordinary one."""
        macro = "__OPENCL_C_VERSION__" if loan in _VERSIONS else loan
        return any(
            macro in condition and not _ERROR_DIRECTIVE.match(text, offset)
            for text, offset in self._rejected.texts_at(error.location)
            for condition in conditions_at(text, offset)
        )

    def _lent(self, loans: Iterable[str]) -> Compiler:
        options = [loan for loan in loans if loan not in _VERSIONS]
        versions = [_VERSIONS.get(loan, 300 * is_feature(loan)) for loan in loans]
        newer = replace(self._compiler, version=max([self._compiler.version, *versions]))
        return newer.with_options(options)

    def _error_places(self, compiler: Compiler) -> set[Place]:
        with self._translate(compiler) as translation:
            return translation.error_places()

    def _described(self, loan: str) -> str:
        is_too_old = self._compiler.version < 200 and loan in FEATURES_OF_2_0
        return f"OpenCL C 2.0, or 3.0 with {loan}" if is_too_old else loan
