"""Finds NVIDIA's own headers: those of its wheels, or else of an installed toolkit."""

import os
from importlib.util import find_spec
from pathlib import Path

_NEEDED = ("cuda_runtime.h", "crt/host_config.h", "nv/target")
"""PyTorch installs the first alone, which is of no use without the others."""


def toolkit_folders() -> tuple[str, ...]:
    """Empty if there is no whole set."""
    wheels = find_spec("nvidia")
    places = (wheels and wheels.submodule_search_locations) or ()
    installed = Path(os.environ.get("CUDA_HOME") or "/usr/local/cuda", "include")
    for found in (
        [f for place in places for f in sorted(Path(place).glob("*/include"))],
        [installed],
    ):
        folders = [f for base in found for f in (base, base / "cccl") if f.is_dir()]
        if all(any((folder / name).is_file() for folder in folders) for name in _NEEDED):
            return tuple(map(os.path.realpath, folders))
    return ()
