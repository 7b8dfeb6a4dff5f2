"""The Python API takes what callers naturally give, and its errors can cross processes."""

import pickle
from pathlib import Path

import pytest
from samples import launcher

import kernvet
from support import cli, found, write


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


def test_a_query_gives_lists_as_lists():
    write("k.cl", "kernel void k(global int *restrict a, float b) {}\nkernel void j() {}")
    lists = "([p.index for p in k.params], [p.qualifiers for p in k.params]) for k in kernels"
    assert kernvet.query(lists, "k.cl") == [([0, 1], [["restrict"], []]), ([], [])]
    assert cli("query", "k.params for k in kernels", "k.cl").stdout == "a, b\n\n"


def test_source_can_be_text():
    source = kernvet.Source("kernel void k(int *a) {}", "faulty.cl")
    [finding] = kernvet.audit(pickle.loads(pickle.dumps(source))).findings
    assert (finding.rule, finding.path) == ("kernel-param", "faulty.cl")
    with pytest.raises(kernvet.Refused) as raised:
        kernvet.emit(kernvet.Source(launcher("i32"), "k.mlir"))
    assert raised.value.path == "k.mlir"
    with pytest.raises(kernvet.KernvetError, match="not a file name"):
        kernvet.Source("", "../k.cl")
    file = Path(source)
    del source
    assert not file.parent.exists()


def test_a_device_can_be_a_number(opencl):
    source = kernvet.Source("kernel void k(global char *a) { *a = 7; }", "k.cl")
    launched = kernvet.run(source, "k", [memoryview(bytes(1)).cast("b")], grid=1, block=1, device=0)
    assert launched.arrays[0].tolist() == [7]


@pytest.mark.parametrize("has_errors", [False, True])
def test_emit_writes_what_it_can(has_errors):
    write("in/good.mlir", launcher())
    write("in/odd.mlir", launcher().replace("gpu.return", '"x.y"() : () -> ()\ngpu.return'))
    if has_errors:
        write("in/faulty.mlir", launcher("i32"))
    result = cli("emit", "in", "-o", "out")
    assert result.exit_code == (1 if has_errors else 2)
    assert [path.name.partition(".")[0] for path in Path("out").iterdir()] == ["good"]
    assert "in/odd.mlir:4:7: cannot lower 'x.y'" in result.stderr
    assert ("in/faulty.mlir" in result.stderr) == has_errors
    assert f"Wrote 1 of {2 + has_errors} modules" in result.stderr
