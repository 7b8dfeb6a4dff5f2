"""Tells which files are read as CUDA or HIP. Their extensions do not."""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

from kernvet.engine.readers.c_text import inclusions_in, is_conditional
from kernvet.engine.workspace.inputs import text_of
from kernvet.engine.workspace.parts import only_included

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
    by_name = defaultdict(list)
    for path in texts if found else ():
        by_name[path.name].append(path)
    parts = only_included(found, named, lambda path: _included_by(path, texts, by_name))
    return {path: format_ for path, format_ in found.items() if path not in parts}


def _has_device_code(text: bytes) -> bool:
    if b"__global__" in text and _KERNEL.search(text):
        return True
    return (b"<<<" in text or b"hipLaunchKernelGGL" in text) and bool(_LAUNCH.search(text))


def _included_by(
    path: Path, texts: Mapping[Path, bytes], by_name: Mapping[str, list[Path]]
) -> Iterator[Path]:
    """Under no condition but its own guard. A name must lead to one file."""
    for offset, name, _, quoter in inclusions_in(text := texts[path]):
        if not (quoter or is_conditional(text, offset)):
            beside = Path(os.path.normpath(path.parent / name))
            namesakes = [beside] if beside in texts else by_name.get(beside.name, [])
            if len(namesakes) == 1 and (beside in texts or str(namesakes[0]).endswith(f"/{name}")):
                yield namesakes[0]
