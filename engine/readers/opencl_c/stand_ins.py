"""What may stand in for a name that nothing defines, going by how the name is used."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Final, NamedTuple

from kernvet.engine.readers.c_text import uncommented, words_in
from kernvet.engine.readers.opencl_c import libclang as clang
from kernvet.engine.readers.opencl_c.errors import Error
from kernvet.engine.readers.opencl_c.reserved import is_reserved
from kernvet.engine.readers.opencl_c.translation import Translation
from kernvet.engine.readers.opencl_c.usage import Usage

HEADER: Final = str(clang.HEADERS / "kernvet-stand-ins.h")
"""It exists only in memory."""

_NUMBERS = ("16", "1", "256")
_TYPES = ("float", "int", "float2", "uint4")
_CALLS = ("(__VA_ARGS__)", "((void)(__VA_ARGS__), 1)", "1")
_SWIZZLE = re.compile(r"[xyzw]{1,4}|[sS][0-9a-fA-F]{1,16}|lo|hi|even|odd")
_MEANINGFUL = re.compile(r"KERNEL|GLOBAL|LOCAL|SHARED|CONSTANT|SPACE", re.IGNORECASE)
"""Without such a specifier the code would compile, and mean something else."""
_ARRAY_BEFORE = re.compile(rb"\w\s+\w+\[\w*\]\s*=\Z")
_LONGEST_STATEMENT = 400
_FIRST_LABEL = 1000
_INTEGRAL = re.compile(r"int|ind|idx|dim|size|len")
_OF_PARAMETER = re.compile(r"kernel param|arguments to kernel|^parameter |function parameter")
_NEGATED = re.compile(r"`#\s*(?:ifndef|if\s*!)")


class StandIn(NamedTuple):
    name: str
    definitions: tuple[str, ...]
    """Lines of code. The first holds, and the others are yet to be tried."""
    is_type: bool = False

    @property
    def definition(self) -> str:
        return self.definitions[0]


def macro(name: str, values: Iterable[str], params: str = "", is_type: bool = False) -> StandIn:
    lines = (f"#define {name}{params} {value}".strip() for value in values)
    return StandIn(name, tuple(dict.fromkeys(lines)), is_type)


def quoter(name: str) -> StandIn:
    """It expands its argument, and then puts it in quotes."""
    return StandIn(name, (f"#define {name}(x) {name}_QUOTED(x)\n#define {name}_QUOTED(x) #x",))


def header_text(stand_ins: Iterable[StandIn]) -> bytes:
    lines = ["#pragma clang system_header", *(each.definition for each in stand_ins), ""]
    return "\n".join(lines).encode()


def undefined_names(errors: Iterable[Error]) -> dict[str, list[Error]]:
    """Those that a host may define."""
    found: dict[str, list[Error]] = {}
    for error in errors:
        if error.cause == "undefined-name" and error.subject:
            found.setdefault(error.subject, []).append(error)
    return {name: some for name, some in found.items() if name.isascii() and not is_reserved(name)}


def is_type(name: str, errors: Sequence[Error], usage: Usage) -> bool:
    return any(e.message.startswith("unknown type") for e in errors) or usage.is_type(name)


def proposals(translation: Translation, usage: Usage, is_template: bool) -> list[StandIn]:
    """A value in small letters is a forgotten variable, unless the file lacks other names too."""
    missing = undefined_names(translation.errors)
    found = {
        name: each
        for index, (name, errors) in enumerate(missing.items())
        for each in _proposal(name, errors, usage, index)
    }
    if not is_template and all(is_like_variable(name, missing[name], usage) for name in found):
        return []
    return [each for name, each in found.items() if not _may_follow(name, found, usage)]


def is_like_variable(name: str, errors: Sequence[Error], usage: Usage) -> bool:
    return name[0].islower() and not (
        usage.is_from_host(name) or is_type(name, errors, usage) or usage.is_called(name)
    )


def _may_follow(name: str, found: Mapping[str, StandIn], usage: Usage) -> bool:
    """Whether it may be undefined only because another is, and so can wait for the next parse."""
    conditions = (each for some in usage.conditions_of_definition(name) for each in some)
    tested = words_in(" ".join(conditions).encode())
    is_pasted = not any(usage.after(name, b""))
    return any(
        other.name in tested
        or (is_pasted and other.name in name)
        or (other.is_type and name in usage.variables_of(other.name))
        for other in found.values()
        if other.name != name
    )


def is_mistake(name: str, errors: Sequence[Error], usage: Usage) -> bool:
    """No setting would mend it: it is misspelt, used too early, doubled, or starts a string."""
    return not usage.is_from_host(name) and (
        usage.is_misspelt(name, is_type(name, errors, usage))
        or (usage.is_defined(name) and not errors[0].is_misread)
        or any(usage.after(name, rb'(?:"|[ \t]+%s\b)' % name.encode()))
    )


def _proposal(name: str, errors: Sequence[Error], usage: Usage, index: int) -> list[StandIn]:
    if is_mistake(name, errors, usage):
        return []
    if is_type(name, errors, usage):
        return _specifier(name, usage) if usage.is_specifier(name) else [_type(name, usage)]
    if errors[0].is_misread:
        return _attribute(name, usage)
    if usage.is_called(name):
        return [macro(name, ["1"] if any(usage.after(name, rb"\s*\(\s*\)")) else _CALLS, "(...)")]
    return [] if usage.is_variable(name) else [_value(name, usage, index)]


def _attribute(name: str, usage: Usage) -> list[StandIn]:
    if any(usage.after(name, rb"\([^()]*\)\s*(?:__)?(?:kernel|attribute)")):
        return [macro(name, [""], "(...)")]
    return []


def _specifier(name: str, usage: Usage) -> list[StandIn]:
    return [macro(name, [""])] if usage.starts_lines(name) and not _MEANINGFUL.search(name) else []


def _type(name: str, usage: Usage) -> StandIn:
    members = usage.members_of(name)
    fields = [
        member for member, is_array in members.items() if is_array or not _SWIZZLE.fullmatch(member)
    ]
    vectors = [f"{lane}{lanes}" for lanes in (2, 4, 16) for lane in ("float", "uint")]
    if not members and _INTEGRAL.search(name):
        return macro(name, ["int", *_TYPES], is_type=True)
    if not fields:
        return macro(name, [*vectors, *_TYPES] if members else _TYPES, is_type=True)
    bodies = (
        " ".join(f"{type_} {member}{'[16]' * is_array};" for member, is_array in members.items())
        for type_ in ("int", "float")
    )
    structs = (f"typedef struct {{ {body} }} {name};" for body in bodies)
    return StandIn(name, (*structs, *macro(name, _TYPES).definitions), is_type=True)


def _value(name: str, usage: Usage, index: int = 0) -> StandIn:
    """`index` keeps the labels of a `switch` apart."""
    contexts = [usage.before(use) for use in usage.after(name, b"")]
    if any(_ARRAY_BEFORE.search(text) for text in contexts):
        return macro(name, ["{0}"])
    if any(text.endswith(b"case") for text in contexts):
        return macro(name, [str(_FIRST_LABEL + index)])
    if any(usage.after(name, rb"\s*\[")):
        return macro(name, ["((constant int *)0)", "((constant float2 *)0)"])
    if contexts and all(text.endswith((b";", b"{", b"}")) for text in contexts):
        return macro(name, ["", *_NUMBERS])
    return macro(name, [*usage.compared_with(name)[:3], *_NUMBERS])


def switches(conditions: Sequence[str], usage: Usage) -> list[StandIn]:
    """For the macros that only a host can define, and that keep a branch from being compiled."""
    tests = " ".join(each.partition(" of ")[0] for each in conditions if not _NEGATED.match(each))
    return [
        macro(name, [*re.findall(rf"\b{name} *== *(\w+)", tests), "1"])
        for name in _free([tests], usage)
    ]


def demanded(translation: Translation, usage: Usage) -> Iterator[StandIn]:
    """The macros whose absence leads to an `#error`."""
    for error in translation.errors:
        if is_directive(error, translation):
            innermost = usage.conditions_around(error.location)[-1:]
            yield from (_value(name, usage) for name in _free(innermost, usage))


def is_directive(error: Error, translation: Translation) -> bool:
    return any(text.startswith(b"error", at) for text, at in translation.texts_at(error.location))


def _free(conditions: Iterable[str], usage: Usage) -> list[str]:
    text = re.sub(r"`#\s*\w+|` of", " ", " ".join(conditions))
    return sorted(filter(usage.is_free, words_in(text.encode())))


def suspects(
    error: Error, translation: Translation, stand_ins: Sequence[StandIn], usage: Usage
) -> list[StandIn]:
    """Those that an error may be about: its statement names them, or a variable of their type."""
    words = words_at(error, translation, usage)
    return [
        each
        for each in stand_ins
        if each.name in words
        or (each.is_type and not words.isdisjoint(usage.variables_of(each.name)))
    ]


def words_at(error: Error, translation: Translation, usage: Usage) -> set[str]:
    """Those of its statement or parameter, or of the conditions that led to an `#error`."""
    marks = b",(" if _OF_PARAMETER.search(error.message) else b";{}"
    lines = [
        _piece(text, offset, marks) for text, offset in [*translation.texts_at(error.location)][:1]
    ]
    if is_directive(error, translation):
        lines = [condition.encode() for condition in usage.conditions_around(error.location)]
    return usage.expanded(words_in(b" ".join(lines)))


def _piece(text: bytes, offset: int, marks: bytes) -> bytes:
    """From the last of the marks, to the next one or to the end of the line."""
    code = uncommented(text)
    start = max(code.rfind(mark, max(0, offset - _LONGEST_STATEMENT), offset) for mark in marks)
    ends = (code.find(mark, offset, offset + _LONGEST_STATEMENT) for mark in marks + b"\n")
    end = min((end for end in ends if end >= 0), default=offset + _LONGEST_STATEMENT)
    return code[max(start, offset - _LONGEST_STATEMENT, 0) : end]
