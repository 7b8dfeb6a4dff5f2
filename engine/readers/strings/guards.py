"""The macros that a host must define, in the text that it puts before a string, for each kernel."""

import re
from collections.abc import Iterator

from kernvet.engine.readers.strings.programs import KERNEL, blanked

_MOST_SETS = 4
_LINE = re.compile(
    rf"^[ \t]*#[ \t]*(?P<directive>if\w*|el\w+|endif|define)\b[ \t]*(?P<name>\w*)|{KERNEL.pattern}",
    re.MULTILINE,
)
_OF_DEVICES = ("cl_", "__")

Guards = dict[str, bool]
"""Whether each macro must be defined."""


def macro_sets(code: str) -> list[list[str]]:
    """A few that, between them, reach the kernels under `#ifdef` and `#ifndef`."""
    merged: list[Guards] = []
    for guards in _guards(blanked(code)):
        if any(guards.values()):
            fitting = (m for m in merged if all(m.get(n, on) == on for n, on in guards.items()))
            if into := next(fitting, None):
                into |= guards
            else:
                merged.append(guards)
    return [sorted(name for name, on in each.items() if on) for each in merged[:_MOST_SETS]]


def _guards(code: str) -> Iterator[Guards]:
    opened: list[Guards] = []
    own = set()
    for line in _LINE.finditer(code):
        directive, name = line["directive"], line["name"]
        if directive is None:
            yield {name: on for each in opened for name, on in each.items()}
        elif directive == "define":
            own.add(name)
        elif directive.startswith("if"):
            is_hosts = directive != "if" and name not in own and not name.startswith(_OF_DEVICES)
            opened.append({name: directive == "ifdef"} if is_hosts else {})
        elif opened:
            closed = opened.pop()
            if directive != "endif":
                opened.append({name: not on for name, on in closed.items()})
