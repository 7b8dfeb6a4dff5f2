"""A copy of a body in which private variables are values. The reader's body is not changed."""

from collections.abc import Iterator
from typing import Final

from kernvet.engine.analysis import graphs
from kernvet.engine.analysis.builtins import Builtins
from kernvet.engine.analysis.constants import Constants
from kernvet.engine.analysis.control import ControlFlow
from kernvet.engine.analysis.promotion import Promotion, merged_by
from kernvet.engine.ir.body import BasicBlock, Body, Instruction, Opcode

_MOST_FOLDINGS: Final = 8


class Ssa:
    def __init__(self, body: Body, builtins: Builtins) -> None:
        self.body = body
        self.constants, self.flow = _folded(body)
        self.promotion = Promotion(self.flow, self.constants, builtins)
        self.blocks: dict[BasicBlock, list[Instruction]] = {}
        """What stands in each block that can run, in reverse postorder, with phis first."""
        self._replaced = dict(self.promotion.reaching)
        self._replaced.update(
            (i, i.args[0]) for block in self.flow.order for i in block.instructions if _is_alias(i)
        )
        self._copy(self._needed_phis())
        self.block_of = {i: block for block, copies in self.blocks.items() for i in copies}

    def __iter__(self) -> Iterator[Instruction]:
        return iter(self.block_of)

    def value(self, original: Instruction) -> Instruction:
        """What stands here for an instruction of the reader's body."""
        replaced, passed = self._replaced, []
        while original in replaced:
            passed.append(original)
            original = replaced.pop(original)  # Invalid code may define a value by itself.
        replaced.update((step, original) for step in passed if step is not original)
        return original

    def _needed_phis(self) -> set[Instruction]:
        """Those that a load reads, and that merge more than one value."""
        definitions = graphs.reachable(self.promotion.reaching.values(), merged_by)
        self._replaced.update((d, d.args[1]) for d in definitions if d.opcode is Opcode.STORE)
        phis = [definition for definition in definitions if definition.opcode is Opcode.PHI]
        while True:
            needed = [phi for phi in reversed(phis) if not self._replace_if_trivial(phi)]
            if len(needed) == len(phis):
                return set(needed)
            phis = needed

    def _replace_if_trivial(self, phi: Instruction) -> bool:
        merged = {self.value(arg) for arg in phi.args} - {phi}
        if len(merged) == 1:
            self._replaced[phi] = merged.pop()
        return phi in self._replaced

    def _copy(self, needed: set[Instruction]) -> None:
        promotion = self.promotion
        for block in self.flow.order:
            phis = [phi for phi in promotion.phis[block].values() if phi in needed]
            copies = self.blocks[block] = []
            for original in *phis, *block.instructions:
                if original in promotion.slots or _is_alias(original):
                    continue
                if part := self._extracted_part(original):
                    self._replaced[original] = part
                else:
                    copies.append(self._copy_of(original) if original.args else original)
        for block, copies in self.blocks.items():
            for phi in copies:
                if phi.opcode is Opcode.PHI and phi.args:
                    self._complete(phi, block)

    def _copy_of(self, original: Instruction) -> Instruction:
        args = [self.value(arg) for arg in original.args]
        copy = Instruction(original.opcode, args, original.type, original.op, original.detail)
        self._replaced[original] = copy
        return copy

    def _complete(self, phi: Instruction, block: BasicBlock) -> None:
        """Its arguments may have been copied after it, and some of its edges are never taken."""
        taken = set(self.flow.predecessors[block])
        edges = [edge for edge in zip(phi.args, phi.detail, strict=True) if edge[1] in taken]
        phi.args = [self.value(arg) for arg, _ in edges]
        phi.detail = [predecessor for _, predecessor in edges]

    def _extracted_part(self, extract: Instruction) -> Instruction | None:
        """The lanes of an id differ in what they vary with, so they are kept apart."""
        if extract.opcode is not Opcode.EXTRACT:
            return None
        whole, index = self.value(extract.args[0]), self.constants.bits(extract.args[1])
        seen = set()
        while index is not None and whole not in seen:
            seen.add(whole)
            if whole.opcode is Opcode.COMPOSE:
                return whole.args[index] if index < len(whole.args) else None
            if whole.opcode is Opcode.INSERT:
                inserted_at = self.constants.bits(whole.args[1])
                if inserted_at in (index, None):
                    return whole.args[2] if inserted_at == index else None
                whole = whole.args[0]
        return None


def _folded(body: Body) -> tuple[Constants, ControlFlow]:
    """A constant branch may make a phi constant, and so the next branch: `0 && a && b`."""
    dead: set[BasicBlock] = set()
    for _ in range(_MOST_FOLDINGS):
        flow = ControlFlow(body, constants := Constants(dead))
        found = {block for block in body.blocks if block not in flow.number}
        joins = (join for block in found - dead for join in block.successors if join not in found)
        if not any(i.opcode is Opcode.PHI for join in joins for i in join.instructions[:1]):
            break
        dead = found
    return constants, flow


def _is_alias(instruction: Instruction) -> bool:
    """A reader adds such a cast to give an op a value of its own."""
    if instruction.opcode is not Opcode.CAST:
        return False
    old, new = instruction.args[0].type, instruction.type
    return old is new or (old.kind != "pointer" and old.spelling == new.spelling)
