from pathlib import Path

import pytest
from samples import launcher, outcome

import kernvet
from kernvet.engine.readers.directives import find_directives
from kernvet.engine.readers.source import Source
from support import CASES, call, cli, found, write

PASSING_BOOL = "kernel void k(bool b) {}"


@pytest.mark.parametrize(
    ("format_", "text", "expected"),
    [
        ("mlir", "a // kernvet: x\n// kernvet: y\n\n// prose\nb", [("x", 1), ("y", 5)]),
        ("mlir", 'a "// kernvet: x \\" // kernvet: y" // kernvet: z\r\n', [("z", 1)]),
        ("cir", "// kernvet: x // kernvet: y\na", [("x", 2), ("y", 2)]),
        ("mlir", "a ; kernvet: x\n// notkernvet: y", []),
        ("opencl-c", "/* kernvet: x */ a\n/*\n * kernvet: y\n */\nb", [("x", 1), ("y", 5)]),
        ("opencl-c", 'a = \'"\'; // kernvet: x\n"/* kernvet: y */"', [("x", 1)]),
        ("opencl-c", "// kernvet: x\n// spliced \\\nstill\na", [("x", 4)]),
        ("opencl-c", "a /* open\nkernvet: x", [("x", 1)]),
        ("llvm-ir", '@s = c"\\" ; kernvet: x\n!0 = !{!"; kernvet: y"}', [("x", 1)]),
        ("spirv", 'OpSource "a\n; kernvet: x"\n; kernvet: y\nOpNop', [("y", 4)]),
        ("spirv", "\x03\x02\x23\x07; kernvet: x", []),
    ],
)
def test_comments_are_found_in_each_syntax(format_, text, expected):
    directives = find_directives(format_, Source(Path("k"), text.encode()), [])
    assert [(d.text.removeprefix("kernvet: "), d.applies_to) for d in directives] == expected


@pytest.mark.parametrize(
    ("case", "opening"),
    [
        ("launch/bad_global_with_other_shape.mlir", "//"),
        ("metadata/bad_unequal_lengths.cir", "//"),
        ("metadata/bad_bool_in_nested_struct.cl", "//"),
        ("metadata/bad_missing_list.ll", ";"),
        ("decoration/bad_variable_missing.spvasm", ";"),
    ],
)
@pytest.mark.parametrize("above", [False, True])
def test_a_comment_hides_its_finding_in_every_text_format(case, opening, above):
    original = CASES / "core" / case
    [(rule, line)] = found(original)
    lines, comment = original.read_text().split("\n"), f"{opening} kernvet: ignore[{rule}] known"
    code = lines[line - 1]
    lines[line - 1] = f"{comment}\n{code}" if above else f"{code} {comment}"
    report = kernvet.audit(write(original.name, "\n".join(lines)))
    assert (report.findings, report.suppressed) == ([], 1)


def test_a_comment_hides_only_its_own_line_and_rule():
    text = launcher("i32", "i64").replace("i32)", "i32) // kernvet: ignore[launch-type]")
    write("k.mlir", text.replace("i64)\n", "i64) // kernvet: ignore[launch-arity]\n"))
    assert found("k.mlir") == [("launch-type", 9), ("unused-suppression", 9)]


def test_a_comment_on_a_parameter_hides_only_that_parameter():
    write("k.cl", "kernel void k(\n  bool a, // kernvet: ignore[kernel-param]\n  bool b) {}")
    [finding] = kernvet.audit("k.cl").findings
    assert "(b)" in finding.message


def test_a_comment_reaches_a_kernel_past_its_attributes():
    head = "kernel __attribute__((reqd_work_group_size((8), 1, 1)))\nvoid\n"
    assert found(write("k.cl", f"// kernvet: ignore[kernel-param]\n{head}k(bool b) {{}}")) == []


def test_a_comment_in_a_header_counts():
    write("k.h", f"// kernvet: ignore[kernel-param]\n{PASSING_BOOL}\n")
    write("a.cl", '#include "k.h"\n')
    assert found(".") == []
    write("k.h", "// kernvet: ignore[kernel-param]\nkernel void k() {}\n")
    assert found(".") == [("unused-suppression", 1)]
    assert found("a.cl") == []


@pytest.mark.parametrize(
    ("comment", "rules"),
    [
        ("kernvet: ignore[launch-type, launch-arity]", ["unused-suppression"]),
        ("kernvet:ignore [ launch-type ]", []),
        ("kernvet: ignore[lunch-type]", ["launch-type", "unknown-suppression"]),
        ("kernvet: ignore", ["launch-type", "unknown-suppression"]),
        ("kernvet: ignore[]", ["launch-type", "unknown-suppression"]),
        ("kernvet: ignore[*]", ["launch-type", "unknown-suppression"]),
        ("kernvet: ignroe[launch-type]", ["launch-type", "unknown-suppression"]),
        ("a note on kernvet: it finds this", ["launch-type"]),
    ],
)
def test_faulty_comments_are_reported(comment, rules):
    assert [
        rule for rule, _ in found(write("k.mlir", launcher("i32", comment=f" // {comment}")))
    ] == rules


def test_a_rule_that_did_not_run_makes_no_suppression_unused():
    write("k.mlir", launcher("f32", comment=" // kernvet: ignore[launch-type,device-local-memory]"))
    assert len(found(".", profiles=["opencl-1.2"])) == 2
    assert len(found(".")) == 1
    assert found(".", ignore=["launch"]) == found(".", ignore=["unused-suppression"]) == []
    assert found(".", select=["psb", "unused"]) == []
    write("kernvet.yaml", "rules: {launch-type: {severity: off}}")
    assert found(".") == []


def test_a_team_sets_the_severity_of_unused_suppressions():
    write("k.mlir", launcher("f32", comment=" // kernvet: ignore[launch-type]"))
    assert outcome("audit")[0] == 0
    write("kernvet.yaml", "mappings: {suppression_severity: {unused-suppression: error}}")
    assert outcome("audit")[0] == 1
    write("kernvet.yaml", "mappings: {suppression_severity: {unused-suppression: loud}}")
    assert cli("audit").exit_code == 2


def test_entries_of_the_rules_file_reach_binaries_and_vendored_code():
    assembly = CASES / "core/decoration/bad_variable_missing.spvasm"
    assert call("spirv-as", assembly, "-o", "shader.spv").returncode == 0
    write("vendor/a.mlir", launcher("i32"))
    write("own/k.cl", f"{PASSING_BOOL}\nkernel void other(bool b) {{}}")
    write(
        "kernvet.yaml",
        """
        suppress:
          - {glob: "*.spv", rules: [psb-pointer-aliasing], reason: built elsewhere}
          - {glob: "vendor/**", rules: "*"}
          - {glob: own/k.cl, rules: kernel-param, function: k}
          - {glob: "gone/**", rules: [recursion]}
          - {glob: "own/**", rules: [recurson]}
        """,
    )
    unknown, kept = ("unknown-suppression", "kernvet.yaml", 6), ("kernel-param", "own/k.cl", 2)
    assert outcome("audit") == (1, [("unused-suppression", "kernvet.yaml", 5), unknown, kept])
    assert outcome("audit", "own") == (1, [unknown, kept])


def test_an_entry_needs_files_and_rules():
    write("k.mlir", launcher())
    write("kernvet.yaml", "suppress: [{glob: a}, {rules: [recursion], why: b}]")
    result = cli("audit")
    assert result.exit_code == 2
    for part in "lacks `rules`", "lacks `glob`", "unknown key 'why'":
        assert part in result.stderr
