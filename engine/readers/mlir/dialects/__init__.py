"""The types and custom syntaxes that the reader knows. Importing a module registers them."""

from kernvet.engine.readers.mlir.dialects import (
    affine,
    arith,
    builtin,
    builtin_types,
    cir,
    cir_types,
    complex_numbers,
    control_flow,
    func,
    gpu,
    llvm,
    memref,
    spirv,
    spirv_types,
    unknown,
    vector,
)

__all__ = [
    "affine",
    "arith",
    "builtin",
    "builtin_types",
    "cir",
    "cir_types",
    "complex_numbers",
    "control_flow",
    "func",
    "gpu",
    "llvm",
    "memref",
    "spirv",
    "spirv_types",
    "unknown",
    "vector",
]
