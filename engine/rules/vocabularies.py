"""The words that a field can hold, so that a misspelt one is caught when rules load."""

import re
from collections.abc import Collection

from kernvet.engine.ir import op_names
from kernvet.engine.rules.diagnostics import near_miss
from kernvet.engine.rules.profiles import OPENCL_PROFILES
from kernvet.engine.rules.ruleset import TARGETS
from kernvet.engine.spirv.dialect import names_like
from kernvet.engine.spirv.grammar import SPACES, table

_FROM_GRAMMAR = {
    "capability": "Capability",
    "decoration": "Decoration",
    "execution model": "ExecutionModel",
    "storage class": "StorageClass",
}
_OWN: dict[str, Collection[str]] = {
    "access": ("read_only", "write_only", "read_write"),
    "cause": (
        "undefined-name missing-header missing-feature newer-version skipped-kernel "
        "lost-instructions unsupported-language assumed-setting found-setting unknown-name "
        "unread-string template fragment host-code unread-kernel unread-launch unread-code"
    ).split(),
    "dimension": ("x", "y", "z"),
    "environment": ("target_env", "requires"),
    "format": "mlir cir opencl-c cuda hip llvm-ir spirv c c++ python unsupported".split(),
    "kind": (
        "array atomic bool complex enum event float function image index int matrix memref opaque "
        "pipe pointer queue sampler struct tensor tuple union vector void"
    ).split(),
    "profile": OPENCL_PROFILES,
    "qualifier": ("const", "restrict", "volatile"),
    "space": set(SPACES.values()),
    "target": TARGETS,
}


def words_for(word: str, vocabulary: str) -> Collection[str]:
    """The valid spellings to check this word against. Empty if it cannot be checked."""
    if vocabulary == "op":
        return _ops_for(word)
    if vocabulary == "op kind":
        from kernvet.engine.analysis import KINDS

        return KINDS
    return _OWN.get(vocabulary) or table(_FROM_GRAMMAR[vocabulary]).by_name


def _ops_for(name: str) -> Collection[str]:
    if re.match("Op[A-Z]", name):
        return table("instructions").by_name
    if name.startswith("cl."):
        return op_names.OPENCL_C
    if "." in name:
        return names_like(name)
    # It may also be an op that leaves out its dialect, or the number of a new instruction.
    is_instruction = name in op_names.LLVM_IR or near_miss(name, op_names.LLVM_IR)
    return op_names.LLVM_IR if is_instruction else ()
