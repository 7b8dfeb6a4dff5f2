"""Follows the paths through a block. Branches are joined, and a loop forgets what it assigns."""

import ast
from abc import abstractmethod
from collections.abc import Callable, Iterable, Sequence
from functools import partial

from kernvet.engine.readers.python_host import standard
from kernvet.engine.readers.python_host.expressions import Expressions
from kernvet.engine.readers.python_host.frames import (
    Frame,
    Instance,
)
from kernvet.engine.readers.python_host.values import (
    UNKNOWN,
    OpenFile,
    Value,
    items_of,
    join,
    one,
    only,
)

_MOST_STEPS = 20_000
"""Past these, calls are not entered and loops are not unrolled."""

_EXPECTING_FAILURE = ("raises", "assertRaises", "assertRaisesRegex", "suppress")


class Flow(Expressions):
    _steps = 0

    @abstractmethod
    def statement(self, node: ast.stmt, frame: Frame) -> None: ...

    def block(self, statements: Iterable[ast.stmt], frame: Frame) -> None:
        for statement in statements:
            if not frame.has_left:
                self._steps += 1
                self.statement(statement, frame)

    def control(self, node: ast.stmt, frame: Frame) -> None:
        match node:
            case ast.If(test, then, otherwise):
                holds = standard.truth(self.value(test, frame))
                arms = [then, otherwise] if holds is None else [then if holds else otherwise]
                self._either([partial(self.block, arm) for arm in arms], frame)
            case ast.For() | ast.AsyncFor() | ast.While():
                self._loop(node, frame)
            case ast.With() | ast.AsyncWith():
                self._with(node, frame)
            case ast.Try() | ast.TryStar():
                self._try(node, frame)
            case ast.Match(subject, cases):
                self.value(subject, frame)
                self._forget(node, frame)
                self._either(
                    [partial(self.block, b) for b in (*(c.body for c in cases), [])], frame
                )
            case _:
                self.skim(node, frame)

    def _either(self, arms: Sequence[Callable[[Frame], None]], frame: Frame) -> None:
        if len(arms) == 1:
            arms[0](frame)
            return
        before, stays_conditional, ends = frame.variables, frame.is_conditional, []
        for arm in arms:
            uses = len(self.api.uses)
            frame.variables, frame.has_left, frame.is_conditional = dict(before), False, True
            arm(frame)
            if not frame.has_left:
                ends.append(frame.variables)
            elif len(self.api.uses) > uses:
                stays_conditional = True  # What follows is the alternative to this arm.
        names = {name for end in ends for name in end}
        frame.variables = {n: join(end[n] for end in ends if n in end) for n in names} or before
        frame.has_left = not ends
        frame.is_conditional = stays_conditional

    def _loop(self, node: ast.For | ast.AsyncFor | ast.While, frame: Frame) -> None:
        if not isinstance(node, ast.While):
            items = items_of(walked := self.value(node.iter, frame))
            jumps = (isinstance(each, ast.Break | ast.Continue) for each in ast.walk(node))
            if items is not None and not self.is_spent() and not any(jumps):
                for item in items:
                    self.assign(node.target, item, frame)
                    self.block(node.body, frame)
                self.block(node.orelse, frame)
                return
            self.heap.escape(walked)
        was_conditional = frame.is_conditional
        self._forget(node, frame)
        if isinstance(node, ast.While):
            self.value(node.test, frame)
        for block in node.body, node.orelse:
            self.block(block, frame)
            self._forget(node, frame)
            frame.has_left, frame.is_conditional = False, was_conditional

    def _with(self, node: ast.With | ast.AsyncWith, frame: Frame) -> None:
        for item in node.items:
            match item.context_expr:
                case ast.Call(ast.Attribute(attr=name) | ast.Name(name)) if (
                    name in _EXPECTING_FAILURE
                ):
                    self._forget(node, frame)
                    return
            opened = self.value(item.context_expr, frame)
            if item.optional_vars:
                self.assign(item.optional_vars, one(only(opened, OpenFile)), frame)
        self.block(node.body, frame)

    def _try(self, node: ast.Try | ast.TryStar, frame: Frame) -> None:
        def succeed(frame: Frame) -> None:
            self.block([*node.body, *node.orelse], frame)

        def handle(handler: ast.ExceptHandler, frame: Frame) -> None:
            for statement in node.body:
                self._forget(statement, frame)
            self.block(handler.body, frame)

        if any("AttributeError" in ast.unparse(h.type) for h in node.handlers if h.type):
            self._probe(node.body, frame)
        self._either([succeed, *(partial(handle, each) for each in node.handlers)], frame)
        has_left, frame.has_left = frame.has_left, False
        self.block(node.finalbody, frame)
        frame.has_left |= has_left

    def _probe(self, statements: Iterable[ast.stmt], frame: Frame) -> None:
        for node in (each for statement in statements for each in ast.walk(statement)):
            if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name | ast.Attribute):
                self.api.probe(self.value(node.value, frame))

    def _forget(self, node: ast.stmt, frame: Frame) -> None:
        for name in frame.file.stored_in(node):
            frame.variables[name] = UNKNOWN

    def assign(self, target: ast.expr, value: Value, frame: Frame) -> None:
        match target:
            case ast.Name(name):
                self.bind(name, value, frame)
            case ast.Attribute(owner, name):
                for each in self.value(owner, frame) or [None]:
                    self.heap.store(each if isinstance(each, Instance) else None, name, value)
            case ast.Tuple(targets) | ast.List(targets):
                items = items_of(value) or ()
                is_paired = len(items) == len(targets)
                for index, each in enumerate(targets):
                    self.assign(each, items[index] if is_paired else UNKNOWN, frame)
            case ast.Starred(inner):
                self.assign(inner, UNKNOWN, frame)
            case ast.Subscript(owner):
                self.heap.escape(self.value(owner, frame))
                self.heap.escape(value)

    def bind(self, name: str, value: Value, frame: Frame) -> None:
        frame.variables[name] = value
        if name in frame.file.shared:
            self.heap.store(frame.file.path, name, value)

    def is_spent(self) -> bool:
        return self._steps > _MOST_STEPS
