import json
from pathlib import Path

import pytest

import kernvet
from kernvet.engine.rules.loading import load_rules
from support import CASES, CHECKOUT, cli, found, write

FIELD = CASES / "field"
EXPECTED = json.loads((FIELD / "expected.json").read_text())
SAMPLES = CHECKOUT / "tests/rules/samples"
POLICIES = sorted((CHECKOUT / "examples/policies").glob("*/"))


@pytest.mark.parametrize("name", EXPECTED)
def test_field_case(name):
    options = ["--profile", FIELD / "profile.yaml", *EXPECTED[name]["args"]]
    report = json.loads(cli("audit", FIELD / name, "--format", "json", *options).stdout)
    assert sorted({finding["rule"] for finding in report["findings"]}) == EXPECTED[name]["rules"]
    # The search cannot follow a faulty call.
    assert all("was not searched" in row["message"] for row in report["undecided"])


@pytest.mark.parametrize("rule", load_rules(None).rules)
def test_each_rule_has_a_faulty_sample_and_a_valid_twin(rule):
    [faulty], [valid] = ((SAMPLES / rule).glob(f"{kind}.*") for kind in ("faulty", "valid"))
    assert f"kernvet-expect: {rule}" in faulty.read_text()
    assert "kernvet-expect" not in valid.read_text()


@pytest.mark.parametrize("folder", [SAMPLES, *POLICIES], ids=lambda folder: folder.name)
def test_samples_give_what_they_expect(folder):
    result = cli("rules", "test", folder)
    assert result.exit_code == 0, result.output


def test_the_three_lane_policy_names_the_member():
    finding = kernvet.audit(CHECKOUT / "examples/policies/no-three-lanes").findings[0]
    assert finding.message.endswith("struct Motion.velocity")


@pytest.mark.parametrize(
    ("name", "chain"),
    [
        ("recursion.bad.mlir", "reduce_ratio -> gcd -> gcd_step -> gcd"),
        ("device-feature.bad.cl", "convert_units -> to_inches"),
    ],
)
def test_a_finding_shows_its_call_chain(name, chain):
    [finding] = kernvet.audit(FIELD / name, profiles=[FIELD / "profile.yaml"]).findings
    assert chain in finding.message


def test_local_memory_counts_each_variable_once():
    text = """
        gpu.module @m {
          memref.global @shared : memref<100xi8, 3>
          memref.global @unused : memref<7xi8, 3>
          func.func @helper() {
            %s = memref.get_global @shared : memref<100xi8, 3>
            %own = memref.alloc() : memref<20xi8, #gpu.address_space<workgroup>>
            %private = memref.alloca() : memref<9xi8>
            return
          }
          gpu.func @k() workgroup(%w: memref<3xi8, 3>) kernel {
            %s = memref.get_global @shared : memref<100xi8, 3>
            func.call @helper() : () -> ()
            func.call @helper() : () -> ()
            gpu.return
          }
        }
    """
    assert kernvet.query("local_bytes(k) for k in kernels", write("k.mlir", text)) == [(123,)]


def test_an_unknown_size_is_undecided_and_a_missing_limit_is_not_checked():
    write("k.mlir", "gpu.func @k() workgroup(%w: memref<4x!my.type, 3>) kernel { gpu.return }")
    report = kernvet.audit("k.mlir", profiles=[FIELD / "profile.yaml"])
    assert (report.findings, [row.rule for row in report.undecided]) == (
        [],
        ["device-local-memory"],
    )
    assert (
        kernvet.audit("k.mlir", profiles=[write("bare.yaml", "max_constant_args: 8")]).undecided
        == []
    )


def test_a_cycle_through_two_files_is_found():
    write("a.cl", "void b(void);\nvoid a(void) { b(); }\nkernel void k(void) { a(); }")
    write("b.cl", "void a(void);\nvoid b(void) { a(); }")
    assert found(Path()) == [("recursion", 3)]
    assert found("a.cl") == []
