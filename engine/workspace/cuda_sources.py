"""Tells which files are read as CUDA or HIP. Their extensions do not."""

import os
import re
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

from kernvet.engine.workspace.inputs import text_of

_HEADERS = frozenset({".cuh", ".h", ".hh", ".hpp", ".hxx"})

_KERNEL = re.compile(
    rb"^(?![ \t]*(?://|\*|#|\"))(?:[^\n\"]|\"C\")*?\b__global__\b[^;{}\"]*\{", re.MULTILINE
)
_LAUNCH = re.compile(
    rb"^[^\n\"/]*?(?:[\w>]\s*<<<[^<;\"]+>>>|\bhipLaunchKernelGGL)\s*\(", re.MULTILINE
)
_DIRECTIVE = re.compile(rb'^[ \t]*#[ \t]*(if|endif|include[ \t]*["<]([^">\n\0]+))', re.MULTILINE)
_GUARD = re.compile(rb"#[ \t]*ifndef[ \t]+(\w+)\s*#[ \t]*define[ \t]+\1\b")
_HIP = re.compile(rb'#\s*include\s*[<"]hip/')


def cuda_units(
    formats: Mapping[Path, str], others: Collection[Path], named: Collection[Path]
) -> dict[Path, str]:
    """`formats` has the files with CUDA's and HIP's own extensions, and `others` those of C++.

    A header, or a part of another file, is read alone only if no unit surely includes it.
    """
    texts = {path: text_of(path) for path in (*formats, *others)}
    found = {path: f for path, f in formats.items() if path.suffix != ".cuh" or path in named}
    for path, text in texts.items():
        if path not in found and _has_device_code(text):
            found[path] = "hip" if _HIP.search(text) else "cuda"
    by_name: dict[str, list[Path]] = {}
    for path in texts if found else ():
        by_name.setdefault(path.name, []).append(path)
    included: set[Path] = set()
    for top in sorted(found, key=lambda path: (path.suffix in _HEADERS, path)):
        pending = [] if top in included else [top]
        while pending:
            fresh = set(_included_by(pending.pop(), texts, by_name)) - included - {top}
            included |= fresh
            pending += fresh
    return {path: f for path, f in found.items() if path not in included or path in named}


def _has_device_code(text: bytes) -> bool:
    if b"__global__" in text and _KERNEL.search(text):
        return True
    return (b">>>" in text or b"hipLaunchKernelGGL" in text) and bool(_LAUNCH.search(text))


def _included_by(
    path: Path, texts: Mapping[Path, bytes], by_name: Mapping[str, list[Path]]
) -> Iterator[Path]:
    """Under no condition but its own guard. A name must lead to one file."""
    depth = -bool(_GUARD.search(texts[path]))
    for keyword, written in _DIRECTIVE.findall(texts[path]):
        depth += (keyword == b"if") - (keyword == b"endif")
        if written and depth <= 0:
            name = os.fsdecode(written)
            beside = Path(os.path.normpath(path.parent / name))
            namesakes = [beside] if beside in texts else by_name.get(beside.name, [])
            if len(namesakes) == 1 and (beside in texts or str(namesakes[0]).endswith(f"/{name}")):
                yield namesakes[0]
