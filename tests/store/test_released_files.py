"""What release 0.1.0 wrote or accepted still works. It made the files in `released/`."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest
from samples import outcome

import kernvet
from kernvet.engine.store.database import open_database
from support import CHECKOUT, write

RELEASED = CHECKOUT / "tests/released"
BASELINE = RELEASED / "baseline.json"
ACCEPTED = json.loads(BASELINE.read_text())["findings"]
RULES = sorted({entry["rule"] for entry in ACCEPTED})


@pytest.fixture(autouse=True)
def project(own_folder):
    shutil.copytree(RELEASED / "project", ".", dirs_exist_ok=True)


def gate():
    return outcome("audit", "--baseline", BASELINE, "--select", ",".join(RULES))[1]


def test_its_rule_files_give_what_they_gave():
    # A name that is stated to be undefined gets no stand-in.
    report = kernvet.audit(".", select=[*RULES, "struct-layout"], undefine="REAL")
    assert sorted((f.path, f.rule) for f in report.findings) == sorted(
        (entry["path"], entry["rule"]) for entry in ACCEPTED
    )
    assert report.suppressed == 1


def test_its_baseline_matches():
    assert gate() == []


def test_its_baseline_outlasts_rewording_and_excuses_no_other_fault():
    reworded = {rule: {"message": "see the manual"} for rule in RULES if rule != "few-params"}
    with open("kernvet.yaml", "a") as file:  # noqa: PTH123
        file.write(f"rules: {json.dumps(reworded)}")
    assert gate() == []
    shutil.copy(RELEASED / "project/kernvet.yaml", ".")
    write("phone.yaml", (RELEASED / "project/phone.yaml").read_text().replace("16384", "1024"))
    assert gate() == [("device-local-memory", "faults.cl", 7)]


def test_its_database_opens():
    with closing(sqlite3.connect("old.db")) as database:
        database.executescript((RELEASED / "database.sql").read_text())
        assert database.execute("SELECT count(*) FROM units").fetchone() == (3,)
    fresh = kernvet.audit(".", db=":memory:")
    assert fresh.findings
    assert kernvet.audit(".", db="old.db") == fresh


def test_its_database_keeps_its_rows():
    operands = "SELECT ops.name, position, type_id FROM ops JOIN {} ORDER BY ops.id, position"
    with closing(sqlite3.connect("old.db")) as database:
        database.executescript((RELEASED / "database.sql").read_text())
        before = database.execute(operands.format("type_lists ON list_id = operands_id")).fetchall()
        names = database.execute("SELECT id, name FROM functions").fetchall()
    with open_database("old.db") as migrated:
        migrated.prepare()
        assert migrated.driver.run(operands.format("operands ON op_id = ops.id")) == before != []
        assert migrated.driver.run("SELECT id, name FROM functions") == names
