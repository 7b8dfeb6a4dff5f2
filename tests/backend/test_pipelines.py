"""Kernels as users make them with `mlir-opt`, against NumPy.

Each workload meets each type and each schedule; with KERNVET_ALL_PIPELINES, each pair of those.
"""

import os
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from backend.harness import ROUTES, Kernels, device_for
from backend.workloads import SCHEDULES, TYPES, WORKLOADS, lowered
from ml_dtypes import finfo

from kernvet.engine import readers
from kernvet.engine.ir.decoding import segments
from kernvet.engine.readers.source import Source
from kernvet.engine.runtime.dtypes import dtype_of

PROGRAMS = [
    (workload, type_, schedule)
    for (w, workload), (t, type_), (s, schedule) in product(
        *map(enumerate, (WORKLOADS, TYPES, SCHEDULES))
    )
    if (w + t) % len(SCHEDULES) == s or os.environ.get("KERNVET_ALL_PIPELINES")
]


def on_opencl(text, route):
    return partial(Kernels(text, by_module=True).run, device=device_for(route))


def result_of(text, arrays, launch):
    """Follows the host function, which has little but launches."""
    unit = readers.read("mlir", Source(Path("k.mlir"), text.encode()))
    [[body]] = [function.body for function in unit.functions if function.name == "main"]
    values = {name: array.copy() for (name, _), array in zip(body.args, arrays, strict=True)}
    *ops, last = body.ops
    for op in ops:
        operands = [values[name] for name in op.operands]
        if op.name == "arith.constant":
            values[op.results[0]] = dtype_of(op.result_types[0]).type(op.attrs["value"])
            continue
        assert op.name == "gpu.launch_func"
        _, *sizes, _, _, _, _, args, _ = segments(op, operands, 13)
        sizes = [int(size) for [size] in sizes]
        after = launch(op.attrs["kernel"].path[0], *args, grid=sizes[:3], block=sizes[3:])
        for array, new in zip([a for a in args if isinstance(a, np.ndarray)], after, strict=True):
            array[...] = new
    return values[last.operands[0]]


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize(("name", "type_", "schedule"), PROGRAMS)
def test_a_compiled_layer_equals_numpy(name, type_, schedule, route):
    workload = WORKLOADS[name](type_)
    text, expected = lowered(workload, schedule), workload.expected
    assert ("vector.transfer_read" in text) == (schedule == "vectorised")
    assert ("scf.if" in text) == (schedule == "tiled")
    actual = result_of(text, [*workload.inputs, np.ones_like(expected)], on_opencl(text, route))
    error = 0 if workload.is_exact else 4 * float(finfo(expected.dtype).eps)
    np.testing.assert_allclose(actual.astype(float), expected.astype(float), error, error / 4)
