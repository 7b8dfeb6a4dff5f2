"""The `affine` dialect."""

from collections.abc import Sequence
from functools import partial, reduce
from typing import Final

from kernvet.engine.ir.affine import AffineMap, Atom, Sum, parse_set
from kernvet.engine.ir.attributes import Value
from kernvet.engine.ir.body import Instruction, Opcode, constant
from kernvet.engine.ir.decoding import segments
from kernvet.engine.ir.program import Op
from kernvet.engine.readers.mlir.body.arith import ceil_divide, floor_divide, modulo
from kernvet.engine.readers.mlir.body.attributes import body_of, integer_in, map_in, mixed
from kernvet.engine.readers.mlir.body.control_flow import Range, for_loop, if_else
from kernvet.engine.readers.mlir.body.layout import load, store
from kernvet.engine.readers.mlir.body.lowering import (
    Lowering,
    Number,
    Values,
    as_index,
    lowers,
    result_type,
)
from kernvet.engine.readers.mlir.dialects.builtin_types import BOOL

_OPERATORS: Final = {"mod": modulo, "floordiv": floor_divide, "ceildiv": ceil_divide}


def _applied(to: Lowering, map_: AffineMap, args: Values) -> list[Number]:
    names = [*(f"d{n}" for n in range(map_.dimensions)), *(f"s{n}" for n in range(map_.symbols))]
    given = dict(zip(names, args, strict=True))

    def of_atom(atom: Atom) -> Number:
        if isinstance(atom, str):
            return given[atom]
        operator = _OPERATORS.get(atom.operator, Lowering.times)
        return operator(to, of_sum(atom.left), of_sum(atom.right))

    def of_sum(total: Sum) -> Number:
        terms = [to.times(of_atom(atom), factor) for atom, factor in total.terms]
        return reduce(to.plus, [*terms, total.constant])

    return [of_sum(result) for result in map_.results]


def _extreme(to: Lowering, opcode: Opcode, map_: Value, args: Values) -> Instruction:
    first, *others = _applied(to, map_in(map_), args)
    return reduce(partial(to.binary, opcode), others, as_index(first))


@lowers("affine.apply", "affine.min", "affine.max")
def _apply(to: Lowering, op: Op, args: Values) -> Values:
    opcode = Opcode.SMIN if op.name == "affine.min" else Opcode.SMAX
    return [_extreme(to, opcode, op.attrs["map"], args)]


@lowers("affine.load", "affine.vector_load")
def _load(to: Lowering, op: Op, args: Values) -> Values:
    memref, *inputs = args
    return [load(to, memref, _applied(to, map_in(op.attrs["map"]), inputs), result_type(op))]


@lowers("affine.store", "affine.vector_store")
def _store(to: Lowering, op: Op, args: Values) -> Values:
    value, memref, *inputs = args
    store(to, memref, _applied(to, map_in(op.attrs["map"]), inputs), value)
    return ()


@lowers("affine.for")
def _for(to: Lowering, op: Op, args: Values) -> Values:
    of_lower, of_upper, initial = segments(op, args, 3)
    lower = _extreme(to, Opcode.SMAX, op.attrs["lowerBoundMap"], of_lower)
    upper = _extreme(to, Opcode.SMIN, op.attrs["upperBoundMap"], of_upper)
    return for_loop(to, op, Range(lower, upper, integer_in(op.attrs["step"])), initial)


@lowers("affine.if")
def _if(to: Lowering, op: Op, args: Values) -> Values:
    constraints, equalities = parse_set(body_of(op.attrs["condition"]))
    holds = constant(1, BOOL)
    for value, is_equality in zip(_applied(to, constraints, args), equalities, strict=True):
        holds = to.binary(Opcode.AND, holds, to.compare("eq" if is_equality else "sge", value, 0))
    return if_else(to, op, holds)


def _inner_extents(op: Op, dynamic: Values, rank: int) -> Sequence[Number]:
    """The outermost may be given or not; it changes no result."""
    basis = mixed(op.attrs["static_basis"], iter(dynamic))
    return basis[1:] if len(basis) == rank else basis


@lowers("affine.delinearize_index")
def _delinearize(to: Lowering, op: Op, args: Values) -> Values:
    rest, indices = args[0], []
    for extent in reversed(_inner_extents(op, args[1:], len(op.result_types))):
        indices.append(modulo(to, rest, extent))
        rest = floor_divide(to, rest, extent)
    return [rest, *reversed(indices)]


@lowers("affine.linearize_index")
def _linearize(to: Lowering, op: Op, args: Values) -> Values:
    indices, dynamic = segments(op, args, 2)
    total: Number = indices[0]
    for index, extent in zip(indices[1:], _inner_extents(op, dynamic, len(indices)), strict=True):
        total = to.plus(to.times(total, extent), index)
    return [as_index(total)]
