"""Paths as they are stored, and as they are shown."""

import os
from pathlib import Path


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


def shown_path(path: Path) -> str:
    return project_path(path, Path.cwd())


def cache_folder() -> Path:
    """The user's, which no repository can reach."""
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "kernvet")
