"""Path patterns. Everywhere in kernvet they mean what they mean in `.gitignore`."""

import re
from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec, PathSpec, Pattern


def compile_globs(patterns: Iterable[str]) -> "GitIgnoreSpec":
    """Raises `ValueError` for a malformed pattern."""
    from pathspec import GitIgnoreSpec  # Many audits have no pattern, and it is slow to load.

    return GitIgnoreSpec.from_lines(patterns, backend="simple")


def compile_ignore_file(lines: Iterable[str]) -> "PathSpec[Pattern]":
    """For a walk that enters no ignored folder. Passes over a malformed line, as git does.

    The last match decides. `GitIgnoreSpec` would let `*` outrank a later `!*/`.
    """
    from pathspec import PathSpec

    patterns: list[Pattern] = []
    for line in lines:
        with suppress(ValueError, re.error):
            patterns += compile_globs([line]).patterns
    return PathSpec(patterns, backend="simple")


def fixed_part(glob: str) -> str:
    """The file or folder in which all matches lie. A pattern with no slash matches anywhere."""
    if "/" not in glob.rstrip("/"):
        return ""
    fixed, *wild = re.split(r"[*?[\\]", glob.lstrip("/"), maxsplit=1)
    return fixed.rpartition("/")[0] if wild else fixed
