"""What a call of the API does to a host's values, and what is noted of it."""

from collections.abc import Iterator, Sequence
from functools import reduce
from typing import Final

from msgspec import Struct

from kernvet.engine.analysis.hosts import values
from kernvet.engine.analysis.hosts.events import Enqueued, Kernels, Setting
from kernvet.engine.analysis.hosts.interpreter import Interpreter
from kernvet.engine.analysis.hosts.linking import SMALL
from kernvet.engine.analysis.hosts.values import (
    UNKNOWN,
    UNSET,
    Address,
    Buffer,
    KernelObject,
    Mark,
    ProgramObject,
    Sources,
    Value,
    among,
    just,
    only,
)
from kernvet.engine.host_api import Role
from kernvet.engine.ir import outline as o
from kernvet.engine.ir.hosts import HOLE, Extents, HostType, Passing, SourceFile
from kernvet.engine.ir.types import POINTER_BYTES

_MOST_SOURCES: Final = 64
_PASSING: Final[dict[str, Passing]] = {"_cl_mem *": "buffer", "_cl_sampler *": "sampler"}


class Action:
    def __init__(self, run: Interpreter, call: o.Call, role: Role, args: Sequence[Value]) -> None:
        self.run, self.call, self.role, self.args = run, call, role, args
        self.memory, self.events = run.memory, run.events

    def perform(self) -> Value:
        self.events.reached.update(self._sites())
        result: Value = getattr(self, self.role.action)()
        return result

    def _sites(self) -> Iterator[o.Site]:
        yield from (frame.call.site for frame in self.run.frames if frame.call)
        yield self.call.site

    def _given(self, name: str) -> Value:
        position = self.role.positions.get(name, len(self.args))
        return self.args[position] if position < len(self.args) else UNKNOWN

    def _site(self, *names: str) -> o.Site:
        """Where to report the call: at its wrapper's, if that only passes on the first of `names`.

        A small function that counts the first itself is a wrapper too if it passes on the last.
        """
        positions, call = (self.role.positions.get(name, 0) for name in names), self.call
        traced = [[*call.args[position : position + 1]] for position in positions]
        for frame in reversed(self.run.frames):
            if not frame.call:
                break
            routine = self.run.linked.routine(frame.entry)
            is_counted = routine.size <= SMALL and any(_locals_in(traced[0]))
            traced = [_passed_for(nodes, routine, frame.call) for nodes in traced]
            if call.site[0] and not (traced[0] or (is_counted and traced[-1])):
                break
            self.events.wrapped.add(call.site)
            call = frame.call
        return call.site

    def create_program(self) -> Value:
        if "file" in self.role.positions:
            names = among(self.memory.text(self._given("file")), str)
            texts: Value = frozenset(Sources((SourceFile(name),)) for name in names)
        elif "source" in self.role.positions:
            texts = self.memory.text(self._given("source"))
        else:
            texts = self._joined_sources()
        calls = tuple(self._sites())
        programs = [
            ProgramObject(calls, each) for each in among(texts, Sources) or [Sources((None,))]
        ]
        if "options" in self.role.positions:
            self._build(programs)
        return frozenset(programs)

    def _joined_sources(self) -> Value:
        count, array = only(self._given("count"), int), self._given("sources")
        if count is None or not 0 < count <= _MOST_SOURCES:
            return UNKNOWN
        texts = (
            self.memory.text(self.memory.load(self.run.parts(array, just(i)))) for i in range(count)
        )
        # Beside the contents of a file, an empty text is only how a failure to read it looks.
        return reduce(values.concatenated, (frozenset(among(t, Sources)) or t for t in texts))

    def build_program(self) -> Value:
        self._build(among(self._given("program"), ProgramObject))
        return UNKNOWN

    def _build(self, programs: Sequence[ProgramObject]) -> None:
        texts = self.memory.text(self._given("options")) - UNSET or UNKNOWN
        options = {a if isinstance(a, str) else "" if a == 0 else HOLE for a in texts}
        for program in programs:
            self.events.options[program] |= options

    def create_kernel(self) -> Value:
        """Beside a program that is known, one that is not is taken for its cached binary."""
        programs = among(self._given("program"), ProgramObject)
        names = self.memory.text(self._given("name")) - UNSET - {0} or UNKNOWN
        site = self._site("name")
        kernels = frozenset(
            KernelObject(
                site, name if isinstance(name, str) and HOLE not in name else None, program
            )
            for name in names
            for program in programs or (None,)
        )
        self.events.kernels |= kernels
        self.run.targets.add(kernels)
        return kernels

    def create_buffer(self) -> Value:
        return just(Buffer(only(self._given("size"), int)))

    def _kernels(self) -> Kernels:
        given = self._given("kernel") - {Mark.UNSET, Mark.UNWRITTEN, 0}
        kernels = frozenset(among(given, KernelObject))
        return Kernels(kernels, bool(kernels) and len(kernels) == len(given))

    def set_argument(self) -> Value:
        kernels, index = self._kernels(), only(self._given("index"), int)
        setting = Setting(kernels, self._site("index", "value"), index, *self._passed())
        self.events.settings[setting] = None
        self.run.targets.add((kernels, index))
        if (state := self.memory.state) is not None:
            for kernel in kernels.known:
                latest = only(state.get(kernel, UNSET), values.Record)
                kept = dict(latest.items) if latest and index is not None else {}
                state[kernel] = values.record({**kept, index: just(setting)}.items())
        return UNKNOWN

    def _passed(self) -> tuple[Passing | None, int | None, HostType | None, int | None]:
        if "buffer" in self.role.positions:
            buffer = only(self._given("buffer"), Buffer)
            return "buffer", POINTER_BYTES, None, buffer.size if buffer else None
        size, pointer = only(self._given("size"), int), self._given("value")
        if pointer == {0}:
            return "local", size, None, None
        types = {atom.type if isinstance(atom, Address) else None for atom in pointer - UNSET}
        type_, held = types.pop() if len(types) == 1 else None, self.memory.load(pointer)
        if buffer := only(held, Buffer):
            return "buffer", size, type_, buffer.size
        inner = type_.element if type_ and type_.kind == "array" else type_
        if inner is None or inner.kind == "opaque":
            return None, size, type_, None
        if inner.kind == "pointer":
            return _PASSING.get(inner.spelling.removeprefix("struct ")), size, type_, None
        return (
            "value",
            size,
            type_,
            only(held, int) if inner is type_ and inner.size == size else None,
        )

    def launch(self) -> Value:
        kernels, state = self._kernels(), self.memory.state or {}
        count = only(self._given("dimensions"), int)
        items, block = self._sizes("global", count), _extents(self._sizes("local", count))
        grid = tuple(
            -(-total // each) if total and each else 1 if total == 1 else None
            for total, each in zip(_extents(items), block, strict=True)
        )
        latest = values.joined(state.get(kernel, values.record(())) for kernel in kernels.known)
        is_rounded_up = tuple(Mark.ROUNDED in size for size in items)
        launch = Enqueued(kernels, self._site("kernel"), latest, block, grid, is_rounded_up)
        self.events.launches[launch] = None
        return UNKNOWN

    def _sizes(self, name: str, count: int | None) -> list[Value]:
        array = self._given(name)
        # Without local sizes, the driver chooses them.
        is_given = count is not None and 0 not in array
        return [
            just(1)
            if count is not None and axis >= count > 0
            else self.memory.load(self.run.parts(array, just(axis)))
            if is_given
            else UNKNOWN
            for axis in range(3)
        ]


def _extents(sizes: Sequence[Value]) -> Extents:
    numbers = (only(size, int) for size in sizes)
    return tuple(number if number and number > 0 else None for number in numbers)


def _passed_for(nodes: Sequence[o.Node], routine: o.Routine, call: o.Call) -> list[o.Node]:
    """The arguments of a call whose parameters some nodes name. A method's object is left out."""
    named = set(_locals_in(nodes)) - ({o.THIS} if routine.site[0] else set())
    return [arg for param, arg in zip(routine.params, call.args, strict=False) if param in named]


def _locals_in(node: object) -> Iterator[str]:
    if isinstance(node, o.Local):
        yield node.name
    elif isinstance(node, Struct):
        yield from _locals_in([getattr(node, name) for name in node.__struct_fields__])
    elif isinstance(node, list | tuple):
        for each in node:
            yield from _locals_in(each)
