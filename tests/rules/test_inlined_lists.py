"""A definition that gives a list means the same however often a rule uses it."""

import pytest

import kernvet
from support import found, write

DEFINITIONS = """
extends: []
define:
  entries: "[f for f in functions if f.is_kernel]"
  stores(f): "[o for o in f.ops if o.kind == 'store']"
  others(f): "[g for g in functions if g.name != f.name]"
"""


@pytest.fixture(autouse=True)
def two_files():
    write("kernvet.yaml", DEFINITIONS)
    for name in "ab":
        write(
            f"{name}.cl",
            f"void helper_{name}() {{}}\nkernel void k(global int *p) {{\np[0] = 1;\np[1] = 2;\n}}",
        )


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("(a.name, b.name) for a in entries for b in entries", [("k", "k")] * 4),
        ("(a.name, b.name) for f in files for a in entries for b in entries", [("k", "k")] * 8),
        (
            "(a.line, b.line) for k in kernels for a in stores(k) for b in stores(k)",
            [(3, 3), (3, 4), (4, 3), (4, 4)] * 2,
        ),
        (
            "(a.name, len([b for b in others(a) if b != k])) for k in kernels for a in others(k)",
            [("helper_a", 2), ("helper_b", 2)] * 2,
        ),
    ],
)
def test_each_use_has_variables_of_its_own(query, expected):
    assert kernvet.query(query, ".") == expected


def test_a_second_use_sees_the_other_files():
    rule = """
rules:
  unique:
    for: k in entries
    require: not any(o != k and o.name == k.name for o in entries)
    message: twice
"""
    write("kernvet.yaml", DEFINITIONS + rule)
    kernvet.audit("a.cl")
    assert found(".") == [("unique", 2)] * 2
