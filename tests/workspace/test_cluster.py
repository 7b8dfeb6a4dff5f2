"""Reading on a Dask cluster gives what reading here gives."""

import os
import shutil
import socket
from pathlib import Path

import pytest
from distributed import Client, LocalCluster
from store_support import faulty

import kernvet
from kernvet.engine.workspace import dispatch
from kernvet.engine.workspace.executors import cluster
from support import CASES, write

BREAKS_READER = """
import os, pathlib, signal
from kernvet.engine import readers

def broken(format_, source, read=readers.read):
    if source.path.name == "crash.mlir":
        os.kill(os.getpid(), signal.SIGSEGV)
    if source.path.name == "kill.mlir" and not source.path.with_suffix(".done").exists():
        source.path.with_suffix(".done").touch()
        os.kill(os.getppid(), signal.SIGKILL)
    if source.path.name == "stale.cl":
        source.path.with_name("size.h").write_text("#define SIZE 9")
    if source.path.parent.name == "marked":
        source.path.with_suffix(".remote").touch()
    return read(format_, source)

readers.read = broken
"""


@pytest.fixture(scope="module")
def scheduler(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dask")
    with LocalCluster(
        n_workers=2,
        threads_per_worker=2,
        host="127.0.0.1",
        dashboard_address=None,
        local_directory=str(folder),
        preload=[str(write(folder / "breaks_reader.py", BREAKS_READER))],
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    ) as local:
        yield local.scheduler_address


def test_all_formats_give_the_same_report(scheduler):
    assert kernvet.audit(CASES, scheduler=scheduler) == kernvet.audit(CASES, db=":memory:")


def test_a_worker_killed_midway_loses_nothing(scheduler):
    for name in *range(100), "kill", *(f"z{i}" for i in range(100)):
        faulty(f"marked/{name}.mlir")
    assert kernvet.audit(".", scheduler=scheduler) == kernvet.audit(".", db=":memory:")
    assert Path("marked/kill.done").exists()
    assert len(list(Path("marked").glob("*.remote"))) > 150


def test_a_crash_does_not_take_a_worker_down(scheduler):
    faulty("crash.mlir")
    with Client(scheduler, set_as_default=False) as client:
        client.wait_for_workers(2)
        before = client.run(os.getpid)
        assert kernvet.audit(".", scheduler=scheduler) == kernvet.audit(".", db=":memory:")
        assert client.run(os.getpid) == before


def test_workers_need_not_see_the_files(scheduler, monkeypatch):
    faulty("tree/a.mlir")
    expected, pack = kernvet.audit("tree", db=":memory:"), dispatch._with_contents
    monkeypatch.setattr(dispatch, "_with_contents", lambda j: [pack(j), shutil.rmtree("tree")][0])
    assert kernvet.audit("tree", scheduler=scheduler) == expected


def test_a_file_whose_header_differs_on_the_worker_is_read_here(scheduler, monkeypatch):
    write("stale.cl", '#include "size.h"\nconstant int t[SIZE] = {0};')
    digest = dispatch.header_digest
    monkeypatch.setattr(
        dispatch, "header_digest", lambda p: [write("size.h", "#define SIZE 2"), digest(p)][1]
    )
    assert kernvet.query("v.type.size for v in variables", ".", scheduler=scheduler) == [(8,)]


def test_a_worker_of_another_version_is_refused(scheduler, monkeypatch):
    faulty("a.mlir")
    monkeypatch.setattr(cluster, "engine_version", lambda: "other")
    with pytest.raises(kernvet.KernvetError, match="another version"):
        kernvet.audit(".", scheduler=scheduler)


def test_a_scheduler_that_does_not_answer_is_an_error(monkeypatch):
    faulty("a.mlir")
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 1)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(kernvet.KernvetError, match="cannot reach the scheduler"):
            kernvet.audit(".", scheduler=f"tcp://127.0.0.1:{closed.getsockname()[1]}")
