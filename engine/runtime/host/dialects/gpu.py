"""The host's part of the `gpu` dialect. Each op ends before the next starts, so tokens are idle."""

from collections.abc import Sequence
from typing import Any

from kernvet.engine.ir.decoding import integers, segments
from kernvet.engine.ir.interface import Parameter
from kernvet.engine.ir.program import Op
from kernvet.engine.ir.types import Type
from kernvet.engine.runtime.code import Local
from kernvet.engine.runtime.host.dialects.memref import allocate, copy
from kernvet.engine.runtime.host.dry_run import check_bounds
from kernvet.engine.runtime.host.interpreter import (
    Compute,
    Interpreter,
    Step,
    applying,
    computes,
    interprets,
)
from kernvet.engine.runtime.host.machine import Fault
from kernvet.engine.runtime.host.memory import MemRef, element_of
from kernvet.engine.runtime.host.passing import buffers_for
from kernvet.engine.runtime.host.values import to_bytes, writer
from kernvet.engine.runtime.queue import Passed


@computes("gpu.wait", "gpu.host_register", "gpu.host_unregister", "gpu.set_default_device")
def _nothing(_op: Op) -> Compute:
    return lambda *_: None


@computes("gpu.alloc")
def _alloc(op: Op) -> Compute:
    element_of(type_ := op.result_types[0])

    def compute(*values: int | None) -> Any:
        memref = allocate(type_, [size for size in values if size is not None])
        return (memref, None) if len(op.results) > 1 else memref

    return compute


@computes("gpu.dealloc")
def _dealloc(_op: Op) -> Compute:
    return lambda *values: values[-1].allocation.free()


@computes("gpu.memcpy")
def _memcpy(_op: Op) -> Compute:
    return lambda *values: copy(source=values[-1], target=values[-2])


@computes("gpu.memset")
def _memset(op: Op) -> Compute:
    convert = writer(op.operand_types[-1])

    def compute(*values: Any) -> None:
        values[-2].write()[...] = convert(values[-1])

    return compute


@interprets("gpu.launch", "gpu.launch_func")
def _launch(interpreter: Interpreter, op: Op) -> Step:
    counts = integers(op, "operandSegmentSizes")
    # Older versions have no cluster sizes before the arguments, and no stream after them.
    at = 11 if len(counts) > 11 else 8
    if any(counts[7 : at - 1]):
        raise Fault("OpenCL has no clusters")
    code, kernel, time, watched = interpreter.machine.kernel(op)
    queue = interpreter.machine.queue
    params, types = kernel.interface.params, segments(op, op.operand_types, len(counts))[at]
    _check_arguments(params, types)

    def launch(*values: Any) -> None:
        parts = segments(op, values, len(counts))
        sizes, args = [size for [size] in parts[1:7]], parts[at]
        if 0 in sizes[:3]:
            return
        memrefs = {i: arg for i, arg in enumerate(args) if isinstance(arg, MemRef)}
        layouts, shared = {i: m.layout for i, m in memrefs.items()}, sum(parts[at - 1])
        held = {i: m for i, m in memrefs.items() if params[i].storage_class != "Workgroup"}
        with buffers_for(queue, held) as buffers, watched():
            passed = [buffers.get(i) or _by_value(arg, types[i]) for i, arg in enumerate(args)]
            check_bounds(code, passed, layouts)
            time.seconds += queue.launch(kernel, passed, layouts, sizes[:3], sizes[3:], shared)
        time.launches += 1

    return applying(launch, op)


def _check_arguments(params: Sequence[Parameter], types: Sequence[Type]) -> None:
    """The audit compares a launch with a `gpu.func`, but not with a kernel that was lowered."""
    if len(params) != len(types):
        raise Fault(f"it gives {len(types)} arguments to a kernel that takes {len(params)}")
    for index, (param, type_) in enumerate(zip(params, types, strict=True)):
        is_scalar_alike = (param.type.kind == "float", param.type.size) == (
            type_.kind == "float",
            type_.size,
        )
        if not (type_.kind == "memref" if param.storage_class else is_scalar_alike):
            raise Fault(f"argument {index} is {type_.spelling}, not {param.type.spelling}")


def _by_value(value: Any, type_: Type) -> Passed:
    return Local(value.end - value.start) if isinstance(value, MemRef) else to_bytes(value, type_)
