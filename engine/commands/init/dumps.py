"""Build settings from what the OpenCL Intercept Layer dumps with `DumpProgramSource`.

It writes each program's whole text to `CLI_<number>_<hash>_source.cl`, and the options of each of
its builds to `CLI_<number>_<hash>_<count>..._options.txt`.
"""

import os
import re
import shlex
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from kernvet.engine.errors import KernvetError
from kernvet.engine.ir.build import MACRO_HEAD, MACRO_NAME, STANDARDS
from kernvet.engine.paths import project_path, shown_path
from kernvet.engine.readers.opencl_c.wrappers import unwrapped
from kernvet.engine.rules.ruleset import SourceGroup
from kernvet.engine.workspace.inputs import content_of

_Part = tuple[Path, list[Path], list[tuple[str, str]]]

_SOURCE = re.compile(r"(CLI_[0-9A-F_]+_)source\.cl")
_DEFINE = re.compile(
    rf"^[ \t]*#[ \t]*define[ \t]+({MACRO_HEAD.pattern})[ \t]*(.*[^\\\s]|)\s*?$", re.MULTILINE
)


def dumps_in(folder: Path) -> list[Path]:
    found = sorted(filter(is_dump, folder.rglob("CLI_*")))
    if not found:
        raise KernvetError(
            f"found no CLI_*_source.cl of the Intercept Layer in {shown_path(folder)}"
        )
    return found


def is_dump(path: Path) -> bool:
    return bool(_SOURCE.fullmatch(path.name))


def dumped_settings(
    dumps: Sequence[Path], files: Sequence[Path], root: Path
) -> dict[str, SourceGroup]:
    """By path, for each file that a dump is or holds. Its first program gives all but `defines`."""
    texts = {path: _text(path) for path in files if not is_dump(path)} if dumps else {}
    found: dict[str, SourceGroup] = {}
    for dump in dumps:
        builds = [_build(words, root) for words in _options_of(dump)] or [_build([], root)]
        parts: list[_Part] = [(dump, [], [])] if dump in files else []
        for path, before, macros in [*parts, *_parts(_text(dump), texts)]:
            name, prelude = project_path(path, root), tuple(project_path(p, root) for p in before)
            group = found.get(name) or replace(builds[0], prelude=prelude, defines=())
            sets = (tuple(dict([*build.defines[0], *macros]).items()) for build in builds)
            found[name] = replace(group, defines=tuple(dict.fromkeys([*group.defines, *sets])))
    return found


def _text(path: Path) -> str:
    content = content_of(path)
    data = unwrapped(content) if isinstance(content, bytes) else b""
    return data.decode(errors="replace").replace("\r\n", "\n").replace("\0", " ").strip()


def _parts(program: str, texts: Mapping[Path, str]) -> Iterator[_Part]:
    """The files that it holds, each with those before it and the macros written between them."""
    bodies = {path: _after_comments(text) for path, text in texts.items()}
    starts = {path: program.find(body) for path, body in bodies.items() if body}
    before: list[Path] = []
    macros: list[tuple[str, str]] = []
    end = 0
    for path in sorted(starts, key=lambda path: (starts[path], -len(bodies[path]))):
        if starts[path] >= end:
            macros += [(each[1], each[3]) for each in _DEFINE.finditer(program[end : starts[path]])]
            yield path, before[:], macros[:]
            before.append(path)
            end = starts[path] + len(bodies[path])


def _after_comments(text: str) -> str:
    """Those outside a raw string are not passed to the driver."""
    code = re.sub(r"\A(?:\s|//.*|/\*(?s:.*?)\*/)*+", "", text)
    return re.sub(r"(?:\n[ \t]*+(?://.*+)?)++\Z", "", code).rstrip()


def _options_of(dump: Path) -> Iterator[list[str]]:
    for path in sorted(dump.parent.glob(f"{dump.name.removesuffix('source.cl')}*options.txt")):
        try:
            yield shlex.split(_text(path))
        except ValueError as error:
            raise KernvetError(f"cannot read the options in {shown_path(path)}: {error}") from None


def _build(words: Sequence[str], root: Path) -> SourceGroup:
    macros = (value.partition("=") for value in _values("-D", words))
    folders = (os.path.normpath(root / value) for value in _values("-I", words))
    return SourceGroup(
        (),
        include=tuple(
            project_path(Path(f), root)
            for f in folders
            if Path(f).is_relative_to(root) and Path(f).is_dir()
        ),
        std=tuple(std for std in _values("-cl-std=", words) if std in STANDARDS)[-1:],
        defines=(
            tuple(
                (head, value if sign else "1")
                for head, sign, value in macros
                if MACRO_HEAD.fullmatch(head)
            ),
        ),
        undefine=tuple(filter(MACRO_NAME.fullmatch, _values("-U", words))),
    )


def _values(option: str, words: Iterable[str]) -> Iterator[str]:
    """Each follows its option, or is joined to it."""
    rest = iter(words)
    for word in rest:
        if word.startswith(option):
            yield word.removeprefix(option) or next(rest, "")
