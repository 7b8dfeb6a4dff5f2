"""The `scf` dialect."""

from collections.abc import Sequence
from functools import partial

from kernvet.engine.backend import lockstep
from kernvet.engine.backend.dialects.cf import any_region
from kernvet.engine.backend.flow import Values
from kernvet.engine.backend.lowering import Lowering, as_scalar, blaming, only_block
from kernvet.engine.backend.registry import lowers
from kernvet.engine.backend.values import BOOL, INDEX, Scalar, Unsupported, Value, expect_types
from kernvet.engine.ir.decoding import integers, segments
from kernvet.engine.ir.program import Op


@lowers("scf.if", "b>.*", regions=2)
def _if(code: Lowering, op: Op, condition: Scalar) -> Values:
    then, otherwise = (partial(code.region, region, (), "scf.yield") for region in op.regions)
    return lockstep.choose(code, condition, then, otherwise, op.result_types)


# A loop that was an `affine.for` may have kept its attributes, which now mean nothing.
@lowers("scf.for", "[ix]{3}.*>.*", "unsignedCmp lowerBoundMap upperBoundMap step", regions=1)
def _for(code: Lowering, op: Op, start: Scalar, stop: Scalar, step: Scalar, *rest: Value) -> Values:
    def body(counter: Scalar, carried: Values) -> Values:
        return code.region(op.regions[0], [counter, *carried], "scf.yield")

    below = "OpULessThan" if "unsignedCmp" in op.attrs else "OpSLessThan"
    return lockstep.count(code, [start, stop, step], body, rest, below)


@lowers("scf.while", ".*>.*", regions=2)
def _while(code: Lowering, op: Op, *initial: Value) -> Values:
    def test(carried: Values) -> tuple[Scalar, Values]:
        given = code.region(op.regions[0], carried, "scf.condition")
        expect_types(given, [BOOL, *op.result_types])
        return as_scalar(given[0]), given[1:]

    def body(passed: Values) -> Values:
        return code.region(op.regions[1], passed, "scf.yield")

    return lockstep.loop(code, initial, test, body, op.result_types)


@lowers("scf.execute_region", ">.*", regions=1)
def _execute_region(code: Lowering, op: Op) -> Values:
    return any_region(code, op.regions[0], (), "scf.yield", op.result_types)


@lowers("scf.index_switch", "x>.*", "cases", regions=None)
def _index_switch(code: Lowering, op: Op, selector: Scalar) -> Values:
    cases = integers(op, "cases")
    if len(op.regions) != len(set(cases)) + 1 or len(op.regions) != len(cases) + 1:
        raise Unsupported("it needs a default region, and one for each of its distinct cases")
    default, *arms = (partial(code.region, region, (), "scf.yield") for region in op.regions)
    return lockstep.switch(
        code, selector, dict(zip(cases, arms, strict=True)), default, op.result_types
    )


@lowers("scf.parallel", "xxx.*>.*", "mapping", regions=1)
def _parallel(code: Lowering, op: Op, *operands: Value) -> Values:
    """One work-item runs all the iterations, in order."""
    *bounds, initial = segments(op, operands, 4)
    for listed in bounds:
        expect_types(listed, [INDEX] * len(bounds[0]))

    def body(counters: Sequence[Scalar], carried: Values) -> Values:
        with code.scope():
            last = code.body(only_block(op.regions[0]), counters, "scf.reduce")
            return _reduced(code, last, carried) if last else ()

    dimensions = [list(map(as_scalar, triple)) for triple in zip(*bounds, strict=True)]
    return lockstep.nest(code, dimensions, body, initial)


def _reduced(code: Lowering, op: Op, carried: Values) -> Values:
    with blaming(op):
        if not len(op.regions) == len(op.operands) == len(carried):
            raise Unsupported("it needs an operand and a region for each result of the loop")
        return [
            value
            for region, *pair in zip(op.regions, carried, code.operands(op), strict=True)
            for value in code.region(region, pair, "scf.reduce.return")
        ]
