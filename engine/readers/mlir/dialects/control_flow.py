"""The `scf` and `cf` dialects."""

from kernvet.engine.ir.attributes import Tagged
from kernvet.engine.ir.types import Type
from kernvet.engine.readers.mlir.dialects.builtin_types import INDEX
from kernvet.engine.readers.mlir.dialects.formats import mixed_list, regular
from kernvet.engine.readers.mlir.form import Argument, OpParser, syntax
from kernvet.engine.readers.mlir.tokens import Unreadable

regular("0 ->", "scf", "reduce.return")


def _assignment(parser: OpParser) -> int:
    """`%argument = %initial`; gives the argument."""
    slot = parser.slot()
    parser.expect("=")
    parser.operand()
    return slot


def _arguments(slots: list[int], types: list[Type]) -> list[Argument]:
    if len(slots) != len(types):
        raise Unreadable(f"{len(slots)} loop-carried values are given {len(types)} types")
    return [Argument(slot, type_) for slot, type_ in zip(slots, types, strict=True)]


def carried_values(parser: OpParser, keyword: str = "iter_args") -> list[Argument]:
    """`iter_args(%a = %initial) -> types`, or nothing."""
    parser.form.results = ()
    if not parser.accept(keyword):
        return []
    slots = parser.enclosed("()", lambda: _assignment(parser))
    parser.expect("->")
    parser.form.results = tuple(parser.result_types())
    return _arguments(slots, list(parser.form.results))


@syntax("scf.for")
def _for(parser: OpParser) -> None:
    if parser.accept("unsigned"):
        parser.form.attrs["unsignedCmp"] = True
    counter = _assignment(parser)
    for keyword in "to", "step":
        parser.expect(keyword)
        parser.operand()
    carried = carried_values(parser)
    counter_type = parser.type() if parser.accept(":") else INDEX
    parser.region([Argument(counter, counter_type), *carried])
    parser.attr_dict()


@syntax("scf.if")
def _if(parser: OpParser) -> None:
    parser.operand()
    then_and_else(parser)


def _optional_results(parser: OpParser) -> None:
    parser.form.results = tuple(parser.result_types()) if parser.accept("->") else ()


def then_and_else(parser: OpParser) -> None:
    _optional_results(parser)
    parser.region()
    if parser.accept("else"):
        parser.region()
    else:
        parser.form.regions.append((None, []))
    parser.attr_dict()


@syntax("scf.execute_region")
def _execute_region(parser: OpParser) -> None:
    _optional_results(parser)
    if parser.accept("no_inline"):
        parser.form.attrs["no_inline"] = True
    parser.region()
    parser.attr_dict()


@syntax("scf.index_switch")
def _index_switch(parser: OpParser) -> None:
    form, cases = parser.form, []
    parser.operand()
    parser.attr_dict()
    if parser.accept("->"):
        form.results = tuple(parser.separated(parser.type))
    while parser.accept("case"):
        cases.append(parser.integer())
        parser.region()
    parser.expect("default")
    parser.region()
    form.regions.insert(0, form.regions.pop())
    form.attrs["cases"], form.results = tuple(cases), form.results or ()


@syntax("scf.parallel")
def _parallel(parser: OpParser) -> None:
    counters, counts = parser.enclosed("()", parser.slot), []
    for keyword in "=", "to", "step":
        parser.expect(keyword)
        counts.append(len(parser.enclosed("()", parser.operand)))
    initial = parser.enclosed("()", parser.operand) if parser.accept("init") else []
    parser.form.attrs["operandSegmentSizes"] = (*counts, len(initial))
    _optional_results(parser)
    parser.region([Argument(slot, INDEX) for slot in counters])
    parser.attr_dict()


@syntax("scf.forall")
def _forall(parser: OpParser) -> None:
    attrs, counters = parser.form.attrs, parser.enclosed("()", parser.slot)
    attrs["staticLowerBound"], attrs["staticStep"] = (0,) * len(counters), (1,) * len(counters)
    if parser.accept("in"):
        counts = [0, mixed_list(parser, "staticUpperBound", "()"), 0]
    else:
        counts = []
        for keyword, key in ("=", "LowerBound"), ("to", "UpperBound"), ("step", "Step"):
            parser.expect(keyword)
            counts.append(mixed_list(parser, f"static{key}", "()"))
    shared = carried_values(parser, "shared_outs")
    attrs["operandSegmentSizes"] = (*counts, len(shared))
    parser.region([*(Argument(slot, INDEX) for slot in counters), *shared])
    parser.attr_dict()


@syntax("scf.forall.in_parallel")
def _in_parallel(parser: OpParser) -> None:
    parser.region()
    parser.attr_dict()
    parser.form.results = ()


@syntax("scf.reduce")
def _reduce(parser: OpParser) -> None:
    if parser.accept("("):
        parser.operands_then_types()
        parser.expect(")")
        parser.separated(parser.region)
    parser.attr_dict()
    parser.form.results = ()


@syntax("scf.while")
def _while(parser: OpParser) -> None:
    slots = parser.enclosed("()", lambda: _assignment(parser)) if parser.next == "(" else []
    parser.expect(":")
    inputs, results = parser.signature()
    parser.form.results = tuple(results)
    parser.region(_arguments(slots, inputs))
    parser.expect("do")
    parser.region()
    parser.keyword_attr_dict()


@syntax("scf.condition")
def _condition(parser: OpParser) -> None:
    parser.enclosed("()", parser.operand)
    parser.attr_dict()
    parser.operands_then_types()
    parser.form.results = ()


def successor(parser: OpParser) -> int:
    """`^label(%a : type)`; gives the number of values passed."""
    parser.form.successors.append(parser.label())
    if not parser.accept("("):
        return 0
    count = parser.operands_then_types()
    parser.expect(")")
    return count


@syntax("cf.br", "spirv.Branch")
def _branch(parser: OpParser) -> None:
    successor(parser)
    parser.attr_dict()
    parser.form.results = ()


@syntax("cf.cond_br")
def _conditional_branch(parser: OpParser) -> None:
    parser.operand()
    if parser.accept("weights"):
        parser.expect("(")
        parser.form.attrs["branch_weights"] = parser.attribute()
        parser.expect(")")
    parser.expect(",")
    counts = parser.separated(lambda: successor(parser))
    parser.form.attrs["operandSegmentSizes"] = (1, *counts)
    parser.attr_dict()
    parser.form.results = ()


@syntax("cf.switch", "spirv.Switch")
def _switch(parser: OpParser) -> None:
    attrs, values, counts = parser.form.attrs, [], []
    parser.typed_operand()
    flag = parser.mentioned[-1]
    parser.expect(",", "[", "default", ":")
    default = successor(parser)
    while parser.accept(",") and parser.next != "]":
        values.append(parser.integer())
        parser.expect(":")
        counts.append(successor(parser))
    parser.expect("]")
    if values:
        listed = parser.context.type(f"vector<{len(values)}x{flag.spelling}>")
        key = "case_values" if parser.form.name == "cf.switch" else "literals"
        attrs[key] = Tagged("dense", str(values), listed)
    attrs["case_operand_segments"] = tuple(counts)
    attrs["operandSegmentSizes"] = (1, default, sum(counts))
    parser.attr_dict()
    parser.form.results = ()


@syntax("cf.assert")
def _assert(parser: OpParser) -> None:
    parser.operand()
    parser.expect(",")
    parser.form.attrs["msg"] = parser.string()
    parser.attr_dict()
    parser.form.results = ()
