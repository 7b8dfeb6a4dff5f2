"""Follows a host's statements, into its own functions, with values that may be unknown.

The module's code comes first. Each function that it has not called is then entered with unknown
arguments, as a test runner or another module would.
"""

import ast
from dataclasses import replace
from pathlib import Path

from kernvet.engine.ir.program import Place
from kernvet.engine.readers.python_host import standard
from kernvet.engine.readers.python_host.flow import Flow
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
    Value,
    constant,
    join,
    one,
    only,
)

_DEEPEST_CALL = 8
_HARMLESS_DECORATORS = ("method", "property", "cache", "memoize")


class Interpreter(Flow):
    def __init__(self, heap: Heap, imports: Imports) -> None:
        super().__init__(heap)
        self._imports = imports
        self._modules: dict[Path, Module] = {}
        self._defined: dict[Function | Class, None] = {}
        self._instances: dict[Instance, None] = {}
        self._entered: set[Function] = set()

    def run(self, file: File) -> None:
        self._module(file, "__main__")
        done: set[Function | Class] = set()
        # What is defined last tends to call the rest, and functions make the objects of classes.
        while waiting := [each for each in reversed(self._defined) if each not in done]:
            done.update(waiting)
            for each in sorted(waiting, key=lambda each: isinstance(each, Class)):
                if isinstance(each, Class) and each.body.file is file:
                    self._enter_methods(each)
                elif isinstance(each, Function) and each.frame.file is file:
                    self._enter_once(each)

    def enter(self, callee: Function | Class, call: Call) -> Value | None:
        if isinstance(callee, Class):
            return self._construct(callee, call)
        is_plain = all(any(word in d for word in _HARMLESS_DECORATORS) for d in callee.decorators)
        is_recursive = call.site[-1] in call.site[:-1]
        if not is_plain or is_recursive or len(call.site) > _DEEPEST_CALL or self.is_spent():
            return None
        return self._invoke(callee, call)

    def _module(self, file: File, name: str) -> Module:
        if file.path not in self._modules:
            frame = Frame(file, variables={"__name__": constant(name), "__file__": UNKNOWN})
            self._modules[file.path] = Module(file.path, frame)
            self.block(file.tree.body, frame)
        return self._modules[file.path]

    def _enter_once(self, function: Function) -> None:
        if function not in self._entered:
            self._invoke(function, _call_from_outside(function.node))

    def _enter_methods(self, class_: Class) -> None:
        if not any(class_ in instance.of.lineage() for instance in self._instances):
            self._construct(class_, _call_from_outside(class_.node))
        members = (only(value, Function) for value in class_.body.variables.values())
        methods = [each for each in members if each and each.node in class_.node.body]
        for instance in [each for each in self._instances if class_ in each.of.lineage()]:
            for method in methods:
                if "staticmethod" in method.decorators:
                    self._enter_once(method)
                elif method.node.name != "__init__":
                    self._enter_once(replace(method, receiver=instance))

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
            self.bind(name, value, frame)
        self.block(function.node.body, frame)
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

    def statement(self, node: ast.stmt, frame: Frame) -> None:
        match node:
            case ast.Expr(ast.Call() as call):
                self.value(call, frame)
            case ast.Expr(ast.Attribute() | ast.Constant()):
                pass
            case ast.Assign(targets, expression):
                value = self.value(expression, frame)
                for target in targets:
                    self.assign(target, value, frame)
            case ast.AnnAssign(target, _, ast.expr() as expression):
                self.assign(target, self.value(expression, frame), frame)
            case ast.AugAssign(target, op, expression):
                self.heap.escape(before := self.value(target, frame))
                self.assign(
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
                    self.assign(target, UNKNOWN, frame)
            case _:
                self.control(node, frame)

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
        self.bind(name, one(function), frame)

    def _define_class(self, node: ast.ClassDef, frame: Frame) -> None:
        bases = (only(self.value(base, frame), Class) for base in node.bases)
        class_ = Class(node, Frame(frame.file, frame, (node,)), tuple(filter(None, bases)))
        self.block(node.body, class_.body)
        self._defined[class_] = None
        self.bind(node.name, one(class_), frame)

    def _import(self, node: ast.Import | ast.ImportFrom, frame: Frame) -> None:
        for alias in node.names:
            if isinstance(node, ast.Import):
                name = alias.name if alias.asname else alias.name.partition(".")[0]
                self.bind(alias.asname or name, self._imported(name, 0, frame), frame)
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
                self.bind(alias.asname or alias.name, self.variable(alias.name, own.frame), frame)
            else:
                inner = ".".join(filter(None, [node.module, alias.name]))
                self.bind(
                    alias.asname or alias.name, self._imported(inner, node.level, frame), frame
                )

    def _imported(self, name: str, level: int, frame: Frame) -> Value:
        if file := self._imports.find(name, level, frame.file):
            return one(self._module(file, name))
        return UNKNOWN if level else one(External(name))


def _call_from_outside(definition: ast.stmt) -> Call:
    return Call((definition,), Place(), (), {}, is_complete=False)
