"""What vectorisers emit, against NumPy."""

import numpy as np
import pytest
from backend import vectors
from backend.harness import ROUTES, Kernels, device_for, reprinted
from backend.model import module

TEXT = module(case.text for case in vectors.CASES.values())


@pytest.fixture(scope="module")
def kernels():
    return Kernels(TEXT)


@pytest.fixture(scope="module", params=ROUTES)
def outcomes(request):
    """One kernel calls all the cases, since each build takes a while."""
    params, calls, args = ["%two: index", "%five: index"], [], []
    for n, (name, case) in enumerate(vectors.CASES.items()):
        params += f"%m{n}: {vectors.M}", f"%out{n}: {case.out}"
        types = f"({vectors.M}, index, index, {case.out}) -> ()"
        calls.append(f"func.call @{name}(%m{n}, %two, %five, %out{n}) : {types}")
        args += vectors.m, np.zeros_like(case.expected)
    callees = [
        case.text.replace("gpu.", "func.").replace(" kernel {", " {")
        for case in vectors.CASES.values()
    ]
    kernel = "\n".join([f"gpu.func @k({', '.join(params)}) kernel {{", *calls, "gpu.return", "}"])
    arrays = Kernels(module([*callees, kernel])).run(
        "k", 2, 5, *args, device=device_for(request.param)
    )
    return dict(zip(vectors.CASES, zip(arrays[::2], arrays[1::2], strict=True), strict=True))


@pytest.mark.parametrize("name", vectors.CASES)
def test_a_vector_op_equals_numpy(name, outcomes):
    memory, result = outcomes[name]
    np.testing.assert_array_equal(memory, vectors.CASES[name].memory)
    np.testing.assert_array_equal(result, vectors.CASES[name].expected)


def test_the_generic_form_gives_the_same_instructions(kernels):
    generic = Kernels(reprinted(TEXT, "--mlir-print-op-generic"))
    for name in vectors.CASES:
        # The names of the parameters differ, and they come before the function.
        ours, theirs = (each.binary(name).data for each in (kernels, generic))
        assert ours[ours.rindex(b"\x36\0\5\0") :] == theirs[theirs.rindex(b"\x36\0\5\0") :], name


def test_vector_ops_are_valid_for_vulkan():
    kernels = Kernels(TEXT, "vulkan")
    assert {kernels.binary(name).target for name in vectors.CASES} == {"vulkan"}
