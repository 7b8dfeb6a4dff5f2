"""Compiles a call of a built-in, as the mappings describe it."""

from collections.abc import Callable, Sequence
from typing import Final

from kernvet.engine.analysis import integers
from kernvet.engine.analysis.builtins import Builtin
from kernvet.engine.analysis.search import memories
from kernvet.engine.analysis.search.ids import QUERIES
from kernvet.engine.analysis.search.operations import (
    Registers,
    Step,
    opaque,
    refusal,
    where,
)
from kernvet.engine.analysis.search.state import WorkItem
from kernvet.engine.analysis.search.values import (
    ANYTHING,
    ATOMIC,
    DATA,
    INEXACT,
    UNSURE,
    Memory,
    Pointer,
    Term,
    Value,
    sample_of,
)
from kernvet.engine.errors import KernvetError
from kernvet.engine.ir.body import Instruction, Opcode

_SPACES: Final = ("local", "global")
_Formula = Callable[[Callable[[str, Value, Value], Value], Sequence[Value]], Value]
_FORMULAS: Final[dict[str, tuple[int, _Formula]]] = {
    "min": (2, lambda do, x: do("min", x[0], x[1])),
    "max": (2, lambda do, x: do("max", x[0], x[1])),
    "clamp": (3, lambda do, x: do("min", do("max", x[0], x[1]), x[2])),
    "mul": (2, lambda do, x: do("mul", x[0], x[1])),
    "mad": (3, lambda do, x: do("add", do("mul", x[0], x[1]), x[2])),
    "abs": (1, lambda do, x: do("max", x[0], do("sub", 0, x[0]))),
}
"""How many arguments each takes, and what it does with them."""


def compile_builtin(call: Instruction, builtin: Builtin) -> Step:
    """Of one that does not make the work-group wait."""
    if builtin.query:
        return _query(call, builtin.query)
    if builtin.formula and (step := _formula(call, builtin.formula)):
        return step
    if builtin.kind == "fence":
        return _fence(call, builtin)
    if builtin.kind == "collective":
        return _collective(call, builtin)
    if builtin.kind == "atomic":
        return _atomic(call, builtin)
    if builtin.vector_access and len(call.args) >= 2 + bool(builtin.writes):
        return _vector_access(call, builtin)
    if builtin.has_known_effects and not builtin.is_hint:
        return _other_access(call, builtin)
    return _function(call, builtin)


def fenced_spaces(builtin: Builtin, args: Sequence[Value]) -> set[str]:
    """All of them, unless flags that are known say otherwise."""
    masks = builtin.fence_flags
    flags = args[masks["argument"]] if masks and 0 <= masks["argument"] < len(args) else None
    return {s for s in _SPACES if not masks or not isinstance(flags, int) or flags & masks[s]}


def _query(call: Instruction, query: str) -> Step:
    if query not in QUERIES:
        raise KernvetError(f"`builtin_query` has '{query}'; choose from {', '.join(QUERIES)}")
    answer, bits = QUERIES[query], integers.width(call.type)

    def step(values: Registers, item: WorkItem) -> Value:
        axis = values[call.args[0]] if call.args else 0
        if not bits or not isinstance(axis, int) or axis > 2:
            return ANYTHING
        return item.terms.resize(answer(item, axis), 64, bits, False)

    return step


def _formula(call: Instruction, name: str) -> Step | None:
    """Of scalar integers. `s_` or `u_` before the name gives the sign that a type may lack."""
    sign, _, name = name.rpartition("_")
    if name not in _FORMULAS:
        raise KernvetError(f"`builtin_formula` has '{name}'; choose from {', '.join(_FORMULAS)}")
    (count, formula), bits = _FORMULAS[name], integers.width(call.type)
    if not bits or len(call.args) < count or integers.width(call.args[0].type) != bits:
        return None
    sign = sign or ("u" if call.args[0].type.signed is False else "s")

    def step(values: Registers, item: WorkItem) -> Value:
        def do(operator: str, left: Value, right: Value) -> Value:
            opcode = Opcode(sign + operator if operator in ("min", "max") else operator)
            return item.terms.binary(opcode, left, right, bits)

        return formula(do, [values[arg] for arg in call.args])

    return step


def _fence(call: Instruction, builtin: Builtin) -> Step:
    def step(values: Registers, item: WorkItem) -> Value:
        item.fenced |= fenced_spaces(builtin, [values[arg] for arg in call.args])
        return 0

    return step


def _collective(call: Instruction, builtin: Builtin) -> Step:
    """It is taken to order the work-items that take part, as it does on any device."""

    def step(values: Registers, item: WorkItem) -> Value:
        epoch = item.epoch
        if builtin.is_of_subgroup:
            item.epoch = epoch._replace(subgroup_barriers=epoch.subgroup_barriers + 1)
        else:
            item.epoch = epoch._replace(gaps=epoch.gaps + 1)
        item.own_writes.clear()
        for pointer in _pointers(call, values, builtin.writes):
            item.forget(pointer.memory)
        if builtin.is_uniform:
            return item.terms.leaf((call, item.position.group, item.epoch), INEXACT)
        return ANYTHING

    return step


def _atomic(call: Instruction, builtin: Builtin) -> Step:
    """An atomic that gives nothing back takes the value to store, last."""
    sizes = [i.type.size for i in (call, *call.args[:0:-1]) if i.type.kind in ("int", "float")]
    pointee = call.args[0].type.element if call.args else None
    size = pointee.size if pointee and pointee.size > 0 else next(iter(sizes), 1)

    def step(values: Registers, item: WorkItem) -> Value:
        for pointer in _pointers(call, values, [0]):
            item.touch(call, pointer, size, "atomic write" if builtin.writes else "atomic read")
            item.note_written(pointer.memory, ATOMIC)
        for pointer in _pointers(call, values, builtin.writes):
            item.forget(pointer.memory)
        return Term(UNSURE | ATOMIC)

    return step


def _vector_access(call: Instruction, builtin: Builtin) -> Step:
    """`vload(n, p)` and `vstore(value, n, p)`, where `n` counts whole vectors."""
    stored = call.args[0] if builtin.writes else None
    index, address = call.args[1:3] if stored else call.args[:2]
    type_ = (stored or call).type
    lanes, is_half = type_.count or 1, builtin.vector_access != "plain"
    lane = 2 if is_half else type_.lane.size
    stride = lane * (4 if lanes == 3 and builtin.vector_access == "aligned_half" else lanes)

    def step(values: Registers, item: WorkItem) -> Value:
        pointer, n = values[address], values[index]
        if not isinstance(pointer, Pointer):
            return ANYTHING
        if isinstance(n, int):
            offset = pointer.offset + integers.signed(n, integers.width(index.type) or 64) * stride
            pointer = pointer._replace(offset=offset)
        else:
            pointer = item.terms.moved(pointer, n if isinstance(n, Term) else ANYTHING, stride)
        if pointer.memory.space == "private" and (is_half or lanes == 3):
            if stored:
                item.forget(pointer.memory)
            return ANYTHING
        if not stored:
            return item.load(call, pointer, type_, lane * lanes)
        item.store(call, pointer, type_, lane * lanes, values[stored])
        return 0

    return step


def _other_access(call: Instruction, builtin: Builtin) -> Step:
    """It is part of a witness only where it writes a whole object, whose bytes are then known."""
    result = opaque(call, call.detail, DATA if builtin.kind == "load" else UNSURE)
    stored = opaque(call, (call.detail, "stored"))
    read = _arguments_at(call, builtin.reads)
    sizes = {
        arg: arg.type.element.size
        for arg in _arguments_at(call, builtin.writes)
        if arg.type.element and builtin.writes_whole(arg.type.element)
    }

    def step(values: Registers, item: WorkItem) -> Value:
        for arg, size in sizes.items():
            if isinstance(pointer := values[arg], Pointer):
                if arg in read:
                    item.touch(call, pointer, size, "read")
                item.touch(call, pointer, size, "write", stored(values, item))
        for pointer in _pointers(call, values, builtin.writes):
            item.forget(pointer.memory)
        return result(values, item)

    return step


def _function(call: Instruction, builtin: Builtin) -> Step:
    type_ = call.type
    takes_pointer = any(arg.type.kind in ("pointer", "memref") for arg in call.args)
    if builtin.is_hint and call.args and type_.kind == "pointer":
        return lambda values, item: values[call.args[0]]
    if builtin.is_extent and (bits := integers.width(type_)):
        return _extent(call, bits)
    if not call.args and memories.is_local(type_):
        pointer = Pointer(Memory("the group's memory", "local", None, type_.element, DATA), None, 0)
        return lambda values, item: pointer
    if not builtin.is_hint and (takes_pointer or type_.kind in ("void", "unknown")):
        return refusal(f"what {call.detail}{where(call)} does is not known")
    if builtin.varies_with:
        return lambda values, item: ANYTHING
    return opaque(call, (call.detail, type_.spelling), INEXACT if takes_pointer else 0)


def _extent(call: Instruction, bits: int) -> Step:
    """The host chooses it, as it does a scalar."""

    def step(values: Registers, item: WorkItem) -> Value:
        pointer, *rest = (values[arg] for arg in call.args)
        if not isinstance(pointer, Pointer) or pointer.base or pointer.offset:
            return ANYTHING
        args = ", ".join([pointer.memory.name, *(str(sample_of(n)) for n in rest)])
        return item.trial.scalar(f"{call.detail}({args})", bits)

    return step


def _arguments_at(call: Instruction, positions: Sequence[int]) -> list[Instruction]:
    return [call.args[n] for n in positions if -len(call.args) <= n < len(call.args)]


def _pointers(call: Instruction, values: Registers, positions: Sequence[int]) -> list[Pointer]:
    given = (values[arg] for arg in _arguments_at(call, positions))
    return [value for value in given if isinstance(value, Pointer)]
