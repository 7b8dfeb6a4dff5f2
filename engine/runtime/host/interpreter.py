"""Prepares each op once, as a Python function, by a table that the dialects fill."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from operator import itemgetter
from typing import Any, Final, TypeAlias

import numpy as np

from kernvet.engine.errors import KernvetError
from kernvet.engine.ir.attributes import Symbol
from kernvet.engine.ir.decoding import Malformed
from kernvet.engine.ir.identity import type_id
from kernvet.engine.ir.program import Block, Function, Op, Region, Unit
from kernvet.engine.ir.types import UNKNOWN_TYPE, Type
from kernvet.engine.runtime.dtypes import Mismatch
from kernvet.engine.runtime.host.machine import Fault, Machine
from kernvet.engine.runtime.host.memory import MemRef
from kernvet.engine.runtime.host.values import lane_type, lanes_of, shape_of, vector_of

Frame: TypeAlias = dict[str, Any]
Values: TypeAlias = Sequence[Any]
Step: TypeAlias = Callable[[Frame], Any]
"""Runs an op. That of a terminator gives the next block's label, or `None`, and the values."""
Prepare: TypeAlias = Callable[["Interpreter", Op], Step]
Compute: TypeAlias = Callable[..., Any]
"""From an op's operands to its result, or to a sequence if it has several."""
Choose: TypeAlias = Callable[[Op], Compute]
Runner: TypeAlias = Callable[[Frame, Values], Values]

OPS: dict[str, Prepare] = {}
COMPUTATIONS: dict[str, Choose] = {}
TERMINATORS: set[str] = set()

_FAILURES: Final = (Fault, Mismatch, KernvetError, MemoryError)
MALFORMED: Final = (TypeError, ValueError, LookupError, AttributeError, OverflowError)
"""The reader is no verifier, so an op may lack an operand or attribute, or have a wrong one."""


def interprets(*names: str, is_terminator: bool = False) -> Callable[[Prepare], Prepare]:
    def register(prepare: Prepare) -> Prepare:
        OPS.update(dict.fromkeys(names, prepare))
        TERMINATORS.update(names if is_terminator else ())
        return prepare

    return register


def computes(*names: str) -> Callable[[Choose], Choose]:
    """Register ops that need nothing but their operands."""

    def register(choose: Choose) -> Choose:
        COMPUTATIONS.update(dict.fromkeys(names, choose))
        interprets(*names)(lambda _, op: applying(choose(op), op))
        return choose

    return register


def elementwise(*names: str) -> Callable[[Choose], Choose]:
    """Register ops on scalars, which also take vectors lane by lane."""

    def register(choose: Choose) -> Choose:
        computes(*names)(partial(_lane_by_lane, choose))
        return choose

    return register


def _lane_by_lane(choose: Choose, op: Op) -> Compute:
    if op.result_types[0].kind != "vector":
        return choose(op)
    operands, results = (tuple(map(lane_type, ts)) for ts in (op.operand_types, op.result_types))
    scalar = choose(replace(op, operand_types=operands, result_types=results))
    shape = shape_of(op.result_types[0])

    def compute(*values: Any) -> Any:
        lanes = map(scalar, *(np.broadcast_to(lanes_of(value), shape).flat for value in values))
        if len(results) == 1:
            return vector_of(lanes, shape)
        return [vector_of(part, shape) for part in zip(*lanes, strict=True)]

    return compute


def applying(compute: Compute, op: Op) -> Step:
    names, results = op.operands, op.results
    if len(results) == 1 and len(names) > 1:
        # Most of a long loop is such ops.
        [result], operands = results, itemgetter(*names)
        return lambda frame: frame.__setitem__(result, compute(*operands(frame)))

    def step(frame: Frame) -> None:
        value = compute(*map(frame.__getitem__, names))
        if len(results) == 1:
            frame[results[0]] = value
        elif results:
            define(frame, op, value)

    return step


def define(frame: Frame, op: Op, values: Values) -> None:
    frame.update(zip(op.results, values, strict=bool(op.results)))


@dataclass(frozen=True, slots=True)
class _PreparedBlock:
    args: list[str]
    steps: list[tuple[Op, Step]]
    """The last is the terminator, if the block has one."""


class Interpreter:
    def __init__(self, unit: Unit, machine: Machine) -> None:
        self.machine = machine
        self.globals: dict[Op, MemRef] = {}
        self._functions = {(f.module, Symbol((f.name,))): f for f in unit.functions}
        self._definitions = {
            (op.module, Symbol((str(op.attrs.get("sym_name")),))): op
            for op in unit.ops
            if op.name == "memref.global"
        }
        self._bodies: dict[Function, Runner | None] = {}
        self._pending: list[Function] = []
        self._types: dict[str, Type] = {}

    def program(self, entry: Function) -> Callable[[], Values]:
        main = self.caller(entry)
        while self._pending:
            function, self._types = self._pending.pop(), {}
            self._bodies[function] = self.region(function.body)
        return main

    def callee(self, call: Op) -> Function:
        symbol = call.attrs["callee"]
        if not isinstance(symbol, Symbol) or (call.module, symbol) not in self._functions:
            raise Fault(f"there is no function {symbol} in this module")
        return self._functions[call.module, symbol]

    def global_named(self, use: Op) -> Op:
        symbol = use.attrs["name"]
        if not isinstance(symbol, Symbol) or (use.module, symbol) not in self._definitions:
            raise Fault(f"there is no global {symbol} in this module")
        return self._definitions[use.module, symbol]

    def caller(self, function: Function) -> Callable[..., Values]:
        if function not in self._bodies:
            self._bodies[function] = None
            self._pending.append(function)

        def call(*args: Any) -> Values:
            body = self._bodies[function]
            assert body
            try:
                return body({}, args)
            except RecursionError:
                raise Fault("calls nest too deeply") from None

        return call

    def region(self, region: Region) -> Runner:
        """Runs from the first block until one yields."""
        for block in region:
            self._types.update(block.args)
            for op in block.ops:
                self._types.update(zip(op.results, op.result_types, strict=False))
        blocks = {block.label: self._block(block) for block in region}
        first = next(iter(blocks.values()), _PreparedBlock([], []))

        def run(frame: Frame, values: Values) -> Values:
            block = first
            while True:
                frame.update(zip(block.args, values, strict=True))
                outcome = None
                for op, step in block.steps:
                    try:
                        outcome = step(frame)
                    except (*_FAILURES, *MALFORMED) as error:
                        raise _fault(error, op) from None
                label, values = outcome or (None, ())
                if label is None:
                    return values
                block = blocks[label]

        return run

    def _block(self, block: Block) -> _PreparedBlock:
        steps = []
        self._types.update(block.args)
        for op in block.ops:
            with _blamed_on(op):
                self._check(op, is_last=op is block.ops[-1])
                steps.append((op, OPS[op.name](self, op)))
            self._types.update(zip(op.results, op.result_types, strict=False))
        return _PreparedBlock([name for name, _ in block.args], steps)

    def _check(self, op: Op, is_last: bool) -> None:
        if op.name not in OPS or not op.understood:
            raise Fault("the host does not support it" + " in this syntax" * (op.name in OPS))
        if op.name in TERMINATORS and not is_last:
            raise Fault("it must be the last op of its block")
        for type_ in op.result_types:
            if type_.kind == "tensor":
                raise Fault(f"the host does not support the type {type_.spelling}")
        for name, stated in zip(op.operands, op.operand_types, strict=True):
            if name not in self._types:
                raise Fault(f"{name} is not defined")
            actual = self._types[name]
            if UNKNOWN_TYPE not in (stated, actual) and type_id(stated) != type_id(actual):
                raise Fault(f"{name} is {actual.spelling}, not {stated.spelling}")


@contextmanager
def _blamed_on(op: Op) -> Iterator[None]:
    try:
        yield
    except (*_FAILURES, *MALFORMED, RecursionError) as error:
        raise _fault(error, op) from None


def _fault(error: Exception, op: Op) -> Fault:
    if isinstance(error, Fault):
        fault = error
    elif isinstance(error, RecursionError):
        fault = Fault("regions nest too deeply")
    elif isinstance(error, MemoryError):
        fault = Fault("the host is out of memory")
    elif isinstance(error, MALFORMED) and not isinstance(error, Malformed):
        fault = Fault(f"the op is malformed ({error})")
    else:
        fault = Fault(str(error))
    fault.op = fault.op or op
    return fault
