"""The `sources` section of `kernvet init`: an entry for each folder that needs one."""

import json
import os
import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from textwrap import wrap

from kernvet.engine.paths import project_path
from kernvet.engine.reports.terminal import harmless
from kernvet.engine.workspace.inputs import content_of
from kernvet.engine.workspace.session import Session

_MISSING = """
    (p.file.origin.path, p.cause, p.subject) for p in problems
    if p.cause in ["undefined-name", "missing-header"]
"""
_WITH_KERNELS = "{k.file.origin.path for k in kernels}"
_DEFINED = re.compile(rb"#[ \t]*define[ \t]+(\w+)|\btypedef\b[\w \t*]{1,200}?(\w+)[ \t]*;")
_MOST_NAMES = 20


@dataclass(slots=True)
class _Lacks:
    headers: set[str] = field(default_factory=set)
    names: Counter[str] = field(default_factory=Counter)


def source_stubs(session: Session) -> Iterator[str]:
    by_glob = _lacks_by_glob(session)
    if not by_glob:
        return
    wanted = {header for lacks in by_glob.values() for header in lacks.headers}
    folders, preludes = _folders_with(wanted, session.project.root), _possible_preludes(session)
    yield from ("", "# These files could not be read in full. Say how the host builds them.")
    yield "sources:"
    for glob, lacks in sorted(by_glob.items()):
        yield f"  - glob: {_quoted(glob)}"
        nearest = {_nearest(folders[header], glob) for header in lacks.headers if folders[header]}
        if nearest:
            yield f"    include: [{', '.join(map(_quoted, sorted(nearest)))}]"
        if lost := sorted(header for header in lacks.headers if not folders[header]):
            yield from _comment(f"Headers that are nowhere in this folder: {', '.join(lost)}")
        if nearest and lacks.names:
            yield from _comment("The headers may already define what follows.")
        yield from _name_stubs([name for name, _ in lacks.names.most_common()], preludes)


def _lacks_by_glob(session: Session) -> dict[str, _Lacks]:
    """After a file's first undefined name, one in small letters is mostly a variable it spoilt."""
    by_glob: dict[str, _Lacks] = defaultdict(_Lacks)
    seen = set()
    for path, cause, subject in session.query(_MISSING):
        folder = re.sub(r"[][*?\\{}]", r"\\\g<0>", posixpath.dirname(path))
        lacks = by_glob[posixpath.join("/", folder, f"*{posixpath.splitext(path)[1]}")]
        if cause == "missing-header":
            lacks.headers.add(posixpath.normpath(subject))
        elif subject.isupper() or path not in seen:
            lacks.names[subject] += 1
            seen.add(path)
    return by_glob


def _name_stubs(names: list[str], preludes: Mapping[str, set[str]]) -> Iterator[str]:
    best = max(preludes, key=lambda path: len(preludes[path].intersection(names)), default="")
    if given := [name for name in names if name in preludes.get(best, ())]:
        yield f"    # prelude: [{_quoted(best)}]"
        yield from _comment(f"It defines {', '.join(given)}.")
    if rest := [name for name in names if name not in given]:
        yield "    # defines:"
        for index, name in enumerate(rest[:_MOST_NAMES]):
            yield f"    #   {' ' if index else '-'} {harmless(name)}: VALUE"
        if rest[_MOST_NAMES:]:
            yield from _comment(f"Also undefined: {', '.join(rest[_MOST_NAMES:])}")


def _possible_preludes(session: Session) -> dict[str, set[str]]:
    """The OpenCL C files that hold no kernel, with the macros and types that each defines."""
    with_kernels = {path for (path,) in session.query(_WITH_KERNELS)}
    found = {}
    for file, format_ in sorted(session.files.items()):
        path = project_path(file, session.project.root)
        if format_ == "opencl-c" and path not in with_kernels:
            pairs = _DEFINED.findall(data) if isinstance(data := content_of(file), bytes) else []
            found[path] = {(macro or type_).decode() for macro, type_ in pairs}
    return found


def _folders_with(headers: Iterable[str], root: Path) -> dict[str, list[str]]:
    """For each header, the folders that would let `#include` find it."""
    found: dict[str, list[str]] = {header: [] for header in headers}
    by_name = defaultdict(list)
    for header in found:
        by_name[posixpath.basename(header)].append(header)
    for folder, inner, files in os.walk(root) if found else ():
        inner[:] = sorted(name for name in inner if not name.startswith("."))
        for name in by_name.keys() & files:
            path = "/" + project_path(Path(folder, name), root)
            for header in by_name[name]:
                if path.endswith(f"/{header}"):
                    found[header].append(path.removesuffix(header).strip("/") or ".")
    return found


def _nearest(folders: list[str], glob: str) -> str:
    return max(folders, key=lambda folder: posixpath.commonpath([f"/{folder}", glob]))


def _comment(text: str) -> list[str]:
    return [f"    # {line}" for line in wrap(harmless(text), 94)]


def _quoted(text: str) -> str:
    return json.dumps(harmless(text), ensure_ascii=False)
