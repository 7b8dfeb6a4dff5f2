"""C's conversions and operators, on values that have been evaluated."""

from collections.abc import Sequence
from typing import Final

from kernvet.engine.ir.body import BodyBuilder, Instruction, Opcode, Step, constant
from kernvet.engine.ir.types import UNKNOWN, UNKNOWN_TYPE, Type

BOOL: Final = Type("bool", "bool", bits=1, size=1, align=1)
INT: Final = Type("int", "int", bits=32, signed=True, size=4, align=4)
LONG: Final = Type("int", "long", bits=64, signed=True, size=8, align=8)
INTEGERS: Final = frozenset({"int", "enum", "bool"})

# Each pair is for unsigned and for signed operands.
_OPCODES: Final = {
    "+": (Opcode.ADD, Opcode.ADD),
    "-": (Opcode.SUB, Opcode.SUB),
    "*": (Opcode.MUL, Opcode.MUL),
    "/": (Opcode.UDIV, Opcode.SDIV),
    "%": (Opcode.UREM, Opcode.SREM),
    "&": (Opcode.AND, Opcode.AND),
    "|": (Opcode.OR, Opcode.OR),
    "^": (Opcode.XOR, Opcode.XOR),
    "<<": (Opcode.SHL, Opcode.SHL),
    ">>": (Opcode.LSHR, Opcode.ASHR),
}
_PREDICATES: Final = {
    "==": ("eq", "eq"),
    "!=": ("ne", "ne"),
    "<": ("ult", "slt"),
    "<=": ("ule", "sle"),
    ">": ("ugt", "sgt"),
    ">=": ("uge", "sge"),
}
_SHIFTS: Final = ("<<", ">>")


def wrapped(value: int, type_: Type) -> int:
    """The value of an integer type that has the same low bits."""
    modulus = 1 << (type_.bits or 64)
    value %= modulus
    return value - modulus if type_.signed and 2 * value >= modulus else value


def literal(value: int | float, type_: Type) -> Instruction:
    return constant(float(value) if type_.kind == "float" else wrapped(int(value), type_), type_)


def stride(pointer: Type) -> int:
    """GNU C moves a `void*` by bytes."""
    element = pointer.element or UNKNOWN_TYPE
    return 1 if element.kind == "void" else element.size


class Arithmetic:
    """A dialect of C overrides `shift_count` and `builtin`."""

    def __init__(self, builder: BodyBuilder) -> None:
        self.add = builder.add

    def shift_count(self, count: Instruction) -> Instruction:
        return count

    def builtin(self, name: str, args: Sequence[Instruction], type_: Type) -> Instruction:
        return self.add(Opcode.BUILTIN, args, type_, name)

    def splat(self, value: Instruction, type_: Type) -> Instruction:
        is_vector = type_.kind == "vector" and type_.count
        return self.add(Opcode.COMPOSE, [value] * (type_.count or 0), type_) if is_vector else value

    def number(self, value: int, type_: Type) -> Instruction:
        return self.splat(literal(value, type_.lane), type_)

    def convert(self, value: Instruction, to: Type) -> Instruction:
        """Keep the value as far as the type allows. Vectors convert lane by lane."""
        if value.type is to:
            return value
        if to.kind == "vector" and value.type.kind != "vector":
            return self.splat(self.convert(value, to.lane), to)
        source, target = value.type.lane, to.lane
        if source is UNKNOWN_TYPE or target is UNKNOWN_TYPE:
            return self.add(Opcode.UNKNOWN, (value,), to)
        if target.kind == "bool":
            return self.is_true(value, to)
        if source.kind in INTEGERS and target.kind in INTEGERS:
            return self._resize(value, to)
        if source.kind in INTEGERS and target.kind == "pointer":
            return self.add(Opcode.CAST, (self._resize(value, LONG),), to)
        if source.kind == "pointer" and target.kind in INTEGERS:
            return self._resize(self.add(Opcode.CAST, (value,), LONG), to)
        keeps_bits = source.kind == target.kind and source.size == target.size
        return self.add(Opcode.CAST if keeps_bits else Opcode.PURE, (value,), to)

    def _resize(self, value: Instruction, to: Type) -> Instruction:
        source = value.type.lane
        growth = (to.lane.bits or 0) - (source.bits or 0)
        if growth > 0:
            return self.add(Opcode.SEXT if source.signed else Opcode.ZEXT, (value,), to)
        return self.add(Opcode.TRUNC if growth else Opcode.CAST, (value,), to)

    def is_true(self, value: Instruction, type_: Type) -> Instruction:
        return self.compare("!=", value, self.number(0, value.type), type_)

    def condition(self, value: Instruction) -> Instruction:
        """A value that has a bit set just if this one is true, which -0.0 is not."""
        kind = value.type.kind
        return value if kind in INTEGERS or kind == "pointer" else self.is_true(value, BOOL)

    def compare(
        self, operator: str, left: Instruction, right: Instruction, type_: Type
    ) -> Instruction:
        operand = left.type.lane
        if operand.kind not in INTEGERS and operand.kind != "pointer":
            return self.add(Opcode.PURE, (left, right), type_)
        predicate = _PREDICATES[operator][bool(operand.signed)]
        truth = self.add(Opcode.COMPARE, (left, right), type_, predicate)
        # A true lane has every bit set.
        return self.unary("-", truth, type_) if type_.kind == "vector" else truth

    def select(self, test: Instruction, chosen: Instruction, other: Instruction) -> Instruction:
        """The highest bit of each lane chooses, if the test is a vector."""
        if test.type.kind == "vector":
            test = self.add(Opcode.COMPARE, (test, self.number(0, test.type)), test.type, "slt")
        return self.add(Opcode.SELECT, (test, chosen, other), chosen.type)

    def unary(self, operator: str, value: Instruction, type_: Type) -> Instruction:
        if operator == "!":
            return self.compare("==", value, self.number(0, value.type), type_)
        if operator == "+":
            return value
        if value.type.lane.kind not in INTEGERS:
            return self.add(Opcode.PURE, (value,), type_)
        if operator == "-":
            return self.add(Opcode.SUB, (self.number(0, type_), value), type_)
        return self.add(Opcode.XOR, (value, self.number(-1, type_)), type_)

    def binary(
        self, operator: str, left: Instruction, right: Instruction, type_: Type
    ) -> Instruction:
        """The operands have had the usual arithmetic conversions."""
        if operator in _PREDICATES:
            return self.compare(operator, left, right, type_)
        if operator in ("&&", "||"):
            return self.binary(
                operator[0], self.is_true(left, type_), self.is_true(right, type_), type_
            )
        if left.type.kind == "pointer" or right.type.kind == "pointer":
            return self._pointers(operator, left, right, type_)
        operand = type_.lane
        if operand.kind not in INTEGERS:
            return self.add(Opcode.PURE, (left, right), type_)
        if operator in _SHIFTS:
            right = self.shift_count(self.convert(right, type_))
        return self.add(_OPCODES[operator][bool(operand.signed)], (left, right), type_)

    def _pointers(
        self, operator: str, left: Instruction, right: Instruction, type_: Type
    ) -> Instruction:
        if left.type.kind != "pointer":
            return self.offset(right, left)
        if right.type.kind != "pointer":
            is_back = operator == "-"
            step = self.unary("-", self.convert(right, LONG), LONG) if is_back else right
            return self.offset(left, step)
        if stride(left.type) in (0, UNKNOWN):
            return self.add(Opcode.PURE, (left, right), type_)
        distance = self.binary("-", self.convert(left, type_), self.convert(right, type_), type_)
        return self.binary("/", distance, constant(stride(left.type), type_), type_)

    def offset(
        self, pointer: Instruction, index: Instruction, extent: int | None = None
    ) -> Instruction:
        if not index.type.signed:
            index = self.convert(index, LONG)
        step = Step(stride(pointer.type), extent)
        return self.add(Opcode.OFFSET, (pointer, index), pointer.type, step)

    def updated(self, operator: str, old: Instruction, right: Instruction) -> Instruction:
        """What `old operator= right` stores."""
        type_ = computation_type(operator, old.type, right.type)
        return self.convert(self.binary(operator, self.convert(old, type_), right, type_), old.type)


def computation_type(operator: str, left: Type, right: Type) -> Type:
    """Of a compound assignment. clang has converted its right operand, but not its left."""
    if left.kind == "pointer" or operator in _SHIFTS:
        return promoted(left)
    return right


def promoted(type_: Type) -> Type:
    return INT if type_.kind in INTEGERS and type_.size < INT.size else type_
