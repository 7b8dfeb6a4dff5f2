"""Picks the neighbouring files that a host would put before a file, and orders them."""

import os
import re
from collections.abc import Collection, Iterator, Mapping

from kernvet.engine.readers.c_text import (
    definitions_in,
    functions_in,
    has_kernel,
    uncommented,
    words_in,
)
from kernvet.engine.readers.neighbours import Neighbourhood

_DIRECTIVE = re.compile(rb"#.*")


def providers(
    names: Collection[str], near: Neighbourhood, home: str, excluded: Collection[str]
) -> dict[str, set[str]]:
    """Each file with the names that it is to define.

    Where two define a name and are equally near, neither is taken: a wrong one would pass for fact.
    """
    offers = dict(_offers(names, near, home, excluded))
    rank = {path: _rank(path, near, home) for path in offers}
    chosen: dict[str, set[str]] = {}
    for name in sorted(names):
        able = [path for path in offers if name in offers[path]]
        best = [path for path in able if rank[path] == max(map(rank.__getitem__, able))]
        if len(best) == 1:
            chosen[best[0]] = offers[best[0]]
    # One that adds nothing to another could only clash with it.
    return {
        path: given
        for path, given in chosen.items()
        if not any(given < other for other in chosen.values())
    }


def _offers(
    names: Collection[str], near: Neighbourhood, home: str, excluded: Collection[str]
) -> Iterator[tuple[str, set[str]]]:
    for path in near.files:
        text = near.text(path)
        if text and path not in excluded and any(name.encode() in text for name in names):
            given = definitions_in(text).keys() & names
            if given and (not has_kernel(text) or (_folder(path) == home and _shares(text, given))):
                yield path, given


def _shares(text: bytes, names: set[str]) -> bool:
    """A file with kernels keeps its settings to itself. Functions and unused macros it shares."""
    used = words_in(_DIRECTIVE.sub(b"", uncommented(text)))
    return not names.isdisjoint(functions_in(text)) or names.isdisjoint(used)


def _rank(path: str, near: Neighbourhood, home: str) -> tuple[int, ...]:
    shared = os.path.commonpath([path, home])
    return not has_kernel(near.text(path) or b""), len(shared), -path.count(os.sep)


def _folder(path: str) -> str:
    return path.rpartition(os.sep)[0]


def in_order(texts: Mapping[str, bytes]) -> tuple[str, ...]:
    """Each after those whose names it uses."""
    pending, ordered = dict(sorted(texts.items())), []
    while pending:
        first = min(pending, key=lambda path: _wants(pending[path], pending.values()))
        ordered.append(first)
        del pending[first]
    return tuple(ordered)


def _wants(text: bytes, others: Collection[bytes]) -> int:
    foreign = words_in(uncommented(text)) - definitions_in(text).keys()
    return sum(len(foreign & definitions_in(other).keys()) for other in others)
