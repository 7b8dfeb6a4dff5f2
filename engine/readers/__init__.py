"""Readers turn bytes into IR. They state facts and judge nothing."""

from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

from kernvet.engine.readers import unsupported

if TYPE_CHECKING:
    from kernvet.engine.ir.program import Unit
    from kernvet.engine.readers.source import Source

FORMATS = {
    ".mlir": "mlir",
    ".cir": "cir",
    ".cl": "opencl-c",
    ".opencl": "opencl-c",
    ".ocl": "opencl-c",
    ".cu": "cuda",
    ".cuh": "cuda",
    ".hip": "hip",
    ".ll": "llvm-ir",
    ".spv": "spirv",
    ".spvasm": "spirv",
    ".spvasm32": "spirv",
    ".spvasm64": "spirv",
}
"""By a file's extension, in lower case."""

CUDA_FORMATS = ("cuda", "hip")

HOST_FORMATS = {
    ".c": "c",
    **dict.fromkeys((".cc", ".cpp", ".cxx", ".h", ".hh", ".hpp", ".hxx"), "c++"),
    ".py": "python",
}
"""Likewise. Such a file is read only if it mentions an API, and its reader gives `Unit.host`."""

_PACKAGES = {
    "c": "c_host",
    "c++": "c_host",
    "python": "python_host",
    "mlir": "mlir",
    "cir": "mlir",
    "opencl-c": "opencl_c",
    "cuda": "cuda",
    "hip": "cuda",
    "llvm-ir": "llvm_ir",
    "spirv": "spirv",
    unsupported.FORMAT: "unsupported",
}


def load(format_: str) -> ModuleType:
    """Each reader is imported on first use, since most audits need only some."""
    return import_module(f"{__name__}.{_PACKAGES[format_]}")


def read(format_: str, source: "Source") -> "Unit":
    from kernvet.engine.ir.program import Place, Problem, Unit
    from kernvet.engine.readers.directives import find_directives
    from kernvet.engine.readers.impostors import impostor

    if format_ == unsupported.FORMAT:
        language = unsupported.LANGUAGES[source.path.suffix.lower()]
        problem = Problem(f"kernvet does not read {language}", Place())
        problem.cause, problem.subject = "unsupported-language", language
        return Unit(problems=[problem])
    if cause := source.build.refusal or impostor(source.data):
        return Unit(problems=[Problem(cause, Place())])
    if source.build.string is not None:
        from kernvet.engine.readers.strings import reader

        return reader.read(source, source.build.string)
    if source.build.linked:
        from kernvet.engine.readers.linked_host import unit_of

        unit = unit_of(source.build.linked)
    else:
        unit = load(format_).read(source)
    if not unit.host:
        syntax = "opencl-c" if format_ in ("c", "c++") else format_
        unit.directives = find_directives(syntax, source, unit.includes)
    return unit
