"""Gives each file the launch sizes that the rules file states for it."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from kernvet.engine.globs import compile_globs
from kernvet.engine.ir.build import Build
from kernvet.engine.paths import project_path
from kernvet.engine.rules.ruleset import LaunchGroup


class StatedLaunches:
    def __init__(self, root: Path, groups: Sequence[LaunchGroup]) -> None:
        self._root = root
        self._sizes = [(compile_globs(group.globs), group.size) for group in groups]

    def added_to(self, build: Build, path: Path) -> Build:
        sizes = [s for globs, s in self._sizes if globs.match_file(project_path(path, self._root))]
        return replace(build, launches=(*build.launches, *sizes)) if sizes else build
