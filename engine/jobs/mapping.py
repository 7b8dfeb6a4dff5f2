"""`map`: the same MLIR text, with memory spaces replaced by storage classes."""

import re
from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass

from kernvet.engine.errors import KernvetError
from kernvet.engine.findings import Refused
from kernvet.engine.ir.program import Unit
from kernvet.engine.jobs.mapped_facts import MappedFacts, mapped_facts
from kernvet.engine.paths import project_path, shown_path
from kernvet.engine.pipeline.ingest import read_unit
from kernvet.engine.pipeline.session import Session, load_program, open_session
from kernvet.engine.project import Project
from kernvet.engine.readers.mlir.memory_spaces import Site, Unmappable, find_sites
from kernvet.engine.readers.source import Lines, as_read

_BLOCKING_RULES = ("incomplete-read", "unmapped-memory-space")
_BYTE_ORDER_MARK = "\ufeff"


@dataclass(frozen=True, slots=True)
class Mapped:
    data: bytes
    assumed_target: str | None
    """Set if nothing stated a target."""


def map_file(project: Project) -> Mapped:
    [path] = project.paths
    program = load_program(project)
    with open_session(project, program, default_target="vulkan") as session:
        if session.files != {path: "mlir"}:
            raise KernvetError(f"`map` takes one .mlir file, and {shown_path(path)} is not one")
        report = session.report(
            [program.rules[name] for name in _BLOCKING_RULES if name in program.rules]
        )
        if report.at_least("error"):
            raise Refused(f"map {shown_path(path)}", report)
        _refuse_crossing_launches(session)
        facts = mapped_facts(session)
    unit = read_unit(path, "mlir")
    if unit.problems:
        raise KernvetError(f"cannot map {shown_path(path)}: {unit.problems[0].message}")
    whole = path.read_bytes().decode(errors="surrogateescape")
    text = whole.removeprefix(_BYTE_ORDER_MARK)
    target_at = _target_finder(as_read(text), unit, facts, project_path(path, project.root))
    try:
        mapped = whole[: len(whole) - len(text)] + _rewritten(text, facts, target_at)
    except Unmappable as error:
        line = Lines(as_read(text)).place(error.start).line
        raise KernvetError(
            f"{shown_path(path)}:{line}: {error.message}", shown_path(path), line
        ) from None
    is_stated = project.options.target or program.ruleset.target or any(facts.is_stated.values())
    return Mapped(mapped.encode(errors="surrogateescape"), None if is_stated else "vulkan")


def _refuse_crossing_launches(session: Session) -> None:
    crossing = session.query(
        "(place(l), l.module.target, l.kernel.module.name, l.kernel.module.target,"
        " next(o.kernel.module.name for o in l.module.launches"
        "      if o.kernel.module.target == l.module.target))"
        " for l in launches if crosses_targets(l)"
    )
    for place, host_target, module, target, other in crossing:
        reason = f"also launches @{other}, which is" if other else "is"
        raise KernvetError(
            f"{place}: cannot map this launch: @{module} is for {target}, but the host {reason} "
            f"for {host_target}, so no mapping keeps every launch valid"
        )


def _target_finder(text: str, unit: Unit, facts: MappedFacts, path: str) -> Callable[[int], str]:
    """Gives the target of the op that an offset is in or after."""
    lines, places = Lines(text), [op.place[:2] for op in unit.ops]
    targets = {module: facts.targets[path, index] for index, module in enumerate(unit.modules)}

    def target_at(offset: int) -> str:
        if not unit.ops:
            return next(iter(facts.targets.values()), "vulkan")
        return targets[unit.ops[max(0, bisect_right(places, lines.place(offset)[:2]) - 1)].module]

    return target_at


def _rewritten(text: str, facts: MappedFacts, target_at: Callable[[int], str]) -> str:
    has_old_prefix = re.search(r"\bspv\.[A-Za-z]", text) and not re.search(
        r"\bspirv\.[A-Za-z]", text
    )
    dialect = "spv" if has_old_prefix else "spirv"
    pieces, position = [], 0
    for site in find_sites(as_read(text), target_at):
        if not site.type.storage_class:
            storage_class = _storage_class(site, facts, target_at)
            comma = ", " if site.start == site.end else ""
            pieces += [
                text[position : site.start],
                f"{comma}#{dialect}.storage_class<{storage_class}>",
            ]
            position = site.end
    return "".join([*pieces, text[position:]])


def _storage_class(site: Site, facts: MappedFacts, target_at: Callable[[int], str]) -> str:
    targets = sorted(site.targets or [target_at(site.start)])
    classes = {target: facts.storage_class(site.type, target) for target in targets}
    for target, storage_class in classes.items():
        if storage_class is None:
            raise Unmappable(f"{site.type.spelling} has no storage class for {target}", site.start)
    if len(set(classes.values())) > 1:
        both = " and ".join(f"{value} for {target}" for target, value in classes.items())
        raise Unmappable(f"this alias would be {both}; give each target its own alias", site.start)
    return str(classes[targets[0]])
