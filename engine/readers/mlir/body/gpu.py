"""The `gpu` dialect."""

from typing import Final

from kernvet.engine.ir.body import Opcode
from kernvet.engine.ir.decoding import segments
from kernvet.engine.ir.program import Op
from kernvet.engine.readers.mlir.body.attributes import keyword_in
from kernvet.engine.readers.mlir.body.lowering import Lowering, Values, lowers
from kernvet.engine.readers.mlir.body.memref import by_name, with_sizes
from kernvet.engine.readers.mlir.dialects.builtin_types import INDEX

_DIMENSIONS: Final = {"x": 0, "y": 1, "z": 2}
_PLAIN: Final = """barrier dynamic_shared_memory host_register host_unregister launch launch_func
    printf wait"""
_OF_SUBGROUPS: Final = """lane_id num_subgroups rotate shuffle subgroup_broadcast subgroup_id
    subgroup_reduce subgroup_size"""

lowers(*(f"gpu.{name}" for name in _PLAIN.split()))(by_name)


@lowers(*(f"gpu.{name}" for name in _OF_SUBGROUPS.split()), skimmed=True)
def _of_subgroups(to: Lowering, op: Op, args: Values) -> Values:
    value = to.builtin(op.name, args, args[0].type if args else INDEX)
    return [value, *(to.add(Opcode.PURE, (value,), type_) for type_ in op.result_types[1:])]


@lowers("gpu.thread_id", "gpu.block_id", "gpu.global_id", "gpu.block_dim", "gpu.grid_dim")
@lowers("gpu.cluster_id", "gpu.cluster_dim")
def _id(to: Lowering, op: Op, args: Values) -> Values:
    return [to.builtin(op.name, [_DIMENSIONS[keyword_in(op.attrs["dimension"])]], INDEX)]


@lowers("gpu.dealloc", "gpu.memcpy", "gpu.memset")
def _after_tokens(to: Lowering, op: Op, args: Values) -> Values:
    return by_name(to, op, args[-1:] if op.name == "gpu.dealloc" else args[-2:])


@lowers("gpu.alloc")
def _allocate(to: Lowering, op: Op, args: Values) -> Values:
    _, sizes, _ = segments(op, args, 3)
    memref, *token = by_name(to, op, args)
    return [with_sizes(to, memref, sizes), *token]


@lowers("gpu.all_reduce")
def _all_reduce(to: Lowering, op: Op, args: Values) -> Values:
    [value], [combine] = args, op.regions
    to.region(combine, [value, value])
    return by_name(to, op, args)
