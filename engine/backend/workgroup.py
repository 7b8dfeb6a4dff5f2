"""What the work-items of a group do together, with no more than barriers and local memory."""

from functools import reduce

from kernvet.engine.backend import flow
from kernvet.engine.backend.lowering import Lowering, as_scalar
from kernvet.engine.backend.memory import load, store, variable
from kernvet.engine.backend.values import WORD, Scalar, Storage
from kernvet.engine.ir.types import Type


def synchronise(code: Lowering, *memories: str) -> None:
    """A barrier, which orders local memory and any others named."""
    scope = code.enumerant("Scope", "Workgroup")
    semantics = code.enumerant("MemorySemantics", code.barrier_order, "WorkgroupMemory", *memories)
    code.emit("OpControlBarrier", scope, scope, semantics)


def scratch(code: Lowering, purpose: str, type_: Type, slots: int) -> Storage:
    """Local memory that all ops of one purpose share."""
    key = purpose, type_.spelling, slots
    if key not in code.own:
        code.own[key] = variable(code, "Workgroup", type_, slots)
    return code.elements(code.own[key], "Workgroup", type_)


def place_in_group(code: Lowering) -> tuple[Scalar, Scalar]:
    """The work-item's number in its group, and the group's size."""
    return _place(code, "LocalInvocationId", "WorkgroupSize")


def place_in_grid(code: Lowering) -> tuple[Scalar, Scalar]:
    """The group's number, and how many groups there are."""
    return _place(code, "WorkgroupId", "NumWorkgroups")


def _place(code: Lowering, id_: str, size: str) -> tuple[Scalar, Scalar]:
    sizes, own = [code.built_in(size, axis) for axis in range(3)], code.index(0)
    for axis in 2, 1, 0:
        if sizes[axis].known != 1:
            own = code.add(code.multiply(own, sizes[axis]), code.built_in(id_, axis))
    return own, reduce(code.multiply, sizes)


def any_in_group(code: Lowering, condition: Scalar) -> Scalar:
    flag, at = scratch(code, "vote", WORD, 1), code.index(0)
    no, yes = code.constant(0, WORD), code.constant(1, WORD)
    is_first = code.test("OpIEqual", place_in_group(code)[0], at)
    synchronise(code)
    flow.only_if(code, is_first, lambda: store(code, flag, at, no))
    synchronise(code)
    flow.only_if(code, condition, lambda: store(code, flag, at, yes))
    synchronise(code)
    return code.test("OpIEqual", as_scalar(load(code, flag, at)), yes)
