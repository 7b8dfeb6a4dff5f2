"""`scf.forall`. Its mapping, if it has one, spreads its iterations over work-items or groups."""

from collections.abc import Sequence
from functools import reduce
from typing import Final

from kernvet.engine.backend import lockstep
from kernvet.engine.backend.arithmetic import operate
from kernvet.engine.backend.flow import Values
from kernvet.engine.backend.lowering import Lowering
from kernvet.engine.backend.registry import lowers
from kernvet.engine.backend.values import Scalar, Unsupported
from kernvet.engine.backend.workgroup import place_in_grid, place_in_group, synchronise
from kernvet.engine.ir.attributes import Tagged
from kernvet.engine.ir.decoding import integers, merged, segments
from kernvet.engine.ir.program import Op

_BOUNDS: Final = ("staticLowerBound", "staticUpperBound", "staticStep")
_PLACES: Final = {"#gpu.thread": place_in_group, "#gpu.block": place_in_grid}


@lowers("scf.forall", "x*>", " ".join(["mapping", *_BOUNDS]), regions=1)
def _forall(code: Lowering, op: Op, *operands: Scalar) -> Values:
    starts, stops, steps = (
        merged(integers(op, key), dynamic, code.index)
        for key, dynamic in zip(_BOUNDS, segments(op, operands, 4), strict=False)
    )
    if not len(starts) == len(stops) == len(steps):
        raise Unsupported("it needs two bounds and a step for each dimension")
    bounds = list(zip(starts, stops, steps, strict=True))
    if op.attrs.get("mapping"):
        _spread(code, op, bounds)
        return []
    return lockstep.nest(code, bounds, lambda counters, _: _body(code, op, counters))


def _body(code: Lowering, op: Op, counters: Sequence[Scalar]) -> None:
    code.region(op.regions[0], counters, "scf.forall.in_parallel")


def _mapping(op: Op, rank: int) -> tuple[str, list[int]]:
    """What runs the iterations, and the dimensions from the fastest to the slowest."""
    listed = op.attrs["mapping"]
    tags = [tag for tag in listed if isinstance(tag, Tagged)] if isinstance(listed, tuple) else []
    if len(tags) != rank or {tag.name for tag in tags} not in [{name} for name in _PLACES]:
        raise Unsupported(f"its mapping must give each dimension a {' or each a '.join(_PLACES)}")
    return tags[0].name, sorted(range(rank), key=lambda dimension: tags[dimension].body or "")


def _spread(code: Lowering, op: Op, bounds: Sequence[Sequence[Scalar]]) -> None:
    """The iterations are dealt out in turn, so a launch of any size runs each of them once."""
    (workers, order), outer = _mapping(op, len(bounds)), code.spread_over
    if outer & {workers, "#gpu.thread"}:
        raise Unsupported(f"it cannot map to {workers} inside a loop that maps to {max(outer)}")
    trips = [_trips(code, *triple) for triple in bounds]

    def iteration(number: Scalar, _: Values) -> None:
        counters = {}
        for dimension in order:
            (start, _stop, step), count = bounds[dimension], trips[dimension]
            # An inactive work-item comes here in lockstep even if there are no iterations.
            count = count if count.known else operate(code, "maxsi", count, code.index(1))
            counters[dimension] = code.add(
                start, code.multiply(operate(code, "remui", number, count), step)
            )
            number = operate(code, "divui", number, count)
        _body(code, op, [counters[dimension] for dimension in range(len(bounds))])

    own, size = _PLACES[workers](code)
    code.spread_over = outer | {workers}
    lockstep.count(code, [own, reduce(code.multiply, trips), size], iteration)
    code.spread_over = outer
    if workers == "#gpu.thread":
        synchronise(code, code.global_memory)


def _trips(code: Lowering, start: Scalar, stop: Scalar, step: Scalar) -> Scalar:
    if start.known is not None and stop.known is not None and step.known and step.known > 0:
        return code.index(len(range(start.known, stop.known, step.known)))
    length = operate(code, "maxsi", operate(code, "subi", stop, start), code.index(0))
    return operate(code, "ceildivui", length, operate(code, "maxsi", step, code.index(1)))
