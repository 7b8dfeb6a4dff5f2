"""Ops that do the same to a number as to each lane of a vector."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from kernvet.engine.backend.lowering import Lowering
from kernvet.engine.backend.registry import expect_signature, lowers
from kernvet.engine.backend.values import (
    Scalar,
    Unsupported,
    Vector,
    expect_types,
    from_lanes,
    lane_type,
    lanes_of,
)
from kernvet.engine.ir.program import Op

Lane = Callable[..., Scalar | Sequence[Scalar]]
"""Takes the lowering, the op and one lane of each operand, and gives one lane of each result."""
L = TypeVar("L", bound=Lane)


def elementwise(
    names: str | Iterable[str], signature: str, reads: str = "", is_uniform: bool = True
) -> Callable[[L], L]:
    """The signature is that of one lane. If uniform, all operands have one type."""

    def register(lane: L) -> L:
        @lowers(names, "[bixf]+>[bixf]+|v+>v+", reads)
        def lower(code: Lowering, op: Op, *operands: Scalar | Vector) -> list[Scalar | Vector]:
            taken = [lane_type(operand.type) for operand in operands]
            expect_signature(signature, taken, [lane_type(type_) for type_ in op.result_types])
            if is_uniform:
                expect_types(operands, [operands[0].type] * len(operands))
            for type_ in taken:
                code.type(type_)
            for type_ in (*(operand.type for operand in operands[1:]), *op.result_types):
                if type_.shape != operands[0].type.shape:
                    raise Unsupported("its operands and results differ in shape")
            columns = [lanes_of(operand) for operand in operands]
            rows = [lane(code, op, *row) for row in zip(*columns, strict=True)]
            results = zip(*([r] if isinstance(r, Scalar) else r for r in rows), strict=True)
            return list(map(from_lanes, op.result_types, results))

        return lane

    return register
