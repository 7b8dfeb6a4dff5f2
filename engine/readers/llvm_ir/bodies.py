"""The ops and the bodies of a module's functions, which are made when they are asked for."""

from collections.abc import Sequence
from functools import cached_property

from kernvet.engine.ir.body import Body
from kernvet.engine.ir.program import Function, Op
from kernvet.engine.readers.llvm_ir.definitions import Definition, Symbols
from kernvet.engine.readers.llvm_ir.instructions import Form
from kernvet.engine.readers.llvm_ir.lowering import Lowering
from kernvet.engine.readers.llvm_ir.scanner import Statement
from kernvet.engine.readers.llvm_ir.types import TypeTable
from kernvet.engine.readers.source import Lines


class LlvmBodies:
    def __init__(
        self, definitions: Sequence[Definition], table: TypeTable, symbols: Symbols, lines: Lines
    ) -> None:
        self.definitions = {definition.function: definition for definition in definitions}
        self.table, self.symbols, self.lines = table, symbols, lines
        self._ops: dict[Function, dict[Statement, Op]] = {}

    def ops(self) -> Sequence[Op]:
        return self._all_ops

    def body(self, function: Function) -> Body:
        lowering = Lowering(self.definitions[function], self.table, self.symbols)
        return lowering.lower(self._ops_of(function))

    def close(self) -> None:
        """Python frees all that there is."""

    @cached_property
    def _all_ops(self) -> list[Op]:
        return [op for function in self.definitions for op in self._ops_of(function).values()]

    def _ops_of(self, function: Function) -> dict[Statement, Op]:
        if function not in self._ops:
            forms = self.definitions[function].forms.items()
            self._ops[function] = {at: self._op(at, form, function) for at, form in forms}
        return self._ops[function]

    def _op(self, statement: Statement, form: Form, function: Function) -> Op:
        place = self.lines.place(statement.start)
        end = self.lines.line_and_column(statement.start + len(statement.text.rstrip()))
        types = form.types, form.operands, form.results, form.results
        return Op(form.name, place, function.module, function, None, form.attrs, *types, end=end)
