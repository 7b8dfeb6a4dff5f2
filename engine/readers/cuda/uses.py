"""Which variables a host function may change, and where."""

import re
from collections import Counter
from collections.abc import Set
from typing import Final, Literal, TypeAlias

from kernvet.engine.readers.opencl_c import libclang as clang
from kernvet.engine.readers.opencl_c.bodies import stack_for
from kernvet.engine.readers.opencl_c.libclang import Cursor, Node
from kernvet.engine.readers.opencl_c.syntax import Syntax, Unexposed, is_object, tree_of

_Use: TypeAlias = Literal["read", "assign", "escape"]

_WORD: Final = re.compile(rb"(?<![.\w])\w+")
_FORWARDERS: Final = ("forward", "move")


class Uses:
    """A variable is known by its declaration. The tree has the bodies of lambdas too."""

    def __init__(self, definition: Cursor) -> None:
        self.root, self.size, _ = tree_of(definition)
        self.escaped: set[int] = set()
        """Those that may change at any time: through their address, or in a lambda."""
        self._assignments: list[int] = []
        self._assigned_by: dict[int, set[int]] = {}
        self._counts: Counter[int] = Counter()
        self._variables: list[Cursor] = []
        with stack_for(self.size):
            self._visit(self.root, "escape", is_in_lambda=False)
        self.assigned: Set[int] = set(self._assignments)

    def assigned_by(self, statement: Syntax) -> Set[int]:
        """It must be one of a block's own statements."""
        return self._assigned_by.get(id(statement), frozenset())

    def distrust_dropped(self, text: bytes) -> None:
        """After an error, the text may name a variable more often than the tree does."""
        namesakes: dict[bytes, list[int]] = {}
        for variable in self._variables:
            if not clang.is_const(clang.type_of(variable)):
                key = variable.declaration
                namesakes.setdefault(clang.name(variable).encode(), []).append(key)
        written = Counter(_WORD.findall(text))
        for name, keys in namesakes.items():
            if written[name] > sum(self._counts[key] + 1 for key in keys):
                self.escaped.update(keys)

    def _visit(self, node: Syntax, use: _Use, is_in_lambda: bool) -> None:
        kind = node.kind
        if kind == Node.REFERENCE:
            self._counts[key := clang.referenced(node.cursor).declaration] += 1
            if use == "assign" and not is_in_lambda:
                self._assignments.append(key)
            elif use != "read":
                self.escaped.add(key)
        elif kind in (Node.VARIABLE, Node.PARAMETER):
            self._variables.append(node.cursor)
        elif kind == Node.LAMBDA:
            body = tree_of(node.cursor)
            node.children.extend(body.root.children)
            self.size += body.size
            with stack_for(body.size):
                self._visit_children(node, use, is_in_lambda=True)
            return
        self._visit_children(node, use, is_in_lambda)

    def _visit_children(self, node: Syntax, use: _Use, is_in_lambda: bool) -> None:
        for index, child in enumerate(node.children):
            before = len(self._assignments)
            self._visit(child, _use_by(node, index, use), is_in_lambda)
            if node.kind == Node.BLOCK and len(self._assignments) > before:
                self._assigned_by[id(child)] = set(self._assignments[before:])


def is_forwarding(call: Syntax) -> bool:
    """Whether it is `std::forward` or `std::move`, which give the object that they are given."""
    if len(call.children) != 2 or not is_object(call):
        return False
    callee = clang.referenced(call.cursor)
    return clang.name(callee) in _FORWARDERS and bool(
        clang.is_in_system_header(clang.location(callee))
    )


def operator_of(node: Syntax) -> str:
    if node.kind == Node.UNARY:
        return clang.unary_spelling(clang.unary_operator(node.cursor))
    return clang.binary_spelling(clang.binary_operator(node.cursor))


def _use_by(parent: Syntax, index: int, outer: _Use) -> _Use:
    kind, child = parent.kind, parent.children[index]
    if kind == Unexposed.IMPLICIT:
        is_read = not is_object(parent) or clang.is_const(clang.type_of(parent.cursor))
        return "read" if is_read else outer
    if not child.is_expression:
        return "escape"
    if kind in (Node.MEMBER, Node.CONDITIONAL) or (kind == Node.CALL and is_forwarding(parent)):
        return outer
    if kind in (Node.BINARY, Node.COMPOUND_ASSIGNMENT) and not index:
        return "assign"
    if kind == Node.UNARY and operator_of(parent) in ("++", "--"):
        return "assign"
    return "read" if clang.is_const(clang.type_of(child.cursor)) else "escape"
