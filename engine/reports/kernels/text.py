"""Kernels as tables, one for each."""

from collections.abc import Iterator, Sequence

from kernvet.engine.ir.signature import Entry, Signature
from kernvet.engine.reports.summary import counted
from kernvet.engine.reports.terminal import harmless_lines

_COLUMNS = ("name", "addr_space", "access_qual", "type_qual", "type", "base_type")
_SPACES: dict[Entry, str] = {1: "1 global", 2: "2 constant", 3: "3 local", 4: "4 generic"}


def render(kernels: Sequence[Signature]) -> str:
    lines = [line for kernel in kernels for line in (*_kernel(kernel), "")]
    lines.append(f"{counted(len(kernels), 'kernel')}.")
    return harmless_lines(map(str.rstrip, lines))


def _kernel(kernel: Signature) -> Iterator[str]:
    yield f"{kernel.place}: {kernel.name}" + (f" [{kernel.variant}]" if kernel.variant else "")
    for key, entries in kernel.metadata.items():
        yield f"  {key}({', '.join(map(_shown, entries))})"
    if not kernel.longest_list:
        yield "  no arguments"
        return
    columns = [["#", *map(str, range(kernel.longest_list))]]
    columns += [[key, *_cells(kernel, key)] for key in _COLUMNS if kernel.args[key]]
    widths = [max(map(len, column)) for column in columns]
    for row in zip(*columns, strict=True):
        yield "  " + "  ".join(map(str.ljust, row, widths))


def _cells(kernel: Signature, key: str) -> list[str]:
    cells = [_SPACES.get(entry) or _shown(entry) for entry in kernel.args[key]]
    return cells + ["(missing)"] * (kernel.longest_list - len(cells))


def _shown(entry: Entry) -> str:
    return "?" if entry is None else str(entry)
