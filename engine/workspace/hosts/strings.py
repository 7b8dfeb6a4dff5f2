"""The programs in strings, under names that let them be matched with hosts as files are."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from kernvet.engine.ir.hosts import SourceString
from kernvet.engine.readers.source import decoded
from kernvet.engine.readers.strings import LANGUAGES
from kernvet.engine.readers.strings.places import line_starts
from kernvet.engine.workspace.embedded import holder_of, programs_of, string_name
from kernvet.engine.workspace.inputs import text_of


class Strings:
    def __init__(self, files: Iterable[str]) -> None:
        self.holders = {file for file in files if Path(file).suffix.lower() in LANGUAGES}
        self._programs = {
            string_name(file, index): program
            for file in sorted(self.holders)
            for index, program in enumerate(programs_of(Path(file)))
        }
        self.unbuilt = [name for name, program in self._programs.items() if not program.is_built]
        """Those that may be the program of a host whose source could not be followed."""

    def at(self, source: SourceString) -> str | None:
        """A literal that goes into several programs tells none of them."""
        if source.path not in self.holders:
            return None
        file = decoded(text_of(source.path))
        start, end = [*line_starts(file), len(file)][source.line - 1 : source.line + 1]
        found = [
            name
            for name, program in self._programs.items()
            if holder_of(name) == source.path
            and any(first < end and start < last for first, last in program.literals)
        ]
        return found[0] if len(found) == 1 else None

    def text(self, name: str) -> bytes | None:
        return self._programs[name].code.chars.encode() if name in self._programs else None

    def has_holes(self, name: str) -> bool:
        return name in self._programs and self._programs[name].has_holes

    def marks(self, names: Iterable[str]) -> Iterator[str]:
        """As part of a build's `host_options`, these tell it from the file's other strings."""
        for name in filter(self._programs.__contains__, names):
            yield f"#{name.removeprefix(holder_of(name))[1:]}"
