"""Interprets calls: of the API, of the project's own functions, and of all others."""

from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from typing import Any, ClassVar, Final

from kernvet.engine.analysis.hosts import library
from kernvet.engine.analysis.hosts.actions import Action
from kernvet.engine.analysis.hosts.interpreter import Frame, Interpreter
from kernvet.engine.analysis.hosts.linking import SMALL, Entry, Linked
from kernvet.engine.analysis.hosts.memory import GLOBALS, Shared, after_rounds, merged
from kernvet.engine.analysis.hosts.values import (
    NOTHING,
    UNKNOWN,
    Address,
    Field,
    KernelObject,
    Mark,
    ProgramObject,
    Sources,
    Value,
    among,
    joined,
)
from kernvet.engine.ir import outline as o

_ACCESSOR: Final = 32
"""In nodes."""
_DEEPEST: Final = 16
_DEEPEST_IRRELEVANT: Final = 3
"""Of functions that have nothing to do with the API."""


class Calls(Interpreter):
    def __init__(self, linked: Linked, shared: Shared) -> None:
        super().__init__(linked, shared)
        self.followed: set[Entry] = set()
        self.deferred: list[Entry] = []
        """Those to be interpreted once for all their callers."""
        self._results: dict[Hashable, Value] = {}

    def run(self, entry: Entry) -> None:
        # A call with errors may lack arguments. The calls after it are counted as unresolved.
        with suppress(RecursionError, IndexError):
            if entry.function is None:
                self._initialize(entry)
            else:
                self.memory.share(_result(entry), self._follow(Frame(entry), ()))

    def _initialize(self, entry: Entry) -> None:
        self.frames.append(Frame(entry))
        written = self.linked.outlines[entry.file].globals
        fields = {self.linked.field(entry.file, name) for name in written}
        self.memory.constants = fields - self.linked.changed
        for initializer in written.values():
            self.memory.state = {}
            self.value(initializer)

    def _call(self, node: o.Call) -> Value:
        callee = self.linked.outlines[self.file].callees[node.callee]
        args = [*map(self.value, node.args)]
        if self.memory.state is None:
            return UNKNOWN
        if role := self.linked.api.get(callee.name):
            return Action(self, node, role, args).perform()
        if target := self.linked.target(self.file, node.callee):
            if self._is_worth_following(target, args):
                return self._follow_once(Frame(target, node), callee, args)
            if target in self.linked.relevant:
                return self._defer(target, callee, args)
        model = library.MODELS.get(callee.name.removeprefix("std::"))
        if model and args and callee.is_library:
            return model(self, args, node)
        return self._pass_over(callee, args)

    def _is_worth_following(self, target: Entry, args: Sequence[Value]) -> bool:
        if (
            self.budget <= 0
            or len(self.frames) > _DEEPEST
            or any(f.entry == target for f in self.frames)
        ):
            return False
        linked = self.linked
        is_small = linked.routine(target).size <= SMALL
        if target in linked.relevant:
            return is_small or any(
                _is_known(atom) for arg in args for atom in arg - {None, Mark.UNWRITTEN}
            )
        if linked.routine(target).size <= _ACCESSOR:
            return True
        held = NOTHING.union(*map(self.memory.text, args))
        if among(held, ProgramObject):
            return target in linked.builders
        depth = sum(frame.entry not in linked.relevant for frame in self.frames)
        return is_small and depth < _DEEPEST_IRRELEVANT and not among(held, Sources)

    def _follow_once(self, frame: Frame, callee: o.Callee, args: Sequence[Value]) -> Value:
        """Loops in loops would make the same call of a large function again and again."""
        if self.linked.routine(frame.entry).size <= SMALL:
            return self._follow(frame, args)
        held = (self.memory.load(arg) for arg in args)
        key = (
            frame.entry,
            id(frame.call),
            *args,
            *(each for each in held if among(each, KernelObject)),
        )
        if key in self._results:
            self._skip(callee, args)
        else:
            self._results[key] = self._follow(frame, args)
        return self._results[key]

    def _follow(self, frame: Frame, args: Sequence[Value]) -> Value:
        routine, memory = self.linked.routine(frame.entry), self.memory
        assert memory.state is not None
        self.followed.add(frame.entry)
        self.frames.append(frame)
        roots = [*map(self.variable, routine.params)]
        hidden = {root: memory.state[root] for root in roots if root in memory.state}
        memory.state.update(zip(roots, [*args, *[UNKNOWN] * len(roots)], strict=False))
        self.value(routine.body)
        self.frames.pop()
        state = memory.state = merged((memory.state, *frame.jumps["return"]))
        result = joined(frame.results) or UNKNOWN
        if state is not None:
            kept = {address.root for address in among(result, Address)}
            for root in frame.locals.union(roots) - kept:
                state.pop(root, None)
            state.update(hidden)
        return result

    def _defer(self, target: Entry, callee: o.Callee, args: Sequence[Value]) -> Value:
        self.deferred.append(target)
        self._skip(callee, args)
        return self.memory.load(frozenset({Address(None, (_result(target),))}))

    def _skip(self, callee: o.Callee, args: Sequence[Value]) -> None:
        """A function whose own calls are noted elsewhere. It may set arguments again."""
        library.unfollowed(self, callee, args)
        state = self.memory.state or {}
        for root in [each for each in state if each == GLOBALS or isinstance(each, KernelObject)]:
            del state[root]

    def _pass_over(self, callee: o.Callee, args: Sequence[Value]) -> Value:
        held = [self.memory.text(arg) for arg in args]
        for closure in (each for value in held for each in among(value, Entry)):
            self._maybe_call(closure)
        if not callee.is_library and self.memory.state:
            self.memory.state.pop(GLOBALS, None)
            if not callee.name.startswith(("clGet", "clRe")):
                self.events.escaped.update(k for value in held for k in among(value, KernelObject))
        return library.unfollowed(self, callee, args)

    def _maybe_call(self, closure: Entry) -> None:
        """A lambda that is handed on may be called any number of times."""
        before = self.memory.state
        if before is not None and self._is_worth_following(closure, ()):
            self.memory.state = before.copy()
            self._follow(Frame(closure), ())
            self.memory.state = after_rounds(before, self.memory.state or before)

    HANDLERS: ClassVar[dict[type, Callable[[Any, Any], Value]]] = {
        **Interpreter.HANDLERS,
        o.Call: _call,
    }


def _is_known(atom: object) -> bool:
    return not isinstance(atom, Address) or atom.root is not None or atom.type is not None


def _result(function: Entry) -> Field:
    return Field(f"result of {function}")
