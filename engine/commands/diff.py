"""Compares the kernels of two trees, each a folder, a file or a git revision.

Both are loaded into one audit, under one rules file. That file's `diff` section says what counts
as a change, and which kernel is which.
"""

import os
from collections.abc import Collection, Iterable
from dataclasses import fields, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from kernvet.engine.commands.audit import COMMENTS, comments_of
from kernvet.engine.commands.audit.reporting import COUNTS, KERNELS, report_of
from kernvet.engine.commands.audit.selection import TURNED_OFF, runnable_ids
from kernvet.engine.errors import KernvetError
from kernvet.engine.findings import INCOMPLETE_READ, Comparison, Location, Report, Tree
from kernvet.engine.git import checkout_of
from kernvet.engine.paths import absolute, project_path
from kernvet.engine.project import Options, Project, locate
from kernvet.engine.reports.suppressions import Comment, Suppressions, suppress
from kernvet.engine.rules.plans import Plans
from kernvet.engine.rules.suppress import SuppressEntry
from kernvet.engine.workspace.revisions import export
from kernvet.engine.workspace.session import Request, load_plans, open_session


def compare(
    old: str, new: str, options: Options, select: Collection[str] = (), ignore: Collection[str] = ()
) -> Comparison:
    old_place, new_place = _place(old, new), _place(new, old)
    project = locate(new_place, options)
    own = load_plans(project)
    own.rules("sqlite")  # Reports the mistakes of the whole rules file.
    plans = Plans(ruleset := own.ruleset.for_diff())
    rules = plans.rules("sqlite").rules
    obstacles = {id_: TURNED_OFF for id_, rule in rules.items() if not rule.checks}
    ids = runnable_ids(rules, select, ignore, obstacles)
    request = Request(rules=[id_ for id_ in rules if id_ in ids], queries=[*COUNTS, COMMENTS])
    old_root, new_root = _roots(old_place, new_place, project.root)
    old_tree, new_tree = (
        Tree(old, old_root, _is_revision(old)),
        Tree(new, new_root, _is_revision(new)),
    )
    with TemporaryDirectory(prefix="kernvet-") as scratch:
        before = _side(project, old_tree, old_place, new_root, Path(scratch, "old"))
        after = _side(project, new_tree, new_place, new_root, Path(scratch, "new"))
        with open_session(after, plans, request, previous=before) as session:
            folder = project_path(new_root, project.root) + "/"
            report = _unsuppressed(
                report_of(session, ids), comments_of(session), ruleset.suppress, folder
            )
            old_kernels = sum(is_old for is_old, *_ in set(session.query(KERNELS)))
        contents = _contents(report, before.root, after.root)
    report = replace(report, root=new_root)
    return Comparison(
        **{field.name: getattr(report, field.name) for field in fields(Report)},
        old=old_tree,
        new=new_tree,
        old_kernels=old_kernels,
        contents=contents,
    )


def _unsuppressed(
    report: Report, comments: Iterable[Comment], entries: Iterable[SuppressEntry], folder: str
) -> Report:
    """`*` stands for the rules of an audit, so it hides no change to an interface."""
    named = [
        replace(entry, rules=tuple(INCOMPLETE_READ if id_ == "*" else id_ for id_ in entry.rules))
        for entry in entries
    ]
    return suppress(Suppressions(report, comments, named, folder), (), ())


def _is_revision(name: str) -> bool:
    """A file or folder wins over a revision of the same name."""
    return not os.path.lexists(name)


def _place(name: str, other: str) -> Path:
    """A revision stands for the other side's folder as it then was, or else for this folder."""
    if not _is_revision(name):
        return absolute(name)
    checkout = checkout_of(Path.cwd())
    if checkout is None:
        raise KernvetError(f"there is no folder '{name}', and this is no git repository")
    is_inside = not _is_revision(other) and absolute(other).is_relative_to(checkout)
    return absolute(other) if is_inside else Path.cwd()


def _roots(old: Path, new: Path, project_root: Path) -> tuple[Path, Path]:
    """The folders from which equal files have equal paths."""
    below = new.relative_to(project_root).parts
    cut = len(old.parts) - len(below)
    if cut > 0 and old.parts[cut:] == below:
        return Path(*old.parts[:cut]), project_root
    return (old if old.is_dir() else old.parent), (new if new.is_dir() else new.parent)


def _side(project: Project, tree: Tree, place: Path, new_root: Path, scratch: Path) -> Project:
    """A revision is unpacked below `scratch`, under the whole path of its checkout."""

    def on_disk(path: Path) -> Path:
        return scratch / path.relative_to(path.anchor) if tree.is_revision else path

    def own_headers(folder: Path) -> Path:
        """Each side reads its own copy of a folder that `-I` names, if it has one."""
        is_inside = folder.is_relative_to(new_root)
        own = on_disk(tree.root / folder.relative_to(new_root) if is_inside else folder)
        return own if own.is_dir() else folder

    if tree.is_revision and (checkout := checkout_of(Path.cwd())):
        export(checkout, tree.name, on_disk(checkout))
        # No `.gitignore` above it counts.
        (on_disk(checkout) / ".git").mkdir()
    include = [own_headers(absolute(folder)) for folder in project.options.include]
    return replace(
        project,
        paths=[on_disk(place)] if on_disk(place).exists() else [],
        options=replace(project.options, include=include),
        root=on_disk(tree.root),
        database=":memory:",
    )


def _contents(report: Report, old_root: Path, new_root: Path) -> dict[tuple[str, bool], bytes]:
    findings = [*report.findings, *report.undecided]
    files = {(at.path, bool(at.is_old)) for f in findings for at in f.places}
    sides = {True: replace(report, root=old_root), False: replace(report, root=new_root)}
    return {(path, is_old): sides[is_old].content(Location(path)) for path, is_old in files}
