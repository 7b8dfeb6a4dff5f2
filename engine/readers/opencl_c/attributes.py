"""A function's attributes.

libclang shows neither their names nor their values, so they are taken from the declaration as
clang prints it. Where a value is not a plain literal, clang is asked to work it out.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from kernvet.engine.ir.program import Function
from kernvet.engine.ir.signature import SIZE_LISTS, TYPE_HINT
from kernvet.engine.ir.types import UNKNOWN, UNKNOWN_TYPE
from kernvet.engine.readers.opencl_c import libclang as clang
from kernvet.engine.readers.opencl_c.libclang import Cursor, Node
from kernvet.engine.readers.opencl_c.translation import Translation
from kernvet.engine.readers.opencl_c.types import Types

_PUNCTUATION = re.compile(r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|[(),]""")
_ATTRIBUTE = re.compile(r"\((\w+)(?:\((.*)\))?\)", re.DOTALL)
_LITERAL = re.compile(r"(\d+)[UL]*")
_BUILT_IN_TYPE = re.compile(r"(u?(char|short|int|long)|half|float|double)(2|3|4|8|16)?")
_PROBE = "__kernvet_value_"


def is_kernel(function: Cursor) -> bool:
    return "__attribute__((device_kernel))" in clang.spelling(clang.type_of(function))


def attributes_of(function: Cursor) -> dict[str, str | bool]:
    """By name, the text of each attribute's arguments."""
    head = clang.printed_head(function)
    found: dict[str, str | bool] = {}
    opened = 0
    for mark, position in _outermost(head) if "__attribute__" in head else ():
        if mark == "(":
            opened = position
        elif head.endswith("__attribute__", 0, opened) and (
            attribute := _ATTRIBUTE.fullmatch(head, opened + 1, position)
        ):
            found[attribute[1]] = attribute[2] or True
    return found


def _outermost(text: str) -> Iterator[tuple[str, int]]:
    """The parentheses and commas that no others enclose."""
    depth = 0
    for match in _PUNCTUATION.finditer(text):
        mark = match[0]
        depth -= mark == ")"
        if depth == 0 and len(mark) == 1:
            yield mark, match.start()
        depth += mark == "("


def _arguments(text: str) -> list[str]:
    commas = [-1, *(position for mark, position in _outermost(text) if mark == ","), len(text)]
    return [text[before + 1 : end].strip() for before, end in pairwise(commas)]


def add_kernel_metadata(functions: Sequence[Function], translation: Translation) -> None:
    written = [
        (function, key, _arguments(str(function.attrs[key])))
        for function in functions
        for key in (*SIZE_LISTS, TYPE_HINT)
        if key in function.attrs
    ]
    values = _values({(key == TYPE_HINT, t) for _, key, ts in written for t in ts}, translation)
    for function, key, texts in written:
        entries = tuple(values.get(text) for text in texts)
        function.metadata = {**function.metadata, key: entries}
        if key == "reqd_work_group_size":
            function.work_group_size = tuple(n if isinstance(n, int) else UNKNOWN for n in entries)


def forget_head(function: Function) -> None:
    """Make unknown what its attributes and its result are."""
    function.work_group_size = (UNKNOWN,) * len(function.work_group_size)
    function.metadata = {key: (None,) * len(each) for key, each in function.metadata.items()}
    function.results = (UNKNOWN_TYPE,) * len(function.results)


def _values(texts: set[tuple[bool, str]], translation: Translation) -> dict[str, int | str]:
    """The number or type that each text stands for; its flag tells whether it is a type."""
    values: dict[str, int | str] = {}
    questions: dict[str, str] = {}
    code = []
    for is_type, text in texts:
        if literal := _LITERAL.fullmatch(text):
            values[text] = int(literal[1])
        elif _BUILT_IN_TYPE.fullmatch(text):
            values[text] = text
        else:
            questions[name := f"{_PROBE}{len(questions)}"] = text
            code.append(f"typedef {text} {name};" if is_type else f"enum {{ {name} = {text} }};")
    if questions:
        with translation.followed_by("\n".join(code)) as probe:
            values |= {questions[name]: v for name, v in _answers(probe) if name in questions}
    return values


def _answers(probe: Translation) -> Iterator[tuple[str, int | str]]:
    types = Types(has_errors=True)
    for cursor in probe.declarations():
        if cursor.kind == Node.TYPEDEF and (name := clang.name(cursor)).startswith(_PROBE):
            yield name, types.declared(cursor).spelling
        elif cursor.kind == Node.ENUM:
            for constant in clang.children(cursor)[:1]:
                # An expression that clang rejects leaves the value 0, which no size can be.
                if (name := clang.name(constant)).startswith(_PROBE) and clang.enum_value(constant):
                    yield name, clang.enum_value(constant)
