"""The Python API. Each function imports what it uses, to keep start-up short.

All take the options of `project.Options` as keywords, and raise `KernvetError` if the job cannot
be done. Where a list is expected, a string is one item. Where a path is, a `Source` is one.
"""

import os
import warnings
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from kernvet.engine.findings import Comparison, Report
from kernvet.engine.ir.signature import Signature
from kernvet.engine.project import OptionKeywords, Options, PathLike, as_list, locate

if TYPE_CHECKING:
    from kernvet.engine.ir.interface import Binary
    from kernvet.engine.rules.answers import Answer
    from kernvet.engine.runtime.arguments import Argument
    from kernvet.engine.runtime.dtypes import Array
    from kernvet.engine.runtime.host import Finished
    from kernvet.engine.runtime.launch import Kernel, Launched

Paths = PathLike | Iterable[PathLike]


def audit(
    paths: Paths,
    *,
    select: Collection[str] = (),
    ignore: Collection[str] = (),
    inventory: bool = False,
    baseline: PathLike | None = None,
    write_baseline: PathLike | None = None,
    **options: Unpack[OptionKeywords],
) -> Report:
    """Check files and folders against the rules.

    `inventory` also lists the kernels. The findings that `baseline` holds are left out, and
    `write_baseline` accepts all of them.
    """
    from kernvet.engine.commands.audit import audit
    from kernvet.engine.reports import baselines

    if write_baseline:
        check_output(write_baseline, paths, **options)
    known = baselines.load_baseline(Path(baseline)) if baseline else None
    project, later_errors = locate(paths, Options(**options)), bool(baseline or write_baseline)
    report = audit(project, as_list(select), as_list(ignore), inventory, later_errors)
    if write_baseline:
        known = baselines.write_baseline(report, Path(write_baseline))
    return report if known is None else baselines.without_known(report, known)


def diff(
    old: PathLike,
    new: PathLike = ".",
    *,
    select: Collection[str] = (),
    ignore: Collection[str] = (),
    baseline: PathLike | None = None,
    write_baseline: PathLike | None = None,
    **options: Unpack[OptionKeywords],
) -> Comparison:
    """How the kernels' interfaces changed between two folders or git revisions.

    The changes that `baseline` holds are left out, and `write_baseline` accepts all of them.
    """
    from kernvet.engine.commands.diff import compare
    from kernvet.engine.reports import baselines

    if write_baseline:
        check_output(write_baseline, list(filter(os.path.lexists, (old, new))), **options)
    known = baselines.load_baseline(Path(baseline)) if baseline else None
    comparison = compare(
        os.fspath(old), os.fspath(new), Options(**options), as_list(select), as_list(ignore)
    )
    if write_baseline:
        known = baselines.write_baseline(comparison, Path(write_baseline))
    return comparison if known is None else baselines.without_known(comparison, known)


def query(
    expression: str, paths: Paths, *, sql: bool = False, **options: Unpack[OptionKeywords]
) -> list[tuple[Any, ...]]:
    """The rows of an expression, such as `(k.name, len(k.params)) for k in kernels`."""
    found = table(expression, paths, sql=sql, **options)
    if warning := found.warning():
        warnings.warn(warning, stacklevel=2)
    return found.rows


def table(
    expression: str, paths: Paths, *, sql: bool = False, **options: Unpack[OptionKeywords]
) -> "Answer":
    """As `query`, with the names of the columns, and the rows whose filter is unknown."""
    from kernvet.engine.commands.query import answer

    return answer(locate(paths, Options(**options)), expression, sql)


def init(
    folder: PathLike = ".",
    *,
    force: bool = False,
    dumps: PathLike | None = None,
    **options: Unpack[OptionKeywords],
) -> Path:
    """Audit a folder once, and write a first `kernvet.yaml` for it.

    `dumps` is a folder of programs and options that the OpenCL Intercept Layer has written.
    """
    from kernvet.engine.commands.init import write_starter

    return write_starter(Path(folder), Options(**options), force, Path(dumps) if dumps else None)


def check_output(
    output: PathLike,
    paths: Paths = (),
    *,
    others: Iterable[PathLike] = (),
    makes: str = "",
    **options: Unpack[OptionKeywords],
) -> None:
    """Raise if a file that is about to be written would replace an input of these paths.

    `others` are more files that are in use, and `makes` the extension of what will be written.
    """
    from kernvet.engine.commands import destinations

    project = locate(given, Options(**options)) if (given := as_list(paths)) else None
    destinations.check_output(Path(output), project, [*map(Path, others)], makes)


def kernels(paths: Paths, **options: Unpack[OptionKeywords]) -> list[Signature]:
    """The kernels that could be read, each with its argument metadata."""
    from kernvet.engine.commands.kernels import list_kernels

    return list_kernels(locate(paths, Options(**options)))


def map_spaces(path: PathLike, **options: Unpack[OptionKeywords]) -> bytes:
    """An MLIR file, with its memory spaces replaced by storage classes."""
    from kernvet.engine.commands.map import map_file

    return map_file(locate(path, Options(**options)))


def emit(
    paths: Paths,
    *,
    module: str | None = None,
    folder: PathLike | None = None,
    one: bool = False,
    **options: Unpack[OptionKeywords],
) -> "list[Binary]":
    """SPIR-V, one binary a GPU module. Raises `Refused` if the audit finds errors.

    They are also written to `folder`, which gets all that can be compiled even if this raises.
    With `one`, several modules are an error.
    """
    from kernvet.engine.commands.emit import emit_modules

    destination = None if folder is None else Path(folder)
    return emit_modules(locate(paths, Options(**options)), module, one, destination)


def devices(device: str | int | None = None, *, as_profile: bool = False) -> str:
    """A list of the OpenCL devices for people, or one of them as a profile for the rules."""
    from kernvet.engine.commands.devices import device_list, device_profile

    return (device_profile if as_profile else device_list)(_named(device))


def load_argument(text: str) -> "Argument":
    """What `--arg` takes: a `.npy` file, a number, a vector's `1,2,3,4` or `local:BYTES`."""
    from kernvet.engine.runtime import files

    return files.load_argument(text)


def save_arrays(
    arrays: "Mapping[int, Array]", folder: PathLike, inputs: Sequence[str] = ()
) -> None:
    """Write each as `arg<index>.npy`, unless that would replace one of the files `inputs`."""
    from kernvet.engine.runtime import files

    files.save_arrays(arrays, Path(folder), inputs)


def build(
    path: PathLike,
    kernel: str,
    *,
    module: str | None = None,
    spirv_modules: bool = False,
    device: str | int | None = None,
    **options: Unpack[OptionKeywords],
) -> "Kernel":
    """A kernel in MLIR, SPIR-V or OpenCL C on a device, ready to be called many times."""
    from kernvet.engine.commands.run import kernel_code
    from kernvet.engine.runtime.launch import Kernel

    project, device = locate(path, Options(**options)), _named(device)
    return Kernel(kernel_code(project, kernel, module, spirv_modules, device), device)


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
    device: str | int | None = None,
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
    args: "Sequence[Argument]" = (),
    *,
    spirv_modules: bool = False,
    device: str | int | None = None,
    write: Callable[[str], object] | None = None,
    **options: Unpack[OptionKeywords],
) -> "Finished":
    """Run an MLIR host function with its launches. `write` gets the output as it comes."""
    from kernvet.engine.commands import run as execution

    project = locate(path, Options(**options))
    return execution.run_program(project, entry, args, _named(device), spirv_modules, write)


def isolated(function: Callable[[], object]) -> int:
    """Call it in a child process, and give the exit status. Raises if a kernel crashes that."""
    from kernvet.engine.runtime.isolation import exit_status

    return exit_status(function)


def _named(device: str | int | None) -> str | None:
    return None if device is None else str(device)
