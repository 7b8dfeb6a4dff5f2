"""Lowers the statements that C++ adds to C, or changes."""

from collections.abc import Callable
from typing import Any, ClassVar, Final

from kernvet.engine.ir.body import Instruction, Opcode, Step
from kernvet.engine.readers.cuda.calls import Calls
from kernvet.engine.readers.opencl_c import libclang as clang
from kernvet.engine.readers.opencl_c.arithmetic import BOOL, LONG, literal
from kernvet.engine.readers.opencl_c.libclang import Node
from kernvet.engine.readers.opencl_c.syntax import Syntax, has_init, is_constexpr_if

_RANGE_FOR: Final = 225
"""`CXCursor_CXXForRangeStmt`."""


class CxxStatements(Calls):
    def _not_understood(self, node: Syntax) -> None:
        self.emit.unknown(self.emit.begin("cl.unknown", node.cursor), self.addresses())

    def _declaration(self, node: Syntax) -> None:
        """A structured binding is not understood."""
        self._declarations(node)
        for child in node.children:
            if child.kind == Node.OTHER_DECLARATION:
                self._not_understood(child)

    def _if_with_init(self, node: Syntax) -> None:
        op = self.emit.begin("cl.if", node.cursor)
        parts = [child for child in node.children if child.kind != Node.VARIABLE]
        if has_init(node):
            self._statement(parts.pop(0))
        self._declarations(node)
        condition, *arms = parts
        if not is_constexpr_if(node) or (truth := clang.number(condition.cursor)) is None:
            self._choose(op, condition, *arms)
            return
        self.emit.add(Opcode.UNDEFINED)
        for arm in arms[:1] if truth else arms[1:]:
            self._statement(arm)
        self.emit.finish(op)

    def _with_plain_head(self, node: Syntax) -> None:
        """A loop or a switch is not understood if its condition declares a variable."""
        has_more = node.kind == Node.SWITCH and len(node.children) > 2
        if has_more or any(child.kind == Node.VARIABLE for child in node.children):
            self._not_understood(node)
        else:
            Calls.STATEMENTS[node.kind](self, node)

    def _range_for(self, node: Syntax) -> None:
        """Only over an array: libclang does not show the calls that move an iterator."""
        is_whole = len(node.children) == 3 and node.children[0].kind == Node.VARIABLE
        array = self._type(node.children[1]) if is_whole else None
        iterators = clang.evaluated_nodes(node.children[0].cursor, (Node.REFERENCE,))
        if not (array and array.kind == "array" and array.element and len(iterators) == 1):
            self._not_understood(node)
            return
        emit, memory, (variable, range_, body) = self.emit, self.memory, node.children
        op = emit.begin("cl.loop", node.cursor)
        first, counter = self.lvalue(range_).pointer, memory.spill(literal(0, LONG))
        self._enter(head := emit.new_block())
        inside, again, end = emit.new_block(), emit.new_block(), emit.new_block()
        index = memory.load(counter)
        test = self.arithmetic.compare("<", index, literal(array.count or 0, LONG), BOOL)
        emit.end_block(Opcode.BRANCH, (test,), (inside, end))
        emit.block = again
        memory.store(counter, self.arithmetic.binary("+", index, literal(1, LONG), LONG))
        emit.jump(head)
        emit.block = inside
        element = memory.part(first, index, Step(array.element.size, array.count), array.element)
        self.named[clang.referenced(iterators[0]).declaration] = element.pointer
        self._declare(variable)
        self._loop_body(body, again, end)
        emit.block = end
        emit.finish(op, (test,))

    STATEMENTS: ClassVar[dict[int, Callable[[Any, Syntax], Instruction | None]]] = {
        **Calls.STATEMENTS,
        **dict.fromkeys((Node.WHILE, Node.FOR, Node.SWITCH), _with_plain_head),
        Node.DECLARATIONS: _declaration,
        Node.IF: _if_with_init,
        _RANGE_FOR: _range_for,
    }
