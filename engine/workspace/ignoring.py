"""Tells which files git ignores. Git itself says so; `.gitignore` is read only where it cannot."""

import os
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from kernvet.engine.errors import KernvetError
from kernvet.engine.git import checkout_of, git
from kernvet.engine.globs import compile_ignore_file
from kernvet.engine.workspace.inputs import content_of

if TYPE_CHECKING:
    from pathspec import PathSpec, Pattern

_SUBMODULE_MODE = "160000"


class Checkout:
    """What git says of a folder in a checkout. Paths are absolute, and a folder's ends in `/`."""

    def __init__(self, top: Path) -> None:
        self.top = top
        ignored = self._listed("--others", "--ignored", "--exclude-standard", "--directory")
        self.ignored = {f"{top}/{name}".replace("/./", "/") for name in ignored}

    def within(self, _folder: Path) -> "Checkout":
        return self

    def hides(self, path: str) -> bool:
        return path in self.ignored

    def tracks(self, folder: str) -> bool:
        return any(path.startswith(folder) for path in self._modes)

    def is_submodule(self, folder: Path) -> bool:
        return self._modes.get(str(folder)) == _SUBMODULE_MODE

    @cached_property
    def _modes(self) -> dict[str, str]:
        records = (record.partition("\t") for record in self._listed("--stage"))
        return {f"{self.top}/{name}": facts.split()[0] for facts, _, name in records}

    def _listed(self, *options: str) -> list[str]:
        return os.fsdecode(git(self.top, "ls-files", "-z", *options)).split("\0")[:-1]


@dataclass(frozen=True, slots=True)
class IgnoreFiles:
    """Stands in for git, and so knows of no tracked file."""

    patterns: tuple[tuple[str, "PathSpec[Pattern]"], ...] = ()
    """Each with the folder that it starts from; outermost first."""

    def within(self, folder: Path, name: str = ".gitignore") -> "IgnoreFiles":
        content = content_of(folder / name)
        if isinstance(content, str):
            return self
        lines = content.decode("utf-8-sig", errors="surrogateescape").splitlines()
        own = str(folder).rstrip("/") + "/", compile_ignore_file(lines)
        return IgnoreFiles((*self.patterns, own))

    def hides(self, path: str) -> bool:
        for folder, patterns in reversed(self.patterns):
            verdict = patterns.check_file(path.removeprefix(folder)).include
            if verdict is not None:
                return verdict
        return False

    def tracks(self, _folder: str) -> bool:
        return False

    def is_submodule(self, _folder: Path) -> bool:
        return False


Ignores = Checkout | IgnoreFiles


def ignores_for(top: Path) -> Ignores:
    """Nothing hides `top` itself, since it was asked for."""
    root = checkout_of(top)
    if root is None:
        return IgnoreFiles()
    # Git may be missing, or refuse a checkout that another user owns.
    with suppress(KernvetError):
        if not (checkout := Checkout(top)).hides(f"{top}/"):
            return checkout
    above = IgnoreFiles().within(root, ".git/info/exclude")
    for folder in reversed(top.parents):
        above = above.within(folder) if folder.is_relative_to(root) else above
    return IgnoreFiles(tuple(p for p in above.patterns if not IgnoreFiles((p,)).hides(f"{top}/")))
