"""The `gpu` dialect."""

from typing import Final

from kernvet.engine.ir.body import Instruction, Opcode
from kernvet.engine.ir.program import Op
from kernvet.engine.ir.types import Type
from kernvet.engine.readers.mlir.body.attributes import keyword_in, segments
from kernvet.engine.readers.mlir.body.lowering import Lowering, Values, lowers, result_type
from kernvet.engine.readers.mlir.body.memref import by_name, with_sizes
from kernvet.engine.readers.mlir.dialects.builtin_types import INDEX

_DIMENSIONS: Final = {"x": 0, "y": 1, "z": 2}
_PLAIN: Final = """barrier dynamic_shared_memory host_register host_unregister launch_func printf
    wait"""
_OF_SUBGROUPS: Final = """lane_id num_subgroups rotate shuffle subgroup_broadcast subgroup_id
    subgroup_reduce subgroup_size"""

lowers(*(f"gpu.{name}" for name in _PLAIN.split()))(by_name)


@lowers(*(f"gpu.{name}" for name in _OF_SUBGROUPS.split()), skimmed=True)
def _of_subgroups(to: Lowering, op: Op, args: Values) -> Values:
    value = to.builtin(op.name, args, args[0].type if args else INDEX)
    return [value, *(to.add(Opcode.PURE, (value,), type_) for type_ in op.result_types[1:])]


@lowers("gpu.thread_id", "gpu.block_id", "gpu.global_id", "gpu.block_dim", "gpu.grid_dim")
def _id(to: Lowering, op: Op, args: Values) -> Values:
    return [to.builtin(op.name, [_DIMENSIONS[keyword_in(op.attrs["dimension"])]], INDEX)]


@lowers("gpu.dealloc", "gpu.memcpy", "gpu.memset")
def _after_tokens(to: Lowering, op: Op, args: Values) -> Values:
    return by_name(to, op, args[-1:] if op.name == "gpu.dealloc" else args[-2:])


@lowers("gpu.alloc")
def _allocate(to: Lowering, op: Op, args: Values) -> Values:
    _, sizes, _ = segments(op, args)
    memref, *token = by_name(to, op, args)
    return [with_sizes(to, memref, sizes), *token]


@lowers("gpu.all_reduce")
def _all_reduce(to: Lowering, op: Op, args: Values) -> Values:
    [value], [combine] = args, op.regions
    to.region(combine, [value, value])
    return by_name(to, op, args)


@lowers("gpu.launch")
def _launch(to: Lowering, op: Op, args: Values) -> Values:
    """Its region is what one work-item does."""
    [region], groups = op.regions, segments(op, args)
    grid, block, cluster = ([n for group in groups[at : at + 3] for n in group] for at in (1, 4, 7))

    def ids(name: str) -> Values:
        return [to.builtin(name, [dimension], INDEX) for dimension in range(3)]

    given = [*ids("gpu.block_id"), *ids("gpu.thread_id"), *grid, *block]
    if len(cluster) == 3:
        given += *ids("gpu.cluster_id"), *cluster
    given += [_attribution(to, op, *argument) for argument in region[0].args[len(given) :]]
    to.region(region, given)
    return [to.add(Opcode.PURE, (), result_type(op))] if op.results else ()


def _attribution(to: Lowering, op: Op, name: str, memref: Type) -> Instruction:
    variable = to.symbols.declared_by(op, name)
    if variable or memref.space == "private":
        return to.add(Opcode.VARIABLE, (), memref, variable)
    return to.builtin("gpu.workgroup_attribution", (), memref)
