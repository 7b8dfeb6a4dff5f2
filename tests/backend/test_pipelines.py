"""Kernels as users make them with `mlir-opt`, against NumPy.

Each workload meets each type and each schedule, outlined and not. With KERNVET_ALL_PIPELINES it
meets each combination of those.
"""

import os
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from backend.harness import ROUTES, Kernels, device_for
from backend.workloads import SCHEDULES, TYPES, WORKLOADS, lowered
from ml_dtypes import finfo

import kernvet
from kernvet.engine import readers
from kernvet.engine.ir.decoding import segments
from kernvet.engine.ir.dense import scalar_bytes
from kernvet.engine.readers.source import Source
from kernvet.engine.runtime.dtypes import dtype_of

PROGRAMS = [
    (workload, type_, schedule, form)
    for (w, workload), (t, type_), (s, schedule), (f, form) in product(
        *map(enumerate, (WORKLOADS, TYPES, SCHEDULES, ["outlined", "inline"]))
    )
    if ((w + t) % len(SCHEDULES), (w + t // 2) % 2) == (s, f)
    or os.environ.get("KERNVET_ALL_PIPELINES")
]


@cache
def program(name, type_, schedule, form):
    workload = WORKLOADS[name](type_)
    return workload, lowered(workload, schedule, form == "outlined")


def on_opencl(text, arrays, route):
    source = kernvet.Source(text, "k.mlir")
    [result] = kernvet.run_program(source, "main", arrays, device=device_for(route)).results
    return result


def on_vulkan(text, arrays):
    """Follows the host function, which has little but launches. No array starts its buffer."""
    kernels = Kernels(text, "vulkan", by_module=True)
    unit = readers.read("mlir", Source(Path("k.mlir"), text.encode()))
    [[body]] = [function.body for function in unit.functions if function.name == "main"]
    values = {name: spread(array) for (name, _), array in zip(body.args, arrays, strict=True)}
    *ops, last = body.ops
    for op in ops:
        if op.name in ("arith.constant", "ub.poison"):
            if isinstance(value := op.attrs.get("value"), int | float):
                data = scalar_bytes(value, type_ := op.result_types[0])
                [values[op.results[0]]] = np.frombuffer(data, dtype_of(type_))
            continue
        assert op.name in ("gpu.launch", "gpu.launch_func")
        _, *sizes, _, _, _, _, args, _ = segments(op, [values[name] for name in op.operands], 13)
        sizes = [int(size) for [size] in sizes]
        after = kernels.run(op.attrs["kernel"].path[0], *args, grid=sizes[:3], block=sizes[3:])
        for array, new in zip([a for a in args if isinstance(a, np.ndarray)], after, strict=True):
            array[...] = new
    return values[last.operands[0]]


def spread(array):
    """An equal view, with an offset and with gaps between its rows."""
    view = np.zeros([size + 2 for size in array.shape], array.dtype)[(slice(1, -1),) * array.ndim]
    view[...] = array
    return view


@pytest.mark.parametrize("route", [*ROUTES, "vulkan"])
@pytest.mark.parametrize(("name", "type_", "schedule", "form"), PROGRAMS)
def test_a_compiled_layer_equals_numpy(name, type_, schedule, form, route):
    workload, text = program(name, type_, schedule, form)
    expected = workload.expected
    assert ("vector.transfer_read" in text) == (schedule == "vectorised")
    assert ("scf.if" in text) == (schedule == "tiled")
    assert ("gpu.func" in text) == (form == "outlined")
    arrays = [*workload.inputs, np.ones_like(expected)]
    actual = on_vulkan(text, arrays) if route == "vulkan" else on_opencl(text, arrays, route)
    error = 0 if workload.is_exact else 4 * float(finfo(expected.dtype).eps)
    np.testing.assert_allclose(actual.astype(float), expected.astype(float), error, error / 4)
