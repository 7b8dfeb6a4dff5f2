"""What the pointers of one function may point into, whatever the order of its instructions."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Final, TypeAlias

from kernvet.engine.analysis import integers, memory
from kernvet.engine.analysis.builtins import Builtins
from kernvet.engine.analysis.calls import argument_for, callee_of
from kernvet.engine.analysis.memory import ANYWHERE, Root, Span, first_bytes, may_hold_pointer
from kernvet.engine.analysis.ssa import Ssa
from kernvet.engine.analysis.stores import pieces
from kernvet.engine.analysis.unsure import UNSURE
from kernvet.engine.ir.body import Instruction, Opcode
from kernvet.engine.ir.program import Function, Param

Targets: TypeAlias = Mapping[Root, int | None]
"""Each root, with the offset from it if that is constant."""

_NOWHERE: Final[Targets] = {}
_ANY: Final[Targets] = {UNSURE: None}
_CHOICES: Final = frozenset({Opcode.CAST, Opcode.PHI, Opcode.SELECT})
_MIXTURES: Final = (integers.OPCODES - {Opcode.COMPARE}) | {
    *(Opcode.COMPOSE, Opcode.EXTRACT, Opcode.INSERT, Opcode.PURE)
}


class Pointers:
    def __init__(
        self,
        function: Function,
        ssa: Ssa,
        builtins: Builtins,
        returned_by: Callable[[Function], Targets],
    ) -> None:
        self._function, self._ssa, self._builtins = function, ssa, builtins
        self._returned_by = returned_by
        self.escaped: set[Root] = set()
        """The roots that code may reach by ways which are not followed here."""
        self._targets: dict[Instruction, dict[Root, int | None]] = {}
        self._held: dict[Root, dict[Span, dict[Root, int | None]]] = defaultdict(dict)
        self._changed = True
        while self._changed:
            self._changed = False
            for instruction in ssa:
                self._visit(instruction)
            self._expose(dict.fromkeys(self.escaped))

    def targets(self, value: Instruction) -> Targets:
        if value.opcode is Opcode.VARIABLE:
            return {memory.root_of(value): 0}
        if value.opcode is Opcode.PARAM and may_hold_pointer(value.type):
            is_root = memory.is_handle(value.type) and value.detail < len(self._function.params)
            return {self._function.params[value.detail]: 0} if is_root else _ANY
        return self._targets.get(value, _NOWHERE)

    def places(self, pointer: Instruction, span: Span) -> list[tuple[Root, Span]]:
        """Where an access lies, given its span from the pointer."""
        targets = self.targets(pointer) or _ANY
        return [(root, span.moved(offset)) for root, offset in targets.items()]

    def _visit(self, instruction: Instruction) -> None:
        opcode, args = instruction.opcode, instruction.args
        if opcode is Opcode.OFFSET:
            step = self._ssa.constants.displacement(instruction)
            self._define(instruction, _moved(self.targets(args[0]), step))
        elif opcode in _CHOICES:
            for arg in args[1:] if opcode is Opcode.SELECT else args:
                self._define(instruction, self.targets(arg))
        elif opcode in _MIXTURES:
            if opcode in integers.OPCODES or may_hold_pointer(instruction.type):
                self._mix(instruction)
        elif opcode is Opcode.LOAD:
            if may_hold_pointer(instruction.type):
                for held in self._loaded(args[0], first_bytes(instruction.type.size)):
                    self._define(instruction, held)
        elif opcode in (Opcode.STORE, Opcode.COPY):
            for span, value, source in pieces(instruction, self._ssa.constants):
                for stored in self._loaded(value, source) if source else [self.targets(value)]:
                    self._store(args[0], span, stored)
        elif opcode is Opcode.BUILTIN and self._is_followed(instruction):
            self._builtin(instruction)
        elif callee := callee_of(instruction):
            self._call(instruction, callee)
        elif opcode in (Opcode.CALL, Opcode.BUILTIN, Opcode.UNKNOWN):
            for arg in args:
                self._escape(self.targets(arg))
            if may_hold_pointer(instruction.type):
                self._define(instruction, _ANY)

    def _mix(self, instruction: Instruction) -> None:
        for arg in instruction.args:
            if targets := self.targets(arg):
                self._define(instruction, dict.fromkeys(targets))

    def _is_followed(self, call: Instruction) -> bool:
        is_given_any = any(map(self.targets, call.args))
        return is_given_any and self._builtins.called_by(call).has_known_effects

    def _builtin(self, call: Instruction) -> None:
        builtin = self._builtins.called_by(call)
        if builtin.reads or builtin.writes:
            if may_hold_pointer(call.type):
                self._define(call, _ANY)
            if builtin.kind == "atomic":  # It may store a pointer.
                for arg in call.args[1:]:
                    self._escape(r for r in self.targets(arg) if not memory.is_private(r))
        elif may_hold_pointer(call.type):
            self._mix(call)

    def _call(self, call: Instruction, callee: Function) -> None:
        for arg in call.args:
            if memory.is_handle(arg.type):
                self._expose(self.targets(arg))
            else:
                self._escape(self.targets(arg))
        for root, offset in self._returned_by(callee).items():
            if isinstance(root, Param):
                self._define(call, _moved(self.targets(argument_for(root, call)), offset))
            else:
                self._define(call, _ANY if memory.is_automatic(root) else {root: offset})

    def _loaded(self, pointer: Instruction, span: Span) -> Iterator[Targets]:
        for root, part in self.places(pointer, span):
            if memory.is_automatic(root):
                yield from [held for at, held in self._held[root].items() if at.overlaps(part)]
            else:
                yield _ANY

    def _store(self, pointer: Instruction, span: Span, stored: Targets) -> None:
        for root, part in self.places(pointer, span) if stored else ():
            if memory.is_automatic(root):
                self._merge(self._held[root].setdefault(part, {}), stored)
            else:
                self._escape(stored)

    def _expose(self, targets: Targets) -> None:
        """Other code may take the pointers that these variables hold, and put in others."""
        for root in filter(memory.is_automatic, targets):
            self._merge(self._held[root].setdefault(ANYWHERE, {}), _ANY)
            for held in self._held[root].values():
                self._escape(held)

    def _escape(self, roots: Iterable[Root]) -> None:
        before = len(self.escaped)
        self.escaped.update(roots)
        self._changed |= len(self.escaped) > before

    def _define(self, instruction: Instruction, targets: Targets) -> None:
        if targets:
            self._merge(self._targets.setdefault(instruction, {}), targets)

    def _merge(self, known: dict[Root, int | None], more: Targets) -> None:
        self._changed |= merge(known, more)


def merge(known: dict[Root, int | None], more: Targets) -> bool:
    """Tells whether that added anything."""
    changed = False
    for root, offset in more.items():
        if root not in known or known[root] not in (offset, None):
            known[root] = None if root in known else offset
            changed = True
    return changed


def _moved(targets: Targets, step: int | None) -> Targets:
    return {root: None if at is None or step is None else at + step for root, at in targets.items()}
