"""Hashes that tell whether something stored still holds."""

import os
import sys
from functools import cache
from hashlib import sha256
from importlib.util import find_spec
from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
_MAKES_ROWS = (
    "engine/analysis",
    "engine/ir",
    "engine/readers",
    "engine/spirv",
    "engine/store",
    "engine/workspace",
    "schema",
)
_MAKES_FINDINGS = "engine/commands", "engine/rules"


def digest(*parts: object, data: bytes = b"") -> str:
    """The parts count by their `repr`."""
    hashed = sha256(ascii(parts).encode())
    hashed.update(data)
    return hashed.hexdigest()[:32]


def number(*parts: object) -> int:
    """A digest of 63 bits, which fits an integer column."""
    return int(digest(*parts), 16) >> 65


@cache
def reader_version() -> str:
    """Of the code that makes rows, so that no row outlives a change to it."""
    base = _code("engine", nested=False)
    return digest(sys.version_info[:2], _libclang(), base, *map(_code, _MAKES_ROWS))


@cache
def engine_version() -> str:
    """Of the code that makes findings from rows."""
    return digest(reader_version(), *map(_code, _MAKES_FINDINGS))


def _code(package: str, nested: bool = True) -> str:
    hashed = sha256()
    for folder, folders, names in os.walk(_PACKAGE / package):
        folders[:] = sorted(name for name in folders if nested and name != "__pycache__")
        for name in sorted(names):
            if name.endswith((".py", ".json", ".h", ".yaml")):
                hashed.update(Path(folder, name).read_bytes())
    return hashed.hexdigest()


def _libclang() -> list[str]:
    """Its version, from the name of its metadata folder: `importlib.metadata` is slow to load."""
    spec = find_spec("clang")
    places = [Path(place).parent for place in (spec and spec.submodule_search_locations) or ()]
    return sorted(path.name for place in places for path in place.glob("libclang*.dist-info"))
