"""Where the headers of a file are, when no setting says."""

import os
from functools import cache
from typing import Final

from kernvet.engine.readers.c_headers import headers_of
from kernvet.engine.readers.cuda.target import OWN_HEADERS, Target
from kernvet.engine.readers.neighbours import Neighbourhood
from kernvet.engine.readers.source import Source
from kernvet.engine.trust import is_within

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
    "kernvet/hip.h": """hip/hip_runtime.h hip/hip_runtime_api.h hip/hip_vector_types.h
        hip/hip_version.h""",
}
ALIASES: Final = {
    str(OWN_HEADERS / name): f"#include <{header}>\n".encode() if header else b"\n"
    for header, names in _SAME_AS.items()
    for name in names.split()
}
"""Files that exist only in memory. The preamble has declared all that the empty ones stand for."""


def guessed_folders(source: Source, target: Target, near: Neighbourhood) -> list[str]:
    """For each header that would not be found, the nearest folder of the project that has it.

    Conditions are ignored. That does no harm, since these folders are searched last.
    """

    def guess(name: str, _includer: str) -> str | None:
        return None if _is_in_library(name, target.libraries) else _nearest(name, source, near)

    return headers_of(str(source.path), source.data, source.build.include, near.text, guess).guessed


@cache
def _is_in_library(name: str, libraries: tuple[str, ...]) -> bool:
    is_alias = str(OWN_HEADERS / name) in ALIASES
    return is_alias or any(os.path.isfile(f"{folder}/{name}") for folder in libraries)  # noqa: PTH113


def _nearest(name: str, source: Source, near: Neighbourhood) -> str | None:
    """In a large project the search stops short of the root, from which most names start."""
    above = (f for f in source.path.parents if is_within(f"{f}/", source.build.folders))
    roots = (str(root) for folder in above for root in (folder, folder / "include"))
    having = (root for root in roots if near.text(os.path.normpath(f"{root}/{name}")) is not None)
    return near.folder_with(name) or next(having, None)
