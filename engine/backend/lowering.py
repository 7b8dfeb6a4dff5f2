"""Walks a kernel's ops, checks each against its entry in the table, and lowers it.

What differs between OpenCL and Vulkan is left to the subclasses in `targets`.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import ClassVar, Final, Protocol

from kernvet.engine.backend.builder import Builder, Id, Operand, Unencodable
from kernvet.engine.backend.derived import Derived
from kernvet.engine.backend.emitter import Emitter
from kernvet.engine.backend.registry import LOWERINGS
from kernvet.engine.backend.values import (
    INDEX,
    Scalar,
    Storage,
    Unsupported,
    Value,
    Vector,
    expect_types,
    holder,
    is_odd,
    vector_of,
)
from kernvet.engine.ir.attributes import Symbol
from kernvet.engine.ir.decoding import Malformed
from kernvet.engine.ir.interface import KernelInterface
from kernvet.engine.ir.program import Block, Function, Module, Op, Region, ops_in
from kernvet.engine.ir.types import UNKNOWN_TYPE, Type

_DEEPEST: Final = 64
_LARGEST: Final = 1_000_000
"""In ops, and in ids: inlining can multiply both."""
_IMPLICIT_TERMINATORS: Final = (
    "scf.yield",
    "affine.yield",
    "memref.alloca_scope.return",
    "scf.forall.in_parallel",
    "vector.yield",
)


@dataclass
class Compilation:
    """What the kernels of one module share."""

    module: Module
    kernels: Sequence[Function]
    derived: Derived
    builder: Builder = field(default_factory=Builder)
    declared: dict[object, Id] = field(default_factory=dict)
    """Variables and decorated types, which the builder cannot tell apart by their operands."""

    @cached_property
    def symbols(self) -> dict[object, Op]:
        return {str(op.attrs["sym_name"]): op for op in self.module.body if "sym_name" in op.attrs}

    def symbol(self, reference: object) -> Op:
        name = reference.path[0] if isinstance(reference, Symbol) else None
        if name not in self.symbols or reference != Symbol((name or "",)):
            raise Unsupported(f"{reference or 'its symbol'} is not defined in this module")
        return self.symbols[name]

    def reached(self, *ops: Op) -> Iterator[Op]:
        """These, the ops inside them, and those of the functions that any of them calls."""
        pending, called = [Block(None, (), list(ops))], set()
        while pending:
            for op in ops_in([pending.pop()]):
                yield op
                callee = op.attrs.get("callee")
                if isinstance(callee, Symbol) and callee not in called:
                    called.add(callee)
                    definition = self.symbols.get(callee.path[0])
                    pending += definition.regions[0] if definition and definition.regions else ()

    def reached_by(self, *kernels: Function) -> Iterator[Op]:
        return self.reached(*(op for k in kernels for block in k.body for op in block.ops))


class Mask(Protocol):
    """Which work-items are active where all go in `lockstep`."""

    @property
    def is_active(self) -> Scalar: ...

    def guard(self, op: Op, lower: Callable[[], Sequence[Value]]) -> Sequence[Value]:
        """Lower an op so that the others come to no harm."""


class Lowering(Emitter, ABC):
    memory_model: ClassVar[tuple[str, str]]
    has_pointers: ClassVar[bool]
    """Whether a pointer is a value that can be chosen and cast."""
    is_structured: ClassVar[bool]
    barrier_order: ClassVar[str]
    global_memory: ClassVar[str]
    """The bit of memory semantics that stands for buffers."""

    def __init__(self, compilation: Compilation, kernel: Function) -> None:
        computing = compilation.derived.computing_with_halves
        super().__init__(compilation.builder, any(k in computing for k in compilation.kernels))
        self.compilation, self.kernel = compilation, kernel
        self.work_group_size = _three_sizes(kernel.work_group_size)
        self.most_work_items: int | None = None
        self.values: dict[str, Value | None] = {}
        self.callers = [kernel]
        self.own: dict[object, Id] = {}
        """The work-group variables that this kernel reaches from several places."""
        self.inputs: dict[Id, None] = {}
        self.mask: Mask | None = None
        self.spread_over: frozenset[str] = frozenset()
        """What the enclosing `scf.forall` loops are mapped to."""
        self._shadowed: list[tuple[str, Value | None]] = []
        self._depth = self._visited = 0

    # What a target supplies.

    @abstractmethod
    def arguments(self) -> list[Value]:
        """Declare the kernel's parameters."""

    @abstractmethod
    def finish(self) -> KernelInterface:
        """Write the function and its entry point."""

    @abstractmethod
    def placement(self, storage_class: str, constant_bytes: int | None) -> str:
        """The class of a variable that holds a `memref.global` of this class."""

    @abstractmethod
    def elements(self, variable: Id, storage_class: str, element: Type) -> Storage:
        """The storage of a variable that holds an array."""

    @abstractmethod
    def element_pointer(self, storage: Storage, position: Scalar) -> Id: ...

    @abstractmethod
    def access(self, stored: Type) -> Sequence[Operand]:
        """The memory operands of a load or store."""

    @abstractmethod
    def keep_rounding(self, product: Scalar) -> None:
        """Forbid fusing this product into a sum."""

    @abstractmethod
    def block_size(self, axis: int) -> Scalar:
        """Of a kernel that does not state it."""

    @abstractmethod
    def dynamic_shared_memory(self) -> tuple[Storage, Scalar]: ...

    @cached_property
    def op_names(self) -> set[str]:
        """Of all that the kernel reaches."""
        return {op.name for op in self.compilation.reached_by(self.kernel)}

    def stored_type(self, element: Type) -> Type:
        return holder(element) if element.kind == "bool" or is_odd(element) else element

    def built_in(self, name: str, axis: int) -> Scalar:
        if name == "WorkgroupSize":
            size = self.work_group_size
            return self.index(size[axis]) if size else self.block_size(axis)
        return self.read_input(name, axis)

    def read_input(self, name: str, axis: int) -> Scalar:
        declared, triple = self.compilation.declared, vector_of(INDEX, 3)
        if name not in declared:
            pointer = self.pointer_type("Input", self.type(triple))
            declared[name] = self.builder.define("OpVariable", pointer, "Input")
            self.builder.add("decorations", "OpDecorate", declared[name], "BuiltIn", name)
        self.inputs[declared[name]] = None
        ids = self.result("OpLoad", self.type(triple), declared[name])
        return Scalar(self.result("OpCompositeExtract", self.type(INDEX), ids, axis), INDEX)

    def storage_class(self, memref: Type) -> str:
        storage_class = self.compilation.derived.classes.get(memref.memory_space)
        if storage_class is None:
            raise Unsupported(f"{memref.spelling} has no storage class for {self.target}")
        return storage_class

    # Names.

    def bind(self, name: str, value: Value) -> None:
        self._shadowed.append((name, self.values.get(name)))
        self.values[name] = value

    def mark(self) -> int:
        return len(self._shadowed)

    def forget_since(self, mark: int) -> None:
        while len(self._shadowed) > mark:
            name, self.values[name] = self._shadowed.pop()

    @contextmanager
    def scope(self) -> Iterator[None]:
        if self._depth == _DEEPEST:
            raise Unsupported(f"regions and calls nest more than {_DEEPEST} deep")
        mark = self.mark()
        self._depth += 1
        yield
        self._depth -= 1
        self.forget_since(mark)

    def operands(self, op: Op) -> list[Value]:
        values = []
        for name, stated in zip(op.operands, op.operand_types, strict=True):
            value = self.values.get(name)
            if value is None:
                raise Unsupported(f"{name} is not defined on every path to here")
            if value.type.spelling != stated.spelling and stated is not UNKNOWN_TYPE:
                raise Unsupported(f"{name} is {value.type.spelling}, not {stated.spelling}")
            values.append(value)
        return values

    # Ops.

    def body(self, block: Block, arguments: Sequence[Value], *terminators: str) -> Op | None:
        """Lower a block up to its terminator, and give that if it is one of those named."""
        expect_types(arguments, [type_ for _, type_ in block.args])
        for (name, _), value in zip(block.args, arguments, strict=True):
            self.bind(name, value)
        last = block.ops[-1] if block.ops and block.ops[-1].name in terminators else None
        for op in block.ops[:-1] if last else block.ops:
            with blaming(op):
                self._lower(op)
        if last and (not last.understood or last.results):
            with blaming(last):
                raise Unsupported("it is not supported in this syntax")
        return last

    def region(self, region: Region, arguments: Sequence[Value], terminator: str) -> list[Value]:
        """Lower a region of one block in place, and give the operands of its terminator."""
        with self.scope():
            last = self.body(only_block(region), arguments, terminator)
            if last is None and terminator not in _IMPLICIT_TERMINATORS:
                raise Unsupported(f"its region does not end with '{terminator}'")
            if last is None:
                return []
            with blaming(last):
                return self.operands(last)

    def _lower(self, op: Op) -> None:
        results = (
            self.mask.guard(op, partial(self.results_of, op)) if self.mask else self.results_of(op)
        )
        for name, value in zip(op.results, results, strict=False):
            self.bind(name, value)

    def results_of(self, op: Op, **mask: Vector) -> Sequence[Value]:
        """`mask` is that of a `vector.mask` around the op."""
        entry = LOWERINGS.get(op.name)
        if entry is None:
            raise Unsupported("this op is not supported here")
        self._visited += 1
        if max(self._visited, self.builder.bound) > _LARGEST:
            raise Unsupported("the kernel is too large once its calls are inlined")
        operands = self.operands(op) if op.understood else []
        entry.check(op, operands)
        results = entry.lower(self, op, *operands, **mask)
        expect_types(results, op.result_types)
        return results


class blaming:
    """Makes an op the place of any refusal that has none yet."""

    def __init__(self, op: Op) -> None:
        self.op = op

    def __enter__(self) -> None:
        pass

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        if isinstance(error, Unencodable | Malformed):
            with self:
                raise Unsupported(str(error)) from None
        if isinstance(error, Unsupported):
            error.op = error.op or self.op


def only_block(region: Region) -> Block:
    if len(region) != 1:
        raise Unsupported("its region must have one block")
    return region[0]


def as_scalar(value: Value) -> Scalar:
    if not isinstance(value, Scalar):
        raise Unsupported(f"expected a number, found {value.type.spelling}")
    return value


def _three_sizes(stated: Sequence[int]) -> tuple[int, ...]:
    if len(stated) > 3 or not all(0 < size < 2**31 for size in stated):
        raise Unsupported(
            f"its work-group size {list(stated)} is not one to three positive numbers"
        )
    return (*stated, 1, 1)[:3] if stated else ()
