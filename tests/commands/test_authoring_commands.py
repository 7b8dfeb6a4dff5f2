"""`kernvet rules`, `query` and `init`."""

import json
import os
from pathlib import Path

import jsonschema
import pytest
import yaml

from kernvet.engine.commands.rules import listing
from kernvet.engine.project import Options, locate
from kernvet.engine.rules.loading import RULE_KEYS, SECTIONS
from kernvet.engine.rules.sources import SOURCE_KEYS
from kernvet.engine.rules.suppress import SUPPRESS_KEYS
from support import CHECKOUT, cli, found, write

RULES = """
    define:
      bytes_of(p): p.type.size
    rules:
      launch-arity: {severity: off}
      small:
        for: f in functions, p in f.params
        where: not f.name.startswith("debug")
        require: bytes_of(p) <= 8
        message: "{f} takes {p.type}"
"""
SAMPLE = """
    func.func private @fine(f32)
    func.func private @big(vector<4xf32>) // kernvet-expect: small
    func.func private @open(memref<?xf32>)
    func.func private @debug(vector<4xf32>)
"""


@pytest.fixture
def project():
    write("kernvet.yaml", RULES)
    return write("a.mlir", SAMPLE)


def test_list_gives_severity_and_origin(project):
    listed = json.loads(cli("rules", "list", "--format=json").stdout)["rules"]
    rules = {rule["id"]: rule for rule in listed}
    summaries = [(rules[i]["severity"], rules[i]["origin"]) for i in ("small", "launch-arity")]
    assert summaries == [
        ("error", "kernvet.yaml:5"),
        ("off", "built in, changed at kernvet.yaml:4"),
    ]
    assert rules["psb-aliasing"]["severity"] == "varies"
    assert len(cli("rules", "list").stdout.splitlines()) == len(listed) + 1


def test_what_show_prints_is_a_rules_file_with_the_same_findings(project):
    shown = write("shown.yaml", cli("rules", "show", "small").stdout)
    assert list(yaml.safe_load(shown.read_text())["define"]) == ["bytes_of(p)"]
    assert found(project, rules=shown) == found(project) == [("small", 2)]
    assert "storage_class:" in cli("rules", "show", "class_of_key").stdout
    assert "did you mean 'small'?" in cli("rules", "show", "smal").stderr


def test_every_builtin_rule_shows_its_sql(monkeypatch):
    checked = listing.both_programs(locate(".", Options()))
    monkeypatch.setattr(listing, "both_programs", lambda _: checked)
    for rule in json.loads(cli("rules", "list", "--format=json").stdout)["rules"]:
        result = cli("rules", "show", rule["id"], "--sql")
        assert (result.exit_code, "SELECT" in result.stdout) == (0, True), result.stderr


def test_check_notes_what_may_not_be_meant():
    write("own.yaml", "define: {place(x): x.file.name, local_bytes(k): len(place(k)), spare: '1'}")
    *notes, unused, summary = cli("rules", "check", "own.yaml").stdout.splitlines()
    kept, replaced = notes
    assert "the built-in rules have a 'place' of their own, and keep it" in kept
    assert "replaces the built-in 'local_bytes', and so changes device-local-memory" in replaced
    assert unused == "own.yaml:1: note: no rule uses 'spare'"
    assert summary.startswith("No mistakes in own.yaml")


def test_check_covers_the_rules_of_diff():
    write("kernvet.yaml", "diff: {own: {for: k in kernels, require: k.previos, message: m}}")
    assert "did you mean 'previous'?" in cli("rules", "check").stderr


def test_samples_pass(project):
    result = cli("rules", "test")
    assert result.exit_code == 0
    assert "a.mlir:3:1: undecided[small]" in result.stdout
    assert result.stdout.endswith("Tested 1 expectation in 1 file: all met.\n")


@pytest.mark.parametrize(
    ("line", "failure"),
    [
        ("func.func private @g(vector<4xf32>)", "b.mlir:1:1: extra[small]: g takes vector<4xf32>"),
        ("// kernvet-expect: small\nfunc.func private @g()", "b.mlir:2: missed[small]: the rule f"),
        ("func.func private @g(memref<?xf32>) // kernvet-expect: small", "it is undecided"),
        ("// kernvet-expect: smal", "no such rule; did you mean 'small'?"),
        ("// kernvet-expect:", "no such rule"),
        ("// kernvet-expect: launch-arity -- a reason", "missed[launch-arity]: the rule is off"),
    ],
)
def test_samples_fail(project, line, failure):
    write("b.mlir", line)
    result = cli("rules", "test")
    assert result.exit_code == 1
    assert failure in result.stdout
    assert result.stdout.endswith(": 1 failure.\n")


def test_samples_without_an_expectation_fail(project):
    write(project, "func.func private @fine(f32)")
    result = cli("rules", "test")
    assert (result.exit_code, "no test ran" in result.stderr) == (2, True)


def test_samples_follow_their_own_rules_file_even_if_it_excludes_them():
    write("one/kernvet.yaml", f"    exclude: [samples/]{RULES}")
    write("one/samples/a.mlir", SAMPLE)
    write("two/a.mlir", "func.func private @big(vector<4xf32>)")
    assert "1 expectation in 2 files: all met" in cli("rules", "test", "one/samples", "two").stdout
    assert "no test ran" in cli("rules", "test").stderr


def test_explain_gives_each_clause_and_the_verdict(project):
    assert cli("rules", "explain", "small", "a.mlir:2").stdout == (
        "small: for f in functions, p in f.params\n\n"
        "a.mlir:2: f = 'big', p = None\n"
        '  where: not f.name.startswith("debug")  =>  True\n'
        '    f.name.startswith("debug")  =>  False\n'
        "      f.name  =>  'big'\n"
        "  require: bytes_of(p) <= 8  =>  False\n"
        "    bytes_of(p)  =>  16\n"
        "  verdict: finding (error)\n"
    )
    lines = cli("rules", "explain", "small", "a.mlir").stdout.splitlines()
    verdicts = [line.split()[1].rstrip(",") for line in lines if "verdict" in line]
    assert verdicts == ["passes", "finding", "undecided", "not"]
    assert "There are rows on 1, 2, 3, 4." in cli("rules", "explain", "small", "a.mlir:9").stdout


def test_explain_agrees_with_the_samples_of_the_builtin_rules():
    samples = sorted((CHECKOUT / "tests/rules/samples").glob("*/faulty.*"))
    assert samples
    for sample in samples:
        files = sample, *sample.parent.glob("kernel.*")
        result = cli("rules", "explain", sample.parent.name, *files, "--db", ":memory:")
        assert "verdict: finding" in result.stdout, (sample, result.output)


def test_the_schema_has_the_loaders_keys_and_judges_as_it_does():
    schema = json.loads(cli("rules", "schema").stdout)
    sections = schema["properties"]
    assert set(sections) == {"extends", *SECTIONS}
    assert set(sections["rules"]["additionalProperties"]["properties"]) == {"cases", *RULE_KEYS}
    for section, keys in ("sources", SOURCE_KEYS), ("suppress", SUPPRESS_KEYS):
        assert set(sections[section]["anyOf"][1]["properties"]) == set(keys)
    for path in CHECKOUT / "rules.yaml", *CHECKOUT.glob("examples/policies/*/kernvet.yaml"):
        jsonschema.validate(yaml.safe_load(path.read_text()), schema)
    for faulty in "rule: {}", "rules: {a: {severity: warn}}", "sources: [{std: CL1.2}]":
        with pytest.raises(jsonschema.ValidationError):
            jsonschema.validate(yaml.safe_load(faulty), schema)


def test_query_formats(project):
    rows = "(p.function, p.type.size, p.name) for p in params if p.function.line > 1"
    assert cli("query", rows).stdout.splitlines()[:3] == [
        "p.function  p.type.size  p.name",
        "big         16           None",
        "open        ?            None",
    ]
    assert cli("query", rows, "--format=csv").stdout.splitlines()[1:3] == ["big,16,", "open,?,"]
    document = json.loads(cli("query", rows, "--format=json").stdout)
    assert document["rows"][:2] == [["big", 16, None], ["open", {"unknown": True}, None]]
    assert cli("query", "{(p.index, p.name) for p in params}").stdout.count("\n") == 2


def test_query_tells_of_undecided_rows(project):
    rows = "p.function for p in params if p.type.size < 8"
    result = cli("query", rows)
    assert (result.stdout, "filter is unknown: 1" in result.stderr) == ("fine\n", True)
    assert cli("query", rows, "--undecided").stdout == "open\n"


def sql(statement, *paths):
    database = os.environ.get("KERNVET_TEST_DB", "types.db")
    return cli("query", "--sql", statement, *paths, "--db", database)


def test_sql_sees_only_this_audit(project):
    write("other.mlir", 'func.func private @o(i17) attributes {kernel, note = "secret"}')
    wanted = """
        SELECT name FROM kernels UNION ALL SELECT name FROM functions WHERE name LIKE 'o%'
        UNION ALL SELECT spelling FROM types WHERE bits = 17
        UNION ALL SELECT value FROM attributes WHERE key = 'note'
    """
    assert sorted(sql(wanted).stdout.split()) == ["i17", "o", "o", "open", "secret"]
    assert sql(wanted, project).stdout == "open\n"
    assert sql("SELECT count(*) FROM files", project).stdout == "1\n"


@pytest.mark.parametrize(
    "statement",
    [
        "DELETE FROM main.functions",
        "DELETE FROM functions",
        "WITH x AS (SELECT 1) DELETE FROM main.functions RETURNING name",
        "CREATE TEMPORARY TABLE t (a)",
        "SELECT 1; DROP TABLE main.functions",
        "COMMIT",
        "ATTACH 'made.db' AS other",
        "VACUUM INTO 'made.db'",
        "PRAGMA journal_mode = OFF",
        "SELECT * FROM pragma_database_list",
        "SELECT load_extension('./absent')",
        "SELECT name FROM main.functions",
        "SELECT digest FROM units",
        "SELECT zeroblob(900000000)",
        "",
    ],
)
def test_sql_can_only_read(project, statement):
    result = sql(statement)
    assert (result.exit_code, result.stdout) == (2, "")
    assert not Path("made.db").exists()
    assert sql("SELECT count(*) FROM functions").stdout == "4\n"


def test_sql_ends_at_the_time_limit(project):
    write("kernvet.yaml", "time_limit: 1")
    endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT count(*) FROM n"
    assert "took more than 1 s" in sql(endless).stderr


def test_init_keeps_a_file_that_is_there(project):
    before = Path("kernvet.yaml").read_text()
    assert "--force" in cli("init").stderr
    assert Path("kernvet.yaml").read_text() == before
    assert cli("init", "--force").exit_code == 0
    example = Path("kernvet.yaml").read_text().partition("# rules:")[2].replace("\n# ", "\n")
    assert "(1 not built in)" in cli("rules", "check", write("e.yaml", f"rules:{example}")).stdout
