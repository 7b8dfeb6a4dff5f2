"""Makes a function's ops as their instructions are added, each op within its parent."""

from collections.abc import Sequence
from typing import Final

from kernvet.engine.ir.attributes import Attrs
from kernvet.engine.ir.body import BodyBuilder, Instruction, Opcode
from kernvet.engine.ir.program import Function, Op, Place
from kernvet.engine.ir.types import UNKNOWN_TYPE, Type
from kernvet.engine.readers.opencl_c import libclang as clang
from kernvet.engine.readers.opencl_c.libclang import Cursor, Location, Range
from kernvet.engine.readers.opencl_c.translation import Translation

NO_ATTRS: Final[Attrs] = {}
NOTHING: Final = Instruction(Opcode.UNDEFINED, (), UNKNOWN_TYPE, None)
"""The value of a `void` expression."""
_NOT_YET: Final = Place()


class _LazyOp(Op):
    """Its place is asked of clang only when needed, since a search needs that of few ops."""

    __slots__ = ("emitter", "node", "start")
    emitter: "Emitter"
    node: Cursor | Range
    start: Place

    @property
    def place(self) -> Place:
        if self.start is _NOT_YET:
            self.emitter.locate(self)
        return self.start

    @place.setter
    def place(self, place: Place) -> None:
        self.start = place


class Emitter(BodyBuilder):
    def __init__(self, function: Function, translation: Translation) -> None:
        super().__init__([param.type for param in function.params])
        self.function, self._translation = function, translation
        self.ops: list[_LazyOp] = []
        self._places: dict[int, Place] = {}

    def begin(self, name: str, node: Cursor | Range, attrs: Attrs = NO_ATTRS) -> Op:
        """Until it is finished, this op owns the new instructions and is the new ops' parent."""
        function = self.function
        op = self.op = _LazyOp(name, _NOT_YET, function.module, function, self.op, attrs)
        op.emitter, op.node = self, node
        self.ops.append(op)
        return op

    def begin_at(self, name: str, place: Location) -> Op:
        return self.begin(name, Range(place.manager, place.options, place.encoding, place.encoding))

    def finish(self, op: Op, operands: Sequence[Instruction] = ()) -> None:
        op.operand_types = tuple([operand.type for operand in operands])
        self.body.operands[op] = operands
        self.op = op.parent

    def result(self, op: Op, operands: Sequence[Instruction], value: Instruction) -> Instruction:
        """Finish an op that gives a value, with an instruction of its own."""
        if value.op is not op:
            value = self.add(Opcode.CAST, (value,), value.type)
        if value.type.kind != "void" and value.type is not UNKNOWN_TYPE:
            op.types = op.result_types = op.introduces = (value.type,)
        self.finish(op, operands)
        return value

    def computed(self, op: Op, operands: Sequence[Instruction], value: Instruction) -> Instruction:
        """The same, for a value that depends on nothing but the operands."""
        for operand in operands:
            if not is_constant(operand):
                break
        else:
            op.attrs = {**op.attrs, "constant": True}
        return self.result(op, operands, value)

    def unknown(
        self, op: Op, operands: Sequence[Instruction], type_: Type = UNKNOWN_TYPE
    ) -> Instruction:
        op.understood = False
        return self.result(op, operands, self.add(Opcode.UNKNOWN, operands, type_))

    def locate(self, op: _LazyOp) -> None:
        """A macro may put an op's end before its start, or in another file."""
        self._translation.check_open()
        extent = op.node if isinstance(op.node, Range) else clang.extent(op.node)
        if op.start is _NOT_YET:
            op.start = self._place(extent, extent.begin)
        line, column, header, _ = self._place(extent, extent.end)
        start = op.start.line or 0, op.start.column or 0
        if line and column and header == op.start.header and (line, column) > start:
            op.end = line, column

    def _place(self, extent: Range, encoding: int) -> Place:
        place = self._places.get(encoding)
        if place is None:
            location = Location(extent.manager, extent.options, encoding)
            place = self._places[encoding] = self._translation.place(location)
        return place


def is_constant(value: Instruction) -> bool:
    return "constant" in value.op.attrs if value.op else value.opcode is Opcode.CONSTANT
