"""The command line: arguments, printing and exit status.

Each command imports what it uses, to keep start-up short.
"""

import gc
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial, reduce, wraps
from pathlib import Path
from typing import Any, TypeVar, Unpack, cast

import click

import kernvet
from kernvet.engine import reports
from kernvet.engine.findings import SEVERITIES
from kernvet.engine.output import write_file
from kernvet.engine.project import OptionKeywords
from kernvet.engine.reports import kernels as kernel_formats
from kernvet.engine.reports.progress import progress_bar
from kernvet.engine.reports.terminal import PLAIN, Terminal, harmless

Command = TypeVar("Command", bound=Callable[..., Any])

FOUND_FAULTS, FAILED, INTERRUPTED = 1, 2, 130

PATH = click.Path(path_type=Path, readable=False)


def with_options(options: Sequence[Callable[[Command], Command]], command: Command) -> Command:
    return reduce(lambda inner, option: option(inner), reversed(options), command)


def reads_kernels(command: Command) -> Command:
    """The options that all commands that read kernels share."""
    options = [
        click.option(
            "--rules", type=PATH, help="The rules file. [default: the nearest kernvet.yaml]"
        ),
        click.option("--db", metavar="PATH|URL", help="The type database. [default: .kernvet/]"),
        click.option("--scheduler", metavar="URL", help="A Dask scheduler, whose workers read."),
        click.option(
            "--target", type=click.Choice(["opencl", "vulkan"]), help="For modules that name none."
        ),
        click.option(
            "--jobs",
            "-j",
            type=click.IntRange(min=1),
            metavar="N",
            help="Processes that read. [default: all cores]",
        ),
        click.option(
            "--profile",
            "profiles",
            multiple=True,
            metavar="FILE|NAME",
            help="A device profile, such as opencl-3.0 or sm_90.",
        ),
        click.option("-I", "include", multiple=True, type=PATH, help="A folder with headers."),
        click.option(
            "-D",
            "define",
            multiple=True,
            metavar="NAME[=VALUE]",
            help="Define a macro for OpenCL C, CUDA and HIP.",
        ),
        click.option("-U", "undefine", multiple=True, metavar="NAME", help="Undefine one."),
        click.option(
            "--std", multiple=True, metavar="CLx.y", help="A version of OpenCL C to read under."
        ),
        click.option(
            "--arch", multiple=True, metavar="NAME", help="For CUDA and HIP, such as sm_90."
        ),
    ]
    noting = wraps(command)(partial(command, notify=note))
    return with_options(options, cast(Command, noting))


def note(message: str) -> None:
    click.echo("\n".join(map(harmless, message.split("\n"))), err=True)


def deliver(data: bytes, output: Path | None) -> None:
    if output is None or str(output) == "-":
        click.echo(data, nl=False)
    else:
        write_file(output, data)


def protect(
    output: Path | None,
    paths: Sequence[Path],
    options: OptionKeywords,
    *others: Path | None,
    makes: str = "",
) -> None:
    """Refuse an output that would replace an input."""
    if output:
        in_use = filter(None, others)
        kernvet.check_output(output, paths or [Path()], others=in_use, makes=makes, **options)


def listed(_context: click.Context, _option: click.Parameter, values: Sequence[str]) -> list[str]:
    return [name.strip() for value in values for name in value.split(",") if name.strip()]


def sizes(text: str) -> tuple[int, ...]:
    try:
        return tuple(int(part) for part in text.split(","))
    except ValueError:
        raise click.BadParameter(f"'{text}' is not X[,Y,Z]") from None


@contextmanager
def exiting_on_errors() -> Iterator[None]:
    try:
        yield
    except kernvet.Refused as refusal:
        note(f"{reports.render('text', refusal.report)}error: {refusal.headline}")
        sys.exit(FOUND_FAULTS)
    except kernvet.KernvetError as error:
        note(f"error: {error}")
        sys.exit(FAILED)
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)


class Commands(click.Group):
    def invoke(self, context: click.Context) -> Any:
        with exiting_on_errors():
            return super().invoke(context)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="kernvet", prog_name="kernvet")
def commands() -> None:
    """Audit GPU kernels against rules written in YAML, and run those that pass.

    Exit status: 0 if all is well, 1 for findings, 2 if the job could not be done.
    """


def reports_findings(formats: Sequence[str]) -> Callable[[Command], Command]:
    """The options that `audit` and `diff` share."""
    options = [
        click.option(
            "--format",
            "format_",
            type=click.Choice(formats),
            default="text",
            help="concise is one line a finding.",
        ),
        click.option("--output", "-o", type=PATH, help="Write the report to this file."),
        click.option(
            "--fail-on",
            type=click.Choice([*reversed(SEVERITIES), "undecided", "never"]),
            multiple=True,
            help="The least severity that gives exit status 1. With `undecided`, so does a row"
            " that a rule could not decide. [default: error]",
        ),
        click.option(
            "--select",
            multiple=True,
            callback=listed,
            metavar="RULES",
            help="Run only these rules; a prefix names several.",
        ),
        click.option(
            "--ignore",
            multiple=True,
            callback=listed,
            metavar="RULES",
            help="Leave out these rules.",
        ),
        click.option(
            "--undecided", is_flag=True, help="Also list what the rules could not decide."
        ),
        click.option(
            "--baseline", type=PATH, help="Report only the findings that this file lacks."
        ),
        click.option(
            "--write-baseline", type=PATH, help="Accept all present findings into this file."
        ),
    ]
    return partial(with_options, options)


def publish(report: kernvet.Report, format_: str, output: Path | None, undecided: bool) -> None:
    goes_to_file = output is not None and str(output) != "-"
    terminal = PLAIN if goes_to_file else Terminal.of(sys.stdout)
    deliver(reports.render(format_, report, terminal, undecided).encode(), output)
    for line in reports.notices(format_, report, goes_to_file):
        note(line)


def conclude(report: kernvet.Report, fail_on: Sequence[str]) -> None:
    *_, least = "error", *(word for word in fail_on if word != "undecided")
    if (least != "never" and report.at_least(least)) or (
        "undecided" in fail_on and report.undecided
    ):
        sys.exit(FOUND_FAULTS)


@commands.command()
@click.argument("paths", nargs=-1, type=PATH)
@reports_findings(reports.FORMATS)
@reads_kernels
def audit(
    paths: Sequence[Path],
    format_: str,
    output: Path | None,
    fail_on: Sequence[str],
    select: list[str],
    ignore: list[str],
    undecided: bool,
    baseline: Path | None,
    write_baseline: Path | None,
    **options: Unpack[OptionKeywords],
) -> None:
    """Check files and folders against the rules."""
    if baseline and write_baseline:
        raise click.UsageError("--write-baseline accepts all findings; leave out --baseline")
    protect(output, paths, options, baseline, write_baseline)
    with progress_bar(sys.stderr) as options["progress"]:
        report = kernvet.audit(
            paths or [Path()],
            select=select,
            ignore=ignore,
            inventory=format_ == "html",
            baseline=baseline,
            write_baseline=write_baseline,
            **options,
        )
    publish(report, format_, output, undecided or "undecided" in fail_on)
    if not write_baseline:
        conclude(report, fail_on)


@commands.command()
@click.argument("old", type=click.Path(readable=False))
@click.argument("new", type=click.Path(readable=False), default=".")
@reports_findings([name for name in reports.FORMATS if name != "html"])
@reads_kernels
def diff(
    old: str,
    new: str,
    format_: str,
    output: Path | None,
    fail_on: Sequence[str],
    select: list[str],
    ignore: list[str],
    undecided: bool,
    baseline: Path | None,
    write_baseline: Path | None,
    **options: Unpack[OptionKeywords],
) -> None:
    """Show how the kernels' interfaces changed between two folders or git revisions.

    NEW defaults to the working folder. Errors are the breaking changes.
    """
    if baseline and write_baseline:
        raise click.UsageError("--write-baseline accepts all findings; leave out --baseline")
    for side in map(Path, (old, new)):
        protect(output, [side] if os.path.lexists(side) else [], options, baseline, write_baseline)
    with progress_bar(sys.stderr) as options["progress"]:
        comparison = kernvet.diff(
            old,
            new,
            select=select,
            ignore=ignore,
            baseline=baseline,
            write_baseline=write_baseline,
            **options,
        )
    publish(comparison, format_, output, undecided or "undecided" in fail_on)
    if not write_baseline:
        conclude(comparison, fail_on)


@commands.command()
@click.argument("paths", nargs=-1, type=PATH)
@click.option("--format", "format_", type=click.Choice(kernel_formats.FORMATS), default="text")
@click.option("--output", "-o", type=PATH, help="Write the list to this file.")
@reads_kernels
def kernels(
    paths: Sequence[Path], format_: str, output: Path | None, **options: Unpack[OptionKeywords]
) -> None:
    """List the kernels with their argument metadata."""
    protect(output, paths, options, makes={"llvm": ".ll", "cir": ".cir"}.get(format_, ""))
    signatures = kernvet.kernels(paths or [Path()], **options)
    deliver(kernel_formats.render(format_, signatures).encode(), output)


@commands.command("map")
@click.argument("file", type=PATH)
@click.option("--output", "-o", type=PATH, help="Write the text to this file.")
@reads_kernels
def map_(file: Path, output: Path | None, **options: Unpack[OptionKeywords]) -> None:
    """Replace an MLIR file's memory spaces by storage classes."""
    protect(output, [file], options, makes=".mlir")
    deliver(kernvet.map_spaces(file, **options), output)


@commands.command()
@click.argument("paths", nargs=-1, required=True, type=PATH)
@click.option("--output", "-o", required=True, type=PATH, help="A .spv file, or a folder.")
@click.option("--module", help="Emit only the GPU modules of this name.")
@reads_kernels
def emit(
    paths: Sequence[Path], output: Path, module: str | None, **options: Unpack[OptionKeywords]
) -> None:
    """Compile each GPU module to SPIR-V."""
    protect(output, paths, options, makes=".spv")
    if output.is_dir() or not (output.suffix or output.exists() or str(output) == "-"):
        kernvet.emit(paths, module=module, folder=output, **options)
    else:
        [binary] = kernvet.emit(paths, module=module, one=True, **options)
        deliver(binary.data, output)


DEVICE = click.option(
    "--device",
    metavar="TEXT",
    help="A device's number, its kind, or part of its name. [default: the first, GPUs first]",
)


@commands.command()
@click.argument("file", type=PATH)
@click.option("--kernel", help="The kernel to launch. Without it, the whole program runs.")
@click.option("--module", help="Its module or variant, if several have such a kernel.")
@click.option("--grid", type=sizes, metavar="X[,Y,Z]", help="Work-groups.")
@click.option("--block", type=sizes, metavar="X[,Y,Z]", help="Work-items in each group.")
@click.option(
    "--arg",
    "args",
    multiple=True,
    metavar="VALUE",
    help="One a parameter: a .npy file, a number, a vector's 1,2,3,4 or local:BYTES.",
)
@click.option(
    "--shared-memory",
    type=click.IntRange(min=0),
    metavar="BYTES",
    help="The size of gpu.dynamic_shared_memory.",
)
@click.option("--out", type=PATH, help="Write each buffer to this folder, as arg<index>.npy.")
@click.option("--entry", help="The program's host function. [default: main]")
@click.option("--spirv-modules", is_flag=True, help="Take the kernels from spirv.module ops.")
@DEVICE
@reads_kernels
def run(
    file: Path,
    kernel: str | None,
    module: str | None,
    grid: Sequence[int] | None,
    block: Sequence[int] | None,
    args: Sequence[str],
    shared_memory: int | None,
    out: Path | None,
    entry: str | None,
    spirv_modules: bool,
    device: str | None,
    **options: Unpack[OptionKeywords],
) -> None:
    """Launch a kernel on an OpenCL device, or run a whole MLIR program."""
    protect(out, [file], options, *map(Path, args))
    values = [kernvet.load_argument(arg) for arg in args]
    if kernel is None:
        if module or grid or block or shared_memory:
            raise click.UsageError("these options are for one launch: name it with --kernel")
        write = partial(click.echo, nl=False)
        finished = kernvet.run_program(
            file,
            entry or "main",
            values,
            spirv_modules=spirv_modules,
            device=device,
            write=write,
            **options,
        )
        if out:
            kernvet.save_arrays(finished.arrays, out, args)
        if summary := finished.summary():
            note(summary)
        return
    if entry or not (grid and block):
        raise click.UsageError("--kernel needs --grid and --block, and takes no --entry")
    built = kernvet.build(
        file, kernel, module=module, spirv_modules=spirv_modules, device=device, **options
    )
    launched = built(*values, grid=grid, block=block, shared_memory=shared_memory or 0)
    if out:
        kernvet.save_arrays(launched.arrays, out, args)
    click.echo(launched.summary())


@commands.command()
@click.option("--export", type=PATH, metavar="FILE", help="Write one device as a profile.")
@DEVICE
def devices(export: Path | None, device: str | None) -> None:
    """List the OpenCL devices."""
    if export:
        kernvet.check_output(export)
    deliver(kernvet.devices(device, as_profile=bool(export)).encode(), export)


@commands.command()
@click.argument("expression")
@click.argument("paths", nargs=-1, type=PATH)
@click.option("--format", "format_", type=click.Choice(["text", "json", "csv"]), default="text")
@click.option("--output", "-o", type=PATH, help="Write the rows to this file.")
@click.option("--sql", is_flag=True, help="EXPRESSION is one SELECT, in SQLite's dialect.")
@click.option("--undecided", is_flag=True, help="Show the rows whose filter is unknown instead.")
@reads_kernels
def query(
    expression: str,
    paths: Sequence[Path],
    format_: str,
    output: Path | None,
    sql: bool,
    undecided: bool,
    **options: Unpack[OptionKeywords],
) -> None:
    """Try an expression, such as '(k.name, len(k.params)) for k in kernels'."""
    from kernvet.engine.reports import tables

    protect(output, paths, options)
    answer = kernvet.table(expression, paths or [Path()], sql=sql, **options)
    if undecided:
        answer.rows, answer.undecided = answer.undecided, []
    deliver(tables.render(format_, answer).encode(), output)
    if warning := answer.warning():
        note(f"note: {warning}; --undecided shows them")


@commands.command()
@click.argument("folder", type=PATH, default=".")
@click.option("--force", is_flag=True, help="Replace the folder's kernvet.yaml.")
@reads_kernels
@click.option("--dumps", metavar="FOLDER", help="Import what the OpenCL Intercept Layer dumped.")
def init(folder: Path, force: bool, dumps: str | None, **options: Unpack[OptionKeywords]) -> None:
    """Audit a folder once, and write a first kernvet.yaml for it."""
    written = kernvet.init(folder, force=force, dumps=dumps, **options)
    note(f"Wrote {folder / written.name}.")


@commands.group()
def rules() -> None:
    """List, check, test and explain rules."""


@rules.command("list")
@click.option("--format", "format_", type=click.Choice(["text", "json"]), default="text")
@reads_kernels
def list_(format_: str, **options: Unpack[OptionKeywords]) -> None:
    """List the rules that apply here."""
    click.echo(kernvet.rules.listing(format_, **options), nl=False)


@rules.command()
@click.argument("name")
@click.option("--sql", is_flag=True, help="Show the SQL that the rule runs as.")
@reads_kernels
def show(name: str, sql: bool, **options: Unpack[OptionKeywords]) -> None:
    """Show a rule, definition or mapping, with all that it uses."""
    click.echo(kernvet.rules.show(name, sql=sql, **options), nl=False)


@rules.command()
@click.argument("file", type=PATH, required=False)
@reads_kernels
def check(file: Path | None, **options: Unpack[OptionKeywords]) -> None:
    """Report all mistakes of a rules file. It reads no kernel."""
    options["rules"] = file or options["rules"]
    click.echo(kernvet.rules.check(**options), nl=False)


@rules.command()
@click.argument("paths", nargs=-1, type=PATH)
@click.option(
    "--select", multiple=True, callback=listed, metavar="RULES", help="Test only these rules."
)
@reads_kernels
def test(paths: Sequence[Path], select: list[str], **options: Unpack[OptionKeywords]) -> None:
    """Compare findings with the samples' `kernvet-expect: RULE` comments."""
    outcome = kernvet.rules.test(paths or [Path()], select=select, **options)
    click.echo(outcome.text(), nl=False)
    if outcome.failures:
        sys.exit(FOUND_FAULTS)


@rules.command()
@click.argument("rule")
@click.argument("place", metavar="FILE[:LINE]")
@click.argument("paths", nargs=-1, type=PATH)
@reads_kernels
def explain(
    rule: str, place: str, paths: Sequence[Path], **options: Unpack[OptionKeywords]
) -> None:
    """Show the rows that a rule considers in a file, and the value of each clause.

    Only FILE and PATHS are read. Name the file's hosts and callees there, as an audit has them.
    """
    click.echo(kernvet.rules.explain(rule, place, paths, **options), nl=False)


@rules.command()
def schema() -> None:
    """Print a JSON Schema of rules files, for editors."""
    click.echo(kernvet.rules.schema(), nl=False)


def _command() -> None:
    commands(prog_name="kernvet")


def _isolated() -> None:
    with exiting_on_errors():
        sys.exit(kernvet.isolated(_command))


def main() -> None:
    # Nearly all that a command allocates lives until it ends.
    gc.set_threshold(1_000_000, 50, 50)
    try:
        (_isolated if sys.argv[1:2] == ["run"] else _command)()
    finally:
        # Spares the interpreter's last collection, which would walk all of it.
        gc.freeze()


if __name__ == "__main__":
    main()
