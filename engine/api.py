"""The Python API. Each function imports what it uses, to keep start-up short.

All take the options of `project.Options` as keywords, and raise `KernvetError` if the job cannot
be done. Where a list is expected, a string is one item.
"""

import os
import warnings
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import TYPE_CHECKING, Any, Unpack

from kernvet.engine.findings import Comparison, Report
from kernvet.engine.ir.signature import Signature
from kernvet.engine.project import OptionKeywords, Options, PathLike, as_list, locate

if TYPE_CHECKING:
    from kernvet.engine.ir.interface import Binary
    from kernvet.engine.runtime.arguments import Argument
    from kernvet.engine.runtime.host import Finished
    from kernvet.engine.runtime.launch import Kernel, Launched

Paths = PathLike | Iterable[PathLike]


def audit(
    paths: Paths,
    *,
    select: Collection[str] = (),
    ignore: Collection[str] = (),
    inventory: bool = False,
    later_errors: bool = False,
    **options: Unpack[OptionKeywords],
) -> Report:
    """Check files and folders against the rules.

    `inventory` also lists the kernels, and `later_errors` fills `Finding.later`.
    """
    from kernvet.engine.pipeline import auditing

    project = locate(paths, Options(**options))
    return auditing.audit(project, as_list(select), as_list(ignore), inventory, later_errors)


def diff(
    old: PathLike,
    new: PathLike = ".",
    *,
    select: Collection[str] = (),
    ignore: Collection[str] = (),
    **options: Unpack[OptionKeywords],
) -> Comparison:
    """How the kernels' interfaces changed between two folders or git revisions."""
    from kernvet.engine.jobs.comparison import compare

    return compare(
        os.fspath(old), os.fspath(new), Options(**options), as_list(select), as_list(ignore)
    )


def query(
    expression: str, paths: Paths, *, sql: bool = False, **options: Unpack[OptionKeywords]
) -> list[tuple[Any, ...]]:
    """The rows of an expression, such as `(k.name, len(k.params)) for k in kernels`."""
    from kernvet.engine.authoring.queries import answer

    found = answer(locate(paths, Options(**options)), expression, sql)
    if warning := found.warning():
        warnings.warn(warning, stacklevel=2)
    return found.rows


def kernels(paths: Paths, **options: Unpack[OptionKeywords]) -> list[Signature]:
    """The kernels that could be read, each with its argument metadata."""
    from kernvet.engine.jobs.signatures import list_kernels

    return list_kernels(locate(paths, Options(**options))).kernels


def map_spaces(path: PathLike, **options: Unpack[OptionKeywords]) -> bytes:
    """An MLIR file, with its memory spaces replaced by storage classes."""
    from kernvet.engine.jobs.mapping import map_file

    return map_file(locate(path, Options(**options))).data


def emit(
    paths: Paths, *, module: str | None = None, **options: Unpack[OptionKeywords]
) -> "list[Binary]":
    """SPIR-V, one binary a GPU module. Raises `Refused` if the audit finds errors."""
    from kernvet.engine.jobs.emission import emit_modules

    return [each.binary for each in emit_modules(locate(paths, Options(**options)), module)]


def build(
    path: PathLike,
    kernel: str,
    *,
    module: str | None = None,
    spirv_modules: bool = False,
    device: str | None = None,
    **options: Unpack[OptionKeywords],
) -> "Kernel":
    """A kernel in MLIR, SPIR-V or OpenCL C on a device, ready to be called many times."""
    from kernvet.engine.jobs.execution import kernel_code
    from kernvet.engine.runtime.launch import Kernel

    code = kernel_code(locate(path, Options(**options)), kernel, module, spirv_modules, device)
    return Kernel(code, device)


def run(
    path: PathLike,
    kernel: str,
    args: "Sequence[Argument]",
    *,
    grid: int | Sequence[int],
    block: int | Sequence[int],
    shared_memory: int = 0,
    module: str | None = None,
    spirv_modules: bool = False,
    device: str | None = None,
    **options: Unpack[OptionKeywords],
) -> "Launched":
    """Build a kernel and launch it once. The arrays given are not changed."""
    built = build(
        path, kernel, module=module, spirv_modules=spirv_modules, device=device, **options
    )
    return built(*args, grid=grid, block=block, shared_memory=shared_memory)


def run_program(
    path: PathLike,
    entry: str = "main",
    *,
    spirv_modules: bool = False,
    device: str | None = None,
    write: Callable[[str], object] | None = None,
    **options: Unpack[OptionKeywords],
) -> "Finished":
    """Run an MLIR host function with its launches. `write` gets the output as it comes."""
    from kernvet.engine.jobs import execution

    project = locate(path, Options(**options))
    return execution.run_program(project, entry, device, spirv_modules, write)
