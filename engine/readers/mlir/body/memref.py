"""The `memref` dialect."""

from functools import reduce

from kernvet.engine.ir.body import Instruction, Opcode
from kernvet.engine.ir.program import Op
from kernvet.engine.ir.types import UNKNOWN, Type
from kernvet.engine.readers.mlir.body.arith import cast
from kernvet.engine.readers.mlir.body.attributes import integers_in, items_in, map_in, mixed
from kernvet.engine.readers.mlir.body.control_flow import Range, loop_nest
from kernvet.engine.readers.mlir.body.layout import (
    address,
    contiguous,
    element_of,
    load,
    moved,
    store,
    view_of,
)
from kernvet.engine.readers.mlir.body.lowering import (
    Lowering,
    Number,
    Values,
    View,
    as_index,
    lowers,
    result_type,
)

lowers("memref.reshape")(lambda to, op, args: cast(to, op, args[:1]))


@lowers("memref.load", "vector.load")
def _load(to: Lowering, op: Op, args: Values) -> Values:
    memref, *indices = args
    return [load(to, memref, indices, result_type(op))]


@lowers("memref.store", "vector.store")
def _store(to: Lowering, op: Op, args: Values) -> Values:
    value, memref, *indices = args
    store(to, memref, indices, value)
    return ()


@lowers("memref.atomic_rmw")
def _atomic(to: Lowering, op: Op, args: Values) -> Values:
    value, memref, *indices = args
    return [to.builtin(op.name, (address(to, memref, indices), value), result_type(op))]


@lowers("memref.generic_atomic_rmw")
def _generic_atomic(to: Lowering, op: Op, args: Values) -> Values:
    (memref, *indices), [update] = args, op.regions
    old = to.builtin(op.name, [address(to, memref, indices)], result_type(op))
    to.region(update, [old])
    return [old]


@lowers("memref.copy")
def _copy(to: Lowering, op: Op, args: Values) -> Values:
    source, target = args
    sizes, element = view_of(to, source).sizes, element_of(source)

    def copy_element(indices: Values, _: Values) -> Values:
        store(to, target, indices, load(to, source, indices, element))
        return ()

    if source.type.layout or target.type.layout or element.size == UNKNOWN:
        return loop_nest(to, [Range(0, size) for size in sizes], (), copy_element)
    to.add(Opcode.COPY, (target, source, as_index(reduce(to.times, [element.size, *sizes]))))
    return ()


@lowers("memref.alloc", "memref.alloca")
def _allocate(to: Lowering, op: Op, args: Values) -> Values:
    variable = to.symbols.declared_by(op, op.results[0])
    return [with_sizes(to, to.add(Opcode.VARIABLE, (), result_type(op), variable), args)]


def with_sizes(to: Lowering, memref: Instruction, dynamic: Values) -> Instruction:
    """Notes the extents that its type leaves open."""
    shape, rest = memref.type.shape or (), list(reversed(dynamic))
    if memref.type.layout is None:
        to.views[memref] = contiguous(to, [rest.pop() if n is None else n for n in shape])
    return memref


@lowers("memref.get_global", "llvm.mlir.addressof")
@lowers("cir.get_global", skimmed=True)
def _global_address(to: Lowering, op: Op, args: Values) -> Values:
    return [to.add(Opcode.VARIABLE, (), result_type(op), to.symbols.named_by(op))]


@lowers("memref.dealloc", "memref.prefetch", "memref.rank", "memref.realloc")
def by_name(to: Lowering, op: Op, args: Values) -> Values:
    """A built-in that takes the op's operands."""
    value = to.builtin(op.name, args, result_type(op))
    return [value, *(to.add(Opcode.PURE, (value,), type_) for type_ in op.result_types[1:])]


@lowers("memref.dim")
def _dim(to: Lowering, op: Op, args: Values) -> Values:
    memref, dimension = args
    if dimension.opcode is not Opcode.CONSTANT or memref.type.shape is None:
        return by_name(to, op, args)
    return [as_index(view_of(to, memref).sizes[int(dimension.detail)])]


@lowers("memref.cast", "memref.memory_space_cast", "memref.assume_alignment")
def _cast(to: Lowering, op: Op, args: Values) -> Values:
    [source] = args
    if source.type.shape is None:
        return [to.cast(source, result_type(op))]
    return _viewed(to, op, source, view_of(to, source))


def _viewed(to: Lowering, op: Op, first: Instruction, view: View) -> Values:
    result = to.add(Opcode.CAST, (first,), result_type(op))
    to.views[result] = view
    return [result]


def _placement(op: Op, dynamic: Values) -> list[list[Number]]:
    rest = iter(dynamic)
    return [mixed(op.attrs[f"static_{key}"], rest) for key in ("offsets", "sizes", "strides")]


@lowers("memref.subview")
def _subview(to: Lowering, op: Op, args: Values) -> Values:
    first, whole = args[0], view_of(to, args[0])
    offsets, sizes, steps = _placement(op, args[1:])
    offset = whole.offset
    for start, stride in zip(offsets, whole.strides, strict=True):
        first, offset = moved(to, first, start, stride), to.plus(offset, to.times(start, stride))
    strides = [to.times(*pair) for pair in zip(steps, whole.strides, strict=True)]
    kept = _kept_dimensions(sizes, result_type(op))
    return _viewed(
        to, op, first, View(offset, [sizes[d] for d in kept], [strides[d] for d in kept])
    )


def _kept_dimensions(sizes: list[Number], result: Type) -> list[int]:
    """A subview may drop dimensions of extent 1."""
    shape, kept = result.shape or (), list[int]()
    for dimension, size in enumerate(sizes):
        if size != 1 or shape[len(kept) : len(kept) + 1] == (1,):
            kept.append(dimension)
    return kept


def _base(to: Lowering, memref: Instruction) -> Instruction:
    """The start of its buffer."""
    offset = view_of(to, memref).offset
    return memref if offset == 0 else moved(to, memref, offset, -1)


@lowers("memref.reinterpret_cast")
def _reinterpret(to: Lowering, op: Op, args: Values) -> Values:
    [offset], sizes, strides = _placement(op, args[1:])
    base = args[0] if args[0].type.shape is None else _base(to, args[0])
    return _viewed(to, op, moved(to, base, offset, 1), View(offset, sizes, strides))


@lowers("memref.extract_strided_metadata")
def _metadata(to: Lowering, op: Op, args: Values) -> Values:
    [memref] = args
    view, base = view_of(to, memref), to.add(Opcode.CAST, (_base(to, memref),), result_type(op))
    numbers = map(as_index, [view.offset, *view.sizes, *view.strides])
    return [base, *(to.cast(number, number.type) for number in numbers)]


@lowers("memref.extract_aligned_pointer_as_index")
def _pointer_as_index(to: Lowering, op: Op, args: Values) -> Values:
    [memref] = args
    return cast(to, op, [memref if memref.type.shape is None else _base(to, memref)])


@lowers("memref.view")
def _view(to: Lowering, op: Op, args: Values) -> Values:
    source, shift, *sizes = args
    [result] = cast(to, op, [moved(to, source, shift, 1)])
    return [with_sizes(to, result, sizes)]


@lowers("memref.transpose")
def _transpose(to: Lowering, op: Op, args: Values) -> Values:
    [source] = args
    old = view_of(to, source)
    order = [int(str(result)[1:]) for result in map_in(op.attrs["permutation"]).results]
    view = View(old.offset, [old.sizes[d] for d in order], [old.strides[d] for d in order])
    return _viewed(to, op, source, view)


def _groups(op: Op) -> list[list[int]]:
    return [integers_in(group) for group in items_in(op.attrs["reassociation"])]


@lowers("memref.collapse_shape")
def _collapse(to: Lowering, op: Op, args: Values) -> Values:
    [source] = args
    old, groups = view_of(to, source), _groups(op)
    sizes = [reduce(to.times, [1, *(old.sizes[d] for d in group)]) for group in groups]
    # The stride of a dimension of extent 1 means nothing.
    innermost = [
        max((d for d in group if old.sizes[d] != 1), default=group[-1]) for group in groups
    ]
    return _viewed(to, op, source, View(old.offset, sizes, [old.strides[d] for d in innermost]))


@lowers("memref.expand_shape")
def _expand(to: Lowering, op: Op, args: Values) -> Values:
    source, *dynamic = args
    if "static_output_shape" not in op.attrs:
        return cast(to, op, [source])
    old, sizes = view_of(to, source), mixed(op.attrs["static_output_shape"], iter(dynamic))
    strides: list[Number] = []
    for group, stride in zip(_groups(op), old.strides, strict=False):
        strides += contiguous(to, [sizes[d] for d in group], stride).strides
    return _viewed(to, op, source, View(old.offset, sizes, strides))
