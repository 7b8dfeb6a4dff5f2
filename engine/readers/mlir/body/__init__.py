"""Lowers the ops of a function to a body. Importing a dialect's module registers its ops."""

from kernvet.engine.readers.mlir.body import (
    affine,
    arith,
    cir,
    control_flow,
    gpu,
    llvm,
    memref,
    spirv,
    vector,
)
from kernvet.engine.readers.mlir.body.lowering import Lowering, Symbols

__all__ = ["Lowering", "Symbols"]
__all__ += ["affine", "arith", "cir", "control_flow", "gpu", "llvm", "memref", "spirv", "vector"]
