"""The `vector` dialect. What has several dimensions is not taken apart."""

from collections.abc import Callable
from functools import partial, reduce
from typing import Final

from kernvet.engine.ir.body import Instruction, Opcode
from kernvet.engine.ir.decoding import segments
from kernvet.engine.ir.program import Op
from kernvet.engine.ir.types import Type
from kernvet.engine.readers.mlir.body.arith import cast, pure
from kernvet.engine.readers.mlir.body.attributes import integers_in, items_in, map_in, mixed
from kernvet.engine.readers.mlir.body.control_flow import alternatives
from kernvet.engine.readers.mlir.body.layout import address, element_of, view_of
from kernvet.engine.readers.mlir.body.lowering import (
    Lowering,
    Values,
    as_index,
    lowers,
    result_type,
)

_MOST_LANES: Final = 64
_PURE: Final = """contract deinterleave extract_strided_slice fma
    insert_strided_slice interleave multi_reduction outerproduct reduction step transpose"""

lowers("vector.bitcast", "vector.shape_cast")(cast)
lowers(*(f"vector.{name}" for name in _PURE.split()), skimmed=True)(pure)


def _is_flat(type_: Type) -> bool:
    return len(type_.shape or ()) == 1 and 0 < (type_.count or 0) <= _MOST_LANES


@lowers("vector.broadcast", "vector.splat", "vector.from_elements")
def _compose(to: Lowering, op: Op, args: Values) -> Values:
    type_ = result_type(op)
    if not _is_flat(type_) or args[0].type.kind == "vector":
        return pure(to, op, args)
    return [to.compose([*args] * (type_.count or 0) if len(args) == 1 else args, type_)]


@lowers("vector.create_mask", "vector.constant_mask", skimmed=True)
def _mask(to: Lowering, op: Op, args: Values) -> Values:
    type_ = result_type(op)
    ends = args or integers_in(op.attrs.get("mask_dim_sizes", ()))
    if not _is_flat(type_) or len(ends) != 1:
        return pure(to, op, args)
    return [to.compose([to.compare("slt", lane, ends[0]) for lane in _lanes(type_)], type_)]


@lowers("vector.to_elements")
def _to_elements(to: Lowering, op: Op, args: Values) -> Values:
    return to.lanes(args[0]) if _is_flat(args[0].type) else pure(to, op, args)


@lowers("vector.extract")
def _extract(to: Lowering, op: Op, args: Values) -> Values:
    position = mixed(op.attrs["static_position"], iter(args[1:]))
    if not _is_flat(args[0].type) or len(position) != 1:
        return pure(to, op, args)
    return [to.add(Opcode.EXTRACT, (args[0], as_index(position[0])), result_type(op))]


@lowers("vector.insert")
def _insert(to: Lowering, op: Op, args: Values) -> Values:
    part, whole, *dynamic = args
    position = mixed(op.attrs["static_position"], iter(dynamic))
    if not _is_flat(whole.type) or len(position) != 1:
        return pure(to, op, args)
    return [to.add(Opcode.INSERT, (whole, as_index(position[0]), part), whole.type)]


@lowers("vector.shuffle")
def _shuffle(to: Lowering, op: Op, args: Values) -> Values:
    left, right = args
    if not _is_flat(left.type):
        return pure(to, op, args)
    return [to.shuffle(left, right, integers_in(op.attrs["mask"]), result_type(op))]


@lowers("vector.maskedload", "vector.maskedstore", "vector.gather", "vector.scatter")
def _masked(to: Lowering, op: Op, args: Values) -> Values:
    end = 1 + len(args[0].type.shape or ())
    return _as_builtin(to, op, args[0], args[1:end], args[end:])


def _as_builtin(to: Lowering, op: Op, source: Instruction, indices: Values, rest: Values) -> Values:
    """The first index may be out of bounds, so no step states an extent."""
    if source.type.kind == "tensor":
        return pure(to, op, [source, *indices, *rest])
    return [to.builtin(op.name, [source, *indices, *rest], result_type(op))]


@lowers("vector.transfer_read")
def _transfer_read(to: Lowering, op: Op, args: Values) -> Values:
    [source], indices, [padding], mask = segments(op, args, 4)
    type_ = result_type(op)
    if not _is_row(op, source, type_):
        return _as_builtin(to, op, source, indices, [padding, *mask])

    def read(pointer: Instruction, _: int) -> Values:
        return [to.add(Opcode.LOAD, (pointer,), padding.type)]

    lanes = [_if_enabled(to, op, source, indices, mask, n, read, [padding]) for n in _lanes(type_)]
    return [to.compose([lane for [lane] in lanes], type_)]


@lowers("vector.transfer_write")
def _transfer_write(to: Lowering, op: Op, args: Values) -> Values:
    [value], [target], indices, mask = segments(op, args, 4)
    if not _is_row(op, target, value.type):
        return _as_builtin(to, op, target, indices, [value, *mask])

    def write(pointer: Instruction, lane: int) -> Values:
        to.add(Opcode.STORE, (pointer, to.extract(value, [lane])))
        return ()

    for lane in _lanes(value.type):
        _if_enabled(to, op, target, indices, mask, lane, write, ())
    return ()


def _lanes(type_: Type) -> range:
    return range(type_.count or 0)


def _is_row(op: Op, memref: Instruction, vector: Type) -> bool:
    """Whether a transfer moves scalars along the memref's last dimension."""
    rank = len(memref.type.shape or ()) if memref.type.kind == "memref" else 0
    if not (rank and _is_flat(vector)) or element_of(memref).kind == "vector":
        return False
    order = op.attrs.get("permutation_map")
    return not order or [str(each) for each in map_in(order).results] == [f"d{rank - 1}"]


def _if_enabled(
    to: Lowering,
    op: Op,
    memref: Instruction,
    indices: Values,
    mask: Values,
    lane: int,
    access: Callable[[Instruction, int], Values],
    otherwise: Values,
) -> Values:
    column = to.plus(indices[-1], lane)

    def inside() -> Values:
        return access(address(to, memref, [*indices[:-1], column]), lane)

    tests = [to.extract(each, [lane]) for each in mask]
    if items_in(op.attrs.get("in_bounds", ())) != (True,):
        tests.append(to.compare("slt", column, view_of(to, memref).sizes[-1]))
    if not tests:
        return inside()
    branch = partial(to.end_block, Opcode.BRANCH, (reduce(partial(to.binary, Opcode.AND), tests),))
    return alternatives(to, branch, [inside, lambda: otherwise], [v.type for v in otherwise])
