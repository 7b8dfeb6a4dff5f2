"""The `affine` dialect. A map that is written inline becomes an `affine_map` attribute."""

from functools import partial

from kernvet.engine.ir.attributes import Tagged, Value
from kernvet.engine.ir.enumerations import ATOMIC_KINDS
from kernvet.engine.readers.mlir.dialects.builtin_types import INDEX
from kernvet.engine.readers.mlir.dialects.control_flow import carried_values, then_and_else
from kernvet.engine.readers.mlir.dialects.formats import (
    apply_signature,
    dimensions_and_symbols,
    keyword_number,
    mixed_list,
)
from kernvet.engine.readers.mlir.dialects.unknown import trailing_types
from kernvet.engine.readers.mlir.form import Argument, OpParser, syntax

_ACCESSES = {
    "affine.load": "0 -> e0",
    "affine.store": "e0 0 ->",
    "affine.vector_load": "0 -> 1",
    "affine.vector_store": "1 0 ->",
}


def _applied(parser: OpParser) -> Value:
    """`#map(%a)[%b]`; gives the map or set."""
    value = parser.literal()
    dimensions_and_symbols(parser)
    return value


@syntax("affine.apply", "affine.min", "affine.max")
def _apply(parser: OpParser) -> None:
    parser.form.attrs["map"] = _applied(parser)
    parser.attr_dict()
    parser.form.results = (INDEX,)


@syntax(*_ACCESSES)
def _access(parser: OpParser) -> None:
    parser.separated(parser.operand)
    parser.form.attrs["map"] = _subscripts(parser)
    parser.attr_dict()
    apply_signature(parser, _ACCESSES[parser.form.name])


class _InlineMap:
    """Expressions such as `%i + symbol(%n)`. Each mention of a value is an input of its own."""

    def __init__(self, parser: OpParser) -> None:
        self.parser = parser
        self.slots: dict[str, list[int]] = {"d": [], "s": []}
        self.results: list[str] = []

    def expression(self) -> None:
        parser, words, depth = self.parser, [], 0
        while depth or parser.next not in (",", ")", "]"):
            if parser.accept("symbol"):
                words.append(f"s{len(self.slots['s'])}")
                self.slots["s"] += parser.enclosed("()", parser.slot)
            elif parser.at_value():
                words.append(f"d{len(self.slots['d'])}")
                self.slots["d"].append(parser.slot())
            else:
                words.append(parser.take())
                depth += (words[-1] == "(") - (words[-1] == ")")
        self.results.append(" ".join(words))

    def finish(self) -> Tagged:
        self.parser.form.operands += self.slots["d"] + self.slots["s"]
        names = (", ".join(f"{k}{i}" for i in range(len(v))) for k, v in self.slots.items())
        return Tagged("affine_map", "({})[{}] -> ({})".format(*names, ", ".join(self.results)))


def _subscripts(parser: OpParser) -> Tagged:
    inline = _InlineMap(parser)
    parser.enclosed("[]", inline.expression)
    return inline.finish()


@syntax("affine.parallel")
def _parallel(parser: OpParser) -> None:
    attrs, counters = parser.form.attrs, parser.enclosed("()", parser.slot)
    parser.expect("=")
    _grouped_bounds(parser, "max", "lower")
    parser.expect("to")
    _grouped_bounds(parser, "min", "upper")
    steps = parser.enclosed("()", parser.integer) if parser.accept("step") else [1] * len(counters)
    kind = partial(keyword_number, parser, ATOMIC_KINDS)
    attrs["steps"] = tuple(steps)
    attrs["reductions"] = tuple(parser.enclosed("()", kind)) if parser.accept("reduce") else ()
    parser.form.results = tuple(parser.result_types()) if parser.accept("->") else ()
    parser.region([Argument(slot, INDEX) for slot in counters])
    parser.attr_dict()


def _grouped_bounds(parser: OpParser, keyword: str, side: str) -> None:
    """`(0, max(%a, 2))`."""
    inline = _InlineMap(parser)

    def group() -> int:
        if parser.accept(keyword):
            return len(parser.enclosed("()", inline.expression))
        inline.expression()
        return 1

    sizes = parser.enclosed("()", group)
    listed = parser.context.type(f"tensor<{len(sizes)}xi32>")
    parser.form.attrs[f"{side}BoundsGroups"] = Tagged("dense", str(sizes), listed)
    parser.form.attrs[f"{side}BoundsMap"] = inline.finish()


@syntax("affine.for")
def _for(parser: OpParser) -> None:
    attrs, counter = parser.form.attrs, parser.slot()
    parser.expect("=")
    lower = _bound(parser, "max", "lowerBoundMap")
    parser.expect("to")
    upper = _bound(parser, "min", "upperBoundMap")
    attrs["step"] = parser.integer() if parser.accept("step") else 1
    carried = carried_values(parser)
    attrs["operandSegmentSizes"] = (lower, upper, len(carried))
    parser.region([Argument(counter, INDEX), *carried])
    parser.attr_dict()


def _bound(parser: OpParser, keyword: str, key: str) -> int:
    """Gives the count of its operands."""
    form = parser.form
    before = len(form.operands)
    parser.accept(keyword)
    if parser.at_value():
        parser.operand()
        form.attrs[key] = Tagged("affine_map", "()[s0] -> (s0)")
    elif parser.next == "-" or parser.next[:1].isdecimal():
        form.attrs[key] = Tagged("affine_map", f"() -> ({parser.integer()})")
    else:
        form.attrs[key] = _applied(parser)
    return len(form.operands) - before


@syntax("affine.if")
def _if(parser: OpParser) -> None:
    parser.form.attrs["condition"] = _applied(parser)
    then_and_else(parser)


@syntax("affine.delinearize_index")
def _delinearize(parser: OpParser) -> None:
    parser.operand()
    parser.expect("into")
    mixed_list(parser, "static_basis", "()")
    parser.attr_dict()
    parser.form.results = tuple(trailing_types(parser))


@syntax("affine.linearize_index")
def _linearize(parser: OpParser) -> None:
    if parser.accept("disjoint"):
        parser.form.attrs["disjoint"] = True
    indices = len(parser.enclosed("[]", parser.operand))
    parser.expect("by")
    parser.form.attrs["operandSegmentSizes"] = (indices, mixed_list(parser, "static_basis", "()"))
    parser.attr_dict()
    apply_signature(parser, "-> 0")
