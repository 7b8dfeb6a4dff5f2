"""`map`: the same MLIR text, with memory spaces replaced by storage classes."""

import re
from bisect import bisect_right
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from kernvet.engine import readers
from kernvet.engine.commands import mapped_facts
from kernvet.engine.commands.audit.reporting import report_of
from kernvet.engine.commands.mapped_facts import MappedFacts
from kernvet.engine.errors import KernvetError, op_error
from kernvet.engine.findings import Refused
from kernvet.engine.ir.build import NO_SETTINGS
from kernvet.engine.ir.program import Launch, Unit
from kernvet.engine.paths import shown_path
from kernvet.engine.project import Project
from kernvet.engine.readers.mlir.memory_spaces import Site, Unmappable, find_sites
from kernvet.engine.readers.source import Lines, Source, as_read
from kernvet.engine.store.rows import Reading
from kernvet.engine.workspace.inputs import content_of
from kernvet.engine.workspace.session import Request, load_plans, open_session, open_shard
from kernvet.engine.workspace.shard import Shard
from kernvet.schema import UNIT_SPAN

_UNMAPPABLE = "(place(l), mapping_fault(l)) for l in launches if mapping_fault(l)"
_REQUEST = Request(
    visit_queries=[*mapped_facts.QUERIES, _UNMAPPABLE], is_in_process=True, default_target="vulkan"
)
_BLOCKING_RULES = ("incomplete-read", "unmapped-memory-space")
_BYTE_ORDER_MARK = "\ufeff"

_Classes = Mapping[str, Mapping[str | None, str | None]]


def map_file(project: Project) -> bytes:
    """The file is audited only if it cannot be mapped, for the rules to say why."""
    [path] = project.paths
    plans = load_plans(project)
    with open_shard(project, plans, _REQUEST) as shard:
        mapped = _mapped(shard, path, project.root)
    if isinstance(mapped, KernvetError):
        with open_session(replace(project, database=":memory:"), plans, _REQUEST) as session:
            if session.files != {path: "mlir"}:
                raise _not_mlir(path)
            report = report_of(session, _BLOCKING_RULES)
        raise Refused(f"map {shown_path(path)}", report) if report.at_least("error") else mapped
    data, is_stated = mapped
    if not (is_stated or project.options.target or plans.ruleset.target):
        project.notify("note: no target is stated, so Vulkan is assumed; --target chooses")
    return data


def _not_mlir(path: Path) -> KernvetError:
    return KernvetError(f"`map` takes one .mlir file, and {shown_path(path)} is not one")


def _mapped(shard: Shard, file: Path, root: Path) -> tuple[bytes, bool] | KernvetError:
    """The new text, and whether the file states a target."""

    def facts_of(part: Unit) -> MappedFacts:
        shard.load([Reading(UNIT_SPAN, part, file, root, "mlir", NO_SETTINGS)])
        return mapped_facts.mapped_facts(shard)

    if readers.FORMATS.get(file.suffix.lower()) != "mlir":
        return _not_mlir(file)
    path, data = shown_path(file), content_of(file)
    if isinstance(data, str):
        return KernvetError(f"cannot map {path}: {data}")
    unit = readers.read("mlir", Source(file, data))
    if unit.problems:
        return KernvetError(f"cannot map {path}: {unit.problems[0].message}")
    facts = facts_of(_modules_and_launches(unit))
    for place, fault in shard.values(_UNMAPPABLE):
        return KernvetError(f"{place}: cannot map this launch: {fault}")
    for op in unit.ops:
        if op.name == "gpu.dynamic_shared_memory":
            reason = "MLIR allows its result no other space than #gpu.address_space<workgroup>"
            return op_error("map", op.name, reason, path, op.place.line, op.place.column)
    whole = data.decode(errors="surrogateescape")
    text = whole.removeprefix(_BYTE_ORDER_MARK)
    target_at = _target_finder(as_read(text), unit, facts)
    try:
        sites = find_sites(as_read(text), target_at)
        one_per_space = {site.type.memory_space: site.type for site in sites}
        classes = facts_of(Unit(named_types=[*one_per_space.values()])).classes
        mapped = whole[: len(whole) - len(text)] + _rewritten(text, sites, classes, target_at)
    except Unmappable as error:
        line = Lines(as_read(text)).place(error.start).line
        return KernvetError(f"{path}:{line}: {error.message}", path, line)
    return mapped.encode(errors="surrogateescape"), bool(facts.stated)


def _modules_and_launches(unit: Unit) -> Unit:
    """All that targets depend on. Rows for the rest would take as long as reading the file.

    Of the launches between the same modules and with the same spaces, the first stands for all.
    """
    first: dict[object, Launch] = {}
    for launch in unit.launches:
        spaces = frozenset((type_.kind, type_.memory_space) for type_ in launch.args)
        first.setdefault((launch.module, launch.kernel and launch.kernel.module, spaces), launch)
    launches = [
        replace(each, function=None, kernel=replace(each.kernel, params=(), globals=[]))
        for each in first.values()
        if each.kernel
    ]
    return Unit(unit.modules, [each.kernel for each in launches if each.kernel], launches=launches)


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


def _rewritten(
    text: str, sites: Sequence[Site], classes: _Classes, target_at: Callable[[int], str]
) -> str:
    has_old_prefix = (
        "spv." in text
        and re.search(r"\bspv\.[A-Za-z]", text)
        and not re.search(r"\bspirv\.[A-Za-z]", text)
    )
    dialect = "spv" if has_old_prefix else "spirv"
    pieces, position = [], 0
    for site in sites:
        if not site.type.storage_class:
            storage_class = _storage_class(site, classes, target_at)
            comma = ", " if site.start == site.end else ""
            pieces += [
                text[position : site.start],
                f"{comma}#{dialect}.storage_class<{storage_class}>",
            ]
            position = site.end
    return "".join([*pieces, text[position:]])


def _storage_class(site: Site, classes: _Classes, target_at: Callable[[int], str]) -> str:
    found: dict[str, str] = {}
    for target in sorted(site.targets) or [target_at(site.start)]:
        if not (storage_class := classes[target].get(site.type.memory_space)):
            raise Unmappable(f"{site.type.spelling} has no storage class for {target}", site.start)
        found.setdefault(storage_class, target)
    if len(found) > 1:
        both = " and ".join(f"{value} for {target}" for value, target in found.items())
        raise Unmappable(f"this alias would be {both}; give each target its own alias", site.start)
    return found.popitem()[0]
