"""What the LLVM and ClangIR formats share: each kernel becomes an empty function."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Final, NamedTuple

from kernvet.engine.ir.signature import Entry, Signature

AGGREGATE_KINDS: Final = ("struct", "union", "array")
NUMBER_KINDS: Final = ("int", "index", "float", "vector", "enum", "bool")

_BITS = {"char": 8, "short": 16, "int": 32, "long": 64, "half": 16, "float": 32, "double": 64}
_NUMBER = re.compile(
    rf"(u?)({'|'.join(_BITS)})(?:(\d\d?)| __attribute__\(\(ext_vector_type\((\d\d?)\)\)\))?\*?"
)
_ESCAPED = re.compile(rb'[^ -~]|["\\]')


class Number(NamedTuple):
    """A scalar or vector type of OpenCL C."""

    scalar: str
    bits: int
    is_float: bool
    is_signed: bool
    lanes: int | None


def number_named(name: Entry) -> Number | None:
    """The number that a type's name stands for or points to."""
    match = _NUMBER.fullmatch(str(name))
    if not match:
        return None
    unsigned, scalar, lanes = match[1], match[2], int(match[3] or match[4] or 0)
    is_float = scalar in ("half", "float", "double")
    return Number(scalar, _BITS[scalar], is_float, not (unsigned or is_float), lanes or None)


def quoted(text: str) -> str:
    """A string literal, which LLVM and MLIR write alike."""
    data = _ESCAPED.sub(lambda byte: b"\\%02X" % byte[0][0], text.encode(errors="replace"))
    return f'"{data.decode()}"'


def symbols(kernels: Sequence[Signature]) -> Iterator[str]:
    """Each kernel's name, with a suffix where it is taken."""
    names, suffixes = {kernel.name for kernel in kernels}, Counter[str]()
    given: set[str] = set()
    for kernel in kernels:
        name = kernel.name
        while name in given or (name in names and name != kernel.name) or not name:
            suffixes[kernel.name] += 1
            name = f"{kernel.name}.{suffixes[kernel.name]}"
        given.add(name)
        yield f"@{name if re.fullmatch(r'[A-Za-z_][A-Za-z0-9_.]*', name) else quoted(name)}"


def origin(kernel: Signature) -> str:
    """For a comment, so it has no line break."""
    return quoted(f"{kernel.place} {kernel.variant}".strip())[1:-1]


def written_lists(kernel: Signature) -> dict[str, list[Entry]]:
    """A compiler leaves out the names if it has none."""
    has_names = bool(kernel.args["name"]) or not kernel.passing
    return {key: entries for key, entries in kernel.args.items() if key != "name" or has_names}
