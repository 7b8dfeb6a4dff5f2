"""Tells which of a file's strings are programs in OpenCL C, and what clang is given for each."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from kernvet.engine.readers.strings import templates
from kernvet.engine.readers.strings.text import HOLE, Text

_ATTRIBUTES = r"(?:__attribute__\s*\(\([^;{}]{0,200}?\)\)\s*)*"
KERNEL = re.compile(
    rf"\b(?:(?:__)?kernel\s+{_ATTRIBUTES}void|__kernel\s+\w+)\s+{_ATTRIBUTES}([\w{HOLE}]+)"
)
_DEFINITION = re.compile(
    rf"{KERNEL.pattern}[\s\\]*+(?=\([^;]{{0,2000}}?(?:\{{|\b(?:__)?global\b|{HOLE})|%\s*if\b)"
)
_NOT_CODE = re.compile(
    r""""(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)'|//[^\n]*|/\*.*?(?:\*/|\Z)""", re.DOTALL
)
_CODE_MARK = re.compile(r"[;{}#]|/[/*]")
_METAL = re.compile(r"\[\[\s*(?:buffer|texture|thread)|\bmetal(?:::|_stdlib|;)|[(,]\s*device\s+\w")

_HOLE = rf"{HOLE}\w*{HOLE}"
_HOLED_TOKEN = re.compile(rf"(?:\b\d+\.)?(?<!\w)\w*+(?:{_HOLE}\w*+)+(?:\.(?:\d\w*|f\b))?")
_HOLED_CONDITION = re.compile(rf"^[ \t]*#[ \t]*(?:if|elif|include).*{HOLE}", re.MULTILINE)
_HOLED_STATEMENT = re.compile(rf"[;{{}})]\s*{_HOLE}\s*;")
_HOLED_LINE = re.compile(
    rf"(?:\A|(?<=\n))[ \t]*(?:{_HOLE})+(?=[ \t]*(?:\r?\n|\Z|#|(?:__)?kernel\b))"
    rf"|(?<=\}})(?:{_HOLE})+\Z"
)


@dataclass(frozen=True)
class Program:
    value: Text
    """As the host's expression gives it."""
    is_built: bool
    """Whether the host is seen to hand just this text to OpenCL."""

    @cached_property
    def template(self) -> Text:
        return templates.rendered(self.value)

    @cached_property
    def code(self) -> Text:
        """Each hole is an undefined name. One between declarations is left out."""
        bare = blanked(self.template.chars)

        def unless_nested(line: re.Match[str]) -> str:
            return "" if _is_balanced(bare[: line.start()]) else line[0]

        return self.template.sub(_HOLED_LINE, unless_nested).sub(_HOLED_TOKEN, _name_of_hole)

    @cached_property
    def kernels(self) -> list[tuple[str, int]]:
        """The name of each, and its offset in the file."""
        found = _DEFINITION.finditer(blanked(self.template.chars))
        return [
            (_HOLED_TOKEN.sub(_name_of_hole, each[1]), self.template.offsets[each.start(1)])
            for each in found
        ]

    @cached_property
    def literals(self) -> list[tuple[int, int]]:
        """The spans of those that it is made of."""
        return sorted({text.span for text in (self.value, *self.value.origins()) if text.span})

    @cached_property
    def has_holes(self) -> bool:
        return HOLE in blanked(self.template.chars)

    @property
    def is_as_written(self) -> bool:
        return self.is_built and not self.has_holes

    @cached_property
    def obstacle(self) -> str | None:
        """Why nothing that clang makes of it could be trusted."""
        code = blanked(self.template.chars)
        if _METAL.search(code):
            return "it is Metal"
        if templates.has_statements(code) or _HOLED_CONDITION.search(code):
            return "a template chooses its lines"
        if _HOLED_STATEMENT.search(code):
            return "the host fills in whole statements"
        if not (self.is_built or "#" in code or _is_balanced(code)):
            return "the string holds only part of it"
        return None


def programs_among(texts: Sequence[Text], built: Collection[Text]) -> list[Program]:
    """A string that goes into a longer one is not also read alone, unless it is built alone."""
    holding = [Program(text, text in built) for text in dict.fromkeys(texts) if _has_kernel(text)]
    values = {program.value for program in holding}
    parts = {p: [text for text in p.value.origins() if text in values] for p in holding}
    kept = [p for p in holding if p.is_built or not any(_quotes(p.value, t) for t in parts[p])]
    absorbed = {text for program in kept for text in parts[program]}
    distinct: dict[object, Program] = {}
    for program in sorted(kept, key=lambda each: not each.is_built):
        if program.is_built or program.value not in absorbed:
            distinct.setdefault((program.value.chars, *program.kernels), program)
    return sorted(distinct.values(), key=lambda each: (each.kernels[0][1], each.literals))


def are_one_program(elements: Sequence[Text]) -> bool:
    """Whether an array has the lines or parts of a program, rather than a table of several."""
    if not all(_is_balanced(blanked(element.chars)) for element in elements):
        return True
    names = [name for each in elements for name, _ in Program(each, False).kernels]
    return len(names) == len(set(names)) and all(_is_code(each.chars) for each in elements)


def variants_of(programs: Sequence[Program]) -> Iterator[str]:
    """Only a program that repeats a kernel's name needs one. It outlasts edits, for diffs."""
    seen: Counter[str] = Counter()
    for program in programs:
        names = {name for name, _ in program.kernels}
        number = max(seen[name] for name in names) + 1
        for name in names:
            seen[name] = number
        yield f"string {number}" if number > 1 else ""


def _has_kernel(text: Text) -> bool:
    return "kernel" in text.chars and bool(Program(text, False).kernels)


def _quotes(whole: Text, part: Text) -> bool:
    """As a message does: `"cannot build " + source`."""
    before, found, _ = whole.chars.partition(part.chars)
    return bool(found) and not _is_code(re.sub(_HOLE, "", before))


def _is_code(chars: str) -> bool:
    return not chars.strip() or bool(_CODE_MARK.search(chars))


def blanked(code: str) -> str:
    return _NOT_CODE.sub(lambda part: " " * len(part[0]), code)


def _is_balanced(code: str) -> bool:
    return code.count("{") == code.count("}") and code.count("(") == code.count(")")


def _name_of_hole(token: re.Match[str]) -> str:
    return "_".join(["HOLE", *re.findall(r"[A-Za-z0-9]+", token[0])])
