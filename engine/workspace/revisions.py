"""Reads git revisions without touching the checkout."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from kernvet.engine.errors import KernvetError
from kernvet.engine.git import git
from kernvet.engine.paths import shown_path
from kernvet.engine.readers import CUDA_FORMATS, FORMATS, strings

_LINK_MODE = b"120000"
_LARGEST_HEADER = 16 * 2**20
_BYTES_AT_ONCE = 64 * 2**20


class _Blob(NamedTuple):
    path: PurePosixPath
    id: bytes
    size: int
    is_link: bool

    @property
    def format(self) -> str | None:
        extension = self.path.suffix.lower()
        return FORMATS.get(extension) or strings.LANGUAGES.get(extension)


def export(checkout: Path, revision: str, target: Path) -> None:
    """Write the revision's kernels below `target`, with all that OpenCL C might include."""
    blobs = list(_blobs(checkout, _tree_id(checkout, revision)))
    has_includes = any(blob.format in ("opencl-c", *CUDA_FORMATS) for blob in blobs)
    wanted = [
        blob
        for blob in blobs
        if blob.format or blob.is_link or (has_includes and blob.size <= _LARGEST_HEADER)
        # All of a revision is tracked, so none of it is ignored.
        if blob.path.name != ".gitignore"
    ]
    try:
        # Folders first and links last, so that nothing is ever written through a link.
        for folder in {PurePosixPath(), *(blob.path.parent for blob in wanted)}:
            (target / folder).mkdir(parents=True, exist_ok=True)
        for blob, data in _contents(checkout, sorted(wanted, key=lambda blob: blob.is_link)):
            if blob.is_link:
                (target / blob.path).symlink_to(os.fsdecode(data))
            else:
                (target / blob.path).write_bytes(data)
    except (OSError, ValueError) as error:
        raise KernvetError(f"cannot unpack {revision}: {error}") from error


def _tree_id(checkout: Path, revision: str) -> str:
    """The name goes to git on standard input, where it cannot be an option."""
    name = os.fsencode(revision)
    for suffix in b"", b"^{tree}":
        answer = git(checkout, "cat-file", "--batch-check", given=name + suffix + b"\n").split()
        if len(answer) != 3 or answer[1] not in (b"tag", b"commit", b"tree") or ":" in revision:
            raise KernvetError(
                f"'{revision}' is neither a folder nor a revision of {shown_path(checkout)}; "
                "in a shallow clone, fetch it first"
            )
        name = answer[0]
    return name.decode()


def _blobs(checkout: Path, tree: str) -> Iterator[_Blob]:
    for record in git(checkout, "ls-tree", "-r", "-z", "--long", tree).split(b"\0")[:-1]:
        facts, _, name = record.partition(b"\t")
        mode, kind, id_, size = facts.split()
        path = PurePosixPath(os.fsdecode(name))
        if path.is_absolute() or {"..", ".git"} & {part.lower() for part in path.parts}:
            raise KernvetError(f"the revision holds a path that git forbids: {path}")
        if kind == b"blob":
            if not size.isdigit():
                raise KernvetError(f"this clone lacks the content of {path}; fetch it first")
            yield _Blob(path, id_, int(size), mode == _LINK_MODE)


def _contents(checkout: Path, blobs: Sequence[_Blob]) -> Iterator[tuple[_Blob, bytes]]:
    for batch in _batches(blobs):
        ids = b"".join(blob.id + b"\n" for blob in batch)
        output, end = git(checkout, "cat-file", "--batch", given=ids), -1
        for blob in batch:
            start = output.index(b"\n", end + 1) + 1
            end = start + blob.size
            yield blob, output[start:end]


def _batches(blobs: Sequence[_Blob]) -> Iterator[list[_Blob]]:
    batch, size = list[_Blob](), 0
    for blob in blobs:
        batch.append(blob)
        size += blob.size
        if size >= _BYTES_AT_ONCE:
            yield batch
            batch, size = [], 0
    yield batch
