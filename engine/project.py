"""What a command works on: the paths, the rules file that governs them, and the options."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Final, TypedDict, TypeVar, cast

from kernvet.engine.errors import KernvetError
from kernvet.engine.paths import absolute, is_text
from kernvet.engine.trust import is_yaml

PathLike = str | os.PathLike[str]
Item = TypeVar("Item", bound=PathLike)

RULES_FILE: Final = "kernvet.yaml"
_RULES_FILES = (RULES_FILE, "kernvet.yml")
_LISTS = ("profiles", "include", "define", "undefine", "std", "arch")


def as_list(given: Item | Iterable[Item]) -> list[Item]:
    """A string or a path is one item."""
    return [cast(Item, given)] if isinstance(given, str | os.PathLike) else list(given)


@dataclass(frozen=True, slots=True, kw_only=True)
class Options:
    """What all commands that read kernels share."""

    rules: PathLike | None = None
    """Defaults to the nearest `kernvet.yaml`, or else to the built-in rules."""
    db: PathLike | None = None
    """Defaults to `.kernvet/`."""
    target: str | None = None
    """`opencl` or `vulkan`, for modules that name none."""
    jobs: int | None = None
    """Defaults to the number of cores."""
    scheduler: str | None = None
    """The address of a Dask scheduler, whose workers then read the files."""
    profiles: Sequence[PathLike] = ()
    """Device profiles, by file or built-in name, beside those of the rules file."""
    progress: Callable[[str, int, int], None] | None = None
    """Is told a stage's name, the steps done and all its steps."""
    notify: Callable[[str], None] | None = None
    """Is told what a person should know beside the result, such as an assumed target."""
    include: Sequence[PathLike] = ()
    """Folders with headers."""
    define: Sequence[str] = ()
    """Macros for OpenCL C, CUDA and HIP, each `NAME` or `NAME=VALUE`."""
    undefine: Sequence[str] = ()
    """Macros that those are read without, such as an extension's."""
    std: Sequence[str] = ()
    """Versions of OpenCL C, such as `CL1.2`. A file is read under each."""
    arch: Sequence[str] = ()
    """What CUDA and HIP are compiled for, such as `sm_90` or `gfx942`. A file is read for each."""

    def __post_init__(self) -> None:
        if self.jobs is not None and self.jobs < 0:
            raise KernvetError(f"`jobs` takes a number of processes, not {self.jobs}")
        for name in _LISTS:
            object.__setattr__(self, name, tuple(as_list(getattr(self, name))))


class OptionKeywords(TypedDict, total=False):
    """`Options`, as the keyword arguments of the API. A string stands for a list of one."""

    rules: PathLike | None
    db: PathLike | None
    target: str | None
    jobs: int | None
    progress: Callable[[str, int, int], None] | None
    notify: Callable[[str], None] | None
    scheduler: str | None
    profiles: Sequence[PathLike]
    include: Sequence[PathLike]
    define: Sequence[str]
    undefine: Sequence[str]
    std: Sequence[str]
    arch: Sequence[str]


@dataclass(frozen=True, slots=True)
class Project:
    paths: Sequence[Path]
    options: Options
    rules_path: Path | None
    root: Path
    """Where `file.path` and the patterns of the rules file start."""
    database: str | Path
    may_guess: bool = True
    """Whether missing build settings are looked for, and stood in for."""

    def notify(self, message: str) -> None:
        if self.options.notify:
            self.options.notify(message)


def locate(paths: PathLike | Iterable[PathLike], options: Options) -> Project:
    given = [absolute(p) for p in as_list(paths)]
    if not given:
        raise KernvetError("name at least one file or folder")
    here, common = Path.cwd(), Path(os.path.commonpath(given))
    common = common if common.is_dir() else common.parent
    start = here if any(map(is_text, given)) else common
    rules_path = (
        Path(options.rules) if options.rules else _nearest_rules(start) or _nearest_rules(here)
    )
    homes = [absolute(rules_path).parent, here] if rules_path else [here]
    root = next((home for home in homes if common.is_relative_to(home)), common)
    cache = (root if here.is_relative_to(root) and root in homes else here) / ".kernvet"
    return Project(given, options, rules_path, root, os.fspath(options.db) if options.db else cache)


def _nearest_rules(folder: Path) -> Path | None:
    candidates = (place / name for place in (folder, *folder.parents) for name in _RULES_FILES)
    path = next((path for path in candidates if path.is_file()), None)
    if path and not is_yaml(path):
        raise KernvetError(f"{path} is a link to something other than a .yaml file")
    return path
