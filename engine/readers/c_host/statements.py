"""Outlines the body of a function."""

from collections.abc import Callable, Iterator
from typing import ClassVar

from kernvet.engine.ir import outline as o
from kernvet.engine.readers.c_host import syntax
from kernvet.engine.readers.c_host.expressions import Expressions
from kernvet.engine.readers.c_host.syntax import Cxx, Syntax
from kernvet.engine.readers.opencl_c import libclang as clang
from kernvet.engine.readers.opencl_c.libclang import Cursor, Node

_PARTS_OF_FOR = (1, 3, 4, 5)
"""Where `ForStmt::SubExprs` has the start, the condition, the step and the body."""


class Statements(Expressions):
    _jumps = 0
    """How many `break` and `continue` it has met."""

    def fill(self, routine: o.Routine, function: Cursor) -> None:
        tree, routine.size = syntax.tree_of(function)
        params = [self.symbols.named(param) for param in clang.arguments(function)]
        # A lambda's `this` is that of the method around it.
        is_method = function.kind in Cxx.METHODS and not syntax.is_static_method(function)
        is_lambda = not clang.name(syntax.parent_of(function)).isidentifier()
        receiver = [self.symbols.temporary() if is_lambda else o.THIS] * is_method
        routine.params = (*receiver, *(param.name for param in params))
        routine.body = _block([*self._initializers_and_body(tree)])
        routine.callees, routine.has_handles = tuple(sorted(self.callees)), self.has_handles

    def _initializers_and_body(self, function: Syntax) -> Iterator[o.Node]:
        this: o.Node = o.Load(o.Local(o.THIS))
        target = this
        for part in function.children:
            if part.kind == Node.MEMBER_NAME:
                named = self.symbols.named(clang.referenced(part.cursor))
                target = o.Member(this, named.name)
                self.has_handles |= named.holds_handles
            elif part.kind in (Node.BLOCK, Cxx.TRY):
                yield self.of(part)
            elif part.kind != Node.PARAMETER and function.kind == Cxx.CONSTRUCTOR:
                yield self.initialized(target, part)
                target = this

    def _compound(self, node: Syntax) -> o.Node:
        return _block([*map(self.of, node.children)])

    def _variable(self, node: Syntax) -> o.Node:
        named = self.symbols.named(node.cursor)
        if named.is_global:
            return None
        address, written = o.Local(named.name), node.expressions
        if clang.is_invalid(node.cursor):
            return o.Store(address, None)
        has_initializer = written and clang.initializer(node.cursor).kind in Node.EXPRESSIONS
        return o.Allocation(
            named.name, self.initialized(address, written[-1]) if has_initializer else None
        )

    def _if(self, node: Syntax) -> o.Node:
        parts, has_else = [*map(self.of, node.children)], node.has_else
        if len(parts) < 2 + has_else:
            return _block(parts)
        *before, condition, then = parts[: len(parts) - has_else]
        return _block([*before, o.If(condition, then, parts[-1] if has_else else None)])

    def _while(self, node: Syntax) -> o.Node:
        *condition, body = map(self.of, node.children)
        return o.Loop(o.Block(tuple(condition)), body)

    def _do(self, node: Syntax) -> o.Node:
        jumps = self._jumps
        body, condition = map(self.of, node.children)
        is_once = condition in (0, o.Operation("!=", 0, 0)) and jumps == self._jumps
        return body if is_once else o.Loop(condition, body, tests_first=False)

    def _for(self, node: Syntax) -> o.Node:
        written = iter(node.expressions)
        start, condition, step, body = (
            self.of(next(written)) if node.has_part(index) else 1 for index in _PARTS_OF_FOR
        )
        return _block([start, o.Loop(condition, body, step)])

    def _range_for(self, node: Syntax) -> o.Node:
        *_, items, body = node.children
        variable = next((part for part in node.children if part.kind == Node.VARIABLE), None)
        start: o.Node = None
        if variable:
            named = self.symbols.named(variable.cursor)
            item = o.Item(self.of(items), None)
            start = o.Store(o.Local(named.name), item if named.is_reference else o.Load(item))
        return o.Loop(None, _block([start, self.of(body)]))

    def _switch(self, node: Syntax) -> o.Node:
        *value, body = node.children
        cases: list[tuple[int | None, list[o.Node]]] = []
        has_default = False
        for part in body.children if body.kind == Node.BLOCK else [body]:
            statement = part
            while statement.kind in (Node.CASE, Node.DEFAULT):
                *labels, statement = statement.children
                label = self._constant(labels[0]) if len(labels) == 1 else None
                cases.append((label if isinstance(label, int) else None, []))
                has_default |= not labels
            if cases:
                cases[-1][1].append(self.of(statement))
        blocks = tuple((label, _block(nodes)) for label, nodes in cases)
        return o.Switch(o.Block(tuple(map(self.of, value))), blocks, has_default)

    def _try(self, node: Syntax) -> o.Node:
        body, *handlers = node.children
        taken = self.of(body)
        for handler in handlers:
            taken = o.If(None, taken, self.of(handler.children[-1]))
        return taken

    def _leave(self, node: Syntax) -> o.Node:
        self._jumps += 1
        return o.Jump("break" if node.kind == Node.BREAK else "continue")

    def _return(self, node: Syntax) -> o.Node:
        return o.Jump("return", self.of(node.children[0]) if node.children else None)

    def _goto(self, node: Syntax) -> o.Node:
        return o.Jump(clang.name(clang.children(node.cursor)[0]))

    def _label(self, node: Syntax) -> o.Node:
        return _block([o.Label(clang.name(node.cursor)), self._compound(node)])

    HANDLERS: ClassVar[dict[int, Callable[..., o.Node]]] = {
        **Expressions.HANDLERS,
        **dict.fromkeys((Node.BLOCK, Node.DECLARATIONS, Node.ATTRIBUTED), _compound),
        **dict.fromkeys((Node.BREAK, Node.CONTINUE), _leave),
        Node.VARIABLE: _variable,
        Node.IF: _if,
        Node.WHILE: _while,
        Node.DO: _do,
        Node.FOR: _for,
        Cxx.RANGE_FOR: _range_for,
        Node.SWITCH: _switch,
        Cxx.TRY: _try,
        Node.RETURN: _return,
        Node.GOTO: _goto,
        Node.LABEL: _label,
    }


def _block(nodes: list[o.Node]) -> o.Node:
    flat = [
        inner
        for node in nodes
        for inner in (node.nodes if isinstance(node, o.Block) else (node,))
        if not isinstance(inner, int | str | None)
    ]
    return o.Block(tuple(flat)) if len(flat) > 1 else flat[0] if flat else None
