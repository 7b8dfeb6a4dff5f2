"""Compiles a `gpu.module` to a SPIR-V module with one entry point a kernel."""

from collections.abc import Iterator, Sequence

from kernvet.engine.backend import lockstep
from kernvet.engine.backend.builder import Unencodable
from kernvet.engine.backend.derived import Derived
from kernvet.engine.backend.dialects.func import RETURNS, inlined
from kernvet.engine.backend.dialects.subgroups import limit_group
from kernvet.engine.backend.lowering import Compilation, Lowering
from kernvet.engine.backend.memory import allocated
from kernvet.engine.backend.targets.opencl import OpenCL
from kernvet.engine.backend.targets.vulkan import Vulkan
from kernvet.engine.backend.values import BOOL, MemRef, Unsupported
from kernvet.engine.errors import op_error
from kernvet.engine.ir.interface import Binary, KernelInterface
from kernvet.engine.ir.program import Function

_TARGETS: dict[str, type[Lowering]] = {"opencl": OpenCL, "vulkan": Vulkan}


def compile_module(path: str, kernels: Sequence[Function], derived: Derived) -> Binary:
    module, target = kernels[0].module, _TARGETS[derived.target]
    compilation = Compilation(module, kernels, derived)
    compilation.builder.add("model", "OpMemoryModel", *target.memory_model)
    interfaces = []
    for kernel in kernels:
        try:
            interfaces.append(_kernel(target(compilation, kernel)))
        except (Unsupported, Unencodable) as error:
            op = error.op if isinstance(error, Unsupported) else None
            place, name = (op.place, op.name) if op else (kernel.place, kernel.op)
            raise op_error("lower", name, error, path, place.line, place.column) from None
    data = compilation.builder.finish()
    return Binary(path, module.name or "module", derived.target, data, tuple(interfaces))


def _kernel(code: Lowering) -> KernelInterface:
    kernel = code.kernel
    if kernel.op not in RETURNS:
        raise Unsupported(f"a kernel must be a {' or '.join(RETURNS)}")
    if not kernel.has_body or kernel.results or kernel.variadic:
        raise Unsupported("a kernel has a body, fixed parameters and no results")
    definition = code.compilation.symbols.get(kernel.name)
    if definition and definition.function is not kernel:
        raise Unsupported(f"@{kernel.name} is defined again on line {definition.place.line}")
    arguments = [*code.arguments(), *_attributions(code)]
    has_exchanges = not lockstep.EXCHANGES.isdisjoint(code.op_names)
    if has_exchanges:
        limit_group(code)
    with lockstep.masked(code, code.constant(1, BOOL) if has_exchanges else None):
        inlined(code, kernel, arguments)
    return code.finish()


def _attributions(code: Lowering) -> Iterator[MemRef]:
    kernel = code.kernel
    shared = kernel.attrs.get("workgroup_attributions", 0)
    for index, (name, type_) in enumerate(kernel.body[0].args[len(kernel.params) :]):
        is_shared = isinstance(shared, int) and index < shared
        implied = "Workgroup" if is_shared else "Function"
        storage_class = code.storage_class(type_) if type_.memory_space else implied
        if is_shared != (storage_class == "Workgroup"):
            keyword = "workgroup" if is_shared else "private"
            raise Unsupported(f"its {keyword} attribution {name} maps to {storage_class}")
        yield allocated(code, type_, storage_class)
