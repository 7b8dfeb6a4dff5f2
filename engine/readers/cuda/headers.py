"""Where the headers of a file are, when no setting says."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Final

from kernvet.engine.ir.build import Build
from kernvet.engine.readers.cuda.target import OWN_HEADERS, Target
from kernvet.engine.trust import SOURCE_SUFFIXES, objection_to

_SAME_AS = {
    None: """builtin_types.h channel_descriptor.h cuda.h cuda_profiler_api.h cuda_runtime.h
        cuda_runtime_api.h curand_mtgp32_kernel.h device_atomic_functions.h device_functions.h
        device_launch_parameters.h driver_functions.h driver_types.h math_functions.h
        texture_types.h vector_functions.h vector_types.h""",
    "cooperative_groups.h": """cooperative_groups/memcpy_async.h cooperative_groups/reduce.h
        cooperative_groups/scan.h hip/hip_cooperative_groups.h""",
    "cublas_v2.h": "cublas.h cublasLt.h",
    "cuda_bf16.h": "hip/hip_bf16.h hip/hip_bfloat16.h",
    "cuda_fp16.h": "hip/hip_fp16.h",
    "cufft.h": "cufftXt.h",
    "curand_kernel.h": "curand.h",
    "kernvet/hip.h": "hip/hip_runtime.h hip/hip_runtime_api.h hip/hip_vector_types.h",
}
ALIASES: Final = {
    str(OWN_HEADERS / name): f"#include <{header}>\n".encode() if header else b"\n"
    for header, names in _SAME_AS.items()
    for name in names.split()
}
"""Files that exist only in memory. The preamble has declared all that the empty ones stand for."""

_INCLUDE = re.compile(rb'^[ \t]*#[ \t]*include[ \t]*(["<])([^">\n\0]{1,200})[">]', re.MULTILINE)


def guessed_folders(path: Path, text: bytes, build: Build, target: Target) -> list[str]:
    """For each header that would not be found, the folder of the project's nearest namesake.

    Conditions are ignored. That costs nothing, since these folders are searched last.
    """
    guessed: list[str] = []
    seen, pending = {str(path)}, [(str(path), text)]
    while pending:
        includer, text = pending.pop()
        for quote, written in _INCLUDE.findall(text):
            name = os.fsdecode(written)
            beside = [str(Path(includer).parent)] if quote == b'"' else []
            header = _first(name, [*beside, *build.include])
            if not header and not _is_in_library(name, target.libraries):
                header = _first(name, guessed)
                if not header and (folder := _nearest(name, path, build.folders)):
                    guessed.append(folder)
                    header = _first(name, [folder])
            if header and header not in seen and not objection_to(header, path, build.folders):
                seen.add(header)
                pending.append((header, _contents(header)))
    return guessed


def _first(name: str, folders: Sequence[str]) -> str | None:
    paths = (f"{folder}/{name}" for folder in folders)
    return next(map(os.path.normpath, filter(os.path.isfile, paths)), None)


def _contents(path: str) -> bytes:
    try:
        return Path(path).read_bytes()
    except OSError:
        return b""  # clang will say why.


@cache
def _is_in_library(name: str, libraries: tuple[str, ...]) -> bool:
    return str(OWN_HEADERS / name) in ALIASES or bool(_first(name, libraries))


def _nearest(name: str, source: Path, roots: tuple[str, ...]) -> str | None:
    def distance(folder: str) -> tuple[int, int, str]:
        return -len(os.path.commonpath([folder, source])), folder.count(os.sep), folder

    namesakes = _headers_by_name(roots).get(Path(name).name, ())
    folders = [path.removesuffix(f"/{name}") for path in namesakes if path.endswith(f"/{name}")]
    return min(folders, key=distance, default=None)


@cache
def _headers_by_name(roots: tuple[str, ...]) -> Mapping[str, Sequence[str]]:
    found = defaultdict(list)
    for folder, name in _files_below(roots):
        if name[name.rfind(".") :].lower() in SOURCE_SUFFIXES:
            found[name].append(f"{folder}/{name}")
    return found


def _files_below(roots: Sequence[str]) -> Iterator[tuple[str, str]]:
    for root in roots:
        for folder, folders, names in os.walk(root):
            folders[:] = [f for f in folders if not f.startswith(".") and f != "site-packages"]
            yield from ((folder, name) for name in names)
