"""A function's parameters, variables, calls and ops.

Instructions of one function that differ only in their ids and indices are one op, placed at the
first of them. Accesses through PhysicalStorageBuffer pointers stay apart, since each one states
its own alignment.
"""

from collections.abc import Iterator
from typing import Final

from kernvet.engine.ir.program import Call, Function, Op, Param
from kernvet.engine.ir.types import UNKNOWN_TYPE, Type
from kernvet.engine.readers.spirv.annotations import names_and_attrs, values_of
from kernvet.engine.readers.spirv.forms import (
    Form,
    extended_form,
    form_of,
    shape_of,
    with_constants,
)
from kernvet.engine.readers.spirv.scope import Scope
from kernvet.engine.readers.spirv.types import VOID
from kernvet.engine.spirv import capabilities
from kernvet.engine.spirv.binary import Words, spelled
from kernvet.engine.spirv.capabilities import Need

_STRUCTURAL: Final = frozenset(
    {"OpLabel", "OpLine", "OpNoLine", "OpNop", "OpFunctionParameter", "OpFunction", "OpFunctionEnd"}
)
_VARIABLES: Final = ("OpVariable", "OpUntypedVariableKHR")
_EXTENDED: Final = ("OpExtInst", "OpExtInstWithForwardRefsKHR")


class FunctionReader:
    def __init__(self, scope: Scope, start: int) -> None:
        self.scope, self.start = scope, start
        words = scope.instructions[start]
        self.id = words[2]
        self.params: list[Param] = []
        self.callees: list[tuple[Call, int]] = []
        self.function = self.declared(words)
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
        stop, used, seen = self.note_values(), set[int](), set[object]()
        instructions, shapes, type_of = scope.instructions, scope.shapes, scope.values.get
        for index in range(self.start + 1, stop):
            words, (name, _, _, result_at, tail_at) = instructions[index], shapes[index]
            if name in _STRUCTURAL:
                self.structural(index, words, name)
                continue
            if name in _EXTENDED:
                form = extended_form(name, scope.strings.get(words[3], "?"), words[4], len(words))
            else:
                form = form_of(words[0], words[tail_at:])
                if form.constants:
                    stated = tuple(scope.integers.get(words[at]) for at, _ in form.constants)
                    form = with_constants(words[0], words[tail_at:], stated)
            ids = [words[at] for at in form.ids]
            used.update(ids)
            if name in _VARIABLES:
                scope.variable(index, words, function)
                continue
            if name == "OpFunctionCall":
                self.callees.append((self.call(index, None, ids[1:]), ids[0]))
            key = form.key, result_at and words[1], *map(type_of, ids)
            if (key not in seen or not form.ids) and self.op(index, form, ids, key in seen):
                seen.add(key)
        function.globals = scope.globals_among(used)
        for id_ in sorted(used.difference(scope.definitions))[:1]:
            message = f"{scope.listing.spelled(id_)} is used in {function.name}, but never defined"
            scope.lacks(message, self.start, function)
        return stop

    def note_values(self) -> int:
        """Finds the function's end and types its values, which a phi may use before they stand."""
        scope = self.scope
        instructions, shapes = scope.instructions, scope.shapes
        values, types = scope.values, scope.types
        stop = len(shapes)
        for index in range(self.start + 1, stop):
            shape = shapes[index]
            if shape.name == "OpFunctionEnd":
                return index + 1
            if shape.name == "OpFunction":
                stop = index
                break
            if shape.result_at == 2:
                words = instructions[index]
                values[words[2]] = types.get(words[1]) or scope.type(words[1], index)
        if not scope.listing.problems:
            message = f"{self.function.name} has no OpFunctionEnd: the module is truncated"
            scope.report(message, self.start, self.function)
        return stop

    def structural(self, index: int, words: Words, name: str) -> None:
        if name == "OpLabel":
            self.function.has_body = True
        elif name == "OpFunctionParameter":
            self.params.append(self.param(index, words[2]))
        elif name == "OpLine":
            self.scope.locate(words)
        else:
            self.scope.origin = ""

    def param(self, index: int, id_: int) -> Param:
        scope = self.scope
        type_, decorations = scope.values[id_], scope.annotations.of(id_)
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
        scope, id_ = self.scope, self.scope.instructions[index][2]
        types = tuple(scope.values.get(arg, UNKNOWN_TYPE) for arg in args)
        results = () if scope.values[id_] is VOID else (scope.values[id_],)
        call = Call(name, scope.module, self.function, scope.place(index, id_), types, results)
        scope.unit.calls.append(call)
        return call

    def op(self, index: int, form: Form, ids: list[int], is_repeat: bool) -> bool:
        """Tells whether the op also stands for later instructions like it."""
        scope, shape = self.scope, self.scope.shapes[index]
        if is_repeat and shape.is_known:
            return True
        id_ = scope.instructions[index][shape.result_at] if shape.result_at else 0
        result = scope.values.get(id_, VOID)
        results = () if result is VOID else (result,)
        operands = tuple(self.operand_types(ids))
        is_physical = bool(operands) and operands[0].storage_class == "PhysicalStorageBuffer"
        stands_alone = is_physical and form.name in ("OpLoad", "OpStore")
        place = scope.place(index, id_)
        if stands_alone and not id_ and place.label:
            place = place._replace(label=f"{scope.listing.spelled(ids[0])} at {place.label}")
        scope.unit.ops.append(
            Op(
                form.name if shape.is_known else scope.listing.name(index),
                place,
                scope.module,
                self.function,
                None,
                form.attrs,
                tuple(dict.fromkeys(results + operands)),
                operands,
                results,
                results,
                understood=shape.is_known,
            )
        )
        if form.needs:
            scope.require(form.needs, index, self.function)
        if result.storage_class:
            needs = capabilities.of_pointer_result(form.name, result, scope.module.capabilities)
            scope.require(needs, index, self.function)
        if scope.narrow:
            scope.use(operands, index, self.function)
        if form.name.startswith(("OpAtomic", "OpImage")):
            scope.require(self.needs_of_access(form.name, ids, operands), index, self.function)
        elif form.attrs.get("set") == "OpenCL.std":
            self.call(index, form.attrs["instruction"], ids)
        return not stands_alone

    def operand_types(self, ids: list[int]) -> Iterator[Type]:
        """Labels, functions and the like are not values."""
        for id_ in ids:
            if type_ := self.scope.values.get(id_):
                yield type_
            elif id_ not in self.scope.definitions:
                yield UNKNOWN_TYPE

    def needs_of_access(
        self, name: str, ids: list[int], operands: tuple[Type, ...]
    ) -> Iterator[Need]:
        if name.startswith("OpAtomic") and operands and operands[0].element:
            yield from capabilities.of_atomic(name, operands[0].element)
        elif name in capabilities.IMAGE_ACCESSES:
            value = self.scope.definitions.get(ids[0], (0, 0))
            image = self.scope.definitions.get(value[1], (0,))
            if shape_of(image[0]).name == "OpTypeImage" and image[7] == 2:
                traits = bool(image[5]), bool(image[6]), bool(image[8])
                yield from capabilities.of_storage_image(name, spelled("Dim", image[3]), *traits)
