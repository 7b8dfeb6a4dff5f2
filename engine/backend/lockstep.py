"""Control flow that a whole work-group goes through together, each work-item under a mask.

Sub-groups exchange values through local memory, which takes barriers; yet a kernel may have only
some of its sub-groups do so. So a branch or loop around such an op is taken by all work-items,
and what those that should not be there would do is masked off. Outside lockstep, each function
here is its namesake in `flow`.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial, reduce
from typing import Final

from kernvet.engine.backend import flow
from kernvet.engine.backend.arithmetic import both, compare_integers, operate
from kernvet.engine.backend.flow import Arm, Values
from kernvet.engine.backend.lowering import Lowering, as_scalar
from kernvet.engine.backend.values import (
    BOOL,
    MemRef,
    Scalar,
    Unsupported,
    Value,
    expect_types,
    from_lanes,
    lanes_of,
)
from kernvet.engine.backend.workgroup import any_in_group
from kernvet.engine.ir.program import Op
from kernvet.engine.ir.types import Type

EXCHANGES: Final = frozenset(
    {"gpu.rotate", "gpu.shuffle", "gpu.subgroup_broadcast", "gpu.subgroup_reduce"}
)
_MAY_TRAP: Final = ("div", "rem", "affine.", "func.", "cf.", "gpu.printf")
_NO_MEMREFS: Final = "a memref cannot depend on a branch or loop that is taken in lockstep"


@dataclass(frozen=True, slots=True)
class _Mask:
    code: Lowering
    is_active: Scalar

    def guard(self, op: Op, lower: Callable[[], Values]) -> Values:
        code = self.code
        if any(each.name in EXCHANGES for each in code.compilation.reached(op)):
            return lower()
        with masked(code, None):
            if self.is_active.known or _is_harmless(code, op):
                return lower()
            others = zeros(code, op.result_types)
            return flow.choose(code, self.is_active, lower, lambda: others, op.result_types)


def _is_harmless(code: Lowering, op: Op) -> bool:
    """Whether an inactive work-item may run it, on whatever values it has."""
    if op.name == "gpu.barrier":
        # A structured target also masks `cf` blocks that only part of the group has entered.
        return not code.is_structured
    if op.regions or any(part in op.name for part in _MAY_TRAP):
        return False
    takes, gives = (
        any(t.kind == "memref" for t in side) for side in (op.operand_types, op.result_types)
    )
    return gives or not takes or op.name == "memref.dim"


def zeros(code: Lowering, types: Sequence[Type]) -> Values:
    if any(type_.kind == "memref" for type_ in types):
        raise Unsupported(_NO_MEMREFS)
    return list(map(code.zero, types))


@contextmanager
def masked(code: Lowering, is_active: Scalar | None) -> Iterator[None]:
    """With `None`, lockstep is left for a while."""
    outer, code.mask = code.mask, _Mask(code, is_active) if is_active else None
    yield
    code.mask = outer


def activity(code: Lowering) -> Scalar:
    return code.mask.is_active if code.mask else code.constant(1, BOOL)


def selected(code: Lowering, condition: Scalar, chosen: Values, others: Values) -> list[Value]:
    def one(value: Value, other: Value) -> Value:
        if isinstance(value, MemRef) or isinstance(other, MemRef):
            raise Unsupported(_NO_MEMREFS)
        lanes = map(partial(code.select, condition), lanes_of(value), lanes_of(other))
        return from_lanes(value.type, list(lanes))

    expect_types(chosen, [other.type for other in others])
    return list(map(one, chosen, others))


def case_conditions(code: Lowering, selector: Scalar, cases: Sequence[int]) -> list[Scalar]:
    """That of the default comes first."""
    matches = [
        compare_integers(code, "eq", selector, code.constant(c, selector.type)) for c in cases
    ]
    has_match = reduce(partial(operate, code, "ori"), matches, code.constant(0, BOOL))
    return [code.test("OpLogicalNot", has_match), *matches]


def _in_turn(
    code: Lowering, conditions: Sequence[Scalar], arms: Sequence[Arm], types: Sequence[Type]
) -> Values:
    results = zeros(code, types)
    for condition, arm in zip(conditions, arms, strict=True):
        with masked(code, both(code, activity(code), condition)):
            results = selected(code, condition, arm() or (), results)
    return results


def choose(
    code: Lowering, condition: Scalar, then: Arm, otherwise: Arm, types: Sequence[Type]
) -> Values:
    if not code.mask:
        return flow.choose(code, condition, then, otherwise, types)
    return _in_turn(
        code, [condition, code.test("OpLogicalNot", condition)], [then, otherwise], types
    )


def switch(
    code: Lowering, selector: Scalar, cases: Mapping[int, Arm], default: Arm, types: Sequence[Type]
) -> Values:
    if not code.mask:
        return flow.switch(code, selector, cases, default, types)
    return _in_turn(
        code, case_conditions(code, selector, list(cases)), [default, *cases.values()], types
    )


def loop(
    code: Lowering,
    initial: Values,
    test: Callable[[Values], tuple[Scalar, Values]],
    body: Callable[[Values], Values],
    types: Sequence[Type] | None = None,
) -> Values:
    """It turns while any work-item is active. `types` are those that `test` passes on."""
    if not code.mask:
        return flow.loop(code, initial, test, body)
    end = 1 + len(initial)

    def test_all(state: Values) -> tuple[Scalar, Values]:
        with masked(code, was_active := as_scalar(state[0])):
            goes_on, passed = test(state[1:end])
        kept = selected(code, was_active, passed, state[end:])
        is_active = both(code, was_active, goes_on)
        return any_in_group(code, is_active), [is_active, *kept]

    def turn_all(state: Values) -> Values:
        with masked(code, as_scalar(state[0])):
            return [state[0], *body(state[1:]), *state[1:]]

    kept = zeros(code, [value.type for value in initial] if types is None else types)
    return flow.loop(code, [activity(code), *initial, *kept], test_all, turn_all)[1:]


def count(
    code: Lowering,
    bounds: Sequence[Scalar],
    body: Callable[[Scalar, Values], Values | None],
    initial: Values = (),
    below: str = "OpSLessThan",
) -> Values:
    is_uniform = all(bound.known is not None for bound in bounds)
    return flow.count(code, bounds, body, initial, below, flow.loop if is_uniform else loop)


def nest(
    code: Lowering,
    bounds: Sequence[Sequence[Scalar]],
    body: Callable[[Sequence[Scalar], Values], Values | None],
    initial: Values = (),
    outer: Sequence[Scalar] = (),
) -> Values:
    """One counting loop a dimension, the first outermost."""
    if len(outer) == len(bounds):
        return body(outer, initial) or ()
    with code.scope():
        return count(
            code,
            bounds[len(outer)],
            lambda counter, carried: nest(code, bounds, body, carried, [*outer, counter]),
            initial,
        )
