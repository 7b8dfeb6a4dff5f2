"""Nothing is lost, and nothing that a checkout brings along is trusted."""

import itertools
import json
import os
import shutil
import signal
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest
from alembic.script import ScriptDirectory
from postgres_server import new_database
from store_support import faulty, on_both_databases, sql, start, units_read

import kernvet
from kernvet import migrations
from kernvet.engine.output import write_file
from kernvet.engine.store import database, postgres, sqlite
from kernvet.schema import REVISION
from support import cli, found, write

ARITY = [("launch-arity", 4)]

ONE_RULE = (
    "extends: []\nrules: {size: {for: p in params, require: False, message: '{p.type.size}'}}"
)


def killed_audit(db, statement):
    """Whether the audit got as far as that statement, and so was killed."""
    calls = itertools.count()

    def deadly(method):
        def counted(*args):
            if next(calls) == statement:
                os.kill(os.getpid(), signal.SIGKILL)
            return method(*args)

        return counted

    if not (pid := os.fork()):
        try:
            for driver in sqlite.Sqlite, postgres.Postgres:
                driver.run, driver.insert = deadly(driver.run), deadly(driver.insert)
            kernvet.audit(".", db=db)
        finally:
            os._exit(0)
    return os.waitpid(pid, 0)[1] != 0


@on_both_databases
@pytest.mark.parametrize("is_new", [True, False])
def test_an_audit_killed_at_any_statement_leaves_a_sound_database(db, is_new):
    """A new database is being created; an old one is also being swept."""
    write("kernvet.yaml", ONE_RULE)
    stride = int(os.environ.get("KERNVET_TEST_STRIDE", 13))
    for statement in itertools.count(0, stride):
        if is_new:
            db = f"{statement}.db" if db.endswith(".db") else new_database()
        faulty("a.mlir", extent=statement + 1)
        if not killed_audit(db, statement):
            break
        sizes = {finding.message for finding in kernvet.audit(".", db=db).findings}
        assert str(4 * (statement + 1)) in sizes
    assert statement > 40


@on_both_databases
def test_audits_at_once_on_a_new_database_all_succeed(db):
    for name in range(60):
        faulty(f"{name % 3}/{name}.mlir", extent=name + 1, functions=20)
    folders = {".": 60, "./": 60, "0": 20, "1": 20}
    gate = (
        "import sys, kernvet.cli, kernvet.engine.workspace.session; "
        "print(flush=True); sys.stdin.read()"
    )
    audits = [
        start("audit", folder, "--db", db, "--format=json", before=gate, stdin=subprocess.PIPE)
        for folder in folders
    ]
    for audit in audits:
        audit.stdout.readline()
    for audit in audits:
        audit.stdin.close()
    for audit, count in zip(audits, folders.values(), strict=True):
        with audit:
            output, errors = audit.stdout.read(), audit.stderr.read()
        assert (audit.returncode, errors) == (1, "")
        assert len(json.loads(output)["findings"]) == count


def test_many_processes_can_create_one_file_at_once():
    for attempt in range(15):
        pids = []
        for _ in range(4):
            if not (pid := os.fork()):
                try:
                    with database.open_database(f"{attempt}/.kernvet") as opened:
                        opened.prepare()
                    os._exit(0)
                finally:
                    os._exit(1)
            pids.append(pid)
        assert [os.waitpid(pid, 0)[1] for pid in pids] == [0] * 4
        assert len(list(Path(f"{attempt}/.kernvet").glob("*.sqlite"))) == 1


def test_a_full_disk_is_an_error_that_loses_nothing(db, monkeypatch):
    kernvet.audit(faulty("a.mlir"), db=db)
    faulty("b.mlir", functions=500)
    with monkeypatch.context() as patch:
        configure = sqlite.Sqlite.configure
        patch.setattr(
            sqlite.Sqlite, "configure", lambda s: [configure(s), s.run("PRAGMA max_page_count = 1")]
        )
        result = cli("audit", "--db", db)
    assert result.exit_code == 2
    assert "disk is full" in result.stderr
    assert found(".", db=db) == ARITY * 2


def test_an_output_that_cannot_be_written_whole_stays_as_it_was():
    faulty("a.mlir")
    write("report.json", "earlier")
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (50, 50))"
    audit = start("audit", "--db=:memory:", "--format=json", "-o", "report.json", before=limit)
    assert "cannot write report.json" in audit.communicate()[1]
    assert audit.returncode == 2
    assert Path("report.json").read_text() == "earlier"
    assert sorted(map(str, Path().iterdir())) == ["a.mlir", "report.json"]


def test_an_output_follows_a_link_only_within_its_folder():
    precious, old = write("home/precious", "kept"), write("repo/reports/old.txt", "old")
    hook = write("repo/.git/hook", "kept")
    for name, target in ("far", precious), ("hidden", hook), ("near", old):
        Path("repo", name).symlink_to(target.absolute())
    for name in "far", "hidden":
        with pytest.raises(kernvet.KernvetError, match="is a link"):
            write_file(Path("repo", name), b"new")
    write_file(Path("repo/near"), b"new")
    assert [path.read_text() for path in (precious, hook, old)] == ["kept", "kept", "new"]


def other_database(path):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript("CREATE TABLE units (name); INSERT INTO units VALUES ('metre')")


def newer_database(path):
    kernvet.audit(".", db=path)
    sql(path, "UPDATE kernvet_version SET version_num = '9999'")


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (other_database, "not a kernvet database"),
        (lambda path: write(path, "x"), "not a kernvet database"),
        (lambda path: write(path, "notes " * 1000), "not a kernvet database"),
        (newer_database, "newer kernvet"),
    ],
)
def test_a_file_that_is_not_ours_is_refused_untouched(make, message, db):
    faulty("a.mlir")
    make(db)
    before = {path: path.read_bytes() for path in Path().iterdir()}
    with pytest.raises(kernvet.KernvetError, match=message):
        kernvet.audit(".", db=db)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


REVISIONS = [s.revision for s in ScriptDirectory(Path(migrations.__file__).parent).walk_revisions()]


@on_both_databases
@pytest.mark.parametrize("revision", REVISIONS)
def test_a_database_of_each_revision_serves(db, revision):
    with database.open_database(db) as opened:
        connection = database.sqlalchemy_connection(opened.driver)
        with opened.driver.defining():
            database.migrate(connection, revision)
    assert found(faulty("a.mlir"), db=db) == ARITY
    assert sql(db, "SELECT * FROM kernvet_version") == [(REVISION,)]


@on_both_databases
@pytest.mark.parametrize("fails", [False, True])
def test_a_later_migration_runs_whole_or_not_at_all(db, fails, monkeypatch):
    kernvet.audit(faulty("a.mlir"), db=db)
    later = f"{int(REVISION) + 1:04}"
    shutil.copytree(Path(migrations.__file__).parent, "later")
    write(
        f"later/versions/{later}.py",
        f"""
        from alembic import op
        revision, down_revision = "{later}", "{REVISION}"
        def upgrade():
            op.execute("CREATE TABLE added (id BIGINT)")
            op.execute("SELECT * FROM {"absent" if fails else "added"}")
        """,
    )
    with monkeypatch.context() as patch:
        patch.setattr(migrations, "__file__", str(Path("later/__init__.py").absolute()))
        patch.setattr(database, "REVISION", later)
        assert cli("audit", "--db", db).exit_code == (2 if fails else 1)
        with database.open_database(db) as opened:
            assert (opened.is_ready, "added" in opened.driver.table_names()) == (not fails,) * 2


def test_a_committed_database_is_not_believed(monkeypatch, tmp_path):
    faulty("author/repo/a.mlir")
    monkeypatch.chdir("author/repo")
    assert found(".") == ARITY
    [forged] = Path(".kernvet").glob("*.sqlite")
    sql(forged, "DELETE FROM launches")
    sql(forged, "DELETE FROM results")
    assert found(".") == []
    monkeypatch.chdir(shutil.copytree(".", tmp_path / "reader/repo"))
    assert found(".") == ARITY
    assert not forged.exists()


@pytest.mark.parametrize("name", [".gitignore", "stamp", "kernvet.sqlite", f"{'0' * 16}.sqlite"])
def test_a_link_in_the_cache_folder_is_not_written_through(name, monkeypatch, tmp_path):
    monkeypatch.chdir(faulty("repo/a.mlir").parent)
    Path(".kernvet").mkdir()
    Path(".kernvet", name).symlink_to(tmp_path / "elsewhere")
    assert found(".") == ARITY
    assert list(tmp_path.iterdir()) == [tmp_path / "repo"]


def test_a_link_in_place_of_the_cache_folder_is_refused():
    faulty("a.mlir")
    Path("elsewhere").mkdir()
    Path(".kernvet").symlink_to("elsewhere")
    with pytest.raises(kernvet.KernvetError, match="is a link"):
        kernvet.audit(".")
    assert not list(Path("elsewhere").iterdir())


def test_a_folder_of_another_name_can_be_moved_and_stays_warm():
    kernvet.audit(faulty("a.mlir"), db="cache/")
    shutil.copytree("cache", "restored")
    assert found("a.mlir", db="restored") == ARITY
    assert units_read("restored") == 1


def test_a_damaged_result_is_computed_again(db):
    kernvet.audit(faulty("a.mlir"), db=db)
    sql(db, "UPDATE results SET data = ?", b"\x93damaged")
    assert found("a.mlir", db=db) == ARITY
