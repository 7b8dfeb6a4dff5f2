"""The kernels that `#if` directives kept from clang."""

import re
from collections.abc import Sequence
from functools import lru_cache

from kernvet.engine.ir.attributes import abridged
from kernvet.engine.ir.program import Place, Problem
from kernvet.engine.readers.c_text import KERNEL, code_of, conditions_at
from kernvet.engine.readers.opencl_c import libclang as clang
from kernvet.engine.readers.opencl_c.translation import Translation

_IF = re.compile(rb"#[ \t]*if")


def skipped_kernels(translation: Translation, functions: Sequence[clang.Cursor]) -> list[Problem]:
    """`functions` has every declaration of a function that clang saw."""
    written = [
        (name, Place(line, column, translation.header(file)), conditions)
        for file, text in translation.sources().items()
        for name, line, column, conditions in _conditional_kernels(text)
    ]
    seen = {(p.header, p.line) for p in map(translation.place_of, functions if written else ())}
    return [
        Problem(abridged(", ".join(conditions)), place, cause="skipped-kernel", subject=name)
        for name, place, conditions in written
        if (place.header, place.line) not in seen
    ]


@lru_cache(maxsize=64)
def _conditional_kernels(text: bytes) -> list[tuple[str, int, int, tuple[str, ...]]]:
    if not (_IF.search(text) and KERNEL.search(text)):
        return []
    kernels, line, counted = [], 1, 0
    for kernel in KERNEL.finditer(code_of(text)):
        if conditions := conditions_at(text, start := kernel.start(1)):
            line, counted = line + text.count(b"\n", counted, start), start
            column = start - text.rfind(b"\n", 0, start)
            kernels.append((kernel[1].decode(), line, column, conditions))
    return kernels
