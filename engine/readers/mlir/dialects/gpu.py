"""The `gpu` dialect."""

from kernvet.engine.ir.attributes import Tagged
from kernvet.engine.readers.mlir.dialects.builtin_types import INDEX
from kernvet.engine.readers.mlir.dialects.formats import (
    apply_signature,
    dimensions_and_symbols,
    operands_and_flags,
    regular,
)
from kernvet.engine.readers.mlir.dialects.func import leading_keywords, optional_body, signature
from kernvet.engine.readers.mlir.dialects.unknown import skim, trailing_types
from kernvet.engine.readers.mlir.form import Argument, OpParser, syntax
from kernvet.engine.readers.mlir.parser import Parser

regular("-> 0", "gpu", "dynamic_shared_memory")
regular("0 ->", "gpu", "host_register host_unregister")


@syntax("gpu.module", essential=True)
def _module(parser: OpParser) -> None:
    leading_keywords(parser)
    if (handler := parser.group()) is not None:
        parser.form.attrs["offloadingHandler"] = Parser(parser.context, handler).attribute()
    if parser.next == "[":
        parser.form.attrs["targets"] = parser.attribute()
    parser.keyword_attr_dict()
    parser.region()
    parser.form.results = ()


@syntax("gpu.binary", essential=True)
def _binary(parser: OpParser) -> None:
    leading_keywords(parser)
    skim(parser)


@syntax("gpu.func", essential=True)
def _func(parser: OpParser) -> None:
    leading_keywords(parser)
    params = signature(parser)
    shared, private = _attributions(parser, "workgroup"), _attributions(parser, "private")
    parser.form.attrs["workgroup_attributions"] = len(shared)
    if parser.accept("kernel"):
        parser.form.attrs["gpu.kernel"] = True
    optional_body(parser, params + shared + private)


def _attributions(parser: OpParser, keyword: str) -> list[Argument]:
    return parser.enclosed("()", parser.argument) if parser.accept(keyword) else []


def _dependencies(parser: OpParser) -> int:
    """`async [%token, ...]`. Gives the number of tokens, and makes a new one the result."""
    is_async = parser.accept("async")
    parser.form.results = (parser.context.type("!gpu.async.token"),) if is_async else ()
    return len(parser.enclosed("[]", parser.operand)) if parser.next == "[" else 0


@syntax("gpu.launch_func", essential=True)
def _launch_func(parser: OpParser) -> None:
    form = parser.form
    tokens = _dependencies(parser)
    streams = _streams(parser)
    form.attrs["kernel"] = parser.symbol()
    clusters = _sizes(parser, "clusters") if parser.next == "clusters" else []
    form.operands += _sizes(parser, "blocks") + _sizes(parser, "threads") + clusters
    if parser.accept(":"):
        parser.type()
    has_shared = parser.accept("dynamic_shared_memory_size")
    if has_shared:
        parser.operand()
    if parser.accept("cooperative"):
        form.attrs["cooperative"] = True
    args = len(parser.enclosed("()", parser.typed_operand)) if parser.accept("args") else 0
    parser.attr_dict()
    form.operands += streams
    sizes = [1] * 6 + [len(clusters) // 3] * 3
    form.attrs["operandSegmentSizes"] = (tokens, *sizes, int(has_shared), args, len(streams))


def _streams(parser: OpParser) -> list[int]:
    """`<%stream : type>`, or nothing."""
    stream = parser.group()
    return [OpParser(parser.context, parser.form.name, stream).slot()] if stream else []


def _sizes(parser: OpParser, keyword: str) -> list[int]:
    parser.expect(keyword, "in")
    slots = parser.enclosed("()", parser.slot)
    if len(slots) != 3:
        raise parser.unexpected(f"three sizes after '{keyword} in'")
    return slots


@syntax("gpu.launch")
def _launch(parser: OpParser) -> None:
    form = parser.form
    tokens, streams = _dependencies(parser), _streams(parser)
    cluster = _launch_sizes(parser, "clusters") if parser.next == "clusters" else ([], [], [])
    grid, block = _launch_sizes(parser, "blocks"), _launch_sizes(parser, "threads")
    form.operands += grid[2] + block[2] + cluster[2]
    has_shared = parser.accept("dynamic_shared_memory_size")
    if has_shared:
        parser.operand()
    for key in "module", "function":
        if parser.accept(key):
            parser.expect("(")
            form.attrs[key] = parser.symbol()
            parser.expect(")")
    shared, private = _attributions(parser, "workgroup"), _attributions(parser, "private")
    slots = grid[0] + block[0] + grid[1] + block[1] + cluster[0] + cluster[1]
    parser.region([*(Argument(slot, INDEX) for slot in slots), *shared, *private])
    parser.attr_dict()
    form.attrs["workgroup_attributions"] = len(shared)
    sizes = [1] * 6 + [len(cluster[2]) // 3] * 3
    form.operands += streams
    # MLIR 22 has no group for a stream.
    form.attrs["operandSegmentSizes"] = (tokens, *sizes, int(has_shared), *[1] * len(streams))


def _launch_sizes(parser: OpParser, keyword: str) -> tuple[list[int], list[int], list[int]]:
    """`blocks(%id, ...) in (%size = %operand, ...)`; gives the slots of each of the three."""

    def assignment() -> tuple[int, int]:
        size = parser.slot()
        parser.expect("=")
        return size, parser.slot()

    parser.expect(keyword)
    ids = parser.enclosed("()", parser.slot)
    parser.expect("in")
    pairs = parser.enclosed("()", assignment)
    if not len(ids) == len(pairs) == 3:
        raise parser.unexpected(f"three ids and sizes after '{keyword}'")
    return ids, [size for size, _ in pairs], [operand for _, operand in pairs]


@syntax("gpu.thread_id", "gpu.block_id", "gpu.global_id", "gpu.block_dim", "gpu.grid_dim")
def _id(parser: OpParser) -> None:
    parser.form.attrs["dimension"] = Tagged("#gpu", f"dim {parser.word()}")
    _bounded_index(parser)


@syntax("gpu.lane_id", "gpu.num_subgroups", "gpu.subgroup_id", "gpu.subgroup_size")
def _bounded_index(parser: OpParser) -> None:
    if parser.accept("upper_bound"):
        parser.form.attrs["upper_bound"] = parser.integer()
    parser.attr_dict()
    parser.form.results = (parser.type() if parser.accept(":") else INDEX,)


@syntax("gpu.barrier")
def _barrier(parser: OpParser) -> None:
    if parser.accept("memfence"):
        parser.form.attrs["address_spaces"] = parser.attribute()
    parser.attr_dict()
    parser.form.results = ()


@syntax("gpu.wait")
def _wait(parser: OpParser) -> None:
    _dependencies(parser)
    parser.attr_dict()


@syntax("gpu.alloc")
def _alloc(parser: OpParser) -> None:
    form = parser.form
    dependencies, token = _dependencies(parser), form.results or ()
    if parser.accept("host_shared"):
        form.attrs["hostShared"] = True
    form.attrs["operandSegmentSizes"] = (dependencies, *dimensions_and_symbols(parser))
    parser.attr_dict()
    form.results = (trailing_types(parser)[0], *token)


@syntax("gpu.dealloc", "gpu.memcpy", "gpu.memset")
def _memory(parser: OpParser) -> None:
    _dependencies(parser)
    slots = parser.separated(parser.operand)
    parser.attr_dict()
    parser.state_types(slots, trailing_types(parser))


@syntax("gpu.all_reduce")
def _all_reduce(parser: OpParser) -> None:
    _reduction(parser)
    parser.region()
    parser.attr_dict()
    apply_signature(parser, "0 -> 1")


def _reduction(parser: OpParser) -> None:
    if not parser.at_value():
        parser.form.attrs["op"] = Tagged("#gpu", f"all_reduce_op {parser.word()}")
    parser.operand()
    if parser.accept("uniform"):
        parser.form.attrs["uniform"] = True


@syntax("gpu.subgroup_reduce")
def _subgroup_reduce(parser: OpParser) -> None:
    attrs = parser.form.attrs

    def setting() -> None:
        key = parser.word()
        parser.expect("=")
        attrs[f"cluster_{key}"] = parser.integer()

    _reduction(parser)
    attrs["cluster_stride"] = 1
    if parser.accept("cluster"):
        parser.enclosed("()", setting)
    parser.attr_dict()
    apply_signature(parser, "0 -> 1")


@syntax("gpu.shuffle")
def _shuffle(parser: OpParser) -> None:
    parser.form.attrs["mode"] = Tagged("#gpu", f"shuffle_mode {parser.word()}")
    operands_and_flags(parser)
    apply_signature(parser, "0 -> 0 b")


@syntax("gpu.rotate")
def _rotate(parser: OpParser) -> None:
    parser.operand()
    for key in "offset", "width":
        parser.expect(",")
        parser.form.attrs[key] = parser.integer()
    parser.attr_dict()
    apply_signature(parser, "0 -> 0 b")


@syntax("gpu.subgroup_broadcast")
def _subgroup_broadcast(parser: OpParser) -> None:
    parser.operand()
    parser.expect(",")
    parser.form.attrs["broadcast_type"] = Tagged("#gpu", f"broadcast {parser.word()}")
    operands_and_flags(parser)
    apply_signature(parser, "0 -> 0")


@syntax("gpu.printf")
def _printf(parser: OpParser) -> None:
    parser.form.attrs["format"] = parser.string()
    parser.attr_dict()
    parser.accept(",")
    parser.operands_then_types()
    parser.form.results = ()
