"""Finds the rules files and the settings that had no effect on an audit."""

from collections.abc import Iterator
from pathlib import Path
from typing import Final

from kernvet.engine.findings import Location, Omission, covers
from kernvet.engine.globs import compile_globs, fixed_part
from kernvet.engine.paths import absolute, project_path
from kernvet.engine.project import Project
from kernvet.engine.rules.diagnostics import Span
from kernvet.engine.rules.ruleset import RuleSet, SourceGroup
from kernvet.engine.workspace.discovery import Survey

RULE: Final = "unused-setting"
HELP: Final = "One rules file governs an audit, and its paths and globs start at its folder."


def unused_settings(
    project: Project, ruleset: RuleSet, found: Survey
) -> Iterator[tuple[str, Location]]:
    """Messages with their places."""
    yield from _unused_rules_files(project, ruleset, found)
    has_globs = ruleset.sources or ruleset.launches
    names = [project_path(path, project.root) for path in found.files] if has_globs else []
    for launch in ruleset.launches:
        at = _location(launch.span, project)
        yield from (
            (m, at) for m in _unused_in(SourceGroup(launch.globs), project, names, {*names})
        )
    unmatched = set(names)
    for group in ruleset.sources:
        if span := group.span:
            at = _location(span, project)
            yield from ((message, at) for message in _unused_in(group, project, names, unmatched))
        unmatched.difference_update(compile_globs(group.globs).match_files(names))


def unused_options(project: Project) -> Iterator[Omission]:
    """They stand in no file, so they cannot be findings."""
    if missing := [f"-I {name}" for name in project.options.include if not Path(name).is_dir()]:
        yield Omission("option", missing, "there is no such folder")


def _unused_rules_files(
    project: Project, ruleset: RuleSet, found: Survey
) -> Iterator[tuple[str, Location]]:
    applied = {path.resolve() for path in ruleset.files}
    for path in sorted(found.rules_files):
        is_overruled = project.options.rules and path.parent in (project.root, *project.paths)
        if is_overruled or not path.is_file() or path.resolve() in applied:
            continue
        if any(file.is_relative_to(path.parent) for file in found.supported):
            name = project_path(path, project.root)
            yield f"the rules file {name} was not applied; {_remedy(name)}", Location(name)


def _location(span: Span, project: Project) -> Location:
    return Location(project_path(absolute(span.path), project.root), span.line, span.column)


def _remedy(name: str) -> str:
    if "/" in name:
        return "audit its folder by itself, or list it under `extends`"
    return "name it with --rules, or list it under `extends`"


def _unused_in(
    group: SourceGroup, project: Project, names: list[str], unmatched: set[str]
) -> Iterator[str]:
    """A glob is unused only if the audit covered all that it could match."""
    scope = [str(path) for path in project.paths]
    for glob in group.globs:
        if not glob.startswith("!") and covers(scope, project.root / fixed_part(glob)):
            matched = set(compile_globs([glob]).match_files(names))
            if not matched:
                yield f"the glob '{glob}' matches no file of the audit"
            elif matched.isdisjoint(unmatched):
                yield f"the glob '{glob}' matches only files that an earlier entry takes"
    for folder in group.include:
        if not folder.startswith("$folder") and not (project.root / folder).is_dir():
            yield f"there is no include folder '{folder}'"
