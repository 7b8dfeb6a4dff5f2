"""Reads a module's instructions in order, then resolves what may be named before it stands."""

from kernvet.engine.ir.program import Unit
from kernvet.engine.readers.spirv.annotations import MOST_DECORATIONS
from kernvet.engine.readers.spirv.bodies import SpirvBodies
from kernvet.engine.readers.spirv.declarations import Declarations
from kernvet.engine.readers.spirv.entry_points import EntryPoints
from kernvet.engine.readers.spirv.functions import FunctionReader
from kernvet.engine.readers.spirv.listing import Listing
from kernvet.engine.readers.spirv.scope import Scope


def facts_of(listing: Listing) -> Unit:
    if not listing.instructions:
        return Unit(problems=listing.problems)
    scope = Scope(listing)
    entry_points = EntryPoints(scope)
    readers = _read(scope, Declarations(scope, entry_points))
    calls = [(call, id_) for reader in readers for call, id_ in reader.callees]
    for call, id_ in calls:
        call.declaration = scope.functions.get(id_)
    entry_points.describe({reader.id: reader for reader in readers})
    for call, id_ in calls:
        call.name = call.declaration.name if call.declaration else listing.spelled(id_)
    _report_losses(scope)
    scope.unit.bodies = SpirvBodies(scope, readers, entry_points.aliases)
    return scope.unit


def _read(scope: Scope, declarations: Declarations) -> list[FunctionReader]:
    readers: list[FunctionReader] = []
    index, shapes = 0, scope.shapes
    while index < len(shapes):
        if shapes[index].name == "OpFunction":
            readers.append(FunctionReader(scope, index))
            index = readers[-1].read()
        else:
            declarations.add(index)
            index += 1
    return readers


def _report_losses(scope: Scope) -> None:
    if scope.annotations.overflowed:
        scope.report(f"an id has more than {MOST_DECORATIONS} decorations", 0)
    if "memory_model" not in scope.module.attrs and not scope.unit.problems:
        scope.report("the module has no OpMemoryModel: it is truncated or only a fragment", 0)
