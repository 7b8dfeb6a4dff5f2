"""One module a dialect. Importing one adds its ops to the interpreter's table."""

from kernvet.engine.runtime.host.dialects import (
    affine,
    arith,
    complex,
    control_flow,
    func,
    gpu,
    math,
    memref,
    printing,
    reductions,
    transfers,
    vector,
    views,
)

__all__ = [
    "affine",
    "arith",
    "complex",
    "control_flow",
    "func",
    "gpu",
    "math",
    "memref",
    "printing",
    "reductions",
    "transfers",
    "vector",
    "views",
]
