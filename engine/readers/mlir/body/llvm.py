"""The `llvm`, `nvvm` and `rocdl` dialects.

The reader only skims most of their custom syntax, which loses predicates, literals and constant
indices. Such an op is still a function of its operands.
"""

from typing import Final

from kernvet.engine.ir.body import Opcode, Step, constant
from kernvet.engine.ir.program import Op
from kernvet.engine.ir.types import Type
from kernvet.engine.readers.linked_builtins import add_call
from kernvet.engine.readers.mlir.body import arith
from kernvet.engine.readers.mlir.body.attributes import integers_in
from kernvet.engine.readers.mlir.body.lowering import Lowering, Values, lowers, result_type
from kernvet.engine.readers.mlir.dialects.builtin_types import BOOL, INDEX

_DYNAMIC_INDEX: Final = -(2**31)
_PURE: Final = """extractelement fadd fcmp fdiv fmul fneg fpext fptosi fptoui fptrunc frem fsub
    insertelement mlir.zero shufflevector sitofp uitofp intr.fabs intr.fma intr.fmuladd intr.sqrt"""
_CASTS: Final = "addrspacecast bitcast freeze inttoptr ptrtoint"
_REGISTERS: Final = [f"nvvm.read.ptx.sreg.{name}" for name in ("tid", "ntid", "ctaid", "nctaid")]
_INTRINSICS: Final = {
    **{f"{name}.{axis}": f"llvm.{name}.{axis}" for name in _REGISTERS for axis in "xyz"},
    **{
        f"rocdl.{name}.{axis}": f"llvm.amdgcn.{name}.{axis}"
        for name in ("workitem.id", "workgroup.id", "workgroup.dim", "grid.dim")
        for axis in "xyz"
    },
    **{f"llvm.intr.{n}": f"llvm.{n}" for n in ("memcpy", "memmove", "memset", "assume")},
    **{f"llvm.intr.lifetime.{n}": f"llvm.lifetime.{n}" for n in ("start", "end")},
    "nvvm.read.ptx.sreg.laneid": "llvm.nvvm.read.ptx.sreg.laneid",
    "nvvm.barrier0": "llvm.nvvm.barrier0",
    "rocdl.barrier": "llvm.amdgcn.s.barrier",
    "rocdl.s.barrier": "llvm.amdgcn.s.barrier",
}

lowers(*(f"llvm.{name}" for name in _PURE.split()), skimmed=True)(arith.pure)
lowers(*(f"llvm.{name}" for name in _CASTS.split()), skimmed=True)(arith.cast)


@lowers("llvm.mlir.constant", skimmed=True)
def _constant(to: Lowering, op: Op, args: Values) -> Values:
    return (arith.constant if op.understood else arith.pure)(to, op, args)


@lowers("llvm.icmp", skimmed=True)
def _compare(to: Lowering, op: Op, args: Values) -> Values:
    return arith.compare(to, op, args) if op.understood else [to.add(Opcode.PURE, args, BOOL)]


@lowers("llvm.alloca", skimmed=True)
def _allocate(to: Lowering, op: Op, args: Values) -> Values:
    return [to.add(Opcode.VARIABLE, (), result_type(op))]


@lowers("llvm.load", "cir.load", skimmed=True)
def _load(to: Lowering, op: Op, args: Values) -> Values:
    [pointer] = args
    if op.attrs.get("ordering"):
        return [to.builtin("load atomic", args, result_type(op))]
    return [to.add(Opcode.LOAD, args, pointer.type.element or result_type(op))]


@lowers("llvm.store", "cir.store", skimmed=True)
def _store(to: Lowering, op: Op, args: Values) -> Values:
    value, pointer = args
    if op.attrs.get("ordering"):
        to.builtin("store atomic", (pointer, value))
    else:
        to.add(Opcode.STORE, (pointer, value))
    return ()


@lowers("llvm.atomicrmw", "llvm.cmpxchg", "llvm.fence", skimmed=True)
def _atomic(to: Lowering, op: Op, args: Values) -> Values:
    return [to.builtin(op.name.removeprefix("llvm."), args, result_type(op))]


@lowers("llvm.getelementptr", skimmed=True)
def _element_pointer(to: Lowering, op: Op, args: Values) -> Values:
    (base, *dynamic), pointee = args, op.attrs.get("elem_type")
    if not (op.understood and isinstance(pointee, Type)):
        return [to.add(Opcode.PURE, args, base.type)]
    numbers = integers_in(op.attrs["rawConstantIndices"])
    first, *rest = [dynamic.pop(0) if n == _DYNAMIC_INDEX else constant(n, INDEX) for n in numbers]
    pointer = to.offset(base, first, Step(pointee.size), base.type)
    return [to.descend(pointer, pointee, rest, base.type)]


@lowers("llvm.extractvalue", skimmed=True)
def _extract(to: Lowering, op: Op, args: Values) -> Values:
    [whole] = args
    if not op.understood:
        return [to.add(Opcode.PURE, args)]
    return [to.extract(whole, integers_in(op.attrs["position"]))]


@lowers("llvm.insertvalue", skimmed=True)
def _insert(to: Lowering, op: Op, args: Values) -> Values:
    whole, part = args
    if not op.understood:
        return arith.pure(to, op, args)
    return [to.insert(whole, integers_in(op.attrs["position"]), part)]


@lowers("llvm.call")
def _call(to: Lowering, op: Op, args: Values) -> Values:
    callee = to.symbols.callees.get(op.place)
    is_opencl = bool(callee and (callee.calling_convention or "").startswith("spir"))
    return [add_call(to, callee.name if callee else "", callee, args, result_type(op), is_opencl)]


@lowers(*_INTRINSICS, skimmed=True)
def _intrinsic(to: Lowering, op: Op, args: Values) -> Values:
    return [add_call(to, _INTRINSICS[op.name], None, args, result_type(op), False)]
