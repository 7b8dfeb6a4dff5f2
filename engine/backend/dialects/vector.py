"""The `vector` ops that make and rearrange lanes. Lanes are values, so most emit nothing."""

from collections.abc import Sequence
from functools import partial, reduce
from math import prod
from operator import add

from kernvet.engine.backend.arithmetic import both, compare_integers, operate
from kernvet.engine.backend.flow import Values
from kernvet.engine.backend.lowering import Lowering
from kernvet.engine.backend.registry import lowers
from kernvet.engine.backend.values import (
    BOOL,
    Index,
    Scalar,
    Unsupported,
    Vector,
    every_index,
    expect_shape,
    expect_types,
    extents,
    from_lanes,
    generated,
    integer_type,
    lane_count,
    lane_type,
    lanes_of,
    unsupported_type,
)
from kernvet.engine.ir.decoding import integers, merged, permutation
from kernvet.engine.ir.enumerations import DYNAMIC
from kernvet.engine.ir.program import Op


def _result(op: Op, lanes: Sequence[Scalar]) -> Values:
    return [Vector(op.result_types[0], lanes)]


def _chunks(lanes: Sequence[Scalar], size: int) -> list[Sequence[Scalar]]:
    return [lanes[start : start + size] for start in range(0, len(lanes), size)]


@lowers("vector.broadcast vector.splat", "[bixfv]>v")
def _broadcast(code: Lowering, op: Op, source: Scalar | Vector) -> Values:
    [type_] = op.result_types
    if isinstance(source, Scalar):
        return _result(op, [source] * lane_count(type_))
    shape = source.shape
    added = len(extents(type_)) - len(shape)
    if added < 0 or any(
        s not in (1, w) for s, w in zip(shape, extents(type_)[added:], strict=True)
    ):
        raise Unsupported(f"{source.type.spelling} does not stretch to {type_.spelling}")

    def lane(index: Index) -> Scalar:
        return source.at([entry % size for entry, size in zip(index[added:], shape, strict=True)])

    return [generated(type_, lane)]


@lowers("vector.shape_cast", "v>v")
def _shape_cast(code: Lowering, op: Op, source: Vector) -> Values:
    return _result(op, source.lanes)


@lowers("vector.transpose", "v>v", "permutation")
def _transpose(code: Lowering, op: Op, source: Vector) -> Values:
    order = permutation(op, "permutation", len(source.shape))
    expect_shape(op.result_types[0], [source.shape[axis] for axis in order])
    inverse = sorted(range(len(order)), key=order.__getitem__)
    return [generated(op.result_types[0], lambda index: source.at([index[a] for a in inverse]))]


@lowers("vector.from_elements", "[bixf]+>v")
def _from_elements(code: Lowering, op: Op, *lanes: Scalar) -> Values:
    return _result(op, lanes)


@lowers("vector.to_elements", "v>[bixf]+")
def _to_elements(code: Lowering, op: Op, source: Vector) -> Values:
    return source.lanes


@lowers("vector.step", ">v")
def _step(code: Lowering, op: Op) -> Values:
    [type_] = op.result_types
    if lane_type(type_).kind not in ("int", "index"):
        raise unsupported_type(type_, " here: its lanes must be integers")
    return _result(op, [code.constant(n, lane_type(type_)) for n in range(lane_count(type_))])


def below(code: Lowering, count: int, bound: Scalar) -> list[Scalar]:
    """Whether each of the first numbers is less than a bound."""
    if bound.known is not None:
        return [code.constant(number < bound.known, BOOL) for number in range(count)]
    return [compare_integers(code, "slt", code.index(number), bound) for number in range(count)]


@lowers("vector.create_mask", "x+>v")
def _create_mask(code: Lowering, op: Op, *bounds: Scalar) -> Values:
    shape = extents(op.result_types[0]) or (1,)
    if len(bounds) != len(shape):
        raise Unsupported("it needs one bound a dimension")
    lanes = [code.constant(1, BOOL)]
    for inside in map(partial(below, code), shape, bounds):
        lanes = [both(code, outer, inner) for outer in lanes for inner in inside]
    return _result(op, lanes)


@lowers("vector.constant_mask", ">v", "mask_dim_sizes")
def _constant_mask(code: Lowering, op: Op) -> Values:
    return _create_mask(code, op, *map(code.index, integers(op, "mask_dim_sizes")))


def _part(code: Lowering, op: Op, whole: Vector, dynamic: Sequence[Scalar]) -> tuple[Scalar, Index]:
    """The number of the part at a position, and its shape. That at -1 is poison, so any serves."""
    static, number = integers(op, "static_position"), code.index(0)
    if len(static) > len(whole.shape):
        raise Unsupported("it has more positions than dimensions")
    for stated, at, size in zip(
        static, merged(static, dynamic, code.index), whole.shape, strict=False
    ):
        if stated != DYNAMIC and not -1 <= stated < size:
            raise Unsupported(f"{whole.type.spelling} has no lane {stated}")
        number = code.add(code.multiply(number, code.index(size)), at)
    return number, whole.shape[len(static) :]


@lowers("vector.extract", "vx*>[bixfv]", "static_position")
def _extract(code: Lowering, op: Op, source: Vector, *dynamic: Scalar) -> Values:
    [type_], (number, shape) = op.result_types, _part(code, op, source, dynamic)
    expect_shape(type_, shape)
    size = prod(shape)
    return [from_lanes(type_, [code.pick(number, source.lanes[n::size]) for n in range(size)])]


@lowers("vector.insert", "[bixfv]vx*>v", "static_position")
def _insert(
    code: Lowering, op: Op, value: Scalar | Vector, target: Vector, *dynamic: Scalar
) -> Values:
    at, shape = _part(code, op, target, dynamic)
    expect_shape(value.type, shape)
    expect_types(lanes_of(value)[:1], [lane_type(target.type)])
    lanes: list[Scalar] = []
    for number, old in enumerate(_chunks(target.lanes, prod(shape))):
        if at.known is None:
            is_here = code.test("OpIEqual", at, code.index(number))
            lanes += map(partial(code.select, is_here), lanes_of(value), old)
        else:
            lanes += lanes_of(value) if at.known == number else old
    return _result(op, lanes)


@lowers("vector.shuffle", "vv>v", "mask")
def _shuffle(code: Lowering, op: Op, first: Vector, second: Vector) -> Values:
    inner, mask = first.shape[1:], integers(op, "mask")
    expect_shape(second.type, [*second.shape[:1], *inner])
    rows = _chunks([*first.lanes, *second.lanes], prod(inner))
    if not all(-1 <= number < len(rows) for number in mask):
        raise Unsupported("its mask names a lane that is not there")
    return _result(op, [lane for number in mask for lane in rows[number]])


@lowers("vector.interleave", "vv>v")
def _interleave(code: Lowering, op: Op, even: Vector, odd: Vector) -> Values:
    expect_types([odd], [even.type])
    return _result(op, [lane for pair in zip(even.lanes, odd.lanes, strict=True) for lane in pair])


@lowers("vector.deinterleave", "v>vv")
def _deinterleave(code: Lowering, op: Op, source: Vector) -> Values:
    return [Vector(type_, source.lanes[start::2]) for start, type_ in enumerate(op.result_types)]


def _slice(op: Op, whole: Vector, shape: Sequence[int]) -> list[Index]:
    """The indices of a box of lanes. Its offsets count from the outermost dimension."""
    offsets = integers(op, "offsets")
    offsets += [0] * (len(shape) - len(offsets))
    fits = len(offsets) == len(shape) == len(whole.shape) and all(
        0 <= start < start + size <= limit
        for start, size, limit in zip(offsets, shape, whole.shape, strict=True)
    )
    if not fits or set(integers(op, "strides")) - {1}:
        raise Unsupported(f"its slice is not a box of lanes of {whole.type.spelling}")
    return [tuple(map(add, index, offsets)) for index in every_index(shape)]


@lowers("vector.extract_strided_slice", "v>v", "offsets sizes strides")
def _extract_slice(code: Lowering, op: Op, source: Vector) -> Values:
    sizes = integers(op, "sizes")
    expect_shape(op.result_types[0], shape := [*sizes, *source.shape[len(sizes) :]])
    return _result(op, list(map(source.at, _slice(op, source, shape))))


@lowers("vector.insert_strided_slice", "vv>v", "offsets strides")
def _insert_slice(code: Lowering, op: Op, part: Vector, target: Vector) -> Values:
    shape = [1] * (len(target.shape) - len(part.shape)) + list(part.shape)
    new = dict(zip(_slice(op, target, shape), part.lanes, strict=True))
    return [generated(target.type, lambda index: new.get(index) or target.at(index))]


@lowers("vector.bitcast", "v>v")
def _bitcast(code: Lowering, op: Op, source: Vector) -> Values:
    """The first lane holds the lowest bits."""
    [type_] = op.result_types
    code.type(new := lane_type(type_))
    before, after = code.bits(lane_type(source.type)), code.bits(new)
    if before * len(source.lanes) != after * lane_count(type_):
        raise Unsupported("its operand and its result differ in size")
    old, bits = [code.bitcast(x, integer_type(before)) for x in source.lanes], integer_type(after)

    def shifted(name: str, value: Scalar, by: int) -> Scalar:
        return operate(code, name, value, code.constant(by, value.type)) if by > 0 else value

    def lane(start: int) -> Scalar:
        parts = []
        for number in range(start // before, (start + after - 1) // before + 1):
            lead = number * before - start
            parts.append(
                shifted("shli", code.resize(shifted("shrui", old[number], -lead), bits), lead)
            )
        return code.bitcast(reduce(partial(operate, code, "ori"), parts), new)

    return _result(op, [lane(number * after) for number in range(lane_count(type_))])
