"""Gathers what a host does with kernels, and states it once all of the host has been seen."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Final

from msgspec.structs import replace

from kernvet.engine.ir.hosts import (
    HOLE,
    Argument,
    Handle,
    Host,
    HostLaunch,
    Program,
)
from kernvet.engine.ir.types import POINTER_BYTES
from kernvet.engine.readers.python_host import arrays
from kernvet.engine.readers.python_host.heap import Heap
from kernvet.engine.readers.python_host.sizes import Sizes
from kernvet.engine.readers.python_host.values import (
    NONE,
    UNKNOWN,
    Array,
    Call,
    KernelObject,
    ProgramObject,
    Resource,
    Value,
    constant,
    integer_of,
    items_of,
    one,
    only,
    text_of,
)

DTYPES: Final = "scalar dtypes"
OPTIONS: Final = "build options"
"""The names of cells in the heap, which no attribute can have."""

_Kernels = frozenset[KernelObject]


@dataclass(slots=True)
class _Use:
    kernels: _Kernels
    """Empty if they are unknown."""
    call: Call
    given: Sequence[tuple[int | None, Value]] = ()
    sets_all: bool = False
    sizes: Sizes | None = None
    """Of a launch."""
    arguments: list[Argument] = field(default_factory=list)


class Uses:
    def __init__(self, heap: Heap) -> None:
        self._heap = heap
        self._uses: list[_Use] = []
        self.programs: dict[ProgramObject, None] = {}
        self.kernels: list[KernelObject] = []

    def __len__(self) -> int:
        return len(self._uses)

    def set_one(self, kernels: Value, call: Call, index: int | None, value: Value) -> None:
        self._uses.append(_Use(_kernels(kernels), call, [(index, value)]))

    def set_all(
        self, kernels: Value, call: Call, values: Sequence[Value], sizes: Sizes | None = None
    ) -> None:
        given = [*enumerate(values), *[(None, UNKNOWN)] * (not call.is_complete)]
        self._uses.append(_Use(_kernels(kernels), call, given, True, sizes))

    def enqueue(self, kernels: Value, call: Call, sizes: Sizes) -> None:
        self._uses.append(_Use(_kernels(kernels), call, sizes=sizes))

    def host(self) -> Host:
        conditional = [use for use in self._uses if use.call.is_conditional]
        _widen_kernels(conditional)
        for use in self._uses:
            use.arguments = [self._argument(use, *pair) for pair in use.given]
        _forget_disagreements(conditional)
        launches = (self._launch(use, use.sizes) for use in self._uses if use.sizes)
        return Host(
            [*dict.fromkeys(p for program in self.programs for p in self._programs(program))],
            [*dict.fromkeys(h for kernel in self.kernels for h in self._handles([kernel]))],
            [*dict.fromkeys(argument for use in self._uses for argument in use.arguments)],
            [*dict.fromkeys(launches)],
        )

    def _programs(self, program: ProgramObject) -> list[Program]:
        options = {text_of(one(each)) for each in self._heap.load(program, OPTIONS) or ()}
        return [Program(program.code.sources, each) for each in sorted(options) or [HOLE]]

    def _handles(self, kernels: Iterable[KernelObject]) -> tuple[Handle, ...]:
        found = {Handle(k.name, p, k.place) for k in kernels for p in self._programs(k.program)}
        return tuple(sorted(found, key=repr))

    def _argument(self, use: _Use, index: int | None, value: Value) -> Argument:
        """Only what holds of all its alternatives, since branches may pair each with a kernel."""
        blank = Argument(self._handles(use.kernels), use.call.place, index)
        if use.sets_all:
            value = self._packed(use.kernels, index, value)
        stated = {_described(blank, each) for each in value - NONE}
        if len(stated) > 1:
            stated = {replace(each, constant=None) for each in stated}
        return stated.pop() if len(stated) == 1 else blank

    def _packed(self, kernels: _Kernels, index: int | None, value: Value) -> Value:
        """After `set_scalar_arg_dtypes`, pyopencl converts a number to the dtype at its index."""
        declared = {self._heap.load(kernel, DTYPES) for kernel in kernels}
        if declared <= {None}:
            return value
        dtypes = items_of(declared.pop() or UNKNOWN) if len(declared) == 1 else None
        if dtypes is None or index is None or index >= len(dtypes):
            return one(only(value, Resource))
        if dtypes[index] == NONE:
            return value
        dtype = arrays.dtype_of(dtypes[index])
        if dtype is None:
            return UNKNOWN
        return value if dtype.names else arrays.converted(constant(integer_of(value)), dtype)

    def _launch(self, use: _Use, sizes: Sizes) -> HostLaunch:
        setters = [use] if use.sets_all else [u for u in self._uses if u.kernels & use.kernels]
        arguments = tuple(dict.fromkeys(a for setter in setters for a in setter.arguments))
        is_complete = all(argument.index is not None for argument in arguments) and (
            use.sets_all or (bool(arguments) and self._sees_all_setters(use.kernels))
        )
        handles = self._handles(use.kernels)
        return HostLaunch(handles, use.call.place, arguments, is_complete, *sizes)

    def _sees_all_setters(self, kernels: _Kernels) -> bool:
        are_followed = all(use.kernels for use in self._uses if use.given)
        return are_followed and self._heap.escaped.isdisjoint(kernels)


def _kernels(value: Value) -> _Kernels:
    """`None` is what a variable holds before its kernel."""
    kernels = frozenset(each for each in value if isinstance(each, KernelObject))
    return kernels if kernels == value - NONE else frozenset()


def _described(blank: Argument, value: object) -> Argument:
    match value:
        case Resource("local", size):
            return replace(blank, passing="local", size=size)
        case Resource(passing, size):
            return replace(blank, passing=passing, size=POINTER_BYTES, constant=size)
        case Array(dtype, shape, number):
            type_ = arrays.host_type(dtype) if dtype is not None and shape in ((), (1,)) else None
            return replace(blank, passing="value", size=value.size, type=type_, constant=number)
    return blank


def _widen_kernels(conditional: Sequence[_Use]) -> None:
    """A condition in a wrapper may let only some of its callers' kernels reach a call."""
    by_call: defaultdict[object, list[_Use]] = defaultdict(list)
    for use in conditional:
        by_call[use.call.site[-1]].append(use)
    for uses in by_call.values():
        sets = [use.kernels for use in uses]
        for use in uses:
            use.kernels = frozenset().union(*sets) if all(sets) else frozenset()


def _forget_disagreements(conditional: Sequence[_Use]) -> None:
    """Where branches give one kernel different things, a condition may pick the one that fits."""
    by_kernels: defaultdict[_Kernels, list[_Use]] = defaultdict(list)
    for use in conditional:
        by_kernels[use.kernels].append(use)
    for uses in by_kernels.values():
        forms = defaultdict(set)
        for argument in (a for use in uses for a in use.arguments if a.passing):
            forms[argument.index].add((argument.passing, argument.type))
        has_one_arity = len({len(use.given) for use in uses if use.sets_all}) < 2
        for use in uses:
            use.arguments = [
                each
                if has_one_arity and len(forms[each.index]) < 2
                else Argument(each.handles, each.place, each.index if has_one_arity else None)
                for each in use.arguments
            ]
