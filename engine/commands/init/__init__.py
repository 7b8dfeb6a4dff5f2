"""`kernvet init`: a first `kernvet.yaml`, with the build settings that an audit found to work."""

import json
import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from kernvet.engine.commands.audit.reporting import COUNTS, report_of
from kernvet.engine.commands.init.dumps import dumped_settings, dumps_in, is_dump
from kernvet.engine.commands.init.sources import GUESSES, grouped, source_lines
from kernvet.engine.errors import KernvetError
from kernvet.engine.findings import Report
from kernvet.engine.output import write_file
from kernvet.engine.paths import absolute, shown_path
from kernvet.engine.project import RULES_FILE, Options, locate
from kernvet.engine.reports.summary import summary_lines
from kernvet.engine.rules.plans import Plans
from kernvet.engine.rules.profiles import builtin_profiles
from kernvet.engine.rules.ruleset import SourceGroup
from kernvet.engine.workspace.discovery import find_files
from kernvet.engine.workspace.session import Request, load_plans, open_session

_EXAMPLE = """\
# rules:
#   snake-case:
#     severity: warning
#     for: k in kernels
#     require: matches(k.name, "^[a-z][a-z0-9_]*$")
#     message: "{k.name} is not snake_case"
"""


def write_starter(
    folder: Path, options: Options, may_replace: bool, dumps: Path | None = None
) -> Path:
    root = absolute(folder)
    if not root.is_dir():
        raise KernvetError(f"there is no folder {shown_path(root)}")
    if os.path.lexists(path := root / RULES_FILE) and (path.is_symlink() or not may_replace):
        remedy = "it is a link" if path.is_symlink() else "--force replaces it"
        raise KernvetError(f"{shown_path(path)} is there already; {remedy}")
    if (other := path.with_suffix(".yml")).exists() and not may_replace:
        raise KernvetError(
            f"{shown_path(other)} is there already; --force writes one that overrules it"
        )
    project = replace(locate(root, replace(options, rules=os.devnull)), root=root, rules_path=None)
    dumped = _dumped(root, dumps)
    plans = Plans(replace(load_plans(project).ruleset, sources=grouped(dumped)))
    request = Request(rules=plans.ruleset.rules, queries=[*COUNTS, GUESSES])
    with open_session(project, plans, request) as session:
        report, sources = report_of(session, request.rules), list(source_lines(session, dumped))
    target = f"target: {options.target}" if options.target else "# target: opencl"
    profiles = [_profile_from(root, os.fspath(name)) for name in options.profiles]
    lines = [
        "# `kernvet rules check` checks this file, and `kernvet rules list` lists its rules.",
        "version: 1",
        "extends: [builtin]",
        f"{target}  # For MLIR modules that name none.",
        "exclude: []  # As in .gitignore, such as [third_party/].",
        f"profiles: {json.dumps(profiles)}  # Devices to check against, such as [opencl-3.0].",
        *sources,
        *_counts(report),
        _EXAMPLE,
    ]
    write_file(path, "\n".join(lines).encode())
    project.notify("\n".join(summary_lines(report)))
    return path


def _profile_from(root: Path, name: str) -> str:
    """An option's path starts at the working folder, and that of a rules file at its own."""
    return name if name in builtin_profiles() else os.path.relpath(name, root)


def _dumped(root: Path, folder: Path | None) -> dict[str, SourceGroup]:
    files = [path for path, kind in find_files([root], root, ()).items() if kind == "opencl-c"]
    dumps = {*filter(is_dump, files), *(dumps_in(absolute(folder)) if folder else ())}
    return dumped_settings(sorted(dumps), files, root)


def _counts(report: Report) -> Iterator[str]:
    yield ""
    if counts := Counter(finding.rule for finding in report.findings):
        yield "# The first audit's findings. Under `rules`, `ID: {severity: off}` turns one off."
        yield from (f"# {count:>6,}  {rule}" for rule, count in counts.most_common())
        yield ""
