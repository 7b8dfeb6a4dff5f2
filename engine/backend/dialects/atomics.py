"""The atomics of the `memref` dialect. They are relaxed, as OpenCL C's are.

What has no instruction in core SPIR-V is a loop of compare-exchange, which needs no extension.
"""

from collections.abc import Callable

from kernvet.engine.backend import flow
from kernvet.engine.backend.arithmetic import operate
from kernvet.engine.backend.builder import Id
from kernvet.engine.backend.flow import Values
from kernvet.engine.backend.lowering import Lowering, as_scalar
from kernvet.engine.backend.memory import element_of, load, position, reinterpreted, store, writable
from kernvet.engine.backend.registry import lowers
from kernvet.engine.backend.values import (
    BYTE,
    INDEX,
    WORD,
    MemRef,
    Scalar,
    Storage,
    expect_types,
    holder,
    integer_type,
    is_odd,
    unsupported_type,
)
from kernvet.engine.ir.decoding import keyword
from kernvet.engine.ir.enumerations import ATOMIC_KINDS
from kernvet.engine.ir.program import Op
from kernvet.engine.ir.types import Type

Update = Callable[[Scalar], Scalar]

_INSTRUCTIONS = {
    "addi": "OpAtomicIAdd",
    "andi": "OpAtomicAnd",
    "ori": "OpAtomicOr",
    "xori": "OpAtomicXor",
    "mins": "OpAtomicSMin",
    "minu": "OpAtomicUMin",
    "maxs": "OpAtomicSMax",
    "maxu": "OpAtomicUMax",
    "assign": "OpAtomicExchange",
}
_PRIVATE = ("Function", "Private")


@lowers("memref.atomic_rmw", "[bixf]mx*>.", "kind")
def _modify(code: Lowering, op: Op, value: Scalar, memref: MemRef, *indices: Scalar) -> Values:
    kind, storage = keyword(op, "kind", ATOMIC_KINDS), memref.storage
    expect_types([value], [element_of(memref.type)])
    at, is_wide_integer = position(code, memref, indices), _is_wide_integer(code, value.type)
    if kind in _INSTRUCTIONS and is_wide_integer and storage.storage_class not in _PRIVATE:
        pointer = writable(code, storage, at)
        return [_atomic(code, _INSTRUCTIONS[kind], pointer, storage.storage_class, value)]
    name = f"{kind}i" if kind in ("mins", "minu", "maxs", "maxu") else kind

    def update(old: Scalar) -> Scalar:
        return value if kind == "assign" else operate(code, name, old, value)

    return [_updated(code, storage, at, update)]


@lowers("memref.generic_atomic_rmw", "mx*>[bixf]", regions=1)
def _modify_by_region(code: Lowering, op: Op, memref: MemRef, *indices: Scalar) -> Values:
    def update(old: Scalar) -> Scalar:
        expect_types(new := code.region(op.regions[0], [old], "memref.atomic_yield"), [old.type])
        return as_scalar(new[0])

    if element_of(memref.type).spelling != op.result_types[0].spelling:
        raise unsupported_type(op.result_types[0], f" as the result for {memref.type.spelling}")
    return [_updated(code, memref.storage, position(code, memref, indices), update)]


def _is_wide_integer(code: Lowering, type_: Type) -> bool:
    return type_.kind != "float" and code.bits(type_) in (32, 64)


def _atomic(code: Lowering, name: str, pointer: Id, storage_class: str, *values: Scalar) -> Scalar:
    type_ = values[0].type
    if code.bits(type_) == 64:
        code.builder.need("Int64Atomics")
    # The OpenCL SPIR-V environment allows OpenCL 1.2 no other scope than Device for an atomic.
    is_narrowed = storage_class == "Workgroup" and code.target != "opencl"
    scope = code.enumerant("Scope", "Workgroup" if is_narrowed else "Device")
    relaxed = [code.enumerant("MemorySemantics")] * len(values)
    ids = [value.id for value in values]
    return Scalar(code.result(name, code.type(type_), pointer, scope, *relaxed, *ids), type_)


def _updated(code: Lowering, storage: Storage, at: Scalar, update: Update) -> Scalar:
    """Gives the value that was replaced."""
    element, storage_class = storage.element, storage.storage_class
    code.type(element)
    if storage_class in _PRIVATE:
        old = as_scalar(load(code, storage, at))
        store(code, storage, at, update(old))
        return old
    is_narrow = code.bits(element) <= 16
    if element.kind == "bool" or (is_narrow and not code.has_pointers):
        raise unsupported_type(element, f" in an atomic for {code.target}")
    pointer, bits = writable(code, storage, at), holder(integer_type(code.bits(element)))
    cast = code.resize if is_odd(element) else code.bitcast

    def update_bits(old: Scalar) -> Scalar:
        return cast(update(cast(old, element)), bits)

    if is_narrow:
        return cast(_within_word(code, pointer, storage_class, bits, update_bits), element)
    if code.stored_type(element).kind == "float":
        pointer = reinterpreted(code, pointer, storage_class, bits).pointer
    return cast(_exchanged(code, pointer, storage_class, bits, update_bits), element)


def _exchanged(
    code: Lowering, pointer: Id, storage_class: str, bits: Type, update: Update
) -> Scalar:
    def attempt(state: Values) -> tuple[Scalar, Values]:
        expected = as_scalar(state[0])
        new = update(expected)
        found = _atomic(code, "OpAtomicCompareExchange", pointer, storage_class, new, expected)
        return code.test("OpINotEqual", found, expected), [found]

    guess = Scalar(code.result("OpLoad", code.type(bits), pointer, *code.access(bits)), bits)
    return as_scalar(flow.loop(code, [guess], attempt, lambda state: state)[0])


def _within_word(
    code: Lowering, pointer: Id, storage_class: str, bits: Type, update: Update
) -> Scalar:
    """No device exchanges less than a word, so the neighbours are put back as they were."""
    address = Scalar(code.result("OpConvertPtrToU", code.type(INDEX), pointer), INDEX)
    lead = operate(code, "andi", address, code.index(3))
    bytes_ = reinterpreted(code, pointer, storage_class, BYTE)
    start = code.element_pointer(bytes_, operate(code, "subi", code.index(0), lead))
    shift = code.multiply(code.resize(lead, WORD), code.constant(8, WORD))

    def part(word: Scalar) -> Scalar:
        return code.resize(operate(code, "shrui", word, shift), bits)

    def update_word(word: Scalar) -> Scalar:
        old = part(word)
        changed = code.resize(operate(code, "xori", old, update(old)), WORD)
        return operate(code, "xori", word, operate(code, "shli", changed, shift))

    word = reinterpreted(code, start, storage_class, WORD).pointer
    return part(_exchanged(code, word, storage_class, WORD, update_word))
