"""The `scf` and `cf` dialects."""

from collections.abc import Iterable
from itertools import product

from kernvet.engine.ir.decoding import integers, merged, segments, split
from kernvet.engine.ir.program import Op
from kernvet.engine.runtime.host.batches import batched
from kernvet.engine.runtime.host.interpreter import (
    Compute,
    Frame,
    Interpreter,
    Runner,
    Step,
    Values,
    computes,
    define,
    interprets,
)
from kernvet.engine.runtime.host.machine import Fault
from kernvet.engine.runtime.host.values import mask_of, wrapping

_YIELDS = """func.return scf.yield scf.condition scf.reduce scf.reduce.return affine.yield
    scf.forall.in_parallel memref.alloca_scope.return"""


@interprets(*_YIELDS.split(), is_terminator=True)
def _yield(_: Interpreter, op: Op) -> Step:
    return lambda frame: (None, [frame[name] for name in op.operands])


def counted(start: int, stop: int, step: int) -> range:
    if step < 1:
        raise Fault(f"its step is {step}, which is not positive")
    return range(start, stop, step)


def loop(frame: Frame, op: Op, body: Runner, counter: Iterable[int], carried: Values) -> None:
    for index in counter:
        carried = body(frame, (index, *carried))
    define(frame, op, carried)


@interprets("scf.for")
def _for(interpreter: Interpreter, op: Op) -> Step:
    body, type_ = interpreter.region(op.regions[0]), op.operand_types[0]
    wrap, mask = wrapping(type_), mask_of(type_) if op.attrs.get("unsignedCmp") else -1
    at_once = batched(op)

    def step(frame: Frame) -> None:
        values = [frame[name] for name in op.operands]
        counter = counted(*(value & mask for value in values[:3]))
        if not at_once(frame, counter):
            loop(frame, op, body, counter if mask < 0 else map(wrap, counter), values[3:])

    return step


@interprets("scf.parallel")
def _parallel(interpreter: Interpreter, op: Op) -> Step:
    body, last = interpreter.region(op.regions[0]), op.regions[0][0].ops[-1:]
    reducers = [interpreter.region(r) for o in last if o.name == "scf.reduce" for r in o.regions]

    def step(frame: Frame) -> None:
        *bounds, totals = segments(op, [frame[name] for name in op.operands], 4)
        for indices in product(*map(counted, *bounds)):
            rows = zip(reducers, totals, body(frame, indices), strict=True)
            totals = [reduce(frame, (total, part))[0] for reduce, total, part in rows]
        define(frame, op, totals)

    return step


@interprets("scf.forall")
def _forall(interpreter: Interpreter, op: Op) -> Step:
    body = interpreter.region(op.regions[0])
    static = [integers(op, f"static{key}") for key in ("LowerBound", "UpperBound", "Step")]

    def step(frame: Frame) -> None:
        dynamic = segments(op, [frame[name] for name in op.operands], 4)
        bounds = [merged(*row, int) for row in zip(static, dynamic[:3], strict=True)]
        for indices in product(*map(counted, *bounds)):
            body(frame, indices)

    return step


@interprets("scf.while")
def _while(interpreter: Interpreter, op: Op) -> Step:
    before, after = map(interpreter.region, op.regions)

    def step(frame: Frame) -> None:
        goes_on, *values = before(frame, [frame[name] for name in op.operands])
        while goes_on:
            goes_on, *values = before(frame, after(frame, values))
        define(frame, op, values)

    return step


@interprets("scf.if")
def _if(interpreter: Interpreter, op: Op) -> Step:
    [condition], (then, otherwise) = op.operands, map(interpreter.region, op.regions)
    return lambda frame: define(frame, op, (then if frame[condition] else otherwise)(frame, ()))


@interprets("scf.execute_region", "memref.alloca_scope")
def _scope(interpreter: Interpreter, op: Op) -> Step:
    body = interpreter.region(op.regions[0])
    return lambda frame: define(frame, op, body(frame, ()))


@interprets("scf.index_switch")
def _index_switch(interpreter: Interpreter, op: Op) -> Step:
    [index], (default, *bodies) = op.operands, map(interpreter.region, op.regions)
    cases = dict(zip(integers(op, "cases"), bodies, strict=True))
    return lambda frame: define(frame, op, cases.get(frame[index], default)(frame, ()))


def _jump(label: str, names: Iterable[str]) -> Step:
    return lambda frame: (label, [frame[name] for name in names])


@interprets("cf.br", is_terminator=True)
def _branch(_: Interpreter, op: Op) -> Step:
    return _jump(op.successors[0], op.operands)


@interprets("cf.cond_br", is_terminator=True)
def _conditional_branch(_: Interpreter, op: Op) -> Step:
    [condition], *passed = segments(op, op.operands, 3)
    then, otherwise = map(_jump, op.successors, passed)
    return lambda frame: (then if frame[condition] else otherwise)(frame)


@interprets("cf.switch", is_terminator=True)
def _switch(_: Interpreter, op: Op) -> Step:
    [flag], to_default, to_cases = segments(op, op.operands, 3)
    keys = integers(op, "case_values") if "case_values" in op.attrs else []
    passed = split(to_cases, integers(op, "case_operand_segments"), len(keys))
    default, *jumps = map(_jump, op.successors, [to_default, *passed])
    cases = dict(zip(keys, jumps, strict=True))
    return lambda frame: cases.get(frame[flag], default)(frame)


@computes("cf.assert")
def _assert(op: Op) -> Compute:
    def check(condition: int) -> None:
        if not condition:
            raise Fault(f"the assertion failed: {op.attrs['msg']}")

    return check
