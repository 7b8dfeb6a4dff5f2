"""Turns what a trial has logged into witnesses, in the terms of the source."""

from collections.abc import Iterator, Sequence
from typing import Any

from kernvet.engine.analysis import graphs
from kernvet.engine.analysis.dependence import DIMENSIONS
from kernvet.engine.analysis.search.groups import Split
from kernvet.engine.analysis.search.launches import Position
from kernvet.engine.analysis.search.routines import Fork, Routine
from kernvet.engine.analysis.search.state import Access, BadAccess, Trial, WorkItem
from kernvet.engine.analysis.search.values import DATA, Memory, Term
from kernvet.engine.analysis.search.witnesses import Conflict, Divergence, Event, Overrun
from kernvet.engine.ir.attributes import as_text
from kernvet.engine.ir.body import Instruction, Opcode
from kernvet.engine.ir.program import Function

_OWN_IDS = ("local_id", "global_id", "local_linear_id", "global_linear_id", "lane")
_GROUP_IDS = ("group_id", "global_id", "global_linear_id")


class Evidence:
    def __init__(self, kernel: Function, routines: Sequence[Routine], trial: Trial) -> None:
        self._kernel, self._routines, self._trial, self._grid = kernel, routines, trial, trial.grid

    def divergence(self, split: Split) -> Divergence:
        barrier, waiting, other, decision, has_exited, origins = split
        ours, theirs = waiting.position, other.position
        is_within = ours.group == theirs.group
        axes = _differing(ours.group, theirs.group) or _differing(ours.local, theirs.local)
        queries = _OWN_IDS if is_within else _GROUP_IDS
        ids = self._ids_behind(decision.fork, axes, queries) if decision else []
        if decision:
            branch = decision.fork.branch
            cause = self._event(branch.args[0] if branch.args[0].op else branch, "branch", other)
        else:
            cause = self._event(barrier, "call", other)
        return Divergence(
            event=self._event(barrier, "wait", waiting),
            other=cause,
            ids=tuple(dict.fromkeys(name for name, _ in ids)),
            has_exited=has_exited,
            is_early_return=is_within
            and bool(decision and has_exited and self._returns(decision.fork)),
            is_loop=bool(decision and decision.fork.is_loop),
            is_rounded_up=any(self._grid.known.is_rounded_up[axis] for axis in axes)
            and any(query == "global_id" for _, query in ids),
            **self._common([waiting, other], origins),
        )

    def conflict(self, memory: Memory, base: Term | None, write: Access, other: Access) -> Conflict:
        ours, theirs = write.item.position, other.item.position
        is_within = ours.group == theirs.group and not (write.copy or other.copy)
        apart = self._grid.linear(ours.local) ^ self._grid.linear(theirs.local)
        origins = write.tried | other.tried | (DATA if write.guards != other.guards else 0)
        return Conflict(
            event=self._access(write),
            other=self._access(other),
            element=_element(memory, base, max(write.offset, other.offset)),
            space=memory.space,
            subgroup_width=1 << apart.bit_length() if is_within else None,
            has_subgroup_barrier=is_within
            and write.epoch.subgroup_barriers != other.epoch.subgroup_barriers,
            has_barrier=is_within and write.epoch.barriers != other.epoch.barriers,
            is_volatile=_is_volatile(write) and _is_volatile(other),
            **self._common([write.item, other.item], origins),
        )

    def overrun(self, bad: BadAccess) -> Overrun:
        access, (memory, _, offset, bad_index), is_outside, _ = bad
        size, step = memory.size or 0, memory.element.size if memory.element else 0
        if bad_index:
            (index, length), unit = bad_index, "element"
        else:
            byte = offset if offset < 0 else max(offset, size)
            step, unit = (step, "element") if step > 0 and not size % step else (1, "byte")
            index, length = byte // step, size // step
        return Overrun(
            event=self._access(access),
            memory=memory.name,
            index=max(min(index, 2**62), -(2**62)),
            length=length,
            unit=unit,
            is_outside=is_outside,
            **self._common([access.item], access.tried),
        )

    def _returns(self, fork: Fork) -> bool:
        """Whether a `return` that the kernel spells out depends on the branch."""
        written = [i for i in fork.routine if i.opcode is Opcode.RETURN and i.op]
        return fork.routine.function is self._kernel and fork.encloses(written)

    def _common(self, items: Sequence[WorkItem], origins: int) -> dict[str, Any]:
        known, scalars = self._grid.known, self._trial.scalars
        assumed = {
            axis
            for item in items
            for ids, sizes in zip(item.position, (known.grid, known.block), strict=True)
            for axis in range(3)
            if ids[axis] and sizes[axis] is None
        }
        return {
            "kernel": self._kernel,
            "block": self._grid.block,
            "is_block_known": None not in known.block,
            "assumed_dimensions": tuple(DIMENSIONS[axis] for axis in sorted(assumed)),
            "tried": tuple(
                f"{n} = {scalars[n].sample}" for n in self._trial.scalars_among(origins)
            ),
            "depends_on_data": bool(origins & DATA),
        }

    def _access(self, access: Access) -> Event:
        event = self._event(access.instruction, access.action, access.item)
        if access.copy:
            event.work_item = f"the copy of work-group {self._ids(access.item.position.group)}"
        return event

    def _event(self, instruction: Instruction, action: str, item: WorkItem) -> Event:
        assert instruction.op
        return Event(instruction.op, action, self._name(item.position), instruction.op.place)

    def _name(self, position: Position) -> str:
        group = f" of work-group {self._ids(position.group)}" if any(position.group) else ""
        return f"work-item {self._ids(position.local)}{group}"

    def _ids(self, ids: Sequence[int]) -> str:
        sizes = zip(self._grid.block, self._grid.groups, strict=True)
        rank = max((axis + 1 for axis, pair in enumerate(sizes) if max(pair) > 1), default=1)
        return str(ids[0]) if rank == 1 else str(tuple(ids[:rank]))

    def _ids_behind(
        self, fork: Fork, axes: Sequence[int], queries: Sequence[str]
    ) -> list[tuple[str, str]]:
        """Each as it is called, with its query. If it came through a call, any may be the one."""
        asked = {
            call: (f"{call.detail}({axis if call.args else ''})", query)
            for routine in self._routines
            for call, query, axis in routine.asked()
            if query in queries and (axis in axes or not call.args)
        }
        return [asked[each] for each in _sources(fork) if each in asked] or list(asked.values())


def _sources(fork: Fork) -> Iterator[Instruction]:
    """What its condition may be computed from, in its function."""
    routine = fork.routine
    stores = [i for i in routine if i.opcode is Opcode.STORE and i.args[0] in routine.variables]

    def inputs(value: Instruction) -> Sequence[Instruction]:
        if variable := routine.variables.get(value):
            return [i.args[1] for i in stores if routine.variables[i.args[0]] is variable]
        if value.opcode is Opcode.PHI:
            return [*value.args, *(block.instructions[-1] for block in value.detail)]
        return value.args

    return iter(graphs.reachable(fork.branch.args, inputs))


def _differing(left: Sequence[int], right: Sequence[int]) -> list[int]:
    return [axis for axis in range(3) if left[axis] != right[axis]]


def _element(memory: Memory, base: Term | None, offset: int) -> str:
    size = memory.element.size if memory.element else 0
    if base:
        return f"an element of {memory.name}"
    if size <= 0:
        return f"byte {offset} of {memory.name}"
    return memory.name if size == memory.size else f"{memory.name}[{offset // size}]"


def _is_volatile(access: Access) -> bool:
    instruction = access.instruction
    is_marked = instruction.op is not None and "volatile" in as_text(instruction.op.attrs).lower()
    return is_marked or any("volatile" in arg.type.qualifiers for arg in instruction.args[:1])
