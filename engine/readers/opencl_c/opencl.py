"""Where OpenCL C computes otherwise than C: its shifts, and its built-ins on integers."""

import re
from collections.abc import Sequence
from typing import Final

from kernvet.engine.ir.body import Instruction, Opcode
from kernvet.engine.ir.types import Type
from kernvet.engine.readers.opencl_c.arithmetic import INTEGERS, Arithmetic

# A rounding mode changes nothing between integers, but `_sat` does.
_CONVERSION: Final = re.compile(r"convert_[a-z]+\d*(_rt[enpz])?")


class OpenCLArithmetic(Arithmetic):
    def shift_count(self, count: Instruction) -> Instruction:
        # OpenCL C, "Shift Operators": only the low bits of the count matter.
        mask = self.number((count.type.lane.bits or 0) - 1, count.type)
        return self.add(Opcode.AND, (count, mask), count.type)

    def builtin(self, name: str, args: Sequence[Instruction], type_: Type) -> Instruction:
        if name == "select" and len(args) == 3:
            return self.select(args[2], args[1], args[0])
        is_integral = all(t.lane.kind in INTEGERS for t in (type_, *(arg.type for arg in args)))
        value = self._integral(name, args, type_) if is_integral else None
        return value or super().builtin(name, args, type_)

    def _integral(self, name: str, args: Sequence[Instruction], type_: Type) -> Instruction | None:
        match name, args:
            case "min", [x, y]:
                return self._bound((Opcode.UMIN, Opcode.SMIN), x, y)
            case "max", [x, y]:
                return self._bound((Opcode.UMAX, Opcode.SMAX), x, y)
            case "clamp", [x, low, high]:
                return self.builtin("min", (self.builtin("max", (x, low), type_), high), type_)
            case "mul24", [x, y]:
                return self.binary("*", x, y, type_)
            case "mad24", [x, y, z]:
                return self.binary("+", self.binary("*", x, y, type_), z, type_)
            case "abs", [x] if x.type.lane.signed:
                return self.add(Opcode.SMAX, (x, self.unary("-", x, x.type)), type_)
            case _, [x] if name == "abs" or _CONVERSION.fullmatch(name):
                return self.convert(x, type_)
        return None

    def _bound(self, opcodes: tuple[Opcode, Opcode], x: Instruction, y: Instruction) -> Instruction:
        """One scalar may bound every lane."""
        return self.add(opcodes[bool(x.type.lane.signed)], (x, self.convert(y, x.type)), x.type)
