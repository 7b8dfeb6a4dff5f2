"""Runs one work-item, from barrier to barrier.

A branch on scalars follows their samples. A branch on data takes its largest arm, and all that
happens before its paths join is marked with the condition. A long loop is left early, and what it
assigns is inexact from then on.
"""

from collections.abc import Generator, Sequence
from dataclasses import dataclass, field
from typing import Final, NamedTuple

from kernvet.engine.analysis import integers
from kernvet.engine.analysis.calls import callee_of
from kernvet.engine.analysis.search.intrinsics import compile_builtin
from kernvet.engine.analysis.search.launches import ORIGIN
from kernvet.engine.analysis.search.operations import (
    Registers,
    Step,
    compile_operation,
    refusal,
    where,
)
from kernvet.engine.analysis.search.routines import END, Fork, Register, Routine
from kernvet.engine.analysis.search.state import Decision, GaveUp, WorkItem
from kernvet.engine.analysis.search.values import (
    ANYTHING,
    ATOMIC,
    DATA,
    INEXACT,
    Parts,
    Term,
    Value,
    sample_of,
)
from kernvet.engine.ir.body import BasicBlock, Instruction, Opcode

MOST_STEPS: Final = 30_000
"""Of one work-item."""
_LOOP_STEPS: Final = 500
"""After so many, a loop runs only once. One that shares memory has as many of its own."""
_ITERATIONS: Final = 2
_ITERATIONS_WITH_BARRIER: Final = 12
"""Of a loop with known bounds. It is enough for a tree over the largest work-group."""
_DEEPEST_CALL: Final = 40
_WITHOUT_STEP: Final = frozenset({Opcode.PHI, Opcode.VARIABLE, Opcode.UNDEFINED, Opcode.PARAM})
_CALLS: Final = frozenset({Opcode.CALL, Opcode.BUILTIN})


class Stop(NamedTuple):
    """Where a work-item waits for its group."""

    call: Instruction
    args: Sequence[Value]


Run = Generator[Stop, None, Value]


_Line = tuple[Register, Register | None, Step | None]
"""The register of a result, and the register that it copies or the step that computes it.

What may wait has neither. Copies are half of all, and are spared a call.
"""


class _Code(NamedTuple):
    phis: list[Instruction]
    steps: "list[_Line]"
    last: Instruction


@dataclass(slots=True)
class _Pending:
    """The branches whose paths will join at one block."""

    guards: tuple[Term, ...]
    bounds: tuple[Term, ...]
    visits: dict[Fork, tuple[int, int]] = field(default_factory=dict)
    """How often each has run, and after how many steps it first did."""
    undecided: dict[Fork, Value] = field(default_factory=dict)
    """Those whose other paths might have been taken, each with its condition."""


class Machine:
    def __init__(self) -> None:
        self._code: dict[BasicBlock, _Code] = {}

    def run(self, item: WorkItem, routine: Routine, args: Sequence[Value]) -> Run:
        values = Registers(routine.fixed)
        values.update(zip(routine.body.params, args, strict=False))
        pending: dict[BasicBlock, _Pending] = {}
        result: Value = ANYTHING
        block, previous = routine.body.blocks[0], END
        while block is not END:
            phis, steps, last = self._code.get(block) or self._compile(routine, block)
            if phis:
                values.update([(phi, _incoming(phi, previous, values)) for phi in phis])
            if block in pending:
                _join(item, pending.pop(block), values)
            item.steps += len(steps) + 1
            if item.steps > MOST_STEPS:
                raise GaveUp(f"a work-item takes more than {MOST_STEPS} steps")
            for register, source, step in steps:
                if source is not None:
                    values[register] = values[source]
                elif step:
                    values[register] = step(values, item)
                else:
                    values[register] = yield from self._call(item, routine, register, values)
            if last.opcode is Opcode.JUMP:
                previous, block = block, block.successors[0]
            elif block.successors:
                previous, block = block, _branch(item, routine.fork(block), values, pending)
            elif last.opcode is Opcode.RETURN:
                results = Parts(values[arg] for arg in last.args)
                block, result = END, results[0] if len(results) == 1 else results
            else:
                raise GaveUp(f"a work-item is aborted{where(last)}")
        for waiting in reversed(pending.values()):
            _join(item, waiting, values)
            if waiting.undecided:
                result = item.terms.apply("join", (result, *waiting.undecided.values()), INEXACT)
        return result

    def _call(self, item: WorkItem, caller: Routine, call: Register, values: Registers) -> Run:
        assert isinstance(call, Instruction)
        args = [values[arg] for arg in call.args]
        if not (callee := callee_of(call)):
            yield Stop(call, args)
            return item.event
        if call in item.calls or len(item.calls) > _DEEPEST_CALL:
            raise GaveUp(f"the calls of {callee.name} go too deep")
        item.calls.append(call)
        result = yield from self.run(item, caller.routines[callee], args)
        item.calls.pop()
        return result

    def _compile(self, routine: Routine, block: BasicBlock) -> _Code:
        *inner, last = block.instructions
        phis = [each for each in inner if each.opcode is Opcode.PHI]
        steps = [_line(routine, each) for each in inner if each.opcode not in _WITHOUT_STEP]
        code = self._code[block] = _Code(phis, steps, last)
        return code


def _line(routine: Routine, instruction: Instruction) -> _Line:
    args = instruction.args
    if args and (variable := routine.variables.get(args[0])):
        is_store = len(args) > 1
        return (variable, args[1], None) if is_store else (instruction, variable, None)
    return instruction, None, _step(routine, instruction)


def _step(routine: Routine, instruction: Instruction) -> Step | None:
    opcode = instruction.opcode
    if opcode not in _CALLS:
        return compile_operation(instruction)
    if instruction in routine.barriers or callee_of(instruction):
        return None
    if opcode is Opcode.CALL:
        name = instruction.detail.name if instruction.detail else "a pointer"
        return refusal(f"it calls {name}{where(instruction)}, whose body is not known")
    return compile_builtin(instruction, routine.builtins.called_by(instruction))


def _incoming(phi: Instruction, previous: BasicBlock, values: Registers) -> Value:
    return values[phi.args[phi.detail.index(previous)]] if previous in phi.detail else ANYTHING


def _branch(
    item: WorkItem, fork: Fork, values: Registers, pending: dict[BasicBlock, _Pending]
) -> BasicBlock:
    condition = values[fork.branch.args[0]]
    if not isinstance(condition, int | Term):
        condition = ANYTHING
    waiting = pending.get(fork.join) or pending.setdefault(
        fork.join, _Pending(item.guards, item.bounds)
    )
    iterations, start = waiting.visits.get(fork) or (0, item.steps)
    waiting.visits[fork] = iterations + 1, start
    successor: int | None = _successor(item, fork, condition)
    target = fork.block.successors[successor or 0]
    if isinstance(condition, Term):
        _note_condition(item, fork, condition, waiting)
    if (
        iterations
        and target is not fork.join
        and _has_run_enough(item, fork, condition, iterations, start)
    ):
        successor, target = None, fork.join
        _leave_loop(item, fork, condition, waiting)
    if fork.decides_barrier:
        item.forks[fork] = None
        item.decisions.append(Decision(fork, successor, condition, item.guards))
    return target


def _successor(item: WorkItem, fork: Fork, condition: int | Term) -> int:
    branch, trial = fork.branch, item.trial
    number = sample_of(condition)
    if branch.opcode is Opcode.SWITCH:
        if number is None:
            return fork.largest_arm
        bits = integers.width(branch.args[0].type) or 64
        cases = [integers.wrapped(case, bits) for case in branch.detail]
        return cases.index(number) if number in cases else len(cases)
    if number is not None:
        return 0 if number else 1
    assert isinstance(condition, Term)
    if condition.origins & INEXACT:
        return fork.largest_arm
    return trial.successors.setdefault(condition, fork.largest_arm ^ (condition is trial.flipped))


def _note_condition(item: WorkItem, fork: Fork, condition: Term, waiting: _Pending) -> None:
    item.conditions[condition] = fork
    if condition.sample is not None:
        item.tried |= condition.origins
        item.bounds += (condition,)
        item.terms.tested[condition, 0] = None
    else:
        # If it decides a barrier, a correct kernel lets the whole group take one side.
        is_common = fork.decides_barrier and condition.origins & INEXACT
        item.guards += (item.terms.leaf(fork, DATA) if is_common else condition,)
        item.may_hold_lock |= bool(condition.origins & ATOMIC)
        waiting.undecided[fork] = condition


def _has_run_enough(
    item: WorkItem, fork: Fork, condition: int | Term, iterations: int, start: int
) -> bool:
    if isinstance(condition, Term) and iterations >= _ITERATIONS:
        return True
    if not fork.decides_barrier:
        return item.steps - (start if fork.stores_locally else 0) > _LOOP_STEPS
    # The first work-item decides for all, so that they leave together.
    most_iterations = item.trial.most_iterations
    if item.steps - start > _LOOP_STEPS and item.position == (ORIGIN, ORIGIN):
        most_iterations.setdefault(fork, max(iterations, _ITERATIONS))
    return iterations >= most_iterations.get(fork, _ITERATIONS_WITH_BARRIER)


def _leave_loop(item: WorkItem, fork: Fork, condition: int | Term, waiting: _Pending) -> None:
    waiting.undecided[fork] = condition
    item.own_writes.clear()
    if fork.decides_barrier:
        item.epoch = item.epoch._replace(gaps=item.epoch.gaps + 1)


def _join(item: WorkItem, waiting: _Pending, values: Registers) -> None:
    item.guards, item.bounds = waiting.guards, waiting.bounds
    for fork, condition in waiting.undecided.items():
        for register in fork.assigned:
            values[register] = item.terms.apply("join", (values[register], condition), INEXACT)
        for memory in list(item.private) if fork.written is None else fork.written:
            if memory.space == "private":
                item.forget(memory)
