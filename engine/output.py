"""Writes output files."""

import os
from pathlib import Path

from kernvet.engine.errors import KernvetError
from kernvet.engine.paths import absolute


def write_file(path: Path, data: bytes) -> None:
    """Replace the file whole or not at all. A device or pipe is written to as it is."""
    try:
        target = path if is_stream(path) else _target(path)
        if is_stream(path) or (target.exists() and not target.is_file()):
            with target.open("ab") as stream:
                stream.write(data)
        else:
            _replace(target, data)
    except OSError as error:
        raise KernvetError(f"cannot write {path}: {error.strerror}") from error


def is_stream(path: Path) -> bool:
    return absolute(path).parts[1:3] in (("dev", "stdout"), ("dev", "stderr"), ("dev", "fd"))


def _target(path: Path) -> Path:
    """A checkout may bring a link under the name of an output, to have another file replaced."""
    target, folder = Path(os.path.realpath(path)), Path(os.path.realpath(path.parent))
    if path.is_symlink() and not (
        target.is_relative_to(folder)
        and (target.suffix == path.suffix or not path.suffix or not target.exists())
        and not any(part.startswith(".") for part in target.relative_to(folder).parts)
    ):
        raise KernvetError(f"{path} is a link to {target}; name that file, or remove the link")
    return target


def _replace(target: Path, data: bytes) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".kernvet-{os.urandom(8).hex()}.tmp")
    try:
        with draft.open("xb") as file:
            file.write(data)
        if target.exists():
            draft.chmod(target.stat().st_mode)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
