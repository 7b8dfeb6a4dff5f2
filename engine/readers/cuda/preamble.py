"""The headers that come before every file, precompiled in the user's cache.

A repository has no say in them: its macros and folders apply only to what follows.
"""

import fcntl
import os
import time
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Final

from kernvet.engine.errors import KernvetError
from kernvet.engine.hashing import digest
from kernvet.engine.ir.build import NO_SETTINGS
from kernvet.engine.paths import cache_folder
from kernvet.engine.readers.cuda.target import OWN_HEADERS, PREAMBLE, Target
from kernvet.engine.readers.cuda.translation import CudaTranslation, including
from kernvet.engine.readers.opencl_c import libclang as clang
from kernvet.engine.stamps import stamp_of

_MOST_KEPT: Final = 8
_LEAST_SECONDS_KEPT: Final = 3600
_FOR_SAVING: Final = 0x02 | 0x10
"""`CXTranslationUnit_Incomplete` and `CXTranslationUnit_ForSerialization`."""
_EMPTY: Final = OWN_HEADERS / "kernvet" / "empty.cu"


class UnfitHeaders(KernvetError):
    """clang cannot compile the preamble."""


def preamble_for(target: Target) -> tuple[Target, list[str]]:
    """The options that load it. A toolkit that is too new or too old for clang is passed over."""
    return _preamble(target, cache_folder() / "preambles")


@cache
def _preamble(target: Target, folder: Path) -> tuple[Target, list[str]]:
    try:
        return target, _loading(_precompiled(target, folder))
    except OSError:
        return target, including(PREAMBLE)  # A cache that cannot be written costs only time.
    except UnfitHeaders:
        if target.preloads_libraries:
            return _preamble(target._replace(preloads_libraries=False), folder)
        if not target.toolkit:
            raise
        return _preamble(Target(target.arch), folder)


def _loading(path: Path) -> list[str]:
    return ["-Xclang", "-include-pch", "-Xclang", str(path)]


def _precompiled(target: Target, folder: Path) -> Path:
    texts = [header.read_bytes() for header in sorted(PREAMBLE.parent.glob("*.h"))]
    path = folder / f"{digest(target.options(), texts, stamp_of(folder))}.pch"
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not _is_current(path, target):
            _build(path, target)
            _evict(folder)
        path.touch()
    return path


def _evict(folder: Path) -> None:
    """Another audit may still need one that it has taken lately."""
    for old in sorted(folder.glob("*.pch"), key=os.path.getmtime)[:-_MOST_KEPT]:
        if old.stat().st_mtime < time.time() - _LEAST_SECONDS_KEPT:
            old.unlink()


def _is_current(path: Path, target: Target) -> bool:
    """clang checks its own version, and the size and time of each header."""
    options = [*_loading(path), "-Xclang", "-fmodules-validate-system-headers"]
    with (
        suppress(KernvetError),
        CudaTranslation(_EMPTY, b"", NO_SETTINGS, target, options) as probe,
    ):
        return not probe.errors
    return False


def _build(path: Path, target: Target) -> None:
    options = [*including(PREAMBLE), "-fpch-instantiate-templates"]
    with CudaTranslation(_EMPTY, b"", NO_SETTINGS, target, options, _FOR_SAVING) as preamble:
        if preamble.errors:
            raise UnfitHeaders(
                f"clang cannot build for {target.arch}: {preamble.errors[0].message}"
            )
        # It is written under another name, and then renamed.
        if clang.save_unit(preamble.handle, os.fsencode(path), 0):
            raise OSError(f"cannot write {path}")
