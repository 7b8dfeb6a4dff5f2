"""Follows the `#include` lines of a C-like source, in every branch. It needs no compiler."""

import os
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from kernvet.engine.readers.c_text import inclusions_in


class Headers(NamedTuple):
    texts: dict[str, bytes]
    """By path, of the source and of all that it may include."""
    guessed: list[str]
    """The folders without which some of these would not be found."""


def headers_of(
    source: str,
    data: bytes,
    include: Sequence[str],
    read: Callable[[str], bytes | None],
    guess: Callable[[str, str], str | None] = lambda _name, _includer: None,
) -> Headers:
    """`read` gives `None` where there is no header. `guess` may then name a folder that has it."""
    texts, guessed = {source: data}, list[str]()

    def first(name: str, folders: Iterable[str]) -> str | None:
        paths = (os.path.normpath(os.path.join(folder, name)) for folder in folders)  # noqa: PTH118
        return next((path for path in paths if path in texts or read(path) is not None), None)

    for includer in (pending := [source]):
        for each in inclusions_in(texts[includer]):
            if each.quoter:
                continue
            beside = [] if each.is_angled else [includer.rpartition("/")[0]]
            header = first(each.name, [*beside, *include, *guessed])
            if not header and (folder := guess(each.name, includer)):
                header = first(each.name, [folder])
                guessed += [folder] if header else []
            if header and header not in texts:
                texts[header] = read(header) or b""
                pending.append(header)
    return Headers(texts, guessed)
