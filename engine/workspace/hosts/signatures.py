"""Tells from the text of OpenCL C whether a kernel can depend on how its program is built."""

import re
from collections import defaultdict
from collections.abc import Sequence

from kernvet.engine.readers.c_text import macros_in, uncommented, words_in

_DEFINITION = re.compile(rb"\bvoid\s+(\w+)\s*\(([^;{}]*+)\{")
_PLAIN_PARAM = re.compile(
    rb"(?:\s*(?:\*|(?:(?:__)?(?:global|local|constant|private|restrict|read_only|write_only"
    rb"|read_write)|const|volatile|signed|unsigned|void|sampler_t|image[123]d\w*_t"
    rb"|(?:u?(?:char|short|int|long)|half|float|double)\d*)\b))+\s*(\w+)[\s)]*"
)
_POINTER = re.compile(rb"(\s*(?:const\s+)?(?:__)?(?:global|local|constant)\s)[\w\s]*\*")
"""What it points to does not matter to a host."""
_HIDES_NAMES = re.compile(rb"##|#\s*include")


class Signatures:
    def __init__(self, text: bytes) -> None:
        self.words = words_in(text)
        self.hides_names = bool(_HIDES_NAMES.search(text))
        macros = macros_in(text).keys()
        self.is_plain: dict[str, list[bool]] = defaultdict(list)
        """Of each definition, whether its parameters are written in built-in words alone."""
        for name, written in _DEFINITION.findall(uncommented(text)):
            params = _POINTER.sub(rb"\1*", written)
            is_plain = all(map(_PLAIN_PARAM.fullmatch, params.split(b",")))
            has_macro = not macros.isdisjoint(words_in(params))
            self.is_plain[name.decode()].append(is_plain and not has_macro)


def is_fixed(name: str, sources: Sequence[Signatures]) -> bool:
    """Whether no macro can give the kernel other parameters, or make it appear."""
    if definitions := [each for source in sources for each in source.is_plain.get(name, ())]:
        return definitions == [True]
    return not any(name in each.words or each.hides_names for each in sources)
