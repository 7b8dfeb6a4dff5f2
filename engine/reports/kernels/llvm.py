"""Kernels as a module of LLVM IR, with the metadata that clang would attach."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from kernvet.engine.ir.signature import TYPE_HINT, Entry, Passing, Signature
from kernvet.engine.reports.kernels import stubs
from kernvet.engine.reports.kernels.stubs import Number, number_named, quoted

_HEAD = """; The signatures and metadata of kernels. Their bodies are left out.
target triple = "spir64"
"""


class _Nodes:
    """Numbers metadata nodes; equal ones are one."""

    def __init__(self) -> None:
        self.numbers: dict[str, int] = {}

    def refer(self, operands: Iterable[str]) -> str:
        return f"!{self.numbers.setdefault(', '.join(operands), len(self.numbers))}"


def render(kernels: Sequence[Signature]) -> str:
    nodes, lines = _Nodes(), [_HEAD]
    for kernel, symbol in zip(kernels, stubs.symbols(kernels), strict=True):
        params = ", ".join(_param(p, kernel.argument(i)) for i, p in enumerate(kernel.passing))
        attached = " ".join(f"!{key} {nodes.refer(items)}" for key, items in _attachments(kernel))
        lines.append(f"; {stubs.origin(kernel)}")
        lines.append(f"define spir_kernel void {symbol}({params}) {attached} {{\n  ret void\n}}\n")
    # Like llvm-link, name each version that the sources have.
    if versions := sorted({k.opencl_version for k in kernels if k.opencl_version}):
        listed = ", ".join(nodes.refer(map(_operand, version)) for version in versions)
        lines.append(f"!opencl.ocl.version = !{{{listed}}}\n")
    lines += [f"!{number} = !{{{operands}}}" for operands, number in nodes.numbers.items()]
    return "\n".join(lines) + "\n"


def _attachments(kernel: Signature) -> Iterator[tuple[str, Iterable[str]]]:
    for key, entries in stubs.written_lists(kernel).items():
        yield f"kernel_arg_{key}", map(_operand, entries)
    for key, entries in kernel.metadata.items():
        if key != TYPE_HINT:
            yield key, map(_operand, entries)
        elif entries and (hint := number_named(entries[0])):
            yield key, (f"{_number(hint)} poison", _operand(int(hint.is_signed)))


def _operand(entry: Entry) -> str:
    if isinstance(entry, int):
        return f"{'i32' if abs(entry) < 2**31 else 'i64'} {entry}"
    return "null" if entry is None else f"!{quoted(entry)}"


def _param(passing: Passing, argument: Mapping[str, Entry]) -> str:
    number, space = number_named(argument["base_type"]), argument["addr_space"]
    if passing.kind in stubs.AGGREGATE_KINDS:
        return f"ptr byval([{passing.size or 0} x i8])"
    if passing.kind in stubs.NUMBER_KINDS:
        return _number(number) if number else f"i{8 * min(passing.size or 4, 128)}"
    return f"ptr addrspace({space})" if space in range(1, 256) else "ptr"


def _number(number: Number) -> str:
    lane = number.scalar if number.is_float else f"i{number.bits}"
    return f"<{number.lanes} x {lane}>" if number.lanes else lane
