"""What the text of a C or C++ host shows before it is preprocessed. It needs no compiler."""

import os
import re
from collections.abc import Collection, Iterator
from typing import Final, NamedTuple

PLACEHOLDERS: Final = range(0x7C10_0000, 0x7C20_0000)
"""The values that stand for OpenCL's constants, so that a host compiles without an SDK."""

_NO_CODE = re.compile(
    rb'//(?:\\\r?\n|[^\n])*+|/\*.*?(?:\*/|\Z)|"(?:[^"\\\n]|\\.)*+"|\'(?:[^\'\\\n]|\\.){1,8}\'',
    re.DOTALL,
)
_DEFINITION = re.compile(rb"#[ \t]*define[ \t]+(\w+)(?:\\\r?\n|[^\n])*+")
_INCLUDE = re.compile(rb'#[ \t]*include[ \t]*["<]([^">\n\0]+)')
_CONSTANT = re.compile(rb"CL_[A-Z0-9_]++(?<=[A-Z0-9])(\s*+(?:\(|=(?!=)))?")
_CONDITION = rb"#[ \t]*(?P<keyword>if|elif|else|endif)(?P<test>[^\n]*)"
_WANTED = re.compile(rb"(?:^def\s+|(?<!!)\bdefined[\s(]+|^\s+(?=\w+\s*$))([A-Za-z]\w*)")
_NEVER = re.compile(rb"\s+0\s*")
_VISIBLE = bytes(code if code == ord("\n") else ord(" ") for code in range(256))


class WrittenCall(NamedTuple):
    name: str
    line: int
    column: int
    macros: frozenset[str]
    """Those that must be defined for it to be compiled."""


def code_of(text: bytes) -> bytes:
    """With blanks for comments and strings."""
    return _NO_CODE.sub(_blanks, text)


def _blanks(part: re.Match[bytes]) -> bytes:
    return part[0].translate(_VISIBLE)


def included_names(text: bytes) -> list[str]:
    return [os.fsdecode(name) for name in dict.fromkeys(_INCLUDE.findall(text))]


def macro_names(text: bytes) -> set[str]:
    return {name.decode() for name in _DEFINITION.findall(text)}


def opencl_constants(text: bytes) -> tuple[set[str], set[str]]:
    """The names that look like OpenCL's constants: those that it only uses, and its own."""
    found = {(each[0], each[1]) for each in _CONSTANT.finditer(text)}
    own = {whole.removesuffix(after).decode() for whole, after in found if after}
    return {whole.decode() for whole, after in found if not after}, own


def calls_in(text: bytes, names: Collection[str]) -> Iterator[WrittenCall]:
    """Not those in the definition of a macro or under `#if 0`, and no declarations."""
    code = _DEFINITION.sub(_blanks, code_of(text))
    call = rb"(?P<name>%s)\s*\((?!\s*(?:const |cl_(?:kernel|command_queue|uint)\b))"
    pattern = _CONDITION + b"|" + call % b"|".join(re.escape(name.encode()) for name in names)
    tests: list[bytes] = []
    line, offset = 1, 0
    for each in re.finditer(pattern, code):
        if keyword := each["keyword"]:
            del tests[len(tests) - (keyword != b"if") :]
            tests += [each["test"]] * (keyword != b"endif")
        elif not any(map(_NEVER.fullmatch, tests)) and not _is_inside_name(code, each.start()):
            line, offset = line + code.count(b"\n", offset, each.start()), each.start()
            macros = frozenset(name.decode() for test in tests for name in _WANTED.findall(test))
            yield WrittenCall(
                each["name"].decode(), line, offset - code.rfind(b"\n", 0, offset), macros
            )


def _is_inside_name(code: bytes, offset: int) -> bool:
    return code[offset - 1 : offset].replace(b"_", b"a").isalnum()
