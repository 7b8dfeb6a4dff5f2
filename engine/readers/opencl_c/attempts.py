"""Chooses the translation that a unit is read from, and states what the others showed."""

import os
import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from kernvet.engine.ir.attributes import abridged
from kernvet.engine.ir.build import STANDARDS, version_of
from kernvet.engine.ir.compiler import ANY_DEVICE, FP64, SYNONYMS, Compiler
from kernvet.engine.ir.program import Place, Problem
from kernvet.engine.readers.c_text import is_tested
from kernvet.engine.readers.neighbours import Neighbourhood
from kernvet.engine.readers.opencl_c.errors import Error
from kernvet.engine.readers.opencl_c.includes import includes_of, refusal_of
from kernvet.engine.readers.opencl_c.settling import Guess, Settling, lacks_settings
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
    """False if the device was given what it lacks, so that the rest can be audited."""
    unsure: Sequence[str] = ()
    """Macros whose values here are those of only some of the devices."""


class Attempts:
    """The translations of one file. The one that the reading names lives as long as `stack`."""

    def __init__(self, source: Source, texts: Mapping[str, bytes], stack: ExitStack) -> None:
        self._source, self._texts = source, texts
        self._all_built_ins = False
        self._translations: dict[tuple[Compiler, str | None], Translation] = {}
        stack.callback(self._close_all_but)
        self.guess = Guess()
        self.near = Neighbourhood(source.path, source.build.folders)
        self.includes: set[str] = set()
        self.refusal: str | None = None

    def reading(self) -> Reading:
        """The devices of a build see the same code, so one that accepts it stands for all."""
        devices = self._source.build.devices or (("", ANY_DEVICE),)
        if self._source.build.may_guess:
            self._settle(devices[0][1])
        readings = {each: self._for_device(each) for each in dict.fromkeys(c for _, c in devices)}
        best = max(readings.values(), key=lambda r: (r.is_exact, len(r.translation.errors)))
        problems = [
            replace(problem, device=name or None)
            for name, compiler in devices
            for problem in readings[compiler].problems
        ]
        self._close_all_but(best.translation)
        return best._replace(problems=problems, unsure=self._unshared(best.translation, readings))

    def _close_all_but(self, kept: Translation | None = None) -> None:
        for key in [key for key, each in self._translations.items() if each is not kept]:
            self._translations.pop(key).close()

    def _unshared(self, translation: Translation, compilers: Collection[Compiler]) -> list[str]:
        """Devices were grouped without the files that were guessed, and may differ in those."""
        if self.guess == Guess() or len(compilers) < 2:
            return []
        tables = [compiler.predefined(translation.version) for compiler in compilers]
        differing = {
            name for t in tables for name in t if any(o.get(name) != t[name] for o in tables)
        }
        texts = translation.sources().values()
        return sorted(name for name in differing if any(is_tested(name, text) for text in texts))

    def _settle(self, compiler: Compiler) -> None:
        """For a device with all extensions, so that no stand-in hides what a real one lacks."""
        std = self._source.build.std
        if std and not compiler.knows(version_of(std)):
            compiler = ANY_DEVICE
        lenient = Compiler(macros=compiler.macros)
        if not all(lacks_settings(self._kept(c, std)) for c in (compiler, lenient)) or self.refusal:
            return
        start = self._kept(lenient, std)
        guess, best = Settling(start, partial(self._translate, lenient, std), self.near).settled()
        if best is not start:
            self._close_all_but()
            self.guess, self._translations[lenient, std] = guess, best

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
            shortfall = Shortfall(own.translation, partial(self._kept, std=std))
            if problems := shortfall.problems():
                upgraded = self._in_best_version(shortfall.sufficient_compiler())
                return Reading(upgraded.translation, problems, is_exact=False)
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
        if (compiler, std) not in self._translations:
            translation = self._translate(compiler, std)
            self.refusal = self.refusal or refusal_of(translation)
            self._translations[compiler, std] = translation
        return self._translations[compiler, std]

    def _translate(
        self, compiler: Compiler, std: str | None, guess: Guess | None = None
    ) -> Translation:
        source, guess = self._source, guess or self.guess
        std = std or next(s for s in reversed(STANDARDS) if version_of(s) <= compiler.version)
        may_need_header = any(n.startswith(_THEIR_EXTENSIONS) for n in compiler.option_macros(300))
        with_header = may_need_header and self._all_built_ins
        texts, build = {**guess.texts(), **self._texts}, guess.build(source.build)
        translation = Translation(source.path, texts, build, std, compiler, with_header)
        if may_need_header and not with_header and any(map(_lacks_built_in, translation.errors)):
            translation.close()
            self._all_built_ins = True
            return self._translate(compiler, std, guess)
        self.includes.update(includes_of(translation))
        return translation


def _lacks_built_in(error: Error) -> bool:
    return error.cause == "undefined-name" and (error.subject or "").startswith(_NOT_ON_DEMAND)


def _of_newer_version(error: Error, translation: Translation) -> Problem:
    place = translation.place(error.location)
    return Problem(abridged(error.message), place, cause="newer-version", subject=translation.std)
