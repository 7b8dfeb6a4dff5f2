"""Makes a kernel of the region of each `gpu.launch`, as `mlir-opt --gpu-kernel-outlining` does.

What the region takes from around it becomes its parameters, but for constants, whose ops the host
and the kernel share. The launch is left with the operands and attributes of a `gpu.launch_func`.
"""

from collections import ChainMap
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Final, TypeAlias

from kernvet.engine.ir.attributes import Symbol, Tagged
from kernvet.engine.ir.decoding import integers, segments
from kernvet.engine.ir.program import Block, Function, Op, Param, Region, ops_in
from kernvet.engine.ir.types import UNKNOWN_TYPE, Type

Scope: TypeAlias = "ChainMap[str, Op | None]"
"""The op that defines each value in sight, or `None` for the argument of a block."""

_CONSTANTS: Final = frozenset(
    "arith.constant complex.constant index.constant llvm.mlir.constant ub.poison".split()
)
_POSITIONS: Final = "block_id thread_id grid_dim block_dim cluster_id cluster_dim".split()
"""What the first arguments of the region stand for, three each."""
_GROUPS: Final = (8, 11, 12)
"""Of operands: tokens, six sizes and shared memory; since then a cluster's sizes, and a stream."""


def is_outlinable(launch: Op) -> bool:
    """Whether its operands are in the groups that it states, with one for each size."""
    try:
        sizes = integers(launch, "operandSegmentSizes")
        segments(launch, launch.operands, len(sizes))
    except ValueError:
        return False
    return len(sizes) in _GROUPS and set(sizes[1:7]) == {1}


def launches_in(region: Region, outer: Scope) -> Iterator[tuple[Op, Scope]]:
    """Inner ones first, each with the values that it can see."""
    scope = outer.new_child()
    for block in region:
        scope.update(dict.fromkeys(name for name, _ in block.args))
        for op in block.ops:
            for inner in op.regions:
                yield from launches_in(inner, scope)
            if op.name == "gpu.launch":
                yield op, scope
            scope.update(dict.fromkeys(op.results, op))


def outline(launch: Op, kernel: Function, scope: Scope) -> list[Op]:
    """Moves the region into the kernel. Gives the new ops, which stand for ids and sizes."""
    entry, *others = launch.regions[0]
    sizes = integers(launch, "operandSegmentSizes")
    count = 18 if len(sizes) > 8 and any(sizes[7:10]) else 12
    used = _used(launch.regions[0])
    defined = {name: scope[name] for name in used if name in scope}
    constants = [op for op in defined.values() if op and op.name in _CONSTANTS]
    taken = [(name, used[name]) for name, op in defined.items() if op not in constants]
    positions = [
        _position(launch, kernel, index, *argument)
        for index, argument in enumerate(entry.args[:count])
        if argument[0] in used
    ]
    ops = [*constants, *positions, *entry.ops]
    kernel.body = [replace(entry, args=[*taken, *entry.args[count:]], ops=ops), *others]
    kernel.params = [Param(type_, launch.place, type_.spelling, name[1:]) for name, type_ in taken]
    kernel.work_group_size = _constant_sizes(launch.operands[sizes[0] + 3 :][:3], scope)
    _pass(launch, kernel, taken, sizes)
    return positions


def _used(region: Sequence[Block]) -> dict[str, Type]:
    """In the order of their first use. Only a use tells the type of a skimmed op's result."""
    used: dict[str, Type] = {}
    for op in ops_in(region):
        for name, type_ in zip(op.operands, op.operand_types, strict=True):
            if used.get(name, UNKNOWN_TYPE) is UNKNOWN_TYPE:
                used[name] = type_
    return used


def _position(launch: Op, kernel: Function, index: int, name: str, type_: Type) -> Op:
    types, attrs = (type_,), {"dimension": Tagged("#gpu", f"dim {'xyz'[index % 3]}")}
    op = Op(f"gpu.{_POSITIONS[index // 3]}", launch.place, launch.module, kernel, launch, attrs)
    op.results, op.result_types, op.introduces = (name,), types, types
    return op


def _constant_sizes(names: Sequence[str], scope: Mapping[str, Op | None]) -> tuple[int, ...]:
    values = [op.attrs.get("value") for op in map(scope.get, names) if op and op.name in _CONSTANTS]
    sizes = tuple(value for value in values if isinstance(value, int) and 0 < value < 2**31)
    return sizes if len(sizes) == len(names) else ()


def _pass(launch: Op, kernel: Function, taken: list[tuple[str, Type]], sizes: list[int]) -> None:
    before, stream = sizes[:11], [sum(sizes[11:])] * (len(sizes) > 8)
    operands = list(zip(launch.operands, launch.operand_types, strict=True))
    operands[sum(before) : sum(before)] = taken
    launch.operands, launch.operand_types = zip(*operands, strict=True)
    launch.regions = ()
    launch.attrs = {
        **launch.attrs,
        "kernel": Symbol((kernel.name,)),
        "operandSegmentSizes": (*before, len(taken), *stream),
    }
