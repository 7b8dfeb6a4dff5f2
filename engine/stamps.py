"""Tells a cache that was written here from one that a repository brought along.

A repository could commit a database or a plan that says all is well. So the names of cached files
depend on the inode and change time of a stamp beside them. The operating system sets those when the
stamp is created or checked out, and no author can foresee them.
"""

from contextlib import suppress
from pathlib import Path

from kernvet.engine.hashing import digest


def stamp_of(folder: Path) -> str:
    """Creates the folder and its stamp if need be. Raises `OSError`."""
    folder.mkdir(parents=True, exist_ok=True)
    create_if_missing(folder / "stamp", "")
    stamp = (folder / "stamp").lstat()
    return digest(stamp.st_ino, stamp.st_ctime_ns)[:16]


def create_if_missing(path: Path, text: str) -> None:
    """Exclusive creation follows no link."""
    with suppress(FileExistsError), path.open("x") as file:
        file.write(text)
