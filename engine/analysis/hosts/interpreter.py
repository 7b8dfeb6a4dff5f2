"""Interprets an outline's expressions and control flow. `calls` adds its calls."""

from collections import defaultdict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, ClassVar, Final

from kernvet.engine.analysis.hosts import values
from kernvet.engine.analysis.hosts.events import Events
from kernvet.engine.analysis.hosts.linking import Entry, Linked
from kernvet.engine.analysis.hosts.memory import (
    GLOBALS,
    Memory,
    Shared,
    State,
    after_rounds,
    merged,
)
from kernvet.engine.analysis.hosts.values import (
    UNKNOWN,
    UNSET,
    Address,
    Field,
    Key,
    Mark,
    Sources,
    Value,
    joined,
    just,
    truth,
)
from kernvet.engine.ir import outline as o
from kernvet.engine.ir.hosts import HOLE

_MOST_UNROLLED: Final = 32
_MOST_WIDENINGS: Final = 4
_BUDGET: Final = 100_000
"""Statements for one entry. Past it, no loop is unrolled or repeated and no call is followed."""


@dataclass(slots=True)
class Frame:
    entry: Entry
    call: o.Call | None = None
    """That which led here, in the frame before."""
    results: list[Value] = field(default_factory=list)
    jumps: dict[str, list[State | None]] = field(default_factory=lambda: defaultdict(list))
    """The states that wait for each target."""
    locals: set[Hashable] = field(default_factory=set)


class Interpreter:
    def __init__(self, linked: Linked, shared: Shared) -> None:
        self.linked, self.memory, self.events = linked, Memory(shared), Events()
        self.frames: list[Frame] = []
        self.budget = _BUDGET
        self.targets: set[Hashable] = set()
        """The kernels that were created, and the arguments that were set."""

    @property
    def file(self) -> int:
        return self.frames[-1].entry.file

    def variable(self, name: str) -> str:
        return f"{self.frames[-1].entry.file} {name}"

    def value(self, node: o.Node) -> Value:
        return self.HANDLERS[type(node)](self, node)

    def _local(self, node: o.Local) -> Value:
        return just(Address(self.variable(node.name)))

    def _global(self, node: o.Global) -> Value:
        return just(Address(GLOBALS, (self.linked.field(self.file, node.name),)))

    def _member(self, node: o.Member) -> Value:
        return self.parts(self.value(node.base), just(Field(node.field)))

    def _item(self, node: o.Item) -> Value:
        return self.parts(self.value(node.base), self.keys(self.value(node.index)))

    def keys(self, index: Value) -> Value:
        """Where there are several, writes through them are not sure."""
        known = index - UNSET or UNKNOWN
        return frozenset(
            a if isinstance(a, int | str) and HOLE not in str(a) else None for a in known
        )

    def parts(self, base: Value, keys: Value) -> Value:
        bases = [
            a if isinstance(a, Address) else Address(None) for a in base - UNSET - {0} or UNKNOWN
        ]
        return frozenset(values.item_address(each, key) for each in bases for key in keys)

    def _allocation(self, node: o.Allocation) -> Value:
        root = self.variable(node.name)
        if self.memory.state is not None:
            self.memory.state[root] = UNSET
            self.frames[-1].locals.add(root)
            self.value(node.initializer)
        return just(Address(root))

    def _typed(self, node: o.Typed) -> Value:
        type_ = self.linked.outlines[self.file].types[node.type]

        def typed(atom: Hashable) -> Hashable:
            if isinstance(atom, Address):
                return Address(atom.root, atom.path, atom.type or type_)
            return Address(None, (), type_) if atom is None else atom

        return frozenset(map(typed, self.value(node.pointer)))

    def _load(self, node: o.Load) -> Value:
        if type(node.address) is o.Local and self.memory.state:
            return self.memory.state.get(self.variable(node.address.name), UNKNOWN)
        return self.memory.load(self.value(node.address))

    def _store(self, node: o.Store) -> Value:
        new, address = self.value(node.value), self.value(node.address)
        old = self.memory.load(address) if node.operator else UNKNOWN
        if node.operator:
            new = values.computed(node.operator, old, new)
            new = _rounding(o.Operation(node.operator, None, node.value)) if new == UNKNOWN else new
        self.memory.store(address, new)
        return new if node.gives == "new" else old if node.gives == "old" else address

    def _operation(self, node: o.Operation) -> Value:
        result = values.computed(node.operator, self.value(node.left), self.value(node.right))
        return _rounding(node) if result == UNKNOWN else result

    def _aggregate(self, node: o.Aggregate) -> Value:
        def key(written: int | str) -> Key:
            return Field(written) if isinstance(written, str) else written

        return values.record((key(written), self.value(item)) for written, item in node.items)

    def _block(self, node: o.Block) -> Value:
        result, memory = UNKNOWN, self.memory
        self.budget -= len(node.nodes)
        for each in node.nodes:
            if memory.state is not None or type(each) is o.Label:
                result = self.value(each)
        return result

    def _if(self, node: o.If) -> Value:
        holds, memory = truth(self.value(node.condition)), self.memory
        if memory.state is None:
            return UNKNOWN
        if holds is not None:
            return self.value(node.then if holds else node.otherwise)
        other = memory.state.copy()
        first, after = self.value(node.then), memory.state
        memory.state = other
        second = self.value(node.otherwise)
        result = (
            second if after is None else first if memory.state is None else joined((first, second))
        )
        memory.state = merged((after, memory.state))
        return result

    def _loop(self, node: o.Loop) -> Value:
        """One that counts through kernels or arguments is unrolled."""
        memory, jumps = self.memory, self.frames[-1].jumps
        outer = jumps.pop("break", []), jumps.pop("continue", [])
        widenings = 0
        for rounds in range(_MOST_UNROLLED + _MOST_WIDENINGS):
            if memory.state is None:
                break
            before, calls = memory.state.copy(), len(self.targets)
            is_counted = self._round(node) and calls < len(self.targets) and rounds < _MOST_UNROLLED
            if memory.state is None or (is_counted and self.budget > 0 and memory.state != before):
                continue
            widenings += 1
            memory.state, last = after_rounds(before, memory.state), memory.state
            if memory.state == before or widenings == _MOST_WIDENINGS or self.budget <= 0:
                jumps["break"] += [memory.state, last]
                break
        memory.state = merged(jumps.pop("break", ()))
        jumps["break"], jumps["continue"] = outer
        return UNKNOWN

    def _round(self, node: o.Loop) -> bool:
        """Tells whether the loop surely goes on."""
        memory, jumps = self.memory, self.frames[-1].jumps
        holds = self._test(node) if node.tests_first else True
        if memory.state is not None:
            self.value(node.body)
        memory.state = merged((memory.state, *jumps.pop("continue", ())))
        if memory.state is not None:
            self.value(node.step)
            holds = holds if node.tests_first else self._test(node)
        return holds is True

    def _test(self, node: o.Loop) -> bool | None:
        holds, memory = truth(self.value(node.condition)), self.memory
        if not holds and memory.state is not None:
            self.frames[-1].jumps["break"].append(memory.state.copy())
        if holds is False:
            memory.state = None
        return holds

    def _switch(self, node: o.Switch) -> Value:
        value, memory, jumps = self.value(node.value), self.memory, self.frames[-1].jumps
        start, outer = memory.state, jumps.pop("break", [])
        is_known = len(values.among(value, int)) == len(value)
        is_matched = is_known and value <= {label for label, _ in node.cases}
        memory.state = None
        for label, body in node.cases:
            is_entered = not is_matched if label is None else label in value or not is_known
            if is_entered and start is not None:
                memory.state = merged((memory.state, start.copy()))
            if memory.state is not None:
                self.value(body)
        skipped = None if node.has_default or is_matched else start
        memory.state = merged((memory.state, skipped, *jumps.pop("break", ())))
        jumps["break"] = outer
        return UNKNOWN

    def _jump(self, node: o.Jump) -> Value:
        value, frame = self.value(node.value), self.frames[-1]
        if self.memory.state is not None and node.target == "return":
            frame.results.append(value)
        if node.target != "throw":
            frame.jumps[node.target].append(self.memory.state)
        self.memory.state = None
        return UNKNOWN

    def _label(self, node: o.Label) -> Value:
        """A later `goto` may lead back here, with other numbers."""
        state = merged((self.memory.state, *self.frames[-1].jumps.pop(node.name, ())))
        self.memory.state = state and {root: values.forgotten(v) for root, v in state.items()}
        return UNKNOWN

    HANDLERS: ClassVar[dict[type, Callable[[Any, Any], Value]]] = {
        type(None): lambda *_: UNKNOWN,
        int: lambda _, number: just(number),
        str: lambda _, text: just(text),
        o.Code: lambda _, node: just(Sources((node.string,))),
        o.Lambda: lambda self, node: just(Entry(self.file, node.function)),
        o.Local: _local,
        o.Global: _global,
        o.Member: _member,
        o.Item: _item,
        o.Allocation: _allocation,
        o.Typed: _typed,
        o.Load: _load,
        o.Store: _store,
        o.Operation: _operation,
        o.Aggregate: _aggregate,
        o.Block: _block,
        o.If: _if,
        o.Loop: _loop,
        o.Switch: _switch,
        o.Jump: _jump,
        o.Label: _label,
    }


def _rounding(node: o.Operation) -> Value:
    """Knows `(n + b - 1) / b`, `(n + 63) / 64`, `n / b + 1` and `n + (b - n % b)`."""
    match node:
        case o.Operation("/", o.Operation("-", o.Operation("+"), 1)):
            return just(Mark.GROUPS)
        case o.Operation("/", o.Operation("+", _, int(most)), int(divisor)) if most == divisor - 1:
            return just(Mark.GROUPS)
        case o.Operation("+", o.Operation("/"), 1):
            return just(Mark.GROUPS)
        case o.Operation("+", _, o.Operation("-", _, o.Operation("%"))):
            return just(Mark.ROUNDED)
    return UNKNOWN
