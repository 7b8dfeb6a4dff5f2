"""Branches and loops. Values cross them as phis; Vulkan also gets its merge instructions."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

from kernvet.engine.backend.builder import Id, words_of
from kernvet.engine.backend.lowering import Lowering, as_scalar
from kernvet.engine.backend.memory import described, dynamic_parts
from kernvet.engine.backend.values import (
    INTEGERS,
    WORD,
    MemRef,
    Scalar,
    Storage,
    Unsupported,
    Value,
    Vector,
    expect_types,
    lanes_of,
)
from kernvet.engine.ir.types import Type

Values = Sequence[Value]
Arm = Callable[[], Values | None]


class Join:
    """A block with arguments. It is entered after its first edge; more edges may follow."""

    def __init__(self, code: Lowering, types: Sequence[Type]) -> None:
        self.code, self.types, self.label = code, types, code.builder.new_id()
        self.first: Values | None = None
        self.phis: list[list[Id]] = []
        self.entered_at: Id | None = None

    def branch(self, values: Values) -> None:
        """End the current block with an edge to this one."""
        code = self.code
        expect_types(values, self.types)
        parts = [part for value in values for part in self._parts(value)]
        if self.first is None:
            self.first = list(map(_with_own_allocations, values))
            self.phis = [[type_id, code.builder.new_id()] for type_id, _ in parts]
        for first, value in zip(self.first, values, strict=True):
            if isinstance(first, MemRef) and isinstance(value, MemRef):
                self._merge_storage(first.storage, value.storage)
        for phi, (_, id_) in zip(self.phis, parts, strict=True):
            phi += id_, code.block.label
        code.emit("OpBranch", self.label)

    def enter(self) -> list[Value]:
        if self.first is None:
            raise Unsupported("no path leads to its end")
        self.code.start_block(self.label)
        self.entered_at = self.code.builder.bound
        self.code.block.phis = self.phis
        ids = (phi[1] for phi in self.phis)
        return [self._rebuilt(value, ids) for value in self.first]

    def _parts(self, value: Value) -> list[tuple[Id, Id]]:
        """The type and id of each SPIR-V value in it."""
        code = self.code
        scalars = dynamic_parts(value) if isinstance(value, MemRef) else lanes_of(value)
        parts = [(code.type(scalar.type), scalar.id) for scalar in scalars]
        if isinstance(value, MemRef) and code.has_pointers:
            storage = value.storage
            element = code.type(code.stored_type(storage.element))
            parts.append((code.pointer_type(storage.storage_class, element), storage.pointer))
        return parts

    def _rebuilt(self, like: Value, ids: Iterator[Id]) -> Value:
        if isinstance(like, Scalar):
            return Scalar(next(ids), like.type)
        if isinstance(like, Vector):
            return Vector(like.type, [Scalar(next(ids), lane.type) for lane in like.lanes])
        dynamic = [Scalar(next(ids), part.type) for part in dynamic_parts(like)]
        storage = (
            replace(like.storage, pointer=next(ids)) if self.code.has_pointers else like.storage
        )
        return described(self.code, like.type, storage, iter(dynamic))

    def _merge_storage(self, one: Storage, other: Storage) -> None:
        if one.storage_class != other.storage_class:
            classes = f"{one.storage_class} or {other.storage_class}"
            raise Unsupported(f"one memref may be in {classes} storage, depending on the path")
        if one.element.spelling != other.element.spelling:
            raise Unsupported(
                "one memref may hold whole vectors or their lanes, depending on the path"
            )
        if one.pointer != other.pointer and not self.code.has_pointers:
            raise Unsupported(f"{self.code.target} cannot choose between buffers at run time")
        # Each allocation is one variable, so two turns of a loop cannot hold one each.
        if self.entered_at and max(other.allocations, default=0) >= self.entered_at:
            raise Unsupported("a loop cannot carry what it allocates into its next turn")
        one.allocations.update(other.allocations)


def _with_own_allocations(value: Value) -> Value:
    if isinstance(value, MemRef):
        return replace(value, storage=replace(value.storage, allocations=set()))
    return value


def choose(
    code: Lowering,
    condition: Scalar,
    then: Arm,
    otherwise: Arm = lambda: (),
    types: Sequence[Type] = (),
) -> list[Value]:
    merge = Join(code, types)
    labels = _open_selection(code, merge, 2)
    code.emit("OpBranchConditional", condition.id, *labels)
    return _close_selection(code, merge, labels, [then, otherwise])


def only_if(code: Lowering, condition: Scalar, then: Arm, otherwise: Values = ()) -> Values:
    if condition.known is not None:
        return (then() or ()) if condition.known else otherwise
    return choose(code, condition, then, lambda: otherwise, [value.type for value in otherwise])


def return_unless(code: Lowering, condition: Scalar, on_failure: Arm) -> None:
    """Ends the work-item."""
    merge = Join(code, ())
    [failure] = _open_selection(code, merge, 1)
    code.emit("OpBranchConditional", condition.id, merge.label, failure)
    code.start_block(failure)
    on_failure()
    code.emit("OpReturn")
    code.start_block(merge.label)


def switch(
    code: Lowering, selector: Scalar, cases: Mapping[int, Arm], default: Arm, types: Sequence[Type]
) -> list[Value]:
    merge = Join(code, types)
    selector = switchable(code, selector)
    labels = _open_selection(code, merge, 1 + len(cases))
    emit_switch(code, selector, list(cases), labels)
    return _close_selection(code, merge, labels, [default, *cases.values()])


def switchable(code: Lowering, selector: Scalar) -> Scalar:
    return code.resize(selector, WORD if code.bits(selector.type) <= 32 else INTEGERS[64], True)


def emit_switch(
    code: Lowering, selector: Scalar, cases: Sequence[int], labels: Sequence[Id]
) -> None:
    """The first label is the default."""
    bits = code.bits(selector.type)
    if len(set(cases)) + 1 != len(labels) or any(abs(c + (c < 0)) >> bits - 1 for c in cases):
        raise Unsupported(f"its cases must differ from each other, and fit {bits} bits")
    words: list[int] = []
    for case, label in zip(cases, labels[1:], strict=True):
        words += *words_of(case.to_bytes(bits // 8, "little", signed=True)), label
    code.emit("OpSwitch", selector.id, labels[0], *words)


def _open_selection(code: Lowering, merge: Join, arms: int) -> list[Id]:
    if code.is_structured:
        code.emit("OpSelectionMerge", merge.label, "None")
    return [code.builder.new_id() for _ in range(arms)]


def _close_selection(
    code: Lowering, merge: Join, labels: Sequence[Id], arms: Sequence[Arm]
) -> list[Value]:
    for label, arm in zip(labels, arms, strict=True):
        code.start_block(label)
        merge.branch(arm() or ())
    return merge.enter()


def loop(
    code: Lowering,
    initial: Values,
    test: Callable[[Values], tuple[Scalar, Values]],
    body: Callable[[Values], Values],
) -> Values:
    """As `scf.while`: `test` says whether to go on, and passes values to `body` or out."""
    header = Join(code, [value.type for value in initial])
    before, after, latch, merge = (code.builder.new_id() for _ in range(4))
    header.branch(initial)
    carried = header.enter()
    if code.is_structured:
        code.emit("OpLoopMerge", merge, latch, "None")
        _fall_into(code, before)
    goes_on, passed = test(carried)
    code.emit("OpBranchConditional", goes_on.id, after, merge)
    code.start_block(after)
    following = body(passed)
    if code.is_structured:
        _fall_into(code, latch)
    header.branch(following)
    code.start_block(merge)
    return passed


def _fall_into(code: Lowering, label: Id) -> None:
    code.emit("OpBranch", label)
    code.start_block(label)


def count(
    code: Lowering,
    bounds: Sequence[Scalar],
    body: Callable[[Scalar, Values], Values | None],
    initial: Values = (),
    below: str = "OpSLessThan",
    repeat: Callable[..., Values] = loop,
) -> Values:
    """As `scf.for`. The bounds are the start, the stop and the step."""
    start, stop, step = bounds
    expect_types(bounds, [start.type] * 3)

    def turn(values: Values) -> Values:
        counter = as_scalar(values[0])
        yielded = body(counter, values[1:]) or ()
        expect_types(yielded, [value.type for value in initial])
        return [code.add(counter, step), *yielded]

    def test(values: Values) -> tuple[Scalar, Values]:
        return code.test(below, as_scalar(values[0]), stop), values

    return repeat(code, [start, *initial], test, turn)[1:]
