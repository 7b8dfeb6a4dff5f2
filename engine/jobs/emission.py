"""`emit`: audits MLIR files, and compiles each GPU module of them to SPIR-V."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from kernvet.engine.errors import KernvetError
from kernvet.engine.executors import Lost
from kernvet.engine.executors.local import LocalExecutor, cores
from kernvet.engine.findings import Refused
from kernvet.engine.ir.interface import Binary
from kernvet.engine.jobs.gpu_modules import ModuleFinder
from kernvet.engine.output import write_file
from kernvet.engine.paths import shown_path
from kernvet.engine.pipeline.auditing import full_report
from kernvet.engine.pipeline.ingest import load_readers
from kernvet.engine.pipeline.session import Session, load_program, open_session
from kernvet.engine.project import Project


class Emitted(NamedTuple):
    binary: Binary
    label: str
    """The module's name and place."""
    is_target_assumed: bool


class _Skipped(NamedTuple):
    label: str


_Outcome = Emitted | _Skipped | KernvetError


def emit_modules(project: Project, name: str | None = None) -> list[Emitted]:
    """Workers compile while the rules run. What they made counts only if the audit passes."""
    workers = LocalExecutor(project.options.jobs or cores(), partial(load_readers, ["mlir"]))
    with open_session(project, load_program(project), "opencl") as session:
        finder = ModuleFinder(session)
        with workers.start(partial(_compile_file, finder, name), finder.paths) as arriving:
            refuse_errors(session, "compile")
            by_file = dict(arriving)
    outcomes: list[_Outcome] = []
    for index, path in enumerate(finder.paths):
        if isinstance(of_file := by_file[index], Lost):
            raise KernvetError(f"cannot compile {shown_path(path)}: {of_file.reason}")
        outcomes += of_file
    return _chosen(project, name, outcomes)


def refuse_errors(session: Session, job: str) -> None:
    report = full_report(session)
    if errors := report.at_least("error"):
        raise Refused(job, replace(report, findings=errors))


def _compile_file(finder: ModuleFinder, name: str | None, path: Path) -> list[_Outcome]:
    outcomes: list[_Outcome] = []
    for each in finder.modules_of(path):
        own_name = each.module.name or "module"
        label = f"{own_name} ({each.path}:{each.module.place.line})"
        try:
            is_wanted = name in (None, own_name)
            outcomes.append(
                Emitted(each.compile(), label, each.is_target_assumed)
                if is_wanted
                else _Skipped(label)
            )
        except KernvetError as error:
            outcomes.append(error)
    return outcomes


def _chosen(project: Project, name: str | None, outcomes: Sequence[_Outcome]) -> list[Emitted]:
    if errors := [each for each in outcomes if isinstance(each, KernvetError)]:
        raise KernvetError("\n".join(map(str, errors)), **vars(errors[0]))
    if emitted := [each for each in outcomes if isinstance(each, Emitted)]:
        return emitted
    if others := ", ".join(each.label for each in outcomes if isinstance(each, _Skipped)):
        raise KernvetError(f"there is no module '{name}'; choose from: {others}")
    places = ", ".join(map(shown_path, project.paths))
    raise KernvetError(f"there is no gpu.module with a kernel, nor a spirv.module, in {places}")


def only_binary(emitted: Sequence[Emitted]) -> Binary:
    if len(emitted) > 1:
        labels = ", ".join(each.label for each in emitted)
        raise KernvetError(f"give -o a folder, or choose a module with --module: {labels}")
    return emitted[0].binary


def is_folder(output: Path) -> bool:
    return output.is_dir() or not (output.suffix or output.exists() or str(output) == "-")


def write_binaries(emitted: Sequence[Emitted], folder: Path) -> None:
    """As `<file>.<module>.spv`. A name that is taken already gets `~2`, and so on."""
    seen: Counter[str] = Counter()
    for binary, *_ in emitted:
        stem = re.sub(r"[^\w.-]", "_", f"{Path(binary.path).stem}.{binary.module}")
        seen[key := stem.casefold()] += 1
        suffix = "" if seen[key] == 1 else f"~{seen[key]}"
        write_file(folder / f"{stem}{suffix}.spv", binary.data)
