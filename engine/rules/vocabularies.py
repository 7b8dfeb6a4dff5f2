"""The words that a field can hold, so that a misspelt one is caught when rules load."""

from collections.abc import Collection

from kernvet.engine.rules.profiles import OPENCL_PROFILES
from kernvet.engine.rules.ruleset import TARGETS
from kernvet.engine.spirv.grammar import SPACES, table

_FROM_GRAMMAR = {
    "capability": "Capability",
    "decoration": "Decoration",
    "execution model": "ExecutionModel",
    "storage class": "StorageClass",
}
_OWN: dict[str, Collection[str]] = {
    "access": ("read_only", "write_only", "read_write"),
    "cause": ("undefined-name", "missing-header", "lost-instructions"),
    "environment": ("target_env", "requires"),
    "format": ("mlir", "cir", "opencl-c", "llvm-ir", "spirv"),
    "kind": (
        "array atomic bool complex enum event float function image index int matrix memref opaque "
        "pipe pointer queue sampler struct tensor tuple union vector void"
    ).split(),
    "profile": OPENCL_PROFILES,
    "qualifier": ("const", "restrict", "volatile"),
    "space": set(SPACES.values()),
    "target": TARGETS,
}


def words_of(vocabulary: str) -> Collection[str]:
    return _OWN.get(vocabulary) or table(_FROM_GRAMMAR[vocabulary]).by_name
