"""Finds the private variables that need no memory, and the stores that reach each load of one."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from kernvet.engine.analysis import graphs
from kernvet.engine.analysis.builtins import Builtins
from kernvet.engine.analysis.constants import Constants
from kernvet.engine.analysis.control import ControlFlow
from kernvet.engine.analysis.memory import Root, Span, is_automatic, root_of
from kernvet.engine.ir.body import BasicBlock, Instruction, Opcode
from kernvet.engine.ir.types import Type


class Slot(NamedTuple):
    """A variable, or a member or an element of one, that is only ever loaded and stored whole."""

    root: Root
    span: Span
    lanes: int | None


class Promotion:
    """A *definition* of a slot is a store, a new `PHI` of definitions, or an `UNDEFINED`."""

    def __init__(self, flow: ControlFlow, constants: Constants, builtins: Builtins) -> None:
        self._flow = flow
        instructions = [i for block in flow.order for i in block.instructions]
        self.slots = _slots(instructions, constants, builtins)
        """By each load and store that is no longer needed."""
        self.phis: dict[BasicBlock, dict[Slot, Instruction]] = defaultdict(dict)
        self.reaching: dict[Instruction, Instruction] = {}
        """The definition that each load reads."""
        if self.slots:
            self._place_phis()
            self._rename()

    def stores_reaching(self, load: Instruction) -> list[Instruction]:
        definitions = graphs.reachable([self.reaching[load]], merged_by)
        return [definition for definition in definitions if definition.opcode is Opcode.STORE]

    def _place_phis(self) -> None:
        """At the iterated dominance frontier of the stores (Cytron and others, 1991)."""
        flow = self._flow
        stored_in: dict[Slot, set[BasicBlock]] = defaultdict(set)
        read_across_blocks: dict[Slot, Type] = {}
        for block in flow.order:
            for access in filter(self.slots.__contains__, block.instructions):
                slot = self.slots[access]
                if access.opcode is Opcode.STORE:
                    stored_in[slot].add(block)
                elif block not in stored_in[slot]:
                    read_across_blocks[slot] = access.type
        for slot, type_ in read_across_blocks.items():
            first = [join for block in stored_in[slot] for join in flow.frontier[block]]
            for join in graphs.reachable(first, flow.frontier.__getitem__):
                self.phis[join][slot] = Instruction(Opcode.PHI, [], type_, None, [])

    def _rename(self) -> None:
        """Walks down the dominator tree, and undoes a block's definitions on the way back."""
        children = defaultdict(list)
        for block, dominator in self._flow.dominator.items():
            children[dominator].append(block)
        current = {
            slot: Instruction(Opcode.UNDEFINED, (), _accessed_type(access), None)
            for slot, access in {slot: access for access, slot in self.slots.items()}.items()
        }
        pending: list[BasicBlock | dict[Slot, Instruction]] = [self._flow.order[0]]
        while pending:
            step = pending.pop()
            if isinstance(step, BasicBlock):
                pending += self._define(step, current), *children[step]
            else:
                current.update(step)

    def _define(
        self, block: BasicBlock, current: dict[Slot, Instruction]
    ) -> dict[Slot, Instruction]:
        """Gives the definitions that it replaced."""
        replaced = {slot: current[slot] for slot in self.phis[block]}
        current.update(self.phis[block])
        for access in filter(self.slots.__contains__, block.instructions):
            slot = self.slots[access]
            if access.opcode is Opcode.LOAD:
                self.reaching[access] = current[slot]
            else:
                replaced.setdefault(slot, current[slot])
                current[slot] = access
        for successor in self._flow.successors[block]:
            for slot, phi in self.phis[successor].items():
                assert isinstance(phi.args, list)
                phi.args.append(current[slot])
                phi.detail.append(block)
        return replaced


def merged_by(definition: Instruction) -> Sequence[Instruction]:
    return definition.args if definition.opcode is Opcode.PHI else ()


def _accessed_type(access: Instruction) -> Type:
    return access.type if access.opcode is Opcode.LOAD else access.args[1].type


def _slots(
    instructions: Sequence[Instruction], constants: Constants, builtins: Builtins
) -> dict[Instruction, Slot]:
    addresses = _fixed_addresses(instructions, constants)
    slots: dict[Instruction, Slot] = {}
    in_memory: set[Root] = set()
    for user in instructions:
        for position, arg in enumerate(user.args):
            if arg not in addresses or user in addresses:
                continue
            root, offset = addresses[arg]
            if position == 0 and user.opcode in (Opcode.LOAD, Opcode.STORE):
                type_ = _accessed_type(user)
                span = Span(offset, offset + type_.size if type_.size > 0 else 2**63)
                slots[user] = Slot(root, span, type_.count)
            elif not (user.opcode is Opcode.BUILTIN and builtins.called_by(user).is_hint):
                in_memory.add(root)
    in_memory.update(_with_overlaps(set(slots.values())))
    return {access: slot for access, slot in slots.items() if slot.root not in in_memory}


def _fixed_addresses(
    instructions: Sequence[Instruction], constants: Constants
) -> dict[Instruction, tuple[Root, int]]:
    """The pointers that lie at a constant offset in an automatic variable."""
    variables = {arg for user in instructions for arg in user.args if arg.opcode is Opcode.VARIABLE}
    addresses: dict[Instruction, tuple[Root, int]] = {
        variable: (root_of(variable), 0)
        for variable in variables
        if is_automatic(root_of(variable))
    }
    for derived in instructions:
        if derived.opcode in (Opcode.CAST, Opcode.OFFSET) and derived.args[0] in addresses:
            root, offset = addresses[derived.args[0]]
            step = 0 if derived.opcode is Opcode.CAST else constants.displacement(derived)
            if step is not None:
                addresses[derived] = root, offset + step
    return addresses


def _with_overlaps(slots: set[Slot]) -> list[Root]:
    spans: dict[Root, list[Span]] = defaultdict(list)
    for slot in slots:
        spans[slot.root].append(slot.span)
    return [r for r in spans if any(a.overlaps(b) for a, b in pairwise(sorted(spans[r])))]
