"""ClangIR, whose ops the reader mostly skims. Those that it shares with LLVM are lowered there."""

from kernvet.engine.ir.body import Opcode
from kernvet.engine.ir.program import Op
from kernvet.engine.readers.linked_builtins import add_call
from kernvet.engine.readers.mlir.body.arith import pure
from kernvet.engine.readers.mlir.body.layout import moved
from kernvet.engine.readers.mlir.body.lowering import Lowering, Values, lowers, result_type

lowers(
    *(f"cir.{name}" for name in "binop cast cmp const get_member select shift unary".split()),
    skimmed=True,
)(pure)


@lowers("cir.alloca", skimmed=True)
def _allocate(to: Lowering, op: Op, args: Values) -> Values:
    return [to.add(Opcode.VARIABLE, (), result_type(op), to.symbols.declared_by(op, op.results[0]))]


@lowers("cir.ptr_stride", skimmed=True)
def _stride(to: Lowering, op: Op, args: Values) -> Values:
    pointer, index = args
    return [moved(to, pointer, index, 1)]


@lowers("cir.call")
def _call(to: Lowering, op: Op, args: Values) -> Values:
    callee, is_opencl = to.symbols.callees.get(op.place), bool(op.module.language_version)
    return [add_call(to, callee.name if callee else "", callee, args, result_type(op), is_opencl)]
