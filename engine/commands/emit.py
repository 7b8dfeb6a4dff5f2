"""`emit`: audits MLIR files, and compiles each GPU module of them to SPIR-V."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

from kernvet.engine.commands import gpu_modules
from kernvet.engine.commands.audit import Audit
from kernvet.engine.errors import KernvetError
from kernvet.engine.findings import Refused, Report
from kernvet.engine.ir.interface import Binary
from kernvet.engine.output import write_file
from kernvet.engine.paths import shown_path
from kernvet.engine.project import Project
from kernvet.engine.workspace.session import Session, load_plans, open_session
from kernvet.engine.workspace.shard import Shard


class _Emitted(NamedTuple):
    binary: Binary
    label: str
    """The module's name and place."""
    is_target_assumed: bool


class _Skipped(NamedTuple):
    label: str


_Outcome = _Emitted | _Skipped | KernvetError


def emit_modules(
    project: Project, name: str | None, is_one: bool, folder: Path | None
) -> list[Binary]:
    """Each worker compiles the files that it read. That counts only for a file without errors."""
    plans = load_plans(project)
    is_target_given = bool(project.options.target or plans.ruleset.target)
    request = replace(
        Audit(plans).request,
        visit=partial(_compile, name, is_target_given),
        visit_queries=gpu_modules.QUERIES,
        default_target="opencl",
    )
    with open_session(project, plans, request) as session:
        errors = _errors(session)
        placed = [pair for batch in session.snapshot.visited for pair in batch]
    outcomes = [outcome for _, outcome in sorted(placed, key=itemgetter(0))]
    refusals = [each for each in outcomes if isinstance(each, KernvetError)]
    if folder and (errors.findings or refusals):
        _write_what_passed(project, outcomes, errors, folder)
    if errors.findings:
        raise Refused("compile", errors)
    if refusals:
        raise KernvetError("\n".join(map(str, refusals)), **vars(refusals[0]))
    emitted = _chosen(project, name, outcomes)
    if any(each.is_target_assumed for each in emitted):
        project.notify("note: no target is stated, so OpenCL is assumed; --target chooses")
    if is_one and len(emitted) > 1:
        labels = ", ".join(each.label for each in emitted)
        raise KernvetError(f"give -o a folder, or choose a module with --module: {labels}")
    binaries = [each.binary for each in emitted]
    if folder:
        _write(binaries, folder)
    return binaries


def refuse_errors(session: Session, job: str) -> None:
    if (errors := _errors(session)).findings:
        raise Refused(job, errors)


def _errors(session: Session) -> Report:
    report = Audit(session.plans).report(session)
    return replace(report, findings=report.at_least("error"))


def _write_what_passed(
    project: Project, outcomes: Sequence[_Outcome], errors: Report, folder: Path
) -> None:
    """An error that is in no file, such as one about the whole project, is in all."""
    faulty = {errors.shown(finding.at) if finding.path else None for finding in errors.findings}
    compiled = [each.binary for each in outcomes if isinstance(each, _Emitted)]
    passed = [binary for binary in compiled if faulty.isdisjoint((None, binary.path))]
    _write(passed, folder)
    for each in outcomes if faulty else ():
        if isinstance(each, KernvetError) and each.path not in faulty:
            project.notify(f"error: {each}")
    wanted = sum(not isinstance(each, _Skipped) for each in outcomes)
    project.notify(f"Wrote {len(passed)} of {wanted} modules to {folder}.")


def _compile(name: str | None, is_target_given: bool, shard: Shard) -> list[tuple[str, _Outcome]]:
    """Each with the path of its file."""
    outcomes: list[tuple[str, _Outcome]] = []
    for each in gpu_modules.modules_in(shard):
        own_name = each.name
        label = f"{own_name} ({each.path}:{each.place.line})"
        outcome: _Outcome = _Skipped(label)
        if name in (None, own_name):
            try:
                is_assumed = not (is_target_given or each.is_target_stated)
                outcome = _Emitted(each.compile(), label, is_assumed)
            except KernvetError as error:
                outcome = error
        outcomes.append((each.path, outcome))
    return outcomes


def _chosen(project: Project, name: str | None, outcomes: Sequence[_Outcome]) -> list[_Emitted]:
    if emitted := [each for each in outcomes if isinstance(each, _Emitted)]:
        return emitted
    if others := ", ".join(each.label for each in outcomes if isinstance(each, _Skipped)):
        raise KernvetError(f"there is no module '{name}'; choose from: {others}")
    places = ", ".join(map(shown_path, project.paths))
    raise KernvetError(f"there is no gpu kernel, nor a spirv.module, in {places}")


def _write(binaries: Sequence[Binary], folder: Path) -> None:
    """As `<file>.<module>.spv`. A name that is taken already gets `~2`, and so on."""
    seen: Counter[str] = Counter()
    for binary in binaries:
        stem = re.sub(r"[^\w.-]", "_", f"{Path(binary.path).stem}.{binary.module}")
        seen[key := stem.casefold()] += 1
        suffix = "" if seen[key] == 1 else f"~{seen[key]}"
        write_file(folder / f"{stem}{suffix}.spv", binary.data)
