"""Parts of the rule language that the random expressions do not reach, and its limits."""

import pytest
from store_support import on_both_databases

import kernvet
from kernvet.engine.rules import limits, runner
from kernvet.engine.rules.loading import load_rules
from kernvet.engine.rules.profiles import builtin_profiles, profile_yaml
from kernvet.engine.rules.ruleset import Device
from support import write


def calls(graph):
    bodies = (
        f"func.func @{name}() {{\n"
        + "".join(f"  call @{callee}() : () -> ()\n" for callee in callees)
        + "  return\n}\n"
        for name, callees in graph.items()
    )
    return write("calls.mlir", "".join(bodies))


def chains_from(start, path):
    rows = f"(f.name, chain(k, f)) for k in functions if k.name == '{start}' for f in functions"
    return dict(kernvet.query(rows, path))


def test_a_chain_is_the_shortest_and_goes_through_the_earliest_function():
    path = calls({"k": "cba", "a": "d", "b": "e", "c": "e", "d": "ek", "e": "", "z": "k"})
    chains = chains_from("k", path)
    assert (chains["k"], chains["e"], chains["z"]) == ("k", "k -> b -> e", None)


def test_a_very_long_chain_keeps_its_ends():
    path = calls({f"f{i}": [f"f{(i + 1) % 10_000}"] for i in range(10_000)})
    chains = chains_from("f0", path)
    assert chains["f15"] == " -> ".join(f"f{i}" for i in range(16))
    ends = [" -> ".join(f"f{i}" for i in range(start, start + 8)) for start in (0, 9992)]
    assert chains["f9999"] == " -> (9984 more) -> ".join(ends)
    assert kernvet.query("count(f.in_cycle for f in functions)", path) == [(10_000,)]


@pytest.mark.parametrize(
    "expression",
    [
        "t.shape == [4, 2]",
        "t.shape != (4,)",
        "t.shape == []",
        "set(t.shape) == {2, 4}",
        "set(t.shape) < {2, 4}",
        "{2} < set(t.shape)",
        "len(set(t.shape) & {4, 5})",
        "sum(set(t.shape) - {4})",
        "max([t.size, 3, -t.size])",
        "t.size is not None",
        "t.size <= 32 * 2**10 + (1 << 3)",
        "float(t.size) / 3",
        "t.name or t.spelling",
        "0 or 0.5",
        "f'{t.name or t.size} {t.size and t.kind}'",
        "', '.join(str(n) for n in sorted(t.shape))",
    ],
)
def test_it_means_what_it_means_in_python(expression):
    class Type:
        shape, size, name, kind, spelling = [4, 2], 32, None, "memref", "memref<4x2xf32>"

    path = write("a.mlir", "func.func private @f(memref<4x2xf32>)")
    rows = kernvet.query(f"({expression}) for p in params for t in [p.type]", path)
    assert rows == [(eval(expression, {"t": Type}),)]


FLOATS = {
    "x * 1e18 * 1e18": "1e+36",
    " * ".join(["x", *["1e18"] * 20]): "?",
    " / ".join(["x", *["1e18"] * 20]): "?",
    "x / 1e-320": "?",
    "x * 1e-200 * 1e-200": "?",
    "x > 1e-200": "True",
    "-0.0": "0.0",
    "str((x - 1) * -1)": "'0.0'",
    "(x - 1) / -2": "0.0",
    "min(0 / -p.function.line for y in [1, 2])": "0.0",
}


@on_both_databases
def test_floats_neither_overflow_nor_have_a_negative_zero(db):
    query = f"({', '.join(FLOATS)}) for p in params for x in [float(p.index + 1)]"
    [row] = kernvet.query(query, write("a.mlir", "func.func private @f(f32)"), db=db)
    assert dict(zip(FLOATS, map(repr, row), strict=True)) == FLOATS


def test_a_finding_about_a_type_is_placed_on_the_first_file_that_mentions_it():
    for name, type_ in ("a", "f32"), ("b", "vector<2xf64>"), ("c", "f64"):
        write(f"{name}.mlir", f"func.func private @f({type_})")
    write("kernvet.yaml", "rules: {wide: {for: t in types, require: t.bits != 64, message: '{t}'}}")
    [finding] = kernvet.audit(".").findings
    assert (finding.path, finding.line, finding.message) == ("b.mlir", None, "f64")


def test_a_row_whose_filter_is_unknown_is_not_left_out_silently():
    path = write("a.mlir", "func.func private @f(memref<?xf32>, f32)")
    with pytest.warns(UserWarning, match="filter is unknown: 1"):
        assert kernvet.query("p.index for p in params if p.type.size < 8", path) == [(1,)]


SLOW_RULES = {
    "a regular expression": ("f in functions", f"matches('{'a' * 60}!' + f.name, '^(a+)+$')"),
    "a join": (
        ", ".join(f"{n} in functions" for n in "abcd"),
        "a.line + b.line > -c.line - d.line",
    ),
}


@pytest.mark.parametrize(("rows", "require"), SLOW_RULES.values(), ids=SLOW_RULES)
def test_a_rule_ends_at_its_time_limit(rows, require):
    path = calls({f"f{i}": [] for i in range(1000)})
    rule = f'slow:\n    for: {rows}\n    where: "not ({require})"\n    require: 0\n    message: m'
    write("kernvet.yaml", f"time_limit: 1\nrules:\n  {rule}")
    with pytest.raises(kernvet.KernvetError, match=r"yaml:3:3: the rule 'slow' took more than 1 s"):
        kernvet.audit(path, select=["slow"])


def test_too_many_rows_are_refused(monkeypatch):
    for module in limits, runner:
        monkeypatch.setattr(module, "MOST_ROWS", 3)
    with pytest.raises(kernvet.KernvetError, match="gives more than 3 rows"):
        kernvet.query("f for f in functions", calls(dict.fromkeys("abcd", "")))


def test_what_the_database_cannot_take_is_refused_in_our_words():
    tests = " or ".join(f"matches(f.name, 'x{i}')" for i in range(70))
    with pytest.raises(kernvet.KernvetError, match="the query is too large for the database"):
        kernvet.query(f"{tests} for f in functions", calls({"a": ""}))


def test_profiles_come_from_the_rules_file_and_the_options():
    write("conf/small.yaml", "local_mem_size: 16\nextensions: cl_khr_fp16 cl_khr_fp64")
    write("conf/rules.yaml", "profiles: [small.yaml, opencl-1.2]")
    rows = kernvet.query(
        "(d.name, d.local_mem_size, d.max_constant_args, 'cl_khr_fp64' in d.extensions)"
        " for d in devices",
        calls({"a": ""}),
        rules="conf/rules.yaml",
        profiles=["opencl-1.2", "opencl-3.0-embedded"],
    )
    assert rows == [
        ("small", 16, None, True),
        ("opencl-1.2", 32768, 8, False),
        ("opencl-3.0-embedded", 1024, 4, False),
    ]


def test_an_exported_profile_loads_as_the_same_device():
    builtin = load_rules(None, builtin_profiles()).devices
    assert len(builtin) == len(builtin_profiles()) > 0
    for device in *builtin, Device("no: 1.10 é", {"local_mem_size": 2**40}, ()):
        assert load_rules(None, [write("p.yaml", profile_yaml(device))]).devices == [device]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("local_mem_size: 32KB", r"p.yaml:1:17: expected a whole number"),
        ("local_memsize: 1", "did you mean 'local_mem_size'"),
        ("", "is empty"),
        ("name:\nlocal_mem_size: 1", "the name is empty"),
    ],
)
def test_a_faulty_profile_is_refused(text, words):
    with pytest.raises(kernvet.KernvetError, match=words):
        kernvet.audit(calls({"a": ""}), profiles=[write("p.yaml", text)])
