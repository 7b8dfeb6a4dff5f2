"""The rows that are made only when a rule asks for them: ops, and what the analysis finds."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain
from operator import attrgetter
from typing import TYPE_CHECKING, Any

from kernvet.engine.ir.program import Op, Param, Variable
from kernvet.engine.ir.types import LARGEST, UNKNOWN, Type
from kernvet.engine.store.columns import Columns
from kernvet.engine.store.rows import Numbered, Reading
from kernvet.schema.model import ValueType
from kernvet.schema.tables import KINDS_OF_ROW, stored_fields

if TYPE_CHECKING:
    from kernvet.engine.analysis import Analysis

_RECORDS = {"param": Param, "variable": Variable}


class Facts:
    """Of one unit, whose declarations `columns` has numbered."""

    def __init__(self, columns: Columns, reading: Reading, mappings: Mapping[str, Any]) -> None:
        self.columns, self.reading, self.mappings = columns, reading, mappings

    def add(self, table: str) -> None:
        own = {
            "ops": self._add_ops,
            "operands": self._add_operands,
            "op_inputs": self._add_inputs,
            "unit_types": self._add_types,
        }
        if table in own:
            own[table]()
        else:
            self._add_analysed(table)

    @cached_property
    def _analysis(self) -> "Analysis":
        from kernvet.engine.analysis import Analysis

        return Analysis(self.reading.unit, self.mappings)

    @cached_property
    def _ops(self) -> Numbered:
        unit, numbered = self.reading.unit, Numbered(self.columns)
        ops = unit.bodies.ops() if unit.bodies else ()
        for op in ops:
            # A file that is included in the middle of a function has no row of its own.
            if op.place.header not in self.reading.files and op.function:
                op.place, op.end = op.function.place, None
        numbered.extend(self.reading, ops)
        return numbered

    @cached_property
    def _operands(self) -> list[tuple[Op, int]]:
        operands = [(op, i) for op in self._ops.records for i in range(len(op.operand_types))]
        self.columns.ids.update(zip(operands, self._ids_of(operands), strict=True))
        return operands

    def _ids_of(self, records: Sequence[object]) -> range:
        return range(self.reading.id, self.reading.id + len(records))

    def _add_ops(self) -> None:
        ends = [op.end or (None, None) for op in self._ops.records]
        self._ops.add_to(
            "ops", end_line=[line for line, _ in ends], end_column=[column for _, column in ends]
        )

    def _add_operands(self) -> None:
        operands = self._operands
        self.columns.add(
            *("operands", self._ids_of(operands), operands),
            op=[op for op, _ in operands],
            index=[index for _, index in operands],
            type=[op.operand_types[index] for op, index in operands],
        )

    def _add_inputs(self) -> None:
        ids, inputs = self.columns.ids, self._analysis.inputs
        self.columns.rows["op_inputs"] += [
            (ids[op], ids[other]) for op in self._ops.records for other in dict.fromkeys(inputs(op))
        ]

    def _add_analysed(self, table: str) -> None:
        """Each field is the analysis' method of that name."""
        kind = KINDS_OF_ROW[table]
        # Numbers the operands too, to which facts about ops may link.
        operands = self._operands if kind in ("op", "operand") else []
        subjects = operands if kind == "operand" else [(r,) for r in self._records(kind)]
        given = {}
        for name, field in stored_fields(kind, table).values():
            find = getattr(self._analysis, field.attribute or name)
            given[name] = [self._stored(find(*subject), field.type) for subject in subjects]
        self.columns.add(table, self._ids_of(subjects), subjects, **given)

    def _records(self, kind: str) -> Sequence[Any]:
        if kind == "op":
            return self._ops.records
        return self.reading.params if kind == "param" else self.reading.unit.launches

    def _stored(self, value: Any, type_: ValueType) -> object:
        from kernvet.engine.analysis import UNSURE

        if value is UNSURE:
            return None if type_.base == "bool" else UNKNOWN
        if type_.item:
            return tuple(map(self.columns.ids.__getitem__, value) if type_.item.row else value)
        if type_.row in _RECORDS and not isinstance(value, _RECORDS[type_.row]):
            return None
        return None if type(value) is int and abs(value) > LARGEST else value

    def _add_types(self) -> None:
        found, pending = set[int | None]([UNKNOWN]), list(set(self._mentioned_types()))
        while pending:
            type_ = pending.pop()
            if (id_ := self.columns.type_ids[type_]) not in found:
                found.add(id_)
                pending += [part for part, _ in type_.parts()]
        self.columns.rows["unit_types"] += [(self.reading.id, id_) for id_ in found - {UNKNOWN}]

    def _mentioned_types(self) -> Iterator[Type]:
        unit = self.reading.unit
        of_ops = attrgetter("types", "operand_types", "result_types", "introduces")
        # Where the reader has made the ops already, their ends need not be found.
        ops = unit.ops or (unit.bodies.ops() if unit.bodies else ())
        return chain(
            unit.named_types,
            (param.type for param in self.reading.params),
            *(function.results for function in unit.functions),
            *((variable.type, variable.pointer) for variable in unit.variables),
            *((*(call.args or ()), *(call.results or ())) for call in unit.calls),
            *(launch.args for launch in unit.launches),
            *chain.from_iterable(set(map(of_ops, ops))),
        )
