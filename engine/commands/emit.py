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
from kernvet.engine.findings import Refused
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


def emit_modules(project: Project, name: str | None, is_one: bool) -> list[Binary]:
    """Each worker compiles the files that it read. That counts only if the audit passes."""
    plans = load_plans(project)
    is_target_given = bool(project.options.target or plans.ruleset.target)
    request = replace(
        Audit(plans).request,
        visit=partial(_compile, name, is_target_given),
        visit_queries=gpu_modules.QUERIES,
        default_target="opencl",
    )
    with open_session(project, plans, request) as session:
        refuse_errors(session, "compile")
        placed = [pair for batch in session.snapshot.visited for pair in batch]
    emitted = _chosen(project, name, [outcome for _, outcome in sorted(placed, key=itemgetter(0))])
    if any(each.is_target_assumed for each in emitted):
        project.notify("note: no target is stated, so OpenCL is assumed; --target chooses")
    if is_one and len(emitted) > 1:
        labels = ", ".join(each.label for each in emitted)
        raise KernvetError(f"give -o a folder, or choose a module with --module: {labels}")
    return [each.binary for each in emitted]


def refuse_errors(session: Session, job: str) -> None:
    report = Audit(session.plans).report(session)
    if errors := report.at_least("error"):
        raise Refused(job, replace(report, findings=errors))


def _compile(name: str | None, is_target_given: bool, shard: Shard) -> list[tuple[str, _Outcome]]:
    """Each with the path of its file."""
    outcomes: list[tuple[str, _Outcome]] = []
    for each in gpu_modules.modules_in(shard):
        own_name = each.module.name or "module"
        label = f"{own_name} ({each.path}:{each.module.place.line})"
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
    if errors := [each for each in outcomes if isinstance(each, KernvetError)]:
        raise KernvetError("\n".join(map(str, errors)), **vars(errors[0]))
    if emitted := [each for each in outcomes if isinstance(each, _Emitted)]:
        return emitted
    if others := ", ".join(each.label for each in outcomes if isinstance(each, _Skipped)):
        raise KernvetError(f"there is no module '{name}'; choose from: {others}")
    places = ", ".join(map(shown_path, project.paths))
    raise KernvetError(f"there is no gpu.module with a kernel, nor a spirv.module, in {places}")


def write_binaries(binaries: Sequence[Binary], folder: Path) -> None:
    """As `<file>.<module>.spv`. A name that is taken already gets `~2`, and so on."""
    seen: Counter[str] = Counter()
    for binary in binaries:
        stem = re.sub(r"[^\w.-]", "_", f"{Path(binary.path).stem}.{binary.module}")
        seen[key := stem.casefold()] += 1
        suffix = "" if seen[key] == 1 else f"~{seen[key]}"
        write_file(folder / f"{stem}{suffix}.spv", binary.data)
