"""The comments that speak to kernvet about a program: those in its string, and those beside it."""

from dataclasses import replace

from kernvet.engine.ir.program import Directive
from kernvet.engine.readers.directives import find_directives
from kernvet.engine.readers.source import Lines, Source
from kernvet.engine.readers.strings.programs import Program


def directives_of(program: Program, source: Source, language: str) -> list[Directive]:
    """A host's comment on a line that only opens or closes the string applies to all of it."""
    if b"kernvet" not in source.data:
        return []
    file = source.text()
    laid_out = _laid_out(program, file)
    found = find_directives("opencl-c", replace(source, data=laid_out.encode()), ())
    inside = {directive.place for directive in found}
    lines = [n for n, line in enumerate(laid_out.split("\n"), 1) if line.strip()]
    edges = _edges(program, file) - {*lines}
    for directive in find_directives(language, source, ()):
        if directive.applies_to in edges:
            found += (replace(directive, applies_to=line) for line in lines)
        elif directive.applies_to in lines and directive.place not in inside:
            found.append(directive)
    return found


def _laid_out(program: Program, file: str) -> str:
    """The file with blanks for all but the program, so that lines mean what a reader sees."""
    chars = ["\n" if char == "\n" else " " for char in file]
    for char, offset in zip(program.value.chars, program.value.offsets, strict=True):
        if char == file[offset]:
            chars[offset] = char
    return "".join(chars)


def _edges(program: Program, file: str) -> set[int | None]:
    """The lines of what stands just before the first literal, and of the outermost quotes."""
    if not program.literals:
        return set()
    start, end = program.literals[0][0], program.literals[-1][1]
    lines = Lines(file)
    before = max(len(file[:start].rstrip()) - 1, 0)
    return {lines.place(offset).line for offset in (before, start, end - 1)}
