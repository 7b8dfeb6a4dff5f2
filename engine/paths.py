"""Paths as they are stored, and as they are shown."""

import os
from pathlib import Path

TEXT_FOLDER = "kernvet-source-"
"""How the name starts of a temporary folder that holds source which was given as text."""


def absolute(path: str | os.PathLike[str]) -> Path:
    """Without `..`, but with links left as they are."""
    return Path(os.path.abspath(path))  # noqa: PTH100 - `resolve` would follow links


def printable(name: str) -> str:
    """A file name need not be valid UTF-8, but text in a database or a report must be."""
    return os.fsencode(name).decode(errors="backslashreplace")


def project_path(path: Path, root: Path) -> str:
    """From `root` if the path lies below it; otherwise absolute."""
    text, prefix = path.as_posix(), root.as_posix().rstrip("/") + "/"
    return printable(text.removeprefix(prefix))


def is_text(path: Path) -> bool:
    return path.parent.name.startswith(TEXT_FOLDER)


def shown_path(path: Path) -> str:
    return project_path(path, path.parent if is_text(path) else Path.cwd())


def cache_folder() -> Path:
    """The user's. A relative one counts as unset, as the XDG specification says."""
    for base in os.environ.get("XDG_CACHE_HOME", ""), os.path.expanduser("~/.cache"):  # noqa: PTH111
        if Path(base).is_absolute():
            return Path(base, "kernvet")
    return Path(os.devnull, "kernvet")  # Without a home, nothing can be cached.
