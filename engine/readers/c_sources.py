"""What the text of a C or C++ host shows of its use of OpenCL. It needs no compiler."""

import re
from collections.abc import Collection, Iterator
from typing import Final, NamedTuple

from kernvet.engine.readers.c_text import code_of, conditions_at

PLACEHOLDERS: Final = range(0x7C10_0000, 0x7C20_0000)
"""The values that stand for OpenCL's constants, so that a host compiles without an SDK."""

_CONSTANT = re.compile(rb"CL_[A-Z0-9_]++(?<=[A-Z0-9])(\s*+(?:\(|=(?!=)))?")
_DEFINED = re.compile(rb"#[ \t]*define[ \t]+(\w+)")
_BINDINGS_GUARD = re.compile(rb"#[ \t]*ifndef[ \t]+CL_HPP_\s+#[ \t]*define[ \t]+CL_HPP_\s")
_CALL = rb"(%s)\s*\((?!\s*(?:const |cl_(?:kernel|command_queue|uint)\b))"
_WANTED = re.compile(r"(?:ifdef |(?<!!)\bdefined[ (]+|if (?=\w+`))([A-Za-z]\w*)")
_NEVER = re.compile(r"`# ?(?:el)?if 0`")


class WrittenCall(NamedTuple):
    name: str
    line: int
    column: int
    macros: frozenset[str]
    """Those that must be defined for it to be compiled."""


def opencl_names(text: bytes) -> tuple[set[str], set[str]]:
    """The constants of OpenCL that it seems to use, and the names that are its own to define.

    A `#define` in a comment counts: it is a switch that the file has turned off.
    """
    found = {(each[0], each[1]) for each in _CONSTANT.finditer(text)}
    own = {whole.removesuffix(after).decode() for whole, after in found if after}
    own.update(name.decode() for name in _DEFINED.findall(text))
    return {whole.decode() for whole, after in found if not after}, own


def is_copy_of_bindings(text: bytes) -> bool:
    """Whether it is Khronos's C++ header. A project may give a header of its own the same name."""
    return bool(_BINDINGS_GUARD.search(text))


def calls_in(text: bytes, names: Collection[str]) -> Iterator[WrittenCall]:
    """Not those in the definition of a macro or under `#if 0`, and no declarations."""
    code, line, offset = code_of(text), 1, 0
    for call in re.finditer(_CALL % b"|".join(re.escape(name.encode()) for name in names), code):
        tests = " ".join(each.partition(" of ")[0] for each in conditions_at(text, call.start()))
        if not _NEVER.search(tests) and not _is_inside_name(code, call.start()):
            line, offset = line + text.count(b"\n", offset, call.start()), call.start()
            column = offset - text.rfind(b"\n", 0, offset)
            yield WrittenCall(call[1].decode(), line, column, frozenset(_WANTED.findall(tests)))


def _is_inside_name(code: bytes, offset: int) -> bool:
    return code[offset - 1 : offset].replace(b"_", b"a").isalnum()
