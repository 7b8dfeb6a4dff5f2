"""Finds the database file in a folder, and trusts nothing that a checkout brought along."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Final

from kernvet.engine.errors import KernvetError
from kernvet.engine.stamps import create_if_missing, stamp_of

CACHE_FOLDER: Final = ".kernvet"


def database_file(location: str) -> Path:
    path = Path(location)
    try:
        if path.name == CACHE_FOLDER:
            return _own_file(path)
        if location.endswith("/") or path.is_dir():
            path /= "kernvet.sqlite"
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise KernvetError(
            f"cannot create {location}: {error.strerror}; choose a place with --db"
        ) from error
    return path


def _own_file(folder: Path) -> Path:
    """It is named after the folder's stamp. A database of another name is deleted."""
    if folder.is_symlink():
        raise KernvetError(f"{folder} is a link; remove it, or choose a database with --db")
    file = folder / f"{stamp_of(folder)}.sqlite"
    create_if_missing(folder / ".gitignore", "*\n")
    if not os.path.lexists(file):
        for other in folder.glob(f"{'[0-9a-f]' * 16}.sqlite*"):
            if not other.name.startswith(file.name):
                with suppress(OSError):
                    other.unlink()
    return file
