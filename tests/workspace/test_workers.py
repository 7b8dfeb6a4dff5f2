"""Whatever befalls a worker costs one file, which is reported and tried again next time."""

import ctypes
import os
import signal
import sqlite3
import time
from pathlib import Path

import pytest
from store_support import faulty, on_both_databases, start, units_read, wait_until

import kernvet
from kernvet.engine import limits, readers
from kernvet.engine.store.sqlite import Sqlite
from kernvet.engine.workspace.executors import Lost
from kernvet.engine.workspace.executors.local import LocalExecutor
from support import found, write


def give_a_huge_line(unit):
    unit.functions[0].place = unit.functions[0].place._replace(line=2**70)


FAULTS = {
    "crashed (Segmentation fault": lambda unit: ctypes.string_at(0),
    "crashed (Killed": lambda unit: os.kill(os.getpid(), signal.SIGKILL),
    "crashed (exit 3": lambda unit: os._exit(3),
    "memory limit": lambda unit: bytes(2 * 2**30),
    "time limit": lambda unit: time.sleep(600),
    "ZeroDivisionError": lambda unit: 1 / 0,
    "OverflowError": give_a_huge_line,
}


def break_reader(patch, fault):
    read = readers.read

    def broken(format_, source):
        unit = read(format_, source)
        if source.path.name == "bad.mlir":
            fault(unit)
        return unit

    patch.setattr(readers, "read", broken)


@pytest.mark.parametrize("others", [0, 60])
@pytest.mark.parametrize("reason", FAULTS)
def test_a_failure_costs_one_file_and_is_not_kept(reason, others, db, monkeypatch):
    for name in "bad", *range(others):
        faulty(f"{name}.mlir")
    with monkeypatch.context() as patch:
        patch.setattr(limits, "FILE_SECONDS", 1 if reason == "time limit" else 60)
        break_reader(patch, FAULTS[reason])
        *rest, failure = kernvet.audit(".", db=db, jobs=2).findings
    assert (failure.path, failure.rule, failure.severity) == (
        "bad.mlir",
        "incomplete-read",
        "error",
    )
    assert reason in failure.message
    assert [finding.rule for finding in rest] == ["launch-arity"] * others
    assert found(".", db=db) == [("launch-arity", 4)] * (others + 1)
    assert units_read(db) == others + 2


@on_both_databases
def test_a_row_that_the_database_refuses_leaves_the_others_of_its_batch(db, monkeypatch):
    faulty("bad.mlir"), faulty("good.mlir")
    break_reader(monkeypatch, give_a_huge_line)
    assert [rule for rule, _ in found(".", db=db)] == ["incomplete-read", "launch-arity"]


def test_a_file_is_never_left_out_for_want_of_a_row_that_says_why(monkeypatch):
    faulty("bad.mlir"), faulty("good.mlir")
    store = Sqlite.store

    def refusing(driver, own, shared):
        if any("bad.mlir" in row for row in own["files"]):
            raise sqlite3.DataError("refused")
        store(driver, own, shared)

    monkeypatch.setattr(Sqlite, "store", refusing)
    with pytest.raises(kernvet.KernvetError, match="refused"):
        kernvet.audit(".")


def test_a_worker_killed_once_costs_nothing(monkeypatch):
    def once(unit):
        if not Path("killed").exists():
            Path("killed").touch()
            os.kill(os.getpid(), signal.SIGKILL)

    faulty("bad.mlir")
    break_reader(monkeypatch, once)
    assert found(".") == [("launch-arity", 4)]
    assert Path("killed").exists()


@pytest.mark.parametrize("workers", [1, 3])
def test_each_of_many_tasks_has_one_outcome_and_no_process_is_left(workers):
    def work(number):
        return os._exit(1) if number % 500 == 0 else (number, os.getpid())

    with LocalExecutor(workers, lambda: None).start(work, range(3001)) as outcomes:
        done = sorted(outcomes, key=lambda pair: pair[0])
    assert [index for index, _ in done] == list(range(3001))
    assert [index for index, out in done if isinstance(out, Lost)] == list(range(0, 3001, 500))
    assert not any(is_alive(pid) for pid in {out[1] for index, out in done if index % 500})


def test_a_worker_that_has_grown_is_replaced():
    kept = []

    def work(_):
        kept.append(b"x" * 150 * 2**20)
        return len(kept)

    with LocalExecutor(1, lambda: None).start(work, range(7)) as outcomes:
        assert [count for _, count in outcomes] == [1, 2, 3, 1, 2, 3, 1]


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


def test_a_file_past_the_size_limit_is_refused_unread():
    with Path("huge.mlir").open("wb") as file:
        file.truncate(limits.FILE_BYTES + 1)
    [finding] = kernvet.audit(".").findings
    assert (finding.rule, finding.severity) == ("incomplete-read", "error")
    assert "256 MiB" in finding.message


def test_a_file_with_100_mb_of_constants_is_read():
    digits = "0A" * 50_000_000
    constant = f'memref.global "private" constant @w : memref<50000000xi8> = dense<"0x{digits}">\n'
    path = faulty("weights.mlir")
    path.write_text(path.read_text().removesuffix("}\n") + constant + "}\n")
    assert found(".") == [("launch-arity", 4)]
    path.unlink()


STALLED = """
    import os, pathlib, signal, time
    from kernvet.engine import readers

    def stall(*args):
        pathlib.Path(f"{os.getpid()}.pid").touch()
        time.sleep(600)

    readers.read = stall
    # A shell starts its background jobs with this signal ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
"""


def test_ctrl_c_ends_the_audit_and_its_workers_quietly():
    write("a.mlir", "module {}")
    audit = start("audit", before=STALLED, start_new_session=True)
    wait_until(lambda: list(Path().glob("*.pid")))
    os.killpg(audit.pid, signal.SIGINT)
    output, errors = audit.communicate()
    assert (audit.returncode, output) == (130, "")
    assert "Traceback" not in errors
    assert not any(is_alive(path.stem) for path in Path().glob("*.pid"))
    assert found(".") == []
