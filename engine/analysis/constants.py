"""Folds integer instructions, on demand. It sees through variables only in SSA form."""

from collections.abc import Container, Sequence
from typing import Final

from kernvet.engine.analysis import integers
from kernvet.engine.analysis.graphs import components
from kernvet.engine.ir.body import BasicBlock, Instruction, Opcode
from kernvet.engine.ir.types import UNKNOWN

_FOLDED: Final = integers.OPCODES | {Opcode.SELECT, Opcode.PHI}


class Constants:
    def __init__(self, dead: Container[BasicBlock] = ()) -> None:
        self._dead = dead
        """The blocks that never run, and so give nothing to a phi."""
        self._values: dict[Instruction, int | None] = {}

    def bits(self, value: Instruction) -> int | None:
        if value.opcode not in _FOLDED:
            return _literal(value)
        if value not in self._values:
            for component in components([value], _folded_args, self._values):
                self._values.update(dict.fromkeys(component))
                if len(component) == 1:
                    self._values[component[0]] = self._fold(component[0])
        return self._values[value]

    def signed(self, value: Instruction) -> int | None:
        bits, width = self.bits(value), integers.width(value.type)
        return None if bits is None or width is None else integers.signed(bits, width)

    def displacement(self, offset: Instruction) -> int | None:
        """The bytes by which an `OFFSET` moves its pointer."""
        index, stride = self.signed(offset.args[1]), offset.detail.stride
        return None if index is None or (index and stride == UNKNOWN) else index * stride

    def _fold(self, instruction: Instruction) -> int | None:
        values = [self.bits(arg) for arg in instruction.args]
        if instruction.opcode is Opcode.SELECT:
            values = values[1:] if values[0] is None else [values[1 if values[0] else 2]]
        elif instruction.opcode is Opcode.PHI and self._dead:
            edges = zip(values, instruction.detail, strict=True)
            values = [value for value, source in edges if source not in self._dead]
        if instruction.opcode in (Opcode.SELECT, Opcode.PHI):
            return values[0] if len(set(values)) == 1 else None
        known = [value for value in values if value is not None]
        return integers.evaluate(instruction, known) if len(known) == len(values) > 0 else None


def _folded_args(instruction: Instruction) -> Sequence[Instruction]:
    return [arg for arg in instruction.args if arg.opcode in _FOLDED]


def _literal(value: Instruction) -> int | None:
    if value.opcode is Opcode.CONSTANT and isinstance(value.detail, int):
        width = integers.width(value.type)
        return width and integers.wrapped(value.detail, width)
    return None
