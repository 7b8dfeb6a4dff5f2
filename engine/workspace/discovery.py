"""Finds the files to audit, and records what it passes over.

A file that is named outright is always audited. Below a folder, what git ignores and the rules
file's `exclude` are left out, and links to folders are not followed, so none can form a cycle.
"""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from kernvet.engine.errors import KernvetError
from kernvet.engine.findings import Omission
from kernvet.engine.globs import compile_globs
from kernvet.engine.paths import project_path, shown_path
from kernvet.engine.readers import CUDA_FORMATS, FORMATS, HOST_FORMATS, strings, unsupported
from kernvet.engine.workspace.cuda_sources import cuda_units
from kernvet.engine.workspace.ignoring import Ignores, ignores_for
from kernvet.engine.workspace.inputs import content_of, text_of

_METADATA = frozenset({".git", ".hg", ".svn", ".kernvet", "__pycache__"})
_ENVIRONMENTS = frozenset({".venv", "venv", ".tox", "node_modules", "site-packages"})
_RULES_FILE = re.compile(r"\.?kernvet\.ya?ml", re.IGNORECASE)
_BUILD_FILE = re.compile(
    r"(?:(?:gnu)?makefile|dockerfile|jenkinsfile|kconfig|readme|license)\.", re.IGNORECASE
)
"""In `Makefile.OpenCL`, the extension names a variant and not a language."""

_EXCLUDED = "left out by `exclude`"
_IGNORED = "ignored by git"
_INSTALLED = "a folder of installed packages; name it to audit it"
_LINKED = "a link to a folder; name it to audit it"
_ABSENT = "a submodule that is not checked out"


@dataclass(slots=True)
class Survey:
    files: dict[Path, str] = field(default_factory=dict)
    """The format of each file, by its absolute path. Of an unsupported language, one file."""
    maybe_hosts: dict[Path, bytes] = field(default_factory=dict)
    """The text of those in a host language, which alone tells whether they are audited."""
    skipped: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    """Files and folders from the project's root, by the reason why they are not read."""
    rules_files: set[Path] = field(default_factory=set)
    """All that are named like one, in or above the folders that were searched."""

    @property
    def supported(self) -> dict[Path, str]:
        return {path: kind for path, kind in self.files.items() if kind != unsupported.FORMAT}

    def omissions(self) -> list[Omission]:
        return [Omission("path", sorted(names), why) for why, names in sorted(self.skipped.items())]


def survey(paths: Sequence[Path], root: Path, exclude: Sequence[str]) -> Survey:
    search = _Search(paths, root, exclude)
    for path in paths:
        if os.path.isdir(path):  # noqa: PTH112 - pathlib raises if access is denied
            search.walk(path)
        elif not os.path.lexists(path):
            raise KernvetError(f"there is no file or folder {shown_path(path)}")
        elif format_ := FORMATS.get(path.suffix.lower()):
            search.found.files[path] = format_
        elif path.suffix.lower() in HOST_FORMATS:
            search.found.maybe_hosts[path] = text_of(path)
        elif language := unsupported.LANGUAGES.get(path.suffix.lower()):
            search.add_unsupported(path, language)
        else:
            raise KernvetError(
                f"{shown_path(path)} has none of the extensions {', '.join(FORMATS)}"
            )
    for folder in {above for path in paths for above in path.parents if above.is_relative_to(root)}:
        search.found.rules_files.update(_rules_files_in(folder))
    files, texts = search.found.files, search.found.maybe_hosts
    by_extension = {path: files.pop(path) for path in [*files] if files[path] in CUDA_FORMATS}
    cxx = {path: text for path, text in texts.items() if _host_format(path) == "c++"}
    files |= cuda_units(by_extension, cxx, search.named)
    files |= dict.fromkeys(search.first_in.values(), unsupported.FORMAT)
    for path, text in texts.items():
        if path not in files and strings.programs_in(path.suffix, text):
            files[path] = "opencl-c"
    return search.found


def find_files(paths: Sequence[Path], root: Path, exclude: Sequence[str]) -> dict[Path, str]:
    """All that an audit may read."""
    found = survey(paths, root, exclude)
    return {path: _host_format(path) for path in found.maybe_hosts} | found.supported


def nothing_found(paths: Sequence[Path], omissions: Sequence[Omission] = ()) -> KernvetError:
    places = ", ".join(map(shown_path, paths))
    headline = f"found no {', '.join(FORMATS)} file in {places} that is not excluded"
    return KernvetError("\n".join([headline, *map(str, omissions)]))


class _Search:
    def __init__(self, paths: Sequence[Path], root: Path, exclude: Sequence[str]) -> None:
        self.named, self.root, self.found = set(paths), root, Survey()
        self.exclude = compile_globs(exclude) if exclude else None
        self.first_in: dict[str, Path] = {}

    def walk(self, top: Path) -> None:
        pending = [(top, ignores_for(top))]
        while pending:
            folder, ignores = pending.pop()
            entries = _entries(folder)
            names = {entry.name for entry in entries}
            if ".git" in names and folder != top:
                ignores = ignores_for(folder)
            if ".gitignore" in names:
                ignores = ignores.within(folder)
            if not names and ignores.is_submodule(folder):
                self.skip(f"{folder}/", _ABSENT)
            for entry in entries:
                if not entry.is_dir(follow_symlinks=False):
                    self.visit(folder, entry, ignores)
                elif self.enters(entry, ignores):
                    pending.append((folder / entry.name, ignores))

    def enters(self, entry: os.DirEntry[str], ignores: Ignores) -> bool:
        folder = entry.path + "/"
        is_cache = entry.name.startswith(".") and ignores.hides(folder)
        if entry.name in _METADATA or is_cache or not self.admits(folder, ignores):
            return False
        if entry.name in _ENVIRONMENTS and not ignores.tracks(folder):
            self.skip(folder, _INSTALLED)
            return False
        return True

    def visit(self, folder: Path, entry: os.DirEntry[str], ignores: Ignores) -> None:
        extension = entry.name[entry.name.rfind(".") :].lower()
        if extension in FORMATS:
            if not _BUILD_FILE.match(entry.name) and self.admits(entry.path, ignores):
                self.found.files[folder / entry.name] = FORMATS[extension]
        elif entry.is_symlink() and os.path.isdir(entry):  # noqa: PTH112
            if not self.is_reached(entry.path) and self.admits(entry.path, ignores):
                self.skip(entry.path + "/", _LINKED)
        elif extension in HOST_FORMATS:
            if not self.objection_to(entry.path, ignores):
                self.found.maybe_hosts[folder / entry.name] = text_of(entry.path)
        elif language := _language(entry, extension):
            if self.admits(entry.path, ignores):
                self.add_unsupported(folder / entry.name, language)
        elif _RULES_FILE.fullmatch(entry.name):
            self.found.rules_files.add(folder / entry.name)

    def add_unsupported(self, path: Path, language: str) -> None:
        self.first_in[language] = min(path, self.first_in.get(language, path))
        self.found.skipped[f"kernvet does not read {language}"].add(project_path(path, self.root))

    def admits(self, path: str, ignores: Ignores) -> bool:
        if reason := self.objection_to(path, ignores):
            self.skip(path, reason)
        return not reason

    def objection_to(self, path: str, ignores: Ignores) -> str | None:
        name = path.removeprefix(str(self.root).rstrip("/") + "/")
        if self.exclude and self.exclude.match_file(name):
            return _EXCLUDED
        return _IGNORED if ignores.hides(path) else None

    def skip(self, path: str, reason: str) -> None:
        if Path(path) not in self.named:
            name = project_path(Path(path), self.root) + "/" * path.endswith("/")
            self.found.skipped[reason].add(name)

    def is_reached(self, link: str) -> bool:
        """Whether the audit reaches the link's target anyway."""
        target = Path(link).resolve()
        return any(target.is_relative_to(os.path.realpath(path)) for path in self.named)


def _host_format(path: Path) -> str:
    return HOST_FORMATS[path.suffix.lower()]


def _entries(folder: Path) -> list[os.DirEntry[str]]:
    try:
        return sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError as error:
        raise KernvetError(f"cannot list {shown_path(folder)}: {error.strerror}") from error


def _rules_files_in(folder: Path) -> Iterator[Path]:
    return (path for path in folder.glob("*.[yY]*[lL]") if _RULES_FILE.fullmatch(path.name))


def _language(entry: os.DirEntry[str], extension: str) -> str | None:
    if signature := unsupported.SIGNATURES.get(extension):
        content = content_of(entry.path)
        if isinstance(content, bytes) and not signature.search(content):
            return None
    return unsupported.LANGUAGES.get(extension)
