"""`gpu.printf`, and `cf.assert`, which prints too."""

import re
from collections.abc import Sequence
from functools import partial

from kernvet.engine.backend import flow
from kernvet.engine.backend.conversions import convert_float
from kernvet.engine.backend.flow import Values
from kernvet.engine.backend.lockstep import EXCHANGES
from kernvet.engine.backend.lowering import Lowering
from kernvet.engine.backend.memory import array_type, variable
from kernvet.engine.backend.registry import lowers
from kernvet.engine.backend.values import (
    BYTE,
    FLOATS,
    INTEGERS,
    WORD,
    Scalar,
    Storage,
    Unsupported,
)
from kernvet.engine.ir.program import Op

_CONVERSION = re.compile(r"%%|(%[-+ #0]*\d*(?:\.\d*)?)(hh|h|ll|l|z|j|t|)(.?)", re.DOTALL)
_CONVERSIONS = {"float": "aAeEfFgG", "int": "cdiouxX"}
_BARRIERS = {"gpu.all_reduce", "gpu.barrier", "scf.forall", *EXCHANGES}


def report(code: Lowering, message: str) -> None:
    """Print a line, where the target can."""
    if code.target == "opencl":
        _print(code, message.replace("%", "%%") + "\n", ())


@lowers("cf.assert", "b>", "msg")
def _assert(code: Lowering, op: Op, holds: Scalar) -> Values:
    """A kernel cannot trap. The work-item ends, unless others would wait for it at a barrier."""
    message = f"line {op.place.line}: assertion failed: {op.attrs.get('msg', '')}"
    if _BARRIERS.isdisjoint(code.op_names):
        flow.return_unless(code, holds, partial(report, code, message))
    else:
        flow.choose(code, holds, lambda: (), partial(report, code, message))
    return []


@lowers("gpu.printf", "[bixf]*>", "format")
def _printf(code: Lowering, op: Op, *arguments: Scalar) -> Values:
    written = op.attrs.get("format")
    if code.target != "opencl" or not isinstance(written, str):
        raise Unsupported("it needs a format string, and the target opencl")
    _print(code, written, arguments)
    return []


def _print(code: Lowering, written: str, arguments: Sequence[Scalar]) -> None:
    pending, passed = list(reversed(arguments)), []

    def converted(match: re.Match[str]) -> str:
        if match[0] == "%%":
            return match[0]
        if not pending:
            raise Unsupported(f"its format has no argument for '{match[0]}'")
        passed.append(value := _promoted(code, pending.pop(), match[3]))
        # OpenCL C has one modifier for 64 bits, and none for a double.
        is_long = value.type.kind != "float" and code.bits(value.type) == 64
        return match[1] + ("l" if is_long else match[2] if "h" in match[2] else "") + match[3]

    text = _string(code, _CONVERSION.sub(converted, written))
    if pending:
        raise Unsupported("it has more arguments than its format has conversions")
    function = code.builder.extended(code.math_library, "printf")
    code.result("OpExtInst", code.type(WORD), *function, text.pointer, *(v.id for v in passed))


def _promoted(code: Lowering, value: Scalar, conversion: str) -> Scalar:
    is_float = value.type.kind == "float"
    if not conversion or conversion not in _CONVERSIONS["float" if is_float else "int"]:
        raise Unsupported(f"'%{conversion}' cannot print {value.type.spelling}")
    if is_float:
        return convert_float(code, value, FLOATS[32]) if value.type.bits == 16 else value
    wide = INTEGERS[64] if code.bits(value.type) > 32 and conversion != "c" else WORD
    return code.resize(value, wide, signed=conversion in "di" and value.type.kind != "bool")


def _string(code: Lowering, text: str) -> Storage:
    data, declared = text.encode() + b"\0", code.compilation.declared
    if data not in declared:
        ids = [code.constant(byte, BYTE).id for byte in data]
        array = array_type(code, BYTE, len(data))
        initializer = code.builder.declare("OpConstantComposite", array, *ids)
        declared[data] = variable(code, "UniformConstant", BYTE, len(data), initializer)
    return code.elements(declared[data], "UniformConstant", BYTE)
