"""The `index` dialect. Its constants and casts are with those of `arith`."""

from kernvet.engine.backend.arithmetic import compare_integers, operate
from kernvet.engine.backend.lowering import Lowering
from kernvet.engine.backend.registry import lowers
from kernvet.engine.backend.values import Scalar
from kernvet.engine.ir.decoding import keyword
from kernvet.engine.ir.enumerations import INTEGER_PREDICATES
from kernvet.engine.ir.program import Op

_BINARY = """add and ceildivs ceildivu divs divu floordivs maxs maxu mins minu mul or rems remu shl
    shrs shru sub xor"""


@lowers([f"index.{name}" for name in _BINARY.split()], "xx>x")
def _binary(code: Lowering, op: Op, left: Scalar, right: Scalar) -> list[Scalar]:
    return [operate(code, f"{op.name.removeprefix('index.')}i", left, right)]


@lowers("index.cmp", "xx>b", "pred")
def _compare(code: Lowering, op: Op, left: Scalar, right: Scalar) -> list[Scalar]:
    return [compare_integers(code, keyword(op, "pred", INTEGER_PREDICATES), left, right)]


@lowers("index.sizeof", ">x")
def _size(code: Lowering, op: Op) -> list[Scalar]:
    return [code.index(code.index_bits)]
