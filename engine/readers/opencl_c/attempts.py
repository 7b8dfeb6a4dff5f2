"""Chooses the translation that a unit is read from, and states what the others showed."""

import os
import re
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from kernvet.engine.ir.attributes import abridged
from kernvet.engine.ir.build import STANDARDS, version_of
from kernvet.engine.ir.compiler import ANY_DEVICE, FP64, SYNONYMS, Compiler
from kernvet.engine.ir.program import Place, Problem
from kernvet.engine.readers.opencl_c.conditionals import is_tested
from kernvet.engine.readers.opencl_c.errors import Error
from kernvet.engine.readers.opencl_c.includes import includes_of, trespass_of
from kernvet.engine.readers.opencl_c.shortfall import Shortfall
from kernvet.engine.readers.opencl_c.translation import Translation
from kernvet.engine.readers.source import Source

_NOT_ON_DEMAND = ("intel_", "arm_", "clock_read_")
_THEIR_EXTENSIONS = ("cl_intel_", "cl_arm_", "cl_khr_kernel_clock")
"""How the built-ins start that only clang's full header declares, and their extensions."""

_DOUBLE = re.compile(
    rb"\.(?:(?<=\d\.)|(?=\d))\d*+(?:[eE][-+]?\d++)?+(?![\w.])|\b\d++[eE][-+]?\d++\b|\bM_"
)


class Reading(NamedTuple):
    translation: Translation
    problems: Sequence[Problem] = ()
    """What other versions and devices reject."""
    is_exact: bool = True
    """False if the device was lent what it lacks, so that the rest can be audited."""


class Attempts:
    """The translations of one file. Those that a reading may name live as long as `stack`."""

    def __init__(self, source: Source, texts: Mapping[str, bytes], stack: ExitStack) -> None:
        self._source, self._texts, self._stack = source, texts, stack
        self._all_built_ins = False
        self.includes: set[str] = set()
        self.trespass: str | None = None

    def reading(self) -> Reading:
        """The devices of a build see the same code, so one that accepts it stands for all."""
        devices = self._source.build.devices or (("", ANY_DEVICE),)
        readings = {each: self._for_device(each) for each in dict.fromkeys(c for _, c in devices)}
        best = max(readings.values(), key=lambda r: (r.is_exact, len(r.translation.errors)))
        problems = [
            replace(problem, device=name or None)
            for name, compiler in devices
            for problem in readings[compiler].problems
        ]
        return best._replace(problems=problems)

    def _for_device(self, compiler: Compiler) -> Reading:
        std = self._source.build.std
        if std and not compiler.knows(version_of(std)):
            needed = f"OpenCL C {std.removeprefix('CL')}"
            problem = Problem(
                f"it is built as {std}", Place(1, 1), None, None, "missing-feature", needed
            )
            return Reading(self._kept(ANY_DEVICE, std), [problem], is_exact=False)
        own = self._in_best_version(compiler)
        if own.translation.errors and compiler != ANY_DEVICE:
            shortfall = Shortfall(own.translation, partial(self._translate, std=std))
            if problems := shortfall.problems():
                lent = self._in_best_version(shortfall.sufficient_compiler())
                return Reading(lent.translation, problems, is_exact=False)
        return self._with_literals_as_written(own)

    def _with_literals_as_written(self, own: Reading) -> Reading:
        """Without doubles clang narrows `0.5` to a float, and no rule could see what was written.

        A file that asks whether there are doubles is left as it is: it has chosen its floats.
        """
        narrowed = own.translation
        if narrowed.compiler.has(FP64):
            return own
        texts = [*narrowed.sources().values(), *(os.fsencode(v) for _, v in narrowed.build.defines)]
        asks = any(is_tested(macro, text) for macro in (FP64, SYNONYMS[FP64]) for text in texts)
        if asks or not any(map(_DOUBLE.search, texts)):
            return own
        wide = self._kept(narrowed.compiler.with_options([FP64]), narrowed.std)
        is_alike = wide.error_places() == narrowed.error_places()
        return own._replace(translation=wide) if is_alike else own

    def _in_best_version(self, compiler: Compiler) -> Reading:
        """With no stated version the newest, or 1.2 if that spares some errors and adds none."""
        std = self._source.build.std
        newer = self._kept(compiler, std)
        if std or not newer.errors or newer.version < 200:
            return Reading(newer)
        older = self._kept(compiler, "CL1.2")
        if not (remaining := older.error_places()) < newer.error_places():
            return Reading(newer)
        spared = [e for e in newer.errors if newer.place(e.location) not in remaining]
        return Reading(older, [_of_newer_version(error, newer) for error in spared])

    def _kept(self, compiler: Compiler, std: str | None) -> Translation:
        translation = self._stack.enter_context(self._translate(compiler, std))
        self.trespass = self.trespass or trespass_of(translation)
        return translation

    def _translate(self, compiler: Compiler, std: str | None) -> Translation:
        source = self._source
        std = std or next(s for s in reversed(STANDARDS) if version_of(s) <= compiler.version)
        may_need_header = any(n.startswith(_THEIR_EXTENSIONS) for n in compiler.option_macros(300))
        with_header = may_need_header and self._all_built_ins
        translation = Translation(
            source.path, self._texts, source.build, std, compiler, with_header
        )
        if may_need_header and not with_header and any(map(_lacks_built_in, translation.errors)):
            translation.close()
            self._all_built_ins = True
            return self._translate(compiler, std)
        self.includes.update(includes_of(translation))
        return translation


def _lacks_built_in(error: Error) -> bool:
    return error.cause == "undefined-name" and (error.subject or "").startswith(_NOT_ON_DEMAND)


def _of_newer_version(error: Error, translation: Translation) -> Problem:
    place = translation.place(error.location)
    return Problem(abridged(error.message), place, cause="newer-version", subject=translation.std)
