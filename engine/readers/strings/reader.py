"""Has the reader of OpenCL C read one program of a file, and moves its places into that file."""

from collections.abc import Iterator
from dataclasses import fields, replace

from kernvet.engine.ir.program import Module, Place, Problem, Unit
from kernvet.engine.readers import opencl_c
from kernvet.engine.readers.directives import find_directives
from kernvet.engine.readers.source import Source
from kernvet.engine.readers.strings import LANGUAGES, programs_in
from kernvet.engine.readers.strings.comments import directives_of
from kernvet.engine.readers.strings.places import MovedBodies, Places
from kernvet.engine.readers.strings.programs import Program


def read(source: Source, index: int) -> Unit:
    programs = programs_in(source.path.suffix, source.data)
    if index >= len(programs):
        return Unit(problems=[Problem("the file changed while it was read", Place())])
    program, file = programs[index], source.text()
    places = Places(file, program.code)
    if program.obstacle:
        module = Module("cl.program", places.at(program.kernels[0][1]))
        unit = Unit([module], problems=list(_unread(program, program.obstacle, places)))
    else:
        unit = _compiled(replace(source, data=program.code.chars.encode()), places)
        unit.problems += list(_problems(program, unit, places))
    of_headers = find_directives("opencl-c", replace(source, data=b""), unit.includes)
    language = LANGUAGES[source.path.suffix.lower()]
    unit.directives = [*directives_of(program, source, language), *of_headers]
    return unit


def _compiled(source: Source, places: Places) -> Unit:
    unit = opencl_c.read(source)
    lists = [getattr(unit, field.name) for field in fields(unit)]
    lists += [list(function.params) for function in unit.functions]
    records = {id(record): record for each in lists if isinstance(each, list) for record in each}
    for record in records.values():
        if hasattr(record, "place"):
            record.place = places.moved(record.place)
    unit.bodies = unit.bodies and MovedBodies(unit.bodies, places)
    return unit


def _unread(program: Program, reason: str, places: Places) -> Iterator[Problem]:
    for name, offset in program.kernels:
        yield Problem(reason, places.at(offset), cause="unread-string", subject=name)


def _problems(program: Program, unit: Unit, places: Places) -> Iterator[Problem]:
    """Why the device may be given another text than clang was."""
    place = places.at(program.kernels[0][1])
    if program.has_holes:
        yield Problem("the host fills in parts of it", place, cause="template")
    elif not program.is_built:
        yield Problem("the host is not seen to build it as it is", place, cause="fragment")
    elif any(problem.cause == "missing-header" for problem in unit.problems):
        yield Problem("its headers lie where the host looks for them", place, cause="fragment")
