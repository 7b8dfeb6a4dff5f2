"""`vector.mask`, which hands its mask to the lowering of the op that it holds."""

from kernvet.engine.backend.flow import Values
from kernvet.engine.backend.lowering import Lowering, blaming, only_block
from kernvet.engine.backend.registry import lowers
from kernvet.engine.backend.values import (
    BOOL,
    Unsupported,
    Vector,
    expect_shape,
    expect_types,
)
from kernvet.engine.ir.program import Op

_MASKABLE = """vector.contract vector.gather vector.multi_reduction vector.outerproduct
    vector.reduction vector.transfer_read vector.transfer_write""".split()


@lowers("vector.mask", "vv?>.?", regions=1)
def _mask(code: Lowering, op: Op, mask: Vector, *fallback: Vector) -> Values:
    expect_types(mask.lanes[:1], [BOOL])
    held = [inner for inner in only_block(op.regions[0]).ops if inner.name != "vector.yield"]
    if len(held) > 1 or (held and held[0].name not in _MASKABLE):
        raise Unsupported("it must hold one op that can be masked")
    if held:
        with blaming(held[0]):
            results = code.results_of(held[0], mask=mask)
    else:
        results = code.region(op.regions[0], (), "vector.yield")
    if not fallback:
        return results
    [other] = fallback
    expect_types(results, [other.type])
    expect_shape(mask.type, other.shape)
    lanes = [lane for result in results if isinstance(result, Vector) for lane in result.lanes]
    return [Vector(other.type, list(map(code.select, mask.lanes, lanes, other.lanes)))]
