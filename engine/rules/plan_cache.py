"""The files of compiled plans, in the user's cache. One that cannot be used costs only time."""

import os
from collections.abc import Hashable, Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, Final, TypeVar, cast

from msgspec import MsgspecError, msgpack

from kernvet.engine.errors import KernvetError
from kernvet.engine.hashing import digest, engine_version
from kernvet.engine.output import write_file
from kernvet.engine.paths import cache_folder
from kernvet.engine.stamps import stamp_of

Value = TypeVar("Value")

_MOST_FILES: Final = 2000


class PlanCache:
    """A key counts by its `repr`, together with kernvet's version."""

    def __init__(self) -> None:
        self._folder, self._stamp = cache_folder() / "plans", ""
        with suppress(OSError):
            self._stamp = stamp_of(self._folder.parent)

    def read(self, key: object, type_: type[Value]) -> Value | None:
        with suppress(OSError, MsgspecError):
            if self._stamp:
                path = self._path(key)
                value: Value = _decoded(path, path.stat().st_ctime_ns, cast(Hashable, type_))
                return value
        return None

    def write(self, values: Mapping[object, object]) -> None:
        if not (self._stamp and values):
            return
        with suppress(KernvetError, OSError):
            for key, value in values.items():
                write_file(self._path(key), msgpack.encode(value))
            self._make_room()

    def _path(self, key: object) -> Path:
        return self._folder / digest(self._stamp, engine_version(), key)

    def _make_room(self) -> None:
        if len(os.listdir(self._folder)) > _MOST_FILES:  # noqa: PTH208 - a `Path` each is slow
            files = self._folder.glob("[0-9a-f]" * len(digest()))
            for old in sorted(files, key=os.path.getatime)[:-_MOST_FILES]:
                old.unlink()


@lru_cache(maxsize=200)
def _decoded(path: Path, _changed: int, type_: Any) -> Any:
    """A process that audits again and again decodes each file once."""
    return msgpack.decode(path.read_bytes(), type=type_)
