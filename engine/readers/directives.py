"""Finds the comments that speak to kernvet, in each text format's own syntax."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from kernvet.engine.ir.program import Directive, Place
from kernvet.engine.readers.source import Lines, Source
from kernvet.engine.trust import objection_to

_LINE_STRING = r'"(?:[^"\\\n]|\\.)*+"?'
_BLOCK_COMMENT = r"/\*.*?(?:\*/|\Z)"
_RAW_STRING = r'R"(?P<tag>[^\s()\\]*)\(.*?\)(?P=tag)"'
_C_LITERAL = rf"{_LINE_STRING}|'(?:[^'\\\n]|\\.){{1,8}}'"
_C_COMMENT = rf"//(?:\\\r?\n|[^\n])*+|{_BLOCK_COMMENT}"
_MLIR = _LINE_STRING, r"//[^\n]*"
_C_FORMATS = ("opencl-c", "cuda", "hip")
_STRINGS_AND_COMMENTS = {
    "mlir": _MLIR,
    "cir": _MLIR,
    **dict.fromkeys(_C_FORMATS, (_C_LITERAL, _C_COMMENT)),
    "c": (rf"{_RAW_STRING}|{_C_LITERAL}", _C_COMMENT),
    "python": (r"""(?P<quote>'''|\"\"\"|'|")(?:\\.|(?!(?P=quote)).)*+(?P=quote)""", r"#[^\n]*"),
    "llvm-ir": (r'"[^"]*+"?', rf";[^\n]*|{_BLOCK_COMMENT}"),
    "spirv": (r'"(?:[^"\\]|\\.)*+"?', r";[^\n]*"),
}
_OPENING = r"(?<![\w-])kernvet(?:-expect)?:"
_DIRECTIVE = re.compile(rf"{_OPENING}(?:(?!{_OPENING}|\*/)[^\n])*+")
_PARENTHESES = r"\((?:[^()]|\((?:[^()]|\((?:[^()]|\([^()]*+\))*+\))*+\))*+\)"
_BEFORE_NAME = re.compile(
    rf"(?:\s*(?:(?:(?:__)?kernel|__global__|void|static|inline)\b|__(?:attribute|launch_bounds)__\s*{_PARENTHESES}))*+\s*"
)
"""A finding about a C function stands on its name, which these may push to a later line."""
_SPIRV_MAGIC = (b"\x03\x02\x23\x07", b"\x07\x23\x02\x03")


def find_directives(format_: str, source: Source, includes: Sequence[str]) -> list[Directive]:
    directives = _directives(format_, source, None)
    for header in includes:
        # The reader has reported a header that it needed and could not open.
        with suppress(OSError):
            if (path := Path(header)) != source.path and path.is_file():
                data = path.read_bytes()
                if b"kernvet" in data and not objection_to(path, source.path, source.build.folders):
                    directives += _directives(format_, Source(path, data), header)
    return directives


def _directives(format_: str, source: Source, header: str | None) -> list[Directive]:
    if b"kernvet" not in source.data or source.data.startswith(_SPIRV_MAGIC):
        return []
    text = source.text()
    lines, code_line = Lines(text), None
    found: list[Directive] = []
    waiting: list[Directive] = []
    for code_start, start, end in _comments(format_, text):
        code = text[code_start:start]
        if code.strip():
            first = lines.place(code_start + _lead_in(format_, code)).line
            for directive in waiting:
                directive.applies_to = first or directive.applies_to
            waiting.clear()
            code_line = lines.place(code_start + len(code.rstrip()) - 1).line
        follows_code = lines.place(start).line == code_line
        for match in _DIRECTIVE.finditer(text, start, end):
            line, column, *_ = lines.place(match.start())
            applies_to = (code_line if follows_code else line) or 1
            directive = Directive(
                match[0].rstrip(" \t\r/;"), Place(line, column, header), applies_to
            )
            if not follows_code:
                waiting.append(directive)
            found.append(directive)
    return found


def _lead_in(format_: str, code: str) -> int:
    match = _BEFORE_NAME.match(code) if format_ in _C_FORMATS else None
    return match.end() if match and match.end() < len(code) else len(code) - len(code.lstrip())


def _comments(format_: str, text: str) -> Iterator[tuple[int, int, int]]:
    """Where the code before each comment starts, and the comment's span. The last one is empty."""
    strings, comments = _STRINGS_AND_COMMENTS[format_]
    code_start = 0
    for match in re.finditer(rf"{strings}|(?P<comment>{comments}|\Z)", text, re.DOTALL):
        if match["comment"] is not None:
            yield code_start, *match.span()
            code_start = match.end()
