"""Lowers lambdas. A closure is a struct with a member for each capture."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any, ClassVar, Final, NamedTuple

from kernvet.engine.ir.body import Instruction, Opcode
from kernvet.engine.ir.types import UNKNOWN, Member, Type
from kernvet.engine.readers.cuda.objects import Objects
from kernvet.engine.readers.cuda.types import is_reference
from kernvet.engine.readers.opencl_c import libclang as clang
from kernvet.engine.readers.opencl_c.expressions import Operand, target_of
from kernvet.engine.readers.opencl_c.libclang import ClangType, Cursor, Location, Node
from kernvet.engine.readers.opencl_c.syntax import Syntax, Tree

_NAME: Final = re.compile(rb"\w+")
_EXPLICIT_CAPTURE: Final = 50
"""`CXCursor_VariableRef`."""


class _Capture(NamedTuple):
    name: str
    member: Member
    is_by_reference: bool


class Lambdas(Objects):
    def function(self, tree: Tree, errors: Sequence[Location]) -> None:
        if _has_lambda(tree.root):  # It may assign any parameter.
            tree.addressed.update(p.declaration for p in clang.arguments(tree.root.cursor))
        super().function(tree, errors)

    def _captures(self, closure: ClangType) -> Iterator[_Capture]:
        """The members have no names, but each stands where its variable is first named."""
        type_ = self.types.of(closure)
        self.types.finish()
        for field, member in zip(clang.fields(closure), type_.members, strict=False):
            yield _Capture(_word_at(field), member, is_reference(clang.type_of(field)))

    # In a lambda

    @cached_property
    def _own_captures(self) -> dict[str, _Capture]:
        if not self._is_lambda:
            return {}
        captures = self._captures(clang.type_of(clang.scope_of(self._cursor)))
        return {each.name: each for each in captures if each.member.offset != UNKNOWN}

    def _captured(self, node: Syntax, declaration: Cursor) -> Operand | None:
        capture = self._own_captures.get(clang.name(declaration))
        if capture is None or declaration.kind not in (Node.VARIABLE, Node.PARAMETER):
            return None
        op = self.emit.begin("cl.member", node.cursor, {"member": capture.name})
        closure = self.emit.body.params[0]
        part = self._designate(op, (closure,), self.memory.member(closure, capture.member))
        return target_of(self._read(node, part)) if capture.is_by_reference else part

    # Where it is written

    def _lambda(self, node: Syntax, type_: Type) -> Instruction:
        """A capture of `this`, or one with an initializer, is not understood."""
        captures = list(self._captures(clang.type_of(node.cursor)))
        if not captures:
            return self.emit.add(Opcode.PURE, (), type_)
        variables = self._capturable(node.cursor)
        if not all(capture.name in variables for capture in captures):
            return self.unknown(node, type_)
        op, values = self.emit.begin("cl.init", node.cursor), []
        for name, member, is_by_reference in captures:
            source = self._in_memory(self._variable_named(node, variables[name]))
            value = source.pointer if is_by_reference else self._read(node, source)
            values.append(self.arithmetic.convert(value, member.type))
        return self.emit.result(op, values, self.emit.add(Opcode.COMPOSE, values, type_))

    def _capturable(self, lambda_: Cursor) -> dict[str, Cursor]:
        """By name, the variables from around the lambda that it names."""
        found = {
            clang.name(variable): variable
            for variable in _named_in(lambda_)
            if variable.declaration in self.named or clang.name(variable) in self._own_captures
        }
        for capture in clang.children(lambda_):
            if capture.kind == _EXPLICIT_CAPTURE:
                variable = clang.referenced(capture)
                if clang.location(variable).encoding == clang.location(capture).encoding:
                    found.pop(clang.name(variable), None)
                elif variable.declaration in self.named:
                    found[clang.name(variable)] = variable
        return found

    EXPRESSIONS: ClassVar[dict[int, Callable[[Any, Syntax, Type], Operand]]] = {
        **Objects.EXPRESSIONS,
        Node.LAMBDA: _lambda,
    }


def _word_at(cursor: Cursor) -> str:
    """As it is spelt, which may be in a macro."""
    for file, offset in [*clang.offsets(clang.location(cursor))][-1:]:
        if word := _NAME.match(clang.contents(cursor.unit, file), offset):
            return word[0].decode()
    return ""


def _has_lambda(root: Syntax) -> bool:
    nodes = [root]
    for node in nodes:
        if node.kind == Node.LAMBDA:
            return True
        nodes += node.children
    return False


def _named_in(lambda_: Cursor) -> Iterator[Cursor]:
    """The variables that are not static, also in the lambdas within it."""
    for node in clang.evaluated_nodes(lambda_, (Node.REFERENCE, Node.LAMBDA)):
        if node.kind == Node.LAMBDA:
            yield from _named_in(node)
        elif clang.is_static(named := clang.referenced(node)) == 0:
            yield named
