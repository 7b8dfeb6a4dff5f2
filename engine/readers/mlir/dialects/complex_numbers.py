"""The `complex` dialect."""

from kernvet.engine.readers.mlir.dialects.formats import apply_signature, regular
from kernvet.engine.readers.mlir.form import OpParser, syntax

regular(
    "* -> 0",
    "complex",
    "add atan2 conj cos div exp expm1 log log1p mul neg pow rsqrt sign sin sqrt sub tan tanh",
)
regular("0 -> e0", "complex", "abs angle im re")
regular("0 0 -> b", "complex", "eq neq")
regular("e0 e0 -> 0", "complex", "create")
regular("0 -> 1", "complex", "bitcast")
regular("0 1 -> 0", "complex", "powi")


@syntax("complex.constant")
def _constant(parser: OpParser) -> None:
    parser.form.attrs["value"] = parser.attribute()
    parser.attr_dict()
    apply_signature(parser, "-> 0")
