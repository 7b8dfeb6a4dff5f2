"""Runs git in a repository that may be a stranger's.

Callers use only plumbing that lists files or hands out objects: it runs no hook, filter, pager or
text conversion. All transports are forbidden, so a partial clone cannot start the commands that
its config names.
"""

import os
import subprocess
from pathlib import Path

from kernvet.engine.errors import KernvetError

_GIT = ("git", "--no-pager", "-c", "core.fsmonitor=false")
_OFFLINE = {"GIT_ALLOW_PROTOCOL": "", "GIT_NO_LAZY_FETCH": "1", "GIT_TERMINAL_PROMPT": "0"}
_SET_IN_HOOKS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
"""They speak of the hook's repository, and would mislead git in any other."""


def checkout_of(folder: Path) -> Path | None:
    """Git is not asked, since it would obey the repository's configuration."""
    return next((top for top in (folder, *folder.parents) if os.path.lexists(top / ".git")), None)


def git(folder: Path, *args: str, given: bytes = b"") -> bytes:
    """Asks the nearest checkout and no other, whatever work tree its config names."""
    checkout = (checkout_of(folder) or folder).resolve()
    inherited = {name: value for name, value in os.environ.items() if name not in _SET_IN_HOOKS}
    try:
        done = subprocess.run(
            [*_GIT, f"--work-tree={checkout}", *args],
            cwd=folder,
            env=inherited | _OFFLINE | {"GIT_CEILING_DIRECTORIES": str(checkout.parent)},
            input=given,
            capture_output=True,
        )
    except OSError as error:
        raise KernvetError(f"cannot run git: {error.strerror}") from error
    if done.returncode:
        raise KernvetError(f"git {args[0]} failed: {done.stderr.decode(errors='replace').strip()}")
    return done.stdout
