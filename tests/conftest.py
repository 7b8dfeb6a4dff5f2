import gc
import os
from tempfile import TemporaryDirectory

import pytest
from postgres_server import new_database

# Once for all, rather than in each worker that an audit forks.
import kernvet.engine.analysis.search  # noqa: F401
from support import missing


def pytest_configure(config):
    """All processes of a run share one cache of plans and preambles, and leave the user's alone."""
    if "KERNVET_TEST_CACHE" not in os.environ:
        config.add_cleanup((folder := TemporaryDirectory(prefix="kernvet-cache-")).cleanup)
        os.environ["KERNVET_TEST_CACHE"] = folder.name
    os.environ["XDG_CACHE_HOME"] = os.environ["KERNVET_TEST_CACHE"]


def pytest_collection_finish():
    """As in the command line, since Python would spend much of each audit collecting garbage."""
    gc.freeze()
    gc.set_threshold(200_000, 50, 50)


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    """Each test works in an empty folder, and so has a database of its own."""
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def opencl():
    from kernvet.engine.runtime.devices import all_devices

    if not all_devices():
        missing("an OpenCL device")


@pytest.fixture
def db(request, tmp_path):
    is_postgres = getattr(request, "param", None) == "postgresql"
    return new_database() if is_postgres else str(tmp_path / "store.db")
