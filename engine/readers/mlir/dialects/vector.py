"""The `vector` dialect."""

from collections.abc import Mapping

from kernvet.engine.ir.attributes import Tagged
from kernvet.engine.ir.types import Type
from kernvet.engine.readers.mlir.dialects.formats import (
    apply_signature,
    mixed_list,
    operands_and_flags,
    regular,
)
from kernvet.engine.readers.mlir.dialects.func import terminator
from kernvet.engine.readers.mlir.dialects.unknown import trailing_types
from kernvet.engine.readers.mlir.form import OpParser, syntax
from kernvet.engine.readers.mlir.tokens import Unreadable

regular("0 -> 1", "vector", "bitcast broadcast interleave load shape_cast type_cast")
regular("0 -> 1 1", "vector", "deinterleave")
regular("* -> 0", "vector", "fma")
regular("-> 0", "vector", "create_mask from_elements splat step")
regular("1 0 ->", "vector", "store")
regular("0 -> 3", "vector", "expandload maskedload")
regular("0 -> 4", "vector", "gather")
regular("0 ->", "vector", "compressstore maskedstore scatter")

_MOST_LANES = 4096
_ADD = Tagged("#vector.kind", "add")


@syntax("vector.extract", "vector.insert")
def _lane(parser: OpParser) -> None:
    operands = parser.separated(parser.operand)
    mixed_list(parser, "static_position")
    parser.attr_dict()
    apply_signature(parser, "1 -> 0" if len(operands) == 1 else "0 1 -> 1")


@syntax("vector.extract_strided_slice", "vector.insert_strided_slice")
def _strided_slice(parser: OpParser) -> None:
    """After MLIR 22, its lists stand outside the braces."""
    operands = parser.separated(parser.operand)
    while (key := parser.next) in ("offsets", "sizes", "strides"):
        parser.expect(key, "=")
        mixed_list(parser, key)
        parser.accept(",")
    parser.attr_dict()
    apply_signature(parser, "0 -> 1" if len(operands) == 1 else "0 1 -> 1")


def _kind(parser: OpParser) -> None:
    parser.accept("#vector.kind")
    parser.form.attrs["kind"] = Tagged("#vector.kind", (parser.group() or "").strip())


@syntax("vector.reduction", "vector.scan")
def _reduction(parser: OpParser) -> None:
    _kind(parser)
    operands_and_flags(parser)
    apply_signature(parser, "0 1 -> 0 1" if parser.form.name == "vector.scan" else "0 1 -> 1")


@syntax("vector.multi_reduction")
def _multi_reduction(parser: OpParser) -> None:
    _kind(parser)
    parser.expect(",")
    parser.separated(parser.operand)
    parser.attr_dict()
    mixed_list(parser, "reduction_dims")
    apply_signature(parser, "0 1 -> 1")


@syntax("vector.contract")
def _contract(parser: OpParser) -> None:
    traits = parser.attribute()
    if not isinstance(traits, Mapping) or not isinstance(
        loops := traits.get("iterator_types"), tuple
    ):
        raise Unreadable("expected indexing maps and iterator types")
    tagged = [Tagged("#vector.iterator_type", x) if isinstance(x, str) else x for x in loops]
    parser.form.attrs.update({"kind": _ADD, **traits, "iterator_types": tuple(tagged)})
    operands_and_flags(parser)
    apply_signature(parser, "0 1 2 -> 2")


@syntax("vector.outerproduct")
def _outer_product(parser: OpParser) -> None:
    form = parser.form
    form.attrs["kind"] = _ADD
    operands_and_flags(parser)
    parser.state_types(form.operands[:2], types := trailing_types(parser))
    if types[0].kind != "vector" or not types[0].element:
        raise Unreadable(f"{types[0].spelling} is not a vector")
    extents = [*_extents(types[0]), *_extents(types[-1]), types[0].element.spelling]
    form.results = (parser.context.type(f"vector<{'x'.join(extents)}>"),)


def _extents(type_: Type) -> list[str]:
    """As written, since a scalable one has brackets."""
    return type_.spelling.removeprefix("vector<").split("x")[: len(type_.shape or ())]


@syntax("vector.transpose")
def _transpose(parser: OpParser) -> None:
    parser.operand()
    parser.expect(",")
    mixed_list(parser, "permutation")
    parser.attr_dict()
    apply_signature(parser, "0 -> 1")


@syntax("vector.mask")
def _mask(parser: OpParser) -> None:
    mask, *_ = parser.separated(parser.operand)
    parser.region()
    parser.attr_dict()
    parser.expect(":")
    parser.form.operand_types[mask] = parser.type()
    parser.form.results = tuple(parser.result_types()) if parser.accept("->") else ()


syntax("vector.yield")(terminator)


@syntax("vector.constant_mask")
def _constant_mask(parser: OpParser) -> None:
    mixed_list(parser, "mask_dim_sizes")
    parser.attr_dict()
    apply_signature(parser, "-> 0")


@syntax("vector.shuffle")
def _shuffle(parser: OpParser) -> None:
    slots = parser.separated(parser.operand)
    mask = parser.form.attrs["mask"] = tuple(parser.enclosed("[]", parser.integer))
    parser.attr_dict()
    parser.state_types(slots, types := trailing_types(parser))
    if not types[0].element:
        raise Unreadable(f"{types[0].spelling} is not a vector")
    extents = [len(mask), *(types[0].shape or ())[1:], types[0].element.spelling]
    parser.form.results = (parser.context.type(f"vector<{'x'.join(map(str, extents))}>"),)


@syntax("vector.to_elements")
def _to_elements(parser: OpParser) -> None:
    operands_and_flags(parser)
    parser.state_types(parser.form.operands, types := trailing_types(parser))
    if not types[0].element or not 0 < (types[0].count or 0) <= _MOST_LANES:
        raise Unreadable(f"{types[0].spelling} is not a short vector")
    parser.form.results = (types[0].element,) * (types[0].count or 0)


@syntax("vector.transfer_read", "vector.transfer_write")
def _transfer(parser: OpParser) -> None:
    """A `permutation_map` or `in_bounds` that the text leaves out stays out."""
    form, is_read = parser.form, parser.form.name == "vector.transfer_read"
    leading = parser.separated(parser.operand)
    indices = parser.enclosed("[]", parser.operand)
    operands_and_flags(parser)
    masks = len(form.operands) - len(leading) - len(indices) - is_read
    segments = (1, len(indices), 1, masks) if is_read else (1, 1, len(indices), masks)
    form.attrs["operandSegmentSizes"] = segments
    apply_signature(parser, "0 -> 1" if is_read else "0 1 ->")
    if not is_read and parser.mentioned[-1].kind == "tensor":
        form.results = (parser.mentioned[-1],)


@syntax("vector.print")
def _print(parser: OpParser) -> None:
    attrs = parser.form.attrs
    if parser.at_value():
        parser.typed_operand()
    while parser.next in ("str", "punctuation"):
        if parser.take() == "str":
            attrs["stringLiteral"] = parser.string()
        else:
            attrs["punctuation"] = Tagged("#vector.punctuation", (parser.group() or "").strip())
    parser.attr_dict()
    parser.form.results = ()
