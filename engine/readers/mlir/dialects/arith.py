"""The `arith`, `math`, `index` and `ub` dialects."""

from dataclasses import replace

from kernvet.engine.ir.attributes import Tagged, Value
from kernvet.engine.ir.enumerations import FLOAT_PREDICATES, INTEGER_PREDICATES
from kernvet.engine.ir.types import Type
from kernvet.engine.readers.mlir.dialects.builtin_types import BOOL, INDEX
from kernvet.engine.readers.mlir.dialects.formats import (
    apply_signature,
    keyword_number,
    operands_and_flags,
    regular,
)
from kernvet.engine.readers.mlir.dialects.unknown import trailing_types
from kernvet.engine.readers.mlir.form import OpParser, syntax
from kernvet.engine.readers.mlir.parser import Parser

regular(
    "* -> 0",
    "arith",
    """addf addi andi ceildivsi ceildivui divf divsi divui floordivsi maximumf maxnumf maxsi maxui
    minimumf minnumf minsi minui mulf muli negf ori remf remsi remui shli shrsi shrui subf subi
    xori""",
)
regular(
    "0 -> 1",
    "arith",
    "bitcast extf extsi extui fptosi fptoui index_cast index_castui sitofp truncf trunci uitofp",
)
regular("* -> 0 1", "arith", "addui_extended")
regular("* -> 0 0", "arith", "mulsi_extended mului_extended")

regular(
    "* -> 0",
    "math",
    """absf absi acos acosh asin asinh atan atan2 atanh cbrt ceil clampf copysign cos cosh ctlz
    ctpop cttz erf erfc exp exp2 expm1 floor fma ipowi log log10 log1p log2 powf round roundeven
    rsqrt sin sinh sqrt tan tanh trunc""",
)
regular("0 1 -> 0", "math", "fpowi")
regular("0 -> 0 0", "math", "sincos")
regular("0 -> b0", "math", "isfinite isinf isnan isnormal")

regular(
    "i i -> i",
    "index",
    """add and ceildivs ceildivu divs divu floordivs maxs maxu mins minu mul or rems remu shl shrs
    shru sub xor""",
)
regular("0 -> 1", "index", "casts castu")
regular("-> i", "index", "sizeof")

regular("-> 0", "ub", "poison")


@syntax("arith.constant")
def _constant(parser: OpParser) -> None:
    parser.attr_dict()
    value = parser.literal()
    type_ = parser.type() if parser.accept(":") else None
    if type_ is None and not isinstance(value, bool):
        type_ = _implied_type(parser, value)
    parser.form.attrs["value"] = replace(value, type=type_) if isinstance(value, Tagged) else value
    parser.form.results = (type_ or BOOL,)


def _implied_type(parser: OpParser, value: Value) -> Type:
    if isinstance(value, int | float):
        return parser.context.type("i64" if isinstance(value, int) else "f64")
    if isinstance(value, Tagged) and ":" in (value.body or ""):  # `dense<type : elements>`
        return Parser(parser.context, value.body or "").type()
    raise parser.unexpected("the constant's type")


@syntax("index.constant", "index.bool.constant")
def _index_constant(parser: OpParser) -> None:
    parser.attr_dict()
    parser.form.attrs["value"] = parser.literal()
    parser.form.results = (INDEX if parser.form.name == "index.constant" else BOOL,)


@syntax("arith.cmpi", "arith.cmpf")
def _compare(parser: OpParser) -> None:
    predicates = INTEGER_PREDICATES if parser.form.name == "arith.cmpi" else FLOAT_PREDICATES
    parser.form.attrs["predicate"] = keyword_number(parser, predicates)
    operands_and_flags(parser)
    apply_signature(parser, "* -> b0")


@syntax("index.cmp")
def _index_compare(parser: OpParser) -> None:
    parser.form.attrs["pred"] = Tagged("#index", f"cmp_predicate {parser.word()}")
    operands_and_flags(parser)
    apply_signature(parser, "i i -> b")


@syntax("arith.select")
def _select(parser: OpParser) -> None:
    operands_and_flags(parser)
    *condition, type_ = trailing_types(parser)
    parser.state_types(parser.form.operands, [*(condition or [BOOL]), type_, type_])
    parser.form.results = (type_,)
