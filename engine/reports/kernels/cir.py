"""Kernels as ClangIR, a module for each file, with the attributes that ClangIR would attach."""

from collections.abc import Iterator, Mapping, Sequence

from kernvet.engine.ir.signature import TYPE_HINT, Entry, Passing, Signature
from kernvet.engine.reports.kernels import stubs
from kernvet.engine.reports.kernels.stubs import Number, number_named, quoted

_SPACES: dict[Entry, str] = {1: "global", 2: "constant", 3: "local", 4: "generic"}
_FLOATS = {16: "!cir.f16", 32: "!cir.float", 64: "!cir.double"}


def render(kernels: Sequence[Signature]) -> str:
    modules: dict[tuple[object, ...], list[Signature]] = {}
    for kernel in kernels:
        modules.setdefault((kernel.path, kernel.variant, kernel.opencl_version), []).append(kernel)
    lines = ["// The signatures and metadata of kernels. Their bodies are left out."]
    lines += [line for members in modules.values() for line in _module(members)]
    return "\n".join(lines) + "\n"


def _module(kernels: Sequence[Signature]) -> Iterator[str]:
    attributes = 'cir.triple = "spir64"'
    if version := kernels[0].opencl_version:
        attributes = f"cir.cl.version = #cir.cl.version<{version[0]}, {version[1]}>, {attributes}"
    yield f"module attributes {{{attributes}}} {{"
    for kernel, symbol in zip(kernels, stubs.symbols(kernels), strict=True):
        yield from _function(kernel, symbol)
    yield "}"


def _function(kernel: Signature, symbol: str) -> Iterator[str]:
    params = [f"%arg{i}: {_param(p, kernel.argument(i))}" for i, p in enumerate(kernel.passing)]
    lists = [f"{key} = {_array(entries)}" for key, entries in stubs.written_lists(kernel).items()]
    attributes = ["cl.kernel = #cir.cl.kernel", _attribute("kernel_arg_metadata", lists)]
    if fields := list(_kernel_fields(kernel)):
        attributes.append(_attribute("kernel_metadata", fields))
    yield f"  // {stubs.origin(kernel)}"
    yield f"  cir.func {symbol}({', '.join(params)}) cc(spir_kernel) extra(#cir<extra({{"
    yield ",\n".join(f"    {attribute}" for attribute in attributes)
    yield from ("  })>) {", "    cir.return", "  }")


def _attribute(name: str, fields: Sequence[str]) -> str:
    body = ",\n".join(f"      {field}" for field in fields)
    return f"cl.{name} = #cir.cl.{name}<\n{body}\n    >"


def _kernel_fields(kernel: Signature) -> Iterator[str]:
    for key, entries in kernel.metadata.items():
        if key == "intel_reqd_sub_group_size" and entries:
            yield f"{key} = {_value(entries[0])}"
        elif key != TYPE_HINT:
            yield f"{key} = {_array(entries)}"
        elif entries and (hint := number_named(entries[0])):
            yield f"{key} = {_number(hint)}"
            yield f"{key}_signedness = {int(hint.is_signed)}"


def _array(entries: Sequence[Entry]) -> str:
    return f"[{', '.join(map(_value, entries))}]"


def _value(entry: Entry) -> str:
    if isinstance(entry, int):
        return f"{entry} : i32"
    return "unit" if entry is None else quoted(entry)


def _param(passing: Passing, argument: Mapping[str, Entry]) -> str:
    number, space = number_named(argument["base_type"]), _SPACES.get(argument["addr_space"])
    if passing.kind in stubs.AGGREGATE_KINDS:
        return f"!cir.record<struct {{!cir.array<!cir.int<u, 8> x {passing.size or 0}>}}>"
    if passing.kind in stubs.NUMBER_KINDS:
        return _number(number) if number else f"!cir.int<u, {8 * min(passing.size or 4, 16)}>"
    target = _number(number) if number else "!cir.void"
    return f"!cir.ptr<{target}{f', addrspace(offload_{space})' if space else ''}>"


def _number(number: Number) -> str:
    integer = f"!cir.int<{'s' if number.is_signed else 'u'}, {number.bits}>"
    lane = _FLOATS[number.bits] if number.is_float else integer
    return f"!cir.vector<{lane} x {number.lanes}>" if number.lanes else lane
