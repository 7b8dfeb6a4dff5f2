"""Gives each expression its value. What is not understood is unknown, and lets its parts escape."""

import ast
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable
from dataclasses import replace

from kernvet.engine.readers.python_host import standard
from kernvet.engine.readers.python_host.api import Api
from kernvet.engine.readers.python_host.frames import Class, Frame, Function, Instance, Module
from kernvet.engine.readers.python_host.heap import Heap
from kernvet.engine.readers.python_host.values import (
    NONE,
    UNKNOWN,
    Array,
    Call,
    Constant,
    External,
    Items,
    Method,
    Value,
    constant,
    items_of,
    join,
    literal,
    one,
    only,
)

_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp, ast.Lambda)


class Expressions(ABC):
    def __init__(self, heap: Heap) -> None:
        self.heap, self.api = heap, Api(heap)

    @abstractmethod
    def enter(self, callee: Function | Class, call: Call) -> Value | None:
        """The result of one of the host's own, or `None` if it is not followed."""

    def value(self, node: ast.expr, frame: Frame) -> Value:
        if not isinstance(node, ast.Name) and (code := frame.file.code(node)):
            return one(code)
        match node:
            case ast.Constant(int() | float() | str() | None as written):
                return one(Constant(written))
            case ast.Name(name):
                return self.variable(name, frame)
            case ast.Attribute(owner, name):
                return self.attribute(self.value(owner, frame), name, node, frame)
            case ast.Call():
                return self._call(node, frame)
            case ast.Tuple(elements) | ast.List(elements):
                return self._sequence(node, elements, frame)
            case ast.Subscript(owner, index):
                return self._subscript(self.value(owner, frame), self.value(index, frame))
            case ast.BinOp(left, op, right):
                return self.binary(op, self.value(left, frame), self.value(right, frame), node)
            case ast.Compare(left, [op], [right]):
                return standard.compared(op, self.value(left, frame), self.value(right, frame))
            case ast.UnaryOp(ast.Not(), operand):
                holds = standard.truth(self.value(operand, frame))
                return constant(None if holds is None else not holds)
            case ast.IfExp(test, then, otherwise):
                return self._choice(self.value(test, frame), then, otherwise, frame)
            case ast.JoinedStr(parts):
                return standard.concatenated(self.value(part, frame) for part in parts)
            case ast.FormattedValue(inner, -1, None):
                return self.value(inner, frame)
        return self.skim(node, frame)

    def skim(self, node: ast.AST, frame: Frame) -> Value:
        """Still finds the calls in it."""
        inner = replace(frame, outer=frame, variables={}, is_conditional=True)
        hidden = frame.file.stored_in(node)
        if isinstance(node, ast.Lambda):
            hidden = [*hidden, *(a.arg for a in ast.walk(node.args) if isinstance(a, ast.arg))]
        binder = inner if isinstance(node, _COMPREHENSIONS) else frame
        binder.variables.update(dict.fromkeys(hidden, UNKNOWN))
        for child in ast.iter_child_nodes(node):
            if isinstance(child, ast.expr):
                self.heap.escape(self.value(child, inner))
            elif isinstance(child, ast.comprehension):
                self.skim(child, inner)
        return UNKNOWN

    def variable(self, name: str, frame: Frame) -> Value:
        if name in frame.file.shared:
            return self.heap.load(frame.file.path, name) or UNKNOWN
        scope: Frame | None = frame
        while scope and name not in scope.variables:
            scope = scope.outer
        return scope.variables[name] if scope else one(External(name))

    def attribute(self, owners: Value, name: str, node: ast.expr, frame: Frame) -> Value:
        if not owners - NONE:
            return one(Method(None, name))
        return join(self._member(owner, name, node, frame) for owner in owners - NONE)

    def binary(self, op: ast.operator, left: Value, right: Value, node: ast.AST) -> Value:
        result = standard.binary(op, left, right)
        is_list = any(isinstance(each, Items) and each.site for each in left)
        return self._list(items, node) if is_list and (items := items_of(result)) else result

    def _member(self, owner: Hashable, name: str, node: ast.expr, frame: Frame) -> Value:
        if isinstance(owner, Module):
            is_defined = name in owner.frame.variables and self.heap.load(None, name) is None
            return self.variable(name, owner.frame) if is_defined else UNKNOWN
        if not isinstance(owner, Instance | Class):
            return self.api.attribute(owner, name, frame.file.place(node))
        lineage = (owner.of if isinstance(owner, Instance) else owner).lineage()
        found = [self.heap.load(owner, name), self._inherited(lineage, owner, name, node, frame)]
        return join(value for value in found if value is not None)

    def _inherited(
        self, lineage: list[Class], owner: Instance | Class, name: str, at: ast.expr, frame: Frame
    ) -> Value | None:
        value = next((c.body.variables[name] for c in lineage if name in c.body.variables), None)
        function = only(value or UNKNOWN, Function)
        if not function or "staticmethod" in function.decorators:
            return value
        if "classmethod" in function.decorators:
            return one(replace(function, receiver=lineage[0]))
        if isinstance(owner, Class):
            return value
        bound = replace(function, receiver=owner)
        if any(decorator.endswith("property") for decorator in function.decorators):
            return self.enter(bound, self._call_at(at, frame, (), {})) or UNKNOWN
        return one(bound)

    def _call(self, node: ast.Call, frame: Frame) -> Value:
        callees = self._callee(node.func, frame)
        args, is_complete = self._spread(node.args, frame)
        keywords = {each.arg or "**": self.value(each.value, frame) for each in node.keywords}
        call = self._call_at(node, frame, args, keywords)._replace(is_complete=is_complete)
        if _forwards(node, frame) and frame.place.line:
            call = call._replace(place=frame.place)
        own = [each for each in callees if isinstance(each, Function | Class)]
        match only(callees, External), args:
            case External("getattr"), [owner, name] if (text := literal(name, str)) is not None:
                return self.attribute(owner, text, node, frame)
            case External("hasattr" | "getattr"), [owner, *_]:
                self.api.probe(owner)
        if own and len(own) == len(callees):
            call = call._replace(is_conditional=call.is_conditional or len(own) > 1)
            results = [self.enter(each, call) for each in own]
        else:
            results = [self.api.call(callees, call)]
        if None in results:
            owners = (one(each.owner) for each in callees if isinstance(each, Method))
            for value in (*args, *keywords.values(), *filter(items_of, owners)):
                self.heap.escape(value)
        return self._unless_changed(join(result or UNKNOWN for result in results))

    def _callee(self, node: ast.expr, frame: Frame) -> Value:
        match node, frame.function:
            case ast.Attribute(ast.Call(ast.Name("super")), name), Function(
                method, _, Instance() as instance
            ):
                lineage = instance.of.lineage()
                here = next(
                    (i for i, c in enumerate(lineage) if method in c.node.body), len(lineage)
                )
                return self._inherited(lineage[here + 1 :], instance, name, node, frame) or UNKNOWN
        return self.value(node, frame)

    def _call_at(
        self, node: ast.expr, frame: Frame, args: tuple[Value, ...], keywords: dict[str, Value]
    ) -> Call:
        place = frame.file.place(node)
        return Call((*frame.site, node), place, args, keywords, True, frame.is_conditional)

    def _spread(self, nodes: Iterable[ast.expr], frame: Frame) -> tuple[tuple[Value, ...], bool]:
        """The values before the first `*` of something unknown, and whether those are all."""
        values: list[Value] = []
        is_complete = True
        for node in nodes:
            value = self.value(node.value if isinstance(node, ast.Starred) else node, frame)
            more = items_of(value) if isinstance(node, ast.Starred) else (value,)
            is_complete &= more is not None
            if is_complete:
                values += more or ()
            else:
                self.heap.escape(value)
        return tuple(values), is_complete

    def _sequence(self, node: ast.expr, elements: list[ast.expr], frame: Frame) -> Value:
        values, is_complete = self._spread(elements, frame)
        result = (
            self._list(values, node) if isinstance(node, ast.List) else standard.sequence(values)
        )
        if not (result and is_complete):
            self.heap.escape(one(Items(values)))
        return result if is_complete else UNKNOWN

    def _list(self, values: tuple[Value, ...], site: ast.AST) -> Value:
        return self._unless_changed(standard.sequence(values, site))

    def _unless_changed(self, value: Value) -> Value:
        items = only(value, Items)
        return UNKNOWN if items and items.site in self.heap.escaped else value

    def _subscript(self, owner: Value, index: Value) -> Value:
        array = only(owner, Array)
        if array and array.shape and literal(index, int) is not None:
            return one(Array(array.dtype, array.shape[1:]))
        return standard.subscripted(owner, index)

    def _choice(self, test: Value, then: ast.expr, otherwise: ast.expr, frame: Frame) -> Value:
        if (holds := standard.truth(test)) is not None:
            return self.value(then if holds else otherwise, frame)
        inner = replace(frame, is_conditional=True)
        return join([self.value(then, inner), self.value(otherwise, inner)])


def _forwards(call: ast.Call, frame: Frame) -> bool:
    """Whether a wrapper only hands on what its caller gave, so that a fault is the caller's."""
    match call:
        case ast.Call(args=[*_, ast.Starred(ast.Name(name))]) | ast.Call(
            ast.Attribute(attr="set_arg"), [_, ast.Name(name)]
        ) if frame.function:
            return any(each.arg == name for each in frame.function.parameters)
    return False
