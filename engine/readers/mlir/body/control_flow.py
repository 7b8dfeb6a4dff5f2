"""The `func`, `cf` and `scf` dialects, and the like ops of others."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial, reduce
from typing import NamedTuple

from kernvet.engine.ir.attributes import Tagged
from kernvet.engine.ir.body import BasicBlock, Instruction, Opcode
from kernvet.engine.ir.decoding import segments
from kernvet.engine.ir.program import Op, Region
from kernvet.engine.ir.types import Type
from kernvet.engine.readers.mlir.body.attributes import integers_in, items_in, mixed
from kernvet.engine.readers.mlir.body.lowering import (
    Lowering,
    Number,
    Values,
    as_index,
    lowers,
)
from kernvet.engine.readers.mlir.dialects.builtin_types import INDEX

_DEEPEST_NEST = 16
_IDS_AND_COUNTS = {
    "#gpu.thread": ("gpu.thread_id", "gpu.block_dim"),
    "#gpu.block": ("gpu.block_id", "gpu.grid_dim"),
}


class Range(NamedTuple):
    lower: Number
    upper: Number
    step: Number = 1
    predicate: str = "slt"


def loop_nest(
    to: Lowering, ranges: Sequence[Range], initial: Values, body: Callable[[Values, Values], Values]
) -> Values:
    """`body` takes the counters and the carried values, and gives the next of those."""
    if len(ranges) > _DEEPEST_NEST:
        raise ValueError("the loop has too many dimensions")
    loops, carried = [], initial
    for each in ranges:
        start = [as_index(each.lower), *carried]
        header = to.join([value.type for value in start], to.op)
        to.go_to(header, start)
        counter, *carried = to.enter(header)
        inside, after = to.new_block(), to.new_block()
        goes_on = to.compare(each.predicate, counter, each.upper)
        to.end_block(Opcode.BRANCH, (goes_on,), (inside, after))
        to.block = inside
        loops.append((header, each.step, after))
    carried = body([header.phis[0] for header, _, _ in loops], carried)
    for header, step, after in reversed(loops):
        to.go_to(header, [to.binary(Opcode.ADD, header.phis[0], step), *carried])
        to.block = after
        carried = [to.cast(phi, phi.type) for phi in header.phis[1:]]
    return carried


def alternatives(
    to: Lowering,
    choose: Callable[[Sequence[BasicBlock]], None],
    arms: Sequence[Callable[[], Values]],
    types: Sequence[Type],
) -> Values:
    """`choose` ends the block with a branch to one of the arms."""
    entries, after = [to.new_block() for _ in arms], to.join(types, to.op)
    choose(entries)
    for to.block, arm in zip(entries, arms, strict=True):
        to.go_to(after, arm())
    return to.enter(after)


def if_else(to: Lowering, op: Op, condition: Instruction) -> Values:
    then, otherwise = op.regions if len(op.regions) > 1 else (*op.regions, ())
    arms = [partial(to.region, then), partial(to.region, otherwise)]
    branch = partial(to.end_block, Opcode.BRANCH, (condition,))
    return alternatives(to, branch, arms, op.result_types)


def for_loop(to: Lowering, op: Op, counted: Range, initial: Values) -> Values:
    [body] = op.regions
    return loop_nest(to, [counted], initial, lambda i, carried: to.region(body, [*i, *carried]))


@lowers("func.call", "spirv.FunctionCall")
def _call(to: Lowering, op: Op, args: Values) -> Values:
    types, callee = op.result_types, to.symbols.callees.get(op.place)
    if len(types) == 1:
        return [to.add(Opcode.CALL, args, types[0], callee)]
    results = to.add(Opcode.CALL, args, detail=callee)
    return [to.add(Opcode.EXTRACT, (results, as_index(n)), t) for n, t in enumerate(types)]


@lowers("func.return", "gpu.return", "llvm.return", "spirv.Return", "spirv.ReturnValue")
@lowers("cir.return", skimmed=True)
def _return(to: Lowering, op: Op, args: Values) -> Values:
    to.end_block(Opcode.RETURN, args)
    return ()


@lowers("llvm.unreachable", "spirv.Unreachable", "ub.unreachable", "cir.unreachable", skimmed=True)
def _unreachable(to: Lowering, op: Op, args: Values) -> Values:
    to.end_block(Opcode.UNREACHABLE)
    return ()


@lowers("cf.assert", "vector.print", "spirv.KHR.AssumeTrue")
def _without_effect(to: Lowering, op: Op, args: Values) -> Values:
    return ()


def _edges(to: Lowering, op: Op, passed: Values) -> list[BasicBlock]:
    """Each successor takes as many of the values as it has arguments."""
    joins = [to.targets[label] for label in op.successors]
    if sum(len(join.phis) for join in joins) != len(passed) or op.results:
        raise ValueError("the values do not fit the successors")
    values = iter(passed)
    return [to.edge(join, [next(values) for _ in join.phis]) for join in joins]


@lowers("cf.br", "spirv.Branch", "llvm.br", "cir.br", skimmed=True)
def _jump(to: Lowering, op: Op, args: Values) -> Values:
    [_] = op.successors
    to.jump(*_edges(to, op, args))
    return ()


@lowers("cf.cond_br", "spirv.BranchConditional", "llvm.cond_br", "cir.brcond", skimmed=True)
def _branch(to: Lowering, op: Op, args: Values) -> Values:
    (_, _), (condition, *passed) = op.successors, args
    to.end_block(Opcode.BRANCH, (condition,), _edges(to, op, passed))
    return ()


@lowers("cf.switch", "spirv.Switch", "llvm.switch")
def _switch(to: Lowering, op: Op, args: Values) -> Values:
    cases = integers_in(op.attrs.get("case_values", op.attrs.get("literals", ())))
    if len(cases) + 1 != len(op.successors):
        raise ValueError("the cases do not fit the successors")
    value, *passed = args
    default, *others = _edges(to, op, passed)
    to.end_block(Opcode.SWITCH, (value,), [*others, default], cases)
    return ()


@lowers("scf.execute_region", "memref.alloca_scope", "spirv.mlir.loop", "spirv.mlir.selection")
@lowers("cir.scope", skimmed=True)
def _inline(to: Lowering, op: Op, args: Values) -> Values:
    [region] = op.regions
    return to.region(region)


@lowers("scf.if")
@lowers("cir.if", skimmed=True)
def _if(to: Lowering, op: Op, args: Values) -> Values:
    [condition] = args
    return if_else(to, op, condition)


@lowers("scf.index_switch")
def _index_switch(to: Lowering, op: Op, args: Values) -> Values:
    [value], (default, *others), cases = args, op.regions, integers_in(op.attrs["cases"])
    if len(cases) != len(others):
        raise ValueError("the cases do not fit the regions")
    arms = [partial(to.region, region) for region in (*others, default)]
    switch = partial(to.end_block, Opcode.SWITCH, (value,), detail=cases)
    return alternatives(to, switch, arms, op.result_types)


@lowers("scf.for")
def _for(to: Lowering, op: Op, args: Values) -> Values:
    lower, upper, step, *initial = args
    predicate = "ult" if "unsignedCmp" in op.attrs else "slt"
    return for_loop(to, op, Range(lower, upper, step, predicate), initial)


@lowers("scf.while")
def _while(to: Lowering, op: Op, args: Values) -> Values:
    before, body = op.regions
    header = to.join([arg.type for arg in args], op)
    to.go_to(header, args)
    condition, *passed = to.region(before, to.enter(header))
    inside, after = to.new_block(), to.new_block()
    to.op = before[-1].ops[-1]
    to.end_block(Opcode.BRANCH, (condition,), (inside, after))
    to.op, to.block = op, inside
    to.go_to(header, to.region(body, passed))
    to.block = after
    return [to.cast(value, value.type) for value in passed]


@lowers("scf.parallel")
def _parallel(to: Lowering, op: Op, args: Values) -> Values:
    """One iteration after the other, which is one of the orders that it allows."""
    [body], (lowers_, uppers, steps, initial) = op.regions, segments(op, args, 4)
    ranges = [Range(*bounds) for bounds in zip(lowers_, uppers, steps, strict=True)]
    reductions: Sequence[Region] = body[-1].ops[-1].regions if initial else ()

    def iteration(counters: Values, carried: Values) -> Values:
        contributions = to.region(body, counters)
        pairs = zip(reductions, carried, contributions, strict=True)
        return [to.region(reduction, (total, value))[0] for reduction, total, value in pairs]

    return loop_nest(to, ranges, initial, iteration)


@lowers("scf.reduce")
def _reduce(to: Lowering, op: Op, args: Values) -> Values:
    """The loop around it lowers its regions."""
    if not (op.parent and op.parent.name == "scf.parallel" and to.is_exact(op.parent)):
        raise ValueError("it is not in a parallel loop")
    if len(op.regions) != len(op.parent.result_types):
        raise ValueError("its regions do not fit the loop's results")
    return ()


@lowers("scf.forall")
def _forall(to: Lowering, op: Op, args: Values) -> Values:
    [body], dynamic = op.regions, iter(args)
    keys = "staticLowerBound", "staticUpperBound", "staticStep"
    ranges = [
        Range(*each) for each in zip(*(mixed(op.attrs[k], dynamic) for k in keys), strict=True)
    ]
    mappings = _mappings(op)
    for n, mapping in enumerate(mappings):
        ranges[n] = _distributed(to, ranges[n], mapping)
    shared = list(dynamic)

    def iterations() -> Values:
        return loop_nest(to, ranges, (), lambda counters, _: to.region(body, [*counters, *shared]))

    if takes_part := _is_first_on_unmapped_axes(to, mappings):
        branch = partial(to.end_block, Opcode.BRANCH, (takes_part,))
        alternatives(to, branch, [iterations, lambda: ()], ())
    else:
        iterations()
    if _is_over_threads(op) and not any(map(_is_over_threads, _enclosing(op))):
        to.builtin("gpu.barrier", ())  # MLIR makes its end "an implicit synchronization point".
    return [to.add(Opcode.UNKNOWN, (tensor,), tensor.type) for tensor in shared]


def _mappings(op: Op) -> list[Tagged]:
    listed = op.attrs.get("mapping") if op.name == "scf.forall" else None
    return [each for each in items_in(listed or ()) if isinstance(each, Tagged)]


def _is_over_threads(op: Op) -> bool:
    return any(mapping.name == "#gpu.thread" for mapping in _mappings(op))


def _enclosing(op: Op) -> Iterator[Op]:
    while op.parent:
        yield (op := op.parent)


def _is_first_on_unmapped_axes(to: Lowering, mappings: Sequence[Tagged]) -> Instruction | None:
    """Without this test, those that differ only along such an axis would repeat an iteration."""
    axes = {mapping.body for mapping in mappings}
    if not (mappings and mappings[0].name in _IDS_AND_COUNTS and axes < set("xyz")):
        return None
    name, _ = _IDS_AND_COUNTS[mappings[0].name]
    ids = [to.builtin(name, [n], INDEX) for n, axis in enumerate("xyz") if axis not in axes]
    return to.compare("eq", reduce(partial(to.binary, Opcode.OR), ids), 0)


def _distributed(to: Lowering, whole: Range, mapping: Tagged) -> Range:
    """The iterations of one work-item."""
    if mapping.name in _IDS_AND_COUNTS and mapping.body in ("x", "y", "z"):
        dimension = ["xyz".index(mapping.body)]
        first, count = (to.builtin(n, dimension, INDEX) for n in _IDS_AND_COUNTS[mapping.name])
    elif mapping.name == "#gpu.block":  # It is the same for the whole work-group.
        first, count = (to.add(Opcode.PURE, (), INDEX) for _ in range(2))
    else:
        first = count = to.add(Opcode.UNKNOWN, (), INDEX)
    lower = to.plus(whole.lower, to.times(first, whole.step))
    return Range(lower, whole.upper, to.times(count, whole.step))


@lowers("scf.forall.in_parallel", skimmed=True)
def _in_parallel(to: Lowering, op: Op, args: Values) -> Values:
    for region in op.regions:
        to.region(region)
    return ()
