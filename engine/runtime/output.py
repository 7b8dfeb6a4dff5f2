"""What a kernel prints. Drivers write it to the process's standard output, past Python."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from tempfile import TemporaryFile
from typing import Final

from kernvet.engine.errors import KernvetError
from kernvet.engine.runtime.code import KernelCode
from kernvet.engine.spirv.binary import decode

_STDOUT: Final = 1
_PRINTF: Final = 184
"""Its number in `OpenCL.std`."""
_FAILED_ASSERTION = re.compile(r"line \d+: assertion failed: .*")
"""What the backend prints for a `cf.assert`, since a kernel cannot trap."""


def watching(
    code: KernelCode, write: Callable[[str], object]
) -> Callable[[], AbstractContextManager[None]]:
    """For each launch, a context that hands on the output and raises if an assertion failed."""
    instructions = decode(code.program) if isinstance(code.program, bytes) else []
    prints = any(i.name == "OpExtInst" and i.operands[1] == _PRINTF for i in instructions)
    return partial(_collected, code.interface.name, write) if prints else nullcontext


def write_as_driver(text: str) -> None:
    with open(_STDOUT, "w", closefd=False) as stdout:
        stdout.write(text)


@contextmanager
def _collected(kernel: str, write: Callable[[str], object]) -> Iterator[None]:
    with TemporaryFile() as file:
        stdout = os.dup(_STDOUT)
        os.dup2(file.fileno(), _STDOUT)
        try:
            yield
        finally:
            os.dup2(stdout, _STDOUT)
            os.close(stdout)
            file.seek(0)
            write(text := file.read().decode(errors="replace"))
    if failure := _FAILED_ASSERTION.search(text):
        raise KernvetError(f"in {kernel}, {failure[0]}")
