"""Follows a host's statements, into its own functions, with values that may be unknown.

The module's code comes first. Each function that it has not called is then entered with unknown
arguments, as a test runner or another module would.
"""

import ast
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from kernvet.engine.ir.program import Place
from kernvet.engine.readers.python_host import standard
from kernvet.engine.readers.python_host.expressions import Expressions
from kernvet.engine.readers.python_host.frames import (
    Class,
    File,
    Frame,
    Function,
    Instance,
    Module,
    Variables,
)
from kernvet.engine.readers.python_host.heap import Heap
from kernvet.engine.readers.python_host.imports import Imports
from kernvet.engine.readers.python_host.values import (
    NONE,
    UNKNOWN,
    Call,
    External,
    OpenFile,
    Value,
    constant,
    items_of,
    join,
    one,
    only,
)

_DEEPEST_CALL, _MOST_STEPS = 8, 50_000
"""Past these, calls are not entered and loops are not unrolled."""

_HARMLESS_DECORATORS = ("method", "property", "cache", "memoize")
_EXPECTING_FAILURE = ("raises", "assertRaises", "assertRaisesRegex", "suppress")


class Interpreter(Expressions):
    def __init__(self, heap: Heap, imports: Imports) -> None:
        super().__init__(heap)
        self._imports = imports
        self._modules: dict[Path, Module] = {}
        self._defined: dict[Function | Class, None] = {}
        self._instances: dict[Instance, None] = {}
        self._entered: set[Function] = set()
        self._steps = 0

    def run(self, file: File) -> None:
        self._module(file, "__main__")
        done: set[Function | Class] = set()
        while waiting := [each for each in self._defined if each not in done]:
            done.update(waiting)
            # What is defined last tends to call the rest.
            for each in sorted(waiting[::-1], key=lambda each: isinstance(each, Class)):
                if (each.frame if isinstance(each, Function) else each.body).file is file:
                    self._enter_unbidden(each)

    def enter(self, callee: Function | Class, call: Call) -> Value | None:
        if isinstance(callee, Class):
            return self._construct(callee, call)
        is_plain = all(any(word in d for word in _HARMLESS_DECORATORS) for d in callee.decorators)
        is_recursive = call.site[-1] in call.site[:-1]
        if not is_plain or is_recursive or len(call.site) > _DEEPEST_CALL or self._is_spent():
            return None
        return self._invoke(callee, call)

    def _is_spent(self) -> bool:
        return self._steps > _MOST_STEPS

    def _module(self, file: File, name: str) -> Module:
        if file.path not in self._modules:
            frame = Frame(file, variables={"__name__": constant(name), "__file__": UNKNOWN})
            self._modules[file.path] = Module(file.path, frame)
            self._block(file.tree.body, frame)
        return self._modules[file.path]

    def _enter_unbidden(self, callee: Function | Class) -> None:
        file = (callee.frame if isinstance(callee, Function) else callee.body).file
        call = Call((callee.node,), Place(), (), {}, is_complete=False)
        if isinstance(callee, Function):
            if callee not in self._entered:
                self._invoke(callee, call)
            return
        if not any(callee in instance.of.lineage() for instance in self._instances):
            self._construct(callee, call)
        for instance in [each for each in self._instances if callee in each.of.lineage()]:
            for value in callee.body.variables.values():
                method = only(value, Function)
                if method and method.frame.file is file and method.node.name != "__init__":
                    is_static = "staticmethod" in method.decorators
                    self._enter_unbidden(
                        method if is_static else replace(method, receiver=instance)
                    )

    def _construct(self, class_: Class, call: Call) -> Value:
        instance = Instance(class_, call.site)
        self._instances[instance] = None
        bodies = (each.body.variables for each in class_.lineage())
        initializer = only(
            next((b["__init__"] for b in bodies if "__init__" in b), UNKNOWN), Function
        )
        if not initializer or self.enter(replace(initializer, receiver=instance), call) is None:
            for value in (*call.args, *call.keywords.values()):
                self.heap.escape(value)
        return one(instance)

    def _invoke(self, function: Function, call: Call) -> Value:
        self._entered.add(function)
        frame = Frame(function.frame.file, function.frame, call.site, function=function)
        frame.is_conditional, frame.place = call.is_conditional, call.place
        if function.receiver:
            call = call._replace(args=(one(function.receiver), *call.args))
        frame.variables = dict.fromkeys(frame.file.stored_in(function.node), UNKNOWN)
        for name, value in self._bound(function, call).items():
            self._bind(name, value, frame)
        self._block(function.node.body, frame)
        return join([*frame.returned, *[NONE] * (not frame.has_left)])

    def _bound(self, function: Function, call: Call) -> Variables:
        given = function.node.args
        positional = [*given.posonlyargs, *given.args]
        defaults = {
            **dict(zip(reversed(positional), reversed(given.defaults), strict=False)),
            **dict(zip(given.kwonlyargs, given.kw_defaults, strict=True)),
        }
        bound = {each.arg: UNKNOWN for each in function.parameters}
        for index, each in enumerate([*positional, *given.kwonlyargs]):
            default = self.value(node, function.frame) if (node := defaults.get(each)) else UNKNOWN
            position = index if index < len(positional) else len(call.args)
            bound[each.arg] = call.get(position, each.arg, default)
        if given.vararg and call.is_complete:
            bound[given.vararg.arg] = standard.sequence(call.args[len(positional) :])
        return bound

    def _block(self, statements: Iterable[ast.stmt], frame: Frame) -> None:
        for statement in statements:
            if not frame.has_left:
                self._steps += 1
                self._statement(statement, frame)

    def _statement(self, node: ast.stmt, frame: Frame) -> None:
        match node:
            case ast.Expr(ast.Call() as call):
                self.value(call, frame)
            case ast.Expr(ast.Attribute() | ast.Constant()):
                pass
            case ast.Assign(targets, expression):
                value = self.value(expression, frame)
                for target in targets:
                    self._assign(target, value, frame)
            case ast.AnnAssign(target, _, ast.expr() as expression):
                self._assign(target, self.value(expression, frame), frame)
            case ast.AugAssign(target, op, expression):
                self.heap.escape(before := self.value(target, frame))
                self._assign(
                    target, self.binary(op, before, self.value(expression, frame), node), frame
                )
            case ast.Return(expression):
                frame.returned.append(self.value(expression, frame) if expression else NONE)
                frame.has_left = True
            case ast.Raise() | ast.Break() | ast.Continue():
                frame.has_left = True
            case ast.FunctionDef(name) | ast.AsyncFunctionDef(name):
                self._define(name, node, frame)
            case ast.ClassDef():
                self._define_class(node, frame)
            case ast.Import() | ast.ImportFrom():
                self._import(node, frame)
            case ast.Delete(targets):
                for target in targets:
                    self._assign(target, UNKNOWN, frame)
            case _:
                self._control(node, frame)

    def _control(self, node: ast.stmt, frame: Frame) -> None:
        match node:
            case ast.If(test, then, otherwise):
                holds = standard.truth(self.value(test, frame))
                arms = [then, otherwise] if holds is None else [then if holds else otherwise]
                self._either([partial(self._block, arm) for arm in arms], frame)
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
                    [partial(self._block, b) for b in (*(c.body for c in cases), [])], frame
                )
            case _:
                self.skim(node, frame)

    def _either(self, arms: Sequence[Callable[[Frame], None]], frame: Frame) -> None:
        if len(arms) == 1:
            return arms[0](frame)
        before, was_conditional, ends = frame.variables, frame.is_conditional, []
        for arm in arms:
            frame.variables, frame.has_left, frame.is_conditional = dict(before), False, True
            arm(frame)
            ends += [] if frame.has_left else [frame.variables]
        names = {name for end in ends for name in end}
        frame.variables = {n: join(end[n] for end in ends if n in end) for n in names} or before
        frame.has_left = not ends
        frame.is_conditional = was_conditional or len(ends) < len(arms)
        return None

    def _loop(self, node: ast.For | ast.AsyncFor | ast.While, frame: Frame) -> None:
        if not isinstance(node, ast.While):
            items = items_of(walked := self.value(node.iter, frame))
            jumps = (isinstance(each, ast.Break | ast.Continue) for each in ast.walk(node))
            if items is not None and not self._is_spent() and not any(jumps):
                for item in items:
                    self._assign(node.target, item, frame)
                    self._block(node.body, frame)
                self._block(node.orelse, frame)
                return
            self.heap.escape(walked)
        was_conditional = frame.is_conditional
        self._forget(node, frame)
        if isinstance(node, ast.While):
            self.value(node.test, frame)
        for block in node.body, node.orelse:
            self._block(block, frame)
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
                self._assign(item.optional_vars, one(only(opened, OpenFile)), frame)
        self._block(node.body, frame)

    def _try(self, node: ast.Try | ast.TryStar, frame: Frame) -> None:
        def succeed(frame: Frame) -> None:
            self._block([*node.body, *node.orelse], frame)

        def handle(handler: ast.ExceptHandler, frame: Frame) -> None:
            for statement in node.body:
                self._forget(statement, frame)
            self._block(handler.body, frame)

        if any("AttributeError" in ast.unparse(h.type) for h in node.handlers if h.type):
            self._probe(node.body, frame)
        self._either([succeed, *(partial(handle, each) for each in node.handlers)], frame)
        has_left, frame.has_left = frame.has_left, False
        self._block(node.finalbody, frame)
        frame.has_left |= has_left

    def _probe(self, statements: Iterable[ast.stmt], frame: Frame) -> None:
        for node in (each for statement in statements for each in ast.walk(statement)):
            if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name | ast.Attribute):
                self.api.probe(self.value(node.value, frame))

    def _forget(self, node: ast.stmt, frame: Frame) -> None:
        for name in frame.file.stored_in(node):
            frame.variables[name] = UNKNOWN

    def _assign(self, target: ast.expr, value: Value, frame: Frame) -> None:
        match target:
            case ast.Name(name):
                self._bind(name, value, frame)
            case ast.Attribute(owner, name):
                for each in self.value(owner, frame) or [None]:
                    self.heap.store(each if isinstance(each, Instance) else None, name, value)
            case ast.Tuple(targets) | ast.List(targets):
                items = items_of(value) or ()
                is_paired = len(items) == len(targets)
                for index, each in enumerate(targets):
                    self._assign(each, items[index] if is_paired else UNKNOWN, frame)
            case ast.Starred(inner):
                self._assign(inner, UNKNOWN, frame)
            case ast.Subscript(owner):
                self.heap.escape(self.value(owner, frame))
                self.heap.escape(value)

    def _bind(self, name: str, value: Value, frame: Frame) -> None:
        frame.variables[name] = value
        if name in frame.file.shared:
            self.heap.store(frame.file.path, name, value)

    def _define(
        self, name: str, node: ast.FunctionDef | ast.AsyncFunctionDef, frame: Frame
    ) -> None:
        """A method does not see the names of its class's body."""
        is_method = (
            frame.site[-1:] and isinstance(frame.site[-1], ast.ClassDef) and not frame.function
        )
        function = Function(node, frame.outer if is_method and frame.outer else frame)
        if not is_method:
            self._defined[function] = None
        self._bind(name, one(function), frame)

    def _define_class(self, node: ast.ClassDef, frame: Frame) -> None:
        bases = (only(self.value(base, frame), Class) for base in node.bases)
        class_ = Class(node, Frame(frame.file, frame, (node,)), tuple(filter(None, bases)))
        self._block(node.body, class_.body)
        self._defined[class_] = None
        self._bind(node.name, one(class_), frame)

    def _import(self, node: ast.Import | ast.ImportFrom, frame: Frame) -> None:
        for alias in node.names:
            if isinstance(node, ast.Import):
                name = alias.name if alias.asname else alias.name.partition(".")[0]
                self._bind(alias.asname or name, self._imported(name, 0, frame), frame)
                continue
            module = self._imported(node.module or "", node.level, frame)
            own = only(module, Module)
            if alias.name == "*":
                frame.variables |= {
                    name: value
                    for name, value in (own.frame.variables.items() if own else ())
                    if not name.startswith("_")
                }
            elif own and alias.name in own.frame.variables:
                self._bind(alias.asname or alias.name, self.variable(alias.name, own.frame), frame)
            else:
                inner = ".".join(filter(None, [node.module, alias.name]))
                self._bind(
                    alias.asname or alias.name, self._imported(inner, node.level, frame), frame
                )

    def _imported(self, name: str, level: int, frame: Frame) -> Value:
        if file := self._imports.find(name, level, frame.file):
            return one(self._module(file, name))
        return UNKNOWN if level else one(External(name))
