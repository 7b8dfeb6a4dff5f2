"""What is known of a module while it is read: what each id means, and the facts so far."""

from bisect import bisect_right
from collections.abc import Iterable
from operator import itemgetter
from typing import Final

from kernvet.engine.ir.program import Function, Module, Place, Problem, Requirement, Unit, Variable
from kernvet.engine.ir.types import UNKNOWN_TYPE, Type
from kernvet.engine.readers.spirv.annotations import Annotations, names_and_attrs
from kernvet.engine.readers.spirv.forms import (
    Form,
    Shape,
    extended_form,
    form_of,
    shape_of,
    with_constants,
)
from kernvet.engine.readers.spirv.listing import Listing
from kernvet.engine.readers.spirv.types import VOID, opaque
from kernvet.engine.spirv.binary import Words
from kernvet.engine.spirv.capabilities import Need, of_narrow_use, of_narrow_variable

MOST_PROBLEMS: Final = 20
VARIABLES: Final = ("OpVariable", "OpUntypedVariableKHR")
EXTENDED: Final = ("OpExtInst", "OpExtInstWithForwardRefsKHR")


class Scope:
    def __init__(self, listing: Listing) -> None:
        self.listing = listing
        self.instructions = listing.instructions
        self.shapes: list[Shape] = [shape_of(words[0]) for words in self.instructions]
        self.module = Module("OpModule", listing.place(0), environment="requires")
        self.unit = Unit([self.module], problems=list(listing.problems))
        self.annotations = Annotations()
        self.definitions: dict[int, Words] = {}
        self.types: dict[int, Type] = {}
        self.constants: dict[int, Words] = {}
        """The values that are declared outside the functions."""
        self.integers: dict[int, int] = {}
        """The constants that no specialisation can change."""
        self.strings: dict[int, str] = {}
        """Those of `OpString`, and the names of imported instruction sets."""
        self.variables: dict[int, Variable] = {}
        self.functions: dict[int, Function] = {}
        self.unknown_declarations: list[int] = []
        """The indices of the unknown instructions outside the functions."""
        self.global_references: dict[int, list[int]] = {}
        """For a global, or a constant built on some: the ids in it that lead to globals."""
        self.narrow: dict[Type, tuple[Type, ...]] = {}
        """In a shader, the 8-bit and 16-bit numbers that a type is or holds, if any."""
        self._origins: list[tuple[int, str]] = []
        """The index of each `OpLine` or end of one, and the text that it adds to a label."""
        self._required: set[Need] = set()
        # Whatever was lost or not understood may have defined any id.
        self._is_complete = not listing.problems
        self._index()

    def _index(self) -> None:
        """Finds what defines each id, and replaces an instruction that is too short by `OpNop`."""
        definitions, shapes = self.definitions, self.shapes
        for index, words in enumerate(self.instructions):
            shape = shapes[index]
            if not shape.is_whole:
                self.report(f"{shape.name} has too few operands: the module is garbled", index)
                self.instructions[index] = (len(words) << 16, *words[1:])
                shapes[index] = shape_of(len(words) << 16)
                self._is_complete = False
            elif shape.result_at:
                id_ = words[shape.result_at]
                if id_ in definitions:
                    self.report(f"{self.listing.spelled(id_)} is defined twice", index)
                definitions[id_] = words
            elif not shape.is_known:
                self._is_complete = False

    def place(self, index: int, id_: int = 0) -> Place:
        origins = self._origins
        count = bisect_right(origins, index, key=itemgetter(0)) if origins else 0
        return self.listing.place(index, id_, origins[count - 1][1] if count else "")

    def locate(self, index: int, words: Words) -> None:
        """Follows an `OpLine`, or an instruction that ends its reach."""
        if shape_of(words[0]).name == "OpLine":
            self._origins.append((index, f" ({self.strings.get(words[1], '?')}:{words[2]})"))
        elif self._origins:
            self._origins.append((index, ""))

    def form(self, words: Words) -> Form:
        shape = shape_of(words[0])
        if shape.name in EXTENDED:
            return extended_form(shape.name, self.strings.get(words[3], "?"), words[4], len(words))
        form = form_of(words[0], words[shape.tail_at :])
        if not form.constants:
            return form
        stated = tuple(self.integers.get(words[at]) for at, _ in form.constants)
        return with_constants(words[0], words[shape.tail_at :], stated)

    def type_of(self, id_: int) -> Type | None:
        """`None` for a label, a function or the like, which is no value."""
        words = self.definitions.get(id_)
        if words is None:
            return UNKNOWN_TYPE
        return self.types.get(words[1], UNKNOWN_TYPE) if shape_of(words[0]).is_value else None

    def result_types(self, words: Words) -> tuple[Type, ...]:
        result = self.types.get(words[1], UNKNOWN_TYPE) if shape_of(words[0]).is_value else VOID
        return () if result is VOID else (result,)

    def operand_types(self, ids: Iterable[int]) -> tuple[Type, ...]:
        return tuple(filter(None, map(self.type_of, ids)))

    def report(self, message: str, index: int, function: Function | None = None) -> None:
        if len(self.unit.problems) < MOST_PROBLEMS:
            self.unit.problems.append(Problem(message, self.listing.place(index), function))

    def report_missing(self, message: str, index: int, function: Function | None = None) -> None:
        """Reports something absent, unless it may be in a part that was not understood."""
        if self._is_complete:
            self.report(message, index, function)

    def type(self, id_: int, index: int) -> Type:
        type_ = self.types.get(id_)
        if type_ is None:
            self.report_missing(
                f"{self.listing.spelled(id_)} is not a type declared before its use", index
            )
        return type_ or UNKNOWN_TYPE

    def require(self, needs: Iterable[Need], index: int, function: Function | None = None) -> None:
        """Only the first use of each thing is recorded."""
        for need in needs:
            if need not in self._required:
                self._required.add(need)
                if not need.is_waived(self.module.extensions):
                    at = self.shapes[index].result_at
                    place = self.place(index, self.instructions[index][at] if at else 0)
                    self.unit.requirements.append(
                        Requirement(need.what, need.capabilities, self.module, function, place)
                    )

    def use(self, types: Iterable[Type], index: int, function: Function | None = None) -> None:
        """Notes what a shader needs to have operands or constants of these types."""
        for number in [number for type_ in types for number in self.narrow.get(type_, ())]:
            self.require(of_narrow_use(self.shapes[index].name, number), index, function)

    def variable(self, index: int, words: Words, function: Function | None) -> None:
        """From an `OpVariable`, or from an untyped one, which states what it holds itself."""
        id_, op = words[2], self.shapes[index].name
        pointer = self.type(words[1], index)
        held = pointer.element
        if op != "OpVariable":
            held = self.type(words[4], index) if words[4:] else opaque("untyped")
        variable = self.variables[id_] = Variable(
            self.annotations.names.get(id_) or None,
            op,
            held or UNKNOWN_TYPE,
            pointer,
            self.module,
            function,
            self.place(index, id_),
            *names_and_attrs(self.annotations.of(id_)),
        )
        self.unit.variables.append(variable)
        for number in self.narrow.get(variable.type, ()):
            self.require(of_narrow_variable(pointer.storage_class, number), index, function)

    def globals_among(self, ids: Iterable[int]) -> list[Variable]:
        """The variables that these ids name, also through constants and initialisers."""
        found = set(self.global_references.keys() & ids)
        pending = list(found)
        while pending:
            inner = [id_ for id_ in self.global_references[pending.pop()] if id_ not in found]
            found.update(inner)
            pending += inner
        return [self.variables[id_] for id_ in sorted(found) if id_ in self.variables]
