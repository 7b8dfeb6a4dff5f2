"""The parts of C++ expressions, for the host's code and the device's."""

from typing import Final

from kernvet.engine.readers.opencl_c import libclang as clang
from kernvet.engine.readers.opencl_c.libclang import Node
from kernvet.engine.readers.opencl_c.syntax import Syntax, Unexposed

CASTS: Final = (
    *(Node.CAST, Node.STATIC_CAST, Node.REINTERPRET_CAST, Node.CONST_CAST, Node.FUNCTIONAL_CAST),
)


def as_written(node: Syntax) -> Syntax:
    """Without its implicit conversions."""
    while node.kind == Unexposed.IMPLICIT:
        node = node.children[0]
    return node


def without_casts(node: Syntax) -> Syntax:
    while node.kind in (Unexposed.IMPLICIT, *CASTS):
        node = node.children[-1]
    return node


def arguments_of(call: Syntax) -> list[Syntax]:
    """Not of an operator, whose first operand comes before the callee."""
    return call.children[len(call.children) - max(clang.argument_count(call.cursor), 0) :]
