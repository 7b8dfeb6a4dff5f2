"""Walks the regions and ops of one function. What each op means is registered with `lowers`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Final, TypeAlias

from kernvet.engine.ir.attributes import Symbol
from kernvet.engine.ir.body import BasicBlock, Body, Instruction, Opcode, constant
from kernvet.engine.ir.program import Block, Function, Op, Region, Unit, Variable
from kernvet.engine.ir.types import UNKNOWN_TYPE, Type
from kernvet.engine.readers.mlir.dialects.builtin_types import BOOL, INDEX
from kernvet.engine.readers.ssa import SsaBuilder

Values: TypeAlias = Sequence[Instruction]
Number: TypeAlias = int | Instruction
"""An index that a type or an attribute states, or else one that is computed."""
Lower: TypeAlias = Callable[["Lowering", Op, Values], Values]
"""Gives the op's results. It raises `ValueError` or `LookupError` if the op is malformed."""

_LOWERINGS: dict[str, Lower] = {}
_EVEN_IF_SKIMMED: set[str] = set()
_YIELDS: Final = frozenset(
    "affine.yield cir.yield gpu.terminator gpu.yield linalg.yield memref.alloca_scope.return "
    "memref.atomic_yield scf.condition scf.reduce.return scf.yield spirv.mlir.merge".split()
)


def lowers(*names: str, skimmed: bool = False) -> Callable[[Lower], Lower]:
    """`skimmed` is for ops whose operands and types, as written, tell all that matters."""

    def register(lower: Lower) -> Lower:
        _LOWERINGS.update(dict.fromkeys(names, lower))
        _EVEN_IF_SKIMMED.update(names if skimmed else ())
        return lower

    return register


def is_registered(name: str) -> bool:
    return name in _LOWERINGS


def result_type(op: Op) -> Type:
    """Of its first result. A skimmed op is taken to mention that last."""
    stated = op.result_types[0] if op.result_types else UNKNOWN_TYPE
    return op.types[-1] if op.results and op.types and stated is UNKNOWN_TYPE else stated


def as_index(number: Number) -> Instruction:
    return constant(number, INDEX) if isinstance(number, int) else number


class Symbols:
    """What the reader has resolved, by the op that names or declares it."""

    def __init__(self, unit: Unit) -> None:
        self.callees = {call.place: call.declaration for call in unit.calls}
        self.locals = {(v.place, v.name): v for v in unit.variables if v.function}
        self.globals = {(v.module, v.name): v for v in unit.variables if not v.function}

    def declared_by(self, op: Op, value_name: str) -> Variable | None:
        return self.locals.get((op.place, value_name[1:]))

    def named_by(self, op: Op) -> Variable:
        names = [value.path[-1] for value in op.attrs.values() if isinstance(value, Symbol)]
        return self.globals[op.module, names[0]]


@dataclass(slots=True)
class Join:
    """A block with a phi for each value that is passed to it."""

    block: BasicBlock
    phis: list[Instruction]


@dataclass(frozen=True, slots=True)
class View:
    """Where a memref's elements lie, in elements. Its value is the address of the first one."""

    offset: Number
    sizes: Sequence[Number]
    strides: Sequence[Number]


class Lowering(SsaBuilder):
    def __init__(self, function: Function, symbols: Symbols) -> None:
        count = len(function.params)
        super().__init__([param.type for param in function.params], range(count))
        self.function, self.symbols = function, symbols
        self.views: dict[Instruction, View] = {}
        self.targets: dict[str | None, Join] = {}
        """The blocks of the current region."""
        self._malformed: set[Op] = set()

    def lower(self) -> Body:
        function, self.block = self.function, self.new_block()
        attributions = [
            Instruction(Opcode.VARIABLE, (), type_, None, variable)
            for name, type_ in function.body[0].args[len(function.params) :]
            for variable in [self.symbols.locals.get((function.place, name[1:]))]
        ]
        results = self.region(function.body, [*self.body.params, *attributions])
        self.end_block(Opcode.RETURN, results)
        return self.finish()

    def region(self, region: Region, args: Values = ()) -> Values:
        """Continues after it, with what it yields. Arguments that are not given are unknown."""
        owner, outer_targets, known = self.op, self.targets, len(self.values)
        entry = region[0] if region else Block(None, (), [])
        joins = {block: self.join([t for _, t in block.args], None) for block in region[1:]}
        self.targets = {block.label: join for block, join in joins.items()}
        unknown = [self.add(Opcode.UNKNOWN, (), type_) for _, type_ in entry.args[len(args) :]]
        try:
            exits = self._block(entry, [*args, *unknown])
            for block in _definitions_first(region):
                exits += self._block(block, self.enter(joins[block]))
        finally:
            self.op, self.targets = owner, outer_targets
            while len(self.values) > known:
                self.values.popitem()
        return self._merge(exits)

    def _block(self, block: Block, args: Values) -> list[tuple[BasicBlock, Values]]:
        """Gives the place where it leaves its region, if it does."""
        self.values.update(zip([name for name, _ in block.args], args, strict=False))
        yielded: Values = ()
        for op in block.ops:
            if not self.is_open:
                self.block = self.new_block()
            yielded = self._op(op)
        return [(self.block, yielded)] if self.is_open else []

    def _merge(self, exits: list[tuple[BasicBlock, Values]]) -> Values:
        if len(exits) == 1:
            self.block, values = exits[0]
            return values
        after = self.join([value.type for value in exits[0][1]] if exits else [], self.op)
        for self.block, values in exits:
            self.go_to(after, values)
        return self.enter(after)

    def _op(self, op: Op) -> Values:
        """Gives what it yields."""
        self.op, start, count = op, self.block, len(self.block.instructions)
        args = self.body.operands[op] = list(map(self._operand, op.operands, op.operand_types))
        is_yield = op.name in _YIELDS and not op.regions and not op.results
        results = () if is_yield else self._results(op, args)
        self.op = op
        for name, value in zip(op.results, results, strict=False):
            self.values[name] = value
        if [first.op for first in start.instructions[count : count + 1]] != [op]:
            start.instructions.insert(count, Instruction(Opcode.PURE, (), UNKNOWN_TYPE, op))
        return args if is_yield or op.name == "scf.reduce" else ()

    def _operand(self, name: str, stated: Type) -> Instruction:
        value = self.values.get(name) or self.add(Opcode.UNKNOWN, (), stated)
        if value.type is UNKNOWN_TYPE:  # Only its use tells the type of a skimmed op's result.
            value.type = stated
        return value

    def is_exact(self, op: Op) -> bool:
        is_read = op.understood or op.name in _EVEN_IF_SKIMMED
        return is_read and op.name in _LOWERINGS and op not in self._malformed

    def _results(self, op: Op, args: Values) -> Values:
        if self.is_exact(op):
            block, length, blocks = self.block, len(self.block.instructions), len(self.body.blocks)
            try:
                return self._own(op, _LOWERINGS[op.name](self, op, args))
            except (ValueError, LookupError):
                self._malformed.add(op)
                del block.instructions[length:], self.body.blocks[blocks:]
                self.op, self.block, block.successors = op, block, ()
        return self.unknown(op, args)

    def _own(self, op: Op, results: Values) -> Values:
        """Each result gets an instruction that is its own."""
        if len(results) < len(op.results) or (op.results and not self.is_open):
            raise ValueError("the op has too many results")
        firsts = [first for region in op.regions for block in region for first in block.ops[:1]]
        if op.name != "scf.reduce" and not all(first in self.body.operands for first in firsts):
            raise ValueError("the op has too many regions")
        owned: list[Instruction] = []
        for value in results:
            is_own = value.op is op and value not in owned[-1:]
            owned.append(value if is_own else self.cast(value, value.type))
        return owned

    def unknown(self, op: Op, args: Values) -> Values:
        """Its regions run any number of times, in any order."""
        effect = self.add(Opcode.UNKNOWN, args)
        if regions := list(filter(self._is_ours, op.regions)):
            choice, after = self.join([], op), self.join([], op)
            self.go_to(choice)
            self.enter(choice)
            entries = [self.new_block() for _ in regions]
            self.choose(effect, [*entries, after.block])
            for self.block, region in zip(entries, regions, strict=True):
                if yielded := self.region(region):
                    self.add(Opcode.UNKNOWN, yielded)
                self.go_to(choice)
            self.enter(after)
        types = op.result_types[: len(op.results)]
        results = [self.add(Opcode.UNKNOWN, (effect,), type_) for type_ in types]
        if joins := [self.targets[label] for label in op.successors if label in self.targets]:
            passed = [[self.add(Opcode.UNKNOWN, (effect,), p.type) for p in j.phis] for j in joins]
            self.choose(effect, list(map(self.edge, joins, passed)))
        return results

    def _is_ours(self, region: Region) -> bool:
        """A function or a module inside a function is no part of its body."""
        return any(op.function is self.function for block in region for op in block.ops)

    def choose(self, value: Instruction, successors: Sequence[BasicBlock]) -> None:
        self.end_block(Opcode.SWITCH, (value,), successors, list(range(len(successors) - 1)))

    def join(self, types: Sequence[Type], op: Op | None) -> Join:
        block = self.new_block()
        block.instructions += [Instruction(Opcode.PHI, [], type_, op, []) for type_ in types]
        return Join(block, list(block.instructions))

    def enter(self, join: Join) -> Values:
        self.block = join.block
        return join.phis

    def go_to(self, join: Join, values: Values = ()) -> None:
        """A value that is missing is undefined, as where a region never yields."""
        for n, phi in enumerate(join.phis):
            value = values[n] if n < len(values) else self.add(Opcode.UNDEFINED, (), phi.type)
            assert isinstance(phi.args, list)
            phi.args.append(value)
            phi.detail.append(self.block)
            phi.op = phi.op or self.op  # So that a block's argument leads back to its sources.
        self.jump(join.block)

    def edge(self, join: Join, values: Values) -> BasicBlock:
        """A successor that passes these values. A branch may pass others to the same block."""
        if not join.phis:
            return join.block
        source, self.block = self.block, self.new_block()
        self.go_to(join, values)
        edge, self.block = self.block, source
        return edge

    def filled(self, number: int, type_: Type) -> Instruction:
        return constant(number, type_) if type_.kind == "index" else super().filled(number, type_)

    def cast(self, value: Instruction, type_: Type) -> Instruction:
        cast = self.add(Opcode.CAST, (value,), type_)
        if value in self.views:
            self.views[cast] = self.views[value]
        return cast

    def builtin(self, name: str, args: Sequence[Number], type_: Type = UNKNOWN_TYPE) -> Instruction:
        return self.add(Opcode.BUILTIN, [as_index(arg) for arg in args], type_, name)

    def binary(self, opcode: Opcode, left: Number, right: Number) -> Instruction:
        type_ = INDEX if isinstance(left, int) else left.type
        args = [self.filled(n, type_) if isinstance(n, int) else n for n in (left, right)]
        return self.add(opcode, args, type_)

    def compare(self, predicate: str, left: Number, right: Number) -> Instruction:
        type_ = as_index(left).type
        args = [self.filled(n, type_) if isinstance(n, int) else n for n in (left, right)]
        return self.add(Opcode.COMPARE, args, BOOL, predicate)

    def plus(self, left: Number, right: Number) -> Number:
        if isinstance(left, int) and isinstance(right, int):
            return left + right
        return right if left == 0 else left if right == 0 else self.binary(Opcode.ADD, left, right)

    def times(self, left: Number, right: Number) -> Number:
        if isinstance(left, int) and isinstance(right, int) and abs(left * right) < 2**63:
            return left * right
        return right if left == 1 else left if right == 1 else self.binary(Opcode.MUL, left, right)


def _definitions_first(region: Region) -> list[Block]:
    """The blocks after the entry, each after one that branches to it, and then the unreachable."""
    waiting = {block.label: block for block in region[1:]}
    order = list(region[:1])
    for block in order:
        labels = [label for op in block.ops[-1:] for label in op.successors]
        order += [waiting.pop(label) for label in dict.fromkeys(labels) if label in waiting]
    return list(dict.fromkeys([*order, *region]))[1:]
