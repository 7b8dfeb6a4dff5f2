"""`map`: the same MLIR text, with memory spaces replaced by storage classes."""

import re
from bisect import bisect_right
from collections.abc import Callable

from kernvet.engine.commands import mapped_facts
from kernvet.engine.commands.audit.reporting import report_of
from kernvet.engine.commands.mapped_facts import MappedFacts
from kernvet.engine.errors import KernvetError, op_error
from kernvet.engine.findings import Refused
from kernvet.engine.ir.program import Unit
from kernvet.engine.paths import shown_path
from kernvet.engine.project import Project
from kernvet.engine.readers.mlir.memory_spaces import Site, Unmappable, find_sites
from kernvet.engine.readers.source import Lines, as_read
from kernvet.engine.workspace.session import Request, load_plans, open_session
from kernvet.engine.workspace.shard import Shard

_UNMAPPABLE = "(place(l), mapping_fault(l)) for l in launches if mapping_fault(l)"
_BLOCKING_RULES = ("incomplete-read", "unmapped-memory-space")
_BYTE_ORDER_MARK = "\ufeff"


def map_file(project: Project) -> bytes:
    """The rules that say why a file cannot be mapped run only if it cannot: they need all ops."""
    [path] = project.paths
    plans = load_plans(project)
    request = Request(
        visit=_mapped,
        visit_queries=[*mapped_facts.QUERIES, _UNMAPPABLE],
        is_in_process=True,
        default_target="vulkan",
    )
    with open_session(project, plans, request) as session:
        if session.files != {path: "mlir"}:
            raise KernvetError(f"`map` takes one .mlir file, and {shown_path(path)} is not one")
        [mapped] = session.snapshot.visited
        if isinstance(mapped, KernvetError):
            report = report_of(session, _BLOCKING_RULES)
            raise Refused(f"map {shown_path(path)}", report) if report.at_least("error") else mapped
    data, is_stated = mapped
    if not (is_stated or project.options.target or plans.ruleset.target):
        project.notify("note: no target is stated, so Vulkan is assumed; --target chooses")
    return bytes(data)


def _mapped(shard: Shard) -> tuple[bytes, bool] | KernvetError | None:
    """The new text, and whether the file states a target."""
    reading, *others = shard.readings.values()
    if others or reading.format != "mlir":
        return None
    path = shown_path(reading.path)
    if reading.unit.problems:
        return KernvetError(f"cannot map {path}: {reading.unit.problems[0].message}")
    for place, fault in shard.values(_UNMAPPABLE):
        return KernvetError(f"{place}: cannot map this launch: {fault}")
    for op in reading.unit.ops:
        if op.name == "gpu.dynamic_shared_memory":
            reason = "MLIR allows its result no other space than #gpu.address_space<workgroup>"
            return op_error("map", op.name, reason, path, op.place.line, op.place.column)
    facts = mapped_facts.mapped_facts(shard)
    whole = reading.data.decode(errors="surrogateescape")
    text = whole.removeprefix(_BYTE_ORDER_MARK)
    target_at = _target_finder(as_read(text), reading.unit, facts)
    try:
        mapped = whole[: len(whole) - len(text)] + _rewritten(text, facts, target_at)
    except Unmappable as error:
        line = Lines(as_read(text)).place(error.start).line
        return KernvetError(f"{path}:{line}: {error.message}", path, line)
    return mapped.encode(errors="surrogateescape"), bool(facts.stated)


def _target_finder(text: str, unit: Unit, facts: MappedFacts) -> Callable[[int], str]:
    """Gives the target of the op that an offset is in or after."""
    targets = set(facts.targets.values())
    if len(targets) < 2 or not unit.ops:
        only = min(targets, default="vulkan")
        return lambda _: only
    lines, places = Lines(text), [op.place[:2] for op in unit.ops]

    def target_at(offset: int) -> str:
        op = unit.ops[max(0, bisect_right(places, lines.place(offset)[:2]) - 1)]
        return facts.targets[op.module]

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
    classes = {target: facts.classes[target].get(site.type.memory_space) for target in targets}
    for target, storage_class in classes.items():
        if storage_class is None:
            raise Unmappable(f"{site.type.spelling} has no storage class for {target}", site.start)
    if len(set(classes.values())) > 1:
        both = " and ".join(f"{value} for {target}" for target, value in classes.items())
        raise Unmappable(f"this alias would be {both}; give each target its own alias", site.start)
    return str(classes[targets[0]])
