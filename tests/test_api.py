"""The Python API takes what callers naturally give, and its errors can cross processes."""

import pickle
from pathlib import Path

import pytest
from samples import launcher

import kernvet
from support import found, write


def test_a_string_is_one_item():
    write("headers/real.h", "typedef float real;")
    write("k.cl", "#include <real.h>\nkernel void k(bool b) { local real t[SIZE]; *t = b; }")
    single = {
        "select": "device-local-memory",
        "ignore": "recursion",
        "define": "SIZE=100000",
        "include": Path("headers"),
        "profiles": "opencl-1.2",
        "std": "CL1.2",
    }
    assert found("k.cl", **single) == [("device-local-memory", 2)]
    assert kernvet.diff("k.cl", "k.cl", select="kernel-added", ignore="incomplete-read").files == 1


@pytest.mark.parametrize(
    ("name", "text", "place"),
    [
        ("k.mlir", launcher("i32"), (8, 5, None)),
        (
            "k.mlir",
            launcher().replace("gpu.return", '"x.y"() : () -> ()\ngpu.return'),
            (4, 7, "x.y"),
        ),
        ("kernvet.yaml", "version: 1\ntarget: metal", (2, 9, None)),
    ],
)
def test_errors_pickle_with_their_fields(name, text, place):
    write("k.mlir", launcher())
    write(name, text)
    with pytest.raises(kernvet.KernvetError) as raised:
        kernvet.emit("k.mlir")
    copy = pickle.loads(pickle.dumps(raised.value))
    assert (type(copy), str(copy), vars(copy)) == (
        raised.type,
        str(raised.value),
        vars(raised.value),
    )
    assert (Path(copy.path).name, copy.line, copy.column, copy.op) == (name, *place)
