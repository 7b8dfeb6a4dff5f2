"""The `sources` section of `kernvet init`: the settings under which files were read whole."""

import json
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Final

from kernvet.engine.commands.audit.reporting import NOT_WHOLLY_READ
from kernvet.engine.paths import project_path
from kernvet.engine.reports.terminal import harmless
from kernvet.engine.rules.ruleset import SourceGroup
from kernvet.engine.workspace.builds import Builds
from kernvet.engine.workspace.session import Session

GUESSES: Final = """
    (p.file.path, p.cause, p.message, p.subject) for p in problems
    if p.cause in ["found-setting", "assumed-setting"] and p.function is None
"""
_DEFINE = re.compile(r"^#define (\S+) ?(.*)", re.MULTILINE)
_ALL_FILES = SourceGroup(("*",))


def grouped(by_path: Mapping[str, SourceGroup]) -> list[SourceGroup]:
    """Files with equal settings share an entry."""
    paths = defaultdict(list)
    for path, settings in sorted(by_path.items()):
        paths[settings].append("/" + re.sub(r"[][*?\\{}]", r"\\\g<0>", path))
    return [replace(settings, globs=tuple(globs)) for settings, globs in paths.items()]


def source_lines(session: Session, dumped: Mapping[str, SourceGroup]) -> Iterator[str]:
    failed = {path for path, _ in session.query(NOT_WHOLLY_READ)}
    settings = {**_guessed(session), **dumped}
    kept = {path: each for path, each in settings.items() if path not in failed}
    given = Builds(session.project, ())
    groups = [_with_options(group, given) for group in grouped(kept)]
    has_others = any(project_path(path, given.root) not in kept for path in session.survey.files)
    if has_others and (rest := _with_options(_ALL_FILES, given)) != _ALL_FILES:
        groups.append(rest)
    if groups:
        yield from ("", "# How the files are built. The first entry that matches a file applies.")
        if any(group.assumed for group in groups):
            yield "# Give each name under `assumed` the host's value, and then drop it there."
        yield "sources:"
    for group in groups:
        yield from _entry(group)


def _with_options(group: SourceGroup, given: Builds) -> SourceGroup:
    """So that an audit without -I, -D and their kin reads the files as this one did."""
    folders = (project_path(Path(folder), given.root) for folder in given.include)
    macro_sets = (dict(macros) | given.defines for macros in group.defines or [()])
    return replace(
        group,
        include=(*folders, *group.include),
        std=given.standards or group.std,
        defines=tuple(tuple(macros.items()) for macros in macro_sets)
        if given.defines
        else group.defines,
        undefine=(*group.undefine, *given.undefine),
        arch=given.archs,
    )


def _guessed(session: Session) -> dict[str, SourceGroup]:
    """A struct can be no macro, so its stand-in is left to be made again."""
    found: dict[str, SourceGroup] = defaultdict(lambda: SourceGroup(()))
    for path, cause, message, subject in dict.fromkeys(session.query(GUESSES)):
        group = found[path]
        if cause == "found-setting":
            place = posixpath.normpath(posixpath.join(posixpath.dirname(path), subject))
            if message == "include":
                found[path] = replace(group, include=(*group.include, place))
            else:
                found[path] = replace(group, prelude=(*group.prelude, place))
        elif macros := _DEFINE.findall(message):
            defines = sorted(dict([*(group.defines or [()])[0], *macros]).items())
            assumed = sorted({*group.assumed, subject})
            found[path] = replace(group, defines=(tuple(defines),), assumed=tuple(assumed))
    return {path: group for path, group in found.items() if group != SourceGroup(())}


def _entry(group: SourceGroup) -> Iterator[str]:
    if len(group.globs) > 1:
        yield from ("  - glob:", *(f"      - {_quoted(glob)}" for glob in group.globs))
    else:
        yield f"  - glob: {_quoted(group.globs[0])}"
    for key in "include", "prelude", "std", "arch", "undefine":
        yield from _list(key, getattr(group, key))
    if any(group.defines):
        yield "    defines:"
        for macros in group.defines:
            yield f"      - {{{', '.join(f'{_quoted(k)}: {_quoted(v)}' for k, v in macros)}}}"
    yield from _list("assumed", group.assumed)


def _list(key: str, items: Iterable[str]) -> list[str]:
    return [f"    {key}: [{', '.join(map(_quoted, items))}]"] if items else []


def _quoted(text: str) -> str:
    return json.dumps(harmless(text), ensure_ascii=False)
