"""clang's warnings, apart from those that may follow from an error or a stand-in."""

from collections.abc import Iterator, Sequence
from typing import Final

from kernvet.engine.ir.attributes import abridged
from kernvet.engine.ir.program import CompilerWarning, Unit
from kernvet.engine.readers.opencl_c import libclang as clang
from kernvet.engine.readers.opencl_c.assumptions import Assumptions
from kernvet.engine.readers.opencl_c.errors import warnings_of
from kernvet.engine.readers.opencl_c.problems import function_around
from kernvet.engine.readers.opencl_c.translation import Translation, is_in_clangs_file

_MOST_WARNINGS: Final = 1000


def read_warnings(
    translation: Translation, functions: Sequence[clang.Cursor], unit: Unit, assumed: Assumptions
) -> list[CompilerWarning]:
    """`functions` has every declaration of a function, in source order."""
    found = {(w.place, w.option): w for w in _warnings(translation, functions, unit, assumed)}
    return list(found.values())[:_MOST_WARNINGS]


def _warnings(
    translation: Translation, functions: Sequence[clang.Cursor], unit: Unit, assumed: Assumptions
) -> Iterator[CompilerWarning]:
    by_place = {function.place: function for function in unit.functions}
    damaged = {_key(function_around(error.location, functions)) for error in translation.errors}
    is_sound: dict[int | None, bool] = {}
    for option, message, location in warnings_of(translation.handle):
        place = translation.place(location)
        if None in damaged or not place.line or is_in_clangs_file(location):
            continue
        cursor = function_around(location, functions)
        if cursor and cursor.declaration not in is_sound:
            is_sound[cursor.declaration] = not (
                cursor.declaration in damaged or assumed.within(cursor)
            )
        if is_sound[cursor.declaration] if cursor else not assumed.names:
            function = by_place.get(translation.place_of(cursor)) if cursor else None
            yield CompilerWarning(option, abridged(message), place, function)


def _key(function: clang.Cursor | None) -> int | None:
    return function.declaration if function else None
