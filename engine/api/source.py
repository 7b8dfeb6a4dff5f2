"""Source that is given as text."""

import os
import shutil
import weakref
from pathlib import Path
from tempfile import mkdtemp

from kernvet.engine.errors import KernvetError
from kernvet.engine.paths import TEXT_FOLDER


class Source(os.PathLike[str]):
    """Stands for a file wherever the API takes a path. The extension of `name` tells its format.

    Workers, libclang and drivers all want a file, so there is one for as long as this lives.
    """

    def __init__(self, text: str | bytes, name: str) -> None:
        if name != Path(name).name or not Path(name).suffix:
            raise KernvetError(f"'{name}' is not a file name with an extension, such as kernel.cl")
        self.text, self.name = text, name
        self._folder = mkdtemp(prefix=TEXT_FOLDER)
        weakref.finalize(self, shutil.rmtree, self._folder, ignore_errors=True)
        Path(self).write_bytes(text.encode() if isinstance(text, str) else text)

    def __fspath__(self) -> str:
        return str(Path(self._folder, self.name))

    def __reduce__(self) -> tuple[type["Source"], tuple[str | bytes, str]]:
        return Source, (self.text, self.name)
