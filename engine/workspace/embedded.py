"""The builds of the programs that a file of C, C++ or Python holds in its strings."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from kernvet.engine.ir.build import Build
from kernvet.engine.readers import strings
from kernvet.engine.workspace.inputs import text_of

if TYPE_CHECKING:
    from kernvet.engine.readers.strings.programs import Program


def programs_of(path: Path) -> "Sequence[Program]":
    return strings.programs_in(path.suffix, text_of(path))


def string_name(path: Path | str, index: int | None) -> str:
    """What stands for a path where strings are matched with hosts. No file has such a name."""
    return str(path) if index is None else f"{path}\0{index}"


def holder_of(name: str) -> str:
    return name.partition("\0")[0]


def for_each_string(path: Path, builds: Sequence[Build]) -> list[Build]:
    """`builds` are those that the file would have if it were OpenCL C. Such a file keeps them."""
    if path.suffix.lower() not in strings.LANGUAGES:
        return list(builds)
    from kernvet.engine.readers.strings.programs import variants_of

    programs = programs_of(path)
    return [
        replace(each, string=index, variant=f"{variant} {each.variant}".strip())
        for index, (program, variant) in enumerate(
            zip(programs, variants_of(programs), strict=True)
        )
        for build in builds
        for each in _with_optional_kernels(program, build)
    ]


def _with_optional_kernels(program: "Program", build: Build) -> Iterator[Build]:
    """A host that adds to a string may define its macros there, where no option shows them."""
    from kernvet.engine.readers.strings.guards import macro_sets

    yield build
    if program.is_as_written or program.obstacle or build.defines or build.undefine:
        return
    for names in macro_sets(program.code.chars):
        variant = " ".join([*(f"{name}=1" for name in names), build.variant]).strip()
        yield replace(build, defines=tuple((name, "1") for name in names), variant=variant)
