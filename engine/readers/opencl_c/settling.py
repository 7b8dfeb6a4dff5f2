"""Finds the settings that a file lacks: headers elsewhere, then neighbours, then stand-ins.

Each step mends all that clang's errors show, and is kept if the next parse bears it out. Nothing
is carried from one file to the next, so a result depends only on what `Neighbourhood` records.
"""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Final, NamedTuple

from kernvet.engine.ir.build import Build
from kernvet.engine.readers.c_text import (
    Inclusion,
    conditions_at,
    definitions_in,
    inclusions_in,
)
from kernvet.engine.readers.neighbours import Neighbourhood
from kernvet.engine.readers.opencl_c import libclang as clang
from kernvet.engine.readers.opencl_c import preludes, stand_ins
from kernvet.engine.readers.opencl_c.includes import refusal_of
from kernvet.engine.readers.opencl_c.stand_ins import StandIn, undefined_names
from kernvet.engine.readers.opencl_c.translation import Translation
from kernvet.engine.readers.opencl_c.usage import Usage
from kernvet.engine.readers.opencl_c.wrappers import unwrapped

_MOST_PARSES: Final = 24


@dataclass(frozen=True, slots=True)
class Guess:
    """What is added to a build."""

    include: tuple[str, ...] = ()
    prelude: tuple[tuple[str, bytes], ...] = ()
    """With their texts."""
    stand_ins: tuple[StandIn, ...] = ()

    def build(self, stated: Build) -> Build:
        own = [stand_ins.HEADER] * bool(self.stand_ins)
        prelude = (*own, *stated.prelude, *dict(self.prelude))
        return replace(stated, include=stated.include + self.include, prelude=prelude)

    def texts(self) -> dict[str, bytes]:
        return {stand_ins.HEADER: stand_ins.header_text(self.stand_ins), **dict(self.prelude)}

    def assuming(self, new: Iterable[StandIn]) -> "Guess":
        by_name = {each.name: each for each in (*self.stand_ins, *new)}
        return replace(self, stand_ins=tuple(by_name.values()))


class _Step(NamedTuple):
    guess: Guess
    holds: Callable[[Translation], bool]


def lacks_settings(translation: Translation) -> bool:
    return bool(undefined_names(translation.errors)) or any(
        error.cause == "missing-header"
        or error.message.startswith('expected "FILENAME"')
        or stand_ins.is_directive(error, translation)
        for error in translation.errors
    )


class Settling:
    def __init__(
        self, start: Translation, translate: Callable[[Guess], Translation], near: Neighbourhood
    ) -> None:
        self._start, self._translate, self._near = start, translate, near
        self._home = str(start.path.parent)
        self._guess, self._best, self._usage = Guess(), start, Usage(start)
        self._tried = {self._guess}
        self._excluded: set[str] = set()

    def settled(self) -> tuple[Guess, Translation]:
        """The caller is to close the translation, unless it is the one to start from."""
        while self._best.errors and len(self._tried) <= _MOST_PARSES:
            step = next((step for step in self._steps() if step.guess not in self._tried), None)
            if not step:
                break
            self._try(step)
        return self._guess, self._best

    def _try(self, step: _Step) -> None:
        self._tried.add(step.guess)
        discarded = trial = self._translate(step.guess)
        if not refusal_of(trial) and step.holds(trial):
            discarded, self._best = self._best, trial
            self._guess, self._usage = step.guess, Usage(trial)
        if discarded is not self._start:
            discarded.close()

    def _steps(self) -> Iterator[_Step]:
        yield from self._missing_headers()
        yield from self._unfollowed_headers()
        # A header that is still missing may define any name.
        if any(error.cause == "missing-header" for error in self._best.errors):
            return
        yield from self._demanded_macros()
        yield from self._neighbours()
        yield from self._skipped_definitions()
        yield from self._new_stand_ins()
        yield from self._other_stand_ins()

    def _missing_headers(self) -> Iterator[_Step]:
        names = (e.subject for e in self._best.errors if e.cause == "missing-header" and e.subject)
        folders = filter(None, map(self._near.folder_with, dict.fromkeys(names)))
        include = tuple(dict.fromkeys([*self._guess.include, *folders]))
        yield _Step(replace(self._guess, include=include), lambda _: True)

    def _unfollowed_headers(self) -> Iterator[_Step]:
        """Those that the file names under an `#ifdef`, or through macros, that a host must set."""
        text, missing = self._best.texts[str(self._best.path)], undefined_names(self._best.errors)
        new: list[StandIn] = []
        for each in inclusions_in(text):
            path, makers = self._located(each)
            switches = stand_ins.switches(conditions_at(text, each.offset), self._usage)
            header = self._near.text(path) if path and switches else None
            is_needed = header and not definitions_in(header).keys().isdisjoint(missing)
            new += makers + (switches if is_needed else [])
        yield _Step(self._with_new(new), lambda _: True)

    def _located(self, inclusion: Inclusion) -> tuple[str | None, list[StandIn]]:
        """A header's path, and what a host must define to make its name."""
        name, quoter = inclusion.name, inclusion.quoter
        if not quoter:
            return os.path.normpath(f"{self._home}/{name}"), []
        makers = [stand_ins.quoter(quoter)] if self._usage.is_free(quoter) else []
        first, _, rest = name.partition("/")
        has_macro = rest and first.isupper() and self._usage.is_free(first)
        if not (folder := self._near.folder_with(name := rest if has_macro else name)):
            return None, []
        if has_macro:
            makers.append(stand_ins.macro(first, [os.path.relpath(folder, self._home)]))
        return os.path.normpath(f"{folder}/{name}"), makers

    def _demanded_macros(self) -> Iterator[_Step]:
        new = stand_ins.demanded(self._best, self._usage)
        yield _Step(self._with_new(new), lambda _: True)

    def _neighbours(self) -> Iterator[_Step]:
        names = [
            name
            for name in undefined_names(self._best.errors)
            if not (self._usage.is_variable(name) or self._usage.is_defined(name))
        ]
        read = {os.path.normpath(clang.file_name(file)) for file in self._best.sources()}
        if names and (
            new := preludes.providers(names, self._near, self._home, read | self._excluded)
        ):
            texts = dict(self._guess.prelude)
            texts |= {path: unwrapped(self._near.text(path) or b"") for path in new}
            prelude = tuple((path, texts[path]) for path in preludes.in_order(texts))
            yield _Step(
                replace(self._guess, prelude=prelude), lambda trial: self._are_fit(new, trial)
            )

    def _are_fit(self, new: Mapping[str, set[str]], trial: Translation) -> bool:
        """Each must define what it is for, and lack nothing but names. Others are excluded."""
        first = {trial.place(error.location).header: error for error in reversed(trial.errors)}
        missing = undefined_names(trial.errors).keys()
        unfit = {
            path
            for path, names in new.items()
            if names <= missing or (path in first and first[path].cause != "undefined-name")
        }
        if not unfit and _clashes(trial) > _clashes(self._best):
            unfit = {[*new][-1]}
        self._excluded |= unfit
        return not unfit

    def _skipped_definitions(self) -> Iterator[_Step]:
        """A name that is defined only in a branch that a host must choose."""
        wanted = {
            name: switches
            for name in undefined_names(self._best.errors)
            for conditions in self._usage.conditions_of_definition(name)
            if (switches := stand_ins.switches(conditions, self._usage))
        }
        guess = self._with_new(each for some in wanted.values() for each in some)
        yield _Step(guess, self._has_fewer_errors)

    def _new_stand_ins(self) -> Iterator[_Step]:
        new = stand_ins.proposals(self._best, self._usage, self._guess != Guess())
        yield _Step(self._with_new(new), lambda _: True)

    def _other_stand_ins(self) -> Iterator[_Step]:
        """The next definitions of those that errors point to, types first."""
        blamed = Counter(
            suspect
            for error in self._best.errors
            for suspect in stand_ins.suspects(error, self._best, self._guess.stand_ins, self._usage)
        )
        ranked = sorted(blamed, key=lambda each: (not each.is_type, -blamed[each]))
        for index in range(1, max((len(each.definitions) for each in ranked), default=0)):
            for each in ranked:
                if rest := each.definitions[index:]:
                    guess = self._guess.assuming([each._replace(definitions=rest)])
                    yield _Step(guess, self._has_fewer_errors)

    def _with_new(self, proposed: Iterable[StandIn]) -> Guess:
        taken = {each.name for each in self._guess.stand_ins} | {*self._start.build.undefine}
        return self._guess.assuming(each for each in proposed if each.name not in taken)

    def _has_fewer_errors(self, trial: Translation) -> bool:
        return len(trial.errors) < len(self._best.errors)


def _clashes(translation: Translation) -> int:
    kinds = ("redefinition", "typedef redefinition", "conflicting types")
    return sum(error.message.startswith(kinds) for error in translation.errors)
