"""`run`: gets the kernels of an audited file into a form that devices take, and hands them over."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Final

from kernvet.engine.commands.gpu_modules import GpuModule
from kernvet.engine.commands.run.runnable import Runnable, audited
from kernvet.engine.errors import KernvetError
from kernvet.engine.ir.attributes import Symbol
from kernvet.engine.ir.interface import KernelInterface, Parameter
from kernvet.engine.ir.program import Function, Op, Param, Unit
from kernvet.engine.ir.types import UNKNOWN
from kernvet.engine.paths import shown_path
from kernvet.engine.project import Project
from kernvet.engine.readers.source import Source
from kernvet.engine.runtime.arguments import Argument
from kernvet.engine.runtime.code import KernelCode, SourceText
from kernvet.engine.runtime.host import Finished, run_function
from kernvet.engine.store.rows import Reading

_CONVERTED_PREFIX: Final = "__spv__"
"""What MLIR puts before the name of a `gpu.module`, to name the `spirv.module` made of it."""


@dataclass(frozen=True, slots=True)
class _Candidate:
    """A kernel that is compiled only if it is chosen, so that it cannot hinder the others."""

    function: Function
    holder: str
    """Its module's name or, in OpenCL C, its variant."""
    code: Callable[[], KernelCode]


def kernel_code(
    project: Project,
    name: str,
    module: str | None = None,
    spirv_modules: bool = False,
    device: str | None = None,
) -> KernelCode:
    file = audited(project, device, name)
    if file.format == "opencl-c":
        hint, candidates = "choose with --module, or with --std and -D", _source_kernels(file)
    else:
        hint, candidates = "choose with --module", _spirv_kernels(file, name, spirv_modules)
    named = [each for each in candidates if each.function.name == name]
    chosen = [each for each in named if module in (None, each.holder)]
    if not named:
        names = ", ".join(dict.fromkeys(each.function.name for each in candidates))
        choices = f"choose from: {names}" if names else "it has no kernels"
        raise KernvetError(f"there is no kernel '{name}' in {shown_path(file.path)}; {choices}")
    if len(chosen) != 1:
        holders = ", ".join(f"'{c.holder}' (line {c.function.place.line or 0})" for c in named)
        problem = "there are several kernels" if chosen else f"'{module}' has no kernel"
        raise KernvetError(f"{problem} '{name}'; {hint}: {holders}")
    return replace(chosen[0].code(), extensions=file.extensions)


def run_program(
    project: Project,
    entry: str,
    args: Sequence[Argument],
    device: str | None,
    spirv_modules: bool,
    write: Callable[[str], object] | None,
) -> Finished:
    file = audited(project, device)
    path = shown_path(file.path)
    if file.format != "mlir":
        raise KernvetError(f"{path} has no host function; name a kernel with --kernel")
    unit, lowered, converted = file.unit, [*_gpu_kernels(file)], [*_converted_kernels(file)]
    placeholders = {each.function.name for each in lowered if _is_empty(each.function)}
    spirv_modules |= any(each.function.name in placeholders for each in converted)
    candidates = converted if spirv_modules else lowered
    code_for = partial(_launched_code, file, candidates, spirv_modules)
    return run_function(path, unit, _entry(unit, entry, path), args, code_for, device, write)


def _entry(unit: Unit, name: str, path: str) -> Function:
    hosts = [f for f in unit.functions if f.op == "func.func" and f.module.op == "builtin.module"]
    named = [function for function in hosts if function.name == name and function.has_body]
    if len(named) > 1:
        lines = ", ".join(str(function.place.line) for function in named)
        raise KernvetError(f"{path} has several functions '{name}', on the lines {lines}")
    if not named:
        names = ", ".join(f.name for f in hosts if f.has_body)
        choices = f"choose with --entry: {names}; or name" if names else "name"
        raise KernvetError(
            f"{path} has no host function '{name}'; {choices} a kernel with --kernel"
        )
    return named[0]


def _launched_code(
    file: Runnable, candidates: Sequence[_Candidate], spirv_modules: bool, op: Op
) -> KernelCode:
    reference = op.attrs["kernel"]
    if spirv_modules and isinstance(reference, Symbol):
        holders = reference.path[0], _CONVERTED_PREFIX + reference.path[0]
        named = [c for c in candidates if c.function.name == reference.path[-1]]
        found = [c for c in named if c.holder in holders and c.function.module.parent is op.module]
        found = found or named
    else:
        kernels = [one.kernel for one in file.unit.launches if one.place == op.place]
        found = [each for each in candidates if each.function in kernels]
    if len(found) != 1:
        wanted = "an entry point of one spirv.module" if spirv_modules else "a gpu.func"
        raise KernvetError(f"{reference} is not {wanted}")
    return replace(found[0].code(), extensions=file.extensions)


def _spirv_kernels(file: Runnable, name: str, spirv_modules: bool) -> list[_Candidate]:
    """In MLIR a `gpu.func` goes first, since a file may also hold what that was converted to."""
    if file.format == "spirv":
        return list(_binary_kernels(file))
    lowered = [] if spirv_modules else list(_gpu_kernels(file))
    if any(each.function.name == name and not _is_empty(each.function) for each in lowered):
        return lowered
    converted = list(_converted_kernels(file))
    replaced = {each.function.name for each in converted}
    return [*(each for each in lowered if each.function.name not in replaced), *converted]


def _is_empty(kernel: Function) -> bool:
    """Beside a `spirv.module`, such a `gpu.func` is only there for the launch to verify."""
    return [op.name for block in kernel.body for op in block.ops] == ["gpu.return"]


def _gpu_kernels(file: Runnable) -> Iterator[_Candidate]:
    def code(gpu: GpuModule, function: Function) -> KernelCode:
        binary = replace(gpu, kernels=[function]).compile()
        return KernelCode(binary.kernels[0], binary.data, function)

    for gpu in file.modules:
        for function in gpu.kernels:
            yield _Candidate(function, gpu.name, partial(code, gpu, function))


def _converted_kernels(file: Runnable) -> Iterator[_Candidate]:
    def code(function: Function) -> KernelCode:
        from kernvet.engine.backend.spirv_dialect import serialise

        _check_is_kernel(function)
        binary = serialise(shown_path(file.path), function.module)
        return KernelCode(next(k for k in binary.kernels if k.name == function.name), binary.data)

    for function in file.unit.functions:
        if (module := function.module).op == "spirv.module" and function.execution_model:
            yield _Candidate(function, module.name or "", partial(code, function))


def _binary_kernels(file: Runnable) -> Iterator[_Candidate]:
    from kernvet.engine.spirv.assembler import binary_of

    source = Source(file.path, file.readings[0].data)
    is_binary = file.path.suffix.lower() == ".spv"
    data = source.data if is_binary else binary_of(source.text(), shown_path(file.path))
    for function in file.unit.functions:
        if function.execution_model:
            yield _Candidate(function, "", partial(_binary_code, file, function, data))


def _binary_code(file: Runnable, function: Function, data: bytes) -> KernelCode:
    _check_is_kernel(function)
    return _pointer_code(file, function, data)


def _pointer_code(file: Runnable, function: Function, program: bytes | SourceText) -> KernelCode:
    """Of a kernel whose parameters do not tell how long their buffers are."""
    least = tuple(file.least_bytes.get(param, 0) for param in function.params)
    return KernelCode(_interface(function, file.storage_classes), program, least_bytes=least)


def _check_is_kernel(function: Function) -> None:
    if function.execution_model != "Kernel":
        raise KernvetError(
            f"{function.name} is a {function.execution_model} shader; OpenCL runs only kernels"
        )


def _source_kernels(file: Runnable) -> list[_Candidate]:
    from kernvet.engine.commands.run.device_source import device_source

    def code(reading: Reading, function: Function) -> KernelCode:
        text = device_source(file.path, reading.build, reading.unit)
        return _pointer_code(file, function, text)

    distinct = {replace(reading.build, variant=""): reading for reading in file.readings}
    return [
        _Candidate(function, reading.build.variant, partial(code, reading, function))
        for reading in distinct.values()
        for function in reading.unit.functions
        if function.has_body and function in file.kernels
    ]


def _interface(function: Function, storage_classes: Mapping[Param, str]) -> KernelInterface:
    params = tuple(
        Parameter(
            p.name, p.type.element or p.type if p.by_value else p.type, storage_classes.get(p)
        )
        for p in function.params
    )
    size = () if UNKNOWN in function.work_group_size else function.work_group_size
    return KernelInterface(function.name, params, (), size)
