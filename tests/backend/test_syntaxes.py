"""A custom syntax reads as the generic form that `mlir-opt` prints for it."""

from pathlib import Path

import numpy as np
import pytest
from backend.harness import reprinted

from kernvet.engine import readers
from kernvet.engine.ir.affine import parse_map, parse_set
from kernvet.engine.ir.attributes import Tagged
from kernvet.engine.ir.dense import dense_bytes
from kernvet.engine.ir.enumerations import ATOMIC_KINDS
from kernvet.engine.readers.source import Source

DEFAULTS = {"fastmath": "none", "overflowFlags": "none"}


def ops_of(text):
    unit = readers.read("mlir", Source(Path("k.mlir"), text.encode()))
    assert unit.problems == []
    return [
        op
        for op in unit.ops
        if op.name not in ("builtin.module", "scf.forall.in_parallel")
        and (op.operands or "yield" not in op.name)
    ]


def comparable(value, op):
    if isinstance(value, tuple):
        return [comparable(entry, op) for entry in value]
    if isinstance(value, Tagged) and value.name == "dense":
        return dense_bytes(value, value.type or op.attrs["type"])
    if isinstance(value, Tagged) and value.name.startswith("affine"):
        return (parse_map if value.name == "affine_map" else parse_set)(value.body)
    return getattr(value, "spelling", value)


def facts(op):
    """What the custom form leaves to a default is left out, as is the map of a subscript."""
    ignored = {"vector.transfer": "permutation_map in_bounds", "ub.": "value", "affine.load": "map"}
    skipped = next((keys.split() for name, keys in ignored.items() if op.name.startswith(name)), [])
    attrs = {
        key: comparable(value, op)
        for key, value in op.attrs.items()
        if key not in skipped and getattr(value, "body", ...) != DEFAULTS.get(key)
    }
    operands = [] if op.name == "affine.load" else [type_.spelling for type_ in op.operand_types]
    return op.name, op.understood, attrs, operands, [t.spelling for t in op.result_types]


def assert_reads_as_generic(text):
    generic = reprinted(text, "--mlir-print-op-generic", "--mlir-print-local-scope")
    assert [facts(op) for op in ops_of(text)] == [facts(op) for op in ops_of(generic)]


def test_custom_syntaxes_read_as_the_generic_form():
    assert_reads_as_generic(Path(__file__).with_name("syntaxes.mlir").read_text())


def test_atomic_kinds_have_the_numbers_that_mlir_gives_them():
    lines = [
        f"%{kind} = memref.atomic_rmw {kind} %{t}, %m{t}[] : ({t}, memref<{t}>) -> {t}"
        for kind in ATOMIC_KINDS
        for t in ["f32" if kind.endswith("f") else "i32"]
    ]
    head = "func.func @f(%i32: i32, %f32: f32, %mi32: memref<i32>, %mf32: memref<f32>) {"
    assert_reads_as_generic("\n".join([head, *lines, "return", "}"]))


def decoded(literal, type_):
    [op] = ops_of(f"%c = arith.constant dense<{literal}> : tensor<{type_}>")
    return dense_bytes(op.attrs["value"], op.result_types[0])


@pytest.mark.parametrize(
    ("literal", "type_", "expected"),
    [
        ("[[1, -2], [255, 0x7F]]", "2x2xi8", np.array([1, -2, -1, 127], np.int8)),
        ("-1.5e1", "3xf16", np.full(3, -15, np.float16)),
        ("[0xFF800000, 1.]", "2xf32", np.array([-np.inf, 1], np.float32)),
        ("[true, false]", "2xi1", np.array([True, False])),
        ('"0x0100FEFF"', "2xi16", np.array([1, -2], np.int16)),
        ('"0x0700"', "3xi16", np.full(3, 7, np.int16)),
        ("[(1.0, -2.0), (0.5,3.0)]", "2xcomplex<f32>", np.array([1 - 2j, 0.5 + 3j], np.complex64)),
        ("(1.0, 2.0)", "2xcomplex<f64>", np.full(2, 1 + 2j)),
        (
            "[1.0, 3.4e38, 1.00390625001, 1.0e-40]",
            "4xbf16",
            np.array([0x3F80, 0x7F80, 0x3F81, 1], "u2"),
        ),
        ("[-1, 7]", "2xi4", np.array([15, 7], np.uint8)),
        ('"0x010203040506"', "2xi24", np.array([0x030201, 0x060504], np.int32)),
        ("", "0xi32", np.zeros(0)),
    ],
)
def test_dense_literals(literal, type_, expected):
    assert decoded(literal, type_) == expected.tobytes()


def test_dense_literals_that_mlir_prints_in_hexadecimal():
    flags = np.random.default_rng(0).random(203) < 0.5
    text = f"%c = arith.constant dense<{str(flags.tolist()).lower()}> : tensor<203xi1>"
    [op] = ops_of(printed := reprinted(text))
    assert '"0x' in printed
    assert dense_bytes(op.attrs["value"], op.result_types[0]) == flags.tobytes()


@pytest.mark.parametrize(
    ("literal", "type_"),
    [
        ("[1, 2, 3]", "2xi8"),
        ("[[1, 2, 3], [4]]", "2x2xi8"),
        ("[1, 2, 3, 4]", "2x2xi8"),
        ("256", "2xi8"),
        ("1.5", "2xi8"),
        ("1", "2xf32"),
        ('"0x010203"', "2xi16"),
        ("0", "9999999999999xi8"),
    ],
)
def test_a_literal_that_does_not_fit_its_type_is_an_error(literal, type_):
    with pytest.raises(ValueError, match=r"\bnot\b|too large"):
        decoded(literal, type_)


def test_a_slice_reads_alike_with_and_without_braces():
    lists = "offsets = [1], sizes = [2], strides = [1]"
    old, new = (
        ops_of(f"%r = vector.extract_strided_slice %v {text} : vector<4xf32> to vector<2xf32>")[0]
        for text in (f"{{{lists}}}", lists)
    )
    assert facts(new) == facts(old)
