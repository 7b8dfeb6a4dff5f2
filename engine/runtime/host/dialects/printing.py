"""`vector.print`."""

from collections.abc import Callable
from typing import Any, Final

import numpy as np

from kernvet.engine.ir.program import Op
from kernvet.engine.ir.types import Type
from kernvet.engine.runtime.host.interpreter import Interpreter, Step, applying, interprets
from kernvet.engine.runtime.host.values import lane_type, mask_of, number_text

_PUNCTUATION: Final = {
    "no_punctuation": "",
    "newline": "\n",
    "comma": ", ",
    "open": "( ",
    "close": " )",
}


@interprets("vector.print")
def _print(interpreter: Interpreter, op: Op) -> Step:
    write = interpreter.machine.write
    if "stringLiteral" in op.attrs:
        return applying(lambda: write(str(op.attrs["stringLiteral"])), op)
    name = str(op.attrs.get("punctuation", "newline")).removesuffix(">").rpartition("<")[2]
    end = _PUNCTUATION[name]
    if not op.operands:
        return applying(lambda: write(end), op)
    text = _lane_text(lane_type(op.operand_types[0]))
    return applying(lambda value: write(_nested(value, text) + end), op)


def _lane_text(type_: Type) -> Callable[[Any], str]:
    if type_.kind in ("index", "bool") or type_.signed is False:
        return lambda value: str(value & mask_of(type_))
    return number_text


def _nested(value: Any, text: Callable[[Any], str]) -> str:
    if not isinstance(value, np.ndarray):
        return text(value)
    return f"( {', '.join(_nested(part, text) for part in np.atleast_1d(value))} )"
