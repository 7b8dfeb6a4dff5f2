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


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize("name", vectors.CASES)
def test_a_vector_op_equals_numpy(name, route, kernels):
    _, expected, memory = vectors.CASES[name]
    arrays = kernels.run(name, vectors.m, 2, 5, np.zeros_like(expected), device=device_for(route))
    np.testing.assert_array_equal(arrays[0], memory)
    np.testing.assert_array_equal(arrays[1], expected)


def test_the_generic_form_gives_the_same_instructions(kernels):
    generic = Kernels(reprinted(TEXT, "--mlir-print-op-generic"))
    for name in vectors.CASES:
        # The names of the parameters differ, and they come before the function.
        ours, theirs = (each.binary(name).data for each in (kernels, generic))
        assert ours[ours.rindex(b"\x36\0\5\0") :] == theirs[theirs.rindex(b"\x36\0\5\0") :], name


def test_vector_ops_are_valid_for_vulkan():
    kernels = Kernels(TEXT, "vulkan")
    assert {kernels.binary(name).target for name in vectors.CASES} == {"vulkan"}
