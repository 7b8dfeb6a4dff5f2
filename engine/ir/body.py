"""The one form of a function's body: blocks of instructions, each of which is its own value.

Every reader lowers its ops to these few opcodes, so an analysis is written once. An op becomes any
number of instructions, and each names the op that it came from. A reader states what it knows and
no more: it folds nothing, keeps private variables in memory, and uses `UNKNOWN` when in doubt.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum, auto
from typing import TYPE_CHECKING, Any, NamedTuple

from kernvet.engine.ir.types import UNKNOWN_TYPE, Type

if TYPE_CHECKING:
    from kernvet.engine.ir.program import Op


class Opcode(StrEnum):
    """Each docstring gives the arguments, and then the `detail`."""

    PARAM = auto()
    """(); the parameter's index."""
    CONSTANT = auto()
    """(); an int or a float. A truth value is 0 or 1, and a null pointer 0."""
    UNDEFINED = auto()
    VARIABLE = auto()
    """The address of a variable: (); its `Variable`, or `None` for a temporary of the reader."""
    PHI = auto()
    """One argument for each block in the detail, a list: the value when coming from there."""

    OFFSET = auto()
    """A pointer moved by whole elements: (pointer, index); a `Step`. The index is signed."""
    LOAD = auto()
    """(pointer). The instruction's type tells how much is read."""
    STORE = auto()
    """(pointer, value). The value's type tells how much is written."""
    COPY = auto()
    """(destination, source, bytes)."""

    # On integers and on vectors of them, lane by lane, wrapping at the width of the type.
    ADD = auto()
    SUB = auto()
    MUL = auto()
    SDIV = auto()
    UDIV = auto()
    SREM = auto()
    UREM = auto()
    SHL = auto()
    LSHR = auto()
    ASHR = auto()
    AND = auto()
    OR = auto()
    XOR = auto()
    SMIN = auto()
    SMAX = auto()
    UMIN = auto()
    UMAX = auto()
    COMPARE = auto()
    """Of integers or pointers: (left, right); one of `INTEGER_PREDICATES`. It gives 0 or 1."""
    ZEXT = auto()
    SEXT = auto()
    TRUNC = auto()
    CAST = auto()
    """The same bits or the same address, perhaps as another type: (value)."""
    SELECT = auto()
    """(condition, value if it is not zero, value if it is)."""

    COMPOSE = auto()
    """A vector, array or struct: (its parts, one each)."""
    EXTRACT = auto()
    """(whole, index)."""
    INSERT = auto()
    """(whole, index, part)."""

    PURE = auto()
    """Any other function of the arguments alone, such as all that is done with floats."""
    CALL = auto()
    """(arguments); the `Function` that the name means in its file, or `None` for a pointer."""
    BUILTIN = auto()
    """What the language or the device provides: (arguments); its name, without mangling.

    The mapping `builtins` says what each name does. An id takes its dimension as an argument.
    """
    UNKNOWN = auto()
    """An op that the reader could only skim. It may do anything with its arguments."""

    # The last instruction of a block, and no other, is one of these.
    JUMP = auto()
    BRANCH = auto()
    """(condition). The first successor is taken if it is not zero."""
    SWITCH = auto()
    """(value); the value of each successor but the last, which is the default."""
    RETURN = auto()
    """(results)."""
    UNREACHABLE = auto()


class Step(NamedTuple):
    stride: int
    """The bytes of one element, or `UNKNOWN`. A member is reached by a constant and stride 1."""
    extent: int | None = None
    """The number of elements, if the index is into an array or a dimension of known size."""


@dataclass(slots=True, eq=False)
class Instruction:
    opcode: Opcode
    args: "Sequence[Instruction]"
    type: Type
    """Of its value; `UNKNOWN_TYPE` also if it has none."""
    op: "Op | None"
    """`None` for what no op defines, such as a parameter or a literal."""
    detail: Any = None


@dataclass(slots=True, eq=False)
class BasicBlock:
    instructions: list[Instruction] = field(default_factory=list)
    successors: "Sequence[BasicBlock]" = ()


@dataclass(slots=True, eq=False)
class Body:
    """The first block is the entry, and nothing jumps to it. Blocks may be unreachable.

    Parameters, constants and the addresses of variables need stand in no block. Every op of the
    function has at least one instruction, and each of its results has one of its own.
    """

    params: Sequence[Instruction]
    blocks: list[BasicBlock]
    operands: "dict[Op, Sequence[Instruction]]"
    """The value of each operand, in the order of the op's `operand_types`."""


def constant(value: int | float, type_: Type) -> Instruction:
    return Instruction(Opcode.CONSTANT, (), type_, None, value)


class BodyBuilder:
    """Appends to `block`, on behalf of `op`."""

    def __init__(self, param_types: Sequence[Type]) -> None:
        params = [Instruction(Opcode.PARAM, (), t, None, i) for i, t in enumerate(param_types)]
        self.body = Body(params, [], {})
        self.block = self.new_block()
        self.op: Op | None = None

    def new_block(self) -> BasicBlock:
        self.body.blocks.append(block := BasicBlock())
        return block

    def add(
        self,
        opcode: Opcode,
        args: Sequence[Instruction] = (),
        type_: Type = UNKNOWN_TYPE,
        detail: object = None,
    ) -> Instruction:
        self.block.instructions.append(added := Instruction(opcode, args, type_, self.op, detail))
        return added

    def end_block(
        self,
        opcode: Opcode,
        args: Sequence[Instruction] = (),
        successors: Sequence[BasicBlock] = (),
        detail: object = None,
    ) -> None:
        self.add(opcode, args, detail=detail)
        self.block.successors = successors

    def jump(self, target: BasicBlock) -> None:
        self.end_block(Opcode.JUMP, (), (target,))
