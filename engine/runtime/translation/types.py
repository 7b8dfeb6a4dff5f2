"""SPIR-V's types in OpenCL C.

Integers are unsigned, so that they wrap. A boolean is a `uchar` that holds 0 or 1. A 16-bit float
is a `ushort` that holds its bits, since many devices cannot compute with `half`.
"""

import struct
from dataclasses import dataclass
from math import isinf, isnan
from typing import Final

INTEGERS: Final = {8: "uchar", 16: "ushort", 32: "uint", 64: "ulong"}
FLOATS: Final = {16: "ushort", 32: "float", 64: "double"}
QUALIFIERS: Final = {
    "CrossWorkgroup": "__global",
    "Workgroup": "__local",
    "UniformConstant": "__constant",
    "Function": "__private",
    "Input": "__private",
}


@dataclass(frozen=True, slots=True)
class CType:
    kind: str
    name: str
    bits: int = 0
    count: int = 0
    parts: tuple["CType", ...] = ()
    """A struct's members; or the one that a vector, array or pointer is made of."""
    qualifier: str = ""

    @property
    def inner(self) -> "CType":
        return self.parts[0]

    @property
    def lane(self) -> "CType":
        return self.inner if self.kind == "vector" else self

    @property
    def is_half(self) -> bool:
        return self.kind == "float" and self.bits == 16

    @property
    def signed(self) -> str:
        return self.name.removeprefix("u")

    def lanes_of(self, value: str) -> list[str]:
        return [f"{value}.s{i:x}" for i in range(self.count)] if self.kind == "vector" else [value]

    def from_lanes(self, lanes: list[str]) -> str:
        return f"(({self.name})({', '.join(lanes)}))"

    def step(self, index: int) -> tuple[str, "CType"]:
        """What selects a part of a composite, and that part's type."""
        if self.kind == "struct":
            return f".m{index}", self.parts[index]
        return (f".s{index:x}" if self.kind == "vector" else f".e[{index}]"), self.inner


def literal(type_: CType, bits: int, is_initializer: bool) -> str:
    """An initializer must be a constant expression, which PoCL's `NAN` is not."""
    integer = f"(({INTEGERS[type_.bits]}){bits % 2**type_.bits}UL)"
    if type_.kind != "float" or type_.is_half:
        return integer
    data = bits.to_bytes(type_.bits // 8, "little")
    [number] = struct.unpack("<f" if type_.bits == 32 else "<d", data)
    if not (isnan(number) or isinf(number)):
        return f"({number.hex()}{'f' * (type_.bits == 32)})"
    if not is_initializer:
        return f"as_{type_.name}({integer})"
    sign, suffix = "-" * (bits >> type_.bits - 1), "f" * (type_.bits == 32)
    if isinf(number):
        return f"({sign}__builtin_inf{suffix}())"
    quiet = 1 << (22 if type_.bits == 32 else 51)
    return f'({sign}__builtin_nan{"" if bits & quiet else "s"}{suffix}("{bits % quiet:#x}"))'
