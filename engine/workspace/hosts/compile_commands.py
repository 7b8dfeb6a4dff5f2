"""What a compile database says of each host. Only flags that can run nothing are taken."""

import os
import re
import shlex
from collections.abc import Sequence
from pathlib import Path

import msgspec

from kernvet.engine.errors import KernvetError
from kernvet.engine.ir.build import Build
from kernvet.engine.paths import shown_path
from kernvet.engine.trust import is_within
from kernvet.engine.workspace.hosts.options import flags_in, macros_of
from kernvet.engine.workspace.inputs import content_of

_USUAL_PLACES = ("compile_commands.json", "build/compile_commands.json")
_STANDARDS = {
    True: re.compile(r"(?:c|gnu)(?:89|99|11|17|2x|23)"),
    # The library's headers, and kernvet's own, need C++17.
    False: re.compile(r"(?:c|gnu)\+\+(?:17|20|2a|23|2b)"),
}


class _Command(msgspec.Struct):
    directory: str
    file: str
    command: str = ""
    arguments: list[str] = []


class CompileCommands:
    def __init__(self, root: Path, stated: str | None) -> None:
        places = [root / place for place in _USUAL_PLACES]
        self.path = root / stated if stated else next(filter(os.path.isfile, places), None)
        self.commands = {
            os.path.realpath(self.path.parent / command.directory / command.file): command
            for command in (_commands_in(self.path) if self.path else ())
            if self.path and "\0" not in command.directory + command.file
        }

    def build_of(self, path: Path, folders: Sequence[str]) -> Build | None:
        """Folders outside the project are left out, since no report may quote their files."""
        command = self.commands.get(os.path.realpath(path))
        if not (command and self.path):
            return None
        try:
            flags = flags_in(command.arguments or shlex.split(command.command))
        except ValueError as error:
            raise KernvetError(f"{shown_path(self.path)} has a broken command: {error}") from error
        base = self.path.parent / command.directory
        named = (
            os.path.normpath(base / value)
            for flag, value in flags
            if flag in ("-I", "-isystem", "-iquote")
        )
        standards = (value for flag, value in reversed(flags) if flag == "-std=")
        defines, undefine = macros_of(flags)
        return Build(
            std=next(filter(_STANDARDS[path.suffix == ".c"].fullmatch, standards), None),
            include=tuple(f for f in named if is_within(os.path.realpath(f) + "/", folders)),
            defines=tuple(defines.items()),
            undefine=undefine,
        )


def _commands_in(path: Path) -> list[_Command]:
    # It is often a link into a build folder, and nothing of it is quoted.
    content = content_of(os.path.realpath(path))
    if isinstance(content, str):
        raise KernvetError(f"cannot read {shown_path(path)}: {content}")
    try:
        return msgspec.json.decode(content, type=list[_Command])
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise KernvetError(f"{shown_path(path)} is no compile database: {error}") from error
