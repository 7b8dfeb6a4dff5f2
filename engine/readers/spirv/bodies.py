"""The ops and the bodies of a module's functions, which are made when they are asked for."""

from collections.abc import Iterable, Sequence
from functools import cached_property

from kernvet.engine.ir.body import Body, BodyBuilder, Opcode
from kernvet.engine.ir.program import Function, Op
from kernvet.engine.readers.spirv.functions import STRUCTURAL, FunctionReader
from kernvet.engine.readers.spirv.lowering import Lowering
from kernvet.engine.readers.spirv.scope import Scope


class SpirvBodies:
    def __init__(
        self, scope: Scope, readers: Iterable[FunctionReader], aliases: dict[Function, Function]
    ) -> None:
        self.scope, self.aliases = scope, aliases
        self.readers = {reader.function: reader for reader in readers}
        self._ops: dict[FunctionReader, dict[int, Op]] = {}

    def ops(self) -> Sequence[Op]:
        return self._all_ops

    def body(self, function: Function) -> Body:
        if function in self.aliases:
            return _calling(self.aliases[function])
        reader = self.readers[function]
        return Lowering(self.scope, reader.param_ids).lower(reader.span, self._ops_of(reader))

    def close(self) -> None:
        # The scope points back at the unit, which would then wait for the cycle collector.
        del self.scope, self.readers, self._ops

    @cached_property
    def _all_ops(self) -> list[Op]:
        ops = {index: self._op(index, None) for index in self.scope.unknown_declarations}
        for reader in self.readers.values():
            ops |= self._ops_of(reader)
        return [ops[index] for index in sorted(ops)]

    def _ops_of(self, reader: FunctionReader) -> dict[int, Op]:
        """By the index of their instructions."""
        if reader not in self._ops:
            shapes = self.scope.shapes
            indices = [index for index in reader.span if shapes[index].name not in STRUCTURAL]
            self._ops[reader] = {index: self._op(index, reader.function) for index in indices}
        return self._ops[reader]

    def _op(self, index: int, function: Function | None) -> Op:
        scope = self.scope
        words, shape = scope.instructions[index], scope.shapes[index]
        form, id_ = scope.form(words), words[shape.result_at] if shape.result_at else 0
        results = scope.result_types(words)
        operands = scope.operand_types([words[at] for at in form.ids])
        place = scope.place(index, id_)
        if form.name == "OpStore" and place.label:
            place = place._replace(label=f"{scope.listing.spelled(words[1])} at {place.label}")
        return Op(
            form.name if shape.is_known else scope.listing.name(index),
            place,
            scope.module,
            function,
            None,
            form.attrs,
            tuple(dict.fromkeys(results + operands)),
            operands,
            results,
            results,
            understood=shape.is_known,
            end=scope.listing.end(index),
        )


def _calling(function: Function) -> Body:
    """The body of a further entry point of this function."""
    builder = BodyBuilder([param.type for param in function.params])
    builder.add(Opcode.CALL, builder.body.params, detail=function)
    builder.end_block(Opcode.RETURN)
    return builder.body
