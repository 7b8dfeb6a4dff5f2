"""The accesses, allocations and globals of the `memref` dialect."""

from collections.abc import Sequence

from kernvet.engine.backend import lockstep
from kernvet.engine.backend.builder import Id
from kernvet.engine.backend.flow import Values
from kernvet.engine.backend.lowering import Lowering
from kernvet.engine.backend.memory import (
    allocated,
    array_type,
    described,
    element_of,
    extent,
    load_element,
    shape_of,
    store_element,
    variable,
)
from kernvet.engine.backend.registry import lowers
from kernvet.engine.backend.values import (
    MemRef,
    Scalar,
    Unsupported,
    Value,
    Vector,
    unsupported_type,
)
from kernvet.engine.ir.attributes import Value as Attribute
from kernvet.engine.ir.decoding import literal_errors
from kernvet.engine.ir.dense import dense_elements
from kernvet.engine.ir.program import Op
from kernvet.engine.ir.types import Type

_MOST_INITIAL_VALUES = 65_532
"""What one instruction has room for."""
_ROW = 4096
_BUFFERS = ("CrossWorkgroup", "StorageBuffer")
_MOST_HEAP_BYTES = 64 * 1024


@lowers("memref.load", "mx*>.")
def _load(code: Lowering, op: Op, memref: MemRef, *indices: Scalar) -> Values:
    return [load_element(code, memref, indices)]


@lowers("memref.store", "[^m]mx*>")
def _store(code: Lowering, op: Op, value: Scalar | Vector, memref: MemRef, *at: Scalar) -> Values:
    store_element(code, memref, at, value)
    return []


@lowers("memref.copy", "mm>")
def _copy(code: Lowering, op: Op, source: MemRef, target: MemRef) -> Values:
    shapes = shape_of(source.type), shape_of(target.type)
    if any(None not in pair and pair[0] != pair[1] for pair in zip(*shapes, strict=False)):
        raise Unsupported("its operands differ in shape")

    def copy(indices: Sequence[Scalar], _: Values) -> None:
        store_element(code, target, indices, load_element(code, source, indices))

    return lockstep.nest(
        code, [[code.index(0), size, code.index(1)] for size in source.sizes], copy
    )


@lowers("memref.dim", "mx>x")
def _dim(code: Lowering, op: Op, memref: MemRef, dimension: Scalar) -> Values:
    if not memref.sizes or dimension.known not in (None, *range(len(memref.sizes))):
        raise Unsupported(f"{memref.type.spelling} has no such dimension")
    return [code.pick(dimension, memref.sizes)]


@lowers("memref.rank", "m>x")
def _rank(code: Lowering, op: Op, memref: MemRef) -> Values:
    return [code.index(len(memref.sizes))]


@lowers("memref.alloca memref.alloc", "x*>m")
def _allocate(code: Lowering, op: Op, *sizes: Scalar) -> Values:
    [type_] = op.result_types
    if op.name == "memref.alloc" and code.storage_class(type_) in _BUFFERS:
        # A device has no heap. No other work-item can come by the address, so the stack serves.
        return [allocated(code, type_, "Function", sizes, _MOST_HEAP_BYTES)]
    own = code.compilation.derived.alloca_classes if op.name == "memref.alloca" else {}
    return [allocated(code, type_, own.get(type_.memory_space) or code.storage_class(type_), sizes)]


@lowers("memref.dealloc", "m>")
def _deallocate(code: Lowering, op: Op, memref: MemRef) -> Values:
    if memref.storage.storage_class not in ("Workgroup", "Function", "Private"):
        raise Unsupported(f"a kernel cannot free {memref.storage.storage_class} storage")
    return []


@lowers("memref.prefetch", "mx*>", "isWrite localityHint isDataCache")
def _prefetch(code: Lowering, op: Op, *operands: Value) -> Values:
    return []


@lowers("memref.alloca_scope", ">.*", regions=1)
def _scope(code: Lowering, op: Op) -> Values:
    return code.region(op.regions[0], (), "memref.alloca_scope.return")


@lowers("memref.get_global", ">m", "name")
def _get_global(code: Lowering, op: Op) -> Values:
    [type_], reference = op.result_types, op.attrs.get("name")
    definition = code.compilation.symbol(reference)
    stated = definition.attrs.get("type")
    if definition.name != "memref.global" or not isinstance(stated, Type):
        raise Unsupported(f"{reference} is not a memref.global")
    if stated.spelling != type_.spelling:
        raise Unsupported(f"{reference} is {stated.spelling}, not {type_.spelling}")
    if None in shape_of(type_) or type_.layout:
        raise unsupported_type(type_, " for a global, which is static and dense")
    constant_bytes = type_.size if "constant" in definition.attrs else None
    storage_class = code.placement(code.storage_class(type_), constant_bytes)
    declared = code.own if storage_class == "Workgroup" else code.compilation.declared
    if definition not in declared:
        initial = definition.attrs.get("initial_value")
        declared[definition] = _define_global(code, type_, storage_class, initial)
    storage = code.elements(declared[definition], storage_class, element_of(type_))
    return [described(code, type_, storage, iter(()))]


def _define_global(
    code: Lowering, type_: Type, storage_class: str, initial: Attribute | None
) -> Id:
    """`initial` is `True` for `uninitialized`, and `None` for a global defined elsewhere."""
    element, count = element_of(type_), extent(type_, [size or 0 for size in shape_of(type_)])
    if storage_class == "Workgroup":
        if initial not in (None, True):
            raise Unsupported("work-group memory cannot have an initial value")
        return variable(code, storage_class, element, count)
    if initial is None:
        raise Unsupported("the global is defined elsewhere, and nothing is linked")
    array = array_type(code, element, count)
    with literal_errors():
        items = [] if initial is True else dense_elements(initial, type_)
    if not any(map(any, set(items))):
        initializer = code.builder.declare("OpConstantNull", array)
        return variable(code, storage_class, element, count, initializer)
    constants = {item: _constant(code, item, element) for item in dict.fromkeys(items)}
    ids = [constants[item] for item in items]
    if count > _MOST_INITIAL_VALUES:
        return _in_rows(code, storage_class, element, ids)
    initializer = code.builder.declare("OpConstantComposite", array, *ids)
    return variable(code, storage_class, element, count, initializer)


def _constant(code: Lowering, data: bytes, element: Type) -> Id:
    if element.kind != "complex":
        return code.literal(data, code.stored_type(element)).id
    ids = [part.id for part in code.complex_literal(data, element).lanes]
    return code.builder.declare("OpConstantComposite", code.type(element), *ids)


def _in_rows(code: Lowering, storage_class: str, element: Type, ids: Sequence[Id]) -> Id:
    """An array of arrays, which a cast of its address makes flat again."""
    if not code.has_pointers:
        raise Unsupported(f"a global has at most {_MOST_INITIAL_VALUES} initial values")
    builder, row = code.builder, array_type(code, element, _ROW)
    padded = [*ids, *ids[: -len(ids) % _ROW]]
    rows = [
        builder.declare("OpConstantComposite", row, *padded[start : start + _ROW])
        for start in range(0, len(padded), _ROW)
    ]
    array = builder.declare("OpTypeArray", row, code.index(len(rows)).id)
    initializer = builder.declare("OpConstantComposite", array, *rows)
    pointer = code.pointer_type(storage_class, array)
    return builder.define("OpVariable", pointer, storage_class, initializer)
