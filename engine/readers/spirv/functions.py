"""What a function declares and uses: its parameters, variables, calls, globals and needs."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Final

from kernvet.engine.ir.program import Call, Function, Param
from kernvet.engine.ir.types import UNKNOWN_TYPE
from kernvet.engine.readers.spirv.annotations import names_and_attrs, values_of
from kernvet.engine.readers.spirv.forms import CACHED, form_of, shape_of
from kernvet.engine.readers.spirv.scope import EXTENDED, VARIABLES, Scope
from kernvet.engine.readers.spirv.types import VOID
from kernvet.engine.spirv import capabilities
from kernvet.engine.spirv.binary import Words, spelled
from kernvet.engine.spirv.capabilities import Need

STRUCTURAL: Final = frozenset(
    {"OpLabel", "OpLine", "OpNoLine", "OpNop", "OpFunctionParameter", "OpFunction", "OpFunctionEnd"}
)
_NOTABLE: Final = STRUCTURAL | {
    *(*VARIABLES, *EXTENDED, *capabilities.IMAGE_ACCESSES, "OpFunctionCall")
}


class FunctionReader:
    def __init__(self, scope: Scope, start: int) -> None:
        self.scope, self.start = scope, start
        words = scope.instructions[start]
        self.id = words[2]
        self.params: list[Param] = []
        self.param_ids: list[int] = []
        self.span = range(start + 1, len(scope.shapes))
        """The indices of its instructions."""
        self.callees: list[tuple[Call, int]] = []
        self.function = scope.functions[self.id] = self.declared(words)
        scope.unit.functions.append(self.function)

    def declared(self, words: Words) -> Function:
        scope = self.scope
        decorations = scope.annotations.of(self.id)
        linkage = values_of(decorations, "LinkageAttributes")
        # An id would not do as a name: it differs between a text and its binary.
        unnamed = f"function#{len(scope.unit.functions)}"
        name = str(linkage[0]) if linkage else scope.annotations.names.get(self.id)
        result = scope.type(words[1], self.start)
        form = form_of(words[0], words[3:4])
        scope.require(form.needs, self.start)
        return Function(
            name or unnamed,
            "OpFunction",
            scope.module,
            scope.place(self.start, self.id),
            self.params,
            () if result is VOID else (result,),
            form.attrs | names_and_attrs(decorations)[1],
            has_body=False,
            exported=bool(linkage),
        )

    def read(self) -> int:
        """Gives the index of the instruction that follows the function."""
        scope, function = self.scope, self.function
        used = self.scan()
        function.globals = scope.globals_among(used)
        if undefined := used.difference(scope.definitions):
            id_ = scope.listing.spelled(min(undefined))
            scope.report_missing(
                f"{id_} is used in {function.name}, but never defined", self.start, function
            )
        last = scope.shapes[self.span.stop - 1]
        if last.name != "OpFunctionEnd" and not scope.listing.problems:
            message = f"{function.name} has no OpFunctionEnd: the module is truncated"
            scope.report(message, self.start, function)
        return self.span.stop

    def scan(self) -> set[int]:
        """Finds the function's end, and gives the ids that it uses."""
        scope, used = self.scope, list[int]()
        instructions, shapes, types = scope.instructions, scope.shapes, scope.types
        for index in self.span:
            words, shape = instructions[index], shapes[index]
            if shape.is_value:
                result = types.get(words[1]) or scope.type(words[1], index)
                if result.storage_class:
                    declared = scope.module.capabilities
                    needs = capabilities.of_pointer_result(shape.name, result, declared)
                    scope.require(needs, index, self.function)
            ids = _plain_ids(words[0])
            if ids is not None and not scope.narrow:
                used += words[ids]
            elif shape.name not in STRUCTURAL:
                used += self.instruction(index, words)
            elif shape.name == "OpFunction":
                self.span = range(self.span.start, index)
                break
            else:
                self.structural(index, words, shape.name)
                if shape.name == "OpFunctionEnd":
                    self.span = range(self.span.start, index + 1)
                    break
        return set(used)

    def structural(self, index: int, words: Words, name: str) -> None:
        if name == "OpLabel":
            self.function.has_body = True
        elif name == "OpFunctionParameter":
            self.params.append(self.param(index, words))
            self.param_ids.append(words[2])
        else:
            self.scope.locate(index, words)

    def instruction(self, index: int, words: Words) -> list[int]:
        """Gives the ids that it uses."""
        scope, function = self.scope, self.function
        form = scope.form(words)
        ids = [words[at] for at in form.ids]
        if form.name in VARIABLES:
            scope.variable(index, words, function)
            return ids
        if form.needs:
            scope.require(form.needs, index, function)
        if scope.narrow:
            scope.use(scope.operand_types(ids), index, function)
        if form.name == "OpFunctionCall":
            self.callees.append((self.call(index, None, ids[1:]), ids[0]))
        elif form.name.startswith(("OpAtomic", *capabilities.IMAGE_ACCESSES)):
            scope.require(self.needs_of_access(form.name, ids[0]), index, function)
        elif form.attrs.get("set") == "OpenCL.std":
            self.call(index, form.attrs["instruction"], ids)
        return ids

    def param(self, index: int, words: Words) -> Param:
        scope, id_ = self.scope, words[2]
        type_, decorations = scope.types.get(words[1], UNKNOWN_TYPE), scope.annotations.of(id_)
        names, attrs = names_and_attrs(decorations)
        marks = values_of(decorations, "FuncParamAttr")
        return Param(
            type_,
            scope.place(index, id_),
            type_.spelling,
            scope.annotations.names.get(id_) or None,
            attrs,
            names,
            ("restrict",) if "NoAlias" in marks else (),
            by_value="ByVal" in marks and type_.kind == "pointer",
        )

    def call(self, index: int, name: str | None, args: list[int]) -> Call:
        scope, words = self.scope, self.scope.instructions[index]
        types = tuple(scope.type_of(arg) or UNKNOWN_TYPE for arg in args)
        place = scope.place(index, words[2])
        call = Call(name, scope.module, self.function, place, types, scope.result_types(words))
        scope.unit.calls.append(call)
        return call

    def needs_of_access(self, name: str, target: int) -> Iterator[Need]:
        scope = self.scope
        if name in capabilities.IMAGE_ACCESSES:
            image = scope.definitions.get(scope.definitions.get(target, (0, 0))[1], (0,))
            if shape_of(image[0]).name == "OpTypeImage" and image[7] == 2:
                traits = bool(image[5]), bool(image[6]), bool(image[8])
                yield from capabilities.of_storage_image(name, spelled("Dim", image[3]), *traits)
        elif (pointer := scope.type_of(target)) and pointer.element:
            yield from capabilities.of_atomic(name, pointer.element)


@lru_cache(CACHED)
def _plain_ids(first: int) -> slice | None:
    """Where the ids stand in an instruction of which nothing else matters here. Most are such."""
    shape = shape_of(first)
    if shape.may_need or shape.name in _NOTABLE:
        return None
    ids = form_of(first, ()).ids
    start = ids[0] if ids else 0
    return (
        slice(start, start + len(ids)) if all(at == start + n for n, at in enumerate(ids)) else None
    )
