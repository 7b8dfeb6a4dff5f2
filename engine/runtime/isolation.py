"""A CPU device runs kernels in the caller's process, so a command gives them one of their own."""

import multiprocessing
import os
import signal
from collections.abc import Callable
from threading import Thread

from kernvet.engine.errors import KernvetError


def exit_status(command: Callable[[], object]) -> int:
    """Run it in a child process. If a signal ends that, this one lives to say so."""
    child = multiprocessing.Process(target=_run, args=(command,))
    child.start()
    try:
        child.join()
    finally:
        # Nothing gentler stops a kernel that is under way.
        child.kill()
    assert child.exitcode is not None
    if child.exitcode >= 0:
        return child.exitcode
    cause = signal.Signals(-child.exitcode)
    if cause.name in ("SIGSEGV", "SIGBUS", "SIGABRT"):
        raise KernvetError(
            f"a kernel or its driver crashed ({cause.name}); most often the kernel reached outside "
            "an array, so check the arrays' sizes against the grid and the other arguments"
        )
    if cause.name in ("SIGFPE", "SIGILL", "SIGTRAP"):
        raise KernvetError(
            f"a kernel or its driver crashed ({cause.name}); most often the kernel did something "
            "undefined, such as dividing an integer by zero"
        )
    raise KernvetError(f"the run was ended by {cause.name}")


def _run(command: Callable[[], object]) -> None:
    Thread(target=_end_with_parent, daemon=True).start()
    command()


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(1)
