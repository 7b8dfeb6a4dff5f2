"""The `cf` dialect: regions of several blocks, in whatever order those are written."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from kernvet.engine.backend import flow, lockstep
from kernvet.engine.backend.arithmetic import both, operate
from kernvet.engine.backend.flow import Join, Values
from kernvet.engine.backend.lowering import Lowering, as_scalar, blaming
from kernvet.engine.backend.registry import expect_signature
from kernvet.engine.backend.values import BOOL, Scalar, Unsupported, Value, expect_types
from kernvet.engine.ir.attributes import Tagged
from kernvet.engine.ir.decoding import integers, segments, split
from kernvet.engine.ir.program import Block, Op, Region
from kernvet.engine.ir.types import Type

if TYPE_CHECKING:
    import networkx as nx


def any_region(
    code: Lowering, region: Region, arguments: Values, terminator: str, results: Sequence[Type]
) -> Values:
    """Lower a region in place, and give the operands of whichever terminator is reached."""
    if len(region) == 1:
        expect_types(given := code.region(region, arguments, terminator), results)
        return given
    joins = {block.label: Join(code, [type_ for _, type_ in block.args]) for block in region[1:]}
    if len(joins) < len(region) - 1 or region[0].label in joins:
        raise Unsupported("two of its blocks have one label")
    if code.mask or code.is_structured:
        return _flattened(code, region, arguments, terminator, results)
    end, marks = Join(code, results), dict[int, int]()
    with code.scope():
        for index, dominator in _dominance_order(region):
            block = region[index]
            if index:
                code.forget_since(marks[dominator])
            entering = joins[block.label].enter() if index else arguments
            last = _body(code, block, entering, terminator)
            marks[index] = code.mark()
            with blaming(last):
                if last.name == terminator:
                    end.branch(code.operands(last))
                else:
                    _branch(code, last, joins)
    return end.enter()


def _body(code: Lowering, block: Block, arguments: Values, terminator: str) -> Op:
    last = code.body(block, arguments, terminator, *_BRANCHES)
    if last is None:
        raise Unsupported(f"its block {block.label or ''} ends with no branch")
    return last


def _graph(region: Region) -> "nx.DiGraph[int]":
    import networkx as nx

    numbers = {block.label: index for index, block in enumerate(region)}
    graph: nx.DiGraph[int] = nx.DiGraph()
    graph.add_node(0)
    for index, block in enumerate(region):
        labels = block.ops[-1].successors if block.ops and block.ops[-1].name in _BRANCHES else ()
        graph.add_edges_from((index, numbers[label]) for label in labels if label in numbers)
    return graph


def _dominance_order(region: Region) -> Iterator[tuple[int, int]]:
    """Each reachable block with its immediate dominator, after that and after one predecessor."""
    import networkx as nx

    graph = _graph(region)
    dominators = {**nx.immediate_dominators(graph, 0), 0: 0}
    tree: nx.DiGraph[int] = nx.DiGraph()
    order = reversed(list(nx.dfs_postorder_nodes(graph, 0)))
    tree.add_edges_from((dominators[index], index) for index in order)
    return ((index, dominators[index]) for index in nx.dfs_preorder_nodes(tree, 0))


def _flattened(
    code: Lowering, region: Region, arguments: Values, terminator: str, results: Sequence[Type]
) -> Values:
    """Without a branch: each block follows its predecessors, masked by whether one leads to it."""
    import networkx as nx

    order = reversed(list(nx.dfs_postorder_nodes(_graph(region), 0)))
    remaining = {region[index].label: region[index] for index in order}
    arrivals = {region[0].label: (lockstep.activity(code), arguments)}
    given = lockstep.zeros(code, results)
    with code.scope():
        for label in list(remaining):
            is_reached, entering = arrivals[label]
            with lockstep.masked(code, is_reached):
                last = _body(code, remaining.pop(label), entering, terminator)
            with blaming(last):
                if last.name == terminator:
                    given = lockstep.selected(code, is_reached, code.operands(last), given)
                    continue
                for successor, condition, values in _conditional_edges(code, last):
                    if successor not in remaining:
                        needs = code.target if code.is_structured else "a sub-group op"
                        raise Unsupported(f"{needs} needs structured loops, such as those of scf")
                    is_taken = both(code, is_reached, condition)
                    if successor in arrivals:
                        was_reached, others = arrivals[successor]
                        values = lockstep.selected(code, is_taken, values, others)
                        is_taken = operate(code, "ori", was_reached, is_taken)
                    arrivals[successor] = is_taken, values
    return given


def _conditional_edges(code: Lowering, op: Op) -> Iterator[tuple[str, Scalar, Values]]:
    selector, cases, passed = _edges(code, op)
    if selector is None:
        conditions = [code.constant(1, BOOL)]
    elif cases is None:
        conditions = [selector, code.test("OpLogicalNot", selector)]
    else:
        conditions = lockstep.case_conditions(code, selector, cases)
    return zip(op.successors, conditions, passed, strict=True)


def _branch(code: Lowering, op: Op, joins: Mapping[str | None, Join]) -> None:
    """Each edge gets a block of its own, so two edges to one block may pass different values."""
    for successor in op.successors:
        if successor not in joins:
            raise Unsupported(f"{successor} is not a block that can be branched to")
    labels = [code.builder.new_id() for _ in op.successors]
    selector, cases, passed = _edges(code, op)
    if selector is None:
        code.emit("OpBranch", *labels)
    elif cases is None:
        code.emit("OpBranchConditional", selector.id, *labels)
    else:
        flow.emit_switch(code, flow.switchable(code, selector), cases, labels)
    for label, successor, values in zip(labels, op.successors, passed, strict=True):
        code.start_block(label)
        joins[successor].branch(values)


class _Edges(NamedTuple):
    selector: Scalar | None
    cases: Sequence[int] | None
    passed: Sequence[Values]
    """To each successor."""


def _edges(code: Lowering, op: Op) -> _Edges:
    edges = _BRANCHES[op.name](op, code.operands(op))
    if len(edges.passed) != len(op.successors):
        raise Unsupported(f"it has {len(op.successors)} successors, not {len(edges.passed)}")
    return edges


def _jump(op: Op, operands: Values) -> _Edges:
    return _Edges(None, None, [operands])


def _fork(op: Op, operands: Values) -> _Edges:
    condition, *passed = segments(op, operands, 3)
    expect_signature("b>", [value.type for value in condition], ())
    return _Edges(as_scalar(condition[0]), None, passed)


def _switch(op: Op, operands: Values) -> _Edges:
    flag, default, rest = segments(op, operands, 3)
    expect_signature("[ix]>", [value.type for value in flag], ())
    cases = _case_values(op, flag[0])
    passed = split(rest, integers(op, "case_operand_segments"), len(cases))
    return _Edges(as_scalar(flag[0]), cases, [default, *passed])


def _case_values(op: Op, flag: Value) -> list[int]:
    listed = op.attrs.get("case_values")
    if listed is None:
        return []
    if not (isinstance(listed, Tagged) and listed.type and listed.type.element):
        raise Unsupported("its 'case_values' are not dense elements")
    expect_types([flag], [listed.type.element])
    if listed.type.count != len(op.successors) - 1:
        raise Unsupported("it needs a default successor, and one for each case")
    return integers(op, "case_values")


_BRANCHES = {"cf.br": _jump, "cf.cond_br": _fork, "cf.switch": _switch}
