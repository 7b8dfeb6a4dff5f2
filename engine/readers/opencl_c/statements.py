"""Lowers a function's statements to blocks, as `clang -O0` does."""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Final

from kernvet.engine.ir.body import BasicBlock, Instruction, Opcode
from kernvet.engine.ir.program import Op
from kernvet.engine.ir.types import UNKNOWN_TYPE
from kernvet.engine.readers.opencl_c import libclang as clang
from kernvet.engine.readers.opencl_c.arithmetic import Arithmetic, wrapped
from kernvet.engine.readers.opencl_c.emitter import NOTHING, Emitter
from kernvet.engine.readers.opencl_c.expressions import Expressions
from kernvet.engine.readers.opencl_c.libclang import Cursor, Location, Node
from kernvet.engine.readers.opencl_c.references import Symbols
from kernvet.engine.readers.opencl_c.syntax import Syntax, Tree, loop_parts
from kernvet.engine.readers.opencl_c.types import Types

_WIDEST_RANGE: Final = 1024
"""Of the values in one `case low ... high`."""


@dataclass(slots=True)
class _Switch:
    default: BasicBlock
    cases: dict[int, BasicBlock] = field(default_factory=dict)
    is_exact: bool = True


class Statements(Expressions):
    def __init__(
        self, emitter: Emitter, arithmetic: Arithmetic, types: Types, symbols: Symbols
    ) -> None:
        super().__init__(emitter, arithmetic, types, symbols)
        self._breaks: list[BasicBlock] = []
        self._continues: list[BasicBlock] = []
        self._switches: list[_Switch] = []
        self._labels: dict[int, BasicBlock] = {}
        self._errors: deque[Location] = deque()
        self._cursor = Cursor()

    def function(self, tree: Tree, errors: Sequence[Location]) -> None:
        """`errors` has, in source order, the places where clang may have dropped code."""
        emit, root = self.emit, tree.root
        self._cursor = root.cursor
        written = clang.arguments(root.cursor)
        # In C++, `this` comes before them.
        for param, cursor in zip(reversed(emit.body.params), reversed(written), strict=False):
            is_in_memory = errors or cursor.declaration in tree.addressed
            self.named[cursor.declaration] = self.memory.spill(param) if is_in_memory else param
        if errors:
            self._errors.extend(errors)
            # Dropped code may hold a label, so what follows a jump is not enough to stand for it.
            self._dropped(errors[0])
        self._definition(root)
        results = [Instruction(Opcode.UNDEFINED, (), t, None) for t in emit.function.results]
        emit.end_block(Opcode.RETURN, results)
        for label in self._labels.values():
            if not label.instructions:
                emit.block = label
                emit.end_block(Opcode.UNREACHABLE)

    def _definition(self, function: Syntax) -> None:
        for child in function.children:
            if child.kind == Node.BLOCK:
                self.block(child)

    def block(self, node: Syntax) -> Instruction:
        value = NOTHING
        for child in node.children:
            if self._errors:
                self._pass_errors(clang.start(clang.extent(child.cursor)))
            value = self._statement(child)
        if self._errors:
            self._pass_errors(clang.end(clang.extent(node.cursor)))
        return value

    def _pass_errors(self, limit: Location) -> None:
        passed = []
        while self._errors and clang.is_before(self._errors[0], limit):
            passed.append(self._errors.popleft())
        if passed:
            self._dropped(passed[0])

    def _dropped(self, error: Location) -> None:
        self.emit.unknown(self.emit.begin_at("cl.unknown", error), self.addresses())

    def _statement(self, node: Syntax) -> Instruction:
        if node.is_expression:
            operand = self.evaluate(node)
            return operand if isinstance(operand, Instruction) else NOTHING
        if lower := self.STATEMENTS.get(node.kind):
            return lower(self, node) or NOTHING
        return self.unknown(node, UNKNOWN_TYPE, "cl.asm" if node.kind == Node.ASM else "cl.unknown")

    def _sequence(self, node: Syntax) -> None:
        for child in node.children:
            if child.is_expression or child.kind in Node.STATEMENTS:
                self._statement(child)

    def _declarations(self, node: Syntax) -> None:
        for child in node.children:
            if child.kind == Node.VARIABLE:
                self._declare(child)

    def _declare(self, node: Syntax) -> None:
        emit, cursor = self.emit, node.cursor
        op = emit.begin("cl.declare", cursor)
        variable = self.variable(cursor)
        op.place = self.symbols.variables[cursor.declaration].place
        # What lasts as long as the program has its value before the function runs.
        if clang.initializer(cursor).statement and not clang.is_static(cursor) and node.children:
            value = self._initial(node.children[-1], cursor)
            value = self.arithmetic.convert(value, variable.type)
            self.memory.store(variable, value)
            emit.finish(op, (variable.pointer, value))
        else:
            emit.add(Opcode.UNDEFINED, (), variable.type)
            emit.finish(op, (variable.pointer,))

    def _initial(self, node: Syntax, declaration: Cursor) -> Instruction:
        """What a variable, or a function's result, gets from an expression."""
        return self.value(node)

    # Choices and loops

    def _enter(self, block: BasicBlock) -> None:
        self.emit.jump(block)
        self.emit.block = block

    def _branch(self, node: Syntax, taken: BasicBlock, other: BasicBlock) -> Instruction:
        test = self.arithmetic.condition(self.value(node))
        self.emit.end_block(Opcode.BRANCH, (test,), (taken, other))
        return test

    def _if(self, node: Syntax) -> None:
        self._choose(self.emit.begin("cl.if", node.cursor), *node.children)

    def _choose(self, op: Op, condition: Syntax, *arms: Syntax) -> None:
        emit = self.emit
        blocks = [emit.new_block() for _ in range(len(arms) + 1)]
        test = self._branch(condition, blocks[0], blocks[1])
        for arm, block in zip(arms, blocks, strict=False):
            emit.block = block
            self._statement(arm)
            emit.jump(blocks[-1])
        emit.block = blocks[-1]
        emit.finish(op, (test,))

    def _loop_body(self, body: Syntax | None, again: BasicBlock, end: BasicBlock) -> None:
        self._continues.append(again)
        self._breaks.append(end)
        if body:
            self._statement(body)
        self._continues.pop()
        self._breaks.pop()
        self.emit.jump(again)

    def _for(self, node: Syntax) -> None:
        emit, is_while = self.emit, node.kind == Node.WHILE
        start, condition, step, body = (
            (None, node.children[0], None, node.children[1]) if is_while else loop_parts(node)
        )
        op = emit.begin("cl.loop", node.cursor)
        if start:
            self._statement(start)
        self._enter(head := emit.new_block())
        inside = emit.new_block() if condition else head
        again, end = emit.new_block() if step else head, emit.new_block()
        tests = (self._branch(condition, inside, end),) if condition else ()
        if step:
            emit.block = again
            self._statement(step)
            emit.jump(head)
        emit.block = inside
        self._loop_body(body, again, end)
        emit.block = end
        emit.finish(op, tests)

    def _do(self, node: Syntax) -> None:
        emit, (body, condition) = self.emit, node.children
        op = emit.begin("cl.loop", node.cursor)
        self._enter(head := emit.new_block())
        again, end = emit.new_block(), emit.new_block()
        self._loop_body(body, again, end)
        emit.block = again
        test = self._branch(condition, head, end)
        emit.block = end
        emit.finish(op, (test,))

    def _switch(self, node: Syntax) -> None:
        emit, (subject, body) = self.emit, node.children
        op = emit.begin("cl.switch", node.cursor)
        value = self.value(subject)
        dispatch, emit.block, end = emit.block, emit.new_block(), emit.new_block()
        self._switches.append(switch := _Switch(end))
        self._breaks.append(end)
        self._statement(body)
        self._breaks.pop()
        self._switches.pop()
        emit.jump(end)
        emit.block = dispatch
        if not switch.is_exact:
            value = emit.add(Opcode.PURE, (value,), value.type)
        values = [wrapped(number, value.type) for number in switch.cases]
        emit.end_block(Opcode.SWITCH, (value,), [*switch.cases.values(), switch.default], values)
        emit.block = end
        emit.finish(op, (value,))

    def _case(self, node: Syntax) -> None:
        self._enter(block := self.emit.new_block())
        *bounds, rest = node.children
        switch, numbers = self._switches[-1], [clang.number(bound.cursor) for bound in bounds]
        if not numbers:
            switch.default = block
        elif isinstance(low := numbers[0], int) and isinstance(high := numbers[-1], int):
            switch.is_exact &= high - low < _WIDEST_RANGE
            switch.cases |= dict.fromkeys(range(low, min(high + 1, low + _WIDEST_RANGE)), block)
        else:
            switch.is_exact = False
        self._statement(rest)

    # Jumps

    def _label_block(self, label: int) -> BasicBlock:
        if label not in self._labels:
            self._labels[label] = self.emit.new_block()
        return self._labels[label]

    def _label(self, node: Syntax) -> Instruction:
        self._enter(self._label_block(node.cursor.statement))
        return self._statement(node.children[-1])

    def _goto(self, node: Syntax) -> None:
        self._jump("cl.goto", node, self._label_block(clang.referenced(node.cursor).statement))

    def _break(self, node: Syntax) -> None:
        self._jump("cl.break", node, self._breaks[-1] if self._breaks else None)

    def _continue(self, node: Syntax) -> None:
        self._jump("cl.continue", node, self._continues[-1] if self._continues else None)

    def _jump(self, name: str, node: Syntax, target: BasicBlock | None) -> None:
        """GNU C lets a loop's own head hold a `break`, which has no target here."""
        if target is None:
            self.emit.unknown(self.emit.begin(name, node.cursor), self.addresses())
            return
        op = self.emit.begin(name, node.cursor)
        self.emit.jump(target)
        self._leave(op)

    def _return(self, node: Syntax) -> None:
        op = self.emit.begin("cl.return", node.cursor)
        values = [self._initial(child, self._cursor) for child in node.children]
        results = values if self.emit.function.results else []
        self.emit.end_block(Opcode.RETURN, results)
        self._leave(op, results)

    def _leave(self, op: Op, operands: Sequence[Instruction] = ()) -> None:
        """What follows a jump is unreachable, unless it has a label."""
        self.emit.block = self.emit.new_block()
        self.emit.finish(op, operands)

    STATEMENTS: ClassVar[dict[int, Callable[[Any, Syntax], Instruction | None]]] = {
        Node.BLOCK: block,
        Node.EMPTY: _sequence,
        Node.ATTRIBUTED: _sequence,
        Node.DECLARATIONS: _declarations,
        Node.IF: _if,
        Node.WHILE: _for,
        Node.FOR: _for,
        Node.DO: _do,
        Node.SWITCH: _switch,
        Node.CASE: _case,
        Node.DEFAULT: _case,
        Node.LABEL: _label,
        Node.GOTO: _goto,
        Node.BREAK: _break,
        Node.CONTINUE: _continue,
        Node.RETURN: _return,
    }
