"""Constant propagation through a host function, which gives what is known at each call.

One pass goes through the statements in order. It forgets a variable at any statement that may
assign it along only some paths, and never trusts one whose address is taken. A case of a `switch`
knows the variable that chose it.
"""

from collections.abc import Callable, Container, Iterator, Mapping, Sequence, Set
from typing import Final

from kernvet.engine.readers.cuda.expressions import CASTS
from kernvet.engine.readers.cuda.host_values import Evaluator, Value, Values
from kernvet.engine.readers.cuda.types import is_reference
from kernvet.engine.readers.cuda.uses import Uses, operator_of
from kernvet.engine.readers.opencl_c import libclang as clang
from kernvet.engine.readers.opencl_c.bodies import stack_for
from kernvet.engine.readers.opencl_c.libclang import Node
from kernvet.engine.readers.opencl_c.syntax import (
    Syntax,
    Unexposed,
    has_init,
    is_dependent,
    is_object,
    loop_parts,
)

Visitor = Callable[[Syntax, str, Values, bool], None]
"""It gets a call, its callee's name, the known variables, and whether the call can run."""

_JUMP_TARGETS: Final = (Node.CASE, Node.DEFAULT, Node.LABEL)
_JUMPS: Final = (Node.RETURN, Node.BREAK, Node.CONTINUE, Node.GOTO, Node.THROW)
_EXITS: Final = ("exit", "_Exit", "quick_exit", "abort", "terminate", "__assert_fail")


class Propagation:
    def __init__(self, evaluator: Evaluator, uses: Uses, visit: Visitor) -> None:
        self._value, self._uses, self._visit = evaluator.value, uses, visit
        self._initializers: dict[int, Syntax] = {}
        """Of the variables that never change, in the order of their declarations."""

    def run(self, parameters: Values, is_live: bool) -> None:
        # One that is not known may be a reference, which others can change.
        uses, known = self._uses, {key for key, value in parameters.items() if value is not None}
        with stack_for(uses.size):
            self._within(uses.root, {key: parameters[key] for key in known - uses.escaped}, is_live)

    def _within(self, node: Syntax, values: Values, is_live: bool) -> bool:
        """`values` hold throughout the node.

        Gives whether the node jumps, other than under a condition that is unknown.
        """
        kind, name, count = node.kind, "", len(node.children)
        if kind == Node.BLOCK:
            return self._sequence(node.children, dict(values), is_live)
        if kind == Node.CALL:
            name = clang.name(node.cursor)
            if not is_dependent(node.cursor):
                self._visit(node, name, values, is_live)
        elif kind == Node.LAMBDA:
            values = _without(values, self._uses.assigned)
        test = self._test(node, values) if count > 1 else None
        if kind == Node.SWITCH and test is None and (subject := self._subject(node)):
            self._cases(node.children[1].children, subject, values, is_live)
            return False
        skipped, jumps = () if test is None else _skipped(node, bool(test)), False
        for index, child in enumerate(node.children):
            if index in skipped:
                self._within(child, values, is_live=False)
            else:
                jumps |= self._within(child, values, is_live)
        if kind in (Node.IF, Node.CONDITIONAL):
            return test is not None and jumps
        if kind in (Node.DO, Unexposed.IMPLICIT, *CASTS):
            return jumps
        return kind in _JUMPS or name in _EXITS

    def _test(self, node: Syntax, values: Values) -> Value:
        """The condition of a choice or a loop."""
        test = None
        if node.kind == Node.FOR:
            test = loop_parts(node)[1]
        elif node.kind in (Node.IF, Node.CONDITIONAL, Node.WHILE, Node.SWITCH):
            test = node.children[node.kind == Node.IF and has_init(node)]
        return self._value(test, values) if test else None

    def _subject(self, switch: Syntax) -> int | None:
        """The variable that it tests, if that never changes."""
        test, body, *_ = switch.children
        while test.kind == Unexposed.IMPLICIT:
            test = test.children[-1]
        if test.kind != Node.REFERENCE or body.kind != Node.BLOCK:
            return None
        variable = clang.referenced(test.cursor)
        is_own = not is_reference(clang.type_of(variable)) and clang.is_static(variable) != 1
        is_fixed = variable.declaration not in self._uses.assigned | self._uses.escaped
        return variable.declaration if is_own and is_fixed else None

    def _cases(
        self, statements: Sequence[Syntax], subject: int, values: Values, is_live: bool
    ) -> None:
        """A case that shares its code with another knows nothing more."""
        for first, *rest in _branches(statements):
            known = _without(values, self._uses.assigned)
            is_shared = any(map(_has_jump_target, (*first.children, *rest)))
            if first.kind == Node.CASE and len(first.children) == 2 and not is_shared:
                known = known | {subject: self._value(first.children[0], known)}
                for key, initializer in self._initializers.items():
                    if key != subject and key in known:
                        known[key] = self._value(initializer, known) or known[key]
            self._sequence([first, *rest], dict(known), is_live)

    def _sequence(self, statements: Sequence[Syntax], values: Values, is_live: bool) -> bool:
        has_jumped = False
        for statement in statements:
            if statement.kind in _JUMP_TARGETS:
                values, has_jumped = _without(values, self._uses.assigned), False
            before, values = values, _without(values, self._uses.assigned_by(statement))
            has_jumped |= self._within(statement, values, is_live and not has_jumped)
            if statement.kind == Node.DECLARATIONS:
                self._declare(statement, values)
            elif statement.kind == Node.BINARY and operator_of(statement) == "=":
                self._assign(statement, before, values)
        return has_jumped

    def _declare(self, statement: Syntax, values: Values) -> None:
        assigned = self._uses.assigned_by(statement)
        for variable in statement.children:
            key = variable.cursor.declaration
            is_automatic = variable.kind == Node.VARIABLE and not clang.is_static(variable.cursor)
            if is_automatic and key not in self._uses.escaped:
                is_set = variable.children and clang.initializer(variable.cursor).statement
                # A reference is set to an object, and any other variable to a value.
                if is_set and is_object(variable.children[-1]):
                    continue
                is_known = is_set and key not in assigned
                values[key] = self._value(variable.children[-1], values) if is_known else None
                if is_known and key not in self._uses.assigned:
                    self._initializers[key] = variable.children[-1]

    def _assign(self, assignment: Syntax, before: Values, values: Values) -> None:
        """Only a variable that is trusted has an entry."""
        target, source = assignment.children
        member = None
        if target.kind == Node.MEMBER and target.children:
            target, member = target.children[0], clang.name(target.cursor)
        key = clang.referenced(target.cursor).declaration if target.kind == Node.REFERENCE else 0
        if key not in before:
            return
        if member is None:
            values[key] = self._value(source, before)
        elif isinstance(old := before[key], Mapping) and member in old:
            values[key] = {**old, member: self._value(source, before)}


def _branches(statements: Sequence[Syntax]) -> Iterator[Sequence[Syntax]]:
    """The body of a `switch`, cut before each label that nothing falls through to."""
    start = 0
    for index, statement in enumerate(statements):
        if index and statement.kind in _JUMP_TARGETS and _ends_in_jump(statements[index - 1]):
            yield statements[start:index]
            start = index
    if statements:
        yield statements[start:]


def _ends_in_jump(statement: Syntax) -> bool:
    while statement.kind in (Node.BLOCK, *_JUMP_TARGETS) and statement.children:
        statement = statement.children[-1]
    return statement.kind in _JUMPS


def _has_jump_target(node: Syntax) -> bool:
    if node.is_expression:
        return False
    return node.kind in _JUMP_TARGETS or any(map(_has_jump_target, node.children))


def _skipped(node: Syntax, test: bool) -> Container[int]:
    """The children that a known condition rules out. Of a `switch`, that may be any."""
    if node.kind in (Node.IF, Node.CONDITIONAL):
        first_arm = 1 + (node.kind == Node.IF and has_init(node))
        return (first_arm + test,)
    return range(len(node.children)) if node.kind == Node.SWITCH or not test else ()


def _without(values: Values, keys: Set[int]) -> Values:
    return values | dict.fromkeys(keys & values.keys()) if keys else values
