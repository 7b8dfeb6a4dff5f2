"""Which files a repository may make kernvet read.

Reports quote what was read. An `#include` or a link must not get a CI job's credentials quoted.
"""

import os
from pathlib import Path

SOURCE_SUFFIXES = frozenset(
    """.c .cc .cir .cl .clh .clcpp .cpp .cu .cuh .def .h .hh .hpp .hxx .inc .incl .inl .ll .mlir
    .ocl .opencl .spv .spvasm .spvasm32 .spvasm64 .tpl""".split()
)

NOT_SOURCE = "is not named as source code, and is hidden or outside this file's folder"


def is_source(path: str | Path, beside: Path) -> bool:
    """Whether the file `beside` may lead to `path`, with all links followed."""
    try:
        target, folder = Path(path).resolve(), beside.parent.resolve()
    except (OSError, RuntimeError):
        return False
    if target.suffix.lower() in SOURCE_SUFFIXES:
        return True
    is_below = target.is_relative_to(folder)
    return is_below and not any(part.startswith(".") for part in target.relative_to(folder).parts)


def is_yaml(path: Path) -> bool:
    """Whether a rules file may lead to `path`, with all links followed."""
    return os.path.realpath(path).lower().endswith((".yaml", ".yml"))
