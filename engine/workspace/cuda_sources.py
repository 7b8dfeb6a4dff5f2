"""Tells which files are read as CUDA or HIP. Their extensions do not."""

import re
from collections.abc import Collection, Mapping
from pathlib import Path

from kernvet.engine.workspace.inputs import text_of
from kernvet.engine.workspace.parts import parts_of_c

_KERNEL = re.compile(
    rb"^(?![ \t]*(?://|\*|#|\"))(?:[^\n\"]|\"C\")*?\b__global__\b[^;{}\"]*\{", re.MULTILINE
)
_LAUNCH = re.compile(
    rb"^[^\n\"/]*?(?:[\w>]\s*<<<[^<;\"]+>>>|\bhipLaunchKernelGGL)\s*\(", re.MULTILINE
)
_HIP = re.compile(rb'#\s*include\s*[<"]hip/')


def cuda_units(
    formats: Mapping[Path, str], others: Mapping[Path, bytes], named: Collection[Path]
) -> dict[Path, str]:
    """`formats` has the files with CUDA's and HIP's own extensions, and `others` those of C++.

    A header, or a part of another file, is read alone only if no unit surely includes it.
    """
    texts = {**{path: text_of(path) for path in formats}, **others}
    found = {path: f for path, f in formats.items() if path.suffix != ".cuh" or path in named}
    for path, text in texts.items():
        if path not in found and _has_device_code(text):
            found[path] = "hip" if _HIP.search(text) else "cuda"
    parts = parts_of_c(found, texts, named)
    return {path: format_ for path, format_ in found.items() if path not in parts}


def _has_device_code(text: bytes) -> bool:
    if b"__global__" in text and _KERNEL.search(text):
        return True
    return (b"<<<" in text or b"hipLaunchKernelGGL" in text) and bool(_LAUNCH.search(text))
