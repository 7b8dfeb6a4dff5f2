"""Calls: of the program's own functions, and of the library that MLIR's runner offers."""

from kernvet.engine.ir.program import Op
from kernvet.engine.runtime.host.interpreter import Compute, Interpreter, Step, applying, interprets
from kernvet.engine.runtime.host.library import library_function
from kernvet.engine.runtime.host.machine import Fault


@interprets("func.call")
def _call(interpreter: Interpreter, op: Op) -> Step:
    return applying(_callee(interpreter, op), op)


def _callee(interpreter: Interpreter, op: Op) -> Compute:
    callee = interpreter.callee(op)
    if callee.has_body:
        call = interpreter.caller(callee)
        return (lambda *args: call(*args)[0]) if len(op.results) == 1 else call
    if function := library_function(callee.name, interpreter.machine):
        return function
    raise Fault(f"@{callee.name} has no body, and is not in the library that kernvet offers")
