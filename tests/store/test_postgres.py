"""PostgreSQL gives the findings that SQLite gives, to many audits at once."""

from random import Random

import psycopg
import pytest
from postgres_server import PASSWORD, new_database
from rules import test_language_properties as properties
from store_support import faulty, sql, units_read

import kernvet
from kernvet.engine.commands.audit.reporting import report_of
from kernvet.engine.project import Options, locate
from kernvet.engine.workspace.session import Request, load_plans, open_session
from support import CASES, cli, corpus, found, write


@pytest.fixture
def url():
    return new_database()


def test_the_cases_give_the_same_report(url):
    options = {"profiles": [CASES / "field/profile.yaml"], "inventory": True}
    report = kernvet.audit(CASES, db=url, **options)
    assert report == kernvet.audit(CASES, db=":memory:", **options)
    # With another target, the rules run on the stored rows: on the server, and not in workers.
    options["target"] = "opencl"
    assert kernvet.audit(CASES, db=url, **options) == kernvet.audit(CASES, db=":memory:", **options)
    assert len({finding.rule for finding in report.findings}) > 15


def test_the_corpus_gives_the_same_report(url):
    files = [path for path in corpus("*", ".") if path.suffix in (".mlir", ".cl", ".ll")][::5]
    assert kernvet.audit(files, db=url) == kernvet.audit(files, db=":memory:")


@pytest.mark.parametrize("seed", properties.SEEDS[:3])
@pytest.mark.parametrize("test", [properties.test_values, properties.test_verdicts])
def test_random_expressions_mean_what_they_mean_in_python(test, seed, url, monkeypatch):
    monkeypatch.setenv("KERNVET_TEST_DB", url)
    test(seed)
    assert units_read(url)


def test_text_may_be_longer_than_an_entry_of_an_index(url):
    text = Random(0).randbytes(2000).hex()
    write("a.mlir", f'func.func private @f() attributes {{note = "{text}"}}')
    query = "f.attrs['note'].upper() for f in functions"
    assert kernvet.query(query, ".", db=url) == [(text.upper(),)]
    write("b.mlir", f"func.func private @g() attributes {{a{text}}}")
    assert found(".", db=url) == [("incomplete-read", None)]


def test_checkouts_share_units_but_neither_block_nor_see_each_other(url, monkeypatch, tmp_path):
    for checkout in "one", "two":
        faulty(f"{checkout}/src/same.mlir"), faulty(f"{checkout}/src/{checkout}.mlir")
    url += "?options=-clock_timeout%3D1000"
    monkeypatch.chdir("one")
    project = locate(".", Options(db=url))
    with open_session(project, load_plans(project), Request()) as session:
        report_of(session, session.plan.rules)
        monkeypatch.chdir(tmp_path / "two")
        paths = [finding.path for finding in kernvet.audit(".", db=url).findings]
        assert paths == ["src/same.mlir", "src/two.mlir"]
        assert session.query("f.path for f in files") == [("src/one.mlir",), ("src/same.mlir",)]
    assert units_read(url) == 3


def test_an_audit_stalled_while_storing_blocks_no_other(url, monkeypatch):
    from kernvet.engine.store.postgres import Postgres

    faulty("a.mlir")
    url += "?options=-clock_timeout%3D1000"
    insert, meanwhile = Postgres.insert, []

    def stalling(driver, table, rows):
        insert(driver, table, rows)
        if table == "functions":
            monkeypatch.setattr(Postgres, "insert", insert)
            meanwhile.append(found(".", db=url))

    monkeypatch.setattr(Postgres, "insert", stalling)
    assert [found(".", db=url)] == meanwhile == [[("launch-arity", 4)]]


def test_an_audit_does_not_hoard_the_locks_of_the_server(url):
    project = locate(faulty("a.mlir"), Options(db=url))
    with open_session(project, load_plans(project), Request()) as session:
        report_of(session, session.plan.rules)
        run = session.driver.run
        [(tables,)] = run("SELECT count(*) FROM pg_class WHERE relnamespace = pg_my_temp_schema()")
        [(locks,)] = run(
            "SELECT count(DISTINCT relation) FROM pg_locks WHERE pid = pg_backend_pid()"
        )
    assert locks < tables / 2


def test_tables_of_others_are_left_alone(url):
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute("CREATE TABLE public.units AS SELECT 'metre' AS name")
        assert found(faulty("a.mlir"), db=url) == [("launch-arity", 4)]
        assert connection.execute("SELECT * FROM public.units").fetchall() == [("metre",)]


def test_a_newer_database_is_refused(url):
    kernvet.audit(faulty("a.mlir"), db=url)
    sql(url, "UPDATE kernvet_version SET version_num = '9999'")
    result = cli("audit", "--db", url)
    assert "newer kernvet" in result.stderr
    assert PASSWORD not in result.output


@pytest.mark.parametrize(
    "spoil",
    [
        lambda url: url + "_absent",
        lambda url: url.replace(PASSWORD, f"{PASSWORD}wrong"),
        lambda url: url.replace(PASSWORD, f"{PASSWORD}%zz"),
        lambda url: url.replace(PASSWORD, f"x@{PASSWORD}"),
        lambda url: url.replace(PASSWORD, f"12/{PASSWORD}"),
        lambda url: url.replace(f":{PASSWORD}", "") + f"_absent?password={PASSWORD}",
        lambda url: url.partition("@")[0],
        lambda url: url + "?nonsense",
        lambda url: url.replace("postgresql:", "mysql:"),
    ],
)
def test_no_error_shows_the_password(url, spoil):
    faulty("a.mlir")
    result = cli("audit", "--db", spoil(url))
    assert result.exit_code == 2
    assert result.stderr.startswith("error: ")
    assert PASSWORD not in result.output
