"""Turns clang's errors into problems, each with its function and parameter."""

from bisect import bisect_left
from collections.abc import Sequence

from kernvet.engine.ir.attributes import abridged
from kernvet.engine.ir.program import Problem
from kernvet.engine.readers.opencl_c import libclang as clang
from kernvet.engine.readers.opencl_c.declarations import Declarations
from kernvet.engine.readers.opencl_c.errors import Error
from kernvet.engine.readers.opencl_c.libclang import Cursor, Location


def read_problems(functions: Sequence[Cursor], declarations: Declarations) -> list[Problem]:
    """`functions` has every declaration of a function, in source order."""
    problems: dict[object, Problem] = {}
    for error in declarations.translation.errors:
        problem = _problem(error, functions, declarations)
        # An undefined name is an error at each use, and a function may have hundreds.
        key = (problem.subject, problem.function, problem.param) if problem.cause else problem
        problems.setdefault(key, problem)
    return list(problems.values())


def _problem(error: Error, functions: Sequence[Cursor], declarations: Declarations) -> Problem:
    place = declarations.translation.place(error.location)
    problem = Problem(abridged(error.message), place, None, None, error.cause, error.subject)
    if place.line and (cursor := function_around(error.location, functions)):
        function = problem.function = declarations.function(cursor)
        if clang.is_before(clang.location(cursor), error.location):
            # What is wrong with a parameter is reported at its name, or in the type before it.
            names = map(clang.location, clang.arguments(cursor))
            pairs = zip(function.params, names, strict=False)
            problem.param = next(
                (param for param, name in pairs if not clang.is_before(name, error.location)), None
            )
    return problem


def function_around(location: Location, functions: Sequence[Cursor]) -> Cursor | None:
    def starts_later(function: Cursor) -> bool:
        return clang.is_before(location, clang.start(clang.extent(function)))

    index = bisect_left(functions, True, key=starts_later)
    if not index:
        return None
    end = clang.end(clang.extent(functions[index - 1]))
    return functions[index - 1] if clang.is_before(location, end) else None
