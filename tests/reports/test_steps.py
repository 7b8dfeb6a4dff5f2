import json
from dataclasses import replace
from pathlib import Path

import pytest
import yaml
from reports.test_report_formats import assert_valid_sarif

import kernvet
from kernvet import Finding, Location, Report, Step
from kernvet.engine.reports import render
from kernvet.engine.reports.terminal import PLAIN, Terminal
from support import CHECKOUT, cli, write

SOURCE = """
    float half_of(float x) { return x / 2; }
    kernel void calls(global float *out) { *out = half_of(1); }
    kernel void idles(global float *out) {}
"""
RULES = """
    extends: []
    rules:
      told:
        for: k in kernels
        require: false
        message: "{k} is a kernel"
        steps:
          - {at: "next(f for f in k.callees)", message: "{k} calls {join(k.callees)}"}
          - {at: "k.params[0]", message: "it takes {k.params[0]}"}
"""


@pytest.fixture
def project():
    write("k.cl", SOURCE)
    write("kernvet.yaml", RULES)


def steps(*paths, **options):
    findings = kernvet.audit(list(paths) or ".", **options).findings
    return [[(step.at.line, step.message) for step in finding.steps] for finding in findings]


def shown(finding, terminal=PLAIN):
    return render("text", Report(Path.cwd(), [finding]), terminal).split("\n\n")[0].splitlines()[2:]


def test_steps_keep_their_order_and_absent_ones_are_left_out(project):
    assert steps() == [[(1, "calls calls half_of"), (2, "it takes out")], [(3, "it takes out")]]


def test_each_format_has_them(project):
    report = kernvet.audit(".")
    expected = [(1, "calls calls half_of"), (2, "it takes out")]
    listed = json.loads(render("json", report))["findings"][0]["steps"]
    assert [(step["line"], step["message"]) for step in listed] == expected
    (flow,) = assert_valid_sarif(render("sarif", report))["results"][0]["codeFlows"]
    places = [each["location"] for each in flow["threadFlows"][0]["locations"]]
    assert [
        (at["physicalLocation"]["region"]["startLine"], at["message"]["text"]) for at in places
    ] == expected
    assert "step: k.cl:1:7: calls calls half_of" in render("junit", report)
    assert shown(report.findings[0]) == [
        "    1 | float half_of(float x) { return x / 2; }",
        "      |       ------- 1. calls calls half_of",
        "    2 | kernel void calls(global float *out) { *out = half_of(1); }",
        "      |             ^^^^^               --- 2. it takes out",
    ]


def test_the_terminal_shows_a_line_once_and_names_each_change_of_file():
    write("host.c", "set(k, 0, n);")
    write("k.cl", "if (id < n) barrier(1);")
    host, test, barrier = Location("host.c", 1, 11), Location("k.cl", 1, 5), Location("k.cl", 1, 13)
    story = (
        Step(host, "sets n"),
        Step(Location("a.spv", label="%4"), "loads"),
        Step(test, "tests"),
        Step(barrier, "waits"),
    )
    finding = Finding("r", "error", "m", barrier, related=(test,), steps=story)
    assert shown(finding) == [
        "      = see: host.c:1:11",
        "    1 | set(k, 0, n);",
        "      |           - 1. sets n",
        "      = see: a.spv (%4)",
        "      | 2. loads",
        "      = see: k.cl:1:13",
        "    1 | if (id < n) barrier(1);",
        "      |     --      ^^^^^^^",
        "      | 3. tests",
        "      | 4. waits",
    ]
    wordy = replace(finding, steps=(Step(barrier, "word " * 30 + "\x1b[2J"),))
    lines = shown(wordy, Terminal(columns=60))
    assert max(map(len, lines)) <= 60
    assert "".join(lines).count("word") == 30
    assert "\x1b" not in "".join(lines)


def test_steps_are_no_part_of_a_fingerprint_or_a_baseline(project):
    def state():
        assert cli("audit", "--write-baseline", "b.json").exit_code == 0
        findings = json.loads(cli("audit", "--format", "json").stdout)["findings"]
        return [finding["fingerprint"] for finding in findings], Path("b.json").read_text()

    before = state()
    write("kernvet.yaml", RULES.partition("        steps:")[0])
    assert state() == before
    assert steps() == [[], []]


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ("{severity: note}", [(3, "it takes out")]),
        ("{steps: []}", []),
        ("{steps: {at: k, message: one}}", [(3, "one")]),
        ("{cases: {own: {steps: [{at: k, message: two}]}}}", [(3, "two")]),
        ("{for: f in kernels, message: other}", []),
        ("{cases: {own: {for: f in kernels, message: other}}}", []),
    ],
)
def test_inherited_steps(project, change, expected):
    write("strict.yaml", f"extends: kernvet.yaml\nrules: {{told: {change}}}")
    assert steps(rules="strict.yaml")[-1] == expected


def test_a_built_in_rule_can_do_without_its_steps():
    sample = CHECKOUT / "tests/rules/samples/launch-type/faulty.mlir"
    write("k.mlir", sample.read_text())
    assert steps() == [
        [(8, "the host passes memref<8xf32>"), (3, "the kernel takes memref<?xf32>")]
    ]
    write("kernvet.yaml", "rules: {launch-type: {steps: []}}")
    assert steps() == [[]]


def test_each_mistake_in_a_step_has_its_place(project):
    write(
        "kernvet.yaml",
        """
        rules:
          a: {for: k in kernels, require: false, message: m, steps: [{at: k}]}
          b: {for: k in kernels, require: false, message: m, steps: [{at: k, mesage: m}]}
          c: {for: k in kernels, require: false, message: m, steps: [{at: k.name, message: "{q}"}]}
          d: {for: k in kernels, require: false, message: m, steps: [k]}
        """,
    )
    errors = cli("rules", "check").stderr
    for expected in (
        "2:62: a step needs both",
        "3:70: unknown key 'mesage'",
        "4:67: a finding needs a place",
        "4:86: unknown name 'q'",
        "5:62: expected keys and values",
    ):
        assert expected in errors


def test_rules_show_prints_them(project):
    printed = yaml.safe_load(cli("rules", "show", "told").stdout)
    assert printed["rules"] == yaml.safe_load(RULES)["rules"]


def test_a_memory_total_names_its_three_largest_variables():
    write(
        "k.cl",
        """
        constant char unused[90000] = {0};
        constant char table[70000] = {0};
        kernel void k(global char *out) {
          local char small[1], twin[20000];
          local char big[30000], other_twin[20000];
          constant char own[9] = {0};
          *out = table[*out] + own[*out];
        }
        """,
    )
    write("gpu.yaml", "{name: gpu, local_mem_size: 32768, max_constant_buffer_size: 65536}")
    assert steps(profiles=["gpu.yaml"]) == [
        [(2, "table takes 70000 bytes"), (6, "own takes 9 bytes")],
        [
            (5, "big takes 30000 bytes"),
            (4, "twin takes 20000 bytes"),
            (5, "other_twin takes 20000 bytes"),
        ],
    ]


def test_it_names_the_largest_local_parameter_too():
    small, large = (f"memref<{n}xi8, #gpu.address_space<workgroup>>" for n in (8, 40000))
    kernel = f"gpu.func @k(%a: {small}, %b: {large}) kernel {{ gpu.return }}"
    write("k.mlir", f"gpu.module @m {{ {kernel} }}")
    write("gpu.yaml", "{name: gpu, local_mem_size: 32768}")
    assert steps(profiles=["gpu.yaml"]) == [[(1, "parameter 1 (b) points to 40000 bytes")]]
