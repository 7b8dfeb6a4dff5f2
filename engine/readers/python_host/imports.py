"""Finds the repository's own modules that a host imports. They are parsed, and never run."""

from pathlib import Path

from kernvet.engine import limits
from kernvet.engine.readers.python_host.frames import File
from kernvet.engine.readers.source import Source, decoded
from kernvet.engine.readers.strings.python import parsed
from kernvet.engine.trust import objection_to

_MODELLED = ("pyopencl", "numpy")


class Imports:
    def __init__(self, host: Source) -> None:
        self._host = host
        self.files: dict[Path, File | None] = {}
        """Each path that was tried, since a new file there would change the outcome."""

    def find(self, name: str, level: int, importer: File) -> File | None:
        parts = name.split(".") if name else []
        if not level and parts[0] in _MODELLED:
            return None
        folders = importer.path.parents[level - 1 : level] if level else [self._host.path.parent]
        for base in (folder.joinpath(*parts) for folder in folders):
            for path in [base / "__init__.py", *[Path(f"{base}.py")] * bool(parts)]:
                if path not in self.files:
                    self.files[path] = self._read(path)
                if self.files[path]:
                    return self.files[path]
        return None

    def _read(self, path: Path) -> File | None:
        host = self._host
        try:
            is_closed = not path.is_file() or objection_to(path, host.path, host.build.folders)
            if is_closed or path == host.path or path.stat().st_size > limits.FILE_BYTES:
                return None
            text = decoded(path.read_bytes())
        except OSError:
            return None
        tree = parsed(text)
        return File(path, text, tree, is_imported=True) if tree else None
